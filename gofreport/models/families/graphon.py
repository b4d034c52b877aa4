"""Edge probabilities by neighbourhood smoothing (Zhang, Levina and Zhu 2017).

Smoothing alone flattens the degrees, so what is smoothed is the ratio to a model of node effects.
A graphon is a limit of block models, and the family is tested as one with any number of blocks.
"""

import math
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import kernel
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import Details, Predictor
from gofreport.models.families.estimated_blocks import TiesByBlocks
from gofreport.models.families.family import Family, refuse_above
from gofreport.models.families.node_effects import shrunk_degrees
from gofreport.models.families.shrinkage import Blend
from gofreport.models.protocol import ESTIMATES_ITS_STRUCTURE, Fit

MAX_NODES = 2000
RESOLUTION = 1024
PRIOR = 0.5  # edges, and non-edges


class Graphon(Family, frozen=True):
    name: ClassVar[str] = "graphon"

    def fit(self, network: Network, rng: Generator) -> Fit:
        refuse_above(network, MAX_NODES, self.name)
        odds = _estimate(network)

        def search(part: Network, _: Generator) -> Predictor:
            return _estimate(part).probabilities

        return Fit.independent(
            "graphon, estimated by neighbourhood smoothing with node effects",
            network,
            odds,
            probabilities=Blend(
                network, odds.probabilities, search, shrunk_degrees, int(rng.integers(2**63))
            ),
            conditional=TiesByBlocks(corrected=True).keeping_drawn(network, None),
            fitted={"edges", "degrees"},
            silent_on=ESTIMATES_ITS_STRUCTURE,
            details=Details(citations=("zhang2017", "olhede2014")),
        )


def _estimate(network: Network) -> EdgeOdds:
    part, numbers = np.s_[: network.rows, network.rows :], np.arange(network.size)
    links, mask = network.adjacency().toarray()[part], network.observed_mask()[part]
    plain = shrunk_degrees(network)(numbers[:, None], numbers)[part]
    tables = np.array([links, mask, plain])
    turned = tables.swapaxes(1, 2)
    if network.directed:
        # A node has one position, which shows in what it sends and in what it receives.
        by_rows, by_columns = np.hsplit(_smooth(*np.dstack([tables, turned])), 2)
    else:
        by_rows = _smooth(*tables)
        by_columns = _smooth(*turned) if network.bipartite else by_rows
    chances = np.zeros((network.size, network.size))
    chances[part] = (by_rows + by_columns.T) / 2
    return EdgeOdds.of_matrix(chances + chances.T if network.bipartite else chances)


def _smooth(links: Floats, mask: Floats, plain: Floats) -> Floats:
    """Each row's `plain` odds, times what they miss by over the rows most like it."""
    size = len(links)
    residuals = mask * (links - plain) / np.sqrt(plain.mean(axis=1, keepdims=True) / plain.mean())
    overlaps = residuals @ residuals.T
    # Whole numbers make ties exact, and let the kernel use integer vectors.
    distances = _distances(np.round(overlaps * RESOLUTION).astype(np.int32))
    neighbours = max(math.ceil(math.sqrt(size * math.log(size))), 1)
    reach = np.sort(distances, axis=1)[:, max(min(neighbours, size - 1) - 1, 0)]
    near = (distances <= reach[:, None]).astype(float)
    np.fill_diagonal(near, 0)
    edges, expected, pairs = near @ links, near @ (mask * plain), near @ mask
    ratio = (
        (edges + PRIOR) / (expected + PRIOR) * (pairs - expected + PRIOR) / (pairs - edges + PRIOR)
    )
    return plain * ratio / (1 - plain + plain * ratio)


@kernel
def _distances(overlaps: Ints) -> Ints:
    """The largest difference between two rows' overlaps with any third row."""
    size = len(overlaps)
    distances = np.full((size, size), np.iinfo(np.int32).max, np.int32)
    for i in range(size):
        for j in range(i):
            largest = np.int32(0)
            for third in range(size):
                gap = np.int32(abs(overlaps[i, third] - overlaps[j, third]))
                largest = max(largest, gap if (third != i) & (third != j) else np.int32(0))
            distances[i, j] = distances[j, i] = largest
    return distances
