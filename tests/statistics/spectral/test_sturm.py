import numpy as np
import pytest
from scipy.linalg import eigvalsh_tridiagonal

from gofreport.statistics.spectral.eigenvalues import RESOLUTION, bisect


@pytest.mark.parametrize("seed", range(40))
def test_eigenvalues_equal_lapack_at_any_scale_and_with_any_ties(seed):
    rng = np.random.default_rng(seed)
    size, scale = rng.integers(1, 200), rng.choice([1e-3, 1, 1e3, 1e12, 1e40])
    diagonal = scale * (rng.integers(3, size=size) if seed % 2 else rng.normal(size=size))
    beside = scale * rng.normal(size=size) * (rng.random(size) < rng.choice([0, 0.3, 1]))
    beside[0] = 0
    assert bisect(1.0 * diagonal, beside**2) == pytest.approx(
        eigvalsh_tridiagonal(1.0 * diagonal, beside[1:]), abs=RESOLUTION + 1e-13 * scale
    )
