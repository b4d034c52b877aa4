"""A fit's replicates, each with a stream of its own."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.models.abilities import Draws, Sampler, Terms
from gofreport.models.protocol import Fit
from gofreport.readers.alignment import by_name
from gofreport.simulation import chains
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers
from gofreport.statistics import select

T = TypeVar("T")

PILOT = 100
WIDEST_SPACING = 16
NEARLY_INDEPENDENT = 1.5


@dataclass(frozen=True)
class Replicates:
    """`get(i, rng)` is replicate i, where `rng` is that replicate's own stream."""

    get: Callable[[int, Generator], Network]
    count: int
    streams: Streams
    releases_gil: bool
    dependent: bool = False
    terms: Terms | None = None
    codes: Floats | None = None  # of stored replicates: equal for those that are the same network

    @classmethod
    def sampled(
        cls, sample: Sampler, count: int, streams: Streams, releases_gil: bool
    ) -> "Replicates":
        return cls(lambda _, rng: sample(rng), count, streams, releases_gil)

    @classmethod
    def stored(cls, draws: Draws, most: int, streams: Streams) -> "Replicates":
        """Spread evenly over the draws, if there are more than `most`."""
        networks, total = draws.networks, len(draws.networks)
        chosen = evenly(total, most)
        terms = draws.terms and replace(draws.terms, drawn=draws.terms.drawn[chosen])
        return cls(lambda i, _: networks[int(chosen[i])], len(chosen), streams, True, True, terms)

    def __getitem__(self, index: int) -> Network:
        return self.get(index, self.streams.rng(index))

    def on(self, network: Network) -> "Replicates":
        """On the network's nodes, which replicates that were cut may lack or exceed."""
        return replace(self, get=lambda i, rng: by_name(self.get(i, rng), network))

    def thinned(self, most: int) -> "Replicates":
        chosen = evenly(self.count, most) if self.dependent else np.arange(min(most, self.count))
        return replace(
            self, get=lambda i, _: self[int(chosen[i])], count=len(chosen), terms=None, codes=None
        )

    def distinct(self) -> tuple["Replicates", Ints]:
        """One of each network, as far as that is known, and each replicate's place among those."""
        if self.codes is None:
            return self, np.arange(self.count)
        _, first, places = np.unique(self.codes[: self.count], True, True)
        return replace(
            self, get=lambda i, rng: self.get(first[i], rng), count=len(first), codes=None
        ), places

    def map(
        self,
        reduce: Callable[[Network, Generator], T],
        workers: Workers,
        label: str,
        releases_gil: bool = True,
    ) -> list[T]:
        task = partial(self.reduced, reduce)
        return workers.map(task, self.count, label, threads=self.releases_gil and releases_gil)

    def reduced(self, reduce: Callable[[Network, Generator], T], index: int) -> T:
        rng = self.streams.rng(index)
        try:
            return reduce(self.get(index, rng), rng)
        except InputError as error:
            raise type(error)(f"Replicate {index + 1}: {error}") from error.__cause__


def evenly(total: int, most: int) -> Ints:
    """Up to `most` of `total` positions, evenly spaced and ending with the last."""
    count = min(total, most)
    return (np.arange(1, count + 1) * total) // count - 1


def unconditional(
    network: Network, fit: Fit, count: int, streams: Streams, workers: Workers | None = None
) -> Replicates:
    """Draws from the fit as it stands. A chain first gets pilot runs to set its spacing."""
    if fit.sample:
        return Replicates.sampled(fit.sample, count, streams, fit.releases_gil)
    if fit.stored:
        return Replicates.stored(fit.stored, count, streams)
    assert fit.chain
    names = ["edges", "four_cycles", "degree", *["total_weight", "strength"] * network.weighted]
    spacing, watched = 1, select(network, names, streams.rng())
    is_short = count < 2 * chains.SHORTEST_CHAIN  # and so is its own pilot
    while True:
        pilot = fit.chain(
            count if is_short else PILOT, spacing, streams.child("pilot").rng(spacing)
        )
        networks = list(pilot.networks)
        curves = [each.stack([each.compute(drawn, None) for drawn in networks]) for each in watched]
        if pilot.terms and chains.degeneracy(network, curves[0][:, 0], pilot.terms):
            # More draws would cost much, and show nothing more.
            return Replicates.stored(pilot, count, streams)
        series = chains.traces([*curves, *term_curves(pilot.terms)])
        time = max(chains.autocorrelation_time(series), 4 * chains.drifts(series))
        if time < NEARLY_INDEPENDENT or spacing == WIDEST_SPACING:
            break
        spacing = min(spacing * math.ceil(time), WIDEST_SPACING)
    rng = streams.child("chain").rng()
    if is_short:
        draws = pilot
    elif in_halves := getattr(fit.chain, "in_halves", None):
        draws = in_halves(count, spacing, rng, (workers or Workers()).begin)
    else:
        draws = fit.chain(count, spacing, rng)
    return Replicates.stored(draws, count, streams)


def term_curves(terms: Terms | None) -> list[Floats]:
    return [] if terms is None else list(terms.drawn.T[:, :, None])
