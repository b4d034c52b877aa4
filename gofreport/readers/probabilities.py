"""The user's edge probabilities or mean counts, for every pair."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_DENSE_NODES, check_limit
from gofreport.core.network import Network
from gofreport.core.pairs import key_pairs, pair_keys
from gofreport.core.weight_laws import LARGEST_MEAN
from gofreport.readers.alignment import align, hints_for, is_one_side_by_the_other
from gofreport.readers.matrix import Matrix
from gofreport.readers.raw_graph import Hints, RawGraph
from gofreport.readers.sources import is_pair_table, opened
from gofreport.readers.tables.forecast_columns import forecast_column
from gofreport.readers.tables.matrix_table import table_matrix
from gofreport.readers.tables.pair_table import pair_table
from gofreport.readers.tables.table import Table

_ROUNDING = 1e-6  # how far the two entries for one pair may differ, as in single precision


@dataclass(frozen=True)
class _Scale:
    one: str
    several: str
    most: float
    span: str
    cure: str  # for a value outside it
    headers: str  # of its column, or its sheet


_PROBABILITIES = _Scale(
    "probability",
    "probabilities",
    1,
    "[0, 1]",
    "Give probabilities, not scores or log-odds. Expected counts go in gofreport.rates(matrix) or "
    "rates:FILE.",
    "probabilities prob predict forecast",
)
_RATES = _Scale(
    "rate",
    "rates",
    LARGEST_MEAN,
    "[0, ∞)",
    "Give expected counts, not their logarithms.",
    "rates rate mean mu lambda expected fitted fittedvalues",
)


def as_probabilities(obj: Any, network: Network) -> Floats:
    """An n × n array in the order of `network.names`, symmetric unless the network is directed.

    It is zero where no edge can be, and at missing pairs for which `obj` gives no probability.
    """
    return _read(obj, network, _PROBABILITIES)


def as_rates(obj: Any, network: Network) -> Floats:
    """As `as_probabilities`, for mean counts."""
    return _read(obj, network, _RATES)


def _read(obj: Any, network: Network, scale: _Scale) -> Floats:
    cure = f"Give replicates or a sampler instead of a {scale.one} for every pair."
    check_limit(network.size, MAX_DENSE_NODES, f"nodes for a matrix of {scale.several}", cure)
    hints = hints_for(network)
    with opened(obj, hints, scale.headers.replace(" ", "|")) as content:
        if isinstance(content, Table) and is_pair_table(content, hints):
            return _from_rows(content, network, hints, scale)
        if isinstance(content, Table):
            content = table_matrix(content, blanks_are_unknown=True)
        if not isinstance(content, Matrix):
            raise InputError(
                f"This is a network ({content.format}), not {scale.several}. Give a matrix, or "
                f"source, target and {scale.one} columns."
            )
        return _from_matrix(content, network, scale)


def _rows(table: Table, network: Network, hints: Hints, scale: _Scale) -> RawGraph:
    rows = pair_table(table, hints)
    named = rows.named(scale.headers.split()) if scale is _RATES else []
    cure = f"Head three columns source, target and {scale.one}."
    column = named[0] if len(named) == 1 else forecast_column(rows, cure)
    raw = rows.raw_graph("probabilities")
    raw.weights = rows.values(column)
    align(raw, network)
    return raw


def _distinct(raw: RawGraph, network: Network, scale: _Scale) -> tuple[Ints, Ints, Floats]:
    tails, heads, values = raw.tails, raw.heads, raw.weights
    assert values is not None
    for row in np.flatnonzero(~((values >= 0) & (values <= scale.most)))[:1]:
        raise _off_scale(f"from {raw.pair(row)}", values[row], scale)
    if not network.directed:
        tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
    keys = pair_keys(tails, heads)
    order = np.lexsort((values, keys))
    keys, values = keys[order], values[order]
    repeated = np.diff(keys, prepend=-1) == 0
    for row in np.flatnonzero(repeated & (np.diff(values, prepend=0) > _ROUNDING * values.clip(1)))[
        :1
    ]:
        kind = "" if network.directed else ", or read the network with --directed"
        raise InputError(
            f"The pair from {raw.pair(order[row])} has two {scale.several}, {values[row - 1]:g} "
            f"and {values[row]:g}. Give it one{kind}."
        )
    return *key_pairs(keys[~repeated]), values[~repeated]


def _off_scale(place: str, value: float, scale: _Scale) -> InputError:
    if np.isnan(value):
        return InputError(
            f"The {scale.one} {place} is blank or NaN. Give a number in {scale.span}."
        )
    return InputError(
        f"The {scale.one} {place} is {float(value)!r}, outside {scale.span}. {scale.cure}"
    )


def _from_rows(table: Table, network: Network, hints: Hints, scale: _Scale) -> Floats:
    raw = _rows(table, network, hints, scale)
    assert raw.weights is not None
    unneeded = np.isnan(raw.weights) & ~network.is_observed(raw.tails, raw.heads)
    raw.keep_edges(network.is_pair(raw.tails, raw.heads) & ~unneeded)
    tails, heads, values = _distinct(raw, network, scale)
    result = np.full((network.size, network.size), np.nan)
    result[tails, heads] = values
    if not network.directed:
        result[heads, tails] = values
    absent = np.isnan(result) & network.observed_mask()
    if absent.any():
        tail, head = divmod(int(absent.argmax()), network.size)
        raise InputError(
            f"There is no {scale.one} for {absent.sum() // (2 - network.directed):,} of the "
            f"{network.pair_count:,} observed pairs, such as {network.names[tail]!r} to "
            f"{network.names[head]!r}. List every pair"
            + (", or score a part with predictions:FILE." if scale is _PROBABILITIES else ".")
        )
    return np.nan_to_num(result, copy=False)


def _from_matrix(matrix: Matrix, network: Network, scale: _Scale) -> Floats:
    raw, column_nodes = matrix.nodes(is_one_side_by_the_other(matrix, network))
    nodes = align(raw, network)
    rows, columns = nodes[: matrix.values.shape[0]], nodes[column_nodes]
    if len(rows) < network.size and not network.is_pair(rows[:, None], columns).all():
        raise InputError("The rows mix the network's two sides. Give one side by the other.")
    values = matrix.values if isinstance(matrix.values, np.ndarray) else matrix.values.toarray()
    result = np.zeros((network.size, network.size))
    result[np.ix_(rows, columns)] = values
    numbers = np.arange(network.size)
    result[~network.is_pair(numbers[:, None], numbers)] = 0
    observed = network.observed_mask()
    if not network.directed:
        _mirror_half(result, rows, columns)

    def cell(mask: Any) -> tuple[int, int, str]:
        row, column = divmod(int(mask[np.ix_(rows, columns)].argmax()), len(columns))
        tail, head = rows[row], columns[column]
        pair = f"from {network.names[tail]!r} to {network.names[head]!r}"
        return tail, head, f"{pair} (row {row + 1}, column {column + 1})"

    wrong = (result < 0) | (result > scale.most) | (np.isnan(result) & observed)
    if wrong.any():
        tail, head, place = cell(wrong)
        raise _off_scale(place, result[tail, head], scale)
    np.nan_to_num(result, copy=False)
    if network.directed:
        return result
    uneven = (np.abs(result - result.T) > _ROUNDING * result.clip(1)) & observed
    if uneven.any():
        tail, head, place = cell(uneven)
        raise InputError(
            f"The {scale.one} {place} is {result[tail, head]:g}, but {result[head, tail]:g} the "
            "other way. Make the matrix symmetric, or read the network with --directed."
        )
    return np.maximum(result, result.T)


def _mirror_half(result: Floats, rows: Ints, columns: Ints) -> None:
    """Complete a matrix that gives each pair once: one side by the other, or one triangle."""
    if len(rows) < len(result):
        result[np.ix_(columns, rows)] = result[np.ix_(rows, columns)].T
        return
    place = np.argsort(rows)
    upper = place[:, None] < place
    empty = np.isnan(result) | (result == 0)
    halves = [half for half in (upper, upper.T) if empty[half].all()]
    if halves:
        half = max(halves, key=lambda half: np.isnan(result[half]).sum())
        result[half] = result.T[half]
