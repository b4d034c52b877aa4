"""How each model stands on each statistic, and which statistics earn a picture."""

from collections.abc import Iterable, Mapping
from itertools import chain, zip_longest
from typing import TypeAlias

from gofreport.report.findings.departures import GRADES, EnvelopeCheck
from gofreport.report.findings.evidence import evidence
from gofreport.report.findings.misfits import (
    Finding,
    decisive_findings,
    envelope_checks,
    findings_of,
)
from gofreport.report.wording import capital, p_value, sentences
from gofreport.results import ModelResult, Results

Checks: TypeAlias = dict[str, EnvelopeCheck]  # of one statistic, by model

# From the gravest down.
STATES = (
    *reversed(GRADES),
    *("at the edge", "marginal", "within", "fitted", "constant", "undefined", "not tested"),
)
_DEGREES = ("degree", "in_degree", "out_degree", "row_degree", "column_degree")
_CUSTOMARY = ("turnover", *_DEGREES, "shared_partners", "geodesics", "weights")


def by_statistic(results: Results) -> dict[str, Checks]:
    found: dict[str, Checks] = {}
    for model in results.models:
        for check in envelope_checks(model, results.audit.settings.alpha):
            found.setdefault(check.name, {})[model.name] = check
    return found


def title_of(checks: Checks) -> str:
    return next(iter(checks.values())).result.title


def status(check: EnvelopeCheck | None) -> str:
    """A word or two for the grid, and for a panel's title."""
    if check is None:
        return "not tested"
    if check.misfit:
        return GRADES[check.grade]
    if check.marginal:
        return "marginal"
    if check.result.role == "fitted":
        return "fitted"
    if all(bound is None for bound in check.result.lower):
        return "undefined"
    if not check.result.varies:
        return "constant"
    if not check.tested:
        return "not tested"
    # A curve that ties with the envelope's edge can still be among the most extreme.
    return "at the edge" if check.rejects else "within"


def gravest_first(statistics: Mapping[str, Checks]) -> list[str]:
    def gravity(name: str) -> list[int]:
        return sorted(STATES.index(status(check)) for check in statistics[name].values())

    return sorted(statistics, key=gravity)


def in_words(check: EnvelopeCheck) -> str:
    result = check.result
    if all(bound is None for bound in result.lower):
        return "Undefined for this network or for some replicates, and so not tested."
    if not result.varies:
        given = ", given the fitted terms" * result.given_fit
        return f"The same in every replicate as in the observed network{given}."
    test = f" (adjusted p = {p_value(result.p_value, check.alpha)})" if check.tested else ""
    if check.leaves:
        state = "outside, perhaps by chance" if check.marginal else status(check)
        if check.misfit and not check.rejects:
            state += ", though by itself it would not reject the model"
        state = state if check.tested else "outside the envelope, but not tested"
        return sentences(capital(state) + test, evidence(check))
    where = "Within" if status(check) == "within" else "At the edge of"
    inside = f"{where} the envelope{test}" if check.tested else "Not part of the test"
    return sentences(inside, evidence(check) if result.shape == "number" else None)


def deciding(model: ModelResult, alpha: float) -> list[EnvelopeCheck]:
    """The statistics that would each reject it, one a finding and the largest misfit first.

    Where none would, they are those that come nearest to it.
    """
    tested = [each for each in envelope_checks(model, alpha) if each.tested and each.result.varies]
    tested.sort(key=lambda each: each.result.p_value or 1)
    if not any(each.rejects for each in tested):
        nearest: dict[tuple[str, str | None], EnvelopeCheck] = {}
        for each in tested:
            nearest.setdefault((each.result.topic, each.result.attribute), each)
        return list(nearest.values())
    found = [each.lead for each in decisive_findings(model, alpha)]
    # The most extreme statistic may only touch its envelope, and so be in no finding.
    return found if tested[0].misfit else [*found[:2], tested[0], *found[2:]]


def customary(statistics: Mapping[str, Checks]) -> list[str]:
    """Turnover, degrees, shared partners, distances and weights, as far as they were checked."""
    return [name for name in _CUSTOMARY if name in statistics]


def misfits(results: Results, beside: Iterable[str] = ()) -> list[str]:
    """A statistic for each finding that none of `beside` shows, taking the models in turn."""
    alpha, shown = results.audit.settings.alpha, list(beside)
    start = len(shown)
    turns = zip_longest(*(findings_of(model, alpha) for model in results.models))
    for finding in chain.from_iterable(sorted(filter(None, each), key=_size) for each in turns):
        if not any(check.name in shown for check in finding.checks):
            shown.append(finding.lead.name)
    for model in results.models:
        edge = [each.name for each in deciding(model, alpha) if status(each) == "at the edge"]
        shown += [name for name in edge if name not in shown]
    return shown[start:]


def _size(finding: Finding) -> tuple[int, float]:
    return -finding.grade, -finding.size
