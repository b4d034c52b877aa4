"""What a user says of their own model: its labelling, its claims, and how to refit it."""

import inspect
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from numpy.random import Generator

from gofreport.core.errors import FitError, InputError
from gofreport.core.network import Network
from gofreport.models.protocol import Fit, Fitter, Refit
from gofreport.models.rates import Rates
from gofreport.models.samplers import fit_of_sampler
from gofreport.models.supplied import (
    Supplied,
)
from gofreport.models.user_code import (
    call_fitting,
    ignores_its_network,
)
from gofreport.specs.candidate import Candidate, Resolver


def with_labelling(candidate: Candidate, labelled: bool | None) -> Candidate:
    if candidate.takes_labelled and labelled is not None:
        fitters = candidate.fit, candidate.fitter_for_series()
        fit_one, fit_series = (partial(each, labelled=labelled) for each in fitters)  # type: ignore[call-arg]
        return replace(candidate, fit=fit_one, fit_series=fit_series)
    if labelled is not False or candidate.unreadable:
        return candidate
    refusal = InputError(
        f"{candidate.name} is a model of the network's own nodes. Only a sampler, replicates or a "
        "matrix of probabilities can be unlabelled."
    )
    if candidate.learns or candidate.built_in or candidate.network:
        raise refusal

    def fit(network: Network, rng: Generator) -> Fit:
        plain = candidate.fit(network, rng)
        if plain.sample is None:
            raise refusal
        drawn = fit_of_sampler(plain.sample, network, rng, labelled=False)
        drawn = drawn.with_details(fingerprint=plain.details.fingerprint)
        return replace(drawn, description=plain.description, fitted=plain.fitted)

    return replace(candidate, fit=fit)


def told_more(candidate: Candidate, told: Supplied, resolve: Resolver) -> Candidate:
    candidate = with_labelling(candidate, told.labelled)

    def fit(network: Network, rng: Generator, **labelling: bool) -> Fit:
        plain = candidate.fit(network, rng, **labelling)
        if told.refit is None or plain.weighted != network.weighted:  # the wrong view
            return plain
        refit = _users_refit(
            told.refit, network, resolve, not plain.details.unlabelled, bool(plain.weights)
        )
        if plain.labelled and ignores_its_network(refit, network, rng):
            note = (
                "The refit function gave the same probabilities with a fifth of the pairs hidden, "
                "so it does not learn from the network that it is given, and was not used."
            )
            logging.getLogger("gofreport").warning(note)
            return plain.with_details(notes=(*plain.details.notes, note))
        return replace(plain, refit=Refit(refit), releases_gil=False)

    def refuse(*_: Any, **__: Any) -> Fit:
        raise InputError(
            "`refit=` is for a model of one network. For several, give a `Model`, whose `fit` "
            "then gets each of them."
        )

    bare = candidate.bare and told.refit is None
    candidate = replace(candidate, fit_series=refuse) if told.refit else candidate
    return replace(
        candidate, fit=fit, spec=None, family=None, wrapper=None, claims=told.fitted, bare=bare
    )


def _users_refit(
    function: Callable[..., Any],
    observed: Network,
    resolve: Resolver,
    labelled: bool,
    of_rates: bool,
) -> Fitter:
    """With `of_rates`, a matrix that the function returns holds rates, as the model's did."""
    parameters = inspect.signature(function).parameters
    required = [each for each in parameters.values() if each.default is each.empty]
    # The function sees `nodes` in some order, which its unlabelled matrices then follow.
    node_set = replace(observed.node_set, stated_order=observed.order)
    treatment = replace(observed.reading.treatment, weighted=observed.weighted)

    def refit(network: Network, rng: Generator) -> Fit:
        same = (network.rows, network.names) == (observed.rows, observed.names)
        own = (
            node_set if same and labelled else replace(network.node_set, stated_order=network.order)
        )
        # A labelled refit must keep to the nodes that it is given, so its draws are not cut.
        uncut = network if treatment.uncut and not labelled else None
        reading = replace(network.reading, treatment=replace(treatment, uncut=uncut))
        network = replace(network, node_set=own, reading=reading)
        if "rng" in parameters:
            model = call_fitting(lambda: function(network, rng=rng))
        else:
            model = call_fitting(function, *(network, rng)[: max(len(required), 1)])
        if of_rates and len(getattr(model, "shape", ())) == 2:
            model = Rates(model)
        candidate = resolve(model)[0]
        if candidate.takes_labelled:
            candidate = with_labelling(candidate, labelled)
        if same and labelled and not candidate.learns and candidate.network is None:
            # Its matrix or draws must speak for the held-out pairs too.
            network = replace(network, missing=observed.missing)
        fit = candidate.fit(network, rng)
        if observed.weighted and not fit.weighted:
            raise FitError(
                "The model has weights, but its refit has none. Have it return a sampler or "
                "gofreport.rates(matrix), or check the ties alone with weighted=False."
            )
        return fit

    return refit
