"""`check`: the only place that knows the order of the steps."""

import dataclasses
import logging
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, Literal, Unpack, get_args

from msgspec.structs import replace

from gofreport import provenance, specs
from gofreport.comparison import Contest, Entrant, compare_models, criteria
from gofreport.core.arrays import cached
from gofreport.core.errors import FitError, InputError, refuse_unknown
from gofreport.core.network import Network
from gofreport.models.protocol import Fit
from gofreport.models.supplied import ModelLike, fixing_certain_pairs
from gofreport.prediction import (
    ForecastList,
    Plan,
    Predicted,
    frequencies_in,
    named_tables,
    plan_folds,
    predict,
    score_forecasts,
)
from gofreport.readers import NetworkLike, ReadingOptions, as_network
from gofreport.report import Report, draw_networks
from gofreport.report.kept import KeptPredictions
from gofreport.results import FORMAT, Diagnosis, ModelResult, Results, Settings
from gofreport.results.settings import (
    DEFAULTS,
    Method,
    ReferenceAsked,
    Scheme,
    checked_settings,
    listed,
    whole_number,
)
from gofreport.simulation.diagnoses import diagnose_drawing, diagnose_fitting
from gofreport.simulation.fit_detection import Pilot
from gofreport.simulation.own_terms import own_terms
from gofreport.simulation.recognition import recognise
from gofreport.simulation.references.choice import choose
from gofreport.simulation.references.distribution import ReferenceDistribution
from gofreport.simulation.replicates import Replicates, unconditional
from gofreport.simulation.spectral_fit import SpectralYardstick
from gofreport.simulation.streams import Streams
from gofreport.simulation.structure import with_structure
from gofreport.simulation.workers import Workers
from gofreport.specs import Candidate
from gofreport.statistics import Statistic, StatisticsLike, select, spectral_signature
from gofreport.suggestions import suggest

MAX_JOBS = 1024
MAX_DRAWN_NODES = 5000
DRAWN_REPLICATES = 3

logger = logging.getLogger("gofreport")


def check(
    network: NetworkLike | None = None,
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
        observed = None if network is None else as_network(network, **reading)
        models = specs.candidates(specs.baselines(observed) if model is None else model, settings)
        observed = _checkable(observed, models)
        kept: dict[str, KeptPredictions] = {}
        return Report(run(observed, models, settings, statistics, workers, reading, kept), kept)


def run(
    network: Network,
    models: Sequence[Candidate],
    settings: Settings,
    requested: StatisticsLike | None,
    workers: Workers,
    reading: Mapping[str, Any],
    predictions: dict[str, KeptPredictions] | None = None,
) -> Results:
    """Fills `predictions` with each model's scored pairs."""
    predictions = {} if predictions is None else predictions
    streams = Streams(settings.seed)
    requested = None if requested is None else listed(requested)
    statistics = _statistics(network, requested, settings, streams)
    if requested is not None:
        settings = replace(settings, statistics=_as_asked(requested, statistics))
    provenance.created()  # a bad date is found before the long work
    deal = partial(plan_folds, network.ties, settings.cv, settings.folds, settings.repeats, streams)
    steps = _Steps(network, settings, statistics, streams, workers, predictions, cache(deal))
    finished: dict[str, Entrant] = {}

    def results(network: Network, models: Sequence[Candidate], settings: Settings) -> Results:
        workers.subject, entrants = "", [finished[each.name] for each in models]
        comparison = None
        if len(entrants) > 1 or settings.compare:
            seen = network if any(each.result.weighted for each in entrants) else network.ties
            contest = Contest(seen, entrants, steps.plan(), streams.child("comparison"), workers)
            comparison = compare_models(contest, settings.compare)
        record = provenance.audit(network, models, settings, reading)
        if not all(each.compiled for each in statistics):
            record = replace(record, command=None)
        return Results(
            format=FORMAT,
            network=provenance.summarise(network),
            models=[each.result for each in entrants],
            comparison=comparison,
            audit=record,
            data=provenance.embed(network) if settings.embed_data else None,
        )

    try:
        _check_each(models, steps, finished)
        return results(network, models, settings)
    except KeyboardInterrupt as interrupt:
        # What is kept is the report of a shorter command, in which an average would be another.
        whole = len(finished) == len(models)
        kept = [each for each in models if each.name in finished and (whole or not each.averaging)]
        if any(finished[each.name].fit for each in kept):
            if any(each.network is network for each in models if each not in kept):
                # Its file is a fit, which no command can name as the network.
                unnamed = dataclasses.replace(network.reading, source=None)
                network = dataclasses.replace(network, reading=unnamed)
            shorter = results(network, kept, replace(settings, compare=[]))
            interrupt.report = Report(shorter, predictions)  # type: ignore[attr-defined]
            interrupt.add_note("The finished models are in this exception's `report`.")
        raise


def _check_each(models: Sequence[Candidate], steps: "_Steps", finished: dict[str, Entrant]) -> None:
    """Fills `finished` as it goes. A model that fails does so alone."""
    fits, errors = {}, []

    def fail(model: Candidate, error: BaseException) -> None:
        cause = error.__cause__
        while cause and not isinstance(cause, KeyboardInterrupt):
            cause = cause.__cause__
        if cause:
            raise cause  # numba turns Ctrl-C into a SystemError
        errors.append(_naming(model, error))
        finished[model.name] = _failed(model, error)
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
                raise _naming(model, error) from None
            fail(model, error)
    if not all(fit.forecasts for fit in fits.values()):
        steps.plan()  # folds that cannot be dealt are no one model's failure
    for model in (each for each in models if each.name in fits):
        steps.workers.subject = f"{model.name}: "
        try:
            fit = fits[model.name]
            finished[model.name] = steps.seeing(fit.weighted).assess(model, fit)
        except (Exception, SystemExit) as error:
            fail(model, error)


def _checkable(network: Network | None, models: Sequence[Candidate]) -> Network:
    network = network or next((model.network for model in models if model.network), None)
    if network is None:
        for model in models:
            if model.unreadable:
                raise _naming(model, model.unreadable)
        raise InputError("No network was given, and no model carries one. Name the network first.")
    if not network.pair_count:
        raise InputError(
            f"The network has {network.size} node{'s' * (network.size != 1)} and no observed pair "
            "of nodes, so there is nothing to check. See how it was read with `gofreport inspect`."
        )
    return network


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


def _blank(model: Candidate, description: str) -> ModelResult:
    return ModelResult(
        name=model.name,
        description=description,
        spec=model.spec,
        built_in=model.built_in,
        family=model.family.name if model.family else None,
        options=model.family.options if model.family else {},
        wrapper=model.wrapper,
        weighted=bool(model.weighted),
        verdict="inconclusive",
    )


def _naming(model: Candidate, error: BaseException) -> InputError:
    """The error as the user should see it: with the model's name and file."""
    given = f" ({model.spec})" if model.spec not in (None, model.name) else ""
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    kind = FitError if isinstance(error, FitError) else InputError
    named = kind(f"The model {model.name!r}{given} failed. {cause}")
    named.__cause__ = error.__cause__ if isinstance(error, InputError) else error
    return named


def _failed(model: Candidate, error: BaseException) -> Entrant:
    # Only a FitError is sure to name no node and no path.
    message = (
        str(error)
        if isinstance(error, FitError)
        else f"{model.spec or 'It'} could not be read, fitted or simulated. The error may name "
        "nodes, so it was printed during the run and is left out here."
    )
    diagnoses = [Diagnosis(kind="failed", message=message)]
    return Entrant(replace(_blank(model, "model that could not be checked"), diagnoses=diagnoses))


@dataclasses.dataclass(frozen=True)
class _Steps:
    """The steps for one model. All models draw on the same streams, so their order is no matter."""

    network: Network
    settings: Settings
    statistics: list[Statistic]
    streams: Streams
    workers: Workers
    predictions: dict[str, KeptPredictions]
    plan: Callable[[], Plan]  # the folds, which all models share
    lists: dict[str, ForecastList] = dataclasses.field(default_factory=dict)
    unmet: Sequence[Statistic] = ()  # asked for by name, and in need of weights

    def seeing(self, weights: bool) -> "_Steps":
        """A binary model gets the ties alone, and their statistics."""
        if weights and not self.network.weighted:
            raise InputError(
                "It is a model of weights, and the network has none. Read the network with "
                "`weighted=True`, or check a binary model."
            )
        return self if weights or not self.network.weighted else self._of_ties

    @cached
    def _of_ties(self) -> "_Steps":
        named = self.settings.statistics or ()
        return dataclasses.replace(
            self,
            network=self.network.ties,
            statistics=[each for each in self.statistics if not each.needs_weights],
            unmet=[
                each
                for each in self.statistics
                if each.needs_weights and {each.name, each.family} & set(map(str.casefold, named))
            ],
        )

    def claimed(self, model: Candidate) -> set[str]:
        claimed = {each.name for each in self.statistics} & set(model.claims)
        if names := [name for name in model.claims if name not in claimed]:
            claimed |= {each.name for each in select(self.network, names, self.streams.rng())}
        return claimed

    def fit(self, model: Candidate, claimed: set[str]) -> Fit:
        def on(weights: bool) -> Fit:
            return model.fit(self.seeing(weights).network, self.streams.child("fit").rng())

        guess = self.network.weighted if model.weighted is None else model.weighted
        fit = on(guess)
        if model.weighted:
            fit = dataclasses.replace(fit, weighted=True)
        elif fit.weighted != guess:
            fit = on(fit.weighted)
        if fit.forecasts:
            rng = self.streams.child("list").rng()
            self.lists[model.name] = ForecastList.of(self.network.ties, fit.forecasts, rng)
        return dataclasses.replace(fit, fitted=fit.fitted | claimed)

    def assess(self, model: Candidate, fit: Fit) -> Entrant:
        network, settings, recognised = self.network, self.settings, None
        # The other references are asked for in order to test the model just as it was given.
        if (
            model.bare
            and not fit.weighted
            and fit.labelled
            and fit.simulates
            and settings.reference in ("auto", "refit")
        ):
            fit, recognised = recognise(network, fit, self._replicate_streams, self.workers)
        details = fit.details
        result = replace(
            _blank(model, fit.description),
            fingerprint=details.fingerprint,
            weighted=fit.weighted,
            recognised=recognised,
            labelled=not details.unlabelled,
            unlabelled_by=details.unlabelled,
            criteria=criteria(network, fit),
            formula=details.formula,
            claimed=list(model.claims),
            coefficients=dict(details.coefficients),
            standard_errors=dict(details.standard_errors),
            notes=list(details.notes),
            citations=list(details.citations),
            diagnoses=diagnose_fitting(details),
        )
        pilot = reference = None
        if fit.simulates and (
            self.statistics or fit.sample or not fit.probabilities or settings.drawing
        ):
            replicates = unconditional(network, fit, settings.replicates, self._replicate_streams)
            pilot = Pilot(network, replicates, self.workers, result.labelled)
            result = replace(
                result, own_terms=own_terms(network, details, replicates, self.workers)
            )
        if pilot and self.statistics:
            reference = choose(fit, pilot, settings, self.streams.child("structure"))
        scored = fixing_certain_pairs(fit, network) if model.bare and not fit.refit else fit
        # First, so that its scoring runs beside the replicates.
        predicted = self._predict(model, scored, pilot, recognised is not None)
        if pilot and reference:
            result = with_structure(
                result, network, fit, reference, self.statistics, settings.alpha, self.workers
            )
            if settings.spectral_fit and "laplacian_spectrum" in result.statistics:
                result = replace(
                    result, spectral_fit=self._yardstick.fit(fit.sample, pilot.replicates)
                )
        else:
            asked = "No statistics of ties" if self.unmet else "No statistics"
            why = f"{asked} were asked for" if fit.simulates else "It cannot be simulated"
            message = f"{why}, so its structure was not tested."
            result.diagnoses.append(Diagnosis(kind="not simulated", message=message))
        result.not_checked.update({each.title: "The model has no weights." for each in self.unmet})
        result.diagnoses.extend(diagnose_drawing(fit, result))
        result.diagnoses.sort(key=_gravity)
        result = self._with_suggestions(result, fit, reference or pilot)
        if pilot and settings.drawing:
            result = self._with_drawing(result, pilot.replicates)
        return self._with_prediction(result, fit, predicted)

    @property
    def _replicate_streams(self) -> Streams:
        return self.streams.child("replicates")

    @cached
    def _yardstick(self) -> SpectralYardstick:
        rng, exact = self.streams.child("spectrum").rng(), self.settings.exact_spectrum
        ties = self.network.ties
        signature = spectral_signature(ties, rng, exact_spectrum=exact)
        return SpectralYardstick(
            ties, signature, self.settings.replicates, self._replicate_streams, self.workers
        )

    def _with_suggestions(
        self, result: ModelResult, fit: Fit, source: ReferenceDistribution | Pilot | None
    ) -> ModelResult:
        replicates, streams = (
            source.replicates if source else None,
            self.streams.child("suggestions"),
        )
        found = suggest(
            self.network, fit, result, replicates, self.settings.alpha, streams, self.workers
        )
        return replace(result, suggestions=found)

    def _with_drawing(self, result: ModelResult, replicates: Replicates) -> ModelResult:
        if self.network.size > MAX_DRAWN_NODES:
            result.not_checked["Drawing"] = f"It is made for at most {MAX_DRAWN_NODES:,} nodes."
            return result
        few = replicates.thinned(DRAWN_REPLICATES)
        shown = {"Observed": self.network} | {
            f"Replicate {i + 1}": few[i] for i in range(few.count)
        }
        panels = [(title, each.size, *each.edges) for title, each in shown.items()]
        return replace(result, drawing=draw_networks(panels, self.settings.seed))

    def _predict(
        self, model: Candidate, fit: Fit, pilot: Pilot | None, recognised: bool
    ) -> Predicted:
        if fit.details.unlabelled:
            return Predicted(
                reason="The model's nodes are not the network's, so it predicts no pair."
            )
        streams, validating = self.streams.child("prediction"), self.settings.cv != "none"
        if fit.forecasts:
            return score_forecasts(self.lists[model.name], streams, self.workers, validating)
        if not validating and fit.refit and not recognised:
            return Predicted(reason="Cross-validation was turned off.")
        return predict(
            self.network,
            fit,
            self.plan(),
            streams,
            self.workers,
            test_list=next((each for each in self.lists.values() if each.can_compare), None),
            replicate_frequencies=frequencies_in(pilot.replicates.on(self.network), self.workers)
            if pilot
            else None,
            saw_the_pairs=bool(
                pilot and fit.probabilities and not fit.refit and pilot.follows_degrees
            ),
            calibration_test=self.settings.calibration_test,
        )

    def _with_prediction(self, result: ModelResult, fit: Fit, predicted: Predicted) -> Entrant:
        if predicted.reason:
            result.not_checked["Link prediction"] = predicted.reason
        if predicted.scored and self.settings.name_nodes:
            result = replace(result, named=named_tables(self.network, predicted.scored))
        if predicted.scoring:
            assessed = predicted.scoring()
            result = replace(result, prediction=assessed.result)
            self.predictions[result.name] = KeptPredictions(
                self.network.names, assessed.columns, assessed.recalibrated
            )
        return Entrant(result, fit, predicted.scored)


def _gravity(diagnosis: Diagnosis) -> int:
    return get_args(Diagnosis.__annotations__["kind"]).index(diagnosis.kind)
