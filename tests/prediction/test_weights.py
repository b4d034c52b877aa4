"""Held-out scores of weights, and the test of their probability integral transform."""

import numpy as np
import pytest
from scipy import stats

import gofreport
from gofreport.core.weight_laws import Counts
from gofreport.prediction import estimation, listing
from gofreport.prediction.pit import LEVELS, Transforms, TransformTest
from gofreport.report.findings.weight_forecasts import sides, transform_verdict
from tests.graphs import KINDS, random_network
from tests.running import fitted, rejection_rate, run

pytestmark = pytest.mark.usefixtures("no_suggestions")


def with_counts(draw, size=50, kind="undirected", missing=0.0):
    nodes = random_network(kind, size, 0.1, missing=missing)
    tails, heads = nodes.pairs()
    return nodes.with_edges(tails, heads, 1.0 * draw(len(tails)))


def checked(network, model, **options):
    return gofreport.check(network, model, statistics=[], jobs=1, **options)


def given(network, rate):
    return gofreport.Fit.independent(
        "rates", network, Counts.of_matrix(np.full((network.size, network.size), rate))
    )


@pytest.mark.parametrize("kind", KINDS)
def test_each_weight_is_scored_by_the_mean_of_the_other_folds(kind):
    rng = np.random.default_rng(0)
    network = with_counts(lambda count: rng.poisson(3, count), 30, kind, missing=0.1)
    report = checked(network, "er:weights=poisson", calibration_test=False, repeats=1)
    frame, prediction = report.predictions(), report.results.models[0].prediction
    others = [frame.edge_weight[frame.fold != fold].mean() for fold in frame.fold]
    assert frame.edge_weight.sum() == network.total_weight and len(frame) == network.pair_count
    assert frame.mean_edge_weight.tolist() == pytest.approx(others, rel=0.01)
    law = stats.poisson(frame.mean_edge_weight)
    assert prediction.weights.log_loss == pytest.approx(-law.logpmf(frame.edge_weight).mean())
    assert frame.probability.tolist() == pytest.approx(law.sf(0))
    assert frame.pit.between(law.cdf(frame.edge_weight - 1), law.cdf(frame.edge_weight)).all()
    assert prediction.pit_p_value is None and "turned off" in prediction.pit_p_value_reason


def test_given_rates_fail_at_the_stated_level_and_just_when_the_band_is_left():
    rng, p_values = np.random.default_rng(0), []
    for seed in range(150):
        rate = np.exp(rng.uniform(-4, 3))
        network = with_counts(lambda count, rate=rate: rng.poisson(rate, count), 25)
        found = run(network, given(network, rate), seed=seed).result
        p_values.append(found.pit_p_value)
        left = any(any(sides(curve)) for curve in found.weights.transforms)
        assert left == (found.pit_p_value <= 0.05) and not found.held_out
    assert 0 < rejection_rate(p_values) <= 0.08


@pytest.mark.parametrize("sampled", [False, True])
def test_the_ties_show_the_overdispersion_that_a_sparse_networks_zeros_hide(sampled, monkeypatch):
    if sampled:
        monkeypatch.setattr(listing, "MOST_PAIRS", 100)
        monkeypatch.setattr(listing, "SAMPLED_PAIRS", 3000)
    else:
        monkeypatch.setattr(estimation, "DRAWS", 39)
    rng = np.random.default_rng(0)
    network = with_counts(lambda count: rng.negative_binomial(0.02, 0.5, count), 200)
    wrong, right = (
        run(network, fitted(f"er:weights={law}", network)).result for law in ("poisson", "negbin")
    )
    assert wrong.sampled == sampled and wrong.pit_p_value <= 0.025 < right.pit_p_value
    of_pairs, of_ties = (abs(np.subtract(x.shares, LEVELS)).max() for x in wrong.weights.transforms)
    assert of_pairs < 0.03 < 0.15 < of_ties
    assert "of ties are in the top" in transform_verdict(wrong, 0.05)
    exact = -stats.poisson.logpmf(
        network.weights_of(*network.pairs()), network.total_weight / network.pair_count
    )
    assert wrong.weights.log_loss == pytest.approx(exact.mean(), rel=0.02)


def test_a_shift_that_simulations_share_is_no_misfit():
    rng = np.random.default_rng(0)

    def shifted():
        values = rng.beta(0.8, 0.8, (2, 2000))
        return Transforms((values[..., None] <= LEVELS).mean(axis=1), np.full((2, 1), 2000.0))

    found = [shifted() for _ in range(100)]
    tests = {
        "given": lambda each: TransformTest.as_given(each, rng),
        "few": lambda each: TransformTest.by_shift(each, [shifted()], rng),
        "many": lambda each: TransformTest.by_simulation(each, [shifted() for _ in range(19)]),
    }
    rates = {
        name: rejection_rate([test(each).p_value(each) for each in found])
        for name, test in tests.items()
    }
    assert rates["given"] > 0.9 and max(rates["few"], rates["many"]) <= 0.1


def test_a_sampler_of_weights_is_scored_on_its_ties_and_told_why():
    network = with_counts(np.arange, 12)
    fit = gofreport.Fit("sampler", sample=given(network, 1).sample, weighted=True)
    found = run(network, fit).result
    assert found.log_loss > 0 and found.weights is None and "no law" in found.pit_p_value_reason


def test_the_report_has_the_figure_and_its_table(tmp_path):
    rng = np.random.default_rng(0)
    network = with_counts(lambda count: rng.negative_binomial(1, 0.3, count), 20)
    report = checked(network, ["er", "er:weights=poisson"])
    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Weights against their forecasts" in page and "The weights stray" in page
    assert report.results.models[0].prediction.weights is None


def test_each_member_of_a_collection_is_scored_by_its_own_law():
    rng = np.random.default_rng(0)
    members = [with_counts(lambda count, x=x: rng.poisson(x, count), 15) for x in (1, 30)]
    report = checked(gofreport.Collection(members), "er:weights=poisson", calibration_test=False)
    frame = report.predictions()
    assert ((frame.edge_weight > 10) == (frame.mean_edge_weight > 10)).all()
    masses = stats.poisson.logpmf(frame.edge_weight, frame.mean_edge_weight)
    assert report.results.models[0].prediction.weights.log_loss == pytest.approx(-masses.mean())


def test_a_chance_of_a_tie_that_rounds_to_one_has_a_finite_loss():
    network = with_counts(lambda count: 5000 * (np.arange(count) % 2), 12)
    report = checked(network, "er:weights=poisson", calibration_test=False)
    frame, prediction = report.predictions(), report.results.models[0].prediction
    assert (frame.probability == 1).all() and not prediction.impossible_pairs
    expected = (frame.mean_edge_weight * (frame.edge_weight == 0)).mean()
    assert prediction.log_loss == pytest.approx(expected)
