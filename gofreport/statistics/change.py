"""How a wave differs from the observed waves before it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gofreport.core.arrays import Floats, Ints, Pairs
from gofreport.core.kernels import kernel
from gofreport.core.network import Network, Past
from gofreport.statistics.definition import Setting, Statistic, labelled, number
from gofreport.statistics.pooling import Classes

CLASSES = Classes(30)


def statistics(setting: Setting) -> Iterator[Statistic]:
    network, past = setting.network, setting.network.node_set.past
    if past is None:
        return
    old = past.previous.edge_count
    yield Statistic(
        name="turnover",
        title="Turnover",
        meaning="The numbers of ties that were formed, dissolved and kept since the last wave.",
        topic="turnover",
        shape="categories",
        x_label="Since the last wave",
        y_label="Ties",
        compute=_turnover,
        axis=labelled(("formed", "dissolved", "kept")),
        limits=(0, (network.pair_count, old, old)),
        unit="tie",
    )
    paths = "three-step paths" if network.bipartite else "two-step paths"
    partners = paths if network.kind != "undirected" else "shared partners"
    yield Statistic(
        name="new_tie_partners",
        title=f"New ties by {partners}",
        meaning=f"The number of new ties whose ends had each number of {partners} in the last wave"
        + ", from sender to receiver" * network.directed
        + ".",
        topic="new closure",
        shape="distribution",
        x_label=f"{partners.capitalize()} in the last wave",
        y_label="New ties",
        compute=partial(_by_partners, CLASSES),
        axis=CLASSES.axis,
        limits=(0, network.pair_count),
        unit="new tie",
        pooled_from=CLASSES.start,
    )
    yield number(
        "closed_paths",
        "Paths closed by new ties",
        f"The number of the last wave's {paths} whose ends were joined by a new tie.",
        "new closure",
        _closed_paths,
        limits=(0, np.inf),
        unit="path",
    )
    if setting.parts > 1 or len(past.earlier) > 1:
        yield number(
            "returned_ties",
            "Ties that came back",
            "The number of ties that came back after an absence of one wave.",
            "return",
            _returned,
            limits=(0, network.pair_count),
            unit="tie",
        )


def partners_before(past: Past, tails: Ints, heads: Ints) -> Ints:
    """The paths of two steps, or of three if bipartite, that joined each pair in the last wave.

    They may run through a node that has since left. It is quick where a tail's pairs come together.
    """
    wave = past.earlier[-1]
    ends = past.places[tails], past.places[heads]
    return _paths(wave.indptr, wave.indices, *wave.incoming, wave.bipartite, *ends)


def _past(network: Network) -> Past:
    assert network.node_set.past
    return network.node_set.past


def _formed(network: Network) -> Pairs:
    tails, heads = network.edges
    is_new = ~_past(network).previous.has_edges(tails, heads)
    return tails[is_new], heads[is_new]


def _turnover(network: Network, _: object) -> Ints:
    formed = len(network.derived(_formed)[0])
    kept, old = network.edge_count - formed, _past(network).previous
    seen = network.is_observed(*old.edges).sum() if network.missing else old.edge_count
    return np.array([formed, seen - kept, kept])


def _partners(network: Network) -> Ints:
    return partners_before(_past(network), *network.derived(_formed))


def _by_partners(classes: Classes, network: Network, _: object) -> Floats | Ints:
    return classes.pool(np.bincount(network.derived(_partners), minlength=1))


def _closed_paths(network: Network, _: object) -> Ints:
    return network.derived(_partners).sum(keepdims=True)


def _returned(network: Network, _: object) -> Floats | Ints:
    past, (tails, heads) = _past(network), network.derived(_formed)
    if len(past.earlier) < 2:
        return np.array([np.nan])
    return past.earlier[-2].has_edges(past.places[tails], past.places[heads]).sum(keepdims=True)


@kernel
def _paths(
    indptr: Ints,
    indices: Ints,
    in_indptr: Ints,
    in_indices: Ints,
    three_steps: bool,
    tails: Ints,
    heads: Ints,
) -> Ints:
    counts, reached, last = np.zeros(len(tails), np.int64), np.zeros(len(indptr), np.int64), -1
    for row in range(len(tails)):
        if tails[row] != last:
            for node, step in ((np.int64(last), -1), (np.int64(tails[row]), 1)):
                for entry in range(indptr[node], indptr[node + 1] if node >= 0 else 0):
                    near = indices[entry]
                    if three_steps:
                        for far in range(indptr[near], indptr[near + 1]):
                            reached[indices[far]] += step
                    else:
                        reached[near] += step
            last = tails[row]
        for entry in range(in_indptr[heads[row]], in_indptr[heads[row] + 1]):
            counts[row] += reached[in_indices[entry]]
    return counts
