"""A sheet of an .xlsx workbook, as a table."""

import datetime
import io
import re
import unicodedata
import warnings
from typing import Any

from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_CELLS, check_limit
from gofreport.readers.cells import as_text
from gofreport.readers.questions import Relation
from gofreport.readers.tables.table import Table, trimmed
from gofreport.readers.unpack import damaged

_SHEET_ROWS = 1_048_576  # the most that Excel allows


def workbook_table(data: bytes, title: str, relation: Relation) -> Table:
    """The only table, or the one on the sheet that is chosen or whose name matches `title`."""
    with damaged(".xlsx workbook"), warnings.catch_warnings(action="ignore"):
        sheets = [s for s in _book(data, values=True).worksheets if s.sheet_state == "visible"]
        wanted = [sheet for sheet in sheets if re.search(title, sheet.title, re.IGNORECASE)]
        wanted = sheets if relation.is_open or not wanted else wanted
        tables = {sheet.title: _sheet_table(sheet) for sheet in wanted}
        filled = [name for name, (table, _) in tables.items() if table.rows]
        names = [name for name in filled if tables[name][0].width > 1] or filled
        if not names:
            return Table("xlsx", [], [])

        def read(index: int) -> Table:
            name = names[index]
            table, valueless = tables[name]
            if valueless:
                _check_formulas(_book(data, values=False)[name], valueless)
            return table

        table = relation.take(names, "sheets with tables", read)
    if len(sheets) > 1 and len(names) == 1 and not relation.taken:
        table.assumptions.append(f"The table is on the sheet {names[0]!r}.")
    return table


def _book(data: bytes, values: bool) -> Any:
    import openpyxl

    return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values)


def _sheet_table(sheet: Any) -> tuple[Table, set[str]]:
    """Also the cells that are stored, but without a value."""
    sheet.reset_dimensions()  # the declared size is often wrong
    rows, lines, count, valueless = [], [], 0, set()
    for line, cells in enumerate(sheet.iter_rows(), 1):
        count += len(cells)
        check_limit(line, _SHEET_ROWS, "rows in a sheet")
        check_limit(count, MAX_CELLS, "cells")
        row = tuple(_text(cell.value) for cell in cells)
        # A formula that gave empty text is saved with the type "str".
        valueless |= {
            cell.coordinate
            for cell in cells
            if cell.value is None and cell.data_type != "str" and hasattr(cell, "coordinate")
        }
        if any(row):
            rows.append(row)
            lines.append(line)
    width = max(map(len, rows), default=0)
    check_limit(width * len(rows), MAX_CELLS, "cells")
    padded = [row + ("",) * (width - len(row)) for row in rows]
    return trimmed(Table("xlsx", padded, lines)), valueless


def _check_formulas(sheet: Any, valueless: set[str]) -> None:
    sheet.reset_dimensions()
    for cells in sheet.iter_rows():
        for cell in cells:
            if cell.data_type == "f" and cell.coordinate in valueless:
                raise InputError(
                    f"Cell {cell.coordinate} holds a formula whose value was never saved. Open "
                    "the workbook in a spreadsheet program, and save it again."
                )


def _text(value: Any) -> str:
    text = unicodedata.normalize("NFC", as_text(value).strip())
    return text.removesuffix(" 00:00:00") if isinstance(value, datetime.datetime) else text
