"""Tell a matrix from an edge list in a table, and find its labels and its cells."""

from collections.abc import Sequence
from itertools import pairwise, starmap

import numpy as np

from gofreport.core.arrays import Bools
from gofreport.core.errors import InputError
from gofreport.readers.cells import (
    BLANK,
    all_values,
    is_number,
    is_unit,
    number,
    numbers,
    quantities,
    yes_or_no,
)
from gofreport.readers.matrix import Matrix
from gofreport.readers.questions import Question
from gofreport.readers.raw_graph import Hints, numbered
from gofreport.readers.tables import headers
from gofreport.readers.tables.columns import Column, is_network
from gofreport.readers.tables.table import Table

_SAMPLE = 200  # rows and columns that are enough to judge a table by
_WIDEST_LIST = 4  # source, target, weight and time


def _are_labels(cells: Sequence[str]) -> bool:
    # An edge list repeats a name early, which saves looking at all of it.
    return all(all(part) and len(set(part)) == len(part) for part in (cells[:20_000], cells))


def _mostly_words(cells: Sequence[str]) -> bool:
    """A stray word among numbers is a slip, to be reported where it stands."""
    sample = cells[: 10 * _SAMPLE]
    return 2 * sum(not all_values([cell]) for cell in sample) >= max(len(sample), 1)


def _is_hollow(rows: Sequence[Sequence[str]]) -> bool:
    return all(i < len(row) and number(row[i]) == 0 for i, row in enumerate(rows))


def _label_a_square(labels: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    cells = [cell for row in rows[:_SAMPLE] for cell in row[:_SAMPLE]]
    return _are_labels(labels) and not is_unit(labels) and (is_unit(cells) or _is_hollow(rows))


def _margins(table: Table) -> tuple[bool, bool]:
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
        # A cross-table of numbered nodes, which lacks a few rows or columns.
        numbered_alike = all(map(is_number, side)) and 2 * len(set(side) & set(first)) > len(side)
        if corner_is_label and numbered_alike and width > 3 and all(map(is_number, first[1:])):
            return True, True
        if not first[0] and not is_unit([*first[1:], *side]):
            return True, True
        if same_nodes and height > 3 and not is_unit(side) and is_unit(table.rows[1][1:]):
            return True, True
    recurring = [c for i, c in enumerate(first[:_SAMPLE]) if c in table.column(i, 1, _SAMPLE)]
    top = table.headed or (_mostly_words(first[1:]) and all_values(recurring))
    left = _mostly_words(side if top else [first[0], *side])
    if not top and not left:
        # Numbers are labels only around a square that is plainly an adjacency matrix.
        top = height == width + 1 and _label_a_square(first, table.rows[1:])
        left = width == height + 1 and _label_a_square(
            [first[0], *side], [row[1:] for row in table.rows]
        )
    elif top and not left and side:
        body = [cell for row in table.rows[1:20] for cell in row[1:]]
        left = _are_labels(side) and not is_unit(side) and is_unit(body)
    return top, left


def read_marks(table: Table) -> None:
    """Write 1 and 0 in a labelled matrix that has ticks, or yes and no."""
    rows = table.rows
    if len(rows) < 3 or table.width < 3 or not _are_labels(table.column(0, 1, _SAMPLE)):
        return
    if len({cell for row in rows[1:_SAMPLE] for cell in row[1:_SAMPLE]}) > 6:
        return
    levels = {cell for row in rows[1:] for cell in row[1:]}
    answers = yes_or_no({"" if level == "0" else level for level in levels})
    if answers and not all_values(list(levels)) and not headers.end_columns(rows[0]):
        # Beside ticks a blank stays blank, so that an empty half is still seen to be empty.
        answers |= {level: level for level in levels & {"0", *BLANK}}
        table.rows = [rows[0], *((row[0], *map(answers.__getitem__, row[1:])) for row in rows[1:])]
        table.assumptions.append("The matrix has marks or words, which were read as 1 and 0.")


def table_matrix(
    table: Table,
    blanks_are_unknown: bool = False,
    missing: Sequence[str] | None = None,
    weighted: bool = False,
) -> Matrix:
    top, left = _margins(table)
    if top and left:
        table.name_row_labels()
    rows = table.rows[top:]
    width = len(table.rows[0]) if top else max(map(len, rows))
    lengths = [len(row) - left for row in rows]
    # The rows of a lower triangle stop at the diagonal, or just before it.
    triangular = len(rows) == width - left and any(
        lengths == list(range(start, start + len(rows))) for start in (0, 1)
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
    if shape[0] == shape[1] and (not top or not left or row_names == list(column_names or ())):
        for i in range(0, len(cells), shape[1] + 1):
            if cells[i] in ("x", "X", "*", "\\"):  # the diagonal, struck out
                cells[i] = ""

    def place(cell: int) -> str:
        return f"{table.place(cell // shape[1] + top)}, column {cell % shape[1] + left + 1},"

    for labels in filter(None, (row_names, column_names)):
        if "" in labels:
            raise InputError(
                "A row or column of the matrix has no label. Put the labels in the first row and "
                "the first column, and nothing else around the matrix."
            )
    if missing:
        cells = ["NA" if cell in missing else cell for cell in cells]
    values = (quantities if weighted else numbers)(cells, place).reshape(shape)
    matrix = Matrix(f"matrix ({table.format})", values, row_names, column_names, 1)
    matrix.assumptions = table.assumptions
    if _has_default_labels(matrix):
        matrix.row_names = matrix.column_names = None
    if not blanks_are_unknown and np.isnan(values).any():
        _fill_blanks(matrix, np.array([cell in BLANK for cell in cells]).reshape(shape))
    if not blanks_are_unknown:
        _drop_totals(matrix)
    for labels in filter(None, (matrix.row_names, matrix.column_names)):
        if headers.is_summary(labels[-1]):
            raise InputError(f"The matrix ends with {labels[-1]!r}. Remove its totals.")
    return matrix


def _drop_totals(matrix: Matrix) -> None:
    """An outer row or column that equals the sums or means of the others is no node."""
    shape = matrix.values.shape
    for axis, side in ((0, "row_names"), (1, "column_names")):
        lines, names = np.moveaxis(matrix.values, axis, 0), getattr(matrix, side)
        if len(lines) < 3 or np.isinf(lines).any():
            continue
        for outer, rest in ((-1, slice(None, -1)), (0, slice(1, None))):
            given = ~np.isnan(lines[outer])
            sums = np.nansum(lines[rest], axis=0)[given]
            # Where no sum has two terms, the line could equal them by chance.
            summed = np.count_nonzero(np.nan_to_num(lines[rest])[:, given], axis=0) > 1
            is_named = names and headers.is_summary(names[outer])
            means = sums / (len(lines) - 1), sums / (len(lines) - 2)  # with the diagonal or without
            is_mean = (lines[outer][given] % 1).any() and not np.nan_to_num(lines[rest] % 1).any()
            is_mean = is_mean and any(np.allclose(lines[outer][given], m, 0, 0.051) for m in means)
            if (is_named or summed.sum() > 1) and (
                is_mean or np.allclose(lines[outer][given], sums)
            ):
                matrix.values = np.moveaxis(lines[rest], 0, axis)
                setattr(matrix, side, names and names[rest])
                break
    if matrix.values.shape != shape:
        matrix.assumptions.append("A margin that sums up the others was skipped.")


def _has_default_labels(matrix: Matrix) -> bool:
    """R writes V1, V2, … and 1, 2, … around a matrix that has no names."""
    height, width = matrix.values.shape
    columns = list(matrix.column_names or ()) == [f"V{i + 1}" for i in range(width)]
    return columns and matrix.row_names in (None, numbered(height, 1))


def _fill_blanks(matrix: Matrix, blank: Bools) -> None:
    values = matrix.values
    square = len(values) == values.shape[1]
    pairs = ~np.eye(len(values), dtype=bool) if square else np.ones_like(blank)
    if not blank[pairs].any():
        return
    upper = np.triu(pairs)
    half_blank = square and blank[upper].all() != blank.T[upper].all()
    if (values[pairs] == 0).any():
        if not half_blank:
            matrix.assumptions.append("Blank cells are missing pairs, as the matrix has zeros too.")
    elif matrix.row_names and matrix.column_names:
        values[blank] = 0
        matrix.assumptions.append("Blank cells are non-edges, as the matrix has no zeros.")
    elif not half_blank:
        # Wholly blank rows and columns have been dropped, and with them the nodes' positions.
        raise InputError(
            "The matrix has blank cells but no labels. Write 0 for no edge and NA for unknown."
        )


def is_matrix(table: Table, hints: Hints) -> bool:
    """For a table without a source and a target column. Raises if it could be either."""
    width = table.width
    top, left = _margins(table)
    sample = [row[left:][:_SAMPLE] for row in table.rows[top : top + _SAMPLE]]
    cells = [cell for row in sample for cell in row]
    shape = len(table.rows) - top, width - left
    square, wide = shape[0] == shape[1], width > _WIDEST_LIST
    first = table.rows[0]
    if top and left and width > 2 and set(first[-shape[1] :]) == set(table.column(0, 1)):
        return True
    if width < 2 or not cells or table.sizes or _has_column_of_words(sample, square and width > 3):
        return False
    labels = set(table.column(0, 1, _SAMPLE))
    if (
        top
        and left
        and width > 3
        and not all_values([*labels])
        and 2 * len(labels & set(first)) > len(labels)
    ):
        return True  # a cross-table, which lacks a few rows or columns
    if left and not wide and not _are_labels(table.column(0, top)):
        return False
    unit = is_unit([cell for cell in set(cells) if all_values([cell])])
    if top and not unit and headers.twin_columns(first):
        return False
    if (
        top
        and left
        and (len(first) < width or not first[0])
        and ((side := Column(table.column(0, 1))).is_counter or side.kind == "whole")
        and not unit
    ):
        ends = (Column(table.column(i, 1)) for i in (1, 2))
        if not square and width > 2 and is_network(*ends):
            return wide and _ask()  # the row numbers of R or pandas, and then two nodes
    if top and left:
        if unit:
            return width > 2
        if len(first) < width or not first[0]:
            return wide or not all_values(table.column(0, 1)) or _ask()
        return width > 2 and _ask()
    if hints.shapes:
        strangers = {cell for row in sample for cell in row[:2] if cell not in hints.known}
        fractions = not left and any(0 < (number(cell) or 0) < 1 for cell in strangers)
        return wide or fractions or (unit and shape in hints.shapes)
    hollow = square and _is_hollow(sample)
    if width == 2:
        return square and not top and (unit or hollow) and _ask()
    if shape == (3, 3) and not top and not left:
        return not all(cell.isdecimal() for row in sample for cell in row[:2]) or _ask()
    if unit or hollow or (square and wide):
        return True
    # Counts of visits to three or four places have zeros in every column; an edge list has few.
    zeros = (sum(row[i:][:1] == ("0",) for row in sample) for i in range(shape[1]))
    counts = len(sample) > 2 and all_values(first) and 4 * min(zeros) >= len(sample)
    # A long list may have many columns of numbers, but two of them are never zero together.
    is_long = len(sample) > 2 * width and sum(row[:2] == ("0", "0") for row in sample) < 2
    return (counts or (not top and not is_long and (wide or (square and not left)))) and _ask()


def _has_column_of_words(sample: Sequence[Sequence[str]], lenient: bool) -> bool:
    columns = [[row[i] for row in sample if i < len(row)] for i in range(_WIDEST_LIST + 2)]
    if lenient or len(sample[-1]) > _WIDEST_LIST:
        # Further right, words may be attributes of a matrix's rows, unless a pair of nodes leads.
        leading = [Column(cells) for cells in columns[:3]]
        fit = [column for column in leading if column.could_be_nodes]
        has_pair = len(sample[-1]) <= 4 * _WIDEST_LIST and any(starmap(is_network, pairwise(fit)))
        return any(map(_mostly_words, columns if has_pair else columns[:3]))
    return not all(map(all_values, columns))


def _ask() -> bool:
    raise Question(
        "The table could be a matrix or an edge list.",
        {"a matrix": {"layout": "matrix"}, "an edge list": {"layout": "edges"}},
        "Head its columns source and target if it is a list, or label a matrix's rows and columns.",
    )
