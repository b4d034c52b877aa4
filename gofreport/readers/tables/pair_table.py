"""Tables with one pair of nodes a row: edge lists, probabilities and forecasts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.core.errors import InputError
from gofreport.readers.cells import all_values, numbers, visible
from gofreport.readers.questions import Options, Question
from gofreport.readers.raw_graph import Hints, RawGraph, from_pairs, some
from gofreport.readers.tables import headers
from gofreport.readers.tables.columns import Column, overlap
from gofreport.readers.tables.node_columns import likely_pairs
from gofreport.readers.tables.outer_lines import settle_first_lines
from gofreport.readers.tables.table import Row, Table

_MOST_COLUMNS = 200


@dataclass
class PairTable:
    table: Table
    hints: Hints
    ends: tuple[int, int] = (0, 1)
    value_column: int | None = None  # where the user named one
    split_column: int | None = None  # which has no other job
    _profiles: dict[int, Column] = field(default_factory=dict)

    @property
    def header(self) -> Row | None:
        return self.table.rows[0] if self.table.headed else None

    @property
    def start(self) -> int:
        return int(self.table.headed)

    @property
    def width(self) -> int:
        return len(self.header) if self.header else self.table.width

    def profile(self, index: int) -> Column:
        if index not in self._profiles:
            self._profiles[index] = Column(self.table.column(index, self.start))
        return self._profiles[index]

    def column(self, index: int) -> Sequence[str]:
        return self.profile(index).cells

    def place(self, row: int) -> str:
        return self.table.place(row + self.start)

    def values(self, index: int) -> Floats:
        return numbers(self.column(index), self.place)

    def other_columns(self) -> list[int]:
        return [i for i in range(self.width) if i not in (*self.ends, self.split_column)]

    def named(self, words: Collection[str]) -> list[int]:
        header = self.header
        return [i for i in self.other_columns() if header and headers.key(header[i]) in words]

    def numeric_columns(self) -> list[int]:
        """The other columns that hold numbers, apart from row numbers, dates and the like."""
        skipped = self.named(headers.BOOKKEEPING)
        columns = ((i, self.column(i)) for i in self.other_columns() if i not in skipped)
        return [i for i, cells in columns if any(cells) and all_values(cells)]

    def titles(self, *indexes: int) -> str:
        return self.table.titles(indexes)

    def choice(self, *indexes: int) -> Options:
        return self.table.choice(indexes)

    def relation(self, index: int, value: str) -> str:
        """What picks the rows that have this value in this column."""
        title = self.choice(index)["columns"]
        return f"{index + 1 if '=' in title else title}={value}"

    def answers(self, index: int) -> dict[str, Options]:
        """A choice for each value of a column that could say which rows are ties."""
        return {
            f"only {level!r} in {self.titles(index)} is a tie": {
                "relation": self.relation(index, level)
            }
            for level in sorted(self.profile(index).levels or ())
        }

    def raw_graph(self, kind: str) -> RawGraph:
        ends = [self.column(index) for index in self.ends]
        for names in ends:
            if "" in names and "NA" not in (self.hints.missing or ()):
                raise Question(
                    f"{self.place(names.index(''))} does not name two nodes.",
                    {"such rows name nodes without edges": {"missing": ["NA"]}},
                    "Complete or remove it.",
                )
        raw = from_pairs(f"{kind} ({self.table.format})", *ends)
        raw.assumptions = self.table.assumptions
        if self.split_column is not None:
            raw.table_rows = np.arange(len(raw.tails))
        raw.spell_numbers_alike(self.hints.known if self.hints.shapes else ())
        seen: dict[str, str] = {}
        for name in raw.names:
            if (twin := seen.setdefault(name if name.isdecimal() else visible(name), name)) != name:
                raise InputError(
                    f"The names {twin!a} and {name!a} look the same but are stored differently. "
                    "Spell each node one way."
                )
        return raw


def pair_table(table: Table, hints: Hints) -> PairTable:
    settle_first_lines(table, hints)
    rows = PairTable(table, hints)
    chosen = table.columns_named(hints.columns) if hints.columns else [0, 1]
    if hints.split_by:
        rows.split_column = split_column(table, hints.split_by)
        if hints.columns and rows.split_column in chosen:
            raise InputError("--split-by names one of the --columns. Name another.")
    if max(chosen) >= max(len(table.rows[0]), table.width):
        raise InputError(
            f"There is no column {max(chosen) + 1}: the first row is {some(table.rows[0])}. An "
            "edge list has a source and a target column, separated by commas, semicolons, tabs or "
            "spaces."
        )
    if table.headed or not (hints.columns or table.konect):
        _check_lengths(rows)
    if hints.columns:
        rows.ends, rows.value_column = (chosen[0], chosen[1]), next(iter(chosen[2:]), None)
    elif not table.konect:
        rows.ends = _ends(rows)
    return rows


def split_column(table: Table, name: str) -> int:
    (index,) = table.columns_named([name])
    if index >= max(len(table.rows[0]), table.width):
        raise InputError(f"There is no column {name}: the first row is {some(table.rows[0])}.")
    table.headed |= not name.isdecimal()
    return index


def _ends(rows: PairTable) -> tuple[int, int]:
    columns = [rows.profile(i) for i in range(min(max(rows.width, 2), _MOST_COLUMNS))]
    header, known = rows.header, rows.hints.known
    if rows.hints.shapes:
        # The nodes are known, so the columns that name them are plain to see.
        first = int(bool(header) and headers.key(rows.table.rows[0][0]) in headers.ROW_LABELS)
        named = header and (headers.end_columns(header) or headers.twin_columns(header))
        proposed = named or ((1, 2) if first and len(columns) > 2 else (0, 1))
        if all(name in known for i in proposed for name in columns[i].names[:_MOST_COLUMNS]):
            return proposed
    usable = [i for i in range(len(columns)) if i != rows.split_column]
    if len(usable) < 2:
        raise InputError("Beside the --split-by column, the table needs a source and a target.")
    titles = header and [header[i] if header[i:] else "" for i in usable]
    pairs = [(usable[a], usable[b]) for a, b in likely_pairs([columns[i] for i in usable], titles)]
    if len(pairs) > 1:
        choices = {}
        for pair in pairs:
            meaning = f"nodes in {rows.titles(*pair)}"
            values = [i for i in rows.named(headers.WEIGHTS) if i not in pair]
            values += [i for i in range(max(pair) + 1, len(columns)) if columns[i].is_numeric]
            values += [i for i, column in enumerate(columns) if column.flag and i not in pair]
            for i in (i for i in dict.fromkeys(values) if i != rows.split_column):
                if columns[i].flag or min(columns[i].numbers, default=1) <= 0:
                    choices[f"{meaning}, ties in {rows.titles(i)}"] = rows.choice(*pair, i)
            choices[meaning] = rows.choice(*pair)
        for i, column in enumerate(columns):
            if i in usable and i not in pairs[0] and column.could_be_answers and not column.flag:
                for meaning, choice in rows.answers(i).items():
                    meaning = f"nodes in {rows.titles(*pairs[0])}, and {meaning}"
                    choices[meaning] = rows.choice(*pairs[0]) | choice
        raise Question(
            "It is not clear which columns hold the nodes.",
            choices,
            "Head them source and target, and remove the other.",
        )
    _check_measures(rows, pairs[0])
    return pairs[0]


def _check_measures(rows: PairTable, ends: tuple[int, int]) -> None:
    """The best pair of columns may still be a poor one."""
    header, (first, second) = rows.header, map(rows.profile, ends)
    if rows.hints.shapes or rows.hints.bipartite or (header and headers.end_columns(header)):
        return
    if header and len(first.cells) > 9 and first.is_distinct:
        named = {b for a, b in zip(first.names, second.names, strict=True) if a != b}
        is_keyed = headers.key(header[ends[0]]) in headers.NODE_IDS or second.is_distinct
        if is_keyed and named.isdisjoint(first.values):
            raise Question(
                f"Each name in {rows.titles(ends[0])} has one row, and no other row names it. "
                "If this is a node table, give it with --nodes, beside the edges.",
                {"it is an edge list": rows.choice(*ends)},
            )
    odd = [i for i in ends if rows.profile(i).is_time or rows.profile(i).kind == "fraction"]
    if len(odd) == 1 and len(first.cells) > 3 and not overlap(first, second):
        raise Question(
            f"The values in {rows.titles(*odd)} seem to be times or measurements, and no nodes. "
            "Check that the table has a source and a target column.",
            {"they are nodes": rows.choice(*ends)},
        )


def _check_lengths(rows: PairTable) -> None:
    """A row of another length means that a name was cut in two, or that this is no edge list."""
    table, width = rows.table, rows.width
    may_be_short = table.headed and not table.spaced
    if set(map(len, table.rows)) == {width}:
        return
    for i, row in enumerate(table.rows):
        if len(row) > width or (len(row) < width and not may_be_short):
            nodes = Column([cell.removesuffix(":") for cell in table.column(0, rows.start)])
            named = {cell for other in table.rows for cell in other[1:]}
            lists = nodes.is_distinct and (4 * len(named & nodes.values) >= len(named))
            raise Question(
                f"{table.place(i)} has {len(row)} cells where {width} are expected: {some(row)}. "
                "Give one pair a row, and put quotes around a name or number that holds the "
                "separator.",
                {"each row is a node and its neighbours": {"layout": "adjacency"}} if lists else {},
            )
