"""The look of every figure: colours, axes and marks, and panels as SVG or as one figure.

Margins are fixed and text is measured in matplotlib's own font, so a figure's geometry is the
same on every machine.
"""

import contextlib
import io
import math
import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation, Transform

from gofreport.arrays import Floats
from gofreport.report.blocks import THIRD, Panel, Plate
from gofreport.report.wording import printable

INK, MUTED, RULE = "#17212b", "#55626f", "#e6eaee"
JOINT, POINTWISE, MODEL, ALARM = "#d6e5f3", "#a5c4e1", "#2f6ba1", "#c43d12"
FONT_SIZE = 7
PAGE_FONTS = "Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif"
_TOP, _RIGHT = 15, 8

_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#98a3ae",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.labelcolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": FONT_SIZE,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markeredgewidth": 0,
    "patch.linewidth": 0,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "gofreport",
    "text.color": INK,
    "text.parse_math": False,  # no label here is mathematics, and a user's may hold a $
    "xtick.color": "#98a3ae",
    "xtick.labelcolor": MUTED,
    "xtick.major.pad": 2,
    "xtick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.labelcolor": MUTED,
    "ytick.major.pad": 3,
    "ytick.major.size": 0,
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
        flat = high - low <= 1e-9 * abs(high)
        margin = (
            (abs(high) * 0.2 if kind == "linear" and not whole else 0) or 1
            if flat
            else 0.06 * (high - low)
        )
        return cls(
            0 if floor else float(back(low - margin)), float(back(high + margin)), kind, whole
        )

    def label(self, text: str) -> str:
        return text if self.kind == "linear" else f"{text} (log scale)"

    def position(self, values: Any) -> Floats:
        """From 0 at the low end to 1 at the high."""
        forward = _TRANSFORMS[self.kind][0]
        low, high = forward(self.low), forward(self.high)
        return (forward(self.clip(values)) - low) / (high - low)

    def at(self, position: float) -> float:
        forward, back = _TRANSFORMS[self.kind]
        return float(back(forward(self.low) + position * (forward(self.high) - forward(self.low))))

    def clip(self, values: Any) -> Floats:
        return np.clip(np.asarray(values, float), self.low, self.high)

    def ticks(self, most: int) -> list[float]:
        if self.kind != "linear":
            first = math.floor(math.log10(self.low)) if self.kind == "log" else 0
            powers = range(first, math.ceil(math.log10(max(self.high, 1e-300))) + 1)
            spacings = [((1, 2, 5), 1), ((1, 3), 1), *(((1,), skip) for skip in range(1, 400))]
            for steps, skip in spacings:
                ticks = [0, *(step * 10.0**power for power in powers[::skip] for step in steps)]
                ticks = [tick for tick in ticks if self.low <= tick <= self.high]
                gaps = np.diff(self.position(ticks))
                if len(ticks) < 2:
                    break
                if gaps.min() >= 0.55 / most and len(ticks) <= most + 1:
                    return ticks
        locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=self.whole, min_n_ticks=1)
        even = locator.tick_values(self.low, self.high)
        return [float(tick) for tick in even if self.low <= tick <= self.high]


_TRANSFORMS: dict[str, tuple[Any, Any]] = {
    "linear": (np.positive, np.positive),
    "log": (np.log, np.exp),
    "asinh": (np.arcsinh, np.sinh),
}


def set_x(ax: Axes, scale: Scale, label: str, percent: bool = False) -> None:
    _set_axis(ax, "x", scale, max(3, min(6, int(width_of(ax) / 30))), percent)
    label_at(ax, scale.label(label), (0.5, 0), (0, -22), "center")


def set_y(ax: Axes, scale: Scale, label: str, percent: bool = False) -> None:
    """The label stands level above the axis, where it reads at a glance and takes no width."""
    _set_axis(ax, "y", scale, 5, percent)
    label_at(ax, scale.label(label), (0, 1), (-24, 6), "left")


def label_at(
    ax: Axes,
    text: str,
    place: tuple[float, float],
    offset: tuple[float, float],
    align: str,
    colour: str = MUTED,
) -> None:
    """`place` is a share of the axes, and `offset` is in points."""
    text = shortened(text, width_of(ax) + 24)
    ax.text(*place, text, transform=shifted(ax, offset), ha=align, color=colour)


def shifted(ax: Axes, offset: tuple[float, float]) -> Transform:
    inches = ax.figure.dpi_scale_trans
    return ax.transAxes + ScaledTranslation(offset[0] / 72, offset[1] / 72, inches)


def note(ax: Axes, text: str) -> None:
    """In place of a plot."""
    ax.set_axis_off()
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", color=MUTED)


def mark_departures(ax: Axes, x: Floats, y: Floats, side: Floats, markers: str = "^v") -> None:
    """Triangles point away from the envelope, so that colour is not needed."""
    for chosen, marker in zip((side > 0, side < 0), markers, strict=True):
        if chosen.any():
            ax.plot(
                x[chosen],
                y[chosen],
                marker,
                color=ALARM,
                markersize=5.5,
                markeredgecolor="white",
                markeredgewidth=0.4,
                clip_on=False,
                zorder=5,
                label="Outside the envelope",
            )


def text_width(text: str) -> float:
    """A generous guess in points, which needs no font."""
    return FONT_SIZE * sum(
        1
        if unicodedata.east_asian_width(letter) == "W" or letter in "MWmw@%→–"
        else 0.7
        if letter.isupper()
        else 0.54
        for letter in text
    )


def shortened(text: str, width: float) -> str:
    """Cut in the middle, since names often differ only at their ends."""
    text = printable(" ".join(text.split()))
    if text_width(text) <= width:
        return text
    cuts = (f"{text[:keep]}…{text[-keep:]}" for keep in range(min(len(text) // 2, 60), 0, -1))
    return next((cut for cut in cuts if text_width(cut) <= width), "…")


def width_of(ax: Axes) -> float:
    return ax.bbox.width * 72 / ax.figure.dpi


@contextlib.contextmanager
def styled(**more: Any) -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE | more]):
        yield


def svg_of(panel: Panel) -> str:
    with styled(), warnings.catch_warnings():
        # The text stays text, so it is the viewer's fonts that must have the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((panel.width / 72, panel.height / 72), dpi=72)
        _place(figure, panel, 0, 0)
        out = io.StringIO()
        figure.savefig(out, format="svg", transparent=True, metadata=_NO_METADATA)
    svg = out.getvalue()
    svg = re.sub(r"<text [^>]*>", _in_page_font, svg[svg.index("<svg") :])
    return re.sub(r'(?<= d=")[^"]*(?=" |"/)', _short_path, re.sub(r">\n\s*<", "><", svg))


def figure_of(plate: Plate) -> Figure:
    """All the panels in one figure with its legend, to stand alone in a paper."""
    panels = plate.panels
    width, title = panels[0].width, 12 * any(panel.title for panel in panels)
    columns = min(len(panels), 3 if width == THIRD else 2)
    height = max(panel.height for panel in panels) + title + 4
    rows, footer = math.ceil(len(panels) / columns), 14 if columns > 2 else 30
    with styled():
        figure = Figure((columns * width / 72, (rows * height + footer) / 72))
        marks: dict[str, Any] = {}
        for at, panel in enumerate(panels):
            row, column = divmod(at, columns)
            top = footer + (rows - row) * height - title
            ax = _place(figure, panel, column * width, top - panel.height)
            if panel.title:
                name = shortened(panel.title, width * 0.85)
                place = ((column * width + 6) / 72, (top + 1) / 72)
                figure.text(*place, name, weight="bold", transform=figure.dpi_scale_trans)
            marks |= {
                label: mark for mark, label in zip(*ax.get_legend_handles_labels(), strict=True)
            }
        if marks:
            across = 5 if columns > 2 else 2 * columns
            figure.legend(
                marks.values(), marks, loc="lower center", ncols=across, fontsize=6, borderaxespad=0
            )
    return figure


_NO_METADATA = dict.fromkeys(["Date", "Creator", "Format", "Type"])


def _place(figure: Figure, panel: Panel, x: float, y: float) -> Axes:
    width, height = figure.get_size_inches() * 72
    ax = figure.add_axes(
        (
            (x + panel.left) / width,
            (y + panel.bottom) / height,
            (panel.width - panel.left - _RIGHT) / width,
            (panel.height - panel.bottom - _TOP) / height,
        )
    )
    # Fixed places spare matplotlib from measuring every tick label to find them.
    ax.set_title("", y=1)
    ax.xaxis.set_label_coords(0.5, 0)
    ax.yaxis.set_label_coords(0, 0.5)
    panel.draw(ax)
    return ax


def _set_axis(ax: Axes, which: str, scale: Scale, most: int, percent: bool) -> None:
    axis = ax.xaxis if which == "x" else ax.yaxis
    if scale.kind != "linear":
        ax.set(**{f"{which}scale": scale.kind})
        axis.set_minor_locator(NullLocator())
    ticks = scale.ticks(most)
    labels = _tick_labels([100 * t for t in ticks] if percent else ticks, scale.kind != "linear")
    axis.set_ticks(ticks, [f"{label}%" if percent else label for label in labels])
    ax.set(**{f"{which}lim": (scale.low, scale.high)})


def _tick_labels(ticks: list[float], logarithmic: bool) -> list[str]:
    def label(tick: float) -> str:
        size = abs(tick) if logarithmic else max(map(abs, ticks))
        if tick and not 1e-3 * (1 - 1e-9) <= size < 1e12:
            digits, _, power = f"{tick:.3e}".partition("e")
            factor = "" if float(digits) == 1 else f"{float(digits):g}×"
            return f"{factor}10{str(int(power)).translate(_RAISED)}"
        units = ((1e9, "G"), (1e6, "M"), (1e3, "k"))
        unit, suffix = next((u for u in units if tick and size >= max(u[0], 1e4)), (1, ""))
        return f"{round(tick / unit, 12) + 0:,.7g}{suffix}"

    return [label(tick).replace("-", "−") for tick in ticks]


def _in_page_font(tag: re.Match[str]) -> str:
    # Older matplotlib writes the `font` shorthand, which WeasyPrint does not read.
    text = re.sub(r"font: (\d+ )?([\d.]+px) ", r"font-size: \2; font-family: ", tag[0])
    return re.sub(r'font-family: [^;"]*', f"font-family: {PAGE_FONTS}", text)


def _short_path(path: re.Match[str]) -> str:
    return " ".join(re.sub(r"(\.\d\d)\d+", r"\1", path[0]).split())
