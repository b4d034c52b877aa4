"""Estimates of a large Laplacian's sorted eigenvalues, by the kernel polynomial method.

Random probes estimate the spectrum's Chebyshev moments, which Jackson's kernel turns into a
smooth distribution (Weiße, Wellein, Alvermann and Fehske 2006). Its quantiles are the estimates.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from gofreport.core.arrays import Floats, Ints, Pairs
from gofreport.core.kernels import inlined, kernel
from gofreport.core.network import Network
from gofreport.core.simd import LANES, aligned_zeros, load, splat, store, total
from gofreport.statistics.degree_order import by_degree

_BAND_BITS = 13
MOST_UNBANDED = 1 << _BAND_BITS  # nodes
DIAGONAL, WEIGHT, MASS = range(3)  # the columns of `terms`, which has a row for each node


class Parts(NamedTuple):
    """Some components of a network, in the numbers that `by_degree` gives its nodes."""

    nodes: Ints  # in rising order
    labels: Ints  # each node's component from 0, or −1 for the rest
    components: int


@dataclass(frozen=True)
class Probing:
    seed: int
    probes: int  # a multiple of the lanes, which each carry one
    moments: int = 64

    @property
    def note(self) -> str:
        return (
            f"Eigenvalues are estimated from {self.moments} moments with {self.probes} "
            "random probes, the same for every network."
        )

    def laplacian(self, network: Network, parts: Parts) -> Floats:
        """The spectrum of D − A on `parts`.

        Smoothing alone would smear the few large eigenvalues, which weigh most. They lie close
        to the largest degrees, so the degrees are smoothed alike, and only the gap between the
        two smoothed curves is added to the true degrees.
        """
        indptr, indices, _ = network.derived(by_degree)
        half = _laplacian_bound(indptr, indices) / 2
        degrees, of_degrees = _degree_moments(indptr, parts.nodes, half, self.moments)
        smoothed = self._smoothed(network, parts, _laplacian_terms(indptr, half))
        return degrees + half * (smoothed - smoothed_eigenvalues(of_degrees))

    def normalised(self, network: Network, parts: Parts) -> Floats:
        """The same for the normalised Laplacian, through the similar matrix I − D⁻¹A."""
        return 1 + self._smoothed(network, parts, _normalised_terms(network.derived(by_degree)[0]))

    def _smoothed(self, network: Network, parts: Parts, terms: Floats) -> Floats:
        indptr, indices, order = network.derived(by_degree)
        arguments = indptr, indices, *network.derived(_banded), *parts, terms, order
        moments = np.zeros(self.moments)
        for signs in probe_signs(self.seed, network.size, self.probes // LANES):
            moments += _block_moments(*arguments, signs, self.moments)
        # The probes leave out each component's eigenvalue of 0, which is known, and maps to −1.
        moments *= (len(parts.nodes) - parts.components) / moments[0]
        moments[::2] += parts.components
        moments[1::2] -= parts.components
        return smoothed_eigenvalues(moments)


def smoothed_eigenvalues(moments: Floats) -> Floats:
    """On [−1, 1], as many as the first moment says."""
    return _quantiles(moments, *_integrator(len(moments)))


@lru_cache(maxsize=4)
def probe_signs(seed: int, size: int, blocks: int) -> Ints:
    return np.random.default_rng(seed).integers(2**LANES, size=(blocks, size))


@cache
def _integrator(count: int) -> tuple[Floats, Floats]:
    """Points on [−1, 1], and the matrix from moments to the smoothed mass below each."""
    angles, orders = np.linspace(np.pi, 0, 16 * count), np.arange(1, count)
    unit = np.pi / (count + 1)
    jackson = (count + 1 - orders) * np.cos(unit * orders) + np.sin(unit * orders) / np.tan(unit)
    waves = -2 * np.sin(np.outer(angles, orders)) / orders * jackson / (count + 1)
    return np.cos(angles), np.column_stack([np.pi - angles, waves]) / np.pi


@kernel(fastmath={"reassoc", "contract"})
def _quantiles(moments: Floats, points: Floats, integrator: Floats) -> Floats:
    """Where the smoothed mass passes ½, 1½, and so on."""
    values, found, before = np.ones(round(moments[0])), 0, 0.0
    for point in range(1, len(points)):
        below = 0.0
        for order in range(len(moments)):
            below += integrator[point, order] * moments[order]
        while found < len(values) and found + 0.5 < below:
            share = (found + 0.5 - before) / (below - before)
            values[found] = points[point - 1] + share * (points[point] - points[point - 1])
            found += 1
        before = max(before, below)
    return values


@kernel
def _degree_moments(indptr: Ints, nodes: Ints, half: float, count: int) -> tuple[Floats, Floats]:
    """The nodes' degrees, which come in runs, and their moments on the Laplacian's scale."""
    degrees, moments, run = np.empty(len(nodes)), np.zeros(count), 0
    for place in range(len(nodes)):
        degrees[place] = indptr[nodes[place] + 1] - indptr[nodes[place]]
    for place in range(len(nodes)):
        run += 1
        if place + 1 == len(nodes) or degrees[place + 1] != degrees[place]:
            scaled = degrees[place] / half - 1
            current, earlier = 1.0, scaled
            for order in range(count):
                moments[order] += run * current
                current, earlier = 2 * scaled * current - earlier, current
            run = 0
    return degrees, moments


@kernel
def _laplacian_terms(indptr: Ints, half: float) -> Floats:
    terms = np.ones((len(indptr) - 1, 3), np.float32)
    for node in range(len(terms)):
        terms[node, DIAGONAL] = (indptr[node + 1] - indptr[node]) / half - 1
        terms[node, WEIGHT] = 1 / half
    return terms


@kernel
def _normalised_terms(indptr: Ints) -> Floats:
    terms = np.zeros((len(indptr) - 1, 3), np.float32)
    for node in range(len(terms)):
        degree = max(indptr[node + 1] - indptr[node], 1)
        terms[node, WEIGHT], terms[node, MASS] = 1 / degree, degree
    return terms


@kernel
def _laplacian_bound(indptr: Ints, indices: Ints) -> float:
    """No eigenvalue exceeds the largest sum of a degree and its neighbours' mean degree."""
    bound, degrees = 0.0, np.empty(len(indptr) - 1, np.int32)
    for node in range(len(degrees)):
        degrees[node] = indptr[node + 1] - indptr[node]
    for node in range(len(degrees)):
        degree, around = degrees[node], 0
        for entry in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            around += degrees[np.uint32(indices[entry])]
        bound = max(bound, degree + around / max(degree, 1))
    return 1.001 * bound


def _banded(network: Network) -> Pairs:
    """Empty where the whole network fits the cache."""
    if network.size <= MOST_UNBANDED:
        return np.empty(0, np.int32), np.empty(0, np.int32)
    return _split_into_bands(*network.derived(by_degree)[:2])


@kernel
def _split_into_bands(indptr: Ints, indices: Ints) -> Pairs:
    """A symmetric matrix's entries, in bands of rows and by column within each.

    A product then writes to one band at a time, which fits the cache, and reads in order.
    """
    free = indptr[:: 1 << _BAND_BITS].copy()
    rows, columns = np.empty(len(indices), np.int32), np.empty(len(indices), np.int32)
    for column in range(len(indptr) - 1):
        for row in indices[indptr[column] : indptr[column + 1]]:
            band = row >> _BAND_BITS
            rows[free[band]], columns[free[band]] = row, column
            free[band] += 1
    return rows, columns


@kernel
def _block_moments(
    indptr: Ints,
    indices: Ints,
    rows: Ints,
    columns: Ints,
    nodes: Ints,
    labels: Ints,
    components: int,
    terms: Floats,
    order: Ints,
    signs: Ints,
    count: int,
) -> Floats:
    """Moments of diagonal − weight × A, which is symmetric under the masses' inner product.

    Each product with the matrix gives two moments, as T(2k) = 2 T(k)² − 1.
    """
    current = aligned_zeros(LANES * len(signs), np.float32)
    earlier = aligned_zeros(LANES * len(signs), np.float32)
    sums = aligned_zeros(LANES * components, np.float32)
    volumes, moments = np.zeros(components), np.zeros(count + 1)
    for node in nodes:
        size, label = 1 / np.sqrt(terms[node, MASS]), labels[node]
        for probe in range(LANES):
            current[LANES * node + probe] = size * (2 * (signs[order[node]] >> probe & 1) - 1)
        weighted = splat(terms[node, MASS]) * load(current, LANES * node)
        store(sums, LANES * label, load(sums, LANES * label) + weighted)
        volumes[label] += terms[node, MASS]
    for node in nodes:
        mean = load(sums, LANES * labels[node]) / splat(np.float32(volumes[labels[node]]))
        centred = load(current, LANES * node) - mean
        store(current, LANES * node, centred)
        moments[0] += terms[node, MASS] * total(centred * centred)
    around, zero = aligned_zeros(LANES * len(signs), np.float32), splat(np.float32(0))
    for step in range(count // 2):
        factor, crossed, squared = splat(np.float32(2 if step else 1)), 0.0, 0.0
        for entry in range(len(rows)):
            row, column = LANES * rows[entry], LANES * columns[entry]
            store(around, row, load(around, row) + load(current, column))
        for place in range(len(nodes)):
            node = np.uint32(nodes[place])
            if len(rows):
                summed = load(around, LANES * node)
                store(around, LANES * node, zero)
            else:
                summed = _sum_around(indptr, indices, current, node)
            own = load(current, LANES * node)
            product = splat(terms[node, DIAGONAL]) * own - splat(terms[node, WEIGHT]) * summed
            following = factor * product - load(earlier, LANES * node)
            store(earlier, LANES * node, following)
            crossed += terms[node, MASS] * total(following * own)
            squared += terms[node, MASS] * total(following * following)
        moments[2 * step + 1] = 2 * crossed - moments[1] if step else crossed
        moments[2 * step + 2] = 2 * squared - moments[0]
        current, earlier = earlier, current
    return moments[:count]


@inlined
def _sum_around(indptr: Ints, indices: Ints, values: Floats, node: int) -> Any:
    """In two running sums, so that an addition need not wait for the one before it."""
    even = odd = splat(np.float32(0))
    entry, end = indptr[node], indptr[node + 1]
    while entry + 1 < end:
        even = even + load(values, LANES * indices[np.uint64(entry)])
        odd = odd + load(values, LANES * indices[np.uint64(entry + 1)])
        entry += 2
    if entry < end:
        even = even + load(values, LANES * indices[np.uint64(entry)])
    return even + odd
