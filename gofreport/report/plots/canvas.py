"""What a panel shows: its axes, marks and labels. `svg` and `axes` draw them.

Margins are fixed and text is measured in matplotlib's own font, so a figure's geometry is the
same on every machine.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font

from gofreport.core.arrays import Floats
from gofreport.report.blocks import Panel
from gofreport.report.plots.scales import Scale
from gofreport.report.wording import printable

INK, MUTED, RULE, AXIS = "#17212b", "#55626f", "#e6eaee", "#98a3ae"
JOINT, POINTWISE, MODEL, ALARM = "#d6e5f3", "#a5c4e1", "#2f6ba1", "#c43d12"
BANDS = (
    ("lower", "upper", JOINT, "Joint envelope"),
    ("pointwise_lower", "pointwise_upper", POINTWISE, "Pointwise 95% band"),
)
RAW_ENDS = ("raw_lower", "raw_upper")
RAW_LABEL = "Range of plain simulations"
FONT_SIZE, LINE = 7, 8
FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
RIGHT = 8  # every panel's margin
LINE_WIDTH, AXIS_WIDTH, RULE_WIDTH, TICK = 1.2, 0.6, 0.5, 2.5
TICK_BASELINE = 9.8  # of the text below the axis
DOTTED = (1, 1.65)


@dataclass(frozen=True, eq=False)
class Mark:
    """A line through points, a marker on each, or a filled shape. A NaN makes a gap."""

    x: Any
    y: Any
    colour: str
    width: float | None = None  # of the line or outline: the style's by default, and 0 for none
    dashes: tuple[float, ...] = ()  # in widths
    marker: str = ""  # one of matplotlib's: o s | ^ v < >
    size: float = 0
    edge: float = 0  # the width of a marker's outline
    edge_colour: str = ""
    hollow: bool = False
    filled: bool = False
    flush: bool = False  # the line stops at its ends, and not half a width beyond
    opacity: float = 1
    label: str = ""  # in a legend
    layer: float = 2
    clipped: bool = True
    shares: str = ""  # "x", "y" or "xy": the coordinates that are shares of the axes
    offset: tuple[float, float] = (0, 0)  # in points


class Label(NamedTuple):
    text: str
    spot: tuple[float, float]  # a share of the axes
    offset: tuple[float, float]  # in points, to its baseline
    align: str  # "left", "center" or "right"
    colour: str


@dataclass
class Axis:
    scale: Scale = field(default_factory=lambda: Scale(0, 1))
    ticks: dict[float, str] = field(default_factory=dict)
    label: str = ""  # on a user's axes, and otherwise among the canvas's labels
    pad: float | None = None  # before the ticks' text, if it is not the usual


class Canvas:
    """Axes of that size in points. Those that a user made have no `panel`."""

    def __init__(self, width: float, height: float, panel: Panel | None = None) -> None:
        self.width, self.height, self.panel = width, height, panel
        self.x, self.y = Axis(), Axis()
        self.rules = "y"  # the axis whose ticks have lines across the plot
        self.blank = False  # without axes
        self.marks: list[Mark] = []
        self.labels: list[Label] = []

    @classmethod
    def of(cls, panel: Panel) -> "Canvas":
        inner = panel.width - panel.left - RIGHT, panel.height - panel.bottom - panel.top
        panel.draw(canvas := cls(*inner, panel))
        return canvas

    def set_x(self, scale: Scale, label: str, percent: bool = False, reserved: float = 0) -> None:
        """`reserved` is a share of the axes, at the right, that lies beyond the scale."""
        width = self.width * (1 - reserved)
        for most in range(max(4, min(7, int(width / 24))), 1, -1):
            ticks = scale.ticks(most, percent)
            places = scale.position(list(ticks)) * width
            halves = np.array([text_width(text) / 2 for text in ticks.values()])
            if (np.diff(places) > halves[1:] + halves[:-1] + 3).all():
                break
        whole = (places - halves >= -RIGHT) & (places + halves <= width + RIGHT)
        spanned = replace(scale, high=scale.at(1 / (1 - reserved))) if reserved else scale
        self.x = Axis(spanned, dict(compress(ticks.items(), whole)))
        if self.panel:
            lines = wrapped(scale.label(label), self.width + 2 * RIGHT)
            self.write(lines, (0.5, 0), (0, -22), "center")
        else:
            self.x.label = scale.label(label)

    def set_y(self, scale: Scale, label: str, percent: bool = False) -> None:
        """The label stands level above the axis, where it reads at a glance and takes no width."""
        self.y = Axis(scale, scale.ticks(6 if self.height > 72 else 5, percent))
        if self.panel:
            lines = wrapped(scale.label(label), self.width + 24 + RIGHT)
            # The axes give way to numbers that are too long for their margin.
            more = max(0, max(map(text_width, self.y.ticks.values()), default=0) + 3 - Panel.left)
            self.width -= more
            self.write(lines, (0, 1), (-24 - more, 6 + LINE * (len(lines) - 1)), "left")
        else:
            self.y.label = scale.label(label)

    def write(
        self,
        text: str | list[str],
        spot: tuple[float, float],
        offset: tuple[float, float],
        align: str,
        colour: str = MUTED,
    ) -> None:
        """Further lines go below."""
        for at, line in enumerate([text] if isinstance(text, str) else text):
            self.labels.append(Label(line, spot, (offset[0], offset[1] - LINE * at), align, colour))

    def note(self, text: str) -> None:
        """In place of a plot."""
        self.blank = True
        self.write(text, (0.5, 0.5), (0, 0), "center")

    def line(self, x: Any, y: Any, colour: str, width: float | None = None, **more: Any) -> Mark:
        """One for each column, if `x` or `y` has columns."""
        x, y = np.asarray(x, float), np.asarray(y, float)
        if max(x.ndim, y.ndim) > 1:
            sides = np.broadcast_arrays(x.T, y.T)
            x, y = (np.column_stack([each, np.full(len(each), np.nan)]) for each in sides)
        self.marks.append(Mark(x.ravel(), y.ravel(), colour, width, **more))
        return self.marks[-1]

    def points(self, x: Any, y: Any, colour: str, size: float, **more: Any) -> None:
        self.line(x, y, colour, 0, size=size, **{"marker": "o"} | more)

    def shape(self, x: Any, y: Any, colour: str, width: float = 0, **more: Any) -> None:
        self.line(x, y, colour, width, filled=True, **{"layer": 1} | more)

    def band(self, x: Any, lower: Any, upper: Any, colour: str, **more: Any) -> None:
        """It has a gap wherever an end is undefined."""
        ends = np.array(np.broadcast_arrays(x, lower, upper), float)
        known = np.pad(np.isfinite(ends).all(axis=0), 1)
        for start, stop in np.flatnonzero(known[1:] != known[:-1]).reshape(-1, 2):
            x, lower, upper = ends[:, start:stop]
            self.shape(np.append(x, x[::-1]), np.append(lower, upper[::-1]), colour, **more)
            more["label"] = ""

    def departures(
        self, x: Floats, y: Floats, side: Floats, markers: str = "^v", **more: Any
    ) -> None:
        """Triangles point away from the envelope, so that colour is not needed."""
        more |= {"edge": 0.4, "edge_colour": "white", "clipped": False, "layer": 5}
        for chosen, marker in zip((side > 0, side < 0), markers, strict=True):
            if chosen.any():
                label = "Outside the envelope"
                self.points(x[chosen], y[chosen], ALARM, 5.5, marker=marker, label=label, **more)

    def raw_range(self, x: Any, y: Any, **more: Any) -> None:
        """Dotted lines, one for each column of `x` or `y`."""
        self.line(x, y, MUTED, 0.7, dashes=(1, 1.4), label=RAW_LABEL, **more)


def with_room_for(panel: Panel, x_label: str, y_label: str = "") -> Panel:
    """Taller by the lines that these labels take beyond their first."""
    inner = panel.width - panel.left
    below = LINE * (len(wrapped(x_label, inner + RIGHT)) - 1)
    above = LINE * (len(wrapped(y_label, inner + 24)) - 1)
    height, top = panel.height + below + above, panel.top + above
    return replace(panel, height=height, bottom=panel.bottom + below, top=top)


def text_width(text: str) -> float:
    """In points, in DejaVu. A page's fonts are narrower, and hinting can add a little."""
    return 1.04 * FONT_SIZE * ems(text)


def ems(text: str) -> float:
    return sum(map(_advance, text))


@cache
def _font() -> FT2Font:
    font = FT2Font(str(FONTS / "DejaVuSans.ttf"))
    font.set_size(100, 72)
    return font


@cache
def _advance(letter: str) -> float:
    if not _font().get_char_index(ord(letter)):
        return 1
    return round(_font().load_char(ord(letter)).linearHoriAdvance / 65536 / 100, 2)


def wrapped(text: str, width: float) -> list[str]:
    """Whole, in lines that break after a space or a mark, or else wherever they must."""
    lines = [""]
    for word in re.findall(r"[^ ,:+=]*[ ,:+=]*", printable(" ".join(text.split()))):
        for piece in [word] if text_width(word) <= width else word:
            if lines[-1] and text_width(lines[-1] + piece.rstrip()) > width + 1e-6:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]
