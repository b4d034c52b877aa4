"""Estimates of a large Laplacian's sorted eigenvalues, by the kernel polynomial method.

Random probes estimate the spectrum's Chebyshev moments, which Jackson's kernel turns into a
smooth distribution (Weiße, Wellein, Alvermann and Fehske 2006). Its quantiles are the estimates.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from gofreport.arrays import Bools, Floats, Ints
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

    def laplacian(self, indptr: Ints, indices: Ints, included: Bools) -> Floats:
        """The spectrum of D − A on the included components.

        Smoothing alone would smear the few large eigenvalues, which weigh most. They lie close
        to the largest degrees, so the degrees are smoothed alike, and only the gap between the
        two smoothed curves is added to the true degrees.
        """
        degrees = np.diff(indptr)
        half = _laplacian_bound(indptr, indices) / 2
        weights = np.full(len(degrees), 1 / half)
        moments = self._moments(
            indptr, indices, included, degrees / half - 1, weights, degrees > -1
        )
        degrees = np.sort(degrees[included])
        values, repeats = np.unique(degrees, return_counts=True)
        angles = np.outer(np.arange(self.moments), np.arccos(values / half - 1))
        gap = _quantiles(moments) - _quantiles(np.cos(angles) @ repeats)
        return degrees + half * gap

    def normalised(self, indptr: Ints, indices: Ints, included: Bools) -> Floats:
        """The spectrum of the normalised Laplacian, through the similar matrix I − D⁻¹A."""
        degrees = np.maximum(np.diff(indptr), 1)
        diagonal = np.zeros(len(degrees))
        return 1 + _quantiles(
            self._moments(indptr, indices, included, diagonal, 1 / degrees, degrees)
        )

    def _moments(
        self,
        indptr: Ints,
        indices: Ints,
        included: Bools,
        diagonal: Floats,
        weights: Floats,
        masses: Ints,
    ) -> Floats:
        nodes = np.flatnonzero(included)
        # Rows of one length in a run let the processor foresee where each ends.
        nodes = nodes[np.argsort(np.diff(indptr)[nodes], kind="stable")]
        arrays = (np.asarray(array, np.float32) for array in (diagonal, weights, masses))
        arguments = indptr, indices, nodes, *arrays, self.moments
        blocks = _signs(self.seed, len(included), self.probes // BLOCK)
        moments = sum(_block_moments(*arguments, signs) for signs in blocks) / self.probes
        moments[0] = len(nodes)
        return moments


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
    for node in nodes:
        size = 1 / np.sqrt(masses[node])
        for probe in range(BLOCK):
            current[BLOCK * node + probe] = size * (2 * (signs[node] >> probe & 1) - 1)
    moments = np.zeros(count + 1)
    moments[0] = BLOCK * len(nodes)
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
