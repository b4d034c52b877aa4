"""Draws of Poisson counts that keep their sufficient statistics, over the observed pairs."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints, cached
from gofreport.core.kernels import RandomState, below, kernel, random_state, uniform
from gofreport.core.network import Network
from gofreport.core.pairs import distinct, key_pairs, keys_as
from gofreport.models.abilities import Conditional
from gofreport.models.conditional import FEWEST_MOVES, members, slot_layout, table_of_missing
from gofreport.models.pair_hash import holds, key_of
from gofreport.results import Kept

BLOCK_TOTALS = "the total weight in each pair of blocks"
MOVES_A_UNIT = 3
PAIRS_A_UNIT = 8  # up to which two blocks' pairs are listed
UNITS_A_BINOMIAL = 40  # above so many a pair, units are not dealt one by one
UNITS_AN_EDGE, FEW_UNITS, MOST_UNITS = 10, 40_000, 20_000_000
LONGEST_CYCLE, GOING_ON = 8, 0.25


def keeping_weight(network: Network, blocks: Ints, strengths: bool) -> Conditional | None:
    """Keeps the total between blocks, and perhaps the strengths: None if that costs too much."""
    several = bool(blocks.max() > network.sides.max())
    kept: tuple[Kept, ...] = ("block weights",) if several else ()
    if not strengths:
        sampler, keeps = (
            _Multinomial(network, blocks),
            BLOCK_TOTALS if several else "the total weight",
        )
        return Conditional(keeps, lambda _: (sampler, None), kept=kept or ("total weight",))
    affordable = min(UNITS_AN_EDGE * network.edge_count + FEW_UNITS, MOST_UNITS)
    if network.total_weight > affordable or network.missing.rule:
        return None
    return Conditional(
        "every strength" + f" and {BLOCK_TOTALS}" * several,
        lambda rng: (_UnitSwaps.of(network, blocks).moved(rng), None),
        kept=("strengths", *kept),
    )


def _tallied(keys: Ints) -> tuple[Ints, Floats]:
    keys = np.sort(keys)
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.diff(starts, append=len(keys)).astype(float)


@dataclass(frozen=True, eq=False)
class _Multinomial:
    """Two blocks' pairs are listed, unless they far outnumber the units: those then seek a pair.

    Either way the time goes with the edges.
    """

    network: Network
    blocks: Ints

    def __call__(self, rng: Generator) -> Network:
        (nodes, starts, units), listed = self._layout
        parts = [_shared_out(keys, total, rng) for keys, total in listed]
        found = [np.zeros(0, np.int64)]
        while units.size:
            first, sizes = starts[units], starts[units + 1] - starts[units]
            tails, heads = nodes[first + (rng.random(units.shape) * sizes).astype(int)]
            placed = self.network.is_observed(tails, heads)
            found.append(keys_as(self.network.directed, tails[placed], heads[placed]))
            units = units[:, ~placed]
        if found[1:] or not parts:
            parts.append(_tallied(np.concatenate(found)))
        keys, weights = map(np.concatenate, zip(*parts, strict=True))
        return self.network.with_edges(*key_pairs(keys), weights)

    @cached
    def _layout(self) -> tuple[tuple[Ints, Ints, Ints], list[tuple[Ints, int]]]:
        network, (tails, heads) = self.network, self.network.edges
        nodes, starts = members(self.blocks, self.blocks.max() + 1)
        keys = keys_as(network.directed, self.blocks[tails], self.blocks[heads])
        used = distinct(keys)
        totals = np.bincount(used.searchsorted(keys), network.edge_weights).astype(np.int64)
        between = np.array(key_pairs(used))
        crowded, listed = PAIRS_A_UNIT * totals > np.diff(starts)[between].prod(axis=0), []
        for (r, s), total in zip(between.T[crowded], totals[crowded], strict=True):
            ends = np.meshgrid(*(nodes[starts[block] : starts[block + 1]] for block in (r, s)))
            seen = network.is_observed(*ends)
            listed.append(
                (distinct(keys_as(network.directed, ends[0][seen], ends[1][seen])), total)
            )
        return (nodes, starts, np.repeat(between[:, ~crowded], totals[~crowded], axis=1)), listed


def _shared_out(keys: Ints, total: int, rng: Generator) -> tuple[Ints, Floats]:
    if total > UNITS_A_BINOMIAL * len(keys):
        return keys, 1.0 * rng.multinomial(total, np.full(len(keys), 1 / len(keys)))
    return _dealt(random_state(rng), keys, total)


@kernel
def _dealt(state: RandomState, keys: Ints, total: int) -> tuple[Ints, Floats]:
    """Each unit goes to a pair at random. Gives the pairs that got any, and their counts."""
    counts, hit, count = np.zeros(len(keys)), np.empty(len(keys), np.int64), 0
    for _ in range(total):
        counts[below(state, len(keys))] += 1
    for place in range(len(keys)):
        weight = counts[place]
        hit[count], counts[count] = keys[place], weight
        count += weight > 0
    return hit[:count], counts[:count]


@dataclass(frozen=True, eq=False)
class _UnitSwaps:
    """A count of y is y units, whose ends are passed round within blocks.

    All arrangements of the ends are equally likely, so a network's chance is as 1 / ∏ y!.
    """

    network: Network
    ends: Ints
    layout: tuple[Ints, Ints, Ints]
    missing: tuple[Ints, int]

    @classmethod
    def of(cls, network: Network, blocks: Ints) -> "_UnitSwaps":
        times = network.edge_weights.astype(np.int64)
        ends = np.repeat(np.column_stack(network.edges), times, axis=0).ravel()
        narrow, slots, _, starts = slot_layout(ends, blocks, network.directed)
        return cls(network, ends, (narrow, slots, starts), table_of_missing(network, True))

    def __call__(self, rng: Generator) -> Network:
        ends = self.moved(rng).ends
        keys, weights = _tallied(keys_as(self.network.directed, ends[::2], ends[1::2]))
        return self.network.with_edges(*key_pairs(keys), weights)

    def moved(self, rng: Generator) -> "_UnitSwaps":
        network, ends = self.network, self.ends.copy()
        moves = max(MOVES_A_UNIT * len(ends) // 2, FEWEST_MOVES) if len(ends) else 0
        kinds = int(network.directed), bool(network.missing)
        _pass_ends(random_state(rng), ends, *self.layout, *self.missing, *kinds, moves)
        return replace(self, ends=ends)


@kernel
def _pass_ends(
    state: RandomState,
    ends: Ints,
    blocks: Ints,
    slots: Ints,
    starts: Ints,
    table: Ints,
    width: int,
    directed: int,
    has_missing: bool,
    moves: int,
) -> None:
    """One end trades with one or more others in turn, since longer cycles pass missing pairs."""
    cycle = np.zeros(LONGEST_CYCLE, np.int64)
    for _ in range(moves):
        first = cycle[0] = below(state, len(ends))
        group, length = 2 * blocks[ends[first]] + (first & directed), 1
        while length < 2 or (length < LONGEST_CYCLE and uniform(state) < GOING_ON):
            other = slots[starts[group] + below(state, starts[group + 1] - starts[group])]
            ends[first], ends[other], cycle[length] = ends[other], ends[first], other
            length += 1
        refused = False
        for place in range(length):
            tail, head = ends[cycle[place] & -2], ends[cycle[place] | 1]
            refused |= tail == head
            if has_missing and not refused:
                refused = holds(table, width, key_of(tail, head, width, True))
        for place in range(length - 1 if refused else 0, 0, -1):
            ends[first], ends[cycle[place]] = ends[cycle[place]], ends[first]
