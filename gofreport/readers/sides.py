"""Which nodes of a bipartite network are on which side."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gofreport.arrays import Bools, Ints
from gofreport.errors import InputError
from gofreport.readers.cells import is_number, tidy
from gofreport.readers.draft import Draft, some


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
    graph = sparse.coo_array((np.ones(len(tails)), (tails, heads)), (size, size))
    return connected_components(graph, directed=False)[1] if size else np.empty(0, np.int64)


def _colouring(draft: Draft) -> Bools | None:
    """The only way, if there is just one, to split the nodes so that every edge crosses."""
    size = len(draft.names)
    # In the double cover, the two copies of a connected bipartite graph fall apart.
    tails = np.concatenate([draft.tails, draft.tails + size])
    parts = components(2 * size, tails, np.concatenate([draft.heads + size, draft.heads]))
    if len(set(parts.tolist())) != 2 or size < 2 or (parts[:size] == parts[size:]).any():
        return None
    return parts[:size] == parts[draft.names.index(min(draft.names))]


def split_sides(draft: Draft) -> None:
    """Make an edge list's sources one side and its targets the other, even if names are shared."""
    rows, draft.tails = np.unique(draft.tails, return_inverse=True)
    columns, heads = np.unique(draft.heads, return_inverse=True)
    draft.heads = heads + len(rows)
    draft.names = [draft.names[i] for i in (*rows, *columns)]
    draft.is_row = np.arange(len(draft.names)) < len(rows)


def split_columns(draft: Draft) -> None:
    """Take an edge list's two columns as the sides."""
    shared = [draft.names[i] for i in np.intersect1d(draft.tails, draft.heads)]
    if not all(map(is_number, shared)) and _colouring(draft) is not None:
        raise InputError(
            f"Both columns name {some(shared)}. Put each side in a column of its own, or give "
            "--nodes a table with a column named 'side'."
        )
    if shared:
        draft.assumptions.append(
            f"A name that is in both columns stands for a node on each side: {len(shared):,}."
        )
    split_sides(draft)


def settle_sides(draft: Draft, bipartite: bool | None) -> None:
    if bipartite is False:
        draft.is_row = None
    if bipartite is False or draft.is_row is not None:
        return
    if found := side_attribute(draft.attributes, asked=bool(bipartite)):
        key, is_row = found
        ties = slice(None) if draft.weights is None else np.nan_to_num(draft.weights) != 0
        if bipartite or (is_row[draft.tails] != is_row[draft.heads])[ties].all():
            draft.is_row = is_row
            draft.assumptions.append(f"Read as bipartite, with the attribute {key!r} as the side.")
            if key == "bipartite":
                del draft.attributes[key]
            return
    if not bipartite:
        return
    sends, receives = (np.isin(range(len(draft.names)), e) for e in (draft.tails, draft.heads))
    draft.is_row = sends if (sends != receives).all() else _colouring(draft)
    if draft.is_row is None:
        raise InputError(
            "The edges do not split the nodes into two sides in just one way. Give each node an "
            "attribute named 'side', with one value for each side, or leave out --bipartite."
        )
    draft.assumptions.append("The two sides were worked out from the edges.")
