"""What every reference distribution gives: replicates, curves to compare, and cautions."""

from collections.abc import Set
from dataclasses import dataclass
from typing import ClassVar

from gofreport.core.arrays import Floats
from gofreport.core.odds import EdgeOdds
from gofreport.models.protocol import Fitter
from gofreport.results import Kept, Reference
from gofreport.simulation import fit_detection
from gofreport.simulation.measurement import DRAWS_A_REFIT, Measured
from gofreport.simulation.replicates import Replicates

BY_DEGREES = frozenset({"edges", "degrees"})


@dataclass(frozen=True)
class Cautions:
    """How far a test against this reference can be trusted."""

    only_gross: bool = False  # the fitting could itself cause a milder misfit
    doubtful: bool = False  # conditioning hides a mild misfit in the number of edges
    weak: str | None = None  # why "not rejected" would be weak evidence
    fitted_to: tuple[str, ...] = (
        "degrees",
    )  # or "strengths", or both: what `only_gross` is owed to


@dataclass(frozen=True)
class Compared:
    curves: dict[str, Floats]  # row 0 is the observed network's
    fitted: Set[str]  # these stay out of the test
    reason: str


@dataclass(frozen=True)
class ReferenceDistribution:
    kind: ClassVar[Reference]
    # The replicates are of the very parameters that were given, so a bad fit counts against them.
    tests_parameters: ClassVar[bool]

    replicates: Replicates
    odds: EdgeOdds | None  # from which residuals are taken
    fitted: Set[str]
    reason: str  # whole sentences: how the replicates are drawn, and why
    cautions: Cautions = Cautions()
    centring: Fitter | None = None  # each network is set against draws from this fit to it
    keeps: tuple[Kept, ...] = ()
    centring_draws: int = DRAWS_A_REFIT
    parts: tuple["ReferenceDistribution | str", ...] = ()  # of a series; or why a part has none

    def compare(self, measured: Measured) -> Compared:
        """A statistic that is said to be fitted and is missed is tested like any other."""
        fitted = self.fitted - fit_detection.missed(self.fitted, measured.curves)
        return Compared(measured.centred(), fitted, self.reason)
