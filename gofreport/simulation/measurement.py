"""Reduces each replicate to its statistics, in the worker that drew it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import Terms
from gofreport.models.conditional import NetworkWithOdds
from gofreport.models.protocol import Fit, Fitter
from gofreport.models.samplers import refuse_many_failures
from gofreport.simulation.fit_detection import watched_degrees
from gofreport.simulation.odd_parts import Oddness
from gofreport.simulation.replicates import Replicates, evenly
from gofreport.simulation.workers import Workers
from gofreport.statistics import Statistic

DRAWS_A_REFIT = 4


@dataclass(frozen=True)
class Measured:
    """Row 0 is the observed network, and the other rows are the replicates."""

    curves: dict[str, Floats]
    centres: dict[str, Floats]  # under refitting, the mean of draws from each network's own fit
    edges: Floats
    degrees: Ints
    dropped: int  # loops and repeats in the replicates
    unconverged: int  # refits
    terms: Terms | None
    failed: int = 0  # draws that were made again
    sizes: tuple[int, int] | None = None  # least and greatest, unless all are the network's
    parts: Oddness | None = None  # of a series

    def centred(self) -> dict[str, Floats]:
        """Each curve less its own centre, moved to the observed network's."""
        moved = dict(self.curves)
        for name, centres in self.centres.items():
            moved[name] = self.curves[name] + (centres[0] - centres)
            moved[name][0] = self.curves[name][0]
        return moved

    def thinned(self, most: int) -> "Measured":
        drawn = evenly(len(self.edges) - 1, most)
        chosen = np.append(0, drawn + 1)
        return replace(
            self,
            curves={name: curve[chosen] for name, curve in self.curves.items()},
            centres={name: curve[chosen] for name, curve in self.centres.items()},
            edges=self.edges[chosen],
            degrees=self.degrees[chosen],
            terms=self.terms and replace(self.terms, drawn=self.terms.drawn[drawn]),
            parts=self.parts and replace(self.parts, scores=self.parts.scores[:, chosen]),
        )


def measure(
    network: Network,
    replicates: Replicates,
    statistics: Sequence[Statistic],
    odds: EdgeOdds | None,
    refit: Fitter | None,
    workers: Workers,
    draws_a_refit: int = DRAWS_A_REFIT,
) -> Measured:
    def reduce(drawn: Network, rng: Generator) -> tuple[list[list[Floats | Ints]], list[int], Ints]:
        own_odds = drawn.odds if isinstance(drawn, NetworkWithOdds) else odds
        draws, converged = list[Network](), True
        if refit:
            own = refit(drawn, rng)
            own_odds, converged = own.margins, own.details.converged
            draws = _few_draws(own, draws_a_refit, rng)

        def curves_of(each: Statistic) -> list[Floats | Ints]:
            curve = each.compute(drawn, own_odds)
            if not refit:
                return [curve]
            if not each.needs_weights and drawn.weighted and draws[0].indices is drawn.indices:
                return [curve, np.zeros(np.shape(curve))]  # only the weights were drawn again
            return [curve, each.stack([centre(each, curve, x) for x in draws]).mean(axis=0)]

        def centre(each: Statistic, curve: Floats | Ints, draw: Network) -> Floats | Ints:
            if not (each.needs_odds and isinstance(draw, NetworkWithOdds)):
                return each.compute(draw, own_odds)
            # It is as far from the network as its own odds make it.
            return curve + each.compute(draw, draw.odds) - each.compute(drawn, draw.odds)

        curves = list(map(curves_of, statistics))
        reading = drawn.reading
        dropped = (
            0 if reading is network.reading else reading.loops_dropped + reading.repeats_merged
        )
        counts = [drawn.edge_count, dropped, not converged, reading.failed_draws, drawn.size]
        return curves, counts, watched_degrees(drawn, network)

    releases_gil = all(each.compiled for each in statistics)
    rng = replicates.streams.child("observed").rng()
    rows = [reduce(network, rng)]
    distinct, places = replicates.distinct()
    if replicates.codes is None or refit:
        rows += distinct.map(reduce, workers, "replicates", releases_gil)
    else:  # nothing is drawn, and a stream for each tiny network is costly
        rows += [reduce(distinct.get(index, rng), rng) for index in range(distinct.count)]
    chosen = np.append(0, places + 1)
    curves, centres = {}, {}
    for index, each in enumerate(statistics):
        stacked = each.stack([curve for row in rows for curve in row[0][index]])
        curves[each.name] = (stacked[::2] if refit else stacked)[chosen]
        if refit:
            centres[each.name] = stacked[1::2][chosen]
    edges, dropped, unconverged, failed, sizes = np.array([row[1] for row in rows], float)[chosen].T
    refuse_many_failures(int(failed.sum()), replicates.count)
    degrees = np.array([row[2] for row in rows])[chosen]
    return Measured(
        curves,
        centres,
        edges,
        degrees,
        int(dropped.sum()),
        int(unconverged.sum()),
        replicates.terms,
        int(failed.sum()),
        (int(sizes[1:].min()), int(sizes[1:].max())) if np.ptp(sizes) else None,
    )


def _few_draws(fit: Fit, count: int, rng: Generator) -> list[Network]:
    if fit.sample:
        return [fit.sample(rng) for _ in range(count)]
    draws = fit.chain(count, 1, rng) if fit.chain else fit.stored
    if draws is None:
        raise InputError("The refitted model cannot be simulated. Return a matrix or a sampler.")
    return [draws.networks[int(i)] for i in evenly(len(draws.networks), count)]
