"""What to add, as sentences for the summary and as a table."""

from collections.abc import Iterator
from dataclasses import dataclass

from gofreport.report.tables import Entry, table
from gofreport.report.wording import capital, listed, number, p_value
from gofreport.results import Cell, ModelResult, Results, Table
from gofreport.results.suggestions import Suggestion

_SMALLEST_P = 0.001  # smaller ones rest on approximations, so their digits say little
_FORMS = {
    "match": "same {}",
    "factor": "an effect for each {}",
    "mix": "a rate for each pair of levels of {}",
    "cov": "the sum of {}",
    "absdiff": "the difference in {}",
    "value": "{}",
    "log": "the logarithm of {}",
    "log cov": "the sum of log {}",
    "log absdiff": "the difference in log {}",
    "ofactor": "an effect for each {} of the {sender}",
    "ifactor": "an effect for each {} of the {receiver}",
    "ocov": "the {sender}'s {}",
    "icov": "the {receiver}'s {}",
    "log ocov": "the {sender}'s log {}",
    "log icov": "the {receiver}'s log {}",
    "negbin": "overdispersion of the counts",
    "hurdle": "a chance of a tie that is apart from its count",
}


@dataclass(frozen=True)
class Advice:
    """A sentence that ends in something to type."""

    words: str
    code: str


def advice(results: Results, model: ModelResult) -> Iterator[Advice]:
    alpha = results.audit.settings.alpha
    for place, each in enumerate(model.suggestions):
        gain = f"gain {number(round(each.gain))}, p {_p_value(each, alpha)}"
        add = f"{'Then add' if place else 'Add'} {_term(results, model, each)}"
        yield Advice(f"{add} ({gain}). {_lead_in(each)}", each.try_)


def _term(results: Results, model: ModelResult, suggestion: Suggestion) -> str:
    if suggestion.forms:
        two_sides = results.network.bipartite
        sender, receiver = ("row node", "column node") if two_sides else ("sender", "receiver")
        return listed(
            _FORMS[form].format(suggestion.covariate, sender=sender, receiver=receiver)
            for form in suggestion.forms
        )
    if suggestion.mechanism == "groups":
        count, where = suggestion.groups, "on each side" if results.network.bipartite else "in all"
        return f"unobserved groups, about {count} {where}" if count else "unobserved groups"
    if suggestion.mechanism == "degrees":
        return f"a term for {'strengths' if model.weighted else 'degrees'}"
    return "memory of the last wave" if suggestion.mechanism == "memory" else suggestion.mechanism


def _p_value(suggestion: Suggestion, alpha: float) -> str:
    small = suggestion.p_value < _SMALLEST_P
    return f"< {_SMALLEST_P}" if small else f"= {p_value(suggestion.p_value, alpha)}"


def _lead_in(suggestion: Suggestion) -> str:
    if suggestion.language != "spec" and "value" in suggestion.forms:
        return "In ergm, with its matrix as a network attribute:"
    if suggestion.language == "ergm term":
        return "In the formula:"
    if suggestion.language == "ergm.count formula":
        return "A valued ERGM that has it, with a Poisson reference:"
    if suggestion.language == "ergm formula":
        return "As an ERGM:" if suggestion.extends else "An ERGM that has it:"
    return "Try:" if suggestion.extends else "Another model that has it:"


def suggestions_table(results: Results) -> Iterator[Table]:
    alpha = results.audit.settings.alpha
    rows: list[list[Entry]] = [
        [
            model.name,
            capital(_term(results, model, each)),
            each.gain,
            _p_value(each, alpha).removeprefix("= "),
            Cell(text=each.try_, reason=None if each.extends else "Not all of the model is kept."),
        ]
        for model in results.models
        for each in model.suggestions
    ]
    if rows:
        yield table(
            "suggestions",
            "What to add",
            ["Model", "Term", "Gain", "p", "Try"],
            rows,
            "Each term was tried on top of its model and of the terms above it. The gain "
            "estimates the rise in log-likelihood, in nats, less a cost for each parameter. The "
            "p-value allows for every term tried. A term that fits better is not thereby the "
            "cause of the ties. Terms with brackets are for an ERGM's formula."
            + " For a model of weights, a term's gain is in telling which ties are heavy, and "
            "understates that in the weights' likelihood. A law of counts is tried with the other "
            "terms only where the model can be fitted with them."
            * any(model.weighted and model.suggestions for model in results.models),
        )
