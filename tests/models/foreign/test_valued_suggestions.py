"""The terms that valued ERGMs are told, tried in R."""

import gofreport
from gofreport.suggestions import ergm_terms
from tests.graphs import KINDS, random_network

ZACH = "suppressMessages(library(ergm.count)); data(zach); set.seed(1)\n"


def test_the_karate_clubs_counts_are_told_of_its_factions_and_its_zeros(
    rscript, attached, tmp_path
):
    fit = "ergm(zach ~ sum, response = 'contexts', reference = ~Poisson, eval.loglik = FALSE)"
    rscript(tmp_path, "-e", f"{ZACH}saveRDS({fit}, 'fit.rds')")
    report = gofreport.check(model=f"ergm:{tmp_path / 'fit.rds'}", replicates=39, jobs=1)
    (model,) = report.results.models
    told = model.suggestions
    assert told[0].covariate in ("club", "faction", "faction.id")
    assert told[-1].mechanism == "dispersion" and "no law" in model.prediction.pit_p_value_reason
    formula = " + ".join(["zach ~ sum", *(each.try_ for each in told)])
    rscript(
        tmp_path, "-e", f"{ZACH}stopifnot(is.finite(summary({formula}, response = 'contexts')))"
    )


def test_ergm_knows_every_valued_term_that_can_be_written(rscript, tmp_path):
    calls = ["m <- matrix(rpois(100, 1), 10); m <- m + t(m); diag(m) <- 0"]
    for kind in KINDS:
        network = random_network(kind, 10)
        mechanisms = ["degrees", "closure"] + ["reciprocity"] * network.directed
        terms = [term for each in mechanisms for term in ergm_terms.of_weights(network, each)]
        terms += ergm_terms.of_weights(network, "dispersion", ["negbin", "hurdle"])
        shape = f"directed = {str(network.directed).upper()}, bipartite = "
        shape += "10" if network.bipartite else "FALSE"
        calls += [
            f"y <- network(m, {shape}, ignore.eval = FALSE, names.eval = 'w')",
            f"stopifnot(is.finite(summary(y ~ {' + '.join(terms)}, response = 'w')))",
        ]
    rscript(tmp_path, "-e", ZACH + "\n".join(calls))
