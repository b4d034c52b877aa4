"""`check`: reads what the user gives, and runs it."""

import sys
from collections.abc import Sequence
from typing import Literal, Unpack

from gofreport import specs
from gofreport.core.errors import InputError, refuse_unknown
from gofreport.core.joined import join
from gofreport.core.network import Network
from gofreport.core.series import Series
from gofreport.models.supplied import ModelLike
from gofreport.pipeline.failures import naming
from gofreport.pipeline.implied_weights import read_for
from gofreport.pipeline.running import run
from gofreport.readers import NetworkLike, ReadingOptions, SeriesLike, as_network
from gofreport.report import Report
from gofreport.report.kept import Kept
from gofreport.results.settings import (
    DEFAULTS,
    Method,
    ReferenceAsked,
    Scheme,
    checked_settings,
    whole_number,
)
from gofreport.simulation.workers import Workers
from gofreport.specs import Candidate
from gofreport.statistics import StatisticsLike

__all__ = ["MAX_JOBS", "check", "run"]

MAX_JOBS = 1024


def check(
    network: NetworkLike | SeriesLike | None = None,
    model: ModelLike | None = None,
    replicates: int = DEFAULTS.replicates,
    seed: int = DEFAULTS.seed,
    statistics: StatisticsLike | None = None,
    alpha: float = DEFAULTS.alpha,
    reference: ReferenceAsked = DEFAULTS.reference,
    cv: Scheme | None = DEFAULTS.cv,
    folds: int = DEFAULTS.folds,
    jobs: int | None = None,
    *,
    repeats: int = DEFAULTS.repeats,
    compare: Method | Literal["all"] | Sequence[Method] | bool | None = None,
    exact_spectrum: bool = DEFAULTS.exact_spectrum,
    spectral_fit: bool = DEFAULTS.spectral_fit,
    calibration_test: bool = DEFAULTS.calibration_test,
    slow_refit: bool = DEFAULTS.slow_refit,
    sampling_rate: float | None = DEFAULTS.sampling_rate,
    drawing: bool = DEFAULTS.drawing,
    name_nodes: bool = DEFAULTS.name_nodes,
    embed_data: bool = DEFAULTS.embed_data,
    scheduler: str | None = None,
    progress: bool | None = None,
    **reading: Unpack[ReadingOptions],
) -> Report:
    """Check models against a network. Bad input raises `InputError`.

    A model that fails is reported as failed, unless all do. After Ctrl-C, the `report` attribute
    of the `KeyboardInterrupt` holds the models that were finished, if any were.

    Parameters
    ----------
    network
        A path, graph, matrix or frame. It may be None if a model carries its network.
    model
        One model, a list, or `{name: model}`; None checks the baselines. A model is a spec such
        as "sbm:k=3", a matrix of edge probabilities, a function from a numpy Generator to a
        graph, a list of replicates, another library's fit, or a `Model`.
    replicates, seed
        How many networks are simulated for each model, and what fixes every result.
    statistics
        Names, and functions of a networkx graph. None takes all that suit; "none" skips the test.
    alpha, reference
        The level of the test, and how its replicates allow for the fitting.
    cv, folds, repeats
        How pairs are held out, in how many folds, and how many times over.
    jobs, scheduler
        How many cores to use (None takes all), or the address of a Dask cluster.
    compare
        Further ways to compare the models.
    exact_spectrum, spectral_fit
        Take exact eigenvalues above 500 nodes too; compute the spectral fit.
    calibration_test
        Cross-validate simulated networks too, which gives `model_p_value`.
    slow_refit
        Cross-validate a dyad-dependent ERGM.
    sampling_rate
        The share of held-out non-edges that supplied forecasts list. None works it out.
    drawing, name_nodes, embed_data
        Add confidential content: a picture, the worst-fitted nodes, or the network itself.
    progress
        Show progress bars. None shows them in terminals and notebooks.
    **reading
        The options of `read_network`.

    Examples
    --------
    >>> report = gofreport.check(nx.karate_club_graph(), "er", replicates=99)
    >>> report.results.models[0].verdict
    'rejected'
    """
    refuse_unknown(reading, check, as_network)
    settings = checked_settings(**locals())
    cores = None if jobs in (None, -1) else whole_number("jobs", jobs, 1, MAX_JOBS)
    shown = sys.stderr.isatty() or "ipykernel" in sys.modules if progress is None else progress
    with Workers(cores, scheduler, shown) as workers:
        if network is None and reading:
            raise InputError(
                f"`{next(iter(reading))}` is for reading a network, and none is named."
            )
        models = [] if model is None else specs.candidates(model, settings)
        observed = None if network is None else read_for(models, network, reading)
        models = models or specs.candidates(specs.baselines(_first_part(observed)), settings)
        observed = _checkable(observed, models)
        kept = Kept(jobs=cores)
        return Report(run(observed, models, settings, statistics, workers, reading, kept), kept)


def _checkable(network: Network | Series | None, models: Sequence[Candidate]) -> Network | Series:
    # A network with weights serves the binary models too.
    carriers = sorted((x for x in models if x.network), key=lambda model: not model.weighted)
    network = network or (carriers[0].network if carriers else None)
    if network is None:
        for model in models:
            if model.unreadable:
                raise naming(model, model.unreadable)
        raise InputError("No network was given, and no model carries one. Name the network first.")
    if isinstance(network, Network) and not network.pair_count:
        raise InputError(
            f"The network has {network.size} node{'s' * (network.size != 1)} and no observed pair "
            "of nodes, so there is nothing to check. See how it was read with `gofreport inspect`."
        )
    return network


def _first_part(observed: Network | Series | None) -> Network | None:
    return join(observed).parts[0] if isinstance(observed, Series) else observed
