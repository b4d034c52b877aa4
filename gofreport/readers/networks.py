"""A file or object and the user's options, to a network."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from os.path import expanduser, isfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Union, cast, get_args

import numpy as np
import scipy
from numpy.typing import ArrayLike

from gofreport.core.command_words import FILE_OPTIONS, PYTHON_OBJECT
from gofreport.core.errors import InputError
from gofreport.core.network import Network, Option, Reading, Treatment
from gofreport.readers import ties, weights
from gofreport.readers.cells import as_text, near_twins, tidy
from gofreport.readers.node_table import (
    apply_node_table,
    has_sides,
    possible_nodes,
    read_node_table,
)
from gofreport.readers.objects import is_networkx
from gofreport.readers.questions import Relation
from gofreport.readers.raw_graph import Hints, RawGraph, some
from gofreport.readers.sides import components, settle_sides, split_columns
from gofreport.readers.sources import is_path, opened, to_raw_graph

if TYPE_CHECKING:
    import networkx

# Frames are array-like. The graphs of igraph and graph-tool have no types.
NetworkLike: TypeAlias = Union[
    str,
    PathLike[str],
    Network,
    "networkx.Graph",
    "scipy.sparse.sparray",
    "scipy.sparse.spmatrix",
    ArrayLike,
]
NodeTableLike: TypeAlias = str | PathLike[str] | ArrayLike
Layout: TypeAlias = Literal["matrix", "edges", "adjacency"]
Codes: TypeAlias = str | float | Iterable[str | float]


def read_one(path: NetworkLike, options: Mapping[str, Any]) -> Network:
    """`options` are the keywords of `read_network` that were given."""
    hints = hints_from(options, isinstance(path, Network) and path.weighted)
    return _read(path, options.get("nodes"), bool(options.get("largest_component")), hints)


def recorded(options: Mapping[str, Any]) -> dict[str, Option]:
    """The reading options that were given, as a report holds them."""

    def plain(key: str, value: Any) -> Option:
        if key in FILE_OPTIONS:
            if isinstance(value, list | tuple) and are_files(value):
                names = [Path(each).name for each in value]
                return names if names[1:] else names[0]
            return Path(value).name if is_path(value) else PYTHON_OBJECT
        if key == "missing":
            return ",".join(missing_codes(value)) or "none"
        if key == "min_weight":
            return float(value)
        if key in ("relation", "node_column", "weight", "split_by", "bin"):
            return str(value)
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else value

    return {
        key: plain(key, value)
        for key, value in options.items()
        if value is not None
        and (value is not False or key in ("directed", "bipartite", "weighted"))
    }


def are_files(values: Sequence[Any]) -> bool:
    """Rather than the names of nodes."""
    return bool(values) and all(
        isinstance(each, PathLike) or (is_path(each) and isfile(expanduser(each)))  # noqa: PTH111, PTH113
        for each in values
    )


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
        note_relation(raw, hints)
        if bipartite and raw.is_row is None and not raw.node_order and not has_sides(table):
            split_columns(raw)
        if table is not None:
            apply_node_table(raw, table, hints.node_column)
        ties.apply_codes(raw, hints)
        settle_sides(raw, False if directed and raw.is_row is None else bipartite)
        earlier = earlier_reading(path, raw, hints)
        if isinstance(path, Network) and (earlier.options or min_weight or not same_kind):
            # No one reading of the file need give what these two do, so no command may name it.
            earlier = replace(earlier, source=None)
        directed, added = settle_edges(raw, hints, isinstance(path, Network) and path.weighted)
        earlier = replace(earlier, repeats_merged=earlier.repeats_merged + added)
        return finished(raw, directed, earlier, hints, largest_component)


def note_relation(raw: RawGraph, hints: Hints) -> None:
    if hints.relation.taken:
        raw.assumptions.insert(0, hints.relation.taken)
    elif hints.relation.wanted not in (None, "1"):
        raise InputError("It holds just one network. Leave out --relation.")


def earlier_reading(source: object, raw: RawGraph, hints: Hints) -> Reading:
    """What is known of a reading before its edges are settled."""
    earlier = source.reading if isinstance(source, Network) else Reading()
    before = earlier.treatment
    redirected = hints.directed is False or (hints.directed is True and raw.directed is False)
    least = before.min_weight if hints.min_weight is None else hints.min_weight
    return replace(
        earlier,
        source=Path(source).name if is_path(source) else earlier.source,
        treatment=Treatment(least, redirected or before.redirected, before.uncut),
        graph=cast("networkx.Graph", source) if is_networkx(source) else earlier.graph,
    )


def settle_edges(raw: RawGraph, hints: Hints, was_weighted: bool) -> tuple[bool, int]:
    """Leaves the edges and missing pairs. Returns their direction, and the repeats added up."""
    if not hints.weighted:
        return _settle_ties(raw, hints.directed, hints.min_weight), 0
    is_stated = bool(hints.weight or len(hints.columns or ()) == 3 or was_weighted)
    return _settle_weights(raw, hints.directed, hints.min_weight, is_stated)


def finished(
    raw: RawGraph, directed: bool, earlier: Reading, hints: Hints, largest_component: bool
) -> Network:
    if largest_component:
        whole = earlier.treatment.uncut
        whole = whole or _build(replace(raw, assumptions=[]), directed, Reading(), hints)
        earlier = replace(earlier, treatment=replace(earlier.treatment, uncut=whole))
        _keep_largest_component(raw)
    return _build(raw, directed, earlier, hints)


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
        weight_name=(raw.weight_name or earlier.weight_name) if hints.weighted else None,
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


def hints_from(options: Mapping[str, Any], was_weighted: bool = False) -> Hints:
    columns, layout, directed, bipartite, min_weight, weight = map(
        options.get, ("columns", "layout", "directed", "bipartite", "min_weight", "weight")
    )
    relation, missing, lines, node_column, split_by = map(
        options.get, ("relation", "missing", "lines", "node_column", "split_by")
    )
    names = None
    if columns is not None:
        names = column_names(columns)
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
        weighted=bool(options.get("weighted", weight is not None or was_weighted)),
        weight=None if weight is None else str(weight),
        split_by=None if split_by is None else str(split_by),
    )


def column_names(columns: str | Sequence[str | int]) -> list[str]:
    return [str(c).strip() for c in (columns.split(",") if isinstance(columns, str) else columns)]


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
