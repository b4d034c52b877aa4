"""One figure for the main text of a paper, and its caption."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real

from matplotlib.figure import Figure
from msgspec import structs

from gofreport.core.errors import InputError
from gofreport.report.blocks import THIRD, Panel, columns_for
from gofreport.report.findings import grid
from gofreport.report.findings.grid import Checks
from gofreport.report.output.figures import checks_of
from gofreport.report.plots.envelopes import panels_for
from gofreport.report.plots.sheets import Plan, planned, sheet_of
from gofreport.report.sections.structure import drawn_models, labelled
from gofreport.report.wording import listed, sentences
from gofreport.results import Results
from gofreport.results.settings import listed as several

_INCHES = {"column": 3.3, "page": 6.5}
# In points. The tallest figure leaves room for a caption on a text height of nine inches.
_NARROWEST, _TALLEST = 115, 7.5 * 72
_ROW_HEIGHTS = (100, 86, 76)


@dataclass(frozen=True)
class MainFigure:
    plan: Plan
    shown: list[Checks]
    left_out: list[str]  # models

    def drawn(self) -> Figure:
        return sheet_of(self.plan)

    def caption(self) -> str:
        checks = [check for each in self.shown for check in each.values()]
        titles = dict.fromkeys(check.title_in_sentence for check in checks)
        return sentences(
            f"Goodness of fit: {listed(titles)}",
            f"Not shown: {listed(self.left_out)}" if self.left_out else None,
            "Dark marks are the observed network, and blue ones the mean of networks simulated "
            f"from the model. The light band is the joint {100 * (1 - checks[0].alpha):g}% "
            "envelope of all the tested statistics, and triangles lie outside it. The darker band "
            "holds the central 95% at each point",
            "Beside each model's name is the size of its misfit: “far off” misses half of the "
            "curve or more, “clearly off” a tenth, and “marginal” could be chance; what was "
            "“fitted” is not tested" * any(len(each) > 1 for each in self.shown),
            "Where there are dotted lines, they are the range of plain simulations, and the bands "
            "are given the fitted terms" * any(check.result.raw for check in checks),
        )


def main_figure(
    results: Results,
    statistics: str | Sequence[str] | None = None,
    width: str | float = "page",
    models: str | Sequence[str] | None = None,
) -> MainFigure:
    """The fullest that a journal's page takes. What was asked for by name is never left out."""
    inches = _INCHES.get(width) if isinstance(width, str) else width
    if not isinstance(inches, Real) or not 2 <= inches <= 30:
        raise InputError(f"`width` is 'column', 'page', or 2 to 30 inches, not {width!r}.")
    points = 72 * float(inches)
    checked = [model.name for model in results.models if model.statistics]
    asked = [models] if isinstance(models, str) else list(models or [])
    if unknown := [name for name in asked if name not in checked]:
        known = ", ".join(map(repr, checked)) or "there is none"
        raise InputError(f"Name a model whose structure was checked, not {unknown[0]!r}: {known}.")

    def ways() -> Iterator[MainFigure]:
        one_row = drawn_models(results, int(points // _NARROWEST))
        for some in [asked] if asked else [drawn_models(results), one_row]:
            own = structs.replace(results, models=[x for x in results.models if x.name in some])
            names = _main_statistics(own) if statistics is None else several(statistics)
            every = [checks_of(own if asked else results, name) for name in names or [""]]
            chosen = [{x: each[x] for x in some if x in each} or each for each in every]
            rest = [name for name in checked if all(name not in each for each in chosen)]
            if len(asked or results.models) == 1:
                yield MainFigure(_side_by_side(chosen, points), chosen, rest)
                continue
            for height in _ROW_HEIGHTS:
                yield MainFigure(_in_rows(chosen, points, height, len(some)), chosen, rest)
        while statistics is None and len(asked or results.models) > 1 and len(chosen) > 3:
            mildest = grid.gravest_first({str(at): each for at, each in enumerate(chosen)})[-1]
            chosen = [each for at, each in enumerate(chosen) if str(at) != mildest]
            yield MainFigure(_in_rows(chosen, points, height, len(some)), chosen, rest)

    for figure in ways():
        if figure.plan.height <= _TALLEST:
            break
    return figure


def _main_statistics(results: Results) -> list[str]:
    """The customary ones and the worst other misfit; failing those, the gravest."""
    statistics = grid.by_statistic(results)
    usual, gravest = grid.customary(statistics), grid.gravest_first(statistics)
    off = [x for x in gravest if x not in usual and any(c.misfit for c in statistics[x].values())]
    worst = [*grid.misfits(results, beside=usual), *off]
    return usual + worst[:1] if usual else list(dict.fromkeys(worst + gravest))[:4]


def _titles(chosen: list[Checks]) -> list[str]:
    return [f"({chr(97 + at % 26)}) {grid.title_of(each)}" for at, each in enumerate(chosen)]


def _side_by_side(chosen: list[Checks], points: float) -> Plan:
    across = int(points // columns_for(len(chosen), min(int(points // _NARROWEST), 3)))
    height = 108 if across < THIRD else 128
    shown = (
        replace(labelled(each, False)[0], title=title)
        for each, title in zip(chosen, _titles(chosen), strict=True)
    )
    panels = [panels_for([each], across, height, height + 12)[0] for each in shown]
    return planned([("", panels)], points)


def _in_rows(chosen: list[Checks], points: float, height: int, models: int) -> Plan:
    def row(checks: Checks) -> list[Panel]:
        some = labelled(checks, True)
        single = some[0].check.result.shape == "number"
        across = int(points // (1 if single else columns_for(models, int(points // _NARROWEST))))
        return panels_for(some, across, height, height + 12)

    return planned(list(zip(_titles(chosen), map(row, chosen), strict=True)), points)
