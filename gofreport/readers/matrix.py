"""Adjacency, incidence and probability matrices, with or without labels."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
import scipy

from gofreport.core.arrays import Ints
from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_NETWORKS, MAX_NODES, check_limit
from gofreport.readers.cells import is_number
from gofreport.readers.questions import Question
from gofreport.readers.raw_graph import RawGraph, index_of, numbered, positions, some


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
        if self.values.dtype.kind == "O":
            with suppress(TypeError, ValueError):
                self.values = self.values.astype(float)
        if self.values.dtype.kind not in "biuf":
            raise InputError("The matrix holds things other than real numbers. Convert them.")

    def raw_graph(self, bipartite: bool | None) -> RawGraph:
        """The cells that are not zero."""
        raw, column_nodes = self.nodes(bipartite)
        if scipy.sparse.issparse(self.values):
            cells = scipy.sparse.coo_array(self.values.astype(float))
            cells.sum_duplicates()
            cells.eliminate_zeros()
            rows, columns, raw.weights = cells.row, cells.col, cells.data
        else:
            rows, columns = np.divmod(np.flatnonzero(self.values != 0), max(len(column_nodes), 1))
            raw.weights = self.values[rows, columns].astype(float)
        raw.tails, raw.heads = rows.astype(np.int64), column_nodes[columns]
        return raw

    def nodes(self, bipartite: bool | None) -> tuple[RawGraph, Ints]:
        """A graph without edges, whose first nodes are the rows, and the node of each column."""
        height, width = self.values.shape
        rows, columns, column_nodes = self.row_names, self.column_names, np.arange(width)
        raw = RawGraph(self.format, [], column_nodes[:0], column_nodes[:0], is_matrix=True)
        raw.node_order, raw.assumptions = "the matrix", list(self.assumptions)
        raw.named = rows is not None or columns is not None
        if bipartite is False and rows and columns and self.shares_some_names():
            self._check_no_attribute(rows, columns)
            raw.names = list(dict.fromkeys([*index_of(rows), *index_of(columns)]))
            raw.assumptions.append("Rows and columns are one set of nodes, though they differ.")
            return raw, positions(columns, index_of(raw.names), "")
        if not bipartite and not self._has_two_sides():
            raw.names = rows or columns or numbered(height, self.first_number)
            index, others = (index_of(names or (), "The matrix") for names in (rows, columns))
            if columns and index.keys() == others.keys():
                column_nodes = np.array([index[name] for name in columns])
            return raw, column_nodes
        if bipartite is False:
            raise InputError(
                f"The matrix has {height} rows and {width} columns, which are not the same nodes. "
                "Make them the same, or give --bipartite if they are two sets of nodes."
            )
        numbers = numbered(height + width, self.first_number)
        raw.names = [*(rows or numbers[:height]), *(columns or numbers[height:])]
        raw.is_row = np.arange(height + width) < height
        if not bipartite:
            raw.assumptions.append("Read as bipartite: the rows and columns are different nodes.")
        return raw, column_nodes + height

    def _check_no_attribute(self, rows: Sequence[str], columns: Sequence[str]) -> None:
        """A column of ages beside a matrix would pass for a node that everybody names."""
        for names, others, values in ((rows, columns, self.values), (columns, rows, self.values.T)):
            is_full = (np.nan_to_num(values) != 0).all(axis=1)
            for i in (
                np.flatnonzero(is_full).tolist() if 3 < len(others) > 2 * is_full.sum() else ()
            ):
                if names[i] not in others:
                    raise InputError(
                        f"{names[i]!r} labels only a row or a column, and has no zero, so it "
                        "seems to be no node. Remove it, or give the node both."
                    )

    def _has_two_sides(self) -> bool:
        height, width = self.values.shape
        rows, columns = self.row_names, self.column_names
        if not rows or not columns:
            if abs(height - width) == 1 and height > 3 and not self.values.diagonal().any():
                raise Question(
                    f"The matrix has {height} rows and {width} columns. Is one lost?",
                    {"two sets of nodes": {"bipartite": True}},
                )
            return height != width
        if self.shares_some_names():
            self._check_no_attribute(rows, columns)
            raise Question(
                "The rows and the columns share names, but these are in only one of them: "
                f"{some(sorted(set(rows) ^ set(columns)))}. Mend any that are no nodes.",
                {
                    "one set of nodes, with rows as senders": {"directed": True},
                    "one set of nodes": {"directed": False},
                    "two sets of nodes": {"bipartite": True},
                },
            )
        return not self._has_same_names()

    def _has_same_names(self) -> bool:
        rows, columns = self.row_names or (), self.column_names or ()
        mangled = len(rows) == len(columns) and all(map(_is_mangled, rows, columns, count()))
        return mangled or set(rows) == set(columns)

    def shares_some_names(self) -> bool:
        """As a cross-table does, which lacks a row for a node that sends nothing."""
        rows, columns = self.row_names or (), self.column_names or ()
        place = {name: i for i, name in enumerate(columns)}
        shared = [(i, place[name]) for i, name in enumerate(rows) if name in place]
        if not shared or self._has_same_names():
            return False
        if not all(is_number(rows[i]) for i, _ in shared):
            return True
        # Two sets of nodes that are both numbered share names too, and have ties between twins.
        twins_tied = any(np.nan_to_num(self.values[cell]) for cell in shared)
        counted = all(
            list(names) in (numbered(len(names), i) for i in (0, 1)) for names in (rows, columns)
        )
        two_counts = counted and abs(len(rows) - len(columns)) > 1
        return 2 * len(shared) >= min(len(rows), len(columns)) and not (
            two_counts and (twins_tied or 2 * len(shared) <= max(len(rows), len(columns)))
        )


def layers(values: np.ndarray) -> list[np.ndarray]:
    """The matrices of an array of three dimensions: k × n × m, or n × n × k as RSiena has it."""
    is_last = values.shape[0] == values.shape[1] != values.shape[2]
    check_limit(values.shape[2 * is_last], MAX_NETWORKS, "networks", "Check fewer.")
    return list(np.moveaxis(values, 2 * is_last, 0))


def _is_mangled(row: str, column: str, position: int) -> bool:
    """Whether the column's name is the row's as R or a spreadsheet rewrites it."""
    plain_row, plain_column = (re.sub(r"[\W_]+", "", name.casefold()) for name in (row, column))
    numbered_by_r = column == f"V{position + 1}" and row == str(position + 1)
    return numbered_by_r or plain_column in (plain_row, f"x{plain_row}")
