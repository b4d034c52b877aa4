"""A design of a few dense columns and of up to three factors, solved by conjugate gradients."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gofreport.core.arrays import Bools, Floats, Ints, cached
from gofreport.core.kernels import inlined, kernel

MAX_ROUNDS = 500


@dataclass(frozen=True, eq=False)
class Design:
    """The parameters are the columns' and then the factors' levels."""

    columns: Floats  # one row a term
    places: Ints  # one row a factor: the parameter that each observation adds
    size: int

    @property
    def width(self) -> int:
        return len(self.columns)

    @cached
    def _is_constant(self) -> Bools:
        return (self.columns == 1).all(axis=1)

    def times(self, parameters: Floats) -> Floats:
        values = np.empty(self.columns.shape[1])
        _times(self.columns, self.places, parameters, values)
        return values

    def sums(self, values: Floats) -> Floats:
        """The transpose's product."""
        sums = self.level_sums(values)
        sums[: self.width] = self.columns @ values
        return sums

    def level_sums(self, values: Floats) -> Floats:
        sums = np.zeros(self.size)
        _level_sums(self.places, values, sums)
        return sums

    def take(self, rows: Ints) -> "Design":
        return Design(self.columns.take(rows, 1), self.places.take(rows, 1), self.size)

    def system(self, weights: Floats, ridge: Floats) -> "System":
        width, known = self.width, self.level_sums(weights)
        ridge = ridge + 1e-11 * abs(known) + 1e-12
        borders = np.empty((width, self.size))
        for term, column in enumerate(self.columns):
            if self._is_constant[term]:
                borders[term], borders[term, :width] = known, self.columns @ weights
            else:
                borders[term] = self.sums(weights * column)
        corner = borders[:, :width] + np.diag(ridge[:width])
        if width == 1:
            corner = 1 / corner
        else:
            scales = np.outer(*[abs(corner.diagonal()) ** -0.5] * 2)
            corner = np.linalg.inv(corner * scales + 1e-11 * np.eye(width)) * scales
        return System(self.places, weights, borders, ridge, corner, known)

    def reduced(self, weights: Floats, pulls: Floats) -> Floats:
        """What the factors take from the products of these weighted columns."""
        factors = Design(self.columns[:0], self.places, self.size)
        system = factors.system(weights, np.zeros(self.size))
        system = system._replace(known=self.level_sums(abs(weights)))  # some may be negative
        sums = np.array([self.level_sums(each) for each in pulls])
        return sums @ np.array([system.solve(each, 1e-9) for each in sums]).T


class System(NamedTuple):
    """X′ diag(weights) X + diag(ridge)."""

    places: Ints
    weights: Floats
    borders: Floats  # the columns' rows of the first part
    ridge: Floats
    corner: Floats  # the inverse of the columns' own block
    known: Floats  # the weight of each level

    def solve(self, target: Floats, accuracy: float) -> Floats:
        scratch = np.zeros((4, len(target)))
        _solve(*self, target.copy(), accuracy, scratch)
        return scratch[0]


@inlined
def _levels_of(places: Ints, row: int, given: Floats) -> float:
    """The factors are written out, since so short a loop costs more than its work."""
    value = given[np.uint32(places[0, row])] if len(places) else 0.0
    if len(places) > 1:
        value += given[np.uint32(places[1, row])]
    if len(places) > 2:
        value += given[np.uint32(places[2, row])]
    return value


@kernel(_nrt=False)
def _times(columns: Floats, places: Ints, parameters: Floats, values: Floats) -> None:
    for row in range(len(values)):
        values[row] = parameters[0] * columns[0, row] + _levels_of(places, row, parameters)
    for term in range(1, len(columns)):
        for row in range(len(values)):
            values[row] += parameters[term] * columns[term, row]


@inlined
def _spread(places: Ints, weights: Floats, given: Floats, plain: bool, sums: Floats) -> None:
    """Adds each row's weight to its levels, times their `given` values unless it is `plain`.

    The first factor comes in runs, which are summed in a register.
    """
    last, run = np.uint32(0), 0.0
    for row in range(len(weights) if len(places) else 0):
        value = weights[row] if plain else weights[row] * _levels_of(places, row, given)
        if np.uint32(places[0, row]) != last:
            sums[last] += run
            last, run = np.uint32(places[0, row]), 0.0
        run += value
        if len(places) > 1:
            sums[np.uint32(places[1, row])] += value
        if len(places) > 2:
            sums[np.uint32(places[2, row])] += value
    sums[last] += run


@kernel(_nrt=False)
def _level_sums(places: Ints, values: Floats, sums: Floats) -> None:
    _spread(places, values, sums, True, sums)


@kernel(_nrt=False)
def _solve(
    places: Ints,
    weights: Floats,
    borders: Floats,
    ridge: Floats,
    corner: Floats,
    known: Floats,
    left: Floats,
    accuracy: float,
    scratch: Floats,
) -> None:
    """Preconditioned by `corner` for the columns, and by the diagonal for the levels."""
    solution, eased, direction, pushed = scratch[0], scratch[1], scratch[2], scratch[3]
    size, width, goal, before = len(left), len(corner), 0.0, np.inf
    for done in range(MAX_ROUNDS):
        error = curvature = 0.0
        for place in range(size):
            eased[place] = 0.0 if place < width else left[place] / (known[place] + ridge[place])
            for other in range(width if place < width else 0):
                eased[place] += corner[place, other] * left[other]
            error += eased[place] * left[place]
        goal = goal if done else accuracy**2 * error + 1e-16
        if not error > goal:
            break
        for place in range(size):
            direction[place] = eased[place] + error / before * direction[place]
            pushed[place] = ridge[place] * direction[place]
        for term in range(width):
            for place in range(size):
                pushed[term] += borders[term, place] * direction[place]
                if place >= width:
                    pushed[place] += borders[term, place] * direction[term]
        _spread(places, weights, direction, False, pushed)
        for place in range(size):
            curvature += direction[place] * pushed[place]
        if not curvature > 0:
            break
        for place in range(size):
            solution[place] += error / curvature * direction[place]
            left[place] -= error / curvature * pushed[place]
        before = error
