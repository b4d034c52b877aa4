"""What a reader must know of the fitting and the replicates."""

import math
from collections.abc import Mapping

import numpy as np

from gofreport.core.network import Network
from gofreport.models.abilities import Details
from gofreport.models.protocol import Fit
from gofreport.results import Diagnosis, ModelResult, StatisticResult
from gofreport.simulation import chains
from gofreport.simulation.measurement import Measured
from gofreport.simulation.replicates import Replicates, term_curves

MOST_NAMED = 5


_UNLABELLED = {
    "declared": "as its author says",
    "names": "since its replicates' nodes are not named as the network's are",
    "relabellings": "since its replicates line up with the network hardly better than with its "
    "relabellings",
}


def fewest_replicates(alpha: float) -> int:
    return math.ceil(1 / alpha - 1 - 1e-9)


def diagnose_fitting(details: Details) -> list[Diagnosis]:
    found = []
    if not details.converged:
        message = (
            "The fit did not converge, so what follows may reflect the fitting, not the model."
        )
        found.append(Diagnosis(kind="not converged", message=message))
    if details.runaway:
        names = [name or "an unnamed term" for name in dict.fromkeys(details.runaway)]
        shown = ", ".join(names[:MOST_NAMED]) + " and others" * (len(names) > MOST_NAMED)
        message = (
            f"Coefficients ran away ({shown}), so their sizes mean nothing. That happens when "
            "terms separate edges from non-edges, or repeat each other. Drop or merge such terms."
        )
        found.append(Diagnosis(kind="runaway coefficients", message=message))
    if not details.reproducible:
        message = (
            "The sampler draws from a source other than the generator that it is given, so the "
            "seed does not fix these results. It was run in order."
        )
        found.append(Diagnosis(kind="not reproducible", message=message))
    return found


def diagnose_drawing(fit: Fit, result: ModelResult) -> list[Diagnosis]:
    """What became of a user's draws before they were replicates."""
    found = []
    failed, draws = fit.details.failed_draws or (
        result.failed_draws,
        result.failed_draws + result.replicates,
    )
    if failed:
        message = (
            f"The sampler failed in {failed:,} of {draws:,} draws. Each failed "
            "draw was redrawn, so the verdict is about the draws that succeed."
        )
        found.append(Diagnosis(kind="failed draws", message=message))
    if result.unlabelled_by == "generated":
        found += _of_other_sizes(result)
    elif not fit.labelled:
        message = (
            f"The model is taken as unlabelled, {_UNLABELLED[result.unlabelled_by]}: its node "
            "numbers mean nothing, so it gets no mixing test, link scores or named nodes."
            if result.unlabelled_by
            else "Like the network, each replicate was cut to its largest component. It then has "
            "other nodes, so mixing is not tested."
        )
        if result.replicate_nodes:
            sizes = " to ".join(f"{size:,}" for size in dict.fromkeys(result.replicate_nodes))
            message += f" The number of nodes in a replicate is {sizes}."
        found.append(Diagnosis(kind="other nodes", message=message))
    return found


def _of_other_sizes(result: ModelResult) -> list[Diagnosis]:
    """The test of a generated set leaves sizes aside, or else cannot tell their effect apart."""
    real = [each.nodes for each in result.by_network]
    if not (real and result.replicate_nodes):
        return []
    ends = (min(real), max(real)), result.replicate_nodes
    overlap = min(most for _, most in ends) - max(least for least, _ in ends) + 1
    if 2 * overlap > max(most - least + 1 for least, most in ends):
        return []
    ours, theirs = (" to ".join(f"{size:,}" for size in dict.fromkeys(each)) for each in ends)
    message = (
        f"The real networks have {ours} nodes, and the generated ones {theirs}. Size alone changes "
        "most statistics, so generate networks of the real ones' sizes."
    )
    return [Diagnosis(kind="other nodes", message=message)]


def diagnose_replicates(
    network: Network, fit: Fit, replicates: Replicates, measured: Measured, alpha: float
) -> tuple[int, list[Diagnosis]]:
    """The number of effective replicates, 0 for a degenerate model, and what is wrong with them."""
    found, count = [], replicates.count
    effective, curves = count, [curve[1:] for curve in measured.curves.values()]
    if fit.law is None:
        totals = measured.curves.get("total_weight")
        totals = None if totals is None else totals[1:, 0]
        if symptom := chains.degeneracy(network, measured.edges[1:], replicates.terms, totals):
            message = (
                f"The model is degenerate or not converged: {symptom}. Mend the fit before "
                "reading anything else, for instance with geometrically weighted terms."
            )
            # Its chain may have been stopped, so nothing else about the replicates means much.
            return 0, [Diagnosis(kind="degenerate", message=message)]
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
    if effective < fewest_replicates(alpha):
        cause, cure = f"There are only {count}", "Use more."
        if effective < count:
            cause = f"The {count:,} replicates are so alike that they are worth {effective}"
            cure = "Take more steps between draws, and set no seed inside a sampler."
        message = (
            f"{cause} independent replicates, and a test at level {alpha:g} needs "
            f"{fewest_replicates(alpha):,}. {cure}"
        )
        found.append(Diagnosis(kind="too few replicates", message=message))
    elif effective < count:
        message = (
            f"The {count:,} replicates depend on each other, so the test uses {effective:,} of "
            "them, evenly spaced."
        )
        found.append(Diagnosis(kind="dependent replicates", message=message))
    return effective, found


def ignored_reciprocity(fit: Fit, panels: Mapping[str, StatisticResult]) -> list[Diagnosis]:
    mutual = panels.get("mutual_dyads")
    if fit.odds and mutual and (mutual.observed[0] or 0) > (mutual.upper[0] or 0):
        message = "The model ignores reciprocity: it takes a pair's two directions as independent."
        return [Diagnosis(kind="reciprocity", message=message)]
    return []


def notes_on(network: Network, fit: Fit, measured: Measured) -> list[str]:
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
