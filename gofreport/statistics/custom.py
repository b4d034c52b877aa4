"""A user's function of a networkx graph, as a statistic."""

import itertools
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gofreport.core.arrays import Floats
from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.statistics.definition import Statistic, number
from gofreport.statistics.users_graph import (
    UsersGraph,
    reads_edge_data,
    reads_weights,
    with_edge_data,
)


def from_function(
    function: Callable[[Any], Any], network: Network, taken: Collection[str]
) -> Statistic:
    """Try the function on the observed network, so that a fault shows before the long work."""
    named = function.func if isinstance(function, partial) else function
    base = getattr(named, "__name__", type(named).__name__).replace("<lambda>", "custom")
    candidates = itertools.chain([base], (f"{base}_{copy}" for copy in itertools.count(2)))
    name = next(candidate for candidate in candidates if candidate not in taken)
    form, observed = _first_run(function, name, network)
    _refuse_edge_data(function, name, network, form, observed)
    single = observed.ndim == 0
    compute = partial(_curve, function, name, single, form)
    meaning = "A statistic computed by the user's own function."
    options: dict[str, Any] = {"counts": observed.dtype.kind != "f", "compiled": False}
    options["needs_weights"] = reads_weights(function, network, form.graph(network))
    if single:
        return number(name, name, meaning, "custom", compute, **options)
    return Statistic(name, name, meaning, "custom", "curve", "Position", name, compute, **options)


def _first_run(
    function: Callable[[Any], Any], name: str, network: Network
) -> tuple[UsersGraph, NDArray[Any]]:
    form = UsersGraph.of(network)
    try:
        return form, _evaluate(function, name, form.graph(network))
    except InputError:
        # It may be written for `Network.to_networkx()`, whose nodes are their names.
        with suppress(InputError):
            named = replace(form, keys={})
            return named, _evaluate(function, name, named.graph(network))
        raise


def _refuse_edge_data(
    function: Callable[[Any], Any],
    name: str,
    network: Network,
    form: UsersGraph,
    observed: NDArray[Any],
) -> None:
    """Replicates lack what reading dropped, so the values could not be compared."""
    used, source = reads_edge_data(function, network, form.graph(network)), network.reading.graph
    if used is None:
        return
    if source is not None and form.keys and not source.is_multigraph():
        with suppress(InputError):
            whole = _evaluate(function, name, with_edge_data(form.graph(network), source))
            if np.array_equal(whole, observed, equal_nan=True):
                return
    kept = "only weights" if network.weighted else "no weights or other attributes"
    cure = "" if network.weighted else ", or check a model of weights with weighted=True"
    raise InputError(
        f"The statistic {name!r} uses the edge attribute {used!r}, but the edges that are checked "
        f"have {kept}, so its value would not be your graph's. Have it ignore the attribute, as "
        f"weight=None does in networkx{cure}."
    )


def _curve(
    function: Callable[[Any], Any],
    name: str,
    single: bool,
    form: UsersGraph,
    network: Network,
    _: object,
) -> Floats:
    values = _evaluate(function, name, form.graph(network))
    if single and values.size != 1:
        raise InputError(
            f"The statistic {name!r} returned {values.size} values, but a single number for the "
            "observed network. Return the same form for every network."
        )
    return np.atleast_1d(values.astype(float))


def _evaluate(function: Callable[[Any], Any], name: str, graph: Any) -> NDArray[Any]:
    try:
        returned = function(graph)
    except Exception as error:
        raise InputError(
            f"The statistic {name!r} raised {type(error).__name__}: {error}. It must accept any "
            "networkx graph on these nodes, whose edges have no attributes but, in a weighted "
            "check, 'weight', and may return NaN where it is undefined."
        ) from error
    try:
        values = np.asarray(returned)
    except (TypeError, ValueError):
        values = np.asarray(None)
    if values.dtype.kind not in "biuf" or values.ndim > 1:
        raise InputError(
            f"The statistic {name!r} returned a value of type {type(returned).__name__}. "
            "Return a real number, or a flat list of them."
        )
    if np.isinf(values).any():
        raise InputError(
            f"The statistic {name!r} returned an infinite value. Return a finite number, or NaN "
            "where it is undefined."
        )
    return values
