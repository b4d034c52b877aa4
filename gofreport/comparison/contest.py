"""What every way of comparing models works from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.models.abilities import Likelihood
from gofreport.models.protocol import Fit, Fitter
from gofreport.prediction import Plan, Scored
from gofreport.results import Cell, ModelResult, Outcome
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers

OTHER_PAIRS = "The models differ in which pairs can be ties."
UNKNOWN_MEASURE = "Its likelihood of the weights is not known to be on the others' scale."


@dataclass(frozen=True)
class Entrant:
    result: ModelResult
    fit: Fit | None = None  # None if it failed
    scored: Scored | None = None

    @property
    def name(self) -> str:
        return self.result.name

    @property
    def fixed_pairs(self) -> bytes:
        """Equal for models that leave the same pairs free."""
        return self.fit.fixed_pairs.keys.tobytes() if self.fit else b""

    @property
    def outcome(self) -> Outcome | None:
        return self.fit.typical.outcome if self.fit else None

    def fitted(self) -> Fit:
        if self.fit is None:
            raise FitError("The model could not be fitted.")
        return self.fit


@dataclass(frozen=True)
class Contest:
    """A method that does not apply to a model raises FitError, whose message fills the cell."""

    network: Network
    entrants: Sequence[Entrant]
    plan: Plan
    streams: Streams
    workers: Workers
    shared: dict[str, Any] = field(default_factory=dict)  # work that two methods use

    def seen_by(self, fit: Fit) -> Network:
        return self.network if fit.weighted else self.network.ties

    def rows(self, measure: Callable[[Fit], list[Cell]], width: int) -> list[list[Cell]]:
        return [
            [Cell(text=each.name), *cells_or_reason(width, lambda e: measure(e.fitted()), each)]
            for each in self.entrants
        ]


def cells_or_reason(width: int, measure: Callable[..., list[Cell]], *arguments: Any) -> list[Cell]:
    try:
        return measure(*arguments)
    except FitError as error:
        return [Cell(reason=str(error))] * width


def refitter(fit: Fit) -> Fitter:
    if fit.quick_refit is None:
        raise FitError("It cannot be refitted many times.")
    return fit.quick_refit


def comparable_likelihood(fit: Fit) -> Likelihood:
    if fit.likelihood is None:
        raise FitError("It has no likelihood with a count of parameters.")
    likelihood = fit.likelihood()
    if likelihood.incomparable:
        raise FitError(likelihood.incomparable)
    if fit.outcome is None:
        raise FitError(UNKNOWN_MEASURE)
    return likelihood
