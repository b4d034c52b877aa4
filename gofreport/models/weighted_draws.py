"""Draws that keep the degrees where those are not sufficient, and so are weighted by a fit."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.dyad_odds import DyadOdds
from gofreport.core.kernels import RandomState, below, inlined, kernel, random_state, uniform
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import Conditional, Sampler
from gofreport.models.conditional import FEWEST_MOVES, MOVES_AN_EDGE, keeping_degrees
from gofreport.models.protocol import Fitter, PairLaw


@dataclass(frozen=True)
class Weighted(Conditional):
    """Keeps the degrees, which are not sufficient, so the draws are weighted by estimated odds."""

    refit: Fitter | None = None  # where the estimate is more than a function of what is kept

    @classmethod
    def of(cls, given: Conditional, refit: Fitter | None = None) -> "Weighted":
        return cls(given.keeps, given.start, False, given.kept, refit)


def given_degrees(network: Network, law: PairLaw, rng: Generator) -> Sampler:
    """Draws from the law among the networks with these degrees, from a hub. It takes n² memory."""
    tails, heads = np.arange(network.size)[:, None], np.arange(network.size)
    if not isinstance(law, DyadOdds):
        ties = law if isinstance(law, EdgeOdds) else law.margins
        return keeping_degrees(network, odds=ties.odds(tails, heads)).start(rng)[0]
    odds, observed = law.arcs.odds(tails, heads), network.observed_mask()
    # An arc whose reverse is missing has its marginal odds.
    odds = np.where(observed.T, odds, odds * (1 + odds.T * law.mutual) / (1 + odds.T))
    chain = _Swaps(network, observed * odds, law.mutual, network.edges[1])
    return replace(chain, heads=chain.run(rng))


@dataclass(frozen=True, eq=False)
class _Swaps:
    """Exchanges the heads of arcs, starting from `heads`."""

    network: Network
    odds: Floats  # 0 where no arc may go
    mutual: float
    heads: Ints

    def __call__(self, rng: Generator) -> Network:
        return self.network.with_edges(self.network.edges[0], self.run(rng))

    def run(self, rng: Generator) -> Ints:
        tails, heads = self.network.edges[0], self.heads.copy()
        linked = np.zeros(self.odds.shape, bool)
        linked[tails, heads] = True
        moves = max(MOVES_AN_EDGE * len(tails), FEWEST_MOVES) if len(tails) else 0
        _swap(random_state(rng), tails, heads, linked, self.odds, self.mutual, moves)
        return heads


@inlined
def _weight(linked: Bools, odds: Floats, mutual: float, tail: int, head: int) -> float:
    return odds[tail, head] * (mutual if linked[head, tail] else 1.0)


@kernel
def _swap(
    state: RandomState,
    tails: Ints,
    heads: Ints,
    linked: Bools,
    odds: Floats,
    mutual: float,
    moves: int,
) -> None:
    for _ in range(moves):
        one, other = below(state, len(tails)), below(state, len(tails))
        a, b, c, d = tails[one], heads[one], tails[other], heads[other]
        # Without a loop or a repeat, the four arcs lie in four dyads.
        if a == d or c == b or linked[a, d] or linked[c, b]:
            continue
        ratio = _weight(linked, odds, mutual, a, d) / _weight(linked, odds, mutual, a, b)
        ratio *= _weight(linked, odds, mutual, c, b) / _weight(linked, odds, mutual, c, d)
        if uniform(state) < ratio:
            linked[a, b] = linked[c, d] = False
            linked[a, d] = linked[c, b] = True
            heads[one], heads[other] = d, b
