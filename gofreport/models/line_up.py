"""Whether replicates line up with a network better than with its relabellings."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints, Pairs, mid_ranks
from gofreport.core.joined import shuffled_nodes
from gofreport.core.network import Network
from gofreport.core.pairs import pair_keys

FEWEST_RELABELLINGS, MOST_RELABELLINGS = 49, 999
WORK = 5_000_000  # nodes and edges, over all relabellings
# In standard deviations of the relabellings' scores.
CLEARLY_BETTER = 3.0
LEAST_OWN_LEAD = 0.6  # replicates that do not line up with each other do so with nothing
LEAST_LIKELIHOOD_RATIO = 4


def lines_up(network: Network, replicates: Sequence[Network], rng: Generator) -> bool:
    """By their ties or, if they have weights, by their heavy ties."""
    if _ties_line_up(network, replicates, rng):
        return True
    weighted = network.weighted and all(each.weighted for each in replicates)
    return weighted and _ties_line_up(_heavy(network), list(map(_heavy, replicates)), rng)


def _heavy(network: Network) -> Network:
    (tails, heads), weights = network.edges, network.edge_weights
    kept = weights > (np.quantile(weights, 2 / 3) if len(weights) else 0)
    return network.with_edges(tails[kept], heads[kept])


def _ties_line_up(network: Network, replicates: Sequence[Network], rng: Generator) -> bool:
    """By either of two scores: for having the same edges, and for having the same hubs.

    The network must beat every relabelling. Where the replicates themselves line up too weakly
    for that, it must score much more like one of them than like a relabelling.
    """
    count = len(replicates)
    keys = np.concatenate([*(pair_keys(*each.arcs) for each in replicates), [2**63 - 1]])
    keys, frequencies = np.unique(keys, return_counts=True)
    total_degrees = sum(map(_degrees, replicates), np.zeros((2, network.size), int))

    def scores(ends: Ints | Pairs, ranks: Floats, degrees: Ints, own: int = 0) -> Floats:
        """Against the mean of the replicates, less the `own` one that is being scored."""
        wanted = pair_keys(*ends)
        places = keys.searchsorted(wanted)
        shared = (frequencies[places] - own)[keys[places] == wanted].sum() / max(len(wanted), 1)
        return np.array([shared, (ranks * degrees).mean()]) / (count - own)

    ends, ranks = np.array(network.edges), _ranks(network)
    relabelled = []
    affordable = WORK // (network.size + network.edge_count)
    for _ in range(min(max(affordable, FEWEST_RELABELLINGS), MOST_RELABELLINGS)):
        numbers = shuffled_nodes(network, rng)
        relabelled.append(scores(numbers[ends], ranks, total_degrees[:, numbers]))
    centre, spread = np.mean(relabelled, axis=0), np.std(relabelled, axis=0) + 1e-9
    observed = scores(ends, ranks, total_degrees)
    lead = (observed - centre) / spread
    clearly = (observed > np.max(relabelled, axis=0)) & (lead > CLEARLY_BETTER)
    if count < 2:
        return bool(clearly.any())
    own = [
        scores(each.edges, _ranks(each), total_degrees - _degrees(each), 1) for each in replicates
    ]
    expected = (np.mean(own, axis=0) - centre) / spread
    likelier = expected * (lead - expected / 2) > np.log(LEAST_LIKELIHOOD_RATIO)
    return bool(((clearly | likelier) & (expected > LEAST_OWN_LEAD)).any())


def _degrees(network: Network) -> Ints:
    return np.array([network.out_degrees, network.in_degrees])


def _ranks(network: Network) -> Floats:
    """Of the degrees within each side, centred. One hub then cannot decide the score."""
    sides = np.split(_degrees(network), [network.rows or 0], axis=1)
    return np.hstack(
        [
            np.apply_along_axis(mid_ranks, 1, side) / (side.shape[1] + 1) - 0.5
            for side in sides
            if side.size
        ]
    )
