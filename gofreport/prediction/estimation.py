"""How much miscalibration comes from estimating a true model: cross-validate its replicates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.core.dyad_odds import DyadSampler
from gofreport.core.errors import FitError
from gofreport.core.joined import parts_of
from gofreport.core.network import Network
from gofreport.core.odds import IndependentSampler
from gofreport.core.weight_laws import Counts, TwoParts
from gofreport.models.protocol import Fit
from gofreport.prediction.pit import Transforms
from gofreport.prediction.reliability import NullCurves, Reliability
from gofreport.prediction.sources import Source
from gofreport.prediction.tempering import tempered
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers

DRAWS, FEWER_DRAWS = 99, 39
SHIFT_DRAWS = 5  # past the limit, the most that show how estimation shifts the transform of weights

# Work is counted in scored pairs, so that the clock never decides what is computed.
MOST_WORK = 25_000_000
WORK_A_REFIT, WORK_AN_EDGE, WORK_A_DENSE_PAIR = 7_000, 20, 2
WORK_A_COUNTED_PAIR = 30  # where a regression of counts visits every pair
SEARCHING = 3  # how much slower a fit is that searches, or whose code is the user's


@dataclass(frozen=True)
class Simulated:
    """Networks drawn from the fit, each validated as the observed one was."""

    curves: NullCurves | str  # or why there are none
    transforms: Sequence[Transforms] = ()  # of weights; only a few where there are no curves


def null_draws(network: Network, fit: Fit, pairs: int, refits: int) -> int:
    """As many cross-validations as the limit on work allows, which may be none."""
    work = _work(network, fit, pairs, refits)
    return next((draws for draws in (DRAWS, FEWER_DRAWS) if draws * work <= MOST_WORK), 0)


def _work(network: Network, fit: Fit, pairs: int, refits: int) -> float:
    one_refit = (
        WORK_A_REFIT * len(parts_of(network)) + WORK_AN_EDGE * network.edge_count + network.size
    )
    odds = fit.weights.rates if isinstance(fit.weights, Counts | TwoParts) else fit.odds
    dense = odds is None or 4 * len(odds.table) > network.size
    if dense or fit.estimated_blocks or not fit.releases_gil:
        one_refit = SEARCHING * one_refit + WORK_A_DENSE_PAIR * network.pair_count
    if isinstance(law := fit.weights, Counts) and (
        dense or (law.name == "negbin" and np.ptp(law.rates.sender))
    ):
        one_refit += WORK_A_COUNTED_PAIR * network.pair_count
    return pairs + refits * one_refit * (fit.refit.cost if fit.refit else 1)


def estimation_null(
    network: Network, fit: Fit, source: Source, streams: Streams, workers: Workers
) -> Simulated:
    scored, refits, validate = source.scored.first_repeat(), source.refits, source.validate
    assert validate
    if fit.sample is None:
        return Simulated(
            "The model cannot draw networks one at a time, so its fitting cannot be simulated."
        )
    if not fit.quick_refit or scored.from_replicates:
        return Simulated("Refitting this model to many simulated networks would be too slow.")
    draws = 0 if scored.rates is not None else null_draws(network, fit, len(scored), refits)
    too_large = (
        f"The test needs {FEWER_DRAWS * refits:,} refits or more, which is past its limit on "
        "work for a network of this size."
    )
    if not (draws or scored.of_weights):
        return Simulated(too_large)
    few = int(np.clip(MOST_WORK // _work(network, fit, len(scored), refits), 1, SHIFT_DRAWS))
    streams, sample = streams.child("estimation"), fit.sample
    # Plain draws have the fit's noise as signal, and so are easier to predict than the network.
    if fit.conditional and fit.conditional.exact:
        sample, _ = fit.conditional.start(streams.child("start").rng())
    elif fit.bootstrap:
        sample, _ = fit.bootstrap.start(streams.child("start").rng())
    elif fit.odds:
        sample = IndependentSampler(network, tempered(fit.odds, scored))
    elif fit.dyads:
        sample = DyadSampler(network, replace(fit.dyads, arcs=tempered(fit.dyads.arcs, scored)))
    forecasts = source.curve.forecasts

    def simulate(index: int) -> tuple[Floats, float, Transforms | None]:
        drawn = validate(fit.free_part(sample(streams.rng(index))), streams.child(index))
        own = Reliability.of(drawn)
        transforms = Transforms.of(drawn) if drawn.of_weights else None
        return own.carried_to(forecasts), own.excess, transforms

    try:
        # The test of the weights shares the draws, and has its own outcome to settle.
        excess = np.inf if scored.of_weights else source.curve.excess
        found = until_settled(simulate, draws or few, excess, workers, fit.releases_gil)
    except FitError as error:
        return Simulated(f"The model could not be refitted to a network simulated from it. {error}")
    return found if draws else replace(found, curves=too_large)


def until_settled(
    simulate: Callable[[int], tuple[Floats, float, Transforms | None]],
    draws: int,
    excess: float,
    workers: Workers,
    threads: bool,
) -> Simulated:
    """Makes as few draws as give a 95% band, and the rest only if they could tell."""
    first = min(draws, FEWER_DRAWS)
    found = workers.map(simulate, first, "Testing calibration", threads)

    def curves(stopped: bool) -> NullCurves:
        return NullCurves(np.array([x[0] for x in found]), np.array([x[1] for x in found]), stopped)

    stopped = draws > first and curves(False).enough(excess)
    if not stopped:
        found += workers.map(
            lambda i: simulate(first + i), draws - first, "Testing calibration", threads
        )
    transforms = [each for *_, each in found if each]
    return Simulated(curves(stopped), transforms if len(transforms) == len(found) else ())
