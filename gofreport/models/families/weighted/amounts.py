"""What the sizes of the weights add to a draw of blocks, beside the ties.

An edge's log weight is normal about a(i) + b(j) + m(r, s), and those have normal priors.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import inlined

LEAST_VARIANCE = 1e-6  # as a share of the log weights'


class Amounts(NamedTuple):
    """The state of the chain. Each of the last five has an entry for senders, and for receivers."""

    logs: Floats  # along `Network.edges`, in units of their deviation; empty if unused
    noise: Floats  # the variance of an edge, and of the table
    table: Floats  # from a role's block to the other's
    variances: Floats  # of the effects; 0 fixes them
    effects: Floats
    normals: Floats  # the next sweep's random numbers
    gaps: Floats  # scratch: the sum of a node's residuals, for each block that it may join

    @classmethod
    def of(cls, logs: Floats, size: int, room: int, ways: int, corrected: bool) -> "Amounts":
        return cls(
            (logs - logs.mean()) / logs.std() if len(logs) else logs,
            np.ones(2),
            np.zeros((2, room, room)),
            np.full(ways, 0.25 * corrected),
            np.zeros((ways, size)),
            np.zeros((ways, size)),
            np.zeros((ways, room)),
        )

    def draw(self, ends: Ints, labels: Ints, rng: Generator) -> None:
        """All but the labels and the effects, which the sweep draws."""
        room, symmetric = self.table.shape[1], len(self.effects) == 1
        blocks = np.sort(labels[ends], axis=0) if symmetric else labels[ends]
        cells = blocks[0] * room + blocks[1]
        left = self.logs - self.effects[0, ends[0]] - self.effects[-1, ends[1]]
        counts = np.bincount(cells, minlength=room * room)
        precisions = counts / self.noise[0] + 1 / self.noise[1]
        means = np.bincount(cells, left, room * room) / self.noise[0] / precisions
        means = rng.normal(means, precisions**-0.5)
        table = means.reshape(room, room)
        table = np.triu(table) + np.triu(table, 1).T if symmetric else table
        self.table[:] = table, table.T
        self.noise[:] = _variance(left - means[cells], rng), _variance(means[counts > 0], rng)
        for way in np.flatnonzero(self.variances):
            tied = np.bincount(ends.ravel() if symmetric else ends[way], minlength=len(labels))
            self.variances[way] = _variance(self.effects[way, tied > 0], rng)
        rng.standard_normal(out=self.normals)


def _variance(values: Floats, rng: Generator) -> float:
    """With a prior that is worth one value."""
    return max(float(values @ values + 0.1) / rng.chisquare(len(values) + 1), LEAST_VARIANCE)


@inlined
def add_edge(own: Amounts, way: int, edge: int, partner: int, label: int, scores: Floats) -> None:
    left = own.logs[edge] - own.effects[len(own.effects) - 1 - way, partner]
    half = 0.5 / own.noise[0]
    for block in range(len(scores)):
        gap = left - own.table[1 - way, label, block]
        own.gaps[way, block] += gap
        scores[block] -= half * gap * gap


@inlined
def integrate_effect(own: Amounts, way: int, edges: int, scores: Floats) -> None:
    share = own.variances[way] / (own.noise[0] + edges * own.variances[way])
    for block in range(len(scores)):
        scores[block] += share * own.gaps[way, block] ** 2 / (2 * own.noise[0])


@inlined
def draw_effect(own: Amounts, way: int, edges: int, node: int, label: int) -> None:
    share = own.variances[way] / (own.noise[0] + edges * own.variances[way])
    spread = math.sqrt(share * own.noise[0])
    own.effects[way, node] = share * own.gaps[way, label] + spread * own.normals[way, node]
    for block in range(own.gaps.shape[1]):
        own.gaps[way, block] = 0
