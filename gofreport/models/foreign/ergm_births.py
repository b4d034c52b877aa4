"""A birth-and-death process on the ties of an ERGM.

Each tie is offered death at rate 1. An absent tie is offered birth at a rate that follows its odds:
its own rate, more for each partner that its ends share, and more if it would return a tie. Offers
are accepted by the Metropolis rule, so the process is reversible, and the model is its law.
"""

from typing import NamedTuple

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import RandomState, below, inlined, kernel, uniform

# The rows of a table. Each gives what one node, tie or pair adds to a statistic, by a count.
TAIL_DEGREE, HEAD_DEGREE = 0, 1
CLOSED, CYCLIC = 2, 3  # a tie, by the two-paths from its tail to its head, and by those back
TAIL_PATHS, HEAD_PATHS = 4, 5  # a pair, by its two-paths; they differ between two sides only
RETURNED = 6  # a pair, by whether it is mutual
ROWS = 7

OUT, IN = 0, 1


class Graph(NamedTuple):
    """An undirected tie is held as two arcs."""

    directed: bool
    linked: Ints
    paths: Ints  # two-paths from each node to each
    degrees: Ints  # OUT or IN × nodes
    neighbours: Ints  # OUT or IN × nodes × places

    @classmethod
    def empty(cls, size: int, directed: bool) -> "Graph":
        shapes = (size, size), (size, size), (2, size), (2, size, size)
        return cls(directed, *(np.zeros(shape, np.int16) for shape in shapes))


class Process(NamedTuple):
    pairs: Ints  # rows of tail and head
    places: Ints  # of each two nodes among the pairs
    log_odds: Floats  # of each pair, from the terms that ignore the other pairs
    table: Floats  # the other terms, weighted and summed
    rates: Floats  # of each pair's own births
    bounds: Floats  # their running sum
    guide: Ints  # where to start looking in `bounds`, for each equal share of the sum
    closing: float  # births offered for each tie, to pairs with a shared partner
    returning: float  # and to its reverse
    counts_paths: bool  # a two-path matters even if no tie closes it
    keeps_count: bool  # every death comes with a birth


@kernel
def changes(graph: Graph, tables: Floats, pairs: Ints, toggling: bool) -> Floats:
    """What each pair's tie adds to each table's statistic. `toggling` then flips it."""
    found = np.empty((len(pairs), len(tables)))
    for place in range(len(pairs)):
        tail, head = pairs[place, 0], pairs[place, 1]
        for index in range(len(tables)):
            found[place, index] = _change(graph, tables[index], tail, head, True)
        if toggling:
            _toggle(graph, tail, head)
    return found


@kernel(_nrt=False)
def advance(
    state: RandomState, graph: Graph, process: Process, ties: Ints, count: int, time: float
) -> int:
    """Moves the first `count` rows of `ties` on, and gives their new count. It stops if full.

    Each state is held for its mean time, which gives it the same share as a random time would.
    """
    while count < len(ties):
        total = count * (1 + process.closing + process.returning) + process.bounds[-1]
        time -= 1 / total
        if time < 0:
            break
        place = below(state, count) if process.keeps_count else int(uniform(state) * total)
        tail, head, lost, lost_rate = -1, -1, 0.0, 1.0
        if place < count:
            tail, head = ties[place, 0], ties[place, 1]
            lost, lost_rate = _odds_and_rate(graph, process, tail, head)
            if not process.keeps_count and uniform(state) * np.exp(lost) >= lost_rate:
                continue
            _toggle(graph, tail, head)
            count -= 1
            ties[place, 0], ties[place, 1] = ties[count, 0], ties[count, 1]
            if not process.keeps_count:
                continue
        one, other = _offer(state, graph, process, ties, count)
        if one != other and not graph.linked[one, other]:
            gained, rate = _odds_and_rate(graph, process, one, other)
            if uniform(state) * rate < np.exp(gained - lost) * lost_rate:
                tail, head = one, other
        if tail >= 0:
            _toggle(graph, tail, head)
            ties[count, 0], ties[count, 1] = tail, head
            count += 1
    return count


@inlined
def _offer(
    state: RandomState, graph: Graph, process: Process, ties: Ints, count: int
) -> tuple[int, int]:
    """Two nodes, in proportion to their rate of births. They may be one, or tied already."""
    own = process.bounds[-1]
    point = uniform(state) * (own + count * (process.closing + process.returning))
    if point < own or not count:
        place = process.guide[int(point / own * (len(process.guide) - 1))]
        while process.bounds[place] < point:
            place += 1
        return process.pairs[place, 0], process.pairs[place, 1]
    place = below(state, count)
    if point < own + count * process.returning:
        return ties[place, 1], ties[place, 0]
    end = below(state, 2)
    partner = ties[place, 1 - end]
    sent = graph.degrees[OUT, partner]
    slot = below(state, sent + graph.degrees[IN, partner])
    way, slot = (OUT, slot) if slot < sent else (IN, slot - sent)
    return ties[place, end], int(graph.neighbours[way, partner, slot])


@inlined
def _odds_and_rate(graph: Graph, process: Process, tail: int, head: int) -> tuple[float, float]:
    """A tie's log-odds, and the rate of its births. Neither depends on whether it is there."""
    linked, degrees, place = graph.linked, graph.degrees, process.places[tail, head]
    shared = 0.0
    if process.closing and (graph.directed or graph.paths[tail, head]):
        for way in range(1 + graph.directed):
            for slot in range(degrees[way, tail]):
                partner = graph.neighbours[way, tail, slot]
                arcs = linked[head, partner] + linked[partner, head]
                shared += arcs / (degrees[OUT, partner] + degrees[IN, partner])
    rate = process.rates[place] + process.returning * linked[head, tail]
    rate += process.closing * shared / (1 + graph.directed)
    change = _change(graph, process.table, tail, head, process.counts_paths or shared > 0)
    return process.log_odds[place] + change, rate


@inlined
def _change(graph: Graph, table: Floats, tail: int, head: int, by_paths: bool) -> float:
    linked, paths, degrees = graph.linked, graph.paths, graph.degrees
    own = linked[tail, head]
    total = table[CLOSED, paths[tail, head]] + table[CYCLIC, paths[head, tail]]
    total += table[RETURNED, linked[head, tail]]
    total += _step(table, TAIL_DEGREE, degrees[OUT, tail] - own)
    total += _step(table, HEAD_DEGREE, degrees[IN, head] - own)
    # The tie makes two-paths from its tail onward, and then from behind to its head.
    for way in range(2 * by_paths):
        middle = head if way == OUT else tail
        for slot in range(degrees[way, middle]):
            far = np.int64(graph.neighbours[way, middle, slot])
            start, end = (tail, far) if way == OUT else (far, head)
            if start != end:
                count = paths[start, end] - own
                total += _step(table, TAIL_PATHS + way, count)
                total += _step(table, CLOSED, count) * linked[start, end]
                total += _step(table, CYCLIC, count) * linked[end, start]
    return float(total)


@inlined
def _step(table: Floats, row: int, count: int) -> float:
    return float(table[row, count + 1] - table[row, count])


@inlined
def _toggle(graph: Graph, tail: int, head: int) -> None:
    degrees, neighbours = graph.degrees, graph.neighbours
    sign = 1 - 2 * graph.linked[tail, head]
    for _ in range(1 if graph.directed else 2):
        graph.linked[tail, head] += sign
        for slot in range(degrees[OUT, head]):
            graph.paths[tail, neighbours[OUT, head, slot]] += sign
        for slot in range(degrees[IN, tail]):
            graph.paths[neighbours[IN, tail, slot], head] += sign
        for way in range(2):
            node, other = (tail, head) if way == OUT else (head, tail)
            last = degrees[way, node]
            degrees[way, node] += sign
            if sign > 0:
                neighbours[way, node, last] = other
                continue
            slot = 0
            while neighbours[way, node, slot] != other:
                slot += 1
            neighbours[way, node, slot] = neighbours[way, node, last - 1]
        tail, head = head, tail
