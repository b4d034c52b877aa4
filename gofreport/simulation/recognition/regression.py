"""Finds the terms of a logistic regression on attributes by regressing the bare fit on them all."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.special import chdtri, expit, logit

from gofreport.core.arrays import Floats
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.families.logit import Logit
from gofreport.results import Recognised
from gofreport.simulation.recognition.estimator import Estimator
from gofreport.simulation.recognition.evidence import LEVEL, Evidence

MOST_LEVELS, MOST_COLUMNS = 20, 150
STEPS = 10


def regression_estimators(evidence: Evidence) -> Iterator[Estimator]:
    network, terms = evidence.network, _needed(evidence.sample)
    if not terms:
        return
    options: dict[str, Any] = {
        kind: "+".join(name for of, name in terms if of == kind) for kind, _ in terms
    }

    def estimate(other: Network) -> EdgeOdds:
        odds = Logit(**options).fit(other, np.random.default_rng(0)).odds
        assert odds
        return odds

    names = sorted({name for _, name in terms})
    yield Estimator(
        Recognised(estimator="regression", attributes=names),
        f"a logistic regression on {', '.join(names)}",
        1 + sum(terms.values()),
        estimate(network),
        estimate,
        declares={"fitted": {"edges"}, "related": {f"mixing:{name}" for name in names}},
    )


def _terms(evidence: Evidence) -> dict[tuple[str, str], Floats]:
    """The columns of each option of `logit`, with each attribute that suits it."""
    tails, heads, terms = evidence.tails, evidence.heads, {}
    for name, values in evidence.network.attributes.items():
        if "+" in name or name != name.strip():  # `logit` cannot name it
            continue
        levels, codes = np.unique(values, return_inverse=True)
        with suppress(ValueError):
            numbers = np.array(values, float)
            if np.isfinite(numbers).all() and np.ptp(numbers):
                terms["absdiff", name] = abs(numbers[tails] - numbers[heads])[:, None]
                terms["absdiff", name] /= np.ptp(numbers)
        if len(levels) <= MOST_LEVELS:
            dummies = np.eye(len(levels))[codes, 1:]
            terms["factor", name] = dummies[tails] + dummies[heads]
        matched = (codes[tails] == codes[heads]) & (levels != "")[codes[tails]]
        terms["match", name] = 1.0 * matched[:, None]
    return {term: columns for term, columns in terms.items() if columns.any()}


def _needed(evidence: Evidence) -> dict[tuple[str, str], int]:
    """The terms that cannot be dropped, each with its width; none if all together fall short."""
    terms, means = _terms(evidence), evidence.means
    widths = {term: columns.shape[1] for term, columns in terms.items()}
    if not 0 < sum(widths.values()) <= MOST_COLUMNS:
        return {}
    design = np.column_stack([np.ones(len(means)), *terms.values()])
    log_odds = logit((means + means.mean()).clip(1e-6, 2 - 1e-6) / 2)
    for _ in range(STEPS):
        chances = expit(log_odds)
        weights = chances * (1 - chances)
        curvature = (design.T * weights) @ design
        target = design.T @ (weights * log_odds + means - chances)
        log_odds = (design @ np.linalg.lstsq(curvature, target, rcond=1e-12)[0]).clip(-30, 30)
    if np.sum((means - expit(log_odds)) ** 2) > 2 * evidence.noise.sum() + 1e-4 * weights @ weights:
        return {}

    owners = np.repeat(np.arange(len(terms) + 1), [1, *widths.values()])

    def explained(kept: list[int]) -> float:
        used = np.isin(owners, kept)
        solved = np.linalg.lstsq(curvature[np.ix_(used, used)], target[used], rcond=1e-12)[0]
        return float(target[used] @ solved)

    kept = list(range(len(terms) + 1))
    precision = evidence.draws or min(weights.mean() / evidence.noise.mean(), 1e6)
    for number, (term, width) in enumerate(list(widths.items()), 1):
        others = [each for each in kept if each != number]
        if precision * (explained(kept) - explained(others)) < chdtri(width, LEVEL):
            kept = others
            del widths[term]
    return widths
