"""The user's samplers, replicates, models and statistics, when they have weights."""

import shlex
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import gofreport
from gofreport import Fit, InputError
from gofreport.cli import main
from gofreport.core.weight_laws import Counts
from tests.running import quick

pytestmark = pytest.mark.usefixtures("no_suggestions")
SIZE = 20
MEANS = np.outer(*[np.linspace(0.3, 1.8, SIZE)] * 2)
FEW = {"statistics": ["edges", "total_weight", "weights"]}


def counts(rng):
    upper = np.triu(rng.poisson(MEANS), 1)
    return upper + upper.T


def listed(matrix):
    return nx.to_pandas_edgelist(nx.from_numpy_array(matrix))


OBSERVED = counts(np.random.default_rng(0))
GRAPH = nx.from_numpy_array(OBSERVED)
DRAWS = np.array([counts(np.random.default_rng(seed)) for seed in range(1, 40)])


def in_folder(draws, folder):
    for index, draw in enumerate(draws):
        listed(draw).to_csv(folder / f"{index}.csv", index=False)
    return folder


FORMS = {
    "matrices": lambda draws, _: list(draws),
    "triangles": lambda draws, _: list(np.triu(draws)),
    "graphs": lambda draws, _: list(map(nx.from_numpy_array, draws)),
    "multigraphs": lambda draws, _: [nx.from_numpy_array(d, True, nx.MultiGraph) for d in draws],
    "frames": lambda draws, _: list(map(listed, draws)),
    "networks": lambda draws, _: [gofreport.read_network(d, weighted=True) for d in draws],
    "stack": lambda draws, _: draws,
    "vectors": lambda draws, _: draws[:, *np.triu_indices(SIZE, 1)],
    "unlabelled": lambda draws, _: gofreport.supplied(list(draws), labelled=False),
    "folder": in_folder,
}


@pytest.mark.parametrize("form", FORMS)
def test_replicates_keep_their_weights_unasked(form, tmp_path):
    result = quick(GRAPH, FORMS[form](DRAWS, tmp_path), 39, reference="fitted", **FEW)
    total = result.statistics["total_weight"]
    assert total.observed == [OBSERVED.sum() / 2]
    assert total.mean == pytest.approx([DRAWS.sum() / 2 / len(DRAWS)], rel=1e-4)


@pytest.mark.parametrize("network", [GRAPH, gofreport.read_network(GRAPH), OBSERVED])
def test_weights_a_thousand_times_too_large_are_rejected_by_default(network):
    assert quick(network, lambda rng: 1000 * counts(rng), 39).verdict == "rejected"


def test_signed_weights_are_checked():
    def signed(rng, scale=1):
        upper = np.triu(rng.normal(0, scale, (SIZE, SIZE)) * (rng.random((SIZE, SIZE)) < 0.4), 1)
        return upper + upper.T

    network = signed(np.random.default_rng(0))
    assert quick(network, signed, 39).p_value > 0.05
    assert quick(network, lambda rng: signed(rng, 30), 39).verdict == "rejected"


def swapped(rng):
    return nx.double_edge_swap(GRAPH.copy(), 20, 2000, seed=int(rng.integers(2**31)))


def stubs(rng):
    graph = nx.expected_degree_graph([4] * SIZE, int(rng.integers(2**31)), selfloops=False)
    repeating = nx.MultiGraph(graph)
    repeating.add_edges_from(list(graph.edges)[:3])
    return repeating


@pytest.mark.parametrize(
    ("sampler", "options"),
    [
        (lambda rng: 1 * (counts(rng) > 0), {}),
        (swapped, {}),
        (stubs, {}),
        (counts, {"weighted": False}),
        (counts, {"min_weight": 2}),
    ],
)
def test_ties_alone_are_checked_where_they_are_meant(sampler, options):
    report = gofreport.check(GRAPH, sampler, 19, statistics="edges", cv="none", jobs=1, **options)
    assert not report.results.network.weighted
    assert ("--weighted" in report.summary()) == ("min_weight" not in options)


def test_a_few_rows_listed_twice_are_no_counts():
    rows = listed(OBSERVED)[["source", "target"]]
    assert not quick(
        pd.concat([rows, rows[:2]]), counts, 19, statistics="edges", nodes=list(GRAPH)
    ).weighted


def test_replicates_are_cut_as_the_network_was():
    options = {"weighted": True, "min_weight": 3, "largest_component": True}
    cut = [gofreport.read_network(draw, **options).total_weight for draw in DRAWS]
    result = quick(GRAPH, list(DRAWS), 39, reference="fitted", **FEW, **options)
    assert result.statistics["total_weight"].mean == pytest.approx([np.mean(cut)], rel=1e-4)


def test_two_weights_for_one_undirected_pair_are_refused():
    with pytest.raises(InputError, match="not symmetric"):
        quick(GRAPH, lambda rng: rng.poisson(9, (SIZE, SIZE)), 19)


class Poisson:
    weighted = True

    def __init__(self, bias=1):
        self.bias = bias

    def fit(self, network, rng):
        means = np.full((network.size,) * 2, network.total_weight / network.pair_count)
        sample = Counts.of_matrix(means).sampler(network)

        def biased(rng):
            drawn = sample(rng)
            return replace(drawn, weights=drawn.weights * self.bias)

        return Fit("counts", sample=biased, weights=Counts.of_matrix(means), fitted="total_weight")


def test_a_model_of_weights_gets_them_and_is_held_to_its_law():
    assert quick(GRAPH, Poisson(), 19, **FEW).statistics["total_weight"].role == "fitted"
    gofreport.check_model(Poisson())
    with pytest.raises(AssertionError, match="own mean weights"):
        gofreport.check_model(Poisson(2))


def test_a_refit_sees_weights_and_must_give_them():
    seen = []

    def refit(network):
        seen.append(network.weighted)
        mean = network.total_weight / network.pair_count
        return lambda rng: np.triu(rng.poisson(mean, (SIZE, SIZE)), 1)

    assert quick(GRAPH, gofreport.supplied(counts, refit=refit), 19, **FEW).reference == "refit"
    assert set(seen) == {True}
    with pytest.raises(InputError, match="its refit has none"):
        quick(GRAPH, gofreport.supplied(counts, refit=lambda _: "er"), 19, **FEW)


def test_the_users_statistic_sees_the_weights_under_their_own_name():
    def seats(graph):
        return graph.size("seats")

    graph = nx.from_pandas_edgelist(
        listed(OBSERVED).rename(columns={"weight": "seats"}), edge_attr=True
    )
    models = {"own": list(map(nx.from_numpy_array, DRAWS)), "er": "er"}
    own, binary = gofreport.check(
        graph, models, 39, statistics=[seats, "triangles"], reference="fitted", cv="none", jobs=1
    ).results.models
    assert own.statistics["seats"].observed == [OBSERVED.sum() / 2]
    assert own.statistics["seats"].mean == pytest.approx([DRAWS.sum() / 78], rel=1e-4)
    assert "seats" not in binary.statistics


def test_the_printed_command_and_the_embedded_data_repeat_an_implied_check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    listed(OBSERVED / 3).to_csv("flows.csv", index=False)
    (tmp_path / "draws").mkdir()
    in_folder(DRAWS / 3, tmp_path / "draws")
    options = {"cv": "none", "jobs": 1, "spectral_fit": False, "embed_data": True, **FEW}
    report = gofreport.check("flows.csv", "replicates:draws", 39, **options)
    assert report.results.network.total_weight == pytest.approx(OBSERVED.sum() / 6)
    assert any("weight" in path.name for path in report.export("paper", everything=True))
    report.save("first.json")
    for network in ("flows.csv", None):
        assert (
            gofreport.verify("first.json", network, "replicates:draws", jobs=1).outcome
            == "reproduced"
        )
    words = shlex.split(report.results.audit.command)[1:-1]
    assert CliRunner().invoke(main, [*words, "again.json", "-j", "1"]).exit_code == 0
    assert (
        gofreport.load_report("again.json").results == gofreport.load_report("first.json").results
    )
    listed(OBSERVED / 2).to_csv("flows.csv", index=False)
    assert gofreport.verify("first.json", "flows.csv", "replicates:draws").outcome == "other data"


def test_misspellings_are_named():
    with pytest.raises(InputError, match="Did you mean 'fitted'"):
        gofreport.supplied(counts, fited="edges")
    with pytest.raises(InputError, match="Did you mean 'degrees'"):
        quick(GRAPH, Fit("mine", sample=swapped, fitted={"degreees", "mutual_dyads"}), 19)
