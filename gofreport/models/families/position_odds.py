"""The odds of the latent-position model, and draws from them, without a table of all pairs."""

import heapq
import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Bools, Floats, Ints, cached
from gofreport.core.kernels import RandomState, failures, kernel, random_state, uniform
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds, grown

MOST_BLOCKS = 1000
MOST_CELLS, NODES_A_CELL = 48, 32  # of the receivers, in a draw
LOG_ODDS_RANGE = -300, 35


class PositionOdds(EdgeOdds):
    """Odds from two rows a node, each with an effect in column 0 and a position in the rest.

    `odds` and `probabilities` are exact. The terms of an `EdgeOdds` are made when they are first
    read, and beyond `MOST_BLOCKS` nodes they hold positions rounded to that many points.
    """

    def __init__(self, senders: Floats, receivers: Floats) -> None:
        self.senders, self.receivers = senders, receivers

    @classmethod
    def of_state(cls, state: Floats, size: int) -> "PositionOdds":
        return cls(state[:size], state[-size:])

    def log_odds(self, tails: Ints, heads: Ints) -> Floats:
        sent, received = self.senders.T, self.receivers.T
        found = sent[0][tails] + received[0][heads]
        for axis in range(1, len(sent)):
            found += sent[axis][tails] * received[axis][heads]
        return found

    def odds(self, tails: Ints, heads: Ints) -> Floats:
        return np.exp(self.log_odds(tails, heads).clip(*LOG_ODDS_RANGE))

    @property
    def positions(self) -> Floats:
        """Each node's as a sender, and then as a receiver."""
        return np.hstack([self.senders[:, 1:], self.receivers[:, 1:]])

    @property
    def is_rounded(self) -> bool:
        return len(self.senders) > MOST_BLOCKS

    sender = property(lambda self: self._terms.sender)
    receiver = property(lambda self: self._terms.receiver)
    blocks = property(lambda self: self._terms.blocks)
    table = property(lambda self: self._terms.table)

    @cached
    def _terms(self) -> EdgeOdds:
        if not self.is_rounded:
            nodes, ones = np.arange(len(self.senders)), np.ones(len(self.senders))
            return EdgeOdds(ones, ones, nodes, self.odds(nodes[:, None], nodes))
        positions = self.positions
        cells = _cells(positions, MOST_BLOCKS)
        blocks = np.empty(len(positions), np.int64)
        blocks[np.concatenate(cells)] = np.repeat(range(len(cells)), [len(each) for each in cells])
        sent, received = np.hsplit(np.array([positions[each].mean(axis=0) for each in cells]), 2)
        table = np.exp((sent @ received.T).clip(*LOG_ODDS_RANGE))
        return EdgeOdds(np.exp(self.senders[:, 0]), np.exp(self.receivers[:, 0]), blocks, table)


def _cells(points: Floats, count: int) -> list[Ints]:
    """Up to `count` sets of close points. The most scattered is halved, again and again."""

    def cell(rows: Ints) -> tuple[float, int, Ints, Bools]:
        gaps = points[rows] - points[rows].mean(axis=0)
        squares = (gaps * gaps).sum(axis=0)
        return -squares.sum(), rows[0], rows, gaps[:, squares.argmax()] > 0

    heap = [cell(np.arange(len(points)))]
    while len(heap) < count and heap[0][0] < -1e-9:
        _, _, rows, upper = heapq.heappop(heap)
        heapq.heappush(heap, cell(rows[upper]))
        heapq.heappush(heap, cell(rows[~upper]))
    return [rows for _, _, rows, _ in sorted(heap, key=lambda each: each[1])]


@dataclass(frozen=True, eq=False)
class PositionSampler:
    """Exact draws, as by `IndependentSampler`, with a bound for each ball of close receivers."""

    network: Network
    odds: PositionOdds

    def __call__(self, rng: Generator) -> Network:
        network, state = self.network, random_state(rng)
        senders, symmetric = self.odds.senders[: network.rows], network.kind == "undirected"
        order, *layout = self._balls
        if symmetric:
            senders = senders[order]
        tails, heads = _draw(state, symmetric, senders, *layout).reshape(-1, 2).T
        tails, heads = order[tails] if symmetric else tails, order[heads]
        return network.with_edges(tails[tails != heads], heads[tails != heads])

    @cached
    def _balls(self) -> tuple[Ints, Floats, Ints, Floats, Floats]:
        """The receivers by ball and falling effect, their rows, and each ball's start and shape."""
        first = self.network.rows or 0
        effects, points = self.odds.receivers[first:, 0], self.odds.receivers[first:, 1:]
        cells = _cells(points, min(MOST_CELLS, len(points) // NODES_A_CELL))
        order = first + np.concatenate(
            [x[np.argsort(-effects[x].round(6), kind="stable")] for x in cells]
        )
        centres = np.array([points[each].mean(axis=0) for each in cells])
        reaches = [
            np.linalg.norm([points[each] - centre, points[each]], axis=2).max(axis=1)
            for each, centre in zip(cells, centres, strict=True)
        ]
        starts = np.cumsum([0, *map(len, cells)])
        return order, self.odds.receivers[order], starts, centres, np.array(reaches)


@kernel
def _draw(
    state: RandomState,
    symmetric: bool,
    senders: Floats,
    receivers: Floats,
    starts: Ints,
    centres: Floats,
    reaches: Floats,
) -> Ints:
    """The rows of each edge's sender and receiver, in turn.

    `reaches` holds each ball's greatest distance from its centre, and from the origin.
    """
    ends, count, width = np.empty(1024, np.int32), 0, senders.shape[1]
    for tail in range(len(senders)):
        while count + 2 * len(receivers) > len(ends):
            ends = grown(ends)
        square = 0.0
        for axis in range(1, width):
            square += senders[tail, axis] ** 2
        length = math.sqrt(square)
        for ball in range(len(centres)):
            most = length * reaches[ball, 0]
            for axis in range(1, width):
                most += senders[tail, axis] * centres[ball, axis - 1]
            most = senders[tail, 0] + min(most, length * reaches[ball, 1]) + 1e-6
            head = max(starts[ball], tail + 1) if symmetric else starts[ball]
            while head < starts[ball + 1]:
                bound = math.exp(most + receivers[head, 0])
                head += failures(state, -math.log1p(bound))
                if head >= starts[ball + 1]:
                    break
                log_odds = senders[tail, 0] + receivers[head, 0]
                for axis in range(1, width):
                    log_odds += senders[tail, axis] * receivers[head, axis]
                if uniform(state) * (1 + math.exp(-log_odds)) < 1 + 1 / bound:
                    ends[count], ends[count + 1] = tail, head
                    count += 2
                head += 1
    return ends[:count]
