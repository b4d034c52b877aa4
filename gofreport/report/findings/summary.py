"""Each model in brief, for page one and for plain text: what a reviewer must know."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from gofreport.report.findings import series
from gofreport.report.findings.calibration import prediction_verdict
from gofreport.report.findings.departures import GRADES
from gofreport.report.findings.misfits import Finding, degenerate, envelope_checks, findings_of
from gofreport.report.findings.preferences import comparison_verdict
from gofreport.report.findings.settings import changed_settings
from gofreport.report.findings.suggestions import Advice, advice
from gofreport.report.wording import (
    capital,
    counted,
    listed,
    number,
    p_value,
    percent,
    printable,
    sentence,
    sentences,
    uncapital,
)
from gofreport.results import ModelResult, NetworkSummary, Results

_WIDTH = 100  # of a terminal


@dataclass(frozen=True)
class Bullet:
    finding: Finding
    evidence: str


@dataclass(frozen=True)
class Card:
    """All that is said in brief of one model."""

    model: ModelResult
    verdict: str
    test: str = ""
    meaning: str = ""  # of the verdict, where the findings do not speak for it
    points: Sequence[Bullet] = ()
    rest: str = ""  # the findings that there was no room for
    advice: Sequence[Advice] = ()
    prediction: str = ""


def kind_of(network: NetworkSummary) -> str:
    return "bipartite" if network.bipartite else "directed" if network.directed else "undirected"


def network_line(network: NetworkSummary) -> str:
    sides = f" ({' + '.join(map(number, network.parts))})" if network.parts else ""
    facts = [counted(network.nodes, "node") + sides, counted(network.edges, "edge")]
    if network.total_weight is not None:
        facts.append(f"total weight {number(network.total_weight)}")
    if network.density is not None:
        facts.append(f"density {percent(network.density)}")
    if network.missing_dyads:
        facts.append(counted(network.missing_dyads, "missing pair"))
    source = f" from {network.source}" if network.source else ""
    if network.series:
        facts[0 if network.series == "collection" else 1] = (
            f"in all {facts[network.series == 'waves']}"
        )
        return f"{series.in_a_phrase(network, kind_of(network))}{source}: {', '.join(facts)}."
    return f"{capital(kind_of(network))} network{source}: {', '.join(facts)}."


def reading_line(network: NetworkSummary) -> str:
    """What was assumed, or left out, in reading the network. Empty if nothing was."""
    changes = [
        f"{counted(count, noun)} {fate}"
        for count, noun, fate in (
            (network.loops_dropped, "loop", "dropped"),
            (network.repeats_merged, "repeat", "added up" if network.weighted else "merged"),
            (network.weights_ignored, "weight", "ignored"),
        )
        if count
    ]
    sentences = [*network.assumptions, *[f"{', '.join(changes)}."] * bool(changes)]
    # A list of both directions repeats each edge once, and holds no counts.
    if not network.weighted and (network.weights_ignored or network.repeats_merged > network.edges):
        what = "weights" if network.weights_ignored else "repeats as counts"
        sentences.append(f"To check the {what}, give a model of weights, or --weighted alone.")
    return " ".join(sentences)


def verdict_label(model: ModelResult) -> str:
    kinds = {diagnosis.kind for diagnosis in model.diagnoses}
    if "failed" in kinds:
        return "failed"
    return "not simulated" if "not simulated" in kinds else model.verdict


def card_of(model: ModelResult, results: Results, room: int, full: bool) -> Card:
    """With at most `room` findings spelt out, and as many suggestions."""
    if degenerate(model):
        return Card(model, verdict_label(model))
    alpha = results.audit.settings.alpha
    findings = findings_of(model, alpha)
    points = [Bullet(finding, finding.evidence(2 if full else 1)) for finding in findings[:room]]
    test = [counted(model.replicates, "replicate")] if model.replicates else []
    if 0 < model.effective_replicates < model.replicates:
        test.append(f"{number(model.effective_replicates)} effective")
    if model.p_value is not None:
        test.insert(0, f"p = {p_value(model.p_value, alpha)}")
    ties_only = results.network.weighted and not model.weighted
    if ties_only and test:
        test.insert(0, "ties only")
    return Card(
        model=model,
        verdict=verdict_label(model),
        test=", ".join(test),
        meaning=sentences(
            series.of_parts(model, results.network, alpha, alone=not findings),
            _meaning(model, findings, alpha, ties_only),
        ),
        points=points,
        rest=_by_grade(findings[room:]),
        advice=list(advice(results, model))[:room],
        prediction=prediction_verdict(model.prediction, alpha, full) if model.prediction else "",
    )


def cards(results: Results) -> list[Card]:
    """For plain text, with fewer findings a model as the models multiply."""
    count = len(results.models)
    return [card_of(model, results, max(2, 6 - count), count < 3) for model in results.models]


def _by_grade(findings: list[Finding]) -> str:
    parts = [
        f"{GRADES[grade]}: {listed(f.subject for f in findings if f.grade == grade)}"
        for grade in dict.fromkeys(finding.grade for finding in findings)
    ]
    text = "; ".join(parts)
    return sentences(text and f"Also {text}")


def short_verdict(results: Results) -> str:
    lines = [network_line(results.network)]
    if assumed := reading_line(results.network):
        lines.append(_wrapped(assumed, "  "))
    if changed := changed_settings(results):
        lines.append(_wrapped(f"Changed from the defaults: {changed}", "  "))
    for card in cards(results):
        test = f" ({card.test})" if card.test else ""
        details = [
            *(diagnosis.message for diagnosis in card.model.diagnoses),
            card.meaning,
            *(f"{p.finding.headline()} {p.evidence}" for p in card.points),
            card.rest,
        ]
        lines += ["", f"{card.model.name}: {card.verdict}{test}"]
        lines += [_wrapped(detail, "  - ") for detail in details if detail]
        # What is to be typed is never broken between lines.
        for each in card.advice:
            words = _wrapped(each.words, "  > ")
            fits = len(words.rpartition("\n")[2] + each.code) < _WIDTH
            lines.append(words + (" " if fits else "\n    ") + each.code)
        lines += [_wrapped(card.prediction, "  - ")] * bool(card.prediction)
    if compared := comparison_verdict(results):
        lines += ["", _wrapped(compared, "")]
    return printable("\n".join(lines))


def _wrapped(text: str, bullet: str) -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _meaning(model: ModelResult, findings: list[Finding], alpha: float, ties_only: bool) -> str:
    tested = [check for check in envelope_checks(model, alpha) if check.tested]
    if model.verdict == "not rejected":
        varying = sum(check.result.varies for check in tested)
        if not varying:
            return ""  # a diagnosis says so
        return sentences(
            f"No misfit was found in {counted(varying, 'statistic')}. That does not make the "
            "model correct: it may fail in other ways",
            "It has no weights, so nothing here speaks for them" * ties_only,
            f"Not checked: {listed(map(uncapital, model.not_checked))}" * bool(model.not_checked),
        )
    if model.verdict == "inconclusive":
        return "The departures below are indications only, and reject nothing." if findings else ""
    if findings or not tested or series.rejected_by_parts(model, alpha):
        return ""
    nearest = min(tested, key=lambda check: check.result.p_value or 1)
    return sentence(
        "No statistic is clearly outside its envelope, yet few replicates are as extreme as the "
        f"network. The most extreme statistic is “{nearest.result.title}”"
    )
