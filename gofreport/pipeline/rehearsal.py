"""On the first run, spare cores compile the kernels that the check will want later."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from msgspec.structs import replace

from gofreport.core import compiler
from gofreport.core.odds import EdgeOdds
from gofreport.models.families.family import smoothed_density
from gofreport.models.protocol import Fit
from gofreport.pipeline.failures import blank
from gofreport.pipeline.steps import Steps
from gofreport.prediction import predict
from gofreport.specs import Candidate
from gofreport.suggestions import suggest

MOST_PAIRS = 2_000_000  # with more, the check itself has better use for the cores


def rehearse(models: Sequence[Candidate], steps: Steps) -> None:
    """Nothing comes of it but the disk cache. The check itself starts with fits and statistics."""
    network, workers = steps.network, steps.workers
    if network.pair_count > MOST_PAIRS or not workers.may_fork() or not compiler.share_first_run():
        return
    parts = _parts(models, steps)

    def play(number: int) -> None:
        with suppress(Exception):  # the check will meet it again, and say so
            parts[number]()

    workers.begin(lambda: workers.map(play, len(parts), "", threads=True))


def _parts(models: Sequence[Candidate], steps: Steps) -> list[Callable[[], object]]:
    network, workers = steps.network, steps.workers
    density = np.full((1, 1), smoothed_density(network))
    coins = EdgeOdds.of_blocks(np.zeros(network.size, np.int64), density)

    def advise() -> None:
        fit, result = Fit.independent("", network.ties, coins), blank(models[0], "")
        suggest(network.ties, fit, replace(result, labelled=True), None, 1, steps.streams, workers)

    def draw(model: Candidate) -> None:
        fit, rng = steps.fit(model, set()), steps.streams.rng()
        if fit.conditional:
            fit.conditional.start(rng)[0](rng)
        if fit.sample:
            fit.sample(rng)
        predict(
            network.ties, fit, steps.plan(), steps.streams, workers, calibration_test=False
        ).finished()

    return [
        advise,
        *(partial(draw, model) for model in models if model.built_in and not model.weighted),
        *(partial(x.compute, network, coins) for x in steps.statistics[::-1] if x.compiled),
    ]
