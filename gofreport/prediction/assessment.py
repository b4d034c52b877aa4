"""From a fit to the reported scores and calibration."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
from msgspec import structs

from gofreport.core.errors import FitError
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.core.pairs import distinct, pair_keys
from gofreport.models.protocol import Fit, Fitter
from gofreport.prediction.calibration import calibrate
from gofreport.prediction.estimation import Simulated, estimation_null
from gofreport.prediction.folds import Plan
from gofreport.prediction.forecasts import ForecastList
from gofreport.prediction.frequencies import Frequencies
from gofreport.prediction.next_wave import from_next_wave, persistence
from gofreport.prediction.ranking import Ranking
from gofreport.prediction.recalibration import Recalibrated, gain, recalibrate
from gofreport.prediction.reliability import MANY_PAIRS, NullCurves
from gofreport.prediction.rivals import rivals
from gofreport.prediction.scored import Scored
from gofreport.prediction.scores import (
    MEANS,
    RANKS,
    Summary,
    mean_scores,
    ranking_scores,
    training_densities,
)
from gofreport.prediction.sources import (
    Source,
    from_folds,
    from_forecasts,
    from_test_list,
    in_sample,
)
from gofreport.prediction.weight_scores import weight_scores
from gofreport.results import Calibration, Population, Prediction, Scores
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers

NOT_VALIDATED = "The model was not cross-validated."


@dataclass(frozen=True)
class Assessed:
    result: Prediction
    # For users, in memory. Under None is the map to the scale on which the pairs were scored.
    columns: dict[str, Any]
    recalibrated: dict[Population | None, Recalibrated] = field(default_factory=dict)


@dataclass(frozen=True)
class Predicted:
    scoring: Callable[[], Assessed] | None = None  # waits for work that runs beside the rest
    scored: Scored | None = None  # None too for forecasts that only rank
    reason: str | None = None  # why there is neither

    @property
    def result(self) -> Prediction | None:
        return self.scoring().result if self.scoring else None

    def finished(self) -> "Predicted":
        """With nothing left to wait for, so that it can leave its process."""
        assessed = self.scoring and self.scoring()
        return replace(self, scoring=lambda: assessed) if assessed else self


def score_forecasts(
    listed: ForecastList, streams: Streams, workers: Workers, families: bool = True
) -> Predicted:
    """`families` says whether built-in ones may be fitted as baselines."""
    source = from_forecasts(listed)

    def score() -> Assessed:
        calibration = partial(_calibration, listed.network, source, None, NOT_VALIDATED, streams)
        return _assessed(listed.network, source, calibration, streams, families=families)

    return Predicted(workers.begin(score), None if source.ranks_only else source.shared)


def predict(
    network: Network,
    fit: Fit,
    plan: Plan,
    streams: Streams,
    workers: Workers,
    *,
    test_list: ForecastList | None = None,
    replicate_frequencies: Frequencies | None = None,
    saw_the_pairs: bool = False,
    calibration_test: bool = True,
    learner: Fitter | None = None,
) -> Predicted:
    """Score the fit on the run's test list, else cross-validate it, else score it in-sample.

    `replicate_frequencies` saves drawing replicates for a fit that gives no probabilities.
    `saw_the_pairs` says that it shows signs of fitting that it does not declare.
    `learner` fits the model to one network, so that the last of three or more waves is forecast.
    """
    observed, network = network.pair_count, fit.free_part(network)
    fixed = observed - network.pair_count
    if not network.pair_count:
        return Predicted(reason="The network has no observed pairs to predict.")
    plan = plan.on(network) if fixed else plan
    seen = None
    try:
        if learner and isinstance(network, Joined) and network.previous and network.labels[1:]:
            source = from_next_wave(network, learner, streams)
        # A list's training graph has no weights to learn from.
        elif test_list and fit.refit and plan.scheme != "none" and not (fixed or fit.weighted):
            network, source = test_list.network, from_test_list(test_list, fit.refit, streams)
        elif fit.refit and plan.scheme != "none":
            source = from_folds(network, fit, fit.refit, plan, streams, workers)
            if fit.probabilities or fit.simulates:
                pairs = source.scored.first_repeat().pairs
                seen = in_sample(network, fit, pairs, streams, replicate_frequencies).scored
        else:
            source = in_sample(
                network, fit, plan.pairs, streams, replicate_frequencies, saw_the_pairs
            )
    except FitError as error:
        return Predicted(reason=str(error))
    simulated = _simulated(network, fit, source, calibration_test, streams, workers)

    def score() -> Assessed:
        null = simulated.curves
        if isinstance(null, str) and source.validate:
            null += (
                " Without this test, miscalibration is no evidence against the family: estimating "
                "a true model causes some too."
            )
        calibration: Callable[[], Calibration | None]
        calibration = partial(_calibration, network, source, fit, null, streams)
        if len(source.scored) > MANY_PAIRS:
            _ = source.scored.levels  # sorted here, once for both sides
            calibration = workers.begin(calibration)
        ties = _assessed(network, source, calibration, streams, plan=plan, seen=seen, fixed=fixed)
        if not fit.weighted:
            return ties
        more = weight_scores(source, simulated, seen, streams.child("uniform").rng())
        return replace(ties, result=structs.replace(ties.result, **more))

    # Where it can be forked, the whole prediction runs beside the rest already.
    scoring = cache(score) if workers.may_fork(fit.releases_gil) else workers.begin(score)
    return Predicted(scoring, None if source.ranks_only else source.shared)


def _calibration(
    network: Network, source: Source, fit: Fit | None, null: NullCurves | str, streams: Streams
) -> Calibration | None:
    if source.ranks_only:
        return None
    # Blocks that were estimated from the listed pairs would make those look mispredicted.
    blocks = None if fit is None or (source.listed and fit.estimated_blocks) else fit.blocks
    return calibrate(
        network,
        source.scored,
        source.curve,
        streams.child("coins").rng(),
        blocks=blocks.labels if blocks else None,
        held_out=source.held_out,
        untestable=source.untestable,
        model_null=null,
        rate=source.listed.rate if source.listed and source.scored.rates is not None else None,
        mutual=source.mutual
        or (dyads.mutual if fit and (dyads := fit.typical.tie_dyads) else None),
    )


def _simulated(
    network: Network, fit: Fit, source: Source, refit_test: bool, streams: Streams, workers: Workers
) -> Simulated:
    if not (source.validate or source.simulate):
        return Simulated(NOT_VALIDATED)
    if not refit_test:
        return Simulated("The test that allows for estimation was turned off.")
    if source.simulate:
        return source.simulate(streams.child("estimation"), workers)
    return estimation_null(network, fit, source, streams, workers)


def _assessed(
    network: Network,
    source: Source,
    calibration: Callable[[], Calibration | None],
    streams: Streams,
    *,
    plan: Plan | None = None,
    seen: Scored | None = None,
    fixed: int = 0,
    families: bool = False,
) -> Assessed:
    scored, listed, notes = source.scored, source.listed, list(source.notes)
    plan = plan if source.kind == "cross-validation" else None
    if fixed:
        notes.append(
            f"Pairs that the model fixes, as by forbidding a tie, are not scored: {fixed:,}."
        )
    if plan and network.previous:
        notes.append(
            "No wave was forecast, which takes a built-in family or a `Model`, and three waves. "
            "Pairs were held out instead, with the wave before them known."
        )
    if plan:
        baseline = training_densities(network, scored)
    else:
        baseline = np.full(len(scored), source.density or scored.mean(scored.outcomes))
    means = Summary.undefined(MEANS) if source.ranks_only else mean_scores(scored, baseline)
    ranks, of_ranks = _ranks(source, streams, families)
    if not of_ranks:
        where = "No fold holds" if plan else "The scored pairs do not hold"
        notes.append(f"{where} both an edge and a non-edge, so there is no ranking to score.")
    if not listed and scored.rates is not None:
        notes.append(
            "There are too many pairs to score them all, so the edges were scored with a weighted "
            "sample of the non-edges."
        )
    repeats, pairs, folds = None, len(scored), None
    if plan:
        repeats = len(plan.folds_per_repeat)
        folds = len(scored) if plan.scheme == "loo" else max(plan.folds_per_repeat, default=0)
        if repeats > 1:
            notes.append("The reliability curve, its tests and the groups use the first repeat.")
            pairs = len(distinct(pair_keys(scored.tails, scored.heads)))
    impossible = np.isinf(scored.losses)
    once = scored.first_repeat()
    scale = listed.facts.scale if listed and once.scores is not None else "probability"
    function, crossed = recalibrate(once, scale, streams.child("recalibration").rng())
    scores: dict[str, Any] = {"roc": None, "precision_recall": None, **of_ranks}
    scores |= means.values | ranks.values
    result = Prediction(
        **scores,
        held_out=source.held_out,
        source=source.kind,
        scheme=plan.scheme if plan else None,
        folds=folds,
        repeats=repeats,
        pairs=pairs,
        sampled=scored.rates is not None or bool(plan and pairs < network.pair_count),
        impossible_pairs=0
        if source.ranks_only
        else len(distinct(pair_keys(scored.tails[impossible], scored.heads[impossible]))),
        baseline=Scores(**means.baseline, **ranks.baseline),
        standard_errors=Scores(**means.errors, **ranks.errors),
        calibration=calibration(),
        recalibration=gain(once, crossed, not source.ranks_only)
        if crossed is not None and source.held_out
        else None,
        listed=listed.facts if listed else None,
        training_log_loss=seen.mean(seen.losses) if seen else None,
        fixed_pairs=fixed,
        persistence=persistence(network.previous, scored) if network.previous else None,
        notes=notes,
    )
    return Assessed(result, _columns(source), _by_population(source, function))


def _ranks(source: Source, streams: Streams, families: bool) -> tuple[Summary, dict[str, Any]]:
    """With the further fields of `Prediction` that come from the ranking, if there is one."""
    ranking, listed = source.ranked and Ranking(source.ranked), source.listed
    if not ranking or not ranking.folds:
        return Summary.undefined(RANKS), {}
    ranks = ranking_scores(ranking)
    withheld = ranks.values["average_precision"] is None
    fields: dict[str, Any] = {
        "roc": ranking.roc,
        "precision_recall": None if withheld else ranking.precision_recall,
        "hits_at": ranking.hits_at,
        "mrr": ranking.mrr,
        "average_precision_reason": "Too few of the sampled non-edges outrank the edges to "
        "estimate it for the whole network."
        if withheld
        else None,
        "ranking_errors_reason": ranking.no_errors,
    }
    if listed:
        plain, error = ranking, ranks.errors["average_precision"]
        if ranking.scored.rates is not None:
            plain = Ranking(ranking.scored.unweighted())
            error = plain.error(plain.on_average_precision)
        fields["list_average_precision"] = plain.average_precision
        fields["list_average_precision_error"] = error
        if source.kind == "forecasts" and listed.leaves_training_edges:
            fields["rivals"] = rivals(listed, plain, streams, families)
    return ranks, fields


def _columns(source: Source) -> dict[str, Any]:
    once = source.scored.first_repeat()
    columns: dict[str, Any] = {"source": once.tails, "target": once.heads}
    columns["label"] = once.outcomes.astype(np.int8)
    if source.ranks_only:
        return columns | {"score": once.probabilities if once.scores is None else once.scores}
    columns |= {"probability": once.probabilities, "weight": once.weights, "fold": once.fold}
    if own := once.of_weights:
        columns |= {"edge_weight": own.observed, "mean_edge_weight": own.means}
        columns |= {"weight_log_loss": own.losses, "pit": own.transforms}
    return columns


def _by_population(
    source: Source, function: Recalibrated | None
) -> dict[Population | None, Recalibrated]:
    listed = source.listed
    if function is None:
        return {}
    if listed is None:
        return {None: function, "network": function}
    if listed.facts.sampling_rate is None:
        return {None: function, "list": function}
    if source.scored.rates is None:
        return {None: function, "list": function, "network": function.times_odds(listed.rate)}
    return {None: function, "list": function.times_odds(1 / listed.rate), "network": function}
