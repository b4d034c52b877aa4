"""The range of an axis, its ticks and their labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from gofreport.core.arrays import Floats

_TRANSFORMS: dict[str, tuple[Any, Any]] = {
    "linear": (np.positive, np.positive),
    "log": (np.log, np.exp),
    "asinh": (np.arcsinh, np.sinh),
}
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Scale:
    """An axis that several panels can share."""

    low: float
    high: float
    kind: str = "linear"  # or "log", or "asinh": a log scale that also holds zero
    whole: bool = False

    @classmethod
    def around(
        cls, values: Sequence[Any], kind: str = "linear", whole: bool = False, floor: bool = False
    ) -> "Scale":
        """Holds all the values. With `floor`, it starts at zero."""
        pooled = np.concatenate([np.empty(0), *(np.asarray(part, float) for part in values)])
        pooled = pooled[np.isfinite(pooled) & ((pooled > 0) | (kind != "log"))]
        if not pooled.size:
            return cls(0.1, 1, kind, whole)
        forward, back = _TRANSFORMS[kind]
        low, high = forward(0 if floor else pooled.min()), forward(pooled.max())
        margin = 0.06 * (high - low)
        if margin <= 1e-10 * abs(high):
            margin = max(0.2 * abs(high), float(whole)) or 0.5
        start = 0 if floor else float(back(low - margin))
        return cls(start, float(back(high + margin)), kind, whole)

    def label(self, text: str) -> str:
        return text if self.kind == "linear" else f"{text} (log scale)"

    def position(self, values: Any) -> Floats:
        """From 0 at the low end to 1 at the high."""
        return self.share(self.clip(values))

    def share(self, values: Any) -> Floats:
        """The position, which may lie beyond either end."""
        forward = _TRANSFORMS[self.kind][0]
        low, high = forward(self.low), forward(self.high)
        with np.errstate(divide="ignore", invalid="ignore"):
            return (forward(np.asarray(values, float)) - low) / (high - low)

    def at(self, position: float) -> float:
        forward, back = _TRANSFORMS[self.kind]
        return float(back(forward(self.low) + position * (forward(self.high) - forward(self.low))))

    def clip(self, values: Any) -> Floats:
        return np.clip(np.asarray(values, float), self.low, self.high)

    def ticks(self, most: int, percent: bool) -> dict[float, str]:
        powers = self._powers(most) if self.kind != "linear" else []
        locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=self.whole, min_n_ticks=2)
        even = [float(tick) for tick in locator.tick_values(self.low, self.high)]
        ticks = powers if len(powers) > 1 else [t for t in even if self.low <= t <= self.high]
        factor, unit = (100, "%") if percent else (1, "")
        step = None if ticks is powers else factor * (even[1] - even[0])
        return {tick: tick_label(factor * tick, step) + unit for tick in ticks}

    def _powers(self, most: int) -> list[float]:
        first = math.floor(math.log10(self.low)) if self.kind == "log" else 0
        powers = range(first, math.ceil(math.log10(max(self.high, 1e-300))) + 1)
        spacings = [((1, 2, 5), 1), ((1, 3), 1), *(((1,), skip) for skip in range(1, 700))]
        least = 0.55 / most
        for steps, skip in spacings:
            ticks = [step * 10.0**power for power in powers[::skip] for step in steps]
            ticks = [tick for tick in ticks if self.low <= tick <= self.high]
            if len(ticks) <= most + 1 and (np.diff(self.position(ticks)) >= least).all():
                break
        if self.low > 0:
            return ticks
        return [0, *(tick for tick in ticks if self.position(tick) - self.position(0) >= least)]


def tick_label(tick: float, step: float | None) -> str:
    """`step` is the spacing of even ticks, which sets their unit."""
    size = abs(tick) if step is None else step
    if abs(tick) <= 1e-9 * size:
        return "0"
    if not 0.99e-4 <= abs(tick) < 1e12:
        digits, _, power = f"{tick:.8e}".partition("e")
        factor = "" if float(digits) == 1 else f"{float(digits):.9g}×"
        return f"{factor}10{str(int(power)).translate(_RAISED)}".replace("-", "−")
    units = ((1e9, 1e9, "G"), (1e6, 1e6 if step is None else 1e5, "M"), (1e3, 1e3, "k"))
    unit, suffix = next(((u, letter) for u, least, letter in units if size >= least), (1, ""))
    return f"{tick / unit:,.10g}{suffix}".replace("-", "−")
