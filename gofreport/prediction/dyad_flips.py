"""Coin flips for a model with reciprocity, in which the two directions of a pair fall together."""

from dataclasses import dataclass

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.dyad_odds import chance_of_both
from gofreport.core.kernels import RandomState, failures, kernel, random_state, uniform
from gofreport.prediction.scored import Scored


@dataclass(frozen=True, eq=False)
class Coupling:
    """Each scored pair's partner, or itself if it has none, and their outcomes' correlation."""

    partners: Ints
    correlations: Floats

    @classmethod
    def of(cls, scored: Scored, mutual: float) -> "Coupling":
        """With the forecasts as margins, and `mutual` as a dyad's odds ratio.

        A sample of non-edges seldom holds both directions, so there a pair with nearly the same
        forecast stands in for the reverse.
        """
        forecasts, partners = scored.probabilities, np.arange(len(scored))
        if scored.rates is None:
            order = np.argsort(scored.dyads, kind="stable")
            firsts = np.flatnonzero(np.diff(scored.dyads[order]) == 0)
        else:
            order, firsts = np.argsort(forecasts, kind="stable"), np.arange(0, len(scored) - 1, 2)
        partners[order[firsts]], partners[order[firsts + 1]] = order[firsts + 1], order[firsts]
        others = forecasts[partners]
        excess = chance_of_both(forecasts, others, min(mutual, 1e30)) - forecasts * others
        excess[partners == np.arange(len(scored))] = 0
        return cls(partners, excess / _spread(forecasts, others).clip(1e-300))

    def flip(
        self, scored: Scored, chances: Floats, level: Ints, draws: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Edges and weighted pairs at each level, one draw a row. `chances` are those if listed."""
        first = np.flatnonzero(self.partners >= np.arange(len(chances)))
        ends = np.column_stack([first, self.partners[first]])
        one, other = chances[first], chances[ends[:, 1]] * (ends[:, 1] > first)
        # The noise of sampling the non-edges is independent, and dilutes the correlation.
        correlations = self.correlations[first] * (1 if scored.rates is None else 1 - one)
        both = one * other + correlations * _spread(one, other)
        both = both.clip(np.maximum(one + other - 1, 0), np.minimum(one, other))
        limits = np.column_stack([one - both, one, (one + other - both).clip(max=1)])
        order = np.argsort(-limits[:, 2], kind="stable")
        stands_for = np.ones(len(chances)) if scored.rates is None else 1 / scored.rates
        edges, replaced = np.zeros((2, draws, level.max() + 1))
        _flip(random_state(rng), ends[order], limits[order], level, stands_for, edges, replaced)
        return edges, edges + (np.bincount(level, stands_for) - replaced).clip(0)


def _spread(one: Floats, other: Floats) -> Floats:
    return np.sqrt(one * (1 - one) * other * (1 - other))


@kernel
def _flip(
    state: RandomState,
    ends: Ints,
    limits: Floats,
    level: Ints,
    stands_for: Floats,
    edges: Floats,
    replaced: Floats,
) -> None:
    """A uniform number below a dyad's three `limits` gives the first arc, both, or the second.

    Dyads come in falling order of the last, so a geometric skip can be thinned.
    """
    for draw in range(len(edges)):
        dyad = 0
        while dyad < len(ends) and limits[dyad, 2] > 0:
            bound = limits[dyad, 2]
            dyad += failures(state, np.log1p(-bound))
            if dyad < len(ends):
                place = uniform(state) * bound
                for end in range(2):
                    if end * limits[dyad, 0] <= place < limits[dyad, 1 + end]:
                        edges[draw, level[ends[dyad, end]]] += 1
                        replaced[draw, level[ends[dyad, end]]] += stands_for[ends[dyad, end]]
            dyad += 1
