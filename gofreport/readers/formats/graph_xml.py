"""GraphML and GEXF, read as a stream, with entities forbidden.

networkx's readers expand entities, and refuse early GEXF and graphs of mixed direction.
"""

from typing import Any
from xml.sax import ContentHandler, SAXException

import defusedxml.sax
from defusedxml import DefusedXmlException

from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_NESTING, MAX_NODES, check_limit
from gofreport.readers.questions import Relation
from gofreport.readers.raw_graph import RawGraph, from_records

_FORMATS = {"graphml": "GraphML", "gexf": "GEXF"}
_IS_ARC = ("directed", "true", "1")


def read_xml(data: bytes, relation: Relation) -> RawGraph:
    graph = _Graph()
    try:
        # A DOCTYPE may name a DTD, which Python's parser never fetches.
        defusedxml.sax.parseString(data.lstrip(), graph, forbid_external=False)
    except DefusedXmlException:
        raise InputError("The XML uses entities, which are not read. Write them out.") from None
    except InputError:
        raise
    except (SAXException, LookupError, ValueError) as error:
        problem = str(error).replace("<unknown>:", "line ")
        raise InputError(f"The XML is damaged ({problem}). Export it again.") from None
    return graph.raw_graph(relation)


class _Graph(ContentHandler):
    """The two formats differ in their names for things, and in little else."""

    def __init__(self) -> None:
        self.format = ""
        self.open: list[str] = []
        self.graphs: list[tuple[str, str | None, int, int]] = []  # name, direction, first places
        self.default_direction: str | None = None
        self.titles: dict[tuple[str, str], str] = {}
        self.defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self.declared: list[tuple[str, str]] = []  # the kinds and title of the latest attribute
        self.attribute_class = "node"
        self.ids: list[str] = []
        self.nodes: list[dict[str, str]] = []
        self.edges: list[tuple[str, str, str | None, dict[str, str]]] = []
        self.owners: list[tuple[str, dict[str, str]]] = []  # the open nodes and edges
        self.key = ""
        self.text: list[str] = []

    def startElement(self, name: str, attrs: Any) -> None:
        tag = name.rpartition(":")[2]
        self.open.append(tag)
        self.text = []
        check_limit(len(self.open), MAX_NESTING, "levels of nesting", "Flatten the file.")
        if len(self.open) == 1:
            if tag not in _FORMATS:
                raise InputError(f"This XML is <{tag}>. Export the network as GraphML or GEXF.")
            self.format = _FORMATS[tag]
            # GEXF is undirected unless it says otherwise, but Gephi's first files predate that.
            if tag == "gexf" and not attrs.get("xmlns", "").endswith("gephi.org/gexf"):
                self.default_direction = "undirected"
        try:
            self._start(tag, attrs)
        except KeyError as absent:
            raise InputError(f"A <{tag}> element has no {absent}. Export the file again.") from None

    def _start(self, tag: str, attrs: Any) -> None:
        if tag in ("node", "edge"):
            data = dict(self.defaults[tag])
            self.owners.append((tag, data))
            own = "label" if tag == "node" else "weight"
            if own in attrs:
                data[own] = attrs[own]
            if tag == "node":
                self.ids.append(attrs["id"])
                self.nodes.append(data)
                check_limit(len(self.ids), MAX_NODES, "nodes")
            else:
                direction = attrs.get("directed") or attrs.get("type")
                self.edges.append((attrs["source"], attrs["target"], direction, data))
        elif tag == "data":
            self.key = attrs.get("key", "")
        elif tag == "attvalue":
            self._set(attrs.get("for") or attrs["id"], attrs["value"])
        elif tag == "attributes":
            self.attribute_class = attrs.get("class", "node")
        elif tag in ("key", "attribute"):
            scope = attrs.get("for", "all") if tag == "key" else self.attribute_class
            title = attrs.get("attr.name") or attrs.get("title") or attrs["id"]
            self.declared = [(kind, title) for kind in self.defaults if scope in (kind, "all")]
            self.titles |= {(kind, attrs["id"]): title for kind, _ in self.declared}
        elif tag == "graph" and len(self.open) == 2:
            direction = attrs.get("edgedefault") or attrs.get("defaultedgetype")
            self.graphs.append((attrs.get("id", ""), direction, len(self.ids), len(self.edges)))
        elif tag == "hyperedge":
            raise InputError("The file has hyperedges. Export them as a bipartite network.")

    def characters(self, content: str) -> None:
        self.text.append(content)

    def endElement(self, name: str) -> None:
        tag = self.open.pop()
        text = "".join(self.text)
        self.text = []
        if tag in ("node", "edge"):
            self.owners.pop()
        elif tag == "data" and text.strip() and self.open[-1] != "graph":
            self._set(self.key, text.strip() if "\n" in text else text)
        elif tag == "NodeLabel" and self.owners and text.strip():  # as yEd writes labels
            self.owners[-1][1].setdefault("label", text.strip())
        elif tag == "default":
            for kind, title in self.declared:
                self.defaults[kind][title] = text.strip()

    def _set(self, key: str, value: str) -> None:
        if self.owners:
            kind, data = self.owners[-1]
            title = self.titles.get((kind, key), key)
            data[title.lower() if kind == "edge" else title] = value

    def raw_graph(self, relation: Relation) -> RawGraph:
        if not self.graphs:
            raise InputError("The file holds no graph. Export it again.")
        return relation.take([graph[0] for graph in self.graphs], "graphs", self._graph)

    def _graph(self, index: int) -> RawGraph:
        _, declared, first_node, first_edge = self.graphs[index]
        end = "", None, len(self.ids), len(self.edges)
        _, _, last_node, last_edge = [*self.graphs[index + 1 : index + 2], end][0]
        ids, nodes = self.ids[first_node:last_node], self.nodes[first_node:last_node]
        edges = self.edges[first_edge:last_edge]
        default = declared or self.default_direction
        sources, targets, directions, data = zip(*edges, strict=True) if edges else [()] * 4
        raw = from_records(self.format, ids, nodes, (sources, targets), data)
        # igraph and graph-tool make the ids up, and keep the names in an attribute.
        made_up = all(node == f"n{i}" for i, node in enumerate(ids))
        raw.name_by_attribute("label", *["name"] * made_up)
        if default and not declared and not all(directions):
            raw.assumptions.append("The file states no direction, which in GEXF means undirected.")
        if default:
            raw.directed = default.lower() in _IS_ARC
        if default or any(directions):
            stated = (direction or default or "" for direction in directions)
            raw.state_directions([direction.lower() in _IS_ARC for direction in stated])
        return raw
