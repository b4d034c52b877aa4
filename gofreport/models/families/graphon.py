"""Edge probabilities by neighbourhood smoothing (Zhang, Levina and Zhu 2017).

Smoothing alone flattens the degrees, so what is smoothed is the ratio to a model of node effects.
A graphon is a limit of block models, and the family is tested as one with any number of blocks.
"""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Bools, Floats, Ints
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
A_PAIR = float(MAX_NODES)  # above any sum of probabilities over a node's neighbours
ROWS_IN_CACHE = 32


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
    links = np.zeros((network.size, network.size), bool)
    links[network.arcs] = True
    plain = shrunk_degrees(network)(numbers[part[0], None], numbers[part[1]])
    tables: list[Any] = [links[part], network.observed_mask()[part], plain]
    if network.directed:
        # A node has one position, which shows in what it sends and in what it receives.
        by_rows, by_columns = np.hsplit(_smooth(*(np.hstack([x, x.T]) for x in tables)), 2)
    else:
        by_rows = _smooth(*tables)
        by_columns = _smooth(*(x.T for x in tables)) if network.bipartite else by_rows
    chances = np.zeros((network.size, network.size))
    chances[part] = (by_rows + by_columns.T) / 2
    return EdgeOdds.of_matrix(chances + chances.T if network.bipartite else chances)


def _smooth(links: Bools, mask: Bools, plain: Floats) -> Floats:
    """Each row's `plain` odds, times what they miss by over the rows most like it."""
    size, plain = len(plain), np.ascontiguousarray(plain)
    rows, columns = np.divmod(np.flatnonzero(links), plain.shape[1])
    table = np.multiply(mask, plain, order="C")
    table[rows, columns] -= 1  # the residuals, but for their sign
    levels = plain.mean(axis=1)
    table *= np.sqrt(RESOLUTION * levels.mean() / levels)[:, None]
    # Whole numbers make ties exact, and let the kernel use integer vectors.
    overlaps = np.rint(table @ table.T).astype(np.int32)
    distances = np.full((size, size), np.iinfo(np.int32).max, np.int32)
    _set_distances(overlaps, distances)
    neighbours = max(math.ceil(math.sqrt(size * math.log(size))), 1)
    rank = max(min(neighbours, size - 1) - 1, 0)
    near = distances <= np.partition(distances, rank)[:, rank, None]
    np.fill_diagonal(near, False)
    # One product gives two sums: the pairs are its multiples of `A_PAIR`, and the rest is expected.
    np.multiply(np.add(plain, A_PAIR, out=table), mask, out=table)
    sums = near.astype(float) @ table
    starts = np.searchsorted(rows, np.arange(size + 1))
    _correct(plain, near, starts, columns, np.zeros(plain.shape[1]), sums)
    return sums


@kernel(_nrt=False)
def _set_distances(overlaps: Ints, distances: Ints) -> None:
    """The largest difference between two rows' overlaps with any third row."""
    size = len(overlaps)
    for first in range(0, size, ROWS_IN_CACHE):
        for i in range(first, size):
            own = overlaps[i]
            for j in range(first, min(first + ROWS_IN_CACHE, i)):
                other, kept, largest = overlaps[j], (own[i], own[j]), np.int32(0)
                own[i], own[j] = other[i], other[j]  # so that the loop needs no test for these
                for third in range(size):
                    largest = max(largest, np.int32(abs(np.int32(own[third] - other[third]))))
                own[i], own[j] = kept
                distances[i, j] = distances[j, i] = largest


@kernel(_nrt=False)
def _correct(
    plain: Floats, near: Bools, starts: Ints, columns: Ints, edges: Floats, sums: Floats
) -> None:
    """Replaces `sums` by the probabilities. `edges` is room for those of a row's neighbours."""
    for i in range(len(plain)):
        for other in range(len(plain)):
            for entry in range(starts[other], starts[other + 1] if near[i, other] else 0):
                edges[columns[entry]] += 1
        for j in range(len(edges)):
            pairs = np.floor((sums[i, j] + 0.5) / A_PAIR)
            expected, chance = sums[i, j] - pairs * A_PAIR, plain[i, j]
            tie = chance * (edges[j] + PRIOR) * (pairs - expected + PRIOR)
            none = (1 - chance) * (expected + PRIOR) * (pairs - edges[j] + PRIOR)
            sums[i, j], edges[j] = tie / (tie + none), 0
