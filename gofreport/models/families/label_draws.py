"""Blocks drawn from a full posterior, whose counts the conditional test then keeps.

With labels from the true posterior that test is exact. Too many blocks leave it valid and too few
do not, so the chain starts with far too many, and spare ones empty. A pair is linked if a Poisson
count with mean θ(i) φ(j) ω(r, s) is above 0, which spares the visit to every pair and still lets
probabilities near 1. A bipartite network's rows only send, and its columns only receive.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.kernels import inlined, kernel
from gofreport.core.network import Network
from gofreport.core.pairs import cross_table
from gofreport.models.families.block_starts import BlockStarts
from gofreport.models.families.family import smoothed_mean
from gofreport.models.families.shrinkage import SHAPES, shape_log_likelihoods
from gofreport.models.families.weighted.amounts import (
    Amounts,
    add_edge,
    draw_effect,
    integrate_effect,
)

MOST_BLOCKS = 48
SWEEPS, FEWEST_SWEEPS = 400, 40
WORK = 1e9  # sweeps × blocks × (nodes, edges and missing pairs)
SHARE_PRIOR = 0.3  # Dirichlet's, and below 1 so that spare blocks empty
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


class _Role(NamedTuple):
    """The nodes as senders, or as receivers. Each lists its edges and its unobserved pairs."""

    starts: Ints
    partners: Ints
    edges: Ints  # each entry's place in `Network.edges`
    unseen_starts: Ints
    unseen: Ints
    effects: Floats  # 0 for a node that lacks this role


def _role(size: int, ends: Ints, edges: Ints, unseen: Ints, members: Floats) -> _Role:
    order, unseen_order = np.argsort(ends[0], kind="stable"), np.argsort(unseen[0], kind="stable")
    starts, unseen_starts = (
        np.searchsorted(each, np.arange(size + 1))
        for each in (ends[0, order], unseen[0, unseen_order])
    )
    return _Role(
        starts, ends[1, order], edges[order], unseen_starts, unseen[1, unseen_order], members
    )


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
        self.ends = ends = np.array(network.edges, np.int64)
        unseen, numbers = np.array(network.missing.listed, np.int64), np.arange(network.size)
        if network.bipartite:
            self.unseen = unseen[:, unseen[0] < unseen[1]]
        else:
            self.unseen = np.hstack([unseen, [numbers, numbers]])
        edges = np.arange(network.edge_count)
        if self.symmetric:
            both = np.hstack([ends, ends[::-1]])
            self.roles = [
                _role(network.size, both, np.tile(edges, 2), self.unseen, np.ones(network.size))
            ]
        else:
            self.roles = [
                _role(network.size, ends, edges, self.unseen, 1.0 - self.sides),
                _role(
                    network.size,
                    ends[::-1],
                    edges,
                    self.unseen[::-1],
                    1.0 * (self.sides == self.sides.max()),
                ),
            ]
        self.counts = network.edge_weights
        self.effect_shapes = np.full(len(self.roles), 2.0)
        # For the rates between blocks, and within them.
        self.rate_means, self.rate_shapes = np.full(2, smoothed_mean(network)), np.full(2, 2.0)
        self.within = np.eye(room, dtype=int)
        self.free = np.triu(np.ones((room, room), bool)) | (not self.symmetric)
        self.open = np.ones((self.sides.max() + 1, room), bool)  # the blocks that a side may use
        self.amounts = Amounts.of(np.zeros(0), 0, room, len(self.roles), corrected)
        self.scores = np.zeros((0, room))  # given a row a node, it keeps each block's log chance
        work = room * (20 * network.size + 4 * network.edge_count + self.unseen.size)
        self.sweeps, self.swept = int(np.clip(WORK / work, FEWEST_SWEEPS, SWEEPS)), 0

    def run(self) -> None:
        for _ in range(self.sweeps):
            self.sweep()

    def sweep(self) -> None:
        network, rng, roles, turn = self.network, self.rng, self.roles, self.swept % SHAPE_EVERY
        degrees, exposures = np.zeros((2, len(roles), network.size))
        rates = self._draw_rates(learn_shapes=turn == SHAPE_EVERY - 1)
        if not network.weighted:
            self._draw_counts(rates)
        if len(self.amounts.logs):
            self.amounts.draw(self.ends, self.labels, rng)
        for place, role in enumerate(roles):
            degrees[place] = np.diff(np.append(0, self.counts[role.edges].cumsum())[role.starts])
        members = cross_table(self.sides, self.labels, self.open.shape)
        shapes = self.effect_shapes * self.corrected
        _sweep(
            (roles[0], roles[-1]),
            self.labels,
            self.sides,
            np.where(
                self.open, np.log(rng.standard_gamma(members + SHARE_PRIOR) + 1e-300), -np.inf
            ),
            np.array([rates, rates.T]),
            self.counts,
            shapes,
            rng.standard_gamma(shapes[:, None] + degrees),
            rng.random(network.size),
            exposures,
            self.amounts,
            self.scores,
        )
        if self.corrected and not turn:
            for place in range(len(roles)):
                self.effect_shapes[place] = self._draw_shape(degrees[place], exposures[place])
        self.swept += 1

    def _tables(self) -> tuple[Floats, Floats]:
        """The counts between blocks, and what they would be at a rate of 1."""
        labels, room = self.labels, self.room
        senders, receivers = self.roles[0].effects, self.roles[-1].effects

        def table(ends: Ints, values: Floats) -> Floats:
            cells = labels[ends[0]] * room + labels[ends[1]]
            return np.bincount(cells, values, room * room).reshape(room, room).astype(float)

        counts = table(self.ends, self.counts)
        every = np.outer(np.bincount(labels, senders, room), np.bincount(labels, receivers, room))
        exposures = every - table(self.unseen, senders[self.unseen[0]] * receivers[self.unseen[1]])
        return counts + counts.T * self.symmetric, exposures.clip(0)

    def _once(self, table: Floats) -> Floats:
        return table / (1 + self.within * self.symmetric)

    def _draw_rates(self, learn_shapes: bool) -> Floats:
        counts, exposures = map(self._once, self._tables())
        for kind in (0, 1):
            cells = self.free & (self.within == kind) & (exposures > 1e-9)
            seen, exposure = counts[cells], exposures[cells]
            if learn_shapes:
                self.rate_shapes[kind] = self._draw_shape(
                    seen, exposure * self.rate_means[kind], RATE_SHAPES
                )
            self.rate_means[kind] = self._draw_mean(
                seen, exposure, self.rate_shapes[kind], self.rate_means[kind]
            )
        shapes, means = self.rate_shapes[self.within], self.rate_means[self.within]
        rates = self.rng.standard_gamma(shapes + counts) / (shapes / means + exposures) + 1e-12
        return np.where(self.free, rates, rates.T)

    def _draw_mean(self, counts: Floats, exposures: Floats, shape: float, mean: float) -> float:
        """A Metropolis step with the rates integrated out. The prior is wide about the density."""
        width = 2 / math.sqrt(1 + min(counts.sum(), shape * len(counts)))
        means = mean * np.exp([0, width * self.rng.standard_normal()])
        worth = counts.sum() * np.log(means) - np.log(shape + np.outer(means, exposures)) @ (
            shape + counts
        )
        worth -= np.log(means / smoothed_mean(self.network)) ** 2 / 8
        return means[int(worth[1] - worth[0] > -self.rng.standard_exponential())]

    def _draw_shape(self, counts: Floats, means: Floats, allowed: Bools = EFFECT_SHAPES) -> float:
        worth = shape_log_likelihoods(counts, means) + self.rng.gumbel(size=len(SHAPES))
        return SHAPES[allowed][worth[allowed].argmax()]

    def _draw_counts(self, rates: Floats) -> None:
        """Poisson counts above 0: the first event, and those in the time that is left."""
        tails, heads = self.ends
        means = rates[self.labels[tails], self.labels[heads]]
        means *= self.roles[0].effects[tails] * self.roles[-1].effects[heads]
        left = means + np.log1p(self.rng.random(len(means)) * np.expm1(-means))
        self.counts = 1.0 + self.rng.poisson(left.clip(0))

    def merged(self, count: int) -> Ints:
        """The labels, after joining the two blocks that cost least until `count` are left."""
        tables, labels = np.array(self._tables()), self.labels.copy()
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
        counts, exposures = tables[0], tables[1] * smoothed_mean(self.network)
        return (gammaln(1 + counts) - (1 + counts) * np.log1p(exposures)).sum(axis=-1)


@inlined
def _add_effects(
    role: _Role, node: int, label: int, sign: float, rates: Floats, sums: Floats
) -> None:
    """`sums[r]` is the mean count from a node of block r with effect 1 to all the nodes."""
    for block in range(len(sums)):
        sums[block] += sign * role.effects[node] * rates[label, block]


@kernel
def _sweep(
    roles: tuple[_Role, _Role],
    labels: Ints,
    sides: Ints,
    log_shares: Floats,
    rates: Floats,
    counts: Floats,
    shapes: Floats,
    gammas: Floats,
    uniforms: Floats,
    exposures: Floats,
    amounts: Amounts,
    kept_scores: Floats,
) -> None:
    """Draws each node's block with its effects integrated out, so that its degree has a say.

    `rates[0]` runs from sender to receiver and `rates[1]` back. A shape of 0 fixes the effects.
    """
    ways, room = len(shapes), rates.shape[1]
    logs, sums, means = np.log(rates), np.zeros((ways, room)), np.zeros((ways, room))
    scores, unseen = np.zeros(room), np.zeros(room)
    for way in range(ways):
        for node in range(len(labels)):
            _add_effects(roles[1 - way], node, labels[node], 1.0, rates[1 - way], sums[way])
    for node in range(len(labels)):
        for block in range(room):
            scores[block] = log_shares[sides[node], block]
        for way in range(ways):
            own, degree = roles[way], 0.0
            if own.effects[node] == 0:
                continue
            for entry in range(own.starts[node], own.starts[node + 1]):
                count, other = counts[own.edges[entry]], labels[own.partners[entry]]
                degree += count
                for block in range(room):
                    scores[block] += count * logs[1 - way, other, block]
                if len(amounts.logs):
                    add_edge(amounts, way, own.edges[entry], own.partners[entry], other, scores)
            if len(amounts.logs):
                integrate_effect(amounts, way, own.starts[node + 1] - own.starts[node], scores)
            for entry in range(own.unseen_starts[node], own.unseen_starts[node + 1]):
                unseen[labels[own.unseen[entry]]] += roles[1 - way].effects[own.unseen[entry]]
            for block in range(room):
                means[way, block] = sums[way, block]
            for other in range(room):
                for block in range(room if unseen[other] else 0):
                    means[way, block] -= unseen[other] * rates[1 - way, other, block]
                unseen[other] = 0
            for block in range(room):
                mean = means[way, block] = max(means[way, block], 0.0)
                shape = shapes[way]
                scores[block] -= (shape + degree) * math.log(shape + mean) if shape else mean
        for block in range(room if len(kept_scores) else 0):
            kept_scores[node, block] = scores[block]
        top, total = scores.max(), 0.0
        for block in range(room):
            total += math.exp(scores[block] - top) if scores[block] > top - 25 else 0.0
            scores[block] = total
        chosen = 0
        while scores[chosen] <= uniforms[node] * total and chosen < room - 1:
            chosen += 1
        for way in range(ways):
            _add_effects(roles[1 - way], node, labels[node], -1.0, rates[1 - way], sums[way])
        labels[node] = chosen
        for way in range(ways):
            if len(amounts.logs):
                edges = roles[way].starts[node + 1] - roles[way].starts[node]
                draw_effect(amounts, way, edges, node, chosen)
            if shapes[way] and roles[way].effects[node]:
                exposures[way, node] = means[way, chosen]
                roles[way].effects[node] = (
                    gammas[way, node] / (shapes[way] + means[way, chosen]) + 1e-12
                )
        for way in range(ways):
            _add_effects(roles[1 - way], node, chosen, 1.0, rates[1 - way], sums[way])
