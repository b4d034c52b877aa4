"""Draws that keep a model's sufficient statistics, over the observed pairs."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints, Pairs, cached
from gofreport.core.kernels import RandomState, below, inlined, kernel, random_state
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.core.pairs import key_pairs, pair_keys
from gofreport.models.abilities import Conditional, Sampler
from gofreport.models.pair_hash import add, add_all, empty_table, holds, key_of, prefetch_key
from gofreport.models.rewiring import BATCH, Chain, rewire
from gofreport.results import Kept

POSTERIOR_DRAWS, ONE_DRAW_ABOVE = 5, 1000  # nodes, where draws differ little and cost much
MOVES_AN_EDGE = 10
FEWEST_MOVES = 3000  # a tiny network may have few moves open to it
BLOCK_COUNTS = "the number of edges in each pair of blocks"
Keeping: TypeAlias = tuple[str, tuple[Kept, ...]]  # in words, and as facts


def keeping_counts(network: Network, blocks: Ints | None = None) -> Conditional:
    """Uniform over the networks with the same number of edges in each pair of blocks."""
    sampler = _Scatter(network, split_by_side(network, blocks))
    if _several(network, blocks):
        return Conditional(BLOCK_COUNTS, lambda _: (sampler, None), kept=("block counts",))
    return Conditional("the number of edges", lambda _: (sampler, None), kept=("edges",))


def keeping_degrees(
    network: Network,
    blocks: Ints | None = None,
    odds: Floats | None = None,
    by_position: bool = False,
) -> Conditional:
    """Over the networks with the same degrees and block counts: uniform, or weighted by `odds`.

    A reversible chain runs from the observed network to a hub, and from the hub once for each
    replicate. All are then exchangeable, however slowly it mixes (Besag and Clifford 1989).
    With `by_position`, `odds` holds latent positions, as `Chain` takes them.
    """
    ends = np.column_stack(network.edges).ravel()
    weights = np.empty((0, 0)) if odds is None else np.ascontiguousarray(odds, float)
    chain = _Rewiring(network, split_by_side(network, blocks), weights, by_position, ends)
    several = _several(network, blocks)
    return Conditional(
        "every degree" + f" and {BLOCK_COUNTS}" * several,
        lambda rng: (replace(chain, ends=chain.run(rng)), None),
        kept=("degrees", "block counts") if several else ("degrees",),
    )


def guesses_for(network: Network) -> int:
    return POSTERIOR_DRAWS if network.size <= ONE_DRAW_ABOVE else 1


def _evidence(network: Network) -> list[Network]:
    """The network and, for a wave, its union with the last one.

    Structure that lasts has shaped the last wave too, and a guess that ignored this would take new
    ties that follow the old ones for closure. Structure that is new shows best in the wave alone.
    """
    if network.previous is None or network.weighted:
        return [network]
    last = network.previous.ties
    keys = np.union1d(pair_keys(*last.edges), pair_keys(*network.edges))
    return [network, last.with_edges(*key_pairs(keys))]


def given_posterior_draws(
    network: Network,
    keeps: str,
    kept: tuple[Kept, ...],
    draw: Callable[[Network, Generator], tuple[Conditional, EdgeOdds]],
) -> Conditional:
    """For hidden structure. `draw` guesses at it from some evidence, and gives draws and odds.

    One guess from the true posterior gives an exact test, but leaves a small network's verdict to
    the seed. So the replicates share several, which errs towards not rejecting.
    """

    def start(rng: Generator) -> tuple[Sampler, EdgeOdds]:
        seen = _evidence(network)
        count = max(guesses_for(network), len(seen))
        guesses = [draw(seen[index % len(seen)], rng) for index in range(count)]
        samplers = [(given.start(rng)[0], odds) for given, odds in guesses]

        def sample(rng: Generator) -> Network:
            sampler, odds = samplers[rng.integers(len(samplers))]
            drawn = sampler(rng)
            if np.array_equal(drawn.edges, network.edges) and np.array_equal(
                drawn.edge_weights, network.edge_weights
            ):
                return drawn  # it must tie with the network, so it is measured by the same odds
            return NetworkWithOdds(**fields_of(drawn), odds=odds)

        return sample, guesses[0][1]

    return Conditional(keeps, start, False, kept)


@dataclass(frozen=True, eq=False, repr=False)
class NetworkWithOdds(Network):
    """A replicate whose residuals are taken from odds of its own."""

    odds: EdgeOdds | None = None


def fields_of(network: Network) -> dict[str, Any]:
    return {each.name: getattr(network, each.name) for each in fields(Network)}


def split_by_side(network: Network, blocks: Ints | None) -> Ints:
    """Blocks numbered without gaps, none of which spans a bipartite network's two sides."""
    if blocks is None:
        return network.sides
    return np.unique(network.sides * (blocks.max() + 1) + blocks, return_inverse=True)[1]


def _several(network: Network, blocks: Ints | None) -> bool:
    return bool(split_by_side(network, blocks).max() > network.sides.max())


def members(classes: Ints, count: int) -> tuple[Ints, Ints]:
    """The items in order of class, and where each class starts."""
    order = np.argsort(classes, kind="stable")
    return order.astype(np.int32), np.searchsorted(classes[order], np.arange(count + 1))


def table_of_missing(network: Network, directed: bool) -> tuple[Ints, int]:
    """Missing pairs count as taken, so that no edge lands on one."""
    table, width = empty_table(network.size, network.edge_count + len(network.missing.keys))
    add_all(table, width, *network.missing.listed, directed)
    return table, width


@dataclass(frozen=True, eq=False)
class _Scatter:
    network: Network
    blocks: Ints

    def __call__(self, rng: Generator) -> Network:
        network = self.network
        table, width = table_of_missing(network, network.directed)
        edges = scatter(random_state(rng), table, width, network.directed, *self._layout)
        return network.with_edges(*edges)

    @cached
    def _layout(self) -> tuple[Ints, ...]:
        tails, heads = self.network.edges
        nodes, starts = members(self.blocks, self.blocks.max() + 1)
        return self.blocks[tails], self.blocks[heads], nodes, starts


@inlined
def _pick(state: RandomState, nodes: Ints, starts: Ints, group: int) -> int:
    return nodes[starts[group] + below(state, starts[group + 1] - starts[group])]


@kernel
def scatter(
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
    edge, fetched, preview = 0, 0, state.copy()
    while edge < len(tails):
        if not width and edge >= fetched:
            # A copy of the stream foresees the next pairs, so that the waits for memory overlap.
            preview[0], fetched = state[0], min(edge + BATCH, len(tails))
            for later in range(edge, fetched):
                tail = _pick(preview, nodes, starts, tail_blocks[later])
                head = _pick(preview, nodes, starts, head_blocks[later])
                prefetch_key(table, key_of(tail, head, width, directed))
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
    """Runs the chain from the network whose edges' ends are `ends`."""

    network: Network
    blocks: Ints
    weights: Floats
    by_position: bool
    ends: Ints

    def __call__(self, rng: Generator) -> Network:
        ends = self.run(rng)
        return self.network.with_edges(ends[::2].copy(), ends[1::2].copy())

    def run(self, rng: Generator) -> Ints:
        ends, directed = self.ends.copy(), self.network.directed
        table, width = table_of_missing(self.network, directed)
        add_all(table, width, ends[::2].copy(), ends[1::2].copy(), directed)
        blocks, slots, places, starts = self._classes
        layout = blocks, slots.copy(), places.copy(), starts
        chain = Chain(
            ends, table, width, directed, directed, self.weights, self.by_position, *layout
        )
        moves = max(MOVES_AN_EDGE * self.network.edge_count, FEWEST_MOVES)
        rewire(random_state(rng), chain, moves if len(ends) else 0)
        return ends

    @cached
    def _classes(self) -> tuple[Ints, Ints, Ints, Ints]:
        return slot_layout(self.ends, self.blocks, self.network.directed)


def slot_layout(ends: Ints, blocks: Ints, directed: bool) -> tuple[Ints, Ints, Ints, Ints]:
    """The last four fields of a `Chain`."""
    is_head = np.arange(len(ends)) & int(directed)
    slots, starts = members(2 * blocks[ends] + is_head, 2 * blocks.max() + 2)
    places = np.empty_like(slots)
    places[slots] = np.arange(len(slots))
    # Narrow numbers let a large network's blocks stay in the cache.
    return blocks.astype(np.int16), slots, places, starts
