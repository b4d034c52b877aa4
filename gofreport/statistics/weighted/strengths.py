"""Strengths, the sums of each node's weights: their distribution, tail, and rise with degree."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.network import Network
from gofreport.statistics.definition import Setting, Statistic, labelled
from gofreport.statistics.degrees import VARIANTS
from gofreport.statistics.weighted.classes import MOST_CLASSES, MOST_TAIL_POINTS, WeightClasses
from gofreport.statistics.weighted.ranked import by_rank, relative_weights


def statistics(setting: Setting) -> Iterator[Statistic]:
    network = setting.network
    for kind, prefix, degree_word, degree, unit, _ in VARIANTS:
        word, own = degree_word.replace("degree", "strength"), _strengths(prefix, network)
        facts: dict[str, Any] = {"kinds": (kind,), "unit": unit, "degree": degree}
        define = partial(
            Statistic, topic="strengths", x_label=word.capitalize(), needs_weights=True, **facts
        )
        # Preparing is not free, and another kind's statistics are never computed.
        own = own if kind == network.kind else own[:1]
        classes, steps = (WeightClasses.around(own, n) for n in (MOST_CLASSES, MOST_TAIL_POINTS))
        yield define(
            name=f"{prefix}strength",
            title=word.capitalize(),
            meaning=f"The number of {unit}s in each class of {word}, the sum of a node's weights.",
            shape="classes",
            y_label=f"{unit.capitalize()}s",
            compute=partial(_distribution, prefix, classes),
            axis=labelled(classes.x),
            spans=classes.spans,
            limits=(0, len(own)),
            family="strength",
        )
        yield define(
            name=f"{prefix}strength_tail",
            title=f"{word.capitalize()} tail",
            meaning=f"The share of {unit}s whose {word} is at least a given value.",
            shape="tail",
            y_label=f"Share of {unit}s at or above",
            compute=partial(_tail, prefix, steps),
            axis=labelled(steps.bounds.tolist()),
            counts=False,
            share_of=len(own),
            limits=(0, 1),
            family="strength_tail",
        )
        yield by_rank(
            name=f"{prefix}strength_by_degree",
            title=f"{word.capitalize()} by degree",
            meaning=f"The mean absolute weight of ties by their {unit}'s {degree}, over that of "
            "all ties. It is flat where strength is in proportion to degree.",
            x_label=f"Ties, from the lowest {degree_word} (%)",
            compute=partial(_by_degree, prefix),
            family="strength_by_degree",
            citations=("barrat2004",),
            **facts,
        )


def _nodes(prefix: str, network: Network) -> slice:
    return {"row_": slice(network.rows), "column_": slice(network.rows, None)}.get(
        prefix, slice(None)
    )


def _strengths(prefix: str, network: Network) -> Floats:
    sums = network.in_strengths if prefix == "in_" else network.out_strengths
    return sums[_nodes(prefix, network)]


def _distribution(prefix: str, classes: WeightClasses, network: Network, _: object) -> Ints:
    strengths = _strengths(prefix, network)
    return classes.count(strengths, len(strengths))


def _tail(prefix: str, classes: WeightClasses, network: Network, _: object) -> Floats:
    strengths = _strengths(prefix, network)
    return classes.at_least(strengths) / max(len(strengths), 1)


def _by_degree(prefix: str, network: Network, _: object) -> Floats:
    nodes, incoming = _nodes(prefix, network), prefix == "in_"
    degrees = (network.in_degrees if incoming else network.out_degrees)[nodes]
    sums = np.bincount(network.arcs[incoming], abs(network.arc_weights), network.size)
    return relative_weights(degrees, degrees.astype(float), sums[nodes].astype(float))
