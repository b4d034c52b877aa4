import json

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner

import gofreport
from gofreport import InputError, as_network, supplied
from gofreport.cli import main
from gofreport.models.line_up import lines_up
from gofreport.readers import as_replicate
from tests.running import chosen, fitted, quick
from validation import generators

pytestmark = pytest.mark.usefixtures("no_suggestions")
KARATE = nx.karate_club_graph()
NOVEL = nx.les_miserables_graph()
FEW = {"statistics": ["edges", "degree", "components"]}


def by_club(rng):
    clubs = np.array([club for _, club in KARATE.nodes(data="club")])
    chances = np.where(clubs[:, None] == clubs, 0.25, 0.04)
    return nx.from_numpy_array(np.triu(rng.random(chances.shape) < chances, 1))


def draws(model, network, count=5):
    fit = fitted(model, network)
    return [fit.sample(np.random.default_rng(seed)) for seed in range(count)]


def test_an_unlabelled_model_makes_no_claim_about_nodes():
    models = {"told": supplied(by_club, labelled=False), "plain": by_club}
    report = gofreport.check(KARATE, models, 39, jobs=1, name_nodes=True)
    told, plain = report.results.models
    assert (told.labelled, told.prediction, told.named) == (False, None, [])
    assert "mixing:club" not in told.statistics and len(told.not_checked) >= 2
    assert plain.labelled and plain.prediction and plain.named and "mixing:club" in plain.statistics
    assert report.summary().count("taken as unlabelled") == 1
    assert "taken as unlabelled" in report.render(".html").decode()


@pytest.mark.parametrize(
    "sampler",
    [generators.planted_partition, generators.watts_strogatz, generators.barabasi_albert],
)
def test_a_generator_is_labelled_only_if_it_lines_up(sampler):
    rng = np.random.default_rng(0)
    graph = sampler(rng)
    renumbered = as_network(generators.renumbered(graph, rng))
    assert fitted(sampler, as_network(graph)).labelled
    assert fitted(sampler, renumbered).details.unlabelled == "relabellings"
    assert fitted(supplied(sampler, labelled=True), renumbered).labelled


def test_shared_missing_pairs_are_no_lining_up():
    rng = np.random.default_rng(0)
    graph = generators.with_silent_nodes(generators.watts_strogatz(rng), rng)
    network = as_network(graph)
    replicates = draws(generators.watts_strogatz, network)
    assert {each.missing_count for each in replicates} == {network.missing_count}
    silent = [np.flatnonzero(each.out_degrees == 0).tolist() for each in replicates]
    assert {len(nodes) for nodes in silent} == {6} and silent[0] != silent[1]


def test_weak_structure_lines_up_more_often_than_its_relabellings():
    rng, size = np.random.default_rng(0), 20
    activity = np.exp(np.linspace(-0.6, 0.6, size))

    def draw(order):
        chances = 0.2 * np.outer(activity[order], activity[order])
        upper = np.triu(rng.random((size, size)) < chances, 1)
        return as_network(1.0 * (upper | upper.T))

    replicates = [draw(np.arange(size)) for _ in range(49)]
    real = [lines_up(draw(np.arange(size)), replicates, rng) for _ in range(20)]
    false = [lines_up(draw(rng.permutation(size)), replicates, rng) for _ in range(20)]
    assert sum(real) >= 12 and sum(false) <= 3


def renamed(names):
    return lambda rng: nx.relabel_nodes(by_club(rng), names)


@pytest.mark.parametrize(
    ("network", "sampler"),
    [
        (KARATE, renamed({5: "five"})),
        (KARATE, renamed({5: 500})),
        (KARATE, renamed(lambda node: node + 1)),
        (KARATE, lambda rng: by_club(rng).subgraph(range(33))),
        (KARATE, lambda rng: np.zeros((30, 30))),
        (NOVEL, lambda rng: nx.relabel_nodes(NOVEL, str.upper)),
        (NOVEL, lambda rng: nx.relabel_nodes(NOVEL, {"Valjean": "Valjan"})),
    ],
)
def test_mistaken_names_are_an_error(network, sampler):
    with pytest.raises(InputError, match=r"Replicate 1: .*labelled=False"):
        fitted(sampler, as_network(network))


@pytest.mark.parametrize("odd", [{5: 500}, {5: "five"}])
@pytest.mark.parametrize("place", [0, 1])
def test_one_mistyped_replicate_is_an_error(odd, place):
    graphs = [nx.gnp_random_graph(34, 0.14, seed) for seed in range(120)]
    graphs[place] = nx.relabel_nodes(graphs[place], odd)
    with pytest.raises(InputError, match=f"Replicate {place + 1}: .*no nodes named"):
        fitted(graphs, as_network(KARATE))


def test_other_names_are_a_generators():
    result = quick(NOVEL, lambda rng: nx.barabasi_albert_graph(77, 3, rng), 19, **FEW)
    assert (result.labelled, result.unlabelled_by, result.replicate_nodes) == (False, "names", None)
    with pytest.raises(InputError, match="no nodes named"):
        quick(NOVEL, supplied(lambda rng: nx.barabasi_albert_graph(77, 3, rng), labelled=True))


def test_edge_lists_without_their_isolates_stay_labelled(tmp_path):
    rng = np.random.default_rng(0)
    graphs = [by_club(rng) for _ in range(30)]
    assert any(map(nx.number_of_isolates, graphs))
    for index, graph in enumerate(graphs):
        nx.write_edgelist(graph, tmp_path / f"{index}.txt", data=False)
    result = quick(KARATE, tmp_path, **FEW)
    assert result.labelled and result.statistics == quick(KARATE, graphs, **FEW).statistics


def test_the_command_line_says_unlabelled_and_verifies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nx.write_edgelist(KARATE, "club.txt", data=False)
    (tmp_path / "model.py").write_text(
        "import networkx as nx\ndef draw(rng): return nx.gnp_random_graph(34, 0.14, rng)"
    )
    model = ["-m", "unlabelled:python:model.py:draw", "-j", "1"]
    run = CliRunner().invoke(main, ["check", "club.txt", *model, "-n", "19", "-o", "fit.json"])
    assert "taken as unlabelled" in run.output
    saved = json.loads((tmp_path / "fit.json").read_text())
    assert saved["models"][0]["labelled"] is False and model[1] in saved["audit"]["command"]
    assert CliRunner().invoke(main, ["verify", "fit.json", "club.txt", *model]).exit_code == 0
    assert (
        "own nodes" in CliRunner().invoke(main, ["check", "club.txt", "-m", "unlabelled:er"]).output
    )


SIZED = {
    "undirected": lambda size, rng: nx.gnp_random_graph(size, 0.15, rng),
    "directed": lambda size, rng: nx.gnp_random_graph(size, 0.1, rng, directed=True),
    "bipartite": lambda size, rng: nx.bipartite.random_graph(size // 3, size - size // 3, 0.2, rng),
}


@pytest.mark.parametrize("kind", SIZED)
def test_replicates_of_any_size_have_their_own_statistics(kind):
    rng = np.random.default_rng(0)
    network = as_network(SIZED[kind](30, rng))
    graphs = [SIZED[kind](size, rng) for size in (6, 29, 30, 31, 70)]
    replicates = fitted(supplied(graphs, labelled=False), network).stored.networks
    statistics = chosen(network, ["default", "motifs"])
    for graph, replicate in zip(graphs, replicates, strict=True):
        own = as_network(graph)
        ranks = np.linspace(0, len(graph) - 1, 30).round().astype(int)
        spectrum = np.sort(nx.laplacian_spectrum(nx.Graph(graph)))[ranks]
        for name, statistic in chosen(own, ["default", "motifs"]).items():
            expected = statistic.compute(own, None)
            if name == "laplacian_spectrum":
                expected = spectrum / (2 * nx.Graph(graph).size() or 1) * len(graph) / 30
            elif name == "normalised_spectrum":
                expected = expected[ranks]
            np.testing.assert_allclose(
                statistics[name].compute(replicate, None), expected, atol=1e-8
            )

    def sampler(rng):
        return SIZED[kind](int(rng.integers(24, 37)), rng)

    result = quick(network, sampler, 39, spectral_fit=True, drawing=True)
    low, high = result.replicate_nodes
    assert 24 <= low < 30 < high <= 36 and result.drawing and result.spectral_fit.draws == 39


def test_estimated_distances_suit_a_replicate_of_another_size():
    geodesics = chosen(as_network(nx.star_graph(10_500)), ["geodesics"])["geodesics"]
    for size in (40, 11_001):
        found = geodesics.compute(as_network(nx.cycle_graph(size)), None)
        assert found[0] == pytest.approx(size) and found.sum() == pytest.approx(
            size * (size - 1) / 2
        )


def test_an_unlabelled_model_can_be_refitted():
    def refit(network):
        return lambda rng: nx.gnm_random_graph(network.size, network.edge_count, rng)

    def sampler(rng):
        return nx.gnp_random_graph(int(rng.integers(70, 85)), 0.09, rng)

    result = quick(NOVEL, supplied(sampler, refit=refit), 19, cv="latin", **FEW)
    assert (result.reference, result.verdict, result.prediction) == ("refit", "rejected", None)


def failing(share):
    def sampler(rng):
        if rng.random() < share:
            raise nx.ExceededMaxIterations("Could not assign communities")
        return by_club(rng)

    return sampler


def test_a_few_failed_draws_are_redrawn_and_counted():
    first, again = (quick(KARATE, failing(0.1), 199, **FEW) for _ in range(2))
    assert first == again and first.replicates == 199
    assert 8 <= first.failed_draws <= 40
    told = f"failed in {first.failed_draws} of {199 + first.failed_draws} draws"
    assert any(told in each.message for each in first.diagnoses)


@pytest.mark.parametrize("labelled", [None, True])
@pytest.mark.parametrize("share", [0.5, 1])
def test_many_failed_draws_are_an_error(share, labelled):
    with pytest.raises(InputError, match=r"failed (in )?\d+"):
        quick(KARATE, supplied(failing(share), labelled=labelled), **FEW)


def test_replicates_take_the_networks_threshold(tmp_path):
    rng = np.random.default_rng(0)
    observed, *matrices = (generators.counts(rng) for _ in range(6))
    expected = [(matrix >= 3).sum() // 2 for matrix in matrices]
    graphs = [nx.from_numpy_array(matrix) for matrix in matrices]
    for index, graph in enumerate(graphs):
        nx.write_weighted_edgelist(graph, tmp_path / f"{index}.txt")
    network = gofreport.read_network(observed, min_weight=3)
    binary = [1.0 * (matrix >= 3) for matrix in matrices]
    for model in (matrices, graphs, tmp_path, binary, supplied(graphs, labelled=False)):
        assert [each.edge_count for each in fitted(model, network).stored.networks] == expected
    assert as_replicate(matrices[0], network).edge_count > expected[0]


def test_the_options_survive_in_embedded_data(tmp_path):
    observed = generators.counts(np.random.default_rng(0))
    options = {"min_weight": 3, "embed_data": True, "jobs": 1, "spectral_fit": False} | FEW
    gofreport.check(observed, generators.counts, 19, **options).save(tmp_path / "fit.json")
    assert gofreport.verify(tmp_path / "fit.json", model=generators.counts, jobs=1)


@pytest.mark.parametrize("form", [nx.DiGraph, nx.to_numpy_array])
def test_replicates_take_the_networks_direction(form):
    observed, drawn = (nx.gnp_random_graph(20, 0.2, seed, directed=True) for seed in (0, 1))
    (replicate,) = draws(lambda rng: form(drawn), as_network(observed, directed=False), 1)
    assert replicate.edge_count == nx.Graph(drawn).size()
    (replicate,) = draws(lambda rng: KARATE, as_network(KARATE, directed=True), 1)
    assert replicate.edge_count == 2 * KARATE.size()


@pytest.mark.parametrize("labelled", [None, True, False])
@pytest.mark.parametrize("form", [nx.Graph, nx.to_numpy_array])
def test_replicates_are_cut_to_their_largest_components(form, labelled):
    rng = np.random.default_rng(0)
    observed, *graphs = (nx.gnp_random_graph(40, 0.05, rng) for _ in range(6))
    network = as_network(observed, largest_component=True)
    model = supplied([form(graph) for graph in graphs], labelled=labelled)
    for graph, replicate in zip(graphs, fitted(model, network).stored.networks, strict=True):
        assert replicate.fingerprint == as_network(graph, largest_component=True).fingerprint


def test_a_labelled_sampler_keeps_its_link_scores_when_cut():
    graph = KARATE.copy()
    graph.remove_edge(0, 11)
    result = quick(graph, by_club, 39, largest_component=True, cv="latin")
    assert result.labelled and result.prediction.auc > 0.6
    assert result.statistics["components"].mean[1] == 0 and "mixing:club" not in result.statistics


def test_a_generators_own_attributes_reach_the_statistic():
    def length(graph):
        places = graph.nodes(data="pos")
        return sum(np.hypot(*np.subtract(places[i], places[j])) for i, j in graph.edges)

    observed, drawn = (nx.random_geometric_graph(size, 0.3, seed=size) for size in (30, 35))
    network = as_network(observed)
    (replicate,) = fitted(supplied([drawn], labelled=False), network).stored.networks
    assert chosen(network, [length])["length"].compute(replicate, None) == pytest.approx(
        length(drawn)
    )


@pytest.mark.parametrize(
    ("pairs", "edges"), [("01 10 01 12 12 23 23 23 03 02", 2), ("01 01 23", 2), ("01 01 01", 1)]
)
def test_a_multigraphs_repeats_face_the_least_weight_if_they_are_counts(pairs, edges):
    observed = nx.Graph([(0, 1, {"weight": 5}), (1, 2, {"weight": 1}), (2, 3, {"weight": 3})])
    drawn = nx.MultiGraph([tuple(map(int, pair)) for pair in pairs.split()])
    drawn.add_nodes_from(observed)
    model = gofreport.supplied([drawn] * 19, labelled=True)
    result = quick(observed, model, min_weight=3, statistics="edges", reference="fitted")
    assert result.statistics["edges"].mean == [edges]
