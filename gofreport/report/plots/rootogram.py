"""Counts in classes of weight or strength, on a square-root scale (Kleiber and Zeileis 2016).

There, the noise of a count is about the same whatever its size, so rare classes can be judged too.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.report.blocks import Panel
from gofreport.report.findings.departures import EnvelopeCheck
from gofreport.report.plots import canvas
from gofreport.report.plots.canvas import BANDS, INK, JOINT, MODEL, MUTED, RAW_ENDS, Canvas
from gofreport.report.plots.scales import Scale, tick_label
from gofreport.report.wording import number

_ENDS = ("observed", "lower", "upper", *RAW_ENDS)


def rootograms(
    checks: Sequence[EnvelopeCheck], blank: Panel
) -> tuple[Panel, list[Callable[[Canvas], None]]]:
    """On shared axes. Pairs without a tie may outnumber all others, so get a scale of their own."""
    first = checks[0]
    ends = np.nan_to_num([check.values(end) for check in checks for end in _ENDS]).clip(0)
    apart = (first.x == 0) & (first.result.topic == "weights")
    order = np.argsort(np.nan_to_num(first.x, nan=-np.inf))  # negative values come first
    held = ends.max(axis=0) > 0
    order = order[~apart[order] & (held | (abs(first.x) > 0))[order]]
    used = np.flatnonzero(held[order])
    shown = order[used[0] : used[-1] + 1] if used.size else order[:1]
    counts = Scale(0, 1.15 * max(ends[:, shown].max(), 1), whole=True)
    zeros = Scale.around([ends[:, apart][ends[:, apart] > 0], first.observed[apart]], whole=True)
    blank = canvas.with_room_for(blank, _x_label(first, shown), _y_label(first))
    return blank, [partial(_draw, check, shown, apart, counts, zeros) for check in checks]


def _x_label(check: EnvelopeCheck, shown: Ints) -> str:
    return check.result.x_label + ", in classes" * (not _are_single(check, shown))


def _y_label(check: EnvelopeCheck) -> str:
    return f"{check.result.y_label} (square-root scale)"


def _are_single(check: EnvelopeCheck, shown: Ints) -> bool:
    return all(low == high for low, high in np.array(check.result.spans)[shown])


def _draw(
    check: EnvelopeCheck, shown: Ints, apart: Bools, counts: Scale, zeros: Scale, ax: Canvas
) -> None:
    width, count = ax.width, len(shown)
    name = number(check.observed[apart].sum())
    strip = min(0.4, (max(canvas.text_width(name), 22) + 8) / width) * apart.any()
    ax.set_x(Scale(-0.6, count - 0.4), _x_label(check, shown), reserved=strip)
    ax.x.ticks = _ticks(check, shown, width * (1 - strip) / (count + 0.2))
    ax.set_y(Scale(0, counts.high**0.5), _y_label(check))
    ticks = Scale(0, counts.high / 7, whole=True).ticks(1, False) | counts.ticks(3, False)
    ax.y.ticks = {
        at**0.5: text for at, text in ticks.items() if not (at % 1 or 0 < at < counts.high / 40)
    }
    _classes(ax, check, shown, np.arange(count), 0.5, lambda values: values.clip(0) ** 0.5)
    if strip:
        left, right = ax.x.scale.low, ax.x.scale.high
        top, middle = counts.high**0.5, right - strip * (right - left) * 0.45

        def height(values: Floats) -> Floats:
            return top * (0.08 + 0.72 * zeros.position(values))

        side = 1 - strip + 0.015
        ax.band([side, 1], 0, 1, "white", layer=0.9, shares="xy")
        ax.line([side] * 2, [0, 1], MUTED, 0.6, dashes=canvas.DOTTED, shares="xy")
        reach = 0.035 * (right - left)
        _classes(ax, check, np.flatnonzero(apart), np.array([middle]), reach, height)
        spot = 1 - 0.45 * strip
        ax.write("no tie", (spot, 0), (0, -canvas.TICK_BASELINE), "center")
        ax.write(name, (spot, 1), (0, -6), "center", INK)


def _classes(
    ax: Canvas,
    check: EnvelopeCheck,
    shown: Ints,
    places: Floats | Ints,
    reach: float,
    height: Callable[[Floats], Floats],
) -> None:
    sides = np.column_stack([places - reach, places + reach]).ravel()

    def steps(field: str) -> Floats:
        return height(check.values(field)[shown]).repeat(2)

    if check.result.varies:
        for low, high, colour, label in BANDS:
            outline = 0.8 * (colour == JOINT)
            ax.band(sides, steps(low), steps(high), colour, width=outline, label=label)
        ax.line(sides, steps("mean"), MODEL, 0.8, dashes=(3, 1.6), label="Model mean")
    if check.result.raw:
        ax.raw_range(sides, np.transpose([steps(end) for end in RAW_ENDS]))
    seen = steps("observed")[::2]
    size = 2.8 if len(shown) <= 25 else 2
    ax.points(places, seen, INK, size, clipped=False, label="Observed")
    ax.departures(places * 1.0, seen, check.beyond[shown])


def _ticks(check: EnvelopeCheck, shown: Ints, pitch: float) -> dict[float, str]:
    """As many as fit, the shortest first. A class of several values is marked where it starts."""
    marks: dict[float, str] = {}
    for place, at in enumerate(shown):
        (low, high), x = (check.result.spans or [])[at], check.result.x[at]
        if isinstance(x, str):
            marks[place] = "<0"
        elif low == high or 0 not in (low, high):
            marks[place - (low != high) * np.sign(x) / 2] = tick_label(x, None)
    kept: dict[float, str] = {}
    for spot, text in sorted(marks.items(), key=lambda mark: len(mark[1].strip("−0.kMG"))):
        room = (canvas.text_width(text + other) / 2 + 5 for other in kept.values())
        if all(abs(spot - other) * pitch >= gap for other, gap in zip(kept, room, strict=True)):
            kept[spot] = text
    return dict(sorted(kept.items()))
