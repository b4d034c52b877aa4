"""Draws from an ERGM with no call to its tool, whose chain spends most proposals on hopeless pairs.

It serves only where it gives the tool's own change statistics, for every pair of the network.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.kernels import random_state
from gofreport.models.foreign import ergm_births as births
from gofreport.models.foreign.ergm_births import Graph, Process
from gofreport.models.foreign.ergm_chain import CERTAIN
from gofreport.models.foreign.ergm_tables import excess_degrees, table_of
from gofreport.models.foreign.source import pairs_for_tool

if TYPE_CHECKING:
    from gofreport.models.foreign.ergm import Ergm

CLOSING, RETURNING = 1.5, 0.5
LEAST_RATE = 1e-300  # so that a forbidden tie can still die
_SCALINGS = 8


@dataclass(frozen=True, eq=False)
class DirectChain:
    """Nodes are in the tool's numbering."""

    directed: bool
    process: Process
    start: Ints  # the observed edges
    is_missing: Bools  # by pair
    rows: Floats  # the tool's `changes`
    dependent: Bools  # by statistic
    tables: Floats  # of those
    observed: Floats

    @classmethod
    def of(cls, model: "Ergm", dependent: Bools, held: Floats) -> "DirectChain | None":
        """`held` has the log-odds by which a constraint holds each pair, or 0."""
        network, rows, names = model.network, model.changes, model.statistics
        size, directed, weights = network.size, network.directed, model.weights
        if rows is None or model.series or model.method == "Bayes" or not network.edge_count:
            return None
        if set(model.joint_constraints) - {"bd", "edges"} or not all(abs(weights[dependent]) < 1e6):
            return None
        found = [table_of(name, names, size, directed) for name in compress(names, dependent)]
        excess = np.zeros((births.ROWS, size + 1))
        if "bd" in model.joint_constraints:
            found.append(excess_degrees(model.written_constraints, size, directed))
        if any(table is None for table in found):
            return None
        tables = np.reshape(np.array(found, float), (-1, *excess.shape))
        if "bd" in model.joint_constraints:
            tables, excess = tables[:-1], tables[-1]

        def oriented(pairs: Ints | Floats) -> Ints:
            ends = np.array(pairs, np.int64, order="C")
            is_turned = network.sides[network.order[ends[:, 0]]] > 0
            ends[is_turned] = ends[is_turned, ::-1]
            return ends

        pairs = oriented(rows[:, :2])
        start, missing = map(oriented, pairs_for_tool(network, network.order))
        graph = _graph_of(start, size, directed)
        if excess[[[births.TAIL_DEGREE], [births.HEAD_DEGREE]], graph.degrees].any():
            return None
        # No two statistics' errors cancel in this sum. A name may give its decay to six digits.
        mix = np.log(np.arange(len(tables)) + np.pi)
        ours = births.changes(graph, np.tensordot(mix[None], tables, 1), pairs, False)[:, 0]
        if not np.allclose(ours, rows[:, 2:][:, dependent] @ mix, rtol=1e-5, atol=1e-5):
            return None

        log_odds = rows[:, 2:] @ np.where(dependent, 0, weights.clip(-CERTAIN, CERTAIN))
        table = np.tensordot(weights[dependent], tables, 1)
        process = _process(
            pairs,
            np.where(held != 0, held, log_odds),
            table - CERTAIN * excess,
            len(start),
            directed,
            network.bipartite,
            "edges" in model.joint_constraints,
        )
        is_missing = np.zeros(len(pairs), bool)
        is_missing[process.places[*missing.T]] = True
        return cls(directed, process, start, is_missing, rows, dependent, tables, model.observed)

    def walk(
        self, strides: Sequence[int], most_edges: int, rng: Generator
    ) -> tuple[list[Ints], Floats]:
        process, count, state = self.process, len(self.start), random_state(rng)
        graph, seen = _graph_of(self.start, len(process.places), self.directed), []
        ties = np.resize(self.start, (most_edges + 1, 2))
        offers = count * (1 + process.closing + process.returning) + process.bounds[-1]
        for stride in strides:
            count = births.advance(state, graph, process, ties, count, stride / offers)
            now = ties[:count]
            seen.append(now[~self.is_missing[process.places[*now.T]]])
            if count > most_edges:
                break
        empty = Graph.empty(len(process.places), self.directed)
        totals = np.array([self._totals(empty, edges) for edges in [self.start, *seen]])
        return seen, totals[1:] + (self.observed - totals[0])

    def _totals(self, empty: Graph, edges: Ints) -> Floats:
        """The statistics, less those of a network with no edges."""
        totals = self.rows[self.process.places[*edges.T], 2:].sum(axis=0)
        totals[self.dependent] = births.changes(empty, self.tables, edges, True).sum(axis=0)
        births.changes(empty, self.tables[:0], edges, True)
        return totals


def _graph_of(edges: Ints, size: int, directed: bool) -> Graph:
    graph = Graph.empty(size, directed)
    births.changes(graph, np.empty((0, 0, 0)), edges, True)
    return graph


def _process(
    pairs: Ints,
    log_odds: Floats,
    table: Floats,
    edges: int,
    directed: bool,
    bipartite: bool,
    keeps_count: bool,
) -> Process:
    """Any rates give the same law. These offer as many births as deaths, where they are likely."""
    places = np.zeros((table.shape[1] - 1,) * 2, np.int32)
    places[*pairs.T] = np.arange(len(pairs))
    rates = expit(log_odds) + LEAST_RATE
    for _ in range(_SCALINGS):
        rates = (rates * (edges / rates.sum())).clip(LEAST_RATE, 1)
    bounds = rates.cumsum()
    guide = np.searchsorted(bounds, np.linspace(0, bounds[-1], len(bounds) + 1))
    closes = np.ptp(table[[births.CLOSED, births.CYCLIC]], axis=1).any() and not bipartite
    return Process(
        pairs,
        places if directed else places + places.T,
        log_odds,
        table,
        rates,
        bounds,
        guide,
        CLOSING * bool(closes),
        RETURNING * bool(table[births.RETURNED, 1] > 0),
        bool(table[[births.TAIL_PATHS, births.HEAD_PATHS]].any()),
        keeps_count,
    )
