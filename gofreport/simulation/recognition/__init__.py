"""Recognises the estimator behind a bare matrix, sampler or list, so that it can be refitted."""

from dataclasses import replace

import msgspec
from numpy.random import Generator

from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds, IndependentSampler
from gofreport.models.protocol import Fit, Refit
from gofreport.results import Recognised
from gofreport.simulation.recognition.draws import DRAWS, Survey
from gofreport.simulation.recognition.estimator import Estimator
from gofreport.simulation.recognition.evidence import Evidence, Margins
from gofreport.simulation.recognition.rates import recognise_rates
from gofreport.simulation.recognition.search import find_estimator, fitted_node_effects
from gofreport.simulation.replicates import Replicates, unconditional
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers

MOST_NODES = 2000
MOST_EDGES = 100_000  # for draws, whose edges are all held at once
FEWEST_DRAWS = 39


def recognise(
    network: Network, fit: Fit, streams: Streams, workers: Workers
) -> tuple[Fit, Recognised | None]:
    """The fit with the abilities of the estimator that reproduces it, if one does."""
    if fit.weighted:
        is_poisson = fit.weights and network.size <= MOST_NODES and network.edge_count
        return recognise_rates(network, fit, streams.rng()) if is_poisson else (fit, None)
    if network.size > MOST_NODES or not 0 < network.edge_count < network.pair_count:
        return fit, None
    if fit.odds is None:
        return _recognise_draws(network, fit, streams, workers)
    pairs = network.pairs()
    evidence = Evidence(network, *pairs, fit.odds.probabilities(*pairs))
    estimator = find_estimator(evidence)
    return _as_estimated(fit, estimator, evidence) if estimator else (fit, None)


def _recognise_draws(
    network: Network, fit: Fit, streams: Streams, workers: Workers
) -> tuple[Fit, Recognised | None]:
    if network.edge_count > MOST_EDGES:
        return fit, None
    if fit.chain:
        replicates = Replicates.stored(fit.chain(DRAWS, 1, streams.rng()), DRAWS, streams)
    else:
        replicates = unconditional(network, fit, DRAWS, streams)
    if replicates.count < FEWEST_DRAWS:
        return fit, None
    survey = Survey.of(network, replicates, workers)
    evidence = survey.evidence()
    estimator = find_estimator(evidence)
    odds = _clipped(estimator.odds, evidence) if estimator else fitted_node_effects(evidence)
    if odds is None:
        return fit, None
    sample = IndependentSampler(network, odds)
    if not survey.behaves_as(sample, streams.child("independent"), workers):
        return fit, None
    fit = replace(fit, odds=odds, sample=sample, stored=None, chain=None, releases_gil=True)
    fit = fit.with_details(failed_draws=(survey.failed, survey.failed + replicates.count))
    if estimator:
        return _as_estimated(fit, estimator, evidence)
    note = (
        f"Within Monte Carlo error, {replicates.count} draws behave as independent pairs whose "
        "log-odds are sums of node effects. Those probabilities were checked in their place."
    )
    return fit.with_details(notes=(*fit.details.notes, note)), None


def _clipped(odds: EdgeOdds, evidence: Evidence) -> EdgeOdds:
    margins = evidence.margins(odds)
    if not (margins.low or margins.high):
        return odds
    chances = odds.probabilities(evidence.tails, evidence.heads)
    return EdgeOdds.of_matrix(evidence.square(margins.clip(chances)))


def _as_estimated(fit: Fit, estimator: Estimator, evidence: Evidence) -> tuple[Fit, Recognised]:
    margins, draws = evidence.margins(estimator.odds), evidence.draws
    what = (
        f"{draws} draws within Monte Carlo error, and their pairs behave as independent"
        if draws
        else "the matrix"
    )
    note = (
        f"Estimating {estimator.name} from this network reproduces {what}. So that was taken to "
        f"be how the model was fitted. {estimator.caveat}"
    )
    declared = dict(estimator.declares)
    declared["fitted"] |= fit.fitted
    fit = replace(
        fit,
        description=f"{fit.description}, recognised as {estimator.name}",
        conditional=estimator.conditional(margins) if estimator.conditional else None,
        refit=_refit(estimator, margins, evidence.network),
        **declared,
    )
    facts = msgspec.structs.replace(estimator.facts, draws=draws)
    return fit.with_details(notes=(*fit.details.notes, note.strip())), facts


def _refit(estimator: Estimator, margins: Margins, whole: Network) -> Refit | None:
    estimate = estimator.estimate
    if estimate is None:
        return None
    # Unless the fit is seen to rule pairs out, its refits must not be blamed for doing so.
    least = 1 / (whole.pair_count + 2)

    def refit(network: Network, rng: Generator) -> Fit:
        odds = estimate(network)
        return Fit.independent(
            estimator.name,
            network,
            odds,
            probabilities=lambda *pairs: margins.clip(odds.probabilities(*pairs), least),
        )

    return Refit(refit)
