"""Which nodes each network of a series has, and their attributes in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gofreport.core.errors import InputError
from gofreport.readers.cells import as_text, plain_whole, visible
from gofreport.readers.networks import are_files
from gofreport.readers.node_table import NodeColumns, apply_nodes, node_columns, spellings
from gofreport.readers.objects import is_column_frame, is_frame
from gofreport.readers.raw_graph import RawGraph, numbered, some
from gofreport.readers.series.members import (
    Member,
    Members,
    check_count,
    check_size,
    is_several,
    naming,
    part_of,
)
from gofreport.readers.series.times import in_order
from gofreport.readers.sources import is_path
from gofreport.readers.tables import headers
from gofreport.readers.tables.table import Table
from gofreport.readers.ties import is_unseen
from gofreport.readers.unpack import data_files


def table_sources(nodes: Any) -> dict[str, Any]:
    """One node table, or one for each network. Only those of a dictionary have labels."""
    if isinstance(nodes, Mapping):
        return {as_text(label): table for label, table in nodes.items()}
    tables = [] if nodes is None else [nodes]
    if is_path(nodes) and is_several(nodes):
        tables = list(data_files(nodes, "node tables"))
    elif isinstance(nodes, list | tuple) and nodes:
        first = nodes[0]
        if are_files(nodes) or is_frame(first) or is_column_frame(first) or isinstance(first, list):
            tables = list(nodes)
    return {f"\0{place}": table for place, table in enumerate(tables)}


def settle_nodes(members: Members, tables: Mapping[str, Table], untied: str | None) -> None:
    """Gives each raw graph just the nodes that its network has."""
    if members.kind == "waves":
        _check_common_nodes(members, bool(tables))
    shared, own = _node_rows(members, tables)
    if own is not None:
        for member, rows in zip(members, own, strict=True):
            with naming(member.label):
                _take_own(member, rows, members.kind == "waves")
        if members.kind == "waves":
            members.assumptions.append("A node is in the waves for which a node table lists it.")
    lists = [member for member in members if not member.is_complete] if own is None else []
    if members.kind == "waves":
        is_filled = untied != "absent" and any(not _lists_non_ties(each.raw) for each in lists)
        if is_filled:
            _add_isolates(members, lists)
    else:
        is_filled = shared is not None and _share_their_nodes(members, shared[0])
    if shared is not None:
        _take_shared(members, shared, is_filled)
    if untied == "absent":
        for member in members:
            member.raw.keep_nodes(_is_tied(member.raw))
        members.assumptions.append("A node without a tie in a wave is absent from it.")
    elif members.kind == "waves" and is_filled:
        count = sum(int((~_is_tied(each.raw)).sum()) for each in lists)
        members.assumptions += [
            f"A node without a tie in a wave is an isolate there, not absent. Cases: {count:,}. "
            "--untied absent, or a node table with a column of waves, overrides this."
        ] * (count > 0)


def _nodes_of(raw: RawGraph) -> list[tuple[bool, str]]:
    sides = [True] * len(raw.names) if raw.is_row is None else raw.is_row.tolist()
    return list(zip(sides, raw.names, strict=True))


def _is_tied(raw: RawGraph) -> np.ndarray:
    ties = (raw.tails != raw.heads) & ~is_unseen(raw)
    if raw.weights is not None and not raw.is_rated:
        ties &= raw.weights != 0
    return np.bincount(np.append(raw.tails[ties], raw.heads[ties]), None, len(raw.names)) > 0


def _lists_non_ties(raw: RawGraph) -> bool:
    """Whether it has a row for every pair of its nodes, and so leaves out only the absent."""
    size, rows = len(raw.names), 0 if raw.is_row is None else int(raw.is_row.sum())
    is_full = len(raw.tails) >= (rows * (size - rows) or size * (size - 1) // 2) > 1
    return is_full and raw.weights is not None and bool((raw.weights == 0).any())


def _check_common_nodes(members: Members, has_table: bool) -> None:
    if len({len(each.raw.names) for each in members if not each.raw.named}) > 1 and not has_table:
        raise InputError(
            "The waves differ in size and their nodes have no names, so they cannot be matched. "
            "Label the nodes, or give each wave a node table."
        )
    named = [each for each in members if each.raw.names and (each.raw.named or not has_table)]
    counts = Counter(name for each in named for name in set(each.raw.names))
    alone = [each for each in named if all(counts[name] == 1 for name in each.raw.names)]
    # A short period of one table may well have a few ties that are all its own.
    if (
        named[1:]
        and alone
        and (len(alone) == len(named) or (alone[0].source is not None and not has_table))
    ):
        raise InputError(
            f"The wave {alone[0].label!r} has no node in common with any other: its nodes are "
            f"{some(alone[0].raw.names)}. Name each node alike in every wave, or check separate "
            "networks with --collection."
        )


def _add_isolates(members: Members, lists: Sequence[Member]) -> None:
    everyone = dict.fromkeys(node for each in members for node in _nodes_of(each.raw))
    check_size(len(everyone) * len(lists))
    for raw in (member.raw for member in lists):
        own = set(_nodes_of(raw))
        extra = [node for node in everyone if node not in own]
        raw.names = [*raw.names, *(name for _, name in extra)]
        raw.attributes = {key: [*x, *[""] * len(extra)] for key, x in raw.attributes.items()}
        if raw.is_row is not None:
            raw.is_row = np.append(raw.is_row, np.array([side for side, _ in extra], bool))


def _node_rows(
    members: Members, tables: Mapping[str, Table]
) -> tuple[NodeColumns | None, list[NodeColumns] | None]:
    """The table that all networks share, or else each network's own."""
    hints = members.hints
    if len(tables) > 1:
        labels = members.labels if set(tables) == set(members.labels) else list(tables)
        if len(tables) != len(members.each) or not (
            labels[0].startswith("\0") or labels == members.labels
        ):
            raise InputError(
                f"The {len(tables)} node tables are not one for each of the networks "
                f"{some(members.labels)}. Give one for each in their order, or one for all."
            )
        own = []
        for member, label in zip(members, labels, strict=True):
            with naming(member.label):
                own.append(node_columns(tables[label], spellings(member.raw), hints.node_column))
        return None, own
    if not tables:
        return None, None
    (table,) = tables.values()
    known = set().union(*(spellings(each.raw) for each in members))
    keys = grouping_keys(members)
    ids, attributes = node_columns(table, known, hints.node_column, keys)
    members.assumptions += [f"Node table: {note}" for note in table.assumptions]
    if members.kind == "collection" or len(set(ids)) < len(ids):
        for title in sorted(
            attributes, key=lambda x: headers.key(x) != headers.key(hints.split_by or "")
        ):
            if found := labels_in(attributes[title], title, members):
                del attributes[title]
                members.assumptions.append(
                    f"Node table: column {title!r} tells the networks apart."
                )
                return None, _by_label(members, found, (ids, attributes))
    return (ids, attributes), None


def grouping_keys(members: Members) -> frozenset[str]:
    """Of the headers under which a table may say to which network a row belongs."""
    words = headers.TIMES if members.kind == "waves" else headers.NETWORKS
    return words | {headers.key(members.hints.split_by or "wave")}


def labels_in(cells: Sequence[str], title: str, members: Members) -> list[str] | None:
    """The label of each row's network, if the column holds those."""
    labels, is_headed = members.labels, headers.key(title) in grouping_keys(members)
    values = {cell: plain_whole(cell) for cell in cells}
    found = set(values.values())
    are_numbers = all(map(str.isdecimal, labels))
    if found >= set(labels) and (is_headed or not are_numbers):
        return [values[cell] for cell in cells]
    if not is_headed or "" in found:
        return None
    by_number = {_last_number(label): label for label in labels}
    if (
        None not in by_number
        and len(by_number) == len(labels) == len(found)
        and by_number.keys() == set(map(_last_number, found))
    ):
        return [by_number[_last_number(values[cell])] for cell in cells]
    ordered = in_order(found, members.kind) if len(found) == len(labels) else None
    if ordered and (members.kind == "waves" or labels == numbered(len(labels), 1)):
        in_turn = dict(zip(ordered, labels, strict=True))
        return [in_turn[values[cell]] for cell in cells]
    if headers.key(title) == headers.key(members.hints.split_by or "wave"):
        raise InputError(
            f"The column {title!r} lacks {some(x for x in labels if x not in found)}, which the "
            "edges have. Give each network its rows."
        )
    return None


def _last_number(text: str) -> int | None:
    runs = re.findall(r"\d{1,18}", text)
    return int(runs[-1]) if runs else None


def _by_label(members: Members, labels: Sequence[str], table: NodeColumns) -> list[NodeColumns]:
    rows = defaultdict(list)
    for row, label in enumerate(labels):
        rows[label].append(row)
    given = {member.label: member for member in members}
    extra = [label for label in rows if label not in given and label]
    if extra and members.hints.split_by and members.kind == "collection":
        # A long table has no row for a network without edges.
        check_count(len(given) + len(extra), members.kind)
        like, none = members.each[0].raw, np.zeros(0, np.int64)
        given |= {label: Member(label, part_of(like, none, none)) for label in extra}
        members.each = [given[label] for label in in_order(given, members.kind) or given]
        members.assumptions.append(
            f"Networks in the node table alone have no edges: {len(extra):,}."
        )
    elif extra:
        members.assumptions.append(
            f"Networks in the node table alone were left out: {len(extra):,}."
        )
    return [_some_rows(table, rows[label]) for label in members.labels]


def _some_rows(table: NodeColumns, rows: Sequence[int]) -> NodeColumns:
    ids, attributes = table
    return [ids[i] for i in rows], {key: [x[i] for i in rows] for key, x in attributes.items()}


def _take_own(member: Member, table: NodeColumns, may_leave: bool) -> None:
    raw, ids = member.raw, set(table[0])
    if raw.named or len(table[0]) != len(raw.names):
        if may_leave and not raw.ids:
            listed = np.array([name in ids or visible(name) in ids for name in raw.names], bool)
            raw.keep_nodes(listed | _is_tied(raw))
        if raw.node_order:
            own = spellings(raw)
            table = _some_rows(table, [i for i, name in enumerate(table[0]) if name in own])
    apply_nodes(raw, *table)


def _share_their_nodes(members: Members, ids: Sequence[str]) -> bool:
    """As the brains of several people do. Most nodes of the table have a tie in each."""
    return all(2 * len(each.raw.names) > len(ids) for each in members)


def _take_shared(members: Members, table: NodeColumns, is_filled: bool) -> None:
    """With `is_filled`, an edge list has all the table's nodes, and otherwise those it names."""
    ids, rows_of, used = table[0], defaultdict(list), set[int]()
    for row, name in enumerate(ids):
        rows_of[name].append(row)
    check_size(len(ids) * len(members.each) * is_filled)
    for member in members:
        raw, rows = member.raw, list(range(len(ids))) if is_filled else []
        if not raw.named and len(raw.names) == len(ids):
            rows = list(range(len(ids)))
        elif member.is_complete or not is_filled:
            rows = sorted(row for name in spellings(raw) for row in rows_of.get(name, ()))
        used.update(rows)
        with naming(member.label):
            apply_nodes(raw, *_some_rows(table, rows))
    if is_filled and members.kind == "collection":
        members.assumptions.append("Every network has all the nodes of the node table.")
    if len(used) < len(ids):
        members.assumptions.append(
            "Nodes of the node table that are in no network were left out: "
            f"{len(ids) - len(used):,}. A column that names each node's network keeps them."
        )
