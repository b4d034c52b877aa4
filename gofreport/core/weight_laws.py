"""The four laws of weights. Their draws take time with the edges, whatever the counts' size.

Means have the form of `EdgeOdds`, whose `odds` are then means, so none needs an n × n array.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from scipy.special import betainc, betaln, gammaincc, gammaln, ndtr, xlogy

from gofreport.core import csr
from gofreport.core.arrays import Floats, Ints, cached
from gofreport.core.dyad_odds import DyadOdds, DyadSampler
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds, IndependentSampler, log_chance_of_zero

LARGEST_MEAN = 1e18  # numpy draws no larger Poisson count
LARGEST_LOG = 300  # of a moment's root, so that sums of moments stay finite
MOST_EXACT_MARGINS = 500  # nodes


@dataclass(frozen=True, eq=False)
class Counts:
    """Counts with variance μ + `dispersion` × μ²: negative binomial, or Poisson at 0."""

    rates: EdgeOdds
    dispersion: float = 0.0
    name: str = "poisson"
    counts: ClassVar[bool] = True

    @classmethod
    def of_matrix(cls, rates: Floats) -> "Counts":
        """Poisson counts with these n × n means, which are symmetric unless directed."""
        ones = np.ones(len(rates))
        return cls(EdgeOdds(ones, ones, np.arange(len(ones)), np.ascontiguousarray(rates, float)))

    @cached
    def margins(self) -> EdgeOdds:
        """With node effects on a large network, the means stand in for the odds."""
        rates, numbers = self.rates, np.arange(len(self.rates.blocks))
        if (rates.sender != 1).any() or (rates.receiver != 1).any():
            if len(numbers) > MOST_EXACT_MARGINS:
                return rates
            rates = Counts.of_matrix(rates.odds(numbers[:, None], numbers)).rates
        with np.errstate(over="ignore"):
            return replace(rates, table=np.expm1(-log_chance_of_zero(rates.table, self.dispersion)))

    def probabilities(self, tails: Ints, heads: Ints) -> Floats:
        return -np.expm1(log_chance_of_zero(self.means(tails, heads), self.dispersion))

    def means(self, tails: Ints, heads: Ints) -> Floats:
        return self.rates.odds(tails, heads)

    def variances(self, tails: Ints, heads: Ints) -> Floats:
        means = self.means(tails, heads)
        return means * (1 + self.dispersion * means)

    def log_probabilities(self, tails: Ints, heads: Ints, weights: Floats) -> Floats:
        means, dispersion = self.means(tails, heads), self.dispersion
        ratios = means / (1 + dispersion * means)
        logs = log_chance_of_zero(means, dispersion) + xlogy(weights, ratios)
        return logs + log_ways(weights, dispersion)

    def shares(self, tails: Ints, heads: Ints, weights: Floats) -> tuple[Floats, Floats]:
        means, spread = self.means(tails, heads), self.dispersion

        def under(bound: Floats) -> Floats:
            least = np.maximum(bound, 1)
            if not spread:
                return (bound > 0) * gammaincc(least, means)
            return (bound > 0) * betainc(1 / spread, least, 1 / (1 + spread * means))

        return under(np.ceil(weights)), under(np.floor(weights) + 1)

    def sampler(self, network: Network) -> Callable[[Generator], Network]:
        return WeightedSampler(IndependentSampler(network, self.rates, self.dispersion), self.draw)

    def draw(self, tails: Ints, heads: Ints, rng: Generator) -> Floats:
        """Counts above 0: the first event of a compound Poisson process, and those after it."""
        means, spread = self.means(tails, heads).clip(1e-300, LARGEST_MEAN), self.dispersion
        events = -log_chance_of_zero(means, spread)
        left = (events + np.log1p(rng.random(len(means)) * np.expm1(-events))).clip(0)
        if not spread:
            return 1.0 + rng.poisson(left)
        scales = spread * means
        first = rng.logseries((scales / (1 + scales)).clip(1e-16, 1 - 1e-15))
        later = rng.standard_gamma(left / events / spread) * scales
        return 1.0 * first + rng.poisson(later.clip(0, LARGEST_MEAN))


def log_ways(counts: Floats, dispersion: float) -> Floats:
    """The part of a count's log mass that does not depend on its mean."""
    if not dispersion:
        return -gammaln(counts + 1)
    shape = 1 / dispersion
    return counts * math.log(dispersion) - betaln(shape, counts + 1) - np.log(shape + counts)


@dataclass(frozen=True, eq=False)
class WeightedSampler:
    """Draws ties, and then their weights."""

    ties: Callable[[Generator], Network]
    draw: Callable[[Ints, Ints, Generator], Floats]

    def __call__(self, rng: Generator) -> Network:
        drawn = self.ties(rng)
        weights = self.draw(*drawn.edges, rng)
        if not drawn.directed:
            weights = csr.mirrored(drawn.indptr, drawn.indices, weights)
        return replace(drawn, weights=weights)


@dataclass(frozen=True, eq=False)
class TwoParts:
    """Ties by a binary law. `predictor` gives their chances, if not the law itself."""

    ties: EdgeOdds | DyadOdds
    rates: EdgeOdds
    dispersion: float
    predictor: Callable[[Ints, Ints], Floats] | None = None

    @property
    def margins(self) -> EdgeOdds:
        return self.ties.margins if isinstance(self.ties, DyadOdds) else self.ties

    def probabilities(self, tails: Ints, heads: Ints) -> Floats:
        return (self.predictor or self.ties.probabilities)(tails, heads)

    def means(self, tails: Ints, heads: Ints) -> Floats:
        return self.probabilities(tails, heads) * self._moments(tails, heads)[0]

    def variances(self, tails: Ints, heads: Ints) -> Floats:
        chances, (means, squares) = self.probabilities(tails, heads), self._moments(tails, heads)
        return np.maximum(chances * (squares - chances * means**2), 0)

    def log_probabilities(self, tails: Ints, heads: Ints, weights: Floats) -> Floats:
        chances, tied = self.probabilities(tails, heads), weights > 0
        given = self.log_given_tie(tails, heads, np.where(tied, weights, 1.0))
        with np.errstate(divide="ignore"):
            return np.where(tied, np.log(chances) + given, np.log1p(-chances))

    def shares(self, tails: Ints, heads: Ints, weights: Floats) -> tuple[Floats, Floats]:
        chances, tied = self.probabilities(tails, heads), weights > 0
        below, upto = self._shares_given_tie(tails, heads, np.where(tied, weights, 1.0))
        return tied * (1 - chances + chances * below), 1 - chances + tied * chances * upto

    def sampler(self, network: Network) -> Callable[[Generator], Network]:
        if isinstance(self.ties, DyadOdds):
            return WeightedSampler(DyadSampler(network, self.ties), self.draw)
        return WeightedSampler(IndependentSampler(network, self.ties), self.draw)

    def draw(self, tails: Ints, heads: Ints, rng: Generator) -> Floats:
        raise NotImplementedError

    def log_given_tie(self, tails: Ints, heads: Ints, weights: Floats) -> Floats:
        raise NotImplementedError

    def _moments(self, tails: Ints, heads: Ints) -> tuple[Floats, Floats]:
        """The means of a tie's weight and of its square."""
        raise NotImplementedError

    def _shares_given_tie(self, tails: Ints, heads: Ints, weights: Floats) -> tuple[Floats, Floats]:
        raise NotImplementedError


class Hurdle(TwoParts):
    """A tie's count is negative binomial with mean `rates`, given that it is above 0."""

    name, counts = "hurdle", True

    @cached
    def _whole(self) -> Counts:
        return Counts(self.rates, self.dispersion)

    def draw(self, tails: Ints, heads: Ints, rng: Generator) -> Floats:
        return self._whole.draw(tails, heads, rng)

    def log_given_tie(self, tails: Ints, heads: Ints, weights: Floats) -> Floats:
        above = self._whole.probabilities(tails, heads)
        return self._whole.log_probabilities(tails, heads, weights) - np.log(above)

    def _moments(self, tails: Ints, heads: Ints) -> tuple[Floats, Floats]:
        whole = self._whole.means(tails, heads)
        means = whole / self._whole.probabilities(tails, heads)
        return means, means * (1 + (1 + self.dispersion) * whole)

    def _shares_given_tie(self, tails: Ints, heads: Ints, weights: Floats) -> tuple[Floats, Floats]:
        above = self._whole.probabilities(tails, heads)
        below, upto = 1 - (1 - np.array(self._whole.shares(tails, heads, weights))) / above
        return below.clip(0, 1), upto.clip(0, 1)


class LogNormal(TwoParts):
    """A tie's amount has median `rates`, and its logarithm has variance `dispersion`."""

    name, counts = "lognormal", False

    def draw(self, tails: Ints, heads: Ints, rng: Generator) -> Floats:
        return self.rates.odds(tails, heads) * rng.lognormal(0, self.dispersion**0.5, len(tails))

    def log_given_tie(self, tails: Ints, heads: Ints, weights: Floats) -> Floats:
        squares = np.log(weights / self.rates.odds(tails, heads)) ** 2 / self.dispersion
        return -(squares + math.log(2 * math.pi * self.dispersion)) / 2 - np.log(weights)

    def _moments(self, tails: Ints, heads: Ints) -> tuple[Floats, Floats]:
        logs = np.minimum(np.log(self.rates.odds(tails, heads)) + self.dispersion / 2, LARGEST_LOG)
        return np.exp(logs), np.exp(2 * np.minimum(logs + self.dispersion / 2, LARGEST_LOG))

    def _shares_given_tie(self, tails: Ints, heads: Ints, weights: Floats) -> tuple[Floats, Floats]:
        share = ndtr(np.log(weights / self.rates.odds(tails, heads)) / self.dispersion**0.5)
        return share, share
