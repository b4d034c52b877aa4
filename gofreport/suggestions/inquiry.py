"""Takes one model's terms through the screen and the search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gofreport.core.arrays import cached
from gofreport.core.network import Network
from gofreport.models.protocol import Fit
from gofreport.results import ModelResult
from gofreport.simulation.replicates import Replicates, evenly
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers
from gofreport.suggestions import (
    attributes,
    closure,
    degrees,
    groups,
    memory,
    pair_covariates,
    reciprocity,
)
from gofreport.suggestions.heavy_ties import HeavyTies
from gofreport.suggestions.offsets import offset_of, shadowed_mechanisms
from gofreport.suggestions.regression import added, levelled
from gofreport.suggestions.sample import Sample
from gofreport.suggestions.screening import screened, trials_of
from gofreport.suggestions.search import Search, Step
from gofreport.suggestions.term import Setting, Term

MECHANISMS = memory, attributes, pair_covariates, degrees, reciprocity, closure, groups
MOST_SHADOWS, SHADOW_EDGES = 4, 20_000
FEWEST_EDGES = 5
# ergm's terms for a number, which the effects of its levels would hold.
_WITHIN = {
    "factor": ("nodecov", "b1cov", "b2cov"),
    "ofactor": ("nodeocov", "b1cov"),
    "ifactor": ("nodeicov", "b2cov"),
}


@dataclass(frozen=True)
class Inquiry:
    setting: Setting
    fit: Fit
    result: ModelResult
    alpha: float
    streams: Streams
    workers: Workers
    laws: Sequence[Term] = ()  # the other laws of weights that are tried

    @cached
    def terms(self) -> list[Term]:
        fit, result = self.fit, self.result
        found = [x for each in MECHANISMS for x in each.terms(self.setting) if not _has(fit, x)]
        if result.family == "graphon" and "block counts" in result.keeps:
            # Its test already allows any number of blocks, so no block model would mend the misfit.
            return [term for term in found if term.mechanism != "groups"]
        return found

    @cached
    def trials(self) -> dict[Term, int]:
        return trials_of([*self.terms, *self.laws])

    def steps(
        self,
        network: Network,
        few: Replicates | None,
        heavy: HeavyTies | None = None,
        only: Sequence[Term] = (),
    ) -> list[Step]:
        """`network` and its replicates are binary."""
        fit, setting, labelled = self.fit, self.setting, self.result.labelled
        if not _can_be_fitted(free := setting.network):
            return []
        p_values = screened(network, only or self.terms, few, labelled, self.workers)
        left = {term: p for term, p in p_values.items() if p * self.trials[term] <= self.alpha}
        # The search for groups is costly, so it needs some sign of a misfit.
        if not any(term.count or self.result.verdict != "not rejected" for term in left):
            return []

        shadowed = shadowed_mechanisms(fit, labelled)
        count = min(SHADOW_EDGES // free.edge_count + 1, MOST_SHADOWS)
        places = evenly(few.count, count) if few and shadowed else np.arange(0)
        probabilities = (
            heavy.probabilities
            if heavy and heavy.law
            else offset_of(free, fit, few, places, labelled)
        )
        shadows = [fit.free_part(few[int(place)]) for place in places if few]
        samples = []
        for place, each in enumerate([free, *filter(_can_be_fitted, shadows)]):
            rng = self.streams.child("pairs").rng(place)
            sample = levelled(Sample.of(each, probabilities, rng))
            sample = heavy.recalibrated(sample, setting) if heavy else sample
            samples.append(
                added(sample, reciprocity.fit(sample)) if fit.typical.tie_dyads else sample
            )
        return list(
            Search(samples[0], samples[1:], shadowed, left, self.trials, self.alpha).steps()
        )


def _can_be_fitted(network: Network) -> bool:
    return min(network.edge_count, network.pair_count - network.edge_count) >= FEWEST_EDGES


def _has(fit: Fit, term: Term) -> bool:
    """Whether the model has the term, or one with which ergm would find it collinear."""
    if term.mechanism == "memory":
        return fit.typical.memory is not None
    if term.mechanism == "reciprocity":
        return fit.typical.tie_dyads is not None or "mutual" in fit.details.ergm_terms
    own = {"closure": closure.ERGM_TERMS, "degrees": degrees.ERGM_TERMS}
    if f"mixing:{term.covariate}" in fit.related:
        own["attribute"] = tuple(x for form in term.forms for x in _WITHIN.get(form, ()))
    return not fit.details.ergm_terms.isdisjoint(own.get(term.mechanism, ()))
