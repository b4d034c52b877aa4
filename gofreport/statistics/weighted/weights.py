"""The weights themselves, whichever pairs have them: their sum and their distribution."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.network import Network
from gofreport.core.pairs import PairSet
from gofreport.statistics.definition import Setting, Statistic, labelled, number
from gofreport.statistics.weighted.classes import MOST_CLASSES, MOST_TAIL_POINTS, WeightClasses


def statistics(setting: Setting) -> Iterator[Statistic]:
    network = setting.network
    classes = WeightClasses.around(network.edge_weights, MOST_CLASSES)
    yield number(
        "total_weight",
        "Total weight",
        "The sum of the weights.",
        "weight total",
        _total,
        counts=classes.whole,
        needs_weights=True,
    )
    yield Statistic(
        name="weights",
        title="Weights",
        meaning="The number of pairs in each class of weight, where a pair with no tie has 0.",
        topic="weights",
        shape="classes",
        x_label="Weight",
        y_label="Pairs",
        compute=partial(
            _distribution, classes, network.missing, _shape(network), network.pair_count
        ),
        axis=labelled(classes.x),
        spans=classes.spans,
        limits=(0, network.pair_count),
        unit="pair",
        needs_weights=True,
        citations=("kleiber2016",),
    )
    # A shift of all the weights can leave each class ordinary, and shows in their running sum.
    steps = WeightClasses.around(network.edge_weights, MOST_TAIL_POINTS)
    size = "absolute weight" if steps.signed else "weight"
    yield Statistic(
        name="weight_tail",
        title="Weight tail",
        meaning=f"The share of ties whose {size} is at least a given value.",
        topic="weights",
        shape="tail",
        x_label=size.capitalize(),
        y_label="Share of ties at or above",
        compute=partial(_tail, steps),
        axis=labelled(steps.bounds.tolist()),
        counts=False,
        limits=(0, 1),
        unit="tie",
        needs_weights=True,
    )


def _shape(network: Network) -> tuple[int, int | None]:
    return network.size, network.rows


def _total(network: Network, _: object) -> Floats:
    return np.array([network.total_weight])


def _tail(steps: WeightClasses, network: Network, _: object) -> Floats:
    return steps.at_least(abs(network.edge_weights)) / max(network.edge_count, 1)


def _distribution(
    classes: WeightClasses,
    missing: PairSet,
    shape: tuple[int, int | None],
    pairs: int,
    network: Network,
    _: object,
) -> Ints:
    # Counting the pairs again would cost more than the rest.
    same = network.missing is missing and _shape(network) == shape
    return classes.count(network.edge_weights, pairs if same else network.pair_count)
