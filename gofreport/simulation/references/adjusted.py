"""The adjusted reference: takes out of each curve what the fitted statistics explain."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats
from gofreport.core.network import Network
from gofreport.models.abilities import Sampler
from gofreport.models.conditional import keeping_degrees
from gofreport.models.protocol import Fit
from gofreport.simulation.fit_detection import MATCHED, MISSED, as_level, distance
from gofreport.simulation.measurement import Measured
from gofreport.simulation.references.distribution import (
    BY_DEGREES,
    Cautions,
    Compared,
    ReferenceDistribution,
)
from gofreport.simulation.replicates import Replicates
from gofreport.statistics.impossible import IMPOSSIBLE_PAIRS

REPLICATES_A_COVARIATE = 8
MOST_LEVERAGE = 0.5
TOTAL = "total_weight"
_SHUFFLED = {TOTAL, "weights", "weight_tail"}


class Adjusted(ReferenceDistribution):
    kind, tests_parameters = "adjusted", True

    @classmethod
    def of(
        cls,
        fit: Fit,
        replicates: Replicates,
        follows_degrees: bool,
        follows_strengths: bool = False,
        doubtful: bool = False,
    ) -> "Adjusted":
        if not (follows_degrees or follows_strengths):
            return cls(replicates, fit.margins, fit.fitted, "")

        # Stands in for refitting: it takes out what the degrees explain.
        def rewiring(network: Network, rng: Generator) -> Fit:
            sample = keeping_degrees(network).start(rng)[0]
            if network.weighted:
                sample = partial(_with_shuffled_weights, network, sample)
            return Fit("rewiring", sample=sample, odds=fit.margins)

        followed = ["degrees"] * follows_degrees + ["strengths"] * follows_strengths
        what, own = " and ".join(followed), "its own" + " degrees" * follows_strengths
        cure = (
            f"each network was first compared with rewirings that keep {own}. That allows"
            if follows_degrees
            else "strengths are not tested. That allows"
        )
        reason = (
            f" The replicates follow the {what} more closely than chance allows, so {cure} for "
            "only part of the fitting, so only a gross misfit rejects."
        )
        weak = (
            "“Not rejected” is weak evidence here: the replicates vary more than a network fitted "
            f"to its own {what} can. Pass a function that refits the model."
        )
        cautions = Cautions(True, doubtful, weak, tuple(followed))
        fitted = fit.fitted | {"strengths"} if follows_strengths else fit.fitted
        centring = rewiring if follows_degrees else None
        return cls(replicates, fit.margins, fitted, reason, cautions, centring)

    def compare(self, measured: Measured) -> Compared:
        # Shuffling leaves these as they are, so it would take out all of any misfit.
        centres = {name: x for name, x in measured.centres.items() if name not in _SHUFFLED}
        plain = super().compare(replace(measured, centres=centres) if self.centring else measured)
        fitted, off = plain.fitted, distance(measured.edges)
        if off <= MATCHED:
            fitted |= {"edges"}
        # A valued ERGM need not fit the edges, and to adjust for them would hide that it does not.
        covariates = (
            {}
            if off > MISSED and _SHUFFLED & plain.curves.keys()
            else {"the number of edges": measured.edges[:, None]}
        )
        totals = measured.curves.get(TOTAL)
        if totals is not None and distance(level := as_level(totals)[:, 0]) <= MATCHED:
            fitted |= {TOTAL}
            covariates["the total weight"] = level[:, None]
        known = sorted(fitted & measured.curves.keys() - {"edges", TOTAL})
        covariates |= {name: measured.curves[name] for name in known}
        allowed = " and ".join(covariates)
        if terms := measured.terms:
            allowed = "the model's own terms"
            covariates[allowed] = np.vstack([list(terms.observed.values()), terms.drawn])
        by_degrees = self.cautions.only_gross and "degrees" in self.cautions.fitted_to
        if by_degrees or (measured.degrees == measured.degrees[0]).all():
            fitted |= BY_DEGREES
        if not covariates:
            return Compared(plain.curves, fitted, "The model is not refitted." + self.reason)
        basis = _basis(list(covariates.values()))
        raw = {"edges", TOTAL, IMPOSSIBLE_PAIRS.name, *known}
        curves = {
            name: measured.curves[name] if name in raw else _residuals(curve, basis)
            for name, curve in plain.curves.items()
        }
        reason = (
            f"The model is not refitted, so statistics are adjusted by regression for {allowed}."
        )
        return Compared(curves, fitted, reason + self.reason)


def _with_shuffled_weights(network: Network, sample: Sampler, rng: Generator) -> Network:
    drawn = sample(rng)
    return drawn.with_edges(*drawn.edges, rng.permutation(network.edge_weights))


def _basis(covariates: Sequence[Floats]) -> Floats:
    """Orthonormal columns, so few that the regression swallows no network's residuals."""
    columns = np.hstack(covariates)
    columns = columns[:, np.isfinite(columns).all(axis=0)]
    columns = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(columns, axis=0)
    columns = columns[:, lengths > 1e-8] / lengths[lengths > 1e-8]
    columns = columns[:, (columns**2).max(axis=0) <= MOST_LEVERAGE]
    if not columns.size:
        return columns
    basis, strengths, _ = np.linalg.svd(columns, full_matrices=False)
    leverage = np.cumsum(basis**2, axis=1).max(axis=0)
    usable = (strengths > 1e-8 * strengths[0]) & (leverage <= MOST_LEVERAGE)
    return basis[:, usable][:, : len(basis) // REPLICATES_A_COVARIATE]


def _residuals(curves: Floats, basis: Floats) -> Floats:
    """Each curve as it would be with the observed network's covariates."""
    with np.errstate(invalid="ignore"):
        return curves - (basis - basis[0]) @ np.nan_to_num(basis.T @ (curves - curves[0]))
