"""A transition: a wave that knows the observed waves before it, as do its replicates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gofreport.core.arrays import Bools, Ints
from gofreport.core.network import Network, Past
from gofreport.core.pairs import distinct, pair_keys
from gofreport.core.series import present
from gofreport.core.subgraphs import induced

REMEMBERED = 2  # waves, which is as far back as any model or statistic looks


def transitions(waves: Sequence[Network]) -> list[Network]:
    """One for each wave but the first. The waves share their nodes' names and numbers."""
    return [following(waves[:place], waves[place]) for place in range(1, len(waves))]


def following(earlier: Sequence[Network], wave: Network) -> Network:
    """The wave as it is checked: on the nodes and pairs that the wave before it observed too.

    A model of change says nothing of a pair whose last state is unknown, as for a node that joins.
    """
    wave = with_past(earlier, wave, present(earlier[-1]) & present(wave))
    assert wave.previous
    return wave.hide(wave.previous.missing)


def with_past(earlier: Sequence[Network], wave: Network, nodes: Bools) -> Network:
    """The wave on some of its nodes, knowing the waves before it."""
    past = Past(tuple(earlier[-REMEMBERED:]), np.flatnonzero(nodes), induced(earlier[-1], nodes))
    wave = induced(wave, nodes)
    return replace(wave, node_set=replace(wave.node_set, past=past))


def once_tied(network: Network, either_way: bool) -> Ints:
    """The sorted keys of the observed pairs that had a tie in the last wave."""
    assert network.previous
    ends = np.array(network.previous.arcs)
    ends = np.hstack([ends, ends[::-1]]) if either_way else ends
    return distinct(pair_keys(*ends[:, network.is_observed(*ends)]))
