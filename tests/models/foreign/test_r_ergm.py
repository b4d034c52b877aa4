"""Fits from R's ergm, against ergm's own answers."""

import csv
import shutil
from dataclasses import replace
from functools import cache

import cloudpickle
import networkx as nx
import numpy as np
import pytest

from gofreport.core.errors import InputError
from gofreport.core.pairs import PairSet
from gofreport.models.abilities import GivenOtherPairs
from gofreport.models.foreign import read_ergm
from gofreport.models.foreign.ergm_direct import DirectChain
from gofreport.readers import as_network
from gofreport.simulation.replicates import unconditional
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers
from tests.running import observed_terms

pytestmark = pytest.mark.tools


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.fixture(scope="module")
def read(fits):
    return cache(lambda name: read_ergm(fits / f"{name}.rds", slow_refit=name == "mutual"))


@pytest.fixture(scope="module")
def load(read):
    return cache(lambda name: (read(name).network, read(name).fit(read(name).network, rng())))


def recorded_pairs(path, network):
    """The tails, the heads, and any further column."""
    with path.open(encoding="utf-8") as file:
        tails, heads, *more = zip(*list(csv.reader(file))[1:], strict=True)
    ends = [np.array([network.names.index(name) for name in names]) for names in (tails, heads)]
    return *ends, *(np.array(column, float) for column in more)


def mutual_count(network):
    return network.has_edges(*network.edges[::-1]).sum() // 2


def test_the_network_comes_from_the_fit(read):
    network = read("mutual").network
    assert (network.kind, network.size, network.edge_count) == ("directed", 18, 88)
    assert network.nodes[:2] == ["John Bosco", "Gregory"]
    assert network.attributes["group"][network.names.index("Basil")] == "Outcasts"
    assert set(network.attributes) == {"cloisterville", "group", "group3", "group4"}
    assert read("mutual").name == "ergm:mutual.rds"
    assert read("gappy").network.missing_count == 8


def test_sides_and_awkward_names_survive(load):
    network, fit = load("bipartite")
    assert network.nodes == ["zoë", "a'b\")", "100000", "w", "x", "y", "z"]
    assert network.to_numpy().tolist() == [[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 0]]
    assert fit.probabilities(*network.pairs()) == pytest.approx(np.full(12, 5 / 12))


@pytest.mark.parametrize("name", ["mutual", "curved", "covariates"])
def test_probabilities_are_ergms_given_the_observed_network(fits, load, name):
    network, fit = load(name)
    tails, heads, expected = recorded_pairs(fits / f"{name}.pairs.csv", network)
    assert fit.probabilities(tails, heads) == pytest.approx(expected)
    assert isinstance(fit.probabilities, GivenOtherPairs) == (name != "covariates")
    assert (fit.refit is None) == (name == "curved")


@pytest.mark.parametrize(
    ("name", "fitted", "keeps"),
    [
        ("edges", {"edges"}, "number of edges"),
        ("mixing", {"edges", "mixing:group"}, "blocks"),
        ("two_levels", {"edges", "mixing:cloisterville"}, "blocks"),
        ("sociality", {"edges", "degrees"}, "degree"),
        ("covariates", {"edges"}, None),
        ("offset", {"edges"}, None),
    ],
)
def test_independent_fits_need_no_chain(load, name, fitted, keeps):
    network, fit = load(name)
    assert fit.chain is None and fit.quick_refit
    assert fit.fitted == fitted
    assert keeps in fit.conditional.keeps if keeps else fit.conditional is None
    again = fit.refit(network, rng()).odds.probabilities(*network.pairs())
    assert again == pytest.approx(fit.probabilities(*network.pairs()), abs=1e-4)


def test_an_independent_refit_is_ergms_with_those_pairs_missing(fits, load):
    network, fit = load("offset")
    hidden = PairSet.of(*recorded_pairs(fits / "offset.hidden.csv", network), directed=True)
    tails, heads, expected = recorded_pairs(fits / "offset_training.pairs.csv", network)
    refitted = fit.refit(network.hide(hidden), rng())
    assert refitted.odds.probabilities(tails, heads) == pytest.approx(expected, abs=1e-6)


def test_a_slow_refit_predicts_hidden_pairs_from_their_reverses(load):
    network, fit = load("mutual")
    tails, heads = (ends[::9] for ends in np.triu_indices(18, 1))
    chances = fit.refit(network.hide(PairSet.of(tails, heads, True)), rng()).probabilities
    assert fit.refit and not fit.quick_refit
    assert chances(tails, heads) == pytest.approx(fit.probabilities(tails, heads), abs=0.12)
    assert abs(chances(tails, heads) - fit.probabilities(tails, heads)).max() > 0.001


@pytest.mark.parametrize("name", ["mutual", "gappy"])
def test_terms_are_those_of_the_replicates_and_centre_on_the_observed(load, name):
    network, fit = load(name)
    draws = cloudpickle.loads(cloudpickle.dumps(fit.chain(200, 1, rng())))
    counted = [(each.edge_count, mutual_count(each)) for each in draws.networks]
    assert np.array_equal(draws.terms.drawn[:, :2], counted)
    observed = list(observed_terms(fit).values())
    assert observed[:2] == [network.edge_count, mutual_count(network)]
    assert (
        abs(draws.terms.drawn.mean(axis=0) - observed) < 0.6 * draws.terms.drawn.std(axis=0)
    ).all()
    assert all(each.is_observed(*each.edges).all() for each in draws.networks)
    assert {"edges", "mutual_dyads"} == fit.fitted


@pytest.mark.parametrize(
    "name", ["undirected_terms", "directed_terms", "bipartite_terms", "curved", "gappy", "bounded"]
)
def test_our_own_chain_draws_as_ergms_does(read, load, name, monkeypatch):
    network, fit = load(name)
    monkeypatch.setattr(DirectChain, "of", lambda *_: None)
    fits = fit, read(name).fit(network, rng())
    assert ["own chain" in "".join(each.details.notes) for each in fits] == [True, False]
    ours, theirs = (each.chain(200, 2, rng()).terms.drawn for each in fits)
    error = np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / 200)
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= 4 * error).all()


@pytest.mark.parametrize("name", ["mutual", "outdegrees"])
def test_two_chains_give_the_same_replicates_on_any_number_of_cores(load, name):
    found = []
    for jobs in (1, 2):
        with Workers(jobs) as workers:
            found.append(unconditional(*load(name), 201, Streams(0), workers))
    first, second = ([each[i].fingerprint for i in range(each.count)] for each in found)
    assert first == second and len(set(first)) == 201
    assert np.array_equal(found[0].terms.drawn, found[1].terms.drawn)


@pytest.mark.parametrize("name", ["mutual", "outdegrees"])
def test_a_chain_depends_on_its_seed_alone(load, name):
    _, fit = load(name)
    first, again, other = (fit.chain(3, 1, rng(seed)).terms.drawn for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_constraints_bind_the_replicates(load):
    network, fit = load("outdegrees")
    replicates = fit.chain(10, 1, rng()).networks
    assert all(np.array_equal(each.out_degrees, network.out_degrees) for each in replicates)
    assert len({each.fingerprint for each in replicates}) == 10
    assert "out_degree" in fit.fitted and fit.probabilities is None


def test_a_runaway_chain_is_stopped_long_before_the_graph_fills(load):
    network, fit = load("runaway")
    draws = fit.chain(999, 1, rng())
    assert len(draws.networks) == len(draws.terms.drawn) == 999
    assert 5 * network.edge_count < draws.networks[-1].edge_count < network.pair_count / 2


def test_a_pseudo_likelihood_is_not_ranked_and_matches_nothing(load):
    _, fit = load("curved")
    assert "pseudo" in fit.likelihood().incomparable
    assert not fit.fitted and list(observed_terms(fit)) == ["edges", "gwesp.OTP", "gwesp.OTP.decay"]
    assert "MCMC" in load("mutual")[1].likelihood().note


def test_standard_errors_are_ergms_unless_from_a_pseudo_likelihood(fits, load):
    theirs = np.loadtxt(fits / "mutual.errors.csv", skiprows=1)
    assert [*load("mutual")[1].details.standard_errors.values()] == pytest.approx(theirs)
    assert not load("senders")[1].details.standard_errors


def test_nothing_printable_belongs_to_one_node(load):
    network, fit = load("senders")
    assert list(fit.details.coefficients) == ["edges", "mutual"]
    assert len(observed_terms(fit)) == 20
    text = repr((fit.description, observed_terms(fit).keys(), fit.details.notes, fit.related))
    assert not any(name in text for name in network.names)


def test_a_given_network_is_aligned_by_name_or_refused(read, load):
    network, fit = load("covariates")
    graph = nx.Graph()
    graph.add_nodes_from(reversed(network.nodes))
    graph.add_edges_from(network.to_networkx().edges)
    aligned = read("covariates").fit(as_network(graph), rng())
    pairs = network.pairs()
    assert np.array_equal(aligned.probabilities(*pairs), fit.probabilities(*pairs))
    graph.add_edge("Pucci", "Medici")
    for other, cause in [
        (as_network(graph), "1 of the pairs differ"),
        (as_network(nx.relabel_nodes(graph, {"Pucci": "Pulci"})), "lacks 'Pucci'"),
        (as_network(graph.to_directed()), "not directed"),
        (replace(network, missing=PairSet.of([0], [1], False)), "1 of the pairs differ"),
    ]:
        with pytest.raises(InputError, match=cause):
            read("covariates").fit(other, rng())


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("global", "(?s)'business' not found.*global variables"),
        ("targets", "target statistics"),
        ("table", "class data.frame"),
    ],
)
def test_what_cannot_be_checked_is_refused_with_the_cause(read, name, cause):
    with pytest.raises(InputError, match=cause):
        read(name)


def test_neither_a_path_nor_a_profile_beside_it_is_code(fits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".Rprofile").write_text("quit(status = 3)\n")
    path = shutil.copy(fits / "edges.rds", "-e \"); stop('é') $(x).rds")
    assert read_ergm(path).network.size == 16
