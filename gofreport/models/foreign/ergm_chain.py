"""Replicates from an ERGM's Markov chain, whichever tool runs it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.network import Network
from gofreport.models.abilities import Draws, Terms

BURN_IN = 10  # intervals
LEAST_INTERVAL = 1000
MOST_STRETCH = 30  # of an interval, over the least for so many edges
TUNING_DRAWS, RELAXATIONS = 400, 4
CERTAIN = 1e10  # stands for an infinite coefficient, which cannot be multiplied by zero

# (strides, most edges, rng) gives, after each stride of proposals, the edges on observed pairs in
# the tool's numbering, and their statistics. It stops once a network has more than the most edges.
# An edge is a row of tail and head, and in a valued model its weight.
Walk: TypeAlias = Callable[[Sequence[int], int, Generator], tuple[list[Ints], Floats]]
_Edges: TypeAlias = tuple[Ints, Floats | None]  # with their weights
Begin: TypeAlias = Callable[[Callable[[], Any], bool], Callable[[], Any]]  # as `Workers.begin`


def first_interval(
    edges: int, sample: Floats | None, sampled_every: float, valued: bool = False
) -> int:
    """Proposals after which the chain should have forgotten its state.

    Ten for each edge renew a simple model, and a weight takes a few steps where a tie takes one.
    The fit's own last sample shows how much slower this one is: three of its relaxation times
    leave a correlation of 0.05.
    """
    least = max(LEAST_INTERVAL, (40 if valued else 10) * edges)
    if sample is None:
        return least
    correlation = min(float(np.quantile(_lagged(sample), 0.75)), 0.999)
    if correlation < 2 / math.sqrt(len(sample)):
        return least
    return int(np.clip(-3 * sampled_every / math.log(correlation), least, MOST_STRETCH * least))


def _lagged(sample: Floats) -> Floats:
    """The lag-1 correlation of each column that varies, or a lone 0."""
    centred = (sample - sample.mean(axis=0))[:, np.ptp(sample, axis=0) > 0]
    lagged = (centred[1:] * centred[:-1]).sum(axis=0) / (centred**2).sum(axis=0)
    return lagged if lagged.size else np.zeros(1)


@dataclass(frozen=True, eq=False)
class ErgmChain:
    network: Network
    numbers: Ints  # of the tool's nodes
    walk: Walk
    interval: int
    projection: Floats  # from the tool's statistics to the terms
    observed: Mapping[str, float]  # the terms in the network
    forkable: bool  # `walk` may run in a forked copy of this process

    def tuned_to(self, walk: Walk, rng: Generator) -> "ErgmChain":
        """The same model by a walk of our own, spaced by the relaxation time of its slowest term.

        Short lags hide the slow part of the decay, so that time is measured at a long one.
        """
        stride = first_interval(self.network.edge_count, None, 0)
        most, own = MOST_STRETCH * stride, replace(self, walk=walk, forkable=True)
        while True:
            terms = own._walked([stride] * (BURN_IN + TUNING_DRAWS), rng)[1]
            relaxation = -stride / math.log(_lagged(terms).max().clip(0.02, 0.999))
            if relaxation < 1.1 * stride or RELAXATIONS * relaxation > most:
                return replace(own, interval=int(min(RELAXATIONS * relaxation, most)))
            stride = int(1.5 * relaxation)

    def __call__(self, count: int, spacing: int, rng: Generator) -> Draws:
        return self._draws(*self._walked([self.interval * spacing] * (BURN_IN + count), rng))

    def in_halves(self, count: int, spacing: int, rng: Generator, begin: Begin) -> Draws:
        """From two chains, each of which starts at the observed network."""
        first, second = (
            partial(self._walked, [self.interval * spacing] * (BURN_IN + share), own)
            for share, own in zip((count // 2, count - count // 2), rng.spawn(2), strict=True)
        )
        later = begin(second, self.forkable)
        (edges, terms), (more_edges, more_terms) = first(), later()
        return self._draws(edges + more_edges, np.vstack([terms, more_terms]))

    def _walked(self, strides: list[int], rng: Generator) -> tuple[list[_Edges], Floats]:
        """A chain that runs away is stopped, and its last network stands for all that follow.

        It would not come back, and following it to the complete graph could take hours.
        """
        network = self.network
        expected = network.edge_count * (1 + network.missing_count / max(network.pair_count, 1))
        edges, statistics = self.walk(strides, int(5 * expected) + 200, rng)
        kept = np.minimum(np.arange(BURN_IN, len(strides)), len(edges) - 1)
        numbers = self.numbers.astype(np.min_scalar_type(network.size))
        drawn = [
            (
                numbers[rows[:, :2].astype(int)],
                rows[:, 2].astype(float) if network.weighted else None,
            )
            for rows in edges
        ]
        return [drawn[index] for index in kept], statistics[kept] @ self.projection

    def _draws(self, edges: list[_Edges], terms: Floats) -> Draws:
        return Draws(_Replicates(self.network, edges), Terms(self.observed, terms))


@dataclass(frozen=True, eq=False)
class _Replicates(Sequence[Network]):
    network: Network
    edges: list[_Edges]

    def __len__(self) -> int:
        return len(self.edges)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Replicates(self.network, self.edges[index])
        ends, weights = self.edges[index]
        return self.network.with_edges(ends[:, 0], ends[:, 1], weights)
