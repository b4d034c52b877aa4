"""How odd each part of a series is. Row 0 is the observed network, and all rows count alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from gofreport.core.arrays import Floats, Ints
from gofreport.results import PartResult
from gofreport.simulation.envelope import GlobalTest, Ranking, combine, noise_in, rank_curves
from gofreport.statistics import Statistic

# These count as much as several statistics. The residual eigenvalue shows groups in a small network
# without also leaping at a chance hub or isolate, and the edges stand for all that they explain.
WEIGHTS = {"communities": 5, "density": 5}
TOGETHER = 2  # the test of all parts together gets half the share of the level that the others get


@dataclass(frozen=True)
class Oddness:
    results: list[PartResult]  # of every part, in order
    scores: Floats  # a row for each part that was tested, and a column for each replicate


def oddness(
    statistics: Sequence[Statistic], curves: Mapping[str, Floats], rows: int
) -> tuple[Floats, Floats]:
    """Each row's score, and each statistic's evidence in each row."""
    evidence = np.zeros((len(statistics), rows))
    edges = next((curves[x.name][:, 0] for x in statistics if x.name == "edges"), np.zeros(rows))
    for row, each in zip(evidence, statistics, strict=True):
        own = curves[each.name][:, np.isfinite(curves[each.name]).all(axis=0)]
        if np.ptp(edges) > 1e-9 and each.name != "edges":
            own = _beyond(edges, own)
        row += WEIGHTS.get(each.topic, 1) * _squared_gaps(each, own)
    return evidence.sum(axis=0), evidence


def _beyond(edges: Floats, curves: Floats) -> Floats:
    """Without what the edges explain, or one chance surplus would count in every statistic."""
    design = np.vander((edges - edges.mean()) / edges.std(), 3)
    return curves - design @ np.linalg.lstsq(design, curves - curves.mean(axis=0), rcond=1e-9)[0]


def _squared_gaps(statistic: Statistic, points: Floats) -> Floats | float:
    """The mean along the curve of the squared z-scores. A point that hardly varies counts less."""
    noise = noise_in(points, statistic.counts, statistic.accuracy)
    points = points[:, np.ptp(points, axis=0) > noise]
    if not points.size:
        return 0
    squares = (points - points.mean(axis=0)) ** 2
    variances = squares.mean(axis=0)
    return (squares / (variances + (0.25 if statistic.counts else variances.mean() / 100))).mean(1)


def described(
    blank: PartResult,
    statistics: Sequence[Statistic],
    curves: Mapping[str, Floats],
    evidence: Floats,
) -> PartResult:
    observed, expected, residuals = {}, {}, {}
    for each in statistics:
        values = curves[each.name][:, 0]
        drawn = values[1:][np.isfinite(values[1:])]
        if each.shape == "number" and np.isfinite(values[0]) and len(drawn):
            observed[each.name], expected[each.name] = float(values[0]), float(drawn.mean())
            if drawn.std() > 1e-9 * abs(drawn).max():
                residuals[each.name] = float((values[0] - drawn.mean()) / drawn.std())
    plain = evidence / [WEIGHTS.get(each.topic, 1) for each in statistics]
    worst = statistics[int(plain.argmax())].name if evidence.any() else None
    return replace(blank, worst=worst, observed=observed, expected=expected, residuals=residuals)


@dataclass(frozen=True)
class SeriesTest(GlobalTest):
    by_network: list[PartResult]
    together: float | None  # the adjusted p-value of the parts' total oddness


def with_parts(pooled: GlobalTest, rankings: Iterable[Ranking], parts: Oddness) -> SeriesTest:
    """One test of the pooled curves, of the oddest part, and of how odd the parts are together."""
    scores, total = parts.scores, len(pooled.p_values)
    oddest, together, none = scores.max(axis=0), scores.sum(axis=0), np.zeros(total)
    places = np.rint(pooled.p_values * total).astype(np.int64)
    tests = {"pooled": Ranking(places, np.max([none, *(x.excess for x in rankings)], axis=0), True)}
    if len(scores) > 1:
        gross = rank_curves(oddest[:, None], counts=True).excess * (oddest == oddest.max())
        tests["oddest"] = Ranking(_at_least(oddest, oddest), gross, True)
        places = np.minimum(TOGETHER * _at_least(together, together), total)
        tests["together"] = Ranking(places, none, True)
    test, usual = combine(tests, total), scores[:, 1:].mean() or 1
    least = np.min([np.where(x.excess, 0, x.places) for x in tests.values()], axis=0)

    def adjusted(name: str, place: int) -> float:
        """Of a statistic or a part, whose place may be the one that its test was given."""
        own = test.adjusted[name]
        return own if place <= tests[name].places[0] else max(own, float(np.mean(least <= place)))

    def tested(part: PartResult, own: Floats) -> PartResult:
        alone = among = float(test.p_values[0])
        if len(scores) > 1:
            alone = part.p_value or float(_at_least(own, own[0]) / total)
            among = max(alone, adjusted("oddest", int(_at_least(oddest, own[0]))))
        return replace(part, p_value=alone, adjusted_p_value=among, oddness=float(own[0] / usual))

    rows = iter(scores)
    return SeriesTest(
        test.p_values,
        {name: adjusted("pooled", round(p * total)) for name, p in pooled.adjusted.items()},
        [each if each.reason else tested(each, next(rows)) for each in parts.results],
        test.adjusted.get("together"),
    )


def _at_least(values: Floats, limits: Floats) -> Ints:
    return len(values) - np.sort(values).searchsorted(limits - 1e-9)
