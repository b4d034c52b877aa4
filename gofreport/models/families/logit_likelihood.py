"""The likelihood of log-odds between cells of nodes, for independent arcs or independent dyads."""

from dataclasses import dataclass, replace

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.core.network import Network
from gofreport.models.families.logit_terms import Terms

_LARGEST = 200  # a log-odds of which three can be summed and raised


@dataclass(frozen=True)
class Slopes:
    """The score and the expected information, in the log-odds of arcs and in `mutual`."""

    score: Floats
    own: Floats  # of each log-odds with itself
    reverse: Floats | None = None  # with that of the reverse arc
    with_mutual: Floats | None = None
    mutual_score: float = 0
    mutual_own: float = 0


@dataclass(frozen=True)
class Arcs:
    """Counts between cells. An undirected pair counts half in each direction."""

    edges: Floats
    pairs: Floats

    @classmethod
    def of(cls, network: Network, terms: Terms) -> "Arcs":
        cells, share = terms.cells, 0.5 if network.kind == "undirected" else 1
        counts = network.edge_counts(cells, cells), network.observed_counts(cells, cells)
        return cls(*(share * terms.block(each) for each in counts))

    def moved(self, share: float, density: float) -> "Arcs":
        """With the outcomes this share of the way to the density."""
        return Arcs((1 - share) * self.edges + share * density * self.pairs, self.pairs)

    def value(self, log_odds: Floats, mutual: float) -> float:
        return float(np.vdot(self.edges, log_odds) - np.vdot(self.pairs, _softplus(log_odds)))

    def slopes(self, log_odds: Floats, mutual: float) -> Slopes:
        chances = 1 / (1 + np.exp(-np.maximum(log_odds, -_LARGEST)))
        expected = self.pairs * chances
        return Slopes(self.edges - expected, expected * (1 - chances))


@dataclass(frozen=True)
class Dyads:
    whole: Arcs  # in dyads of which both directions were observed
    lone: Arcs | None  # those whose reverse is missing
    mutual: float

    @classmethod
    def of(cls, network: Network, terms: Terms) -> "Dyads":
        every = whole = Arcs.of(network, terms)
        if network.missing:
            whole = Arcs.of(network.hide(network.missing.transposed()), terms)
        lone = Arcs(every.edges - whole.edges, every.pairs - whole.pairs)
        mutual = network.has_edges(*network.edges[::-1]).sum() / 2
        return cls(whole, lone if lone.pairs.any() else None, mutual)

    @property
    def edges(self) -> Floats:
        return self.whole.edges + self.lone.edges if self.lone else self.whole.edges

    @property
    def pairs(self) -> Floats:
        return self.whole.pairs + self.lone.pairs if self.lone else self.whole.pairs

    def moved(self, share: float, density: float) -> "Dyads":
        mutual = (1 - share) * self.mutual + share * density**2 * self.whole.pairs.sum() / 2
        lone = self.lone and self.lone.moved(share, density)
        return Dyads(self.whole.moved(share, density), lone, mutual)

    def value(self, log_odds: Floats, mutual: float) -> float:
        without = _softplus(log_odds.T)
        margins = log_odds + _softplus(log_odds.T + mutual) - without
        value = np.vdot(self.whole.edges, log_odds) + mutual * self.mutual
        value -= np.vdot(self.whole.pairs, without + _softplus(margins)) / 2
        return float(value) + (self.lone.value(margins, 0) if self.lone else 0)

    def slopes(self, log_odds: Floats, mutual: float) -> Slopes:
        odds = np.exp(log_odds.clip(-_LARGEST, _LARGEST))
        back = odds.T.copy()
        both = odds * back * np.exp(np.clip(mutual, -_LARGEST, _LARGEST))
        total = 1 + odds + back + both
        both, chances, misses = both / total, (odds + both) / total, (1 + back) / total
        own, reverse, with_mutual = chances * misses, both - chances * chances.T, both * misses
        pairs = self.whole.pairs
        found = Slopes(
            self.whole.edges - pairs * chances,
            pairs * own,
            pairs * reverse,
            pairs * with_mutual,
            self.mutual - np.vdot(pairs, both) / 2,
            np.vdot(pairs, both * (1 - both)) / 2,
        )
        if not self.lone:
            return found
        # Each is one coin flip, whose log-odds moves by so much with the reverse's and `mutual`.
        by_reverse, by_mutual = both / chances - back / (1 + back), both / chances
        score, weights = self.lone.edges - self.lone.pairs * chances, self.lone.pairs * own
        across = weights * by_reverse
        return replace(
            found,
            score=found.score + score + (score * by_reverse).T,
            own=found.own + weights + (across * by_reverse).T,
            reverse=found.reverse + across + across.T,
            with_mutual=found.with_mutual + weights * by_mutual + (across * by_mutual).T,
            mutual_score=found.mutual_score + np.vdot(score, by_mutual),
            mutual_own=found.mutual_own + np.vdot(weights, by_mutual**2),
        )


def _softplus(values: Floats) -> Floats:
    """`np.logaddexp(0, values)`, several times sooner."""
    return np.maximum(values, 0) + np.log1p(np.exp(-abs(values)))
