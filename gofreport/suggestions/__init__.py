"""What to add: each mechanism's terms are tried on top of the model's own log-odds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints, cached
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.models.abilities import GivenOtherPairs, Predictor
from gofreport.models.by_part import by_pair, by_part
from gofreport.models.family_specs import families_in
from gofreport.models.memory import Memory
from gofreport.models.protocol import Fit
from gofreport.prediction.frequencies import count_edges, smoothed
from gofreport.results import ModelResult, Settings
from gofreport.results.suggestions import Suggestion
from gofreport.simulation.fit_detection import Pilot
from gofreport.simulation.references.series import choose_for_series
from gofreport.simulation.replicates import Replicates, evenly, unconditional
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers
from gofreport.suggestions import (
    attributes,
    closure,
    degrees,
    dispersion,
    groups,
    memory,
    pair_covariates,
    reciprocity,
)
from gofreport.suggestions.heavy_ties import HeavyTies
from gofreport.suggestions.recipes import law_of, specs_by_law, written
from gofreport.suggestions.regression import added, levelled
from gofreport.suggestions.sample import Sample
from gofreport.suggestions.screening import screen
from gofreport.suggestions.search import MOST_SUGGESTIONS, Search, Step
from gofreport.suggestions.term import Setting, Term

MECHANISMS = memory, attributes, pair_covariates, degrees, reciprocity, closure, groups
# After these, a misfit says nothing about which terms the model lacks.
UNRELIABLE = ("degenerate", "not converged", "drift")
FEWEST_REPLICATES, MOST_REPLICATES, MOST_STORED = 19, 79, 199
MOST_SHADOWS, SHADOW_EDGES = 4, 20_000
MOST_COUNTED_PAIRS = 500_000  # for trying `negbin` with node effects, which visits them all
IDLE = 0.5  # a p-value
FEWEST_EDGES, EDGES_HELD = 5, 5_000_000


def suggest(
    network: Network,
    fit: Fit,
    result: ModelResult,
    replicates: Replicates | None,
    alpha: float,
    streams: Streams,
    workers: Workers,
) -> list[Suggestion]:
    """`replicates` are those of the model's test, if it had one, and `result` has its verdict."""
    labelled = result.labelled
    predicts = fit.probabilities and (fit.law or not fit.details.ergm_terms or _is_conditional(fit))
    if not (predicts or replicates) or any(each.kind in UNRELIABLE for each in result.diagnoses):
        return []
    has_degrees = not {"degrees", "strengths"}.isdisjoint([*fit.fitted, *result.keeps])
    has_degrees |= bool(fit.weights) and "strengths" in fit.related
    seed = int(streams.rng().integers(2**63))
    setting = Setting(fit.free_part(network), bool(fit.details.ergm_terms), has_degrees, seed)
    few = replicates and _few(replicates.on(network) if labelled else replicates)
    inquiry = _Inquiry(setting, fit, result, alpha, streams, workers)
    if fit.weighted:
        return inquiry.of_weights(network, few)
    return inquiry.of_memory(network, few) or list(
        written(setting, fit, result, inquiry.steps(network, few))
    )


@dataclass(frozen=True)
class _Inquiry:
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
        return _trials([*self.terms, *self.laws])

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
        p_values = _screened(network, only or self.terms, few, labelled, self.workers)
        left = {term: p for term, p in p_values.items() if p * self.trials[term] <= self.alpha}
        # The search for groups is costly, so it needs some sign of a misfit.
        if not any(term.count or self.result.verdict != "not rejected" for term in left):
            return []

        shadowed = _shadowed(fit, labelled)
        count = min(SHADOW_EDGES // free.edge_count + 1, MOST_SHADOWS)
        places = evenly(few.count, count) if few and shadowed else np.arange(0)
        probabilities = (
            heavy.probabilities
            if heavy and heavy.law
            else _offset(free, fit, few, places, labelled)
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

    def of_memory(self, network: Network, few: Replicates | None) -> list[Suggestion]:
        """Ties that persist would repeat any accident of one wave, so memory is added first.

        A family is then fitted again with it, and other terms are tried on top of that.
        """
        fit, result = self.fit, self.result
        term = [each for each in self.terms if each.mechanism == "memory"]
        steps = self.steps(network, few, only=term) if term else []
        found = list(written(self.setting, fit, result, steps))
        if not (found and result.spec and result.family and not result.wrapper):
            return found
        streams = self.streams.child("memory")
        mended = by_part(Memory(families_in(result.spec)[0][1]).fit)(network, streams.rng())
        pilot = Pilot(
            network, unconditional(network, mended, MOST_STORED, streams), self.workers, True
        )
        reference = choose_for_series(mended, pilot, Settings(), streams.child("structure"))
        result = structs.replace(result, wrapper="memory")
        rest = suggest(
            network, mended, result, reference.replicates, self.alpha, streams, self.workers
        )
        return [*found, *rest][:MOST_SUGGESTIONS]

    def of_weights(self, network: Network, few: Replicates | None) -> list[Suggestion]:
        """Terms are sought among the heavy ties, and then a law with those terms in the model."""
        fit, law = self.fit, law_of(network, self.fit)
        if not (law and (few or fit.weights)):
            return []
        heavy = HeavyTies.of(self.setting.network, fit.weights if self.result.labelled else None)
        ties = heavy(network, self.streams.child("heavy").rng())
        setting = replace(self.setting, network=fit.free_part(ties), law=law)
        own = replace(self, setting=setting, laws=list(dispersion.terms(setting, fit)))
        steps = own.steps(ties, few and heavy.in_each(few), heavy)
        whole = replace(setting, network=self.setting.network)
        return list(written(whole, fit, self.result, own.with_law(network, few, steps)))

    def with_law(self, network: Network, few: Replicates | None, steps: list[Step]) -> list[Step]:
        """A missing term looks like overdispersion, so a law leads only if it gains given them."""
        trials = {term: self.trials[term] for term in self.laws}
        by_node = self.setting.has_degrees or any(x.term.mechanism == "degrees" for x in steps)
        if by_node and network.pair_count > MOST_COUNTED_PAIRS:
            trials = {term: count for term, count in trials.items() if "negbin" not in term.forms}
        if not trials or (self.result.verdict == "not rejected" and not steps):
            return steps
        step, leads = None, False
        if self.result.family and not (self.result.wrapper or self.fit.parts):
            setting = replace(self.setting, network=network)
            specs = specs_by_law(setting, self.fit, self.result, steps, list(trials))
            rng = self.streams.child("laws").rng()
            step = dispersion.by_refitting(network, specs, trials, self.alpha, rng)
            leads = bool(step and steps and step.nats > steps[0].nats)
        elif few:
            step = dispersion.by_replicates(network, few, trials, self.alpha, self.workers)
        if not step:
            return steps
        others = steps[: MOST_SUGGESTIONS - 1]
        return [step, *others] if leads else [*others, step]


def _can_be_fitted(network: Network) -> bool:
    return min(network.edge_count, network.pair_count - network.edge_count) >= FEWEST_EDGES


def _is_conditional(fit: Fit) -> bool:
    return isinstance(fit.probabilities, GivenOtherPairs)


def _has(fit: Fit, term: Term) -> bool:
    """Whether the model has the term, or one with which ergm would find it collinear."""
    if term.mechanism == "memory":
        return fit.typical.memory is not None
    if term.mechanism == "reciprocity":
        return fit.typical.tie_dyads is not None or "mutual" in fit.details.ergm_terms
    own = {"closure": closure.ERGM_TERMS, "degrees": degrees.ERGM_TERMS}
    if "factor" in term.forms and f"mixing:{term.covariate}" in fit.related:
        own["attribute"] = "nodecov", "b1cov", "b2cov"
    return not fit.details.ergm_terms.isdisjoint(own.get(term.mechanism, ()))


def _screened(
    network: Network,
    terms: Sequence[Term],
    replicates: Replicates | None,
    labelled: bool,
    workers: Workers,
) -> dict[Term, float]:
    """Each term's p-value from the replicates, or 0 where they cannot speak."""
    found = dict.fromkeys(terms, 0.0)
    if replicates:
        counted = [term for term in terms if term.count and (labelled or not term.covariate)]
        found |= screen(network, counted, replicates, labelled, workers)
        if not labelled:
            named = [term for term in terms if term.covariate]
            found |= screen(network, named, _shuffled(network, replicates), True, workers)
    # Two forms go together only if each shows something, which one that the model has cannot.
    alone = {(term.subject, *term.forms): p for term, p in found.items()}
    return {
        term: p
        for term, p in found.items()
        if all(alone.get((term.subject, form), 1) < IDLE for form in term.forms)
    }


def _trials(terms: Sequence[Term]) -> dict[Term, int]:
    """Bonferroni's factors: subjects share the level equally, and so do the terms of each."""
    rivals = Counter(term.subject for term in terms)
    return {term: len(rivals) * rivals[term.subject] for term in terms}


def _few(replicates: Replicates) -> Replicates | None:
    """A small share of the test's replicates, or more of those that are drawn already."""
    if replicates.count < FEWEST_REPLICATES and replicates.dependent:
        return replicates if replicates.count > 2 else None
    if not replicates.dependent:
        count = min(max(int(2.5 * replicates.count**0.5), FEWEST_REPLICATES), MOST_REPLICATES)
        return replace(replicates, count=count)
    terms, chosen = replicates.terms, evenly(replicates.count, MOST_STORED)
    terms = terms and replace(terms, drawn=terms.drawn[chosen])
    return replace(replicates.thinned(MOST_STORED), terms=terms)


def _shuffled(network: Network, like: Replicates) -> Replicates:
    """For a model that knows no node: the network itself, with the nodes of each side shuffled."""

    def sample(rng: Generator) -> Network:
        parts = [network.layout.part_of] if isinstance(network, Joined) else []
        numbers = np.lexsort((rng.random(network.size), *parts, network.sides))
        tails, heads = network.edges
        return network.with_edges(numbers[tails], numbers[heads])

    return Replicates.sampled(sample, max(like.count, FEWEST_REPLICATES), like.streams, True)


def _shadowed(fit: Fit, labelled: bool) -> frozenset[str]:
    """The mechanisms in which the model's own replicates would gain on its offset."""
    if _is_conditional(fit) or fit.typical.law:
        return frozenset()
    structural = {"memory", "degrees", "groups", "closure", "reciprocity"}
    return frozenset(structural | ({"attribute", "pair covariate"} if labelled else set()))


def _offset(
    network: Network, fit: Fit, replicates: Replicates | None, shadows: Ints, labelled: bool
) -> Predictor:
    if not labelled:
        return lambda tails, _: np.full(len(tails), network.edge_count / network.pair_count)
    if fit.law:
        return fit.law.probabilities
    if isinstance(network, Joined) and fit.typical.law:
        laws = [getattr(each, "law", None) for each in fit.parts]
        return by_pair(network, [each and each.probabilities for each in laws])
    if _is_conditional(fit) or not replicates:
        assert fit.probabilities
        return fit.probabilities
    count = min(replicates.count, EDGES_HELD // network.edge_count + 2)
    others = [replicates[i] for i in range(count) if i not in shadows] or [replicates[0]]

    def frequencies(tails: Ints, heads: Ints) -> Floats:
        if not network.directed:
            tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
        return smoothed(*count_edges(others, tails, heads), np.ones(len(tails)))

    return frequencies
