"""A design of a few dense columns and of factors, solved by conjugate gradients."""

from dataclasses import dataclass

import numpy as np

from gofreport.core.arrays import Floats, Ints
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

    def times(self, parameters: Floats) -> Floats:
        values = parameters[: self.width] @ self.columns
        for places in self.places:
            values += parameters.take(places)
        return values

    def sums(self, values: Floats) -> Floats:
        """The transpose's product."""
        sums = self.level_sums(values)
        sums[: self.width] = self.columns @ values
        return sums

    def level_sums(self, values: Floats) -> Floats:
        return _level_sums(self.places, values, self.size)

    def solve(self, weights: Floats, ridge: Floats, targets: Floats, accuracy: float) -> Floats:
        """Each row of `targets`, times the inverse of X′ diag(weights) X + diag(ridge)."""
        width, diagonal = self.width, self.level_sums(abs(weights))
        ridge = ridge + 1e-11 * diagonal + 1e-12
        corner = (self.columns * weights) @ self.columns.T + np.diag(ridge[:width])
        scales = np.outer(*[abs(corner.diagonal()) ** -0.5] * 2)
        corner = np.linalg.inv(corner * scales + 1e-11 * np.eye(width)) * scales
        system = self.columns, self.places, weights, ridge, corner, 1 / (diagonal + ridge)
        return np.array([_solve(*system, target, accuracy) for target in targets])

    def reduced(self, weights: Floats, pulls: Floats) -> Floats:
        """What the factors take from the products of these weighted columns."""
        factors = Design(self.columns[:0], self.places, self.size)
        sums = np.array([self.level_sums(each) for each in pulls])
        return sums @ factors.solve(weights, np.zeros(self.size), sums, 1e-9).T


@kernel
def _level_sums(places: Ints, values: Floats, size: int) -> Floats:
    sums = np.zeros(size)
    for factor in range(len(places)):
        for row in range(len(values)):
            sums[np.uint32(places[factor, row])] += values[row]
    return sums


@inlined
def _push(columns: Floats, places: Ints, weights: Floats, given: Floats, sums: Floats) -> None:
    for row in range(len(weights)):
        value = 0.0
        for term in range(len(columns)):
            value += columns[term, row] * given[term]
        for factor in range(len(places)):
            value += given[np.uint32(places[factor, row])]
        value *= weights[row]
        for term in range(len(columns)):
            sums[term] += columns[term, row] * value
        for factor in range(len(places)):
            sums[np.uint32(places[factor, row])] += value


@kernel
def _solve(
    columns: Floats,
    places: Ints,
    weights: Floats,
    ridge: Floats,
    corner: Floats,
    inverses: Floats,
    target: Floats,
    accuracy: float,
) -> Floats:
    """Preconditioned by `corner` for the columns, and by `inverses` for the levels."""
    size, left = len(target), target.copy()
    solution, eased, direction, pushed = np.zeros((4, size))
    goal, before = 0.0, np.inf
    for done in range(MAX_ROUNDS):
        error = curvature = 0.0
        for place in range(size):
            eased[place] = 0.0 if place < len(corner) else inverses[place] * left[place]
            for other in range(len(corner) if place < len(corner) else 0):
                eased[place] += corner[place, other] * left[other]
            error += eased[place] * left[place]
        goal = goal if done else accuracy**2 * error + 1e-16
        if not error > goal:
            break
        for place in range(size):
            direction[place] = eased[place] + error / before * direction[place]
            pushed[place] = ridge[place] * direction[place]
        _push(columns, places, weights, direction, pushed)
        for place in range(size):
            curvature += direction[place] * pushed[place]
        if not curvature > 0:
            break
        for place in range(size):
            solution[place] += error / curvature * direction[place]
            left[place] -= error / curvature * pushed[place]
        before = error
    return solution
