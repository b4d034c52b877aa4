"""gofreport beside ergmx and R's ergm::gof, in CPU time on one core.

Each draws networks from an Erdős–Rényi fit, and counts degrees, shared partners and geodesics.
"""

import math
import shutil
import subprocess
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np

import gofreport
from benchmarks.inputs import published, seconds, small
from validation.study import markdown

REPLICATES, PEER_REPLICATES = 999, 100
STATISTICS = ["degree", "shared_partners", "geodesics"]
MOST_NODES_FOR_R = 2000
HOSPITAL = "detailed_list_of_contacts_Hospital.dat_.gz"
R_CODE = """
suppressMessages(library(ergm))
arguments <- commandArgs(TRUE)
net <- network.initialize(as.integer(arguments[2]), directed = FALSE)
edges <- as.matrix(read.table(arguments[1]))
net <- add.edges(net, edges[, 1], edges[, 2])
fit <- suppressMessages(ergm(net ~ edges))
control <- control.gof.ergm(nsim = as.integer(arguments[3]), seed = 1)
took <- system.time(gof(fit, GOF = ~ degree + espartners + distance - model, control = control))
cat(took[[1]] + took[[2]])
"""


@cache
def _blogs() -> gofreport.Network:
    return published("polblogs.gml")


def _own(network: gofreport.Network) -> tuple[float, float]:
    """What a further replicate costs, and a whole check over its replicates."""
    check = partial(
        gofreport.check, network, "er", statistics=STATISTICS, cv="none", jobs=1, progress=False
    )
    check(replicates=19)  # loads the kernels, as the peers' libraries are loaded before timing
    whole, longer = (seconds(partial(check, replicates=k * REPLICATES)) for k in (1, 4))
    return (longer - whole) / (3 * REPLICATES), whole / REPLICATES


@cache
def _ergmx(network: gofreport.Network) -> float:
    import ergmx
    import igraph

    graph = igraph.Graph(network.size, np.column_stack(network.edges).tolist())
    coefficient = math.log(network.edge_count / (network.pair_count - network.edge_count))
    statistics = ["degree", "espartners", "distance"]
    work = partial(ergmx.gof, graph, "edges", [coefficient], stats=statistics, seed=1, n_chains=1)
    return seconds(partial(work, nsim=PEER_REPLICATES)) / PEER_REPLICATES


def _ergm(network: gofreport.Network) -> float | None:
    if network.size > MOST_NODES_FOR_R or not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        edges, script = Path(folder, "edges.txt"), Path(folder, "gof.R")
        np.savetxt(edges, np.column_stack(network.edges) + 1, "%d")
        script.write_text(R_CODE)
        command = ["Rscript", str(script), str(edges), str(network.size), str(PEER_REPLICATES)]
        return (
            float(subprocess.run(command, capture_output=True, check=True).stdout) / PEER_REPLICATES
        )


def replicate_times() -> str:
    rows = []
    for name, network in [
        ("Random", small()),
        ("Political blogs", _blogs()),
        ("CA-GrQc", published("CA-GrQc.txt")),
    ]:
        own, whole = _own(network)
        peers = [
            f"{1000 * time:,.1f} ms, {time / own:,.0f}× ({time / whole:,.0f}×)"
            if time
            else "not run"
            for time in (_ergmx(network), _ergm(network))
        ]
        ours = f"{1000 * own:.3g} ms ({1000 * whole:.3g})"
        rows.append([name, f"{network.size:,}", f"{network.edge_count:,}", ours, *peers])
    return markdown(["Network", "Nodes", "Edges", "gofreport", "ergmx", "ergm::gof"], rows)


def _counts(size: int, rate: float) -> gofreport.Network:
    counts = np.triu(np.random.default_rng(0).poisson(rate, (size, size)), 1)
    return gofreport.as_network(counts + counts.T, weighted=True)


def valued_times() -> str:
    """ergmx's valued `gof` gives one curve, the distribution of the values."""
    import ergmx

    rows = []
    for name, network in [
        ("Les Misérables", published("LesMiserables.gexf", weighted=True)),
        ("Hospital contacts", published(HOSPITAL, weighted=True)),
        ("Random", _counts(300, 0.05)),
    ]:
        check = partial(gofreport.check, network, "er:weights=poisson", statistics="weights")
        check = partial(check, cv="none", jobs=1, progress=False)
        check(replicates=19)
        own = seconds(partial(check, replicates=REPLICATES)) / REPLICATES
        graph, options = network.to_networkx(), {"seed": 1, "n_chains": 1}
        best = [math.log(network.total_weight / network.pair_count)]
        fit = ergmx.ergm(
            graph,
            "sum",
            response="weight",
            reference="Poisson",
            init=best,
            eval_loglik=False,
            **options,
        )
        peer = seconds(partial(ergmx.gof, fit, nsim=PEER_REPLICATES, **options)) / PEER_REPLICATES
        totals = np.ravel(fit.simulate(REPLICATES, output="stats", seed=1))
        lagged = np.corrcoef(totals[1:], totals[:-1])[0, 1]
        times = (peer, peer * (1 + lagged) / (1 - lagged))
        peers = [f"{1000 * time:.3g} ms, {time / own:.1f}×" for time in times]
        sizes = f"{network.size:,}", f"{network.edge_count:,}"
        rows.append([name, *sizes, f"{1000 * own:.3g} ms", peers[0], f"{lagged:.2f}", peers[1]])
    header = ["Network", "Nodes", "Edges", "gofreport", "ergmx", "ρ", "ergmx, an independent draw"]
    return markdown(header, rows)


def report_times() -> str:
    peer, rows = REPLICATES * _ergmx(_blogs()), []
    with tempfile.TemporaryDirectory() as folder:

        def report(model: str) -> None:
            gofreport.check(_blogs(), model, jobs=1, progress=False).save(Path(folder, "fit.html"))

        for model in ("er", "beta", "dcsbm:k=2"):
            own = seconds(partial(report, model))
            rows.append([f"`{model}`", f"{own:.1f} s", f"{peer:.0f} s", f"{own / peer:.2f}"])
    return markdown(["Model", "Whole report", "ergmx, three statistics", "Ratio"], rows)
