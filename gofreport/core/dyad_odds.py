"""Odds for independent dyads (Holland and Leinhardt's p1), and draws from them."""

from dataclasses import dataclass, replace

import numpy as np

from gofreport.core.arrays import Floats, Ints, cached
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds, IndependentSampler


@dataclass(frozen=True, eq=False)
class DyadOdds:
    """A law for directed networks in which an arc depends on its reverse, and on no other.

    If `arcs` gives the odds a from i to j and b from j to i, the dyad is empty, has the first arc
    alone, has the second alone, or has both, in the ratio 1 : a : b : a × b × `mutual`.

    Parameters
    ----------
    arcs
        The odds of an arc whose reverse is absent. They are finite.
    mutual
        The factor by which the reverse arc raises them. Its log is ergm's `mutual` coefficient.
    plain
        The same model fitted without reciprocity. With node effects on a large network, it
        spares `margins` a full matrix.

    Examples
    --------
    >>> arcs = gofreport.EdgeOdds.of_matrix(np.full((2, 2), 0.5))
    >>> gofreport.DyadOdds(arcs, mutual=5).probabilities(np.array([0]), np.array([1])).tolist()
    [0.75]
    """

    arcs: EdgeOdds
    mutual: float
    plain: EdgeOdds | None = None

    @classmethod
    def of_chances(cls, chances: Floats, both: Floats) -> "DyadOdds":
        """With these n × n margins, and Mantel and Haenszel's odds ratio for `both` arcs."""
        chances, apart = chances.clip(1e-12, 1 - 1e-6), ~np.eye(len(chances), dtype=bool)
        alone = (chances - both).clip(1e-12)
        ratio = (both * (1 - chances - alone.T))[apart].sum() / (alone * alone.T)[apart].sum()
        mutual = float(np.clip(ratio, 1e-8, 1e8))
        alone = (chances - chance_of_both(chances, chances.T, mutual)).clip(0)
        ones, table = np.ones(len(chances)), alone / (1 - chances - alone.T).clip(1e-12)
        return cls(EdgeOdds(ones, ones, np.arange(len(ones)), table), mutual)

    def states(self, tails: Ints, heads: Ints) -> Floats:
        """Along the first axis, the chances of no arc, this alone, the reverse alone, and both."""
        there, back = self.arcs.odds(tails, heads), self.arcs.odds(heads, tails)
        weights = np.array([np.ones_like(there), there, back, there * back * self.mutual])
        return weights / weights.sum(axis=0)

    def probabilities(self, tails: Ints, heads: Ints) -> Floats:
        """Of each arc, with its reverse unknown."""
        there, back = self.arcs.odds(tails, heads), self.arcs.odds(heads, tails)
        linked = there * (1 + back * self.mutual)
        return linked / (linked + 1 + back)

    def given_reverse(self, network: Network, tails: Ints, heads: Ints) -> Floats:
        """The probability of each arc, given what `network` shows of its reverse."""
        odds = self.arcs.odds(tails, heads)
        odds = np.where(network.has_edges(heads, tails), odds * self.mutual, odds)
        unknown = network.missing.contains(heads, tails)
        return np.where(unknown, self.probabilities(tails, heads), odds / (1 + odds))

    @cached
    def margins(self) -> EdgeOdds:
        """The odds from which an arc's residual is taken: `plain`, or else its probability's."""
        if self.plain:
            return self.plain
        terms = np.column_stack([self.arcs.blocks, self.arcs.sender, self.arcs.receiver])
        _, first, classes = np.unique(terms, axis=0, return_index=True, return_inverse=True)
        return EdgeOdds.of_blocks(classes.ravel(), self.probabilities(first[:, None], first))


@dataclass(frozen=True, eq=False)
class DyadSampler:
    """Draws networks on the nodes of `network`, in time proportional to their arcs.

    Mutual dyads are thinned from a draw of undirected pairs. The others come from a draw of
    independent arcs, in which a dyad that got both is drawn again from the other three states.
    """

    network: Network
    odds: DyadOdds

    def __call__(self, rng: np.random.Generator) -> Network:
        pairs, arcs = (sample(rng) for sample in self._proposals)
        empty, _, _, both = self.odds.states(*pairs.edges)
        kept = rng.random(len(both)) < empty + both
        mutual = pairs.with_edges(*(ends[kept] for ends in pairs.edges))

        tails, heads = arcs.edges
        free, doubled = ~mutual.has_edges(tails, heads), arcs.has_edges(heads, tails)
        single, again = free & ~doubled, free & doubled & (tails < heads)
        first, second = tails[again], heads[again]
        there, back = self.odds.arcs.odds(first, second), self.odds.arcs.odds(second, first)
        place = rng.random(len(first)) * (1 + there + back)
        forward, backward = place < there, place > 1 + there
        return self.network.with_edges(
            np.concatenate([mutual.arcs[0], tails[single], first[forward], second[backward]]),
            np.concatenate([mutual.arcs[1], heads[single], second[forward], first[backward]]),
        )

    @cached
    def _proposals(self) -> tuple[IndependentSampler, IndependentSampler]:
        """On all pairs, since a missing arc still bears on its reverse."""
        nodes, arcs = self.network.node_set, self.odds.arcs
        no_edges = np.zeros(self.network.size + 1, np.int64), np.zeros(0, np.int32)
        effects = arcs.sender * arcs.receiver
        both = EdgeOdds(effects, effects, arcs.blocks, arcs.table * arcs.table.T * self.odds.mutual)
        return (
            IndependentSampler(Network(replace(nodes, directed=False), *no_edges), both),
            IndependentSampler(Network(nodes, *no_edges), arcs),
        )


def chance_of_both(one: Floats, other: Floats, ratio: float) -> Floats:
    """The chance of two events with these margins and this odds ratio (Plackett 1965)."""
    middle = 1 + (one + other) * (ratio - 1)
    root = np.sqrt((middle**2 - 4 * ratio * (ratio - 1) * one * other).clip(0))
    with np.errstate(divide="ignore", invalid="ignore"):
        # Two forms of one root, each taken where it does not cancel.
        return np.where(
            middle > 0, 2 * ratio * one * other / (middle + root), (middle - root) / (2 * ratio - 2)
        )
