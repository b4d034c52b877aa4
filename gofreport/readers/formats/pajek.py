"""Pajek. networkx's reader misreads list sections and two-mode networks."""

import re
from dataclasses import dataclass, field

import numpy as np

from gofreport.core.errors import InputError
from gofreport.readers.cells import is_number, number, numbers, words
from gofreport.readers.matrix import Matrix
from gofreport.readers.questions import Relation
from gofreport.readers.raw_graph import RawGraph, attribute_columns, numbered, some
from gofreport.readers.unpack import split_lines

_DRAWING = re.compile(
    r"(?i)s_size|[xy]_fact|l?phi|[ibl]c|bw|l[ar]|fos|font|url|shape|sh|id|[qrxyz]"
)
_TIES = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_OF_NODES = ("partition", "vector", "permutation", "cluster", "hierarchy")


@dataclass
class _Section:
    kind: str
    arguments: list[str]
    rows: list[tuple[int, list[str]]] = field(default_factory=list)


def read_pajek(text: str, relation: Relation) -> RawGraph:
    sections = _sections(text)
    relations = _relations(sections)
    of_nodes = [section for section in sections if section.kind in _OF_NODES]
    return relation.take(
        [name for name, _, _ in relations],
        "relations",
        lambda index: _graph(relations[index][1], [*relations[index][2], *of_nodes]),
    )


def _graph(vertices: _Section, sections: list[_Section]) -> RawGraph:
    raw = _nodes(vertices)
    edges: list[tuple[int, int, float, bool]] = []
    for section in sections:
        if section.kind in ("arcs", "edges", "arcslist", "edgeslist"):
            edges += _edges(section, raw)
            if raw.directed is None:
                raw.directed = section.kind.startswith("arcs")
        elif section.kind == "matrix":
            cells = _matrix(section, raw)
            assert cells.weights is not None
            edges += zip(
                cells.tails, cells.heads, cells.weights, [True] * len(cells.tails), strict=True
            )
        elif section.kind in ("partition", "vector") and len(section.rows) == len(raw.names):
            name = " ".join(section.arguments) or section.kind
            raw.attributes[name] = [row[0] for _, row in section.rows]
    tails, heads, weights, is_arc = np.array(edges, float).reshape(-1, 4).T
    raw.tails, raw.heads, raw.weights = tails.astype(int), heads.astype(int), weights
    kinds = [s.kind for s in sections if s.rows and s.kind.startswith(("arcs", "edges", "matrix"))]
    if kinds == ["matrix"]:
        raw.is_matrix, raw.directed = True, None
    else:
        raw.state_directions((is_arc > 0).tolist())
    return raw


def _relations(sections: list[_Section]) -> list[tuple[str, _Section, list[_Section]]]:
    """The name, nodes and ties of each relation of each network in the file."""
    found: dict[tuple[int, str], tuple[str, _Section, list[_Section]]] = {}
    title, network, vertices = "", -1, None
    for place, section in enumerate(sections):
        if section.kind == "network":
            title = " ".join(section.arguments)
        elif section.kind == "vertices":
            network, vertices = place, section
            found[network, ""] = title, vertices, []
        elif section.kind in _TIES and vertices:
            stated = re.match(r": ?(\d+) ?(.*)", " ".join(section.arguments))
            number, name = stated.groups() if stated else ("", "")
            if section.kind == "matrix" and not stated and found[network, ""][2]:
                number = f"matrix {place}"
            # A line may start with the number of its own relation, as in "2: 1 5".
            parts = {number: _Section(section.kind, [])}
            for line, row in section.rows:
                own = row[0].endswith(":") and len(row) > 1
                part = parts.setdefault(row[0][:-1] if own else number, _Section(section.kind, []))
                part.rows.append((line, row[own:]))
            for key, part in parts.items():
                label = (name if key == number else "") or key * key.isdecimal()
                found.setdefault((network, key), (label, vertices, []))[2].append(part)
    if not found:
        raise InputError("The Pajek file has no network's *Vertices. Export it again.")
    numbered = {place for place, key in found if key}
    return [
        entry
        for (place, key), entry in found.items()
        if key or place not in numbered or any(section.rows for section in entry[2])
    ]


def _sections(text: str) -> list[_Section]:
    sections = [_Section("", [])]
    for line, content in enumerate(split_lines(text), 1):
        row = words(content)
        if not row or row[0].startswith("%"):
            continue
        if not row[0].startswith("*"):
            sections[-1].rows.append((line, row))
            continue
        kind = row[0][1:].lower()
        if kind == "vertices" and sections[-1].kind in _OF_NODES and not sections[-1].rows:
            continue
        if kind not in ("network", "vertices", *_TIES, *_OF_NODES):
            raise InputError(f"Line {line} starts the unknown section {row[0]!r}. Remove it.")
        sections.append(_Section(kind, row[1:]))
    return sections


def _position(word: str, size: int, line: int) -> int:
    if not (word.isdecimal() and len(word) < 10 and 1 <= int(word) <= size):
        raise InputError(
            f"Line {line} has {some([word])} where a node's number, from 1 to {size}, belongs. "
            "Correct it or the *Vertices line."
        )
    return int(word) - 1


def _nodes(section: _Section) -> RawGraph:
    sizes = [int(word) for word in section.arguments[:2] if word.isdecimal() and len(word) < 30]
    if not sizes or sizes[-1] > sizes[0]:
        raise InputError("*Vertices needs the number of nodes, and then any first mode's number.")
    size, none = sizes[0], np.empty(0, np.int64)
    raw = RawGraph("Pajek", numbered(size, 1), none, none, named=False)
    raw.node_order = "the nodes' numbers"
    if len(sizes) == 2 and 0 < sizes[1] < size:
        raw.is_row = np.arange(size) < sizes[1]
    labels = [""] * size
    data: list[dict[str, str]] = [{}] * size
    for line, (word, *rest) in section.rows:
        node = _position(word, size, line)
        labels[node] = rest[0] if rest else ""
        # networkx writes attributes after two coordinates and a shape.
        if len(rest) > 5 and not is_number(rest[3]) and not _DRAWING.fullmatch(rest[3]):
            pairs = zip(rest[4::2], rest[5::2], strict=False)
            data[node] = {key: value for key, value in pairs if not _DRAWING.fullmatch(key)}
    raw.attributes = attribute_columns(data)
    if not raw.name_by(labels) and any(labels):
        raw.attributes["label"] = labels
    return raw


def _edges(section: _Section, raw: RawGraph) -> list[tuple[int, int, float, bool]]:
    edges, is_arc, size = [], section.kind.startswith("arcs"), len(raw.names)
    for line, row in section.rows:
        tail = _position(row[0], size, line)
        if section.kind.endswith("list"):
            edges += [(tail, _position(word, size, line), 1.0, is_arc) for word in row[1:]]
        else:
            head = _position(row[1] if len(row) > 1 else "", size, line)
            weight = number(row[2]) if len(row) > 2 else None
            if weight is None and len(row) == 3:  # options of the drawing come in pairs
                raw.unreadable = f"from {raw.names[tail]!r} to {raw.names[head]!r} is {row[2]!r}"
            edges.append((tail, head, 1.0 if weight is None else weight, is_arc))
    return edges


def _matrix(section: _Section, raw: RawGraph) -> RawGraph:
    size = len(raw.names)
    height = size if raw.is_row is None else int(raw.is_row.sum())
    width = size if raw.is_row is None else size - height
    cells = [cell for _, row in section.rows for cell in row]
    if len(cells) != height * width:
        raise InputError(
            f"*Matrix has {len(cells):,} cells, not {height:,} × {width:,}. Copy the file again."
        )
    values = numbers(cells, lambda _: "*Matrix").reshape(height, width)
    return Matrix("Pajek", values).raw_graph(raw.is_row is not None)
