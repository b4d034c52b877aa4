"""Estimates of a large Laplacian's sorted eigenvalues, by the kernel polynomial method.

Random probes estimate the spectrum's Chebyshev moments, which Jackson's kernel turns into a
smooth distribution (Weiße, Wellein, Alvermann and Fehske 2006). Its quantiles are the estimates.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from gofreport.arrays import Floats, Ints
from gofreport.compiled import kernel
from gofreport.statistics.lanes import aligned_zeros, load, splat, store, total

BLOCK = 16  # probes in one pass: a node's values fill one cache line


@dataclass(frozen=True)
class Probing:
    seed: int
    probes: int = BLOCK
    moments: int = 64

    @property
    def note(self) -> str:
        return (
            f"Eigenvalues are estimated from {self.moments} Chebyshev moments with {self.probes} "
            "random probes, the same for every network."
        )

    def laplacian(self, indptr: Ints, indices: Ints, labels: Ints) -> Floats:
        """The spectrum of D − A on the components labelled 0, 1, …; the rest are labelled −1.

        Smoothing alone would smear the few large eigenvalues, which weigh most. They lie close
        to the largest degrees, so the degrees are smoothed alike, and only the gap between the
        two smoothed curves is added to the true degrees.
        """
        degrees = np.diff(indptr)
        half, ones = _laplacian_bound(indptr, indices) / 2, np.ones(len(degrees))
        moments = self._moments(indptr, indices, labels, degrees / half - 1, ones / half, ones)
        degrees = np.sort(degrees[labels >= 0])
        values, repeats = np.unique(degrees, return_counts=True)
        angles = np.outer(np.arange(self.moments), np.arccos(values / half - 1))
        return degrees + half * (_quantiles(moments) - _quantiles(np.cos(angles) @ repeats))

    def normalised(self, indptr: Ints, indices: Ints, labels: Ints) -> Floats:
        """The same for the normalised Laplacian, through the similar matrix I − D⁻¹A."""
        degrees, zeros = np.maximum(np.diff(indptr), 1.0), np.zeros(len(labels))
        return 1 + _quantiles(self._moments(indptr, indices, labels, zeros, 1 / degrees, degrees))

    def _moments(self, indptr: Ints, indices: Ints, labels: Ints, *terms: Floats) -> Floats:
        nodes, count = np.flatnonzero(labels >= 0), labels.max() + 1
        # Rows of one length in a run let the processor foresee where each ends.
        nodes = nodes[np.argsort(np.diff(indptr)[nodes].astype(np.uint16), kind="stable")]
        arguments = indptr, indices, nodes, labels, *(term.astype(np.float32) for term in terms)
        blocks = _signs(self.seed, len(labels), self.probes // BLOCK)
        moments = np.sum([_block_moments(*arguments, self.moments, signs) for signs in blocks], 0)
        # The probes leave out each component's eigenvalue of 0, which is known, and maps to −1.
        moments *= (len(nodes) - count) / moments[0]
        return moments + count * (-1) ** np.arange(self.moments)


@lru_cache(maxsize=4)
def _signs(seed: int, size: int, blocks: int) -> Ints:
    return np.random.default_rng(seed).integers(2**BLOCK, size=(blocks, size))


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
def _laplacian_bound(indptr: Ints, indices: Ints) -> float:
    """No eigenvalue exceeds the largest sum of a degree and its neighbours' mean degree."""
    bound = 0.0
    for node in range(len(indptr) - 1):
        degree, around = indptr[node + 1] - indptr[node], 0
        for entry in range(indptr[node], indptr[node + 1]):
            around += indptr[indices[entry] + 1] - indptr[indices[entry]]
        bound = max(bound, degree + around / max(degree, 1))
    return 1.001 * bound


@kernel
def _block_moments(
    indptr: Ints,
    indices: Ints,
    nodes: Ints,
    labels: Ints,
    diagonal: Floats,
    weights: Floats,
    masses: Floats,
    count: int,
    signs: Ints,
) -> Floats:
    """Moments of `diagonal` − `weights` A, which is symmetric under the inner product `masses`.

    Each product with the matrix gives two moments, as T(2k) = 2 T(k)² − 1.
    """
    current = aligned_zeros(BLOCK * len(signs), np.float32)
    earlier = aligned_zeros(BLOCK * len(signs), np.float32)
    sums = aligned_zeros(BLOCK * (labels.max() + 1), np.float32)
    volumes, moments = np.zeros(len(sums) // BLOCK), np.zeros(count + 1)
    for node in nodes:
        size, label = 1 / np.sqrt(masses[node]), labels[node]
        for probe in range(BLOCK):
            current[BLOCK * node + probe] = size * (2 * (signs[node] >> probe & 1) - 1)
        weighted = splat(masses[node]) * load(current, BLOCK * node)
        store(sums, BLOCK * label, load(sums, BLOCK * label) + weighted)
        volumes[label] += masses[node]
    for node in nodes:
        mean = load(sums, BLOCK * labels[node]) / splat(np.float32(volumes[labels[node]]))
        centred = load(current, BLOCK * node) - mean
        store(current, BLOCK * node, centred)
        moments[0] += masses[node] * total(centred * centred)
    for step in range(count // 2):
        factor, crossed, squared = splat(np.float32(2 if step else 1)), 0.0, 0.0
        for node in nodes:
            around = splat(np.float32(0))
            for entry in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
                around = around + load(current, BLOCK * np.uint32(indices[entry]))
            own = load(current, BLOCK * node)
            product = splat(diagonal[node]) * own - splat(weights[node]) * around
            following = factor * product - load(earlier, BLOCK * node)
            store(earlier, BLOCK * node, following)
            crossed += masses[node] * total(following * own)
            squared += masses[node] * total(following * following)
        moments[2 * step + 1] = 2 * crossed - moments[1] if step else crossed
        moments[2 * step + 2] = 2 * squared - moments[0]
        current, earlier = earlier, current
    return moments[:count]
