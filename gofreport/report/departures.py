"""Where one observed curve leaves its joint envelope, by how much, and how to say so."""

import math
from dataclasses import dataclass

import numpy as np

from gofreport.arrays import Floats, cached
from gofreport.report.wording import capital, number, ordinal, percent
from gofreport.results import StatisticResult

GRADES = ("slightly off", "clearly off", "far off")
# Sizes from which a misfit is clearly off, and far off: a tenth, and a factor of two.
THRESHOLDS = (0.1, 0.5)

_COUNTS = {
    "edges": "edges",
    "triangles": "triangles",
    "mutual_dyads": "mutual pairs",
    "four_cycles": "four-cycles",
}
_SIDES = {
    "in": ("nodes", "in-degree"),
    "out": ("nodes", "out-degree"),
    "row": ("row nodes", "degree"),
    "column": ("column nodes", "degree"),
}


@dataclass(frozen=True)
class Reading:
    """One model's result for one statistic, as arrays with NaN where undefined."""

    name: str
    result: StatisticResult
    alpha: float

    def values(self, field: str) -> Floats:
        values = np.array(getattr(self.result, field), float)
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
    def tested(self) -> bool:
        return self.result.p_value is not None and self.result.role != "fitted"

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
        gap = np.nansum(np.abs(self.observed - self.mean)[self.beyond != 0])
        whole = np.nansum(np.maximum(np.abs(self.observed), np.abs(self.mean)))
        if self.result.topic == "assortativity":
            whole = 0.5  # a correlation of 0.02 against 0.001 is no large misfit
        return float(min(1, gap / whole)) if whole else 0.0

    @property
    def grade(self) -> int:
        return sum(self.size >= threshold for threshold in THRESHOLDS)

    @cached
    def direction(self) -> int:
        """1 where the network has more than the model, or a heavier tail; −1 where less."""
        if self.result.shape == "distribution":
            power = 2 if self.result.topic == "degrees" else 1
            gap = self._moment(self.observed, power) - self._moment(self.mean, power)
        elif self.result.shape == "tail":
            gap = np.nansum(self.x * (self.observed - self.mean))
        elif self.result.topic == "communities":
            gap = float(
                np.nansum(self.beyond * np.sign(self.mean))
            )  # either extreme shows structure
        else:
            gap = self.beyond.sum()
        return int(np.sign(gap))

    @cached
    def worst(self) -> int:
        """The position of the most telling departure."""
        weight = np.abs(self.beyond)
        if self.result.shape == "tail":
            # Shares shrink along the tail, which is where the interest lies.
            weight = weight * (1 + np.nan_to_num(self.x)) ** 2
        return int(weight.argmax())

    def evidence(self, model: str = "the model") -> str:
        """As "45 triangles observed; the model gives 8 to 23"."""
        seen, given = self._numbers(self.worst)
        return f"{self._observation(self.result.x[self.worst], seen)}; {model} gives {given}"

    def _moment(self, counts: Floats, power: int) -> float:
        known = ~np.isnan(self.x + counts)
        total = counts[known].sum()
        return float(counts[known] @ self.x[known] ** power / total) if total else 0.0

    def _numbers(self, at: int) -> tuple[str, str]:
        result = self.result
        seen, low, high = result.observed[at], result.lower[at], result.upper[at]
        if low is None or high is None or not math.isfinite(high - low):
            return number(seen), f"{number(low)} to {number(high)}"
        share = result.shape == "tail" and not result.counts
        if result.counts and seen is not None and seen % 1 == 0 and math.ceil(low) <= high:
            low, high = math.ceil(low), math.floor(high)
        write, fewest = (percent, 2) if share else (number, 3)
        for digits in range(fewest, 13):
            observed, *ends = (write(value, digits) for value in (seen, low, high))
            if not self.beyond[at] or observed not in ends:
                break
        none = high == low == 0 and (result.counts or share)
        return observed, "none" if none else " to ".join(dict.fromkeys(ends))

    def _class_of(self, x: float) -> str:
        """Far along a distribution, one point may stand for all the values up to the next."""
        steps = np.diff(self.x[~np.isnan(self.x)])
        if self.result.shape != "distribution" or not steps.size:
            return number(x)
        pooled = steps[min(self.worst, len(steps) - 1)] > 1
        return f"about {number(x)}" if pooled else number(x)

    def _observation(self, x: float | str, seen: str) -> str:
        result, name = self.result, self.name
        at = x if isinstance(x, str) else self._class_of(x)
        if result.topic != "custom":
            nodes, degree = next(
                (words for side, words in _SIDES.items() if side in name.split("_")),
                ("nodes", "degree"),
            )
            if name in _COUNTS:
                return f"{seen} {_COUNTS[name][: -1 if seen == '1' else None]} observed"
            if result.topic == "degrees" and result.shape == "tail":
                return f"{seen} of {nodes} have {degree} {at} or more"
            if "largest" in name and result.topic == "degrees":
                rank = f"The {ordinal(self.worst + 1)} largest" if self.worst else "The largest"
                side = "" if nodes == "nodes" else f" of {nodes}"
                return f"{rank} {degree}{side} is {seen}"
            have, are = ("has", "is") if seen == "1" else ("have", "are")
            end = -1 if seen == "1" else None
            if result.topic == "degrees" and result.shape == "distribution":
                return f"{seen} {nodes[:end]} {have} {degree} {at}"
            if name == "geodesics":
                where = at if isinstance(x, str) else f"at distance {at}"
                return f"{seen} {'pairs'[:end]} {are} {where}"
            if name == "shared_partners":
                holders = "edges" if "edge" in result.y_label.lower() else "pairs"
                partners = "shared partner" if x == 1 else "shared partners"
                return f"{seen} {holders[:end]} {have} {at if x else 'no'} {partners}"
            if name == "components":
                return f"{seen} {'components'[:end]} {have} {at} {'node' if x == 1 else 'nodes'}"
            if name == "cores":
                return f"{seen} {'nodes'[:end]} {have} core number {at}"
        if result.shape == "number":
            return f"{result.title} is {seen}"
        if result.topic == "communities" and isinstance(x, str):
            return f"The {x} residual eigenvalue is {seen}"
        if result.topic == "spectrum":
            kind = "normalised" if "normalised" in name else "scaled"
            return f"The {kind} Laplacian eigenvalue at rank {at} is {seen}"
        if result.topic == "triads":
            return f"{seen} {'triads'[: -1 if seen == '1' else None]} of type {at}"
        if result.topic == "mixing":
            return f"{seen} {'edges'[: -1 if seen == '1' else None]} between levels {at}"
        where = f"for {at}" if isinstance(x, str) else f"at {result.x_label.lower()} {at}"
        return f"{capital(result.y_label or result.title)} {where}: {seen} observed"
