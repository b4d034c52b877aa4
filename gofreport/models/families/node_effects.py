"""Fits the log-odds θ(i) + θ(j) + ω(r, s) for given blocks, without visiting every pair.

Nodes with the same block and degree have the same effect, so the sums run over classes of nodes.
"""

import math
from dataclasses import dataclass

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import FitError
from gofreport.core.kernels import inlined, kernel
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import Predictor
from gofreport.models.families.family import (
    VANISHING_SHRINKAGE,
    arcs_an_edge,
    bernoulli_log_likelihood,
    smoothed_density,
)
from gofreport.models.families.shrinkage import block_prior, prior_edges

MAX_CLASSES = 8000
MAX_SWEEPS = 400
TOLERANCE = 1e-6  # on an expected count, in standard deviations
ACCEPTABLE = 1e-2  # the approach to a separated maximum is slow, and harmless


@dataclass(frozen=True)
class _Classes:
    """The classes of senders, or of receivers."""

    of_node: Ints
    blocks: Ints
    starts: Ints  # of each block's classes, which are in order of block
    edges: Floats


class NodeEffects:
    def __init__(self, network: Network, blocks: Ints) -> None:
        self.network, self.blocks = network, blocks
        self.senders = _classes(network, blocks, incoming=False)
        self.receivers = _classes(network, blocks, True) if network.directed else self.senders
        self.pairs = network.observed_counts(self.senders.of_node, self.receivers.of_node)
        self.block_edges = network.edge_counts(blocks, blocks)

    def solve(self) -> tuple[EdgeOdds, bool]:
        """The odds whose expected counts match the network's, and whether they converged."""
        no_priors = np.zeros(len(self.senders.edges)), np.zeros(len(self.receivers.edges)), 0.0
        return self._solve(*no_priors, TOLERANCE)

    def shrunk(self) -> EdgeOdds:
        """The odds under gamma priors, whose strengths suit the counts' overdispersion."""
        network, blocks = self.network, self.blocks
        pairs = network.observed_counts(blocks, blocks)
        rates = self.block_edges / np.maximum(pairs, 1)
        sides = np.split(np.arange(network.size), [network.rows or 0] * network.bipartite)

        def priors(
            own: _Classes, other: _Classes, counts: Floats, rates: Floats, degrees: Ints
        ) -> Floats:
            sizes = np.bincount(own.of_node)
            by_class = np.einsum("ij,ij->i", counts, rates[:, other.blocks][own.blocks])
            expected, seen = (np.array([by_class, counts.sum(axis=1)]) / sizes)[:, own.of_node]
            worth = np.zeros(network.size)
            for side in sides:
                worth[side] = prior_edges(1.0 * degrees[side], expected[side], seen[side])
            return np.bincount(own.of_node, worth).astype(float)

        sent = received = priors(
            self.senders, self.receivers, self.pairs, rates, network.out_degrees
        )
        if network.directed:
            received = priors(
                self.receivers, self.senders, self.pairs.T, rates.T, network.in_degrees
            )
        between = float(block_prior(network, self.block_edges, pairs))
        return self._solve(sent, received, between, ACCEPTABLE)[0]

    def _solve(
        self, sent: Floats, received: Floats, between: float, tolerance: float
    ) -> tuple[EdgeOdds, bool]:
        """`sent`, `received` and `between` are the priors' worth, in edges."""
        senders, receivers, directed = self.senders, self.receivers, self.network.directed
        density = smoothed_density(self.network)
        sending = np.ones(len(senders.blocks))
        receiving = np.ones(len(receivers.blocks)) if directed else sending
        table = np.full(self.block_edges.shape, density / (1 - density))
        roles = [(self.pairs, senders, receivers, sending, receiving, self.block_edges, sent)]
        if directed:
            pairs, edges = self.pairs.T.copy(), self.block_edges.T.copy()
            roles.append((pairs, receivers, senders, receiving, sending, edges, received))
        for _ in range(MAX_SWEEPS):
            error = 0.0
            for pairs, own, other, moved, held, edges, priors in roles:
                error = max(error, _sweep(
                    pairs, moved, held, own.starts, other.starts, own.edges, priors,
                    table, edges, between, density, not directed,
                ))  # fmt: skip
                table = table.T.copy() if directed else table
            if error < tolerance:
                break
        odds = EdgeOdds(sending[senders.of_node], receiving[receivers.of_node], self.blocks, table)
        return odds, error < ACCEPTABLE

    def log_likelihood(self, odds: EdgeOdds) -> float:
        tail_class, head_class = self.senders.of_node, self.receivers.of_node
        tails, heads = (np.unique(of, return_index=True)[1] for of in (tail_class, head_class))
        edges = self.network.edge_counts(tail_class, head_class)
        chances = odds.probabilities(tails[:, None], heads)
        return bernoulli_log_likelihood(edges, self.pairs, chances) / arcs_an_edge(self.network)


def shrunk_degrees(network: Network) -> Predictor:
    """The predictions of node effects alone."""
    return NodeEffects(network, network.sides).shrunk().probabilities


def _classes(network: Network, blocks: Ints, incoming: bool) -> _Classes:
    """Classes that give the exact maximum where that is affordable.

    With pairs missing or a direction, nodes of one degree differ slightly. In a large network
    those that also have the same share of pairs observed are given one effect all the same.
    """
    size, missing = network.size, network.missing
    degrees = network.in_degrees if incoming else network.out_degrees
    keys = blocks * size + degrees
    if missing and size <= (300 if missing.rule else 2000):
        alike = np.arange(size)
        if missing.rule and missing.spared is None and not len(missing.keys):
            alike = missing.rule.tail_group * size + missing.rule.head_group
        keys = keys * size**2 + alike
    elif missing:
        observed = network.observed_sums(np.ones(size), incoming)
        keys = keys * 1000 + np.round(30 * np.log1p(observed)).astype(int)
    if network.directed and size <= (300 if missing else 2000):
        keys = keys * size + (network.out_degrees if incoming else network.in_degrees)
    _, first, of_node = np.unique(keys, return_index=True, return_inverse=True)
    if len(first) > MAX_CLASSES:
        raise FitError(
            f"The nodes have {len(first):,} combinations of block and degree, and at most "
            f"{MAX_CLASSES:,} can be fitted. Use fewer blocks."
        )
    starts = np.searchsorted(blocks[first], np.arange(blocks.max() + 2))
    return _Classes(of_node, blocks[first], starts, np.bincount(of_node, degrees).astype(float))


@inlined
def _step(
    edges: float, pairs: float, expected: float, slope: float, density: float
) -> tuple[float, float]:
    """A bounded Newton factor for the odds, taken on the logit scale, and the error it mends."""
    target = (1 - VANISHING_SHRINKAGE) * edges + VANISHING_SHRINKAGE * density * pairs
    if not (0 < expected < pairs and 0 < target < pairs and slope > 0):
        return 1.0, 0.0
    gap = math.log(target / expected * (pairs - expected) / (pairs - target))
    change = gap * expected * (1 - expected / pairs) / slope
    bound = 1 + abs(gap)
    return math.exp(min(max(change, -bound), bound)), abs(target - expected) / math.sqrt(1 + slope)


@inlined
def _step_with_prior(gap: float, slope: float, prior: float, ratio: float) -> tuple[float, float]:
    """The same for odds that are `ratio` times the mean of their gamma prior."""
    gradient, curvature = gap + prior * (1 - ratio), slope + prior * ratio
    return math.exp(min(max(gradient / curvature, -1.0), 1.0)), abs(gradient) / math.sqrt(curvature)


@kernel(fastmath={"reassoc", "contract"})
def _sums(
    pairs: Floats, row: int, other: Floats, start: int, end: int, scale: float
) -> tuple[float, float, float]:
    """Of one class with one block's classes: the pairs, their expected edges, and the variance."""
    total = expected = slope = 0.0
    for column in range(np.uint64(start), np.uint64(end)):
        count, odds = pairs[np.uint64(row), column], scale * other[column]
        miss = 1 / (1 + odds)
        total += count
        expected += count * odds * miss
        slope += count * odds * miss * miss
    return total, expected, slope


@kernel
def _sweep(
    pairs: Floats,
    own: Floats,
    other: Floats,
    own_starts: Ints,
    other_starts: Ints,
    edges: Floats,
    priors: Floats,
    table: Floats,
    block_edges: Floats,
    between: float,
    density: float,
    symmetric: bool,
) -> float:
    """Steps each of the effects `own`, and then each rate. Gives the largest error that it met."""
    worst, usual, blocks = 0.0, density / (1 - density), len(table)
    for r in range(blocks):
        gap = curvature = 0.0
        for row in range(own_starts[r], own_starts[r + 1]):
            total = expected = slope = 0.0
            for s in range(blocks):
                scale = own[row] * table[r, s]
                sums = _sums(pairs, row, other, other_starts[s], other_starts[s + 1], scale)
                total, expected, slope = total + sums[0], expected + sums[1], slope + sums[2]
            if symmetric:  # both ends of a pair within the class move
                odds = own[row] * own[row] * table[r, r]
                slope += pairs[row, row] * odds / ((1 + odds) * (1 + odds))
            if between:
                factor, error = _step_with_prior(
                    edges[row] - expected, slope, priors[row], own[row]
                )
            else:
                factor, error = _step(edges[row], total, expected, slope, density)
            own[row] *= factor
            worst = max(worst, error)
            gap, curvature = gap + priors[row] * (1 - own[row]), curvature + priors[row] * own[row]
        if between:
            # Only the priors say how a block's odds split between its effects and its rates.
            # Steps that are sized by the edges would creep there.
            for s in range(blocks):
                gap -= between * (1 - table[r, s] / usual)
                curvature += between * table[r, s] / usual * (1 + (symmetric and r == s))
            factor = _step_with_prior(gap, curvature, 0.0, 0.0)[0]
            for row in range(own_starts[r], own_starts[r + 1]):
                own[row] *= factor
            for s in range(blocks):
                table[r, s] /= factor
                table[s, r] /= factor if symmetric else 1.0
    for r in range(blocks):
        for s in range(r + 1 if symmetric else blocks):
            total = expected = slope = 0.0
            for row in range(own_starts[r], own_starts[r + 1]):
                scale = own[row] * table[r, s]
                sums = _sums(pairs, row, other, other_starts[s], other_starts[s + 1], scale)
                total, expected, slope = total + sums[0], expected + sums[1], slope + sums[2]
            if between:
                gap = block_edges[r, s] - expected
                factor, error = _step_with_prior(gap, slope, between, table[r, s] / usual)
            else:
                factor, error = _step(block_edges[r, s], total, expected, slope, density)
            table[r, s] *= factor
            if symmetric:
                table[s, r] = table[r, s]
            worst = max(worst, error)
    return worst
