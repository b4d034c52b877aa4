"""The part of the section on prediction that is about weights."""

from functools import partial
from itertools import zip_longest

from gofreport.report.blocks import HALF, THIRD, Block, Chart, Heading, Panel, Spare
from gofreport.report.findings.calibration import scored_on
from gofreport.report.findings.weight_forecasts import AMONG, transform_verdict
from gofreport.report.plots import transforms
from gofreport.report.tables import Entry, table
from gofreport.report.wording import capital, p_value, sentences
from gofreport.results import Cell, Prediction, Results, Table


def weight_blocks(results: Results) -> list[Block]:
    scored = {m.name: m.prediction for m in results.models if m.prediction and m.weighted}
    if not scored:
        return []
    alpha = results.audit.settings.alpha
    chart = _transforms(scored, alpha, len(results.models) > 1)
    return [Heading("Weights"), _scores(scored, alpha), *[Spare(3, [chart])] * bool(chart.panels)]


def _scores(scored: dict[str, Prediction], alpha: float) -> Table:
    rows: list[list[Entry]] = []
    for name, one in scored.items():
        test = Cell(reason=one.pit_p_value_reason)
        if one.pit_p_value is not None:
            test = Cell(text=f"p = {p_value(one.pit_p_value, alpha)}")
        cells: list[Entry] = [test] * 4
        if own := one.weights:
            loss = Cell(value=own.log_loss, standard_error=own.standard_error)
            cells = [own.outcome, loss, own.mean_forecast, own.mean_outcome]
        rows.append([name, scored_on(one), *cells, test])
    columns = ["Model", "Scored on", "Law of", "Log loss", "Mean forecast", "Mean weight"]
    caption = (
        "Log loss is in nats a pair, and a pair with no tie has weight 0. A loss for counts cannot "
        "be set against one for amounts, nor either against one for ties. A small p answers no."
    )
    return table(
        "weight-scores", "Scores of the weights", [*columns, "As forecast?"], rows, caption
    )


def _transforms(scored: dict[str, Prediction], alpha: float, many: bool) -> Chart:
    drawn = {name: one.weights.transforms for name, one in scored.items() if one.weights}
    verdicts = {
        name: sentences(transform_verdict(scored[name], alpha) or "These curves were not tested")
        for name in drawn
    }
    panels = [
        Panel(
            partial(transforms.transform, curve, transforms.gap_scale(drawn[name])),
            verdicts[name],
            f"{name}: {AMONG[among]}" if many else capital(AMONG[among]),
            THIRD if len(drawn) > 2 else HALF,
            104,
        )
        for among in AMONG
        for name in drawn
        for curve in drawn[name]
        if curve.among == among
    ]
    rows: list[list[Entry]] = [
        [name, curve.among, *point]
        for name in drawn
        for curve in drawn[name]
        for point in zip_longest(
            curve.levels, curve.shares, curve.expected, curve.lower, curve.upper
        )
    ]
    columns = ["Model", "Among", "Level", "Share", "Expected", "Lower", "Upper"]
    banded = any(curve.lower for curves in drawn.values() for curve in curves)
    title = "Weights against their forecasts"
    return Chart(
        name="weight-transform",
        title=title,
        finding="" if many else "".join(verdicts.values()),
        caption="Each weight's place in its own forecast distribution (the randomised probability "
        "integral transform) should be uniform, and the line flat. A dip means that weights are "
        "heavier than forecast, and a rise before it that they spread more."
        + " The band holds for both of a model's curves at once, at 95%."
        * banded,
        panels=panels,
        table=table("weight-transform", title, columns, rows),
    )
