"""The compiled steps of a sweep of `label_draws`. Way 0 is sending, and the last is receiving."""

import math
from typing import NamedTuple

import numpy as np

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.kernels import RandomState, kernel, uniform
from gofreport.core.simd import (
    LANES,
    add_to,
    exponentiate,
    load,
    log,
    maximum,
    splat,
    store,
    summed_rows,
)
from gofreport.core.variates import gamma, positive_poisson
from gofreport.models.families.weighted.amounts import (
    Amounts,
    add_edge,
    draw_effect,
    integrate_effect,
)

SHARE_PRIOR = 0.3  # Dirichlet's, and below 1 so that spare blocks empty
LEAST_EXPOSURE = 1e-9  # below which two blocks share no pair


class Lists(NamedTuple):
    """For each way and node, its edges and then its unobserved pairs."""

    starts: Ints  # of list 2 × (way × nodes + node), and of the next
    partners: Ints
    edges: Ints  # each entry's place in `Network.edges`
    blocks: Ints  # scratch: the blocks of one node's partners,
    weights: Floats  # and what each counts for

    @classmethod
    def of(cls, size: int, ends: Ints, unseen: Ints, symmetric: bool) -> "Lists":
        """`ends` has each edge once, and `unseen` has an undirected pair both ways."""
        back = 0 if symmetric else size
        lists = [2 * ends[0], 2 * (back + ends[1]), 2 * unseen[0] + 1, 2 * (back + unseen[1]) + 1]
        keys = np.concatenate(lists[: 4 - symmetric])
        order = np.argsort(keys, kind="stable")
        return cls(
            np.bincount(keys + 1, minlength=2 * (back + size) + 1).cumsum(),
            np.concatenate([*ends[::-1], *unseen[::-1]], dtype=np.int32)[order],
            order % max(ends.shape[1], 1),
            np.zeros(size, np.int32),
            np.zeros(size),
        )


@kernel(_nrt=False)
def tabulate(
    ends: Ints,
    counts: Floats,
    unseen: Ints,
    labels: Ints,
    effects: Floats,
    totals: Floats,
    tables: Floats,
) -> None:
    """Adds the counts between blocks to one table, and their means at a rate of 1 to the other."""
    senders, receivers = effects[0], effects[len(effects) - 1]
    for edge in range(len(counts)):
        r, s = labels[ends[0, edge]], labels[ends[1, edge]]
        tables[0, r, s] += counts[edge]
        if len(effects) == 1:
            tables[0, s, r] += counts[edge]
    for pair in range(unseen.shape[1]):
        tail, head = unseen[0, pair], unseen[1, pair]
        tables[1, labels[tail], labels[head]] -= senders[tail] * receivers[head]
    for node in range(len(labels)):
        totals[0, labels[node]] += senders[node]
        totals[1, labels[node]] += receivers[node]
    for r in range(totals.shape[1]):
        for s in range(totals.shape[1]):
            tables[1, r, s] = max(tables[1, r, s] + totals[0, r] * totals[1, s], 0.0)


@kernel(_nrt=False)
def draw_rates(
    state: RandomState,
    tables: Floats,
    cells: Ints,
    symmetric: bool,
    density: float,
    shape: float,
    mean: float,
    rates: Floats,
) -> float:
    """Draws the mean of these cells' rates, which it returns, and then the rates.

    The mean takes a Metropolis step with the rates integrated out. Its prior is wide about the
    density. `rates[0]` runs from sender to receiver, and `rates[1]` back.
    """
    seen = met = 0.0
    for cell in range(cells.shape[1]):
        r, s = cells[0, cell], cells[1, cell]
        if symmetric and r == s:  # whose pairs were counted twice
            tables[0, r, s], tables[1, r, s] = tables[0, r, s] / 2, tables[1, r, s] / 2
        seen, met = seen + tables[0, r, s], met + (tables[1, r, s] > LEAST_EXPOSURE)
    step = 7 * (uniform(state) - 0.5) / math.sqrt(1 + min(seen, shape * met))
    other, level = mean * math.exp(step), math.log(mean / density)
    gain = seen * step - step * (step + 2 * level) / 8
    for cell in range(cells.shape[1]):
        r, s = cells[0, cell], cells[1, cell]
        if tables[1, r, s] > 0:
            ratio = (shape + other * tables[1, r, s]) / (shape + mean * tables[1, r, s])
            gain -= (shape + tables[0, r, s]) * math.log(ratio)
    mean = other if math.log(1 - uniform(state)) < gain else mean
    for cell in range(cells.shape[1]):
        r, s = cells[0, cell], cells[1, cell]
        rate = gamma(state, shape + tables[0, r, s]) / (shape / mean + tables[1, r, s]) + 1e-12
        rates[0, r, s] = rates[1, s, r] = rate
        if symmetric:
            rates[0, s, r] = rates[1, r, s] = rate
    return mean


@kernel(_nrt=False)
def draw_counts(
    state: RandomState, ends: Ints, labels: Ints, effects: Floats, rates: Floats, counts: Floats
) -> None:
    """The count behind each edge."""
    for edge in range(len(counts)):
        tail, head = ends[0, edge], ends[1, edge]
        effect = effects[0, tail] * effects[len(effects) - 1, head]
        counts[edge] = positive_poisson(state, effect * rates[0, labels[tail], labels[head]])


@kernel(_nrt=False)
def draw_shares(
    state: RandomState, sides: Ints, labels: Ints, is_open: Bools, logs: Floats
) -> None:
    """The logs of each side's shares, up to a constant."""
    for node in range(len(labels)):
        logs[sides[node], labels[node]] += 1
    for side in range(len(is_open)):
        for block in range(logs.shape[1]):
            if block < is_open.shape[1] and is_open[side, block]:
                logs[side, block] = math.log(gamma(state, logs[side, block] + SHARE_PRIOR) + 1e-300)
            else:
                logs[side, block] = -math.inf


@kernel(_nrt=False)
def draw_nodes(
    state: RandomState,
    lists: Lists,
    counts: Floats,
    sides: Ints,
    log_shares: Floats,
    rates: Floats,
    logs: Floats,
    shapes: Floats,
    amounts: Amounts | None,
    labels: Ints,
    effects: Floats,
    degrees: Floats,
    exposures: Floats,
    kept_scores: Floats,
    scratch: Floats,
) -> None:
    """Draws each node's block with its effects integrated out, so that its degree has a say.

    `logs` are those of `rates`. A shape of 0 fixes the effects.
    """
    (ways, size), (_, room, width) = effects.shape, rates.shape
    starts, partners, edges, blocks, weights = lists
    # `sums[way, r]` is the mean count between all the nodes and one of block r with effect 1.
    sums, means, scores = scratch[0], scratch[1], scratch[2, 0]
    for way in range(ways):
        for node in range(size):
            effect, row = splat(effects[ways - 1 - way, node]), rates[1 - way, labels[node]]
            for lane in range(0, width, LANES):
                add_to(sums[way], lane, effect * load(row, lane))
    for node in range(size):
        for lane in range(0, width, LANES):
            store(scores, lane, load(log_shares[sides[node]], lane))
        for way in range(ways):
            if effects[way, node] == 0:
                continue
            at, shape, degree = 2 * (way * size + node), shapes[way], 0.0
            first, tied, listed = (
                starts[at],
                starts[at + 1] - starts[at],
                starts[at + 2] - starts[at],
            )
            for entry in range(listed):
                blocks[entry] = labels[partners[first + entry]]
                weights[entry] = (
                    counts[edges[first + entry]]
                    if entry < tied
                    else effects[ways - 1 - way, partners[first + entry]]
                )
                degree += weights[entry] if entry < tied else 0.0
            degrees[way, node] = degree
            for lane in range(0, width, LANES):
                unseen = summed_rows(rates[1 - way], lane, blocks, weights, tied, listed)
                mean = maximum(load(sums[way], lane) - unseen, splat(0.0))
                store(means[way], lane, mean)
                cost = splat(shape + degree) * log(splat(shape) + mean) if shape else mean
                add_to(
                    scores,
                    lane,
                    summed_rows(logs[1 - way], lane, blocks, weights, np.int64(0), tied) - cost,
                )
            if amounts is not None:
                for entry in range(first, first + tied):
                    add_edge(
                        amounts,
                        way,
                        edges[entry],
                        partners[entry],
                        labels[partners[entry]],
                        scores[:room],
                    )
                integrate_effect(amounts, way, tied, scores[:room])
        for block in range(room if len(kept_scores) else 0):
            kept_scores[node, block] = scores[block]
        left, chosen = uniform(state) * exponentiate(scores, width)[0], 0
        while left >= scores[chosen] and chosen < room - 1:
            left, chosen = left - scores[chosen], chosen + 1
        for way in range(ways):
            before = effects[way, node]
            if amounts is not None:
                at = 2 * (way * size + node)
                draw_effect(amounts, way, starts[at + 1] - starts[at], node, chosen)
            if shapes[way] and before:
                exposures[way, node] = mean_count = means[way, chosen]
                drawn = gamma(state, shapes[way] + degrees[way, node])
                effects[way, node] = drawn / (shapes[way] + mean_count) + 1e-12
            for lane in range(0, width, LANES):
                new = splat(effects[way, node]) * load(rates[way, chosen], lane)
                add_to(
                    sums[ways - 1 - way],
                    lane,
                    new - splat(before) * load(rates[way, labels[node]], lane),
                )
        labels[node] = chosen
