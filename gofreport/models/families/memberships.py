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
from gofreport.core.pairs import key_pairs, pair_keys
from gofreport.core.simd import prefetch
from gofreport.models.families.block_starts import BlockStarts
from gofreport.models.families.family import smoothed_mean

MOST_CHOSEN_BLOCKS, FIRST_VECTORS = 32, 8
TRIAL_SWEEPS = 6
MAX_SWEEPS = 300
AHEAD = 32  # edges, whose memberships are fetched early


class _View(NamedTuple):
    """Each node's edges and observed pairs in one direction; see `FactoredMask`."""

    indptr: Ints
    indices: Ints
    counts: Floats  # empty without weights
    own_weight: Floats
    other_weight: Floats
    own_group: Ints
    other_group: Ints
    links: Floats
    exception_indptr: Ints
    exceptions: Ints
    sign: float


@dataclass(frozen=True)
class Memberships:
    chances: Floats  # one row a node, one column a block
    count: int  # blocks on a side
    bound: float  # on the log-likelihood
    converged: bool


class BlockEstimator:
    def __init__(self, network: Network, degree_corrected: bool) -> None:
        self.network, self.degree_corrected = network, degree_corrected
        self.views = _views(network, degree_corrected)

    def estimate(self, count: int | None, rng: Generator) -> Memberships:
        """With `count` open, add blocks until two in a row fail to raise the penalised bound."""
        most = count or min(MOST_CHOSEN_BLOCKS, self.network.size // 2 or 1)
        room = count or min(FIRST_VECTORS, most)
        starts = BlockStarts(self.network, room, rng)
        best = self._best_of(starts, count or 1)
        for more in range(best.count + 1, most + 1):
            if more > best.count + 2:
                break
            if more > room:
                room = min(2 * room, most)
                starts = BlockStarts(self.network, room, rng)
            best = max(best, self._best_of(starts, more), key=self._penalised)
        return best

    def beats_one_block(self, memberships: Memberships) -> bool:
        plain = self._run(np.eye(self.network.sides.max() + 1)[self.network.sides], 1, TRIAL_SWEEPS)
        return self._penalised(memberships) > self._penalised(plain)

    def _best_of(self, starts: BlockStarts, count: int) -> Memberships:
        sides, trials = self.network.sides, []
        guesses = starts.guesses(count, self.degree_corrected) if count > 1 else [0 * sides]
        for labels in guesses:
            chances = np.zeros((len(sides), count * (sides.max() + 1)))
            chances[np.arange(len(sides)), sides * count + labels] = 1
            trials.append(self._run(chances, count, TRIAL_SWEEPS))
        best = max(trials, key=lambda trial: round(trial.bound, 4))
        return best if best.converged else self._run(best.chances, count, MAX_SWEEPS)

    def _run(self, chances: Floats, count: int, sweeps: int) -> Memberships:
        network, sides = self.network, self.network.sides
        bound, converged = _alternate(
            *self.views,
            network.directed,
            self.degree_corrected or network.weighted,
            smoothed_mean(network),
            chances,
            sides * count,
            count,
            sweeps,
        )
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
        for size in np.bincount(network.sides):
            # Each renaming of the blocks is as good a fit.
            cost += (count - 1) * math.log1p(size / count) / 2 - math.lgamma(count + 1)
        return memberships.bound - cost


def label_log_likelihood(network: Network, blocks: Ints) -> float:
    """Of drawing these labels with the blocks' own shares."""
    sizes, side_sizes = np.bincount(blocks), np.bincount(network.sides)
    return float(xlogy(sizes, sizes).sum() - xlogy(side_sizes, side_sizes).sum())


def _views(network: Network, degree_corrected: bool) -> tuple[_View, _View]:
    masks = network.mask, network.mask.transposed()
    weights = [np.ones(network.size), np.ones(network.size)]
    if degree_corrected:
        for own, degrees in enumerate([network.out_strengths, network.in_strengths]):
            pairs = np.maximum(masks[own].times(weights[own]), 1)
            weights[own] = degrees / pairs / smoothed_mean(network)

    def view(own: int, indptr: Ints, indices: Ints) -> _View:
        mask = masks[own]
        tails, heads = key_pairs(np.sort(pair_keys(*mask.exceptions)))
        counts: Floats = np.zeros(0)
        if network.weighted:
            counts = network.arc_weights[np.argsort(network.arcs[own], kind="stable")]
        return _View(
            indptr,
            indices,
            counts,
            weights[own],
            weights[1 - own],
            mask.tail_group.astype(np.int64),
            mask.head_group.astype(np.int64),
            np.array(mask.links, float, order="C"),
            np.searchsorted(tails, np.arange(network.size + 1)),
            heads,
            float(mask.sign),
        )

    return view(0, network.indptr, network.indices), view(1, *network.incoming)


@inlined
def _add_to_totals(view: _View, chances: Floats, node: int, sign: float, totals: Floats) -> None:
    for block in range(chances.shape[1]):
        totals[view.other_group[node], block] += (
            sign * view.other_weight[node] * chances[node, block]
        )


@inlined
def _contacts(view: _View, chances: Floats, totals: Floats, node: int, found: Floats) -> None:
    """The node's edges (row 0) and weighted observed pairs (row 1) with each block."""
    for entry in range(view.indptr[node], view.indptr[node + 1]):
        if entry + AHEAD < len(view.indices):
            prefetch(chances, view.indices[entry + AHEAD] * chances.shape[1])
    for block in range(chances.shape[1]):
        edges = pairs = 0.0
        for entry in range(view.indptr[node], view.indptr[node + 1]):
            chance = chances[np.uint32(view.indices[entry]), block]
            edges += view.counts[entry] * chance if len(view.counts) else chance
        for group in range(len(totals)):
            pairs += view.links[view.own_group[node], group] * totals[group, block]
        for entry in range(view.exception_indptr[node], view.exception_indptr[node + 1]):
            other = view.exceptions[entry]
            pairs += view.sign * view.other_weight[other] * chances[other, block]
        found[0, block], found[1, block] = edges, max(pairs, 0.0) * view.own_weight[node]


@kernel
def _maximise(
    view: _View, chances: Floats, totals: Floats, poisson: bool, density: float, terms: Floats
) -> float:
    """Sets the worth of an edge and of a pair between blocks, and returns the total worth."""
    blocks = chances.shape[1]
    found, sums = np.zeros((2, blocks)), np.zeros((2, blocks, blocks))
    for node in range(len(chances)):
        _contacts(view, chances, totals, node, found)
        for r in range(blocks):
            for s in range(blocks):
                sums[0, r, s] += chances[node, r] * found[0, s]
                sums[1, r, s] += chances[node, r] * found[1, s]
    worth = 0.0
    for r in range(blocks):
        for s in range(blocks):
            rate = (sums[0, r, s] + density) / (sums[1, r, s] + 1)
            terms[1, r, s] = -rate if poisson else np.log1p(-rate)
            terms[0, r, s] = np.log(rate) - (0.0 if poisson else terms[1, r, s])
            worth += sums[0, r, s] * terms[0, r, s] + sums[1, r, s] * terms[1, r, s]
    return worth


@inlined
def _set_chances(row: Floats, scores: Floats) -> float:
    """Sets `row` to the softmax of `scores`. Returns its entropy."""
    top, total, entropy = -np.inf, 0.0, 0.0
    for block in range(len(row)):
        top = max(top, scores[block])
    for block in range(len(row)):
        row[block] = math.exp(scores[block] - top) if scores[block] > top - 40 else 0.0
        total += row[block]
    for block in range(len(row)):
        row[block] /= total
        entropy += row[block] * (top - scores[block])
    return entropy + math.log(total)


@kernel
def _alternate(
    outward: _View,
    inward: _View,
    directed: bool,
    poisson: bool,
    density: float,
    chances: Floats,
    first_block: Ints,
    count: int,
    sweeps: int,
) -> tuple[float, bool]:
    """Updates the rates and then each node in turn."""
    size, blocks = chances.shape
    views = (outward, inward)
    totals = (np.zeros((outward.links.shape[1], blocks)), np.zeros((inward.links.shape[1], blocks)))
    directions = 2 if directed else 1
    for direction in range(directions):
        for node in range(size):
            _add_to_totals(views[direction], chances, node, 1.0, totals[direction])
    terms, found, scores = np.zeros((2, blocks, blocks)), np.zeros((2, blocks)), np.zeros(count)
    bound, entropy = -np.inf, 0.0
    for _ in range(sweeps):
        worth = _maximise(outward, chances, totals[0], poisson, density, terms) * directions / 2
        members, side_sizes, log_shares = np.zeros(blocks), np.zeros(2), np.zeros(blocks)
        for node in range(size):
            side_sizes[first_block[node] // count] += 1
            for block in range(blocks):
                members[block] += chances[node, block]
        for block in range(blocks):
            share = (members[block] + 0.5) / (side_sizes[block // count] + 0.5 * count)
            log_shares[block] = math.log(share)
            worth += members[block] * log_shares[block]
        previous, bound = bound, worth + entropy
        if abs(bound - previous) < 2e-3 + 1e-6 * abs(bound):
            return bound, True
        entropy = 0.0
        for node in range(size):
            first = first_block[node]
            for r in range(count):
                scores[r] = log_shares[first + r]
            for direction in range(directions):
                _contacts(views[direction], chances, totals[direction], node, found)
                for r in range(count):
                    for s in range(blocks):
                        tail, head = (s, first + r) if direction else (first + r, s)
                        scores[r] += found[0, s] * terms[0, tail, head]
                        scores[r] += found[1, s] * terms[1, tail, head]
                _add_to_totals(views[direction], chances, node, -1.0, totals[direction])
            entropy += _set_chances(chances[node, first : first + count], scores)
            for direction in range(directions):
                _add_to_totals(views[direction], chances, node, 1.0, totals[direction])
    return bound, False
