"""The paths that each tie closes: of two steps, or of three in a bipartite network."""

from typing import NamedTuple

import numpy as np

from gofreport.core import csr
from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import kernel
from gofreport.core.network import Network


class ClosedPaths(NamedTuple):
    unit: float  # of all weights here, so that no product overflows
    products: float  # of the weights of a path and of its tie, summed over all entries
    ties: Floats  # by their number of paths, from the fewest
    weights: Floats  # the absolute weight of those


def closed_paths(network: Network) -> ClosedPaths:
    unit = abs(network.arc_weights).max(initial=0) or 1
    sent = network.indptr, network.indices, network.arc_weights / unit
    if network.bipartite:
        products, counts = _four_cycles(*sent)
        tails, heads = network.arcs
        cycles = counts + counts[csr.places(network.indptr, network.indices, heads, tails)]
        ranks = np.unique(cycles[tails < heads], return_inverse=True)[1]
        sizes = np.bincount(ranks, abs(network.edge_weights) / unit).astype(float)
        return ClosedPaths(unit, 4 * products, np.bincount(ranks).astype(float), sizes)
    table = np.zeros((2, network.out_degrees.max(initial=0) + 1))
    if not network.directed:
        return ClosedPaths(unit, 2 * _scan_shorter(*sent, *sent, table), *table)
    received = *network.incoming, _transposed(*sent, network.incoming[0])
    products = _scan_shorter(*sent, *received, table) + _scan_shorter(*received, *sent, table)
    return ClosedPaths(unit, products, *table)


@kernel
def _transposed(indptr: Ints, indices: Ints, weights: Floats, in_indptr: Ints) -> Floats:
    moved, free = np.empty(len(weights)), in_indptr.copy()
    for entry in range(indptr[-1]):
        moved[free[indices[entry]]] = weights[entry]
        free[indices[entry]] += 1
    return moved


@kernel(fastmath={"reassoc"})
def _scan_shorter(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    far_indptr: Ints,
    far: Ints,
    far_weights: Floats,
    table: Floats,
) -> float:
    """Visits the ties whose far end has the shorter list, so that none scans a hub's."""
    marks, products = np.zeros(len(indptr) - 1), 0.0
    for node in range(len(marks)):
        first, last = indptr[node], indptr[node + 1]
        for near in range(first, last):
            marks[indices[near]] = weights[near]
        for near in range(first, last):
            other = indices[near]
            start, end = far_indptr[other], far_indptr[other + 1]
            if end - start < last - first + (other < node):
                shared, summed = 0, 0.0
                for entry in range(np.uint64(start), np.uint64(end)):
                    mark = marks[np.uint32(far[entry])]
                    shared += mark != 0
                    summed += mark * far_weights[entry]
                products += summed * weights[near]
                table[0, shared] += 1
                table[1, shared] += abs(weights[near])
        for near in range(first, last):
            marks[indices[near]] = 0
    return products


@kernel
def _four_cycles(indptr: Ints, indices: Ints, weights: Floats) -> tuple[float, Ints]:
    """Each cycle is found from its node of highest degree, and counted at one entry of each tie."""
    size = len(indptr) - 1
    rank = (indptr[1:] - indptr[:-1]) * size + np.arange(size)
    paths, sums = np.zeros(size, np.int64), np.zeros(size)
    cycles, products = np.zeros(len(indices), np.int64), 0.0
    touched = np.empty(size + 1, np.uint32)
    for top in range(size):
        found, limit = 0, rank[top]
        for near in range(indptr[top], indptr[top + 1]):
            middle = indices[near]
            if rank[middle] < limit:
                for entry in range(np.uint64(indptr[middle]), np.uint64(indptr[middle + 1])):
                    end = touched[found] = np.uint32(indices[entry])
                    lower = rank[end] < limit
                    product = lower * weights[near] * weights[entry]
                    products += product * sums[end]
                    sums[end] += product
                    found += lower & (paths[end] == 0)
                    paths[end] += lower
        for near in range(indptr[top], indptr[top + 1]):
            middle, through = indices[near], 0
            if rank[middle] < limit:
                for entry in range(np.uint64(indptr[middle]), np.uint64(indptr[middle + 1])):
                    others = max(paths[np.uint32(indices[entry])] - 1, 0)
                    cycles[entry] += others
                    through += others
                cycles[near] += through
        for end in touched[:found]:
            paths[end], sums[end] = 0, 0
    return products, cycles
