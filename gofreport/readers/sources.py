"""Any file or object, to a raw graph."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from os import PathLike
from typing import Any, TypeGuard

import numpy as np

from gofreport.core.errors import InputError
from gofreport.readers.cells import is_unit
from gofreport.readers.edge_attributes import take_weights
from gofreport.readers.files import Content, read_file
from gofreport.readers.matrix import Matrix
from gofreport.readers.objects import array_table, read_object
from gofreport.readers.questions import Question
from gofreport.readers.raw_graph import Hints, RawGraph
from gofreport.readers.tables.adjacency import is_adjacency
from gofreport.readers.tables.edge_list import edge_list
from gofreport.readers.tables.matrix_table import is_matrix, read_marks, table_matrix
from gofreport.readers.tables.outer_lines import header_row, settle_last_lines
from gofreport.readers.tables.table import Table
from gofreport.readers.ties import settle_answers
from gofreport.readers.unpack import about

EDGE_SHEET = "edges|edge|link|ties|matrix|adjacency"
_FIRST_ROWS = 4


def is_path(obj: object) -> TypeGuard[str | PathLike[str]]:
    return isinstance(obj, str | PathLike)


@contextmanager
def opened(
    obj: Any, hints: Hints, sheet: str = EDGE_SHEET, with_attributes: bool = True
) -> Iterator[Content]:
    """The content of a file or object. Within the block, messages name the file."""
    with about(obj) if is_path(obj) else nullcontext():
        content = (
            read_file(obj, sheet, hints)
            if is_path(obj)
            else read_object(obj, hints, with_attributes)
        )
        first_rows = content.rows[:_FIRST_ROWS] if isinstance(content, Table) else []
        try:
            if isinstance(content, Table):
                settle_last_lines(content, hints)
                read_marks(content)
            elif hints.shapes and isinstance(content, Matrix) and _is_edge_index(content, hints):
                content = _edge_index(content)
            elif any(hints.lines):
                raise InputError(f"--lines is for tables, but this is {content.format}.")
            if isinstance(content, RawGraph) and content.edge_data:
                take_weights(content, hints)
            elif hints.weight and not (isinstance(content, Table) or hints.shapes):
                raise InputError(f"This {content.format} has no edge attributes. Give --weighted.")
            yield content
        except Question as question:
            if isinstance(content, Matrix) and isinstance(content.values, np.ndarray):
                first_rows = array_table(content.values[:_FIRST_ROWS, :40]).rows
            question.first_rows = question.first_rows or first_rows
            raise


def is_pair_table(table: Table, hints: Hints) -> bool:
    """Rather than a matrix. An adjacency list counts as one."""
    if hints.layout:
        return hints.layout != "matrix"
    if hints.columns or table.konect or table.sizes:
        return True
    found = header_row(table)
    # A matrix may have nodes called "source" and "target".
    if found is not None and set(table.rows[found][1:]) != set(table.column(0, found + 1)):
        return True
    return is_adjacency(table, hints) or not is_matrix(table, hints)


def to_raw_graph(content: Content, hints: Hints) -> RawGraph:
    raw = _raw_graph(content, hints)
    if not (isinstance(content, RawGraph) or hints.shapes):
        settle_answers(raw, hints)
    return raw


def _raw_graph(content: Content, hints: Hints) -> RawGraph:
    if isinstance(content, Matrix) and isinstance(content.values, np.ndarray):
        if _is_edge_index(content, hints):
            return _edge_index(content)
        is_list = hints.layout in ("edges", "adjacency") or hints.columns
        if (is_list and content.values.size) or _is_list_of_pairs(content, hints):
            content = _as_table(content)
        elif not hints.layout and not hints.bipartite and _could_be_pairs(content):
            raise Question(
                "The array could be an incidence matrix or an edge list.",
                {"an edge list": {"layout": "edges"}, "a matrix": {"layout": "matrix"}},
            )
    if isinstance(content, Table):
        if _lies_sideways(content, hints):
            rows = list(zip(*content.rows, strict=True))
            notes = [*content.assumptions, "The table has an edge in each column, so was turned."]
            content = Table(content.format, rows, range(1, len(rows) + 1), assumptions=notes)
        listed = is_pair_table(content, hints)
        content = (
            edge_list(content, hints)
            if listed
            else table_matrix(content, False, hints.missing, hints.weighted)
        )
    elif hints.columns or hints.layout == "adjacency":
        option = "--columns" if hints.columns else "--layout adjacency"
        raise InputError(f"{option} is for tables, but this is {content.format}. Leave it out.")
    if isinstance(content, RawGraph):
        return content
    # Only one set of nodes can have a direction, or be said to have none.
    one_set = hints.bipartite is None and hints.directed is not None and content.shares_some_names()
    return content.raw_graph(False if one_set else hints.bipartite)


def _as_table(matrix: Matrix) -> Table:
    values = matrix.values
    table = array_table(values.T if len(values) == 3 < values.shape[1] else values)
    if matrix.column_names:
        table.rows.insert(0, tuple(matrix.column_names))
        table.lines, table.headed = range(1, len(table.rows) + 1), True
    return table


def _could_be_pairs(matrix: Matrix) -> bool:
    height, width = matrix.values.shape
    narrow = height != width and (width in (2, 3) or height == 2)
    return narrow and matrix.row_names is None and bool((matrix.values > 1).any())


def _is_list_of_pairs(matrix: Matrix, hints: Hints) -> bool:
    """An E × 2 array, on the evidence of an edge index, if it is long and has no loop."""
    values = matrix.values
    if hints.layout or hints.shapes or matrix.row_names or len(values) < 10:
        return False
    turned = Matrix(matrix.format, values.T)
    return _is_edge_index(turned, hints) and bool((values[:, 0] != values[:, 1]).all())


def _is_edge_index(matrix: Matrix, hints: Hints) -> bool:
    """A 2 × E array of nodes' numbers. Two rows of counts would repeat pairs, and have loops."""
    values = matrix.values
    if not isinstance(values, np.ndarray) or len(values) != 2 or values.shape[1] == 2:
        return False
    if matrix.column_names or hints.columns or hints.layout not in (None, "edges"):
        return False
    if not (np.isfinite(values).all() and (values % 1 == 0).all() and (values >= 0).all()):
        return False
    if hints.layout:
        return True
    if hints.bipartite or values.shape in hints.shapes or not (values > 1).any():
        return False
    distinct = len(np.unique(values[0] * (values.max() + 1.0) + values[1])) / values.shape[1]
    shared = len(np.intersect1d(values[0], values[1])) > 0
    seems = (
        shared and values.shape[1] > 3 and distinct > 0.9 and np.mean(values[0] == values[1]) < 0.1
    )
    return bool(hints.shapes or seems)


def _edge_index(matrix: Matrix) -> RawGraph:
    numbers, ends = np.unique(matrix.values.astype(np.int64).ravel(), return_inverse=True)
    raw = RawGraph("edge index", list(map(str, numbers.tolist())), *ends.reshape(2, -1))
    raw.assumptions = [*matrix.assumptions, "Each column of the 2 × E array is an edge."]
    if len(numbers) and (unused := int(numbers[-1] - min(numbers[0], 1)) + 1 - len(numbers)):
        raw.assumptions.append(f"Numbers in no edge are not nodes, unless in --nodes: {unused:,}.")
    return raw


def _lies_sideways(table: Table, hints: Hints) -> bool:
    """An edge index that was saved as text."""
    rows = table.rows
    if len(rows) != 2 or table.headed or len(rows[0]) != len(rows[1]) or len(rows[0]) < 5:
        return False
    if hints.columns or hints.layout != "edges":
        return False
    return not is_unit([*rows[0], *rows[1]]) and header_row(table) is None
