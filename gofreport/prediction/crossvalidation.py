"""Predictions for pairs that were missing when the model was fitted."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import FitError
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.core.pairs import PairSet
from gofreport.models.protocol import Fit, Fitter
from gofreport.prediction.folds import MOST_LEFT_OUT, Plan
from gofreport.prediction.frequencies import count_edges, replicates_of, smoothed
from gofreport.prediction.listing import Listing, list_pairs
from gofreport.prediction.scored import Scored
from gofreport.prediction.weight_forecasts import WeightForecasts
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers


def cross_validate(
    network: Network,
    refit: Fitter,
    plan: Plan,
    streams: Streams,
    workers: Workers,
    *,
    threads: bool = False,
) -> Scored:
    """Refit without each fold and predict it. `threads` says that the fits run outside Python.

    Raises FitError where the plan has no folds, or the model cannot be fitted without one.
    """
    if not plan.folds:
        raise FitError(plan.reason or "Cross-validation is turned off. Choose a scheme.")
    fold_streams, folds = streams.child("folds"), plan.folds
    tests, starts = plan.tests, plan.starts

    def predict_fold(index: int) -> tuple[Floats, WeightForecasts | None, Ints | None, bool]:
        training, rng = network.hide(folds[index]), fold_streams.rng(index)
        fit, pairs = refit(training, rng), tests[starts[index] : starts[index + 1]]
        return (
            held_out_probabilities(training, fit, pairs, rng),
            forecast_weights(network, fit, pairs, rng),
            fit.estimated_blocks.labels if fit.estimated_blocks else None,
            fit.probabilities is None,
        )

    parts = workers.map(predict_fold, len(folds), "Cross-validating", threads=threads)
    probabilities, weights, blocks, from_replicates = zip(*parts, strict=True)
    return replace(
        Scored.of(network, tests, np.concatenate(probabilities), plan.fold),
        first_repeat_size=int(starts[plan.folds_per_repeat[0]]),
        fold_blocks=blocks,
        from_replicates=any(from_replicates),
        of_weights=WeightForecasts.joined(weights) if all(weights) else None,
    )


def forecast_weights(
    network: Network, fit: Fit, pairs: Listing, rng: Generator
) -> WeightForecasts | None:
    """Of the weights that `network` has at these pairs, if the fit has a law for them."""
    law, ends = fit.predicted_weights, (pairs.tails, pairs.heads)
    if law:
        return WeightForecasts.of(law, *ends, network.weights_of(*ends), rng)
    if not (isinstance(network, Joined) and fit.typical.weights):
        return None
    places, own, found = list(network.by_part(pairs.tails)), network.layout.own_number, []
    for part, each, at in zip(network.parts, fit.parts, places, strict=True):
        if len(at):
            listed = Listing(own[pairs.tails[at]], own[pairs.heads[at]])
            if not (isinstance(each, Fit) and (some := forecast_weights(part, each, listed, rng))):
                return None
            found.append(some)
    return WeightForecasts.joined(found)[np.argsort(np.concatenate(places))]


def held_out_probabilities(training: Network, fit: Fit, pairs: Listing, rng: Generator) -> Floats:
    """From the fit's own probabilities, or else from its replicates."""
    if fit.probabilities:
        return np.atleast_1d(fit.probabilities(pairs.tails, pairs.heads))
    # The smoothing is learnt on training pairs, since which test pairs are listed tells on them.
    seen = list_pairs(training, rng)
    counts, replicates = count_edges(
        (_covering(drawn, pairs) for drawn in replicates_of(fit, rng)),
        np.concatenate([pairs.tails, seen.tails]),
        np.concatenate([pairs.heads, seen.heads]),
    )
    weights = seen.weights(training.has_edges(seen.tails, seen.heads))
    return smoothed(counts, replicates, np.pad(weights, (len(pairs), 0)))[: len(pairs)]


def _covering(drawn: Network, pairs: Listing) -> Network:
    if drawn.missing and drawn.missing.contains(pairs.tails, pairs.heads).any():
        raise FitError(
            "The model's draws leave held-out pairs blank, so they cannot predict them. Have its "
            "fit give `probabilities`."
        )
    return drawn


def exchangeable_blocks(fit: Fit) -> Ints | None:
    """The given blocks within which the model cannot tell nodes apart, if they are few."""
    odds = fit.dyads.arcs if fit.dyads else fit.odds
    if odds is None or fit.estimated_blocks or len(odds.table) == len(odds.blocks):
        return None
    plain = (odds.sender == 1).all() and (odds.receiver == 1).all()
    return odds.blocks if plain and 2 * odds.table.size <= MOST_LEFT_OUT else None


def leave_each_out(
    network: Network, refit: Fitter, blocks: Ints, pairs: Listing, streams: Streams
) -> Scored:
    """Leave-one-out with one refit for each class of pairs that share blocks and outcomes.

    Hiding any pair of a class leaves the same sufficient statistics, so this is exact.
    """
    cells = blocks[pairs.tails] * (blocks.max() + 1) + blocks[pairs.heads]
    classes = 2 * cells + network.has_edges(pairs.tails, pairs.heads)
    back = pairs.heads, pairs.tails
    classes = 3 * classes + network.is_observed(*back) + network.has_edges(*back)
    _, examples, members = np.unique(classes, return_index=True, return_inverse=True)
    values = []
    for index, example in enumerate(examples):
        pair, rng = pairs[example : example + 1], streams.child("classes").rng(index)
        training = network.hide(PairSet.of(pair.tails, pair.heads, directed=False))
        values.append(held_out_probabilities(training, refit(training, rng), pair, rng))
    fold = np.arange(len(pairs), dtype=np.int32)
    return Scored.of(network, pairs, np.concatenate(values)[members], fold)
