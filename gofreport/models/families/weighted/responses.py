"""The likelihood of rows of weights, given each row's log mean and a dispersion."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Bools, Floats, cached
from gofreport.core.kernels import kernel
from gofreport.core.odds import log_chance_of_zero
from gofreport.core.weight_laws import log_ways
from gofreport.models.families.weighted.form import Law

LARGEST_LOG = 100  # of a mean count
MOST_TRUNCATED = 1e3  # a dispersion, beyond which counts above 0 are all but logarithmic
CACHED_ROWS = 8192  # whose working arrays stay in the processor's cache


class Slopes(NamedTuple):
    """The log-likelihood, and each row's score and observed information."""

    value: float
    scores: Floats
    information: Floats


@dataclass(frozen=True, eq=False)
class CountRows:
    """A row stands for `pairs` pairs with one mean, whose counts sum to `totals`."""

    law: Law
    totals: Floats
    pairs: Floats | float
    counts: Floats  # of the edges

    @property
    def start(self) -> tuple[float, float]:
        """A log mean, and a log dispersion."""
        return math.log((self.totals.sum() + 0.5) / (self._pairs.sum() + 1)), 0.0

    @property
    def bounds(self) -> tuple[float, float] | None:
        """Of the log dispersion. At the lower, counts are Poisson for any purpose."""
        least = max(1e-6 * len(self.counts) / (self.counts.sum() + 1), 1e-10)
        most = MOST_TRUNCATED if self.law == "hurdle" else 1e9
        return None if self.law == "poisson" else (math.log(least), math.log(most))

    @property
    def above_least(self) -> Bools:
        return self.totals > (self.law == "hurdle")

    @cached
    def _pairs(self) -> Floats:
        pairs = self.pairs
        return pairs if isinstance(pairs, np.ndarray) else np.full(len(self.totals), pairs)

    @cached
    def _distinct(self) -> tuple[Floats, np.ndarray]:
        return np.unique(self.counts, return_counts=True)

    def slopes(self, logs: Floats, log_dispersion: float) -> Slopes:
        dispersion = 0.0 if self.law == "poisson" else math.exp(log_dispersion)
        counts, times = self._distinct
        value, found = times @ log_ways(counts, dispersion), np.empty((2, len(logs)))
        for start in range(0, len(logs), CACHED_ROWS):
            part = slice(start, start + CACHED_ROWS)
            own = np.minimum(np.maximum(logs[part], -LARGEST_LOG), LARGEST_LOG)
            means = np.exp(own)
            zeros, chances = log_chance_of_zero(means, dispersion), means[:0]
            if self.law == "hurdle":
                chances = -np.expm1(zeros)
                value -= np.log(chances).sum()
            given = self.totals[part], self._pairs[part], own, means, zeros, chances
            value += _count_slopes(*given, dispersion, found[0, part], found[1, part])
        return Slopes(float(value), found[0], found[1])

    def noise(self, information: Floats, log_dispersion: float, rng: Generator) -> Floats:
        """For each score, with mean 0 and the information as its variance.

        However high a mean goes, a negative binomial score stays above −pairs / dispersion, so
        noise beyond that would send the mean off. Gamma noise has the same bound.
        """
        deviations = np.sqrt(information)
        if self.law == "poisson":
            return rng.normal(0, deviations)
        bounds = self.pairs * math.exp(-log_dispersion)
        shapes = (bounds / deviations.clip(1e-30)).clip(1, 1e4) ** 2
        return deviations * (shapes - rng.standard_gamma(shapes)) / np.sqrt(shapes)


@kernel(_nrt=False, fastmath={"reassoc"})
def _count_slopes(
    totals: Floats,
    pairs: Floats,
    logs: Floats,
    means: Floats,
    zeros: Floats,
    chances: Floats,
    dispersion: float,
    scores: Floats,
    information: Floats,
) -> float:
    """`zeros` are log chances of 0. The `chances` of more are given where zeros are cut off."""
    value = 0.0
    for row in range(len(means)):
        damping = 1 / (1 + dispersion * means[row])
        ratio, trials = means[row] * damping, pairs[row] + dispersion * totals[row]
        value += totals[row] * logs[row] + trials * zeros[row]
        scores[row] = totals[row] * damping - pairs[row] * ratio
        information[row] = trials * ratio * damping
    for row in range(len(chances)):
        damping = 1 / (1 + dispersion * means[row])
        ratio = means[row] * damping
        pull = (1 - chances[row]) / chances[row] * ratio
        scores[row] -= pull
        information[row] += pull * (damping - ratio / chances[row])
    return value


@dataclass(frozen=True, eq=False)
class AmountRows:
    """A row is an edge. The dispersion is the variance of its amount's logarithm."""

    logs: Floats
    bounds = math.log(1e-12), math.log(1e4)

    @property
    def start(self) -> tuple[float, float]:
        if not len(self.logs):
            return 0.0, 0.0
        return float(self.logs.mean()), math.log(max(self.logs.var(), 1e-12))

    @property
    def above_least(self) -> Bools:
        return np.ones(len(self.logs), bool)

    def slopes(self, logs: Floats, log_dispersion: float) -> Slopes:
        gaps, precision = self.logs - logs, math.exp(-log_dispersion)
        value = precision * (gaps @ gaps) + len(gaps) * (log_dispersion + math.log(2 * math.pi))
        return Slopes(-value / 2 - self.logs.sum(), precision * gaps, np.full(len(gaps), precision))

    def noise(self, information: Floats, log_dispersion: float, rng: Generator) -> Floats:
        return rng.normal(0, np.sqrt(information))
