"""The structural check of one model: simulate, diagnose, test, and give the verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gofreport.models.protocol import Fit
from gofreport.network import Network
from gofreport.results import Diagnosis, Role, Settings, StatisticResult, Verdict
from gofreport.simulation import chains
from gofreport.simulation.adjustment import adjust
from gofreport.simulation.envelope import combine, rank_curves
from gofreport.simulation.panels import panel
from gofreport.simulation.references import Choice
from gofreport.simulation.replicates import Measured, Replicates, evenly, measure, term_curves
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers
from gofreport.statistics import Statistic

NO_VERDICT = ("degenerate", "drift", "too few replicates", "fitted to degrees")


@dataclass(frozen=True)
class Structure:
    verdict: Verdict
    p_value: float | None
    choice: Choice
    replicates: int
    effective: int
    statistics: dict[str, StatisticResult]
    diagnoses: list[Diagnosis]
    notes: list[str]


def check_structure(
    network: Network,
    fit: Fit,
    choice: Choice,
    replicates: Replicates,
    statistics: Sequence[Statistic],
    settings: Settings,
    streams: Streams,
    workers: Workers,
) -> Structure:
    """`replicates` are the fit's unconditional ones, which a conditional reference replaces."""
    odds = fit.odds
    if choice.conditional:
        sample, own_odds = choice.conditional.start(streams.child("hub").rng())
        odds = own_odds or odds
        compiled = fit.compiled or choice.conditional is not fit.conditional
        replicates = Replicates.sampled(sample, settings.replicates, streams, compiled)
    refit = fit.refit if choice.reference == "refit" else None
    measured = measure(network, replicates, statistics, odds, refit, workers)
    effective, diagnoses = _diagnose_replicates(network, fit, replicates, measured, settings.alpha)
    terms = replicates.terms
    # With too few for a verdict, all of them still make the better picture.
    if _fewest(settings.alpha) <= effective < replicates.count:
        chosen = evenly(replicates.count, effective)
        measured = measured.rows(np.append(0, chosen + 1))
        terms = None if terms is None else terms[chosen]

    curves = measured.curves
    unsound = any(each.kind in NO_VERDICT for each in diagnoses)
    if refit:
        centres = measured.centres
        curves = {name: curves[name] + (centres[name][0] - centres[name]) for name in curves}
        for name, curve in curves.items():
            curve[0] = measured.curves[name][0]
    elif choice.reference == "adjusted":
        choice, adjusted = adjust(measured, choice, terms, fit.terms)
        curves = curves if any(each.kind == "degenerate" for each in diagnoses) else adjusted

    roles = {each.name: _role(each, choice.fitted, fit.related) for each in statistics}
    rankings = {each.name: rank_curves(curves[each.name], each.counts) for each in statistics}
    tested = {name: ranking for name, ranking in rankings.items() if roles[name] != "fitted"}
    test = combine(tested, len(measured.edges))
    kept = test.p_values > settings.alpha
    panels = {
        each.name: panel(
            network, each, roles[each.name], curves[each.name], rankings[each.name], kept,
            test.adjusted.get(each.name),
        )
        for each in statistics
    }  # fmt: skip
    p_value = float(test.p_values[0])
    verdict: Verdict = "not rejected" if kept[0] else "rejected"
    if unsound or not tested or not (fit.converged or choice.conditional or refit):
        verdict = "inconclusive"
    verdict, cautions = _qualify(network, fit, choice, verdict, panels)
    return Structure(
        verdict,
        p_value if tested else None,
        choice,
        replicates.count,
        effective,
        panels,
        diagnoses + cautions,
        _notes(network, fit, measured),
    )


def _fewest(alpha: float) -> int:
    return math.ceil(1 / alpha - 1 - 1e-9)


def _role(statistic: Statistic, fitted: frozenset[str], related: frozenset[str]) -> Role:
    names = {statistic.name, statistic.topic}
    return "fitted" if names & fitted else "related" if names & related else "free"


def _diagnose_replicates(
    network: Network, fit: Fit, replicates: Replicates, measured: Measured, alpha: float
) -> tuple[int, list[Diagnosis]]:
    """The number of effective replicates, and what is wrong with them."""
    found, count = [], replicates.count
    effective, curves = count, [curve[1:] for curve in measured.curves.values()]
    if fit.odds is None:
        if symptom := chains.degeneracy(network, measured.edges[1:], replicates.terms, fit.terms):
            message = (
                f"The model is degenerate or not converged: {symptom}. Mend the fit before "
                "reading anything else, for instance with geometrically weighted terms."
            )
            found.append(Diagnosis(kind="degenerate", message=message))
        # As from a sampler that sets its own seed.
        if (measured.degrees[1:] == measured.degrees[1]).all() and not chains.traces(curves).size:
            is_observed = all(
                (curve[0] == curve[1]).all()
                for curve in map(np.nan_to_num, measured.curves.values())
            )
            effective = count if is_observed else 1
    if replicates.dependent and effective > 1:
        series = chains.traces([*curves, *term_curves(replicates.terms)])
        effective = max(1, int(count / chains.autocorrelation_time(series)))
        if chains.drifts(series):
            message = (
                "The first and second halves of the replicates differ: their chain is still "
                "drifting. Give it a longer burn-in, and more steps between draws."
            )
            found.append(Diagnosis(kind="drift", message=message))
    if effective < _fewest(alpha):
        cause, cure = f"There are only {count}", "Use more."
        if effective < count:
            cause = f"The {count:,} replicates are so alike that they are worth {effective}"
            cure = "Take more steps between draws, and set no seed inside a sampler."
        message = (
            f"{cause} independent replicates, and a test at level {alpha:g} needs "
            f"{_fewest(alpha):,}. {cure}"
        )
        found.append(Diagnosis(kind="too few replicates", message=message))
    elif effective < count:
        message = (
            f"The {count:,} replicates depend on each other, so the test uses {effective:,} of "
            "them, evenly spaced."
        )
        found.append(Diagnosis(kind="dependent replicates", message=message))
    return effective, found


def _qualify(
    network: Network, fit: Fit, choice: Choice, verdict: Verdict, panels: dict[str, StatisticResult]
) -> tuple[Verdict, list[Diagnosis]]:
    """The verdict that the evidence bears, and what a reader must know beside it."""
    found = []
    tested = [each for each in panels.values() if each.role != "fitted"]
    if verdict == "rejected" and choice.only_gross and not any(each.gross for each in tested):
        verdict = "inconclusive"
        message = (
            "The model was fitted to these very degrees, and such fitting can itself cause a "
            "misfit as mild as this one. For a verdict, pass a function that refits it: "
            "gofreport.supplied(model, refit=...)."
        )
        found.append(Diagnosis(kind="fitted to degrees", message=message))
    if not tested:
        message = "The fit matched every statistic asked for, so none can test it. Ask for others."
        found.append(Diagnosis(kind="nothing varies", message=message))
    elif not any(each.varies for each in tested):
        message = (
            "Nothing could vary: every replicate has the observed network's statistics, so the "
            "test says nothing for or against the model."
        )
        found.append(Diagnosis(kind="nothing varies", message=message))
    elif verdict == "not rejected" and choice.reference == "fitted":
        message = (
            "If these parameters were fitted to this network, “not rejected” is weak evidence: "
            "the test does not allow for the fitting."
        )
        found.append(Diagnosis(kind="weak evidence", message=message))
    mutual = panels.get("mutual_dyads")
    if fit.odds and mutual and (mutual.observed[0] or 0) > (mutual.upper[0] or 0):
        message = (
            f"The model treats the two directions of a pair as independent, so it ignores "
            f"reciprocity: {mutual.observed[0]:,.0f} pairs are mutual, where it gives about "
            f"{mutual.mean[0]:,.0f}."
        )
        found.append(Diagnosis(kind="reciprocity", message=message))
    return verdict, found


def _notes(network: Network, fit: Fit, measured: Measured) -> list[str]:
    notes = []
    if network.directed and fit.odds:
        notes.append("The two directions of a pair are independent: the model has no reciprocity.")
    if measured.dropped:
        notes.append(f"{measured.dropped:,} loops and repeats were dropped from the replicates.")
    if measured.unconverged:
        notes.append(
            f"{measured.unconverged:,} of {len(measured.edges):,} refits did not converge."
        )
    return notes
