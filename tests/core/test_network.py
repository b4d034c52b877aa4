import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gofreport import EdgeOdds, InputError, Network
from gofreport.core.odds import IndependentSampler
from gofreport.core.pairs import GroupRule, PairSet
from tests.graphs import KINDS, build, random_network


def latin(size, folds, seed):
    groups = np.random.default_rng(seed).integers(0, folds, size)
    table = np.add.outer(range(folds), range(folds)) % folds == 0
    return PairSet(rule=GroupRule(groups, groups, table))


@given(
    st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7))),
    st.booleans(),
    st.permutations(range(8)),
)
def test_matches_networkx_in_any_order(edges, directed, order):
    graph = (nx.DiGraph if directed else nx.Graph)()
    graph.add_nodes_from(range(8))
    graph.add_edges_from(edge for edge in edges if edge[0] != edge[1])
    ends = [[order.index(edge[end]) for edge in edges] for end in (0, 1)]
    network = Network.build([str(node) for node in order], *ends, directed=directed)
    assert (network.adjacency().toarray() == nx.to_numpy_array(graph)).all()
    assert (network.to_numpy() == nx.to_numpy_array(graph, order)).all()
    reading = network.reading
    assert network.edge_count + reading.loops_dropped + reading.repeats_merged == len(edges)
    plain = Network.build(list("01234567"), *np.reshape(edges, (-1, 2)).T, directed=directed)
    assert plain.fingerprint == network.fingerprint


@pytest.mark.parametrize("kind", KINDS)
def test_sums_over_observed_pairs_equal_those_over_the_mask(kind):
    whole = random_network(kind, 20, missing=0.1)
    first, second = latin(20, 3, 1), latin(20, 4, 2)
    network, numbers = whole.hide(first).hide(second), np.arange(20)
    hidden = first.contains(numbers[:, None], numbers) | second.contains(numbers[:, None], numbers)
    mask = whole.observed_mask() & ~hidden
    assert (network.observed_mask() == mask).all()
    assert (network.adjacency().toarray() == whole.adjacency().toarray() * mask).all()
    values = np.random.default_rng(0).random((20, 2))
    assert np.allclose(network.observed_sums(values), mask @ values)
    assert np.allclose(network.observed_sums(values, incoming=True), mask.T @ values)
    members = np.eye(3)[numbers % 3]
    assert (network.observed_counts(numbers % 3, numbers % 3) == members.T @ mask @ members).all()
    assert network.pair_count == len(network.pairs()[0])
    assert pickle.loads(pickle.dumps(network)).pair_count == network.pair_count


def test_a_missing_pair_is_no_part_of_the_density():
    network = build("ab bc", missing="cd")
    assert (network.edge_count, network.pair_count, network.missing_count) == (2, 5, 1)


def test_an_edge_within_a_side_is_refused():
    with pytest.raises(InputError, match="'a' and 'b'"):
        build("ab ax", is_row=[True, True, False])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", ["factored", "matrix"])
def test_each_pair_is_drawn_with_its_probability(kind, form):
    network, rng = random_network(kind, 12, missing=0.1), np.random.default_rng(0)
    sender = rng.exponential(size=12)
    receiver = rng.exponential(size=12) if kind == "directed" else sender
    table = np.array([[1, 0], [0.5 * (kind == "directed"), np.inf]])
    odds, numbers = EdgeOdds(sender, receiver, np.arange(12) % 2, table), np.arange(12)
    chances = odds.probabilities(numbers[:, None], numbers)
    sample = IndependentSampler(
        network, odds if form == "factored" else EdgeOdds.of_matrix(chances)
    )
    mean = sum(sample(rng).adjacency() for _ in range(2000)).toarray() / 2000
    chances *= network.observed_mask()
    assert (abs(mean - chances) <= 4.5 * np.sqrt(chances * (1 - chances) / 2000) + 1e-12).all()


@pytest.mark.parametrize("kind", KINDS)
def test_has_edges_follows_the_adjacency(kind):
    network, nodes = random_network(kind), np.arange(30)
    found = network.has_edges(nodes[:, None], nodes)
    assert (found == network.adjacency().toarray()).all()
    assert not network.has_edges(np.array([-1, 30, 0]), np.array([0, 0, 30])).any()


def test_the_weights_of_repeats_add_up_and_a_zero_is_no_edge():
    network = Network.build("cab", [0, 1, 1, 2, 0], [1, 0, 2, 2, 2], weights=[2, 0.5, 0, 9, 4])
    assert network.to_numpy().tolist() == [[0, 2.5, 4], [2.5, 0, 0], [4, 0, 0]]
    assert (network.edge_count, network.total_weight) == (2, 6.5)
    assert network.out_strengths.tolist() == [2.5, 4, 6.5]
    assert network.to_networkx()["a"]["c"] == {"weight": 2.5}


@pytest.mark.parametrize("directed", [False, True])
def test_copies_keep_weights_and_the_fingerprint_sees_them(directed):
    rng = np.random.default_rng(0)
    tails, heads = rng.integers(9, size=(2, 40))
    names = [str(i) for i in range(9)]
    network = Network.build(names, tails, heads, directed=directed, weights=rng.random(40))
    plain = Network.build(names, tails, heads, directed=directed)
    assert network.ties.fingerprint == plain.fingerprint != network.fingerprint
    assert pickle.loads(pickle.dumps(network)).fingerprint == network.fingerprint
    hidden = network.hide(PairSet.of(*(ends[:3] for ends in network.edges), directed))
    assert hidden.weights_of(*network.edges).tolist() == [0, 0, 0, *network.edge_weights[3:]]
