"""On the first run, spare cores compile the kernels that the check will want later."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from gofreport.core import compiler
from gofreport.core.odds import EdgeOdds
from gofreport.pipeline.steps import Steps
from gofreport.specs import Candidate

MOST_EDGES = 50_000  # with more, the check itself has better use for the cores


def rehearse(models: Sequence[Candidate], steps: Steps) -> None:
    """Nothing comes of it but the disk cache. The check starts from the other end of the list."""
    network, workers = steps.network, steps.workers
    if network.edge_count > MOST_EDGES or not workers.may_fork() or not compiler.share_first_run():
        return
    coins = EdgeOdds.of_blocks(np.zeros(network.size, np.int64), np.full((1, 1), 0.5))

    def draw(model: Candidate) -> None:
        fit, rng = steps.fit(model, set()), steps.streams.rng()
        if sample := fit.conditional.start(rng)[0] if fit.conditional else fit.sample:
            sample(rng)

    parts: list[Callable[[], object]] = [partial(draw, x) for x in models[1:] if x.built_in]
    parts += [partial(x.compute, network, coins) for x in steps.statistics[::-1] if x.compiled]

    def play(number: int) -> None:
        with suppress(Exception):  # the check will meet it again, and say so
            parts[number]()

    workers.begin(lambda: workers.map(play, len(parts), "", threads=True))
