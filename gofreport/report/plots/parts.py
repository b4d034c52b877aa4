"""One point for each member of a collection, against its size, or for each transition in turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gofreport.report.blocks import THIRD, Panel
from gofreport.report.plots import canvas
from gofreport.report.plots.canvas import Canvas
from gofreport.report.plots.scales import Scale
from gofreport.report.wording import ordinal, printable
from gofreport.results import Number, PartResult

_MOST_LABELS, _MOST_POINTS = 3, 1500


@dataclass(frozen=True)
class Points:
    parts: Sequence[PartResult]
    values: Sequence[Number]
    odd: Sequence[PartResult]  # these are marked, and the first are named
    label: str
    usual: float  # the value that the model expects
    in_turn: bool


def parts_panel(
    points: Points, title: str, alt: str, width: int = THIRD, height: int = 110
) -> Panel:
    panel = Panel(partial(_draw, points), alt, title, width, height)
    return canvas.with_room_for(panel, _x_label(points), points.label)


def _x_label(points: Points) -> str:
    return "Transition, by its later wave" if points.in_turn else "Nodes in the network"


def _draw(points: Points, ax: Canvas) -> None:
    parts, y = points.parts, np.array(points.values, float)
    x = (
        np.arange(1.0, len(parts) + 1)
        if points.in_turn
        else np.array([p.nodes for p in parts], float)
    )
    odd = {id(each) for each in points.odd}
    is_odd = np.array([id(each) in odd for each in parts])
    wide = not points.in_turn and x.max() > 30 * max(x.min(), 1)
    ends = [x, [0.6, len(x) + 0.4]] if points.in_turn else [x]
    across = Scale.around(ends, "log" if wide else "linear", whole=True)
    up = Scale.around([y, [0, 2] if points.usual else [-2, 2]], floor=bool(points.usual))
    ax.set_x(across, _x_label(points))
    ax.set_y(up, points.label)
    if points.in_turn:
        room = ax.width / min(len(parts), 4)
        places = range(0, len(parts), -(-len(parts) // 4))
        labels = [printable(parts[at].label) for at in places]
        if max(map(canvas.text_width, labels)) > room:
            labels = [ordinal(at + 2) for at in places]
        ax.x.ticks = dict(zip(x[places], labels, strict=True))
    ax.line([0, 1], [points.usual] * 2, canvas.MODEL, 0.8, shares="x")
    few = len(parts) < 60
    shown = _spread(x, y, across, up)
    plain, marked = shown & ~is_odd, shown & is_odd
    ax.points(x[plain], y[plain], canvas.INK, 2 + few, opacity=0.45 + 0.3 * few)
    ax.departures(x[marked], y[marked], (y - points.usual)[marked])
    if not points.in_turn:
        _name(ax, points, across.position(x), up.position(y))


def _spread(x: np.ndarray, y: np.ndarray, across: Scale, up: Scale) -> np.ndarray:
    """Of very many points, one for each spot that the eye can tell apart."""
    known = np.isfinite(y)
    if len(x) <= _MOST_POINTS:
        return known
    spots = np.round(60 * np.nan_to_num([across.position(x), up.position(y)]))
    return known & np.isin(np.arange(len(x)), np.unique(spots, axis=1, return_index=True)[1])


def _name(ax: Canvas, points: Points, x: np.ndarray, y: np.ndarray) -> None:
    """Beside the point, on the side with more room, unless it is too long or in the way."""
    taken, places = list[float](), {id(each): at for at, each in enumerate(points.parts)}
    for part in points.odd[:_MOST_LABELS]:
        at = places[id(part)]
        text = printable(f"“{part.label}”")
        fits = canvas.text_width(text) < ax.width * max(x[at], 1 - x[at])
        if fits and np.isfinite(y[at]) and all(abs(y[at] - other) > 0.12 for other in taken):
            taken.append(y[at])
            offset, align = (-5, "right") if x[at] > 0.5 else (5, "left")
            ax.write(text, (x[at], y[at]), (offset, -2.5), align, canvas.INK)
