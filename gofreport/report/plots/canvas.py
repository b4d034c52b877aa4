"""The look of every figure: colours, axes and marks, and panels as SVG or as one figure.

Margins are fixed and text is measured in matplotlib's own font, so a figure's geometry is the
same on every machine.
"""

import contextlib
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from matplotlib.transforms import ScaledTranslation, Transform

from gofreport.core.arrays import Floats
from gofreport.report.blocks import Panel
from gofreport.report.plots.scales import Scale
from gofreport.report.wording import printable

INK, MUTED, RULE = "#17212b", "#55626f", "#e6eaee"
JOINT, POINTWISE, MODEL, ALARM = "#d6e5f3", "#a5c4e1", "#2f6ba1", "#c43d12"
BANDS = (
    ("lower", "upper", JOINT, "Joint envelope"),
    ("pointwise_lower", "pointwise_upper", POINTWISE, "Pointwise 95% band"),
)
RAW_ENDS = ("raw_lower", "raw_upper")
RAW_LABEL = "Range of plain simulations"
FONT_SIZE, LINE = 7, 8
PAGE_FONTS = "Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif"
RIGHT = 8  # every panel's margin
_OWN = "panel"  # the label of axes that are placed here, and not by a user
_NO_METADATA = dict.fromkeys(["Date", "Creator", "Format", "Type"])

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


def set_x(ax: Axes, scale: Scale, label: str, percent: bool = False, reserved: float = 0) -> None:
    """`reserved` is a share of the axes, at the right, that lies beyond the scale."""
    width = width_of(ax) * (1 - reserved)
    for most in range(max(4, min(7, int(width / 24))), 1, -1):
        ticks = scale.ticks(most, percent)
        places = scale.position(list(ticks)) * width
        halves = np.array([text_width(text) / 2 for text in ticks.values()])
        if (np.diff(places) > halves[1:] + halves[:-1] + 3).all():
            break
    whole = (places - halves >= -RIGHT) & (places + halves <= width + RIGHT)
    _set_axis(ax, "x", scale, dict(compress(ticks.items(), whole)))
    if reserved:
        ax.set_xlim(scale.low, scale.at(1 / (1 - reserved)))
    if ax.get_label() == _OWN:
        lines = wrapped(scale.label(label), width_of(ax) + 2 * RIGHT)
        label_at(ax, lines, (0.5, 0), (0, -22), "center")
    else:
        ax.set_xlabel(scale.label(label), parse_math=False)


def set_y(ax: Axes, scale: Scale, label: str, percent: bool = False) -> None:
    """The label stands level above the axis, where it reads at a glance and takes no width."""
    ticks = scale.ticks(6 if ax.bbox.height > ax.figure.dpi else 5, percent)
    _set_axis(ax, "y", scale, ticks)
    if ax.get_label() == _OWN:
        lines = wrapped(scale.label(label), width_of(ax) + 24 + RIGHT)
        # The axes give way to numbers that are too long for their margin.
        more = max(0, max(map(text_width, ticks.values()), default=0) + 3 - Panel.left)
        x, y, width, height = ax.get_position().bounds
        shift = width * more / width_of(ax)
        ax.set_position((x + shift, y, width - shift, height))
        label_at(ax, lines, (0, 1), (-24 - more, 6 + LINE * (len(lines) - 1)), "left")
    else:
        ax.set_ylabel(scale.label(label), parse_math=False)


def with_room_for(panel: Panel, x_label: str, y_label: str = "") -> Panel:
    """Taller by the lines that these labels take beyond their first."""
    inner = panel.width - panel.left
    below = LINE * (len(wrapped(x_label, inner + RIGHT)) - 1)
    above = LINE * (len(wrapped(y_label, inner + 24)) - 1)
    height, top = panel.height + below + above, panel.top + above
    return replace(panel, height=height, bottom=panel.bottom + below, top=top)


def label_at(
    ax: Axes,
    text: str | list[str],
    spot: tuple[float, float],
    offset: tuple[float, float],
    align: str,
    colour: str = MUTED,
) -> None:
    """`spot` is a share of the axes, and `offset` is in points. Further lines go below."""
    for at, line in enumerate([text] if isinstance(text, str) else text):
        moved = shifted(ax, (offset[0], offset[1] - LINE * at))
        ax.text(*spot, line, transform=moved, ha=align, color=colour, parse_math=False)


def shifted(ax: Axes, offset: tuple[float, float]) -> Transform:
    across, up = (each * zoom(ax) / 72 for each in offset)
    return ax.transAxes + ScaledTranslation(across, up, ax.figure.dpi_scale_trans)


def note(ax: Axes, text: str) -> None:
    """In place of a plot."""
    ax.set_axis_off()
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", color=MUTED)


def mark_departures(
    ax: Axes, x: Floats, y: Floats, side: Floats, markers: str = "^v", **more: Any
) -> None:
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
                **more,
            )


def raw_range(ax: Axes, x: Any, y: Any, **more: Any) -> None:
    """Dotted lines, one for each column of `x` or `y`."""
    ax.plot(x, y, color=MUTED, linewidth=0.7, dashes=(1, 1.4), **more)[0].set_label(RAW_LABEL)


def text_width(text: str) -> float:
    """In points, in DejaVu. A page's fonts are narrower, and hinting can add a little."""
    return 1.04 * FONT_SIZE * sum(map(_ems, text))


@cache
def _ems(letter: str) -> float:
    font = font_manager.get_font(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"))
    if not font.get_char_index(ord(letter)):
        return 1
    font.set_size(100, 72)
    return round(font.load_char(ord(letter)).linearHoriAdvance / 65536 / 100, 2)


def wrapped(text: str, width: float) -> list[str]:
    """Whole, in lines that break after a space or a mark, or else wherever they must."""
    lines = [""]
    for word in re.findall(r"[^ ,:+=]*[ ,:+=]*", printable(" ".join(text.split()))):
        for piece in [word] if text_width(word) <= width else word:
            if lines[-1] and text_width(lines[-1] + piece.rstrip()) > width + 1e-6:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def width_of(ax: Axes) -> float:
    return ax.bbox.width * 72 / ax.figure.dpi / zoom(ax)


def zoom(ax: Axes) -> float:
    """How much larger the text of a user's axes is. Points here are scaled by it."""
    return 1 if ax.get_label() == _OWN else matplotlib.rcParams["font.size"] / FONT_SIZE


@contextlib.contextmanager
def styled(**more: Any) -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE | more]):
        yield


def svg_of(panel: Panel) -> str:
    with styled(), warnings.catch_warnings():
        # The text stays text, so it is the viewer's fonts that must have the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((panel.width / 72, panel.height / 72), dpi=72)
        place(figure, panel, 0, 0)
        out = io.StringIO()
        figure.savefig(out, format="svg", transparent=True, metadata=_NO_METADATA)
    svg = out.getvalue()
    svg = re.sub(r"<text [^>]*>", _in_page_font, svg[svg.index("<svg") :])
    return re.sub(r'(?<= d=")[^"]*(?=" |"/)', _short_path, re.sub(r">\n\s*<", "><", svg))


def place(figure: Figure, panel: Panel, x: float, y: float) -> Axes:
    """Draws it with its lower left corner there, in points."""
    width, height = figure.get_size_inches() * 72
    ax = figure.add_axes(
        (
            (x + panel.left) / width,
            (y + panel.bottom) / height,
            (panel.width - panel.left - RIGHT) / width,
            (panel.height - panel.bottom - panel.top) / height,
        ),
        label=_OWN,
    )
    # Fixed places spare matplotlib from measuring every tick label to find them.
    ax.set_title("", y=1)
    ax.xaxis.set_label_coords(0.5, 0)
    ax.yaxis.set_label_coords(0, 0.5)
    panel.draw(ax)
    return ax


def _set_axis(ax: Axes, which: str, scale: Scale, ticks: dict[float, str]) -> None:
    axis = ax.xaxis if which == "x" else ax.yaxis
    if scale.kind != "linear":
        ax.set(**{f"{which}scale": scale.kind})
        axis.set_minor_locator(NullLocator())
    axis.set_ticks(list(ticks), list(ticks.values()))
    ax.set(**{f"{which}lim": (scale.low, scale.high)})


def _in_page_font(tag: re.Match[str]) -> str:
    # Older matplotlib writes the `font` shorthand, which WeasyPrint does not read.
    text = re.sub(r"font: (\d+ )?([\d.]+px) ", r"font-size: \2; font-family: ", tag[0])
    return re.sub(r'font-family: [^;"]*', f"font-family: {PAGE_FONTS}", text)


def _short_path(path: re.Match[str]) -> str:
    return " ".join(re.sub(r"(\.\d\d)\d+", r"\1", path[0]).split())
