"""Networks as the networkx graphs that a user's own statistic was written for."""

import ast
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gofreport.core.network import Network
from gofreport.readers.cells import as_text, tidy

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True)
class UsersGraph:
    """What reading turned into text: the keys of the nodes, and the values of their attributes."""

    keys: Mapping[str, Hashable]  # by name; empty where the names themselves are the keys
    values: Mapping[str, Mapping[str, Any]]  # by attribute, and then by text
    graph_data: Mapping[Any, Any]
    weight_name: str | None  # under which edges have their weight, besides "weight"

    @classmethod
    def of(cls, network: Network) -> "UsersGraph":
        source, weight_name = network.reading.graph, network.reading.weight_name
        keys = {} if source is None else {str(key): key for key in source}
        if source is None or not keys.keys() >= set(network.names):
            typed = {name: _typed(texts) for name, texts in network.attributes.items()}
            return cls({}, typed, {}, weight_name)
        values = {}
        for name, texts in network.attributes.items():
            originals = [source.nodes[keys[node]].get(name) for node in network.names]
            # A node table may have replaced them.
            is_own = tuple(tidy(list(map(as_text, originals)))) == texts
            values[name] = dict(zip(texts, originals, strict=True)) if is_own else _typed(texts)
        return cls(keys, values, dict(source.graph), weight_name)

    def graph(self, network: Network) -> "networkx.Graph":
        """A fresh one, which a function is free to change."""
        import networkx

        graph = network.to_networkx()
        graph.graph.update(self.graph_data)
        if network.weighted and self.weight_name:
            for *_, data in graph.edges(data=True):
                data[self.weight_name] = data["weight"]
        for name, known in self.values.items():
            is_text = any(text and isinstance(value, str) for text, value in known.items())
            for data in graph.nodes.values():
                if text := data.pop(name, ""):
                    data[name] = known[text] if text in known else text if is_text else _value(text)
        if not self.keys:
            return graph
        if self.keys.keys() >= graph.nodes.keys():
            return networkx.relabel_nodes(graph, self.keys)
        return networkx.convert_node_labels_to_integers(graph)


def reads_edge_data(
    function: Callable[[Any], Any], network: Network, graph: "networkx.Graph"
) -> str | None:
    """The edge attribute that the function uses, which reading may have dropped."""
    source = network.reading.graph
    lost = {"weight"} if network.reading.weights_ignored else set()
    if source is not None:
        lost |= {key for *_, data in source.edges(data=True) for key in data}
    return _first_used(function, graph, lost - _weight_keys(network), source is None)


def reads_weights(
    function: Callable[[Any], Any], network: Network, graph: "networkx.Graph"
) -> bool:
    return (
        network.weighted and _first_used(function, graph, _weight_keys(network), False) is not None
    )


def _weight_keys(network: Network) -> set[str]:
    return {"weight", network.reading.weight_name or "weight"} if network.weighted else set()


def _first_used(
    function: Callable[[Any], Any], graph: "networkx.Graph", lost: set[Any], or_any: bool
) -> str | None:
    """Of the `lost` attributes, and with `or_any` of all that the edges lack."""
    used: list[Any] = []

    class Absent(dict[Any, Any]):
        """Reading keeps no list of a file's edge attributes, so any may have been there."""

        def __contains__(self, key: object) -> bool:
            found = super().__contains__(key)
            if not found and or_any and isinstance(key, str) and key != "weight":
                used.append(key)
            return found

        def get(self, key: Any, default: Any = None) -> Any:
            return self[key] if self.__contains__(key) else default

    probe = type(graph)()
    probe.edge_attr_dict_factory = Absent
    probe.update(graph)
    traps = {key: _Trap(key, used) for key in lost}
    for *_, data in probe.edges(data=True):
        data.update(traps)
    try:
        function(probe)
    except Exception:
        # Compiled code may refuse a trap without springing it.
        used += sorted(lost, key=lambda key: (key != "weight", str(key)))
    return str(used[0]) if used else None


def with_edge_data(graph: "networkx.Graph", source: "networkx.Graph") -> "networkx.Graph":
    """`graph`, which has the keys of `source`, with the data of its edges too."""
    ends = source.edges(data=True)
    graph.add_edges_from(edge for edge in ends if graph.has_edge(*edge[:2]))
    return graph


class _Trap:
    """Stands for a value, and notes any use of it. A copy of the graph carries it along."""

    def __init__(self, key: Any, used: list[Any]) -> None:
        self.key, self.used = key, used

    def _spring(self, *_: object) -> Any:
        self.used.append(self.key)
        raise TypeError("An edge attribute was used.")

    __eq__ = __bool__ = __float__ = __hash__ = __str__ = _spring
    __add__ = __radd__ = __mul__ = __rmul__ = __lt__ = __gt__ = _spring


def _typed(texts: Sequence[str]) -> dict[str, Any]:
    """Numbers or truth values if all are, and otherwise text. A code such as 007 is text."""
    values = {text: _value(text) for text in set(texts) - {""}}
    is_typed = all(isinstance(value, int | float) for value in values.values())
    return values if is_typed else {text: text for text in values}


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text.capitalize() if text in ("true", "false") else text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text
