"""A report's figures as matplotlib objects: each by name, one for a main text, or one panel."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import TypeVar

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gofreport.core.errors import InputError, suggestion
from gofreport.report.blocks import HALF, THIRD, Block, Chart, Panel, columns_for, unwrapped
from gofreport.report.findings import grid
from gofreport.report.findings.grid import Checks
from gofreport.report.output.page import sections_of
from gofreport.report.plots import canvas
from gofreport.report.plots.envelopes import LabelledCheck, panels_for
from gofreport.report.plots.sheets import Sheet, sheet_of, with_fonts
from gofreport.report.sections.structure import chart, drawn_models, labelled
from gofreport.report.wording import listed, printable, sentences
from gofreport.results import Results
from gofreport.results.settings import listed as several

_INCHES = {"column": 3.3, "page": 6.5}
_NARROWEST = 115  # points, for a panel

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
            self._drawn[name] = sheet_of([("", panels)], columns * panels[0].width)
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


def main_statistics(results: Results) -> list[str]:
    """The customary ones and the worst other misfit; failing those, the gravest."""
    statistics = grid.by_statistic(results)
    usual, gravest = grid.customary(statistics), grid.gravest_first(statistics)
    off = [x for x in gravest if x not in usual and any(c.misfit for c in statistics[x].values())]
    worst = [*grid.misfits(results, beside=usual), *off]
    return usual + worst[:1] if usual else list(dict.fromkeys(worst + gravest))[:4]


def main_figure(
    results: Results, statistics: str | Sequence[str] | None, width: str | float
) -> Figure:
    inches = _INCHES.get(width) if isinstance(width, str) else width
    if not isinstance(inches, Real) or not 2 <= inches <= 30:
        raise InputError(f"`width` is 'column', 'page', or 2 to 30 inches, not {width!r}.")
    names = main_statistics(results) if statistics is None else several(statistics)
    chosen = [_checks(results, name) for name in names or [""]]
    points, models = 72 * float(inches), drawn_models(results)
    most = int(points // _NARROWEST)
    titles = [f"({chr(97 + at % 26)}) {grid.title_of(each)}" for at, each in enumerate(chosen)]
    if len(results.models) == 1:
        across = int(points // columns_for(len(chosen), min(most, 3)))
        height = 108 if across < THIRD else 128
        shown = (
            replace(labelled(each, False)[0], title=title)
            for each, title in zip(chosen, titles, strict=True)
        )
        panels = [panels_for([each], across, height, height + 12)[0] for each in shown]
        return sheet_of([("", panels)], points)

    def row(checks: Checks) -> list[Panel]:
        some = labelled({name: checks[name] for name in models if name in checks} or checks, True)
        single = some[0].check.result.shape == "number"
        across = int(points // (1 if single else columns_for(len(models), most)))
        return panels_for(some, across, 86 if len(models) > 2 else 100, 112)

    return sheet_of(list(zip(titles, map(row, chosen), strict=True)), points)


def main_caption(results: Results) -> str:
    statistics, alpha = grid.by_statistic(results), results.audit.settings.alpha
    shown = [check for name in main_statistics(results) for check in statistics[name].values()]
    titles = dict.fromkeys(check.title_in_sentence for check in shown)
    return sentences(
        f"Goodness of fit: {listed(titles)}",
        "Dark marks are the observed network, and blue ones the mean of networks simulated from "
        f"the model. The light band is the joint {100 * (1 - alpha):g}% envelope of all the tested "
        "statistics, and triangles lie outside it. The darker band holds the central 95% at each "
        "point",
        "Where there are dotted lines, they are the range of plain simulations, and the bands are "
        "given the fitted terms" * any(check.result.raw for check in shown),
    )


def plot(results: Results, statistic: str, ax: Axes | None, model: str | None) -> Axes:
    checks = _checks(results, statistic)
    if model is not None and model not in checks:
        raise InputError(
            f"{statistic!r} was checked for {listed(map(repr, checks))}, not {model!r}."
        )
    if model is not None or next(iter(checks.values())).result.shape != "number":
        model = next(iter(checks)) if model is None else model
        checks = {model: checks[model]}
    shown: list[LabelledCheck] = labelled(checks, True)
    if ax is None:
        with canvas.styled():
            sheet = Sheet((3.3, 2.4), layout="constrained")
            ax = plot(results, statistic, sheet.add_subplot(), model)
        ax._repr_png_ = with_fonts(sheet)._repr_png_  # type: ignore[attr-defined]
        return ax
    width = canvas.width_of(ax)
    height = round(width * ax.bbox.height / ax.bbox.width) + 32
    (panel,) = panels_for(shown, round(width) + 18, height, height)
    before = set(ax.get_children())
    panel.draw(ax)
    for mark in set(ax.get_children()) - before:
        mark.set_in_layout(False)  # an unclipped one could make a layout shrink the axes to nothing
    title = grid.title_of(checks) + f": {model}" * (model is not None and len(results.models) > 1)
    ax.set_title(printable(title), parse_math=False, pad=12 * canvas.zoom(ax))
    return ax


def _checks(results: Results, name: str) -> Checks:
    statistics = grid.by_statistic(results)
    if not statistics:
        raise InputError("No model's structure was checked, so there is no statistic to draw.")
    if not isinstance(name, str) or name not in statistics:
        raise InputError(
            f"This report has no statistic {name!r}.{suggestion(str(name), list(statistics))} "
            f"Choose from: {', '.join(statistics)}."
        )
    return statistics[name]
