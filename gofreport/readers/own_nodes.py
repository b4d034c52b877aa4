"""Replicates that keep nodes of their own, whose number need not be the network's."""

from dataclasses import replace

import numpy as np
import scipy
from numpy.random import Generator

from gofreport.core.arrays import Ints
from gofreport.core.errors import InputError
from gofreport.core.network import Network, Reading
from gofreport.core.pairs import PairSet, pair_keys
from gofreport.core.subgraphs import induced
from gofreport.readers import ties
from gofreport.readers.alignment import align
from gofreport.readers.cells import tidy
from gofreport.readers.raw_graph import RawGraph
from gofreport.readers.sides import components, settle_sides, split_columns


def on_own_nodes(
    raw: RawGraph, network: Network, add_isolates: bool, rng: Generator, weighted: bool = False
) -> Network:
    """A settled raw graph as a replicate whose nodes are not those of `network`.

    Each node stands in for one of the network's, taken at random. From that it gets its missing
    pairs, and the attributes that it lacks. `add_isolates` fills up an edge list, which cannot
    show them, to the size of the network.
    """
    if network.bipartite:
        _find_sides(raw, network)
    elif raw.is_row is not None:
        raise InputError("It has two sets of nodes, but the network is not bipartite.")
    if add_isolates and not raw.node_order:
        _add_isolates(raw, network)
    if not raw.names:
        raise InputError("It has no nodes.")
    unseen = ties.is_unseen(raw)
    drawn = Network.build(
        raw.names,
        raw.tails[~unseen],
        raw.heads[~unseen],
        directed=network.directed,
        is_row=raw.is_row,
        attributes={
            key: tidy(raw.attributes[key]) for key in network.attributes & raw.attributes.keys()
        },
        missing=(raw.tails[unseen], raw.heads[unseen]),
        reading=Reading(format="replicate", node_order=raw.node_order),
        weights=raw.weights[~unseen] if weighted and raw.weights is not None else None,
    )
    if not (network.attributes or network.missing):
        return drawn
    stands_for = _stand_ins(drawn, network, rng)
    attributes = {
        key: drawn.attributes.get(key) or tuple(map(values.__getitem__, stands_for.tolist()))
        for key, values in network.attributes.items()
    }
    drawn = replace(drawn, node_set=replace(drawn.node_set, attributes=attributes))
    blank = network.missing and not drawn.missing
    return drawn.hide(_carried(network.missing, network.size, stands_for)) if blank else drawn


def largest_component(drawn: Network) -> Network:
    """A tie goes to the first name, as when a network is read."""
    parts = components(drawn.size, *drawn.edges)
    if not parts.any():
        return drawn
    ordered = replace(drawn.node_set, stated_order=drawn.order, pair_tables={})
    largest = parts == parts[np.bincount(parts)[parts].argmax()]
    return induced(replace(drawn, node_set=ordered), largest)


def _find_sides(raw: RawGraph, network: Network) -> None:
    if raw.is_row is None and "bipartite" not in raw.attributes:
        try:
            # A graph that marks no sides may still have the network's nodes.
            numbers = align(replace(raw), network)
            raw.is_row = network.sides[numbers] == 0 if len(numbers) == len(raw.names) else None
        except InputError:
            pass
    if raw.is_row is None and not raw.node_order:
        split_columns(raw)
    settle_sides(raw, True)
    assert raw.is_row is not None
    sizes, wanted = (np.bincount(each, minlength=2) for each in (~raw.is_row, network.sides))
    if sizes[0] != wanted[0] and (sizes == wanted[::-1]).all():
        raw.is_row = ~raw.is_row


def _add_isolates(raw: RawGraph, network: Network) -> None:
    is_row = np.ones(len(raw.names), bool) if raw.is_row is None else raw.is_row
    lacking = np.bincount(network.sides, minlength=2) - np.bincount(~is_row, minlength=2)
    added = np.repeat([True, False], lacking.clip(0))
    raw.names = [*raw.names, *(f"(isolate {i + 1})" for i in range(len(added)))]
    raw.is_row = None if raw.is_row is None else np.append(is_row, added)


def _stand_ins(drawn: Network, network: Network, rng: Generator) -> Ints:
    """For each node, one of the network's on the same side, with as few repeats as can be."""
    chosen = []
    for side, count in enumerate(np.bincount(drawn.sides)):
        nodes = rng.permutation(np.flatnonzero(network.sides == side))
        chosen.append(rng.permutation(np.resize(nodes, count)))
    return np.concatenate(chosen)


def _carried(pairs: PairSet, size: int, stands_for: Ints) -> PairSet:
    """The pairs of the nodes that stand for one of these pairs, which are among `size` nodes."""
    listed = scipy.sparse.csr_array((np.ones(len(pairs.keys), bool), pairs.listed), (size, size))
    rule = pairs.rule and replace(
        pairs.rule,
        tail_group=pairs.rule.tail_group[stands_for],
        head_group=pairs.rule.head_group[stands_for],
    )
    return PairSet(np.sort(pair_keys(*listed[stands_for][:, stands_for].nonzero())), rule)
