"""Tables with one pair of nodes a row: edge lists, probabilities and forecasts."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from gofreport.arrays import Floats
from gofreport.errors import InputError
from gofreport.readers import headers
from gofreport.readers.cells import BLANK, all_values, doubtful_comma, is_number, numbers, visible
from gofreport.readers.draft import Draft, Hints, from_pairs, numbered, some
from gofreport.readers.table import Row, Table

_TITLE_ROWS = 20


@dataclass
class Listing:
    table: Table
    header: Row | None
    ends: tuple[int, int]
    value_column: int | None = None  # where the user named one

    @property
    def start(self) -> int:
        return int(self.header is not None)

    def column(self, index: int) -> list[str]:
        return self.table.column(index, self.start)

    def place(self, row: int) -> str:
        return self.table.place(row + self.start)

    def values(self, index: int) -> Floats:
        return numbers(self.column(index), self.place)

    def other_columns(self) -> list[int]:
        width = len(self.header) if self.header else self.table.width
        return [i for i in range(width) if i not in self.ends]

    def named(self, words: Collection[str]) -> list[int]:
        header = self.header
        return [i for i in self.other_columns() if header and headers.key(header[i]) in words]

    def numeric_columns(self) -> list[int]:
        """The other columns that hold numbers, apart from row numbers, dates and the like."""
        skipped = self.named(headers.BOOKKEEPING)
        columns = ((i, self.column(i)) for i in self.other_columns() if i not in skipped)
        return [i for i, cells in columns if any(cells) and all_values(cells)]

    def draft(self, kind: str) -> Draft:
        ends = [self.column(index) for index in self.ends]
        for names in ends:
            if "" in names:
                raise InputError(
                    f"{self.place(names.index(''))} does not name two nodes. Complete or remove "
                    "it; nodes without edges go in a node table (--nodes)."
                )
        if ends[0] and headers.is_summary(ends[0][-1]) and is_number(ends[1][-1]):
            raise InputError(f"{self.table.place(-1)} looks like a total. Remove it.")
        draft = from_pairs(f"{kind} ({self.table.format})", *ends)
        draft.assumptions = self.table.assumptions
        seen: dict[str, str] = {}
        for name in draft.names:
            if (twin := seen.setdefault(visible(name), name)) != name:
                raise InputError(
                    f"The names {twin!a} and {name!a} look the same but are stored differently. "
                    "Spell each node one way."
                )
        return draft


def header_row(table: Table, columns: Sequence[str] | None = None) -> int | None:
    """The first row that has the columns asked for, or else a source and a target."""
    wanted = {headers.key(name) or name for name in columns or ()}
    width, below_data = table.width, False
    for i, row in enumerate(table.rows[:_TITLE_ROWS]):
        if columns:
            if wanted <= {headers.key(cell) or cell for cell in row}:
                return i
        elif len(row) >= width - 1 and (ends := headers.end_columns(row)):
            # Such words can be nodes too: "start" may well link to "end".
            words = {row[end] for end in ends}
            usual = set(map(headers.key, words)) in ({"source", "target"}, {"from", "to"})
            if usual and not below_data:
                return i
            recur = any(other != row and not words.isdisjoint(other) for other in table.rows)
            if not recur and (usual or not below_data):
                return i
        below_data |= sum(map(bool, row)) == width
    return None


def listing(table: Table, hints: Hints) -> Listing:
    columns = hints.columns
    by_number = bool(columns) and all(re.fullmatch("[1-9][0-9]{0,5}", c) for c in columns or ())
    found = header_row(table, None if by_number else columns)
    table.skip(found or 0)
    counted = table.column(0, 1)[:3] == ["1", "2", "3"] and not any(map(is_number, table.rows[0]))
    if found is not None or counted or all(map(headers.sounds_like_header, table.rows[0])):
        table.name_row_labels()
    first = table.rows[0]
    if columns and by_number:
        chosen = [int(column) - 1 for column in columns]
    elif columns:
        chosen = [_column_named(first, column) for column in columns]
    else:
        chosen = list(_end_columns(first, named=found is not None))
    if max(chosen) >= max(len(first), table.width):
        raise InputError(
            f"There is no column {max(chosen) + 1}: the first row is {some(first)}. An edge list "
            "has a source and a target column, separated by commas, semicolons, tabs or spaces."
        )
    ends = chosen[0], chosen[1]
    headed = table.headed or found is not None or _starts_with_header(table, ends, hints)
    result = Listing(table, first if headed else None, ends, *chosen[2:])
    _check_rows(result, lenient=bool(columns) and not headed)
    return result


def _end_columns(first: Row, named: bool) -> tuple[int, int]:
    if ends := (headers.end_columns(first) if named else headers.twin_columns(first)):
        return ends
    if len(first) > 2 and headers.key(first[0]) in ("", "unnamed0"):
        return 1, 2  # after the row numbers of R or pandas
    if len(first) > 2 and headers.key(first[0]) in headers.BOOKKEEPING:
        raise InputError(
            f"It is not clear which of the columns {some(first)} hold the nodes. Give --columns "
            "SOURCE,TARGET, or head them source and target."
        )
    return 0, 1


def _column_named(header: Row, name: str) -> int:
    index = header.index(name) if name in header else headers.find(header, {headers.key(name)})
    if index is None:
        raise InputError(f"There is no column {name!r}. Give --columns from these: {some(header)}.")
    return index


def _starts_with_header(table: Table, ends: tuple[int, int], hints: Hints) -> bool:
    """For a first row whose words are not the usual ones."""
    first = table.rows[0]
    cells = [first[i] if i < len(first) else "" for i in ends]
    if not first[0]:
        return True
    if any(cell in hints.known for cell in cells):
        return False
    names = {*table.column(ends[0], 1), *table.column(ends[1], 1)}
    recur = any(cell in names for cell in cells)
    for i, cell in enumerate(first):
        if i not in ends and table.heads_numbers(i):
            return not recur or headers.key(cell) in headers.WEIGHTS | headers.PROBABILITIES
    if recur or any(map(is_number, cells)):
        return False
    if names and all(map(is_number, names)):
        return True
    letters = "".join(cells).lower() if names else ""
    if any(headers.looks_like(cell, names) for cell in cells):
        return bool(hints.known) and letters in ("uv", "ij")
    if letters in ("uv", "ij", "ab", "xy", "v1v2") or all(map(headers.sounds_like_header, cells)):
        return True
    # Where the nodes are those of another network, a header is reported as two unknown nodes.
    if len(table.rows) > 4 and not hints.columns and not hints.shapes:
        raise InputError(
            f"The first row, {some(cells)}, could be a header or an edge. For a header, give "
            f"--columns with those names; for an edge, give --columns {ends[0] + 1},{ends[1] + 1}."
        )
    return False


def _check_rows(rows: Listing, lenient: bool) -> None:
    """A row of another length means that a name was cut in two, or that this is no edge list."""
    table = rows.table
    width = len(rows.header) if rows.header else table.width
    may_be_short = rows.header is not None and not table.spaced
    for i, row in enumerate(table.rows):
        if len(row) != width and not lenient and (len(row) > width or not may_be_short):
            raise InputError(
                f"{table.place(i)} has {len(row)} cells where {width} are expected: {some(row)}. "
                "Give one pair a row, and put quotes around a name or number that holds the "
                "separator."
            )
    if rows.header:
        table.drop_repeated_headers()


def edge_list(table: Table, hints: Hints) -> Draft:
    rows = listing(table, hints)
    draft = rows.draft("edge list")
    if not rows.header:
        draft.assumptions.append("The edge list has no header: its first row is an edge.")
    elif not hints.columns and not headers.end_columns(rows.header):
        draft.assumptions.append(
            f"The first row is a header, and columns {rows.ends[0] + 1} and {rows.ends[1] + 1} "
            "hold the source and the target."
        )
    column = rows.value_column if hints.columns else _weight_column(rows, draft)
    if column is not None:
        draft.weights = _weights(rows, column, draft, hints)
    for index in rows.named({"type"}):  # as Gephi writes it
        types = [cell.lower() for cell in rows.column(index)]
        if set(types) <= {"directed", "undirected", "mutual"}:
            draft.state_directions([kind == "directed" for kind in types])
    _apply_comments(draft, table.comments)
    return draft


def _weight_column(rows: Listing, draft: Draft) -> int | None:
    if named := rows.named({"weight"}):
        return named[0]
    numeric = rows.numeric_columns()
    if rows.header is None:
        third = rows.column(2)
        if 2 not in numeric and 2 * sum(map(is_number, third[:200])) <= len(third[:200]):
            return None
        draft.assumptions.append("The third column holds weights.")
        return 2
    for index in rows.named(headers.WEIGHTS):
        if index in numeric:
            draft.assumptions.append(f"Column {index + 1} holds weights.")
            return index
    for index in numeric:
        if (rows.values(index) <= 0).any():
            ends = ",".join(rows.header[i] or str(i + 1) for i in rows.ends)
            raise InputError(
                f"The column {rows.header[index]!r} has zeros or negative numbers, so some rows "
                f"may be no edges. Give --columns '{ends},{rows.header[index]}' if it holds "
                f"weights, or --columns '{ends}' if every row is an edge."
            )
    return None


def _weights(rows: Listing, column: int, draft: Draft, hints: Hints) -> Floats:
    cells, weights = rows.column(column), rows.values(column)
    if hints.min_weight is not None and (doubtful := doubtful_comma(cells)):
        raise InputError(
            f"{rows.place(cells.index(doubtful))} has the weight {doubtful}, whose comma could "
            "mark decimals or thousands. Write it without the comma."
        )
    # In a list that has non-edges too, a blank is an unknown outcome; otherwise the row is an edge.
    blank = [i for i in np.flatnonzero(np.isnan(weights)) if cells[i] in BLANK]
    if blank and not (weights == 0).any():
        weights[blank] = 1
        draft.assumptions.append(f"Rows with a blank weight are edges of weight 1: {len(blank):,}.")
    if unknown := int(np.isnan(weights).sum()):
        draft.assumptions.append(f"Rows with an unknown weight are missing pairs: {unknown:,}.")
    return weights


def _apply_comments(draft: Draft, comments: Sequence[str]) -> None:
    """What the opening comments of SNAP and KONECT files declare."""
    text = "\n".join(comment.strip()[:200] for comment in comments[:5]).lower()
    if snap := re.search(r"^# *(un)?directed\b", text, re.MULTILINE):
        draft.format = "SNAP edge list"
        arcs = set(zip(draft.tails.tolist(), draft.heads.tolist(), strict=True))
        # SNAP heads its undirected networks "Directed graph" too, and lists each edge both ways.
        if snap[1] or any((head, tail) not in arcs for tail, head in arcs):
            draft.directed = not snap[1]
    konect = re.match(r"% *(sym|asym|bip)\b.*(?:\n% *\d+ +(\d{1,18}) +(\d{1,18})$)?", text, re.M)
    if not konect:
        return
    draft.format, draft.directed = "KONECT", konect[1] == "asym"
    if konect[1] == "bip":
        split_sides(draft)
    if konect[2]:
        first = numbered(int(konect[2]), 1)
        second = numbered(int(konect[3]), 1) if konect[1] == "bip" else []
        index = {(True, name): i for i, name in enumerate(first)}
        index |= {(False, name): i for i, name in enumerate(second, len(first))}
        sides = [True] * len(draft.names) if draft.is_row is None else draft.is_row.tolist()
        places = [index.get(node, -1) for node in zip(sides, draft.names, strict=True)]
        if -1 not in places:
            draft.renumber(np.array(places, np.int64))
            draft.names, draft.node_order = first + second, "the nodes' numbers"
            if draft.is_row is not None:
                draft.is_row = np.arange(len(draft.names)) < len(first)


def split_sides(draft: Draft) -> None:
    """Make an edge list's sources one side and its targets the other, even if names are shared."""
    rows, draft.tails = np.unique(draft.tails, return_inverse=True)
    columns, heads = np.unique(draft.heads, return_inverse=True)
    draft.heads = heads + len(rows)
    draft.names = [draft.names[i] for i in (*rows, *columns)]
    draft.is_row = np.arange(len(draft.names)) < len(rows)
