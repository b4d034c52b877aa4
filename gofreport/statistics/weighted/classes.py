"""Classes of weights or strengths, which stay few however widely these range.

The bounds lie on a fixed lattice of round numbers. The observed values choose only how fine it is
and where it stops, which is well beyond them, so the network gains no class that suits it alone.
"""

import math
from dataclasses import dataclass

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import kernel
from gofreport.results.structure import Span

MOST_CLASSES, MOST_TAIL_POINTS = 20, 40
MARGIN = 12  # classes beyond the observed values, on each side
_STEPS_A_DECADE = (*(3 * 2**power for power in range(7, -1, -1)), *(2.0**-k for k in range(7)))


@dataclass(frozen=True, eq=False)
class WeightClasses:
    """By absolute value, with zero apart. The first and the last class are open."""

    bounds: Floats  # the least of each class
    whole: bool
    signed: bool  # if not, any negative values share one class, which comes last

    @classmethod
    def around(cls, values: Floats, most: int) -> "WeightClasses":
        """The finest with which `values` span at most so many classes."""
        sizes = abs(values[values != 0]) if values.any() else np.ones(1)
        whole, signed = bool((sizes % 1 == 0).all()), bool((values < 0).any())
        # Signed values may come as near to zero as they like.
        low, high = np.median(sizes) / 4 if signed else sizes.min(), sizes.max()
        for steps in _STEPS_A_DECADE:
            lattice = _lattice(steps, low, high, whole)
            first, last = (lattice.searchsorted([low, high], "right") - 1).clip(0)
            if (last - first + 1) * (1 + signed) <= most:
                break
        below = 1 if signed else MARGIN
        return cls(lattice[max(first - below, 0) : last + MARGIN + 1], whole, signed)

    def count(self, values: Floats, total: int) -> Ints:
        """Of `total` things, of which those that have no entry in `values` are 0."""
        below, above = _count(values, self.bounds)
        zeros = total - below.sum() - above.sum()
        if self.signed:
            return np.concatenate([below[::-1], [zeros], above])
        return np.concatenate([[zeros], above, [below.sum()]])

    def at_least(self, values: Floats) -> Ints:
        """How many values reach each bound."""
        return _count(values[values >= self.bounds[0]], self.bounds)[1][::-1].cumsum()[::-1]

    @property
    def x(self) -> list[float | str]:
        """Each class is named by its end that is nearer to zero."""
        ends = [int(end) if self.whole else end for end in self.bounds.tolist()]
        return [*(-end for end in ends[::-1]), 0, *ends] if self.signed else [0, *ends, "negative"]

    @property
    def spans(self) -> list[Span]:
        bounds = self.bounds.tolist()
        ends = [*(bound - self.whole for bound in bounds[1:]), None]
        above: list[Span] = list(zip([int(self.whole), *bounds[1:]], ends, strict=True))
        if not self.signed:
            return [(0, 0), *above, (None, 0)]
        return [*((high and -high, low and -low) for low, high in above[::-1]), (0, 0), *above]


def _lattice(steps: float, low: float, high: float, whole: bool) -> Floats:
    """Rounded powers of ten, with a margin around `low` and `high`."""
    first = math.floor(steps * math.log10(low)) - MARGIN - 1
    last = math.ceil(steps * math.log10(high + whole * MARGIN)) + MARGIN + 1
    powers = np.arange(first, last + 1) / steps
    if len(powers) > 4000:  # far too fine, and only its length matters
        return np.geomspace(low, high, 4000)
    digits = 1 if steps <= 3 else 2 if steps <= 24 else 3
    rounded = np.array([float(f"{each:.{digits}g}") for each in 10.0 ** powers.clip(-307, 308)])
    return np.unique(np.ceil(rounded) if whole else rounded)


@kernel
def _count(values: Floats, bounds: Floats) -> Ints:
    """The negative values by class, and the positive ones."""
    counts = np.zeros((2, len(bounds)), np.int64)
    for value in values:
        place, left, size = 0, len(bounds), abs(value)
        while left > 1:
            half = left >> 1
            place += half * (bounds[place + half] <= size)
            left -= half
        counts[int(value > 0), place] += value != 0
    return counts
