"""The spectrum of the normalised Laplacian of the weights, with direction ignored.

Strengths are of absolute weights, so it lies between 0 and 2 for signed ones too.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import kernel
from gofreport.core.network import Network
from gofreport.core.simd import LANES, aligned_zeros, load, splat, store, total
from gofreport.statistics.definition import Setting, Statistic, labelled
from gofreport.statistics.spectral.eigenvalues import RESOLUTION
from gofreport.statistics.spectral.moments import Probing, probe_signs, smoothed_eigenvalues
from gofreport.statistics.spectral.spectra import probing_for, shown_ranks

MOMENTS = 32


def statistics(setting: Setting) -> Iterator[Statistic]:
    size, probing = setting.network.size, probing_for(setting)
    probing = probing and replace(probing, probes=LANES, moments=MOMENTS)
    ranks = shown_ranks(size)
    yield Statistic(
        name="weighted_spectrum",
        title="Weighted spectrum",
        meaning="The sorted eigenvalues of the normalised Laplacian of the weights, in which small "
        "values mark groups with little weight to the rest.",
        topic="weighted spectrum",
        shape="curve",
        x_label="Rank, from the smallest",
        y_label="Eigenvalue",
        compute=partial(_curve, probing, ranks / max(size - 1, 1)),
        axis=labelled((ranks + 1).tolist()),
        counts=False,
        limits=(0, 2),
        accuracy=1e-6 if probing else 1e-9,
        approximation=probing.note if probing else None,
        estimated=probing is not None,
        needs_weights=True,
    )


def _curve(probing: Probing | None, quantiles: Floats, network: Network, _: object) -> Floats:
    size, (tails, heads) = network.size, network.edges
    entries, linked = _normalised(size, tails, heads, network.edge_weights)
    if probing:
        signs = probe_signs(probing.seed, size, 1)[0]
        values = np.zeros(size)
        if linked.any():
            moments = _moments(tails, heads, entries, linked, signs, probing.moments)
            values[size - linked.sum() :] = 1 + smoothed_eigenvalues(moments / LANES)
    else:
        matrix = np.diag(linked / 2)
        matrix[tails, heads] = entries
        values = abs(np.linalg.eigvalsh(matrix + matrix.T) / RESOLUTION).round() * RESOLUTION
    return values[(quantiles * (size - 1)).round().astype(np.int64)]


@kernel
def _normalised(size: int, tails: Ints, heads: Ints, weights: Floats) -> tuple[Floats, Ints]:
    """What each tie adds to its two entries, and 1 for each node that has a tie."""
    strengths, entries = np.zeros(size), np.empty(len(tails))
    for tie in range(len(tails)):
        strengths[tails[tie]] += abs(weights[tie])
        strengths[heads[tie]] += abs(weights[tie])
    roots = np.sqrt(strengths)
    for tie in range(len(tails)):
        entries[tie] = -weights[tie] / roots[tails[tie]] / roots[heads[tie]]
    return entries, (strengths > 0).astype(np.int64)


@kernel
def _moments(
    tails: Ints, heads: Ints, entries: Floats, linked: Ints, signs: Ints, count: int
) -> Floats:
    """Chebyshev moments, summed over the probes. Each product with the matrix gives two."""
    size, moments = len(linked), np.zeros(count + 1)
    current = aligned_zeros(LANES * size, np.float32)
    following = aligned_zeros(LANES * size, np.float32)
    for node in range(size):
        for probe in range(LANES):
            current[LANES * node + probe] = linked[node] * (2 * (signs[node] >> probe & 1) - 1)
    moments[0] = LANES * linked.sum()
    for step in range(count // 2):
        for tie in range(len(tails)):
            tail, head = LANES * tails[tie], LANES * heads[tie]
            entry = splat(np.float32((2 if step else 1) * entries[tie]))
            store(following, tail, load(following, tail) + entry * load(current, head))
            store(following, head, load(following, head) + entry * load(current, tail))
        crossed = squared = 0.0
        for place in range(0, LANES * size, LANES):
            own, new = load(current, place), load(following, place)
            crossed += total(new * own)
            squared += total(new * new)
            store(current, place, splat(np.float32(0)) - own)
        moments[2 * step + 1] = 2 * crossed - moments[1] if step else crossed
        moments[2 * step + 2] = 2 * squared - moments[0]
        current, following = following, current
    return moments[:count]
