"""Where the time goes, and how it changes with cores and with size."""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import networkx as nx
import numpy as np
from threadpoolctl import threadpool_limits

import gofreport
from benchmarks.inputs import generated, published, seconds
from gofreport.models.families import FAMILIES
from gofreport.statistics import select
from validation.study import markdown

DRAWS = 100
# Both are past the sizes at which geodesics and spectra are estimated.
SIZES = [(10_004, 100_000), (100_000, 1_000_000)]


def shares() -> str:
    """A step that statistics share is charged to the first that needs it."""
    network, rng = published("polblogs.gml"), np.random.default_rng(0)
    fit = FAMILIES["beta"]().fit(network, rng)
    assert fit.conditional
    sample, _ = fit.conditional.start(rng)
    statistics, draws = select(network, None, rng), []
    with threadpool_limits(1):
        for each in statistics:
            each.compute(network, fit.odds)
        times = {
            "drawing the replicate": seconds(
                lambda: draws.extend(sample(rng) for _ in range(DRAWS))
            )
        }
        for drawn in draws:
            for each in statistics:
                name = f"`{each.name}`"
                times[name] = times.get(name, 0) + seconds(partial(each.compute, drawn, fit.odds))
    total = sum(times.values())
    ordered = sorted(times.items(), key=lambda item: -item[1])
    rows = [
        [name, f"{1000 * took / DRAWS:.2f}", f"{100 * took / total:.0f}"] for name, took in ordered
    ]
    return markdown(["Step", "ms a replicate", "Share %"], rows)


def python_sampler(rng: np.random.Generator) -> nx.Graph:
    return nx.gnp_random_graph(700, 0.01, seed=int(rng.integers(2**32)))


def cores() -> str:
    blogs, rows = published("polblogs.gml"), []
    for name, network, model in [
        ("Political blogs, `er`", blogs, "er"),
        ("Political blogs, `beta`", blogs, "beta"),
        (
            "700 nodes, a pure-Python sampler",
            python_sampler(np.random.default_rng(0)),
            python_sampler,
        ),
    ]:
        check = partial(gofreport.check, network, model, progress=False)
        check(replicates=19, jobs=1, cv="none")
        one, two = (seconds(partial(check, jobs=jobs), time.perf_counter) for jobs in (1, 2))
        rows.append([name, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}"])
    return markdown(["Default check", "One core", "Two cores", "Speed-up"], rows)


def _large(size: tuple[int, int], model: str) -> tuple[float, float]:
    gofreport.check(generated(600, 2000), model, 19, jobs=1, progress=False, calibration_test=False)
    network = generated(*size)
    took = seconds(partial(gofreport.check, network, model, 99, jobs=2, progress=False))
    return took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def growth() -> str:
    rows = []
    # A process for each run, so that the peak of memory is its own.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for model in ("er", "sbm:by=block", "beta", "dcsbm"):
            (small, _), (large, peak) = (
                pool.submit(_large, size, model).result() for size in SIZES
            )
            rows.append(
                [
                    f"`{model}`",
                    f"{small:.1f} s",
                    f"{large:.0f} s",
                    f"{large / small:.1f}",
                    f"{peak:.2f} GB",
                ]
            )
    return markdown(["Model", "100,000 edges", "1,000,000 edges", "Ratio", "Peak memory"], rows)
