"""What a source says about a network, before any option or assumption is applied."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice
from typing import Any

import numpy as np

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_NODES, check_limit
from gofreport.readers.cells import as_text, plain_whole
from gofreport.readers.questions import Options, Relation

_LONG_LIST = 10_000


@dataclass(frozen=True)
class Hints:
    """What the user, or a network already read, tells a reader."""

    columns: Sequence[str] | None = None
    layout: str | None = None
    bipartite: bool | None = None
    min_weight: float | None = None
    known: Collection[str] = ()  # names that are certainly nodes
    shapes: Collection[tuple[int, int]] = ()  # the sizes that a matrix would have to have
    directed: bool | None = None
    relation: Relation = field(default_factory=Relation)
    missing: Sequence[str] | None = None  # empty where the user says that no value is a code
    lines: tuple[int | None, int | None] = (None, None)
    node_column: str | None = None
    weighted: bool = False  # the weights are to be kept
    weight: str | None = None  # their column or edge attribute, or "none"
    split_by: str | None = None  # the column that says to which network a row belongs

    @property
    def numbers_columns(self) -> bool:
        return all(re.fullmatch("[1-9][0-9]{0,5}", column) for column in self.columns or ["none"])


@dataclass
class RawGraph:
    """Edges are positions in `names`. A weight of NaN marks a missing pair."""

    format: str
    names: Sequence[str]
    tails: Ints
    heads: Ints
    weights: Floats | None = None
    directed: bool | None = None  # None where the source leaves it open
    two_way: Bools | None = None  # edges that stand for both arcs in a directed network
    is_row: Bools | None = None
    attributes: dict[str, Sequence[str]] = field(default_factory=dict)
    node_order: str | None = None  # None for an edge list, which also leaves isolates out
    named: bool = True  # False where the names are only positions
    ids: Sequence[str] | None = None  # the source's own ids, where labels name the nodes
    is_matrix: bool = False
    is_rated: bool = False  # the weights are ratings, so that zero is an edge too
    without_weights: Options | None = None  # the keywords that leave the weights unread
    weight_name: str | None = None  # their column or edge attribute
    unreadable: str | None = None  # a weight that was taken for 1, as "from A to B is X"
    is_partly_weighted: bool = False  # as a graph is that was rewired from a weighted one
    edge_data: Sequence[Mapping[Any, Any]] = ()  # each edge's attributes, until weights are taken
    table_rows: Ints | None = None  # of each edge, in a table that is to be split
    assumptions: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_limit(len(self.names), MAX_NODES, "nodes")
        self.tails, self.heads = np.asarray(self.tails, np.int64), np.asarray(self.heads, np.int64)

    def keep_edges(self, kept: Bools) -> None:
        self.tails, self.heads = self.tails[kept], self.heads[kept]
        self.weights = None if self.weights is None else self.weights[kept]
        self.two_way = None if self.two_way is None else self.two_way[kept]
        self.table_rows = None if self.table_rows is None else self.table_rows[kept]

    def renumber(self, positions: Ints) -> None:
        self.tails, self.heads = positions[self.tails], positions[self.heads]

    def keep_nodes(self, kept: Bools) -> None:
        self.keep_edges(kept[self.tails] & kept[self.heads])
        self.renumber(np.cumsum(kept) - 1)
        nodes = np.flatnonzero(kept).tolist()
        self.names = [self.names[i] for i in nodes]
        self.attributes = {key: [v[i] for i in nodes] for key, v in self.attributes.items()}
        self.is_row = None if self.is_row is None else self.is_row[kept]

    def drop_names(self, codes: Collection[str]) -> None:
        """Codes for nobody, which stand where a node's name would."""
        kept, before = np.array([name not in codes for name in self.names], bool), len(self.tails)
        if not kept.all():
            self.keep_nodes(kept)
            lost = before - len(self.tails)
            self.assumptions.append(f"Entries that name nobody are not edges: {lost:,}.")

    def spell_numbers_alike(self, known: Collection[str] = ()) -> None:
        """pandas writes 2.0 for 2 beside a gap, and R writes 1e+05 for 100000."""
        plain = plain_names(self.names, known)
        if plain != self.names:
            index: dict[str, int] = defaultdict(count().__next__)
            self.renumber(positions(plain, index, ""))
            self.names = list(index)
            self.assumptions.append("Ids written like 2.0 or 1e+05 were read as whole numbers.")

    def state_directions(self, is_arc: Sequence[bool]) -> None:
        """Take the direction from the edges, of which some may be arcs and others not."""
        arcs = np.array(is_arc, bool)
        if len(arcs):
            self.directed = bool(arcs.any())
        if arcs.any() and not arcs.all():
            self.two_way = ~arcs
            self.assumptions.append(
                "The file mixes arcs with undirected edges. In a directed reading, each of those "
                "edges is an arc both ways."
            )

    def name_by(self, labels: Sequence[str]) -> bool:
        """Name the nodes by their labels, if those are complete and distinct on each side."""
        sides = [True] * len(labels) if self.is_row is None else self.is_row.tolist()
        if all(labels) and len(set(zip(sides, labels, strict=True))) == len(labels):
            self.ids, self.names, self.named = self.names, labels, True
            return True
        if any(labels):
            self.assumptions.append("Nodes are named by id, as some labels repeat or are absent.")
        return False

    def name_by_attribute(self, *candidates: str) -> None:
        for candidate in candidates:
            for key, labels in self.attributes.items():
                if key.casefold() == candidate and self.name_by(labels):
                    del self.attributes[key]
                    return

    def pair(self, edge: int) -> str:
        return f"{self.names[self.tails[edge]]!r} to {self.names[self.heads[edge]]!r}"


def numbered(size: int, start: int) -> list[str]:
    check_limit(size, MAX_NODES, "nodes")
    return list(map(str, range(start, start + size)))


def plain_names(names: Sequence[str], known: Collection[str] = ()) -> list[str]:
    """One spelling for each whole number. Beside 1.1, the name 1.0 stays unless there is a 1."""
    odd = [name for name in names if not name.isdecimal() and name not in known]
    for name in odd:
        if re.fullmatch(r"\d[.,]\d{4,5}E\+[1-9]\d", name):
            raise InputError(
                f"The id {name} has lost its last digits in a spreadsheet, so that nodes may have "
                "merged. Format the ids as text, and export the table again."
            )
    plain = {name: whole for name in odd if (whole := plain_whole(name)) != name}
    if plain and any(re.fullmatch(r"\d+\.\d+", name) for name in odd if name not in plain):
        present = set(names)
        plain = {name: whole for name, whole in plain.items() if whole in present}
    return [plain.get(name, name) for name in names] if plain else list(names)


def some(names: Iterable[Any]) -> str:
    """The first few names, for a message."""
    first = [repr(str(name)[:60]) for name in islice(names, 9)]
    return ", ".join(first[:8]) + (" and more" if len(first) > 8 else "")


def positions(names: Sequence[Any], index: Mapping[Any, int], problem: str) -> Ints:
    """Look names up. `problem` is the message for strangers, with {} where they are listed."""
    try:
        return np.fromiter(map(index.__getitem__, names), np.int64, len(names))
    except KeyError:
        strangers = dict.fromkeys(name for name in names if name not in index)
        raise InputError(problem.format(some(strangers))) from None


def index_of(names: Sequence[Any], where: str = "The file") -> dict[Any, int]:
    index = dict(zip(names, range(len(names)), strict=True))
    if len(index) < len(names):
        repeated = dict.fromkeys(name for i, name in enumerate(names) if index[name] != i)
        raise InputError(f"{where} lists nodes twice: {some(repeated)}. List each node once.")
    return index


def from_pairs(format: str, sources: Sequence[str], targets: Sequence[str]) -> RawGraph:
    """A raw graph whose nodes are whatever the edges name."""
    if len(sources) > _LONG_LIST and (raw := _from_numbers(format, sources, targets)):
        return raw
    index: dict[str, int] = defaultdict(count().__next__)
    tails, heads = positions(sources, index, ""), positions(targets, index, "")
    return RawGraph(format, list(index), tails, heads)


def _from_numbers(format: str, sources: Sequence[str], targets: Sequence[str]) -> RawGraph | None:
    """For plain whole numbers. A dictionary slows down once it outgrows the processor's cache."""
    ends, digits = [], 0
    for cells in (sources, targets):
        text = "".join(cells)
        if not (text.isascii() and text.isdecimal() and all(cells)) or max(map(len, cells)) > 18:
            return None
        ends.append(np.fromstring(" ".join(cells), np.int64, sep=" "))
        digits += len(text)
    values, places = np.unique(np.concatenate(ends), return_inverse=True)
    first = np.full(len(values), len(places))
    np.minimum.at(first, places, np.arange(len(places)))
    order = np.argsort(first)  # callers rely on the order of appearance
    names, places = list(map(str, values[order].tolist())), np.argsort(order)[places]
    if np.bincount(places) @ np.fromiter(map(len, names), np.int64) != digits:
        return None  # 007 is not 7
    return RawGraph(format, names, *places.reshape(2, -1))


def from_records(
    format: str,
    ids: Sequence[str],
    node_data: Sequence[Mapping[Any, Any]],
    ends: tuple[Sequence[str], Sequence[str]],
    edge_data: Sequence[Mapping[Any, Any]] = (),
) -> RawGraph:
    """A raw graph from a file that declares its nodes and then refers to them."""
    index = index_of(ids)
    problem = "Edges refer to nodes that the file does not declare: {}. Declare them."
    tails, heads = (positions(names, index, problem) for names in ends)
    raw = RawGraph(format, ids, tails, heads, node_order="the file's list of nodes")
    raw.attributes, raw.edge_data = attribute_columns(node_data), edge_data
    return raw


def attribute_columns(node_data: Collection[Mapping[Any, Any]]) -> dict[str, Sequence[str]]:
    keys = dict.fromkeys(chain.from_iterable(node_data))
    check_limit(len(keys) * len(node_data), 30 * MAX_NODES, "attribute values", "Drop some.")
    return {str(key): [as_text(data.get(key)) for data in node_data] for key in keys}
