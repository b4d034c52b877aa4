"""Plots of predictions: reliability, groups, ROC, precision and recall, and loss against size."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gofreport.report.findings.calibration import group_name, outside
from gofreport.report.plots import canvas, rows
from gofreport.report.plots.canvas import INK, JOINT, MODEL, MUTED, POINTWISE, Canvas, Mark
from gofreport.report.plots.scales import Scale
from gofreport.results import Calibration, Curve, GroupCalibration, SizePath

# Okabe and Ito's colours, each with its own dashes for greyscale.
_LINES = (
    (INK, ()),
    ("#0072b2", (4, 1.5)),
    ("#d55e00", (1, 1)),
    ("#009e73", (5, 1.2, 1, 1.2)),
    ("#cc79a7", (2, 1)),
    ("#e69f00", (8, 1.5)),
)
MOST_LINES = len(_LINES)
LEGEND_ROW = 9
_UNIT = Scale(0, 1.02)


def probability_scale(values: Sequence[Sequence[float]], means: Sequence[float]) -> Scale:
    """Logarithmic where edges are rare, over at most five powers of ten."""
    pooled = np.concatenate([np.asarray(part, float) for part in values])
    positive = pooled[pooled > 0]
    if not positive.size or min(means) > 0.05:
        return Scale(0, min(1.02, max(0.1, 1.25 * pooled.max(initial=0))))
    high = min(1.15, 2 * positive.max())
    return Scale(min(max(positive.min() / 2, min(means) / 300, high / 1e6), high / 10), high, "log")


def reliability(calibration: Calibration, scale: Scale, ax: Canvas) -> None:
    ax.set_x(scale, "Forecast", percent=True)
    ax.set_y(scale, "Pairs linked", percent=True)
    diagonal = [scale.low, min(1, scale.high)]
    ax.line(diagonal, diagonal, MUTED, 0.6, dashes=(4, 2), layer=3)
    histogram, curve = calibration.histogram, calibration.reliability
    if max(histogram.counts, default=0) > 0:
        heights = 0.16 * np.array(histogram.counts) / max(histogram.counts)
        edges = scale.clip(histogram.edges).repeat(2)[1:-1]
        ax.band(
            edges, 0, heights.repeat(2), "#c9ced4", width=0.6, shares="y", label="Share of pairs"
        )
    x, lone = scale.clip(curve.x), np.ptp(scale.position(curve.x or [0])) < 0.03
    for band, colour, label in (
        (calibration.model_band, JOINT, "95% band, allowing for estimation"),
        (calibration.band, POINTWISE, "95% band, if calibrated"),
    ):
        if band and lone:
            ax.line(
                [x, x], scale.clip([band.lower, band.upper]), colour, 7, flush=True, label=label
            )
        elif band:
            ax.band(x, scale.clip(band.lower), scale.clip(band.upper), colour, label=label)
    if calibration.model_band and not lone:
        # Its edges show even where the other band covers it.
        for end in (calibration.model_band.lower, calibration.model_band.upper):
            ax.line(x, scale.clip(end), MODEL, 0.45)
    dots = "o" if lone or len(x) <= 12 else ""
    y = scale.clip(curve.y)
    ax.line(x, y, INK, marker=dots, size=2.8, clipped=False, label="Observed", layer=4)


def groups(shown: Sequence[GroupCalibration], room: float, scale: Scale, ax: Canvas) -> None:
    def row(group: GroupCalibration) -> rows.Row:
        side = outside(group) * np.sign(group.frequency - (group.lower or 0))
        ends = np.array([group.lower, group.upper], float)
        return rows.Row(group_name(group), side, group.frequency, group.forecast, *ends)

    ax.set_x(scale, "Pairs linked", percent=True)
    rows.labelled_above(ax, [row(group) for group in shown], scale, room)


def ranking(
    curves: Mapping[str, tuple[int, Curve]],
    labels: tuple[str, str],
    chance: Sequence[float],
    ax: Canvas,
) -> None:
    """Each curve has the number of its colour. `chance` is the baseline's height at either end."""
    ax.set_x(_UNIT, labels[0])
    top = max([*chance, *(y for _, curve in curves.values() for y in curve.y)], default=0)
    ax.set_y(Scale(0, min(_UNIT.high, 1.3 * top or 1)), labels[1])
    if chance:
        ax.line([0, 1], chance, "#aab3bc", 0.7)
    lines = [
        ax.line(curve.x, curve.y, _LINES[at][0], 1.1, dashes=_LINES[at][1])
        for at, curve in curves.values()
    ]
    if any(curves):
        _legend_below(ax, lines, list(curves))


def size_path(path: SizePath, best: str | None, ax: Canvas) -> None:
    training, held_out, error = (
        np.array(values, float) for values in (path.training, path.held_out, path.standard_error)
    )
    ax.set_x(Scale.around([path.sizes], whole=True), f"Size, {path.parameter}")
    scale = Scale.around([training, held_out, held_out - error, held_out + error])
    ax.set_y(scale, "Log loss")
    ax.line([path.sizes] * 2, [held_out - error, held_out + error], POINTWISE, 2.5, flush=True)
    lines = [
        ax.line(path.sizes, held_out, INK, marker="o", size=3.2),
        ax.line(path.sizes, training, MODEL, 0.9, dashes=(3.7, 1.6), marker="s", size=3),
    ]
    if best in path.models:
        at = path.models.index(best)
        ax.points(path.sizes[at], held_out[at], INK, 8, hollow=True, edge=0.9)
    _legend_below(ax, lines, ["Held out", "Training"])


def legend_rows(names: Iterable[str], width: float) -> int:
    """The lines that these names take, below axes of that width."""
    return sum(len(canvas.wrapped(name, 0.88 * width)) for name in names)


def _legend_below(ax: Canvas, lines: Sequence[Mark], names: Sequence[str]) -> None:
    """Drawn by hand, since `legend` would size its rows by glyphs that its font may lack."""
    width = ax.width
    for at, (line, name) in enumerate(zip(lines, names, strict=True)):
        drop = -33 - LEGEND_ROW * legend_rows(names[:at], width)
        sample = replace(line, x=[0, 0.09], y=[0, 0], shares="xy", clipped=False)
        ax.marks.append(replace(sample, offset=(0, drop + 2.4)))
        ax.write(canvas.wrapped(name, 0.88 * width), (0.11, 0), (0, drop), "left", INK)
