"""The section that sets several models side by side."""

from functools import partial

from gofreport.report.blocks import Block, Chart, Heading, Panel, Section, Spare
from gofreport.report.findings.preferences import comparison_verdict
from gofreport.report.findings.summary import verdict_label
from gofreport.report.plots import prediction as plots
from gofreport.report.tables import Entry, table
from gofreport.report.wording import number, sentences
from gofreport.results import Cell, Number, Ranking, Results, SizePath, Table


def comparison(results: Results) -> Section:
    compared = results.comparison
    blocks: list[Block] = []
    if compared:
        if len(results.models) > 1:
            blocks += [comparison_verdict(results), _standings(results, compared)]
        blocks += [Spare(2, [_standings(results, each)]) for each in compared.further]
        # A range is drawn on its own models' outcome.
        rankings = sorted([compared, *compared.further], key=lambda each: each.outcome != "ties")
        paths = {(x.label, x.parameter): (x, each) for each in rankings for x in each.paths}
        blocks += [_path(path, each.best) for path, each in paths.values()]
        if compared.tables:
            blocks += [Heading("Further methods"), *compared.tables]
    return Section("Comparison", blocks)


def _standings(results: Results, compared: Ranking) -> Table:
    models = {model.name: model for model in results.models}

    def ranked(value: Number, reason: str | None, winner: bool, error: Number = None) -> Cell:
        if value is None:
            return Cell(reason=reason)
        return Cell(value=value, standard_error=error, text="*" if winner else None)

    rows: list[list[Entry]] = []
    for row in compared.standings:
        model = models.get(row.name)
        rows.append(
            [
                row.name,
                ranked(row.log_loss, row.log_loss_reason, row.name == compared.best),
                Cell(value=row.difference, standard_error=row.standard_error),
                ranked(
                    row.aic, row.criteria_reason, row.name == compared.best_aic, row.criteria_error
                ),
                ranked(
                    row.bic, row.criteria_reason, row.name == compared.best_bic, row.criteria_error
                ),
                model.spectral_fit.value if model and model.spectral_fit else None,
                verdict_label(model) if model else None,
            ]
        )
    columns = ["Model", "Held-out log loss", "Above the lowest", "AIC", "BIC", "Spectral fit"]
    caption = (
        "Lower is better, except for spectral fit. The difference in loss is paired, with its "
        "standard error. A star marks each criterion's choice, if it has one; for log loss that is "
        "the simplest model within one standard error of the lowest, or 2 nats over all pairs."
    )
    scored = [models[row.name].prediction for row in compared.standings if row.log_loss is not None]
    if len({each.listed.calibrated_for for each in scored if each and each.listed}) > 1:
        caption += (
            " The models were scored on different scales, so all losses here are on the list's."
        )
    name = "comparison" if compared is results.comparison else f"comparison-{compared.outcome}"
    title = "Models compared" + f" on the {compared.outcome}" * any(
        m.weighted for m in results.models
    )
    return table(name, title, [*columns, "Verdict"], rows, caption)


def _path(path: SizePath, best: str | None) -> Chart:
    points = zip(
        path.models, path.sizes, path.training, path.held_out, path.standard_error, strict=True
    )
    rows: list[list[Entry]] = [
        [name, size, training, Cell(value=loss, standard_error=error)]
        for name, size, training, loss, error in points
    ]
    losses = [
        (loss, size)
        for loss, size in zip(path.held_out, path.sizes, strict=True)
        if loss is not None
    ]
    lowest = min(losses, default=None)
    finding = sentences(
        f"Held-out loss is lowest, {number(lowest[0])}, at {path.parameter} = {lowest[1]}"
        if lowest
        else "No held-out loss was computed"
    )
    name, title = f"loss-by-size-{path.label}", f"Loss against size for {path.label}"
    legend = 2 * plots.LEGEND_ROW + 3
    draw = partial(plots.size_path, path, best)
    return Chart(
        name=name,
        title=title,
        finding=finding,
        caption=sentences(
            "Training loss tends to fall as a model grows; held-out loss turns upwards once it "
            "fits noise. Bars are one standard error of the paired difference from the lowest",
            "The ring marks the preferred predictor" if best in path.models else None,
        ),
        panels=[Panel(draw, finding, height=140 + legend, left=36, bottom=27 + legend)],
        table=table(name, title, ["Model", path.parameter, "Training", "Held out"], rows),
    )
