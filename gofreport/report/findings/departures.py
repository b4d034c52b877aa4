"""Where one observed curve leaves its joint envelope, by how much, and which way."""

from dataclasses import dataclass

import numpy as np

from gofreport.core.arrays import Floats, cached
from gofreport.report.wording import uncapital
from gofreport.results import StatisticResult

GRADES = ("slightly off", "clearly off", "far off")
# Sizes from which a misfit is clearly off, and far off: a tenth, and a factor of two.
THRESHOLDS = (0.1, 0.5)


@dataclass(frozen=True)
class EnvelopeCheck:
    """One model's result for one statistic, as arrays with NaN where undefined."""

    name: str
    result: StatisticResult
    alpha: float

    def values(self, field: str) -> Floats:
        if field.startswith("raw_"):
            absent = [None] * len(self.result.x)
            return np.array(getattr(self.result.raw, field.removeprefix("raw_"), absent), float)
        values = np.array(getattr(self.result, field), float)
        if field.endswith(("lower", "upper")) and self.result.counts and self.result.unit:
            values = values.round()  # format 1 kept the fractions that adjusting leaves
        if field.startswith("pointwise"):
            # With few replicates it can pass the envelope, and must not hide that in a figure.
            values = np.clip(values, self.values("lower"), self.values("upper"))
        return np.where(np.isfinite(values), values, np.nan)

    @cached
    def observed(self) -> Floats:
        return self.values("observed")

    @cached
    def mean(self) -> Floats:
        return self.values("mean")

    @cached
    def x(self) -> Floats:
        """NaN at a label, such as "unreachable"."""
        return np.array([np.nan if isinstance(x, str) else x for x in self.result.x], float)

    @cached
    def beyond(self) -> Floats:
        """The signed distance from the envelope, and 0 within it."""
        edge = np.clip(self.observed, self.values("lower"), self.values("upper"))
        rounding = np.isclose(self.observed, edge, rtol=1e-10, atol=0)
        return np.where(rounding, 0, np.nan_to_num(self.observed - edge))

    @property
    def leaves(self) -> bool:
        return bool(self.beyond.any())

    @property
    def impossible(self) -> bool:
        """Whether this counts the observed outcomes that the model rules out."""
        return self.name == "impossible_pairs"

    @property
    def title_in_sentence(self) -> str:
        """A user's own title is left as written."""
        own = self.result.topic == "custom" and not self.impossible
        return self.result.title if own else uncapital(self.result.title)

    @property
    def tested(self) -> bool:
        return self.result.p_value is not None and self.result.role != "fitted"

    @property
    def rejects(self) -> bool:
        """Whether it would reject the model by itself. With few replicates a misfit may not."""
        return self.tested and (self.result.p_value or 1) <= self.alpha

    @property
    def marginal(self) -> bool:
        """Outside, but by a little, and with a p-value that chance could give.

        Once one statistic rejects a model, the observed network is no longer part of any
        envelope's hull, and may graze another by luck.
        """
        if not (self.tested and self.leaves):
            return False
        width = self.values("upper") - self.values("lower")
        slack = np.nan_to_num(width / 2) + (1 if self.result.counts else np.nanmean(width) / 2)
        near = bool((np.abs(self.beyond) <= slack).all())
        return near and not self.result.gross and (self.result.p_value or 0) > self.alpha

    @property
    def misfit(self) -> bool:
        return self.tested and self.leaves and not self.marginal

    @cached
    def size(self) -> float:
        """The share of the curve that the model misses, from 0 to 1.

        Unlike a z-score or a p-value, it does not grow with the network.
        """
        gaps = np.abs(self.observed - self.mean) * self._weights
        gap = float(np.nansum(gaps[self.beyond != 0]))
        whole = float(np.nansum(self._larger * self._weights))
        if self.name in ("assortativity", "weighted_reciprocity", "weight_correlation"):
            whole = 0.5  # a correlation of 0.02 against 0.001 is no large misfit
        if self.name == "weights":  # pairs without a tie may be any multiple of the rest
            whole = float(np.nansum((self._larger * self._weights)[self.x != 0]))
        if self.result.ranks or (self.result.spans and self.result.shape == "curve"):
            gap = abs(self.observed - self.mean)[self.worst]
            whole = max(self.at_worst("observed"), self.at_worst("mean"))
        return min(1, gap / whole) if whole else 0.0

    @property
    def grade(self) -> int:
        return sum(self.size >= threshold for threshold in THRESHOLDS)

    @cached
    def direction(self) -> int:
        """1 where the network has more than the model, or a heavier tail; −1 where less."""
        if self.result.shape in ("distribution", "classes"):
            power = 1 + (self.result.topic in ("degrees", "strengths", "weights"))
            gap = self._moment(self.observed, power) - self._moment(self.mean, power)
        elif self.result.shape == "tail":
            gap = np.nansum(self.x * (self.observed - self.mean))
        elif self.result.topic == "communities":
            # Either extreme shows structure.
            gap = float(np.nansum(self.beyond * np.sign(self.mean)))
        else:
            gap = self.beyond.sum()
        return int(np.sign(gap))

    @cached
    def worst(self) -> int:
        """The position of the most telling departure."""
        weight = np.abs(self.beyond) * self._weights
        if self.result.shape == "tail":
            # Shares shrink along the tail, which is where the interest lies.
            weight = weight * (1 + np.nan_to_num(self.x)) ** 2
        if self.result.topic == "turnover" and self.beyond[-1]:
            return len(weight) - 1  # the ties that were kept, which the others mirror
        return int(weight.argmax())

    @property
    def from_the_top(self) -> bool:
        """Whether the worst point is told of what ranks highest, that being the smaller part."""
        return bool(self.result.ranks and self.x[self.worst] > 50 and self.observed.any())

    def at_worst(self, field: str) -> float:
        value = self.values(field)[self.worst]
        return float(round(1 - value, 12) if self.from_the_top else value)

    @cached
    def _larger(self) -> Floats:
        return np.maximum(np.abs(self.observed), np.abs(self.mean))

    @cached
    def _weights(self) -> Floats:
        """Each kind of triad counts alike, or the empty ones would drown the rest."""
        if self.result.topic == "triads":
            return 1 / (1 + np.nan_to_num(self._larger))
        if self.name == "weights":
            # As in a rootogram, or the light ties would drown the heavy ones.
            return 1 / np.sqrt(1 + np.nan_to_num(self._larger))
        return np.ones(len(self.x))

    def _moment(self, counts: Floats, power: int) -> float:
        known = ~np.isnan(self.x + counts)
        total = counts[known].sum()
        return float(counts[known] @ self.x[known] ** power / total) if total else 0.0
