"""The weights themselves, whichever pairs have them: their sum and their distribution."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.network import Network
from gofreport.core.pairs import PairSet
from gofreport.statistics.definition import Setting, Statistic, labelled, number
from gofreport.statistics.weighted.classes import WeightClasses

MOST_CLASSES = 20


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


def _shape(network: Network) -> tuple[int, int | None]:
    return network.size, network.rows


def _total(network: Network, _: object) -> Floats:
    return np.array([network.total_weight])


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
