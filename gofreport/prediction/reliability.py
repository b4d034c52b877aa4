"""The isotonic reliability curve (Dimitriadis, Gneiting and Jordan 2021) and its coin-flip null."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import special

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import RandomState, failures, kernel, random_state, uniform
from gofreport.prediction.dyad_flips import Coupling
from gofreport.prediction.scored import Scored, bounded_log_odds, brier_losses, totals
from gofreport.results import Band

LEVELS = 256
ENOUGH = 10  # draws that are as miscalibrated as the network
COMMON = 0.2  # from this chance up, flipping every coin is quicker than skipping
FLIPS, FEWER_FLIPS, MANY_PAIRS = 999, 199, 100_000


@dataclass(frozen=True, eq=False)
class Reliability:
    """The curve over levels: the distinct forecasts, with close ones merged where they are many."""

    level: Ints  # of each pair
    forecasts: Floats
    frequencies: Floats
    excess: float  # the log loss that recalibrating would save, in nats a pair

    @classmethod
    def of(cls, scored: Scored) -> "Reliability":
        level = _levels(scored)
        forecasts = totals(level, scored.probabilities) / np.bincount(level)
        edges = totals(level, scored.outcomes)
        pairs = totals(level, scored.weights)
        frequencies = _isotonic(edges, pairs)
        excess = float(_excess(forecasts, frequencies, pairs, edges))
        return cls(level, forecasts, frequencies, excess)

    def carried_to(self, forecasts: Floats) -> Floats:
        """At another network's forecasts. What carries over is the gap to the diagonal."""
        gap = np.interp(forecasts, self.forecasts, self.frequencies - self.forecasts)
        return (forecasts + gap).clip(0, 1)


@dataclass(frozen=True, eq=False)
class NullCurves:
    """Reliability curves under a null hypothesis, one a row, at the observed curve's forecasts."""

    frequencies: Floats
    excesses: Floats
    stopped: bool = False  # early, as they were `enough`

    def p_value(self, excess: float) -> float:
        as_large = self._as_large(excess)
        if self.stopped:
            return ENOUGH / (int(as_large[ENOUGH - 1]) + 1)
        return (1 + len(as_large)) / (1 + len(self.excesses))

    def enough(self, excess: float) -> bool:
        """Whether further draws could not make the p-value small (Besag and Clifford 1991)."""
        return len(self._as_large(excess)) >= ENOUGH

    def _as_large(self, excess: float) -> Ints:
        return np.flatnonzero(self.excesses >= excess * (1 - 1e-9) - 1e-15)

    def band(self) -> Band:
        draws = len(self.frequencies)
        ordered, rank = np.sort(self.frequencies, axis=0), max((draws + 1) // 40, 1)
        return Band(lower=ordered[rank - 1].tolist(), upper=ordered[-rank].tolist(), draws=draws)


def split_brier(scored: Scored) -> tuple[float, float, float]:
    """Miscalibration, discrimination and uncertainty, with no forecasts merged."""
    level = scored.levels
    fitted = _isotonic(totals(level, scored.outcomes), totals(level, scored.weights))
    score = scored.mean(brier_losses(scored.outcomes, scored.probabilities))
    recalibrated = scored.mean(brier_losses(scored.outcomes, fitted[level]))
    density = scored.mean(scored.outcomes)
    uncertainty = density * (1 - density)
    return max(score - recalibrated, 0.0), max(uncertainty - recalibrated, 0.0), uncertainty


def chances_if_listed(scored: Scored) -> Floats:
    """The chance that a calibrated pair is an edge, given that it is among those scored."""
    forecasts, rates = scored.probabilities, scored.rates
    return forecasts if rates is None else forecasts / (forecasts + rates * (1 - forecasts))


def flip_coins(
    scored: Scored, curve: Reliability, rng: Generator, coupling: Coupling | None = None
) -> NullCurves:
    """Curves for outcomes drawn with the forecast probabilities.

    Where non-edges were sampled, this redraws the edges and the sample given the pairs that ended
    up listed. Those outcomes are still independent, so no other pair need be visited.
    """
    draws = FLIPS if len(scored) <= MANY_PAIRS else FEWER_FLIPS
    chances = chances_if_listed(scored)
    if coupling:
        edges, pairs = coupling.flip(scored, chances, curve.level, draws, rng)
    else:
        order = np.argsort(curve.level.astype(np.int16), kind="stable")
        starts = np.append(0, np.bincount(curve.level).cumsum())
        stands_for = np.ones(len(scored)) if scored.rates is None else 1 / scored.rates[order]
        edges, pairs = _flip(random_state(rng), chances[order], stands_for, starts, draws)
    frequencies = np.array(list(map(_isotonic, edges, pairs)))
    return NullCurves(frequencies, _excess(curve.forecasts, frequencies, pairs, edges))


def _levels(scored: Scored) -> Ints:
    """Levels are narrow in three ways at once: in pairs, in expected edges and in log-odds."""
    level, probabilities = scored.levels, scored.probabilities
    counts = np.bincount(level)
    if len(counts) <= LEVELS:
        return level
    values = totals(level, probabilities) / counts
    log_odds = bounded_log_odds(values)
    scales = counts.cumsum(), (counts * values).cumsum(), log_odds - log_odds[0]
    position = np.sum([scale / scale[-1] for scale in scales if scale[-1]], axis=0)
    steps = np.floor(position * (LEVELS - 1) / position[-1])
    return np.append(0, (np.diff(steps) > 0).cumsum())[level]


@kernel
def _isotonic(edges: Floats, pairs: Floats) -> Floats:
    """Pools adjacent violators. scipy's would cost every check the import of `optimize`."""
    linked, seen = np.empty(len(edges)), np.empty(len(edges))
    starts, pools = np.empty(len(edges), np.int64), 0
    for level in range(len(edges)):
        more, among, start = edges[level], pairs[level], level
        while pools and linked[pools - 1] * among >= more * seen[pools - 1]:
            pools -= 1
            more, among, start = more + linked[pools], among + seen[pools], starts[pools]
        linked[pools], seen[pools], starts[pools] = more, among, start
        pools += 1
    frequencies = np.empty(len(edges))
    for level in range(len(edges) - 1, -1, -1):
        pools -= level < starts[pools - 1]
        frequencies[level] = min(linked[pools - 1] / seen[pools - 1], 1.0)
    return frequencies


def _excess(forecasts: Floats, frequencies: Floats, pairs: Floats, edges: Floats) -> Floats:
    def loss(probabilities: Floats) -> Floats:
        return -special.xlogy(edges, probabilities) - special.xlog1py(pairs - edges, -probabilities)

    return (loss(forecasts) - loss(frequencies)).sum(axis=-1) / pairs.sum(axis=-1)


@kernel
def _flip(
    state: RandomState, chances: Floats, stands_for: Floats, starts: Ints, draws: int
) -> tuple[Floats, Floats]:
    """Edges and weighted pairs at each level, one draw a row."""
    edges, pairs = np.empty((draws, len(starts) - 1)), np.empty((draws, len(starts) - 1))
    for level in range(len(starts) - 1):
        first, end = starts[level], starts[level + 1]
        bound, listed = 0.0, 0.0
        for pair in range(first, end):
            bound, listed = max(bound, chances[pair]), listed + stands_for[pair]
        log_miss = np.log1p(-bound)
        for draw in range(draws):
            linked, others, pair = 0.0, listed, first
            # Skips at the level's largest chance, thinned to each pair's own.
            while bound > 0 and pair < end:
                pair += failures(state, log_miss) if bound < COMMON else 0
                if pair < end:
                    edge = uniform(state) * (bound if bound < COMMON else 1) < chances[pair]
                    linked += edge
                    others -= edge * stands_for[pair]
                pair += 1
            edges[draw, level], pairs[draw, level] = linked, linked + max(others, 0)
    return edges, pairs
