"""Several networks that are checked as one: the waves of a network, or a collection."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np
import scipy

from gofreport.core.arrays import Bools, Ints, cached
from gofreport.core.errors import InputError
from gofreport.core.network import Network, NodeSet, Reading
from gofreport.core.pairs import GroupRule, PairSet

SeriesKind: TypeAlias = Literal["waves", "collection"]


@dataclass(frozen=True, eq=False, repr=False)
class Series:
    """Networks of one kind, each with a label that may be printed in a report.

    Waves share their names and numbering, and each has its own attributes. The pairs of a node
    that is absent from a wave are missing in it. Members of a collection are unrelated.
    """

    kind: SeriesKind
    networks: tuple[Network, ...]
    labels: tuple[str, ...]
    reading: Reading = field(default_factory=Reading)  # of the whole
    given_labels: tuple[str, ...] = ()  # where they are confidential, and `labels` are numbers

    def __post_init__(self) -> None:
        kinds = ("weighted " * each.weighted + each.kind for each in self)
        check_one_kind(dict(zip(self.labels, kinds, strict=True)))

    def __len__(self) -> int:
        return len(self.networks)

    def __iter__(self) -> Iterator[Network]:
        return iter(self.networks)

    def __getitem__(self, position: int) -> Network:
        return self.networks[position]

    def __repr__(self) -> str:
        first, edges = self.networks[0], sum(each.edge_count for each in self)
        what = f"{len(self)} " + "weighted " * first.weighted + f"{first.kind} networks"
        return f"<{self.kind.title()}: {what}, {self.size} nodes, {edges} edges>"

    @property
    def size(self) -> int:
        """The nodes of all members, or those that are in any wave."""
        return self.networks[0].size if self.kind == "waves" else sum(each.size for each in self)

    @property
    def weighted(self) -> bool:
        return self.networks[0].weighted

    @cached
    def fingerprint(self) -> str:
        """SHA-256 of the kind, and of each network and its absent nodes in order."""
        parts = [(each.fingerprint, np.flatnonzero(~present(each)).tolist()) for each in self]
        return hashlib.sha256(json.dumps([self.kind, parts]).encode()).hexdigest()


def check_one_kind(kinds: Mapping[str, str]) -> None:
    """From the kind of each network, by its label."""
    examples = [
        f"{label!r} is {kind}"
        for kind, label in {x: y for y, x in reversed([*kinds.items()])}.items()
    ]
    if len(examples) > 1:
        raise InputError(
            f"The networks are of different kinds: {' and '.join(sorted(examples))}. Check "
            "each kind apart, or read all as one, as --undirected, --directed and --bipartite do."
        )


def present(network: Network) -> Bools:
    """The nodes that a wave has. An absent node is one with whom a rule hides every pair."""
    rule = network.missing.rule
    return (~rule.table).sum(1)[rule.tail_group] > 0 if rule else np.ones(network.size, bool)


def with_absent(network: Network, absent: Bools) -> Network:
    """The wave without these nodes: all their pairs are missing."""
    if not absent.any():
        return network
    groups = absent.astype(np.int64)
    return network.hide(PairSet(rule=GroupRule(groups, groups, np.array([[0, 1], [1, 1]], bool))))


def on_all_nodes(waves: Sequence[Network]) -> list[Network]:
    """Waves of one kind on the union of their nodes, each absent where none of its pairs is seen.

    An attribute that a wave lacks for a node is taken from the last wave that had it, or else
    from the first. An order of the nodes is stated if the fullest wave states one for them all,
    and every other agrees with it.
    """
    own = [list(zip(wave.sides.tolist(), wave.names, strict=True)) for wave in waves]
    nodes = sorted(set().union(*own))
    index = {node: number for number, node in enumerate(nodes)}
    numbers = [np.array([index[node] for node in each], np.int64) for each in own]
    orders = [
        None if wave.node_set.stated_order is None else places[wave.order]
        for wave, places in zip(waves, numbers, strict=True)
    ]
    shared = NodeSet(
        tuple(name for _, name in nodes),
        waves[0].directed,
        sum(not side for side, _ in nodes) if waves[0].bipartite else None,
        {},
        _common_order(orders, len(nodes)),
    )
    return [
        _spread(wave, places, replace(shared, attributes=attributes))
        for wave, places, attributes in zip(
            waves, numbers, _attributes(waves, numbers, len(nodes)), strict=True
        )
    ]


def _common_order(orders: Sequence[Ints | None], size: int) -> Ints | None:
    stated = [order for order in orders if order is not None]
    fullest = max(stated, key=len, default=None)
    if fullest is None or len(fullest) < size or len(stated) < len(orders):
        return None
    places = np.argsort(fullest)
    return fullest if all((np.diff(places[order]) > 0).all() for order in stated) else None


def _attributes(
    waves: Sequence[Network], numbers: Sequence[Ints], size: int
) -> list[dict[str, tuple[str, ...]]]:
    found: list[dict[str, tuple[str, ...]]] = [{} for _ in waves]
    for key in sorted({key for wave in waves for key in wave.attributes}):
        stated = [
            (time, numbers[time], np.array(wave.attributes[key], object))
            for time, wave in enumerate(waves)
            if key in wave.attributes
        ]
        values = np.full(size, "", object)
        for _, places, texts in reversed(stated):
            values[places] = texts
        changes = {time: (places, texts) for time, places, texts in stated}
        for time, attributes in enumerate(found):
            if time in changes:
                values[changes[time][0]] = changes[time][1]
            attributes[key] = tuple(values)
    return found


def _spread(wave: Network, places: Ints, node_set: NodeSet) -> Network:
    size = len(node_set.names)
    absent = np.ones(size, bool)
    ones = np.ones(wave.size)
    absent[places] = wave.observed_sums(ones) + wave.observed_sums(ones, incoming=True) == 0
    if not absent.any():
        return replace(wave, node_set=replace(node_set, pair_tables=wave.node_set.pair_tables))
    tails, heads = wave.missing.listed
    empty = Network(
        node_set,
        np.zeros(size + 1, np.int64),
        np.zeros(0, np.int32),
        PairSet.of(places[tails], places[heads], wave.directed),
        wave.reading,
    )
    tables = {}
    for name, table in wave.node_set.pair_tables.items():
        cells = scipy.sparse.coo_array(table)
        columns = places[cells.col + (wave.rows or 0)] - (node_set.rows or 0)
        tables[name] = empty.pair_table(places[cells.row], columns, cells.data)
    tails, heads = wave.edges
    weights = wave.edge_weights if wave.weighted else None
    spread = empty.with_edges(places[tails], places[heads], weights).with_pair_tables(tables)
    return with_absent(spread, absent)
