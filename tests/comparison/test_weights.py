"""Models of weights are ranked among their own kind, and with all others on the ties."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import gofreport
from gofreport.comparison import METHODS
from gofreport.core.mixed_law import MixedLaw
from gofreport.core.weight_laws import Counts
from gofreport.results import Settings
from gofreport.specs import candidates
from tests.graphs import random_network
from tests.running import fitted

pytestmark = pytest.mark.usefixtures("no_suggestions")
POISSON, NEGBIN, HURDLE, AMOUNTS = (
    f"er:weights={law}" for law in ("poisson", "negbin", "hurdle", "lognormal")
)


def counts(shape, size=30, seed=0):
    nodes = random_network("undirected", size)
    weights = np.random.default_rng(seed).negative_binomial(shape, shape / (shape + 2), size**2)
    return nodes.with_edges(*nodes.pairs(), 1.0 * weights[: nodes.pair_count])


def compared(network, models, **options):
    options = {"statistics": [], "jobs": 1, "calibration_test": False} | options
    return gofreport.check(network, models, **options)


def cells(table):
    return [[cell.reason or cell.text or cell.value for cell in row] for row in table.rows]


def test_models_of_counts_are_ranked_on_the_counts():
    network = counts(1)
    results = compared(network, [POISSON, NEGBIN]).results
    found, losses = results.comparison, [m.prediction.weights.log_loss for m in results.models]
    assert (found.outcome, found.best, found.best_aic) == ("counts", NEGBIN, NEGBIN)
    assert [row.log_loss for row in found.standings] == pytest.approx(losses)
    weights = network.weights_of(*network.pairs())
    assert found.standings[0].aic == pytest.approx(
        2 - 2 * stats.poisson.logpmf(weights, weights.mean()).sum()
    )
    (ties,) = found.further
    assert ties.outcome == "ties" and all(row.aic is None for row in ties.standings)


def test_no_mass_is_ranked_against_a_density_or_a_tie():
    report = compared(counts(1), ["er", "beta", POISSON, NEGBIN, AMOUNTS])
    found, models = report.results.comparison, report.results.models
    assert found.outcome == "ties"
    assert [row.log_loss for row in found.standings] == [m.prediction.log_loss for m in models]
    assert [row.aic is None for row in found.standings] == [False, False, True, True, True]
    (of_counts,) = found.further
    assert [row.name for row in of_counts.standings] == [POISSON, NEGBIN]
    assert f"On the counts, the best predictor of held-out pairs is {NEGBIN}" in " ".join(
        str(report).split()
    )


def test_a_binary_model_is_compared_as_if_there_were_no_weights():
    network = counts(1, 16)
    plain, mixed = (
        compared(*each, compare="all").results.comparison.tables
        for each in [(network.ties, ["er"]), (network, ["er", NEGBIN, AMOUNTS])]
    )
    by_name = {table.name: cells(table) for table in mixed}
    assert len(by_name) == len(METHODS)
    assert all(cells(table)[0] == by_name[table.name][0] for table in plain)
    assert all("is a model of" in row[2] for row in by_name["selection-tests"])
    for name in ("takeuchi", "marginal-likelihood", "structural-risk"):
        assert "model of weights" in by_name[name][1][1]
    assert [row[1] for row in by_name["optimism"]] == pytest.approx([1, 2, 3], abs=0.7)


@pytest.mark.parametrize(("shape", "rejected"), [(2, True), (1e9, False)])
def test_poisson_is_tested_within_the_negative_binomial(shape, rejected):
    report = compared(counts(shape), [POISSON, NEGBIN], compare="tests", cv="none")
    ((null, _, test, gain, p_value, vuong),) = cells(report.results.comparison.tables[0])
    one, other = (model.criteria.log_likelihood for model in report.results.models)
    assert (null, test, vuong) == (POISSON, "likelihood ratio", "The models are nested.")
    assert gain == pytest.approx(2 * (other - one), abs=1e-3) and (p_value <= 0.05) == rejected


def test_a_mixture_of_laws_draws_what_it_says():
    network, rng = random_network("directed", 60), np.random.default_rng(0)
    laws = [Counts.of_matrix(np.full((60, 60), rate)) for rate in (0.5, 6.0)]
    law, values = MixedLaw(laws, np.array([0.7, 0.3]), 60), np.arange(40.0)
    masses = 0.7 * stats.poisson.pmf(values, 0.5) + 0.3 * stats.poisson.pmf(values, 6)
    ends = np.zeros(40, int), np.ones(40, int)
    assert np.exp(law.log_probabilities(*ends, values)) == pytest.approx(masses)
    assert law.shares(*ends, values)[1] == pytest.approx(masses.cumsum())
    mean = masses @ values
    assert law.variances(*ends)[0] == pytest.approx(masses @ (values - mean) ** 2)
    drawn = law.sampler(network)(rng).weights_of(*network.pairs()).astype(int)
    assert np.bincount(drawn, minlength=40) / len(drawn) == pytest.approx(masses, abs=0.03)


def test_an_average_of_weights_is_a_model_of_weights():
    models = ["er", POISSON, NEGBIN, AMOUNTS, "average", f"bagging:{NEGBIN}", "average:bayes"]
    found = compared(counts(0.5), [*models, f"posterior:{POISSON}"], folds=2).results.models
    negbin, average, bagged = (found[at] for at in (2, 4, 5))
    assert average.coefficients[f"weight of {NEGBIN}"] > 0.8
    assert {f"{name} is not part of the average." for name in ("er", AMOUNTS)} < {*average.notes}
    for each in (average, bagged):
        loss = each.prediction.weights.log_loss
        assert loss == pytest.approx(negbin.prediction.weights.log_loss, rel=0.01)
    assert all("weights" in each.diagnoses[0].message for each in found[-2:])


@pytest.mark.parametrize("spec", ["average", "bagging:er:mutual=yes"])
def test_an_average_keeps_its_members_reciprocity(spec):
    rng = np.random.default_rng(0)
    graph = nx.gnp_random_graph(60, 0.1, seed=0).to_directed()
    graph.remove_edges_from([edge for edge in graph.edges if rng.random() < 0.4])
    network = gofreport.as_network(graph)
    model = candidates([spec, "er:mutual=yes", "beta:mutual=yes"], Settings())[0]
    sample = model.fit(network, rng).sample

    def returned(drawn):
        return drawn.has_edges(*drawn.edges[::-1]).sum()

    mean = np.mean([returned(sample(rng)) for _ in range(100)])
    assert mean == pytest.approx(returned(network), rel=0.08)
    assert fitted("bagging:er", network).dyads is None
