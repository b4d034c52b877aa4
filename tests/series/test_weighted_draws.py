"""The user's draws with weights have a series read with its own, unasked."""

import networkx as nx
import numpy as np
import pytest

from gofreport import Collection, Waves, check

pytestmark = pytest.mark.usefixtures("no_suggestions")


def drawn(rng, mean=2):
    graph = nx.gnp_random_graph(14, 0.35, seed=int(rng.integers(2**32)))
    if mean:
        nx.set_edge_attributes(graph, {x: 1 + rng.poisson(mean) for x in graph.edges}, "weight")
    return graph


def forms(rng, mean):
    return {
        "waves, function": (Waves, lambda previous, rng: drawn(rng, mean)),
        "waves, lists": (Waves, [[drawn(rng, mean) for _ in range(39)] for _ in range(3)]),
        "members, function": (Collection, lambda member, rng: drawn(rng, mean)),
        "members, all at once": (Collection, lambda rng: [drawn(rng, mean) for _ in range(4)]),
        "members, lists": (Collection, [[drawn(rng, mean) for _ in range(4)] for _ in range(39)]),
        "generated": (Collection, [drawn(rng, mean) for _ in range(40)]),
    }


@pytest.mark.parametrize("form", forms(np.random.default_rng(0), 0))
@pytest.mark.parametrize("mean", [0, 12])
def test_weights_are_checked_only_if_the_draws_have_them(form, mean):
    rng = np.random.default_rng(1)
    kind, model = forms(rng, mean)[form]
    series = kind([drawn(rng) for _ in range(4)])
    found = check(series, {"own": model}, 39, cv="none", jobs=1)["own"]
    assert found.weighted == bool(mean)
    assert found.verdict == "rejected" if mean else "weights" not in found.statistics


def test_ties_that_keep_the_last_wave_s_weights_are_still_ties():
    def later(previous, rng):
        previous.add_edges_from(drawn(rng, 0).edges)
        return previous

    rng = np.random.default_rng(2)
    assert not check(Waves([drawn(rng), drawn(rng)]), later, 19, jobs=1)["later"].weighted


def test_a_member_whose_first_draw_is_empty_does_not_cost_the_others_their_weights():
    def like(member, rng):
        return drawn(rng, 12) if len(member) > 3 else nx.empty_graph(3)

    rng = np.random.default_rng(3)
    members = Collection([nx.empty_graph(3), drawn(rng), drawn(rng)])
    for model in like, [[like(range(size), rng) for size in (3, 14, 14)] for _ in range(39)]:
        found = check(members, {"own": model}, 39, cv="none", jobs=1)["own"]
        assert found.weighted and found.verdict == "rejected"
