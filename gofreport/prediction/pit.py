"""The randomised probability integral transform of weights.

Its distribution is followed among all pairs, and among the ties, which a sparse network's zeros
would hide. One band holds for both curves at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats
from gofreport.prediction.scored import Scored, totals
from gofreport.results import TransformCurve
from gofreport.results.prediction import Among

LEVELS = np.array([0.5, 1, 2, *range(5, 100, 5), 98, 99, 99.5]) / 100
UNIFORM_DRAWS = 999
# Where few simulations measure what estimation does, their own error must not pass for a misfit.
MOST_TRUSTED = 5000


@dataclass(frozen=True, eq=False)
class Transforms:
    """The share at or below each of `LEVELS`: a row for all pairs, and a row for the ties."""

    shares: Floats
    sizes: Floats  # a column: the independent values that each row is worth

    @classmethod
    def of(cls, scored: Scored) -> "Transforms":
        assert scored.of_weights
        own, tied = scored.of_weights, scored.outcomes
        shares, sizes = [], []
        for values, stands_for in (
            (own.transforms, scored.weights),
            (own.given_tie[tied], scored.weights[tied]),
        ):
            counts = totals(LEVELS.searchsorted(values), stands_for, len(LEVELS) + 1).cumsum()
            shares.append(counts[:-1] / max(counts[-1], 1))
            sizes.append([counts[-1] ** 2 / max(stands_for @ stands_for, 1)])
        return cls(np.array(shares), np.array(sizes))


@dataclass(frozen=True, eq=False)
class TransformTest:
    """The largest gap from the expected shares, on a scale on which all levels vary alike."""

    expected: Floats
    sizes: Floats
    largest: Floats  # in each draw from the null

    @classmethod
    def as_given(cls, found: Transforms, rng: Generator) -> "TransformTest":
        """For forecasts in which nothing was estimated."""
        return cls._uniform(np.array([LEVELS, LEVELS]), found.sizes, rng)

    @classmethod
    def by_simulation(cls, found: Transforms, drawn: Sequence[Transforms]) -> "TransformTest":
        """Each simulated network is set against the others, as the observed one is."""
        shares, sizes = _stacked(drawn)
        counts, total = (shares * sizes).sum(axis=0), sizes.sum(axis=0)
        others = _share(counts - shares * sizes, total - sizes)
        return cls(_share(counts, total), found.sizes, _largest(shares, others, sizes))

    @classmethod
    def by_shift(
        cls, found: Transforms, drawn: Sequence[Transforms], rng: Generator
    ) -> "TransformTest":
        """A few simulations give the expected shares, and uniform values give the noise."""
        shares, sizes = _stacked(drawn)
        own, total = np.minimum(found.sizes, MOST_TRUSTED), sizes.sum(axis=0)
        expected = _share((shares * sizes).sum(axis=0), total)
        return cls._uniform(expected, own * total / np.maximum(own + total, 1), rng)

    @classmethod
    def _uniform(cls, expected: Floats, sizes: Floats, rng: Generator) -> "TransformTest":
        whole, steps = np.ceil(sizes).astype(np.int64), np.diff(LEVELS, prepend=0, append=1)
        counts = rng.multinomial(whole.ravel(), steps, (UNIFORM_DRAWS, len(whole)))
        shares = _share(counts.cumsum(axis=-1)[..., :-1], np.ceil(sizes))
        return cls(expected, sizes, _largest(shares, LEVELS, sizes))

    def p_value(self, found: Transforms) -> float:
        as_large = self.largest >= _largest(found.shares, self.expected, self.sizes) - 1e-9
        return (1 + int(as_large.sum())) / (1 + len(as_large))

    def band(self) -> Floats:
        """The lower and upper ends. A curve leaves them just when the p-value is at most 0.05."""
        critical = np.sort(self.largest)[-((len(self.largest) + 1) // 20)] + 1e-9
        reach = critical / (2 * np.sqrt(self.sizes.clip(1e-9)))
        ends = _angles(self.expected) + np.array([-reach, reach])
        return np.sin(ends.clip(0, np.pi / 2)) ** 2


def curves(found: Transforms, test: TransformTest | None) -> list[TransformCurve]:
    expected, lower, upper = (test.expected, *test.band()) if test else np.empty((3, 2, 0))
    return [
        TransformCurve(
            among=among,
            levels=LEVELS.tolist(),
            shares=found.shares[row].tolist(),
            expected=expected[row].tolist(),
            lower=lower[row].tolist(),
            upper=upper[row].tolist(),
        )
        for row, among in enumerate(get_args(Among))
        if found.sizes[row, 0]
    ]


def _stacked(drawn: Sequence[Transforms]) -> tuple[Floats, Floats]:
    return np.array([each.shares for each in drawn]), np.array([each.sizes for each in drawn])


def _share(counts: Floats, sizes: Floats) -> Floats:
    return np.where(sizes > 0.5, counts / np.maximum(sizes, 0.5), LEVELS)


def _angles(shares: Floats) -> Floats:
    return np.arcsin(np.sqrt(shares.clip(0, 1)))


def _largest(shares: Floats, expected: Floats, sizes: Floats) -> Floats:
    return (2 * np.sqrt(sizes) * abs(_angles(shares) - _angles(expected))).max(axis=(-2, -1))
