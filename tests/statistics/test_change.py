from collections import Counter

import networkx as nx
import numpy as np
import pytest

from gofreport import as_network
from gofreport.core.network import Network
from gofreport.core.series import on_all_nodes
from gofreport.core.transitions import transitions
from gofreport.statistics import select
from tests.waves import KINDS, random_graphs

NAMES = ["turnover", "new_tie_partners", "closed_paths", "returned_ties"]


def curves(waves):
    part = transitions(on_all_nodes(waves))[-1]
    chosen = select(part, NAMES, np.random.default_rng(0))
    return [each.compute(part, None).tolist() for each in chosen]


def test_a_hand_solved_wave_with_a_partner_who_left_and_a_pair_that_is_unknown():
    first = Network.build("abcde", [0], [1])
    second = Network.build("abcde", [0, 1, 0, 2, 1], [4, 4, 2, 3, 3])
    third = Network.build("abcdf", [0, 0, 0, 3], [1, 2, 3, 4], missing=([1], [3]))
    # ab and ad are new, through e and c. ac is kept, cd is gone, and bd was not seen.
    assert curves([first, second, third]) == [[2, 1, 1], [0, 2], [2], [1]]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_counts_equal_those_of_networkx(kind, seed):
    first, second, third = graphs = random_graphs(np.random.default_rng(seed), kind)
    before, after = second.subgraph(third), third.subgraph(second)
    formed = [edge for edge in after.edges if not before.has_edge(*edge)]
    kept, steps = len(after.edges) - len(formed), 3 if kind == "bipartite" else 2
    paths = [
        sum(len(path) == steps + 1 for path in nx.all_simple_paths(second, *edge, steps))
        for edge in formed
    ]
    assert curves(list(map(as_network, graphs))) == [
        [len(formed), len(before.edges) - kept, kept],
        [Counter(paths)[count] for count in range(max(paths) + 1)],
        [sum(paths)],
        [sum(first.has_edge(*edge) for edge in formed)],
    ]
