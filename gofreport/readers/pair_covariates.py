"""The user's covariates of pairs: a table with a pair a row, or matrices by name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import scipy
from numpy.typing import ArrayLike

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import InputError
from gofreport.core.network import Network, PairTable
from gofreport.core.pairs import among, distinct, key_pairs, keys_as, pair_keys
from gofreport.readers.alignment import align, hints_for, is_one_side_by_the_other
from gofreport.readers.cells import is_number, number, visible
from gofreport.readers.matrix import Matrix
from gofreport.readers.questions import Question
from gofreport.readers.raw_graph import RawGraph, some
from gofreport.readers.sources import is_pair_table, is_path, opened
from gofreport.readers.tables import headers
from gofreport.readers.tables.matrix_table import table_matrix
from gofreport.readers.tables.pair_table import pair_table
from gofreport.readers.tables.table import Table

PairsLike: TypeAlias = str | PathLike[str] | ArrayLike | Mapping[str, Any]

PAIR_SHEET = "pairs|dyads|covariate|distance"
_LABELS = headers.ROW_LABELS | {"id", "key", "index", "edgeid", "label"}
_ROUNDING = 1e-6  # the share by which two entries for one pair may differ
_NAMED_PAIRS = 5


@dataclass(frozen=True)
class _Entries:
    """One covariate as it was given. `tails` and `heads` are places in the two lists of names."""

    name: str
    tail_names: Sequence[str]
    head_names: Sequence[str]
    tails: Ints
    heads: Ints
    values: Floats
    rest_are_zero: bool = False


def with_pair_covariates(network: Network, pairs: PairsLike | None, earlier: object) -> Network:
    """With those of `pairs`, and those of the network from which it was read, if it was."""
    tables = dict(network.node_set.pair_tables)
    notes = list(network.reading.assumptions)

    def add(entries: _Entries) -> None:
        if (table := _table(entries, network, notes)) is not None:
            tables[entries.name] = table

    if isinstance(earlier, Network) and earlier is not network:
        sides = earlier.names[: earlier.rows], earlier.names[earlier.rows :]
        for name, table in earlier.node_set.pair_tables.items():
            add(_cells(name, *sides, table))
    named = pairs if isinstance(pairs, Mapping) else {} if pairs is None else {None: pairs}
    for title, source in named.items():
        whole = network.reading.treatment.uncut or network
        stem = Path(source).name.partition(".")[0] if is_path(source) else None
        try:
            with opened(source, hints_for(whole), PAIR_SHEET) as content:
                for entries in _read(content, title and str(title), stem, whole, notes):
                    add(entries)
        except Question as question:
            # The keywords that it offers would apply to the network.
            raise InputError(
                f"The pair covariates cannot be read. {question} Give a table that is headed "
                "source, target and the name of each covariate."
            ) from None
    if named and not tables:
        raise InputError(
            "The pair covariates hold no column of numbers, other than the network's own weights. "
            "Give source, target and a column for each covariate."
        )
    if not tables or (pairs is None and earlier is network):
        return network
    reading = replace(network.reading, assumptions=tuple(dict.fromkeys(notes)))
    return replace(network.with_pair_tables(tables), reading=reading)


def _read(
    content: Table | Matrix | RawGraph,
    name: str | None,
    stem: str | None,
    network: Network,
    notes: list[str],
) -> Iterator[_Entries]:
    if isinstance(content, Table) and is_pair_table(content, hints_for(network)):
        yield from _columns(content, name, stem, network, notes)
        return
    if isinstance(content, Table):
        content = table_matrix(content, blanks_are_unknown=True)
    name = name or stem
    if name is None:
        raise InputError("A pair covariate needs a name. Give it as pairs={'distance': matrix}.")
    if isinstance(content, RawGraph):
        names = content.names if content.named else _names_by_order(content, network)
        ends = np.array([content.tails, content.heads])
        values = np.ones(ends.shape[1]) if content.weights is None else content.weights
        if content.directed is False:
            ends, values = np.hstack([ends, ends[::-1]]), np.tile(values, 2)
        yield _Entries(name, names, names, ends[0], ends[1], values, rest_are_zero=True)
    elif content.row_names and content.column_names and network.bipartite:
        yield _cells(name, content.row_names, content.column_names, content.values)
    else:
        labelled = bool(content.row_names or content.column_names)
        raw, columns = content.nodes(
            None if labelled else is_one_side_by_the_other(content, network)
        )
        names = raw.names if labelled else _names_by_order(raw, network)
        sides = names[: content.values.shape[0]], [names[column] for column in columns]
        if network.rows and not labelled and len(sides[0]) not in (network.rows, network.size):
            yield _cells(name, sides[1], sides[0], content.values.T)
        else:
            halves = not network.directed and len(names) == len(columns)
            yield _cells(name, *sides, content.values, halves)


def _names_by_order(raw: RawGraph, network: Network) -> list[str]:
    return [network.names[node] for node in align(raw, network)]


def _columns(
    table: Table, name: str | None, stem: str | None, network: Network, notes: list[str]
) -> Iterator[_Entries]:
    rows = pair_table(table, hints_for(network))
    raw, header = rows.raw_graph("pair covariates"), rows.header
    found: dict[str, Floats] = {}
    columns = [i for i in rows.other_columns() if i not in rows.named(_LABELS)]
    for column in columns:
        title = header[column] if header else stem if len(columns) == 1 else None
        title = title or f"column {column + 1}"
        cells = set(rows.column(column))
        if sum(map(is_number, cells)) <= sum(number(cell) is None for cell in cells):
            notes.append(f"Left out of the pair covariates, as it holds no numbers: {title!r}.")
        elif title in found:
            raise InputError(f"Two columns are headed {title!r}. Rename one.")
        else:
            found[title] = rows.values(column)
    if name is not None:
        if len(found) != 1 and name not in found:
            raise InputError(f"The table for {name!r} needs one column of that name, or just one.")
        found = {name: found[name if name in found else next(iter(found))]}
    for title, values in found.items():
        yield _Entries(title, raw.names, raw.names, raw.tails, raw.heads, values)


def _cells(
    name: str, rows: Sequence[str], columns: Sequence[str], matrix: Any, halves: bool = False
) -> _Entries:
    """With `halves`, a triangle that holds nothing but zeros was left empty."""
    if is_sparse := scipy.sparse.issparse(matrix):
        cells = scipy.sparse.coo_array(matrix.astype(float))
        cells.sum_duplicates()
        tails, heads, values = cells.row, cells.col, cells.data
    else:
        tails, heads = np.indices(matrix.shape, np.int32).reshape(2, -1)
        values = np.asarray(matrix, float).ravel()
    for half in (tails > heads, tails < heads) if halves else ():
        is_filled = (np.nan_to_num(values) != 0) & (tails != heads)
        if is_filled.any() and not is_filled[half].any():
            tails, heads, values = tails[~half], heads[~half], values[~half]
            break
    return _Entries(name, rows, columns, tails, heads, values, is_sparse)


def _nodes(network: Network, names: Sequence[str], side: int) -> Ints:
    """The number of each, or −1. Where the sides share a name, it is that of this side."""
    order = np.argsort(network.sides == side, kind="stable").tolist()
    index = {spelt(network.names[i]): i for spelt in (visible, str) for i in order}
    return np.array([index.get(name, -1) for name in names], np.int32)


def _table(entries: _Entries, network: Network, notes: list[str]) -> PairTable | None:
    """None for the values from which the edges were made, which would explain them all."""
    name, names = entries.name, (entries.tail_names, entries.head_names)
    nodes = [_nodes(network, each, side) for side, each in enumerate(names)]
    strangers = set(compress([*names[0], *names[1]], np.concatenate(nodes) < 0))
    tails, heads = nodes[0][entries.tails], nodes[1][entries.heads]
    kept = (tails >= 0) & (heads >= 0) & network.is_pair(tails, heads)
    keys, values = keys_as(network.directed, tails[kept], heads[kept]), entries.values[kept]
    is_known = np.isfinite(values)
    unknown, keys, values = keys[~is_known], keys[is_known], values[is_known]
    if entries.rest_are_zero:
        _check_zeros(name, network, np.concatenate(nodes), unknown[~among(unknown, distinct(keys))])
    else:
        if network.directed:
            turned = pair_keys(*key_pairs(keys)[::-1])
            if (lent := ~among(turned, distinct(keys))).all():
                notes.append(f"The pair covariate {name!r} lists each pair once, for both ways.")
            else:
                lent &= network.missing.contains(*key_pairs(turned))
            keys, values = np.append(keys, turned[lent]), np.append(values, values[lent])
        _check_complete(name, network, distinct(keys), strangers)
    if _made_the_edges(network, keys, values):
        notes.append(f"Left out of the pair covariates, as it defines the edges: {name!r}.")
        return None
    if strangers and network.reading.treatment.uncut is None:
        notes.append(f"Nodes that only the pair covariates name are left out: {len(strangers):,}.")
    keys, values = _one_a_pair(name, network, keys, values)
    tails, heads = key_pairs(keys)
    if network.kind == "undirected":
        tails, heads, values = np.append(tails, heads), np.append(heads, tails), np.tile(values, 2)
    return network.pair_table(tails, heads - (network.rows or 0), values)


def _made_the_edges(network: Network, keys: Ints, values: Floats) -> bool:
    least = network.reading.treatment.min_weight
    if network.weighted and _are_the_weights(network, keys, values):
        return True
    tied = distinct(keys[values != 0 if least is None else values >= least])
    tied = tied[network.is_observed(*key_pairs(tied))]
    return 0 < len(tied) < network.pair_count and np.array_equal(tied, pair_keys(*network.edges))


def _are_the_weights(network: Network, keys: Ints, values: Floats) -> bool:
    weights = network.weights_of(*key_pairs(keys))
    listed, places = np.unique(keys[weights != 0], return_inverse=True)
    given = values[weights != 0]
    same = np.allclose(given, weights[weights != 0], atol=0) or np.allclose(
        np.bincount(places, given), network.weights_of(*key_pairs(listed)), atol=0
    )
    return same and len(listed) == network.edge_count > 0


def _in_words(network: Network, keys: Ints) -> str:
    ends = zip(*key_pairs(keys[:_NAMED_PAIRS]), strict=True)
    return ", ".join(f"{network.names[tail]!r} to {network.names[head]!r}" for tail, head in ends)


def _check_zeros(name: str, network: Network, nodes: Ints, unknown: Ints) -> None:
    if len(absent := np.setdiff1d(np.arange(network.size), nodes)):
        raise InputError(
            f"The pair covariate {name!r} lacks the nodes "
            f"{some(network.names[i] for i in absent)}. Include every node."
        )
    if len(unknown := unknown[network.is_observed(*key_pairs(unknown))]):
        raise InputError(
            f"The pair covariate {name!r} has no finite value for {_in_words(network, unknown)}. "
            "Give every pair one."
        )


def _check_complete(name: str, network: Network, known: Ints, strangers: set[str]) -> None:
    known = known[network.is_observed(*key_pairs(known))]
    if len(known) == network.pair_count:
        return
    size, (tails, heads) = network.size, key_pairs(known)
    sent, received = (np.bincount(ends, minlength=size) for ends in (tails, heads))
    due, everyone = network.observed_sums(np.ones(size)).round(), np.arange(size)
    gaps: list[int] = []
    for node in np.flatnonzero(sent + received * (not network.directed) < due)[:_NAMED_PAIRS]:
        ends = np.full(size, node), everyone
        keys = keys_as(network.directed, *ends)
        gaps += keys[network.is_observed(*ends) & ~among(keys, known)].tolist()
    absent = [network.names[i] for i in np.flatnonzero((sent + received == 0) & (due > 0))]
    raise InputError(
        f"The pair covariate {name!r} has no value for {network.pair_count - len(known):,} of the "
        f"{network.pair_count:,} observed pairs: {_in_words(network, distinct(np.array(gaps)))}"
        + " and more" * (network.pair_count - len(known) > _NAMED_PAIRS)
        + f". It has none at all for the nodes {some(absent)}" * bool(absent)
        + f". The network has no nodes named {some(sorted(strangers))}" * bool(absent and strangers)
        + ". Give a finite number for every pair, edge or not, and 0 where 0 is meant."
    )


def _one_a_pair(name: str, network: Network, keys: Ints, values: Floats) -> tuple[Ints, Floats]:
    order = np.lexsort((values, keys))
    keys, values = keys[order], values[order]
    repeated = np.diff(keys, prepend=-1) == 0
    differs = np.diff(values, prepend=0) > _ROUNDING * abs(values).max(initial=0)
    for at in np.flatnonzero(repeated & differs)[:1]:
        cure = ", or read the network with --directed" * (network.kind == "undirected")
        raise InputError(
            f"The pair covariate {name!r} has two values for {_in_words(network, keys[[at]])}, "
            f"{values[at - 1]:g} and {values[at]:g}. Give the pair one{cure}."
        )
    return keys[~repeated], values[~repeated]
