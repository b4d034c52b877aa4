"""The weights and missing pairs that a graph's edge attributes hold."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.core.errors import InputError
from gofreport.readers.cells import as_text, number
from gofreport.readers.raw_graph import Hints, RawGraph, some
from gofreport.readers.tables import headers
from gofreport.readers.weights import NO_WEIGHT, choose_weights

_VALUE_IS_WEIGHT = ("GML", "node-link JSON")
_NO_MEASURES = headers.BOOKKEEPING | {"source", "target", "from", "to", "na"}


def take_weights(raw: RawGraph, hints: Hints) -> None:
    """statnet and ergmx mark missing pairs with the attribute `na`."""
    edges = raw.edge_data
    keys = _keys(raw, hints)
    given: list[Any] = [1.0] * len(edges)
    for key in reversed(keys):
        given = [edge.get(key, other) for edge, other in zip(edges, given, strict=True)]
    values = _numbers(raw, given)
    absent = sum(all(edge.get(key) is None for key in keys) for edge in edges) if keys else 0
    # Files may leave out a weight of 1, whereas a library's graph has lost the weight.
    raw.is_partly_weighted = absent > 0 and raw.format.endswith(" graph")
    if not hints.weighted:
        values[np.isnan(values)] = 1
    elif keys:
        raw.weight_name = str(keys[0])
        raw.assumptions.append(f"The weights are the edge attribute {keys[0]!r}.")
        if unstated := absent and sum(edge.keys().isdisjoint(keys) for edge in edges):
            raw.assumptions.append(f"Edges that state no weight have weight 1: {unstated:,}.")
        if unknown := int(np.isnan(values).sum()):
            raw.assumptions.append(f"Edges with an unknown weight are missing pairs: {unknown:,}.")
    flags = (edge.get("na") for edge in edges)
    unseen = [i for i, flag in enumerate(flags) if flag and number(as_text(flag)) == 1]
    values[unseen] = np.nan
    raw.weights, raw.edge_data = values if keys or unseen else None, ()


def _keys(raw: RawGraph, hints: Hints) -> list[Any]:
    """The attributes to take an edge's weight from, the first that it has."""
    edges = raw.edge_data
    present = {str(key): key for key in dict.fromkeys(chain.from_iterable(edges))}
    if hints.weight == NO_WEIGHT:
        return []
    if hints.weight:
        alike = (key for name, key in present.items() if name.lower() == hints.weight.lower())
        if (key := present.get(hints.weight, next(alike, None))) is not None:
            return [key]
        if not hints.shapes:
            raise InputError(
                f"There is no edge attribute {hints.weight!r}. Choose from {some(present)}."
            )

    def holds_numbers(key: Any) -> bool:
        values = [_number(edge[key]) for edge in edges if key in edge]
        return None not in values and not np.isnan(np.array(values, float)).all()

    keys = ["weight"] if any(as_text(edge.get("weight")) for edge in edges) else []
    # `value` is a weight by custom only, and may be a word for the kind of tie.
    if raw.format in _VALUE_IS_WEIGHT and "value" in present and holds_numbers("value"):
        keys.append("value")
    if keys or not hints.weighted:
        return keys
    names = [n for n in present if headers.key(n) not in _NO_MEASURES and holds_numbers(present[n])]
    named = [name for name in names if headers.key(name) in headers.WEIGHTS]
    if hints.shapes:  # a generator's other numbers, such as distances, are no weights
        return [present[name] for name in named[:1]]
    chosen = choose_weights(raw, {name: repr(name) for name in named or names}, bool(named))
    return [] if chosen is None else [present[chosen]]


def _numbers(raw: RawGraph, weights: Sequence[Any]) -> Floats:
    values = list(map(_number, weights))
    if None in values:
        edge = values.index(None)
        raise InputError(
            f"The weight from {raw.pair(edge)} is {some([weights[edge]])}, which is not a number. "
            "Correct or remove it."
        )
    return np.array(values, float)


def _number(weight: Any) -> float | None:
    if isinstance(weight, float | int | np.number):
        return float(weight)
    value = number(as_text(weight))
    if value is None and re.fullmatch(r"-?0x[\da-f.]{1,30}p[+-]?\d{1,2}", str(weight)):
        return float.fromhex(weight)  # as graph-tool writes it
    return value
