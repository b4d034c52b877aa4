import numpy as np
import pytest
from scipy import stats

from gofreport.models.families.shrinkage import SHAPES, prior_edges, shape_log_likelihoods
from tests.running import quick
from validation import realistic
from validation.networks import World, two_blocks

pytestmark = pytest.mark.usefixtures("no_suggestions")


def test_shapes_have_the_negative_binomials_likelihood_up_to_a_constant():
    counts, means = np.array([0.0, 3, 9, 2]), np.array([1.5, 2, 4, 2.5])
    theirs = [stats.nbinom.logpmf(counts, each, each / (each + means)).sum() for each in SHAPES]
    assert np.ptp(shape_log_likelihoods(counts, means) - theirs) < 1e-8


@pytest.mark.parametrize("shape", [1, 4, 16])
def test_the_priors_worth_is_the_shape_that_made_the_counts(shape):
    rng, means = np.random.default_rng(shape), np.full(5000, 8.0)
    counts = rng.poisson(means * rng.gamma(shape, 1 / shape, 5000))
    assert prior_edges(counts, means, 1e6 * means) == pytest.approx(shape, rel=0.3)


def test_on_noise_no_family_predicts_much_worse_than_a_constant():
    assert (
        np.mean([realistic.noise_trial(index) for index in range(1001, 1005)], axis=0).max() < 0.015
    )


def test_a_true_beta_model_is_best():
    assert sum(realistic.best_trial(index) for index in range(1001, 1009)) >= 5


def test_blocks_that_the_evidence_supports_are_not_shrunk_away():
    p_values = [
        quick(
            World(two_blocks).draw(np.random.default_rng(seed)),
            "sbm:k=2",
            statistics="none",
            cv="latin",
            calibration_test=False,
        ).prediction.calibration.p_value
        for seed in range(12)
    ]
    assert np.sum(np.array(p_values) <= 0.05) <= 4
