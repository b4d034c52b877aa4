from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics

from gofreport.models.abilities import GivenOtherPairs
from gofreport.prediction import Scored, listing, log_losses, standard_error
from gofreport.prediction.crossvalidation import exchangeable_blocks
from gofreport.prediction.listing import Listing
from gofreport.prediction.ranking import Ranking
from gofreport.prediction.scores import ranking_scores
from tests.graphs import KINDS, beta_truth, drawn, numbered_network
from tests.running import fitted, forecasting, run, slowly

PATH = [(0, 1), (1, 2), (2, 3)]


def scored_by(spec, network, *arguments, **more):
    return run(network, slowly(fitted(spec, network)), *arguments, **more)


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("spec", ["beta", "sbm:by=side"])
def test_scores_equal_scikit_learn(spec, kind, sampled, monkeypatch):
    if sampled:
        monkeypatch.setattr(listing, "MOST_PAIRS", 100)
        monkeypatch.setattr(listing, "SAMPLED_PAIRS", 300)
    predicted = scored_by(spec, drawn(50, 0.2, kind), repeats=2)
    result, scored = predicted.result, predicted.scored

    def score(metric, part=slice(None), values=scored.probabilities):
        return metric(scored.outcomes[part], values[part], sample_weight=scored.weights[part])

    def over_folds(metric):
        tied = scored.probabilities.round(15)  # or scikit-learn ranks by rounding noise
        return np.mean([score(metric, scored.fold == fold, tied) for fold in range(10)])

    assert result.sampled == sampled
    assert result.log_loss == pytest.approx(score(metrics.log_loss))
    assert result.brier == pytest.approx(score(metrics.brier_score_loss))
    guesses = scored.probabilities > 0.5
    assert result.accuracy == pytest.approx(score(metrics.accuracy_score, values=guesses))
    assert result.auc == pytest.approx(over_folds(metrics.roc_auc_score), 1e-4)
    precision = Ranking(scored).average_precision
    assert precision == pytest.approx(over_folds(metrics.average_precision_score), 1e-4)
    assert result.average_precision == precision or (sampled and result.average_precision_reason)
    assert (result.pairs, result.folds, result.repeats) == (len(scored) // 2, 5, 2)


def test_curves_follow_scikit_learn():
    network, truth = beta_truth(40, 0)
    predicted = run(network, truth)
    result, pairs = predicted.result, (predicted.scored.outcomes, predicted.scored.probabilities)
    false_rates, true_rates, _ = metrics.roc_curve(*pairs)
    expected = np.interp(result.roc.x[1:], false_rates, true_rates)
    assert result.roc.y[1:] == pytest.approx(expected)
    precisions, recalls, _ = metrics.precision_recall_curve(*pairs)
    curve = result.precision_recall
    expected = [precisions[recalls >= recall - 1e-9][-1] for recall in curve.x[1:]]
    assert curve.y[1:] == pytest.approx(expected)


@pytest.mark.parametrize("scheme", ["latin", "random", "net", "loo"])
def test_a_constant_model_has_auc_one_half(scheme):
    result = scored_by("er", drawn(30), scheme).result
    assert result.auc == result.baseline.auc == 0.5
    assert result.average_precision == pytest.approx(result.baseline.average_precision)
    assert result.log_loss == pytest.approx(result.baseline.log_loss, rel=1e-3)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_an_impossible_edge_gives_infinite_log_loss(dtype):
    network = numbered_network(5, [(0, 1), (0, 3)])
    fit = forecasting([0] * 4, [1, 2, 3, 4], np.array([1, 0, 0, 0.5], dtype))
    result = run(network, fit).result
    assert (result.brier, result.log_loss, result.impossible_pairs) == (0.3125, np.inf, 1)
    assert result.standard_errors.log_loss is None
    assert result.calibration.p_value == 0.001


def test_one_forecast_for_all_pairs():
    network = numbered_network(5, PATH)
    result = run(network, forecasting(*network.pairs(), [0.5] * 10)).result
    assert (result.brier, round(result.log_loss, 4), result.auc) == (0.25, 0.6931, 0.5)
    curve = result.calibration.reliability
    assert (curve.x, curve.y) == ([0.5], [0.3])


def test_leave_one_out_on_a_path():
    network = numbered_network(4, PATH + [edge[::-1] for edge in PATH])
    result = scored_by("er", network, "loo").result
    assert (result.pairs, result.folds, result.held_out) == (6, 6, True)
    assert result.baseline.brier == pytest.approx(0.36)


def test_a_missing_pair_is_never_scored():
    scored = scored_by("er", numbered_network(4, PATH[:2], missing=([2], [3])), "random").scored
    assert len(scored) == 5
    assert (2, 3) not in zip(scored.tails, scored.heads, strict=True)


@pytest.mark.parametrize("kind", KINDS)
def test_the_closed_form_equals_refitting_for_every_pair(kind):
    network = drawn(12, 0.3, kind, missing=([0], [11]))
    fit = slowly(fitted("sbm:by=side", network))
    refits = []

    def counting(training, rng):
        refits.append(training)
        return fit.refit(training, rng)

    closed = run(network, slowly(replace(fit, refit=counting)), "loo").scored
    slow = run(network, replace(fit, odds=None), "loo").scored
    assert closed.probabilities == pytest.approx(slow.probabilities)
    assert (
        len(refits) <= 1 + (17 if network.directed else 8) + 5
    )  # a trial, the classes, and the folds for AUC


def test_the_closed_form_scores_every_pair_and_shares_a_sample():
    predicted = scored_by("er", drawn(100), "loo")
    assert (predicted.result.pairs, predicted.result.sampled) == (4950, False)
    assert len(predicted.scored) == 2000


def test_sampled_non_edges_estimate_the_scores_of_all_pairs(monkeypatch):
    network, truth = beta_truth(600, 0, mean=-2.5)
    whole = run(network, replace(truth, probabilities=GivenOtherPairs(truth.probabilities))).result
    monkeypatch.setattr(listing, "MOST_PAIRS", 100)
    monkeypatch.setattr(listing, "SAMPLED_PAIRS", 20_000)
    part = run(network, replace(truth, probabilities=GivenOtherPairs(truth.probabilities))).result
    assert part.pairs < whole.pairs / 7
    for score in "log_loss", "brier", "auc", "average_precision":
        assert getattr(part, score) == pytest.approx(getattr(whole, score), rel=0.03)


def test_standard_errors_match_the_spread_over_networks_with_fresh_nodes():
    rng, nodes = np.random.default_rng(0), numbered_network(80)
    pairs = Listing(*nodes.pairs())
    values, errors, naive = [], [], []
    for _ in range(200):
        effects = rng.normal(-1, 0.7, nodes.size)
        chances = expit(effects[pairs.tails] + effects[pairs.heads])
        scored = Scored.of(nodes, pairs, chances)
        scored = replace(scored, outcomes=rng.random(len(pairs)) < chances)
        losses, ranks = log_losses(scored.outcomes, chances), ranking_scores(Ranking(scored))
        values.append([losses.mean(), *ranks.values.values()])
        errors.append([standard_error(scored, losses), *ranks.errors.values()])
        naive.append(losses.std() / len(losses) ** 0.5)
    spread = np.std(values, axis=0)
    assert np.mean(errors, axis=0) == pytest.approx(spread, rel=0.25)
    assert np.mean(naive) < spread[0] / 2


def test_repeating_the_same_pairs_does_not_shrink_the_standard_error():
    once, often = (scored_by("er", drawn(40), repeats=count).result for count in (1, 6))
    assert often.standard_errors.brier == pytest.approx(once.standard_errors.brier, rel=0.05)


def test_a_search_that_found_one_block_has_no_closed_form():
    network = drawn(10, 0.3)
    fit = fitted("sbm", network)
    assert fit.blocks.labels.max() == 0
    assert exchangeable_blocks(fit) is None
