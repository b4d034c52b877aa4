"""How the nodes of a user's replicates go with the network's, as the first few show it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from gofreport.core.errors import InputError
from gofreport.core.network import Network, Treatment
from gofreport.core.pairs import PairSet
from gofreport.core.subgraphs import induced
from gofreport.models.line_up import lines_up
from gofreport.models.protocol import Fit
from gofreport.readers import ties
from gofreport.readers.own_nodes import largest_component, on_own_nodes
from gofreport.readers.raw_graph import RawGraph, numbered
from gofreport.readers.replicates import (
    AS_DRAWN,
    aligned,
    as_replicate,
    opened_replicate,
    repeats,
    settle_ties,
)
from gofreport.readers.sides import components
from gofreport.readers.weights import has_weights
from gofreport.results import Unlabelled

FEWEST_LOOKS, MOST_LOOKS = 5, 49
EDGES_LOOKED_AT = 1_000_000

_NOT_ITS_NODES = "The model's nodes are not the network's, so it makes no claim about attributes."
_OTHER_COMPONENT = "Each replicate was cut to its own largest component, so has other nodes."
_IF_A_GENERATOR = (
    "If the model's node numbers mean nothing, say so with gofreport.supplied(model, "
    "labelled=False), or with the spec unlabelled:SPEC."
)


@dataclass(frozen=True)
class Matching:
    """Reads replicates. `network` has the nodes that they are drawn on, before any are cut."""

    network: Network
    treatment: Treatment = AS_DRAWN
    unlabelled: Unlabelled | None = None
    # The replicates are of the network's nodes, though each need not list them all.
    within_its_nodes: bool = False
    mismatch: bool = False  # the first few do not go with the network, so reading will fail

    def told(self, fit: Fit) -> Fit:
        """The fit, with what these replicates let it claim."""
        if self.treatment.weighted:
            fit = replace(fit, weighted=True)
        if not (self.unlabelled or self.treatment.uncut):
            return fit
        silent_on = {"mixing": _NOT_ITS_NODES if self.unlabelled else _OTHER_COMPONENT}
        fit = fit.with_details(unlabelled=self.unlabelled)
        return replace(fit, labelled=False, silent_on={**fit.silent_on, **silent_on})

    def read(self, obj: Any, rng: Generator) -> Network:
        drawn = self._on_own_nodes(obj, rng) if self.unlabelled else self._aligned(obj)
        return largest_component(drawn) if self.treatment.uncut else drawn

    def _aligned(self, obj: Any) -> Network:
        if not self.within_its_nodes or isinstance(obj, Network):
            try:
                return as_replicate(obj, self.network, self.treatment)
            except InputError as error:
                cure = f" {_IF_A_GENERATOR}" * self.mismatch
                raise InputError(f"{error}{cure}") from None
        with opened_replicate(obj, self.network, any_size=False) as raw:
            settle_ties(raw, self.network, self.treatment)
            if len(raw.names) < self.network.size and _is_numbered_component(raw):
                raw.node_order = None
            return aligned(raw, self.network, self.treatment.weighted)

    def _on_own_nodes(self, obj: Any, rng: Generator) -> Network:
        network = self.network
        with_attributes = bool(network.attributes) or network.bipartite
        with opened_replicate(obj, network, with_attributes=with_attributes) as raw:
            settle_ties(raw, network, self.treatment)
            if self.within_its_nodes and not _is_plain_count(raw):
                aligned(replace(raw, node_order=None), network)  # refuses a mistyped name
            # Where the network has no isolates, replicates without theirs are just like it.
            has_isolates = not (network.out_degrees + network.in_degrees).all()
            add_isolates = self.within_its_nodes or has_isolates
            return on_own_nodes(raw, network, add_isolates, rng, self.treatment.weighted)


def looks_needed(network: Network, labelled: bool | None) -> int:
    """How many replicates `match` should be shown."""
    if labelled is not None:
        treatment = network.reading.treatment
        is_known = treatment.weighted or not network.weighted
        return 0 if is_known and replace(treatment, weighted=False) == AS_DRAWN else FEWEST_LOOKS
    return min(max(EDGES_LOOKED_AT // (network.edge_count + 1), FEWEST_LOOKS), MOST_LOOKS)


def looked_at(obj: Any, network: Network) -> RawGraph:
    with opened_replicate(obj, _drawn_on(network)) as raw:
        return raw


def match(
    first: Sequence[RawGraph], network: Network, labelled: bool | None, rng: Generator
) -> Matching:
    """`first` are replicates that were `looked_at`. `labelled` is the user's word."""
    treatment = network.reading.treatment
    if network.weighted and (treatment.weighted or have_weights(first, network)):
        treatment = replace(treatment, weighted=True)
    elif not any(has_weights(raw) or _counts_by_repeats(raw, network) for raw in first):
        # Entries of 0 and 1 already say which pairs are ties.
        treatment = replace(treatment, min_weight=None)
    whole = _drawn_on(network)
    if labelled is False:
        return Matching(whole, treatment, "declared")
    settled = []
    for raw in first:
        # A fault here is reported when that replicate is read, with its number and file.
        with suppress(InputError):
            settle_ties(raw, network, treatment)
            raw.keep_edges(~ties.is_unseen(raw))
            settled.append(raw)
    for nodes in dict.fromkeys([network, whole]):
        placed = _placed(settled, nodes, treatment.weighted)
        if len(placed) == len(settled):
            if labelled or not placed:
                return Matching(nodes, treatment)
            why: Unlabelled | None = None if lines_up(nodes, placed, rng) else "relabellings"
            return Matching(nodes, treatment, why, within_its_nodes=True)
    if labelled:
        return Matching(whole, treatment)
    return _of_other_nodes(settled, 2 * len(placed) > len(settled), Matching(whole, treatment), rng)


def have_weights(first: Sequence[RawGraph], network: Network) -> bool:
    """Whether replicates are of weights. Entries of 0 and 1 alone are ties.

    A generator of ties may repeat a few, so repeats count if there are about as many as needed.
    """
    if any(raw.is_partly_weighted for raw in first):
        return False
    if any(map(has_weights, first)):
        return True
    listed = np.concatenate([[1], *(repeats(raw)[1] for raw in first)])
    return bool(listed.mean() ** 2 > network.total_weight / (network.edge_count or 1) > 1)


def _drawn_on(network: Network) -> Network:
    """The network, or the one that it is the largest component of."""
    uncut = network.reading.treatment.uncut
    return uncut if uncut and uncut.kind == network.kind else network


def _of_other_nodes(
    first: Sequence[RawGraph], most_match: bool, plain: Matching, rng: Generator
) -> Matching:
    """Tells a generator's own names from a mistake in the network's."""
    network = plain.network
    generator, mistake = replace(plain, unlabelled="names"), replace(plain, mismatch=True)
    node_sets = {frozenset(raw.names) for raw in first}
    names, known, vary = frozenset().union(*node_sets), set(network.names), len(node_sets) > 1
    if not any(raw.named for raw in first):
        return mistake if first[0].is_matrix and (most_match or not vary) else generator
    if not _loosely(names) & _loosely(known):
        return generator
    # Some names match, which is no accident unless they are numbers.
    if not all(map(str.isdecimal, names)):
        return mistake
    if vary and names <= known and all(map(_is_numbered_component, first)):
        placed = _placed([replace(raw, node_order=None) for raw in first], network)
        real = len(placed) == len(first) and lines_up(network, placed, rng)
        return replace(plain, within_its_nodes=True) if real else generator
    if most_match or (names < known and not all(map(_is_plain_count, first))):
        return mistake
    if vary and all(raw.node_order for raw in first):
        return generator
    if not _is_plain_count(replace(first[0], names=list(names))):
        return mistake
    # A model of these very nodes may have lost some, or count from 0 where they count from 1.
    meant = dict(zip(names, names, strict=True))
    if len(names) == len(known) and all(map(str.isdecimal, known)):
        meant = dict(zip(sorted(known, key=int), sorted(names, key=int), strict=True))
    shared = induced(network, np.array([name in meant for name in network.names]))
    numbers = {meant[name]: number for number, name in enumerate(shared.names)}
    renumbered = [_renumbered(raw, numbers, shared) for raw in first]
    return mistake if shared.edge_count and lines_up(shared, renumbered, rng) else generator


def _placed(raws: Iterable[RawGraph], network: Network, weighted: bool = False) -> list[Network]:
    """Those that go on the network's nodes. Blanking its missing pairs would line them up."""
    complete, placed = replace(network, missing=PairSet()), []
    for raw in raws:
        with suppress(InputError):
            placed.append(aligned(replace(raw), complete, weighted))
    return placed


def _renumbered(raw: RawGraph, numbers: Mapping[str, int], network: Network) -> Network:
    ends = np.array([numbers.get(name, -1) for name in raw.names], int)[[raw.tails, raw.heads]]
    ends = ends[:, (ends >= 0).all(axis=0) & network.is_pair(*ends)]
    ends = np.unique(ends if network.directed else np.sort(ends, axis=0), axis=1)
    return replace(network, missing=PairSet()).with_edges(*ends)


def _counts_by_repeats(raw: RawGraph, network: Network) -> bool:
    """A generator of plain ties may repeat a few too, so the nearer number of edges decides."""
    if (least := network.reading.treatment.min_weight) is None:
        return False
    counts = repeats(raw)[1]
    cut, whole = np.log(
        (np.array([np.sum(counts >= least), len(counts)]) + 0.5) / (network.edge_count + 0.5)
    )
    return bool(abs(cut) < abs(whole))


def _loosely(names: Iterable[str]) -> set[str]:
    return {re.sub(r"^0+(?=\d)|\.0$|[\s_.-]", "", name.casefold()) for name in names}


def _is_plain_count(raw: RawGraph) -> bool:
    """Whether the nodes are numbered from 0 or from 1, without gaps."""
    size = len(raw.names)
    return any(set(raw.names) == set(numbered(size, start)) for start in (0, 1))


def _is_numbered_component(raw: RawGraph) -> bool:
    """As when a sampler returns the largest component of a generator's graph."""
    is_numbered = raw.named and all(map(str.isdecimal, raw.names))
    return is_numbered and not components(len(raw.names), raw.tails, raw.heads).any()
