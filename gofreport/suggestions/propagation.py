"""A sweep of belief propagation for groups. A row of groups is padded to whole vectors."""

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import inlined, kernel
from gofreport.core.simd import (
    LANES,
    NEVER,
    add_to,
    exponentiate,
    load,
    log,
    splat,
    store,
    summed_rows,
    times_table,
    total,
    vector_rows,
)

FACTORS_A_LOGARITHM = 16  # too few for their product to overflow


def sweep_nodes(
    edges: tuple[Ints, Ints],
    pairs: tuple[Ints, Ints, Floats],
    pulls: Floats,
    rates: Floats,
    shares: Floats,
    beliefs: Floats,
    messages: Floats,
) -> tuple[float, Floats, Floats]:
    """Updates each node in turn. `messages[edge, end]` is that end's belief without the edge.

    Gives the sum of the nodes' log normalisers, and the edges found and expected between groups.
    """
    count, width = len(rates), beliefs.shape[1]
    # `tables[end, other, own]` is the rate between an end of group `own` and the other end.
    tables, log_shares = np.ones((2, count, width)), np.full(width, NEVER)
    tables[0, :, :count], tables[1, :, :count], log_shares[:count] = rates.T, rates, np.log(shares)
    sums, rows = vector_rows(2, count, count), vector_rows(4, count)
    state = pulls @ beliefs, beliefs, messages
    normalisers = _sweep(*edges, *pairs, pulls, tables, log_shares, *state, sums, rows)
    return normalisers, sums[0, :, :count] * rates, sums[1, :, :count]


@kernel(_nrt=False)
def _sweep(
    starts: Ints,
    edges: Ints,
    pair_starts: Ints,
    partners: Ints,
    masses: Floats,
    pulls: Floats,
    tables: Floats,
    log_shares: Floats,
    pulled: Floats,
    beliefs: Floats,
    messages: Floats,
    sums: Floats,
    rows: Floats,
) -> float:
    (size, width), normalisers = beliefs.shape, 0.0
    logs = rows[2]  # rows 0 and 1 have the expected edges with each group, at either end
    for node in range(size):
        for lane in range(0, width, LANES):
            store(logs, lane, load(log_shares, lane))
        for end in range(2):
            slot, table = 2 * node + end, tables[end]
            for lane in range(0, width, LANES):
                listed = summed_rows(
                    beliefs, lane, partners, masses, pair_starts[slot], pair_starts[slot + 1]
                )
                store(
                    rows[end], lane, listed + splat(pulls[end, node]) * load(pulled[1 - end], lane)
                )
            for lane in range(0, width, LANES):
                add_to(logs, lane, splat(0.0) - times_table(rows[end], table, lane))
                for first in range(starts[slot], starts[slot + 1], FACTORS_A_LOGARITHM):
                    product = splat(1.0)
                    for entry in range(first, min(first + FACTORS_A_LOGARITHM, starts[slot + 1])):
                        factor = times_table(messages[edges[entry], 1 - end], table, lane)
                        store(messages[edges[entry], end], lane, factor)  # until it is divided out
                        product = product * factor
                    add_to(logs, lane, log(product))
        mass, normaliser, _ = exponentiate(logs, width)
        normalisers += normaliser
        for lane in range(0, width, LANES):
            belief = load(logs, lane) / splat(mass)
            for end in range(2):
                add_to(
                    pulled[end],
                    lane,
                    splat(pulls[end, node]) * (belief - load(beliefs[node], lane)),
                )
            store(beliefs[node], lane, belief)
        _add_outer(sums[1], beliefs[node], rows[0])
        for entry in range(starts[2 * node], starts[2 * node + 2]):
            end = 1 if entry >= starts[2 * node + 1] else 0
            message, weights = messages[edges[entry], end], splat(0.0)
            for lane in range(0, width, LANES):
                store(message, lane, load(beliefs[node], lane) / load(message, lane))
                weights = weights + load(message, lane)
            if not end:
                _add_outer(sums[0], message, messages[edges[entry], 1])
            for lane in range(0, width, LANES):
                store(message, lane, load(message, lane) * splat(1 / total(weights)))
    return normalisers


@inlined
def _add_outer(table: Floats, left: Floats, right: Floats) -> None:
    for lane in range(0, table.shape[1], LANES):
        for row in range(len(table)):
            add_to(table, row * table.shape[1] + lane, splat(left[row]) * load(right, lane))
