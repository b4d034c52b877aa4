"""Valued ERGMs from R's ergm.count and from ergmx."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import gofreport
from gofreport.models.foreign import read_ergm, recognise
from tests.running import quick

pytestmark = pytest.mark.tools
FEW = {"statistics": ["edges", "total_weight", "triangles"]}


@pytest.fixture(scope="module")
def valued(rscript, tmp_path_factory):
    return rscript(tmp_path_factory.mktemp("valued"), Path(__file__).with_name("valued_fits.R"))


@pytest.fixture(scope="module")
def ergmx(require):
    require(find_spec("ergmx"), "ergmx")
    return import_module("ergmx")


def drawn_from(foreign, count=100):
    rng = np.random.default_rng(0)
    return foreign.fit(foreign.network, rng).chain(count, 1, rng)


def terms_of(network):
    clubs = np.array(network.attributes["club"])[np.array(network.edges)]
    within = network.edge_weights[clubs[0] == clubs[1]].sum()
    return [network.total_weight, network.edge_count, within]


def assert_alike(ours, theirs):
    error = np.sqrt(ours.var(axis=0) / len(ours) + theirs.var(axis=0) / len(theirs))
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 5 * error).all()
    assert ours.std(axis=0) == pytest.approx(theirs.std(axis=0), rel=0.4)


def test_r_gives_its_weights_and_replicates_like_those_of_simulate(valued):
    foreign = read_ergm(valued / "poisson.rds")
    assert np.array_equal(foreign.network.to_numpy().ravel(), np.loadtxt(valued / "contexts.txt"))
    draws = drawn_from(foreign)
    ours = np.array(list(map(terms_of, draws.networks)))
    assert np.array_equal(ours, draws.terms.drawn)
    assert_alike(ours, np.loadtxt(valued / "poisson.csv", delimiter=",", skiprows=1))


def test_missing_pairs_and_the_reference_measure_are_kept(valued, attached):
    foreign = read_ergm(valued / "missing.rds")
    assert (foreign.network.missing_count, foreign.network.total_weight) == (2, 231 - 4)
    draws = drawn_from(foreign, 20)
    assert [each.total_weight for each in draws.networks] == draws.terms.drawn[:, 0].tolist()


def test_a_valued_fit_is_checked_on_weights_beside_a_binary_model(valued, attached):
    report = gofreport.check(None, [f"ergm:{valued / 'poisson.rds'}", "er"], 39, jobs=1, **FEW)
    ergm, binary = report.results.models
    assert (ergm.weighted, binary.weighted, ergm.reference) == (True, False, "adjusted")
    assert ergm.formula.endswith('nodematch("club"), response = "contexts", reference = ~Poisson')
    assert ergm.statistics["total_weight"].role == "fitted"


def test_ergmx_gives_the_poisson_counts_that_it_fitted(ergmx):
    graph = nx.karate_club_graph()
    fit = ergmx.ergm(
        graph,
        "sum + nodematch('club')",
        response="weight",
        reference="Poisson",
        seed=1,
        eval_loglik=False,
    )
    foreign = recognise(fit)
    assert np.array_equal(foreign.network.to_numpy(), nx.to_numpy_array(graph))
    ours = np.array(list(map(terms_of, drawn_from(foreign).networks)))[:, [0, 2]]
    rng, (base, extra) = np.random.default_rng(1), np.exp(fit.params)
    within, between = rng.poisson(272 * base * extra, 999), rng.poisson(289 * base, 999)
    assert_alike(ours, np.column_stack([within + between, within]))
    result = quick(graph, fit, 39, **FEW)
    assert result.verdict == "rejected"  # counts that large would fill far more pairs
    assert result.formula == 'sum + nodematch("club", form = "sum"), reference = ~Poisson'
    graph[0][1]["weight"] += 1
    with pytest.raises(gofreport.InputError, match="1 of the pairs differ"):
        quick(graph, fit, 39, **FEW)


def test_a_latent_space_model_of_counts_draws_counts(ergmx):
    options = {"response": "weight", "family": "Poisson", "sample_size": 200, "burnin": 1000}
    fit = ergmx.ergmm(nx.karate_club_graph(), "euclidean(d=1)", **options, interval=5, seed=1)
    total = quick(None, fit, 39, **FEW).statistics["total_weight"]
    assert total.observed == [231]
    assert total.mean == pytest.approx([231], rel=0.15)
