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
TRUE = FITTED, [-3.2, 0.6]
GROUPED = f"{FITTED} + nodematch('group')", [-4.8, 0.3, 3.3]


def verdicts(truth: tuple[str, list[float]], references: list[str], seed: int) -> list[str]:
    import ergmx

    nodes = nx.empty_graph(NODES)
    nx.set_node_attributes(nodes, {node: node % 2 for node in nodes}, "group")
    (drawn,) = ergmx.simulate(nodes, *truth, seed=seed, burnin=100_000)
    graph = nx.empty_graph(NODES)  # without the groups, which would give the answer away
    graph.add_edges_from(drawn.edges)
    try:
        with warnings.catch_warnings(action="ignore"):  # the verdict tells of no convergence
            fit = ergmx.ergm(
                graph,
                FITTED,
                seed=seed,
                n_chains=1,
                eval_loglik=False,
                samplesize=400,
                interval=256,
            )
    except ergmx.DegeneracyError:
        return ["inconclusive"] * len(references)
    check = partial(
        gofreport.check, graph, fit, replicates=199, seed=seed, cv="none", spectral_fit=False,
        jobs=1, progress=False,
    )  # fmt: skip
    return [check(reference=name).to_dict()["models"][0]["verdict"] for name in references]


def run(networks: int) -> str:
    """The wrong model gets half the networks, since each of them is checked twice."""
    rows = []
    for name, truth, references, count in [
        ("The same", TRUE, ["adjusted"], networks),
        ("With two hidden groups", GROUPED, ["adjusted", "fitted"], (networks + 1) // 2),
    ]:
        results = zip(*each(partial(verdicts, truth, references), count), strict=True)
        for reference, found in zip(references, results, strict=True):
            shares = (f"{100 * found.count(x) / count:.1f}" for x in ("rejected", "inconclusive"))
            rows.append([name, reference, count, *shares])
    truth_header = f"Truth, fitted as edges + gwesp on {NODES} nodes"
    return markdown(
        [truth_header, "Reference", "Networks", "Rejected (%)", "Inconclusive (%)"], rows
    )
