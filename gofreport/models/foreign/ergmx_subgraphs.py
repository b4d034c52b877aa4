"""A network and a formula of ergmx, cut to some of the nodes."""

import operator
from copy import copy
from dataclasses import replace
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np

from gofreport.core.arrays import Bools, Ints


def on_some_nodes(network: Any, formula: Any, kept: Bools) -> tuple[Any, Any]:
    numbers = (np.cumsum(kept) - 1).astype(np.uint32)

    def within(pairs: Ints) -> Any:
        return numbers[pairs[kept[pairs].all(axis=1)]]

    def cut(value: Any) -> Any:
        """A covariate of pairs. Anything else is left as it is."""
        shape = np.shape(value) if isinstance(value, np.ndarray | list) else ()
        sides = [kept[network.mode == side] for side in (1, 2)] if network.bipartite else []
        for rows, columns in filter(None, [[kept, kept], sides]):
            if shape == (len(rows), len(columns)):
                return np.asarray(value)[np.ix_(rows, columns)]
        return value

    terms = list(map(copy, formula))
    for term in terms:
        if hasattr(term, "x"):
            term.x = cut(term.x)
    part = replace(
        network,
        n=int(kept.sum()),
        edges=within(network.edges),
        missing=within(network.missing),
        attributes={
            key: list(compress(values, kept)) for key, values in network.attributes.items()
        },
        graph_attributes={key: cut(value) for key, value in network.graph_attributes.items()},
        mode=network.mode[kept] if network.bipartite else None,
        source=None,
    )
    return part, reduce(operator.add, terms)
