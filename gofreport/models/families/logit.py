"""Logistic regression of pairs on covariates, with the terms and names of R's ergm."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator
from scipy import sparse

from gofreport.core.arrays import Floats, Ints, cached
from gofreport.core.dyad_odds import DyadOdds
from gofreport.core.errors import FitError, InputError
from gofreport.core.joined import Joined
from gofreport.core.limits import MAX_DENSE_NODES
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import Conditional, Details, Likelihood, LinearDesign, Sampler
from gofreport.models.conditional import keeping_degrees
from gofreport.models.families.family import (
    VANISHING_SHRINKAGE,
    Family,
    design_rows,
    smoothed_density,
)
from gofreport.models.families.logit_likelihood import Arcs, Dyads
from gofreport.models.families.logit_solver import Regression
from gofreport.models.families.logit_terms import KINDS, MAX_ENTRIES, WORKING, Terms, terms_of
from gofreport.models.families.shrinkage import regression_share
from gofreport.models.families.weighted.fits import WeightedModel
from gofreport.models.families.weighted.form import IN_WORDS, TWO_PARTS, Form, Law, check_weights
from gofreport.models.families.weighted.regression import WeightRegression
from gofreport.models.protocol import Fit, PairLaw, Refit
from gofreport.models.runaway import UNKNOWN, absurd, separating
from gofreport.models.weighted_draws import Weighted, given_degrees

QUICK_CELLS = 1000
HARMLESS = 0.02  # the typical error that rounding may leave in a log-odds
TAME = 6  # a coefficient that has not run away, and so is a good start for a shrunk fit
EXACT, NEAR = 1e-10, 1e-3  # nats left before a last step, which squares the error


class Logit(Family, frozen=True):
    """Each option but the last three lists attributes or pair covariates, joined by `+`."""

    name: ClassVar[str] = "logit"
    match: str = ""
    factor: str = ""
    absdiff: str = ""
    mix: str = ""
    cov: str = ""
    ofactor: str = ""
    ifactor: str = ""
    ocov: str = ""
    icov: str = ""
    pair: str = ""
    nodes: Literal["yes", "no"] | None = None
    mutual: Literal["yes", "no"] | None = None
    weights: Law | None = None

    @property
    def shared(self) -> bool:
        """Among the parts of a series. Many small networks' node effects would bias the rest."""
        return self.nodes != "yes" and not self.weighted

    def fit(self, network: Network, rng: Generator) -> Fit:
        by_node, mutual = self.nodes == "yes", self.mutual == "yes"
        if mutual and not network.directed:
            raise InputError(f"`mutual=yes` needs a directed network, and this is {network.kind}.")
        if law := self.weights:
            check_weights(network, law, mutual, brief=False)
        listed = {
            kind: [name.strip() for name in getattr(self, kind).split("+") if name.strip()]
            for kind in KINDS
        }
        parts = ["node attributes"] * any(x for kind, x in listed.items() if kind != "pair")
        parts += ["pair covariates"] * bool(listed["pair"])
        more = ["an effect for each node"] * by_node + ["reciprocity"] * mutual
        link = "log-linear" if law and law not in TWO_PARTS else "logistic"
        link = "logistic and log-linear" if law in TWO_PARTS else link
        description = f"{link} regression of pairs on {' and '.join(parts) or 'a constant'}"
        description += f", with {' and '.join(more)}" * bool(more)

        most = QUICK_CELLS
        for _ in range(2):
            terms = terms_of(network, listed, by_node, most)
            estimate = _Estimate(network.ties, terms, by_node, mutual, description)
            fit, error = _of_weights(network, estimate, law) if law else estimate.whole()
            if error <= HARMLESS:
                return fit
            most = min(MAX_DENSE_NODES, int((MAX_ENTRIES / (len(terms.names) + WORKING)) ** 0.5))
        raise FitError(
            f"`logit` can tell {most:,} kinds of node apart with these terms, and rounding the "
            f"numbers to so few would move a log-odds by about {error:.2g}. Use fewer attributes."
        )


def _of_weights(
    network: Network, ties: "_Estimate", law: Law, brief: bool = False
) -> tuple[Fit, float]:
    """With the typical error that rounded numbers leave, which matters more for large counts."""

    def fit_ties(part: Network) -> Fit:
        return replace(ties, network=part).fit() if brief else whole[0]

    def refit(other: Network, _: Generator) -> Fit:
        return _of_weights(other, ties, law, brief=True)[0]

    whole = ties.whole() if law in TWO_PARTS and not brief else (Fit(""), 0.0)
    model = WeightedModel(network, Form(ties.terms.cells, ties.by_node, ties.terms), law, fit_ties)
    fit = model.fit(f"{ties.description}, for {IN_WORDS[law]}", brief)
    assert isinstance(model.estimator, WeightRegression)
    return replace(fit, refit=Refit(refit)), max(whole[1], model.estimator.rounding)


@dataclass(frozen=True, eq=False)
class _Estimate:
    """Works out no more than is asked of it, since each replicate gets one."""

    network: Network
    terms: Terms
    by_node: bool
    mutual: bool
    description: str
    start: Floats | None = None

    def fit(self) -> Fit:
        fitted = {"edges"} | ({"degrees"} if self.by_node else set())
        return Fit.independent(
            self.description,
            self.network,
            self._law(self.best[0]),
            probabilities=lambda tails, heads: self._shrunk.probabilities(tails, heads),
            conditional=self._conditional() if self.by_node else None,
            refit=Refit(self._refit),
            fitted=fitted | ({"mutual_dyads"} if self.mutual else set()),
            related=self.terms.related,
            likelihood=lambda: self._likelihood,
            design=None if self.mutual else LinearDesign(self._design),
            details=Details(converged=self.best[1]),
        )

    def whole(self) -> tuple[Fit, float]:
        """With its details, and the typical error that rounded numbers leave in a log-odds."""
        terms = self.terms
        error = float(np.linalg.norm(terms.rounding * self.best[0][: len(terms.names)]))
        return replace(self.fit(), details=self.details(error)), error

    @cached
    def best(self) -> tuple[Floats, bool]:
        return self._maximum(VANISHING_SHRINKAGE, self.start, EXACT if self.start is None else NEAR)

    def details(self, rounding: float) -> Details:
        terms, regression, (best, converged) = self.terms, self._regression, self.best
        names = [*terms.names, *["mutual"] * self.mutual]
        scales, (rank, unique) = np.append(terms.scales, 1)[: len(names)], self._identified
        errors = regression.standard_errors(best, rank) / scales
        seen, count = regression.counts.pairs > 0, len(terms.names)
        design, log_odds = terms.columns[:, seen].T, regression.log_odds(best)[0][seen]
        pairs = regression.counts.pairs[seen]
        runaway = absurd(design, best[:count]) | separating(design, log_odds, pairs)
        runaway = np.append(runaway, errors[count:] > UNKNOWN)
        notes = [*terms.notes]
        if not unique.all():
            notes.append("Some terms are collinear, so their coefficients are not unique.")
        if terms.rounding.any():
            notes.append(
                f"For speed, numbers were rounded until {terms.cells.max() + 1:,} kinds of node "
                f"were left. That moves a log-odds by about {rounding:.1g}."
            )
        values = (best[: len(names)] / scales).tolist()
        known = zip(names, errors.tolist(), unique & ~runaway, strict=True)
        return Details(
            {name: value for name, value in zip(names, values, strict=True) if name},
            tuple(notes),
            converged=converged,
            runaway=tuple(compress(names, runaway)),
            standard_errors={name: error for name, error, has_one in known if name and has_one},
            count_terms=self._totals if isinstance(self.network, Joined) else None,
        )

    def _totals(self, network: Network) -> dict[str, float]:
        """The sufficient statistics. One whose name may not be printed has its number."""
        terms, (tails, heads) = self.terms, network.edges
        sums = terms.columns[:, *terms.places(tails, heads)].sum(axis=1) * terms.scales
        totals = {
            name or str(i): x for i, (name, x) in enumerate(zip(terms.names, sums, strict=True))
        }
        return totals | (
            {"mutual": network.has_edges(heads, tails).sum() / 2} if self.mutual else {}
        )

    def _conditional(self) -> Conditional:
        """Plain replicates would add their own noise to that in the node effects."""
        if not self._regression.width:
            return keeping_degrees(self.network)

        def start(rng: Generator) -> tuple[Sampler, None]:
            return given_degrees(self.network, self._law(self.best[0]), rng), None

        def refit(network: Network, rng: Generator) -> Fit:
            own = self._refit(network, rng)
            assert own.law
            return replace(own, sample=given_degrees(network, own.law, rng))

        return Weighted("every degree", start, False, ("degrees",), refit)

    def _refit(self, network: Network, rng: Generator) -> Fit:
        # A fold starts afresh, since these parameters have seen its hidden pairs.
        start = self.best[0] if network.missing is self.network.missing else None
        return replace(self, network=network, start=start).fit()

    @cached
    def _regression(self) -> Regression:
        counts = (Dyads if self.mutual else Arcs).of(self.network, self.terms)
        return Regression(self.terms.columns, counts, self.by_node)

    def _maximum(self, share: float, start: Floats | None, tolerance: float) -> tuple[Floats, bool]:
        plain, density = self._regression, smoothed_density(self.network)
        moved = replace(plain, counts=plain.counts.moved(share, density))
        return moved.maximum(plain.flat(density) if start is None else start, tolerance)

    @cached
    def _identified(self) -> tuple[int, np.ndarray]:
        return self._regression.identified()

    @cached
    def _likelihood(self) -> Likelihood:
        regression, parameters = self._regression, self._identified[0]
        if self.by_node:
            senders, receivers = (int(regression.counts.pairs.any(axis).sum()) for axis in (1, 0))
            parameters += senders + (0 if self.network.kind == "undirected" else receivers - 1)
        return Likelihood(regression.counts.value(*regression.log_odds(self.best[0])), parameters)

    @cached
    def _shrunk(self) -> PairLaw:
        likelihood = self._likelihood
        share = regression_share(self.network, int(likelihood.parameters or 1), likelihood.value)
        near = abs(self.best[0][1:]).max(initial=0) < TAME
        return self._law(self._maximum(share, self.best[0] if near else None, EXACT)[0])

    def _law(self, parameters: Floats) -> PairLaw:
        log_odds, mutual = self._regression.log_odds(parameters)
        table = np.exp(self.terms.table(log_odds, self.network.directed).clip(-300, 35))
        ones = np.ones(self.network.size)
        odds = EdgeOdds(ones, ones, self.terms.cells, table)
        return DyadOdds(odds, float(np.exp(np.clip(mutual, -100, 100)))) if self.mutual else odds

    def _design(self, tails: Ints, heads: Ints) -> sparse.csr_array:
        rows, columns = self.terms.places(tails, heads)
        terms = sparse.csr_array(self.terms.columns[:, rows, columns].T * self.terms.scales)
        if not self.by_node:
            return terms
        ends = np.column_stack([tails, heads + self.network.size * self.network.directed])
        return sparse.csr_array(sparse.hstack([terms, design_rows(ends)]))
