"""The section on prediction: scores, calibration and ranking."""

from functools import partial

from gofreport.report.blocks import (
    HALF,
    THIRD,
    Block,
    Chart,
    Folded,
    Heading,
    Key,
    Panel,
    Section,
    Spare,
    columns_for,
)
from gofreport.report.findings.calibration import (
    calibration_verdict,
    group_name,
    group_verdict,
    outside,
    prediction_verdict,
    scored_on,
    worst_groups,
)
from gofreport.report.findings.forecasts import list_facts, rivals_verdict
from gofreport.report.plots import prediction as plots
from gofreport.report.plots.rows import ABOVE, room_above
from gofreport.report.sections.weight_forecasts import weight_blocks
from gofreport.report.tables import Entry, table
from gofreport.report.wording import capital, counted, listed, number, p_value, percent, sentences
from gofreport.results import Calibration, Cell, Prediction, Results, Rival, Scores, Table

_SCORES = {
    "log_loss": "Log loss",
    "brier": "Brier score",
    "average_precision": "Average precision",
    "auc": "AUC",
    "accuracy": "Accuracy",
}
_CURVES = {
    "precision_recall": (
        "Precision and recall",
        ("Recall", "Precision"),
        "Of the pairs ranked highest, the share that are linked, by the share of edges found.",
    ),
    "roc": (
        "ROC curve",
        ("False positive rate", "True positive rate"),
        "The share of edges found, against the share of unlinked pairs taken for edges.",
    ),
}


def prediction(results: Results) -> Section:
    scored = {model.name: model.prediction for model in results.models if model.prediction}
    if not scored:
        return Section("Prediction", ["No link probabilities were scored in this run."])
    alpha, many = results.audit.settings.alpha, len(results.models) > 1
    said = {name: prediction_verdict(one, alpha, True) for name, one in scored.items()}
    blocks: list[Block] = [
        *([] if many else said.values()),
        _scores(scored),
        *_notes(scored, many),
    ]
    if on_lists := {name: one for name, one in scored.items() if one.listed and one.hits_at}:
        blocks += [Heading("On the listed pairs"), *_lists(on_lists, many)]
    calibrated = {name: one.calibration for name, one in scored.items() if one.calibration}
    if calibrated:
        blocks += [
            _tests(calibrated, alpha),
            _key(calibrated),
            _reliability(calibrated, scored, alpha, many),
        ]
    if grouped := {name: one for name, one in calibrated.items() if one.groups}:
        blocks.append(Spare(2, [_groups(grouped, many)]))
    blocks.append(Spare(1, [*_ranking(scored, many)]))
    further: list[Block] = [f"{name}: {words}" for name, words in said.items() if many]
    further += [_brier_parts(calibrated)] if calibrated else []
    if any(one.recalibration for one in scored.values()):
        further.append(_recalibration(scored))
    return Section(
        "Prediction", [*blocks, *weight_blocks(results), Folded("More on the scores", further)]
    )


def _width(panels: int) -> int:
    return THIRD if columns_for(panels) == 3 else HALF


def _key(calibrated: dict[str, Calibration]) -> Key:
    marks = {"observed": "Observed", "diagonal": "Perfect calibration"}
    if any(one.band for one in calibrated.values()):
        marks["pointwise"] = "If calibrated"
    if any(one.model_band for one in calibrated.values()):
        marks["estimation"] = "Allowing for estimation"
    return Key(marks | {"histogram": "Share of pairs"})


def _scores(scored: dict[str, Prediction]) -> Table:
    """Each baseline stands once, under the models that were scored on its pairs."""
    shared: dict[tuple[object, ...], dict[str, Prediction]] = {}
    for name, one in scored.items():
        shared.setdefault((scored_on(one), one.pairs, one.baseline), {})[name] = one
    rows: list[list[Entry]] = []
    for group in shared.values():
        for name, one in group.items():
            rows.append([name, scored_on(one), *_own_cells(one)])
        rows.append(["Baseline", f"{counted(one.pairs, 'pair')}", *_score_cells(one.baseline)])
        if one.persistence:
            rows.append(["Last wave persists", "the same pairs", *_score_cells(one.persistence)])
    caption = sentences(
        "With standard errors. Log loss (in nats a pair) and Brier score judge the probabilities, "
        "and lower is better; the others can be high for a poor model of a sparse network. The "
        "baseline is a constant density, scored on the same pairs as the rows above it.",
        "“Last wave persists” forecasts that no tie changes from one wave to the next"
        if any(one.persistence for one in scored.values())
        else None,
        "For a model of weights, these score whether there is a tie"
        if any(one.weights for one in scored.values())
        else None,
        "In-sample scores can make a model look too good, and cannot be set against held-out ones"
        if not all(one.held_out for one in scored.values())
        else None,
    )
    return table("scores", "Scores", ["Model", "Scored on", *_SCORES.values()], rows, caption)


def _own_cells(one: Prediction) -> list[Cell]:
    cells = dict(zip(_SCORES, _score_cells(one, one.standard_errors), strict=True))
    if one.average_precision_reason:
        cells["average_precision"] = Cell(reason=one.average_precision_reason)
    if one.listed and one.log_loss is None:
        reason = Cell(reason="These forecasts can be scored only by how they rank the pairs.")
        cells |= dict.fromkeys(["log_loss", "brier", "accuracy"], reason)
    return list(cells.values())


def _lists(scored: dict[str, Prediction], many: bool) -> list[Block]:
    """Baselines stand under the forecasts on whose pairs they were scored."""

    def row(name: str, one: Prediction | Rival, auc: Cell, precision: Cell) -> list[Entry]:
        return [name, auc, precision, *one.hits_at.values(), one.mrr, one.log_loss]

    said: list[Block] = []
    shown: list[tuple[object, ...]] = []
    rows: list[list[Entry]] = []
    for name, one in scored.items():
        if text := sentences(list_facts(one), rivals_verdict(one)):
            said.append(f"{name}: {text}" if many else text)
        auc = Cell(value=one.auc, standard_error=one.standard_errors.auc)
        error = one.list_average_precision_error
        rows.append(
            row(name, one, auc, Cell(value=one.list_average_precision, standard_error=error))
        )
        baselines = [(rival.auc, rival.mrr, rival.log_loss) for rival in one.rivals]
        if baselines == shown:
            continue
        shown = [*baselines]
        rows += (
            row(
                f"Baseline: {rival.name}",
                rival,
                Cell(value=rival.auc),
                Cell(value=rival.average_precision),
            )
            for rival in one.rivals
            if rival.name not in scored or scored[rival.name].source != "test list"
        )
    hits = [f"Hits@{k}" for k in next(iter(scored.values())).hits_at]
    caption = (
        "Average precision, Hits@K and the mean reciprocal rank (MRR) describe the list, and fall "
        "as non-edges are added to it. Hits@K is the share of edges above the K-th highest "
        "non-edge, and is 1 if there are fewer than K. A baseline is scored on the pairs of the "
        "model above it, and on its scale, from the network without those pairs."
    )
    columns = ["Model", "AUC", "Average precision", *hits, "MRR", "Log loss"]
    return [*said, table("listed-pairs", "Ranks in the list", columns, rows, caption)]


def _recalibration(scored: dict[str, Prediction]) -> Table:
    rows: list[list[Entry]] = [
        [
            name,
            scored_on(one),
            one.log_loss,
            found.log_loss,
            Cell(value=found.gain, standard_error=found.standard_error),
        ]
        for name, one in scored.items()
        if (found := one.recalibration)
    ]
    caption = (
        "What a rising map from forecasts to probabilities would save. Each fifth of the pairs is "
        "scored by a map fitted to the rest, so the gain can be negative."
    )
    columns = ["Model", "Scored on", "Log loss", "Once recalibrated", "Gain"]
    return table("recalibration", "Recalibration", columns, rows, caption)


def _score_cells(scores: Scores, errors: Scores | None = None) -> list[Cell]:
    return [
        Cell(value=getattr(scores, name), standard_error=getattr(errors, name, None))
        for name in _SCORES
    ]


def _notes(scored: dict[str, Prediction], many: bool) -> list[str]:
    holders: dict[str, list[str]] = {}
    for name, one in scored.items():
        why = one.ranking_errors_reason
        for note in [
            *one.notes,
            *[f"{why} So AUC and average precision have no errors."] * bool(why),
        ]:
            holders.setdefault(note, []).append(name)
    return [
        f"{listed(names)}: {note}" if many and len(names) < len(scored) else note
        for note, names in holders.items()
    ]


def _tests(calibrated: dict[str, Calibration], alpha: float) -> Table:
    def test(value: float | None, reason: str | None) -> Cell:
        return Cell(reason=reason) if value is None else Cell(text=f"p = {p_value(value, alpha)}")

    rows: list[list[Entry]] = [
        [
            name,
            test(one.p_value, one.p_value_reason),
            test(one.model_p_value, one.model_p_value_reason),
            percent(one.mean_forecast, 3),
            percent(one.mean_outcome, 3),
        ]
        for name, one in calibrated.items()
    ]
    columns = ["Model", "Calibrated?", "Within estimation?", "Mean forecast", "Pairs linked"]
    caption = (
        "Of the pairs given a probability of 10%, a tenth should be linked. The first test asks "
        "whether that holds, and the second whether any failure is within what estimating a true "
        "model would cause. A small p answers no. Only the second is evidence against a kind of "
        "model, and neither enters the verdict."
    )
    return table("calibration", "Calibration", columns, rows, caption)


def _brier_parts(calibrated: dict[str, Calibration]) -> Table:
    rows: list[list[Entry]] = [
        [
            name,
            *(x and round(x, 12) for x in (one.miscalibration, one.discrimination)),
            one.uncertainty,
        ]
        for name, one in calibrated.items()
    ]
    caption = (
        "It is what miscalibration loses, less what telling pairs apart gains, plus the score of "
        "a constant."
    )
    columns = ["Model", "Lost", "Gained", "Constant"]
    return table("brier-parts", "Parts of the Brier score", columns, rows, caption)


def _reliability(
    calibrated: dict[str, Calibration], scored: dict[str, Prediction], alpha: float, many: bool
) -> Chart:
    rows: list[list[Entry]] = []
    for name, one in calibrated.items():
        curve, blank = one.reliability, [None] * len(one.reliability.x)
        ends = [
            getattr(band, end, blank)
            for band in (one.band, one.model_band)
            for end in ("lower", "upper")
        ]
        rows += ([name, *point] for point in zip(curve.x, curve.y, *ends, strict=True))
    columns = ["Model", "Forecast", "Frequency", "Lower", "Upper"]
    columns += ["Lower with estimation", "Upper with estimation"]
    values = [
        part for one in calibrated.values() for part in (one.reliability.x, one.reliability.y)
    ]
    scale = plots.probability_scale(values, [one.mean_outcome for one in calibrated.values()])
    size = _width(len(calibrated)), 108 if len(calibrated) > 3 else 124
    panels = [
        Panel(
            partial(plots.reliability, one, scale),
            sentences(calibration_verdict(one, scored[name].held_out, alpha)),
            name * many,
            *size,
        )
        for name, one in calibrated.items()
    ]
    return Chart(
        name="reliability",
        title="Reliability",
        caption="How often pairs are linked, against their forecast. Below "
        "the diagonal, forecasts are too high. The bands are pointwise, at 95%."
        + " Values too small for the axis lie on its edge."
        * (scale.kind == "log"),
        panels=panels,
        table=table("reliability", "Reliability", columns, rows),
    )


def _groups(grouped: dict[str, Calibration], many: bool) -> Chart:
    rows: list[list[Entry]] = []
    for name, one in grouped.items():
        for g in one.groups:
            numbers = g.pairs, g.forecast, g.frequency, g.lower, g.upper
            rows.append([name, g.grouping, g.group, *numbers, "yes" * outside(g)])
    columns = ["Model", "Grouping", "Group", "Pairs", "Forecast", "Frequency", "Lower", "Upper"]
    width, most = _width(len(grouped)), 3 if len(grouped) > 3 else 5
    shown = {name: worst_groups(one)[:most] for name, one in grouped.items()}
    room = max(room_above(map(group_name, some), width - 18) for some in shown.values())
    values = [[g.forecast, g.frequency, g.upper or 0] for some in shown.values() for g in some]
    scale = plots.probability_scale(values, [one.mean_outcome for one in grouped.values()])
    panels = [
        Panel(
            partial(plots.groups, shown[name], room, scale),
            sentences(group_verdict(one) or _no_group_off(one)),
            name * many,
            width,
            40 + round(ABOVE * room),
            left=10,
        )
        for name, one in grouped.items()
    ]
    return Chart(
        name="calibration-by-group",
        title="Calibration by group",
        finding="" if many else panels[0].alt,
        caption="A model can be right on average and wrong in every group of pairs. For the "
        "worst groups, the tick is the mean forecast and the dot the share linked; a triangle "
        "lies outside the range that calibrated forecasts would give, jointly over all groups.",
        panels=panels,
        table=table("calibration-by-group", "Calibration by group", [*columns, "Outside"], rows),
    )


def _no_group_off(calibration: Calibration) -> str:
    tested = any(group.lower is not None for group in calibration.groups)
    return "No group was found to be off" if tested else "The groups were not tested"


def _ranking(scored: dict[str, Prediction], many: bool) -> list[Chart]:
    densities = {float(f"{one.baseline.average_precision or 0:.2g}") for one in scored.values()}
    density = [*densities] * 2 if len(densities) == 1 else []
    charts = [
        _curves(scored, many, "precision_recall", "average_precision", density),
        _curves(scored, many, "roc", "auc", [0, 1]),
    ]
    return [chart for chart in charts if chart.panels]


def _curves(
    scored: dict[str, Prediction], many: bool, field: str, score: str, chance: list[float]
) -> Chart:
    title, labels, meaning = _CURVES[field]
    drawn = {name: one for name, one in scored.items() if getattr(one, field)}
    # A model has one place in both charts, and so one colour, even if it lacks a curve.
    ranked, panels, finding = [name for name, one in scored.items() if one.roc], [], ""
    for start in range(0, len(ranked), plots.MOST_LINES):
        lines, said = {}, []
        for place, name in enumerate(ranked[start : start + plots.MOST_LINES]):
            if one := drawn.get(name):
                shown = (
                    name
                    if one.source in ("cross-validation", "next wave")
                    else f"{name} ({scored_on(one)})"
                )
                lines[shown * many] = place, getattr(one, field)
                finding = (
                    f"{_SCORES[score]} is {number(getattr(one, score))}, against "
                    f"{number(getattr(one.baseline, score))} for the baseline."
                )
                said.append(f"{shown * many} {finding}".strip())
        if lines:
            legend = (plots.LEGEND_ROW * plots.legend_rows(list(lines), HALF - 38) + 3) * many
            draw = partial(plots.ranking, lines, labels, chance)
            panels.append(Panel(draw, " ".join(said), height=112 + legend, bottom=27 + legend))
    rows: list[list[Entry]] = [
        [name, *point]
        for name, one in drawn.items()
        for point in zip(getattr(one, field).x, getattr(one, field).y, strict=True)
    ]
    name = field.replace("_", "-")
    return Chart(
        name=name,
        title=title,
        finding="" if many else capital(finding),
        caption=sentences(meaning, "The grey line is the baseline" if chance else None),
        panels=panels,
        table=table(name, title, ["Model", *labels], rows),
    )
