"""Draws that keep a model's sufficient statistics, over the observed pairs."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from gofreport.arrays import Floats, Ints, Pairs, cached
from gofreport.compiled import RandomState, below, kernel, random_state, uniform
from gofreport.models.pair_table import add, add_all, empty_table, holds, key_of, remove
from gofreport.models.protocol import Conditional
from gofreport.network import Network

MOVES_AN_EDGE = 10
FEWEST_MOVES = 3000  # a tiny network may have few moves open to it
MOVES_A_ROTATION = 8
BLOCK_COUNTS = "the number of edges in each pair of blocks"


def keeping_counts(network: Network, blocks: Ints | None = None) -> Conditional:
    """Uniform over the networks with the same number of edges in each pair of blocks."""
    sampler = _Scatter(network, split_by_side(network, blocks))
    return Conditional(
        BLOCK_COUNTS if _several(network, blocks) else "the number of edges",
        lambda _: (sampler, None),
    )


def keeping_degrees(
    network: Network, blocks: Ints | None = None, odds: Floats | None = None
) -> Conditional:
    """Over the networks with the same degrees and block counts: uniform, or weighted by `odds`.

    A reversible chain runs from the observed network to a hub, and from the hub once for each
    replicate. All are then exchangeable, however slowly it mixes (Besag and Clifford 1989).
    """
    ends = np.column_stack(network.edges).ravel()
    weights = np.empty((0, 0)) if odds is None else np.ascontiguousarray(odds, float)
    chain = _Rewiring(network, split_by_side(network, blocks), weights, ends)
    return Conditional(
        f"every degree and {BLOCK_COUNTS}" if _several(network, blocks) else "every degree",
        lambda rng: (replace(chain, ends=chain.run(rng)), None),
    )


def split_by_side(network: Network, blocks: Ints | None) -> Ints:
    """Blocks numbered without gaps, none of which spans a bipartite network's two sides."""
    if blocks is None:
        return network.sides
    return np.unique(network.sides * (blocks.max() + 1) + blocks, return_inverse=True)[1]


def _several(network: Network, blocks: Ints | None) -> bool:
    return split_by_side(network, blocks).max() > network.sides.max()


def _members(classes: Ints, count: int) -> tuple[Ints, Ints]:
    """The items in order of class, and where each class starts."""
    order = np.argsort(classes, kind="stable")
    return order.astype(np.int32), np.searchsorted(classes[order], np.arange(count + 1))


def _table_of_missing(network: Network) -> tuple[Ints, int]:
    """Missing pairs count as taken, so that no edge lands on one."""
    table, width = empty_table(network.size, network.edge_count + len(network.missing.keys))
    add_all(table, width, *network.missing.listed, network.directed)
    return table, width


@dataclass(frozen=True, eq=False)
class _Scatter:
    network: Network
    blocks: Ints

    def __call__(self, rng: Generator) -> Network:
        network = self.network
        table, width = _table_of_missing(network)
        edges = _scatter(random_state(rng), table, width, network.directed, *self._layout)
        return network.with_edges(*edges)

    @cached
    def _layout(self) -> tuple[Ints, ...]:
        tails, heads = self.network.edges
        nodes, starts = _members(self.blocks, self.blocks.max() + 1)
        return self.blocks[tails], self.blocks[heads], nodes, starts


@kernel
def _pick(state: RandomState, members: Ints, starts: Ints, group: int) -> int:
    return members[starts[group] + below(state, starts[group + 1] - starts[group])]


@kernel
def _scatter(
    state: RandomState,
    table: Ints,
    width: int,
    directed: bool,
    tail_blocks: Ints,
    head_blocks: Ints,
    nodes: Ints,
    starts: Ints,
) -> Pairs:
    tails, heads = np.empty(len(tail_blocks), np.int32), np.empty(len(tail_blocks), np.int32)
    edge = 0
    while edge < len(tails):
        tail = _pick(state, nodes, starts, tail_blocks[edge])
        head = _pick(state, nodes, starts, head_blocks[edge])
        key = key_of(tail, head, width, directed)
        if tail != head and not holds(table, width, key):
            add(table, width, key)
            tails[edge], heads[edge] = tail, head
            edge += 1
    return tails, heads


@dataclass(frozen=True, eq=False)
class _Rewiring:
    """Edge e runs from `ends[2e]` to `ends[2e + 1]`. Moves keep degrees and block counts."""

    network: Network
    blocks: Ints
    weights: Floats
    ends: Ints

    def __call__(self, rng: Generator) -> Network:
        ends = self.run(rng)
        return self.network.with_edges(ends[::2].copy(), ends[1::2].copy())

    def run(self, rng: Generator) -> Ints:
        ends, directed = self.ends.copy(), self.network.directed
        table, width = _table_of_missing(self.network)
        add_all(table, width, ends[::2].copy(), ends[1::2].copy(), directed)
        slots, starts = self._slots
        layout = self.blocks, slots.copy(), starts
        _rewire(random_state(rng), table, width, directed, ends, self.weights, *layout)
        return ends

    @cached
    def _slots(self) -> tuple[Ints, Ints]:
        is_head = np.arange(len(self.ends)) & int(self.network.directed)
        return _members(2 * self.blocks[self.ends] + is_head, 2 * self.blocks.max() + 2)


@kernel
def _key_at(ends: Ints, slot: int, node: int, width: int, directed: bool) -> int:
    """The pair that results from putting `node` at this end of its edge."""
    other = ends[slot ^ 1]
    tail, head = (other, node) if slot & 1 else (node, other)
    return key_of(tail, head, width, directed)


@kernel
def _odds_ratio(weights: Floats, ends: Ints, slot: int, node: int) -> float:
    other = ends[slot ^ 1]
    if slot & 1:
        return weights[other, node] / weights[other, ends[slot]]
    return weights[node, other] / weights[ends[slot], other]


@kernel
def _keeps_block_counts(ends: Ints, blocks: Ints, slots: Ints, nodes: Ints, directed: bool) -> bool:
    """Whether three edges join the same pairs of blocks once `nodes` are put in `slots`."""

    def cell(place: int, node: int) -> int:
        own, other = blocks[node], blocks[ends[slots[place] ^ 1]]
        return key_of(own, other, 0, directed)

    old = cell(0, ends[slots[0]]), cell(1, ends[slots[1]]), cell(2, ends[slots[2]])
    new = cell(0, nodes[0]), cell(1, nodes[1]), cell(2, nodes[2])
    return min(old) == min(new) and max(old) == max(new) and sum(old) == sum(new)


@kernel
def _rewire(
    state: RandomState,
    table: Ints,
    width: int,
    directed: bool,
    ends: Ints,
    weights: Floats,
    blocks: Ints,
    slots: Ints,
    starts: Ints,
) -> None:
    """Pass nodes round two or three edges. A refused move counts as a step.

    Rotating three is what reverses a directed three-cycle, and it gets round missing pairs.
    """
    chosen, nodes, keys = np.empty(3, np.int64), np.empty(3, np.int32), np.zeros(3, np.int64)
    places = np.empty(len(slots), np.int32)
    for place in range(len(slots)):
        places[slots[place]] = place
    for _ in range(max(MOVES_AN_EDGE * len(ends) // 2, FEWEST_MOVES) if len(ends) else 0):
        kind = below(state, 2 * MOVES_A_ROTATION)
        size, across_blocks = 3 if kind < 2 else 2, kind == 0
        first = below(state, len(ends))
        group = 2 * blocks[ends[first]] + (first & 1 if directed else 0)
        chosen[0] = first
        for place in range(1, size):
            if across_blocks:
                chosen[place] = below(state, len(ends)) & ~int(directed) | group & 1
            else:
                chosen[place] = _pick(state, slots, starts, group)
        allowed, ratio = True, 1.0
        for place in range(size):
            slot, source = chosen[place], chosen[place + 1 if place + 1 < size else 0]
            nodes[place] = node = ends[source]
            keys[place] = key = _key_at(ends, slot, node, width, directed)
            if slot >> 1 == source >> 1 or node == ends[slot ^ 1] or holds(table, width, key):
                allowed = False
                break
            if len(weights):
                ratio *= _odds_ratio(weights, ends, slot, node)
        if not allowed or keys[0] == keys[1]:
            continue
        if size == 3 and (keys[0] == keys[2] or keys[1] == keys[2]):
            continue
        if across_blocks and not _keeps_block_counts(ends, blocks, chosen, nodes, directed):
            continue
        if ratio < 1 and uniform(state) >= ratio:
            continue
        for place in range(size):
            slot = chosen[place]
            remove(table, width, _key_at(ends, slot, ends[slot], width, directed))
            add(table, width, keys[place])
            ends[slot] = nodes[place]
        if across_blocks:  # a slot's class is that of the node in it
            a, b, c = chosen[0], chosen[1], chosen[2]
            places[a], places[b], places[c] = places[b], places[c], places[a]
            slots[places[a]], slots[places[b]], slots[places[c]] = a, b, c
