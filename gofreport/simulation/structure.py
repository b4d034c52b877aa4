"""The structural check of one model: simulate, diagnose, test, and give the verdict."""

from collections.abc import Sequence, Set
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from gofreport.core.arrays import Floats
from gofreport.core.errors import InputError
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.models.protocol import Fit
from gofreport.results import ModelResult, Role
from gofreport.simulation.diagnoses import (
    diagnose_replicates,
    fewest_replicates,
    ignored_reciprocity,
    notes_on,
)
from gofreport.simulation.envelope import combine, rank_curves
from gofreport.simulation.measurement import measure
from gofreport.simulation.odd_parts import with_parts
from gofreport.simulation.panels import Curves, panel
from gofreport.simulation.pooling import as_pooled, measure_series
from gofreport.simulation.references.distribution import ReferenceDistribution
from gofreport.simulation.references.permutation import Permuted, as_scaled
from gofreport.simulation.replicates import unconditional
from gofreport.simulation.verdict import judge
from gofreport.simulation.workers import Workers
from gofreport.statistics import Statistic
from gofreport.statistics.impossible import IMPOSSIBLE_PAIRS

NO_VERDICT = ("degenerate", "drift", "too few replicates")
FEWEST_PLAIN, MOST_PLAIN = 19, 99


def with_structure(
    result: ModelResult,
    network: Network,
    fit: Fit,
    reference: ReferenceDistribution,
    statistics: Sequence[Statistic],
    alpha: float,
    workers: Workers,
) -> tuple[ModelResult, dict[str, Floats]]:
    """Also gives the curves of the replicates that were tested, as they were drawn."""
    replicates, odds = reference.replicates, reference.odds
    reasons = {
        each.title: fit.silent_on[key]
        for each in statistics
        for key in {each.name, each.topic} & fit.silent_on.keys()
    }
    statistics = [each for each in statistics if each.title not in reasons]
    refutable = reference.tests_parameters and IMPOSSIBLE_PAIRS not in statistics
    refutable &= not reference.cautions.only_gross  # fitting and clipping can rule a pair out
    if refutable and IMPOSSIBLE_PAIRS.compute(network, odds)[0] > 0:
        statistics = [*statistics, IMPOSSIBLE_PAIRS]
    if isinstance(reference, Permuted):
        measured = reference.measure(statistics, workers)
        statistics = [as_scaled(each) for each in statistics]
    elif isinstance(network, Joined):
        measured = measure_series(network, fit, reference, statistics, workers)
        statistics = [as_pooled(each) for each in statistics]
    else:
        centring, draws = reference.centring, reference.centring_draws
        measured = measure(network, replicates, statistics, odds, centring, workers, draws)
    effective, diagnoses = diagnose_replicates(network, fit, replicates, measured, alpha)
    # With too few for a verdict, all of them still make the better picture.
    if fewest_replicates(alpha) <= effective < replicates.count:
        measured = measured.thinned(effective)
    compared = reference.compare(measured)
    curves = compared.curves if effective else measured.curves

    unscored = [
        each for each in statistics if each.needs_odds and np.isnan(curves[each.name]).all()
    ]
    statistics = [each for each in statistics if each not in unscored]
    roles = {each.name: _role(each, compared.fitted, fit.related) for each in statistics}
    rankings = {
        each.name: rank_curves(curves[each.name], each.counts, each.accuracy) for each in statistics
    }
    tested = {name: ranking for name, ranking in rankings.items() if roles[name] != "fitted"}
    test = combine(tested, len(measured.edges))
    if measured.parts:
        test = with_parts(test, tested.values(), measured.parts)
        by_network = test.by_network
        if isinstance(network, Joined) and network.series == "collection":
            by_network.sort(key=lambda each: (each.oddness is None, -(each.oddness or 0)))
        result = replace(result, by_network=by_network, networks_p_value=test.together)
    kept = test.p_values > alpha
    conditioned = reference.kind == "conditional" or bool(reference.keeps)
    plain = {}
    if conditioned and not measured.parts:
        plain = _plain_curves(network, fit, reference, statistics, workers)
    shown = {
        name: Curves(curve, measured.curves[name], conditioned, plain.get(name))
        for name, curve in curves.items()
    }
    panels = {
        each.name: panel(
            network, each, roles[each.name], shown[each.name], rankings[each.name], kept,
            test.adjusted.get(each.name),
        )
        for each in statistics
    }  # fmt: skip

    sound = not any(each.kind in NO_VERDICT for each in diagnoses)
    sound &= fit.details.converged or not reference.tests_parameters
    vary = bool(measured.parts and test.p_values.min() < 1)
    verdict, cautions = judge(not kept[0], sound, reference.cautions, panels.values(), vary)
    result = replace(
        result,
        verdict=verdict,
        p_value=float(test.p_values[0]) if tested and effective else None,
        reference=reference.kind,
        reference_reason=compared.reason,
        keeps=list(reference.keeps),
        replicates=replicates.count,
        effective_replicates=effective,
        replicate_nodes=measured.sizes,
        failed_draws=(fit.details.failed_draws or [measured.failed])[0],
        statistics=panels,
        diagnoses=result.diagnoses
        + diagnoses
        + cautions
        + ignored_reciprocity(fit.typical, panels),
        notes=result.notes + notes_on(network, fit.typical, measured),
        not_checked=reasons
        | {each.title: "It needs a probability for each pair." for each in unscored},
    )
    return result, {name: measured.curves[name][1:] for name in panels}


def _plain_curves(
    network: Network,
    fit: Fit,
    reference: ReferenceDistribution,
    statistics: Sequence[Statistic],
    workers: Workers,
) -> dict[str, Floats]:
    """Of a few unconditional draws, which are what a reader gets by simulating the model."""
    count, curves = reference.replicates.count, dict[str, Floats]()
    count = min(count, max(count // 5, FEWEST_PLAIN), MOST_PLAIN)
    draws = unconditional(network, fit, count, reference.replicates.streams.child("plain"))
    for compiled in {each.compiled for each in statistics}:
        some = [each for each in statistics if each.compiled == compiled]
        # A user's function may need what conditioning keeps, such as a tie for every node.
        with suppress(InputError):
            curves |= measure(network, draws, some, reference.odds, None, workers).curves
    return curves


def _role(statistic: Statistic, fitted: Set[str], related: Set[str]) -> Role:
    if statistic.is_among(fitted):
        return "fitted"
    return "related" if statistic.is_among(related) else "free"
