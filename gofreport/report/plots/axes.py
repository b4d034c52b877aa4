"""A canvas drawn on matplotlib's axes, for figures that leave the report."""

import contextlib
from collections.abc import Iterator
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import NullLocator
from matplotlib.transforms import ScaledTranslation, Transform

from gofreport.report.blocks import Panel
from gofreport.report.plots import canvas
from gofreport.report.plots.canvas import AXIS, FONT_SIZE, INK, MUTED, RULE, Canvas, Mark

_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": AXIS,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.labelcolor": MUTED,
    "axes.linewidth": canvas.AXIS_WIDTH,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": FONT_SIZE,
    "grid.color": RULE,
    "grid.linewidth": canvas.RULE_WIDTH,
    "legend.frameon": False,
    "lines.linewidth": canvas.LINE_WIDTH,
    "lines.markeredgewidth": 0,
    "patch.linewidth": 0,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "gofreport",
    "text.color": INK,
    "text.parse_math": False,  # no label here is mathematics, and a user's may hold a $
    "xtick.color": AXIS,
    "xtick.labelcolor": MUTED,
    "xtick.major.pad": 2,
    "xtick.major.size": canvas.TICK,
    "xtick.major.width": canvas.AXIS_WIDTH,
    "ytick.labelcolor": MUTED,
    "ytick.major.pad": 3,
    "ytick.major.size": 0,
}


@contextlib.contextmanager
def styled(**more: Any) -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE | more]):
        yield


def place(figure: Figure, panel: Panel, x: float, y: float) -> Axes:
    """Draws it with its lower left corner there, in points."""
    shown, sizes = Canvas.of(panel), np.tile(figure.get_size_inches() * 72, 2)
    left = x + panel.width - canvas.RIGHT - shown.width
    ax = figure.add_axes(tuple((left, y + panel.bottom, shown.width, shown.height) / sizes))
    # Fixed places spare matplotlib from measuring every tick label to find them.
    ax.set_title("", y=1)
    ax.xaxis.set_label_coords(0.5, 0)
    ax.yaxis.set_label_coords(0, 0.5)
    draw(shown, ax)
    return ax


def draw(shown: Canvas, ax: Axes, zoom: float = 1) -> None:
    """`zoom` says how much larger than ours the text of these axes is."""

    def transform(shares: str, offset: tuple[float, float]) -> Transform:
        mixed = {"x": ax.get_yaxis_transform(), "y": ax.get_xaxis_transform(), "xy": ax.transAxes}
        plain = mixed.get(shares, ax.transData)
        across, up = (each * zoom / 72 for each in offset)
        moved = ScaledTranslation(across, up, ax.figure.dpi_scale_trans)
        return plain + moved if across or up else plain

    if shown.blank:
        ax.set_axis_off()
    else:
        _set_axes(shown, ax)
    for mark in shown.marks:
        artist = _artist(mark)
        artist.set_transform(transform(mark.shares, mark.offset))
        # In a layout, an unclipped mark could make the axes shrink to nothing.
        ax.add_artist(artist).set_in_layout(False)
    for text, spot, offset, align, colour in shown.labels:
        moved = transform("xy", offset)
        ax.text(
            *spot, text, transform=moved, ha=align, color=colour, parse_math=False, in_layout=False
        )


def _set_axes(shown: Canvas, ax: Axes) -> None:
    if shown.rules == "x":
        ax.grid(False)
        ax.grid(True, axis="x")
    for which, own, axis in ("x", shown.x, ax.xaxis), ("y", shown.y, ax.yaxis):
        if own.scale.kind != "linear":
            ax.set(**{f"{which}scale": own.scale.kind})
            axis.set_minor_locator(NullLocator())
        if own.pad:
            axis.set_tick_params(pad=own.pad)
        axis.set_ticks(list(own.ticks), list(own.ticks.values()), parse_math=False)
        ax.set(**{f"{which}lim": (own.scale.low, own.scale.high)})
        if own.label:
            axis.set_label_text(own.label, parse_math=False)


def _artist(mark: Mark) -> Line2D | Polygon:
    common: dict[str, Any] = {
        "color": mark.colour,
        "linewidth": mark.width,
        "alpha": mark.opacity,
        "label": mark.label or "_",
        "zorder": mark.layer,
        "clip_on": mark.clipped,
    }
    if mark.filled:
        return Polygon(np.column_stack([mark.x, mark.y]), joinstyle="round", **common)
    return Line2D(
        mark.x,
        mark.y,
        linestyle="" if mark.width == 0 else (0, mark.dashes) if mark.dashes else "-",
        marker=mark.marker,
        markersize=mark.size,
        markeredgewidth=mark.edge or None,
        markeredgecolor=mark.edge_colour or None,
        markerfacecolor="none" if mark.hollow else None,
        solid_capstyle="butt" if mark.flush else None,
        **common,
    )
