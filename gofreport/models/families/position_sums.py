"""Sums over each node's pairs in the latent-position model, at a cost that grows with the edges.

Every edge counts once. Non-edges are sampled, and weighted by one over their chance (Raftery,
Niu, Hoff and Yeung 2012). Nodes are dealt addresses, and each picks an address at random. Its
partners are those whose address starts with the same bits: fewer where either is a hub, and none
in a small network. So many nodes share a list, which is laid out once and then read in vectors.
The pick must not be the node's own address: the sample would then be a set of cliques of
non-edges, which the positions would learn.

A unit is a node or, in a directed network, one of its two roles: the senders come first. A state
has a row a unit, with the effect in column 0 and the position in the rest.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import inlined, kernel
from gofreport.core.network import Network
from gofreport.core.simd import LANES, exp, load, splat, store, total
from gofreport.models.conditional import members

PAIRS_AN_EDGE, FEWEST_PAIRS = 64, 500_000  # that a sample aims at; an undirected pair counts twice
ADDRESS_BITS = 32
MISSING, NON_EDGE, EDGE = range(3)
IMPROVE, DIFFERENTIATE, SCORE = range(3)


class _Listed(NamedTuple):
    """The pairs that are taken one by one, and the rule that says which others are observed."""

    starts: Ints
    partners: Ints
    kinds: Ints
    own_group: Ints
    partner_group: Ints
    links: Floats


class _Sample(NamedTuple):
    depths: Ints  # the bits that must agree between two strata, or −1 where they have no pairs
    partners: Ints  # the units in order of stratum and address
    addresses: Ints  # of those, each behind its stratum
    picks: Ints  # the address that each unit looks up, behind its own stratum
    visits: Ints  # an order in which units with the same partners are neighbours


class PairSums:
    def __init__(self, network: Network, rng: Generator, fewest: int = FEWEST_PAIRS) -> None:
        self.listed = _listed(network)
        self.sides = np.repeat([0, 1], network.size) if network.directed else network.sides
        self.strata, depths = _strata(network, self.sides, fewest)
        self.is_exact = depths.max() <= 0
        # Dealt in turn, so that each prefix has its share of every stratum and group.
        order = np.lexsort((rng.random(len(self.sides)), self.listed.partner_group, self.strata))
        turns, addresses = np.arange(len(order)), self.strata[order] << ADDRESS_BITS
        for bit in range(depths.max()):
            addresses |= (turns >> bit & 1) << (ADDRESS_BITS - 1 - bit)
        by_address = np.argsort(addresses, kind="stable")
        self.sample = _Sample(depths, order[by_address], addresses[by_address], *self._picks(rng))

    def resample(self, rng: Generator) -> None:
        if not self.is_exact:
            self.sample = _Sample(*self.sample[:3], *self._picks(rng))

    def improve(self, state: Floats, prior: Floats, stride: float) -> None:
        """Moves each unit in turn by `stride` bounded Newton steps.

        `prior` has a row of normal means, and a row of precisions.
        """
        self._visit(IMPROVE, state, prior, stride)

    def derivatives(self, state: Floats) -> Floats:
        """The log-likelihood's gradient, and its curvature along each parameter."""
        return self._visit(DIFFERENTIATE, state, state, 0.0)

    def log_likelihood(self, state: Floats) -> tuple[float, float]:
        """With the standard error of independent sampling, which the dealing only lessens."""
        twice, variance = self._visit(SCORE, state, state, 0.0)[:, :, 0].sum(axis=1)
        return float(twice / 2), math.sqrt(variance) / 2

    def _picks(self, rng: Generator) -> tuple[Ints, Ints]:
        picks = self.strata << ADDRESS_BITS | rng.integers(2**ADDRESS_BITS, size=len(self.strata))
        return picks, np.lexsort((picks, self.listed.own_group, self.sides))

    def _visit(self, task: int, state: Floats, prior: Floats, stride: float) -> Floats:
        found = np.zeros((2, *state.shape))
        _visit(task, state, prior, stride, found, self.listed, self.sample)
        return found


def _listed(network: Network) -> _Listed:
    mask = network.mask
    others = np.array(mask.exceptions)
    if mask.sign > 0:
        others = others[:, ~network.has_edges(*others)]
    owners, partners = np.hstack([network.arcs, others])
    kinds = np.full(len(owners), NON_EDGE if mask.sign > 0 else MISSING, np.int8)
    kinds[: len(network.indices)] = EDGE
    own_group, partner_group, links = mask.tail_group, mask.head_group, mask.links
    if network.directed:
        heads, height = partners + network.size, len(links)
        owners, partners = np.append(owners, heads), np.append(heads, owners)
        own_group = partner_group = np.append(own_group, partner_group + height)
        links = np.zeros((sum(links.shape),) * 2)
        links[:height, height:], links[height:, :height] = mask.links, mask.links.T
    order, starts = members(owners, len(own_group))
    groups = own_group.astype(np.int64), partner_group.astype(np.int64)
    kinds = kinds.take(order, mode="wrap")
    return _Listed(starts, partners[order].astype(np.int32), kinds, *groups, np.array(links, float))


def _strata(network: Network, sides: Ints, fewest: int) -> tuple[Ints, Ints]:
    """Units by side and degree, and the depths that sample pairs in proportion to both degrees."""
    degrees = np.append(network.out_degrees, network.in_degrees)[: len(sides)]
    means = np.bincount(sides, degrees) / np.bincount(sides).clip(1)
    levels = np.log2((degrees / means.clip(1)[sides]).clip(1)).round().astype(np.int64)
    pull, size = 2.0**levels, network.size
    pulled = (pull[:size] * network.observed_sums(pull[-size:])).sum()
    wanted = PAIRS_AN_EDGE * max(len(network.indices), size)
    depth = int(math.log2(max(pulled / max(wanted, fewest), 1)))
    depth *= network.pair_count * (1 if network.directed else 2) > fewest
    side, level = np.divmod(np.arange((sides.max() + 1) * (depth + 1)), depth + 1)
    paired = (side[:, None] != side) | (network.kind == "undirected")
    depths = np.where(paired, (depth - level[:, None] - level).clip(0), -1)
    return sides * (depth + 1) + levels.clip(0, depth), depths


class _Desk(NamedTuple):
    """One unit's partners, a column each. Row r of `table` starts at r × `room`."""

    table: Floats  # the slopes of the log-odds by each parameter, and then the partners' effects
    room: int
    units: Ints
    columns: Ints  # of each unit that is in the sample, or else −1
    stands_for: Floats
    weights: Floats  # the same, once the listed pairs are put right
    means: Floats
    variances: Floats


@kernel
def _visit(
    task: int,
    state: Floats,
    prior: Floats,
    stride: float,
    found: Floats,
    listed: _Listed,
    sample: _Sample,
) -> None:
    size, width = state.shape
    room = size + LANES
    desk = _Desk(
        np.zeros((width + 1) * room),
        room,
        np.zeros(room, np.int64),
        np.zeros(size, np.int64),
        np.zeros(room),
        np.zeros(room),
        np.zeros(room),
        np.zeros(room),
    )
    for unit in range(size):
        desk.columns[unit] = -1
    system, sampled, last_bucket, last_group = np.zeros((width, width + 1)), 0, -1, -1
    for unit in sample.visits:
        bucket, group = _bucket(sample, unit), listed.own_group[unit]
        if bucket != last_bucket or group != last_group:
            sampled = _lay_out_sample(desk, state, listed, sample, unit, sampled)
            last_bucket, last_group = bucket, group
        count = _lay_out_listed(desk, state, listed, unit, sampled, system)
        if task == SCORE:
            found[0, unit, 0], found[1, unit, 0] = _score(desk, state, listed, unit, count)
            continue
        _differentiate(desk, state, unit, count, task == IMPROVE, system)
        if task == IMPROVE:
            _step(state, unit, prior, stride, system)
            if desk.columns[unit] >= 0:
                _put(desk, state, unit, desk.columns[unit])
        else:
            for row in range(width):
                found[0, unit, row], found[1, unit, row] = system[row, width], system[row, row]


@inlined
def _bucket(sample: _Sample, unit: int) -> int:
    """As much of its key as decides its partners."""
    key, deepest = sample.picks[unit], 0
    for stratum in range(len(sample.depths)):
        deepest = max(deepest, sample.depths[key >> ADDRESS_BITS, stratum])
    return key >> (ADDRESS_BITS - deepest) << (ADDRESS_BITS - deepest)


@inlined
def _put(desk: _Desk, state: Floats, unit: int, column: int) -> None:
    width = state.shape[1]
    desk.table[column], desk.table[width * desk.room + column] = 1.0, state[unit, 0]
    for row in range(1, width):
        desk.table[row * desk.room + column] = state[unit, row]


@inlined
def _lay_out_sample(
    desk: _Desk, state: Floats, listed: _Listed, sample: _Sample, unit: int, before: int
) -> int:
    for column in range(before):
        desk.columns[desk.units[column]] = -1
    count, addresses = 0, sample.addresses
    own_stratum, pick = sample.picks[unit] >> ADDRESS_BITS, sample.picks[unit] % 2**ADDRESS_BITS
    for stratum in range(len(sample.depths)):
        depth = sample.depths[own_stratum, stratum]
        if depth < 0:
            continue
        shift = ADDRESS_BITS - depth
        prefix = (stratum << ADDRESS_BITS | pick) >> shift
        place, end = 0, len(addresses)
        while place < end:
            middle = (place + end) // 2
            if addresses[middle] >> shift < prefix:
                place = middle + 1
            else:
                end = middle
        while place < len(addresses) and addresses[place] >> shift == prefix:
            partner = sample.partners[place]
            if listed.links[listed.own_group[unit], listed.partner_group[partner]]:
                _put(desk, state, partner, count)
                desk.units[count], desk.columns[partner] = partner, count
                desk.stands_for[count] = 1 << depth
                count += 1
            place += 1
    return count


@inlined
def _lay_out_listed(
    desk: _Desk, state: Floats, listed: _Listed, unit: int, count: int, system: Floats
) -> int:
    """Gives the number of columns, and leaves the edges' slopes in the system's last column."""
    width = state.shape[1]
    for start in range(0, count, LANES):
        store(desk.weights, start, load(desk.stands_for, start))
    for row in range(width):
        system[row, width] = 0
    for entry in range(listed.starts[unit], listed.starts[unit + 1]):
        partner, kind = listed.partners[entry], listed.kinds[entry]
        if desk.columns[partner] >= 0:
            desk.weights[desk.columns[partner]] = kind != MISSING
        elif kind != MISSING:
            _put(desk, state, partner, count)
            desk.weights[count] = 1
            count += 1
        if kind == EDGE:
            system[0, width] += 1
            for row in range(1, width):
                system[row, width] += state[partner, row]
    store(desk.weights, count, splat(0.0))
    return count


@inlined
def _differentiate(
    desk: _Desk, state: Floats, unit: int, count: int, crossed: bool, system: Floats
) -> None:
    """Makes the system [curvature | gradient], with only the diagonal unless `crossed`."""
    width, table, room = state.shape[1], desk.table, desk.room
    for start in range(0, count, LANES):
        log_odds = splat(state[unit, 0]) + load(table, width * room + start)
        for row in range(1, width):
            log_odds = log_odds + splat(state[unit, row]) * load(table, row * room + start)
        store(desk.means, start, log_odds)
    for start in range(0, count, LANES):
        odds = exp(load(desk.means, start))
        chance = odds / (splat(1.0) + odds)
        mean = chance * load(desk.weights, start)
        store(desk.means, start, mean)
        store(desk.variances, start, mean - mean * chance)
    for row in range(width):
        expected = curvature = splat(0.0)
        for start in range(0, count, LANES):
            slope = load(table, row * room + start)
            expected = expected + slope * load(desk.means, start)
            curvature = curvature + slope * slope * load(desk.variances, start)
        system[row, width] -= total(expected)
        system[row, row] = total(curvature)
        for other in range(row if crossed else 0):
            curvature = splat(0.0)
            for start in range(0, count, LANES):
                slopes = load(table, row * room + start) * load(table, other * room + start)
                curvature = curvature + slopes * load(desk.variances, start)
            system[row, other] = system[other, row] = total(curvature)


@inlined
def _score(
    desk: _Desk, state: Floats, listed: _Listed, unit: int, count: int
) -> tuple[float, float]:
    """The log-likelihood of its pairs, and the variance that sampling adds."""
    width, value, variance = state.shape[1], 0.0, 0.0
    for entry in range(listed.starts[unit], listed.starts[unit + 1]):
        if listed.kinds[entry] == EDGE:
            value += state[unit, 0] + state[listed.partners[entry], 0]
            for row in range(1, width):
                value += state[unit, row] * state[listed.partners[entry], row]
    for column in range(count):
        log_odds = state[unit, 0] + desk.table[width * desk.room + column]
        for row in range(1, width):
            log_odds += state[unit, row] * desk.table[row * desk.room + column]
        loss, weight = math.log1p(math.exp(log_odds)), desk.weights[column]
        value -= weight * loss
        variance += weight * (weight - 1) * loss * loss
    return value, variance


@inlined
def _step(state: Floats, unit: int, prior: Floats, stride: float, system: Floats) -> None:
    """Adds the prior to the system, solves it by Gauss–Jordan, and moves the unit."""
    width, longest = len(system), 1.0
    for row in range(width):
        system[row, row] += prior[1, row]
        system[row, width] -= prior[1, row] * (state[unit, row] - prior[0, row])
    for pivot in range(width):
        inverse = 1 / system[pivot, pivot]
        for column in range(pivot + 1, width + 1):
            system[pivot, column] *= inverse
            for row in range(width):
                if row != pivot:
                    system[row, column] -= system[row, pivot] * system[pivot, column]
    for row in range(width):
        longest = max(longest, stride * abs(system[row, width]))
    for row in range(width):
        state[unit, row] += stride * system[row, width] / longest
