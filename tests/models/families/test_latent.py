import itertools
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import chisquare

from gofreport.core.network import Network
from gofreport.core.pairs import Deal, PairSet, pair_keys
from gofreport.models.conditional import keeping_degrees
from gofreport.models.families import latent, position_odds, position_sums
from gofreport.models.families.family import smoothed_density
from gofreport.models.families.position_odds import PositionOdds, PositionSampler
from gofreport.models.families.position_sums import PairSums
from gofreport.readers import as_network
from tests.graphs import KINDS, build, random_network
from tests.running import fitted

HIDDEN = ["pairs", "fold", "all but a few"]


def _hidden(network, how, rng):
    if how == "fold":
        return network.hide(Deal.latin(rng.permutation(network.size), 5).pairs(0))
    if how == "all but a few":
        pairs = np.array(network.pairs())
        kept = PairSet.of(*pairs[:, rng.random(pairs.shape[1]) < 0.3], network.directed)
        return network.hide(PairSet.all_but(kept.keys, network.size))
    return network


def _state(network, dimensions, rng, level=-1.0, spread=0.7):
    state = rng.normal(0, spread, (network.size * (1 + network.directed), 1 + dimensions))
    state[:, 0] += level
    return state


def _log_odds(state, size):
    sent, received = state[:size], state[-size:]
    return sent[:, :1] + received[:, 0] + sent[:, 1:] @ received[:, 1:].T


def _dense_sums(network, state):
    """The log-likelihood, its gradient and its curvatures, from n × n arrays."""
    size, mask, links = network.size, network.observed_mask(), network.adjacency().toarray()
    log_odds = _log_odds(state, size)
    chances, slopes = expit(log_odds), np.column_stack([np.ones(len(state)), state[:, 1:]])

    def sums(table, power):
        sent, received = table @ slopes[-size:] ** power, table.T @ slopes[:size] ** power
        return np.vstack([sent, received]) if network.directed else sent

    value = (links * log_odds - np.logaddexp(0, log_odds))[mask].sum() / (2 - network.directed)
    return value, sums(mask * (links - chances), 1), sums(mask * chances * (1 - chances), 2)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("how", HIDDEN)
def test_a_small_network_has_the_dense_sums(kind, how):
    rng = np.random.default_rng(HIDDEN.index(how))
    network = _hidden(random_network(kind, int(rng.integers(20, 70)), 0.2, missing=0.1), how, rng)
    state, sums = _state(network, int(rng.integers(1, 21)), rng), PairSums(network, rng)
    value, *derivatives = _dense_sums(network, state)
    assert sums.log_likelihood(state) == pytest.approx((value, 0))
    assert sums.derivatives(state) == pytest.approx(np.array(derivatives), abs=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_sampled_sums_are_unbiased_and_state_their_error(kind, monkeypatch):
    monkeypatch.setattr(position_sums, "PAIRS_AN_EDGE", 2)
    rng = np.random.default_rng(0)
    network = random_network(kind, 160, 0.02, missing=0.1)
    tails, heads = network.pairs()
    linked = network.has_edges(tails, heads) | (tails < 3) & (heads % 2 == 0)  # with hubs
    network = _hidden(network.with_edges(tails[linked], heads[linked]), "fold", rng)
    state, sums = _state(network, 2, rng, -2, 0.4), PairSums(network, rng, fewest=0)
    assert len(np.unique(sums.sample.depths.clip(0))) > 2
    values, gradients = [], []
    for _ in range(400):
        sums.resample(rng)
        values.append(sums.log_likelihood(state))
        gradients.append(sums.derivatives(state)[0])
    (values, errors), (value, gradient, _) = np.transpose(values), _dense_sums(network, state)
    assert abs(values.mean() - value) < 4 * values.std() / 20
    assert errors.mean() / 5 < values.std() < errors.mean()
    gaps = np.mean(gradients, axis=0) - gradient
    assert (abs(gaps) < 5 * np.std(gradients, axis=0) / 20 + 1e-6).all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("how", HIDDEN)
def test_the_fit_is_where_the_dense_gradient_vanishes(kind, how, monkeypatch):
    monkeypatch.setattr(latent, "TOLERANCE", 1e-14)
    network = _hidden(random_network(kind, 50, 0.3, missing=0.1), how, np.random.default_rng(0))
    fit = fitted("latent", network)
    state = np.vstack([fit.odds.senders, fit.odds.receivers][: 1 + network.directed])
    value, gradient, _ = _dense_sums(network, state)
    pull = [0.25, 2, 2] * (state - [logit(smoothed_density(network)) / 2, 0, 0])
    assert gradient == pytest.approx(pull, abs=1e-3)
    assert fit.likelihood().value == pytest.approx(value)


@pytest.mark.parametrize("kind", KINDS)
def test_a_fit_to_sampled_pairs_is_nearly_as_close_to_the_truth(kind, monkeypatch):
    rng = np.random.default_rng(0)
    empty = Network.build(
        [f"{node:04}" for node in range(2000)],
        [],
        [],
        directed=kind == "directed",
        is_row=np.arange(2000) < 900 if kind == "bipartite" else None,
    )
    truth = PositionOdds.of_state(_state(empty, 2, rng, -3.3, 0.8), 2000)
    network, pairs = PositionSampler(empty, truth)(rng), np.array(empty.pairs())[:, ::7]
    true = truth.probabilities(*pairs)

    def divergence(fewest):
        monkeypatch.setattr(latent, "PairSums", lambda *given: PairSums(*given, fewest))
        fit = fitted("latent", network)
        assert fit.details.converged
        found = fit.odds.probabilities(*pairs)
        return np.sum(true * np.log(true / found) + (1 - true) * np.log((1 - true) / (1 - found)))

    assert not PairSums(network, rng, 0).is_exact
    assert divergence(0) < 1.05 * divergence(10**7)


def test_a_fit_to_sampled_pairs_stops_where_only_noise_moves_it(monkeypatch):
    monkeypatch.setattr(latent, "TOLERANCE", 0)
    monkeypatch.setattr(position_sums, "PAIRS_AN_EDGE", 8)
    monkeypatch.setattr(latent, "PairSums", lambda *given: PairSums(*given, fewest=0))
    assert fitted("latent:d=8", random_network("undirected", 300, 0.02)).details.converged


@pytest.mark.parametrize("kind", KINDS)
def test_draws_link_each_pair_with_its_probability(kind, monkeypatch):
    monkeypatch.setattr(position_odds, "NODES_A_CELL", 4)
    rng, network = np.random.default_rng(0), random_network(kind, 40, missing=0.1)
    state = _state(network, 3, rng)
    sample = PositionSampler(network, PositionOdds.of_state(state, 40))
    counts = sum(sample(rng).adjacency().toarray() for _ in range(2000))
    assert not counts[~network.observed_mask()].any()
    chances = expit(_log_odds(state, 40))[network.pairs()]
    squares = (counts[network.pairs()] - 2000 * chances) ** 2 / (2000 * chances * (1 - chances))
    assert abs(squares.mean() - 1) < 4 * np.sqrt(2 / len(squares))


@pytest.mark.parametrize("directed", [False, True])
def test_rewiring_by_positions_follows_the_enumerated_law(directed):
    rng = np.random.default_rng(0)
    network = build("ab bc cd da" if directed else "ab cd ef", directed=directed)
    state = _state(network, 2, rng, spread=0.6)
    log_odds, law = _log_odds(state, network.size), {}
    for edges in itertools.combinations(np.transpose(network.pairs()), network.edge_count):
        other = network.with_edges(*np.transpose(edges))
        if (other.out_degrees == 1).all() and (other.in_degrees == 1).all():
            law[pair_keys(*other.edges).tobytes()] = np.exp(log_odds[other.edges].sum())
    positions = PositionOdds.of_state(state, network.size).positions
    sample, _ = keeping_degrees(network, odds=positions, by_position=True).start(rng)
    drawn = [pair_keys(*sample(rng).edges).tobytes() for _ in range(1000)]
    expected = 1000 * np.array(list(law.values())) / sum(law.values())
    assert chisquare([drawn.count(key) for key in law], expected).pvalue > 0.001


def test_the_terms_of_many_nodes_round_the_positions_closely():
    rng = np.random.default_rng(0)
    state, (tails, heads) = rng.normal(0, 0.7, (3000, 3)), rng.integers(3000, size=(2, 5000))
    odds, exact = PositionOdds.of_state(state, 3000), _log_odds(state, 3000)[tails, heads]
    assert odds.table.shape == (1000, 1000)
    assert odds.probabilities(tails, heads) == pytest.approx(expit(exact))
    between = odds.table[odds.blocks[tails], odds.blocks[heads]]
    assert np.std(np.log(odds.sender[tails] * odds.receiver[heads] * between) - exact) < 0.05


def test_a_large_network_needs_no_table_of_pairs():
    network, rng = as_network(nx.gnm_random_graph(6000, 6000, seed=0)), np.random.default_rng(0)

    def use(network):
        fit = fitted("latent", network)
        fit.probabilities(*network.edges)
        return fit.odds, fit.likelihood(), fit.sample(rng), fit.conditional.start(rng)[0](rng)

    use(build("ab bc"))  # compiles
    tracemalloc.start()
    odds, likelihood, drawn, rewired = use(network)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2
    assert 0 < likelihood.error < 1e-3 * -likelihood.value
    mean = odds.probabilities(*rng.integers(6000, size=(2, 10**6))).mean() * network.pair_count
    assert drawn.edge_count == pytest.approx(mean, abs=4 * mean**0.5)
    assert (rewired.out_degrees == network.out_degrees).all()
