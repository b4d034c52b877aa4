"""How much of the weights' variation goes with their nodes, and how much is left beside that."""

from collections.abc import Iterator

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.core.network import Network
from gofreport.statistics.definition import Setting, Statistic, number

LEAST_VARIANCE = 1e-18  # of log weights that are not all equal but for rounding


def statistics(setting: Setting) -> Iterator[Statistic]:
    yield number(
        "weight_dispersion",
        "Weight dispersion",
        "How far weights are from being in proportion to the strengths of their two nodes: the "
        "mutual information between the two ends of a unit of weight.",
        "dispersion",
        _dispersion,
        counts=False,
        limits=(0, np.inf),
        needs_weights=True,
    )
    yield number(
        "weight_correlation",
        "Weight correlation at nodes",
        "The correlation between the log weights of two ties that share a node.",
        "weight placement",
        _correlation,
        counts=False,
        needs_weights=True,
    )


def _dispersion(network: Network, _: object) -> Floats:
    if not network.edge_count:
        return np.zeros(1)
    (tails, heads), shares = network.edges, abs(network.edge_weights)
    both_ways = network.kind == "undirected"
    shares = shares / shares.sum() / (1 + both_ways)
    sent, received = (np.bincount(ends, shares, network.size) * 1.0 for ends in (tails, heads))
    if both_ways:
        sent = received = sent + received
    return np.array([_entropy(sent) + _entropy(received) - (1 + both_ways) * _entropy(shares)])


def _entropy(shares: Floats) -> float:
    shares = shares[shares > 0]
    return -(shares * np.log(shares)).sum()


def _correlation(network: Network, _: object) -> Floats:
    """Each node counts by its degree, so that no hub decides it. Senders and receivers differ."""
    logs, (tails, heads) = np.log(abs(network.edge_weights)), network.edges
    if len(logs) < 2 or (variance := logs.var()) < LEAST_VARIANCE:
        return np.zeros(1)
    ends = np.concatenate([tails, heads + network.size * network.directed])
    gaps = np.tile(logs - logs.mean(), 2)
    degrees, sums, squares = (np.bincount(ends, values) for values in (None, gaps, gaps**2))
    several = degrees > 1
    products = ((sums**2 - squares)[several] / (degrees[several] - 1)).sum()
    return np.array([products / max(degrees[several].sum(), 1) / variance])
