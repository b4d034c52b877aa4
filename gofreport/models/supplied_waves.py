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
from gofreport.core.network import Network, Past, Treatment
from gofreport.core.pairs import PairSet, pair_keys
from gofreport.core.series import present, with_absent
from gofreport.core.subgraphs import induced
from gofreport.models.abilities import Draws
from gofreport.models.by_part import fit_of_parts, naming_part
from gofreport.models.collection_draws import is_several, takes_a_graph
from gofreport.models.matching import Matching
from gofreport.models.protocol import Fit
from gofreport.models.samplers import draws_weights, fit_of_sampler
from gofreport.models.supplied import fit_of_replicates, replicates_have_weights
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
    weighted = network.weighted and waves_have_weights(source, network)
    fit = _fit_of_function if callable(source) else _fit_of_lists
    return fit(source, network, Treatment(weighted=weighted), rng)


def waves_have_weights(source: Any, network: Joined) -> bool:
    """Whether the first few draws of the fullest transition have weights."""
    index = int(np.argmax([part.edge_count for part in network.parts]))
    part = network.parts[index]
    with naming_part(network, index):
        if callable(source):
            return draws_weights(_step(source, _Transition(part)), part)
        return replicates_have_weights(_by_transition(source, network)[index], part)


def _fit_of_function(
    function: Callable[..., Any], network: Joined, kept: Treatment, rng: Generator
) -> Fit:
    """It draws a wave from the one before it or, if it takes only `rng`, from nothing."""
    fits = []
    for index, part in enumerate(network.parts):
        with naming_part(network, index):
            transition = _Transition(part, kept, from_previous=takes_a_graph(function))
            fits.append(fit_of_sampler(_step(function, transition), part, rng, matching=transition))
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


def _by_transition(given: Any, network: Joined) -> list[Any]:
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
    return [replicate_files(each) if isinstance(each, str | Path) else each for each in lists]


def _fit_of_lists(given: Any, network: Joined, kept: Treatment, rng: Generator) -> Fit:
    fits, count = [], len(network.parts)
    for index, listed in enumerate(_by_transition(given, network)):
        part = network.parts[index]
        with naming_part(network, index):
            fits.append(fit_of_replicates(listed, part, rng, matching=_Transition(part, kept)))
    fewest = min(len(fit.stored.networks) for fit in fits if fit.stored)
    digest = hashlib.sha256("".join(fit.details.fingerprint or "" for fit in fits).encode())
    return replace(
        fit_of_parts(network, fits),
        description=f"supplied set of {fewest:,} replicates{' of each transition' * (count > 1)}",
    ).with_details(fingerprint=digest.hexdigest())


def _holds_replicates(item: Any) -> bool:
    return is_several(item) or (isinstance(item, str | Path) and Path(item).is_dir())


def _step(function: Callable[..., Any], transition: "_Transition") -> Callable[[Generator], Any]:
    @wraps(function)
    def draw(rng: Generator) -> Any:
        return function(transition.graph.copy(), rng)

    return draw if takes_a_graph(function) else function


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
            treatment = replace(part.reading.treatment, weighted=self.treatment.weighted)
            if self.from_previous or raw.weights is None or not (raw.weights > 1).any():
                treatment = replace(treatment, min_weight=None)  # it already says which are ties
            settle_ties(raw, frame, treatment)
            if raw.named:
                raw.node_order = None  # it need not have the nodes of other waves
            placed = aligned(raw, frame, treatment.weighted)
        own = by_name(placed, part)
        drawn = part.with_edges(*own.edges, own.edge_weights if own.weighted else None)
        return replace(drawn, reading=placed.reading)
