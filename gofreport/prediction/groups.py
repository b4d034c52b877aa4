"""Calibration within groups of pairs: a model can be right on average and wrong everywhere."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from gofreport.arrays import Floats, Ints
from gofreport.network import Network
from gofreport.prediction.scored import Scored
from gofreport.results import GroupCalibration

LEVEL = 0.05
FEWEST_PAIRS = 10
MOST_CROSSED = 5  # classes for which every pair of classes is shown
MOST_CLASSES = 20


class _Grouping(NamedTuple):
    name: str
    classes: Sequence[str]
    of_tails: Ints
    of_heads: Ints
    inflation: float = 1  # of the variance, where the classes depend on other pairs' outcomes


def by_group(
    network: Network, scored: Scored, blocks: Ints | None, held_out: bool, bands: bool
) -> list[GroupCalibration]:
    """The bands hold jointly over all groups, by Bonferroni's bound."""
    forecasts, weights = scored.probabilities, scored.weights
    coin_variance = weights * forecasts * (1 - forecasts)
    sampling_variance = weights * (weights - 1) * forecasts**2
    summed = weights, weights * forecasts, scored.outcomes, coin_variance, sampling_variance
    rows = []
    for grouping in _groupings(network, scored, blocks, held_out):
        labels, group = _pair_groups(grouping, network.kind == "undirected")
        listed = np.bincount(group, minlength=len(labels))
        shown = np.flatnonzero(listed >= FEWEST_PAIRS)
        if len(shown) > 1:
            sums = np.array([np.bincount(group, values) for values in summed])
            rows += [(grouping, labels[index], *sums[:, index].tolist()) for index in shown]
    results = []
    for grouping, label, pairs, expected, edges, coins, sampling in rows:
        forecast, lower, upper = min(expected / pairs, 1), None, None
        if bands:
            trials = np.ceil(pairs / grouping.inflation / (1 + (sampling / coins if coins else 0)))
            limits = stats.binom.interval(1 - LEVEL / len(rows), trials, forecast)
            lower, upper = (float(limit / trials) for limit in limits)
        results.append(
            GroupCalibration(
                grouping=grouping.name,
                group=label,
                pairs=pairs,
                forecast=forecast,
                frequency=edges / pairs,
                lower=lower,
                upper=upper,
            )
        )
    return results


def _groupings(
    network: Network, scored: Scored, blocks: Ints | None, held_out: bool
) -> Iterator[_Grouping]:
    if blocks is not None:
        names = [f"block {block + 1}" for block in range(blocks.max() + 1)]
        yield _Grouping("block pair", names, *_blocks_of_ends(scored, blocks))
    yield _observed_degrees(network, scored) if held_out else _expected_degrees(network, scored)
    for name in ():
        levels, codes = np.unique(network.attributes[name], return_inverse=True)
        names = [level or "(none)" for level in levels.tolist()]
        yield _Grouping(f"attribute {name}", names, codes[scored.tails], codes[scored.heads])


def _blocks_of_ends(scored: Scored, blocks: Ints) -> tuple[Ints, Ints]:
    """Blocks estimated from a pair's own outcome would make it look mispredicted.

    So each fold uses its training fit's blocks, named after those that they overlap most.
    """
    of_tails, of_heads = blocks[scored.tails], blocks[scored.heads]
    starts = np.searchsorted(scored.fold, np.arange(len(scored.fold_blocks) + 1))
    for own, part in zip(scored.fold_blocks, map(slice, starts[:-1], starts[1:]), strict=True):
        if own is not None:
            overlap = np.zeros((own.max() + 1, blocks.max() + 1))
            np.add.at(overlap, (own, blocks), 1)
            renamed = overlap.argmax(axis=1)[own]
            of_tails[part], of_heads[part] = (
                renamed[scored.tails[part]],
                renamed[scored.heads[part]],
            )
    return of_tails, of_heads


def _observed_degrees(network: Network, scored: Scored) -> _Grouping:
    """Degrees without the pair itself, which would otherwise put edges in the higher classes.

    Two pairs at a node each help to class the other, which about doubles the variance.
    """
    tail_degrees = network.out_degrees[scored.tails] - scored.outcomes
    head_degrees = network.in_degrees[scored.heads] - scored.outcomes
    degrees = np.concatenate([network.out_degrees, network.in_degrees])
    cuts = np.unique(np.quantile(degrees, [1 / 3, 2 / 3], method="lower")) + 1
    ranges = zip([0, *cuts[:-1]], cuts - 1, strict=True)
    names = [f"degree {low}" if low == high else f"degree {low}–{high}" for low, high in ranges]
    classes = (np.digitize(ends, cuts) for ends in (tail_degrees, head_degrees))
    return _Grouping("degree class", [*names, f"degree {cuts[-1]} or more"], *classes, 2)


def _expected_degrees(network: Network, scored: Scored) -> _Grouping:
    """For forecasts that may have seen the pair, whose classes must then ignore the outcomes."""
    pairs = scored.node_sums(scored.weights, network.size)
    sums = scored.node_sums(scored.weights * scored.probabilities, network.size)
    means = np.divide(sums, pairs, out=np.zeros(network.size), where=pairs > 0)
    rounded: Floats = (means / (means.max() or 1)).round(9)
    codes = np.digitize(rounded, np.quantile(rounded, [1 / 3, 2 / 3]), right=True)
    names = [f"{size} expected degree" for size in ("low", "middle", "high")]
    return _Grouping("degree class", names, codes[scored.tails], codes[scored.heads])


def _pair_groups(grouping: _Grouping, unordered: bool) -> tuple[list[str], Ints]:
    """The groups' labels, and each pair's group."""
    names, first, second = grouping.classes, grouping.of_tails, grouping.of_heads
    if len(names) > MOST_CLASSES:
        return ["within blocks", "between blocks"], (first != second).astype(np.int64)
    if len(names) > MOST_CROSSED:
        labels = [*(f"within {name}" for name in names), "between any two"]
        return labels, np.where(first == second, first, len(names))
    if unordered:
        first, second = np.minimum(first, second), np.maximum(first, second)
    link = "with" if unordered else "to"
    return [f"{one} {link} {other}" for one in names for other in names], first * len(
        names
    ) + second
