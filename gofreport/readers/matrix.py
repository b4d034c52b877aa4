"""Adjacency, incidence and probability matrices, with or without labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from gofreport.errors import InputError
from gofreport.limits import MAX_NODES, check_limit
from gofreport.readers.cells import BLANK, all_values, is_number, numbers
from gofreport.readers.draft import Draft, Hints, index_of, numbered, some
from gofreport.readers.table import Table


@dataclass
class Matrix:
    format: str
    values: Any  # a numpy array with NaN for unknown cells, or a scipy sparse one
    row_names: Sequence[str] | None = None
    column_names: Sequence[str] | None = None
    first_number: int = 0  # the name of the first node where there are no labels
    assumptions: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.values.ndim != 2:
            raise InputError(f"A matrix has two dimensions, not {self.values.ndim}. Give just one.")
        check_limit(max(self.values.shape), MAX_NODES, "nodes")
        if self.values.dtype.kind not in "biuf":
            try:
                self.values = self.values.astype(float, casting="unsafe" if self._loose else "safe")
            except (TypeError, ValueError):
                raise InputError("The matrix holds other things than real numbers.") from None

    @property
    def _loose(self) -> bool:
        return self.values.dtype.kind in "OU"

    def draft(self, bipartite: bool | None) -> Draft:
        """The cells that are not zero."""
        height, width = self.values.shape
        if sparse.issparse(self.values):
            cells = sparse.coo_array(self.values.astype(float))
            cells.sum_duplicates()
            cells.eliminate_zeros()
            tails, heads, weights = cells.row, cells.col, cells.data
        else:
            tails, heads = np.divmod(np.flatnonzero(self.values != 0), max(width, 1))
            weights = self.values[tails, heads].astype(float)
        draft = Draft(self.format, [], tails, heads, weights, is_matrix=True)
        draft.node_order, draft.assumptions = "the matrix", list(self.assumptions)
        rows, columns = self.row_names, self.column_names
        draft.named = rows is not None or columns is not None
        if bipartite or self._has_two_sides():
            if bipartite is False:
                raise InputError(
                    f"The matrix has {height} rows and {width} columns, which are not the same "
                    "nodes. Make them the same, or give --bipartite if they are two sets of nodes."
                )
            numbers = numbered(height + width, self.first_number)
            draft.names = [*(rows or numbers[:height]), *(columns or numbers[height:])]
            draft.heads = draft.heads + height
            draft.is_row = np.arange(height + width) < height
            if not bipartite:
                draft.assumptions.append(
                    "Read as bipartite, since the rows and the columns are different nodes."
                )
        else:
            draft.names = rows or columns or numbered(height, self.first_number)
            if rows and columns:
                index = index_of(rows)
                if index_of(columns).keys() == index.keys():
                    draft.heads = np.array([index[name] for name in columns])[draft.heads]
        return draft

    def _has_two_sides(self) -> bool:
        height, width = self.values.shape
        rows, columns = self.row_names, self.column_names
        if not rows or not columns:
            return height != width
        if set(rows) == set(columns):
            return False
        if height == width and all(map(_is_mangled, rows, columns, range(height))):
            return False
        shared = set(rows) & set(columns)
        counted = height != width and all(map(is_number, shared)) and abs(height - width) > 1
        if 2 * len(shared) >= min(height, width) and not counted:
            raise InputError(
                "The rows and the columns share names, but these are in only one of them: "
                f"{some(sorted(set(rows) ^ set(columns)))}. Make them the same nodes, or give "
                "--bipartite if they are two sets of nodes."
            )
        return True


def _is_mangled(row: str, column: str, position: int) -> bool:
    """Whether the column's name is the row's as R or a spreadsheet rewrites it."""
    plain_row, plain_column = (re.sub(r"[\W_]+", "", name.casefold()) for name in (row, column))
    numbered_by_r = column == f"V{position + 1}" and row == str(position + 1)
    return numbered_by_r or plain_column in (plain_row, f"x{plain_row}")


def _are_labels(cells: Sequence[str]) -> bool:
    return all(cells) and len(set(cells)) == len(cells)


def margins(table: Table) -> tuple[bool, bool]:
    """Whether the first row, and whether the first column, holds labels."""
    first, side = table.rows[0], table.column(0, 1)
    height, width = len(table.rows), table.width
    if len(first) == width - 1 and height > 1:
        return True, True
    if _are_labels(first[1:]) and _are_labels(side) and side:
        corner_is_label = not is_number(first[0]) and (len(side) > 2 or not first[0])
        same_nodes = set(first[1:]) == set(side)
        if corner_is_label and same_nodes:
            return True, True
        if not first[0] and not _is_unit([*first[1:], *side]):
            return True, True
        if same_nodes and height > 3 and not _is_unit(side) and _is_unit(table.rows[1][1:]):
            return True, True
    top = table.headed or not all_values(first[1:])
    left = not all_values(side) or (not top and not all_values(first[:1]))
    if not top and not left:
        top = height == width + 1 and _are_labels(first) and not _is_unit(first)
        column = [first[0], *side]
        left = width == height + 1 and _are_labels(column) and not _is_unit(column)
    elif top and not left and side:
        body = [cell for row in table.rows[1:20] for cell in row[1:]]
        left = _are_labels(side) and not _is_unit(side) and _is_unit(body)
    return top, left


def _is_unit(cells: Sequence[str]) -> bool:
    """Whether the cells could all be ties or probabilities."""
    if not all_values(cells):
        return False
    values = numbers(list(set(cells)), str)
    return not ((values < 0) | (values > 1)).any()


def table_matrix(table: Table, blanks_are_unknown: bool = False) -> Matrix:
    top, left = margins(table)
    if top and left:
        table.name_row_labels()
    rows = table.rows[top:]
    width = len(table.rows[0]) if top else max(map(len, rows))
    triangular = [len(row) for row in rows] in (
        list(range(width - len(rows) + 1, width + 1)),
        list(range(width - len(rows), width)),
    )
    for i, row in enumerate(rows):
        if len(row) != width and not triangular:
            raise InputError(
                f"{table.place(i + top)} has {len(row)} cells where the matrix has {width}. "
                "Give every row the same length."
            )
    cells = [cell for row in rows for cell in (row + ("",) * (width - len(row)))[left:]]
    shape = len(rows), width - left
    row_names = table.column(0, top) if left else None
    column_names = table.rows[0][left:] if top else None
    if shape[0] == shape[1]:
        # People strike the diagonal out with all sorts of marks.
        for i in range(0, len(cells), shape[1] + 1):
            if cells[i] in ("x", "X", "*", "\\") and (not left or not top or _same(table)):
                cells[i] = ""

    def place(cell: int) -> str:
        return f"{table.place(cell // shape[1] + top)}, column {cell % shape[1] + left + 1},"

    if "" in (*(row_names or ()), *(column_names or ())):
        raise InputError("A row or column of the matrix has no label. Label it, or remove it.")
    values = numbers(cells, place).reshape(shape)
    matrix = Matrix(f"matrix ({table.format})", values, row_names, column_names, 1)
    matrix.assumptions = table.assumptions
    if _has_default_labels(matrix):
        matrix.row_names = matrix.column_names = None
    if not blanks_are_unknown and np.isnan(values).any():
        _fill_blanks(matrix, np.array([cell in BLANK for cell in cells]).reshape(shape))
    return matrix


def _same(table: Table) -> bool:
    return table.rows[0][-1] == table.rows[-1][0]


def _has_default_labels(matrix: Matrix) -> bool:
    """R writes V1, V2, … and 1, 2, … around a matrix that has no names."""
    height, width = matrix.values.shape
    columns = list(matrix.column_names or ()) == [f"V{i + 1}" for i in range(width)]
    return columns and matrix.row_names in (None, numbered(height, 1))


def _fill_blanks(matrix: Matrix, blank: Any) -> None:
    values = matrix.values
    square = len(values) == values.shape[1]
    off_diagonal = ~np.eye(len(values), dtype=bool) if square else np.ones_like(blank)
    if not blank[off_diagonal].any():
        return
    if not (values[off_diagonal] == 0).any():
        values[blank] = 0
        matrix.assumptions.append("Blank cells are non-edges, since the matrix has no zeros.")
    elif not (square and is_half(np.isnan(values))):
        matrix.assumptions.append("Blank cells are missing pairs, since the matrix has zeros too.")


def is_half(empty: Any) -> bool:
    """Whether all of a square matrix is empty on one side of the diagonal, but not on the other."""
    upper = np.triu(np.ones_like(empty), 1)
    return bool(empty[upper].all() != empty.T[upper].all())


def layout_of(table: Table, hints: Hints) -> str:
    """Whether a table without a source and a target column is a "matrix" or "edges"."""
    height, width = len(table.rows), table.width
    top, left = margins(table)
    sample = table.rows[top : top + 200]
    cells = [cell for row in sample for cell in row[left:][:200]]
    shape = height - top, width - left
    if 5 * sum(not all_values([cell]) for cell in cells[:2000]) > len(cells[:2000]) + 5 * (
        shape[0] == shape[1] > 2
    ):
        return "edges"
    if width < 2 or not cells or (left and not _are_labels(table.column(0, top)) and width < 5):
        return "edges"
    unit = _is_unit([cell for cell in cells if all_values([cell])])
    if top and left:
        first = table.rows[0]
        if unit or set(first[-shape[1] :]) == set(table.column(0, 1)):
            return "matrix" if width > 2 else "edges"
        if len(first) < width or not first[0]:
            return "matrix" if width > 4 or not all_values(table.column(0, 1)) else _ask(hints)
        return "edges" if width == 2 else _ask(hints)
    if hints.shapes:
        return "matrix" if (unit and shape in hints.shapes) or width > 4 else "edges"
    if width == 2:
        hollow = all(row[i] == "0" for i, row in enumerate(table.rows[:2]) if len(row) == 2)
        return _ask(hints) if shape == (2, 2) and not top and (unit or hollow) else "edges"
    if shape == (3, 3) and not top and not left:
        whole = all(cell.isdecimal() for row in sample for cell in row[:2])
        return _ask(hints) if whole else "matrix"
    if unit or (shape[0] == shape[1] and width > 4):
        return "matrix"
    if shape[0] == shape[1]:
        hollow = all(row[i + left :][:1] == ("0",) for i, row in enumerate(sample))
        return "matrix" if hollow else "edges" if top or left else _ask(hints)
    return "edges" if width < 5 or top else _ask(hints)


def _ask(hints: Hints) -> str:
    cure = (
        "Head its columns source and target if it is a list, or label a matrix's rows and columns."
        if hints.shapes
        else "Say which with --layout matrix or --layout edges."
    )
    raise InputError(f"The table could be a matrix or an edge list. {cure}")
