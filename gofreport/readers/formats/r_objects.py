"""statnet networks, matrices and data frames in .rds and .RData files."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gofreport.core.errors import InputError
from gofreport.readers.cells import as_text
from gofreport.readers.formats.r_serialization import RObject, unserialize
from gofreport.readers.matrix import Matrix
from gofreport.readers.questions import Relation
from gofreport.readers.raw_graph import RawGraph, attribute_columns, numbered
from gofreport.readers.unpack import damaged

Columns = list[tuple[str, list[Any]]]


def read_r(data: bytes, relation: Relation) -> RawGraph | Matrix | Columns:
    with damaged("R file"):
        found = list(_readable(unserialize(data), "", depth=2))
        networks = [(name, obj) for name, obj in found if "network" in obj.attribute("class")]
        if networks and str(relation.wanted) not in dict(found):
            found = networks
        if not found:
            raise InputError(
                "This R file holds no statnet network, matrix or data frame. For an ergm fit give "
                "--model ergm:FILE; write an igraph graph with write_graph(g, file, 'graphml')."
            )
        names = [name for name, _ in found]
        return relation.take(names, "objects", lambda index: _content(found[index][1], relation))


def _content(obj: RObject, relation: Relation) -> RawGraph | Matrix | Columns:
    if "network" in obj.attribute("class"):
        return _network(obj)
    if "data.frame" in obj.attribute("class"):
        labels = obj.attribute("row.names")
        columns = [(name, column.plain()) for name, column in obj.items().items()]
        return [("", labels), *columns] if labels and isinstance(labels[0], str) else columns
    return _matrix(obj, relation)


def _readable(obj: Any, name: str, depth: int) -> Iterator[tuple[str, RObject]]:
    if not isinstance(obj, RObject):
        return
    classes = obj.attribute("class")
    if {"network", "data.frame"} & set(classes) or len(obj.attribute("dim")) in (2, 3):
        yield name, obj
    elif depth and classes in ([], ["network.list"]):
        names = obj.attribute("names") or [""] * len(obj.values)
        for inner, value in zip(names, obj.values, strict=True):
            yield from _readable(value, inner, depth - 1)


def _scalars(record: RObject) -> dict[str, Any]:
    items = ((key, value.plain()) for key, value in record.items().items())
    return {k: v[0] for k, v in items if len(v) == 1 and not isinstance(v[0], RObject)}


def _network(obj: RObject) -> RawGraph:
    parts = obj.items()
    about = _scalars(parts["gal"])
    if about.get("hyper") or "networkDynamic" in obj.attribute("class"):
        raise InputError("The network has hyperedges or changes in time. Save a plain network.")
    edges = [edge.items() for edge in parts["mel"].values if edge.values]  # deleted ones are NULL
    tails, heads = (
        np.array([edge[end].values[0] for edge in edges], np.int64) - 1 for end in ("outl", "inl")
    )
    names = numbered(int(about["n"]), 1)
    if (
        len(parts["val"].values) != len(names)
        or not np.isin([tails, heads], range(len(names))).all()
    ):
        raise ValueError("its edges and vertices do not agree")
    raw = RawGraph("statnet network", names, tails, heads, directed=bool(about["directed"]))
    raw.edge_data = [_scalars(edge["atl"]) for edge in edges]
    raw.node_order, raw.named = "the network's list of nodes", False
    raw.two_way = None if raw.directed else np.ones(len(tails), bool)
    if rows := int(about.get("bipartite") or 0):
        raw.is_row = np.arange(len(names)) < rows
    raw.attributes = attribute_columns([_scalars(vertex) for vertex in parts["val"].values])
    raw.attributes.pop("na", None)
    raw.name_by_attribute("vertex.names")
    return raw


def _matrix(obj: RObject, relation: Relation) -> Matrix | Columns:
    height, width, *_ = obj.attribute("dim")
    labels = [[as_text(v) for v in side.values] or None for side in obj.attribute("dimnames")]
    rows, columns, names = [*labels, None, None, None][:3]
    if any(isinstance(value, str) for value in obj.values[:height]):
        titles = columns or [f"V{i + 1}" for i in range(width)]
        return [(title, obj.values[i * height :][:height]) for i, title in enumerate(titles)]
    stack = np.array(obj.values, float).reshape(-1, width, height)
    return relation.take(
        names or [""] * len(stack),
        "matrices",
        lambda index: Matrix("R matrix", stack[index].T, rows, columns, 1),
    )
