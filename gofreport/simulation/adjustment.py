"""The adjusted reference: takes out of each curve what the fitted statistics explain."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gofreport.arrays import Floats
from gofreport.simulation.references import BY_DEGREES, Choice, as_given, follows_degrees
from gofreport.simulation.replicates import Measured

# The observed value's distance from the replicates' mean, in their standard deviations.
MATCHED = 0.5
MISSED = 3.0

REPLICATES_A_COVARIATE = 8


def adjust(
    measured: Measured, choice: Choice, terms: Floats | None, observed_terms: Mapping[str, float]
) -> tuple[Choice, dict[str, Floats]]:
    """What could be allowed for, and the curves that are then compared."""
    numbers = {name: curve[:, 0] for name, curve in measured.curves.items() if curve.shape[1] == 1}
    numbers["edges"] = measured.edges
    # A claim to have fitted a number that the replicates miss is itself a misfit.
    missed = {name for name, values in numbers.items() if not _distance(values) <= MISSED}
    if "edges" in missed and terms is None:
        return as_given(
            frozenset(), "since they miss the observed number of edges"
        ), measured.curves
    fitted = choice.fitted - missed
    if _distance(measured.edges) <= MATCHED:
        fitted |= {"edges"}
    known = sorted(fitted.intersection(measured.curves) - {"edges"})
    covariates = [measured.edges[:, None], *(measured.curves[name] for name in known)]
    allowed = " and ".join(["the number of edges", *known])
    if terms is not None:
        covariates.append(np.vstack([list(observed_terms.values()), terms]))
        allowed = "the model's own terms"
    reason = (
        f"The model is not refitted, so each statistic is adjusted by regression for {allowed}."
    )
    follows = follows_degrees(measured.degrees)
    if follows or (measured.degrees == measured.degrees[0]).all():
        fitted |= BY_DEGREES
    if follows:
        reason += (
            " The replicates follow the degrees more closely than chance allows, which this "
            "cannot fully allow for, so only a gross misfit rejects."
        )
    basis = _basis(covariates)
    curves = {
        name: curve if name in ("edges", *known) else _residuals(curve, basis)
        for name, curve in measured.curves.items()
    }
    return replace(choice, reason=reason, fitted=fitted, only_gross=follows), curves


def _distance(values: Floats) -> float:
    return abs(values[0] - values[1:].mean()) / (values[1:].std() + 1e-9 * (1 + abs(values[0])))


def _basis(covariates: Sequence[Floats]) -> Floats:
    """Orthonormal columns, few enough that the regression cannot swallow the residuals."""
    columns = np.hstack(covariates)
    columns = columns[:, np.isfinite(columns).all(axis=0)]
    columns = columns - columns.mean(axis=0)
    deviations = columns.std(axis=0)
    columns = columns[:, deviations > 1e-9] / deviations[deviations > 1e-9]
    if not columns.size:
        return columns
    basis, strengths, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, strengths > 1e-8 * strengths[0]][:, : len(basis) // REPLICATES_A_COVARIATE]


def _residuals(curves: Floats, basis: Floats) -> Floats:
    """Each curve as it would be with the observed network's covariates."""
    with np.errstate(invalid="ignore"):
        return curves - (basis - basis[0]) @ np.nan_to_num(basis.T @ (curves - curves[0]))
