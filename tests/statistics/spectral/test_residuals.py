from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose

from gofreport.core.odds import EdgeOdds, IndependentSampler
from gofreport.core.pairs import GroupRule, PairSet
from gofreport.statistics.spectral import residuals
from tests.graphs import network_of
from tests.running import curve, quick

GRAPHS = {
    "undirected": nx.gnp_random_graph(40, 0.25, 0),
    "directed": nx.gnp_random_graph(40, 0.25, 0, directed=True),
    "bipartite": nx.bipartite.random_graph(15, 25, 0.25, 0),
}


def dense_extremes(network, odds):
    size, nodes = network.size, np.arange(network.size)
    chances, adjacency = odds.probabilities(nodes[:, None], nodes), network.adjacency().toarray()
    counted = network.observed_mask() & (chances > 0) & (chances < 1)
    chances = np.where(counted, chances, 0.5)
    if len(odds.table) == size:
        chances = np.minimum(chances, size / (size + 1))
    residuals = counted * (adjacency - chances) / np.sqrt(chances * (1 - chances))
    residuals = residuals.clip(-np.sqrt(size), np.sqrt(size)) / np.sqrt(size - 1)
    if network.bipartite:
        return [np.linalg.norm(residuals[: network.rows, network.rows :], 2)]
    if network.directed:
        residuals = (residuals + residuals.T) / np.sqrt(2)
    return np.linalg.eigvalsh(residuals)[[0, -1]]


def some_odds(form, directed):
    rng = np.random.default_rng(0)
    if form == "matrix":
        chances = rng.choice([0, 1e-9, 0.1, 0.3, 0.6, 1 - 1e-9, 1], (40, 40))
        return EdgeOdds.of_matrix(chances if directed else np.minimum(chances, chances.T))
    sender, receiver = rng.uniform(0.1, 2, (2, 40))
    table = np.array([[0.5, 0.1, 0], [0.1, np.inf, 0.2], [0, 0.2, 0.3]])
    skew = directed * np.triu(np.ones((3, 3)), 1)
    return EdgeOdds(
        sender, receiver if directed else sender, rng.integers(3, size=40), table + skew
    )


@pytest.mark.parametrize("kind", GRAPHS)
@pytest.mark.parametrize("form", ["factors", "matrix"])
def test_equal_to_the_dense_matrix_whatever_is_missing(kind, form):
    whole = network_of(GRAPHS[kind])
    odds, groups = some_odds(form, whole.directed), np.arange(40) % 4
    tails, heads = whole.pairs()
    listed = whole.hide(PairSet.of(tails[::7], heads[::7], whole.directed))
    rule = PairSet(rule=GroupRule(groups, groups, np.eye(4, dtype=bool)))
    for network in whole, listed, listed.hide(rule):
        found = curve(network, "residual_eigenvalue", odds)
        assert_allclose(found, dense_extremes(network, odds), atol=1e-4)


def test_the_runaway_rate_of_a_full_block_costs_no_digits():
    graph = nx.compose(GRAPHS["undirected"], nx.complete_graph(6))
    network, effects = network_of(graph), np.random.default_rng(0).uniform(0.5, 2, 40)
    blocks = 1 * np.isin(network.names, list("012345"))
    effects[blocks.argmax()] *= 1e-20
    odds = EdgeOdds(effects, effects, blocks, np.array([[0.3, 0.3], [0.3, 1e44]]))
    found = curve(network, "residual_eigenvalue", odds)
    assert_allclose(found, dense_extremes(network, odds), atol=1e-4)


def test_missed_communities_stand_out():
    network = network_of(nx.planted_partition_graph(2, 150, 0.3, 0.1, seed=0))
    flat = EdgeOdds.of_blocks(np.zeros(300, int), np.array([[0.2]]))
    drawn = IndependentSampler(network, flat)(np.random.default_rng(0))
    assert_allclose(curve(drawn, "residual_eigenvalue", flat), [-2, 2], atol=0.1)
    assert curve(network, "residual_eigenvalue", flat)[1] > 4


def test_one_surprising_edge_does_not_take_over():
    network = network_of(GRAPHS["undirected"])
    odds = EdgeOdds.of_blocks(np.zeros(40, int), np.array([[0.25]]))
    terms = np.ones(40)
    terms[[network.edges[0][0], network.edges[1][0]]] = 1e-8
    assert curve(network, "residual_eigenvalue", replace(odds, sender=terms, receiver=terms))[1] < 6


def test_certain_pairs_leave_no_residual():
    for graph, chance in (nx.complete_graph(5), 1.0), (nx.empty_graph(5), 0.0):
        odds = EdgeOdds.of_blocks(np.zeros(5, int), np.array([[chance]]))
        assert curve(network_of(graph), "residual_eigenvalue", odds).tolist() == [0, 0]


@pytest.mark.parametrize("seed", range(3))
def test_the_last_bit_of_the_start_decides_no_rank(seed, monkeypatch):
    """All replicates have one spectrum, so crowded that its estimates are chaotic."""
    graph, start = nx.ring_of_cliques(5, 5), residuals.start_vector
    nx.set_node_attributes(graph, {node: "abcde"[node // 5] for node in graph}, "clique")
    last_bits = 1 + 2e-16 * np.random.default_rng(seed).standard_normal(25)
    monkeypatch.setattr(residuals, "start_vector", lambda *given: start(*given) * last_bits)
    found = quick(graph, "dcsbm:by=clique", 39)
    assert found.p_value == 1 and not found.statistics["residual_eigenvalue"].varies
