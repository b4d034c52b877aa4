"""A transition: a wave that knows the observed waves before it, as do its replicates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gofreport.core.network import Network, Past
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
    stayed = present(earlier[-1]) & present(wave)
    previous, wave = induced(earlier[-1], stayed), induced(wave, stayed)
    past = Past(tuple(earlier[-REMEMBERED:]), np.flatnonzero(stayed), previous)
    return replace(wave, node_set=replace(wave.node_set, past=past)).hide(previous.missing)
