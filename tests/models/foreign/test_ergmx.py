from importlib import import_module
from importlib.util import find_spec

import cloudpickle
import networkx as nx
import numpy as np
import pytest

import gofreport
from gofreport.core.pairs import PairSet
from gofreport.models.abilities import GivenOtherPairs
from gofreport.models.foreign import recognise
from tests.running import observed_terms

pytestmark = pytest.mark.tools
FORMULA = "edges + nodematch('club') + gwesp(0.25, fixed=TRUE)"
SHORT = {"sample_size": 200, "burnin": 1000, "interval": 5}


def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def ergmx(require):
    require(find_spec("ergmx"), "ergmx")
    return import_module("ergmx")


@pytest.fixture(scope="module")
def closure(ergmx):
    return ergmx.ergm(nx.karate_club_graph(), FORMULA, seed=1, n_chains=1, eval_loglik=False)


def load(theirs, slow_refit=False):
    foreign = recognise(theirs, slow_refit=slow_refit)
    fit = foreign.fit(foreign.network, rng())
    return foreign.network, cloudpickle.loads(cloudpickle.dumps(fit))


def assert_predicts(network, fit, matrix):
    places, (tails, heads) = np.argsort(network.order), network.pairs()
    assert fit.probabilities(tails, heads) == pytest.approx(matrix[places[tails], places[heads]])


def a_fold(network):
    hidden = [ends[::7] for ends in network.pairs()]
    return hidden, network.hide(PairSet.of(*hidden, network.directed))


def test_other_objects_are_not_recognised():
    assert all(recognise(x) is None for x in ("er", np.eye(2), nx.Graph(), [1], len))


def test_a_dependent_fit_gives_a_chain_with_its_own_statistics(ergmx, closure):
    network, fit = load(closure)
    assert observed_terms(fit) == closure.observed and fit.details.coefficients == closure.coef
    assert fit.details.standard_errors == closure.stderr and "own chain" in fit.details.notes[0]
    assert fit.fitted == {"edges"} and {"closure", "mixing:club"} <= fit.related
    assert isinstance(fit.probabilities, GivenOtherPairs) and fit.refit is None
    assert_predicts(network, fit, closure.predict().matrix())
    draws = fit.chain(5, 1, rng())
    for replicate, terms in zip(draws.networks, draws.terms.drawn, strict=True):
        counted = ergmx.summary_stats(replicate.to_networkx(), FORMULA)
        assert terms == pytest.approx(list(counted.values()))


def test_a_curved_fit_centres_on_one_term_a_coefficient(ergmx):
    graph = nx.gnp_random_graph(40, 0.08, seed=1)
    theirs = ergmx.ergm(graph, "edges + gwdegree(0.5)", seed=1, n_chains=1, eval_loglik=False)
    _, fit = load(theirs)
    terms = fit.chain(200, 1, rng()).terms.drawn
    assert terms.shape == (200, 3)
    assert (
        abs(terms.mean(axis=0) - list(observed_terms(fit).values())) < 0.5 * terms.std(axis=0)
    ).all()


def test_a_slow_refit_predicts_hidden_pairs(closure):
    network, fit = load(closure, slow_refit=True)
    hidden, training = a_fold(network)
    chances, edges = fit.refit(training, rng()).probabilities(*hidden), network.has_edges(*hidden)
    assert not fit.releases_gil  # in a forked worker, ergmx would never finish the refit
    assert chances.min() > 0 and chances.max() < 1
    assert chances[edges].mean() > 1.5 * chances[~edges].mean()


def test_missing_pairs_are_no_edges(ergmx):
    graph = nx.karate_club_graph()
    graph.add_edges_from([(0, 1), (33, 4), (5, 20)], na=True)
    theirs = ergmx.ergm(graph, FORMULA, seed=1, n_chains=1, eval_loglik=False)
    network, fit = load(theirs)
    assert (network.edge_count, network.missing_count, observed_terms(fit)["edges"]) == (77, 3, 77)
    draws = fit.chain(50, 1, rng())
    assert [each.edge_count for each in draws.networks] == draws.terms.drawn[:, 0].tolist()


def test_an_independent_bipartite_fit_is_exact(ergmx):
    graph = nx.Graph()
    source = nx.davis_southern_women_graph()
    graph.add_nodes_from(sorted(source.nodes(data=True)))  # the sides interleave
    graph.add_edges_from(source.edges)
    theirs = ergmx.ergm(graph, "edges + b1sociality", bipartite=True)
    network, fit = load(theirs)
    assert (network.rows, fit.chain, list(fit.details.coefficients)) == (18, None, ["edges"])
    assert_predicts(network, fit, theirs.predict().matrix())
    assert fit.likelihood().value == pytest.approx(theirs.loglik)
    assert fit.likelihood().parameters == theirs.df


def test_forbidden_pairs_stay_forbidden_in_a_refit(ergmx):
    graph = nx.planted_partition_graph(2, 10, 0, 0.4, seed=1)
    theirs = ergmx.ergm(graph, "edges + offset(nodematch('block'))", offset_coef=[-np.inf])
    network, fit = load(theirs)
    chances = fit.refit(network, rng()).odds.probabilities(*network.pairs())
    assert np.unique(chances) == pytest.approx([0, graph.number_of_edges() / 100])


def test_constraints_bind_the_replicates(ergmx):
    theirs = ergmx.ergm(
        nx.karate_club_graph(), "nodematch('club')", constraints="degrees", estimate="CD", seed=1
    )
    network, fit = load(theirs)
    replicates = fit.chain(5, 1, rng()).networks
    assert all(np.array_equal(each.out_degrees, network.out_degrees) for each in replicates)
    assert fit.fitted == {"edges", "degrees"} and fit.odds is None


def test_a_bayesian_fit_varies_more_than_its_point_estimate(ergmx):
    graph = nx.florentine_families_graph()
    _, fit = load(ergmx.bergm(graph, "edges", main_iters=300, aux_iters=500, seed=1))
    edges = fit.chain(400, 1, rng()).terms.drawn[:, 0]
    assert edges.mean() == pytest.approx(20, abs=2)
    assert edges.var() > 1.4 * 20 * (1 - 20 / 105)
    assert fit.odds is None and fit.conditional is None


@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
def test_a_latent_space_fit_samples_its_posterior(ergmx, kind):
    graph = {
        "undirected": nx.karate_club_graph(),
        "directed": nx.planted_partition_graph(2, 10, 0.6, 0.1, seed=1, directed=True),
        "bipartite": nx.davis_southern_women_graph(),
    }[kind]
    theirs = ergmx.ergmm(graph, "euclidean(d=2)", seed=1, bipartite=kind == "bipartite", **SHORT)
    network, fit = load(theirs, slow_refit=True)
    assert network.kind == kind
    assert_predicts(network, fit, theirs.predict())
    stream, pairs = rng(), network.pairs()
    shares = np.mean([fit.sample(stream).has_edges(*pairs) for _ in range(300)], axis=0)
    assert shares == pytest.approx(fit.probabilities(*pairs), abs=0.13)
    hidden, training = a_fold(network)
    chances, edges = fit.refit(training, rng()).probabilities(*hidden), network.has_edges(*hidden)
    assert chances[edges].mean() > chances[~edges].mean()


def test_synthetic_fits_are_refused(ergmx):
    graph = nx.karate_club_graph()
    with pytest.raises(gofreport.InputError, match="target statistics"):
        recognise(ergmx.ergm(graph, "edges", target_stats=[50], seed=1))


def test_a_check_is_adjusted_for_the_terms(closure):
    report = gofreport.check(nx.karate_club_graph(), closure, replicates=99, jobs=1)
    (result,) = report.to_dict()["models"]
    assert result["reference"] == "adjusted"
    assert result["statistics"]["shared_partners"]["role"] == "related"
    assert result["verdict"] == "rejected"  # the model has no hubs


@pytest.mark.parametrize("library", ["networkx", "igraph"])
@pytest.mark.parametrize("weight", [-1.5, 0, "strong"])
def test_weights_that_the_fit_never_used_are_no_matter(ergmx, library, weight):
    graph = nx.karate_club_graph()
    graph.edges[0, 1]["weight"] = weight
    if library == "igraph":
        graph = import_module("igraph").Graph.from_networkx(graph)
    network, _ = load(ergmx.ergm(graph, "edges + nodematch('club')"))
    assert network.fingerprint == gofreport.as_network(nx.karate_club_graph()).fingerprint
    assert list(network.attributes) == ["club"]
