import pickle

import numpy as np

from gofreport.core.network import Network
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
    assert [each.fingerprint for each in replicate.node_set.earlier] == [
        first.fingerprint,
        second.fingerprint,
    ]
