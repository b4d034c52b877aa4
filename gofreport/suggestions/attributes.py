"""Node attributes: ties depend on the levels, or the numbers, at their two ends."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.covariates import is_from_edges, numeric_attributes
from gofreport.core.network import Network
from gofreport.results.suggestions import Form
from gofreport.statistics.levels import MOST_LEVELS
from gofreport.suggestions.regression import Design, Entries, pair_term
from gofreport.suggestions.term import Setting, Term

LEAST_MEAN_NODES = 3  # a level
MOST_LEVELS_MIXED = 8
LIKE_ITS_LOG = 0.9  # a correlation below which a number's logarithm is tried too
# With node effects in the model, terms that are sums over the two ends add nothing.
LEVEL_EFFECTS = {"factor", "ofactor", "ifactor"}
ADDITIVE = LEVEL_EFFECTS | {"cov", "ocov", "icov", "log cov", "log ocov", "log icov"}
# A form of the pair; then those of its ends alike, of the sender or row, and of the other end.
_KINDS: tuple[tuple[Form, Form, Form, Form], ...] = (
    ("match", "factor", "ofactor", "ifactor"),
    ("absdiff", "cov", "ocov", "icov"),
    ("log absdiff", "log cov", "log ocov", "log icov"),
)
_CHOICES: list[tuple[Form, ...]] = [
    (*of_pair, *of_ends)
    for pair, alike, first, second in _KINDS
    for of_ends in ((), (alike,), (first,), (second,), (first, second))
    for of_pair in ((), (pair,))
    if of_pair or of_ends
]
_CHOICES.append(("mix",))


def terms(setting: Setting) -> Iterator[Term]:
    network = setting.network
    numbers = numeric_attributes(network)
    for name in network.attributes:
        designs = {} if is_from_edges(name) else _of_levels(setting, name)
        if name in numbers:
            designs |= _of_numbers(network, numbers[name])
            designs |= {} if setting.ergm else _of_logarithms(network, numbers[name])
        for forms in _CHOICES:
            if designs.keys() >= set(forms) and not (setting.has_degrees and ADDITIVE & set(forms)):
                yield pair_term(setting, "attribute", name, {form: designs[form] for form in forms})


def sides_with(network: Network, name: str) -> list[int]:
    """Those on which every node has a value. A one-mode network has side 0 alone."""
    blank = np.array(network.attributes[name]) == ""
    return [
        int(side) for side in np.unique(network.sides) if not blank[network.sides == side].any()
    ]


def _of_levels(setting: Setting, name: str) -> dict[Form, Design]:
    network = setting.network
    labels, levels = np.unique(network.attributes[name], return_inverse=True)
    filled, count = labels[levels] != "", len(labels)
    named = count - (not filled.all())
    if named < 2 or filled.sum() < LEAST_MEAN_NODES * named:
        return {}
    sides = [np.s_[: network.rows], np.s_[network.rows :]]
    designs: dict[Form, Design] = {}
    if np.intersect1d(*(levels[side][filled[side]] for side in sides)).size:
        designs["match"] = partial(_match, np.where(filled, levels, np.nan))
    varies = all(np.ptp(levels[side]) for side in sides)
    if count <= MOST_LEVELS:
        designs["factor"] = partial(_factor, levels, count)
    if count <= MOST_LEVELS and _has_two_roles(network, levels):
        designs["ofactor"] = lambda tails, _: [Entries(1, levels[tails], count)]
        designs["ifactor"] = lambda _, heads: [Entries(1, levels[heads], count)]
    if count <= MOST_LEVELS_MIXED and varies and not setting.ergm:
        designs["mix"] = partial(cells, levels, count, network.kind == "undirected")
    if setting.ergm and not filled.all():
        # ergm refuses a value that is absent, except on the side that a term does not read.
        one_sided = sides_with(network, name) and not all(filled[side].any() for side in sides)
        return {form: each for form, each in designs.items() if form == "factor" and one_sided}
    return designs


def _of_numbers(network: Network, values: Floats) -> dict[Form, Design]:
    known = ~np.isnan(values)
    scaled = np.nan_to_num((values - values[known].mean()) / values[known].std())
    if known.all():
        designs: dict[Form, Design] = {
            "cov": partial(_sum, scaled),
            "absdiff": partial(_difference, scaled),
        }
        if _has_two_roles(network, values):
            designs["ocov"] = lambda tails, _: [Entries(scaled[tails])]
            designs["icov"] = lambda _, heads: [Entries(scaled[heads])]
        return designs
    is_one_side = any(np.array_equal(known, network.sides == side) for side in (0, 1))
    return {"cov": partial(_sum, scaled)} if is_one_side else {}


def _of_logarithms(network: Network, values: Floats) -> dict[Form, Design]:
    """Of a skewed number, such as wealth, whose own sum and difference would only mimic these."""
    if not (values > 0).all() or np.corrcoef(values, np.log(values))[0, 1] > LIKE_ITS_LOG:
        return {}
    designs = _of_numbers(network, np.log(values))
    return {log: designs[form] for form, log in zip(*_KINDS[1:], strict=True) if form in designs}


def _has_two_roles(network: Network, values: Ints | Floats) -> bool:
    """Whether the values could act in one way on senders or rows, and in another on the rest."""
    if network.rows is None:
        return network.directed
    return all(np.ptp(side) for side in np.split(values, [network.rows]))


def _match(levels: Floats, tails: Ints, heads: Ints) -> list[Entries]:
    return [Entries(1.0 * (levels[tails] == levels[heads]))]


def _factor(levels: Ints, count: int, tails: Ints, heads: Ints) -> list[Entries]:
    return [Entries(1, levels[tails], count), Entries(1, levels[heads], count, joined=True)]


def cells(levels: Ints, count: int, symmetric: bool, tails: Ints, heads: Ints) -> list[Entries]:
    """A column for each pair of levels."""
    first, second = levels[tails], levels[heads]
    if symmetric:
        first, second = np.minimum(first, second), np.maximum(first, second)
    return [Entries(1, first * count + second, count**2)]


def _sum(values: Floats, tails: Ints, heads: Ints) -> list[Entries]:
    return [Entries(values[tails] + values[heads])]


def _difference(values: Floats, tails: Ints, heads: Ints) -> list[Entries]:
    return [Entries(abs(values[tails] - values[heads]))]
