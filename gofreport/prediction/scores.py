"""Scores of forecasts and their standard errors."""

from dataclasses import dataclass

import numpy as np

from gofreport.core.arrays import Bools, Floats
from gofreport.core.network import Network
from gofreport.prediction.ranking import Ranking
from gofreport.prediction.scored import Scored, brier_losses, log_losses, standard_error
from gofreport.results import Number

MEANS, RANKS = ("log_loss", "brier", "accuracy"), ("auc", "average_precision")
MOST_OPTIMISM = 0.5  # of reweighted average precision, in standard errors


@dataclass(frozen=True)
class Summary:
    """Parts of `Scores`, by field, for the model, the baseline and the standard errors."""

    values: dict[str, Number]
    baseline: dict[str, Number]
    errors: dict[str, Number]

    @classmethod
    def undefined(cls, names: tuple[str, ...]) -> "Summary":
        return cls(dict.fromkeys(names), dict.fromkeys(names), dict.fromkeys(names))


def training_densities(network: Network, scored: Scored) -> Floats:
    """For each pair, the density of the network without its fold; never quite 0 or 1."""
    edges = network.edge_count - np.bincount(scored.fold, scored.outcomes)
    # A sampled non-edge stands for many, but a fold of leave-one-out hides just the one.
    hidden = np.where(np.bincount(scored.fold) == 1, 1, np.bincount(scored.fold, scored.weights))
    if network.directed:  # and its reverse
        alone = np.bincount(scored.fold)[scored.fold] == 1
        back = scored.heads[alone], scored.tails[alone]
        edges[scored.fold[alone]] -= network.has_edges(*back)
        hidden[scored.fold[alone]] += network.is_observed(*back)
    pairs = np.maximum(network.pair_count - hidden, 1)
    margin = 0.5 / (pairs + 1)
    return np.clip(edges / pairs, margin, 1 - margin)[scored.fold]


def mean_scores(scored: Scored, baseline: Floats) -> Summary:
    def per_pair(probabilities: Floats, losses: Floats) -> dict[str, Floats | Bools]:
        return {
            "log_loss": losses,
            "brier": brier_losses(scored.outcomes, probabilities),
            "accuracy": (probabilities > 0.5) == scored.outcomes,
        }

    own = per_pair(scored.probabilities, scored.losses)
    plain = per_pair(baseline, log_losses(scored.outcomes, baseline))
    return Summary(
        {name: scored.mean(values) for name, values in own.items()},
        {name: scored.mean(values) for name, values in plain.items()},
        {name: standard_error(scored, values) for name, values in own.items()},
    )


def ranking_scores(ranking: Ranking) -> Summary:
    """Average precision is left out where the sample of non-edges is too thin to estimate it."""
    precision: Number = ranking.average_precision
    error = ranking.error(ranking.on_average_precision)
    if ranking.optimism > MOST_OPTIMISM * (error or 0):
        precision = error = None
    return Summary(
        {"auc": ranking.auc, "average_precision": precision},
        {"auc": 0.5, "average_precision": ranking.density},
        {"auc": ranking.error(ranking.on_auc), "average_precision": error},
    )
