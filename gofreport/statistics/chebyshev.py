"""Estimates of a large Laplacian's sorted eigenvalues, by the kernel polynomial method.

Random probes estimate the spectrum's Chebyshev moments, which Jackson's kernel turns into a
smooth distribution (Weiße, Wellein, Alvermann and Fehske 2006). Its quantiles are the estimates.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from gofreport.arrays import Floats, Ints, Pairs
from gofreport.compiled import inlined, kernel
from gofreport.network import Network
from gofreport.statistics.lanes import LANES, aligned_zeros, load, splat, store, total
from gofreport.statistics.ranking import by_degree

_BAND_BITS = 13
MOST_UNBANDED = 1 << _BAND_BITS  # nodes


@dataclass(frozen=True)
class Probing:
    seed: int
    probes: int  # a multiple of the lanes, which each carry one
    moments: int = 64

    @property
    def note(self) -> str:
        return (
            f"Eigenvalues are estimated from {self.moments} Chebyshev moments with {self.probes} "
            "random probes, the same for every network."
        )

    def laplacian(self, network: Network, labels: Ints) -> Floats:
        """The spectrum of D − A on the components labelled 0, 1, …; the rest are labelled −1.

        Smoothing alone would smear the few large eigenvalues, which weigh most. They lie close
        to the largest degrees, so the degrees are smoothed alike, and only the gap between the
        two smoothed curves is added to the true degrees.
        """
        indptr, indices, order = network.derived(by_degree)
        degrees, ones = np.diff(indptr), np.ones(network.size)
        half = _laplacian_bound(indptr, indices, degrees.astype(np.int32)) / 2
        moments = self._moments(network, labels, degrees / half - 1, ones / half, ones)
        degrees = degrees[labels[order] >= 0]
        values, repeats = np.unique(degrees, return_counts=True)
        angles = np.outer(np.arange(self.moments), np.arccos(values / half - 1))
        return degrees + half * (_quantiles(moments) - _quantiles(np.cos(angles) @ repeats))

    def normalised(self, network: Network, labels: Ints) -> Floats:
        """The same for the normalised Laplacian, through the similar matrix I − D⁻¹A."""
        degrees = np.maximum(np.diff(network.derived(by_degree)[0]), 1.0)
        return 1 + _quantiles(self._moments(network, labels, 0 * degrees, 1 / degrees, degrees))

    def _moments(self, network: Network, labels: Ints, *terms: Floats) -> Floats:
        indptr, indices, order = network.derived(by_degree)
        labels = labels[order]
        nodes, count = np.flatnonzero(labels >= 0), labels.max() + 1
        singles = (term.astype(np.float32) for term in terms)
        entries = indptr, indices, *network.derived(_banded)
        arguments = *entries, nodes, labels, count, *singles, self.moments
        blocks = _signs(self.seed, network.size, self.probes // LANES)
        moments = np.sum([_block_moments(*arguments, signs[order]) for signs in blocks], 0)
        # The probes leave out each component's eigenvalue of 0, which is known, and maps to −1.
        moments *= (len(nodes) - count) / moments[0]
        return moments + count * (-1) ** np.arange(self.moments)


@lru_cache(maxsize=4)
def _signs(seed: int, size: int, blocks: int) -> Ints:
    return np.random.default_rng(seed).integers(2**LANES, size=(blocks, size))


@cache
def _integrator(count: int) -> tuple[Floats, Floats]:
    """Points on [−1, 1], and the matrix from moments to the smoothed mass below each."""
    angles, orders = np.linspace(np.pi, 0, 16 * count), np.arange(1, count)
    unit = np.pi / (count + 1)
    jackson = (count + 1 - orders) * np.cos(unit * orders) + np.sin(unit * orders) / np.tan(unit)
    waves = -2 * np.sin(np.outer(angles, orders)) / orders * jackson / (count + 1)
    return np.cos(angles), np.column_stack([np.pi - angles, waves]) / np.pi


def _quantiles(moments: Floats) -> Floats:
    points, integrator = _integrator(len(moments))
    below = np.maximum.accumulate(integrator @ moments)
    return np.interp(np.arange(round(moments[0])) + 0.5, below, points)


@kernel
def _laplacian_bound(indptr: Ints, indices: Ints, degrees: Ints) -> float:
    """No eigenvalue exceeds the largest sum of a degree and its neighbours' mean degree."""
    bound = 0.0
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
    diagonal: Floats,
    weights: Floats,
    masses: Floats,
    count: int,
    signs: Ints,
) -> Floats:
    """Moments of `diagonal` − `weights` A, which is symmetric under the inner product `masses`.

    Each product with the matrix gives two moments, as T(2k) = 2 T(k)² − 1.
    """
    current = aligned_zeros(LANES * len(signs), np.float32)
    earlier = aligned_zeros(LANES * len(signs), np.float32)
    sums = aligned_zeros(LANES * components, np.float32)
    volumes, moments = np.zeros(components), np.zeros(count + 1)
    for node in nodes:
        size, label = 1 / np.sqrt(masses[node]), labels[node]
        for probe in range(LANES):
            current[LANES * node + probe] = size * (2 * (signs[node] >> probe & 1) - 1)
        weighted = splat(masses[node]) * load(current, LANES * node)
        store(sums, LANES * label, load(sums, LANES * label) + weighted)
        volumes[label] += masses[node]
    for node in nodes:
        mean = load(sums, LANES * labels[node]) / splat(np.float32(volumes[labels[node]]))
        centred = load(current, LANES * node) - mean
        store(current, LANES * node, centred)
        moments[0] += masses[node] * total(centred * centred)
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
            product = splat(diagonal[node]) * own - splat(weights[node]) * summed
            following = factor * product - load(earlier, LANES * node)
            store(earlier, LANES * node, following)
            crossed += masses[node] * total(following * own)
            squared += masses[node] * total(following * following)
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
