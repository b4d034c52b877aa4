"""Figures that stand alone in a paper: rows of panels, with their titles and one legend."""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from gofreport.report.blocks import Panel
from gofreport.report.plots import axes, canvas
from gofreport.report.plots.canvas import LINE

_LEGEND_COLUMN = 108  # points


class Sheet(Figure):
    """A figure that a notebook shows, though pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        out = io.BytesIO()
        self.savefig(out, format="png", dpi=130)
        return out.getvalue()


class Plan(NamedTuple):
    """Where each thing goes on a sheet, in points from the top left."""

    width: float
    height: float
    texts: list[tuple[float, float, str, bool]]  # the last says whether it is bold
    panels: list[tuple[float, float, Panel]]
    legend_top: float


def planned(groups: Sequence[tuple[str, Sequence[Panel]]], width: float) -> Plan:
    """Each group has a heading, which may be empty, and wraps at the width in points."""
    texts: list[tuple[float, float, str, bool]] = []
    placed: list[tuple[float, float, Panel]] = []

    def write(text: str, x: float, y: float, room: float, bold: bool) -> int:
        lines = canvas.wrapped(text, (room - 8) / (1 + 0.15 * bold)) if text else []
        texts.extend((x + 6, y + LINE * (at + 1), line, bold) for at, line in enumerate(lines))
        return (LINE * len(lines) + 1) * bool(lines)

    y = 2.0
    for heading, panels in groups:
        y += write(heading, 0, y, width, True)
        across = max(1, int(width // panels[0].width))
        for start in range(0, len(panels), across):
            row = [(at * one.width, one) for at, one in enumerate(panels[start : start + across])]
            y += max(write(one.title, x, y, one.width, not heading) for x, one in row)
            height = max(one.height for _, one in row)
            y += height + 3
            placed += [(x, y - 3, replace(one, height=height)) for x, one in row]
    return Plan(width, y + 9 * math.ceil(7 / _legend_columns(width)) + 2, texts, placed, y)


def _legend_columns(width: float) -> int:
    return max(2, min(4, int(width // _LEGEND_COLUMN)))


def sheet_of(plan: Plan) -> Figure:
    width, total, texts, placed, y = plan
    with axes.styled():
        figure = Sheet((width / 72, total / 72))
        marks: dict[str, Any] = {}
        for x, bottom, panel in placed:
            handles, labels = axes.place(
                figure, panel, x, total - bottom
            ).get_legend_handles_labels()
            marks = dict(zip(labels, handles, strict=True)) | marks
        for x, baseline, line, bold in texts:
            figure.text(x / width, 1 - baseline / total, line, weight="bold" if bold else "normal")
        if marks:
            spot = (0.5, 1 - y / total)
            labels = sorted(marks)
            figure.legend(
                [marks[label] for label in labels], labels, loc="upper center",
                bbox_to_anchor=spot, ncols=_legend_columns(width), fontsize=6, borderaxespad=0,
                labelspacing=0.3, columnspacing=1.2,
            )  # fmt: skip
    return with_fonts(figure)


def with_fonts(figure: Sheet) -> Sheet:
    """Adds installed fonts for any letters that matplotlib's own lacks."""
    own = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    for label in figure.findobj(Text):
        lacking = {code for code in map(ord, label.get_text()) if not own.get_char_index(code)}
        if lacking:
            label.set(fontfamily=["DejaVu Sans", *_families_with(lacking)], fontweight="normal")
    return figure


def _families_with(codes: set[int]) -> Iterator[str]:
    installed = font_manager.fontManager.ttflist
    for entry in sorted(installed, key=lambda font: ("Sans" not in font.name, font.name)):
        # That font has a placeholder for every letter.
        if codes and entry.weight == 400 and "Last Resort" not in entry.name:
            font = font_manager.get_font(entry.fname)
            if held := {code for code in codes if font.get_char_index(code)}:
                codes = codes - held
                yield entry.name
