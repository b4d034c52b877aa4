"""Forecasts for listed pairs: from tables, arrays, tensors and networkx's triples."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.core.pairs import distinct, key_pairs, keys_as
from gofreport.readers.alignment import align, hints_for
from gofreport.readers.objects import (
    column_frame,
    frame_table,
    is_column_frame,
    is_frame,
    untracked,
)
from gofreport.readers.raw_graph import Hints, RawGraph, from_pairs
from gofreport.readers.sources import is_pair_table, is_path, opened
from gofreport.readers.tables import headers
from gofreport.readers.tables.forecast_columns import (
    CHANCES,
    FORECASTS,
    LOGITS,
    forecast_column,
    header_key,
    outcome_labels,
)
from gofreport.readers.tables.pair_table import pair_table
from gofreport.readers.tables.table import Table
from gofreport.results import Scale

_SHEET = "probabilities|prob|predict|forecast"
_ROUNDING = 1e-6  # how far the two entries for one pair may differ, as in single precision
_STRAY = 0.01  # the share of rows that a sampler of non-edges may spoil by chance
_CHOOSE = (
    "Name it, as in gofreport.forecasts(frame, 'score') or predictions:FILE:column=score, or "
    "head it probability."
)


@dataclass(frozen=True)
class ForecastRows:
    """Distinct pairs in order, with tail < head unless directed."""

    tails: Ints
    heads: Ints
    values: Floats
    scale: Scale
    labels: Bools | None = None  # the list's own outcomes
    column: str | None = None  # the header of the values
    notes: tuple[str, ...] = ()


def read_forecasts(
    pairs: Any, network: Network, scores: Any = None, scale: Scale | None = None, labels: Any = None
) -> ForecastRows:
    """`scores` and `labels` are arrays, or the names of a table's columns."""
    if is_path(pairs):
        with opened(pairs, Hints(layout="edges"), _SHEET) as content:
            if not isinstance(content, Table) or not is_pair_table(content, hints_for(network)):
                raise InputError("Forecasts are a table with source, target and score columns.")
            return _from_table(content, network, scores, scale, labels)
    if table := frame_table(pairs) if is_frame(pairs) else column_frame(pairs):
        return _from_table(table, network, scores, scale, labels)
    if scores is None:
        pairs, scores = _split_triples(pairs)
        # networkx's indices give 0 to most pairs, and some stay below 1 without being chances.
        scale = scale or (None if _vector(scores, len(scores), "scores").all() else "score")
    raw, notes = _listed_pairs(pairs, network)
    raw.weights = _vector(scores, len(raw.tails), "scores")
    return _merged(raw, network, scale, _given_labels(labels, len(raw.tails)), None, notes)


def is_forecast_table(obj: Any) -> bool:
    """Whether this is a frame with a pair of nodes and a forecast in each row."""
    if is_column_frame(obj):
        titles = list(getattr(obj, "column_names", None) or obj.columns)
        return len(titles) > 2 and bool(
            headers.end_columns(titles) or headers.find(titles[2:], FORECASTS) is not None
        )
    if not is_frame(obj):
        return False
    header = [str(title) for title in obj.columns]
    if len(header) < 3 or set(header) == set(map(str, obj.index)):
        return False
    whole = all(dtype.kind != "f" for dtype in obj.dtypes.iloc[:2])
    found = headers.find(header[2:], FORECASTS)
    named = headers.end_columns(header) or found == 0 or (whole and found is not None)
    return bool(named) or (len(header) == 3 and obj.dtypes.iloc[1].kind not in "biuf")


def _from_table(
    table: Table, network: Network, scores: Any, scale: Scale | None, labels: Any
) -> ForecastRows:
    rows = pair_table(table, hints_for(network))
    raw, title, column = rows.raw_graph("forecasts"), None, -1
    if not len(raw.tails):
        raise InputError("The table has no forecasts. Add a row for each held-out pair.")
    if scores is None or isinstance(scores, str):
        column = forecast_column(rows, _CHOOSE, scores)
        raw.weights, key = rows.values(column), header_key(rows, column)
        title = rows.header[column] if rows.header else None
        scale = scale or ("logit" if key in LOGITS else "probability" if key in CHANCES else None)
    else:
        raw.weights = _vector(scores, len(raw.tails), "scores")
    if isinstance(labels, str):
        labels = rows.values(table.columns_named([labels])[0])
    own = outcome_labels(rows, column) if labels is None else _given_labels(labels, len(raw.tails))
    align(raw, network)
    return _merged(raw, network, scale, own, title, [])


def _split_triples(rows: Any) -> tuple[list[Any], list[Any]]:
    rows = untracked(rows)
    rows = rows.tolist() if isinstance(rows, np.ndarray) else rows
    try:
        return [(tail, head) for tail, head, _ in rows], [score for _, _, score in rows]
    except (TypeError, ValueError):
        raise InputError("Give `scores` beside the pairs, or rows of (u, v, score).") from None


def _vector(given: Any, count: int, what: str) -> Floats:
    try:
        values = np.asarray(untracked(given), np.float64)
    except (TypeError, ValueError):
        raise InputError(f"The {what} must be numbers, one for each pair.") from None
    if values.shape not in ((count,), (count, 1), (1, count)):
        cure = " Of predict_proba, give the second column." * (values.shape == (count, 2))
        raise InputError(
            f"There are {count:,} pairs, but the {what} have shape {values.shape}. Give one number "
            f"for each pair.{cure}"
        )
    return values.ravel()


def _given_labels(given: Any, count: int) -> Bools | None:
    if given is None:
        return None
    values = _vector(given, count, "labels")
    if not np.isin(values, (0, 1)).all():
        raise InputError("The labels must be 1 for an edge and 0 for a non-edge.")
    return values == 1


def _listed_pairs(pairs: Any, network: Network) -> tuple[RawGraph, list[str]]:
    """In the network's numbers, with a note on how they were matched."""
    raw = _raw_pairs(pairs)
    if not len(raw.tails):
        raise InputError("There are no forecasts. Give a pair and a score for each held-out pair.")
    known = hints_for(network).known
    if not all(map(str.isdecimal, raw.names)):
        raw.spell_numbers_alike(known)
    elif note := _by_position(raw, network):
        raw.names = network.names
        return raw, [note]
    align(raw, network)
    return raw, []


def _by_position(raw: RawGraph, network: Network) -> str | None:
    """Renumbers the pairs and says how, unless their numbers are the network's names."""
    order, rows = network.node_set.stated_order, network.rows
    if order is None:
        return None
    unnumbered = not any(map(str.isdecimal, hints_for(network).known))
    if not unnumbered and (
        rows is None or any(network.names[node] != str(at) for at, node in enumerate(order))
    ):
        return None
    places = np.array(list(map(int, raw.names)))
    if places.max() >= network.size:
        return None
    tails, heads = places[raw.tails], places[raw.heads]
    if rows is not None and not network.is_pair(order[tails], order[heads]).all():
        first, second = order[order < rows], order[order >= rows]
        if tails.max() < len(first) and heads.max() < len(second):
            raw.tails, raw.heads = first[tails], second[heads]
            return (
                "Each pair's numbers were read as positions, from 0, among the "
                f"{len(first):,} row nodes and then among the {len(second):,} column nodes."
            )
    if not unnumbered:
        return None
    raw.renumber(order[places])
    return "Node numbers were read as positions, from 0, in the network's order."


def _raw_pairs(pairs: Any) -> RawGraph:
    if isinstance(pairs, list | tuple):
        if len(pairs) == 2 and all(hasattr(side, "shape") or len(side) != 2 for side in pairs):
            sides = [untracked(side) for side in pairs]
        elif all(hasattr(pair, "__len__") and len(pair) == 2 for pair in pairs):
            sides = [[untracked(pair)[end] for pair in pairs] for end in (0, 1)]
        else:
            raise InputError("The pairs must be E rows of two nodes, or two rows of E nodes.")
        if len(sides[0]) != len(sides[1]):
            raise InputError("The two rows of nodes differ in length. Make them the same.")
        return from_pairs("pairs", *(list(map(str, side)) for side in sides))
    ends = np.asarray(untracked(pairs))
    if ends.ndim != 2 or 2 not in ends.shape:
        raise InputError(f"The pairs have shape {ends.shape}. Give E × 2 or 2 × E nodes.")
    if ends.shape == (2, 2) and ends[0, 1] != ends[1, 0]:
        raise InputError("A 2 × 2 array could hold its pairs either way. Give a list of pairs.")
    ends = ends if len(ends) == 2 else ends.T
    if ends.dtype.kind not in "iu" or not ends.size:
        return from_pairs("pairs", *(list(map(str, side)) for side in ends.tolist()))
    if ends.min() >= 0 and ends.max() < 4 * ends.size:  # a table is quicker than a sort
        used = np.zeros(int(ends.max()) + 1, bool)
        used[ends] = True
        numbers, places = np.flatnonzero(used), (used.cumsum() - 1)[ends]
    else:
        numbers, places = np.unique(ends.ravel(), return_inverse=True)
    return RawGraph("pairs", list(map(str, numbers.tolist())), *places.reshape(2, -1))


def _checked_scale(raw: RawGraph, values: Floats, scale: Scale | None) -> Scale:
    outside = (values < 0) | (values > 1)
    for row in np.flatnonzero(np.isnan(values))[:1]:
        raise InputError(f"The forecast from {raw.pair(row)} is blank or NaN. Give a number.")
    if scale == "probability" and outside.any():
        row = int(outside.argmax())
        raise InputError(
            f"The probability from {raw.pair(row)} is {float(values[row])!r}, outside [0, 1]. For "
            "log-odds or scores, head the column logit or score, or give that as `scale`."
        )
    return scale or ("score" if outside.any() else "probability")


def _merged(
    raw: RawGraph,
    network: Network,
    scale: Scale | None,
    labels: Bools | None,
    column: str | None,
    notes: list[str],
) -> ForecastRows:
    if not (possible := network.is_pair(raw.tails, raw.heads)).all():
        # A table of all nodes by all nodes has its diagonal, which means nothing.
        if (~possible).mean() > _STRAY and not covers(network, *key_pairs(_distinct(raw, network))):
            raise InputError(
                f"There is a forecast from {raw.pair(int(possible.argmin()))}, a loop or a pair "
                "within one side, where no edge can be. Remove such rows."
            )
        notes.append(f"Forecasts left out because no edge can be there: {(~possible).sum():,}.")
        raw.keep_edges(possible)
        labels = None if labels is None else labels[possible]
    assert raw.weights is not None
    scale = _checked_scale(raw, raw.weights, scale)
    keys = keys_as(network.directed, raw.tails, raw.heads)
    order = np.argsort(keys)
    keys, values = keys[order], raw.weights[order]
    labels = None if labels is None else labels[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    if len(starts) < len(keys):
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        differ = ~np.isclose(low, high, _ROUNDING, _ROUNDING)
        if differ.mean() > _STRAY:
            at, cure = int(differ.argmax()), ", or read the network with --directed"
            raise InputError(
                f"The pair from {raw.pair(order[starts[at]])} has two forecasts, {low[at]:g} and "
                f"{high[at]:g}. Give it one{cure * (not network.directed)}."
            )
        notes.append(f"Rows that repeat a pair, which is scored once: {len(keys) - len(starts):,}.")
        keys, values = keys[starts], low / 2 + high / 2
        labels = None if labels is None else np.logical_or.reduceat(labels, starts)
    return ForecastRows(*key_pairs(keys), values, scale, labels, column, tuple(notes))


def _distinct(raw: RawGraph, network: Network) -> Ints:
    return distinct(keys_as(network.directed, raw.tails, raw.heads))


def covers(network: Network, tails: Ints, heads: Ints) -> bool:
    """Whether these distinct pairs include every observed one."""
    count = network.pair_count
    return len(tails) >= count and network.is_observed(tails, heads).sum() == count
