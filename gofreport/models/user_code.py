"""Runs the user's own fitting code, and checks what comes back."""

import logging
import runpy
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from gofreport.core.errors import FitError, InputError
from gofreport.core.network import Network, Treatment
from gofreport.core.pairs import Deal
from gofreport.models.abilities import PosteriorSampler
from gofreport.models.matching import Matching
from gofreport.models.protocol import Fit, Fitter
from gofreport.models.samplers import checked_sampler, draws_weights
from gofreport.models.supplied import replicates_have_weights


def defined_in(path: Path) -> dict[str, Any]:
    # As when Python runs a script, so that it can import its neighbours.
    sys.path.append(str(path.resolve().parent))
    try:
        return runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise InputError(f"Running {path.name} raised {type(error).__name__}: {error}") from error


def guarded(fit: Callable[..., Any], weighted: bool = False) -> Fitter:
    def run(network: Network, rng: Generator) -> Fit:
        checked = checked_fit(call_fitting(fit, network, rng), network, weighted)
        # Whatever its draws are, the fitting code is not known to be safe in threads.
        return replace(checked, releases_gil=False)

    return run


def call_fitting(function: Callable[..., Any], *arguments: Any) -> Any:
    """Runs the user's fitting code. Its errors may name data, so a report gets only their type."""
    try:
        return function(*arguments)
    except InputError:
        raise
    except Exception as error:
        logging.getLogger("gofreport").error("Fitting raised %s: %s", type(error).__name__, error)
        raise FitError(f"The model's own fitting code raised {type(error).__name__}.") from error


def checked_fit(fit: Any, network: Network, weighted: bool = False) -> Fit:
    """`weighted` is the word of its model."""
    if not isinstance(fit, Fit):
        raise InputError(
            f"`fit(network, rng)` must return a gofreport.Fit, not a {type(fit).__name__}."
        )
    weighted = network.weighted and (weighted or fit.weighted or fit_draws_weights(fit, network))
    matching = Matching(network, Treatment(weighted=weighted), None if fit.labelled else "declared")
    fit = matching.told(fit)
    if fault := fit.fault(network):
        raise FitError(f"{fault[0].upper()}{fault[1:]}.")
    if fit.sample is None:
        return fit.on(network)
    sample, posterior = (
        checked_sampler(fit.sample, matching),
        isinstance(fit.sample, PosteriorSampler),
    )
    return replace(fit, sample=PosteriorSampler(sample) if posterior else sample)


def fit_draws_weights(fit: Fit, network: Network) -> bool:
    """For a fit that does not say so, and has no law of ties."""
    if fit.law:
        return False
    if fit.sample:
        return draws_weights(fit.sample, network)
    return bool(fit.stored and replicates_have_weights(fit.stored.networks, network))


def ignores_its_network(refit: Fitter, network: Network, rng: Generator) -> bool:
    """As a function does that reads the whole graph from outside, and so sees every answer."""
    part = network.hide(Deal.latin(rng.permutation(network.size), 5).pairs(0))
    seed = rng.integers(2**63)
    if part.edge_count in (0, network.edge_count):
        return False
    fits = (refit(each, np.random.default_rng(seed)) for each in (network, part))
    whole, partial = (fit.weights.means if fit.weights else fit.probabilities for fit in fits)
    if not (whole and partial):
        return False
    chances = whole(*network.edges)
    return bool(np.ptp(chances) > 0) and np.array_equal(chances, partial(*network.edges))
