"""A law for a wave in which each pair's chance depends on its state in the wave before."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.dyad_odds import DyadOdds
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds

# Where arcs depend on their reverses, a pair that was linked one way has states of its own.
EMPTY, TIED, ONLY_REVERSE, ONE_WAY = range(4)


def last_states(previous: Network, mutual: bool, tails: Ints, heads: Ints) -> Ints:
    tied = previous.has_edges(tails, heads)
    return tied + 2 * (tied != previous.has_edges(heads, tails) if mutual else 0)


@dataclass(frozen=True, eq=False)
class OddsOfNewTies(EdgeOdds):
    untied: Network  # its observed pairs are those that were empty

    @classmethod
    def of(cls, odds: EdgeOdds, untied: Network) -> "OddsOfNewTies":
        return cls(odds.sender, odds.receiver, odds.blocks, odds.table, untied)

    def part_of(self, network: Network) -> Network:
        return self.untied.with_edges(*network.edges)


@dataclass(frozen=True, eq=False)
class MemoryLaw:
    previous: Network
    by_state: Sequence[Callable[[Ints, Ints], Floats]]
    shrunk: Sequence[Callable[[Ints, Ints], Floats]]  # the same, as they predict
    margins: OddsOfNewTies
    dyads: DyadOdds | None  # of the pairs that were empty, if the model has reciprocity

    @property
    def mutual(self) -> bool:
        return len(self.by_state) > ONLY_REVERSE

    def after(self, wave: Network) -> Callable[[Ints, Ints], Floats]:
        """Forecasts of the wave that follows this one, on the same nodes."""
        return replace(self, previous=wave, by_state=self.shrunk).probabilities

    def probabilities(self, tails: Ints, heads: Ints) -> Floats:
        tails, heads = np.broadcast_arrays(tails, heads)
        states = last_states(self.previous, self.mutual, tails, heads)
        chances = np.empty(states.shape)
        for state, predict in enumerate(self.by_state):
            if (chosen := states == state).any():
                chances[chosen] = predict(tails[chosen], heads[chosen])
        return chances
