"""A series as one network: the disjoint union of its members, or of its transitions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator

from gofreport.core.arrays import Bools, Floats, Ints, Pairs, cached
from gofreport.core.errors import InputError
from gofreport.core.network import Network, NodeSet, PairTable
from gofreport.core.pairs import GroupRule, PairSet, key_pairs, pair_keys
from gofreport.core.series import Series, SeriesKind
from gofreport.core.transitions import transitions


@dataclass(frozen=True, eq=False)
class Layout:
    """Where each part lies in the whole. Its nodes keep their order, and rows still come first."""

    series: SeriesKind
    labels: tuple[str, ...]
    observed: tuple[Network, ...]

    @cached
    def part_of(self) -> Ints:
        rows = [each.rows or 0 for each in self.observed]
        others = [each.size - (each.rows or 0) for each in self.observed]
        return np.repeat(np.tile(np.arange(len(rows)), 2), rows + others)

    @cached
    def numbers(self) -> list[Ints]:
        return [each.astype(np.int32) for each in grouped(self.part_of, len(self.observed))]

    @cached
    def own_number(self) -> Ints:
        """Each node's number in its part."""
        numbers = np.empty(len(self.part_of), np.int32)
        for nodes in self.numbers:
            numbers[nodes] = np.arange(len(nodes))
        return numbers


@dataclass(frozen=True, eq=False, repr=False)
class Joined(Network):
    """Nodes of different parts are no pair, and may share a name.

    What would take the square of all the nodes is left to the parts.
    """

    layout: Layout = field(kw_only=True)

    @property
    def series(self) -> SeriesKind:
        return self.layout.series

    @property
    def labels(self) -> tuple[str, ...]:
        return self.layout.labels

    @property
    def numbers(self) -> list[Ints]:
        """For each part, the numbers of its nodes in the whole."""
        return self.layout.numbers

    @cached
    def parts(self) -> tuple[Network, ...]:
        return tuple(map(self.part, range(len(self.labels))))

    @cached
    def previous(self) -> "Joined | None":
        """Each transition's earlier wave."""
        before = [each.previous for each in self.layout.observed]
        return self.of_parts(before) if self.series == "waves" else None

    @property
    def largest(self) -> Network:
        """The part with the most nodes, and the last of equals."""
        return max(reversed(self.parts), key=lambda each: each.size)

    def part(self, index: int) -> Network:
        """One of `parts`, without keeping them all."""
        like, nodes = self.layout.observed[index], self.numbers[index]
        entries: slice | Ints
        if len(nodes) and nodes[-1] - nodes[0] < len(nodes):  # all in a row, as with one side
            starts = self.indptr[nodes[0] : nodes[-1] + 2]
            indptr, entries = starts - starts[0], slice(starts[0], starts[-1])
        else:
            counts = self.indptr[nodes + 1] - self.indptr[nodes]
            indptr = np.concatenate([[0], counts.cumsum()])
            entries = np.arange(indptr[-1]) + (self.indptr[nodes] - indptr[:-1]).repeat(counts)
        return Network(
            like.node_set,
            indptr,
            self.layout.own_number[self.indices[entries]],
            self._missing_in[index],
            like.reading,
            None if self.weights is None else self.weights[entries],
        )

    @cached
    def _missing_in(self) -> list[PairSet]:
        if self.missing.spared is not None:
            spared, own = key_pairs(self.missing.spared), self.layout.own_number
            return [
                PairSet.all_but(pair_keys(*(own[ends[listed]] for ends in spared)), len(nodes))
                for nodes, listed in zip(self.numbers, self.by_part(spared[0]), strict=True)
            ]
        rule, own = self.missing.rule, self.layout.own_number
        tails, heads = self.missing.listed
        return [
            PairSet(
                pair_keys(own[tails[listed]], own[heads[listed]]),
                rule and _on_nodes(rule, nodes),
            )
            for nodes, listed in zip(self.numbers, self.by_part(tails), strict=True)
        ]

    def by_part(self, nodes: Ints) -> list[Ints]:
        """For each part, the places in `nodes` of those that are its own."""
        return grouped(self.layout.part_of[nodes], len(self.labels))

    def of_parts(self, parts: Sequence[Network | None]) -> "Joined":
        """The same nodes with other edges: each part's, on its nodes. None keeps a part's own."""
        drawn = [own if new is None else new for own, new in zip(self.parts, parts, strict=True)]
        weighted = any(each.weighted for each in parts if each)
        weights = np.concatenate([each.edge_weights for each in drawn]) if weighted else None
        return self.with_edges(*self.in_whole([each.edges for each in drawn]), weights)

    def alone(self, index: int, drawn: Network) -> Network:
        """A network on one part's nodes, numbered as in the whole, where the rest have no edge."""
        return _Alone(self.node_set, self.numbers[index], drawn)

    def in_whole(self, pairs: Sequence[Pairs]) -> Pairs:
        """Pairs of each part in turn, as pairs of the whole."""
        tails, heads = (
            np.concatenate([nodes[each] for nodes, each in zip(self.numbers, ends, strict=True)])
            for ends in zip(*pairs, strict=True)
        )
        return tails, heads

    def with_edges(self, tails: Ints, heads: Ints, weights: Floats | None = None) -> "Joined":
        kept = self.layout.part_of[tails] == self.layout.part_of[heads]
        weights = None if weights is None else weights[kept]
        plain = super().with_edges(tails[kept], heads[kept], weights)
        joined = replace(self, indptr=plain.indptr, indices=plain.indices, weights=plain.weights)
        vars(joined)["_missing_in"] = self._missing_in
        return joined

    def is_pair(self, tails: Ints, heads: Ints) -> Bools:
        part_of = self.layout.part_of
        return super().is_pair(tails, heads) & (part_of[tails] == part_of[heads])

    def pairs(self) -> Pairs:
        return self.in_whole([each.pairs() for each in self.parts])

    def observed_sums(self, values: Floats, incoming: bool = False) -> Floats:
        sums = np.zeros(values.shape)
        for part, nodes in zip(self.parts, self.numbers, strict=True):
            sums[nodes] = part.observed_sums(values[nodes], incoming)
        return sums

    def observed_counts(self, tail_class: Ints, head_class: Ints) -> Floats:
        """The parts that lack no pair are counted all at once."""
        shape, part_of = (tail_class.max() + 1, head_class.max() + 1), self.layout.part_of
        is_whole = np.array([not each for each in self._missing_in])
        whole, sides = is_whole[part_of].astype(float), self.sides
        tails, heads = (
            scipy.sparse.csr_array(
                (whole, (2 * part_of + side, classes)), (2 * len(is_whole), count)
            )
            for side, classes, count in (
                (sides, tail_class, shape[0]),
                (sides ^ self.bipartite, head_class, shape[1]),
            )
        )
        counts: Floats = (tails.T @ heads).toarray()
        np.subtract.at(counts, (tail_class, head_class), whole * (not self.bipartite))
        for index in np.flatnonzero(~is_whole):
            if len(nodes := self.numbers[index]):
                rows, tails = np.unique(tail_class[nodes], return_inverse=True)
                columns, heads = np.unique(head_class[nodes], return_inverse=True)
                counts[np.ix_(rows, columns)] += self.parts[index].observed_counts(tails, heads)
        return counts

    def __reduce__(self) -> Any:
        return object.__new__, (Joined,), {x.name: getattr(self, x.name) for x in fields(self)}


class _Alone(Network):
    """Its edges cost no more than the part's. What has an entry for each node waits until asked."""

    def __init__(self, node_set: NodeSet, nodes: Ints, drawn: Network) -> None:
        vars(self).update(
            node_set=node_set,
            indices=nodes[drawn.indices],
            missing=PairSet(),
            weights=drawn.weights,
            edges=tuple(nodes[ends] for ends in drawn.edges),
            _source=(nodes, drawn),
        )

    @cached
    def out_degrees(self) -> Ints:
        degrees, (nodes, drawn) = np.zeros(self.size, np.int64), vars(self)["_source"]
        degrees[nodes] = drawn.out_degrees
        return degrees

    @cached
    def arcs(self) -> Pairs:
        nodes, drawn = vars(self)["_source"]
        return nodes[drawn.arcs[0]], self.indices

    @cached
    def indptr(self) -> Ints:
        return np.append(0, self.out_degrees.cumsum())


def join(series: Series) -> Joined:
    """A transition has the label of its later wave."""
    parts, labels = series.networks, series.labels
    if series.kind == "waves":
        parts, labels = tuple(transitions(parts)), labels[1:]
        for earlier, later, part in zip(series.labels, labels, parts, strict=False):
            if not part.pair_count:
                raise InputError(
                    f"Waves {earlier!r} and {later!r} have no observed pair of nodes in common, so "
                    "nothing shows how one became the other. Merge waves, or leave one out."
                )
    if not any(each.pair_count for each in parts):
        raise InputError("No network has an observed pair of nodes, so there is nothing to check.")
    layout = Layout(series.kind, labels, parts)
    order = np.argsort(np.concatenate(layout.numbers)).tolist()

    def by_node(columns: Sequence[Sequence[str]]) -> tuple[str, ...]:
        values = [value for column in columns for value in column]
        return tuple(values[place] for place in order)

    node_set = NodeSet(
        by_node([each.names for each in parts]),
        parts[0].directed,
        sum(each.rows or 0 for each in parts) if parts[0].bipartite else None,
        {
            key: by_node([each.attributes.get(key, [""] * each.size) for each in parts])
            for key in sorted({key for each in parts for key in each.attributes})
        },
        None,
        _pair_tables(parts),
    )
    no_edges = np.zeros(len(order) + 1, np.int64), np.zeros(0, np.int32)
    empty = Joined(node_set, *no_edges, _missing(layout), series.reading, layout=layout)
    vars(empty).update(parts=parts, _missing_in=[each.missing for each in parts])
    joined = empty.of_parts(parts)
    vars(joined)["parts"] = parts
    return joined


def parts_of(network: Network) -> tuple[Network, ...]:
    """A single network is its own only part."""
    return network.parts if isinstance(network, Joined) else (network,)


def appearances(network: Network) -> int:
    """How many times over one node may be in it, as in every transition."""
    return len(network.labels) if isinstance(network, Joined) and network.series == "waves" else 1


def shuffled_nodes(network: Network, rng: Generator) -> Ints:
    """New numbers, by which each node stays on its side and in its part."""
    if isinstance(network, Joined):
        return np.lexsort((rng.random(network.size), network.layout.part_of, network.sides))
    sides = np.split(np.arange(network.size), [network.rows or 0])
    return np.concatenate([rng.permutation(side) for side in sides])


def grouped(labels: Ints, count: int) -> list[Ints]:
    """The places that have each label, in order."""
    return np.split(
        np.argsort(labels, kind="stable"), np.bincount(labels, None, count).cumsum()[:-1]
    )


def _on_nodes(rule: GroupRule, nodes: Ints) -> GroupRule:
    rows, tails = np.unique(rule.tail_group[nodes], return_inverse=True)
    columns, heads = np.unique(rule.head_group[nodes], return_inverse=True)
    return GroupRule(tails, heads, rule.table[np.ix_(rows, columns)])


def _missing(layout: Layout) -> PairSet:
    keys = []
    for part, nodes in zip(layout.observed, layout.numbers, strict=True):
        tails, heads = part.missing.listed
        if part.missing.rule:
            tails, heads = np.nonzero(
                part.is_pair(*np.indices([part.size] * 2)) & ~part.observed_mask()
            )
        keys.append(pair_keys(nodes[tails], nodes[heads]))
    return PairSet(np.sort(np.concatenate(keys)))


def _pair_tables(parts: Sequence[Network]) -> dict[str, PairTable]:
    """Those that every part has."""
    tables = [each.node_set.pair_tables for each in parts]
    return {
        name: scipy.sparse.csr_array(scipy.sparse.block_diag([each[name] for each in tables]))
        for name in tables[0]
        if all(name in each for each in tables)
    }
