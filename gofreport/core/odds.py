"""Edge odds for independent pairs, and draws from them in time proportional to the edges."""

import math
from dataclasses import dataclass, fields

import numpy as np

from gofreport.core.arrays import Floats, Ints, Pairs, cached
from gofreport.core.kernels import RandomState, failures, inlined, kernel, random_state, uniform
from gofreport.core.network import Network

WALKED_NODES = 300  # up to here, visiting every pair is quicker than skipping among many blocks


@dataclass(frozen=True, eq=False)
class EdgeOdds:
    """The odds of an edge from i to j: `sender[i] * receiver[j] * table[blocks[i], blocks[j]]`.

    Every model with independent pairs has this form: a full matrix is one block a node. The odds
    are symmetric unless the network is directed. Only `table` may be infinite, and then the node
    terms are positive.

    Parameters
    ----------
    sender, receiver, blocks
        One entry a node.
    table
        The odds from each block to each.

    Examples
    --------
    >>> odds = gofreport.EdgeOdds.of_blocks(np.array([0, 0, 1]), np.array([[0.5, 0.2], [0.2, 0.5]]))
    >>> odds.probabilities(np.array([0, 0]), np.array([1, 2])).tolist()
    [0.5, 0.2]
    """

    sender: Floats
    receiver: Floats
    blocks: Ints
    table: Floats

    @classmethod
    def of_blocks(cls, blocks: Ints, probabilities: Floats) -> "EdgeOdds":
        ones, rates = np.ones(len(blocks)), np.ascontiguousarray(probabilities, float)
        with np.errstate(divide="ignore"):
            return cls(ones, ones, blocks.astype(np.int64), rates / (1 - rates))

    @classmethod
    def of_matrix(cls, probabilities: Floats) -> "EdgeOdds":
        return cls.of_blocks(np.arange(len(probabilities)), probabilities)

    def equals(self, other: "EdgeOdds") -> bool:
        """Term by term, so that the two draw the same networks from the same stream."""
        return all(
            np.array_equal(getattr(self, term.name), getattr(other, term.name))
            for term in fields(self)
        )

    def fault(self, network: Network) -> str | None:
        """Why they are no odds for this network. The kernels that draw from them check nothing."""
        size, classes = network.size, len(self.table)
        if any(np.shape(each) != (size,) for each in (self.sender, self.receiver, self.blocks)):
            return f"are for {len(self.blocks):,} nodes, but the network has {size:,} in all"
        if np.shape(self.table) != (classes, classes):
            return f"need a square table, not one of shape {np.shape(self.table)}"
        if not 0 <= np.min(self.blocks) <= np.max(self.blocks) < classes:
            return f"need blocks numbered from 0 to {classes - 1:,}, as the table's rows are"
        if not all(np.all(np.isfinite(x) & (x >= 0)) for x in (self.sender, self.receiver)):
            return "have a node term that is negative or not finite"
        if not (proper := self.table >= 0).all():
            # A cell with no pair, as on a matrix's diagonal, may hold anything.
            pairs = network.observed_counts(self.blocks, self.blocks)
            if network.bipartite:
                rows, columns = np.split(self.blocks, [network.rows or 0])
                pairs *= np.outer(*(np.bincount(x, None, len(pairs)) for x in (rows, columns)))
            if pairs[~proper[: len(pairs), : len(pairs)]].any():
                return "give some pairs a probability that is NaN, or not from 0 to 1"
        return None

    def part_of(self, network: Network) -> Network:
        """The network on the pairs of which these odds speak."""
        return network

    def odds(self, tails: Ints, heads: Ints) -> Floats:
        between = self.table[self.blocks[tails], self.blocks[heads]]
        return self.sender[tails] * self.receiver[heads] * between

    def probabilities(self, tails: Ints, heads: Ints) -> Floats:
        with np.errstate(divide="ignore", over="ignore"):
            return 1 / (1 + 1 / self.odds(tails, heads))


def log_chance_of_zero(means: Floats, dispersion: float) -> Floats:
    """Of counts with variance μ + `dispersion` × μ². At 1, the means are the odds of no zero."""
    return -np.log1p(dispersion * means) / dispersion if dispersion else -means


_log_miss = inlined(log_chance_of_zero)


@dataclass(frozen=True, eq=False)
class IndependentSampler:
    """Draws networks on the nodes of `network`, with its missing pairs blank.

    Candidates are visited in falling order of probability. A geometric skip at the last
    probability seen is thinned to the true one (Miller and Hagberg 2011). With another
    `dispersion`, the odds are the means of counts, and an edge is a count above 0.
    """

    network: Network
    odds: EdgeOdds
    dispersion: float = 1.0

    def __call__(self, rng: np.random.Generator) -> Network:
        state, network, odds = random_state(rng), self.network, self.odds
        dense = 4 * len(odds.table) > network.size
        few_pairs = network.size <= min(WALKED_NODES, 8 * len(odds.table))
        if dense and self.dispersion == 1 and not few_pairs:
            return network.with_edges(*_draw_listed(state, *self._sorted_pairs))
        symmetric = network.kind == "undirected"
        senders = network.size if network.rows is None else network.rows
        form = senders, symmetric, float(self.dispersion), odds.sender, odds.receiver, odds.blocks
        if dense or few_pairs:
            return network.with_edges(*_draw_walking(state, *form, odds.table, network.rows or 0))
        table = np.fmax(odds.table, 0)
        return network.with_edges(*_draw_factored(state, *form, table, *self._sorted_receivers))

    @cached
    def _sorted_pairs(self) -> tuple[Ints, Ints, Floats]:
        tails, heads = self.network.pairs()
        chances = self.odds.probabilities(tails, heads)
        order = np.argsort(-chances, kind="stable")
        return tails[order], heads[order], chances[order]

    @cached
    def _sorted_receivers(self) -> tuple[Ints, Ints, Ints]:
        """Receivers by block and falling odds, where each block starts, and each one's place."""
        first, odds = self.network.rows or 0, self.odds
        order = first + np.lexsort((-odds.receiver[first:], odds.blocks[first:]))
        places = np.zeros(self.network.size, np.int64)
        places[order] = np.arange(len(order))
        return order, np.searchsorted(odds.blocks[order], np.arange(len(odds.table) + 1)), places


@kernel
def grown(values: Ints) -> Ints:
    larger = np.empty(2 * len(values), np.int32)
    for index in range(len(values)):
        larger[index] = values[index]
    return larger


@kernel
def _draw_listed(state: RandomState, tails: Ints, heads: Ints, chances: Floats) -> Pairs:
    drawn_tails, drawn_heads = np.empty(1024, np.int32), np.empty(1024, np.int32)
    count = place = 0
    while place < len(chances) and chances[place] > 0:
        bound = chances[place]
        place += failures(state, np.log1p(-bound))
        if place < len(chances) and uniform(state) * bound < chances[place]:
            if count == len(drawn_tails):
                drawn_tails, drawn_heads = grown(drawn_tails), grown(drawn_heads)
            drawn_tails[count], drawn_heads[count] = tails[place], heads[place]
            count += 1
        place += 1
    return drawn_tails[:count], drawn_heads[:count]


@kernel
def _draw_walking(
    state: RandomState,
    senders: int,
    symmetric: bool,
    dispersion: float,
    sender: Floats,
    receiver: Floats,
    blocks: Ints,
    table: Floats,
    first_receiver: int,
) -> Pairs:
    """The pairs with a count above 0, as a Poisson process along the means that is then thinned.

    At a `dispersion` of 1 these are edges. A refit's few draws would not repay sorting its pairs.
    """
    size, count, left = len(blocks), 0, -math.log(1 - uniform(state))
    tails, heads = np.empty(4 * size, np.int32), np.empty(4 * size, np.int32)
    for tail in range(senders):
        if count + size > len(tails):
            tails, heads = grown(tails), grown(heads)
        own, row = sender[tail], np.uint64(blocks[tail])
        for head in range(np.uint64(tail + 1 if symmetric else first_receiver), np.uint64(size)):
            mean = own * receiver[head] * table[row, np.uint64(blocks[head])]
            if not mean > 0 or np.int64(head) == tail:
                continue
            left -= mean
            if left < 0:
                left = -math.log(1 - uniform(state))
                chance = -math.expm1(_log_miss(mean, dispersion))
                if not dispersion or uniform(state) * -math.expm1(-mean) < chance:
                    tails[count], heads[count] = tail, head
                    count += 1
    return tails[:count], heads[:count]


@kernel
def _draw_factored(
    state: RandomState,
    senders: int,
    symmetric: bool,
    dispersion: float,
    sender: Floats,
    receiver: Floats,
    blocks: Ints,
    table: Floats,
    order: Ints,
    starts: Ints,
    places: Ints,
) -> Pairs:
    room = 4 * len(sender) + 16
    tails, heads = np.empty(room, np.int32), np.empty(room, np.int32)
    count, bound, log_miss = 0, -1.0, 0.0
    for tail in range(senders):
        if count + len(order) > len(tails):
            tails, heads = grown(tails), grown(heads)
        for block in range(len(table)):
            scale = sender[tail] * table[blocks[tail], block]
            place = max(starts[block], places[tail] + 1) if symmetric else starts[block]
            while place < starts[block + 1]:
                largest = scale * receiver[order[place]]
                if not largest > 0:
                    break
                if not 0.8 * bound < largest <= bound:  # a loose bound saves a logarithm
                    bound, log_miss = largest, _log_miss(largest, dispersion)
                place += failures(state, log_miss)
                if place >= starts[block + 1]:
                    break
                head = order[place]
                odds = scale * receiver[head]
                if odds == bound:
                    kept = True
                elif dispersion == 1:
                    kept = uniform(state) * (1 + 1 / odds) < 1 + 1 / bound
                else:
                    chance = -math.expm1(_log_miss(odds, dispersion))
                    kept = uniform(state) * -math.expm1(log_miss) < chance
                if kept and head != tail:
                    tails[count], heads[count] = tail, head
                    count += 1
                place += 1
    return tails[:count], heads[:count]
