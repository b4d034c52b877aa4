"""The networks of the benchmarks, and their clock."""

import atexit
import os
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np

import gofreport


def published_file(name: str) -> Path:
    default = Path(__file__).resolve().parents[2] / "shared" / "networks"
    path = Path(os.environ.get("GOFREPORT_NETWORKS", default)) / name
    if not path.exists():
        sys.exit(f"Set GOFREPORT_NETWORKS to a folder that holds {name}.")
    return path.resolve()


def published(name: str, weighted: bool = False) -> gofreport.Network:
    return gofreport.read_network(published_file(name), directed=False, weighted=weighted)


@cache
def scratch() -> Path:
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def small() -> gofreport.Network:
    tails, heads = np.array(nx.gnm_random_graph(205, 203, seed=0).edges).T
    return gofreport.Network.build([str(node) for node in range(205)], tails, heads)


def generated(nodes: int, edges: int, seed: int | np.random.Generator = 0) -> gofreport.Network:
    """Four blocks, with log-normal node weights."""
    rng = np.random.default_rng(seed)
    weights = rng.lognormal(0, 0.8, nodes // 4)
    places = rng.choice(nodes // 4, (2, edges), p=weights / weights.sum())
    blocks = rng.integers(4, size=(2, edges))
    blocks[1] = np.where(rng.random(edges) < 0.7, blocks[0], blocks[1])
    tails, heads = 4 * places + blocks
    attributes = {"block": [str(node % 4) for node in range(nodes)]}
    return gofreport.Network.build(
        list(map(str, range(nodes))), tails, heads, attributes=attributes
    )


def cpu_time() -> float:
    """With that of the workers that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(work: Callable[[], object], clock: Callable[[], float] = cpu_time) -> float:
    started = clock()
    work()
    return clock() - started


def peak_gigabytes() -> float:
    """Of the largest process: this one, or a worker."""
    whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return max(resource.getrusage(each).ru_maxrss for each in whose) / 2**20
