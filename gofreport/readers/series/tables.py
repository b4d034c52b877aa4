"""One table that holds several networks: by the value in a column, or one a column."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import InputError
from gofreport.core.joined import grouped
from gofreport.core.pairs import distinct, pair_keys
from gofreport.readers.cells import BLANK, is_absent, number, numbers, plain_whole
from gofreport.readers.questions import Question
from gofreport.readers.raw_graph import Hints, RawGraph, numbered, positions, some
from gofreport.readers.series.members import (
    Member,
    Members,
    check_count,
    just_one,
    naming,
    part_of,
)
from gofreport.readers.series.times import in_order, periods
from gofreport.readers.sides import split_columns
from gofreport.readers.sources import is_pair_table, to_raw_graph
from gofreport.readers.tables import headers
from gofreport.readers.tables.edge_list import listed_edges
from gofreport.readers.tables.outer_lines import settle_first_lines
from gofreport.readers.tables.pair_table import PairTable, pair_table, split_column
from gofreport.readers.tables.table import Table
from gofreport.readers.ties import is_unseen, settle_answers
from gofreport.readers.weights import has_repeats

_MOST_COLUMNS = 600


def split_rows(
    table: Table, hints: Hints, width: str | None, by_columns: bool, members: Members
) -> None:
    """`width` is that of the periods. With `by_columns`, the two ends are the two sides."""
    if hints.layout in ("adjacency", "matrix"):
        _split_table(table, hints, width, members)
        return
    rows = pair_table(table, hints)
    whole = listed_edges(rows)
    settle_answers(whole, hints)
    assert rows.split_column is not None and whole.table_rows is not None
    members.assumptions = whole.assumptions
    labels, groups = _groups(table, rows.split_column, width, members)
    if by_columns and whole.is_row is None:
        split_columns(whole)
    of_edges = groups[whole.table_rows]
    named = [(of_edges, whole.tails), (of_edges, whole.heads), *_in_other_rows(rows, whole, groups)]
    keys = distinct(np.concatenate([pair_keys(*each) for each in named]))
    nodes = np.split(keys & 0xFFFFFFFF, np.searchsorted(keys >> 32, range(1, len(labels))))
    for label, *part in zip(labels, nodes, grouped(of_edges, len(labels)), strict=True):
        raw = part_of(whole, *part)
        raw.node_order = None
        members.each.append(Member(label, raw))


def _in_other_rows(rows: PairTable, whole: RawGraph, groups: Ints) -> list[tuple[Ints, Ints]]:
    """The networks and nodes of the rows that are no edges, such as those that name nobody."""
    assert whole.table_rows is not None
    others = np.setdiff1d(np.arange(len(groups)), whole.table_rows, assume_unique=True)
    found = []
    for end, is_row in zip(rows.ends, (True, False), strict=True) if len(others) else ():
        sides = [is_row] * len(whole.names) if whole.is_row is None else whole.is_row.tolist()
        index = {name: i for i, name in enumerate(whole.names) if sides[i] == is_row}
        cells = map(rows.column(end).__getitem__, others.tolist())
        nodes = np.array([index.get(cell, index.get(plain_whole(cell), -1)) for cell in cells])
        found.append((groups[others][nodes >= 0], nodes[nodes >= 0]))
    return found


def _split_table(table: Table, hints: Hints, width: str | None, members: Members) -> None:
    settle_first_lines(table, hints)
    column = split_column(table, str(hints.split_by))
    members.assumptions = table.assumptions
    labels, groups = _groups(table, column, width, members)
    if hints.columns:
        chosen = table.columns_named(hints.columns)
        hints = replace(hints, columns=[str(i + (i < column)) for i in chosen])
    for label, places in zip(labels, grouped(groups, len(labels)), strict=True):
        kept = [0] * table.headed + (places + table.headed).tolist()
        rows = [table.rows[i][:column] + table.rows[i][column + 1 :] for i in kept]
        part = replace(table, rows=rows, lines=[table.lines[i] for i in kept], assumptions=[])
        with naming(label):
            members.each.append(Member(label, to_raw_graph(part, replace(hints, split_by=None))))


def _groups(
    table: Table, column: int, width: str | None, members: Members
) -> tuple[list[str], Ints]:
    """The labels in order, and the place among them of each row's."""
    cells, title = table.column(column, table.headed), table.titles([column])
    values = dict.fromkeys(cells)
    for value in filter(is_absent, values):
        raise InputError(
            f"{table.place(cells.index(value) + table.headed)} has no value in {title}, so it "
            "belongs to no network. Complete or remove it."
        )
    if not values:
        raise InputError("The table has a header and no rows. Give it the networks' edges.")
    if width is not None:
        label_of, sentence = periods(values, width)
        labels = list(dict.fromkeys(label_of.values()))
        members.assumptions.append(sentence)
    else:
        label_of = {value: plain_whole(value) for value in values}
        labels = list(dict.fromkeys(label_of.values()))
    check_count(len(labels), members.kind)
    if len(labels) < 2:
        cure = (
            "Name another with --split-by."
            if width is None
            else f"{sentence} Give a shorter --bin."
        )
        raise InputError(f"All rows are in one network, {labels[0]!r}, by {title}. {cure}")
    ordered = labels if width else in_order(labels, members.kind)
    labels = ordered or labels
    index = {label: place for place, label in enumerate(labels)}
    groups = positions(cells, {value: index[label] for value, label in label_of.items()}, "")
    members.assumptions.append(f"Rows were split into networks by {title}.")
    if not ordered and members.kind == "waves":
        if (np.diff(groups) < 0).any():
            raise InputError(
                f"Neither the values of {title} nor the rows tell the order of the waves "
                f"{some(labels)}. Number the waves, or sort the rows from the earliest wave on."
            )
        members.assumptions.append(f"The waves are in the order of the rows: {some(labels)}.")
    return labels, groups


def split_wide(
    table: Table, hints: Hints, chosen: Sequence[str], by_columns: bool, members: Members
) -> None:
    """Each of the `chosen` columns holds a network. Without any, they are looked for."""
    if stacked := [] if chosen or hints.columns else _stacked(table):
        for label, block in zip(numbered(len(stacked), 1), stacked, strict=True):
            with naming(label):
                raw = to_raw_graph(block, replace(hints, layout="matrix"))
            members.each.append(Member(label, raw))
        members.assumptions = [*table.assumptions, "The matrices stand one below another."]
        return
    if hints.layout == "adjacency" or not is_pair_table(table, hints):
        raise just_one()
    rows = pair_table(table, hints)
    whole = rows.raw_graph("edge list")
    columns = table.columns_named(chosen) if chosen else _network_columns(rows, whole)
    check_count(len(columns), members.kind)
    if by_columns:
        split_columns(whole)
    labels = [table.rows[0][i] if table.headed else str(n) for n, i in enumerate(columns, 1)]
    if not chosen and members.kind == "waves" and (ordered := in_order(labels, "waves")):
        columns, labels = [columns[labels.index(label)] for label in ordered], ordered
    if len(set(labels)) < len(labels):
        raise InputError(f"The table repeats a header: {some(labels)}. Rename one column.")
    # As in a matrix, a blank is unknown if no tie is written as 0.
    has_zeros = any(number(cell) == 0 for i in columns for cell in set(rows.column(i)))
    members.assumptions = [
        *whole.assumptions,
        f"Each row is a pair from {rows.titles(rows.ends[0])} to {rows.titles(rows.ends[1])}, and "
        f"each of {rows.titles(*columns)} is a network.",
    ]
    for label, column in zip(labels, columns, strict=True):
        raw = part_of(whole, np.arange(len(whole.names)), np.arange(len(whole.tails)))
        raw.weights = _values(rows, column, "NA" if has_zeros else "0")
        members.each.append(Member(label, raw, lists_nodes=True))
    if unknown := sum(int(is_unseen(each.raw).sum()) for each in members):
        members.assumptions.append(f"Blank or unknown values are missing pairs: {unknown:,}.")


def _values(rows: PairTable, column: int, blank: str) -> Floats:
    profile = rows.profile(column)
    spelt = {} if profile.is_numeric else profile.flag or {}
    spelt = spelt | dict.fromkeys(BLANK, blank) | dict.fromkeys(rows.hints.missing or (), "NA")
    return numbers([spelt.get(cell, cell) for cell in profile.cells], rows.place)


def _network_columns(rows: PairTable, whole: RawGraph) -> list[int]:
    """Those whose headers differ by a number alone, or else all, if each says which are ties."""
    others = [i for i in rows.other_columns() if i not in rows.named(headers.ROW_LABELS)]
    header, others = rows.header or (), others[:_MOST_COLUMNS]
    forms = {i: headers.form(header[i]) if header else "" for i in others}
    alike = [i for i in others if "0" in forms[i] and list(forms.values()).count(forms[i]) > 1]
    is_one_series = len({forms[i] for i in alike}) == 1
    columns = alike if is_one_series else others
    cells = [set(rows.column(i)) for i in columns]
    holds_ties = all(
        rows.profile(i).flag or _are_ties(values) or (is_one_series and rows.profile(i).is_numeric)
        for i, values in zip(columns, cells, strict=True)
    )
    has_non_ties = any(rows.profile(i).flag for i in columns) or any(
        cell in BLANK or number(cell) == 0 for values in cells for cell in values
    )
    timed = rows.named(headers.TIMES)
    if len(columns) > 1 and holds_ties and has_non_ties and not (timed or has_repeats(whole)):
        return columns
    varied = [i for i in dict.fromkeys([*timed, *others]) if not rows.profile(i).is_constant]
    if not varied:
        raise just_one()
    raise Question(
        "It is not clear what tells the networks apart.",
        {
            f"one for each value of {rows.titles(i)}": {"split_by": rows.choice(i)["columns"]}
            for i in varied[:6]
        }
        | ({"one for each column": rows.choice(*rows.ends, *columns)} if columns[1:] else {}),
        "Name that column with --split-by, and add --bin if it holds raw times.",
    )


def _are_ties(cells: set[str]) -> bool:
    """With RSiena's codes, and no value."""
    return all(is_absent(cell) or number(cell) in (0, 1, 10, 11) for cell in cells)


def _stacked(table: Table) -> list[Table]:
    """Square matrices, one below another. Their empty diagonals tell them from a list."""
    size, rows = table.width, table.rows
    if size < 4 or len(rows) < 2 * size or len(rows) % size:
        return []
    for i, row in enumerate(rows):
        cell = row[i % size] if i % size < len(row) else ""
        if not (is_absent(cell) or number(cell) in (0, 10) or (not i % size and row == rows[0])):
            return []
    return [
        replace(table, rows=rows[i : i + size], lines=table.lines[i : i + size], assumptions=[])
        for i in range(0, len(rows), size)
    ]
