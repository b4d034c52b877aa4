"""What to add to a model of weights: terms, and a law of counts."""

from dataclasses import replace

from gofreport.core.network import Network
from gofreport.results.suggestions import Suggestion
from gofreport.simulation.replicates import Replicates
from gofreport.suggestions import dispersion
from gofreport.suggestions.heavy_ties import HeavyTies
from gofreport.suggestions.inquiry import Inquiry
from gofreport.suggestions.recipes import law_of, specs_by_law, written
from gofreport.suggestions.search import MOST_SUGGESTIONS, Step

MOST_COUNTED_PAIRS = 500_000  # for trying `negbin` with node effects, which visits them all


def of_weights(inquiry: Inquiry, network: Network, few: Replicates | None) -> list[Suggestion]:
    """Terms are sought among the heavy ties, and then a law with those terms in the model."""
    fit, law = inquiry.fit, law_of(network, inquiry.fit)
    if not (law and (few or fit.weights)):
        return []
    heavy = HeavyTies.of(inquiry.setting.network, fit.weights if inquiry.result.labelled else None)
    ties = heavy(network, inquiry.streams.child("heavy").rng())
    setting = replace(inquiry.setting, network=fit.free_part(ties), law=law)
    own = replace(inquiry, setting=setting, laws=list(dispersion.terms(setting, fit)))
    steps = own.steps(ties, few and heavy.in_each(few), heavy)
    whole = replace(setting, network=inquiry.setting.network)
    return list(written(whole, fit, inquiry.result, _with_law(own, network, few, steps)))


def _with_law(
    inquiry: Inquiry, network: Network, few: Replicates | None, steps: list[Step]
) -> list[Step]:
    """A missing term looks like overdispersion, so a law leads only if it gains given them."""
    trials = {term: inquiry.trials[term] for term in inquiry.laws}
    by_node = inquiry.setting.has_degrees or any(x.term.mechanism == "degrees" for x in steps)
    if by_node and network.pair_count > MOST_COUNTED_PAIRS:
        trials = {term: count for term, count in trials.items() if "negbin" not in term.forms}
    if not trials or (inquiry.result.verdict == "not rejected" and not steps):
        return steps
    step, leads = None, False
    if inquiry.result.family and not (inquiry.result.wrapper or inquiry.fit.parts):
        setting = replace(inquiry.setting, network=network)
        specs = specs_by_law(setting, inquiry.fit, inquiry.result, steps, list(trials))
        rng = inquiry.streams.child("laws").rng()
        fitted = inquiry.fit if inquiry.fit.weights and not steps else None
        step = dispersion.by_refitting(network, specs, trials, inquiry.alpha, rng, fitted)
        leads = bool(step and steps and step.nats > steps[0].nats)
    elif few:
        step = dispersion.by_replicates(network, few, trials, inquiry.alpha, inquiry.workers)
    if not step:
        return steps
    others = steps[: MOST_SUGGESTIONS - 1]
    return [step, *others] if leads else [*others, step]
