"""The section on the models: as they were written, their estimates, and what to add."""

from collections.abc import Iterator

from gofreport.report.blocks import (
    HALF,
    THIRD,
    Block,
    Chart,
    Facts,
    Section,
    Spare,
    Verbatim,
    columns_for,
)
from gofreport.report.findings.suggestions import suggestions_table
from gofreport.report.plots.terms import standardised, terms_panel
from gofreport.report.tables import Entry, table
from gofreport.report.wording import capital, listed, sentences
from gofreport.results import Cell, ModelResult, Results, Table

_NO_STRAY = "No term is outside its range."
_CHECK = (
    "This checks the fitting, and is no part of the verdict: in a fit that has converged, each "
    "estimated term is near its mean."
)


def models(results: Results) -> Section:
    blocks: list[Block] = [
        Facts([(model.name, _as_written(model)) for model in results.models]),
        *_coefficients([model for model in results.models if model.coefficients]),
        *_own_terms([model for model in results.models if model.own_terms]),
        *suggestions_table(results),
    ]
    return Section("Models", blocks)


def _as_written(model: ModelResult) -> list[str]:
    written = model.formula or (model.spec if model.spec != model.name else None)
    return [*[Verbatim(written)] * bool(written), sentences(capital(model.description))]


def _coefficients(fitted: list[ModelResult]) -> Iterator[Table]:
    def cell(model: ModelResult, term: str) -> Cell:
        if term not in model.coefficients:
            return Cell(text="")
        return Cell(value=model.coefficients[term], standard_error=model.standard_errors.get(term))

    terms = dict.fromkeys(term for model in fitted for term in model.coefficients)
    body: list[list[Entry]] = [[term, *(cell(model, term) for model in fitted)] for term in terms]
    if body:
        errors = any(model.standard_errors for model in fitted)
        caption = "Estimates ± standard errors." * errors
        names = [model.name for model in fitted]
        yield table("coefficients", "Coefficients", ["Term", *names], body, caption)


def _own_terms(fitted: list[ModelResult]) -> Iterator[Block]:
    if not fitted:
        return
    many = len(fitted) > 1
    body: list[list[Entry]] = [
        [*[model.name] * many, name, term.observed, term.mean, term.lower, term.upper, term.p_value]
        for model in fitted
        for name, term in model.own_terms.items()
    ]
    columns = [*["Model"] * many, "Term", "Observed", "Mean", "2.5%", "97.5%", "p"]
    title = "The model's own terms" if not many else "The models' own terms"
    caption = "Each term's statistic in the network, and in plain simulations."
    numbers = table("own-terms", title, columns, body, caption)
    width = THIRD if columns_for(len(fitted[:6])) == 3 else HALF
    panels = [terms_panel(x.own_terms, x.name * many, _strays(x), width) for x in fitted]
    told = [f"{x.title}: {x.alt}" if many else x.alt for x in panels if x.alt != _NO_STRAY]
    finding = " ".join(told) or _NO_STRAY
    meaning = f"The dot is the network, and the bar the central 95% of plain simulations. {_CHECK}"
    yield Spare(3, [Chart("own-terms", title, meaning, panels[:6], numbers, finding)])
    yield Spare(1, [numbers])


def _strays(model: ModelResult) -> str:
    outside = [name for name, term in model.own_terms.items() if standardised(name, term).side]
    if len(outside) > 3:
        return f"{len(outside)} of {len(model.own_terms)} terms are outside their range."
    return f"Outside the range: {listed(outside)}." if outside else _NO_STRAY
