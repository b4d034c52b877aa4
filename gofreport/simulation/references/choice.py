"""Picks the reference distribution."""

from gofreport.core.errors import FitError
from gofreport.core.limits import MAX_DENSE_NODES
from gofreport.models.abilities import PosteriorSampler
from gofreport.models.protocol import Fit
from gofreport.models.weighted_draws import Weighted
from gofreport.results import Settings
from gofreport.simulation.fit_detection import MISSED, Pilot
from gofreport.simulation.references.adjusted import Adjusted
from gofreport.simulation.references.conditional import Conditioned, odds_beyond_degrees
from gofreport.simulation.references.distribution import (
    ReferenceDistribution,
)
from gofreport.simulation.references.fitted import Fitted
from gofreport.simulation.references.refit import Refitted
from gofreport.simulation.streams import Streams

GROSSLY_MISSED = 8.0  # standard deviations


def choose(fit: Fit, pilot: Pilot, settings: Settings, streams: Streams) -> ReferenceDistribution:
    """The one asked for, or else the first that applies."""
    asked, count = settings.reference, settings.replicates
    network, replicates, auto = pilot.network, pilot.replicates, asked == "auto"
    given, refits = fit.conditional, auto and fit.quick_refit is not None
    if auto and isinstance(fit.sample, PosteriorSampler):
        return Fitted.posterior(fit, replicates)
    if asked in ("auto", "refit") and isinstance(given, Weighted) and given.refit:
        return Refitted.among_rewirings(fit, given, network.edge_count, count, streams)
    if asked in ("auto", "conditional") and given:
        return Conditioned.of(fit, given, count, streams)
    if asked in ("auto", "refit") and fit.bootstrap:
        return Refitted.in_its_own_way(fit, fit.bootstrap, count, streams)

    odds = fit.odds if fit.sample and not fit.weighted and network.size <= MAX_DENSE_NODES else None
    if asked == "conditional":
        if odds is None:
            raise FitError("This model cannot draw given its sufficient statistics. Use `auto`.")
        return Conditioned.on_degrees(fit, odds_beyond_degrees(network, odds), pilot, streams)
    # A family that knows its own form needs no guess at it.
    if auto and odds and not (refits and fit.design) and pilot.follows_degrees:
        additive, off = odds_beyond_degrees(network, odds) is None, pilot.edges_missed_by
        # Keeping the degrees would hide a wrong overall level.
        if additive and off <= MISSED:
            return Conditioned.on_degrees(fit, None, pilot, streams)
        if not additive and off <= GROSSLY_MISSED and not refits:
            return Adjusted.of(fit, replicates, True, doubtful=off > MISSED)

    if asked == "refit" or refits:
        if fit.refit is None:
            raise FitError(
                "This model cannot be refitted. Give it a `refit=` function, or use `auto`."
            )
        return Refitted.of(fit, replicates)
    if asked == "fitted":
        return Fitted.as_given(fit, replicates)
    if not replicates.terms and pilot.level_missed:
        return Fitted.as_given(fit, replicates, pilot.level_missed)
    return Adjusted.of(fit, replicates, pilot.follows_degrees, pilot.follows_strengths)
