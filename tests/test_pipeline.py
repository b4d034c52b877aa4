import json
import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gofreport
from gofreport.statistics import SpectralSignature
from tests.graphs import build
from tests.running import BINARY, quick

KARATE = nx.karate_club_graph()
FAST = {"jobs": 1, "calibration_test": False}


def with_missing_node():
    matrix = nx.to_numpy_array(nx.cycle_graph(7))
    matrix[0, 1:] = matrix[1:, 0] = np.nan
    return matrix


def among_isolates():
    graph = nx.empty_graph(9)
    graph.add_edge(0, 1)
    return graph


DEGENERATE = {
    "two nodes": nx.empty_graph(2),
    "one edge": nx.path_graph(2),
    "one arc": nx.DiGraph([(0, 1)]),
    "one row": build("ax", "axy", is_row=[True, False, False]),
    "no edges": nx.empty_graph(7),
    "complete": nx.complete_graph(7),
    "complete directed": nx.complete_graph(4, nx.DiGraph),
    "star": nx.star_graph(8),
    "isolates": among_isolates(),
    "missing node": with_missing_node(),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_networks_give_a_true_report_with_every_family(case):
    specs = [*BINARY, "sbm:k=2", "dcsbm:k=2", "posterior:er", "average:bayes"]
    report = gofreport.check(DEGENERATE[case], specs, 19, folds=2, **FAST)
    content = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    for model in content["models"][:-1]:
        assert model["statistics"]["edges"]["observed"] == [content["network"]["edges"]]
        assert 0 < model["p_value"] <= 1
        if case in ("no edges", "complete", "complete directed", "two nodes", "one edge"):
            assert model["verdict"] != "rejected", model["name"]
    assert all(spec in report.summary() for spec in specs)


@pytest.mark.parametrize("size", [0, 1])
def test_a_network_without_pairs_is_refused(size):
    with pytest.raises(gofreport.InputError, match=r"nothing to check|no nodes"):
        gofreport.check(nx.empty_graph(size))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("family", ["sbm", "dcsbm"])
def test_one_block_a_node_leaves_nothing_to_vary(family):
    graph = nx.cycle_graph(6)
    nx.set_node_attributes(graph, {node: f"secret{node}" for node in graph}, "own")
    report = gofreport.check(graph, f"{family}:by=own", 19, **FAST)
    model = report.results.models[0]
    assert (model.p_value, model.diagnoses[0].kind) == (1, "nothing varies")
    assert "secret" not in json.dumps(report.to_dict())


def test_no_result_depends_on_the_order_of_nodes_edges_or_models():
    nodes, edges = list(KARATE.nodes(data=True)), [edge[::-1] for edge in KARATE.edges]
    random.Random(0).shuffle(nodes)
    shuffled = nx.Graph()
    shuffled.add_nodes_from(nodes)
    shuffled.add_edges_from(edges[::-1])
    specs = ["dcsbm", "latent", "sbm:by=club"]
    first = gofreport.check(KARATE, specs, 19, **FAST).to_dict()["models"]
    assert gofreport.check(shuffled, specs[::-1], 19, **FAST).to_dict()["models"][::-1] == first
    assert gofreport.check(KARATE, specs, 19, seed=1, **FAST).to_dict()["models"] != first


def test_matrices_are_aligned_by_label_or_by_stated_order():
    graph = nx.Graph([(2, 0), (0, 1)])
    labelled = pd.DataFrame([[0, 0.9, 0.8], [0.9, 0, 0.1], [0.8, 0.1, 0]])
    in_order = labelled.loc[list(graph), list(graph)].to_numpy()
    for model in (labelled, in_order, in_order.tolist()):
        prediction = quick(graph, model, 19, cv="latin").prediction
        assert (prediction.brier, prediction.held_out) == (pytest.approx(0.02), False)


def test_replicates_come_in_any_container():
    graphs = [nx.gnp_random_graph(34, 0.14, seed=seed) for seed in range(20)]
    stack = np.array([nx.to_numpy_array(graph) for graph in graphs])
    results = [quick(KARATE, each) for each in (graphs, iter(graphs), stack, list(stack))]
    assert results[0].replicates == 20
    assert all(each == results[0] for each in results)


class Density:
    def fit(self, network, rng):
        chances = np.full((network.size,) * 2, network.edge_count / network.pair_count)
        return gofreport.Fit.independent("density", network, gofreport.EdgeOdds.of_matrix(chances))


def test_a_users_model_is_refitted_and_cross_validated():
    gofreport.check_model(Density())
    result = quick(KARATE, Density(), 39, cv="latin", calibration_test=False)
    assert (result.reference, result.verdict, result.prediction.held_out) == (
        "refit",
        "rejected",
        True,
    )


def test_a_wrong_return_is_named_with_its_replicate():
    def sampler(rng):
        return nx.gnp_random_graph(34, 0.14, seed=rng) if rng.random() < 0.97 else "no graph"

    def fragile(graph):
        return 1 if graph.has_edge("0", "1") else 1 / 0

    with pytest.raises(gofreport.InputError, match=r"Replicate \d+: The sampler 'sampler'"):
        quick(KARATE, sampler, 999)
    with pytest.raises(gofreport.InputError, match=r"Replicate \d+: .*fragile"):
        quick(KARATE, "er", statistics=[fragile])


def test_one_failing_model_loses_no_other_and_leaks_nothing():
    class Failing:
        def fit(self, network, rng):
            raise KeyError("/home/secret")

    content = gofreport.check(KARATE, {"bad": Failing(), "er": "er"}, 39, **FAST).to_dict()
    assert [model["verdict"] for model in content["models"]] == ["inconclusive", "rejected"]
    assert "KeyError" in content["models"][0]["diagnoses"][0]["message"]
    assert "secret" not in json.dumps(content)


def test_spectral_fit_follows_its_definition():
    def spectrum(graph):
        values = np.sort(nx.laplacian_spectrum(graph, weight=None))
        return values / values.sum()

    def mean_distance(graphs):
        return np.mean([np.linalg.norm(spectrum(graph) - spectrum(KARATE)) for graph in graphs])

    draws = [nx.barabasi_albert_graph(34, 2, seed=seed) for seed in range(99)]
    baseline = mean_distance(nx.gnp_random_graph(34, 78 / 561, seed=seed) for seed in range(300))
    found = quick(KARATE, draws, spectral_fit=True).spectral_fit
    assert found.value == pytest.approx(1 - mean_distance(draws) / baseline, abs=0.02)
    assert found.lower < found.value < found.upper
    assert quick(KARATE, "er", spectral_fit=True).spectral_fit.value == 0


@pytest.mark.parametrize("graph", [KARATE, nx.davis_southern_women_graph()])
@pytest.mark.parametrize("replicates", [19, 199])
def test_er_reuses_the_baselines_spectra_to_the_same_effect(graph, replicates, monkeypatch):
    compute, calls = SpectralSignature.compute, []
    monkeypatch.setattr(SpectralSignature, "compute", lambda *own: calls.append(1) or compute(*own))
    reused = quick(graph, "er", replicates, spectral_fit=True).spectral_fit
    assert len(calls) == 1 + min(replicates, 99)
    assert reused.value == 0
    monkeypatch.setattr(gofreport.EdgeOdds, "equals", lambda *_: False)
    assert quick(graph, "er", replicates, spectral_fit=True).spectral_fit == reused


@pytest.mark.usefixtures("no_suggestions")
def test_the_political_blogs_reject_both_simple_models(networks):
    report = gofreport.check(
        networks / "polblogs.gml",
        ["er", "sbm:by=value"],
        39,
        cv="none",
        directed=False,
        spectral_fit=False,
        **FAST,
    )
    for model in report.results.models:
        assert model.verdict == "rejected"
        assert model.statistics["triangles"].gross and model.statistics["degree_tail"].gross
    assert report.summary().lower().count("far off") >= 4


def test_draws_that_blank_the_held_out_pairs_are_not_scored():
    class DrawsOnly:
        def fit(self, network, rng):
            return gofreport.Fit("draws only", sample=Density().fit(network, rng).sample)

    result = quick(KARATE, DrawsOnly(), 19, cv="latin", statistics=[])
    assert result.prediction is None
    assert "held-out pairs blank" in result.not_checked["Link prediction"]
