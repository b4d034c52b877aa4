"""The one form that a network takes: immutable, with its nodes sorted by name."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Union

import numpy as np
import scipy

from gofreport.core import csr
from gofreport.core.arrays import Bools, Floats, Ints, Pairs, cached
from gofreport.core.errors import InputError
from gofreport.core.pairs import (
    FactoredMask,
    PairSet,
    cross_table,
    distinct,
    key_pairs,
    pair_keys,
)

if TYPE_CHECKING:
    import networkx

T = TypeVar("T")
Option: TypeAlias = str | float | bool | list[str]  # of reading, as a report holds it
PairTable: TypeAlias = Union[Floats, "scipy.sparse.csr_array"]  # n × n, or rows × columns


@dataclass(frozen=True)
class Treatment:
    """The options that changed a network as it was read. A user's replicates undergo them too."""

    min_weight: float | None = None
    redirected: bool = False  # arcs were read as edges, or edges as arcs
    uncut: "Network | None" = None  # what it is the largest component of
    weighted: bool = False  # the replicates are known to have weights, which they keep


@dataclass(frozen=True)
class Reading:
    """How a network was read. Its text is printed in reports, so names no node and no folder."""

    source: str | None = None  # the bare file name
    format: str = "Python object"
    node_order: str | None = None  # what states the order of the nodes, as "the node table"
    loops_dropped: int = 0
    repeats_merged: int = 0
    weights_ignored: int = 0  # edges whose weight was neither 1 nor absent
    weight_name: str | None = None  # the column or edge attribute of the weights that were kept
    assumptions: tuple[str, ...] = ()
    options: Mapping[str, Option] = field(default_factory=dict, compare=False)
    treatment: Treatment = Treatment()
    files: tuple[str, ...] = ()  # of a series, which `source` only describes
    failed_draws: int = 0  # of a sampler, before it gave this replicate
    # The user's own networkx graph, for which the user's statistics are written.
    graph: "networkx.Graph | None" = field(default=None, compare=False, repr=False)
    # Reads the source again with further options, should its weights be needed after all.
    again: "Callable[..., Network] | None" = field(default=None, compare=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"graph": None, "again": None}


@dataclass(frozen=True, eq=False)
class NodeSet:
    """What a network shares with its replicates. Node i is `names[i]`.

    A bipartite network's `rows` row nodes come first, and its two sides may share names.
    Attribute values are text, and empty where absent.
    """

    names: tuple[str, ...]
    directed: bool
    rows: int | None
    attributes: Mapping[str, tuple[str, ...]]
    stated_order: Ints | None  # the node that the source put first, second, and so on
    pair_tables: Mapping[str, PairTable] = field(default_factory=dict)  # see `core.covariates`
    past: "Past | None" = None  # of a transition: see `core.transitions`


@dataclass(frozen=True, eq=False)
class Past:
    """What a wave knows of the observed waves before it."""

    earlier: tuple["Network", ...]  # in order, on all the nodes of the series
    places: Ints  # each node's number in those
    previous: "Network"  # the last of them, on the wave's own nodes


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """A simple graph in which some pairs may be missing: neither edge nor non-edge.

    `indptr` (int64) and `indices` (int32, ascending in each row) are the CSR adjacency: symmetric
    when undirected or bipartite, out-neighbours when directed. Node numbers follow `names`.
    Matrices that pass to and from users follow `nodes` instead. A weighted network has a weight
    for each entry of `indices`, and none is 0.
    """

    node_set: NodeSet
    indptr: Ints
    indices: Ints
    missing: PairSet = field(default_factory=PairSet)
    reading: Reading = Reading()
    weights: Floats | None = None

    @classmethod
    def build(
        cls,
        names: Sequence[str],
        tails: Sequence[int] | Ints,
        heads: Sequence[int] | Ints,
        *,
        directed: bool = False,
        is_row: Sequence[bool] | Bools | None = None,
        attributes: Mapping[str, Sequence[str]] | None = None,
        missing: tuple[Sequence[int] | Ints, Sequence[int] | Ints] = ((), ()),
        reading: Reading | None = None,
        weights: Sequence[float] | Floats | None = None,
    ) -> "Network":
        """Sort the nodes, drop loops and merge repeats. All positions refer to `names` as given.

        `is_row` makes the network bipartite. A pair that is both an edge and missing is an edge.
        The weights of repeats add up, and a pair whose sum is 0 has no edge.
        The given order is kept as the stated one if `reading.node_order` says what stated it.
        """
        reading = reading or Reading(node_order="the names as given")
        directed = bool(directed) and is_row is None
        sides = [False] * len(names) if is_row is None else [not row for row in is_row]
        labels = list(zip(sides, names, strict=True))
        if len(set(labels)) < len(labels):
            (_, name), _ = Counter(labels).most_common(1)[0]
            raise InputError(f"Two nodes are named {name!r}. Give each node a name of its own.")
        order = sorted(range(len(labels)), key=labels.__getitem__)
        number = np.argsort(np.array(order, np.int64)).astype(np.int32)
        node_set = NodeSet(
            tuple(names[i] for i in order),
            directed,
            None if is_row is None else sides.count(False),
            {
                key: tuple(values[i] for i in order)
                for key, values in sorted((attributes or {}).items())
            },
            number if reading.node_order else None,
        )
        ends = number[np.asarray(tails, np.int64)], number[np.asarray(heads, np.int64)]
        loops = ends[0] == ends[1]
        first, second = ends if directed else (np.minimum(*ends), np.maximum(*ends))
        listed = pair_keys(first, second)[~loops]
        keys, sums = distinct(listed), None
        if weights is not None:
            given = np.asarray(weights, float)[~loops]
            sums = np.bincount(np.searchsorted(keys, listed), given).astype(float)
        edges = key_pairs(keys)
        empty = cls(node_set, np.zeros(len(names) + 1, np.int64), np.zeros(0, np.int32))
        network = empty.with_edges(*edges, sums)
        for tail, head in np.transpose(edges)[~network.is_pair(*edges)][:1]:
            raise InputError(
                f"The edge between {network.names[tail]!r} and {network.names[head]!r} joins two "
                "nodes of one side, so the network is not bipartite. Read it as undirected."
            )
        unseen = number[np.asarray(missing[0], np.int64)], number[np.asarray(missing[1], np.int64)]
        open_pairs = network.is_pair(*unseen) & ~network.has_edges(*unseen)
        return replace(
            network,
            missing=PairSet.of(unseen[0][open_pairs], unseen[1][open_pairs], directed),
            reading=replace(
                reading,
                loops_dropped=reading.loops_dropped + int(loops.sum()),
                repeats_merged=reading.repeats_merged + int((~loops).sum()) - len(edges[0]),
            ),
        )

    def with_edges(self, tails: Ints, heads: Ints, weights: Floats | None = None) -> "Network":
        """The same nodes with other edges, which are distinct pairs. Missing pairs stay blank.

        It is weighted only if `weights` are given, and a weight of 0 makes no edge.
        """
        tails, heads = np.asarray(tails, np.int32), np.asarray(heads, np.int32)
        if self.missing or weights is not None:
            kept = ~self.missing.contains(tails, heads)
            if weights is not None:
                kept &= weights != 0
                weights = weights[kept]
            tails, heads = tails[kept], heads[kept]
        indptr, indices = csr.from_edges(self.size, tails, heads, not self.directed)
        entries = None
        if weights is not None and _in_order(tails, heads, self.directed):
            entries = np.asarray(weights, float)
            entries = entries if self.directed else csr.mirrored(indptr, indices, entries)
        elif weights is not None:
            entries = np.empty(len(indices))
            entries[csr.places(indptr, indices, tails, heads)] = weights
            if not self.directed:
                entries[csr.places(indptr, indices, heads, tails)] = weights
        return Network(self.node_set, indptr, indices, self.missing, self.reading, entries)

    def hide(self, pairs: PairSet) -> "Network":
        """The network with these pairs missing too. Nothing of their outcomes is left in it."""
        weights = self.edge_weights if self.weighted else None
        return replace(self, missing=self.missing.union(pairs)).with_edges(*self.edges, weights)

    def with_pair_tables(self, tables: Mapping[str, PairTable]) -> "Network":
        return replace(
            self, node_set=replace(self.node_set, pair_tables=dict(sorted(tables.items())))
        )

    def pair_table(self, rows: Ints, columns: Ints, values: Floats) -> PairTable:
        """From distinct cells, with 0 in the others. It is sparse where that saves memory."""
        shape = self.rows or self.size, self.size - (self.rows or 0)
        table = scipy.sparse.csr_array((values, (rows, columns)), shape, float)
        table.eliminate_zeros()
        return table.toarray() if 8 * table.nnz > shape[0] * shape[1] else table

    def __repr__(self) -> str:
        kind = "weighted, " * self.weighted + self.kind
        return f"<Network: {kind}, {self.size} nodes, {self.edge_count} edges>"

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        # Leaves the cached arrays behind when a network goes to a worker.
        return Network, tuple(getattr(self, each.name) for each in fields(Network))

    def derived(self, compute: Callable[["Network"], T]) -> T:
        """`compute(self)`, worked out once, for statistics that share a step."""
        known = self.__dict__.setdefault("_derived", {})
        if compute not in known:
            known[compute] = compute(self)
        return known[compute]

    @property
    def names(self) -> tuple[str, ...]:
        return self.node_set.names

    @property
    def size(self) -> int:
        return len(self.node_set.names)

    @property
    def directed(self) -> bool:
        return self.node_set.directed

    @property
    def rows(self) -> int | None:
        return self.node_set.rows

    @property
    def bipartite(self) -> bool:
        return self.node_set.rows is not None

    @property
    def kind(self) -> str:
        return "bipartite" if self.bipartite else "directed" if self.directed else "undirected"

    @property
    def sides(self) -> Ints:
        """1 for a bipartite network's column nodes, and otherwise 0."""
        return (np.arange(self.size) >= (self.size if self.rows is None else self.rows)).astype(int)

    @property
    def attributes(self) -> Mapping[str, tuple[str, ...]]:
        return self.node_set.attributes

    @property
    def previous(self) -> "Network | None":
        """The observed wave before it, if it is a later wave of a series."""
        return self.node_set.past.previous if self.node_set.past else None

    @property
    def edge_count(self) -> int:
        return len(self.indices) // (1 if self.directed else 2)

    @cached
    def pair_count(self) -> int:
        """Observed pairs: ordered when directed, and between the sides when bipartite."""
        return round(self.observed_sums(np.ones(self.size)).sum()) // (1 if self.directed else 2)

    @property
    def missing_count(self) -> int:
        return replace(self, missing=PairSet()).pair_count - self.pair_count

    @cached
    def out_degrees(self) -> Ints:
        """The degrees, unless directed."""
        return self.indptr[1:] - self.indptr[:-1]

    @cached
    def in_degrees(self) -> Ints:
        return np.bincount(self.indices, minlength=self.size) if self.directed else self.out_degrees

    @cached
    def arcs(self) -> Pairs:
        """Every entry of the adjacency matrix, so an undirected edge twice."""
        return np.repeat(np.arange(self.size, dtype=np.int32), self.out_degrees), self.indices

    @cached
    def edges(self) -> Pairs:
        """Each edge once, sorted, and with tail < head unless directed."""
        return self.arcs if self.directed else csr.upper_entries(self.indptr, self.indices)

    @cached
    def incoming(self) -> tuple[Ints, Ints]:
        """The CSR arrays of in-neighbours."""
        if not self.directed:
            return self.indptr, self.indices
        return csr.transpose(self.indptr, self.indices)

    @cached
    def undirected(self) -> tuple[Ints, Ints]:
        """The CSR arrays with direction ignored."""
        if not self.directed:
            return self.indptr, self.indices
        return csr.merge_rows(self.indptr, self.indices, *self.incoming)

    @property
    def weighted(self) -> bool:
        return self.weights is not None

    @property
    def ties(self) -> "Network":
        """The network without its weights."""
        return self.derived(_without_weights) if self.weighted else self

    @property
    def arc_weights(self) -> Floats:
        """Along `arcs`. Without weights, each edge counts 1, here and below."""
        return np.ones(len(self.indices)) if self.weights is None else self.weights

    @cached
    def edge_weights(self) -> Floats:
        """Along `edges`."""
        return self.arc_weights if self.directed else self.arc_weights[np.less(*self.arcs)]

    @property
    def total_weight(self) -> float:
        return float(self.edge_weights.sum())

    @cached
    def out_strengths(self) -> Floats:
        """The sum of each node's weights, unless directed."""
        return np.bincount(self.arcs[0], self.arc_weights, self.size).astype(float)

    @cached
    def in_strengths(self) -> Floats:
        return np.bincount(self.indices, self.arc_weights, self.size).astype(float)

    def adjacency(self, weighted: bool = False) -> "scipy.sparse.csr_array":
        values = self.arc_weights if weighted else np.ones(len(self.indices))
        return scipy.sparse.csr_array(
            (values, self.indices, self.indptr), shape=(self.size, self.size)
        )

    def has_edges(self, tails: Ints, heads: Ints) -> Bools:
        return self._places(tails, heads) >= 0

    def weights_of(self, tails: Ints, heads: Ints) -> Floats:
        """0 for a pair with no edge."""
        places = self._places(tails, heads)
        values = np.array(places >= 0, float)
        if self.weights is not None:
            values[places >= 0] = self.weights[places[places >= 0]]
        return values

    def _places(self, tails: Ints, heads: Ints) -> Ints:
        ends = np.array(np.broadcast_arrays(tails, heads), np.int32)
        return csr.places(self.indptr, self.indices, *ends.reshape(2, -1)).reshape(ends.shape[1:])

    def is_pair(self, tails: Ints, heads: Ints) -> Bools:
        """Whether an edge could join these nodes."""
        return tails != heads if self.rows is None else (tails < self.rows) != (heads < self.rows)

    def is_observed(self, tails: Ints, heads: Ints) -> Bools:
        return self.is_pair(tails, heads) & ~self.missing.contains(tails, heads)

    def observed_mask(self) -> Bools:
        """`is_observed` as an n × n array."""
        numbers = np.arange(self.size)
        mask = self.is_pair(numbers[:, None], numbers)
        mask[self.missing.listed] = False
        if self.missing.rule:
            mask &= ~self.missing.rule.contains(numbers[:, None], numbers)
        if self.missing.spared is not None:
            mask[key_pairs(self.missing.spared)] = True
        return mask

    def pairs(self) -> Pairs:
        """Every observed pair once, ordered as `edges` is. This takes n² memory."""
        mask = self.observed_mask()
        tails, heads = np.nonzero(mask if self.directed else np.triu(mask))
        return tails.astype(np.int32), heads.astype(np.int32)

    def observed_sums(self, values: Floats, incoming: bool = False) -> Floats:
        """`observed_mask() @ values`, or its transpose's product, without the n × n array."""
        return (self.mask.transposed() if incoming else self.mask).times(values)

    def observed_counts(self, tail_class: Ints, head_class: Ints) -> Floats:
        """Observed ordered pairs from each class of nodes to each; undirected pairs count twice."""
        return self.mask.counts(tail_class, head_class)

    def edge_counts(self, tail_class: Ints, head_class: Ints) -> Floats:
        """Edges from each class of nodes to each, counted as `observed_counts` counts pairs."""
        tails, heads = self.arcs
        shape = tail_class.max() + 1, head_class.max() + 1
        return cross_table(tail_class[tails], head_class[heads], shape)

    def counted_once(self, counts: Floats) -> Floats:
        """Counts between blocks, with each undirected pair only in the upper triangle."""
        return counts if self.directed else np.triu(counts) - np.diag(counts.diagonal()) / 2

    @cached
    def mask(self) -> FactoredMask:
        """`observed_mask()` in a form that needs no n × n array."""
        links = 1 - np.eye(2) if self.bipartite else np.ones((1, 1))
        return FactoredMask.without(self.missing, self.sides, links)

    @cached
    def fingerprint(self) -> str:
        """SHA-256 of the kind, the names, the edges, the missing pairs and any weights."""
        header = [self.kind, self.rows, self.names, self.edge_count]
        digest = hashlib.sha256(json.dumps(header).encode())
        for keys in (pair_keys(*self.edges), self.missing.keys):
            digest.update(keys.astype("<i8").tobytes())
        if self.weighted:
            digest.update(b"weights" + self.edge_weights.astype("<f8").tobytes())
        return digest.hexdigest()

    @cached
    def pair_fingerprints(self) -> dict[str, str]:
        """SHA-256 of each pair covariate that was given, salted with the names."""
        found = {}
        for name, table in self.node_set.pair_tables.items():
            cells, digest = (
                scipy.sparse.coo_array(table),
                hashlib.sha256(json.dumps(self.names).encode()),
            )
            digest.update(pair_keys(cells.row, cells.col).astype("<i8").tobytes())
            digest.update(cells.data.astype("<f8").tobytes())
            found[name] = digest.hexdigest()
        return found

    @property
    def order(self) -> Ints:
        """The node numbers in the stated order, or by name where none was stated."""
        stated = self.node_set.stated_order
        return np.arange(self.size) if stated is None else stated

    @property
    def nodes(self) -> list[str]:
        """The names in the order of `to_numpy()` and of unlabelled matrices."""
        return [self.names[i] for i in self.order]

    def to_numpy(self) -> Floats:
        """The adjacency matrix with NaN for missing pairs; rows by columns when bipartite."""
        numbers, matrix = np.arange(self.size), self.adjacency(weighted=True).toarray()
        matrix[self.is_pair(numbers[:, None], numbers) & ~self.observed_mask()] = np.nan
        if self.rows is None:
            return matrix[np.ix_(self.order, self.order)]
        is_row = self.order < self.rows
        return matrix[np.ix_(self.order[is_row], self.order[~is_row])]

    def to_networkx(self) -> "networkx.Graph":
        """The observed edges. Where the sides share a name, nodes are (side, name) tuples."""
        import networkx

        sides = self.sides.tolist()
        shared = len(set(self.names)) < self.size
        keys = self.names if not shared else tuple(zip(sides, self.names, strict=True))
        graph = networkx.DiGraph() if self.directed else networkx.Graph()
        for i in self.order:
            data: dict[str, Any] = {key: v[i] for key, v in self.attributes.items() if v[i]}
            graph.add_nodes_from(
                [(keys[i], data | {"bipartite": sides[i]} if self.bipartite else data)]
            )
        graph.add_edges_from(
            (keys[i], keys[j], {"weight": weight} if self.weighted else {})
            for i, j, weight in zip(*self.edges, self.edge_weights.tolist(), strict=True)
        )
        return graph


def _in_order(tails: Ints, heads: Ints, directed: bool) -> bool:
    """As `Network.edges` are."""
    keys = pair_keys(tails, heads)
    return bool((keys[1:] > keys[:-1]).all() and (directed or (tails < heads).all()))


def _without_weights(network: Network) -> Network:
    return replace(network, weights=None)
