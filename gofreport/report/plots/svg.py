"""A canvas as the SVG of a page, in few elements: WeasyPrint's time goes by their number."""

from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from matplotlib.path import Path

from gofreport.core.arrays import Floats
from gofreport.report.blocks import Panel
from gofreport.report.plots import canvas
from gofreport.report.plots.canvas import AXIS, FONT_SIZE, MUTED, RIGHT, RULE, Canvas, Label, Mark
from gofreport.report.wording import printable

PAGE_FONTS = "Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif"
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_STEPS = {Path.MOVETO: "M", Path.LINETO: "L"}
_UNSEEN = 0.05  # points by which a line may be straightened
# From a marker's centre, for a radius of r and a diameter of d.
_OUTLINES = {
    "^": "m0 -{r}l{r} {d}h-{d}z",
    "v": "m0 {r}l{r} -{d}h-{d}z",
    "<": "m-{r} 0l{d} {r}v-{d}z",
    ">": "m{r} 0l-{d} {r}v-{d}z",
    "s": "m-{r} -{r}h{d}v{d}h-{d}z",
    "o": "m-{r} 0a{r} {r} 0 0 0 {d} 0a{r} {r} 0 0 0 -{d} 0z",
    "|": "m0 -{r}v{d}",
}


class Text(NamedTuple):
    text: str
    x: float
    y: float  # of the baseline, in points from the top
    anchor: str  # "start", "middle" or "end"
    colour: str


class Picture:
    """A panel's marks, drawn once, and its text, which each kind of page sets in its own font."""

    def __init__(self, panel: Panel) -> None:
        self._panel, self._shown = panel, (shown := Canvas.of(panel))
        self._left = panel.width - RIGHT - shown.width
        self._marks = "".join(self._layers())
        self.texts = [self._text(label) for label in (*self._tick_labels(), *shown.labels)]

    def svg(self, texts: Iterable[Text], fonts: str = PAGE_FONTS, scale: float = 1) -> str:
        width, height = self._panel.width, self._panel.height
        words = "".join(
            f'<text x="{x:.2f}" y="{y:.2f}" text-anchor="{anchor}" fill="{colour}">'
            f"{escape(text, quote=False)}</text>"
            for text, x, y, anchor, colour in texts
        )
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
            f'viewBox="0 0 {width} {height}"><g fill="none" stroke-linejoin="round">{self._marks}'
            f'</g><g font-family="{fonts}" font-size="{FONT_SIZE * scale:g}">{words}</g></svg>'
        )

    def _layers(self) -> Iterator[str]:
        shown = self._shown
        frame = self._placed(Mark([0, 1, 1, 0], [0, 0, 1, 1], "", shares="xy"))
        yield f'<clipPath id="axes"><path d="{self._path(frame)}z"/></clipPath>'
        marks = sorted([*self._axes(), *shown.marks], key=lambda mark: mark.layer)
        for clipped, run in groupby(marks, lambda mark: mark.clipped):
            drawn = "".join(element for mark in run for element in self._elements(mark))
            yield f'<g clip-path="url(#axes)">{drawn}</g>' if clipped else drawn

    def _axes(self) -> list[Mark]:
        shown, lines = self._shown, Canvas(0, 0)
        if not shown.blank:
            x, y = (axis.scale.share(list(axis.ticks)) for axis in (shown.x, shown.y))
            plain: dict[str, Any] = {"shares": "xy", "clipped": False}
            across, up = ([x, x], [0, 1]) if shown.rules == "x" else ([0, 1], [y, y])
            lines.line(across, up, RULE, canvas.RULE_WIDTH, layer=0.5, **plain)
            drop = [0, -canvas.TICK / shown.height]
            lines.line([x, x], drop, AXIS, canvas.AXIS_WIDTH, flush=True, layer=0.5, **plain)
            lines.line([0, 1], [0, 0], AXIS, canvas.AXIS_WIDTH, layer=2.5, **plain)
        return lines.marks

    def _tick_labels(self) -> Iterator[Label]:
        x, y = self._shown.x, self._shown.y
        for share, text in zip(x.scale.share(list(x.ticks)), x.ticks.values(), strict=True):
            yield Label(text, (share, 0), (0, -canvas.TICK_BASELINE), "center", MUTED)
        for share, text in zip(y.scale.share(list(y.ticks)), y.ticks.values(), strict=True):
            yield Label(text, (0, share), (-(y.pad or 3), -2.66), "right", MUTED)

    def _text(self, label: Label) -> Text:
        x, y = self._at(*label.spot, label.offset)
        return Text(printable(label.text), x, y, _ANCHORS[label.align], label.colour)

    def _at(self, across: Any, up: Any, offset: tuple[float, float]) -> tuple[Any, Any]:
        """From shares of the axes to points from the top left."""
        x = self._left + across * self._shown.width + offset[0]
        return x, self._panel.top + (1 - up) * self._shown.height - offset[1]

    def _placed(self, mark: Mark) -> Floats:
        x = np.asarray(mark.x) if "x" in mark.shares else self._shown.x.scale.share(mark.x)
        y = np.asarray(mark.y) if "y" in mark.shares else self._shown.y.scale.share(mark.y)
        return np.column_stack(self._at(x, y, mark.offset))

    def _path(self, places: Floats, cut: bool = False) -> str:
        """With `cut`, without what lies beyond the panel."""
        path = Path(places)
        path.simplify_threshold = _UNSEEN
        box = (0, 0, self._panel.width, self._panel.height) if cut else None
        steps = path.iter_segments(clip=box, simplify=True, curves=False)
        return "".join(f"{_STEPS[code]}{x:.2f} {y:.2f}" for (x, y), code in steps)

    def _elements(self, mark: Mark) -> Iterator[str]:
        places = self._placed(mark)
        width = canvas.LINE_WIDTH if mark.width is None else mark.width
        paint = _stroke(mark.colour, width)
        if mark.filled:
            yield f'<path d="{self._path(places)}z" fill="{mark.colour}"{paint}/>'
        elif width and (path := self._path(places, cut=True)):
            if mark.dashes:
                paint += f' stroke-dasharray="{" ".join(f"{x * width:g}" for x in mark.dashes)}"'
            elif not mark.flush:
                paint += ' stroke-linecap="square"'
            yield f'<path d="{path}"{paint}/>'
        if mark.marker:
            yield from _markers(mark, places[np.isfinite(places).all(axis=1)])


def _markers(mark: Mark, places: Floats) -> Iterator[str]:
    if mark.marker == "o" and not mark.hollow:
        # The round ends of a short line make a dot.
        outline, paint = "h.01", f'{_stroke(mark.colour, mark.size)} stroke-linecap="round"'
    else:
        outline = _OUTLINES[mark.marker].format(r=mark.size / 2, d=mark.size)
        paint = _stroke(mark.edge_colour or mark.colour, mark.edge)
        paint += f' fill="{mark.colour}"' * (not mark.hollow)
    paint += f' stroke-opacity="{mark.opacity:g}"' * (mark.opacity < 1)
    paths = [f"M{x:.2f} {y:.2f}{outline}" for x, y in places.tolist()]
    # Those that show where they overlap are painted one by one.
    apart = mark.opacity < 1 or mark.edge_colour or not paths
    return (f'<path d="{path}"{paint}/>' for path in (paths if apart else ["".join(paths)]))


def _stroke(colour: str, width: float) -> str:
    return f' stroke="{colour}" stroke-width="{width:g}"' if width else ""
