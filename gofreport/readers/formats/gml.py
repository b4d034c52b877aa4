"""GML. networkx refuses repeated edges, repeated labels and non-ASCII text, which are common."""

import html
import re
from typing import Any

from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_NESTING, check_limit
from gofreport.readers.cells import number
from gofreport.readers.questions import Relation
from gofreport.readers.raw_graph import RawGraph, from_records

Entries = list[tuple[str, Any]]
_TOKEN = re.compile(r'"[^"]*+"|#[^\r\n]*+|[\[\]"]|[^\s\[\]"]++')
_ENTITY = re.compile(r"&#?\w{1,10};")


def read_gml(text: str, relation: Relation) -> RawGraph:
    graphs = [value for key, value in _parse(text) if key == "graph" and isinstance(value, list)]
    if not graphs:
        raise InputError("The GML file holds no graph. Export it again.")
    names = [fields.get("name", fields.get("label", "")) for fields in map(_fields, graphs)]
    return relation.take(names, "graphs", lambda index: _graph(graphs[index]))


def _graph(graph: Entries) -> RawGraph:
    nodes, edges = _records(graph, "node"), _records(graph, "edge")
    try:
        ids = [node.pop("id") for node in nodes]
        ends = [edge["source"] for edge in edges], [edge["target"] for edge in edges]
    except KeyError as absent:
        raise InputError(f"A GML node or edge has no {absent}. Give it one.") from None
    raw = from_records("GML", ids, nodes, ends, edges)
    raw.name_by_attribute("label", "name")
    directed = _fields(graph).get("directed")
    raw.directed = directed is not None and number(directed) == 1
    if directed is None:
        raw.assumptions.append("The file states no direction, which in GML means undirected.")
    return raw


def _records(graph: Entries, kind: str) -> list[dict[str, str]]:
    return [_fields(value) for key, value in graph if key == kind and isinstance(value, list)]


def _fields(entries: Entries) -> dict[str, str]:
    return {key: value for key, value in entries if isinstance(value, str)}


def _parse(text: str) -> Entries:
    stack: list[Entries] = [[]]
    key = None
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[0] == "#":
            continue
        if key is None and token == "]" and len(stack) > 1:
            stack.pop()
        elif key is None and (token[0].isalpha() or token[0] == "_"):
            key = token
        elif key is None or token in ("]", '"'):
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(
                f"Line {line} is not valid GML at {token[:40]!r}. Check its quotes and brackets."
            )
        elif token == "[":
            entries: Entries = []
            stack[-1].append((key, entries))
            stack.append(entries)
            check_limit(len(stack), MAX_NESTING, "levels of nesting", "Flatten the file.")
            key = None
        else:
            if token[0] == '"':
                token = token[1:-1]
                if "&" in token:
                    token = _ENTITY.sub(lambda entity: html.unescape(entity[0]), token)
            stack[-1].append((key, token))
            key = None
    if len(stack) > 1 or key is not None:
        raise InputError("The GML file ends in the middle of a record. Copy it again.")
    return stack[0]
