"""A collection against as many draws and statistics on one of its members."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import networkx as nx
import numpy as np

import gofreport
from benchmarks.inputs import seconds
from gofreport.models.families import FAMILIES
from gofreport.simulation.measurement import measure
from gofreport.simulation.replicates import Replicates
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers
from gofreport.statistics import select
from validation.study import markdown

MEMBERS, NODES, EDGES, REPLICATES = 1000, 20, 40, 199


def _measured() -> tuple[float, float, float]:
    """The collection gets a whole check, and the one network only its draws and statistics."""
    graphs = [nx.gnm_random_graph(NODES, EDGES, seed) for seed in range(MEMBERS)]
    collection, rng = gofreport.Collection(graphs), np.random.default_rng(0)
    gofreport.check(gofreport.Collection(graphs[:2]), "er", 19, jobs=1, progress=False)
    together = seconds(
        lambda: gofreport.check(collection, "er", REPLICATES, jobs=1, progress=False)
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6

    network = collection[0]
    fit, statistics = FAMILIES["er"]().fit(network, rng), select(network, None, rng)
    assert fit.conditional
    sample, _ = fit.conditional.start(rng)

    def alone() -> None:
        for seed in range(MEMBERS):
            replicates = Replicates.sampled(sample, REPLICATES, Streams(seed), True)
            measure(network, replicates, statistics, fit.odds, None, Workers())

    return together, seconds(alone), peak


def table() -> str:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # so that the peak is its own
        together, alone, peak = fresh.submit(_measured).result()
    row = [f"{together:.0f} s", f"{alone:.0f} s", f"{together / alone:.2f}", f"{peak:.2f} GB"]
    return markdown(["The collection", "One network", "Ratio", "Peak memory"], [row])
