import pickle

import numpy as np
import pytest

from gofreport.core.dyad_parts import whole_dyads
from gofreport.core.network import Network
from gofreport.core.pairs import PairSet, pair_keys
from gofreport.core.series import on_all_nodes
from gofreport.core.transitions import transitions


def test_a_transition_and_its_replicates_know_the_waves_before_and_drop_unknown_pairs():
    first = Network.build("abcd", [0], [1], missing=([3, 3, 3], [0, 1, 2]))
    second = Network.build("abcd", [0, 2], [2, 3])
    third = Network.build("abcd", [0, 2], [1, 3])
    early, late = transitions([first, second, third])
    assert (early.edge_count, early.pair_count) == (1, 3)
    assert (late.edge_count, late.pair_count) == (2, 6)
    assert first.previous is None
    replicate = pickle.loads(pickle.dumps(late.with_edges(np.array([0]), np.array([3]))))
    assert [each.fingerprint for each in replicate.node_set.past.earlier] == [
        first.fingerprint,
        second.fingerprint,
    ]


def test_a_transition_is_on_the_nodes_that_both_waves_have():
    first = Network.build("abcd", [0, 1, 2], [1, 2, 3])
    second = Network.build("bcde", [0, 0, 2], [1, 2, 3], attributes={"age": "1234"})
    second = second.with_pair_tables({"far": np.arange(16.0).reshape(4, 4)})
    (part,) = transitions(on_all_nodes([first, second]))
    assert (part.names, part.attributes["age"]) == (tuple("bcd"), tuple("123"))
    assert sorted(part.to_networkx().edges) == [("b", "c"), ("b", "d")]
    assert sorted(part.previous.to_networkx().edges) == [("b", "c"), ("c", "d")]
    assert part.node_set.pair_tables["far"].tolist() == [[0, 1, 2], [4, 5, 6], [8, 9, 10]]
    assert not part.missing


@pytest.mark.parametrize("seed", range(5))
def test_all_pairs_but_a_few_are_missing_as_if_they_were_listed(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(4, 12))
    empty = Network.build([f"{i:02}" for i in range(size)], [], [], directed=True)
    spared, more = (rng.random((2, size, size)) < 0.4) & ~np.eye(size, dtype=bool)
    missing = PairSet.all_but(pair_keys(*np.nonzero(spared)), size)
    network = empty.hide(missing).hide(PairSet.of(*np.nonzero(more), directed=True))
    mask, values, classes = spared & ~more, rng.random(size), np.arange(size) % 3
    assert (network.observed_mask() == mask).all()
    assert (network.is_observed(*np.indices(mask.shape)) == mask).all()
    assert network.observed_sums(values, incoming=True) == pytest.approx(values @ mask)
    assert (
        network.observed_counts(classes, classes)
        == np.eye(3)[classes].T @ mask @ np.eye(3)[classes]
    ).all()
    assert (whole_dyads(network).observed_mask() == mask & mask.T).all()
