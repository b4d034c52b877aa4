"""Where the time of a replicate goes."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.inputs import published, seconds
from gofreport.models.families import FAMILIES
from gofreport.statistics import select
from validation.study import markdown

DRAWS = 100


def table() -> str:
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
