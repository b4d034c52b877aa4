"""A binary model sees the ties of a weighted network, and a model of weights the weights."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import gofreport
from gofreport.specs import Candidate
from gofreport.statistics.definition import number
from tests.running import quick

TIES = gofreport.read_network(nx.karate_club_graph())
WEIGHTED = TIES.with_edges(*TIES.edges, np.arange(1.0, 79))
TOTAL = replace(
    number("sum", "Sum", "", "custom", lambda network, _: np.array([network.total_weight])),
    needs_weights=True,
)


def shuffled(network, rng):
    def sample(rng):
        return network.with_edges(*network.edges, rng.permutation(network.edge_weights))

    return gofreport.Fit("shuffled weights", sample=sample, weighted=True)


def test_a_binary_model_gets_the_results_that_it_gets_on_the_ties():
    def sampler(rng):
        return nx.gnp_random_graph(34, 0.14, seed=rng)

    options = {"replicates": 19, "jobs": 1, "calibration_test": False}
    seen, plain = (
        gofreport.check(each, ["er", "beta", sampler], **options).results
        for each in (WEIGHTED, TIES)
    )
    assert (seen.models, seen.comparison) == (plain.models, plain.comparison)


def test_each_model_gets_its_own_statistics_and_page_one_says_which():
    report = gofreport.check(
        WEIGHTED,
        {"er": "er", "own": Candidate("own", shuffled)},
        19,
        statistics=["triangles", TOTAL],
        cv="none",
        jobs=1,
    )
    binary, weighted = report.results.models
    assert (binary.weighted, weighted.weighted) == (False, True)
    assert "sum" not in binary.statistics
    assert binary.not_checked["Sum"] == "The model has no weights."
    assert weighted.statistics["sum"].mean == [78 * 79 / 2]
    assert report.summary().count("ties only") == 1


def test_a_model_of_weights_needs_them():
    with pytest.raises(gofreport.InputError, match="the network has none"):
        quick(TIES, Candidate("own", shuffled), 19)
