"""From a form and a law to a fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from numpy.random import Generator

from gofreport.core.arrays import cached
from gofreport.core.network import Network
from gofreport.core.weight_law import WeightLaw
from gofreport.models.abilities import Details, Likelihood
from gofreport.models.count_draws import keeping_weight
from gofreport.models.families.weighted.bootstrap import (
    World,
    bootstrap,
    world_of_ties,
    world_of_weights,
)
from gofreport.models.families.weighted.form import TWO_PARTS, Estimator, Form, Law, law_of
from gofreport.models.families.weighted.poisson_rates import PoissonRates
from gofreport.models.families.weighted.regression import WeightRegression
from gofreport.models.protocol import Fit

ALL_TIED = "Every pair has a tie, so the terms bear on the weights alone."


def estimator_of(network: Network, form: Form, law: Law) -> Estimator:
    if law == "poisson" and form.terms is None:
        return PoissonRates(network, form)
    return WeightRegression(network, form, law)


@dataclass(frozen=True, eq=False)
class WeightedModel:
    """`fit_ties` is the binary family, which only a law of two parts needs."""

    network: Network
    form: Form
    law: Law
    fit_ties: Callable[[Network], Fit]

    @cached
    def estimator(self) -> Estimator:
        return estimator_of(self.network, self.form, self.law)

    @cached
    def ties(self) -> Fit | None:
        return self.fit_ties(self.network.ties) if self.law in TWO_PARTS else None

    def fit(self, description: str, brief: bool) -> Fit:
        """A `brief` one is for a fold. It has the shrunk estimates alone."""
        network, form, ties, estimator = self.network, self.form, self.ties, self.estimator
        # A node's few ties would set its effect on weights, and leave nothing to chance.
        means = estimator.shrunk if brief or (ties and form.by_node) else estimator.best
        exact = self.law == "poisson" and form.terms is None
        predicted, given = self._predicted, ties.conditional if ties else None
        keeping = (given.keeps, given.kept) if given else None
        return Fit.independent(
            description,
            network,
            law_of(self.law, means, ties and ties.law),
            probabilities=predicted.probabilities,
            shrunk_weights=lambda: predicted,
            conditional=keeping_weight(network, form.blocks, form.by_node) if exact else None,
            bootstrap=bootstrap(network, self.law, self.world, keeping, hidden=False),
            fitted=self._matched | set(ties.fitted if ties else ()),
            related=self._related,
            likelihood=self._likelihood,
            details=Details(converged=means.converged) if brief else self._details(),
        )

    def world(self, rng: Generator, ties: World | None = None) -> World:
        if ties is None and (fit := self.ties):
            ties = world_of_ties(fit, fit.refit or (lambda drawn, _: self.fit_ties(drawn)), rng)
        return world_of_weights(self.network, self.law, self.estimator, ties, rng)

    @property
    def _matched(self) -> set[str]:
        """The sums of weights that the maximum of the likelihood matches."""
        form = self.form
        if self.law == "poisson":
            return {"weight total", "strengths"} if form.by_node else {"weight total"}
        return set() if self.law == "lognormal" or form.by_node or form.terms else {"weight total"}

    @property
    def _related(self) -> set[str]:
        terms = self.form.terms.related if self.form.terms else frozenset()
        sums = {"weight total", "strengths"} if self.form.by_node else {"weight total"}
        return sums | terms | {f"weighted_{name}" for name in terms}

    @property
    def _predicted(self) -> WeightLaw:
        ties = self.ties
        chances = ties.probabilities if ties else None
        return law_of(self.law, self.estimator.shrunk, ties and ties.law, chances)

    def _likelihood(self) -> Likelihood:
        own = self.estimator.likelihood
        if not (self.ties and self.ties.likelihood):
            return own
        ties = self.ties.likelihood()
        parameters = (own.parameters or 0) + (ties.parameters or 0)
        value = own.value + ties.value
        return replace(own, value=value, parameters=parameters, shrunk=self.form.by_node)

    def _details(self) -> Details:
        own, terms = self.estimator.details, self.form.terms
        ties = (
            self.ties.details if self.ties else Details(notes=tuple(terms.notes if terms else ()))
        )
        if self.ties and terms and self.network.edge_count == self.network.pair_count:
            ties = replace(ties, coefficients={}, standard_errors={}, runaway=())
            ties = replace(ties, notes=(*ties.notes, ALL_TIED))
        return replace(
            ties,
            coefficients={**ties.coefficients, **own.coefficients},
            standard_errors={**ties.standard_errors, **own.standard_errors},
            notes=tuple(dict.fromkeys(ties.notes + own.notes)),
            runaway=ties.runaway + own.runaway,
            converged=ties.converged and own.converged,
        )
