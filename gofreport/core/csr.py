"""Kernels for CSR arrays with each row in order."""

import numpy as np

from gofreport.core.arrays import Floats, Ints, Pairs
from gofreport.core.kernels import kernel


@kernel(exact=True)
def from_edges(size: int, tails: Ints, heads: Ints, symmetric: bool) -> tuple[Ints, Ints]:
    """Two counting sorts: by head, and then by tail, which leaves each row in order."""
    indptr = np.zeros(size + 1, np.int64)
    for edge in range(len(tails)):
        indptr[heads[edge] + 1] += 1
        if symmetric:
            indptr[tails[edge] + 1] += 1
    for node in range(size):
        indptr[node + 1] += indptr[node]
    indices, free = np.empty(indptr[size], np.int32), indptr.copy()
    for edge in range(len(tails)):
        tail, head = tails[edge], heads[edge]
        indices[free[head]] = tail
        free[head] += 1
        if symmetric:
            indices[free[tail]] = head
            free[tail] += 1
    return transpose(indptr, indices)


@kernel(exact=True)
def transpose(indptr: Ints, indices: Ints) -> tuple[Ints, Ints]:
    size = len(indptr) - 1
    starts = np.zeros(size + 1, np.int64)
    for column in indices:
        starts[column + 1] += 1
    for node in range(size):
        starts[node + 1] += starts[node]
    rows, free = np.empty(len(indices), np.int32), starts.copy()
    for row in range(size):
        for entry in range(indptr[row], indptr[row + 1]):
            column = indices[entry]
            rows[free[column]] = row
            free[column] += 1
    return starts, rows


@kernel(exact=True)
def merge_rows(indptr: Ints, indices: Ints, other_indptr: Ints, other: Ints) -> tuple[Ints, Ints]:
    size = len(indptr) - 1
    starts, merged = np.zeros(size + 1, np.int64), np.empty(2 * len(indices), np.int32)
    count = 0
    for row in range(size):
        left, right = indptr[row], other_indptr[row]
        while left < indptr[row + 1] or right < other_indptr[row + 1]:
            first = indices[left] if left < indptr[row + 1] else size
            second = other[right] if right < other_indptr[row + 1] else size
            merged[count] = min(first, second)
            count += 1
            left += first <= second
            right += second <= first
        starts[row + 1] = count
    return starts, merged[:count]


@kernel(exact=True)
def upper_entries(indptr: Ints, indices: Ints) -> Pairs:
    """The entries of a symmetric matrix that lie above its empty diagonal."""
    count = len(indices) // 2
    rows, columns, found = np.empty(count + 1, np.int32), np.empty(count + 1, np.int32), 0
    for row in range(len(indptr) - 1):
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            rows[np.uint64(found)], columns[np.uint64(found)] = row, indices[entry]
            found += indices[entry] > row
    return rows[:found], columns[:found]


@kernel(exact=True)
def mirrored(indptr: Ints, indices: Ints, upper: Floats) -> Floats:
    """A symmetric matrix's values, from those of its `upper_entries`."""
    values, free, found = np.empty(len(indices)), indptr.copy(), 0
    for row in range(len(indptr) - 1):
        for entry in range(free[row], indptr[row + 1]):
            values[entry] = values[free[indices[entry]]] = upper[found]
            free[indices[entry]] += 1
            found += 1
    return values


@kernel(exact=True)
def places(indptr: Ints, indices: Ints, rows: Ints, columns: Ints) -> Ints:
    """Where each entry stands in `indices`, or -1 where the matrix lacks it."""
    found = np.full(len(rows), -1, np.int64)
    for pair in range(len(rows)):
        if not 0 <= rows[pair] < len(indptr) - 1:
            continue
        low, end = indptr[rows[pair]], indptr[rows[pair] + 1]
        high = end
        while low < high:
            middle = (low + high) >> 1
            if indices[middle] < columns[pair]:
                low = middle + 1
            else:
                high = middle
        if low < end and indices[low] == columns[pair]:
            found[pair] = low
    return found
