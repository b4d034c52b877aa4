"""The pairs on which terms are tried, each with the log-odds that the model gives it so far."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit

from gofreport.core.arrays import Bools, Floats, Ints, Pairs, cached
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.core.pairs import PairSet
from gofreport.core.transitions import once_tied

FEWEST_SAMPLED, FEWEST_A_PART, SAMPLED_AN_EDGE = 40_000, 1000, 4
SUREST = 1e-9  # so that no pair that a model rules out makes a gain infinite


@dataclass(frozen=True, eq=False)
class Sample:
    """Every edge, and then every non-edge or, in a large network, a weighted sample of them."""

    network: Network
    tails: Ints
    heads: Ints
    weights: Floats
    log_odds: Floats
    # How many times over the pairs tell the same story, as two returned ties or a triangle do.
    dependence: float = 1
    returned: float = 0  # the part of that from returned ties, which leave a degree's spread alone
    has_effects: bool = False  # an earlier term gave each node an effect
    # What earlier terms added to the log-odds. Each is fitted again, as one column, with the next.
    earlier: tuple[Floats, ...] = ()

    @classmethod
    def of(
        cls, network: Network, probabilities: Callable[[Ints, Ints], Floats], rng: Generator
    ) -> "Sample":
        wanted = max(FEWEST_SAMPLED, SAMPLED_AN_EDGE * network.edge_count)
        (tails, heads), weights = _some_pairs(network, wanted, rng)
        empty = ~network.has_edges(tails, heads)
        weights = np.append(np.ones(network.edge_count), weights[empty])
        tails, heads = (
            np.append(linked, ends[empty])
            for linked, ends in zip(network.edges, (tails, heads), strict=True)
        )
        chances = np.clip(probabilities(tails, heads), SUREST, 1 - SUREST)
        return cls(network, tails, heads, weights, logit(chances))

    def by_part(self) -> Iterator[tuple[Ints, "Sample"]]:
        """Of a series: each part's rows, and those as a sample of its own.

        A wave's old ties are left out, since the search for groups takes every pair to be unlikely.
        """
        network = self.network
        assert isinstance(network, Joined)
        own = network.layout.own_number
        for whole, places in zip(network.parts, network.by_part(self.tails), strict=True):
            part, rows = whole, places
            if part.previous:
                part = part.hide(PairSet(once_tied(part, either_way=False)))
                rows = rows[part.is_observed(own[self.tails[rows]], own[self.heads[rows]])]
            yield (
                rows,
                replace(
                    self,
                    network=part,
                    tails=own[self.tails[rows]],
                    heads=own[self.heads[rows]],
                    weights=self.weights[rows],
                    log_odds=self.log_odds[rows],
                    earlier=tuple(each[rows] for each in self.earlier),
                ),
            )

    @property
    def edges(self) -> int:
        return self.network.edge_count

    @cached
    def linked(self) -> Bools:
        return np.arange(len(self.tails)) < self.edges

    @cached
    def chances(self) -> Floats:
        return expit(self.log_odds)

    @cached
    def expected(self) -> Floats:
        """The edges that each row stands for."""
        return self.weights * self.chances

    @cached
    def variances(self) -> Floats:
        return self.expected * (1 - self.chances)

    @cached
    def is_whole(self) -> bool:
        return bool((self.weights == 1).all())

    @cached
    def dispersion(self) -> float:
        """The factor by which dependence and sampling inflate a gain."""
        noise = (self.expected**2).sum() - (self.expected * self.chances).sum()
        return self.dependence + max(float(noise / self.variances.sum()), 0)

    @cached
    def ends(self) -> Pairs:
        """Each row's two roles: nodes, or when directed senders and then receivers."""
        return self.tails, self.heads + self.network.size * self.network.directed

    def by_role(self, values: Floats) -> Floats:
        """The sum over the rows in which each role takes part."""
        count = self.network.size * (1 + self.network.directed)
        return np.add(*(np.bincount(ends, values, count) for ends in self.ends), dtype=float)

    @cached
    def spread(self) -> float:
        """The factor by which the degrees vary more than `dispersion` allows for."""
        misses, variances = self.by_role(self.linked - self.expected), self.by_role(self.variances)
        ratio = np.square(misses).sum() / variances.sum()
        return max(float(ratio) / (self.dispersion - self.returned), 1)


def _some_pairs(network: Network, wanted: int, rng: Generator) -> tuple[Pairs, Floats]:
    if isinstance(network, Joined):
        share = wanted / network.pair_count
        pairs, weights = zip(
            *(
                _some_pairs(x, max(int(share * x.pair_count), FEWEST_A_PART), rng)
                for x in network.parts
            ),
            strict=True,
        )
        return network.in_whole(pairs), np.concatenate(weights)
    if network.edge_count and (network.size**2 > 8 * wanted or network.pair_count > 2 * wanted):
        return _drawn_pairs(network, wanted, rng)
    pairs = network.pairs()
    return pairs, np.ones(len(pairs[0]))


def _drawn_pairs(network: Network, count: int, rng: Generator) -> tuple[Pairs, Floats]:
    """Each node gets a fixed share, which grows with its degree, and is paired at random."""
    sides = np.s_[: network.rows], np.s_[network.rows :]
    ends, shares = [], []
    for side, degrees in zip(sides, (network.out_degrees, network.in_degrees), strict=True):
        share = np.zeros(network.size)
        share[side] = degrees[side] + degrees[side].mean()
        share /= share.sum()
        places = (np.arange(count) + rng.random()) / count
        nodes = np.searchsorted(share.cumsum(), places).clip(max=np.flatnonzero(share)[-1])
        ends.append(rng.permutation(nodes.astype(np.int32)))
        shares.append(share[ends[-1]])
    tails, heads = ends
    weights = 1 / (count * shares[0] * shares[1] * (1 + (network.kind == "undirected")))
    if network.directed:
        # Chance would seldom draw the reverse of an arc, so each is taken once.
        others = ~network.has_edges(heads, tails)
        tails = np.append(tails[others], network.edges[1])
        heads = np.append(heads[others], network.edges[0])
        weights = np.append(weights[others], np.ones(network.edge_count))
    kept = np.flatnonzero(network.is_observed(tails, heads))
    kept = kept[np.argsort(tails[kept], kind="stable")]
    return (tails[kept], heads[kept]), weights[kept]
