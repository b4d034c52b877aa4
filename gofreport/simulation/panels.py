"""Turns one statistic's curves into what the report shows of it."""

from dataclasses import dataclass

import numpy as np

from gofreport.core.arrays import Bools, Floats
from gofreport.core.network import Network
from gofreport.results import Histogram, RawRange, Role, StatisticResult
from gofreport.simulation.envelope import Ranking, noise_in
from gofreport.statistics import Statistic

BINS = 24


@dataclass(frozen=True)
class Curves:
    """Of one statistic. Row 0 is the observed network's."""

    compared: Floats  # as the test ranks them
    drawn: Floats  # before any adjustment
    conditioned: bool
    plain: Floats | None  # if conditioned, of networks from the model as it stands

    @property
    def adjusted(self) -> bool:
        return not np.array_equal(self.compared, self.drawn, equal_nan=True)


def panel(
    network: Network,
    statistic: Statistic,
    role: Role,
    curves: Curves,
    ranking: Ranking,
    kept: Bools,
    p_value: float | None,
) -> StatisticResult:
    """`kept` marks the rows that the joint test keeps: the envelope is their hull."""
    observed, defined = curves.compared[0], np.isfinite(curves.compared).all(axis=0)
    finite = _without_noise(statistic, np.where(defined, curves.compared, 0))
    strays = curves.adjusted or statistic.pooled == "scaled"
    limits = _limits(statistic, curves.drawn) if strays else (-np.inf, np.inf)
    parts = statistic.share_of or 1
    whole = (statistic.counts or statistic.share_of) and np.array_equal(
        (curves.drawn * parts).round() / parts, curves.drawn, equal_nan=True
    )

    def possible(values: Floats) -> Floats:
        return ((values * parts).round() / parts if whole else values).clip(*limits)

    def shown(values: Floats) -> list[float | None]:
        return np.where(defined, values, np.nan).tolist()

    low, high = np.percentile(finite[1:], [2.5, 97.5], axis=0)
    raw = curves.drawn if curves.adjusted and not curves.conditioned else curves.plain
    pooled_from = statistic.pooled_from
    return StatisticResult(
        role=role,
        x=list(statistic.axis(len(observed))),
        observed=observed.tolist(),
        mean=shown(finite[1:].mean(axis=0).clip(*limits)),
        lower=shown(possible(finite[kept].min(axis=0))),
        upper=shown(possible(finite[kept].max(axis=0))),
        p_value=p_value,
        pointwise_lower=shown(possible(low)),
        pointwise_upper=shown(possible(high)),
        deviation=shown(finite[1:].std(axis=0)),
        gross=bool(ranking.excess[0]),
        varies=ranking.varies,
        title=statistic.title,
        meaning=statistic.meaning,
        topic=statistic.topic,
        shape=statistic.shape,
        x_label=statistic.x_label,
        y_label=statistic.y_label,
        counts=statistic.counts,
        histogram=_histogram(possible(finite[1:, 0]))
        if len(observed) == 1 and defined.all()
        else None,
        given_fit=curves.conditioned or curves.adjusted,
        raw=None if raw is None else _raw_range(statistic, raw[1:], len(observed)),
        approximation=statistic.approximation,
        remark=statistic.remark(network) if statistic.remark else None,
        estimated=statistic.estimated,
        unit=statistic.unit,
        degree=statistic.degree,
        pooled_from=pooled_from if pooled_from and pooled_from < network.size else None,
        attribute=statistic.attribute,
        ranks=statistic.ranks,
        lacking=statistic.lacking,
        levels=list(statistic.levels) if statistic.levels else None,
        directed=bool(statistic.levels) and network.directed,
        pooled=statistic.pooled,
        weighted=statistic.needs_weights,
        spans=list(statistic.spans) if statistic.spans else None,
        citations=list(statistic.citations),
    )


def _without_noise(statistic: Statistic, curves: Floats) -> Floats:
    """What the test cannot tell from the observed value, or from 0, is shown as that."""
    noise = noise_in(curves, statistic.counts, statistic.accuracy)
    cleaned = np.where(abs(curves) > noise, curves, 0)
    return np.where(abs(curves - curves[0]) > noise, cleaned, curves[0])


def _limits(statistic: Statistic, drawn: Floats) -> tuple[Floats, Floats]:
    """Adjusted curves can stray to where no network can be."""
    lowest, highest = drawn.min(axis=0), drawn.max(axis=0)
    if statistic.limits is None:
        return lowest, highest
    least, most = (np.resize(np.array(limit, float), len(lowest)) for limit in statistic.limits)
    # Replicates that are all larger than the network are not bound by its size.
    return least, np.where(drawn[1:].min(axis=0) > most, highest, np.maximum(most, drawn[0]))


def _raw_range(statistic: Statistic, curves: Floats, length: int) -> RawRange:
    ends = statistic.stack([np.fmin.reduce(curves), np.fmax.reduce(curves), np.zeros(length)])
    beyond = np.arange(length, ends.shape[1]) - statistic.pinned
    lower, upper, _ = np.delete(ends, beyond, axis=1).tolist()
    return RawRange(lower=lower, upper=upper, draws=len(curves))


def _histogram(values: Floats) -> Histogram:
    low, high = values.min(), values.max()
    if (values == np.round(values)).all() and abs(values).max() < 2**50:
        width = np.ceil((high - low + 1) / BINS)
        edges = low - 0.5 + width * np.arange((high - low) // width + 2)
    else:
        margin = 1e-6 * max(abs(low), abs(high))
        edges = np.linspace(low - margin, high + margin, BINS + 1)
    return Histogram(edges=edges.tolist(), counts=np.histogram(values, edges)[0].tolist())
