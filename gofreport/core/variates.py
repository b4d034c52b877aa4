"""Random numbers of other laws for kernels. numba's own take seconds to compile."""

import math

from gofreport.core.kernels import RandomState, inlined, kernel, uniform

LARGEST_MEAN = 700.0  # whose exponential is still finite


@kernel(_nrt=False)
def gamma(state: RandomState, shape: float) -> float:
    """Of scale 1 (Marsaglia and Tsang 2000), from normals by a ratio of uniforms (Leva 1992)."""
    mode = shape + (shape < 1) - 1 / 3
    while True:
        u, v = 1 - uniform(state), 1.7156 * (uniform(state) - 0.5)
        x, y = u - 0.449871, abs(v) + 0.386595
        form = x * x + y * (0.196 * y - 0.25472 * x)
        if form > 0.27597 and (form > 0.27846 or v * v > -4 * u * u * math.log(u)):
            continue
        normal, level = v / u, 1 - uniform(state)
        root, square = 1 + normal / math.sqrt(9 * mode), normal * normal
        cube = root * root * root
        if root > 0 and (
            level < 1 - 0.0331 * square * square
            or math.log(level) < square / 2 + mode * (1 - cube + math.log(cube))
        ):
            return mode * cube * (uniform(state) ** (1 / shape) if shape < 1 else 1.0)


@inlined
def positive_poisson(state: RandomState, mean: float) -> float:
    """A Poisson count, given that it is above 0. Its time grows with the mean, which is capped."""
    left, count, mean = uniform(state), 1.0, min(mean, LARGEST_MEAN)
    if left < 1 - mean / 2:  # which is below the chance of 1, and spares the exponential
        return count
    chance = mean / math.expm1(mean)
    while left > chance > 0:
        left, count = left - chance, count + 1
        chance *= mean / count
    return count
