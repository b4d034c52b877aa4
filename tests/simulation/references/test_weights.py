"""References and diagnoses for the user's own models of weights."""

from dataclasses import replace

import numpy as np
import pytest

from gofreport.models.abilities import Terms
from gofreport.models.line_up import lines_up
from gofreport.simulation import chains
from tests.graphs import numbered_network
from tests.running import quick
from validation import weight_checks as study


def world(law, level=3):
    rng = np.random.default_rng(0)
    truth = study.world(rng, law, (level, level), True, False)
    return truth, truth.draw(rng)


def heavy_tailed(means, rng):
    return (rng.random(len(means)) < 0.3) * rng.lognormal(0, 4, len(means))


@pytest.mark.parametrize(
    ("law", "factor"), [(study.poisson, 1.5), (study.signed, 1000), (heavy_tailed, 1000)]
)
def test_weights_of_the_wrong_size_are_not_adjusted_away(law, factor):
    truth, observed = world(law)
    result = quick(observed, study.scaled(factor, truth, observed), 39)
    assert result.verdict == "rejected"
    assert result.statistics["total_weight"].role != "fitted"
    assert "for the total weight" not in result.reference_reason
    assert result.statistics["weight_tail"].gross


def test_a_sampler_fitted_to_the_total_is_adjusted_for_it():
    truth, observed = world(study.poisson)
    result = quick(observed, study.to_total(truth, observed), 19)
    assert (result.reference, result.statistics["total_weight"].role) == ("adjusted", "fitted")
    assert "the total weight" in result.reference_reason


def test_a_sampler_fitted_to_the_nodes_is_not_tested_on_strengths():
    truth, observed = world(study.amounts)
    names = ["strength", "degree", "weights"]
    fitted = quick(observed, study.to_logs(truth, observed), 19, statistics=names)
    given = quick(observed, truth.draw, 19, statistics=names)
    assert "follow the strengths" in fitted.reference_reason
    roles = [
        {x.role for x in each.statistics.values() if x.topic == "strengths"}
        for each in (fitted, given)
    ]
    assert roles == [{"fitted"}, {"free"}]


def test_dispersion_shows_twice_the_variance_where_nearly_all_pairs_have_a_tie():
    truth, observed = world(study.overdispersed, level=200)
    result = quick(observed, replace(truth, law=study.poisson).draw, 19)
    found = result.statistics["weight_dispersion"]
    assert found.observed[0] / found.mean[0] == pytest.approx(2, rel=0.2)
    assert found.gross


def test_replicates_line_up_by_their_weights_where_every_pair_has_a_tie():
    observed, rng = numbered_network(30), np.random.default_rng(1)
    tails, heads = observed.pairs()
    effects = rng.lognormal(0, 0.5, observed.size)
    first, *others = (
        observed.with_edges(
            tails, heads, effects[tails] * effects[heads] * rng.gamma(5, size=len(tails))
        )
        for _ in range(12)
    )
    assert lines_up(first, others, rng)
    assert not lines_up(first.ties, [each.ties for each in others], rng)


def test_a_valued_ergm_that_is_too_dense_is_wrong_and_one_that_swings_is_degenerate():
    _, observed = world(study.amounts)
    total, rng = observed.total_weight, np.random.default_rng(0)
    full = np.full(100, float(observed.pair_count))

    def symptom(network, totals):
        return chains.degeneracy(network, full, Terms({"sum": total}, totals[:, None]), totals)

    steady = rng.normal(total, total / 50, 100)
    assert symptom(observed, steady) is None
    assert "nearly full" in symptom(observed.ties, steady)
    assert "swings" in symptom(observed, total * rng.choice([0.05, 1.95], 100))
