"""The global envelope test by extreme rank length (Myllymäki et al. 2017), over many statistics.

Row 0 of every array is the observed network, and the other rows are its replicates.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gofreport.core.arrays import Floats, Ints, levels_of

GROSS = 1.0
SAME_EXCESS = 1e-4  # as a share of it


@dataclass(frozen=True)
class Ranking:
    """How extreme each network's curve of one statistic is."""

    places: Ints  # the number of curves at least as extreme, itself included
    excess: Floats  # where it is gross, and otherwise 0
    varies: bool


@dataclass(frozen=True)
class GlobalTest:
    p_values: Floats  # of each network
    adjusted: dict[str, float]  # the observed network's, for each statistic


def rank_curves(curves: Floats, counts: bool, accuracy: float = 0) -> Ranking:
    """`accuracy` is as in `Statistic`."""
    total, points = len(curves), curves[:, np.isfinite(curves).all(axis=0)]
    noise = noise_in(points, counts, accuracy)
    varies = np.ptp(points, axis=0) > noise
    if not varies.any():
        return Ranking(np.full(total, total), np.zeros(total), False)
    varying, noise = points[:, varies], noise[varies]
    doubled = np.column_stack(list(map(_doubled_ranks, varying.T, noise)))
    depths = np.minimum(doubled, 2 * (total + 1) - doubled)
    excess = _excess(varying, noise, counts, points.shape[1])
    return Ranking(_places(np.sort(depths, axis=1)), np.where(excess > GROSS, excess, 0), True)


def noise_in(curves: Floats, counts: bool, accuracy: float) -> Floats:
    """At each point, the gap up to which two values may differ by arithmetic alone."""
    sizes = abs(curves).max(axis=0)
    if counts:
        return np.maximum(1e-14 * sizes, 1e-6)
    return np.maximum(1e-9 * sizes, max(accuracy, 1e-13) * sizes.max(initial=0))


def combine(rankings: Mapping[str, Ranking], total: int) -> GlobalTest:
    """Networks with a gross curve come first, and then the order is that of their p-values."""
    if not rankings:
        return GlobalTest(np.ones(total), {})
    places = np.column_stack([ranking.places for ranking in rankings.values()])
    excess = np.log1p(np.column_stack([ranking.excess for ranking in rankings.values()]))
    # Summed, so that one replicate's freak cannot outrank a network that is gross in many ways.
    own = levels_of(excess[0], SAME_EXCESS)
    sums = np.concatenate([excess.sum(axis=1), (own[:, None] >= own) @ excess[0], [0]])
    worst, sizes = np.split(levels_of(sums, SAME_EXCESS)[:-1], [total])
    ordered = np.sort(places, axis=1)
    p_values = _places(np.column_stack([worst.max() - worst, ordered])) / total
    adjusted = {}
    for column, name in enumerate(rankings):
        # The observed network's p-value, had the statistics that beat this one been ordinary.
        size, place = sizes[column], places[0, column]
        rest = ordered[0] if size else ordered[0][ordered[0] >= place]
        key = np.pad(rest, (0, len(rankings) - len(rest)), constant_values=total)
        first_difference = (ordered != key).argmax(axis=1)
        as_extreme = ordered[np.arange(total), first_difference] <= key[first_difference]
        adjusted[name] = float(np.mean((worst > size) | ((worst == size) & as_extreme)))
    return GlobalTest(p_values, adjusted)


def _doubled_ranks(values: Floats, noise: float) -> Ints:
    """Twice the mid-ranks, where a value ties with all that are within `noise` of it.

    Rounding would part equal values that straddle a boundary, and merging neighbours would chain
    a dense sample into one tie.
    """
    order = np.argsort(values)
    ordered, ranks = values[order], np.empty(len(values), np.int64)
    ranks[order] = ordered.searchsorted(ordered - noise)
    ranks[order] += ordered.searchsorted(ordered + noise, "right") + 1
    return ranks


def _places(keys: Ints) -> Ints:
    """For each row, the number of rows that do not come after it in dictionary order."""
    # Big-endian bytes sort as the numbers do, in one pass however long the rows are.
    rows = np.ascontiguousarray(keys, ">u4").view(f"V{4 * keys.shape[1]}").ravel()
    _, group, sizes = np.unique(rows, return_inverse=True, return_counts=True)
    return np.cumsum(sizes)[group]


def _excess(curves: Floats, noise: Floats, counts: bool, length: int) -> Floats:
    """Each curve's largest distance beyond all others, over their range there plus a unit."""
    ordered = np.sort(curves, axis=0)
    lowest = np.where(curves == ordered[0], ordered[1], ordered[0])
    highest = np.where(curves == ordered[-1], ordered[-2], ordered[-1])
    spread, beyond = highest - lowest, np.maximum(curves - highest, lowest - curves)
    spread = np.where(spread > noise, spread, 0)
    unit = 1 if counts else spread.sum(axis=1, keepdims=True) / length if length > 1 else 0
    return ((beyond - noise) / np.maximum(spread + unit, noise)).max(axis=1)
