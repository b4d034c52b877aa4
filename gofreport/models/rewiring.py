"""The moves of the degree-keeping chain. Edge e runs from `ends[2e]` to `ends[2e + 1]`.

A move passes nodes round two or three of those slots. Rotating three is what reverses a directed
three-cycle, and it gets round missing pairs. A slot's class is its node's block and, if directed,
which end it is. Moves within a class keep the block counts; the few across classes are checked.
"""

from typing import NamedTuple

import numpy as np

from gofreport.arrays import Floats, Ints
from gofreport.compiled import RandomState, inlined, kernel, uniform
from gofreport.models.pair_table import add, holds, key_of, prefetch_key, remove
from gofreport.statistics.lanes import prefetch

BATCH = 64
# Rotations are slow, and matter only where swaps are few. Half of them go across classes.
MOST_ROTATIONS = 1 / 8  # of the moves
ROTATIONS_A_SWEEP = 64  # in as many moves as there are slots


class Chain(NamedTuple):
    ends: Ints
    table: Ints  # of edges and missing pairs; see `pair_table`
    width: int
    directed: bool
    weights: Floats  # the odds of each pair, or empty
    blocks: Ints
    slots: Ints  # in order of class
    places: Ints  # of each slot in `slots`
    starts: Ints  # of each class in `slots`


@kernel
def rewire(state: RandomState, chain: Chain, moves: int) -> None:
    """A refused move counts as a step."""
    draws, scratch = np.empty((BATCH, 4)), np.zeros((BATCH, 2), np.int64)
    for _ in range(-(-moves // BATCH)):
        _batch(state, chain, draws, scratch)


@inlined
def _batch(state: RandomState, chain: Chain, draws: Floats, scratch: Ints) -> None:
    for move in range(BATCH):
        for part in range(4):
            draws[move, part] = uniform(state)
    if not chain.width:
        _fetch_ahead(chain, draws, scratch)
    rotations = min(MOST_ROTATIONS, ROTATIONS_A_SWEEP / len(chain.ends))
    for move in range(BATCH):
        across, first = draws[move, 3] < rotations / 2, int(draws[move, 0] * len(chain.ends))
        second = _further(chain, first, across, draws[move, 1])
        if draws[move, 3] >= rotations:
            _swap(state, chain, first, second)
        else:
            third = _further(chain, first, across, draws[move, 2])
            _rotate(state, chain, first, second, third, across)


@inlined
def _further(chain: Chain, first: int, across: bool, draw: float) -> np.int64:
    """Another slot for a move that starts at `first`."""
    if across:
        slot = np.int64(draw * len(chain.ends))
        return slot & ~1 | first & 1 if chain.directed else slot
    return np.int64(chain.slots[_place(chain, first, draw)])


@inlined
def _place(chain: Chain, first: int, draw: float) -> int:
    """A place in `slots` that holds the class of `first`."""
    group = 2 * chain.blocks[chain.ends[first]] + (first & 1 if chain.directed else 0)
    return chain.starts[group] + int(draw * (chain.starts[group + 1] - chain.starts[group]))


@inlined
def _fetch_ahead(chain: Chain, draws: Floats, scratch: Ints) -> None:
    """Asks for the memory of a batch's swaps, stage by stage, so that the waits overlap."""
    ends = chain.ends
    for move in range(BATCH):
        scratch[move, 0] = int(draws[move, 0] * len(ends))
        prefetch(ends, scratch[move, 0])
    for move in range(BATCH):
        scratch[move, 1] = _place(chain, scratch[move, 0], draws[move, 1])
        prefetch(chain.slots, scratch[move, 1])
    for move in range(BATCH):
        scratch[move, 1] = chain.slots[scratch[move, 1]]
        prefetch(ends, scratch[move, 1])
    for move in range(BATCH):
        for slot in (scratch[move, 0], scratch[move, 1]):
            prefetch_key(chain.table, _key(chain, slot, scratch[move, 0]))
            prefetch_key(chain.table, _key(chain, slot, scratch[move, 1]))


@inlined
def _key(chain: Chain, slot: int, source: int) -> int:
    """The pair that results from moving the node at `source` to `slot`."""
    node, other = chain.ends[source], chain.ends[slot ^ 1]
    tail, head = (other, node) if slot & 1 else (node, other)
    return key_of(tail, head, chain.width, chain.directed)


@inlined
def _is_free(chain: Chain, slot: int, source: int) -> bool:
    if slot >> 1 == source >> 1 or chain.ends[source] == chain.ends[slot ^ 1]:
        return False
    return not holds(chain.table, chain.width, _key(chain, slot, source))


@inlined
def _ratio(chain: Chain, slot: int, source: int) -> float:
    old, new, other = chain.ends[slot], chain.ends[source], chain.ends[slot ^ 1]
    if slot & 1:
        return chain.weights[other, new] / chain.weights[other, old]
    return chain.weights[new, other] / chain.weights[old, other]


@inlined
def _exchange_key(chain: Chain, slot: int, source: int) -> None:
    remove(chain.table, chain.width, _key(chain, slot, slot))
    add(chain.table, chain.width, _key(chain, slot, source))


@inlined
def _swap(state: RandomState, chain: Chain, a: int, b: int) -> None:
    if not (_is_free(chain, a, b) and _is_free(chain, b, a)):
        return
    if len(chain.weights) and uniform(state) >= _ratio(chain, a, b) * _ratio(chain, b, a):
        return
    _exchange_key(chain, a, b)
    _exchange_key(chain, b, a)
    chain.ends[a], chain.ends[b] = chain.ends[b], chain.ends[a]


@inlined
def _cell(chain: Chain, slot: int, source: int) -> int:
    own, other = chain.blocks[chain.ends[source]], chain.blocks[chain.ends[slot ^ 1]]
    return key_of(own, other, 0, chain.directed)


@kernel(_nrt=False)
def _rotate(state: RandomState, chain: Chain, a: int, b: int, c: int, across: bool) -> None:
    steps, ratio = ((a, b), (b, c), (c, a)), 1.0
    for slot, source in steps:
        if not _is_free(chain, slot, source):
            return
        if len(chain.weights):
            ratio *= _ratio(chain, slot, source)
    keys = _key(chain, a, b), _key(chain, b, c), _key(chain, c, a)
    if keys[0] == keys[1] or keys[1] == keys[2] or keys[2] == keys[0]:
        return
    if across:
        old = _cell(chain, a, a), _cell(chain, b, b), _cell(chain, c, c)
        new = _cell(chain, a, b), _cell(chain, b, c), _cell(chain, c, a)
        if min(old) != min(new) or max(old) != max(new) or sum(old) != sum(new):
            return
    if ratio < 1 and uniform(state) >= ratio:
        return
    for slot, source in steps:
        _exchange_key(chain, slot, source)
    ends, places = chain.ends, chain.places
    ends[a], ends[b], ends[c] = ends[b], ends[c], ends[a]
    if across:
        places[a], places[b], places[c] = places[b], places[c], places[a]
        chain.slots[places[a]], chain.slots[places[b]], chain.slots[places[c]] = a, b, c
