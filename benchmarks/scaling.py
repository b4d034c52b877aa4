"""How the time of a check changes with cores and with size."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial

import networkx as nx
import numpy as np

import gofreport
from benchmarks.inputs import generated, peak_gigabytes, published, seconds
from gofreport.core.arrays import Floats
from validation.study import markdown

SPAWN = multiprocessing.get_context("spawn")
CORE_ROUNDS, SIZE_ROUNDS = 5, 2
# Both are past the sizes at which geodesics and spectra are estimated.
SIZES = [(10_004, 100_000), (100_000, 1_000_000)]


def python_sampler(rng: np.random.Generator) -> nx.Graph:
    return nx.gnp_random_graph(700, 0.01, seed=int(rng.integers(2**32)))


def _ratio(above: Floats, below: Floats, digits: int) -> str:
    """Of the totals, and then its range over the rounds."""
    total, each = above.sum() / below.sum(), above / below
    return f"{total:.{digits}f} ({each.min():.{digits}f}–{each.max():.{digits}f})"


def _wall_time(check: Callable[..., object], jobs: int = 1) -> float:
    return seconds(partial(check, jobs=jobs), time.perf_counter)


def _times_by_cores(check: Callable[..., object], others: Executor) -> list[float]:
    """Seconds a check: on one core, on two, and when two unrelated processes share the work."""
    one, two = _wall_time(check), _wall_time(check, 2)
    beside = others.submit(_wall_time, check)
    return [one, two, 1 / (1 / _wall_time(check) + 1 / beside.result())]


def cores() -> str:
    blogs, rows = published("polblogs.gml"), []
    drawn = python_sampler(np.random.default_rng(0))
    for name, network, model in [
        ("Political blogs, `er`", blogs, "er"),
        ("Political blogs, `beta`", blogs, "beta"),
        ("700 nodes, a pure-Python sampler", drawn, python_sampler),
    ]:
        check = partial(gofreport.check, network, model, progress=False)
        with ProcessPoolExecutor(1, SPAWN) as others:
            loading = partial(check, replicates=19)
            _times_by_cores(loading, others)
            rounds = [_times_by_cores(check, others) for _ in range(CORE_ROUNDS)]
        one, two, apart = np.transpose(rounds)
        times = f"{one.mean():.1f} s", f"{two.mean():.1f} s"
        rows.append([name, *times, _ratio(one, two, 2), _ratio(one, apart, 2)])
    header = ["Default check", "One core", "Two cores", "Speed-up", "The machine's own"]
    return markdown(header, rows)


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
    peak = peak_gigabytes()
    return times[:, ::2].mean(axis=1), times[:, 1], peak


def growth() -> str:
    rows = []
    # A process for each model, so that the peak of memory is its own.
    with ProcessPoolExecutor(1, SPAWN, max_tasks_per_child=1) as pool:
        for model in ("er", "sbm:by=block", "beta", "dcsbm"):
            small, large, peak = pool.submit(_times_by_size, model).result()
            times = f"{small.mean():.1f} s", f"{large.mean():.0f} s"
            rows.append([f"`{model}`", *times, _ratio(large, small, 1), f"{peak:.2f} GB"])
    header = ["Model", "100,000 edges", "1,000,000 edges", "Ratio", "Peak memory"]
    return markdown(header, rows)
