"""Diagnostics for replicates that may depend on each other. Rows are in the order of drawing."""

import math
from collections.abc import Iterable

import numpy as np

from gofreport.core.arrays import Floats, mid_ranks
from gofreport.core.network import Network
from gofreport.models.abilities import Terms

# In standard errors. They are wide, since some twenty traces are looked at.
DEPENDENT = 3.5
DRIFTING = 4.5

SHORTEST_HALF = 10
SHORTEST_CHAIN = 100  # of two that share the draws
PILED_SHARE = 0.05
NEAR_AN_END = 0.1  # of the observed edges, or non-edges
FEWEST_TO_PILE = 20


def traces(curves: Iterable[Floats]) -> Floats:
    """One column a statistic that varies: the ranks along its first principal component."""
    columns = []
    for curve in curves:
        centred = curve[:, np.isfinite(curve).all(axis=0)]
        centred = centred - centred[0]
        if centred.any():
            centred -= centred.mean(axis=0)
            direction = np.linalg.svd(centred, full_matrices=False)[2][0]
            columns.append(mid_ranks(np.round(centred @ direction / abs(centred).max(), 9)))
    return np.column_stack(columns) if columns else np.empty((0, 0))


def autocorrelation_time(series: Floats) -> float:
    """Draws to one independent draw, in the slowest column (Geyer's initial positive sequence)."""
    count, longest = len(series), 1.0
    for column in series.T:
        spectrum = np.fft.rfft(column - column.mean(), 2 * count)
        covariances = np.fft.irfft(abs(spectrum) ** 2)[:count]
        # In a short run no lag-1 correlation is significant, but a high one is still believed.
        if covariances[1] > min(DEPENDENT / math.sqrt(count), 0.6) * covariances[0] > 0:
            sums = (covariances[:-1:2] + covariances[1::2]) / covariances[0]
            longest = max(longest, 2 * np.minimum.accumulate(sums.clip(0)).sum() - 1)
    return longest


def drifts(series: Floats) -> bool:
    """In the whole, or in either half of a run that is long enough to have been two chains."""
    half = len(series) // 2
    runs = [series, series[:half], series[half:]] if half >= SHORTEST_CHAIN else [series]
    return any(map(_halves_differ, runs))


def _halves_differ(series: Floats) -> bool:
    """By more than their own wandering explains."""
    half = len(series) // 2
    if half < SHORTEST_HALF:
        return False
    for column in series.T:
        halves = column[:half], column[-half:]
        variance = sum(part.var() * autocorrelation_time(part[:, None]) for part in halves) / half
        gap = abs(halves[0].mean() - halves[1].mean())
        # A steady climb inflates that variance, so halves that barely overlap count too.
        if gap > DRIFTING * math.sqrt(variance) or gap > 1.65 * column.std():
            return True
    return False


def degeneracy(
    network: Network, edges: Floats, terms: Terms | None, totals: Floats | None = None
) -> str | None:
    """What shows that the replicates do not come from a sound fit, as a clause."""
    room = network.pair_count
    # Unless it was fitted to the edges, a model that is simply far too sparse or too dense is
    # wrong, not degenerate.
    if (
        terms is not None and not network.weighted
    ) or edges.min() <= network.edge_count <= edges.max():
        for end, counts, seen in [
            ("empty", edges, network.edge_count),
            ("full", room - edges, room - network.edge_count),
        ]:
            share = np.mean(counts <= NEAR_AN_END * seen)
            if seen >= FEWEST_TO_PILE and share >= PILED_SHARE:
                return f"{share:.0%} of its replicates are nearly {end}"
    if terms is None:
        return None
    if totals is not None and totals.min() >= 0:
        low, high = np.quantile(totals, [PILED_SHARE, 1 - PILED_SHARE])
        if max(low, FEWEST_TO_PILE) <= NEAR_AN_END * high and network.edge_count >= FEWEST_TO_PILE:
            return f"the total weight of its replicates swings from {low:,.6g} to {high:,.6g}"
    effective = len(edges) / autocorrelation_time(terms.drawn)
    # With pairs missing, a converged fit's replicates centre on the terms only roughly.
    leeway = 1.5 if network.missing else 0.5
    for (name, value), column in zip(terms.observed.items(), terms.drawn.T, strict=True):
        allowance = (leeway + 3 / math.sqrt(effective)) * column.std() + 1e-6 * (1 + abs(value))
        if abs(column.mean() - value) > min(allowance, (leeway + 1.5) * column.std() + 1):
            mean = column.mean()
            return f"it was fitted to {name} = {value:,.6g}, but its replicates average {mean:,.6g}"
    return None
