import random
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

import gofreport
from gofreport import InputError, Waves
from tests.waves import KINDS, random_graphs

pytestmark = pytest.mark.usefixtures("no_suggestions")
QUICK = {"jobs": 1, "statistics": ["edges", "turnover", "closed_paths"], "cv": "none"}


def checked(graphs, model, replicates=39, **options):
    return gofreport.check(Waves(graphs), model, replicates, **QUICK | options).results.models[0]


def without_an_edge(graph, place):
    graph = graph.copy()
    graph.remove_edge(*list(graph.edges)[place])
    return graph


def stayed(graphs):
    """The ties that would be kept if nothing changed."""
    return sum(len(a.subgraph(b).edges) for a, b in pairwise(graphs))


@pytest.mark.parametrize("kind", KINDS)
def test_the_function_gets_each_wave_as_the_user_gave_it(kind):
    graphs, seen = random_graphs(np.random.default_rng(0), kind), []

    def nothing_changes(previous, rng):
        seen.append(previous.copy())
        previous.add_node("a newcomer", bipartite=0)
        return previous

    turnover = checked(graphs, nothing_changes, 19).statistics["turnover"]
    assert turnover.mean == [0, 0, stayed(graphs)]
    for given in graphs[:-1]:
        same = [each for each in seen if list(each) == list(given)]
        assert same
        assert all(nx.utils.graphs_equal(each, given) for each in same)


def test_a_matrix_follows_the_graph_that_the_function_was_given():
    graphs = random_graphs(np.random.default_rng(1))
    result = checked(graphs, lambda previous, rng: nx.to_numpy_array(previous))
    assert result.statistics["turnover"].mean == [0, 0, stayed(graphs)]


def test_a_function_that_ignores_its_generator_is_still_simulated():
    graphs = random_graphs(np.random.default_rng(2), absent=0)
    own = random.Random(0)
    result = checked(graphs, lambda previous, rng: without_an_edge(previous, own.randrange(50)))
    assert result.statistics["turnover"].mean == [0, 2, stayed(graphs) - 2]


@pytest.mark.parametrize("form", ["graphs", "arrays", "folders", "file"])
def test_replicates_come_by_transition(form, tmp_path):
    graphs = random_graphs(np.random.default_rng(3), "directed", absent=0)
    model = [[without_an_edge(graph, i) for i in range(39)] for graph in graphs[:-1]]
    if form == "arrays":
        model = [np.array([nx.to_numpy_array(each) for each in drawn]) for drawn in model]
    if form == "folders":
        for name, drawn in zip(["period 9", "period 10"], model, strict=True):
            (tmp_path / name).mkdir()
            for i, each in enumerate(drawn):
                nx.write_graphml(each, tmp_path / name / f"{i}.graphml")
        model = f"replicates:{tmp_path}"
    if form == "file":
        (tmp_path / "own.py").write_text(
            "def step(previous, rng):\n"
            "    previous.remove_edge(*list(previous.edges)[rng.integers(50)])\n"
            "    return previous\n"
        )
        model = f"python:{tmp_path / 'own.py'}:step"
    assert checked(graphs, model).statistics["turnover"].mean == [0, 2, stayed(graphs) - 2]


def test_replicates_with_no_memory_pass_alone_and_fail_as_a_wave():
    rng = np.random.default_rng(4)
    graphs = random_graphs(rng, count=2, absent=0)
    size, edges = len(graphs[1]), len(graphs[1].edges)
    drawn = [nx.gnm_random_graph(size, edges, seed=seed) for seed in range(99)]
    alone = gofreport.check(graphs[1], drawn, statistics=["triangles", "degree"], jobs=1)
    assert alone.results.models[0].verdict == "not rejected"
    result = checked(graphs, drawn, 99)
    turnover, kept = result.statistics["turnover"], len(nx.intersection(*graphs).edges)
    assert result.verdict == "rejected"
    assert turnover.observed[2] == kept > turnover.upper[2]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ([nx.path_graph(5)] * 20, "3 waves need 2 sets of replicates"),
        (lambda previous, rng: nx.path_graph("xyz"), "In wave '2'.* has no nodes named"),
        (lambda previous, rng: 1 / 0, "ZeroDivisionError"),
        (
            gofreport.supplied(lambda previous, rng: previous, labelled=False),
            "cannot be unlabelled",
        ),
    ],
)
def test_a_mistake_is_named(model, message):
    with pytest.raises(InputError, match=message):
        checked(random_graphs(np.random.default_rng(5)), model)


def test_a_model_of_waves_is_refused_for_one_network():
    with pytest.raises(InputError, match="For waves, the previous graph comes first"):
        gofreport.check(nx.karate_club_graph(), lambda previous, rng: previous)
