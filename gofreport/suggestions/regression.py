"""Logistic regression on a few columns, with the model's log-odds as the offset."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import kernel
from gofreport.core.network import Network
from gofreport.results.suggestions import Form, Mechanism
from gofreport.suggestions.sample import Sample
from gofreport.suggestions.term import Gain, Setting, Term

MAX_STEPS, LONGEST_STEP = 40, 3.0
TOLERANCE = 1e-4  # nats
RIDGE = 1e-3  # keeps a coefficient finite where its pairs are all edges, or none is
CENTRING_SWEEPS = 4


@dataclass(frozen=True)
class Entries:
    """Each row has `values` in one column of a block of `width`."""

    values: Floats | float
    columns: Ints | int = 0
    width: int = 1
    joined: bool = False  # in the same block as the entries before


Design: TypeAlias = Callable[[Ints, Ints], Sequence[Entries]]


def pair_term(
    setting: Setting, mechanism: Mechanism, covariate: str, designs: dict[Form, Design]
) -> Term:
    """A term whose columns do not depend on the edges."""

    def design(tails: Ints, heads: Ints) -> list[Entries]:
        return [entries for each in designs.values() for entries in each(tails, heads)]

    def fit(sample: Sample) -> Gain:
        blocks = design(sample.tails, sample.heads)
        if setting.has_degrees and len(blocks) == 1 == blocks[0].width:
            blocks = [Entries(_beyond_node_effects(sample, blocks[0].values))]
        return regress(sample, blocks)

    return Term(mechanism, fit, partial(_sums, design), covariate, tuple(designs))


def _sums(design: Design, network: Network) -> Floats:
    columns, values, width = _laid_out(design(*network.edges), network.edge_count)
    return np.bincount(columns.ravel(), values.ravel(), width)[1:].astype(float)


def _beyond_node_effects(sample: Sample, column: Floats | float) -> Floats:
    """Node effects would be fitted again, and would then give back what they took of a column."""
    values, totals = column + np.zeros(len(sample.tails)), sample.by_role(sample.variances) + 1e-12
    for _ in range(CENTRING_SWEEPS):
        values -= sample.variances @ values / sample.variances.sum()
        means = sample.by_role(sample.variances * values) / totals
        values -= means[sample.ends[0]] + means[sample.ends[1]]
    return values


def _laid_out(blocks: Sequence[Entries], rows: int) -> tuple[Ints, Floats, int]:
    """Column 0 is the intercept."""
    columns, values = np.zeros((len(blocks), rows), np.int32), np.empty((len(blocks), rows))
    width = 1
    for place, block in enumerate(blocks):
        width += 0 if block.joined else block.width
        columns[place], values[place] = width - block.width + block.columns, block.values
    return columns, values, width


def levelled(sample: Sample) -> Sample:
    """With the intercept fitted again, so that no term is credited with mending the density."""
    return replace(sample, log_odds=sample.log_odds + regress(sample, []).change)


def added(sample: Sample, gain: Gain) -> Sample:
    return levelled(
        replace(
            sample,
            log_odds=sample.log_odds + gain.change,
            dependence=sample.dependence + gain.dependence,
            returned=sample.returned + gain.returned,
            has_effects=sample.has_effects or gain.nodes is not None,
            earlier=sample.earlier if gain.own is None else (*sample.earlier, gain.own),
        )
    )


def regress(sample: Sample, blocks: Sequence[Entries]) -> Gain:
    """Newton's method. The sign is that of the first column's coefficient."""
    columns, values, width = _laid_out([*blocks, *map(Entries, sample.earlier)], len(sample.tails))
    rows = partial(_derivatives, columns, values, sample.log_odds, sample.weights, sample.edges)
    point, ridge = np.zeros(width), RIDGE * np.eye(width)
    start, gradient, curvature, change = rows(point)
    others = [0, *range(width - len(sample.earlier), width)]
    parameters = _rank(curvature) - _rank(curvature[np.ix_(others, others)])
    best, share = start, 1.0
    for _ in range(MAX_STEPS):
        step = np.linalg.solve(curvature + ridge, gradient - RIDGE * point)
        if share * gradient @ step < TOLERANCE:
            break
        trial = point + share * step / max(abs(step).max() / LONGEST_STEP, 1)
        found = rows(trial)
        if found[0] > best:
            point, share, (best, gradient, curvature, change) = trial, 1.0, found
        else:
            share /= 4
    own = (point[columns[: len(blocks)]] * values[: len(blocks)]).sum(axis=0)
    sign = -1 if blocks and point[1] < 0 else 1
    return Gain((best - start) / sample.dispersion, parameters, change, own, sign)


def _rank(curvature: Floats) -> int:
    scale = np.sqrt(curvature.diagonal()) + 1e-150
    return int(np.linalg.matrix_rank(curvature / np.outer(scale, scale), 1e-7, hermitian=True))


def regress_on_others(sample: Sample, changes: Floats, order: float) -> Gain:
    """On a change statistic. `order` edges see each configuration, so they share its gain."""
    gain = regress(sample, [Entries(changes)])
    assert gain.own is not None
    # The share of the edges that the term accounts for, and that therefore repeat other edges.
    share = max(1 - float(np.exp(-gain.own[: sample.edges]).mean()), 0)
    return replace(gain, nats=gain.nats / order, dependence=share)


@kernel
def _derivatives(
    columns: Ints, values: Floats, offset: Floats, weights: Floats, edges: int, point: Floats
) -> tuple[float, Floats, Floats, Floats]:
    """The log-likelihood, its gradient and curvature, and the change in each row's log-odds."""
    gradient, curvature = np.zeros(len(point)), np.zeros((len(point), len(point)))
    total, changes = 0.0, np.empty(len(offset))
    for row in range(len(offset)):
        change = point[0]
        for entry in range(len(columns)):
            change += point[columns[entry, row]] * values[entry, row]
        changes[row] = change
        log_odds = min(offset[row] + change, 300.0)
        odds = np.exp(log_odds)
        chance = odds / (1 + odds)
        total += (row < edges) * log_odds - weights[row] * np.log(1 + odds)
        error, variance = (row < edges) - weights[row] * chance, weights[row] * chance / (1 + odds)
        gradient[0] += error
        curvature[0, 0] += variance
        for entry in range(len(columns)):
            column, value = columns[entry, row], values[entry, row]
            gradient[column] += error * value
            curvature[0, column] += variance * value
            for other in range(len(columns)):
                curvature[column, columns[other, row]] += variance * value * values[other, row]
    for column in range(len(point)):
        curvature[column, 0] = curvature[0, column]
    return total, gradient, curvature, changes
