"""Dispersion: counts vary more than their law allows, or their zeros need a part of their own."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
from numpy.random import Generator
from scipy.special import chdtrc, ndtri

from gofreport.core.arrays import Floats
from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.models.family_specs import families_in
from gofreport.models.protocol import Fit
from gofreport.results.suggestions import Form
from gofreport.simulation.replicates import Replicates
from gofreport.simulation.workers import Workers
from gofreport.suggestions.screening import screen
from gofreport.suggestions.search import FEWEST_NATS, Step
from gofreport.suggestions.term import COUNT_LAWS, Gain, Setting, Term

_ERGM_TERMS = {"negbin": "CMP", "hurdle": "nonzero"}


def terms(setting: Setting, fit: Fit) -> Iterator[Term]:
    """The laws of counts that are wider than the model's, from the narrowest."""
    own = fit.typical.weights.name if fit.typical.weights else None
    counts: dict[Form, Callable[[Network], Floats]] = {"negbin": _spread, "hurdle": _zeros}
    for law, count in counts.items():
        wider = own in (None, "poisson") or (own, law) == ("negbin", "hurdle")
        if wider and setting.law in COUNT_LAWS and _ERGM_TERMS[law] not in fit.details.ergm_terms:
            yield Term("dispersion", None, count, forms=(law,), one_sided=True)


def _spread(network: Network) -> Floats:
    """It is 0 where all ties weigh the same."""
    level = math.sqrt(network.total_weight * network.edge_count)
    return level - np.sqrt(network.edge_weights.clip(0)).sum(keepdims=True)


def _zeros(network: Network) -> Floats:
    return np.array([-network.edge_count], float)


def by_refitting(
    network: Network,
    specs: dict[Term | None, str],
    trials: dict[Term, int],
    alpha: float,
    rng: Generator,
    fitted: Fit | None = None,
) -> Step | None:
    """`specs` has the model under None, which may be `fitted`, and under each term that law's.

    A law is taken if it beats the last that was taken.
    """
    likelihoods = {}
    for term, spec in specs.items():
        with suppress(InputError):  # as when the network is too large for that law
            ((_, family),) = families_in(spec)
            fit = fitted if fitted and term is None else family.fit(network, rng)
            if likelihood := fit.likelihood:
                likelihoods[term] = likelihood()
    if not (best := likelihoods.pop(None, None)):
        return None
    step = None
    for term, wider in likelihoods.items():
        assert term
        nats = wider.value - best.value
        more = max((wider.parameters or 0) - (best.parameters or 0), 1)
        # A hurdle may have a second effect for each node, and those cost what AIC says.
        net = nats - math.log(network.edge_count + 1) / 2 - (more - 1)
        # Poisson lies on the boundary of the negative binomial, which halves the p-value.
        p_value = chdtrc(more, 2 * max(nats, 0)) / (1 + (term.forms == ("negbin",))) * trials[term]
        if net >= FEWEST_NATS and p_value <= alpha:
            step, best = _step(term, net + (step.nats if step else 0), p_value), wider
    return step


def by_replicates(
    network: Network,
    replicates: Replicates,
    trials: dict[Term, int],
    alpha: float,
    workers: Workers,
) -> Step | None:
    """For a model that cannot be refitted. The gain is that of a normal score with its p-value."""
    steps = []
    for term, p_value in screen(network, list(trials), replicates, True, workers).items():
        net = ndtri(max(p_value, 1e-300)) ** 2 / 2 - math.log(network.edge_count + 1) / 2
        if net >= FEWEST_NATS and p_value * trials[term] <= alpha:
            steps.append(_step(term, net, p_value * trials[term]))
    # Overdispersion brings zeros with it, so it goes first.
    return next(iter(steps), None)


def _step(term: Term, nats: float, p_value: float) -> Step:
    return Step(term, Gain(nats, 0, np.zeros(0)), float(nats), float(p_value), ())
