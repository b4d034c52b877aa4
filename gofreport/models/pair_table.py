"""A mutable set of pairs for kernels: a bit matrix for few nodes, a hash table for many.

`width` is the bit matrix's number of columns, or 0 for a hash table.
"""

import numpy as np

from gofreport.arrays import Ints
from gofreport.compiled import kernel

BIT_MATRIX_NODES = 6000


def empty_table(nodes: int, room: int) -> tuple[Ints, int]:
    if nodes * nodes <= min(BIT_MATRIX_NODES**2, 2048 * room + 2**20):
        return np.zeros(nodes * nodes // 64 + 1, np.int64), nodes
    return np.zeros(1 << (3 * room).bit_length(), np.int64), 0


@kernel
def key_of(tail: int, head: int, width: int, directed: bool) -> np.int64:
    """Never 0, which marks a free slot, since a pair is not a loop."""
    first, second = (tail, head) if directed else (min(tail, head), max(tail, head))
    return np.int64(first) * (width if width else 1 << 32) + second


@kernel
def _home(table: Ints, key: int) -> np.int64:
    mixed = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    return np.int64(mixed * np.uint64(len(table)) >> np.uint64(32))


@kernel
def _slot(table: Ints, key: int) -> np.int64:
    slot = _home(table, key)
    while table[slot] != 0 and table[slot] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def holds(table: Ints, width: int, key: int) -> bool:
    if width:
        return (table[key >> 6] >> (key & 63)) & 1 != 0
    return table[_slot(table, key)] != 0


@kernel
def add(table: Ints, width: int, key: int) -> None:
    if width:
        table[key >> 6] |= 1 << (key & 63)
    else:
        table[_slot(table, key)] = key


@kernel
def remove(table: Ints, width: int, key: int) -> None:
    if width:
        table[key >> 6] &= ~(1 << (key & 63))
        return
    # Later keys of the run move back into the gap, so that no search stops short of them.
    mask, gap = len(table) - 1, _slot(table, key)
    slot = (gap + 1) & mask
    while table[slot] != 0:
        if (slot - _home(table, table[slot])) & mask >= (slot - gap) & mask:
            table[gap], gap = table[slot], slot
        slot = (slot + 1) & mask
    table[gap] = 0


@kernel
def add_all(table: Ints, width: int, tails: Ints, heads: Ints, directed: bool) -> None:
    for pair in range(len(tails)):
        add(table, width, key_of(tails[pair], heads[pair], width, directed))
