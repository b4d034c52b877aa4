"""A directed network's arcs, by what is known of their reverses."""

from typing import NamedTuple

import numpy as np

from gofreport.core.arrays import Ints
from gofreport.core.network import Network
from gofreport.core.pairs import PairSet


class DyadParts(NamedTuple):
    """Each has a row of tails and a row of heads."""

    mutual: Ints  # once each
    one_way: Ints
    lone: Ints  # their reverse is missing

    @classmethod
    def of(cls, network: Network) -> "DyadParts":
        arcs = np.array(network.edges)
        returned, lone = network.has_edges(*arcs[::-1]), network.missing.contains(*arcs[::-1])
        parts = returned & (arcs[0] < arcs[1]), ~(returned | lone), lone
        return cls(*(arcs.compress(part, axis=1) for part in parts))


def whole_dyads(network: Network) -> Network:
    """The network with a pair missing wherever its reverse is."""
    missing, turned = network.missing, network.missing.transposed()
    rule = missing.rule
    if not rule or (rule.tail_group is rule.head_group and (rule.table == rule.table.T).all()):
        if missing.spared is not None and turned.spared is not None:
            return (
                network if np.array_equal(missing.spared, turned.spared) else network.hide(turned)
            )
        if np.array_equal(missing.keys, turned.keys):
            return network
        turned = PairSet(turned.keys)
    return network.hide(turned)
