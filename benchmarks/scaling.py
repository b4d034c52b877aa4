"""Where the time goes, and how it changes with cores and with size."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import networkx as nx
import numpy as np
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

import gofreport
from benchmarks.inputs import generated, published, seconds
from gofreport.arrays import Floats
from gofreport.models.families import FAMILIES
from gofreport.statistics import select
from validation.study import markdown

DRAWS = 100
CORE_ROUNDS, SIZE_ROUNDS = 5, 2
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


def _ratio(above: Floats, below: Floats, digits: int) -> str:
    """Of the totals, and then its range over the rounds."""
    total, each = above.sum() / below.sum(), above / below
    return f"{total:.{digits}f} ({each.min():.{digits}f}–{each.max():.{digits}f})"


def _wall_time(check: Callable[..., object], jobs: int) -> float:
    took = seconds(partial(check, jobs=jobs), time.perf_counter)
    get_reusable_executor().shutdown()  # so that every run pays for starting its processes
    return took


def cores() -> str:
    blogs, rows = published("polblogs.gml"), []
    drawn = python_sampler(np.random.default_rng(0))
    for name, network, model in [
        ("Political blogs, `er`", blogs, "er"),
        ("Political blogs, `beta`", blogs, "beta"),
        ("700 nodes, a pure-Python sampler", drawn, python_sampler),
    ]:
        check = partial(gofreport.check, network, model, progress=False)
        check(replicates=19, jobs=1)
        rounds = [[_wall_time(check, jobs) for jobs in (1, 2)] for _ in range(CORE_ROUNDS)]
        one, two = np.transpose(rounds)
        rows.append([name, f"{one.mean():.1f} s", f"{two.mean():.1f} s", _ratio(one, two, 2)])
    return markdown(["Default check", "One core", "Two cores", "Speed-up (range)"], rows)


def _times_by_size(model: str) -> tuple[Floats, Floats, float]:
    """The short run is timed on both sides of the long one, as the machine's pace drifts."""
    small, large = (
        partial(gofreport.check, generated(*size), model, 99, jobs=2, progress=False)
        for size in SIZES
    )
    small()  # loads the kernels
    times = np.array(
        [[seconds(each) for each in (small, large, small)] for _ in range(SIZE_ROUNDS)]
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return times[:, ::2].mean(axis=1), times[:, 1], peak


def growth() -> str:
    rows = []
    # A process for each model, so that the peak of memory is its own.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for model in ("er", "sbm:by=block", "beta", "dcsbm"):
            small, large, peak = pool.submit(_times_by_size, model).result()
            times = f"{small.mean():.1f} s", f"{large.mean():.0f} s"
            rows.append([f"`{model}`", *times, _ratio(large, small, 1), f"{peak:.2f} GB"])
    header = ["Model", "100,000 edges", "1,000,000 edges", "Ratio (range)", "Peak memory"]
    return markdown(header, rows)
