import tracemalloc
from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from gofreport import InputError, Waves, as_network, check
from gofreport.core.network import Network
from gofreport.core.pairs import PairSet, pair_keys
from gofreport.core.transitions import transitions
from gofreport.models.family_specs import families_in
from gofreport.models.memory import Memory
from gofreport.models.within_pairs import keeping_within
from tests.waves import KINDS, random_waves

SPECS = "er beta sbm:by=group dcsbm:by=group sbm dcsbm:k=2 latent graphon logit:match=group"
MUTUAL = "er:mutual=yes beta:mutual=yes dcsbm:mutual=yes logit:match=group,mutual=yes"


def fitted(spec, part, seed=0):
    return Memory(families_in(spec)[0][1]).fit(part, np.random.default_rng(seed))


def ties(network):
    return set(zip(*(ends.tolist() for ends in network.edges), strict=True))


def test_the_two_rates_and_the_likelihood_are_those_of_a_hand_solved_wave():
    before = Network.build("abcde", [0, 0, 1, 2], [1, 2, 2, 3])
    (part,) = transitions([before, Network.build("abcde", [0, 0, 1, 3, 0], [1, 2, 2, 4, 4])])
    fit = fitted("er", part)
    assert fit.law.probabilities(np.array([2, 1]), np.array([3, 4])) == pytest.approx(
        [3 / 4, 2 / 6]
    )
    expected = 3 * np.log(3 / 4) + np.log(1 / 4) + 2 * np.log(2 / 6) + 4 * np.log(4 / 6)
    assert (fit.likelihood().value, fit.likelihood().parameters) == pytest.approx((expected, 2))
    assert fitted("logit", part).details.coefficients == pytest.approx(
        {"Form~edges": np.log(2 / 4), "Persist~edges": np.log(3)}, abs=1e-5
    )


@pytest.mark.parametrize(
    ("spec", "kind"),
    [(spec, KINDS[i % 3]) for i, spec in enumerate(SPECS.split())]
    + [(spec, kind) for spec in ("er", "beta", "logit:match=group,nodes=yes") for kind in KINDS]
    + [(spec, "directed") for spec in MUTUAL.split()],
)
def test_every_family_draws_and_predicts_with_memory(spec, kind):
    rng = np.random.default_rng(len(spec))
    part = transitions(random_waves(rng, kind, count=2))[0]
    fit, old = fitted(spec, part), ties(part.previous)
    kept, formed = len(ties(part) & old), len(ties(part) - old)
    drawn = [ties(fit.sample(rng)) for _ in range(100)]
    assert np.mean([len(each & old) for each in drawn]) == pytest.approx(kept, rel=0.15)
    assert np.mean([len(each - old) for each in drawn]) == pytest.approx(formed, rel=0.25)
    chances, was_tie = fit.probabilities(*part.pairs()), part.previous.has_edges(*part.pairs())
    assert 0 < chances[~was_tie].mean() < chances[was_tie].mean() < 1
    if fit.conditional:
        replicate = fit.conditional.start(rng)[0](rng)
        assert (len(ties(replicate) & old), len(ties(replicate) - old)) == (kept, formed)
        assert ties(replicate) != ties(part)
        if "degrees" in fit.conditional.kept:
            assert (replicate.out_degrees == part.out_degrees).all()
            assert (replicate.in_degrees == part.in_degrees).all()


def test_a_one_way_tie_is_returned_at_a_rate_of_its_own():
    before = Network.build("abcdef", [0, 2, 4], [1, 3, 5], directed=True)
    after = Network.build("abcdef", [0, 1, 2, 3, 4, 0], [1, 0, 3, 2, 5, 4], directed=True)
    law = fitted("er:mutual=yes", transitions([before, after])[0]).law
    chances = law.probabilities(np.array([5, 0, 1]), np.array([4, 1, 2]))
    assert chances == pytest.approx([2 / 3, 1, 1 / 24], abs=1e-4)


@pytest.mark.parametrize("kind", ["undirected", "directed"])
@pytest.mark.parametrize("levels", [1, 2])
def test_draws_among_old_ties_are_uniform_given_degrees_and_block_counts(kind, levels):
    size, directed = 5 if kind == "directed" else 6, kind == "directed"
    graph = nx.complete_graph(size, nx.DiGraph if directed else nx.Graph)
    graph.remove_edge(0, 1)
    support, blocks = as_network(graph), np.arange(size) % levels
    ring = np.array([0, 2, 1, 3, 5, 4] if size == 6 else [0, 2, 4, 1, 3])
    network = support.with_edges(ring, np.roll(ring, -1))
    network = network.hide(PairSet.all_but(pair_keys(*support.arcs), size))

    def counts(each):
        parts = each.out_degrees, each.in_degrees, each.edge_counts(blocks, blocks).ravel()
        return np.concatenate(parts).tolist()

    subsets = combinations(ties(support), network.edge_count)
    every = (network.with_edges(*np.transpose(subset)) for subset in subsets)
    allowed = {frozenset(ties(each)) for each in every if counts(each) == counts(network)}
    rng = np.random.default_rng(0)
    sample = keeping_within(network, blocks, True, rng)
    seen = Counter(frozenset(ties(sample(rng))) for _ in range(30 * len(allowed)))
    assert len(allowed) > 2
    assert seen.keys() == allowed
    assert stats.chisquare(list(seen.values())).pvalue > 1e-3


@pytest.mark.parametrize("spec", ["er", "beta"])
def test_large_sparse_waves_need_no_array_of_all_pairs(spec):
    rng, size = np.random.default_rng(0), 20_000
    ends, names = rng.integers(size, size=(2, 3 * size)), list(map(str, range(size)))
    waves = [Network.build(names, *ends[:, start:][:, : 2 * size]) for start in (0, size)]
    fitted(spec, transitions(random_waves(rng, count=2))[0]).conditional.start(rng)  # compiles
    tracemalloc.start()
    fit = fitted(spec, transitions(waves)[0])
    drawn = fit.sample(rng), fit.conditional.start(rng)[0](rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size**2 / 8
    assert [each.edge_count for each in drawn] == pytest.approx([2 * size] * 2, rel=0.02)


def test_memory_needs_waves():
    with pytest.raises(InputError, match="needs the waves"):
        fitted("er", as_network(nx.karate_club_graph()))


def test_a_node_without_an_old_tie_has_no_effect_on_keeping_one():
    graphs = nx.cycle_graph(12), nx.circulant_graph(12, [1, 2])
    graphs[0].add_edges_from([(0, 6), (1, 7), (2, 8)])
    graphs[1].remove_edges_from([(0, 1), (6, 7)])
    for graph in graphs:
        graph.add_nodes_from(range(12, 20))
    (part,) = transitions(list(map(as_network, graphs)))
    assert fitted("beta", part).likelihood().parameters == 20 + 12


def test_groups_that_last_are_not_taken_for_closure():
    """The few new ties hardly show the groups, but they follow the old ties, which do."""
    rng, groups, spec = np.random.default_rng(0), np.arange(40) % 2, "memory:dcsbm"
    chances, inside = np.where(groups[:, None] == groups, 0.1, 0.005), []
    for _ in range(4):
        first = np.triu(rng.random(chances.shape) < 4 * chances, 1)
        second = np.triu(rng.random(chances.shape) < np.where(first, 0.7, chances / 1.5), 1)
        waves = Waves([1 * (each | each.T) for each in (first, second)])
        report = check(waves, spec, 39, statistics=["closed_paths"], cv="none", jobs=1)
        found = report[spec].statistics["closed_paths"]
        inside.append(found.observed[0] <= found.upper[0])
    assert sum(inside) >= 3
