"""The scores of a model's weights, and the test of their transform, as they are reported."""

from typing import Any

import numpy as np
from numpy.random import Generator

from gofreport.core.pairs import distinct, pair_keys
from gofreport.prediction.estimation import Simulated
from gofreport.prediction.pit import Transforms, TransformTest, curves
from gofreport.prediction.scored import Scored, standard_error
from gofreport.prediction.sources import Source
from gofreport.results import WeightScores

NO_LAW = (
    "The model draws weights but gives no law for each pair's weight, so only its ties are scored. "
    "Its weights are checked by the statistics."
)
FITTED = (
    "The law was fitted to these very weights, so it is no fair test. Cross-validate the model."
)


def weight_scores(
    source: Source, simulated: Simulated, seen: Scored | None, rng: Generator
) -> dict[str, Any]:
    """Fields of `Prediction`. `seen` has the forecasts of the fit to the whole network."""
    scored, own = source.scored, source.scored.of_weights
    if own is None:
        return {"pit_p_value_reason": NO_LAW}
    found = Transforms.of(scored.first_repeat())
    test = _test(found, source, simulated, rng)
    valid, impossible = None if isinstance(test, str) else test, np.isposinf(own.losses)
    scores = WeightScores(
        outcome="counts" if own.counts else "amounts",
        log_loss=scored.mean(own.losses),
        standard_error=standard_error(scored, own.losses),
        training_log_loss=seen.mean(seen.of_weights.losses) if seen and seen.of_weights else None,
        impossible_pairs=len(distinct(pair_keys(scored.tails, scored.heads)[impossible])),
        mean_forecast=scored.mean(own.means),
        mean_outcome=scored.mean(own.observed),
        transforms=curves(found, valid),
    )
    return {
        "weights": scores,
        "pit_p_value": valid and valid.p_value(found),
        "pit_p_value_reason": None if valid else test,
    }


def _test(
    found: Transforms, source: Source, simulated: Simulated, rng: Generator
) -> TransformTest | str:
    if not source.held_out:
        return FITTED if source.untestable else TransformTest.as_given(found, rng)
    if not isinstance(simulated.curves, str):
        return TransformTest.by_simulation(found, simulated.transforms)
    if simulated.transforms:
        return TransformTest.by_shift(found, simulated.transforms, rng)
    return simulated.curves
