"""Other libraries' graphs and frames. They are recognised by name, and never imported."""

from collections.abc import Sequence
from itertools import chain, compress
from operator import methodcaller
from typing import Any

import numpy as np
import scipy

from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.core.series import present
from gofreport.readers.cells import as_text
from gofreport.readers.matrix import Matrix
from gofreport.readers.raw_graph import (
    Hints,
    RawGraph,
    attribute_columns,
    from_pairs,
    numbered,
    positions,
)
from gofreport.readers.tables import headers
from gofreport.readers.tables.table import Table, column_table


def _is(obj: Any, package: str, name: str) -> bool:
    return any(
        kind.__name__ == name and kind.__module__.partition(".")[0] == package
        for kind in type(obj).__mro__
    )


def is_frame(obj: Any) -> bool:
    return _is(obj, "pandas", "DataFrame")


def column_frame(obj: Any) -> Table | None:
    """A polars frame or an Arrow table, which have columns but no index."""
    if _is(obj, "polars", "LazyFrame"):
        obj = obj.collect()
    if _is(obj, "polars", "DataFrame"):
        return column_table("polars frame", obj.to_dict(as_series=False).items())
    return column_table("Arrow table", obj.to_pydict().items()) if _is_arrow(obj) else None


def is_column_frame(obj: Any) -> bool:
    return _is(obj, "polars", "DataFrame") or _is_arrow(obj)


def _is_arrow(obj: Any) -> bool:
    return _is(obj, "pyarrow", "Table") or _is(obj, "pyarrow", "RecordBatch")


def _is_array(obj: Any) -> bool:
    return hasattr(obj, "__array__") and hasattr(obj, "ndim")


def _has_edge_index(obj: Any) -> bool:
    """As the graphs of PyTorch Geometric do."""
    return _is_array(getattr(obj, "edge_index", None)) and hasattr(obj, "num_nodes")


def untracked(array: Any) -> Any:
    """A tensor as a numpy or scipy array, off its device and without its gradient."""
    if not hasattr(array, "detach"):
        return array
    tensor = array.detach().cpu()
    if tensor.is_floating_point():
        tensor = tensor.double()  # numpy has no bfloat16
    if "sparse" not in str(tensor.layout):
        return np.asarray(tensor)
    cells = tensor.to_sparse_coo().coalesce()
    places = tuple(np.asarray(cells.indices()))
    return scipy.sparse.coo_array((np.asarray(cells.values()), places), tuple(cells.shape))


def is_networkx(obj: Any) -> bool:
    return _is(obj, "networkx", "Graph")


def is_graph(obj: Any) -> bool:
    """Whether `as_network` takes this as one graph or matrix. A path or a list of graphs is not."""
    if _is_array(obj):
        return bool(obj.ndim == 2)
    if is_column_frame(obj) or _has_edge_index(obj):
        return True
    if isinstance(obj, list | tuple):
        first = obj[0] if obj else None
        return isinstance(first, list | tuple) and bool(first) and all(map(np.isscalar, first))
    libraries = ("networkx", "igraph", "graph_tool")
    is_library_graph = any(_is(obj, library, "Graph") for library in libraries)
    return (
        is_library_graph or isinstance(obj, Network) or scipy.sparse.issparse(obj) or is_frame(obj)
    )


def read_object(obj: Any, hints: Hints, with_attributes: bool = True) -> RawGraph | Matrix | Table:
    if isinstance(obj, RawGraph | Matrix | Table):
        return obj
    if isinstance(obj, Network):
        return _network(obj)
    if is_networkx(obj):
        return _networkx(obj, with_attributes)
    if _is(obj, "igraph", "Graph"):
        return _igraph(obj)
    if _is(obj, "graph_tool", "Graph"):
        return _graph_tool(obj)
    if is_frame(obj):
        return _frame(obj, hints)
    if table := column_frame(obj):
        return table
    if _has_edge_index(obj):
        return _indexed_graph(obj)
    obj = untracked(obj)
    if scipy.sparse.issparse(obj):
        return Matrix("SciPy sparse matrix", obj)
    if not _is_array(obj) and not is_graph(obj):
        raise InputError(
            f"This {type(obj).__name__} is not a network. Give a path, a matrix, a frame, "
            "or a networkx, igraph or graph-tool graph."
        )
    return _array(obj, hints)


def _array(obj: Any, hints: Hints) -> RawGraph | Matrix | Table:
    if isinstance(obj, list | tuple):
        if not all(isinstance(row, list | tuple) and len(row) == len(obj[0]) for row in obj):
            raise InputError("The rows of the list differ in length. Make them the same.")
        if isinstance(obj[0], tuple) and len(obj[0]) == 2 and hints.layout != "matrix":
            raw = from_pairs("list of pairs", *([str(pair[i]) for pair in obj] for i in (0, 1)))
            raw.spell_numbers_alike(hints.known)
            return raw
        if isinstance(obj[0][0], str):
            return array_table(np.array(obj, object))
        obj = np.array(obj, object)
    if isinstance(obj, np.ma.MaskedArray):
        obj = np.ma.filled(obj.astype(float), np.nan)
    values = np.asarray(obj)
    if values.ndim == 2 and values.size and isinstance(values.flat[0], str):
        return array_table(values)
    return Matrix("NumPy array", values)


def _indexed_graph(graph: Any) -> RawGraph:
    ends, names = np.asarray(untracked(graph.edge_index)), numbered(int(graph.num_nodes), 0)
    if ends.size and not 0 <= ends.min() <= ends.max() < len(names):
        raise InputError("The edge index has numbers beyond num_nodes. Correct one of them.")
    raw = RawGraph("edge index", names, ends[0], ends[1], named=False)
    raw.node_order = "the nodes' numbers"
    if (weights := getattr(graph, "edge_weight", None)) is not None:
        raw.weights = np.asarray(untracked(weights), float).reshape(len(raw.tails))
    return raw


def array_table(values: Any) -> Table:
    rows = [tuple(map(as_text, row)) for row in values.tolist()]
    return Table("array", rows, range(1, len(rows) + 1))


def frame_table(frame: Any) -> Table:
    if frame.index.dtype.kind not in "iu" or frame.index.name:
        frame = frame.reset_index(allow_duplicates=True)
    columns = (frame.iloc[:, i] for i in range(frame.shape[1]))
    values = (column.astype(object).where(column.notna(), None) for column in columns)
    return column_table("pandas frame", zip(frame.columns, values, strict=True))


def _frame(frame: Any, hints: Hints) -> Matrix | Table:
    rows, columns = list(map(str, frame.index)), list(map(str, frame.columns))
    same_nodes = bool(rows) and set(rows) == set(columns)
    listed = bool(hints.layout == "edges" or hints.columns or headers.end_columns(columns))
    if frame.index.nlevels > 1 and not same_nodes and hints.layout != "matrix":
        # As groupby leaves it, with the two ends in the index.
        first, second = (set(frame.index.unique(level)) for level in (0, 1))
        listed = listed or len(columns) < 3 or not first.isdisjoint(second)
    if any(dtype.kind not in "biuf" for dtype in frame.dtypes) and not same_nodes:
        return frame_table(frame)
    if listed and not (same_nodes and hints.layout != "edges") and hints.layout != "matrix":
        return frame_table(frame)
    try:
        values = frame.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        return frame_table(frame)
    counted = frame.index.dtype.kind in "iu"
    unit = values.size > 0 and not ((values < 0) | (values > 1)).any()
    square = len(rows) == len(columns) > 3
    if counted and not (same_nodes or unit or square or hints.layout):
        return frame_table(frame)
    # pandas numbers an axis that was given no labels; those are names only if nodes have them.
    labels: list[Sequence[str] | None] = [rows, columns]
    for axis, names in enumerate((rows, columns)):
        is_known = same_nodes and (rows != columns or all(name in hints.known for name in names))
        if names == numbered(len(names), 0) and not is_known:
            labels[axis] = None
    return Matrix("pandas frame", values, labels[0], labels[1])


def _network(network: Network) -> RawGraph:
    tails, heads = network.missing.listed
    unseen = np.ones(len(tails), bool) if network.directed else tails < heads
    place = np.argsort(network.order)
    raw = _graph(
        network.reading.format,
        network.nodes,
        place[np.concatenate([network.edges, (tails[unseen], heads[unseen])], axis=1)],
        network.directed,
    )
    if unseen.any() or network.weighted:
        raw.weights = np.append(network.edge_weights, np.full(unseen.sum(), np.nan))
    raw.is_row = None if network.rows is None else network.order < network.rows
    raw.attributes = {
        key: [values[i] for i in network.order] for key, values in network.attributes.items()
    }
    raw.node_order = network.reading.node_order
    if network.missing.rule:
        raw.keep_nodes(present(network)[network.order])
    return raw


def _graph(format: str, names: Sequence[str], ends: Any, directed: bool) -> RawGraph:
    raw = RawGraph(format, names, ends[0], ends[1], directed=bool(directed))
    raw.node_order = "the graph's list of nodes"
    raw.two_way = None if directed else np.ones(len(raw.tails), bool)
    return raw


def _networkx(graph: Any, with_attributes: bool) -> RawGraph:
    adjacency = dict(graph.adjacency())
    keys, neighbours = list(adjacency), adjacency.values()
    index = dict(zip(keys, range(len(keys)), strict=True))
    tails = np.repeat(np.arange(len(keys)), np.fromiter(map(len, neighbours), int, len(keys)))
    heads = positions(list(chain.from_iterable(neighbours)), index, "{}")
    data = list(chain.from_iterable(map(methodcaller("values"), neighbours)))
    if graph.is_multigraph():
        repeats = np.fromiter(map(len, data), int, len(data))
        tails, heads = np.repeat(tails, repeats), np.repeat(heads, repeats)
        data = [edge for parallel in data for edge in parallel.values()]
    raw = _graph("networkx graph", list(map(str, keys)), (tails, heads), graph.is_directed())
    if not graph.is_directed():
        raw.keep_edges(tails <= heads)
    if any(data):
        raw.edge_data = data if graph.is_directed() else list(compress(data, tails <= heads))
    if with_attributes:
        raw.attributes = attribute_columns([graph.nodes[key] for key in keys])
    # `Network.to_networkx` keeps apart two sides that share names as (side, name).
    if keys and all(_is_sided(key, graph) for key in keys):
        raw.names = [name for _, name in keys]
        raw.is_row = np.array([side == 0 for side, _ in keys])
        raw.attributes.pop("bipartite", None)
    return raw


def _is_sided(key: Any, graph: Any) -> bool:
    is_pair = isinstance(key, tuple) and len(key) == 2 and isinstance(key[1], str)
    return is_pair and key[0] in (0, 1) and graph.nodes[key].get("bipartite") == key[0]


def _igraph(graph: Any) -> RawGraph:
    ends = np.array(graph.get_edgelist(), np.int64).reshape(-1, 2).T
    raw = _graph("igraph graph", numbered(graph.vcount(), 0), ends, graph.is_directed())
    edges = {key: graph.es[key] for key in graph.es.attributes()}
    return _with_properties(raw, {key: graph.vs[key] for key in graph.vs.attributes()}, edges)


def _graph_tool(graph: Any) -> RawGraph:
    vertices = graph.get_vertices()  # with gaps, in a filtered view
    keys = [key for key, values in graph.ep.items() if not values.value_type().startswith("vector")]
    ends = np.searchsorted(vertices, graph.get_edges().T)
    raw = _graph("graph-tool graph", list(map(str, vertices)), ends, graph.is_directed())
    nodes = {
        key: [values[vertex] for vertex in graph.vertices()]
        for key, values in graph.vp.items()
        if not values.value_type().startswith("vector")
    }
    edges = {key: [graph.ep[key][edge] for edge in graph.edges()] for key in keys}
    return _with_properties(raw, nodes, edges)


def _with_properties(raw: RawGraph, nodes: dict[str, Any], edges: dict[str, Any]) -> RawGraph:
    """For libraries that number their vertices, and keep any names in an attribute."""
    raw.named = False
    raw.attributes = {key: list(map(as_text, values)) for key, values in nodes.items()}
    raw.name_by_attribute("name", "_nx_name", "label")
    raw.edge_data = [
        dict(zip(edges, row, strict=True)) for row in zip(*edges.values(), strict=True)
    ]
    return raw
