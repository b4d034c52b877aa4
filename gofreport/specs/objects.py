"""From a user's object to a model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from gofreport.core.errors import InputError
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.core.series import Series
from gofreport.models.classifier import Classifier
from gofreport.models.collection_draws import fit_of_collection, is_several, members_have_weights
from gofreport.models.forecasts import SuppliedForecasts
from gofreport.models.foreign import recognise
from gofreport.models.foreign.source import Foreign
from gofreport.models.posterior_draws import array_has_weights, fit_of_array, is_array
from gofreport.models.protocol import Fit, Fitter, Model
from gofreport.models.rates import Rates
from gofreport.models.samplers import draws_weights, fit_of_sampler
from gofreport.models.supplied import (
    fit_of_probabilities,
    fit_of_replicates,
    replicates_have_weights,
)
from gofreport.models.supplied_waves import fit_of_waves, waves_have_weights
from gofreport.models.user_code import (
    checked_fit,
    fit_draws_weights,
    guarded,
)
from gofreport.readers import is_forecast_table, is_graph, replicate_files
from gofreport.results import Settings
from gofreport.specs.candidate import Candidate, refitting, unreadable, wants_weights


def from_object(model: Any, settings: Settings) -> Candidate:
    try:
        foreign = recognise(model, slow_refit=settings.slow_refit)
    except Exception as error:
        return unreadable(type(model).__name__, None, error)
    if foreign:
        return of_foreign(foreign.name, foreign)
    if isinstance(model, Fit):
        return Candidate(
            "model",
            lambda network, _: checked_fit(model, network),
            weighted=model.weighted or None,
            shows_weights=partial(fit_draws_weights, model),
        )
    if isinstance(model, Rates):
        return of_rates("rates", model)
    if is_forecast_table(model):
        model = SuppliedForecasts(model, declared=False)
    if isinstance(model, SuppliedForecasts):
        return Candidate("predictions", forecasting(model, settings), bare=not model.declared)
    if isinstance(model, Classifier):
        return Candidate(type(model.estimator).__name__, refitting(guarded(model.fit)), learns=True)
    if hasattr(model, "predict_proba") and hasattr(model, "get_params"):
        raise InputError(f"Give a {type(model).__name__} as gofreport.classifier(estimator).")
    if isinstance(model, Model):
        name, weighted = type(model).__name__, wants_weights(model)
        return Candidate(
            name, refitting(guarded(model.fit, weighted)), learns=True, weighted=weighted
        )
    if (
        isinstance(model, list | tuple)
        and model
        and not is_several(model[0])
        and not is_graph(model[0])
        and np.ndim(model[0]) == 1
    ):
        model = np.array(model, object)
    if is_array(model):
        stacked = len(model.shape) > 2
        name = "replicates" if stacked else "probabilities"
        drawn = of_draws(name, partial(fit_of_array, model), model)
        return drawn if stacked else replace(drawn, takes_labelled=False, fit_series=None)
    if len(getattr(model, "shape", ())) == 2:
        return Candidate(
            "probabilities", lambda network, _: fit_of_probabilities(model, network), bare=True
        )
    if isinstance(model, Sequence | np.ndarray | Series):
        fit = partial(fit_of_replicates, model)  # type: ignore[arg-type]
        return of_draws("replicates", fit, model)
    if callable(model):
        name = getattr(model, "__name__", "")
        name = name if name.isidentifier() else "sampler"
        return of_draws(name, partial(fit_of_sampler, model), model)
    raise InputError(
        f"A {type(model).__name__} is not a model. Give a spec such as 'er', a matrix of "
        "probabilities, a function from a numpy Generator to a graph, or a list of replicates."
    )


def of_draws(name: str, fit: Fitter, source: Any, spec: str | None = None) -> Candidate:
    """`source` is the user's function, list or folder, which `fit` takes as of one network."""

    def fit_series(network: Network, rng: Generator, labelled: bool | None = None) -> Fit:
        assert isinstance(network, Joined)
        if network.series == "waves":
            return fit_of_waves(source, network, rng, labelled)
        given = replicate_files(source) if isinstance(source, Path) else source
        return fit_of_collection(given, network, rng, labelled)

    def shows_weights(network: Network) -> bool:
        if isinstance(network, Joined):
            look = waves_have_weights if network.series == "waves" else members_have_weights
            return look(source, network)
        if callable(source):
            return draws_weights(source, network)
        if is_array(source):
            return array_has_weights(source, network)
        return replicates_have_weights(
            replicate_files(source) if isinstance(source, Path) else source, network
        )

    return Candidate(
        name,
        fit,
        spec,
        bare=True,
        takes_labelled=True,
        weighted=None,
        shows_weights=shows_weights,
        fit_series=fit_series,
    )


def of_rates(name: str, model: Rates, spec: str | None = None) -> Candidate:
    return Candidate(name, lambda network, _: model.fit_on(network), spec, bare=True, weighted=True)


def of_foreign(name: str, foreign: Foreign, spec: str | None = None) -> Candidate:
    network = foreign.network
    weighted = bool(network and network.weighted)
    return Candidate(
        name,
        foreign.fit,
        spec,
        network,
        versions=foreign.versions,
        weighted=weighted,
        fit_series=foreign.fit if foreign.of_series else None,
    )


def forecasting(model: SuppliedForecasts, settings: Settings) -> Fitter:
    return lambda network, _: model.fit_on(network, settings.sampling_rate)
