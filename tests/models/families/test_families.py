import math

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, log_loss

import gofreport
from gofreport.core.errors import FitError
from gofreport.core.pairs import GroupRule, PairSet
from gofreport.models.families import FAMILIES, latent
from gofreport.models.families.node_effects import shrunk_degrees
from gofreport.readers import as_network
from tests.graphs import KINDS, build, random_network
from tests.running import BINARY, fitted, quick
from validation import networks as truths

OPTIONS = [
    ("sbm", {"by": "group"}),
    ("sbm", {"k": 3}),
    ("dcsbm", {"k": 2}),
    ("logit", {"match": "group"}),
    ("beta", {"weights": "poisson"}),
    ("sbm", {"by": "group", "weights": "negbin"}),
    ("dcsbm", {"k": 2, "weights": "hurdle"}),
    ("logit", {"match": "group", "weights": "lognormal"}),
]


@pytest.mark.parametrize(("name", "options"), [*((name, {}) for name in BINARY), *OPTIONS])
def test_every_family_keeps_the_contract(name, options):
    gofreport.check_model(FAMILIES[name](**options))


def test_block_rates_leave_out_the_diagonal():
    network = build("ab bc ac de cd", "abcdef", attributes={"block": list("xxxyyy")})
    fit = fitted("sbm:by=block", network)
    rates = fit.odds.probabilities(np.array([0, 3, 0]), np.array([1, 4, 5]))
    assert rates == pytest.approx([1, 1 / 3, 1 / 9])
    expected = math.log(1 / 3 * (2 / 3) ** 2) + math.log(1 / 9 * (8 / 9) ** 8)
    assert (fit.likelihood().value, fit.likelihood().parameters) == pytest.approx((expected, 3))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("spec", ["beta", "dcsbm:by=group", "logit:match=group,absdiff=age"])
def test_the_maximum_is_that_of_logistic_regression(spec, kind, missing):
    network = random_network(kind, 36, 0.4, missing=missing)
    tails, heads = network.pairs()
    node, group, age = np.eye(36), np.arange(36) % 2, np.arange(36) % 5
    if spec.startswith("logit"):
        columns = [np.ones(len(tails)), group[tails] == group[heads], abs(age[tails] - age[heads])]
    else:
        columns = [node[tails], node[heads]] if network.directed else [node[tails] + node[heads]]
        columns += [group[tails] == group[heads]] * (spec != "beta")
    design, outcomes = np.column_stack(columns), network.has_edges(tails, heads)
    peer = LogisticRegression(C=1e8, fit_intercept=False, solver="newton-cg", tol=1e-10)
    chances = peer.fit(design, outcomes).predict_proba(design)[:, 1]
    fit = fitted(spec, network)
    assert fit.details.converged
    assert fit.odds.probabilities(tails, heads) == pytest.approx(chances, abs=1e-4)
    assert fit.likelihood().value == pytest.approx(-log_loss(outcomes, chances, normalize=False))
    assert fit.likelihood().parameters == np.linalg.matrix_rank(design)


def test_tied_effects_still_match_the_degrees_of_a_large_training_network():
    network = as_network(nx.barabasi_albert_graph(600, 4, seed=0))
    groups = np.arange(600) % 5
    training = network.hide(PairSet(rule=GroupRule(groups, groups, np.diag([True] + [False] * 4))))
    numbers = np.arange(600)
    chances = fitted("beta", training).odds.probabilities(numbers[:, None], numbers)
    expected = (chances * training.observed_mask()).sum(axis=1)
    assert expected == pytest.approx(training.out_degrees, rel=0.08, abs=1e-3)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("spec", ["sbm", "dcsbm"])
def test_planted_blocks_and_their_number_are_found(spec, kind):
    network = truths.World(truths.clear_blocks, kind, 160, missing=0.1).draw(
        np.random.default_rng(0)
    )
    planted = np.arange(160) % 2 + 2 * network.sides
    assert adjusted_rand_score(planted, fitted(spec, network).blocks.labels) > 0.85


@pytest.mark.parametrize("spec", ["sbm", "dcsbm"])
def test_no_blocks_are_found_in_noise(spec):
    assert fitted(spec, random_network("undirected", 100, 0.1)).blocks.labels.max() == 0


@pytest.mark.parametrize(("spec", "truth"), [("latent", truths.latent), ("graphon", truths.smooth)])
@pytest.mark.parametrize("kind", KINDS)
def test_flexible_families_come_closer_to_the_truth_than_node_effects(spec, truth, kind):
    network = truths.World(truth, kind, 300).draw(np.random.default_rng(0))
    pairs = network.pairs()
    chances = truth(300, network.directed, _after_outcomes(300))[pairs]
    errors = [
        np.mean((fitted(each, network).probabilities(*pairs) - chances) ** 2)
        for each in (spec, "beta")
    ]
    assert errors[0] < 0.75 * errors[1]


def _after_outcomes(size):
    rng = np.random.default_rng(0)
    rng.random((size, size))
    return rng


@pytest.mark.parametrize("spec", [*BINARY, "dcsbm:k=2", "logit:match=side"])
def test_hubs_isolates_and_separation_leave_every_probability_inside_the_unit_interval(spec):
    graph = nx.star_graph(12)
    graph.add_nodes_from(range(13, 16))
    nx.set_node_attributes(graph, {node: int(node == 0) for node in graph}, "side")
    network = as_network(graph)
    chances = fitted(spec, network).probabilities(*network.pairs())
    assert ((chances > 1e-6) & (chances < 1 - 1e-6)).all()


def test_separation_is_reported():
    network = build("ab cd", attributes={"pair": list("xxyy")})
    fit = fitted("logit:match=pair", network)
    assert "edges" in fit.details.runaway
    assert expit(fit.details.coefficients["edges"]) < 1e-6


def test_a_fit_that_did_not_converge_says_so(monkeypatch):
    monkeypatch.setattr(latent, "MAX_SWEEPS", 1)
    result = quick(nx.karate_club_graph(), "latent", 19, statistics=["triangles"])
    assert "not converged" in [each.kind for each in result.diagnoses]


def test_graphon_refuses_large_networks():
    with pytest.raises(FitError, match="at most"):
        fitted("graphon", as_network(nx.path_graph(4000)))


def test_degree_correction_finds_the_two_camps_of_the_political_blogs(networks):
    blogs = gofreport.read_network(
        networks / "polblogs.gml", directed=False, largest_component=True
    )
    camp = np.array(blogs.attributes["value"]) == "1"
    corrected, plain = (fitted(spec, blogs).blocks.labels for spec in ("dcsbm:k=2", "sbm:k=2"))
    assert blogs.size == 1222
    assert abs(np.mean(corrected == camp) - 0.5) >= 0.43
    assert abs(np.mean(plain == camp) - 0.5) < 0.1
    low, high = sorted(blogs.out_degrees[plain == block].mean() for block in (0, 1))
    assert high > 5 * low


@pytest.mark.parametrize("kind", KINDS)
def test_a_graphon_is_the_smoothing_that_its_formula_states(kind):
    network = random_network(kind, 70, 0.2, missing=0.1)
    numbers, part = np.arange(70), np.s_[: network.rows, network.rows :]
    plain = shrunk_degrees(network)(numbers[:, None], numbers)
    tables = np.array(
        [x[part] for x in (network.adjacency().toarray(), network.observed_mask(), plain)]
    )
    if network.directed:
        by_rows, by_columns = np.hsplit(_smoothed(*np.dstack([tables, tables.swapaxes(1, 2)])), 2)
    else:
        by_rows, by_columns = _smoothed(*tables), _smoothed(*tables.swapaxes(1, 2))
    found = fitted("graphon", network).odds.probabilities(numbers[:, None], numbers)
    np.testing.assert_allclose(found[part], (by_rows + by_columns.T) / 2, rtol=1e-8)


def _smoothed(links, mask, plain):
    size = len(links)
    residuals = mask * (links - plain) / np.sqrt(plain.mean(axis=1, keepdims=True) / plain.mean())
    overlaps = np.round(1024 * residuals @ residuals.T)
    np.fill_diagonal(overlaps, np.nan)
    distances = np.nanmax(abs(overlaps[:, None] - overlaps), axis=2) + np.diag([np.inf] * size)
    near = 1.0 * (
        distances <= np.sort(distances)[:, [math.ceil((size * math.log(size)) ** 0.5) - 1]]
    )
    seen, expected = (
        (near @ (mask * x) + 0.5) / (near @ (mask * (1 - x)) + 0.5) for x in (links, plain)
    )
    return expit(np.log(plain / (1 - plain) * seen / expected))
