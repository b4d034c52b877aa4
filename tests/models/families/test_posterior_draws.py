import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, homogeneity_score

import gofreport
from gofreport.models.families.label_draws import draw_labels
from tests.graphs import KINDS, build, random_network
from tests.running import fitted, quick
from validation import networks as truths
from validation import realistic

pytestmark = pytest.mark.usefixtures("no_suggestions")


@pytest.mark.parametrize("corrected", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_drawn_blocks_never_join_clear_ones(kind, corrected):
    rng = np.random.default_rng(0)
    network = truths.World(truths.clear_blocks, kind, 160, missing=0.1).draw(rng)
    planted = 2 * network.sides + np.arange(160) % 2
    free, two = (99 * network.sides + draw_labels(network, corrected, k, rng) for k in (None, 2))
    assert homogeneity_score(planted, free) > 0.9
    assert adjusted_rand_score(planted, two) > 0.9


def test_more_than_eight_blocks_are_found():
    network, _ = realistic.planted("dcsbm", [20] * 12, 200, 12, np.random.default_rng(0), 0.3)
    assert fitted("dcsbm", network).blocks.labels.max() + 1 >= 11


@pytest.mark.parametrize("label", [list(realistic.HARD)[row] for row in (1, 5, 7, 10)])
def test_a_true_model_on_a_hard_network_is_rarely_rejected(label):
    verdicts = [realistic.hard_trial(label, index)[1] for index in range(1001, 1005)]
    assert verdicts.count("rejected") <= 1  # more has chance 0.014 at the 5% level


@pytest.mark.parametrize("spec", ["dcsbm", "latent", "graphon"])
def test_added_closure_is_rejected(spec):
    networks = (realistic.closed(spec, 0.6, np.random.default_rng(seed))[0] for seed in range(3))
    assert sum(quick(each, spec, 199).verdict == "rejected" for each in networks) >= 2


@pytest.mark.parametrize("spec", ["sbm", "dcsbm:k=2", "latent", "graphon"])
def test_estimated_structure_makes_no_claim_about_attributes(spec):
    result = quick(random_network("undirected"), spec, 19)
    assert "mixing:group" not in result.statistics
    assert "no claim about attributes" in result.not_checked["Mixing by group"]


@pytest.mark.parametrize("spec", ["sbm", "dcsbm:k=2", "latent", "graphon"])
@pytest.mark.parametrize("graph", [build("ab"), nx.empty_graph(5), nx.complete_graph(5)], ids=str)
def test_draws_cope_with_nothing_to_learn(spec, graph):
    assert quick(graph, spec, 19).verdict == "not rejected"


TWO_CHECKS = """
import gofreport, networkx as nx

for case in (nx.davis_southern_women_graph(), "latent"), (nx.ring_of_cliques(5, 5), "dcsbm"):
    (model,) = gofreport.check(*case, 99, jobs=1, calibration_test=False).results.models
    print(model.p_value, round(model.prediction.log_loss, 7), model.statistics["geodesics"].mean)
"""


def test_another_blas_kernel_gives_the_same_verdict_and_loss():
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", TWO_CHECKS], env=os.environ | {"OPENBLAS_CORETYPE": core}
        )
        for core in ("Haswell", "Nehalem")
    )
    assert first == second


@pytest.mark.parametrize("spec", ["dcsbm", "latent", "graphon"])
@pytest.mark.parametrize("graph", [nx.star_graph(9), nx.complete_graph(7)], ids=["star", "full"])
def test_replicates_that_are_all_the_network_tie_with_it(spec, graph):
    model = gofreport.check(graph, spec, 19, cv="none", jobs=1).results.models[0]
    assert model.p_value == 1
    assert not any(each.varies for each in model.statistics.values())
