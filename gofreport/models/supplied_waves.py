"""The user's own model of waves: a function `(previous, rng)`, or replicates by transition."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import cached
from gofreport.core.errors import InputError
from gofreport.core.joined import Joined
from gofreport.core.network import Network, Past
from gofreport.core.pairs import PairSet, pair_keys
from gofreport.core.series import present, with_absent
from gofreport.core.subgraphs import induced
from gofreport.models.abilities import Draws
from gofreport.models.by_part import fit_of_parts, naming_part
from gofreport.models.collection_draws import is_several, takes_a_graph
from gofreport.models.matching import Matching
from gofreport.models.protocol import Fit
from gofreport.models.samplers import fit_of_sampler
from gofreport.models.supplied import fit_of_replicates
from gofreport.readers import replicate_files
from gofreport.readers.alignment import by_name, hints_for
from gofreport.readers.replicates import (
    aligned,
    opened_replicate,
    settle_ties,
)
from gofreport.readers.unpack import data_folders
from gofreport.statistics.users_graph import UsersGraph, with_edge_data


def fit_of_waves(source: Any, network: Joined, rng: Generator, labelled: bool | None) -> Fit:
    if labelled is False:
        raise InputError("A model of waves follows their nodes, so it cannot be unlabelled.")
    return (_fit_of_function if callable(source) else _fit_of_lists)(source, network, rng)


def _fit_of_function(function: Callable[..., Any], network: Joined, rng: Generator) -> Fit:
    """It draws a wave from the one before it or, if it takes only `rng`, from nothing."""
    fits = []
    for index, part in enumerate(network.parts):
        with naming_part(network, index):
            fits.append(_fit_of_step(function, part, rng))
    whole = replace(fit_of_parts(network, fits), description="supplied sampler of the next wave")
    if whole.sample:
        return whole

    # It keeps a state of its own, so it runs here, in order.
    def chain(count: int, spacing: int, rng: Generator) -> Draws:
        by_part = [
            fit.chain(count, spacing, rng).networks
            if fit.chain
            else [fit.sample(rng) for _ in range(count) if fit.sample]
            for fit in fits
        ]
        return Draws([network.of_parts(drawn) for drawn in zip(*by_part, strict=True)])

    return replace(whole, chain=chain, parts=())


def _fit_of_lists(given: Any, network: Joined, rng: Generator) -> Fit:
    """`given` has the replicates of each transition, or is those of the only one."""
    if isinstance(given, Path):
        lists = data_folders(given) or [given]
    else:
        lists = list(given) if len(given) and _holds_replicates(given[0]) else [given]
    if len(lists) != (count := len(network.parts)):
        raise InputError(
            f"{count + 1} waves need {count} set{'s' * (count > 1)} of replicates, one for each "
            f"wave but the first, and not {len(lists)}. Give a list of lists, or a folder with a "
            "subfolder for each, simulated from the observed wave before it."
        )
    fits = []
    for index, (part, sources) in enumerate(zip(network.parts, lists, strict=True)):
        with naming_part(network, index):
            listed = replicate_files(sources) if isinstance(sources, str | Path) else sources
            fits.append(fit_of_replicates(listed, part, rng, matching=_Transition(part)))
    fewest = min(len(fit.stored.networks) for fit in fits if fit.stored)
    digest = hashlib.sha256("".join(fit.details.fingerprint or "" for fit in fits).encode())
    return replace(
        fit_of_parts(network, fits),
        description=f"supplied set of {fewest:,} replicates{' of each transition' * (count > 1)}",
    ).with_details(fingerprint=digest.hexdigest())


def _holds_replicates(item: Any) -> bool:
    return is_several(item) or (isinstance(item, str | Path) and Path(item).is_dir())


def _fit_of_step(function: Callable[..., Any], part: Network, rng: Generator) -> Fit:
    transition = _Transition(part, from_previous=takes_a_graph(function))

    @wraps(function)
    def draw(rng: Generator) -> Any:
        return function(transition.graph.copy(), rng)

    return fit_of_sampler(
        draw if transition.from_previous else function, part, rng, matching=transition
    )


@dataclass(frozen=True, eq=False)
class _Transition(Matching):
    """Puts what the user drew on a transition's nodes. It may have those of any wave."""

    from_previous: bool = False  # it was made from `graph`

    @cached
    def _past(self) -> Past:
        assert self.network.node_set.past
        return self.network.node_set.past

    @cached
    def _previous(self) -> Network:
        """On its own nodes, in the order of the user's graph if there was one."""
        wave = self._past.earlier[-1]
        wave, source = induced(wave, present(wave)), wave.reading.graph
        places = {str(key): place for place, key in enumerate(() if source is None else source)}
        order = wave.order
        if places.keys() >= set(wave.names):
            order = np.argsort([places[name] for name in wave.names])
        return replace(wave, node_set=replace(wave.node_set, stated_order=order))

    @cached
    def _on_all_nodes(self) -> Network:
        """With the pairs missing that the transition leaves out, as a replicate may too."""
        wave, places = self._past.earlier[-1], self._past.places
        unseen = PairSet(pair_keys(*places[np.array(self.network.missing.listed)]))
        return with_absent(wave.ties, ~np.isin(np.arange(wave.size), places)).hide(unseen)

    @cached
    def graph(self) -> Any:
        """The previous wave, as the user knows it."""
        wave = self._previous
        graph = UsersGraph.of(wave).graph(wave)
        return graph if wave.reading.graph is None else with_edge_data(graph, wave.reading.graph)

    def read(self, obj: Any, rng: Generator) -> Network:
        part, frame, shape = self.network, self._on_all_nodes, getattr(obj, "shape", None)
        fitting = [self._previous] * self.from_previous + [frame, self._previous, part]
        frame = next((each for each in fitting if shape in hints_for(each).shapes), frame)
        if self.from_previous and hasattr(obj, "nbunch_iter") and set(obj) > set(self.graph):
            obj = obj.subgraph(self.graph)  # nodes that join are not checked, whatever their names
        with opened_replicate(obj, frame, any_size=False) as raw:
            treatment = part.reading.treatment
            if self.from_previous or raw.weights is None or not (raw.weights > 1).any():
                treatment = replace(treatment, min_weight=None)  # it already says which are ties
            settle_ties(raw, frame, treatment)
            if raw.named:
                raw.node_order = None  # it need not have the nodes of other waves
            placed = aligned(raw, frame)
        return replace(part.with_edges(*by_name(placed, part).edges), reading=placed.reading)
