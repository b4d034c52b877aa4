"""Closure: ties form where they make triangles or, between two sides, four-cycles."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.joined import parts_of
from gofreport.core.kernels import inlined, kernel
from gofreport.core.network import Network
from gofreport.suggestions.regression import regress_on_others
from gofreport.suggestions.sample import Sample
from gofreport.suggestions.term import Gain, Setting, Term

LEAST_DECAY = 0.25  # as in statnet's tutorial
ERGM_TERMS = "gwesp", "dgwesp", "gwb1dsp", "transitiveweights"
# Three edges see a triangle. Four see a four-cycle, but part of that term rests on pairs of edges:
# in random networks its score has 2.2 to 2.9 times the variance that independence would give.
SHARED_BY = 3
MOST_PATHS = 10**8  # of two steps, beyond which four-cycles are not tried


def terms(setting: Setting) -> Iterator[Term]:
    network = setting.network
    if not network.bipartite:
        ratio = 1 - math.exp(-decay(network))
        fit = partial(_fit, setting, partial(gwesp_changes, ratio), {})
        yield Term("closure", fit, partial(_gwesp, ratio), one_sided=True)
    elif np.square(network.out_degrees, dtype=float).sum() <= MOST_PATHS:
        fit = partial(_fit, setting, _cycle_changes, {})
        yield Term("closure", fit, _edges_in_cycles, one_sided=True)


def decay(network: Network) -> float:
    """Of gwesp. Where chance alone gives most pairs a partner, further ones must count too."""
    if network.bipartite:
        return LEAST_DECAY
    partners = network.out_degrees @ network.in_degrees / sum(x.size**2 for x in parts_of(network))
    return LEAST_DECAY * (1 + int(math.log1p(partners) / LEAST_DECAY))


def _fit(
    setting: Setting,
    changes: Callable[[Network, Ints, Ints], Floats],
    known: dict[Network, tuple[Ints, Floats]],
    sample: Sample,
) -> Gain:
    """Each step of the search tries the term again on the same pairs, whose changes are `known`."""
    if sample.network not in known or known[sample.network][0] is not sample.tails:
        known[sample.network] = sample.tails, changes(sample.network, sample.tails, sample.heads)
    column = known[sample.network][1]
    if setting.has_degrees or sample.has_effects:
        column = _beyond_degrees(sample, column)
    return regress_on_others(sample, column, SHARED_BY)


def _beyond_degrees(sample: Sample, changes: Floats) -> Floats:
    """Less what the two ends' other ties would give by chance.

    Given its degree, a node has fewer other ties where a pair is linked, so the plain changes
    would count against closure.
    """
    network, tails, heads = sample.network, sample.tails, sample.heads
    sent = network.out_degrees[tails] - sample.linked
    received = network.in_degrees[heads] - sample.linked
    paths = 1.0 * sent * received
    if network.directed:
        paths += sent * network.out_degrees[heads] + network.in_degrees[tails] * received
    paths /= paths.mean() + 1e-12
    basis = np.array([np.ones(len(paths)), np.sqrt(paths), paths, np.log1p(paths)])
    weighted = basis * sample.variances
    return changes - np.linalg.lstsq(weighted @ basis.T, weighted @ changes, rcond=None)[0] @ basis


def gwesp_changes(ratio: float, network: Network, tails: Ints, heads: Ints) -> Floats:
    """ergm's change statistic, where each further partner adds `ratio` of what the last did.

    In a directed network the partners lie on paths from tail to head, as in ergm's OTP.
    """
    adjacency = network.indptr, network.indices, *network.incoming
    return _changes(*adjacency, _partners(network), ratio, network.directed, tails, heads)


def _partners(network: Network) -> Ints:
    return _shared(network.indptr, network.indices, *network.incoming)


def _gwesp(ratio: float, network: Network) -> Floats:
    ties = np.bincount(_partners(network))
    return np.array([(1 - ratio ** np.arange(len(ties))) @ ties])


@inlined
def _place(indices: Ints, low: int, end: int, node: int) -> int:
    """Of `node` in a sorted stretch, or −1."""
    high = end
    while low < high:
        middle = (low + high) // 2
        if indices[middle] < node:
            low = middle + 1
        else:
            high = middle
    return low if low < end and indices[low] == node else -1


@inlined
def _common(
    first_indptr: Ints, first: Ints, one: int, second_indptr: Ints, second: Ints, other: int,
    found: Ints,
) -> int:  # fmt: skip
    """Counts the nodes in both lists, and puts in `found` their places in the first."""
    start, end, count = first_indptr[one], first_indptr[one + 1], 0
    low, high = second_indptr[other], second_indptr[other + 1]
    if 8 * (end - start) < high - low:
        for entry in range(start, end):
            found[count] = entry
            count += _place(second, low, high, first[entry]) >= 0
    elif 8 * (high - low) < end - start:
        for entry in range(low, high):
            found[count] = _place(first, start, end, second[entry])
            count += found[count] >= 0
    else:
        while start < end and low < high:
            here, there = first[start], second[low]
            found[count] = start
            count += here == there
            start += here <= there
            low += here >= there
    return count


@kernel
def _shared(indptr: Ints, indices: Ints, in_indptr: Ints, in_indices: Ints) -> Ints:
    """For each entry i → j, the number of nodes k with i → k → j."""
    counts, found = np.zeros(len(indices), np.int64), np.empty(len(indptr), np.int64)
    marks = np.full(len(indptr), -1, np.int32)
    for tail in range(len(indptr) - 1):
        first, last = indptr[tail], indptr[tail + 1]
        for entry in range(first, last):
            marks[indices[entry]] = tail
        for entry in range(first, last):
            head, count = np.int64(indices[entry]), 0
            if in_indptr[head + 1] - in_indptr[head] > 16 * (last - first):  # a hub is searched
                count = _common(indptr, indices, tail, in_indptr, in_indices, head, found)
            else:
                for far in range(np.uint64(in_indptr[head]), np.uint64(in_indptr[head + 1])):
                    count += marks[np.uint32(in_indices[far])] == tail
            counts[entry] = count
    return counts


@kernel
def _changes(
    indptr: Ints,
    indices: Ints,
    in_indptr: Ints,
    in_indices: Ints,
    partners: Ints,
    ratio: float,
    directed: bool,
    tails: Ints,
    heads: Ints,
) -> Floats:
    changes, found = np.zeros(len(tails)), np.empty(len(indptr), np.int64)
    for row in range(len(tails)):
        tail, head = np.int64(tails[row]), np.int64(heads[row])
        own = 1 if _place(indices, indptr[tail], indptr[tail + 1], head) >= 0 else 0
        count = _common(indptr, indices, tail, in_indptr, in_indices, head, found)
        if not (count or directed):
            continue
        change = (1 - ratio**count) / (1 - ratio)
        # The pair gives a partner to each tail → k with head → k, and k → head with k → tail.
        for each in range(_common(indptr, indices, tail, indptr, indices, head, found)):
            change += ratio ** (partners[found[each]] - own)
        for each in range(_common(in_indptr, in_indices, head, in_indptr, in_indices, tail, found)):
            third = in_indices[found[each]]
            entry = _place(indices, indptr[third], indptr[third + 1], head)
            change += ratio ** (partners[entry] - own)
        changes[row] = change
    return changes


def _cycle_changes(network: Network, tails: Ints, heads: Ints) -> Floats:
    return np.log1p(closed_cycles(network.indptr, network.indices, tails, heads))


def _edges_in_cycles(network: Network) -> Floats:
    return _cycle_changes(network, *network.edges).sum(keepdims=True)


@kernel
def closed_cycles(indptr: Ints, indices: Ints, tails: Ints, heads: Ints) -> Floats:
    """The four-cycles that each pair closes. It is quick where a tail's pairs come together."""
    cycles, shared, last = np.zeros(len(tails)), np.zeros(len(indptr), np.int64), -1
    for row in range(len(tails)):
        tail, head = tails[row], heads[row]
        if tail != last:
            for node, step in ((np.int64(last), -1), (np.int64(tail), 1)):
                for entry in range(indptr[node], indptr[node + 1] if node >= 0 else 0):
                    for far in range(indptr[indices[entry]], indptr[indices[entry] + 1]):
                        shared[indices[far]] += step
            last = tail
        own = int(_place(indices, indptr[tail], indptr[tail + 1], head) >= 0)
        for entry in range(indptr[head], indptr[head + 1]):
            if indices[entry] != tail:
                cycles[row] += shared[indices[entry]] - own
    return cycles
