"""Pairs whose outcome the model rules out. One is enough to refute it."""

from collections.abc import Iterator

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.statistics.definition import Setting, Statistic


def _count(network: Network, odds: EdgeOdds | None) -> Floats:
    if odds is None:
        return np.array([np.nan])
    network = odds.part_of(network)
    at_edges, certain = odds.odds(*network.arcs), np.isinf(odds.table)
    promised = (
        network.observed_counts(odds.blocks, odds.blocks)[certain].sum() if certain.any() else 0
    )
    arcs = (at_edges == 0).sum() + promised - np.isinf(at_edges).sum()
    return np.array([arcs / (1 if network.directed else 2)])


IMPOSSIBLE_PAIRS = Statistic(
    name="impossible_pairs",
    title="Impossible pairs",
    meaning="The number of edges given probability 0, and of non-edges given probability 1.",
    topic="custom",
    shape="number",
    x_label="Impossible pairs",
    y_label="Replicates",
    compute=_count,
    counts=False,  # so that even one is gross
    needs_odds=True,
    default=False,
)


def statistics(setting: Setting) -> Iterator[Statistic]:
    yield IMPOSSIBLE_PAIRS
