from importlib import import_module
from importlib.util import find_spec

import networkx as nx
import numpy as np
import pytest

from gofreport.models.foreign import read_ergm
from tests.comparison.test_projectivity import outcomes, projected

pytestmark = pytest.mark.tools

FITS = """
library(ergm)
set.seed(1)
groups <- rep(1:4, each = 25)
same <- 1 * outer(groups, groups, "==")
net <- network(1 * (matrix(runif(1e4), 100) < 0.02 + 0.2 * same))
net %n% "same" <- same
saveRDS(ergm(net ~ edges + mutual + edgecov("same"), estimate = "MPLE"), "dyads.rds")
data(faux.mesa.high)
saveRDS(ergm(faux.mesa.high ~ edges + gwdegree(1, TRUE), estimate = "MPLE"), "degrees.rds")
"""


def test_r_fits_halves_with_their_covariates(rscript, tmp_path):
    rscript(tmp_path, "-e", FITS)

    def edges_from_a_half(name):
        foreign, rng = read_ergm(tmp_path / f"{name}.rds"), np.random.default_rng(0)
        network = foreign.network
        drawn = foreign.fit(network, rng).from_subgraph(np.arange(network.size) % 2 == 0, 5, rng)
        return np.mean([each.edge_count for each in drawn]) / network.edge_count

    assert edges_from_a_half("dyads") == pytest.approx(1, abs=0.25)
    assert edges_from_a_half("degrees") > 1.5


def test_ergmx_fits_halves_with_their_covariates(require):
    require(find_spec("ergmx"), "ergmx")
    ergmx, rng, groups = import_module("ergmx"), np.random.default_rng(0), np.arange(100) // 25
    same = 1.0 * (groups[:, None] == groups)
    linked = (rng.random(same.shape) < 0.02 + 0.2 * same) & ~np.eye(100, dtype=bool)
    graph = nx.DiGraph(np.argwhere(linked).tolist())
    order = list(graph)
    terms = ergmx.edges() + ergmx.mutual() + ergmx.edgecov(same[np.ix_(order, order)])
    dyads = ergmx.ergm(graph, terms, estimate="MPLE")
    assert set(outcomes(projected(None, dyads)).values()) == {"in range"}
    by_node = ergmx.ergm(graph, "edges + mutual + sender", estimate="MPLE")
    assert "a parameter for each node" in outcomes(projected(None, by_node))["ergmx ERGM", None]
    school = ergmx.datasets.load("faux.mesa.high")
    degrees = ergmx.ergm(school, "edges + gwdegree(1, fixed=TRUE)", estimate="MPLE")
    assert outcomes(projected(None, degrees))["ergmx ERGM", "Edges"] == "too many"
