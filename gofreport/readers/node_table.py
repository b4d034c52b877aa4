"""A table with one node a row, which adds isolates, attributes and an order to a network."""

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

import numpy as np

from gofreport.core.errors import InputError
from gofreport.readers.cells import is_number, plain_whole, visible
from gofreport.readers.files import read_file
from gofreport.readers.objects import column_frame, frame_table, is_frame
from gofreport.readers.questions import Question
from gofreport.readers.raw_graph import Hints, RawGraph, index_of, numbered, positions, some
from gofreport.readers.sides import side_attribute
from gofreport.readers.sources import is_path
from gofreport.readers.tables import headers
from gofreport.readers.tables.columns import Column
from gofreport.readers.tables.odd_lines import odd_lines
from gofreport.readers.tables.table import Row, Table
from gofreport.readers.unpack import about

NODE_SHEET = "nodes|node|vert|attribute"
NodeColumns: TypeAlias = tuple[list[str], dict[str, Sequence[str]]]


def read_node_table(source: Any) -> Table:
    """From a file, a frame or a plain list of names."""
    if is_path(source):
        with about(source):
            table = read_file(source, NODE_SHEET, Hints(layout="nodes"))
            if not isinstance(table, Table):
                raise InputError(f"This is {table.format}. Give --nodes a table, one node a row.")
        return table
    if is_frame(source):
        return frame_table(source)
    if frame := column_frame(source):
        return frame
    source = source.tolist() if hasattr(source, "tolist") else source
    if not isinstance(source, Collection):
        raise InputError("Give nodes= a path, a frame or a list of names.")
    rows: list[Row] = [("id",), *((str(name),) for name in source)]
    return Table("list", rows, range(len(rows)), headed=True)


def apply_node_table(raw: RawGraph, table: Table, key: str | None = None) -> None:
    ids, attributes = node_columns(table, spellings(raw), key)
    raw.assumptions += [f"Node table: {note}" for note in table.assumptions]
    apply_nodes(raw, ids, attributes)


def spellings(raw: RawGraph) -> set[str]:
    """By which a table may name the raw's nodes."""
    return {*raw.names, *map(visible, raw.names), *(raw.ids or ())}


def node_columns(
    table: Table, known: set[str], key: str | None, besides: Collection[str] = ()
) -> NodeColumns:
    """The names, which are under no header with one of the keys `besides`, and the attributes."""
    try:
        return _columns(table, known, key, besides)
    except Question as question:
        question.first_rows = table.rows[:4]
        raise


def apply_nodes(raw: RawGraph, ids: list[str], attributes: dict[str, Sequence[str]]) -> None:
    sides = side_attribute(attributes, asked=True)
    if not raw.named and len(ids) == len(raw.names) and set(ids) != set(raw.names):
        places = _by_position(raw, ids)
    elif raw.is_row is not None and len(set(raw.names)) < len(raw.names):
        places = _by_side(raw, ids, sides[1] if sides else None)
    else:
        index = index_of(ids, "The node table")
        names = [name if name in index else visible(name) for name in raw.names]
        if raw.ids and not index.keys() >= set(names) and index.keys() >= set(raw.ids):
            names = list(raw.ids)
        problem = "The node table lacks {}. Add them, or spell them as the network does."
        places = positions(names, index, problem)
    _adopt(raw, ids, places, sides[1] if sides else None)
    raw.attributes |= attributes


def _adopt(raw: RawGraph, ids: list[str], places: np.ndarray, sides: np.ndarray | None) -> None:
    """Move the raw's nodes to their places in the table."""
    extra = np.setdiff1d(np.arange(len(ids)), places)
    if len(ids) - len(extra) < len(places):
        raise InputError("Two nodes have names that look the same. Rename one.")
    if len(extra) and raw.node_order:
        raise InputError(
            f"The node table has nodes that the network lacks: {some(ids[i] for i in extra)}. "
            "Remove them from the table, or add them to the network."
        )

    def moved(values: Sequence[str], blank: Sequence[str]) -> list[str]:
        result = list(blank)
        for place, value in zip(places.tolist(), values, strict=True):
            result[place] = value
        return result

    raw.renumber(places)
    raw.names = moved(raw.names, ids) if raw.named else ids
    raw.attributes = {k: moved(v, [""] * len(ids)) for k, v in raw.attributes.items()}
    if raw.is_row is not None:
        is_row = np.zeros(len(ids), bool)
        is_row[places] = raw.is_row
        if len(extra):
            if sides is None or len(set(sides[places] == raw.is_row)) > 1:
                raise InputError(
                    f"The side of {some(ids[i] for i in extra)} is unknown. Give the node table "
                    "a column named 'side', with one value for each side."
                )
            is_row = sides if (sides[places] == raw.is_row).all() else ~sides
        raw.is_row = is_row
    raw.node_order, raw.named = "the node table", True


def _by_position(raw: RawGraph, ids: list[str]) -> np.ndarray:
    for start in (0, 1):
        numbers = numbered(len(ids), start)
        if set(ids) == set(numbers):
            raw.assumptions.append(f"The node table numbers the unlabelled nodes from {start}.")
            return positions(numbers, index_of(ids), "{}")
    raw.assumptions.append("The unlabelled nodes are in the order of the node table's rows.")
    return np.arange(len(ids))


def _by_side(raw: RawGraph, ids: list[str], sides: np.ndarray | None) -> np.ndarray:
    if sides is None:
        raise InputError(
            "The two sides share names. Give the node table a column named 'side', with 0 for "
            "the first side and 1 for the second."
        )
    assert raw.is_row is not None
    index = index_of(list(zip(sides.tolist(), ids, strict=True)), "The node table")
    nodes = list(zip(raw.is_row.tolist(), raw.names, strict=True))
    if lacking := [name for side, name in nodes if (side, name) not in index]:
        raise InputError(f"The node table lacks {some(lacking)} on one side. Add them.")
    return positions(nodes, index, "{}")


def _columns(
    table: Table, known: set[str], key: str | None, besides: Collection[str]
) -> NodeColumns:
    if any(len(row) > 1 and " ".join(row) in known for row in table.rows) and table.spaced:
        table = Table(table.format, [(" ".join(row),) for row in table.rows], table.lines)
    for i, row in enumerate(table.rows[:20]):
        if known.intersection(row):
            break
        if headers.find(row, headers.NODE_IDS) is not None and len(row) >= table.width - 1:
            table.skip(i)
            break
    # A value with an unquoted separator in every row looks just like R's row names.
    if table.format != "CSV" and (
        headers.key(table.rows[0][0]) != "id" or known.intersection(table.column(1, 1))
    ):
        table.name_row_labels()
    first = table.rows[0]
    if key:
        (column,) = table.columns_named([key])
    else:
        headings = first + ("",) * (table.width - len(first))
        usable = [i for i, title in enumerate(headings) if headers.key(title) not in besides]
        column = max(usable or [0], key=lambda i: _promise(table, i, headings[i], known))
    start = int(table.headed or _is_header(table, column, known))
    table.headed = bool(start)
    if start:
        table.drop_repeated_headers()
    _drop_notes(table, column, known)
    width = len(first) if any(map(headers.sounds_like_header, first)) else table.width
    for i, row in enumerate(table.rows):
        if len(row) > width or (len(row) < width and table.spaced):
            raise InputError(
                f"{table.place(i)} of the node table has {len(row)} cells where {width} are "
                "expected. Put quotes around a value that holds the separator."
            )
    first += ("",) * (width - len(first))
    column = column if key else _check_rivals(table, column, known)
    ids = [name if name in known else plain_whole(name) for name in table.column(column, start)]
    if "" in ids:
        raise InputError(
            f"{table.place(ids.index('') + start)} of the node table names no node. "
            "Complete or remove it."
        )
    if width > 1:
        table.assumptions.append(f"The names are in {table.titles([column])}.")
    titles = first if start else [f"column{i + 1}" for i in range(width)]
    others = [i for i in range(width) if i != column and titles[i]]
    if len({titles[i] for i in others}) < len(others):
        raise InputError(f"The node table repeats a header: {some(titles)}. Rename one column.")
    return ids, {titles[i]: table.column(i, start) for i in others}


def _promise(table: Table, index: int, title: str, known: set[str]) -> tuple[Any, ...]:
    """The column of names holds the most nodes. Ties go to a fitting header, then to the left."""
    key = headers.key(title)
    rank = headers.NODE_IDS[::-1].index(key) if key in headers.NODE_IDS else -1
    # Row numbers may cover numbered nodes by chance, so a column called "id" comes first.
    found = len(known.intersection(map(plain_whole, table.column(index))))
    return key in ("id", "nodeid") and 2 * found > len(known), found, rank, bool(title)


def _check_rivals(table: Table, best: int, known: set[str]) -> int:
    """Row numbers match numbered nodes as well as the true names do, but in another order."""
    start, header = int(table.headed), table.rows[0]
    columns = [Column(table.column(i, start)) for i in range(len(header))]
    matched = columns[best].values & known
    rivals = [
        i
        for i, column in enumerate(columns)
        if i == best
        or (
            column.kind == columns[best].kind
            and column.is_distinct
            and list(column.names) != list(columns[best].names)
            and 4 * len(column.values & matched) >= 3 * len(matched) > 0
        )
    ]
    titles = {i: headers.key(header[i]) if start else "?" for i in rivals}
    counters = [i for i in rivals if columns[i].is_counter]
    others = [i for i in rivals if i not in counters]
    if len(others) == 1:
        is_named = start and headers.sounds_like_header(header[others[0]])
        # A counter that is headed as the names might be them, in their usual order.
        if all(
            titles[i] in headers.ROW_LABELS | {"index"}
            or (is_named and not headers.sounds_like_header(titles[i]))
            for i in counters
        ):
            return others[0]
    if len(rivals) == 1 or (titles[best] in ("id", "nodeid") and best not in counters):
        return best
    raise Question(
        f"The node table's names could be in any of {table.titles(rivals)}.",
        {
            f"names in {table.titles([i])}": {"node_column": table.choice([i])["columns"]}
            for i in (*others, *counters)
        },
    )


def _is_header(table: Table, column: int, known: set[str]) -> bool:
    first, names = table.rows[0], table.column(column, 1)
    cell = plain_whole(table.column(column, 0, 1)[0])
    if cell in known and cell not in names:
        return False
    if not cell or cell in known or headers.sounds_like_header(cell):
        return not headers.looks_like(cell, names) or not cell
    if any(map(table.heads_numbers, range(len(first)))):
        return True
    repeated = any(title and title in table.column(i, 1) for i, title in enumerate(first))
    if repeated or is_number(cell) or headers.looks_like(cell, names):
        return False
    if len(first) == 1:
        raise InputError(
            f"The node table starts with {cell!r}, which could be a header or a node without "
            "edges. Make its first line the header 'id'."
        )
    return True


def _drop_notes(table: Table, column: int, known: set[str]) -> None:
    """A node without edges may well lack a value or have a long name, so that proves nothing."""
    for at_end in (True, False):
        start = int(table.headed)
        signs = odd_lines(table, start, at_end, known, column)
        first = len(table.rows) - len(signs) if at_end else start
        notes = []
        for row, found in enumerate(signs, first):
            strong = set(found) - {"shape", "form"}
            if strong - {"sum"} and len(found) > 1:
                notes.append(row)
            elif strong or (len(found) > 1 and sum(map(bool, table.rows[row])) == 1):
                raise InputError(
                    f"{table.place(row)} of the node table, {some(table.rows[row])}, looks like a "
                    "total or a note. Remove it, or move it among the others if it is a node."
                )
        if notes:
            table.drop_notes(notes)


def possible_nodes(table: Table) -> set[str]:
    """Every cell that may name a node: an edge list's row that has one of them is no header."""
    cells = {plain_whole(cell) for row in table.rows[1:] for cell in row}
    return (cells | {c for c in table.rows[0][:1] if not headers.sounds_like_header(c)}) - {""}


def has_sides(table: Table | None) -> bool:
    """Whether the table says on which side each node is, and so can be relied on for that."""
    if table is None:
        return False
    columns = {title: table.column(i, 1) for i, title in enumerate(table.rows[0])}
    distinct = any(len(set(cells)) == len(cells) for cells in list(columns.values())[:1])
    return distinct and side_attribute(columns, asked=True) is not None
