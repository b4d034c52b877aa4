"""The terms that ERGMs are told, tried in R."""

import json

import networkx as nx
import numpy as np
import pytest

import gofreport
from gofreport.suggestions import ergm_terms

QUICK = {"replicates": 59, "cv": None, "spectral_fit": False, "jobs": 1}
NETWORKS = """
suppressMessages(library(ergm)); data(faux.mesa.high); data(sampson); set.seed(1)
mesa <- faux.mesa.high; monks <- samplike
kind <- sample(c("a", "b"), 40, TRUE); size <- rnorm(30)
odds <- outer(1.5 * (kind == "a") + rnorm(40), size, "+") - 2.7
clubs <- network(matrix(rbinom(1200, 1, plogis(odds)), 40), bipartite = 40, directed = FALSE)
clubs %v% "kind" <- c(kind, rep(NA, 30)); clubs %v% "size" <- c(rep(NA, 40), size)
far <- as.matrix(dist(matrix(runif(100), 50)))
town <- network(lower.tri(far) * rbinom(2500, 1, plogis(-4 * far)), directed = FALSE)
town %n% "far" <- far
seats <- matrix(rbinom(2400, 1, 0.02), 60)
for (each in 1:25) seats[sample(60, 2), sample(40, 3)] <- 1
boards <- network(seats, bipartite = 60, directed = FALSE)
age <- rnorm(60); asks <- matrix(rbinom(3600, 1, plogis(age - 2.5)), 60); diag(asks) <- 0
office <- network(asks); office %v% "age" <- age
"""


def told(rscript, folder, formula):
    rscript(folder, "-e", f"{NETWORKS}saveRDS(ergm({formula}), 'fit.rds')")
    report = gofreport.check(model=f"ergm:{folder / 'fit.rds'}", **QUICK)
    assert "avoid" not in report.summary()
    return report.results.models[0].suggestions


@pytest.mark.parametrize(
    ("formula", "known"),
    [
        ("mesa ~ edges", ['nodematch("Grade")']),
        (
            "mesa ~ edges + nodematch('Grade') + nodematch('Race') + nodematch('Sex')",
            ["gwesp(0.25, fixed = TRUE)"],
        ),
        ("monks ~ edges", ['nodematch("group")']),
        ("clubs ~ edges", ['b1factor("kind")', 'b2cov("size")']),
        ("town ~ edges", ['edgecov("far")']),
        ("office ~ edges", ['nodeocov("age")']),
        ("office ~ edges + nodecov('age')", ['nodeocov("age")']),
        ("boards ~ edges", ["gwb1dsp(0.25, fixed = TRUE) + gwb2degree(0.5, fixed = TRUE)"]),
    ],
)
def test_each_term_is_the_known_one_and_raises_the_pseudo_likelihood(
    rscript, tmp_path, formula, known
):
    terms = [each.try_ for each in told(rscript, tmp_path, formula)]
    assert sorted(terms[: len(known)]) == known
    formulas = [" + ".join([formula, *terms[:count]]) for count in range(len(terms) + 1)]
    fits = ", ".join(f"AIC(ergm({each}, estimate = 'MPLE'))" for each in formulas)
    rscript(tmp_path, "-e", f"{NETWORKS}cat('[', toString(c({fits})), ']', file = 'aic.json')")
    criteria = json.loads((tmp_path / "aic.json").read_text())
    assert criteria == sorted(set(criteria), reverse=True)


def test_ergm_knows_every_term_that_can_be_written(rscript, tmp_path):
    saved = "for (x in c('mesa', 'monks', 'clubs')) saveRDS(get(x), paste0(x, '.rds'))"
    rscript(tmp_path, "-e", NETWORKS + saved)
    covariates = {
        "mesa": [("Grade", form) for form in ("match", "factor", "mix", "cov", "absdiff")],
        "monks": [("group", form) for form in ("factor", "ofactor", "ifactor")],
        "clubs": [("kind", "factor"), ("size", "cov")],
    }
    calls = []
    for name, own in covariates.items():
        network = gofreport.as_network(tmp_path / f"{name}.rds")
        mechanisms = ["degrees", "closure"] + ["reciprocity"] * network.directed
        terms = [term for each in mechanisms for term in ergm_terms.of_structure(network, each)]
        terms += [term for each in own for term in ergm_terms.of_covariate(network, *each)]
        calls.append(f"stopifnot(is.finite(summary({name} ~ {' + '.join(terms)})))")
    rscript(tmp_path, "-e", NETWORKS + "\n".join(calls))


def test_a_matrix_in_the_graph_is_a_covariate_unless_the_edges_were_cut_from_it():
    ergmx = pytest.importorskip("ergmx")
    rng = np.random.default_rng(0)
    far = abs(np.subtract.outer(*[rng.random(40)] * 2))
    liking = np.triu(rng.logistic(-6 * far), 1)
    graph = nx.Graph(liking > 0)
    graph.graph.update(far=far, liking=liking + liking.T, layout=rng.random((40, 2)))
    without, own = (
        gofreport.check(model=ergmx.ergm(graph, formula), **QUICK).results.models[0]
        for formula in ("edges", "edges + edgecov('far')")
    )
    assert [name for name in own.statistics if name.startswith("pair:")] == ["pair:far"]
    assert own.statistics["pair:far"].role == "related"
    assert without.suggestions[0].try_ == 'edgecov("far")'


@pytest.mark.parametrize("name", ["monks", "boards"])
def test_terms_of_one_end_have_the_names_estimates_and_errors_of_ergm(rscript, tmp_path, name):
    one, other = ("nodeo", "nodei") if name == "monks" else ("b1", "b2")
    terms = f"{one}cov('x') + {other}cov('x') + {one}factor('f') + {other}factor('f')"
    code = f"""net <- {name}; n <- network.size(net); net %v% 'x' <- rnorm(n)
    net %v% 'f' <- rep_len(c('a', 'b', 'c'), n); saveRDS(net, 'net.rds')
    fit <- summary(ergm(net ~ edges + {terms}))$coefficients
    jsonlite::write_json(asplit(fit[, 1:2], 1), 'fit.json', digits = 8)"""
    rscript(tmp_path, "-e", NETWORKS + code)
    theirs = json.loads((tmp_path / "fit.json").read_text())
    spec = "logit:ocov=x,icov=x,ofactor=f,ifactor=f"
    ours = gofreport.check(tmp_path / "net.rds", spec, statistics="none", **QUICK)[spec]
    assert ours.coefficients.keys() == theirs.keys()
    for term, pair in theirs.items():
        assert [ours.coefficients[term], ours.standard_errors[term]] == pytest.approx(
            pair, abs=1e-3
        )
