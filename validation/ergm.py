"""False alarms and power for a small ERGM with gwesp, under the adjusted and fitted references.

ergmx draws each network and fits it. The two references share the seed, and so the replicates.
"""

import warnings
from functools import partial

import networkx as nx

import gofreport
from validation.study import each, markdown

NODES = 40
FITTED = "edges + gwesp(0.25, fixed=TRUE)"
TRUTHS = {
    "The same model": (FITTED, [-3.2, 0.6]),
    "With two hidden groups": (f"{FITTED} + nodematch('group')", [-4.2, 0.6, 1.6]),
    "With a hidden active half": (f"{FITTED} + nodefactor('group')", [-4.2, 0.6, 0.9]),
}
REFERENCES = ("adjusted", "fitted")


def verdicts(truth: str, seed: int) -> list[str]:
    import ergmx

    nodes = nx.empty_graph(NODES)
    nx.set_node_attributes(nodes, {node: node % 2 for node in nodes}, "group")
    (drawn,) = ergmx.simulate(nodes, *TRUTHS[truth], seed=seed, burnin=100_000)
    graph = nx.empty_graph(NODES)  # without the groups, which would give the answer away
    graph.add_edges_from(drawn.edges)
    try:
        with warnings.catch_warnings(action="ignore"):  # the verdict tells of no convergence
            fit = ergmx.ergm(graph, FITTED, seed=seed, n_chains=1, eval_loglik=False, interval=256)
    except ergmx.DegeneracyError:
        return ["inconclusive"] * len(REFERENCES)
    check = partial(
        gofreport.check, graph, fit, replicates=199, seed=seed, cv="none", spectral_fit=False,
        jobs=1, progress=False,
    )  # fmt: skip
    return [check(reference=name).to_dict()["models"][0]["verdict"] for name in REFERENCES]


def run(networks: int) -> str:
    rows = []
    for truth in TRUTHS:
        adjusted, fitted = zip(*each(partial(verdicts, truth), networks), strict=True)
        counts = (
            adjusted.count("rejected"),
            fitted.count("rejected"),
            adjusted.count("inconclusive"),
        )
        rows.append([truth, *(f"{100 * count / networks:.1f}" for count in counts)])
    header = [
        f"Truth, fitted as edges + gwesp on {NODES} nodes",
        "Rejected, adjusted (%)",
        "Rejected, fitted (%)",
        "Inconclusive or not fitted (%)",
    ]
    return markdown(header, rows)
