"""Calibration within groups of pairs: a model can be right on average and wrong everywhere."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator
from scipy.special import betaincc

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.network import Network
from gofreport.core.pairs import pair_keys
from gofreport.prediction.scored import Scored, totals
from gofreport.results import GroupCalibration, GroupKind, Pooled
from gofreport.statistics import mixing
from gofreport.statistics.definition import Setting
from gofreport.statistics.levels import MOST_LEVELS

LEVEL = 0.05
FEWEST_PAIRS = 10
THIRDS = "low", "middle", "high"
MOST_CROSSED = 5  # classes for which every pair of classes is shown


class _Grouping(NamedTuple):
    kind: GroupKind
    classes: Sequence[str]
    of_tails: Ints
    of_heads: Ints
    compared: Bools | bool = True  # the pairs that take part
    attribute: str | None = None


class _Group(NamedTuple):
    label: str
    levels: Sequence[str] = ()
    pooled: Pooled | None = None


def by_group(
    network: Network,
    scored: Scored,
    blocks: Ints | None,
    rng: Generator,
    held_out: bool,
    bands: bool,
    correlations: Floats | float = 0,
) -> list[GroupCalibration]:
    """The bands hold jointly over all groups, by Bonferroni's bound.

    `correlations` are those of each pair's outcome with its reverse's.
    """
    rows = [
        row
        for grouping in _groupings(network, scored, blocks, rng, held_out)
        for row in _groups(grouping, scored, network.kind == "undirected", correlations)
    ]
    if not bands or not rows:
        return [group for group, _ in rows]
    tail = LEVEL / len(rows) / 2
    return [
        replace(
            group,
            lower=_binomial_quantile(tail, trials, group.forecast) / trials,
            upper=_binomial_quantile(1 - tail, trials, group.forecast) / trials,
        )
        for group, trials in rows
    ]


def _binomial_quantile(share: float, trials: int, chance: float) -> int:
    return bisect_left(range(trials), share, key=lambda k: betaincc(k + 1, trials - k, chance))


def _groups(
    grouping: _Grouping, scored: Scored, unordered: bool, correlations: Floats | float
) -> Iterator[tuple[GroupCalibration, int]]:
    """Each group, with the number of coin flips that would be as informative."""
    groups, group = _pair_groups(grouping, unordered)
    group = np.where(grouping.compared, group, len(groups))
    shown = np.flatnonzero(np.bincount(group)[: len(groups)] >= FEWEST_PAIRS)
    if len(shown) < 2:
        return
    forecasts, weights = scored.probabilities, scored.weights
    pairs, edges = totals(group, weights), totals(group, scored.outcomes)
    expected = totals(group, weights * forecasts)
    coin_variance = totals(group, weights * forecasts * (1 - forecasts))
    further_variance = totals(group, weights * (weights - 1) * forecasts**2)
    if np.any(correlations):
        turned = grouping._replace(of_tails=grouping.of_heads, of_heads=grouping.of_tails)
        shared = np.maximum(correlations, 0) * (_pair_groups(turned, unordered)[1] == group)
        further_variance += totals(group, shared * weights * forecasts * (1 - forecasts))
    for index in shown:
        inflation = 1 + further_variance[index] / (coin_variance[index] or 1)
        result = GroupCalibration(
            grouping=" ".join(filter(None, [grouping.kind, grouping.attribute])),
            group=groups[index].label,
            kind=grouping.kind,
            attribute=grouping.attribute,
            levels=list(groups[index].levels),
            pooled=groups[index].pooled,
            pairs=float(pairs[index]),
            forecast=float(min(expected[index] / pairs[index], 1)),
            frequency=float(edges[index] / pairs[index]),
            lower=None,
            upper=None,
        )
        yield result, math.ceil(pairs[index] / inflation)


def _groupings(
    network: Network, scored: Scored, blocks: Ints | None, rng: Generator, held_out: bool
) -> Iterator[_Grouping]:
    yield (
        _observed_degrees(network, scored, rng) if held_out else _expected_degrees(network, scored)
    )
    for name, levels, codes in _categories(network):
        yield _Grouping("attribute", levels, codes[scored.tails], codes[scored.heads], True, name)
        if blocks is not None and _same_partition(codes, blocks):
            blocks = None  # they would only repeat this attribute
    if blocks is not None:
        names = [f"block {block + 1}" for block in range(blocks.max() + 1)]
        yield _Grouping("block pair", names, *_blocks_of_ends(scored, blocks))


def _same_partition(first: Ints, second: Ints) -> bool:
    return len(np.unique(pair_keys(first, second))) == first.max() + 1 == second.max() + 1


def _categories(network: Network) -> Iterator[tuple[str, list[str], Ints]]:
    """The attributes whose mixing is published by default, with their levels."""
    for statistic in mixing.statistics(Setting(network, seed=0)):
        if statistic.default and (name := statistic.attribute):
            levels, codes = mixing.shown_levels(network, name)
            yield name, levels[: codes.max() + 1], codes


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


def _observed_degrees(network: Network, scored: Scored, rng: Generator) -> _Grouping:
    """A random half of the pairs class the nodes, and the other half are compared.

    Degrees that counted the compared pairs would put their edges in the higher classes.
    """
    tails, heads = network.arcs
    colours = rng.random(network.size) < 0.5
    classing = colours[tails] != colours[heads]
    sent, received = (_thirds(totals(ends, classing, network.size)) for ends in (tails, heads))
    names = [f"{size} degree" for size in THIRDS]
    compared = colours[scored.tails] == colours[scored.heads]
    return _Grouping("degree class", names, sent[scored.tails], received[scored.heads], compared)


def _expected_degrees(network: Network, scored: Scored) -> _Grouping:
    """For forecasts that may have seen any pair, whose classes must then ignore the outcomes."""
    pairs = scored.node_sums(scored.weights, network.size)
    sums = scored.node_sums(scored.weights * scored.probabilities, network.size)
    means = np.divide(sums, pairs, out=np.zeros(network.size), where=pairs > 0)
    codes = _thirds((means / (means.max() or 1)).round(9))
    names = [f"{size} expected degree" for size in THIRDS]
    return _Grouping("degree class", names, codes[scored.tails], codes[scored.heads])


def _thirds(values: Floats) -> Ints:
    return np.digitize(values, np.quantile(values, [1 / 3, 2 / 3]), right=True)


def _pair_groups(grouping: _Grouping, unordered: bool) -> tuple[list[_Group], Ints]:
    """The groups, and each pair's."""
    names, first, second = grouping.classes, grouping.of_tails, grouping.of_heads
    between = _Group("between any two", pooled="different")
    if len(names) > MOST_LEVELS:
        return [_Group("within any one", pooled="same"), between], np.where(first == second, 0, 1)
    if len(names) > MOST_CROSSED:
        within = [_Group(f"within {name}", [name]) for name in names]
        return [*within, between], np.where(first == second, first, len(names))
    if unordered:
        first, second = np.minimum(first, second), np.maximum(first, second)
    link = "with" if unordered else "to"
    crossed = [_Group(f"{one} {link} {other}", [one, other]) for one in names for other in names]
    return crossed, first * len(names) + second
