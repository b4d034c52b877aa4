"""JSON as networkx, D3, Cytoscape and their kin write it: a list of nodes and a list of links.

networkx's reader takes links by id only, whereas D3 gives positions.
"""

import json
import re
from typing import Any

import numpy as np

from gofreport.core.errors import InputError
from gofreport.readers.cells import as_text
from gofreport.readers.matrix import Matrix
from gofreport.readers.questions import Relation
from gofreport.readers.raw_graph import RawGraph, from_pairs, from_records, numbered
from gofreport.readers.unpack import damaged

Record = dict[str, Any]
_FORMAT = "node-link JSON"
_ENDS = ("source", "target"), ("from", "to")


def read_json(text: str, relation: Relation) -> RawGraph | Matrix | list[tuple[str, list[Any]]]:
    """A list of records comes as columns."""
    with damaged("JSON file"):
        by_line = re.match(r"\s*+\{.*\}\s*\n\{", text)
        data = (
            [json.loads(line) for line in text.split("\n") if line.strip()]
            if by_line
            else json.loads(text)
        )
        if isinstance(data, list) and data and all(isinstance(row, list) for row in data):
            if any(isinstance(cell, str) for cell in data[0]) or len(data[0]) == 2 != len(data):
                return [(f"V{i}", list(c)) for i, c in enumerate(zip(*data, strict=True), 1)]
            return Matrix("JSON array", np.array(data, float))
        if isinstance(data, list):
            records = list(map(_flat, data))
            keys = dict.fromkeys(key for record in records for key in record)
            return [(key, [record.get(key) for record in records]) for key in keys]
        inner = data.get("graphs") or data.get("elements") or data.get("graph")
        if "nodes" not in data and inner:
            graphs = inner if "graphs" in data else [inner]
            names = [as_text(graph.get("id")) for graph in graphs]
            return relation.take(names, "graphs", lambda index: _graph(data | graphs[index]))
        return _graph(data)


def _flat(record: Any) -> Record:
    if not isinstance(record, dict):
        return {"id": record}
    for key in ("data", "attributes", "metadata"):
        if isinstance(record.get(key), dict):
            record = record[key] | record
    return record


def _graph(data: Record) -> RawGraph:
    links = data.get("links", data.get("edges"))
    nodes = data.get("nodes", [])
    if isinstance(nodes, dict):
        nodes = [{"id": key} | node for key, node in nodes.items()]
    nodes = [
        {key: value for key, value in _flat(node).items() if not isinstance(value, dict | list)}
        for node in nodes
    ]
    if "adjacency" in data:
        lists = zip(nodes, data["adjacency"], strict=True)
        links = [e | {"source": n["id"], "target": e["id"]} for n, edges in lists for e in edges]
    elif links is None and "nodes" not in data and _are_neighbours(data):
        links = [[node, other] for node, others in data.items() for other in others]
        named = dict.fromkeys([*data, *(as_text(other) for _, other in links)])
        nodes = [{"id": node} for node in named]
    if not isinstance(links, list):
        raise InputError("This JSON has no list of 'links' or 'edges'. Write it in node-link form.")
    links = [
        dict(zip((*_ENDS[0], "weight"), link, strict=False))
        if isinstance(link, list)
        else _flat(link)
        for link in links
    ]
    keys = next((pair for pair in _ENDS if links and pair[0] in links[0]), _ENDS[0])
    sources, targets = ([_name(link[key]) for link in links] for key in keys)
    if nodes:
        raw = from_records(_FORMAT, _ids(nodes, {*sources, *targets}), nodes, (sources, targets))
        raw.name_by_attribute("id", "name", "label")
        raw.attributes.pop("index", None)
    else:
        raw = from_pairs(_FORMAT, sources, targets)
    raw.edge_data = links
    stated = {"directed": True, "undirected": False}.get(data.get("options", {}).get("type"))
    raw.directed = data["directed"] if isinstance(data.get("directed"), bool) else stated
    return raw


def _are_neighbours(data: Record) -> bool:
    """Each node with a list of others, rather than each column with its cells."""
    if not all(isinstance(others, list) for others in data.values()):
        return False
    named = {as_text(other) for others in data.values() for other in others}
    return 2 * len(named & data.keys()) >= len(named)


def _name(end: Any) -> str:
    """A running D3 simulation puts the node itself in place of its id."""
    return as_text(end.get("id", end.get("index")) if isinstance(end, dict) else end)


def _ids(nodes: list[Record], ends: set[str]) -> list[str]:
    """Whatever the links refer to the nodes by. It is taken out of their attributes."""
    places = numbered(len(nodes), 0)
    keys = [key for key in ("id", "key", "name", "label") if all(key in node for node in nodes)]
    fitting = [key for key in keys if ends <= {as_text(node[key]) for node in nodes}]
    if ends <= set(places) and not {"id", "key"} & set(fitting):
        return places
    return [as_text(node.pop((fitting or keys)[0])) for node in nodes] if keys else places
