"""A run: every model in turn, their comparison, and the record."""

import dataclasses
import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import zip_longest
from typing import Any

from msgspec.structs import replace

from gofreport import provenance
from gofreport.comparison import Contest, Entrant, compare_models
from gofreport.core.errors import InputError
from gofreport.core.joined import join
from gofreport.core.network import Network
from gofreport.core.series import Series
from gofreport.pipeline.failures import failed, naming
from gofreport.pipeline.rehearsal import rehearse
from gofreport.pipeline.steps import Steps
from gofreport.prediction import (
    plan_folds,
)
from gofreport.report import Report
from gofreport.report.kept import Kept
from gofreport.results import FORMAT, Results, Settings
from gofreport.results.settings import (
    listed,
)
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers
from gofreport.specs import Candidate
from gofreport.statistics import Statistic, StatisticsLike, select

logger = logging.getLogger("gofreport")


def run(
    observed: Network | Series,
    models: Sequence[Candidate],
    settings: Settings,
    requested: StatisticsLike | None,
    workers: Workers,
    reading: Mapping[str, Any],
    memory: Kept | None = None,
) -> Results:
    """Fills `memory` with what results leave out."""
    memory = memory or Kept()
    streams = Streams(settings.seed)
    network = join(observed) if isinstance(observed, Series) else observed
    if isinstance(observed, Series):
        _refuse_for_series(settings)
    requested = None if requested is None else listed(requested)
    statistics = _statistics(network, requested, settings, streams)
    if requested is not None:
        settings = replace(settings, statistics=_as_asked(requested, statistics))
    provenance.created()  # a bad date is found before the long work
    deal = partial(plan_folds, network.ties, settings.cv, settings.folds, settings.repeats, streams)
    steps = Steps(network, settings, statistics, streams, workers, memory, cache(deal))
    finished: dict[str, Entrant] = {}

    def results(
        observed: Network | Series, models: Sequence[Candidate], settings: Settings
    ) -> Results:
        workers.subject, entrants = "", [finished[each.name] for each in models]
        comparison = None
        if len(entrants) > 1 or settings.compare:
            seen = network if any(each.result.weighted for each in entrants) else network.ties
            contest = Contest(seen, entrants, steps.plan(), streams.child("comparison"), workers)
            comparison = compare_models(contest, settings.compare)
        record = provenance.audit(observed, models, settings, reading)
        if not all(each.compiled for each in statistics):
            record = replace(record, command=None)
        return Results(
            format=FORMAT,
            network=provenance.summarise(observed),
            models=[each.result for each in entrants],
            comparison=comparison,
            audit=record,
            data=provenance.embed(observed) if settings.embed_data else None,
        )

    try:
        rehearse(models, steps)
        _check_each(models, steps, finished)
        return results(observed, models, settings)
    except KeyboardInterrupt as interrupt:
        # What is kept is the report of a shorter command, in which an average would be another.
        whole = len(finished) == len(models)
        kept = [each for each in models if each.name in finished and (whole or not each.averaging)]
        if any(finished[each.name].fit for each in kept):
            if any(each.network is observed for each in models if each not in kept):
                # Its file is a fit, which no command can name as the network.
                unnamed = dataclasses.replace(observed.reading, source=None)
                observed = dataclasses.replace(observed, reading=unnamed)
            shorter = results(observed, kept, replace(settings, compare=[]))
            interrupt.report = Report(shorter, memory)  # type: ignore[attr-defined]
            interrupt.add_note("The finished models are in this exception's `report`.")
        raise


def _refuse_for_series(settings: Settings) -> None:
    if settings.compare:
        raise InputError(
            "The methods of `compare` refit and resample one network. Models of several are "
            "compared by held-out log loss, AIC and BIC, which need no option. Leave it out."
        )
    if settings.cv == "loo":
        raise InputError(
            "Leave-one-out would refit every network for each pair. Use latin or random folds."
        )


def _check_each(models: Sequence[Candidate], steps: Steps, finished: dict[str, Entrant]) -> None:
    """Fills `finished` as it goes. A model that fails does so alone."""
    fits, errors = {}, []

    def fail(model: Candidate, error: BaseException) -> None:
        cause = error.__cause__
        while cause and not isinstance(cause, KeyboardInterrupt):
            cause = cause.__cause__
        if cause:
            raise cause  # numba turns Ctrl-C into a SystemError
        errors.append(naming(model, error))
        finished[model.name] = failed(model, error)
        if len(errors) == len(models):
            raise errors[-1]
        logger.error("%s", errors[-1])

    # Everything is fitted first, so that bad input is found before the long work.
    claims = {model.name: steps.claimed(model) for model in models}
    for model in models:
        try:
            fits[model.name] = steps.fit(model, claims[model.name])
        except (Exception, SystemExit) as error:
            if model.built_in and type(error) is InputError:  # its spec is mistyped
                raise naming(model, error) from None
            fail(model, error)
    if not all(fit.forecasts for fit in fits.values()):
        steps.plan()  # folds that cannot be dealt are no one model's failure
    waiting = [each for each in models if each.name in fits]
    begun: dict[str, Callable[[], Entrant] | None] = {}
    for model, following in zip_longest(waiting, waiting[1:]):
        if following and model.name not in begun:
            begun[following.name] = steps.begin(following, fits[following.name])
        try:
            answer = begun.get(model.name) or partial(steps.assess, model, fits[model.name])
            finished[model.name] = answer()
        except (Exception, SystemExit) as error:
            fail(model, error)


def _statistics(
    network: Network, names: list[Any] | None, settings: Settings, streams: Streams
) -> list[Statistic]:
    if names in ([], ["none"]):
        return []
    rng = streams.child("statistics").rng()
    return select(network, names, rng, exact_spectrum=settings.exact_spectrum)


def _as_asked(requested: list[Any], statistics: list[Statistic]) -> list[str]:
    """Groups of statistics are not spelt out: an attribute that is named shows more levels."""
    functions = (each.name for each in statistics if not each.compiled and each not in requested)
    return [
        each if isinstance(each, str) else next(functions) if callable(each) else each.name
        for each in (requested if statistics else [])
    ]
