"""Verdicts on weights: the user's true samplers, and models that are wrong in the weights alone."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

import gofreport
from gofreport import Network
from gofreport.core.arrays import Floats, Ints
from gofreport.results import ModelResult
from validation.study import each, markdown

NODES = 60
MOST_FALSE_ALARMS, LEAST_POWER = 0.08, 0.85

Law = Callable[[Floats, Generator], Floats]


def poisson(means: Floats, rng: Generator) -> Floats:
    return 1.0 * rng.poisson(means)


def overdispersed(means: Floats, rng: Generator) -> Floats:
    """Negative binomial, with a variance of twice the mean."""
    return poisson(rng.gamma(means), rng)


def amounts(means: Floats, rng: Generator) -> Floats:
    return (rng.random(len(means)) < 0.25) * means * rng.lognormal(0, 1, len(means))


def signed(means: Floats, rng: Generator) -> Floats:
    return (rng.random(len(means)) < 0.25) * means * rng.normal(0.5, 1, len(means))


@dataclass(frozen=True)
class World:
    empty: Network
    tails: Ints  # of the observed pairs
    heads: Ints
    means: Floats
    law: Law
    spec: str  # the built-in Poisson model that has these means

    def draw(self, rng: Generator) -> Network:
        return self.empty.with_edges(self.tails, self.heads, self.law(self.means, rng))


def world(
    rng: Generator, law: Law, levels: tuple[float, float], effects: bool, groups: bool
) -> World:
    kind, group = int(rng.integers(3)), rng.integers(rng.integers(2, 5), size=NODES)
    empty = Network.build(
        [f"{node:02}" for node in range(NODES)],
        [],
        [],
        directed=kind == 1,
        is_row=np.arange(NODES) < rng.integers(20, 41) if kind == 2 else None,
        attributes={"group": [f"g{each}" for each in group]},
        missing=np.nonzero(rng.random((NODES, NODES)) < rng.choice([0, 0.05])),  # type: ignore[arg-type]
    )
    tails, heads = empty.pairs()
    sender, receiver = rng.normal(0, effects * rng.uniform(0.3, 1), (2, NODES))
    logs = sender[tails] + (receiver if empty.directed else sender)[heads]
    means = np.exp(logs + groups * rng.uniform(0.5, 1.5) * (group[tails] == group[heads]))
    means *= np.exp(rng.uniform(*np.log(levels))) / means.mean()
    family = [["er:", "sbm:by=group,"], ["beta:", "dcsbm:by=group,"]][effects][groups]
    return World(empty, tails, heads, means, law, f"{family}weights=poisson")


def specified(truth: World, _: Network) -> Any:
    return truth.draw


def scaled(factor: float, truth: World, _: Network) -> Any:
    def sample(rng: Generator) -> Network:
        drawn = truth.draw(rng)
        return drawn.with_edges(*drawn.edges, factor * drawn.edge_weights)

    return sample


def to_total(truth: World, observed: Network) -> Any:
    mean = truth.means.sum() * (0.25 * np.exp(0.5) if truth.law is amounts else 1)
    return replace(truth, means=truth.means * observed.total_weight / mean).draw


def to_strengths(truth: World, observed: Network) -> Any:
    """Poisson means, by iterative proportional fitting."""
    tails, heads, means = truth.tails, truth.heads, np.ones(len(truth.means))
    for _ in range(100):
        sent, received = (np.bincount(end, means, NODES) + 1e-300 for end in (tails, heads))
        if not observed.directed:
            sent = received = sent + received
        means *= np.sqrt((observed.out_strengths / sent)[tails])
        means *= np.sqrt((observed.in_strengths / received)[heads])
    return replace(truth, means=means, law=poisson).draw


def to_logs(_: World, observed: Network) -> Any:
    """Node effects in the log weights of the observed ties, by least squares."""
    (tails, heads), logs, nodes = observed.edges, np.log(observed.edge_weights), np.eye(2 * NODES)
    design = nodes[tails] + nodes[heads + NODES * observed.directed]
    effects, _squares, rank, _values = np.linalg.lstsq(design, logs)
    centres = design @ effects
    deviation = np.sqrt(np.square(logs - centres).sum() / (len(logs) - rank))
    return lambda rng: observed.with_edges(tails, heads, rng.lognormal(centres, deviation))


def built_in(truth: World, _: Network) -> Any:
    return truth.spec


def shuffled(truth: World, _: Network) -> Any:
    def sample(rng: Generator) -> Network:
        drawn = truth.draw(rng)
        return drawn.with_edges(*drawn.edges, rng.permutation(drawn.edge_weights))

    return sample


def shuffled_in_place(_: World, observed: Network) -> Any:
    return lambda rng: observed.with_edges(*observed.edges, rng.permutation(observed.edge_weights))


@dataclass(frozen=True)
class Row:
    truth: str
    checked_as: str
    laws: tuple[Law, ...]
    model: Callable[[World, Network], Any]
    structures: tuple[tuple[bool, bool], ...]  # whether there are node effects, and groups
    is_true: bool = False
    levels: tuple[float, float] = (0.2, 20)  # of the mean weight of a pair


ANY_LAW, COUNTS = (poisson, overdispersed, amounts, signed), (poisson, overdispersed)
EFFECTS = ((True, False),)
SOME = (*EFFECTS, (False, True), (True, True))
ANY = (*SOME, (False, False))
TWICE = "Counts with twice Poisson's variance"
SHUFFLED = "its own sampler, with the weights shuffled among the ties"

ROWS = [
    Row("Any law", "its own sampler", ANY_LAW, specified, ANY, True),
    Row("Counts or amounts", "a sampler fitted to the total", ANY_LAW[:3], to_total, ANY, True),
    Row("Poisson", "a sampler fitted to the strengths", (poisson,), to_strengths, EFFECTS, True),
    Row("Amounts", "a sampler fitted to the log weights", (amounts,), to_logs, EFFECTS, True),
    Row(TWICE, "the built-in Poisson family", (overdispersed,), built_in, ANY),
    Row(
        TWICE, "a Poisson sampler fitted to the strengths", (overdispersed,), to_strengths, EFFECTS
    ),
    Row("Counts, 1 to 20 a pair", SHUFFLED, COUNTS, shuffled, SOME, levels=(1, 20)),
    Row("Counts, 0.2 to 1 a pair", SHUFFLED, COUNTS, shuffled, SOME, levels=(0.2, 1)),
    Row("Amounts or signed weights", SHUFFLED, (amounts, signed), shuffled, SOME),
    Row("Any law", "the observed weights, shuffled", ANY_LAW, shuffled_in_place, SOME),
    Row("Any law", "its own sampler, times 1.5", ANY_LAW, partial(scaled, 1.5), ANY),
]


def checked(row: Row, index: int) -> ModelResult:
    rng = np.random.default_rng([zlib.crc32(f"{row.truth}{row.checked_as}".encode()), index])
    structure = row.structures[rng.integers(len(row.structures))]
    truth = world(rng, row.laws[rng.integers(len(row.laws))], row.levels, *structure)
    observed, options = truth.draw(rng), {"cv": "none", "spectral_fit": False, "progress": False}
    model = row.model(truth, observed)
    replicates = 99 if row.is_true else 999 if row.model in (shuffled, shuffled_in_place) else 199
    report = gofreport.check(observed, model, replicates, index, jobs=1, **options)  # type: ignore[arg-type]
    return report.results.models[0]


def line(row: Row, most: int) -> list[object]:
    count = most if row.is_true else most // 2
    verdicts = each(lambda index: checked(row, index).verdict, count)
    rejected, unsure = (verdicts.count(which) / count for which in ("rejected", "inconclusive"))
    met = rejected <= MOST_FALSE_ALARMS if row.is_true else rejected >= LEAST_POWER
    shown = f"{100 * rejected:.1f}" + ", **misses its target**" * (not met)
    kind = "true" if row.is_true else "wrong"
    return [row.truth, row.checked_as, kind, count, shown, f"{100 * unsure:.0f}"]


def table(most: int) -> str:
    header = ["Truth", "Checked as", "Model", "Networks", "Rejected %", "Inconclusive %"]
    return markdown(header, [line(row, most) for row in ROWS])
