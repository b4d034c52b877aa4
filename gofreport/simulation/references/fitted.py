"""The fitted reference: draws from the model as given."""

from gofreport.models.protocol import Fit
from gofreport.simulation.references.distribution import (
    Cautions,
    ReferenceDistribution,
)
from gofreport.simulation.replicates import Replicates

_WEAK = Cautions(
    weak="If these parameters were fitted to this network, “not rejected” is weak evidence: the "
    "test does not allow for the fitting."
)


class Fitted(ReferenceDistribution):
    kind, tests_parameters = "fitted", True

    @classmethod
    def posterior(cls, fit: Fit, replicates: Replicates) -> "Fitted":
        reason = "Replicates were drawn from the posterior predictive distribution."
        return cls(replicates, fit.margins, fit.fitted, reason, _WEAK)

    @classmethod
    def as_given(cls, fit: Fit, replicates: Replicates, missed: str | None = None) -> "Fitted":
        why = f"since they miss the observed {missed}" if missed else "as was asked"
        reason = (
            f"Replicates were drawn from the model as given, {why}. The verdict is about these "
            "exact parameters."
        )
        return cls(replicates, fit.margins, frozenset() if missed else fit.fitted, reason, _WEAK)
