"""The calibration of scored pairs, as it is reported."""

from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs
from numpy.random import Generator
from scipy import special

from gofreport.core.arrays import Ints
from gofreport.core.network import Network
from gofreport.core.sampling import shifted_odds
from gofreport.prediction.dyad_flips import Coupling
from gofreport.prediction.groups import by_group
from gofreport.prediction.reliability import (
    NullCurves,
    Reliability,
    chances_if_listed,
    flip_coins,
    split_brier,
)
from gofreport.prediction.scored import Scored, bounded_log_odds, log_losses
from gofreport.results import Calibration, Curve, Departure, GroupCalibration, Histogram

HISTOGRAM_BINS = 30
DECADES_SHOWN = 8
STRETCH = 0.7  # in log-odds, so about a doubling of a small probability


def calibrate(
    network: Network,
    scored: Scored,
    curve: Reliability,
    rng: Generator,
    *,
    blocks: Ints | None,
    held_out: bool,
    untestable: str | None,
    model_null: NullCurves | str,
    mutual: float | None = None,
    rate: float | None = None,
) -> Calibration:
    """`curve` is that of the first repeat, in which each outcome appears once.

    `untestable` says why coin flips are no fair null, and `model_null` may be such a reason too.
    `mutual` is the odds ratio of a pair's two directions, if the model has reciprocity.
    With the one `rate` of a list's non-edges, `curve` and the tests are on the list's scale, where
    no weight adds noise, and are then carried to the network's.
    """
    once = scored.first_repeat()
    tested = once if rate is None else once.unweighted()
    coupling = None if mutual is None else Coupling.of(tested, mutual)
    shown = partial(shifted_odds, factor=rate or 1)
    p_value = band = None
    if untestable is None:
        flips = flip_coins(tested, curve, rng, coupling)
        flips = replace(flips, frequencies=shown(flips.frequencies))
        possible = np.isfinite(log_losses(once.outcomes, once.probabilities)).all()
        p_value, band = flips.p_value(curve.excess if possible else np.inf), flips.band()
    simulated = None if isinstance(model_null, str) else model_null
    miscalibration, discrimination, uncertainty = split_brier(scored)
    correlations = coupling.correlations if coupling else 0
    groups = by_group(network, tested, blocks, rng, held_out, untestable is None, correlations)
    return Calibration(
        p_value=p_value,
        model_p_value=simulated.p_value(curve.excess) if simulated else None,
        p_value_reason=untestable,
        model_p_value_reason=model_null if isinstance(model_null, str) else None,
        reliability=Curve(x=shown(curve.forecasts).tolist(), y=shown(curve.frequencies).tolist()),
        band=band,
        model_band=simulated.band() if simulated else None,
        model_test_stopped=bool(simulated and simulated.stopped),
        miscalibration=miscalibration,
        discrimination=discrimination,
        uncertainty=uncertainty,
        mean_forecast=scored.mean(scored.probabilities),
        mean_outcome=scored.mean(scored.outcomes),
        histogram=_histogram(once),
        departure=_departure(once),
        groups=groups if rate is None else [_on_network(group, rate) for group in groups],
    )


def _on_network(group: GroupCalibration, rate: float) -> GroupCalibration:
    shares = {key: getattr(group, key) for key in ("forecast", "frequency", "lower", "upper")}
    shifted = {key: share and float(shifted_odds(share, rate)) for key, share in shares.items()}
    pairs = group.pairs * (group.frequency + (1 - group.frequency) / rate)
    return structs.replace(group, pairs=pairs, **shifted)


def _histogram(scored: Scored) -> Histogram:
    """Bins are equal on a log scale where forecasts are small; the first then takes all below."""
    forecasts = scored.probabilities
    edges = np.linspace(0, 1, HISTOGRAM_BINS + 1)
    if 0 < scored.mean(forecasts) < 0.1:
        highest = forecasts.max()
        lowest = max(forecasts[forecasts > 0].min(), highest / 10**DECADES_SHOWN)
        edges = np.geomspace(lowest / 1.25, min(highest * 1.25, 1), HISTOGRAM_BINS + 1)
    counts, _ = np.histogram(forecasts.clip(edges[0], edges[-1]), edges, weights=scored.weights)
    return Histogram(edges=edges.tolist(), counts=counts.tolist())


def _departure(scored: Scored) -> Departure | None:
    """Of narrow stretches of forecasts, the one whose edge count has the largest deviance."""
    log_odds = bounded_log_odds(scored.probabilities)
    centre = bounded_log_odds(min(scored.mean(scored.probabilities), 1))
    stretch = np.rint((log_odds - centre) / STRETCH).astype(np.int64)
    stretch -= stretch.min()
    listed, edges = np.bincount(stretch), np.bincount(stretch, scored.outcomes)
    expected = np.bincount(stretch, chances_if_listed(scored))
    cost = special.rel_entr(edges, expected) + special.rel_entr(listed - edges, listed - expected)
    if cost.max() < 1e-9:
        return None
    worst = stretch == cost.argmax()
    weights = scored.weights[worst]
    return Departure(
        forecast=float(np.average(scored.probabilities[worst], weights=weights)),
        frequency=float(np.average(scored.outcomes[worst], weights=weights)),
        pairs=float(weights.sum()),
    )
