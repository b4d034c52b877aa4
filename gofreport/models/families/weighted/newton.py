"""Newton's method for a log mean and a dispersion, with normal priors or without."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.models.families.weighted.design import Design, System
from gofreport.models.families.weighted.responses import AmountRows, CountRows, Slopes

MAX_STEPS, MAX_HALVINGS = 100, 40
LONGEST_STEP = 4.0  # in a parameter, where the likelihood is nearly linear
NUDGE = 0.004  # in the log dispersion, for its derivatives
SETTLED, ACCEPTABLE = 1.0, 0.05  # nats that a step promises
ACCURACY = 1e-2  # of a step


class Point(NamedTuple):
    parameters: Floats
    log_dispersion: float
    precisions: Floats | None = None  # of the priors
    converged: bool = True
    tilt: Floats | float = 0.0  # noise that is added to the score


@dataclass(frozen=True, eq=False)
class Newton:
    design: Design
    rows: CountRows | AmountRows

    def slopes(self, point: Point) -> Slopes:
        return self.rows.slopes(self.design.times(point.parameters), point.log_dispersion)

    def maximum(self, point: Point, tolerance: float, groups: Ints | None = None) -> Point:
        """With priors, the dispersion allows for what the mean takes up (Cox and Reid 1987).

        With `groups`, each group's precision is learnt too (MacKay 1992). A parameter in group 0
        keeps its own.
        """
        design, bounds, reach, move = self.design, self.rows.bounds, 1.0, 0.0
        here, disperses = self.slopes(point), not np.any(point.tilt)
        for _ in range(MAX_STEPS):
            ridge = np.zeros(design.size) if point.precisions is None else point.precisions
            gradient = design.sums(here.scores) + point.tilt - ridge * point.parameters
            damping = abs(gradient) / LONGEST_STEP
            damping[: design.width] = 0
            system = design.system(np.maximum(here.information, 0), ridge + damping)
            step = system.solve(gradient, ACCURACY)
            gain = float(gradient @ step) / 2
            if gain > max(SETTLED, tolerance):
                point, here = self._searched(point, here, step, ridge)
                continue
            if groups is not None:
                point, change = _with_precisions(point, step, system.known, groups)
                gain += change
            if bounds and disperses:
                slope, curvature, drift = self._along_dispersion(point, here, step, system)
                # The curvature leaves out the adjustment's, so a move may overshoot.
                reach = abs(move) / 2 if slope * move < 0 else min(1.5 * reach, 1.0)
                wanted = point.log_dispersion + slope / max(curvature, abs(slope) / reach, 1e-12)
                move = min(max(wanted, bounds[0]), bounds[1]) - point.log_dispersion
                gain += abs(slope * move) / 2
                step += move * drift
                point = point._replace(log_dispersion=point.log_dispersion + move)
            if gain < tolerance and abs(step).max() < LONGEST_STEP:
                return point._replace(parameters=point.parameters + step, converged=True)
            point, here = self._searched(point, self.slopes(point) if move else here, step, ridge)
        return point._replace(converged=gain < ACCEPTABLE)

    def drawn(self, point: Point, rng: Generator) -> Point:
        """Nearly from the posterior, and with its skew: the maximum once the score has noise."""
        assert point.precisions is not None
        information = self.slopes(point).information.clip(0)
        noise = self.design.sums(self.rows.noise(information, point.log_dispersion, rng))
        noise += rng.normal(0, np.sqrt(point.precisions))
        return self.maximum(point._replace(tilt=noise), ACCEPTABLE)

    def uncertainty(self, point: Point) -> float:
        """The posterior variance of a typical row's log mean."""
        assert point.precisions is not None
        weights = self.slopes(point).information.clip(0)
        known = self.design.level_sums(weights)[self.design.width :]
        free = np.sum(known / (known + point.precisions[self.design.width :]))
        return float(free / (weights.sum() + 1e-12))

    def by_dispersion(self, point: Point, here: Slopes) -> tuple[float, float, Floats]:
        """The slope and the information in the log dispersion, and the slopes of the scores."""
        logs = self.design.times(point.parameters)
        low, high = (self.rows.slopes(logs, point.log_dispersion + by) for by in (-NUDGE, NUDGE))
        return (
            (high.value - low.value) / (2 * NUDGE),
            (2 * here.value - high.value - low.value) / NUDGE**2,
            (high.scores - low.scores) / (2 * NUDGE),
        )

    def _along_dispersion(
        self, point: Point, here: Slopes, step: Floats, system: System
    ) -> tuple[float, float, Floats]:
        """The profile's slope and information, and how the parameters follow the dispersion."""
        slope, curvature, scores = self.by_dispersion(point, here)
        pulls = self.design.sums(scores)
        drift = system.solve(pulls, ACCURACY)
        if (priors := point.precisions) is not None:

            def volume(weights: Floats, known: Floats) -> float:
                width = self.design.width
                levels = np.log((known + priors)[width:]).sum()
                return (levels + width * math.log(weights.sum() + 1)) / 2

            ahead = Point(point.parameters + NUDGE * drift, point.log_dispersion + NUDGE)
            weights = np.maximum(self.slopes(ahead).information, 0)
            later = volume(weights, self.design.level_sums(weights))
            slope -= (later - volume(system.weights, system.known)) / NUDGE
        return slope + float(pulls @ step), curvature - float(pulls @ drift), drift

    def _searched(
        self, point: Point, here: Slopes, step: Floats, ridge: Floats
    ) -> tuple[Point, Slopes]:
        def worth(point: Point, slopes: Slopes) -> float:
            pulls = point.tilt - ridge * point.parameters / 2
            return slopes.value + float(pulls @ point.parameters)

        before = worth(point, here)
        # Large counts make a likelihood the small difference of large sums.
        rounding = 1e-12 * (abs(before) + 100 * here.information.sum())
        for halvings in range(MAX_HALVINGS):
            moved = point._replace(parameters=point.parameters + step / 2**halvings)
            if worth(moved, there := self.slopes(moved)) >= before - rounding:
                return moved, there
        return point, here


def _with_precisions(
    point: Point, step: Floats, known: Floats, groups: Ints
) -> tuple[Point, float]:
    """Also gives the nats that the change is worth."""
    assert point.precisions is not None
    free = known / (known + point.precisions + 1e-300)
    # Half an effect of the size of an estimate's noise keeps the variance from 0.
    noise = np.bincount(groups, known > 0) / (np.bincount(groups, known) + 1)
    squares = np.bincount(groups, (point.parameters + step) ** 2) + np.minimum(noise + 1e-12, 1) / 2
    learnt = ((np.bincount(groups, free) + 0.5) / squares)[groups]
    precisions = np.where(groups > 0, learnt, point.precisions)
    changes = free * np.log(precisions / point.precisions)
    return point._replace(precisions=precisions), float(changes @ changes) / 4
