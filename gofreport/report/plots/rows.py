"""Plots with one horizontal range a row: of categories, of models or of groups of pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.report.blocks import Panel
from gofreport.report.plots import canvas
from gofreport.report.plots.canvas import INK, JOINT, LINE, MODEL, POINTWISE, Axis, Canvas
from gofreport.report.plots.scales import Scale
from gofreport.report.wording import printable

# The height of a row in points, with its label beside it or above it.
BESIDE, ABOVE = 8, 19


class Row(NamedTuple):
    label: str
    side: float  # positive above the joint range, negative below it
    observed: float
    mean: float
    lower: float
    upper: float
    pointwise_lower: float = np.nan
    pointwise_upper: float = np.nan
    raw_lower: float = np.nan
    raw_upper: float = np.nan


def room_above(labels: Iterable[str], width: float) -> float:
    """The height of these rows in axes of that width, in rows of one line."""
    return sum(1 + (len(canvas.wrapped(label, width)) - 1) * LINE / ABOVE for label in labels)


def margin_beside(labels: Iterable[str], width: float) -> float | None:
    """None if the labels are too long to stand beside their rows, in a panel of that width."""
    margin = max(map(canvas.text_width, labels)) + 9
    return margin if margin <= 0.55 * width else None


def sized(panel: Panel, labels: Sequence[str]) -> tuple[Panel, float | None]:
    """With the margins and height for these rows; and their room, if the labels go above."""
    if left := margin_beside(labels, panel.width):
        return replace(panel, left=left, top=5, height=max(64, BESIDE * len(labels) + 36)), None
    room = room_above(labels, panel.width - 10 - canvas.RIGHT)
    return replace(panel, left=10, height=round(ABOVE * room) + 38), room


def labelled(rows: Sequence[Row], scale: Scale, label: str, room: float | None, ax: Canvas) -> None:
    ax.set_x(scale, label)
    if room:
        labelled_above(ax, rows, scale, room)
    else:
        labelled_beside(ax, rows, scale)


def labelled_beside(ax: Canvas, rows: Sequence[Row], scale: Scale) -> None:
    _ranges(ax, rows, scale, np.arange(len(rows), dtype=float))
    labels = [printable(" ".join(row.label.split())) for row in rows]
    ax.y = Axis(Scale(len(rows) - 0.3, -0.6), dict(enumerate(labels)), pad=5)


def labelled_above(ax: Canvas, rows: Sequence[Row], scale: Scale, room: float) -> None:
    """For long labels. `room` is what the axes were sized for, as `room_above` gives it."""
    width = ax.width
    y = np.cumsum([room_above([row.label], width) for row in rows]) - 1
    _ranges(ax, rows, scale, y)
    room = y.max(initial=room - 1) + 1
    ax.y = Axis(Scale(room - 0.6, -0.4))
    for at, row in zip(y, rows, strict=True):
        lines, spot = canvas.wrapped(row.label, width), (0, 1 - (at + 0.4) / (room - 0.2))
        ax.write(lines, spot, (0, 5.5 + LINE * (len(lines) - 1)), "left", INK)


def _ranges(ax: Canvas, rows: Sequence[Row], scale: Scale, y: Floats) -> None:
    side, *columns = np.array([row[1:] for row in rows], float).reshape(-1, 9).T
    observed, mean, lower, upper, inner_lower, inner_upper = map(scale.clip, columns[:-2])
    raw = np.clip(columns[-2:], scale.at(-0.2), scale.at(1.2))  # an end off the axis is not marked
    ax.rules = "x"
    for low, high, colour, label in (
        (lower, upper, JOINT, "Joint envelope"),
        (inner_lower, inner_upper, POINTWISE, "Pointwise 95% band"),
    ):
        if not np.isnan(low).all():
            ax.line([low, high], [y, y], colour, 6, flush=True, label=label)
    if not np.isnan(raw).all():
        ax.raw_range(raw, [y, y], marker="|", size=3.5, edge=0.7)
    ax.points(mean, y, MODEL, 6, marker="|", edge=0.9, clipped=False, label="Model mean")
    inside = side == 0
    ax.points(observed[inside], y[inside], INK, 3.2, clipped=False, label="Observed")
    ax.departures(observed, y, side, "><")
