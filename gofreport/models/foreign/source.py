"""A fit made by another tool, and how its nodes are matched with the network being checked."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.covariates import pair_covariates
from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.core.pairs import PairSet, pair_keys
from gofreport.core.series import Series
from gofreport.models.protocol import Fit
from gofreport.readers.pair_covariates import with_pair_covariates

OWN_CURE = "Leave the network out, and the fit's own is used."
ELSEWHERE = "Simulate networks from it yourself, and pass the list of them as the model."


@dataclass(frozen=True)
class Foreign:
    network: Network | Series | None  # the observed network, if the fit carries it
    fit: Callable[[Network, Generator], Fit]  # refuses a network that the tool did not fit
    name: str
    versions: Mapping[str, str] = field(default_factory=dict)  # of the tools that simulate it
    of_series: bool = False  # `fit` takes a joined network


def usable_names(
    names: Sequence[str], is_row: Sequence[bool] | None
) -> tuple[Sequence[str], tuple[str, ...]]:
    """With what had to be assumed."""
    if all(names) and len(set(zip(is_row or [True] * len(names), names, strict=True))) == len(
        names
    ):
        return names, ()
    numbers = [str(number) for number in range(1, len(names) + 1)]
    return numbers, ("Nodes are numbered from 1, since their names are absent or repeat.",)


def with_matrices(network: Network, matrices: Mapping[str, Floats]) -> Network:
    """A network's attributes that give each pair a number are its pair covariates."""
    for name, matrix in matrices.items():
        with suppress(InputError):  # it is some other table
            more = with_pair_covariates(network, {name: matrix}, None)
            network = network if _parts_the_edges(more, name) else more
    return network


def _parts_the_edges(network: Network, name: str) -> bool:
    """As the values do from which the edges were cut."""
    if name not in network.node_set.pair_tables:
        return True
    pairs = network.pairs()
    values, linked = pair_covariates(network)[name].values(*pairs), network.has_edges(*pairs)
    return bool(values[linked].min(initial=np.inf) > values[~linked].max(initial=-np.inf))


def align(own: Network, network: Network) -> Ints:
    """The number in `network` of the tool's first node, its second, and so on.

    `own` is the tool's network, with the tool's order as its stated one. Nodes are matched by
    name. Where the tool merely numbered them, position will do, provided that every edge agrees.
    """
    if (own.kind, own.size, own.rows) != (network.kind, network.size, network.rows):
        raise InputError(
            f"The model was fitted to another network: {_shape(own)}, not {_shape(network)}. "
            + OWN_CURE
        )
    if own.names == network.names and not _differences(own, network, np.arange(own.size)):
        return own.order
    if _is_numbered(own):
        numbers = np.empty(own.size, np.int64)
        numbers[by_side(own)] = by_side(network)
        if not _differences(own, network, numbers):
            return numbers[own.order]
    if own.names != network.names:
        unknown = sorted(set(own.names) - set(network.names)) or own.names
        raise InputError(
            "The model was fitted to other nodes: the network lacks "
            f"{', '.join(map(repr, unknown[:3]))}, or has them on the other side. {OWN_CURE}"
        )
    raise InputError(
        "The model was fitted to another network on these nodes: "
        f"{_differences(own, network, np.arange(own.size))} of the pairs differ. {OWN_CURE}"
    )


def _shape(network: Network) -> str:
    sides = "" if network.rows is None else f", {network.rows} of them rows"
    return f"{network.kind} with {network.size} nodes{sides}"


def _is_numbered(network: Network) -> bool:
    return set(network.names) <= {str(number) for number in range(network.size + 1)}


def by_side(network: Network) -> Ints:
    """The stated order, with the rows of a bipartite network first."""
    return network.order[np.argsort(network.order >= (network.rows or 0), kind="stable")]


def _differences(own: Network, network: Network, numbers: Ints) -> int:
    """Pairs that are an edge, or missing, in only one of the two, or that differ in weight."""
    differing = [
        np.setxor1d(pair_keys(numbers[tails], numbers[heads]), pair_keys(*others))
        for (tails, heads), others in (
            (own.arcs, network.arcs),
            (own.missing.listed, network.missing.listed),
        )
    ]
    if own.weighted:
        tails, heads = numbers[np.array(own.arcs)]
        unlike = ~np.isclose(own.arc_weights, network.weights_of(tails, heads), atol=0)
        differing.append(pair_keys(tails, heads)[unlike])
    return len(np.unique(np.concatenate(differing))) // (1 if own.directed else 2)


def pairs_for_tool(network: Network, numbers: Ints) -> tuple[Ints, Ints]:
    """The edges and the missing pairs as rows of two, in the tool's numbering."""
    places, pairs = np.argsort(numbers), replace(network, missing=PairSet()).pairs()
    edges = places[np.column_stack(network.edges)]
    missing = places[np.column_stack(pairs)[network.missing.contains(*pairs)]]
    return (edges, missing) if network.directed else (np.sort(edges), np.sort(missing))


def same_split(first: Sequence[object], second: Sequence[object] | None) -> bool:
    """Whether two labellings group the nodes alike."""
    if second is None:
        return False
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def mixing_by(blocks: Ints, network: Network) -> frozenset[str]:
    """The mixing statistics whose levels are these blocks."""
    attributes = network.attributes.items()
    return frozenset(f"mixing:{key}" for key, x in attributes if same_split(blocks.tolist(), x))
