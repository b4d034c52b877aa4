"""Estimates soft block memberships by variational EM (Daudin, Picard and Robin 2008).

With degree correction the memberships come from the Poisson form (Karrer and Newman 2011), whose
sums need no visit to every pair. Weights are taken as Poisson counts. A bipartite network has its
own blocks on each side.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import xlogy

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import inlined, kernel
from gofreport.core.network import Network
from gofreport.core.simd import (
    LANES,
    NEVER,
    add_to,
    exponentiate,
    load,
    maximum,
    splat,
    store,
    summed_rows,
    times_table,
    vector_rows,
)
from gofreport.models.families.block_starts import BlockStarts
from gofreport.models.families.family import smoothed_mean

MOST_CHOSEN_BLOCKS, FIRST_VECTORS = 32, 8
TRIAL_SWEEPS = 6
MAX_SWEEPS = 300


class _Contacts(NamedTuple):
    """Each node's edges and observed pairs. Way 0 is outward, and a directed network has way 1.

    The pairs are those of a `FactoredMask`: with whole groups, and then exceptions.
    """

    starts: Ints  # by way, then edges or exceptions, then node
    others: Ints
    weights: Floats  # an edge's count, or what an exception adds of the other node's effect
    effects: Floats  # as sender, and as receiver
    groups: Ints  # as sender, and as receiver
    links: Floats  # by way, own group and other group


@dataclass(frozen=True)
class Memberships:
    chances: Floats  # one row a node, of the blocks on its side; further columns hold 0
    count: int  # blocks on a side
    bound: float  # on the log-likelihood
    converged: bool


class BlockEstimator:
    def __init__(self, network: Network, degree_corrected: bool) -> None:
        self.network, self.degree_corrected = network, degree_corrected
        self.sides, self.density = network.sides, smoothed_mean(network)
        self.side_sizes = np.bincount(self.sides)
        self.contacts = _contacts(network, degree_corrected, self.density)
        self.plain = self._trial(0 * self.sides, 1)

    def estimate(self, count: int | None, rng: Generator) -> Memberships:
        """With `count` open, add blocks until two in a row fail to raise the penalised bound."""
        if count == 1:
            return self.plain
        if count:
            return self._best_of(BlockStarts(self.network, count, rng), count)
        most, room, best = min(MOST_CHOSEN_BLOCKS, self.network.size // 2), 0, self.plain
        for more in range(2, most + 1):
            if more > best.count + 2:
                break
            if more > room:
                room = min(2 * room or FIRST_VECTORS, most)
                starts = BlockStarts(self.network, room, rng)
            best = max(best, self._best_of(starts, more), key=self._penalised)
        return best

    def in_all_blocks(self, memberships: Memberships) -> Floats:
        """The chances, with a column for each block of each side."""
        own = memberships.chances[:, : memberships.count]
        return np.hstack(
            [own * (self.sides == side)[:, None] for side in range(len(self.side_sizes))]
        )

    def beats_one_block(self, memberships: Memberships) -> bool:
        return self._penalised(memberships) > self._penalised(self.plain)

    def _best_of(self, starts: BlockStarts, count: int) -> Memberships:
        trials = (
            self._trial(labels, count) for labels in starts.guesses(count, self.degree_corrected)
        )
        best = max(trials, key=lambda trial: round(trial.bound, 4))
        return best if best.converged else self._run(best.chances, count, MAX_SWEEPS)

    def _trial(self, labels: Ints, count: int) -> Memberships:
        chances = vector_rows(len(labels), count)
        chances[np.arange(len(labels)), labels] = 1
        return self._run(chances, count, TRIAL_SWEEPS)

    def _run(self, chances: Floats, count: int, sweeps: int) -> Memberships:
        poisson = self.degree_corrected or self.network.weighted
        shapes = self.contacts.links.shape[:2], (2, count), (4, count), (4, 2)
        totals, sums, terms, rows = (np.zeros((*shape, chances.shape[1])) for shape in shapes)
        model = self.contacts, self.sides, self.side_sizes, poisson, self.density
        bound, converged = _alternate(*model, chances, sweeps, totals, sums, terms, rows)
        return Memberships(chances, count, bound, converged)

    def _penalised(self, memberships: Memberships) -> float:
        """Schwarz's penalty, with a rate's evidence counted in edges, since non-edges say little.

        A heavier one leaves weak blocks out, and the test then condemns a true family.
        """
        count, network = memberships.count, self.network
        rates = count * (count + 1) / 2 if network.kind == "undirected" else count * count
        edges = min(network.edge_count, network.pair_count - network.edge_count)
        edges = round(network.total_weight) if network.weighted else edges
        cost = rates * math.log1p(edges / rates) / 2
        for size in self.side_sizes.tolist():
            # Each renaming of the blocks is as good a fit.
            cost += (count - 1) * math.log1p(size / count) / 2 - math.lgamma(count + 1)
        return memberships.bound - cost


def label_log_likelihood(network: Network, blocks: Ints) -> float:
    """Of drawing these labels with the blocks' own shares."""
    sizes, side_sizes = np.bincount(blocks), np.bincount(network.sides)
    return float(xlogy(sizes, sizes).sum() - xlogy(side_sizes, side_sizes).sum())


def _contacts(network: Network, degree_corrected: bool, density: float) -> _Contacts:
    size, mask = network.size, network.mask
    masks = [mask, mask.transposed()][: 1 + network.directed]
    effects = np.ones((2, size))
    for way, own in enumerate(masks if degree_corrected else []):
        degrees = network.in_strengths if way else network.out_strengths
        effects[way:] = degrees / np.maximum(own.times(np.ones(size)), 1) / density
    group_count = max(mask.links.shape)
    links, lists = np.zeros((len(masks), group_count, group_count)), []
    for way, own in enumerate(masks):
        links[way, : len(own.links), : own.links.shape[1]] = own.links
        arcs = network.arcs[way], network.arcs[1 - way], network.arc_weights
        tails, heads = own.exceptions
        lists += [arcs, (tails, heads, own.sign * effects[1 - way, heads])]
    orders = [np.argsort(nodes, kind="stable") for nodes, _, _ in lists]
    lengths = np.concatenate([np.bincount(nodes + 1, minlength=size + 1) for nodes, _, _ in lists])
    others, weights = (
        np.concatenate([each[part][order] for each, order in zip(lists, orders, strict=True)])
        for part in (1, 2)
    )
    return _Contacts(
        lengths.cumsum().reshape(len(masks), 2, size + 1),
        others.astype(np.int32),
        np.asarray(weights, float),
        effects,
        np.array([mask.tail_group, mask.head_group], np.int64),
        links,
    )


@inlined
def _find(
    own: _Contacts, chances: Floats, totals: Floats, way: int, node: int, found: Floats
) -> None:
    """The node's edges (row 0) and weighted observed pairs (row 1) with each block."""
    starts, others, weights, width = own.starts[way], own.others, own.weights, chances.shape[1]
    for lane in range(0, width, LANES):
        edges = summed_rows(chances, lane, others, weights, starts[0, node], starts[0, node + 1])
        pairs = summed_rows(chances, lane, others, weights, starts[1, node], starts[1, node + 1])
        pairs = pairs + times_table(own.links[way, own.groups[way, node]], totals[way], lane)
        store(found, lane, edges)
        store(found, width + lane, maximum(pairs, splat(0.0)) * splat(own.effects[way, node]))


@inlined
def _set_terms(sums: Floats, poisson: bool, density: float, terms: Floats) -> float:
    """Sets the worth of an edge and of a pair for each way, and returns the total worth."""
    worth = 0.0
    for r in range(sums.shape[1]):
        for s in range(sums.shape[1]):
            rate = (sums[0, r, s] + density) / (sums[1, r, s] + 1)
            terms[1, s, r] = terms[3, r, s] = pair = -rate if poisson else math.log1p(-rate)
            terms[0, s, r] = terms[2, r, s] = edge = math.log(rate) - (0.0 if poisson else pair)
            worth += sums[0, r, s] * edge + sums[1, r, s] * pair
            sums[0, r, s] = sums[1, r, s] = 0
    return worth


@kernel(_nrt=False)
def _alternate(
    contacts: _Contacts,
    sides: Ints,
    side_sizes: Ints,
    poisson: bool,
    density: float,
    chances: Floats,
    sweeps: int,
    totals: Floats,
    sums: Floats,
    terms: Floats,
    rows: Floats,
) -> tuple[float, bool]:
    """Updates the rates and then each node in turn. The last four arrays are room to work in.

    A bipartite network's rows only send, and its columns only receive.
    """
    (size, width), ways, count = chances.shape, len(totals), sums.shape[1]
    members, log_shares, found, scores = rows[0], rows[1], rows[2], rows[3]
    groups, effects = contacts.groups, contacts.effects
    for node in range(size):
        for way in range(ways):
            at = (way * totals.shape[1] + groups[1 - way, node]) * width
            for lane in range(0, width, LANES):
                add_to(
                    totals,
                    at + lane,
                    splat(effects[1 - way, node]) * load(chances, node * width + lane),
                )
    bound, entropy = -math.inf, 0.0
    for _ in range(sweeps):
        for node in range(size):
            for lane in range(0, width, LANES):
                add_to(members, sides[node] * width + lane, load(chances, node * width + lane))
            if not sides[node]:
                _find(contacts, chances, totals, sides[node], node, found)
                for lane in range(0, width, LANES):
                    edges, pairs = load(found, lane), load(found, width + lane)
                    for r in range(count):
                        add_to(sums, r * width + lane, splat(chances[node, r]) * edges)
                        add_to(sums, (count + r) * width + lane, splat(chances[node, r]) * pairs)
        worth = _set_terms(sums, poisson, density, terms) * (ways + len(side_sizes) - 1) / 2
        for side in range(len(side_sizes)):
            for block in range(width):
                share = (members[side, block] + 0.5) / (side_sizes[side] + 0.5 * count)
                log_shares[side, block] = math.log(share) if block < count else NEVER
                worth += members[side, block] * log_shares[side, block]
                members[side, block] = 0
        previous, bound = bound, worth + entropy
        if abs(bound - previous) < 2e-3 + 1e-6 * abs(bound):
            return bound, True
        entropy = 0.0
        for node in range(size):
            side = sides[node]
            for way in range(ways):
                _find(contacts, chances, totals, way, node, found)
                for lane in range(0, width, LANES):
                    score = load(scores, lane) if way else load(log_shares, side * width + lane)
                    score = score + times_table(found[0], terms[2 * (way + side)], lane)
                    store(
                        scores,
                        lane,
                        score + times_table(found[1], terms[2 * (way + side) + 1], lane),
                    )
            mass, _, own_entropy = exponentiate(scores, width)
            entropy += own_entropy
            for lane in range(0, width, LANES):
                chance = load(scores, lane) * splat(1 / mass)
                change = chance - load(chances, node * width + lane)
                store(chances, node * width + lane, chance)
                for way in range(ways):
                    at = (way * totals.shape[1] + groups[1 - way, node]) * width + lane
                    add_to(totals, at, splat(effects[1 - way, node]) * change)
    return bound, False
