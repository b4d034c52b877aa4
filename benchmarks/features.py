"""Every family and feature as a whole command, on a small and a large network drawn afresh."""

import csv
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.inputs import generated, scratch
from benchmarks.timed_jobs import CHECKOUT, Job, Version, first_release
from validation.study import markdown

SIZES = (80, 300), (2000, 10_000)  # nodes and edges
REPLICATES, LONGEST, MEMBER_NODES = 39, 20, 20
SAMPLER = """
import networkx

def draw(rng):
    return networkx.gnm_random_graph({}, {}, seed=int(rng.integers(2**32)))
"""


def _table(path: Path, header: str, columns: Iterable[Iterable[object]]) -> str:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *zip(*columns, strict=True)])
    return str(path)


def _jobs(size: int, edges: int) -> tuple[dict[str, Job], dict[str, Job]]:
    """Those that the first release could do, and the others."""
    rng, folder = np.random.default_rng(), scratch() / str(size)
    folder.mkdir()
    network = generated(size, edges, rng)
    ends = np.array(network.names, int)[np.array(network.edges)]
    count, numbers = ends.shape[1], np.arange(size)
    ties = _table(folder / "ties.csv", "source target", ends)
    places = rng.uniform(40, 50, (2, size))
    nodes = _table(folder / "nodes.csv", "id block", [numbers, numbers % 4])
    towns = _table(folder / "towns.csv", "id latitude longitude", [numbers, *places])
    both = np.hstack([ends, ends[::-1, : count // 3]])
    arcs = _table(folder / "arcs.csv", "source target", both)
    counts = _table(
        folder / "counts.csv", "source target weight", [*ends, rng.geometric(0.5, count)]
    )
    kept = np.nonzero(rng.random((3, count)) < 0.7)
    waves = _table(folder / "waves.csv", "source target wave", [*ends[:, kept[1]], kept[0]])
    pairs = rng.integers(MEMBER_NODES, size=(2, edges))
    owners = rng.integers(size // MEMBER_NODES, size=edges)
    members = _table(folder / "members.csv", "source target member", [*pairs, owners])
    listed = np.hstack([ends[:, ::5], rng.integers(size, size=(2, count // 5))])
    listed = np.unique(np.sort(listed[:, listed[0] != listed[1]], axis=0), axis=1)
    scores = rng.uniform(0.2, 0.8, listed.shape[1])
    forecasts = _table(folder / "forecasts.csv", "source target probability", [*listed, scores])
    (folder / "sampler.py").write_text(SAMPLER.format(size, count))

    def check(path: str, *models: str, **options: object) -> Job:
        options = {"nodes": nodes, "replicates": REPLICATES} | options
        return Job.check(path, *models, **{key: x for key, x in options.items() if x is not None})

    families = "er", "beta", "sbm", "dcsbm", "logit:match=block", "latent", "graphon"
    old = {f"`{spec}`": check(ties, spec) for spec in families}
    old["A sampler in Python"] = check(ties, f"python:{folder / 'sampler.py'}:draw")
    laws = "er:weights=poisson", "beta:weights=negbin", "dcsbm:weights=hurdle"
    new = {f"`{spec}`": check(counts, spec) for spec in (*laws, "beta:weights=lognormal")}
    return old, new | {
        "`gravity:pair=distance`": check(counts, "gravity:pair=distance", nodes=towns),
        "`dcsbm:mutual=yes`": check(arcs, "dcsbm:mutual=yes", directed=True),
        "`memory:beta`, three waves": check(waves, "memory:beta", waves=True, split_by="wave"),
        "`beta`, a collection": check(
            members, "beta", collection=True, split_by="member", nodes=None
        ),
        "Forecasts on a list": check(ties, f"predictions:{forecasts}"),
        "`er` and `beta`, `--compare all`": check(ties, "er", "beta", compare="all"),
    }


def table() -> str:
    ours, theirs = Version(CHECKOUT), Version(first_release(), LONGEST)
    rows: dict[str, list[str]] = {}
    for size in SIZES:
        old, new = _jobs(*size)
        for name, job in (old | new).items():
            took = ours.command(job)
            cell = f"{took:.1f} s"
            if name in old:
                before = theirs.command(job)
                cell += f" ({before / took:.1f})" if before else f" (over {LONGEST / took:.1f})"
            rows.setdefault(name, []).append(cell)
            print(name, size, cell, file=sys.stderr)
    header = ["Seconds (gain)", *(f"{nodes:,} nodes, {edges:,} edges" for nodes, edges in SIZES)]
    return markdown(header, [[name, *cells] for name, cells in rows.items()])
