"""Groups that no attribute records, found by belief propagation (Decelle and others 2011).

Labels that were picked to fit would flatter, so the gain is the evidence summed over all labels.
It is what groups add beyond the degrees, which are another mechanism.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import logsumexp, xlogy

from gofreport.core.arrays import Floats, Ints
from gofreport.core.joined import Joined
from gofreport.core.kernels import kernel
from gofreport.core.simd import vector_rows
from gofreport.suggestions.attributes import cells
from gofreport.suggestions.propagation import sweep_nodes
from gofreport.suggestions.regression import regress
from gofreport.suggestions.sample import Sample
from gofreport.suggestions.term import Gain, Setting, Term

COUNTS = 2, 3, 4, 5, 6, 8, 10, 13, 16, 20
MOST_WORK = 4 * 10**7  # edges × groups², past three groups
FIXED_SWEEPS, FREE_SWEEPS = 8, 22
SETTLED = 2e-3  # the mean change of a node's beliefs in a sweep
SCALING_SWEEPS = 4
FEWEST_EDGES = 10  # of a part in which groups are sought


class _Rows(NamedTuple):
    """Rows listed under both their nodes. Slot 2i has those with tail i, and 2i + 1 head i."""

    starts: Ints
    partners: Ints
    rows: Ints


def _listed(size: int, tails: Ints, heads: Ints) -> _Rows:
    slots = np.append(2 * tails, 2 * heads + 1)
    order = np.argsort(slots, kind="stable")
    starts = np.append(0, np.bincount(slots, minlength=2 * size).cumsum())
    return _Rows(starts, np.append(heads, tails)[order], order % len(tails))


def terms(setting: Setting) -> Iterator[Term]:
    if not setting.ergm:
        yield Term(
            "groups",
            partial(_in_each_part if isinstance(setting.network, Joined) else _fit, setting.seed),
            None,
        )


def _in_each_part(seed: int, sample: Sample) -> Gain:
    """The evidence that some share of the parts have groups, averaged over that share."""
    change, evidence, counts = np.zeros(len(sample.tails)), [], []
    for rows, own in sample.by_part():
        if min(own.edges, own.network.pair_count - own.edges) >= FEWEST_EDGES:
            gain = _fit(seed, own)
            evidence.append(gain.penalised(own.edges) if (gain.groups or 1) > 1 else -np.inf)
            if evidence[-1] > 0:
                change[rows] = gain.change
                counts.append(gain.groups or 2)
    if not counts:
        return Gain(0, 0, change)
    shares = 0.9 / 3.0 ** np.arange(1 + int(math.log(len(evidence), 3)))[:, None]
    by_share = np.logaddexp(np.log1p(-shares), np.log(shares) + evidence).sum(axis=1)
    nats = max(float(logsumexp(by_share)) - math.log(len(shares)), 0)
    return Gain(nats, 0, change, groups=int(np.median(counts)))


def _fit(seed: int, sample: Sample) -> Gain:
    search, rng = _Search(sample), np.random.default_rng(seed)
    best, worth = Gain(0, 0, np.zeros(len(sample.tails))), -math.inf
    # Between two sides, any pattern is one of alike groups, suitably numbered.
    for alike in (True,) if sample.network.bipartite else (True, False):
        failures = 0
        for count in (k for k in COUNTS if k <= 3 or k**2 * sample.edges <= MOST_WORK):
            gain = search.gain(count, alike, rng)
            value = gain.penalised(sample.edges)
            failures = 0 if value > max(worth, 0) else failures + 1
            if value > worth:
                best, worth = gain, value
            if failures == 2 or (failures and not alike and worth > 0):
                break
    return best


class _Search:
    def __init__(self, sample: Sample) -> None:
        self.sample, network = sample, sample.network
        self.symmetric, counted = network.kind == "undirected", sample.linked
        if network.directed and sample.dependence > 1:
            # A returned tie is one piece of evidence, so direction is then ignored.
            again = (sample.tails > sample.heads) & network.has_edges(sample.heads, sample.tails)
            self.symmetric, counted = True, counted & ~again
        self.ends = sample.tails[counted], sample.heads[counted]
        expected, degrees = sample.expected, sample.by_role(1.0 * counted)
        for _ in range(SCALING_SWEEPS):
            ratios = degrees / (sample.by_role(expected) + 1e-12)
            expected = expected * ratios[sample.ends[0]] * ratios[sample.ends[1]]
            expected *= counted.sum() / expected.sum()
        self.training = self.scoring = expected
        self.pulls = np.zeros((2, network.size))
        if not sample.is_whole:
            # The beliefs would fit the noise of sampled non-edges. So the part of the expected
            # edges that is a product of pulls is summed exactly, and half of the rest only scores.
            self.pulls = 1.0 * np.array([np.bincount(x, minlength=network.size) for x in self.ends])
            both_ways = network.kind == "undirected"
            self.pulls[:] = self.pulls.mean(axis=0) if both_ways else self.pulls
            self.pulls /= math.sqrt(counted.sum())
            products = self.pulls[0, sample.tails] * self.pulls[1, sample.heads]
            expected = expected - (1 + both_ways) * sample.weights * products
            tilt = np.where(sample.linked, 0, 1 - 2 * (np.arange(len(expected)) % 2))
            self.training, self.scoring = expected * (1 + tilt), expected * (1 - tilt)
        used = self.training != 0
        edges = _listed(network.size, *self.ends)
        pairs = _listed(network.size, sample.tails[used], sample.heads[used])
        self.edges = edges.starts, edges.rows
        self.pairs = pairs.starts, pairs.partners, self.training[used][pairs.rows]

    def gain(self, count: int, alike: bool, rng: Generator) -> Gain:
        sample = self.sample
        beliefs, evidence = self._propagate(count, alike, rng)
        _, labels, sizes = np.unique(
            beliefs.argmax(axis=1), return_inverse=True, return_counts=True
        )
        used = len(sizes)
        fitted = regress(sample, cells(labels, used, self.symmetric, sample.tails, sample.heads))
        # Where the network is dense, the likeliest labels alone bound the evidence better.
        bound = fitted.nats + xlogy(sizes, sizes / len(labels)).sum()
        rates = used * (used - 1) // 2 if self.symmetric else (used - 1) ** 2
        nats = max(evidence, bound, 0) if used > 1 else 0
        return replace(fitted, nats=nats, parameters=rates + used - 1, sign=1, groups=used)

    def _propagate(self, count: int, alike: bool, rng: Generator) -> tuple[Floats, float]:
        """Each node's beliefs, and the Bethe estimate of the evidence in the Poisson form."""
        sample, size = self.sample, self.sample.network.size
        tails, heads = self.ends
        # Start a little stronger than the weakest groups that these degrees could show.
        strength = min(1.5 / math.sqrt(2 * len(tails) / size), 0.8)
        strength = strength if alike else -min(strength, 0.9 / (count - 1))
        rates, shares = 1 + strength * (count * np.eye(count) - 1), np.full(count, 1 / count)
        wide_beliefs = vector_rows(size, count)
        beliefs = wide_beliefs[:, :count]
        beliefs[:] = rng.dirichlet(np.full(count, 5), size)
        wide_messages = vector_rows(len(tails), 2, count)
        messages = wide_messages[:, :, :count]
        messages[:, 0], messages[:, 1] = beliefs[tails], beliefs[heads]
        # A random start holds less of the groups in a large network, and takes longer to grow.
        fixed = FIXED_SWEEPS + int(4 * math.log(max(size / 1000, 1)))
        for sweep in range(fixed + FREE_SWEEPS):
            before = beliefs.copy()
            total, found, expected = sweep_nodes(
                self.edges, self.pairs, self.pulls, rates, shares, wide_beliefs, wide_messages
            )
            if sweep == fixed + FREE_SWEEPS - 1 or (
                sweep > fixed and abs(beliefs - before).sum() < SETTLED * size
            ):
                break
            if sweep >= fixed:
                if self.symmetric:
                    found, expected = found + found.T, expected + expected.T
                # A sampled sum can fall below 0 where a group holds a few hubs.
                rates = (found + 0.1) / (expected.clip(0) + 0.1)
                shares = beliefs.mean(axis=0) + 1e-9
        total -= np.log(((messages[:, 0] @ rates) * messages[:, 1]).sum(axis=1)).sum()
        factors = _factors(beliefs @ rates, wide_beliefs, sample.tails, sample.heads)
        total += 2 * self.training @ (factors - 1) - self.scoring @ (factors - 1)
        sent, received = self.pulls @ beliefs
        total += sent @ rates @ received + sent.sum() * received.sum()
        return beliefs, total + 2 * self.training.sum()


@kernel
def _factors(sent: Floats, beliefs: Floats, tails: Ints, heads: Ints) -> Floats:
    factors = np.zeros(len(tails))
    for row in range(len(tails)):
        for group in range(sent.shape[1]):
            factors[row] += sent[tails[row], group] * beliefs[heads[row], group]
    return factors
