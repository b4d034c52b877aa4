"""Blocks drawn from a full posterior, whose counts the conditional test then keeps.

With labels from the true posterior that test is exact. Too many blocks leave it valid and too few
do not, so the chain starts with far too many, and spare ones empty. A pair is linked if a Poisson
count with mean θ(i) φ(j) ω(r, s) is above 0, which spares the visit to every pair and still lets
probabilities near 1. A bipartite network's rows only send, and its columns only receive.
"""

import math

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.kernels import random_state
from gofreport.core.network import Network
from gofreport.core.simd import vector_rows
from gofreport.models.families.block_starts import BlockStarts
from gofreport.models.families.family import smoothed_mean
from gofreport.models.families.label_sweeps import (
    LEAST_EXPOSURE,
    SHARE_PRIOR,
    Lists,
    draw_counts,
    draw_nodes,
    draw_rates,
    draw_shares,
    tabulate,
)
from gofreport.models.families.shrinkage import SHAPES, shape_log_likelihoods
from gofreport.models.families.weighted.amounts import Amounts

MOST_BLOCKS = 48
SWEEPS, FEWEST_SWEEPS = 400, 40
WORK = 1e9  # sweeps × blocks × (nodes, edges and missing pairs)
SHAPE_EVERY = 10  # sweeps
EFFECT_SHAPES = SHAPES <= 256
RATE_SHAPES = (SHAPES >= 0.5) & (SHAPES <= 32)


def draw_labels(network: Network, corrected: bool, count: int | None, rng: Generator) -> Ints:
    """With at most `count` blocks on a side, if that is given."""
    room = max(min(math.ceil(1.3 * math.sqrt(network.size)), MOST_BLOCKS), 2 * (count or 0))
    chain = LabelChain(
        network, corrected, BlockStarts(network, room, rng).overcomplete(room), room, rng
    )
    chain.run()
    if count:
        chain = LabelChain(network, corrected, chain.merged(count), count, rng)
        chain.run()
    return chain.labels


class LabelChain:
    """The weights of a weighted network are taken as the counts themselves."""

    def __init__(
        self, network: Network, corrected: bool, labels: Ints, room: int, rng: Generator
    ) -> None:
        self.network, self.corrected, self.labels, self.room, self.rng = (
            network,
            corrected,
            labels,
            room,
            rng,
        )
        self.symmetric, self.sides = network.kind == "undirected", network.sides
        self.ends, self.counts = np.array(network.edges, np.int64), network.edge_weights.copy()
        unseen, numbers = np.array(network.missing.listed, np.int64), np.arange(network.size)
        if network.bipartite:
            self.unseen = np.ascontiguousarray(unseen[:, unseen[0] < unseen[1]])
        else:
            self.unseen = np.hstack([unseen, [numbers, numbers]])
        self.ways = 2 - self.symmetric
        self.lists = Lists.of(network.size, self.ends, self.unseen, self.symmetric)
        # As sender and as receiver, with 0 for a node that lacks the role.
        self.effects = np.array([1 - self.sides, self.sides == self.sides.max()], float)[
            : self.ways
        ]
        self.degrees, self.exposures = np.zeros((2, self.ways, network.size))
        self.effect_shapes = np.full(self.ways, 2.0 * corrected)
        self.state, self.density = random_state(rng), smoothed_mean(network)
        # For the rates between blocks, and within them.
        self.rate_means, self.rate_shapes = [self.density] * 2, [2.0] * 2
        between = ~(np.tri if self.symmetric else np.eye)(room, dtype=bool)
        self.cells = np.array(between.nonzero(), order="C"), np.array(np.diag_indices(room))
        self.rates = vector_rows(2, room, room)
        self.rates.fill(1)  # so that the spare columns have a logarithm
        self.open = np.ones((self.sides.max() + 1, room), bool)  # the blocks that a side may use
        self.amounts: Amounts | None = None
        self.scores = np.zeros((0, room))  # given a row a node, it keeps each block's log chance
        work = room * (20 * network.size + 4 * network.edge_count + self.unseen.size)
        self.sweeps, self.swept = int(np.clip(WORK / work, FEWEST_SWEEPS, SWEEPS)), 0

    def run(self) -> None:
        for _ in range(self.sweeps):
            self.sweep()

    def sweep(self) -> None:
        state, labels, effects, rates = self.state, self.labels, self.effects, self.rates
        tables, turn = self._tables(), self.swept % SHAPE_EVERY
        for kind, cells in enumerate(self.cells):
            if turn == SHAPE_EVERY - 1:
                counts, exposures = tables[:, *cells] / (1 + kind * self.symmetric)
                met = exposures > LEAST_EXPOSURE
                means = exposures[met] * self.rate_means[kind]
                self.rate_shapes[kind] = self._draw_shape(counts[met], means, RATE_SHAPES)
            prior = self.density, self.rate_shapes[kind], self.rate_means[kind]
            self.rate_means[kind] = draw_rates(state, tables, cells, self.symmetric, *prior, rates)
        if not self.network.weighted:
            draw_counts(state, self.ends, labels, effects, rates, self.counts)
        if self.amounts is not None:
            self.amounts.draw(self.ends, labels, self.rng)
        scratch = np.zeros((4, 2, rates.shape[2]))
        draw_shares(state, self.sides, labels, self.open, scratch[3])
        draw_nodes(
            state,
            self.lists,
            self.counts,
            self.sides,
            scratch[3],
            rates,
            np.log(rates),
            self.effect_shapes,
            self.amounts,
            labels,
            effects,
            self.degrees,
            self.exposures,
            self.scores,
            scratch,
        )
        for way in range(self.ways if self.corrected and not turn else 0):
            self.effect_shapes[way] = self._draw_shape(self.degrees[way], self.exposures[way])
        self.swept += 1

    def _tables(self) -> Floats:
        """The counts between blocks, and what they would be at a rate of 1."""
        totals, tables = np.zeros((2, self.room)), np.zeros((2, self.room, self.room))
        tabulate(self.ends, self.counts, self.unseen, self.labels, self.effects, totals, tables)
        return tables

    def _draw_shape(self, counts: Floats, means: Floats, allowed: Bools = EFFECT_SHAPES) -> float:
        worth = shape_log_likelihoods(counts, means) + self.rng.gumbel(size=len(SHAPES))
        return SHAPES[allowed][worth[allowed].argmax()]

    def merged(self, count: int) -> Ints:
        """The labels, after joining the two blocks that cost least until `count` are left."""
        tables, labels = self._tables(), self.labels.copy()
        # A bipartite network's sides are joined apart, as the rows and then as the columns.
        for side in np.unique(self.sides):
            nodes = self.sides == side
            while len(used := np.unique(labels[nodes])) > count:
                sizes = np.bincount(labels[nodes], minlength=self.room)[used, None] + SHARE_PRIOR
                gains = gammaln(sizes + sizes.T - SHARE_PRIOR) - gammaln(sizes) - gammaln(sizes.T)
                axes = [side + 1] if self.network.bipartite else [1, 2]
                for axis in axes:
                    rows = tables.swapaxes(1, axis)[:, used]
                    apart, joined = (
                        self._evidence(rows),
                        self._evidence(rows[:, :, None] + rows[:, None]),
                    )
                    gains += (joined - apart - apart[:, None]) / (1 + self.symmetric)
                gains[np.tril_indices(len(used))] = -np.inf
                kept, gone = used[list(np.unravel_index(gains.argmax(), gains.shape))]
                labels[nodes & (labels == gone)] = kept
                for view in (tables.swapaxes(1, axis) for axis in axes):
                    view[:, kept] += view[:, gone]
                    view[:, gone] = 0
            labels[nodes] = np.unique(labels[nodes], return_inverse=True)[1]
        return labels

    def _evidence(self, tables: Floats) -> Floats:
        """Of each row of counts, for rates with an exponential prior."""
        counts, exposures = tables[0], tables[1] * self.density
        return (gammaln(1 + counts) - (1 + counts) * np.log1p(exposures)).sum(axis=-1)
