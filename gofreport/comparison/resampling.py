"""What refitting shows of a model: its optimism and its stability."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import logit

from gofreport.comparison.contest import Contest, refitter
from gofreport.core.arrays import Floats
from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.core.weight_law import WeightLaw
from gofreport.models.abilities import Predictor
from gofreport.models.protocol import Fit
from gofreport.prediction.listing import uniform_pairs
from gofreport.results import Cell, Table

BOOTSTRAPS = 199
COMPARED_PAIRS = 50_000
COMPARED_FOLDS = 20


def predictor(fit: Fit) -> Predictor:
    if fit.probabilities is None:
        raise FitError("It gives no probabilities.")
    return fit.probabilities


def predicted_law(fit: Fit) -> WeightLaw:
    if (law := fit.predicted_weights) is None:
        raise FitError("It gives no law for a pair's weight.")
    return law


def _log_odds(fit: Fit) -> Callable[[Network], Floats]:
    """Of each edge of a network, with its weight if the model has weights, against no edge."""
    if not fit.weighted:
        probabilities = predictor(fit)
        return lambda drawn: logit(probabilities(*drawn.edges))
    law = predicted_law(fit)
    return lambda drawn: np.subtract(
        *(law.log_probabilities(*drawn.edges, x * drawn.edge_weights) for x in (1, 0))
    )


def optimism_table(contest: Contest) -> Table:
    def measure(fit: Fit) -> list[Cell]:
        refit, original, sample = refitter(fit), _log_odds(fit), fit.sample
        if sample is None:
            raise FitError("It cannot be simulated at will.")
        streams = contest.streams.child("optimism")

        # The gap between two losses is a sum of log-odds over edges. Taking off the original
        # fit's gap, whose mean is 0, removes most of the noise.
        def gap(index: int) -> float:
            rng = streams.rng(index)
            own, fresh = sample(rng), sample(rng)
            again = _log_odds(refit(own, rng))
            with np.errstate(invalid="ignore"):
                seen, unseen = ((again(each) - original(each)).sum() for each in (own, fresh))
                return float(seen - unseen)

        gaps = np.array(contest.workers.map(gap, BOOTSTRAPS, "optimism", fit.releases_gil))
        if not np.isfinite(gaps).all():
            raise FitError("A refit called some outcome impossible.")
        mean, error, pairs = (
            gaps.mean(),
            gaps.std(ddof=1) / math.sqrt(len(gaps)),
            contest.network.pair_count,
        )
        return [
            Cell(value=mean, standard_error=error),
            Cell(value=mean / pairs, standard_error=error / pairs),
        ]

    return Table(
        name="optimism",
        title="Bootstrap optimism",
        caption=f"Each model was refitted to {BOOTSTRAPS} of its own replicates. Optimism is its "
        "log loss on a fresh replicate less that on the one it saw. In total it is an effective "
        "count of parameters; for each pair, it is what the training loss understates."
        + " For a model of weights, the loss is that of the weights."
        * contest.network.weighted,
        columns=["Model", "Optimism (nats)", "Nats a pair"],
        rows=contest.rows(measure, 2),
        citations=["efron1983"],
    )


def stability_table(contest: Contest) -> Table:
    network, streams = contest.network, contest.streams.child("stability")
    folds = contest.plan.folds[:COMPARED_FOLDS]
    pairs = uniform_pairs(network, COMPARED_PAIRS, streams.child("pairs").rng())

    def measure(fit: Fit) -> list[Cell]:
        refit = refitter(fit)
        if len(folds) < 2:
            raise FitError("There are no folds.")

        def without(index: int) -> Floats:
            trained = refit(contest.seen_by(fit).hide(folds[index]), streams.rng(index))
            return predictor(trained)(pairs.tails, pairs.heads)

        chances = np.array(contest.workers.map(without, len(folds), "stability", fit.releases_gil))
        movement = math.sqrt(chances.var(axis=0, ddof=1).mean())
        return [Cell(value=movement), Cell(value=movement / max(chances.mean(), 1e-300))]

    return Table(
        name="stability",
        title="Stability",
        caption="The standard deviation of a pair's chance of a tie between the fits that leave "
        "out each fold, as a root mean square over pairs. A stable model may still be wrong.",
        columns=["Model", "Movement", "Relative to the mean probability"],
        rows=contest.rows(measure, 2),
    )
