"""The moves of the degree-keeping chain. Edge e runs from `ends[2e]` to `ends[2e + 1]`.

A move passes nodes round two or three of those slots. Rotating three is what reverses a directed
three-cycle, and it gets round missing pairs. A slot's class is its node's block and, if directed,
which end it is. Moves within a class keep the block counts; the few across classes are checked.
"""

import math
from typing import NamedTuple

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import (
    RandomState,
    below,
    failures,
    inlined,
    kernel,
    random_bits,
    uniform,
)
from gofreport.core.simd import prefetch
from gofreport.models.pair_hash import (
    add,
    flip_bit,
    holds,
    holds_bit,
    key_of,
    prefetch_key,
    remove,
)

BATCH = 64
# Rotations are slow, and matter only where swaps are few. Half of them go across classes.
MOST_ROTATIONS = 1 / 8  # of the moves
ROTATIONS_A_SWEEP = 64  # in as many moves as there are slots


class Chain(NamedTuple):
    ends: Ints
    table: Ints  # of edges and missing pairs; see `pair_table`
    width: int
    directed: bool
    ordered: bool  # the table tells a pair from its reverse
    weights: Floats  # the odds of each pair, or empty
    by_position: bool  # a row of `weights` is instead a node's position as sender, then as receiver
    blocks: Ints
    slots: Ints  # in order of class
    places: Ints  # of each slot in `slots`
    starts: Ints  # of each class in `slots`


@kernel
def rewire(state: RandomState, chain: Chain, moves: int) -> None:
    """Each move is a rotation or a swap, at random. A refused move counts as a step."""
    proposed = np.zeros((BATCH, 2), np.uint32)
    log_swap = math.log1p(-min(MOST_ROTATIONS, ROTATIONS_A_SWEEP / len(chain.ends)))
    while moves > 0:
        swaps = min(failures(state, log_swap), moves)
        for done in range(0, swaps, BATCH):
            _swap_batch(state, chain, proposed, min(BATCH, swaps - done))
        if swaps < moves:
            _try_rotation(state, chain)
        moves -= swaps + 1


@inlined
def _swap_batch(state: RandomState, chain: Chain, proposed: Ints, count: int) -> None:
    """Swaps leave each slot's class as it was, so all are proposed before any is made.

    Memory is asked for stage by stage, so that the waits for it overlap.
    """
    ends, hashed = chain.ends, not chain.width
    for move in range(count):
        bits = random_bits(state)
        proposed[move, 0] = _scaled(bits >> np.uint64(32), len(ends))
        proposed[move, 1] = bits & np.uint64(0xFFFFFFFF)
        prefetch(ends, proposed[move, 0])
    if chain.starts[1] == len(ends):  # all are of one class
        for move in range(count):
            proposed[move, 1] = _scaled(np.uint64(proposed[move, 1]), len(ends))
            prefetch(ends, proposed[move, 1])
    else:
        for move in range(count):
            start, end = _class_of(chain, np.int64(proposed[move, 0]))
            proposed[move, 1] = start + _scaled(np.uint64(proposed[move, 1]), end - start)
            prefetch(chain.slots, proposed[move, 1])
        for move in range(count):
            proposed[move, 1] = chain.slots[proposed[move, 1]]
            prefetch(ends, proposed[move, 1])
    for move in range(count if hashed else 0):
        for key in _keys(chain, np.int64(proposed[move, 0]), np.int64(proposed[move, 1])):
            prefetch_key(chain.table, key)
    if hashed or len(chain.weights):
        for move in range(count):
            _swap(state, chain, np.int64(proposed[move, 0]), np.int64(proposed[move, 1]))
    else:
        for move in range(count):
            _swap_bits(chain, np.int64(proposed[move, 0]), np.int64(proposed[move, 1]))


@inlined
def _scaled(bits: np.uint64, bound: int) -> np.int64:
    """32 random bits as a number below `bound`. A swap undoes itself, so a slight bias is safe."""
    return np.int64(bits * np.uint64(bound) >> np.uint64(32))


@inlined
def _class_of(chain: Chain, slot: int) -> tuple[int, int]:
    """Where the slot's class starts and ends in `slots`."""
    group = 2 * chain.blocks[_node(chain, slot)] + (slot & 1 if chain.directed else 0)
    return chain.starts[np.uint64(group)], chain.starts[np.uint64(group + 1)]


@inlined
def _node(chain: Chain, slot: int) -> np.uint32:
    """Unsigned, which spares numba's test for a negative index."""
    return np.uint32(chain.ends[np.uint64(slot)])


@inlined
def _key(chain: Chain, slot: int, source: int) -> int:
    """The pair that results from moving the node at `source` to `slot`."""
    node, other = _node(chain, source), _node(chain, slot ^ 1)
    tail, head = (other, node) if slot & 1 else (node, other)
    return key_of(tail, head, chain.width, chain.ordered)


@inlined
def _keys(chain: Chain, a: int, b: int) -> tuple[int, int, int, int]:
    """The two pairs that a swap makes, and the two that it takes away."""
    return _key(chain, a, b), _key(chain, b, a), _key(chain, a, a), _key(chain, b, b)


@inlined
def _is_free(chain: Chain, slot: int, source: int) -> bool:
    if slot >> 1 == source >> 1 or _node(chain, source) == _node(chain, slot ^ 1):
        return False
    return not holds(chain.table, chain.width, _key(chain, slot, source))


@inlined
def _ratio(chain: Chain, slot: int, source: int) -> float:
    old, new, other = chain.ends[slot], chain.ends[source], chain.ends[slot ^ 1]
    if chain.by_position:  # node effects cancel in every move
        width, change = chain.weights.shape[1] // 2, 0.0
        moved, kept = (width, 0) if slot & 1 else (0, width)
        for axis in range(width):
            gap = chain.weights[new, moved + axis] - chain.weights[old, moved + axis]
            change += gap * chain.weights[other, kept + axis]
        return math.exp(change)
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
def _swap_bits(chain: Chain, a: int, b: int) -> None:
    """`_swap` on a bit matrix without weights, and without a branch that could surprise."""
    first, second = _node(chain, a), _node(chain, b)
    keys = _keys(chain, a, b)
    taken = holds_bit(chain.table, keys[0]) | holds_bit(chain.table, keys[1])
    loops = (first == _node(chain, b ^ 1)) | (second == _node(chain, a ^ 1))
    accepted = 1 - (taken | loops)
    for key in keys:
        flip_bit(chain.table, key, accepted)
    change = (first ^ second) * accepted
    chain.ends[a], chain.ends[b] = first ^ change, second ^ change


@inlined
def _try_rotation(state: RandomState, chain: Chain) -> None:
    across, first = uniform(state) < 0.5, below(state, len(chain.ends))
    second, third = _further(state, chain, first, across), _further(state, chain, first, across)
    _rotate(state, chain, first, second, third, across)


@inlined
def _further(state: RandomState, chain: Chain, first: int, across: bool) -> np.int64:
    """Another slot for a rotation that starts at `first`."""
    if across:
        slot = below(state, len(chain.ends))
        return np.int64(slot & ~1 | first & 1 if chain.directed else slot)
    start, end = _class_of(chain, first)
    return np.int64(chain.slots[start + below(state, end - start)])


@inlined
def _cell(chain: Chain, slot: int, source: int) -> int:
    own, other = chain.blocks[chain.ends[source]], chain.blocks[chain.ends[slot ^ 1]]
    return key_of(np.uint32(own), np.uint32(other), 0, chain.directed)


@inlined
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
        gap = old[0] + old[1] + old[2] - new[0] - new[1] - new[2]
        if gap or min(*old) != min(*new) or max(*old) != max(*new):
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
