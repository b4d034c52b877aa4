"""Edges between the levels of a node attribute."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import kernel
from gofreport.core.network import Network
from gofreport.statistics.definition import Setting, Statistic, labelled
from gofreport.statistics.levels import MOST_LEVELS, common_levels, fewest_nodes, printable_levels

BY_LEVELS = "mixing", "weighted_mixing", "typical_weight"
MOST_DEFAULTS = 5
LEAST_MEAN_NODES = 3  # a level, for a default
_NAMING_ATTRIBUTES = {"id", "label", "name"}


def statistics(setting: Setting) -> Iterator[Statistic]:
    network, defaults = setting.network, 0
    sizes = {name: Counter(filter(None, values)) for name, values in network.attributes.items()}
    for attribute in sorted(sizes, key=lambda name: len(sizes[name])):
        names = (f"{kind}:{attribute}".casefold() for kind in BY_LEVELS)
        named = not setting.asked_for.isdisjoint(names)
        versions = _define(network, attribute, sizes[attribute], named)
        default = versions[0].default and defaults < MOST_DEFAULTS
        defaults += default
        yield from (replace(statistic, default=default) for statistic in versions)


def shown_levels(network: Network, attribute: str, named: bool = False) -> tuple[list[str], Ints]:
    """The labels of the common levels, ending with "(other)", and each node's.

    Levels that are names get a number instead, if the user has `named` the attribute.
    """
    values = network.attributes[attribute]
    shown: list[str] = []
    labels = shown
    if len(set(values) - {""}) <= MOST_LEVELS:
        shown = labels = sorted(printable_levels(network, values, named), key=_natural)
        if named and not shown:
            common = common_levels(network, values, named)
            shown = [level for level, _ in Counter(values).most_common() if level in common]
            labels = [f"group {place + 1}" for place in range(len(shown))]
    numbers = {level: place for place, level in enumerate(shown)}
    levels = np.array([numbers.get(value, len(shown)) for value in values], np.int64)
    return _pooled(network, labels, levels, fewest_nodes(network, named))


def _pooled(
    network: Network, labels: list[str], levels: Ints, fewest: int
) -> tuple[list[str], Ints]:
    """No cell may count the edges of too few nodes, on either side of a bipartite network.

    Such nodes join the smallest level. Were they left out, a subtraction would give their edges.
    """
    labels, other = [*labels, "(other)"], len(labels)
    widened = set()
    for side in np.split(levels, [network.rows or 0]):
        side[np.bincount(side)[side] < fewest] = other
        sizes = Counter(side.tolist())
        if 0 < sizes.pop(other, 0) < fewest and sizes:
            host = min(sorted(sizes), key=sizes.__getitem__)
            side[side == other] = host
            widened.add(host)
    kept = np.union1d(levels, [other])
    return [labels[at] + " or other" * (at in widened) for at in kept], np.searchsorted(
        kept, levels
    )


def _define(network: Network, attribute: str, sizes: Counter[str], named: bool) -> list[Statistic]:
    """The count of edges, and their weight if they have one."""
    names, levels = shown_levels(network, attribute, named)
    shared, refusal = names[:-1], None
    if not shared:
        refusal = (
            f"mixing:{attribute} needs an attribute with at most {MOST_LEVELS} values that nodes "
            f"share, but this one has {len(sizes):,} among {sizes.total():,} nodes. "
            "Group its values first."
        )
    cells, pairs = _cells(network, levels, names)
    labels = [(" → " if network.directed else " – ").join(pair) for pair in pairs]
    edges = Statistic(
        name=f"mixing:{attribute}",
        title=f"Mixing by {attribute}",
        meaning=f"The number of edges, by the “{attribute}” of their two ends.",
        topic="mixing",
        shape="categories",
        x_label=attribute,
        y_label="Edges",
        compute=partial(_mixing, levels, cells, len(labels)),
        axis=labelled(labels),
        limits=(0, np.minimum(_room(network, levels, cells), network.edge_count).tolist()),
        unit="edge",
        attribute=attribute,
        levels=pairs,
        default=len(shared) > 1 and len(labels) > 1 and _is_category(attribute, sizes),
        refusal=refusal,
    )
    weight = replace(
        edges,
        name=f"weighted_mixing:{attribute}",
        title=f"Weighted mixing by {attribute}",
        meaning=f"The total weight of ties, by the “{attribute}” of their two ends.",
        y_label="Weight",
        compute=partial(_weighted_mixing, levels, cells, len(labels)),
        counts=network.weighted and not (network.edge_weights % 1).any(),
        limits=None,
        unit=None,
        needs_weights=True,
    )
    # A total has the noise of the ties' number and of the heaviest ones, which this has not.
    typical = replace(
        weight,
        name=f"typical_weight:{attribute}",
        title=f"Typical weight by {attribute}",
        meaning=f"The geometric mean of the ties' absolute weights, by the “{attribute}” of their "
        "two ends, over that of all ties. It is 1 where there is no tie.",
        y_label="Relative weight",
        compute=partial(_typical_weight, levels, cells, len(labels)),
        counts=False,
        limits=(0, np.inf),
        unit="tie",
        pooled="mean",
    )
    return [edges, weight, typical] if network.weighted else [edges]


def _natural(level: str) -> tuple[int, str]:
    """Puts 9 before 10."""
    return len(level) if level.isdigit() else 0, level


def _is_category(attribute: str, sizes: Counter[str]) -> bool:
    crowded = sizes.total() >= LEAST_MEAN_NODES * len(sizes)
    return crowded and attribute.casefold() not in _NAMING_ATTRIBUTES


def _cells(network: Network, levels: Ints, names: list[str]) -> tuple[Ints, list[tuple[str, str]]]:
    """The place in the curve of each pair of levels, and each place's pair."""
    cells, pairs = np.zeros((len(names), len(names)), np.int64), list[tuple[str, str]]()
    symmetric = network.kind == "undirected"
    heads = np.unique(levels[network.rows :])
    for tail in np.unique(levels[: network.rows]):
        for head in heads[heads >= tail] if symmetric else heads:
            cells[tail, head] = len(pairs)
            pairs.append((names[tail], names[head]))
    return np.maximum(cells, cells.T) if symmetric else cells, pairs


def _room(network: Network, levels: Ints, cells: Ints) -> Floats:
    """The observed pairs in each cell."""
    counts = network.observed_counts(levels, levels)
    if network.bipartite:
        by_side = levels + len(cells) * network.sides
        counts = network.observed_counts(by_side, by_side)[: len(cells), len(cells) :]
    places = cells[: counts.shape[0], : counts.shape[1]]
    return np.bincount(places.ravel(), counts.ravel()) / (1 + (network.kind == "undirected"))


def _mixing(levels: Ints, cells: Ints, length: int, network: Network, _: object) -> Ints:
    return _count(*network.edges, levels, cells, length)


def _weighted_mixing(levels: Ints, cells: Ints, length: int, network: Network, _: object) -> Floats:
    tails, heads = network.edges
    places = cells[levels[tails], levels[heads]]
    return np.bincount(places, network.edge_weights, length).astype(float)


def _typical_weight(levels: Ints, cells: Ints, length: int, network: Network, _: object) -> Floats:
    (tails, heads), logs = network.edges, np.log(abs(network.edge_weights))
    places = cells[levels[tails], levels[heads]]
    sums = np.bincount(places, logs - logs.sum() / max(len(logs), 1), length)
    return np.exp(sums / np.bincount(places, minlength=length).clip(1))


@kernel
def _count(tails: Ints, heads: Ints, levels: Ints, cells: Ints, length: int) -> Ints:
    counts = np.zeros(length, np.int64)
    for edge in range(len(tails)):
        counts[cells[levels[tails[edge]], levels[heads[edge]]]] += 1
    return counts
