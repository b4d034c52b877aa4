"""A rising map from forecasts to probabilities, and what it gains on pairs that it did not see.

The log-odds are a broken line in the forecast's log-odds. With one piece that is Platt's scaling.
Isotonic regression would give some pairs probability 0, and so an infinite loss.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import special

from gofreport.core.arrays import Floats
from gofreport.core.errors import InputError
from gofreport.prediction.scored import LARGEST_LOG_ODDS, Scored, log_losses, standard_error, totals
from gofreport.readers import untracked
from gofreport.results import Recalibration, Scale

FOLDS, BINS, MOST_PIECES = 5, 256, 8
FEWEST = 10  # of each outcome
SAMPLE = 20_000  # of the forecasts, which places the bins


@dataclass(frozen=True, eq=False)
class _Axis:
    """Puts forecasts where a straight line is a fair first guess."""

    scale: Scale
    low: float = -np.inf  # in place of the infinite
    high: float = np.inf
    centre: float = 0
    spread: float = 1

    @classmethod
    def of(cls, values: Floats, scale: Scale) -> "_Axis":
        places = special.logit(values) if scale == "probability" else values
        finite = places[np.isfinite(places)]
        if not len(finite):
            return cls(scale, -1, 1)
        centre = float(np.median(finite[:: 1 + len(finite) // SAMPLE]))
        gaps = abs(finite[finite != centre] - centre)
        spread = float(np.median(gaps[:: 1 + len(gaps) // SAMPLE])) if len(gaps) else 1.0
        return cls(scale, finite.min() - spread, finite.max() + spread, centre, spread)

    def __call__(self, values: Floats) -> Floats:
        places = special.logit(values) if self.scale == "probability" else values
        places = np.nan_to_num(places, nan=np.nan, neginf=self.low, posinf=self.high)
        if self.scale != "score":
            return places
        return np.arcsinh((places - self.centre) / (2 * self.spread))


@dataclass(frozen=True, eq=False)
class Recalibrated:
    """Call it with forecasts like those that were checked, for their probabilities."""

    axis: _Axis
    knots: Floats
    log_odds: Floats  # at the knots, the outer two of which are far out

    def __call__(self, scores: ArrayLike) -> Floats:
        values = np.asarray(untracked(scores), np.float64)
        if self.axis.scale == "probability" and ((values < 0) | (values > 1)).any():
            raise InputError("The forecasts were probabilities, so give numbers from 0 to 1.")
        return self.at(self.axis(values))

    def at(self, places: Floats) -> Floats:
        log_odds = np.interp(places, self.knots, self.log_odds)
        return special.expit(log_odds.clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS))

    def times_odds(self, factor: float) -> "Recalibrated":
        return replace(self, log_odds=self.log_odds + np.log(factor))


def recalibrate(
    scored: Scored, scale: Scale, rng: Generator
) -> tuple[Recalibrated, Floats] | tuple[None, None]:
    """The map, and each pair's probability from a map that was fitted without it."""
    outcomes = scored.outcomes
    if min(outcomes.sum(), (~outcomes).sum()) < FEWEST:
        return None, None
    values = scored.probabilities if scored.scores is None else scored.scores
    axis = _Axis.of(values, scale)
    places = axis(values)
    # Narrow both in pairs and along the axis, since a sparse network's edges are in the tail.
    cuts = np.quantile(places[:: 1 + len(places) // SAMPLE], np.linspace(0, 1, BINS // 2))
    cuts = np.unique([*cuts, *np.linspace(places.min(), places.max(), BINS // 2)])
    bins, fold = np.searchsorted(cuts, places), rng.integers(FOLDS, size=len(places))
    centres = totals(bins, places, len(cuts)) / np.maximum(np.bincount(bins, None, len(cuts)), 1)
    # Sampled non-edges count as one each on average, or their noise would swamp the edges.
    stands_for = scored.weights[~outcomes].mean()
    cells = (2 * fold + outcomes) * len(cuts) + bins
    counts = totals(cells, scored.weights, 2 * FOLDS * len(cuts)).reshape(FOLDS, 2, -1)
    counts[:, 0] /= stands_for

    def fitted(others: Floats, edges: Floats) -> Recalibrated:
        return Recalibrated(axis, *_broken_line(centres, edges, others)).times_odds(1 / stands_for)

    whole, crossed = counts.sum(axis=0), np.empty(len(places))
    for part in range(FOLDS):
        members = np.flatnonzero(fold == part)
        crossed[members] = fitted(*(whole - counts[part]).clip(0)).at(places[members])
    return fitted(*whole), crossed


def gain(scored: Scored, crossed: Floats, has_loss: bool) -> Recalibration:
    after = log_losses(scored.outcomes, crossed)
    saved = scored.losses - after
    return Recalibration(
        log_loss=scored.mean(after),
        gain=scored.mean(saved) if has_loss else None,
        standard_error=standard_error(scored, saved) if has_loss else None,
    )


def _broken_line(places: Floats, edges: Floats, others: Floats) -> tuple[Floats, Floats]:
    """Knots, and the log-odds there. A piece that would fall is made flat."""
    used = edges + others > 0
    places, edges, others = places[used], edges[used], others[used]
    linked, unlinked = edges.sum(), others.sum()
    pieces = int(np.clip(round(min(linked, unlinked) ** (1 / 3) / 2.5), 1, MOST_PIECES))
    balanced = (edges / max(linked, 1) + others / max(unlinked, 1)).cumsum()
    inner = places[np.searchsorted(balanced, balanced[-1] * np.arange(1, pieces) / pieces)]
    reach = 10 * (np.ptp(places) or 1)
    inner = np.unique(inner[(inner > places[0]) & (inner < places[-1])])
    knots = np.array([places[0] - reach, *inner, places[-1] + reach])
    # Platt's targets keep the line finite where the outcomes are separated.
    targets = edges * (linked + 1) / (linked + 2) + others / (unlinked + 2)
    ramps = np.clip(np.append(places, knots)[:, None], knots[:-1], knots[1:])
    ramps -= np.average(ramps[: len(places)], axis=0, weights=edges + others)
    design = np.column_stack([np.ones(len(ramps)), ramps / reach * 10])
    while True:
        line = logistic_line(design[: len(places)], targets, edges + others)
        if (line[1:] >= 0).all():
            return knots, design[len(places) :] @ line
        design = np.delete(design, 1 + line[1:].argmin(), axis=1)


def logistic_line(design: Floats, successes: Floats, trials: Floats) -> Floats:
    """By Newton's method, with steps halved until they help."""

    def loss(line: Floats) -> float:
        return float(trials @ np.logaddexp(0, design @ line) - successes @ (design @ line))

    line = np.zeros(design.shape[1])
    line[0] = special.logit(successes.sum() / trials.sum())
    for _ in range(50):
        chances = special.expit(design @ line)
        slope = design.T @ (successes - trials * chances)
        curvature = (design.T * (trials * chances * (1 - chances))) @ design
        step, before = np.linalg.lstsq(curvature, slope, rcond=1e-12)[0], loss(line)
        if slope @ step < 1e-9:
            break
        while loss(line + step) > before:
            step /= 2
        line = line + step
    return line
