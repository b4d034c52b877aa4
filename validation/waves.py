"""Three waves with settings drawn at random: false alarms, power, and what is suggested."""

import zlib
from dataclasses import dataclass
from functools import partial

import networkx as nx
import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq
from scipy.special import expit

import gofreport
from gofreport.core.arrays import Bools, Floats
from validation.study import each, markdown

KINDS = "undirected", "directed", "bipartite"
MOST_FALSE_ALARMS, LEAST_POWER = 0.08, 0.85


@dataclass(frozen=True)
class Row:
    truth: str
    model: str
    node_effects: bool = False
    closure: bool = False
    lacks: str | None = None  # the mechanism that should be suggested first
    kinds: tuple[str, ...] = KINDS
    replicates: int = 99
    least_power: float = LEAST_POWER


ROWS = [
    Row("Two rates", "memory:er"),
    Row("Node effects on forming and on keeping", "memory:beta", node_effects=True),
    Row("Two rates", "er", lacks="memory"),
    Row("Node effects on forming and on keeping", "beta", node_effects=True, lacks="memory"),
    Row("New ties close triangles", "memory:er", False, True, "closure", KINDS[:2], 999),
    Row("The same, with node effects", "memory:beta", True, True, "closure", KINDS[:2], 999),
    Row("New ties close four-cycles", "memory:er", False, True, "closure", KINDS[2:], 399, 0),
    Row("The same, with node effects", "memory:beta", True, True, "closure", KINDS[2:], 399, 0),
]


def draw(row: Row, rng: Generator) -> list[nx.Graph]:
    kind, size = row.kinds[rng.integers(len(row.kinds))], round(30 * 5 ** rng.random())
    nodes, degree = np.arange(size), rng.uniform(2, 8)
    side = nodes >= size * rng.uniform(0.3, 0.7)
    pairs = nodes[:, None] != nodes if kind == "directed" else nodes[:, None] < nodes
    if kind == "bipartite":
        pairs &= side[:, None] != side
    edges = degree * size / (1 if kind == "directed" else 2)
    spread, strength = rng.uniform(0.3, 1) * row.node_effects, rng.uniform(1, 2) * row.closure

    def effects() -> Floats:
        sending, receiving = rng.normal(0, spread, (2, size))
        return sending[:, None] + (receiving if kind == "directed" else sending)

    forming, keeping, absent = effects(), effects(), rng.choice([0, rng.uniform(0, 0.2)])
    linked, waves = _flips(forming, pairs, edges, rng), []
    for _ in range(3):
        present = rng.random(size) >= absent
        waves.append(_graph(linked, kind, side, present))
        keep = rng.uniform(0.45, 0.85)
        paths = _paths(linked & np.outer(present, present), kind)
        closing = forming + strength * np.log2(1 + paths)
        new = _flips(closing, pairs & ~linked, (1 - keep) * edges, rng)
        linked = new | _flips(keeping, linked, keep * linked.sum(), rng)
    return waves


def _flips(log_odds: Floats, among: Bools, expected: float, rng: Generator) -> Bools:
    level = brentq(lambda x: expit(log_odds[among] + x).sum() - expected, -60, 60)
    return among & (rng.random(among.shape) < expit(log_odds + level))


def _paths(linked: Bools, kind: str) -> Floats:
    steps = 1.0 * (linked if kind == "directed" else linked | linked.T)
    return np.linalg.matrix_power(steps, 3 if kind == "bipartite" else 2)


def _graph(linked: Bools, kind: str, side: Bools, present: Bools) -> nx.Graph:
    graph = nx.DiGraph() if kind == "directed" else nx.Graph()
    for node, column in enumerate(side.tolist()):
        graph.add_node(node, **({"bipartite": int(column)} if kind == "bipartite" else {}))
    graph.add_edges_from(np.argwhere(linked).tolist())
    return graph.subgraph(np.flatnonzero(present).tolist()).copy()


def trial(row: Row, first: int, index: int) -> tuple[bool, list[str]]:
    """Whether the model is rejected, and the mechanisms that are suggested."""
    rng = np.random.default_rng([zlib.crc32(repr(row).encode()), first + index])
    waves = gofreport.Waves(draw(row, rng))
    report = gofreport.check(waves, row.model, row.replicates, first + index, cv="none", jobs=1)
    result = report.results.models[0]
    return result.verdict == "rejected", [each.mechanism for each in result.suggestions]


def table(count: int) -> str:
    return markdown(
        [
            "Truth",
            "Checked as",
            "Series",
            "Replicates",
            "Rejected %",
            "The lack named first %",
            "Other terms %",
        ],
        [_line(row, count * len(row.kinds) // 10 if row.lacks else count) for row in ROWS],
    )


def _line(row: Row, count: int) -> list[object]:
    rejected, suggested = zip(*each(partial(trial, row, 0), count), strict=True)
    rate = np.mean(rejected)
    missed = rate < row.least_power if row.lacks else rate > MOST_FALSE_ALARMS
    named = np.mean([own[:1] == [row.lacks] for own in suggested])
    others = np.mean([bool(set(own) - {row.lacks}) for own in suggested])
    return [
        row.truth,
        f"`{row.model}`",
        count,
        row.replicates,
        f"{100 * rate:.1f}" + ", **misses its target**" * bool(missed),
        f"{100 * named:.0f}" if row.lacks else "",
        f"{100 * others:.0f}",
    ]
