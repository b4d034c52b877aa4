"""The most honest forecasts that a fit can give, and what may be concluded from them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gofreport.core.arrays import Ints, cached
from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.models.abilities import GivenOtherPairs
from gofreport.models.protocol import Fit, Fitter
from gofreport.prediction.crossvalidation import (
    cross_validate,
    exchangeable_blocks,
    forecast_weights,
    held_out_probabilities,
    leave_each_out,
)
from gofreport.prediction.folds import RANKING_FOLDS, Plan
from gofreport.prediction.forecasts import ForecastList
from gofreport.prediction.frequencies import Frequencies, count_edges, replicates_of, smoothed
from gofreport.prediction.listing import Listing
from gofreport.prediction.reliability import Reliability
from gofreport.prediction.scored import Scored
from gofreport.results import ScoredOn
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers

if TYPE_CHECKING:
    from gofreport.prediction.estimation import Simulated

MONTE_CARLO = (
    "The probabilities were estimated from replicates, whose Monte Carlo noise alone could look "
    "like miscalibration."
)


@dataclass(frozen=True)
class Source:
    kind: ScoredOn
    scored: Scored
    ranked: Scored | None  # for AUC and average precision
    shared: Scored  # on the pairs that every model predicts
    untestable: str | None = None  # why coin flips are no fair null
    notes: tuple[str, ...] = ()
    validate: Callable[[Network, Streams], Scored] | None = None  # redoes the first repeat
    refits: int = 0  # in one call of `validate`
    listed: ForecastList | None = None  # the user's own pairs, if those were scored
    ranks_only: bool = False  # the probabilities mean nothing
    # These three are of a forecast that comes from another fit than the one that is tested.
    simulate: "Callable[[Streams, Workers], Simulated] | None" = None
    density: float | None = None  # of what that fit saw
    mutual: float | None = None  # its odds ratio of a pair's two directions

    @property
    def held_out(self) -> bool:
        return self.kind in ("cross-validation", "forecasts", "test list", "next wave")

    @cached
    def curve(self) -> Reliability:
        """Of the first repeat, in which each outcome appears once; for a list, on its own scale."""
        return Reliability.of(
            self.scored.unweighted() if self.listed else self.scored.first_repeat()
        )


def from_forecasts(listed: ForecastList) -> Source:
    scored, notes = listed.own(), listed.notes
    if listed.held_out and not listed.leaves_training_edges:
        notes += (
            "The list has most of the network's edges, or all, so it is held out only if the "
            "forecasts come from several folds or from other data.",
        )
    kind: ScoredOn = "forecasts" if listed.held_out else "in-sample"
    ranks_only = listed.facts.calibrated_for is None
    chosen = listed.facts.sampling != "fair" and not listed.facts.non_edges
    untestable = "The list holds only edges, so it was chosen by outcome." if chosen else None
    return Source(
        kind, scored, scored, scored, untestable, notes, listed=listed, ranks_only=ranks_only
    )


def from_test_list(listed: ForecastList, refit: Fitter, streams: Streams) -> Source:
    rng, training = streams.child("list").rng(), listed.training
    fit, pairs = refit(training, rng), Listing(listed.tails, listed.heads)
    scored = listed.of_training_fit(held_out_probabilities(training, fit, pairs, rng))
    return Source(
        "test list",
        scored,
        scored,
        scored,
        None if fit.probabilities else MONTE_CARLO,
        ("It was fitted with the supplied list's pairs hidden, and scored on them.",),
        listed=listed,
        ranks_only=not listed.has_scale,
    )


def from_folds(
    network: Network, fit: Fit, refit: Fitter, plan: Plan, streams: Streams, workers: Workers
) -> Source:
    def run(chosen: Plan, purpose: Streams) -> Scored:
        return cross_validate(network, refit, chosen, purpose, workers, threads=fit.releases_gil)

    blocks = exchangeable_blocks(fit) if plan.scheme == "loo" and plan.folds else None
    if blocks is None:
        source = _by_refitting(network, refit, plan, run(plan, streams))
    else:
        source = _by_class(network, refit, blocks, plan, streams)
    notes = [*plan.notes, *source.notes]
    if plan.ranking and plan.ranking.folds:
        source = replace(source, ranked=run(plan.ranking, streams.child("ranking")))
        notes.append(
            "One held-out pair has no ranking, so AUC, average precision and their curves come "
            f"from {RANKING_FOLDS} Latin folds."
        )
    if source.scored.from_replicates:
        source = replace(source, untestable=MONTE_CARLO)
        notes.append("Probabilities are smoothed frequencies in each training fit's replicates.")
    return replace(source, notes=tuple(notes))


def _by_refitting(network: Network, refit: Fitter, plan: Plan, scored: Scored) -> Source:
    first = plan.first_repeat()

    def validate(other: Network, streams: Streams) -> Scored:
        # A list with sampled non-edges is made for one network's edges.
        own = first if first.tests.rates is None else plan.on(other).first_repeat()
        return cross_validate(other, refit, own, streams, Workers(jobs=1))

    notes = []
    if plan.scheme == "loo" and len(scored) < network.pair_count:
        notes.append(
            f"Leave-one-out scored a random sample of {len(scored):,} of the "
            f"{network.pair_count:,} pairs."
        )
    refits = len(first.folds)
    return Source("cross-validation", scored, scored, scored, None, tuple(notes), validate, refits)


def _by_class(
    network: Network, refit: Fitter, blocks: Ints, plan: Plan, streams: Streams
) -> Source:
    def validate(other: Network, purpose: Streams) -> Scored:
        return leave_each_out(other, refit, blocks, plan.pairs, purpose)

    scored = shared = validate(network, streams)
    notes = []
    if len(plan.tests) < network.pair_count:
        shared = leave_each_out(network, refit, blocks, plan.tests, streams)
        notes.append(
            "Leave-one-out has a closed form for this model. Models are compared on a random "
            f"sample of {len(shared):,} pairs."
        )
    refits = 2 * len(np.unique(blocks)) ** 2
    return Source("cross-validation", scored, None, shared, None, tuple(notes), validate, refits)


def in_sample(
    network: Network,
    fit: Fit,
    pairs: Listing,
    streams: Streams,
    frequencies: Frequencies | None,
    saw_the_pairs: bool = False,
) -> Source:
    if fit.probabilities is None:
        return _from_replicates(network, fit, pairs, streams, frequencies)
    scored = Scored.of(network, pairs, fit.probabilities(pairs.tails, pairs.heads))
    weights = forecast_weights(network, fit, pairs, streams.child("transform").rng())
    scored = replace(scored, of_weights=weights)
    if isinstance(fit.probabilities, GivenOtherPairs):
        untestable = (
            "Each probability is conditional on all other pairs, so the outcomes are not "
            "independent coin flips."
        )
        return Source("conditional", scored, scored, scored, untestable)
    if fit.refit or fit.likelihood or fit.fitted or saw_the_pairs:
        untestable = (
            "The probabilities were fitted to these very pairs, so coin flips are no fair test. "
            "Cross-validate the model, or give forecasts for held-out pairs."
        )
        return Source("in-sample", scored, scored, scored, untestable)
    note = "If the probabilities were fitted to this network, good calibration is weak evidence."
    return Source("in-sample", scored, scored, scored, notes=(note,))


def _from_replicates(
    network: Network, fit: Fit, pairs: Listing, streams: Streams, frequencies: Frequencies | None
) -> Source:
    if frequencies:
        counts, replicates = frequencies(pairs.tails, pairs.heads)
    else:
        drawn = replicates_of(fit, streams.child("frequencies").rng())
        counts, replicates = count_edges(drawn, pairs.tails, pairs.heads)
    if not replicates:
        raise FitError("There are no replicates from which to estimate probabilities.")
    weights = pairs.weights(network.has_edges(pairs.tails, pairs.heads))
    scored = Scored.of(network, pairs, smoothed(counts, replicates, weights))
    scored = replace(scored, from_replicates=True)
    note = f"Probabilities are smoothed frequencies in {replicates:,} replicates."
    return Source("replicates", scored, scored, scored, MONTE_CARLO, (note,))
