"""The section on each member or transition, whose length is the same however many there are."""

from gofreport.report.blocks import (
    HALF,
    THIRD,
    Block,
    Chart,
    Folded,
    Panel,
    Section,
    Spare,
    columns_for,
)
from gofreport.report.findings import series
from gofreport.report.findings.misfits import degenerate
from gofreport.report.plots.parts import Points, parts_panel
from gofreport.report.tables import Entry, table
from gofreport.report.wording import capital, counted, number, p_value, sentences, uncapital
from gofreport.results import Cell, ModelResult, Number, PartResult, Results, Table

_MOST_MODELS, _MOST_ROWS, _RESIDUALS = 6, 6, 2


def parts(results: Results) -> Section:
    word, alpha = series.noun(results.network), results.audit.settings.alpha
    models = [x for x in results.models if len(x.by_network) > 1 and not degenerate(x)]
    if not models:
        return Section(f"Each {word}", [])
    drawn = models[:_MOST_MODELS]
    width = THIRD if columns_for(len(drawn)) != 2 else HALF
    panels = [oddness_panel(x, results, x.name * (len(drawn) > 1), width) for x in drawn]
    caption = (
        f"Oddness sums a {word}'s squared z-scores over the statistics, scaled so that replicates "
        "average 1. Any that stand out, even after allowing for the others, are in red"
    )
    residuals = (
        "A residual is the observed value less the replicates' mean, in their standard deviations"
        + ". A trend shows that the model misses how size matters" * (word == "network")
    )
    alone = len(results.models) == 1
    panels += _residual_panels(models[0], results)[:_RESIDUALS] * alone
    chart = Chart(
        name=f"{word}s",
        title=f"Which {word}s are odd",
        caption=sentences(caption, residuals * (len(panels) > len(drawn))),
        panels=panels,
        table=_table(results, models, f"every-{word}", None),
    )
    more: list[Block] = [
        Chart(
            f"residuals-{x.name}",
            f"Residuals of {x.name}",
            sentences(residuals),
            own,
            _residuals(x, word),
        )
        for x in drawn
        if (own := _residual_panels(x, results))
    ]
    most = max(_MOST_ROWS // len(models), 2)
    blocks: list[Block] = [
        _how_to_read(models, word, alpha),
        chart,
        Spare(3, [_table(results, models, f"oddest-{word}s", most)]),
        Folded("Residuals of each single number", more),
    ]
    return Section(f"Each {word}", blocks)


def oddness_panel(
    model: ModelResult, results: Results, title: str, width: int, height: int = 110
) -> Panel:
    alpha, word = results.audit.settings.alpha, series.noun(results.network)
    values = [each.oddness for each in model.by_network]
    alt = series.of_parts(model, results.network, alpha) or f"No {word} stands out."
    return parts_panel(_points(model, results, values, "Oddness", 1), title, alt, width, height)


def _points(
    model: ModelResult, results: Results, values: list[Number], label: str, usual: float
) -> Points:
    odd = series.standing_out(model, results.audit.settings.alpha)
    return Points(model.by_network, values, odd, label, usual, results.network.series == "waves")


def _residual_panels(model: ModelResult, results: Results) -> list[Panel]:
    """The statistic with the largest residuals first."""
    residuals = {x: [each.residuals.get(x) for each in model.by_network] for x in _numbers(model)}
    panels = []
    for name in sorted(residuals, key=lambda x: -sum((y or 0) ** 2 for y in residuals[x])):
        known, result = [x for x in residuals[name] if x is not None], model.statistics[name]
        title = result.title if result.topic == "custom" else uncapital(result.title)
        alt = f"The residuals of {title} run from {number(min(known))} to {number(max(known))}."
        panels.append(
            parts_panel(
                _points(model, results, residuals[name], f"Residual of {title}", 0), "", alt
            )
        )
    return panels


def _numbers(model: ModelResult) -> list[str]:
    found = {name for each in model.by_network for name in each.residuals}
    return [name for name in model.statistics if name in found]


def _how_to_read(models: list[ModelResult], word: str, alpha: float) -> str:
    tested = series.oddest_first(models[0])
    low = sum((each.p_value or 1) <= alpha for each in tested)
    return sentences(
        f"Each {word} has a p-value of its own. Even under a true model, up to {100 * alpha:g}% of "
        f"those fall to {alpha:g} or below by chance",
        f"Here {number(low)} of {number(len(tested))} {'does' if low == 1 else 'do'}"
        * (len(models) == 1),
        f"So go by the adjusted p-value, which allows for all the {word}s and for the pooled "
        "curves. Where p-values tie at their least, oddness gives the order",
    )


def _table(results: Results, models: list[ModelResult], name: str, most: int | None) -> Table:
    alpha, word = results.audit.settings.alpha, series.noun(results.network)

    def row(model: ModelResult, part: PartResult) -> list[Entry]:
        start: list[Entry] = [model.name] * (len(results.models) > 1)
        start += [part.label, part.nodes, part.edges]
        if part.reason:
            return [*start, *[Cell(reason=part.reason)] * 4]
        worst = model.statistics.get(part.worst or "")
        tests = [Cell(text=p_value(each, alpha)) for each in (part.p_value, part.adjusted_p_value)]
        return [*start, part.oddness, *tests, worst.title if worst else None]

    whole = most is None or all(len(each.by_network) <= most for each in models)
    rows = [
        row(model, part)
        for model in models
        for part in (model.by_network if whole else series.oddest_first(model)[:most])
    ]
    columns = ["Model"] * (len(results.models) > 1) + [
        "To wave" if word == "transition" else "Network"
    ]
    columns += ["Nodes", "Edges", "Oddness", "p", "Adjusted p", "Furthest off in"]
    count = counted(len(models[0].by_network), word)
    title = capital(f"every {word}" if whole else f"the oddest {word}s")
    return table(name, title, columns, rows, "" if whole else f"The results hold all {count}.")


def _residuals(model: ModelResult, word: str) -> Table:
    names = _numbers(model)
    rows: list[list[Entry]] = [
        [x.label, x.nodes, *map(x.residuals.get, names)] for x in model.by_network
    ]
    columns = [capital(word), "Nodes", *(model.statistics[name].title for name in names)]
    return table(f"residuals-{model.name}", f"Residuals of {model.name}", columns, rows)
