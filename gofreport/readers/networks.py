"""A file or object and the user's options, to a network."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gofreport.errors import InputError
from gofreport.network import Network, Reading
from gofreport.readers import ties
from gofreport.readers.cells import near_twins, tidy
from gofreport.readers.draft import Draft, Hints, some
from gofreport.readers.node_table import (
    apply_node_table,
    has_sides,
    possible_nodes,
    read_node_table,
)
from gofreport.readers.sides import components, settle_sides, split_columns
from gofreport.readers.sources import is_path, opened, to_draft

_NEGATIVE = (
    "Say which weights are edges with --min-weight: 0 keeps the positive ones. To ignore an edge "
    "list's weights, give --columns SOURCE,TARGET."
)


def read_network(
    path: Any,
    nodes: Any = None,
    directed: bool | None = None,
    bipartite: bool | None = None,
    *,
    columns: str | Sequence[str | int] | None = None,
    largest_component: bool = False,
    min_weight: float | None = None,
    layout: str | None = None,
) -> Network:
    """Read a network from a file in any supported format, which is recognised by its content.

    A graph, matrix or frame may stand in for the path.

    `nodes` is a node table: a path, a pandas frame or a list of names. `directed` and `bipartite`
    override the file. `columns` picks an edge list's source, target and weight by name or by number
    from 1. Weights below `min_weight` are not edges. `layout` is "matrix" or "edges", for a table
    that could be either. What had to be assumed is in the network's `reading`.
    """
    hints = _hints(columns, layout, directed, bipartite, min_weight)
    if isinstance(path, Network):
        same_kind = directed in (None, path.directed) and bipartite in (None, path.bipartite)
        if same_kind and nodes is None and not largest_component and min_weight is None:
            return path
    table = None if nodes is None else read_node_table(nodes)
    if table is not None:
        hints = replace(hints, known=possible_nodes(table))
    with opened(path, hints) as content:
        draft = to_draft(content, hints)
        if bipartite and draft.is_row is None and not draft.node_order and not has_sides(table):
            split_columns(draft)
        if table is not None:
            apply_node_table(draft, table)
        settle_sides(draft, False if directed and draft.is_row is None else bipartite)
        directed = _settle_ties(draft, directed, min_weight)
        if largest_component:
            _keep_largest_component(draft)
        earlier = path.reading if isinstance(path, Network) else Reading()
        source = Path(path).name if is_path(path) else earlier.source
        return _build(draft, directed, replace(earlier, source=source))


as_network = read_network


def _build(draft: Draft, directed: bool, earlier: Reading) -> Network:
    attributes = {key: tidy(values) for key, values in draft.attributes.items()}
    texts = {f"values of {key!r}": values for key, values in attributes.items()}
    for what, values in (texts | {"node names": draft.names}).items():
        if count := near_twins(set(values) - {""}):
            draft.assumptions.append(
                f"Some {what} differ only by case or a final mark, and were kept apart: {count:,}."
            )
    unseen = ties.is_unseen(draft)
    reading = replace(
        earlier,
        format=draft.format,
        node_order=draft.node_order,
        weights_ignored=earlier.weights_ignored + ties.weights_ignored(draft),
        assumptions=tuple(dict.fromkeys([*earlier.assumptions, *draft.assumptions])),
    )
    return Network.build(
        draft.names,
        draft.tails[~unseen],
        draft.heads[~unseen],
        directed=directed,
        is_row=draft.is_row,
        attributes=attributes,
        missing=(draft.tails[unseen], draft.heads[unseen]),
        reading=reading,
    )


def attribute(network: Network, name: str) -> tuple[str, ...]:
    """The node attribute of this name, or failing that the only one that differs just in case."""
    if name in network.attributes:
        return network.attributes[name]
    alike = [key for key in network.attributes if key.casefold() == name.casefold()]
    if len(alike) == 1:
        return network.attributes[alike[0]]
    listed = ", ".join(map(repr, network.attributes))
    cure = f"Choose from {listed}." if listed else "It has none: add a node table with --nodes."
    raise InputError(f"The network has no node attribute {name!r}. {cure}")


def _hints(
    columns: str | Sequence[str | int] | None,
    layout: str | None,
    directed: bool | None,
    bipartite: bool | None,
    min_weight: float | None,
) -> Hints:
    names = None
    if columns is not None:
        names = [
            str(c).strip() for c in (columns.split(",") if isinstance(columns, str) else columns)
        ]
        if len(names) not in (2, 3) or len(set(names)) < len(names):
            raise InputError(f"--columns takes SOURCE,TARGET[,WEIGHT], not {some(names)}.")
    if layout not in (None, "matrix", "edges"):
        raise InputError(f"--layout is 'matrix' or 'edges', not {layout!r}.")
    if names and layout == "matrix":
        raise InputError("--columns is for edge lists. Leave it or --layout matrix out.")
    if directed and bipartite:
        raise InputError("A bipartite network has no direction. Give --directed or --bipartite.")
    if min_weight is not None and not math.isfinite(min_weight):
        raise InputError(f"--min-weight must be a finite number, not {min_weight}.")
    return Hints(names, layout, bipartite, min_weight)


def _settle_ties(draft: Draft, directed: bool | None, min_weight: float | None) -> bool:
    """Reduce the draft to its edges and missing pairs, and return whether they are directed."""
    is_open = directed is None and draft.directed is None and draft.is_row is None
    counts = ties.listed_both_ways(draft) if is_open and not draft.is_matrix else (0, 0)
    ties.apply_weights(draft, min_weight, _NEGATIVE)
    if draft.is_row is not None:
        if directed:
            raise InputError("The network is bipartite, so has no direction. Leave out --directed.")
        directed = False
    elif draft.is_matrix and not directed and ties.fill_half(draft):
        directed = False
        draft.assumptions.append("Read as undirected, since half of the matrix is left empty.")
    elif directed is None:
        directed = ties.guess_direction(draft, *counts) if is_open else bool(draft.directed)
    elif directed and draft.directed is False:
        draft.assumptions.append("Read as directed on request, though the source is undirected.")
    elif draft.is_matrix and not directed and not ties.is_symmetric(draft):
        draft.assumptions.append("The matrix is not symmetric: an entry either way is an edge.")
    if draft.directed and not directed:
        draft.assumptions.append("The source is directed: an arc either way was read as an edge.")
    ties.orient(draft, directed)
    return directed


def _keep_largest_component(draft: Draft) -> None:
    seen, size = ~ties.is_unseen(draft), len(draft.names)
    if not size:
        return
    parts = components(size, draft.tails[seen], draft.heads[seen])
    sizes = np.bincount(parts)
    # A tie goes to the first name, so that the order of the rows does not matter.
    tied = np.flatnonzero(sizes[parts] == sizes.max()).tolist()
    is_column = np.zeros(size, bool) if draft.is_row is None else ~draft.is_row
    kept = parts == parts[min(tied, key=lambda node: (is_column[node], draft.names[node]))]
    draft.keep_edges(kept[draft.tails] & kept[draft.heads])
    draft.renumber(np.cumsum(kept) - 1)
    nodes = np.flatnonzero(kept).tolist()
    draft.names = [draft.names[i] for i in nodes]
    draft.attributes = {key: [v[i] for i in nodes] for key, v in draft.attributes.items()}
    draft.is_row = None if draft.is_row is None else draft.is_row[kept]
    draft.assumptions.append(
        f"Only the largest connected component was kept: {len(nodes):,} of {size:,} nodes."
    )
