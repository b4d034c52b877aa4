"""What weights add to the time of a check, and its memory on a million edges."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import gofreport
from benchmarks.inputs import generated, peak_gigabytes, seconds
from benchmarks.scaling import SPAWN
from validation.study import markdown

NODES, EDGES, REPLICATES, FEW_REPLICATES = 160, 1000, 49, 3
FORMS = "er", "beta", "dcsbm", "logit:match=block,nodes=yes"
LAWS = "poisson", "negbin", "hurdle", "lognormal"


def _with_counts(ties: gofreport.Network) -> gofreport.Network:
    """Geometric, with mean 2."""
    counts = np.random.default_rng(0).geometric(0.5, ties.edge_count)
    return ties.with_edges(*ties.edges, 1.0 * counts)


def costs() -> str:
    network, rows = _with_counts(generated(NODES, EDGES)), []

    def timed(spec: str, reference: str) -> float:
        check = partial(gofreport.check, network, spec, reference=reference, jobs=1, progress=False)
        check(replicates=FEW_REPLICATES, cv="none")  # loads the kernels
        return seconds(partial(check, replicates=REPLICATES))

    for form in FORMS:
        binary, cells = dict[str, float](), []
        for law in LAWS:
            reference = "conditional" if law == "poisson" and "logit" not in form else "refit"
            binary[reference] = binary.get(reference) or timed(form, reference)
            took = timed(f"{form}{',' if ':' in form else ':'}weights={law}", reference)
            cells.append(f"{took:.1f} s ({took / binary[reference]:.1f})")
        rows.append([f"`{form}`", *cells])
    return markdown(["Seconds (ratio)", *(f"`{law}`" for law in LAWS)], rows)


def _on_a_million(spec: str) -> tuple[float, float]:
    network = _with_counts(generated(100_000, 1_000_000))
    took = seconds(partial(gofreport.check, network, spec, FEW_REPLICATES, jobs=2, progress=False))
    return took, peak_gigabytes()


def memory() -> str:
    rows = []
    # A process for each model, so that the peak of memory is its own.
    with ProcessPoolExecutor(1, SPAWN, max_tasks_per_child=1) as pool:
        for spec in ("beta:weights=poisson", "beta:weights=hurdle"):
            took, peak = pool.submit(_on_a_million, spec).result()
            rows.append([f"`{spec}`", f"{took:.0f} s", f"{peak:.2f} GB"])
    return markdown(["Model", "1,000,000 edges", "Peak memory"], rows)
