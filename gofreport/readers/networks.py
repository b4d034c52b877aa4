"""A file or object and the user's options, to a network."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Union, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from gofreport.core.command_words import FILE_OPTIONS, PYTHON_OBJECT
from gofreport.core.errors import InputError
from gofreport.core.network import Network, Reading, Treatment
from gofreport.readers import ties, weights
from gofreport.readers.cells import as_text, near_twins, tidy
from gofreport.readers.node_table import (
    apply_node_table,
    has_sides,
    possible_nodes,
    read_node_table,
)
from gofreport.readers.objects import is_networkx
from gofreport.readers.pair_covariates import PairsLike, with_pair_covariates
from gofreport.readers.questions import Question, Relation, spelt_out
from gofreport.readers.raw_graph import Hints, RawGraph, some
from gofreport.readers.sides import components, settle_sides, split_columns
from gofreport.readers.sources import is_path, opened, to_raw_graph

if TYPE_CHECKING:
    import networkx

# Frames are array-like. The graphs of igraph and graph-tool have no types.
NetworkLike: TypeAlias = Union[
    str, PathLike[str], Network, "networkx.Graph", sparse.sparray, sparse.spmatrix, ArrayLike
]
NodeTableLike: TypeAlias = str | PathLike[str] | ArrayLike
Layout: TypeAlias = Literal["matrix", "edges", "adjacency"]
Codes: TypeAlias = str | float | Iterable[str | float]


class ReadingOptions(TypedDict, total=False):
    """The keywords of `read_network`, for the functions that pass them on."""

    nodes: NodeTableLike | None
    directed: bool | None
    bipartite: bool | None
    columns: str | Sequence[str | int] | None
    largest_component: bool
    min_weight: float | None
    layout: Layout | None
    relation: str | int | None
    missing: Codes | None
    lines: str | None
    node_column: str | int | None
    pairs: PairsLike | None
    weighted: bool | None
    weight: str | int | None


def read_network(
    path: NetworkLike,
    nodes: NodeTableLike | None = None,
    directed: bool | None = None,
    bipartite: bool | None = None,
    *,
    columns: str | Sequence[str | int] | None = None,
    largest_component: bool = False,
    min_weight: float | None = None,
    layout: Layout | None = None,
    relation: str | int | None = None,
    missing: Codes | None = None,
    lines: str | None = None,
    node_column: str | int | None = None,
    pairs: PairsLike | None = None,
    weighted: bool | None = None,
    weight: str | int | None = None,
) -> Network:
    """Read a network from a file in any supported format, which is recognised by its content.

    What had to be assumed is in the network's `reading`. Where the evidence does not decide,
    an `InputError` shows each likely reading with its keywords.

    Parameters
    ----------
    path
        A file. A graph, matrix or frame may stand in for it.
    nodes
        A node table: a path, a frame or a list of names.
    directed, bipartite
        Override the file.
    columns
        An edge list's source, target and weight, by name or by number from 1.
    largest_component
        Keep only the largest connected component.
    min_weight
        The least weight that is an edge.
    layout
        "edges", "matrix", or "adjacency" for rows of a node and then its neighbours.
    relation
        One network, by name or by number from 1, of a file that holds several.
    missing
        Codes for pairs that are unknown or cannot be ties. An empty list says that there are none.
    lines
        The lines of a table that hold its data, as "FIRST:LAST". Either may be left out.
    node_column
        The node table's column of names, by header or by number from 1.
    pairs
        Pair covariates: a file or frame of source, target and columns, or `{name: matrix}`.
    weighted
        Keep the weights. Repeated rows add up, and so give counts where there are no weights.
    weight
        The column or edge attribute of the weights, which implies `weighted`. "none" counts rows.

    Examples
    --------
    >>> gofreport.read_network(nx.les_miserables_graph(), min_weight=2)
    <Network: undirected, 77 nodes, 157 edges>
    """
    options: dict[str, Any] = {
        "directed": directed,
        "bipartite": bipartite,
        "columns": columns,
        "min_weight": min_weight,
        "layout": layout,
        "relation": relation,
        "missing": missing,
        "lines": lines,
        "node_column": node_column,
        "weighted": weighted,
        "weight": weight,
    }

    def read(answers: dict[str, Any]) -> Network:
        given = options | answers
        if given["weighted"] is None:
            given["weighted"] = given["weight"] is not None or (
                isinstance(path, Network) and path.weighted
            )
        return _read(path, nodes, largest_component, _hints(**given))

    try:
        network = read({})
    except Question as question:
        raise spelt_out(question, read) from None
    network = with_pair_covariates(network, pairs, path)
    if network is path:
        return network
    options |= {"nodes": nodes, "largest_component": largest_component, "pairs": pairs}
    reading = replace(network.reading, options={**network.reading.options, **recorded(options)})
    return replace(network, reading=reading)


def recorded(options: Mapping[str, Any]) -> dict[str, str | float | bool]:
    """The reading options that were given, as a report holds them."""

    def plain(key: str, value: Any) -> str | float | bool:
        if key in FILE_OPTIONS:
            return Path(value).name if is_path(value) else PYTHON_OBJECT
        if key == "missing":
            return ",".join(missing_codes(value)) or "none"
        if key == "min_weight":
            return float(value)
        if key in ("relation", "node_column", "weight"):
            return str(value)
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else value

    return {
        key: plain(key, value)
        for key, value in options.items()
        if value is not None
        and (value is not False or key in ("directed", "bipartite", "weighted"))
    }


def _read(
    path: NetworkLike, nodes: NodeTableLike | None, largest_component: bool, hints: Hints
) -> Network:
    directed, bipartite, min_weight = hints.directed, hints.bipartite, hints.min_weight
    if isinstance(path, Network):
        same_kind = directed in (None, path.directed) and bipartite in (None, path.bipartite)
        same_kind &= hints.weighted == path.weighted
        if same_kind and nodes is None and not largest_component and min_weight is None:
            return path
    table = None if nodes is None else read_node_table(nodes)
    if table is not None:
        hints = replace(hints, known=possible_nodes(table))
    with opened(path, hints) as content:
        raw = to_raw_graph(content, hints)
        if hints.relation.taken:
            raw.assumptions.insert(0, hints.relation.taken)
        elif hints.relation.wanted not in (None, "1"):
            raise InputError("It holds just one network. Leave out --relation.")
        if bipartite and raw.is_row is None and not raw.node_order and not has_sides(table):
            split_columns(raw)
        if table is not None:
            apply_node_table(raw, table, hints.node_column)
        ties.apply_codes(raw, hints)
        settle_sides(raw, False if directed and raw.is_row is None else bipartite)
        earlier = path.reading if isinstance(path, Network) else Reading()
        if isinstance(path, Network) and (earlier.options or min_weight or not same_kind):
            # No one reading of the file need give what these two do, so no command may name it.
            earlier = replace(earlier, source=None)
        before = earlier.treatment
        redirected = directed is False or (directed is True and raw.directed is False)
        if hints.weighted:
            is_stated = (
                hints.weight
                or len(hints.columns or ()) == 3
                or (isinstance(path, Network) and path.weighted)
            )
            directed, added = _settle_weights(raw, directed, min_weight, bool(is_stated))
            earlier = replace(earlier, repeats_merged=earlier.repeats_merged + added)
        else:
            directed = _settle_ties(raw, directed, min_weight)
        uncut = before.uncut
        if largest_component:
            uncut = uncut or _build(replace(raw, assumptions=[]), directed, Reading(), hints)
            _keep_largest_component(raw)
        least = before.min_weight if min_weight is None else min_weight
        reading = replace(
            earlier,
            source=Path(path).name if is_path(path) else earlier.source,
            treatment=Treatment(least, redirected or before.redirected, uncut),
            graph=path if is_networkx(path) else earlier.graph,
        )
        return _build(raw, directed, reading, hints)


as_network = read_network


def _build(raw: RawGraph, directed: bool, earlier: Reading, hints: Hints) -> Network:
    attributes = {key: tidy(values) for key, values in raw.attributes.items()}
    texts = {f"values of {key!r}": values for key, values in attributes.items()}
    for what, values in (texts | {"node names": raw.names}).items():
        if count := near_twins(set(values) - {""}):
            raw.assumptions.append(
                f"Some {what} differ only by case or a final mark, and were kept apart: {count:,}."
            )
    unseen = ties.is_unseen(raw)
    is_used = hints.weighted or hints.min_weight is not None
    reading = replace(
        earlier,
        format=raw.format,
        node_order=raw.node_order,
        weights_ignored=0 if is_used else earlier.weights_ignored + ties.weights_ignored(raw),
        assumptions=tuple(dict.fromkeys([*earlier.assumptions, *raw.assumptions])),
    )
    return Network.build(
        raw.names,
        raw.tails[~unseen],
        raw.heads[~unseen],
        directed=directed,
        is_row=raw.is_row,
        attributes=attributes,
        missing=(raw.tails[unseen], raw.heads[unseen]),
        reading=reading,
        weights=raw.weights[~unseen] if hints.weighted and raw.weights is not None else None,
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
    relation: str | int | None,
    missing: Codes | None,
    lines: str | None,
    node_column: str | int | None,
    weighted: bool,
    weight: str | int | None,
) -> Hints:
    names = None
    if columns is not None:
        names = [
            str(c).strip() for c in (columns.split(",") if isinstance(columns, str) else columns)
        ]
        if (
            len(names) < 2
            or (len(names) > 3 and layout != "adjacency")
            or len(set(names)) < len(names)
        ):
            raise InputError(f"--columns takes SOURCE,TARGET[,WEIGHT], not {some(names)}.")
    if layout not in (None, *get_args(Layout)):
        raise InputError(f"--layout is 'matrix', 'edges' or 'adjacency', not {layout!r}.")
    if names and layout == "matrix":
        raise InputError("--columns is for edge lists. Leave it or --layout matrix out.")
    if weight is not None and names and len(names) > 2:
        raise InputError("--columns names a third column. Leave it or --weight out.")
    if directed and bipartite:
        raise InputError("A bipartite network has no direction. Give --directed or --bipartite.")
    if min_weight is not None and not math.isfinite(min_weight):
        raise InputError(f"--min-weight must be a finite number, not {min_weight}.")
    return Hints(
        names,
        layout,
        bipartite,
        min_weight,
        directed=directed,
        relation=Relation(None if relation is None else as_text(relation)),
        missing=None if missing is None else missing_codes(missing),
        lines=(None, None) if lines is None else _span(lines),
        node_column=None if node_column is None else str(node_column),
        weighted=bool(weighted),
        weight=None if weight is None else str(weight),
    )


def missing_codes(missing: Codes) -> list[str]:
    """The value of `missing`, as the texts that a table would hold."""
    if isinstance(missing, str):
        return [] if missing in ("", "none") else [code.strip() for code in missing.split(",")]
    values = missing if isinstance(missing, Iterable) else [missing]
    return [as_text(code) or "NA" for code in values]


def _span(lines: str) -> tuple[int | None, int | None]:
    found = re.fullmatch(r"([1-9]\d{0,9})?:([1-9]\d{0,9})?", str(lines))
    if not found:
        raise InputError(f"--lines takes FIRST:LAST, as in 2:50, 2: or :50, not {lines!r}.")
    first, last = (int(end) if end else None for end in found.groups())
    return first, last


def _settle_ties(raw: RawGraph, directed: bool | None, min_weight: float | None) -> bool:
    """Reduce the raw graph to its edges and missing pairs, and return whether they are directed."""
    counts = _listed_both_ways(raw, directed)
    ties.apply_weights(raw, min_weight, "Say which weights are edges with --min-weight.")
    directed = _direction(raw, directed, counts, False)
    ties.orient(raw, directed)
    return directed


def _settle_weights(
    raw: RawGraph, directed: bool | None, min_weight: float | None, is_stated: bool
) -> tuple[bool, int]:
    """As `_settle_ties`, and how many repeats were added up. `min_weight` applies to the sums."""
    weights.check_finite(raw)
    counts, raw.is_rated = _listed_both_ways(raw, directed), False
    ties.apply_weights(raw, None, None)
    differ = counts is not None and weights.differ_by_direction(raw)
    directed = _direction(raw, directed, counts, differ)
    if directed:
        ties.orient(raw, directed)
    is_stated &= raw.weights is not None
    added = weights.add_up(raw, directed)
    if not (is_stated or weights.has_weights(raw)):
        raise weights.NoWeights(
            "It has no weights: every edge counts 1, and no pair is repeated. Name their column "
            "or edge attribute with --weight, or check a binary model without --weighted."
        )
    ties.apply_weights(raw, min_weight, None)
    return directed, added


def _listed_both_ways(raw: RawGraph, directed: bool | None) -> tuple[int, int] | None:
    """None unless the direction has to be guessed."""
    if directed is not None or raw.directed is not None or raw.is_row is not None:
        return None
    return (0, 0) if raw.is_matrix else ties.listed_both_ways(raw)


def _direction(
    raw: RawGraph, directed: bool | None, counts: tuple[int, int] | None, weights_differ: bool
) -> bool:
    if raw.is_row is not None:
        if directed:
            raise InputError("The network is bipartite, so has no direction. Leave out --directed.")
        directed = False
    elif raw.is_matrix and not directed and ties.fill_half(raw):
        directed = False
        raw.assumptions.append("Read as undirected, since half of the matrix is left empty.")
    elif directed is None:
        directed = (
            ties.guess_direction(raw, *counts, weights_differ) if counts else bool(raw.directed)
        )
    elif directed and raw.directed is False:
        raw.assumptions.append("Read as directed on request, though the source is undirected.")
    elif raw.is_matrix and not directed and not ties.is_symmetric(raw):
        raw.assumptions.append("The matrix is not symmetric: an entry either way is an edge.")
    if raw.directed and not directed:
        raw.assumptions.append("The source is directed: an arc either way was read as an edge.")
    return directed


def _keep_largest_component(raw: RawGraph) -> None:
    seen, size = ~ties.is_unseen(raw), len(raw.names)
    if not size:
        return
    parts = components(size, raw.tails[seen], raw.heads[seen])
    sizes = np.bincount(parts)
    # A tie goes to the first name, so that the order of the rows does not matter.
    tied = np.flatnonzero(sizes[parts] == sizes.max()).tolist()
    is_column = np.zeros(size, bool) if raw.is_row is None else ~raw.is_row
    kept = parts == parts[min(tied, key=lambda node: (is_column[node], raw.names[node]))]
    raw.keep_nodes(kept)
    raw.assumptions.append(
        f"Only the largest connected component was kept: {kept.sum():,} of {size:,} nodes."
    )
