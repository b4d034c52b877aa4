"""The section on structure: the misfits, the customary distributions, and a table of all."""

from collections.abc import Iterator

from gofreport.report.blocks import (
    GRID,
    HALF,
    THIRD,
    Block,
    Chart,
    Drawing,
    Folded,
    Heading,
    Key,
    Section,
    Spare,
    columns_for,
)
from gofreport.report.findings import grid, series
from gofreport.report.findings.departures import EnvelopeCheck
from gofreport.report.findings.evidence import evidence
from gofreport.report.findings.grid import Checks, status
from gofreport.report.findings.misfits import degenerate
from gofreport.report.plots import envelopes
from gofreport.report.plots.canvas import RAW_LABEL
from gofreport.report.plots.envelopes import LabelledCheck
from gofreport.report.tables import Entry, table
from gofreport.report.wording import capital, counted, listed, number, p_value, percent, sentences
from gofreport.results import Cell, Results, Table

_MOST_PANELS = 6
_SMALL = 92, 116  # the heights of curves and of categories, in a figure of two rows
_RELATED = "It depends on what was fitted, so agreement says less."
_MARKS = {
    "observed": "Observed",
    "mean": "Model mean",
    "pointwise": "Pointwise 95% band",
    "joint": "Joint envelope",
    "raw": RAW_LABEL,
    "departure": "Outside the envelope",
}


def key(results: Results) -> Key:
    raw = any(each.raw for model in results.models for each in model.statistics.values())
    return Key({style: meaning for style, meaning in _MARKS.items() if raw or style != "raw"})


def structure(results: Results) -> Section:
    statistics = grid.by_statistic(results)
    if not statistics:
        return Section("Structure", ["No model's structure was checked."])
    worst, usual = grid.misfits(results), grid.customary(statistics)
    varying = [name for name in grid.gravest_first(statistics) if _varying(statistics[name])]
    usual = [name for name in usual if name in varying and name not in worst[:3]]
    worst = [name for name in worst if name not in usual][:9]
    # With no misfit and no customary statistic, the nearest misses are what there is to see.
    worst = worst or varying[: 3 * (not usual)]
    others = [name for name in varying if name not in worst + usual]

    def charts(names: list[str]) -> list[Block]:
        return [chart(results, name, statistics[name]) for name in names]

    blocks: list[Block] = [
        *_opening(results),
        key(results),
        *charts(worst[:3]),
        Spare(2, charts(worst[3:6])),
        Spare(1, charts(worst[6:])),
        *charts(usual),
        _every_statistic(results, statistics),
        Folded(f"Figures of {counted(len(others), 'more statistic')}", charts(others)),
        Spare(2, _spectral(results)),
        *_on_request(results),
    ]
    return Section("Structure", blocks)


def _opening(results: Results) -> Iterator[str]:
    if runaway := [model.name for model in results.models if degenerate(model)]:
        yield (
            f"Degenerate or not converged: {listed(runaway)}. The replicates of such a model may "
            "be a chain that was stopped early. Its figures and spectral fit show only where the "
            "chain had got to, and test nothing."
        )
    drawn, alpha = drawn_models(results), results.audit.settings.alpha
    yield sentences(
        series.as_one(results),
        "Each figure sets the observed network against networks simulated from the model, its "
        "replicates. Any misfits come first. The joint envelope is the test: if the model were "
        f"true, the network would stay inside it for all the statistics at once, about "
        f"{100 * (1 - alpha):g}% of the time. The pointwise band is only a guide",
        *_given_fit(results),
        f"Curves are drawn for {listed(drawn)}, favouring the models that a criterion prefers "
        "or that were not rejected. Captions and tables cover all"
        if len(drawn) < sum(bool(model.statistics) for model in results.models)
        else None,
    )


def _given_fit(results: Results) -> Iterator[str]:
    curves = {model.name: model.statistics.values() for model in results.models}
    given = [name for name, own in curves.items() if any(each.given_fit for each in own)]
    draws = {each.raw.draws for own in curves.values() for each in own if each.raw}
    if given:
        yield sentences(
            (f"For {listed(given)}, the" if len(given) < len(curves) else "The")
            + " mean and the bands are given the fitted terms: replicates "
            "keep, or are adjusted to, what the fit took from this network"
            + ", such as its number of edges" * (not any(x.weighted for x in results.models))
            + ". They are not what simulating the model gives",
            f"Dotted lines show that: the least and the greatest in "
            f"{' to '.join(map(number, sorted({min(draws), max(draws)})))} plain simulations"
            if draws
            else None,
        )


def drawn_models(results: Results, most: int = _MOST_PANELS) -> list[str]:
    """The models that get panels: all of them, unless that would bury the ones that matter."""
    names = [model.name for model in results.models if model.statistics]
    favoured: list[str | None] = []
    if found := results.comparison:
        # The best of some of the models may be far from the best of all.
        leaders = [x.best for x in (*found.further, found) if x.outcome != "ties"]
        whole = all(row.log_loss is not None for row in found.standings)
        leaders += [found.best] if whole else [found.best_aic or names[-1] if names else None]
        favoured = [leaders[0], *found.not_rejected[:1], *names[:1], *leaders, found.best]
        favoured += [found.lowest_log_loss, found.best_bic, found.best_aic, *found.not_rejected]
    chosen = sorted(names, key=[*favoured, *names].index)[:most]
    return [name for name in names if name in chosen]


def _varying(checks: Checks) -> Checks:
    return {model: check for model, check in checks.items() if check.result.varies}


def _by_status(checks: Checks, models: list[str]) -> str:
    groups: dict[str, list[str]] = {}
    for model in models:
        groups.setdefault(status(checks.get(model)), []).append(model)
    states = sorted(groups, key=grid.STATES.index)
    return sentences(*(f"{capital(state)}: {listed(groups[state])}" for state in states))


def _example(checks: Checks) -> str:
    """Numbers for the model that comes closest, of those that miss."""
    missing = {model: check for model, check in checks.items() if check.misfit}
    if not missing:
        return ""
    model = min(missing, key=lambda name: missing[name].size)
    return evidence(missing[model], model)


def labelled(checks: Checks, named: bool) -> list[LabelledCheck]:
    return [
        LabelledCheck(one, f"{model} · {status(one)}" * named, grid.in_words(one))
        for model, one in checks.items()
    ]


def chart(results: Results, name: str, checks: Checks) -> Chart:
    models, first = [model.name for model in results.models], next(iter(checks.values()))
    result, many, drawn = first.result, len(models) > 1, drawn_models(results)
    some = _varying(checks) or checks
    if result.shape != "number":
        some = {model: one for model, one in some.items() if model in drawn} or some
    shown, width = labelled(some, many), envelopes.least_width(first)
    if len(shown) > 1:
        width = THIRD if result.shape != "number" and columns_for(len(shown)) == 3 else HALF
    undrawn = _by_status(checks, [model for model in models if model not in some])
    return Chart(
        name=name,
        title=result.title,
        finding=sentences(_example(checks), undrawn) if many else shown[0].alt,
        caption=sentences(
            result.meaning,
            "Those pairs are on a scale of their own" * (name == "weights"),
            _pooled(results, checks),
            "Approximate: see the audit" * bool(result.approximation),
        ),
        panels=envelopes.panels_for(shown, width, *(_SMALL if len(shown) > 3 else ())),
        table=_numbers(name, checks, any(one.result.raw for one in checks.values())),
    )


def _pooled(results: Results, checks: Checks) -> str:
    """Two waves make one transition, which leaves nothing to pool."""
    ways = dict.fromkeys(each.result.pooled for each in checks.values())
    if len(ways) > 1:
        return "Against generated networks it is an average, scaled by size, and else pooled."
    several = any(len(model.by_network) > 1 for model in results.models)
    return series.how_this_is_pooled(next(iter(ways)), results.network) * several


def _every_statistic(results: Results, statistics: dict[str, Checks]) -> Table:
    models = [model.name for model in results.models if model.statistics]

    def state(check: EnvelopeCheck | None) -> Cell:
        if not (check and check.tested and check.result.varies):
            return Cell(text=status(check))
        text = f"{status(check)}, p = {p_value(check.result.p_value, check.alpha)}"
        return Cell(text=text, reason=_RELATED if check.result.role == "related" else None)

    rows: list[list[Entry]] = [
        [grid.title_of(statistics[name]), *(state(statistics[name].get(each)) for each in models)]
        for name in grid.gravest_first(statistics)
    ]
    caption = (
        "The gravest first. The words give the size of a misfit; p, which allows for the other "
        "statistics, says whether it would reject the model by itself, and with few replicates "
        "a large one may not. “Far off” means that the model "
        "misses half of the curve or more, as by a factor of two, and “clearly off” a tenth; for "
        "a correlation they mean gaps of 0.25 and 0.05. “Marginal” is outside the "
        "envelope, but near enough to be chance. What was “fitted” is not tested."
    )
    return table(GRID, "Every statistic", ["Statistic", *models], rows, caption)


def every_curve(results: Results) -> Table:
    parts = [_numbers(*each, raw=True) for each in grid.by_statistic(results).items()]
    rows: list[list[Entry]] = [[part.name, *row] for part in parts for row in part.rows]
    return table("curves", "Curves", ["Statistic", "Model", "At", *parts[0].columns[2:]], rows)


def _numbers(name: str, checks: Checks, raw: bool) -> Table:
    rows: list[list[Entry]] = []
    for model, check in checks.items():
        result, used = check.result, envelopes.occupied(check)
        columns = [getattr(result, field) for field in envelopes.FIELDS[:-2]]
        if raw:
            blank = [None] * len(result.x)
            columns += [getattr(result.raw, end, blank) for end in ("lower", "upper")]
        for at, x in enumerate(result.x):
            if used[at] or result.shape not in ("distribution", "tail", "classes"):
                side = "above" if check.beyond[at] > 0 else "below" if check.beyond[at] else ""
                label = result.title if result.shape == "number" else x
                rows.append([model, label, *(column[at] for column in columns), side])
    headings = ["Model", "Statistic" if result.shape == "number" else result.x_label, "Observed"]
    headings += ["Mean", "Joint lower", "Joint upper", "Pointwise lower", "Pointwise upper"]
    headings += ["Plain lower", "Plain upper"] * raw
    omitted = len(rows) < sum(len(check.result.x) for check in checks.values())
    caption = sentences(
        result.remark,
        "Each class is named by its end that is nearer to 0" * (result.shape == "classes"),
        result.approximation,
        "Rows with nothing observed and bands of zero are left out" * omitted,
    )
    return table(name, result.title, [*headings, "Outside"], rows, caption)


def _spectral(results: Results) -> list[Block]:
    fits = {model.name: model.spectral_fit for model in results.models if model.spectral_fit}
    if not fits:
        return []
    rows: list[list[Entry]] = [
        [
            name,
            fit.value,
            None if fit.lower is None else f"{number(fit.lower)} to {number(fit.upper)}",
            fit.distance,
            Cell(text=percent(fit.share_closer)),
        ]
        for name, fit in fits.items()
    ]
    caption = sentences(
        "The spectrum sums up a network's whole shape. A fit of 1 is a perfect match, and 0 is no "
        "better than ties placed at random. Distance runs from the observed spectrum to the "
        "replicates' mean; if nearly all replicates lie closer, the network is unlike them.",
        "It is of the ties, without their weights" * results.network.weighted,
        *dict.fromkeys(fit.approximation for fit in fits.values()),
    )
    columns = ["Model", "Spectral fit", "5th to 95th centile", "Distance", "Replicates closer"]
    return [table("spectral-fit", "Spectral fit", columns, rows, caption)]


def _on_request(results: Results) -> Iterator[Block]:
    caption = "Each network is laid out on its own, so compare their texture and not positions."
    for model in results.models:
        if model.drawing or model.named:
            yield Heading(f"A closer look at {model.name}")
        if model.drawing:
            yield Drawing("The observed network beside replicates", caption, model.drawing)
        yield from model.named
