"""Tables as text for a page, and as CSV."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from gofreport.report.wording import number, printable
from gofreport.results import Cell, Table

Entry: TypeAlias = Cell | str | float | None

_LONGEST_WORD, _NAMES = 24, 12  # letters


def table(
    name: str, title: str, columns: list[str], rows: Iterable[Sequence[Entry]], caption: str = ""
) -> Table:
    cells = [[_cell(entry) for entry in row] for row in rows]
    return Table(name=name, title=title, caption=caption, columns=columns, rows=cells)


def reasons(table: Table) -> dict[str, str]:
    """A footnote mark for each reason, so that cells stay narrow."""
    found = dict.fromkeys(cell.reason for row in table.rows for cell in row if cell.reason)
    return {reason: chr(ord("a") + at % 26) * (at // 26 + 1) for at, reason in enumerate(found)}


def numeric_columns(table: Table) -> list[bool]:
    return [
        any(row[at].value is not None for row in table.rows) for at in range(len(table.columns))
    ]


def cell_text(cell: Cell) -> str:
    value, error = cell.value, cell.standard_error
    if value is None:
        return "–" if cell.text is None else cell.text
    text = number(value, 4 if abs(value) >= 100 else 3)
    if 1e-7 < 1 - value < 1e-3:  # an accuracy of 0.9998 is not 1.00
        text = number(value, -math.floor(math.log10(1 - value)))
    if max(abs(value), error or math.inf) < 1e-12:  # equal but for rounding
        text = number(0)
    elif error and 1e-9 * abs(value) < error < math.inf:
        # To the second figure of the error, beyond which the digits mean nothing.
        places = min(10, max(0, 1 - math.floor(math.log10(abs(error)))))
        text = f"{round(value, places) + 0:,.{places}f} ± {error:,.{places}f}".replace("-", "−")
    # A mark goes in front, so that a column's digits still line up.
    return f"* {text}" if cell.text == "*" else f"{text} {cell.text or ''}".strip()


def pieces(text: str) -> list[str]:
    """Parted where a name such as a spec may wrap, though it has no space there."""
    marked = re.sub(r"[:,+](?=[^\d\s])", "\\g<0>\0", text.replace("\0", ""))
    return re.sub(rf"[^\s\0]{{{_LONGEST_WORD}}}(?=[^\s\0]{{4}})", "\\g<0>\0", marked).split("\0")


def least_widths(table: Table) -> list[int]:
    """Each column's letters, where only text and headings wrap, and those only between words."""

    def longest(text: str) -> int:
        return max(map(len, " ".join(pieces(text)).split()), default=0)

    def own(cell: Cell) -> int:
        text = cell_text(cell)
        return longest(text) if cell.value is None else len(text)

    return [
        2 + max([longest(heading), _NAMES * (at == 0), *(own(row[at]) for row in table.rows)])
        for at, heading in enumerate(table.columns)
    ]


def within(table: Table, letters: int) -> list[Table]:
    """A table too wide for a line becomes several, which each repeat what names the rows."""
    names = 1 + (len({row[0] for row in table.rows}) < len(table.rows))
    widths = least_widths(table)
    rest, room = len(widths) - names, letters - sum(widths[:names])
    for parts in range(1, rest + 1):
        step = -(-rest // parts)
        cuts = [slice(at, at + step) for at in range(names, len(widths), step)]
        if step == 1 or all(sum(widths[cut]) <= room for cut in cuts):
            return [
                replace(
                    table,
                    title=table.title + ", continued" * bool(at),
                    caption=table.caption * (not at),
                    columns=table.columns[:names] + table.columns[cut],
                    rows=[row[:names] + row[cut] for row in table.rows],
                )
                for at, cut in enumerate(cuts)
            ]
    return [table]


def as_csv(table: Table) -> str:
    """Numbers in full, with standard errors and reasons in columns of their own."""
    columns: list[list[str | float | None]] = []
    for at, heading in enumerate(table.columns):
        cells = [row[at] for row in table.rows]
        columns.append([heading, *(c.text if c.value is None else c.value for c in cells)])
        extras: dict[str, list[str | float | None]] = {
            "standard error": [cell.standard_error for cell in cells],
            "note": [c.reason or (None if c.value is None else c.text) for c in cells],
        }
        columns += [
            [f"{heading}: {kind}", *values]
            for kind, values in extras.items()
            if any(value is not None for value in values)
        ]
    sheet = io.StringIO()
    csv.writer(sheet).writerows(map(_without_formula, row) for row in zip(*columns, strict=True))
    return sheet.getvalue()


def _cell(entry: Entry) -> Cell:
    if isinstance(entry, Cell):
        return entry
    return Cell(text=entry) if isinstance(entry, str) else Cell(value=entry)


def _without_formula(value: str | float | None) -> str:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return "" if value is None else f"{value:.12g}"
    return printable(f"'{value}" if re.match(r"\s*[=+\-@]", value) else value)
