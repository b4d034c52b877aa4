"""Functions of the degree sequence alone: its distribution, its tail and its largest values."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.network import Network
from gofreport.results import DegreeKind
from gofreport.statistics.definition import Setting, Statistic, labelled
from gofreport.statistics.pooling import Classes, classes_for, pooling_note

Degrees = Callable[[Network], Ints]

TAIL_CLASSES = Classes(100)
LARGEST = 10
LEAST_FOR_HILL = 10


def _out(network: Network) -> Ints:
    return network.out_degrees


def _in(network: Network) -> Ints:
    return network.in_degrees


def _rows(network: Network) -> Ints:
    return network.out_degrees[: network.rows]


def _columns(network: Network) -> Ints:
    return network.out_degrees[network.rows :]


VARIANTS: tuple[tuple[str, str, str, DegreeKind, str, Degrees], ...] = (
    ("undirected", "", "degree", "degree", "node", _out),
    ("directed", "in_", "in-degree", "in-degree", "node", _in),
    ("directed", "out_", "out-degree", "out-degree", "node", _out),
    ("bipartite", "row_", "row degree", "degree", "row node", _rows),
    ("bipartite", "column_", "column degree", "degree", "column node", _columns),
)


def statistics(setting: Setting) -> Iterator[Statistic]:
    network = setting.network
    classes = classes_for(network)
    for kind, prefix, word, degree, unit, degrees in VARIANTS:
        define = partial(Statistic, topic="degrees", kinds=(kind,), unit=unit, degree=degree)
        nodes = len(degrees(network))
        partners = network.size - (nodes if network.bipartite else 1)
        yield define(
            name=f"{prefix}degree",
            title=word.capitalize(),
            meaning=f"The number of {unit}s with each {word}.",
            shape="distribution",
            x_label=word.capitalize(),
            y_label=f"{unit.capitalize()}s",
            compute=partial(_distribution, degrees, classes),
            axis=classes.axis,
            limits=(0, nodes),
            pooled_from=classes.start,
            approximation=pooling_note(network, degrees(network).max(initial=0)),
            family="degree",
        )
        yield define(
            name=f"{prefix}degree_tail",
            title=f"{word.capitalize()} tail",
            meaning=f"The share of {unit}s whose {word} is at least a given value.",
            shape="tail",
            x_label=word.capitalize(),
            y_label=f"Share of {unit}s at or above",
            compute=partial(_tail, degrees),
            axis=TAIL_CLASSES.axis,
            counts=False,
            share_of=nodes,
            limits=(0, 1),
            remark=partial(_hill_remark, degrees, word),
            family="degree_tail",
        )
        yield define(
            name=f"largest_{prefix}degrees",
            title=f"Largest {word}s",
            meaning=f"The {word}s of the best-connected {unit}s, largest first.",
            shape="curve",
            x_label="Rank",
            y_label=word.capitalize(),
            compute=partial(_largest, degrees),
            axis=labelled(range(1, LARGEST + 1)),
            limits=(0, partners),
            family="largest_degrees",
        )


def _distribution(degrees: Degrees, classes: Classes, network: Network, _: object) -> Floats | Ints:
    return classes.pool(np.bincount(degrees(network), minlength=1))


def _tail(degrees: Degrees, network: Network, _: object) -> Floats:
    values = degrees(network)
    if not len(values):
        return np.array([np.nan])
    return TAIL_CLASSES.pool(np.bincount(values))[::-1].cumsum()[::-1] / len(values)


def _largest(degrees: Degrees, network: Network, _: object) -> Ints:
    # A copy, since a view would keep every node's degree alive for each replicate.
    return np.sort(degrees(network))[: -LARGEST - 1 : -1].copy()


def _hill_remark(degrees: Degrees, word: str, network: Network) -> str | None:
    """Hill's (1975) estimate from the top tenth of the linked nodes."""
    values = np.sort(degrees(network))[::-1]
    count = np.count_nonzero(values) // 10
    if count < LEAST_FOR_HILL or values[0] == values[count]:
        return None
    index = 1 / np.log(values[:count] / values[count]).mean()
    return (
        f"Hill's tail index, from the {count:,} largest {word}s, is {index:.2f}; "
        "the smaller it is, the heavier the tail."
    )
