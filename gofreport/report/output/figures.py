"""A report's figures as matplotlib objects: each by name, or one panel."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gofreport.core.errors import InputError, suggestion
from gofreport.report.blocks import HALF, THIRD, Block, Chart, columns_for, unwrapped
from gofreport.report.findings import grid
from gofreport.report.findings.grid import Checks
from gofreport.report.output.page import sections_of
from gofreport.report.plots import axes
from gofreport.report.plots.canvas import FONT_SIZE, Canvas
from gofreport.report.plots.envelopes import LabelledCheck, panels_for
from gofreport.report.plots.sheets import Sheet, planned, sheet_of, with_fonts
from gofreport.report.sections.structure import chart, labelled
from gofreport.report.wording import listed, printable
from gofreport.results import Results

T = TypeVar("T")


class Figures(Mapping[str, Figure]):
    def __init__(self, results: Results) -> None:
        self.charts = distinct((each.name, each) for each in _charts(results))
        self._drawn: dict[str, Figure] = {}

    def __getitem__(self, name: str) -> Figure:
        if name not in self._drawn:
            panels = self.charts[name].panels
            if len(panels) == 1:
                panels = [replace(panels[0], width=HALF, height=max(panels[0].height, 128))]
            columns = columns_for(len(panels), 3 if panels[0].width <= THIRD else 2)
            self._drawn[name] = sheet_of(planned([("", panels)], columns * panels[0].width))
        return self._drawn[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.charts)

    def __len__(self) -> int:
        return len(self.charts)

    def __repr__(self) -> str:
        return f"Figures({', '.join(self)})"


def blocks_of(results: Results) -> list[Block]:
    return list(unwrapped(block for section in sections_of(results) for block in section.blocks))


def distinct(named: Iterable[tuple[str, T]]) -> dict[str, T]:
    found: dict[str, T] = {}
    for name, item in named:
        free, copy = name, 1
        while free in found:
            copy += 1
            free = f"{name}-{copy}"
        found[free] = item
    return found


def _charts(results: Results) -> list[Chart]:
    """With those of the statistics that cannot vary, which no page draws."""
    own = [chart(results, *each) for each in grid.by_statistic(results).items()]
    shown = (block for block in blocks_of(results) if isinstance(block, Chart))
    return own + [each for each in shown if all(each.table != one.table for one in own)]


def plot(results: Results, statistic: str, ax: Axes | None, model: str | None) -> Axes:
    checks = checks_of(results, statistic)
    if model is not None and model not in checks:
        raise InputError(
            f"{statistic!r} was checked for {listed(map(repr, checks))}, not {model!r}."
        )
    if model is not None or next(iter(checks.values())).result.shape != "number":
        model = next(iter(checks)) if model is None else model
        checks = {model: checks[model]}
    shown: list[LabelledCheck] = labelled(checks, True)
    if ax is None:
        with axes.styled():
            sheet = Sheet((3.3, 2.4), layout="constrained")
            ax = plot(results, statistic, sheet.add_subplot(), model)
        ax._repr_png_ = with_fonts(sheet)._repr_png_  # type: ignore[attr-defined]
        return ax
    zoom, points = matplotlib.rcParams["font.size"] / FONT_SIZE, 72 / ax.figure.dpi
    width = ax.bbox.width * points / zoom
    height = round(width * ax.bbox.height / ax.bbox.width) + 32
    (panel,) = panels_for(shown, round(width) + 18, height, height)
    panel.draw(canvas := Canvas(width, ax.bbox.height * points))
    axes.draw(canvas, ax, zoom)
    title = grid.title_of(checks) + f": {model}" * (model is not None and len(results.models) > 1)
    ax.set_title(printable(title), parse_math=False, pad=12 * zoom)
    return ax


def checks_of(results: Results, name: str) -> Checks:
    statistics = grid.by_statistic(results)
    if not statistics:
        raise InputError("No model's structure was checked, so there is no statistic to draw.")
    if not isinstance(name, str) or name not in statistics:
        raise InputError(
            f"This report has no statistic {name!r}.{suggestion(str(name), list(statistics))} "
            f"Choose from: {', '.join(statistics)}."
        )
    return statistics[name]
