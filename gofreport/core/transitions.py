"""A transition: a wave that knows the observed waves before it, as do its replicates."""

from collections.abc import Sequence
from dataclasses import replace

from gofreport.core.network import Network

REMEMBERED = 2  # waves, which is as far back as any model or statistic looks


def transitions(waves: Sequence[Network]) -> list[Network]:
    """One for each wave but the first. The waves share their nodes' names and numbers."""
    return [following(waves[:place], waves[place]) for place in range(1, len(waves))]


def following(earlier: Sequence[Network], wave: Network) -> Network:
    """The wave as it is checked: on the pairs that were observed in the wave before it too.

    A model of change says nothing of a pair whose last state is unknown, as for a node that joins.
    """
    node_set = replace(wave.node_set, earlier=tuple(earlier[-REMEMBERED:]))
    return replace(wave, node_set=node_set).hide(earlier[-1].missing)
