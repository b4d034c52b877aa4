"""The model's own probabilities, on top of which terms are tried, and what they leave out."""

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.models.abilities import GivenOtherPairs, Predictor
from gofreport.models.by_part import by_pair
from gofreport.models.protocol import Fit
from gofreport.prediction.frequencies import count_edges, smoothed
from gofreport.simulation.replicates import Replicates

EDGES_HELD = 5_000_000


def is_conditional(fit: Fit) -> bool:
    return isinstance(fit.probabilities, GivenOtherPairs)


def shadowed_mechanisms(fit: Fit, labelled: bool) -> frozenset[str]:
    """The mechanisms in which the model's own replicates would gain on its offset."""
    if is_conditional(fit) or fit.typical.law:
        return frozenset()
    structural = {"memory", "degrees", "groups", "closure", "reciprocity"}
    return frozenset(structural | ({"attribute", "pair covariate"} if labelled else set()))


def offset_of(
    network: Network, fit: Fit, replicates: Replicates | None, shadows: Ints, labelled: bool
) -> Predictor:
    if not labelled:
        return lambda tails, _: np.full(len(tails), network.edge_count / network.pair_count)
    if fit.law:
        return fit.law.probabilities
    if isinstance(network, Joined) and fit.typical.law:
        laws = [getattr(each, "law", None) for each in fit.parts]
        return by_pair(network, [each and each.probabilities for each in laws])
    if is_conditional(fit) or not replicates:
        assert fit.probabilities
        return fit.probabilities
    count = min(replicates.count, EDGES_HELD // network.edge_count + 2)
    others = [replicates[i] for i in range(count) if i not in shadows] or [replicates[0]]

    def frequencies(tails: Ints, heads: Ints) -> Floats:
        if not network.directed:
            tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
        return smoothed(*count_edges(others, tails, heads), np.ones(len(tails)))

    return frequencies
