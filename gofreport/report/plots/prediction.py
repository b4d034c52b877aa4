"""Plots of predictions: reliability, groups, ROC, precision and recall, and loss against size."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from gofreport.report.findings.calibration import group_name, outside
from gofreport.report.plots import canvas, rows
from gofreport.report.plots.canvas import INK, JOINT, MODEL, MUTED, POINTWISE
from gofreport.report.plots.scales import Scale
from gofreport.results import Calibration, Curve, GroupCalibration, SizePath

# Okabe and Ito's colours, each with its own dashes for greyscale.
_LINES = (
    (INK, "-"),
    ("#0072b2", (0, (4, 1.5))),
    ("#d55e00", (0, (1, 1))),
    ("#009e73", (0, (5, 1.2, 1, 1.2))),
    ("#cc79a7", (0, (2, 1))),
    ("#e69f00", (0, (8, 1.5))),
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


def reliability(calibration: Calibration, scale: Scale, ax: Axes) -> None:
    canvas.set_x(ax, scale, "Forecast", percent=True)
    canvas.set_y(ax, scale, "Pairs linked", percent=True)
    diagonal = [scale.low, min(1, scale.high)]
    ax.plot(diagonal, diagonal, color=MUTED, linewidth=0.6, dashes=(4, 2), zorder=3)
    histogram, curve = calibration.histogram, calibration.reliability
    if max(histogram.counts, default=0) > 0:
        heights = 0.16 * np.array(histogram.counts) / max(histogram.counts)
        place = ax.get_xaxis_transform()
        edges = scale.clip(histogram.edges).repeat(2)[1:-1]
        ax.fill_between(
            edges,
            0,
            heights.repeat(2),
            color="#c9ced4",
            lw=0.6,
            transform=place,
            label="Share of pairs",
        )
    x, lone = scale.clip(curve.x), np.ptp(scale.position(curve.x or [0])) < 0.03
    for band, colour, label in (
        (calibration.model_band, JOINT, "95% band, allowing for estimation"),
        (calibration.band, POINTWISE, "95% band, if calibrated"),
    ):
        if band and lone:
            ax.vlines(x, scale.clip(band.lower), scale.clip(band.upper), colour, lw=7, label=label)
        elif band:
            ends = scale.clip(band.lower), scale.clip(band.upper)
            ax.fill_between(x, *ends, color=colour, linewidth=0, label=label)
    if calibration.model_band and not lone:
        # Its edges show even where the other band covers it.
        for end in (calibration.model_band.lower, calibration.model_band.upper):
            ax.plot(x, scale.clip(end), color=MODEL, linewidth=0.45)
    dots = "o" if lone or len(x) <= 12 else ""
    ax.plot(
        x,
        scale.clip(curve.y),
        color=INK,
        marker=dots,
        markersize=2.8,
        clip_on=False,
        label="Observed",
        zorder=4,
    )


def groups(shown: Sequence[GroupCalibration], room: float, scale: Scale, ax: Axes) -> None:
    def row(group: GroupCalibration) -> rows.Row:
        side = outside(group) * np.sign(group.frequency - (group.lower or 0))
        ends = np.array([group.lower, group.upper], float)
        return rows.Row(group_name(group), side, group.frequency, group.forecast, *ends)

    canvas.set_x(ax, scale, "Pairs linked", percent=True)
    rows.labelled_above(ax, [row(group) for group in shown], scale, room)


def ranking(
    curves: Mapping[str, tuple[int, Curve]],
    labels: tuple[str, str],
    chance: Sequence[float],
    ax: Axes,
) -> None:
    """Each curve has the number of its colour. `chance` is the baseline's height at either end."""
    canvas.set_x(ax, _UNIT, labels[0])
    top = max([*chance, *(y for _, curve in curves.values() for y in curve.y)], default=0)
    canvas.set_y(ax, Scale(0, min(_UNIT.high, 1.3 * top or 1)), labels[1])
    if chance:
        ax.plot([0, 1], chance, color="#aab3bc", linewidth=0.7)
    lines = [
        ax.plot(curve.x, curve.y, color=_LINES[at][0], linestyle=_LINES[at][1], linewidth=1.1)[0]
        for at, curve in curves.values()
    ]
    if any(curves):
        _legend_below(ax, lines, list(curves))


def size_path(path: SizePath, best: str | None, ax: Axes) -> None:
    training, held_out, error = (
        np.array(values, float) for values in (path.training, path.held_out, path.standard_error)
    )
    canvas.set_x(ax, Scale.around([path.sizes], whole=True), f"Size, {path.parameter}")
    scale = Scale.around([training, held_out, held_out - error, held_out + error])
    canvas.set_y(ax, scale, "Log loss")
    ax.vlines(path.sizes, held_out - error, held_out + error, POINTWISE, linewidth=2.5)
    lines = ax.plot(path.sizes, held_out, "o-", color=INK, markersize=3.2)
    lines += ax.plot(path.sizes, training, "s--", color=MODEL, markersize=3, linewidth=0.9)
    if best in path.models:
        at = path.models.index(best)
        ax.plot(path.sizes[at], held_out[at], "o", color=INK, ms=8, mfc="none", mew=0.9)
    _legend_below(ax, lines, ["Held out", "Training"])


def legend_rows(names: Iterable[str], width: float) -> int:
    """The lines that these names take, below axes of that width."""
    return sum(len(canvas.wrapped(name, 0.88 * width)) for name in names)


def _legend_below(ax: Axes, lines: Sequence[Line2D], names: Sequence[str]) -> None:
    """Drawn by hand, since `legend` would size its rows by glyphs that its font may lack."""
    width = canvas.width_of(ax)
    for at, (line, name) in enumerate(zip(lines, names, strict=True)):
        drop = -33 - LEGEND_ROW * legend_rows(names[:at], width)
        (sample,) = ax.plot([0, 0.09], [0, 0])
        sample.update_from(line)
        sample.set(transform=canvas.shifted(ax, (0, drop + 2.4)), clip_on=False)
        canvas.label_at(ax, canvas.wrapped(name, 0.88 * width), (0.11, 0), (0, drop), "left", INK)
