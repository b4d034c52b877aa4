import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import special, stats

from gofreport.core.network import Network
from gofreport.models.conditional import split_by_side
from gofreport.models.count_draws import keeping_weight


def kept(network, blocks, strengths, weights):
    tails, heads = network.pairs()
    matrix = np.zeros((network.size,) * 2)
    matrix[tails, heads] = weights
    matrix += matrix.T * (not network.directed)
    members = np.eye(network.size)[blocks]
    sums = np.append(matrix.sum(axis=0), matrix.sum(axis=1))
    return (*(members.T @ matrix @ members).ravel(), *(sums * strengths))


@pytest.mark.parametrize("strengths", [False, True])
@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
@pytest.mark.parametrize(("several", "missing"), list(itertools.product([False, True], repeat=2)))
def test_draws_match_enumeration(kind, strengths, several, missing):
    rng = np.random.default_rng([len(kind), strengths, several, missing])
    size = {"undirected": 5, "directed": 4, "bipartite": 6}[kind]
    nodes = Network.build(
        list("abcdef")[:size],
        [],
        [],
        directed=kind == "directed",
        is_row=np.arange(size) < 3 if kind == "bipartite" else None,
        missing=([0], [size - 1]) if missing else ((), ()),
    )
    blocks = split_by_side(nodes, several * (np.arange(size) % 3 == 1))
    pairs, total = nodes.pairs(), 6 if strengths else 4
    count, groups = len(pairs[0]), {}
    for units in itertools.combinations_with_replacement(range(count), total):
        table = tuple(np.bincount(units, minlength=count))
        groups.setdefault(kept(nodes, blocks, strengths, table), []).append(table)
    tables = max(groups.values(), key=len)
    chances = 1 / special.factorial(tables).prod(axis=1)
    network = nodes.with_edges(*pairs, np.array(tables[0], float))
    sample = keeping_weight(network, blocks, strengths).start(rng)[0]
    draws = 1000
    found = Counter(tuple(sample(rng).weights_of(*pairs)) for _ in range(draws))
    assert set(found) <= set(tables)
    expected = draws * chances / chances.sum()
    assert stats.chisquare([found[table] for table in tables], expected).pvalue > 1e-4


def test_a_huge_total_is_dealt_out_or_left_to_refits():
    network = Network.build(list("abcd"), [0, 1], [1, 2], weights=[3e12, 2e12], missing=([0], [3]))
    rng, blocks = np.random.default_rng(0), np.zeros(4, int)
    sample = keeping_weight(network, blocks, False).start(rng)[0]
    draws = np.array([sample(rng).weights_of(*network.pairs()) for _ in range(200)])
    assert (draws.sum(axis=1) == 5e12).all()
    assert stats.kstest((draws[:, 0] - 1e12) / 8e11**0.5, "norm").pvalue > 1e-4
    assert keeping_weight(network, blocks, True) is None
