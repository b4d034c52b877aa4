"""A network on some of its nodes."""

from dataclasses import replace

import numpy as np

from gofreport.core.arrays import Bools, Ints
from gofreport.core.network import Network, NodeSet
from gofreport.core.pairs import GroupRule, PairSet, pair_keys


def induced(network: Network, kept: Bools) -> Network:
    """With those nodes' attributes, and their pairs' weights, covariates and missing state."""
    if kept.all():
        return network
    nodes, numbers, first = np.flatnonzero(kept), np.cumsum(kept) - 1, network.rows or 0
    listed, stated = nodes.tolist(), network.node_set.stated_order
    rows, columns = np.flatnonzero(kept[: network.rows]), np.flatnonzero(kept[first:])
    node_set = NodeSet(
        tuple(network.names[i] for i in listed),
        network.directed,
        None if network.rows is None else len(rows),
        {key: tuple(values[i] for i in listed) for key, values in network.attributes.items()},
        None if stated is None else numbers[stated[kept[stated]]],
        {name: table[rows][:, columns] for name, table in network.node_set.pair_tables.items()},
    )
    ends, unseen = np.array(network.edges), np.array(network.missing.listed)
    missing = PairSet(
        pair_keys(*numbers[unseen[:, kept[unseen].all(axis=0)]]),
        _among(network.missing.rule, nodes),
    )
    within = kept[ends].all(axis=0)
    weights = network.edge_weights[within] if network.weighted else None
    part = replace(network, node_set=node_set, missing=missing)
    tails, heads = numbers[ends[:, within]]
    return part.with_edges(tails, heads, weights)


def _among(rule: GroupRule | None, nodes: Ints) -> GroupRule | None:
    if rule is None:
        return None
    tails, heads = rule.tail_group[nodes], rule.head_group[nodes]
    applies = rule.table[np.ix_(np.unique(tails), np.unique(heads))].any()
    return GroupRule(tails, heads, rule.table) if applies else None
