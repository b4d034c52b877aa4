"""Which pairs are scored: all of them, or every edge and a sample of non-edges."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Bools, Floats, Ints, Pairs
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds, IndependentSampler
from gofreport.models.by_part import odds_on

MOST_PAIRS = 2_500_000
SAMPLED_PAIRS = 1_000_000


@dataclass(frozen=True, eq=False)
class Listing:
    """Observed pairs, with tail < head unless directed.

    `rates` holds each pair's chance of being listed were it a non-edge. It is None where the
    choice of pairs ignored the edges.
    """

    tails: Ints
    heads: Ints
    rates: Floats | None = None

    def __len__(self) -> int:
        return len(self.tails)

    def __getitem__(self, which: Ints | Bools | slice) -> "Listing":
        rates = None if self.rates is None else self.rates[which]
        return Listing(self.tails[which], self.heads[which], rates)

    def weights(self, outcomes: Bools) -> Floats:
        """How many pairs each one stands for."""
        return np.ones(len(self)) if self.rates is None else np.where(outcomes, 1, 1 / self.rates)


def list_pairs(network: Network, rng: Generator) -> Listing:
    if _is_small(network):
        return Listing(*_every_pair(network))
    return _sample_non_edges(network, rng)


def uniform_pairs(network: Network, count: int, rng: Generator) -> Listing:
    """`count` pairs drawn without regard to the edges, or all if there are no more."""
    if _is_small(network):
        pairs = Listing(*_every_pair(network))
    else:
        rate = min(1, 2 * count / max(network.pair_count, 1))
        odds = EdgeOdds.of_blocks(np.zeros(network.size, np.int64), np.array([[rate]]))
        pairs = Listing(*_drawn(network, odds, rng))
    return pairs[np.sort(rng.choice(len(pairs), min(count, len(pairs)), replace=False))]


def _drawn(network: Network, odds: EdgeOdds, rng: Generator) -> Pairs:
    if not isinstance(network, Joined):
        return IndependentSampler(network, odds)(rng).edges
    parts = zip(network.parts, network.numbers, strict=True)
    return network.in_whole([_drawn(part, odds_on(odds, nodes), rng) for part, nodes in parts])


def _is_small(network: Network) -> bool:
    return network.pair_count + network.missing_count <= MOST_PAIRS


def _every_pair(network: Network) -> Pairs:
    if isinstance(network, Joined):
        return network.in_whole([_every_pair(each) for each in network.parts])
    if network.rows is None:
        return network.pairs()
    # With one side much the larger, a mask over all nodes would dwarf the pairs.
    tails, columns = np.indices((network.rows, network.size - network.rows), np.int32)
    tails, heads = tails.ravel(), columns.ravel() + np.int32(network.rows)
    seen = network.is_observed(tails, heads)
    return tails[seen], heads[seen]


def _sample_non_edges(network: Network, rng: Generator) -> Listing:
    """Pairs of hubs are favoured: they get the high forecasts, and a plain sample has none."""
    mean_degree = max(len(network.indices) / network.size, 1)

    def pull(degrees: Ints) -> Floats:
        return np.maximum(degrees / mean_degree, 1)

    sender, receiver = pull(network.out_degrees), pull(network.in_degrees)
    total = (sender * network.observed_sums(receiver)).sum() / (1 if network.directed else 2)
    scale = max(SAMPLED_PAIRS, network.edge_count) / max(total, 1)
    odds = EdgeOdds(sender, receiver, np.zeros(network.size, np.int64), np.array([[scale]]))
    drawn = Listing(*_drawn(network, odds, rng))
    drawn = drawn[~network.has_edges(drawn.tails, drawn.heads)]
    tails, heads = network.edges
    if_absent = scale * pull(network.out_degrees[tails] - 1) * pull(network.in_degrees[heads] - 1)
    return Listing(
        np.concatenate([tails, drawn.tails]),
        np.concatenate([heads, drawn.heads]),
        np.concatenate([if_absent / (1 + if_absent), odds.probabilities(drawn.tails, drawn.heads)]),
    )
