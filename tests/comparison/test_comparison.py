import math
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.special import expit

import gofreport
from gofreport.comparison import METHODS
from gofreport.comparison.evidence import PRIOR_DEVIATION, log_marginal
from gofreport.core.pairs import PairSet
from gofreport.models.abilities import Likelihood
from tests.graphs import KINDS, build, random_network
from tests.running import fitted, quick
from validation import networks as truths

pytestmark = pytest.mark.usefixtures("no_suggestions")
LOGIT = "logit:match=half,absdiff=age"


def draw(truth, size=60, seed=0):
    world = truths.World(truth, size=size, attributes=("half", "age"))
    return world.draw(np.random.default_rng(seed))


def compared(network, models, **options):
    return gofreport.check(network, models, statistics=[], jobs=1, **options).results


def table(network, models, method, cv="none"):
    (found,) = compared(network, models, compare=method, cv=cv).comparison.tables
    return [[cell.reason or cell.text or cell.value for cell in row] for row in found.rows]


def test_criteria_by_hand():
    criteria = quick(build("ab bc", missing="cd"), "er").criteria
    value = 2 * math.log(0.4) + 3 * math.log(0.6)
    expected = value, 1, 2 - 2 * value, math.log(5) - 2 * value
    assert (
        criteria.log_likelihood,
        criteria.parameters,
        criteria.aic,
        criteria.bic,
    ) == pytest.approx(expected)


def test_the_exact_marginal_likelihood_equals_numerical_integration():
    network = build("ab bc ac de cd", "abcdef", attributes={"block": list("xxxyyy")})
    integrals = [
        integrate.quad(lambda p, e=edges, n=pairs: p**e * (1 - p) ** (n - e), 0, 1)[0]
        for edges, pairs in [(3, 3), (1, 3), (1, 9)]
    ]
    found = log_marginal(network, fitted("sbm:by=block", network))
    assert found == (pytest.approx(np.log(integrals).sum()), "exact")


def test_the_laplace_marginal_likelihood_is_close_to_numerical_integration():
    network = random_network("undirected", 14, 0.3)
    tails, heads = network.pairs()
    same, outcomes = tails % 2 == heads % 2, network.has_edges(tails, heads)
    grid = np.linspace(-6, 6, 301)
    first, second = np.meshgrid(grid, grid)
    chances = expit(first[..., None] + second[..., None] * same)
    prior = stats.norm(0, PRIOR_DEVIATION).pdf
    joint = np.where(outcomes, chances, 1 - chances).prod(axis=-1) * prior(first) * prior(second)
    value, _ = log_marginal(network, fitted("logit:match=group", network))
    assert value == pytest.approx(math.log(joint.sum() * 0.04**2), abs=0.05)


@pytest.mark.parametrize(
    ("method", "column", "allowed"), [("takeuchi", 2, 0.2), ("optimism", 1, 1.0)]
)
def test_penalties_approach_the_parameter_count_under_a_true_model(method, column, allowed):
    rows = table(draw(truths.by_attributes, 120), ["er", LOGIT], method)
    assert [row[column] for row in rows] == pytest.approx([1, 3], abs=allowed)


def test_structural_risk_by_hand():
    ((_, brier, margin, bound),) = table(build("ab bc cd"), "er", "risk")
    assert (brier, margin) == pytest.approx((0.25, math.sqrt(math.log(7 * 20) / 12)))
    assert bound == pytest.approx(brier + margin)


def test_more_parameters_are_less_stable():
    rows = table(draw(truths.beta), ["er", "beta"], "stability", cv="latin")
    assert 0 < 3 * rows[0][1] < rows[1][1]


def test_selection_tests_name_nesting_and_find_the_truth():
    rows = table(draw(truths.by_attributes, 80), ["er", LOGIT, "beta"], "tests")
    found = {(row[0], row[1]): row[2:] for row in rows}
    assert (LOGIT, "er") not in found
    assert found["er", LOGIT][::2] == ["likelihood ratio", 0.01]
    assert found["er", LOGIT][3] == "The models are nested."
    assert found["beta", LOGIT][::2] == ["Cox", 0.01]
    assert found["beta", LOGIT][3] < 0.01 < 0.99 < found[LOGIT, "beta"][3]


def test_the_true_model_encompasses_its_rival_and_not_the_reverse():
    true, wrong = table(draw(truths.by_attributes, 80), [LOGIT, "logit:match=half"], "encompassing")
    assert (true[-1] > 0.05, wrong[-1]) == (True, 0.02)


def test_boosting_finds_missed_closure_and_nothing_in_noise():
    clustered = nx.watts_strogatz_graph(100, 8, 0.1, seed=0)
    (missed,), (noise,) = (
        table(each, "er", "boosting") for each in (clustered, draw(truths.constant, 100))
    )
    assert missed[2] > 20 > 0.5 > noise[2]


@pytest.mark.parametrize("kind", KINDS)
def test_every_method_gives_each_model_a_number_or_a_reason(kind):
    network = random_network(kind, 18, 0.3, missing=0.1)
    models = {
        "er": "er",
        "dcsbm": "dcsbm:k=2",
        "own": fitted("er", network).sample,
        "big": "sbm:k=99",
    }
    results = compared(network, models, compare="all", cv="net", folds=2)
    assert len(results.comparison.tables) == len(METHODS)
    for each in results.comparison.tables:
        assert all(c.reason or c.text or c.value is not None for row in each.rows for c in row)


def test_what_is_not_comparable_is_not_ranked():
    network = draw(truths.beta, 30)
    answers = np.clip(network.to_numpy(), 0.01, 0.99)
    tails, heads = np.array(network.names)[np.array(network.pairs())[:, :40]]
    forecasts = pd.DataFrame({"source": tails, "target": heads, "probability": 0.1})
    models = {"er": "er", "answers": answers, "forecasts": forecasts, "failed": "sbm:k=99"}
    results = compared(network, models)
    assert (results.comparison.lowest_log_loss, results.comparison.best) == ("er", None)
    reasons = [row.log_loss_reason for row in results.comparison.standings]
    assert reasons == [
        None,
        "Its scores are in-sample.",
        "It was scored on other pairs.",
        "It was not scored.",
    ]
    assert results.models[3].diagnoses[0].kind == "failed"


def test_a_range_picks_the_planted_blocks_and_draws_their_path():
    graph = nx.planted_partition_graph(3, 40, 0.3, 0.05, seed=0)
    comparison = compared(graph, "sbm:k=2..4", calibration_test=False).comparison
    (path,) = comparison.paths
    assert (comparison.best, comparison.best_bic, path.sizes) == ("sbm:k=3", "sbm:k=3", [2, 3, 4])
    assert all(np.less(path.training, path.held_out))


@pytest.mark.parametrize("method", ["stacking", "bayes", "exponential"])
def test_an_average_leans_on_the_true_member(method):
    network = draw(truths.by_attributes, 80)
    models = ["er", LOGIT, "beta", f"average:{method}"]
    weights = compared(network, models, cv="none").models[-1].coefficients
    assert sum(weights.values()) == pytest.approx(1)
    assert weights[f"weight of {LOGIT}"] > 0.7


def predictions_of_a_pair_as_edge_and_not(model):
    """Each version is fitted whole first, as in a check, so a refit could remember the pair."""
    network = random_network("undirected", 20)
    tails, heads = network.edges
    pair, found = (tails[:1], heads[:1]), []
    for version in (network, network.with_edges(tails[1:], heads[1:])):
        refit = model(version, np.random.default_rng(0)).refit
        training = version.hide(PairSet.of(*pair, False))
        found += refit(training, np.random.default_rng(1)).probabilities(*pair).tolist()
    return found


@pytest.mark.parametrize("spec", ["average", "average:bayes", "bagging:beta", "posterior:sbm:k=2"])
def test_a_held_out_pair_does_not_reach_an_averages_prediction(spec):
    model = gofreport.specs.candidates([spec, "er", "beta"], gofreport.results.Settings())[0]
    first, second = predictions_of_a_pair_as_edge_and_not(model.fit)
    assert 0 < first == second < 1


def test_a_refit_that_remembers_the_whole_network_would_be_caught():
    def leaky(whole, rng):
        fit = fitted("beta", whole)
        return replace(fit, refit=lambda training, rng: fit)

    first, second = predictions_of_a_pair_as_edge_and_not(leaky)
    assert first > second


def test_posterior_predictive_edges_are_beta_binomial():
    network = random_network("undirected", 20)
    result = quick(network, "posterior:er", 2000, statistics=["edges", "triangles"])
    exact = stats.betabinom(190, 1 + network.edge_count, 191 - network.edge_count)
    edges = result.statistics["edges"]
    assert (edges.mean[0], edges.deviation[0]) == pytest.approx(
        (exact.mean(), exact.std()), rel=0.06
    )
    assert "posterior predictive" in result.reference_reason


def test_the_sieve_grows_with_the_network():
    small, large = (nx.planted_partition_graph(8, size, 0.6, 0.02, seed=0) for size in (4, 30))
    counts = [
        fitted("sbm:k=sieve", gofreport.readers.as_network(each)).blocks.labels.max() + 1
        for each in (small, large)
    ]
    assert counts[0] <= 3 and counts[1] == round(large.number_of_edges() ** 0.25)


@pytest.mark.parametrize(("error", "preferred"), [(0, "b"), (0.1, "b"), (0.3, None)])
def test_a_lead_within_monte_carlo_error_is_no_preference(error, preferred):
    def reporting(value):
        return gofreport.Fit("fit", likelihood=lambda: Likelihood(value, 2, error=error), odds=odds)

    odds = gofreport.EdgeOdds.of_matrix(np.full((6, 6), 0.3))
    models = {"a": reporting(-10.5), "b": reporting(-10), "c": reporting(-20)}
    report = gofreport.check(nx.path_graph(6), models, statistics=[], jobs=1)
    found = report.results.comparison
    assert found.best_aic == found.best_bic == preferred
    assert ("AIC and BIC cannot separate a and b." in " ".join(str(report).split())) != bool(
        preferred
    )


def test_neither_a_lone_model_nor_its_twin_is_preferred():
    graph = nx.path_graph(12)
    lone = compared(graph, {"er": "er", "matrix": np.full((12, 12), 0.2)}).comparison
    assert (lone.best, lone.best_aic, lone.best_bic, lone.tied) == (None, None, None, {})
    twins = compared(graph, ["er", "sbm:k=1"]).comparison
    assert twins.best_aic is None and twins.tied["aic"] == twins.tied["log_loss"] == [
        "er",
        "sbm:k=1",
    ]
