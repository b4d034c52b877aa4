import numpy as np
import pytest
from scipy import stats

from gofreport.core.kernels import kernel, random_state
from gofreport.core.variates import gamma, positive_poisson

DRAWS = 100_000


@kernel
def _draw(state, value, gammas, counts):
    for index in range(len(gammas)):
        gammas[index], counts[index] = gamma(state, value), positive_poisson(state, value)


@pytest.mark.parametrize("value", [0.05, 0.3, 1.0, 2.5, 40.0, 600.0])
def test_draws_follow_their_laws(value):
    gammas, counts = np.empty((2, DRAWS))
    _draw(random_state(np.random.default_rng(0)), value, gammas, counts)
    assert stats.kstest(gammas, stats.gamma(value).cdf).pvalue > 1e-3
    levels, law = np.arange(counts.max() + 1), stats.poisson(value)
    below = np.bincount(counts.astype(int)).cumsum() / DRAWS
    assert below[0] == 0
    assert abs(below - 1 + law.sf(levels) / law.sf(0)).max() < 2 / DRAWS**0.5
