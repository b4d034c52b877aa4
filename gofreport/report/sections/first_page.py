"""Page one, which is looked at before it is read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from gofreport.report.blocks import GRID, HALF, THIRD, Panel
from gofreport.report.findings import grid, series
from gofreport.report.findings.calibration import calibration_in_brief
from gofreport.report.findings.departures import EnvelopeCheck
from gofreport.report.findings.misfits import decisive_findings
from gofreport.report.findings.preferences import best_predictors
from gofreport.report.findings.summary import Bullet, Card, card_of, verdict_label
from gofreport.report.plots.envelopes import LabelledCheck, panels_for
from gofreport.report.sections.parts import oddness_panel
from gofreport.report.sections.structure import drawn_models
from gofreport.report.tables import table
from gofreport.report.wording import capital, counted
from gofreport.results import ModelResult, Results, Table


class Room(NamedTuple):
    """How much is said. The later sections hold what is left out."""

    findings: int  # a model
    suggestions: int
    statistics: int  # in the grid
    crowded: bool = True  # in smaller type
    details: bool = True  # each model's description
    diagnoses: int | None = None  # the gravest, or all
    panels: bool = True


_ALONE = [
    Room(3, 3, 36),
    Room(3, 2, 21),
    Room(2, 2, 15, details=False),
    Room(1, 1, 9, details=False, diagnoses=1),
]
_SEVERAL = [
    Room(1, 2, 12, crowded=False),
    Room(1, 1, 10, crowded=False),
    Room(1, 1, 10),
    Room(1, 1, 7, details=False),
    Room(1, 1, 6, details=False, diagnoses=1),
    Room(1, 1, 6, details=False, diagnoses=1, panels=False),
    Room(0, 0, 4, details=False, diagnoses=0, panels=False),
]
_MOST_PANELS = 3


@dataclass(frozen=True)
class _Pictures:
    panels: list[Panel]
    statistics: list[str]


@dataclass(frozen=True)
class Verdict:
    card: Card
    description: str
    formula: str
    diagnoses: list[str]
    panels: list[Panel]
    shown: str  # what the panels are


@dataclass(frozen=True)
class FirstPage:
    lead: str
    verdicts: list[Verdict]
    grid: Table | None
    crowded: bool


def first_pages(results: Results) -> Iterator[FirstPage]:
    """From the fullest to the briefest, for a PDF to take the first that fits."""
    count = len(results.models)
    pictures = [_pictures(model, results, count == 1) for model in results.models]
    # Where held-out loss cannot rank every model, its choice alone would mislead.
    standings = results.comparison.standings if results.comparison else []
    lead = best_predictors(results, criteria=any(row.log_loss is None for row in standings))
    rooms = _ALONE if count == 1 else _SEVERAL[(count > 2) + (count > 4) :]
    return (
        FirstPage(
            lead * bool(room.findings),
            [
                _verdict(model, results, room, own if room.panels else replace(own, panels=[]))
                for model, own in zip(results.models, pictures, strict=True)
            ],
            _grid(results, room.statistics),
            room.crowded,
        )
        for room in rooms
    )


def _verdict(model: ModelResult, results: Results, room: Room, pictures: _Pictures) -> Verdict:
    alone, alpha = len(results.models) == 1, results.audit.settings.alpha
    card = card_of(model, results, room.findings, full=alone and not model.statistics)
    # The words tell of the panels. The grid and the later pages have the other misfits.
    pictured = [x for x in decisive_findings(model, alpha) if x.lead.name in pictures.statistics]
    if pictured:
        card = replace(card, points=[Bullet(x, x.evidence(1)) for x in pictured[: room.findings]])
    # Where nothing else is known of a model, its scores are its verdict.
    if model.statistics and model.prediction and card.prediction:
        card = replace(card, prediction=calibration_in_brief(model.prediction, alpha, alone))
    card = replace(card, advice=card.advice[: room.suggestions])
    if not room.findings:
        card = replace(card, prediction="")
    diagnoses = [each.message for each in model.diagnoses[: room.diagnoses]]
    if len(diagnoses) < len(model.diagnoses):
        diagnoses.append(f"The audit has {counted(len(model.diagnoses), 'caution')} on this model.")
    formula = (model.formula or "") * room.details
    description = model.description * (room.details and not formula)
    shown = "What rejected it" if model.verdict == "rejected" else "Its most extreme statistics"
    return Verdict(card, capital(description), formula, diagnoses, pictures.panels, shown)


def _pictures(model: ModelResult, results: Results, alone: bool) -> _Pictures:
    alpha, most = results.audit.settings.alpha, _MOST_PANELS if alone else 1
    checks, odd = grid.deciding(model, alpha), series.rejected_by_parts(model, alpha)
    if odd:
        checks = [each for each in checks if each.rejects]
        # Where most parts stand out, the pooled curves say more than they do.
        few = 4 * len(series.standing_out(model, alpha)) <= len(model.by_network)
        odd = len(checks) < most or (few and alone)
    checks = checks[: most - odd]
    width = HALF if len(checks) + odd == 2 else THIRD
    height, tallest = (120, 164) if alone else (80, 82)

    def panel(check: EnvelopeCheck) -> Panel:
        title = f"{check.result.title} · {grid.status(check)}"
        title = "Nearest miss: " * (len(checks) == 1 and model.verdict == "not rejected") + title
        shown = LabelledCheck(check, title, grid.in_words(check))
        flat = check.result.shape == "number" and not alone
        return panels_for([shown], width, height - 14 * flat, tallest)[0]

    panels = [panel(check) for check in checks]
    if odd:
        title = f"Odd {series.noun(results.network)}s"
        panels.append(oddness_panel(model, results, title, width, height))
    level = max((each.height for each in panels), default=0)
    panels = [replace(each, height=level) for each in panels]
    return _Pictures(panels, [each.name for each in checks])


def _grid(results: Results, most: int) -> Table | None:
    statistics = grid.by_statistic(results)
    drawn = drawn_models(results)
    models = [model for model in results.models if model.name in drawn]
    if not statistics:
        return None
    order = grid.gravest_first(statistics)
    if len(results.models) > 1:
        # One statistic a finding, so that the rows tell different stories.
        order = list(dict.fromkeys([*grid.misfits(results), *grid.customary(statistics), *order]))
    cut = len(order) if len(order) <= most else most - 1
    rows = [
        [grid.title_of(statistics[name])]
        + [grid.status(statistics[name].get(model.name)) for model in models]
        for name in order[:cut]
    ]
    if rest := [statistics[name] for name in order[cut:]]:
        states = ([grid.status(each.get(model.name)) for each in rest] for model in models)
        worst = (min(each, key=grid.STATES.index) for each in states)
        rows.append([f"Worst of {len(rest)} others", *worst])
    if len(results.models) > 1:
        rows.insert(0, ["Verdict", *map(verdict_label, models)])
    tested = sum(bool(model.statistics) for model in results.models)
    corner = "Statistic" if len(models) == tested else f"For {len(models)} of {tested} models"
    columns = [corner, *(model.name for model in models)]
    return table(GRID, "Models by statistics", columns, rows)
