"""A bare fit's probability for each pair, and whether an estimate reproduces it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtr, chdtri

from gofreport.core.arrays import Floats, Ints, cached
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds

SAMPLED_PAIRS = 20_000
LEVEL = 1e-4  # of each test of a sampler
CLOSE = 0.1  # standard errors, for a matrix
COINCIDENCE = 0.01  # the most chance that the true probabilities may have of matching
NEGLIGIBLE = 1e-6
MOST_LEVELS, MOST_VALUES, BINS = 12, 2500, 20


@dataclass(frozen=True)
class Margins:
    """How far from 0 and from 1 a fit clips its probabilities. None where nothing shows it."""

    low: float | None
    high: float | None

    def clip(self, chances: Floats, unknown: float = 0) -> Floats:
        low, high = (unknown if each is None else each for each in (self.low, self.high))
        return np.clip(chances, low, 1 - high)


@dataclass(frozen=True, eq=False)
class Evidence:
    """A matrix's entries at these pairs, or their frequencies in so many `draws`."""

    network: Network
    tails: Ints
    heads: Ints
    means: Floats
    draws: int | None = None

    @cached
    def sample(self) -> "Evidence":
        """Few enough pairs to search on, and always the same."""
        if len(self.means) <= SAMPLED_PAIRS:
            return self
        kept = np.random.default_rng(0).choice(len(self.means), SAMPLED_PAIRS, replace=False)
        return replace(self, tails=self.tails[kept], heads=self.heads[kept], means=self.means[kept])

    @cached
    def rounding(self) -> float:
        """The most that writing a matrix with few decimals can have moved an entry."""
        for digits in range(2, 7):
            if abs(self.means - self.means.round(digits)).max() < 5e-8:
                return 0.5 * 10.0**-digits + 1e-7
        return 0

    @cached
    def noise(self) -> Floats:
        """Each mean's variance, or a bound on it."""
        if self.draws:
            return self.means * (1 - self.means) / (self.draws - 1)
        return self.rounding**2 + (1e-4 * self.means) ** 2 + 1e-14

    def square(self, values: Floats) -> Floats:
        """One value a pair as an n × n array, with 0 elsewhere."""
        matrix = np.zeros((self.network.size,) * 2)
        matrix[self.tails, self.heads] = values
        return matrix if self.network.directed else matrix + matrix.T

    def margins(self, odds: EdgeOdds) -> Margins:
        chances = odds.probabilities(self.tails, self.heads)
        return Margins(self._margin(chances, self.means), self._margin(1 - chances, 1 - self.means))

    def _margin(self, chances: Floats, means: Floats) -> float | None:
        if self.draws:
            ruled_out = means[chances < NEGLIGIBLE]
            margin = ruled_out.mean() if ruled_out.any() else None
        else:
            margin = means.min() if chances.min() < 0.9 * means.min() + NEGLIGIBLE else None
        # A wider margin would be a model of its own.
        return None if margin is None else float(min(margin, means.mean() / 2, 0.1))

    def gap(self, odds: EdgeOdds, parameters: int) -> float | None:
        """The squared distance to an estimate, in standard errors; None unless it reproduces."""
        if self.sample is not self and self.sample.gap(odds, parameters) is None:
            return None
        chances = self.margins(odds).clip(odds.probabilities(self.tails, self.heads))
        gaps, variances = self.means - chances, chances * (1 - chances)
        floor = 0.01 * self.network.edge_count / self.network.pair_count
        distance = float(np.sum(gaps**2 / (variances + floor)))
        if self.draws:
            terms = self.draws * np.array([gaps, variances, variances * (1 - 6 * variances)])
            same = all(_within_chance(*sums) for sums in self._totals(terms, chances))
        else:
            same = abs(gaps).max() <= self.rounding or all(
                np.sum(gap**2 / (variance + 1e-300)) <= CLOSE**2 * min(len(gap), parameters)
                for gap, variance in self._totals(np.array([gaps, variances + floor]), chances)
            )
        return distance if same else None

    def could_be_chance(self, gap: float, parameters: int) -> bool:
        """Whether the true probabilities, which miss by a χ² on the parameters, might match too."""
        reach = chdtri(parameters, LEVEL) / self.draws if self.draws else gap
        return bool(chdtr(parameters, reach) > COINCIDENCE)

    def _totals(self, terms: Floats, chances: Floats) -> Iterator[Floats]:
        """Each row's sums over groups of pairs, for each way in which models tend to differ.

        A slight shift that many pairs share is lost among single pairs, and plain in their sum.
        """

        def by(groups: Ints, length: int = 0) -> Floats:
            return np.array([np.bincount(groups, row, length) for row in terms])

        network, tails, heads = self.network, self.tails, self.heads
        yield terms.sum(axis=1, keepdims=True)
        yield terms
        sent, received = by(tails, network.size), by(heads, network.size)
        yield np.hstack([sent, received]) if network.directed else sent + received
        yield by(network.has_edges(tails, heads).astype(int))
        values, ranks = np.unique(chances.round(9), return_inverse=True)
        yield by(ranks * BINS // len(values))
        if len(values) <= MOST_VALUES:
            yield by(ranks)
        for attribute in network.attributes.values():
            levels, codes = np.unique(attribute, return_inverse=True)
            yield by((codes[tails] == codes[heads]).astype(int))
            if len(levels) <= MOST_LEVELS:
                yield by(codes[tails] * len(levels) + codes[heads])


def _within_chance(gaps: Floats, variances: Floats, cumulants: Floats) -> bool:
    """Pearson's test for sums of coin flips, matched to its exact mean and variance.

    Adding 1 to each variance keeps a rare count from deciding. `cumulants` are the fourth.
    """
    weights = 1 / (variances + 1)
    mean, spread = variances @ weights, (2 * variances**2 + cumulants) @ weights**2
    scale = (spread + 1e-12) / (2 * mean + 1e-12)
    return bool(gaps**2 @ weights <= 4 + scale * chdtri(mean / scale + 1e-12, LEVEL))
