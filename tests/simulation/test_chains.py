import random

import networkx as nx
import numpy as np
import pytest
from scipy.signal import lfilter

from gofreport import Fit
from gofreport.models.abilities import Draws, Terms
from gofreport.simulation import chains
from tests.graphs import random_network
from tests.running import quick

pytestmark = pytest.mark.usefixtures("no_suggestions")
NETWORK = random_network("undirected", 40, 0.15)
PAIRS = NETWORK.pairs()


def chain(count, refreshed, rng, density=lambda step: 0.15):
    """Each step draws a share of the pairs again."""
    linked, networks = rng.random(len(PAIRS[0])) < density(0), []
    for step in range(count):
        fresh = rng.random(len(linked)) < density(step)
        linked = np.where(rng.random(len(linked)) < refreshed, fresh, linked)
        networks.append(NETWORK.with_edges(PAIRS[0][linked], PAIRS[1][linked]))
    return networks


def kinds(result):
    return [each.kind for each in result.diagnoses]


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_autocorrelation_time_of_an_autoregression(correlation):
    series = lfilter([1], [1, -correlation], np.random.default_rng(0).standard_normal(40_000))
    expected = (1 + correlation) / (1 - correlation)
    assert chains.autocorrelation_time(series[:, None]) == pytest.approx(expected, rel=0.15)
    assert not chains.drifts(series[:, None])


@pytest.mark.parametrize("count", [20, 40, 200])
def test_independent_draws_are_rarely_doubted(count):
    rng = np.random.default_rng(0)
    runs = [chains.traces(rng.standard_normal((15, count, 1))) for _ in range(100)]
    assert sum(chains.drifts(run) or chains.autocorrelation_time(run) > 1 for run in runs) <= 6


def test_two_chains_that_drift_alike_are_seen_to():
    rng = np.random.default_rng(0)
    first, second = np.linspace(0, 30, 300) + rng.standard_normal((2, 300))
    assert chains.drifts(first[:, None]) and chains.drifts(np.append(first, second)[:, None])


def test_independent_replicates_all_count():
    result = quick(NETWORK, chain(150, 1, np.random.default_rng(0)), 999)
    assert (result.replicates, result.effective_replicates) == (150, 150)


def test_dependent_replicates_are_thinned():
    result = quick(NETWORK, chain(600, 0.3, np.random.default_rng(0)), 999)
    assert 40 < result.effective_replicates < 150  # 600 × 0.3 / 1.7 is 106
    assert "dependent replicates" in kinds(result)


def test_a_sticky_chain_gives_no_verdict():
    result = quick(NETWORK, chain(100, 0.01, np.random.default_rng(0)))
    assert result.verdict == "inconclusive"
    assert "too few replicates" in kinds(result)


def test_a_drifting_chain_gives_no_verdict():
    networks = chain(200, 1, np.random.default_rng(0), lambda step: 0.1 + step / 2000)
    result = quick(NETWORK, networks, 999)
    assert (result.verdict, kinds(result)[0]) == ("inconclusive", "drift")


@pytest.mark.parametrize(("count", "verdict"), [(18, "inconclusive"), (19, "rejected")])
def test_nineteen_replicates_are_needed(count, verdict):
    assert quick(nx.connected_caveman_graph(8, 6), "er", count).verdict == verdict


def test_a_chain_is_run_longer_where_it_allows():
    def run(count, spacing, rng):
        return Draws(chain(count, 1 - 0.7**spacing, rng))

    assert quick(NETWORK, Fit("chain", chain=run), 200).effective_replicates >= 100


def test_replicates_that_pile_up_at_both_ends_are_degenerate():
    rng = np.random.default_rng(0)
    result = quick(NETWORK, chain(99, 1, rng, lambda _: rng.choice([0.002, 0.999], p=[0.85, 0.15])))
    assert (result.verdict, kinds(result)[0]) == ("inconclusive", "degenerate")


def test_replicates_that_miss_their_own_terms_are_not_converged():
    networks = chain(99, 1, np.random.default_rng(0), lambda _: 0.2)
    counts = np.array([[each.edge_count] for each in networks], float)
    stored = Draws(networks, Terms({"edges": NETWORK.edge_count}, counts))
    result = quick(NETWORK, Fit("ERGM", stored=stored))
    assert (result.p_value, result.effective_replicates) == (None, 0)
    assert (result.verdict, kinds(result)[0]) == ("inconclusive", "degenerate")


def test_a_sampler_with_a_fixed_seed_condemns_nothing():
    result = quick(
        nx.gnp_random_graph(30, 0.2, seed=1), lambda rng: nx.gnp_random_graph(30, 0.2, seed=2)
    )
    assert (result.verdict, result.effective_replicates) == ("inconclusive", 1)


def test_a_sampler_with_its_own_generator_is_not_copied_to_workers():
    own = random.Random(0)
    graph = nx.gnp_random_graph(30, 0.2, seed=1)
    result = quick(graph, lambda rng: nx.gnp_random_graph(30, 0.2, seed=own), jobs=2)
    assert result.effective_replicates == 99
    assert "not reproducible" in kinds(result)
