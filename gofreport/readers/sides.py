"""Which nodes of a bipartite network are on which side."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy

from gofreport.core.arrays import Bools, Ints
from gofreport.core.errors import InputError
from gofreport.readers.cells import is_number, tidy
from gofreport.readers.raw_graph import RawGraph, some


def side_attribute(
    attributes: Mapping[str, Sequence[str]], asked: bool
) -> tuple[str, Bools] | None:
    """networkx's `bipartite` or igraph's true-or-false `type`; if `asked`, looser ones too."""
    for wanted in ("bipartite", "side", "mode", "type"):
        for key, column in attributes.items():
            if key.casefold() != wanted:
                continue
            values = tidy(column)
            levels = sorted(set(values))
            usual = wanted == "bipartite" or (wanted == "type" and levels == ["false", "true"])
            if len(levels) == 2 and all(levels) and (asked or usual):
                return key, np.array([value == levels[0] for value in values])
    return None


def components(size: int, tails: Ints, heads: Ints) -> Ints:
    graph = scipy.sparse.coo_array((np.ones(len(tails)), (tails, heads)), (size, size))
    return (
        scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
        if size
        else np.empty(0, np.int64)
    )


def _colouring(raw: RawGraph) -> Bools | None:
    """The only way, if there is just one, to split the nodes so that every edge crosses."""
    size = len(raw.names)
    # In the double cover, the two copies of a connected bipartite graph fall apart.
    tails = np.concatenate([raw.tails, raw.tails + size])
    parts = components(2 * size, tails, np.concatenate([raw.heads + size, raw.heads]))
    if len(set(parts.tolist())) != 2 or size < 2 or (parts[:size] == parts[size:]).any():
        return None
    return parts[:size] == parts[raw.names.index(min(raw.names))]


def split_sides(raw: RawGraph) -> None:
    """Make an edge list's sources one side and its targets the other, even if names are shared."""
    rows, raw.tails = np.unique(raw.tails, return_inverse=True)
    columns, heads = np.unique(raw.heads, return_inverse=True)
    raw.heads = heads + len(rows)
    raw.names = [raw.names[i] for i in (*rows, *columns)]
    raw.is_row = np.arange(len(raw.names)) < len(rows)


def split_columns(raw: RawGraph) -> None:
    """Take an edge list's two columns as the sides."""
    shared = [raw.names[i] for i in np.intersect1d(raw.tails, raw.heads)]
    if not all(map(is_number, shared)) and _colouring(raw) is not None:
        raise InputError(
            f"Both columns name {some(shared)}. Put each side in a column of its own, or give "
            "--nodes a table with a column named 'side'."
        )
    if shared:
        raw.assumptions.append(
            f"A name that is in both columns stands for a node on each side: {len(shared):,}."
        )
    split_sides(raw)


def settle_sides(raw: RawGraph, bipartite: bool | None) -> None:
    if bipartite is False:
        raw.is_row = None
    if bipartite is False or raw.is_row is not None:
        return
    if found := side_attribute(raw.attributes, asked=bool(bipartite)):
        key, is_row = found
        ties = slice(None) if raw.weights is None else np.nan_to_num(raw.weights) != 0
        if bipartite or (is_row[raw.tails] != is_row[raw.heads])[ties].all():
            raw.is_row = is_row
            raw.assumptions.append(f"Read as bipartite, with the attribute {key!r} as the side.")
            if key == "bipartite":
                del raw.attributes[key]
            return
    if not bipartite:
        return
    sends, receives = (np.isin(range(len(raw.names)), e) for e in (raw.tails, raw.heads))
    raw.is_row = sends if (sends != receives).all() else _colouring(raw)
    if raw.is_row is None:
        raise InputError(
            "The edges do not split the nodes into two sides in just one way. Give each node an "
            "attribute named 'side', with one value for each side, or leave out --bipartite."
        )
    raw.assumptions.append("The two sides were worked out from the edges.")
