"""Replicates from an ERGM's Markov chain, whichever tool runs it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.network import Network
from gofreport.models.abilities import Draws, Terms

BURN_IN = 10  # intervals
LEAST_INTERVAL = 1000

# (strides, most edges, rng) gives, after each stride of proposals, the edges on observed pairs in
# the tool's numbering, and their statistics. It stops once a network has more than the most edges.
# An edge is a row of tail and head, and in a valued model its weight.
Walk: TypeAlias = Callable[[Sequence[int], int, Generator], tuple[list[Ints], Floats]]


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
    centred = (sample - sample.mean(axis=0))[:, np.ptp(sample, axis=0) > 0]
    lagged = (centred[1:] * centred[:-1]).sum(axis=0) / (centred**2).sum(axis=0)
    correlation = min(np.quantile(lagged, 0.75), 0.999) if lagged.size else 0
    if correlation < 2 / math.sqrt(len(sample)):
        return least
    return int(np.clip(-3 * sampled_every / math.log(correlation), least, 30 * least))


@dataclass(frozen=True, eq=False)
class ErgmChain:
    network: Network
    numbers: Ints  # of the tool's nodes
    walk: Walk
    interval: int
    projection: Floats  # from the tool's statistics to the terms
    observed: Mapping[str, float]  # the terms in the network

    def __call__(self, count: int, spacing: int, rng: Generator) -> Draws:
        """A chain that runs away is stopped, and its last network stands for all that follow.

        It would not come back, and following it to the complete graph could take hours.
        """
        network = self.network
        expected = network.edge_count * (1 + network.missing_count / max(network.pair_count, 1))
        strides = [self.interval * spacing] * (BURN_IN + count)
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
        replicates = _Replicates(network, [drawn[index] for index in kept])
        return Draws(replicates, Terms(self.observed, statistics[kept] @ self.projection))


@dataclass(frozen=True, eq=False)
class _Replicates(Sequence[Network]):
    network: Network
    edges: list[tuple[Ints, Floats | None]]  # with their weights

    def __len__(self) -> int:
        return len(self.edges)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Replicates(self.network, self.edges[index])
        ends, weights = self.edges[index]
        return self.network.with_edges(ends[:, 0], ends[:, 1], weights)
