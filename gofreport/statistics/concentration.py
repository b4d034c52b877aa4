"""How edges concentrate along a covariate: their share among its lowest nodes or pairs.

The curves run over shares of nodes or pairs, so they print no value of the covariate, and are the
same for its logarithm.
"""

import logging
import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from gofreport.core.arrays import Bools, Floats, Ints, Pairs
from gofreport.core.covariates import as_numbers, numeric_attributes, pair_covariates
from gofreport.core.joined import Joined, parts_of
from gofreport.core.network import Network
from gofreport.readers.raw_graph import some
from gofreport.results import DegreeKind
from gofreport.statistics import mixing
from gofreport.statistics.definition import Setting, Statistic, labelled
from gofreport.statistics.levels import fewest_nodes
from gofreport.statistics.mixing import BY_LEVELS

MOST_DEFAULTS = 10  # attributes
FEW_VALUES = 7  # which mixing tests well enough
MOST_PAIRS = 1_000_000  # beyond this, a sample of them sets the cuts
_SHARES = np.array([0.1, 1, 2, 5, *range(10, 100, 10), 95, 98, 99, 99.9]) / 100

logger = logging.getLogger("gofreport")


def statistics(setting: Setting) -> Iterator[Statistic]:
    network = setting.network
    defaults = _default_attributes(setting) if "default" in setting.asked_for else []
    named = {
        name.partition(":")[2]
        for name in setting.asked_for
        if name.partition(":")[0] not in BY_LEVELS
    }
    attributes = {
        name: values
        for name, texts in network.attributes.items()
        if (name in defaults or name.casefold() in named)
        and (values := as_numbers(texts)) is not None
    }
    covariates = {
        name: covariate
        for name, covariate in pair_covariates(network).items()
        if "default" in setting.asked_for or name.casefold() in named
    }
    if not (attributes or covariates):
        return
    pairs = _some_pairs(network, setting.seed)
    for name, values in attributes.items():
        lacking = np.isnan(values)
        _warn_of(network, name, lacking)
        facts: dict[str, Any] = {
            "attribute": name,
            "lacking": int(lacking.sum()),
            "default": name in defaults,
        }
        yield from _of_degrees(network, name, values, facts)
        yield from _of_pairs(
            network,
            pairs,
            partial(_difference, values),
            f"difference in {name}",
            name=f"difference:{name}",
            ranks="differences",
            follows=(f"mixing:{name}",),
            **facts,
        )
    for name, covariate in covariates.items():
        _warn_of(network, name, covariate.lacking)
        facts = {"attribute": name, "lacking": int(covariate.lacking.sum())}
        yield from _of_pairs(
            network, pairs, covariate.values, name, name=f"pair:{name}", ranks="pairs", **facts
        )


def _default_attributes(setting: Setting) -> list[str]:
    levels = {each.attribute for each in mixing.statistics(setting) if each.default}
    return [
        name
        for name, values in numeric_attributes(setting.network).items()
        if name not in levels or len(np.unique(values[~np.isnan(values)])) > FEW_VALUES
    ][:MOST_DEFAULTS]


def _warn_of(network: Network, name: str, lacking: Bools) -> None:
    """An attribute may well belong to one side alone."""
    nodes = np.flatnonzero(lacking & np.isin(network.sides, network.sides[~lacking]))
    if len(nodes):
        names = some(network.names[node] for node in nodes)
        logger.warning("The statistics of %r leave out nodes without a value: %s.", name, names)


def _of_degrees(
    network: Network, name: str, values: Floats, facts: dict[str, Any]
) -> Iterator[Statistic]:
    cuts, shares = _cuts(network, values)
    kinds: list[DegreeKind] = ["out-degree", "in-degree"] if network.directed else ["degree"]
    for kind, weighted in product(kinds if shares else [], _views(network)):
        word, family = (
            each.replace("degree", "strength") if weighted else each for each in (kind, "degree")
        )
        yield _curve(
            shares,
            weighted,
            name=f"{word.replace('-', '_')}:{name}",
            title=f"{word.capitalize()} by {name}",
            meaning=f"The share of the total {word} that the nodes lowest in “{name}” hold.",
            x_label=f"Nodes, from the lowest {name} (%)",
            y_label=f"Share of total {word}",
            compute=partial(_degree_shares, cuts.searchsorted(values), len(cuts), kind, weighted),
            family=f"{family}:{name}",
            degree=kind,
            ranks="nodes",
            follows=(f"{family}s", f"{'weighted_' * weighted}mixing:{name}"),
            **facts,
        )


def _of_pairs(
    network: Network,
    pairs: Pairs,
    values: Callable[[Ints, Ints], Floats],
    what: str,
    name: str,
    follows: tuple[str, ...] = (),
    **facts: Any,
) -> Iterator[Statistic]:
    cuts, shares = _cuts(network, values(*pairs))
    sampled = f"The shares of pairs come from a sample of {len(pairs[0]):,}."
    for weighted in _views(network) if shares else []:
        held, prefix = ("weight", "weighted_") if weighted else ("edges", "")
        yield _curve(
            shares,
            weighted,
            name=prefix + name,
            title=f"{held.capitalize()} by {what}",
            meaning=f"The share of {held} that the pairs with the lowest {what} hold.",
            x_label=f"Pairs, from the lowest {what} (%)",
            y_label=f"Share of {held}",
            compute=partial(_edge_shares, values, cuts, weighted),
            approximation=sampled if _is_sampled(network) else None,
            follows=tuple(prefix + each for each in follows),
            **facts,
        )


def _views(network: Network) -> list[bool]:
    """Whether ties count by their absolute weight, for each version of a statistic."""
    return [False, True] if network.weighted else [False]


def _curve(
    shares: list[float], weighted: bool, *, meaning: str, lacking: int, **facts: Any
) -> Statistic:
    return Statistic(
        meaning=meaning + f" Nodes without a value are left out: {lacking:,}." * bool(lacking),
        topic="mixing",
        shape="curve",
        axis=labelled(shares),
        counts=False,
        limits=(0, 1),
        lacking=lacking,
        needs_weights=weighted,
        **facts,
    )


def _is_sampled(network: Network) -> bool:
    cells = ((x.rows or x.size) * (x.size - (x.rows or 0)) for x in parts_of(network))
    return sum(cells) > MOST_PAIRS


def _some_pairs(network: Network, seed: int, most: int | None = None) -> Pairs:
    """The observed pairs, or a sample of them."""
    most = most or MOST_PAIRS * _is_sampled(network)
    if isinstance(network, Joined):
        share = most / network.pair_count
        parts = network.parts
        return network.in_whole(
            [_some_pairs(x, seed, math.ceil(share * x.pair_count)) for x in parts]
        )
    first = network.rows or 0
    shape = first or network.size, network.size - first
    if most:
        tails, heads = np.random.default_rng(seed).integers(shape, size=(most, 2)).T
    else:
        tails, heads = np.indices(shape).reshape(2, -1)
    heads = heads + first
    kept = network.is_observed(tails, heads) & (network.directed | (tails < heads))
    return tails[kept], heads[kept]


def _cuts(network: Network, values: Floats) -> tuple[Floats, list[float]]:
    """The highest value of each class, and the percentage of values up to each but the last.

    Equal values share a class, and no class is so small that it would tell of one node.
    """
    distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    below, total = np.cumsum(sizes), sizes.sum()
    chosen, last, fewest = [], 0, fewest_nodes(network, named=False)
    for share in _SHARES if total else []:
        place = abs(below[:-1] - share * total).argmin() if len(below) > 1 else 0
        if last + fewest <= below[place] <= total - fewest:
            chosen.append(place)
            last = below[place]
    return np.append(distinct[chosen], np.inf), (100 * below[chosen] / total).round(4).tolist()


def _difference(values: Floats, tails: Ints, heads: Ints) -> Floats:
    return abs(values[tails] - values[heads])


def _degree_shares(
    classes: Ints, count: int, kind: DegreeKind, weighted: bool, network: Network, _: object
) -> Floats:
    incoming = kind == "in-degree"
    held: Ints | Floats = network.in_degrees if incoming else network.out_degrees
    if weighted:
        held = np.bincount(network.arcs[incoming], abs(network.arc_weights), network.size)
    return _shares(np.bincount(classes, held, count)[:count])


def _edge_shares(
    values: Callable[[Ints, Ints], Floats],
    cuts: Floats,
    weighted: bool,
    network: Network,
    _: object,
) -> Floats:
    # NaN sorts beyond the last cut.
    classes = cuts.searchsorted(values(*network.edges))
    weights = abs(network.edge_weights) if weighted else None
    return _shares(np.bincount(classes, weights, len(cuts))[: len(cuts)])


def _shares(counts: Floats | Ints) -> Floats:
    """All 0 without edges, since one undefined replicate would take the curve out of the test."""
    running = counts.cumsum()
    return running[:-1] / (running[-1] or 1)
