"""The steps for one model, in their order."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, get_args

import numpy as np
from msgspec.structs import replace

from gofreport.comparison import Entrant, criteria
from gofreport.core.arrays import cached
from gofreport.core.errors import InputError
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.models.protocol import Fit
from gofreport.models.supplied import fixing_certain_pairs
from gofreport.pipeline.failures import blank
from gofreport.prediction import (
    ForecastList,
    Plan,
    Predicted,
    Scored,
    frequencies_in,
    named_tables,
    predict,
    score_forecasts,
)
from gofreport.report import draw_networks
from gofreport.report.kept import Kept, KeptPredictions
from gofreport.results import Diagnosis, ModelResult, Settings
from gofreport.simulation.diagnoses import diagnose_drawing, diagnose_fitting
from gofreport.simulation.fit_detection import Pilot
from gofreport.simulation.own_terms import own_terms
from gofreport.simulation.recognition import recognise
from gofreport.simulation.references.choice import choose
from gofreport.simulation.references.distribution import ReferenceDistribution
from gofreport.simulation.references.series import choose_for_series
from gofreport.simulation.replicates import Replicates, unconditional
from gofreport.simulation.spectral_fit import SpectralYardstick
from gofreport.simulation.streams import Streams
from gofreport.simulation.structure import with_structure
from gofreport.simulation.workers import Workers
from gofreport.specs import Candidate
from gofreport.statistics import Statistic, select, spectral_signature
from gofreport.statistics.catalogue import check_names
from gofreport.suggestions import suggest

MAX_DRAWN_NODES = 5000
DRAWN_REPLICATES = 3
MOST_PAIRS_ABREAST = 200_000


@dataclasses.dataclass(frozen=True)
class Steps:
    """The steps for one model. All models draw on the same streams, so their order is no matter."""

    network: Network
    settings: Settings
    statistics: list[Statistic]
    streams: Streams
    workers: Workers
    kept: Kept
    plan: Callable[[], Plan]  # the folds, which all models share
    lists: dict[str, ForecastList] = dataclasses.field(default_factory=dict)
    unmet: Sequence[Statistic] = ()  # asked for by name, and in need of weights

    def seeing(self, weights: bool) -> "Steps":
        """A binary model gets the ties alone, and their statistics."""
        if weights and not self.network.weighted:
            raise InputError(
                "It is a model of weights, and the network has none. Read the network with "
                "`weighted=True`, or check a binary model."
            )
        return self if weights or not self.network.weighted else self._of_ties

    @cached
    def _of_ties(self) -> "Steps":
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
            fitter = model.fitter_for_series() if self._of_series else model.fit
            return fitter(self.seeing(weights).network, self.streams.child("fit").rng())

        guess = self.network.weighted if model.weighted is None else model.weighted
        fit = on(guess)
        if model.weighted:
            fit = dataclasses.replace(fit, weighted=True)
        elif fit.weighted != guess:
            fit = on(fit.weighted)
        if not (model.built_in or model.network):
            named = {*fit.fitted, *fit.related, *fit.silent_on} - {x.name for x in self.statistics}
            check_names(named, self.network, self.streams.rng())
        if fit.forecasts:
            rng = self.streams.child("list").rng()
            self.lists[model.name] = ForecastList.of(self.network.ties, fit.forecasts, rng)
        return dataclasses.replace(fit, fitted=fit.fitted | claimed)

    def begin(self, model: Candidate, fit: Fit) -> Callable[[], Entrant] | None:
        """Assesses it beside another model, on a network so small that single steps share badly."""
        small = self.network.pair_count <= MOST_PAIRS_ABREAST
        if model.bare or not (small and self.workers.may_fork(fit.releases_gil)):
            return None

        def work() -> tuple[ModelResult, Scored | None, Kept]:
            entrant = self.assess(model, fit)
            return entrant.result, entrant.scored, self.kept.of(model.name)

        answer = self.workers.begin(work)

        def entrant() -> Entrant:
            result, scored, kept = answer()
            self.kept.curves.update(kept.curves)
            self.kept.predictions.update(kept.predictions)
            return Entrant(result, fit, scored)

        return entrant

    def assess(self, model: Candidate, fit: Fit) -> Entrant:
        self.workers.subject = f"{model.name}: "
        return self.seeing(fit.weighted)._assess(model, fit)

    def _assess(self, model: Candidate, fit: Fit) -> Entrant:
        network, settings, recognised = self.network, self.settings, None
        # The other references are asked for in order to test the model just as it was given.
        if (
            model.bare
            and not self._of_series
            and fit.labelled
            and fit.simulates
            and settings.reference in ("auto", "refit")
        ):
            fit, recognised = recognise(network, fit, self._replicate_streams, self.workers)
        details = fit.details
        result = replace(
            blank(model, fit.description),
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
            replicates = unconditional(
                network, fit, settings.replicates, self._replicate_streams, self.workers
            )
            pilot = Pilot(network, replicates, self.workers, result.labelled)
            result = replace(
                result, own_terms=own_terms(network, details, replicates, self.workers)
            )
        if pilot and self.statistics:
            chooser = choose_for_series if self._of_series else choose
            reference = chooser(fit, pilot, settings, self.streams.child("structure"))
        scored = fixing_certain_pairs(fit, network) if model.bare and not fit.refit else fit
        predict = cache(partial(self._predict, model, scored, pilot, recognised is not None))
        if self.workers.may_fork(fit.releases_gil):
            predicted = self.workers.begin(lambda: predict().finished())
        else:
            predicted = predict
            predict()  # first, so that at least its scoring runs beside the replicates
        if pilot and reference:
            result, self.kept.curves[result.name] = with_structure(
                result, network, fit, reference, self.statistics, settings.alpha, self.workers
            )
            spectral = settings.spectral_fit and "laplacian_spectrum" in result.statistics
            if spectral and self._of_series:
                result.notes.append("The spectral fit is defined for one network only.")
            elif spectral:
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
        return self._with_prediction(result, fit, predicted())

    @property
    def _of_series(self) -> bool:
        return isinstance(self.network, Joined)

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
        if self._of_series and (why := _why_no_suggestions(fit)):
            result.not_checked["What to add"] = why
            return result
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
                pilot
                and fit.probabilities
                and not fit.refit
                and (pilot.follows_degrees or pilot.follows_strengths)
            ),
            calibration_test=self.settings.calibration_test,
            learner=model.fit if model.learns or model.built_in else None,
        )

    def _with_prediction(self, result: ModelResult, fit: Fit, predicted: Predicted) -> Entrant:
        if predicted.reason:
            result.not_checked["Link prediction"] = predicted.reason
        if predicted.scored and self.settings.name_nodes:
            result = replace(
                result, named=named_tables(_told_apart(self.network), predicted.scored)
            )
        if predicted.scoring:
            assessed = predicted.scoring()
            result = replace(result, prediction=assessed.result)
            self.kept.predictions[result.name] = KeptPredictions(
                self.network.names, self._with_labels(assessed.columns), assessed.recalibrated
            )
        return Entrant(result, fit, predicted.scored)

    def _with_labels(self, columns: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(network := self.network, Joined):
            return columns
        labels = np.array(network.labels, object)[network.layout.part_of[columns["source"]]]
        return {"network": labels} | columns


def _told_apart(network: Network) -> Network:
    """With names that say which part each node is in."""
    if not isinstance(network, Joined):
        return network
    named = zip(network.names, network.layout.part_of, strict=True)
    names = tuple(f"{name} ({network.labels[part]})" for name, part in named)
    return dataclasses.replace(network, node_set=dataclasses.replace(network.node_set, names=names))


def _why_no_suggestions(fit: Fit) -> str | None:
    """To a model of a series."""
    if fit.weighted:
        return "Terms for weights are tried on one network only."
    if fit.details.unlabelled == "generated" or (fit.refit and not fit.labelled):
        return "Terms are tried on the networks' own pairs, of which this model says nothing."
    return None


def _gravity(diagnosis: Diagnosis) -> int:
    return get_args(Diagnosis.__annotations__["kind"]).index(diagnosis.kind)
