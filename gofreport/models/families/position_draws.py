"""Latent positions drawn from their posterior, by which the conditional test is then weighted.

The likeliest positions fit the noise too, so networks drawn from them have more structure than the
truth. A posterior draw has as much, on average. The chain is Langevin's, by the BAOAB scheme
(Leimkuhler and Matthews 2013), and the priors' spreads are drawn along with it. Where non-edges are
sampled, each step samples them afresh.
"""

import math

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats
from gofreport.core.kernels import kernel
from gofreport.core.network import Network
from gofreport.models.families.position_sums import PairSums

STEPS, FEWEST_STEPS = 500, 150
WORK = 1e8  # steps × pairs
STEP, MEMORY = 0.35, 0.9  # in a parameter's own deviations; the momentum that a step keeps
RESCALE_EVERY = 10
LEAST_SQUARES = 0.3  # the prior's sum of squares, which keeps a spread from 0


def draw_state(network: Network, start: Floats, rng: Generator) -> Floats:
    """The chain starts from a fit. States are those of `PairSums`."""
    sums, state = PairSums(network, rng), start.copy()
    momentum, mass = rng.standard_normal(state.shape), np.zeros(state.shape)
    counts = np.bincount(sums.sides)
    sides = [slice(end - count, end) for count, end in zip(counts, counts.cumsum(), strict=True)]
    steps = int(np.clip(WORK / max(counts[0] * counts[-1], 1), FEWEST_STEPS, STEPS))
    shifts = rng.standard_normal((steps, len(sides)))
    squares = rng.chisquare(counts[:, None] + 1, (steps, len(sides), state.shape[1]))
    for step in range(steps):
        gradient, curvature = sums.derivatives(state)
        noise, rescale = rng.standard_normal(state.shape), step % RESCALE_EVERY == 0
        for side, shift, square in zip(sides, shifts[step], squares[step], strict=True):
            own = state[side], momentum[side], mass[side], gradient[side], curvature[side]
            _advance(*own, noise[side], shift, square, rescale)
        sums.resample(rng)
    return state


@kernel
def _advance(
    state: Floats,
    momentum: Floats,
    mass: Floats,
    gradient: Floats,
    curvature: Floats,
    noise: Floats,
    shift: float,
    chi_squares: Floats,
    rescale: bool,
) -> None:
    """Draws one side's prior, from a normal `shift` and `chi_squares`, and takes a step."""
    size, width = state.shape
    for axis in range(width):
        mean = square = 0.0
        for unit in range(size):
            mean += state[unit, axis] / size
        for unit in range(size):
            square += (state[unit, axis] - mean) ** 2
        centre = 0.0 if axis else mean + shift * math.sqrt(square) / size
        precision = chi_squares[axis] / (square + size * (mean - centre) ** 2 + LEAST_SQUARES)
        for unit in range(size):
            if rescale:
                mass[unit, axis] = curvature[unit, axis] + precision
            scale = STEP / math.sqrt(mass[unit, axis])
            force = gradient[unit, axis] - precision * (state[unit, axis] - centre)
            pushed = min(max(momentum[unit, axis] + scale * force, -8.0), 8.0)
            shaken = MEMORY * pushed + math.sqrt(1 - MEMORY**2) * noise[unit, axis]
            state[unit, axis] += scale * (pushed + shaken) / 2
            momentum[unit, axis] = shaken
