"""What a law of weights said of each scored pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import FitError
from gofreport.core.weight_law import WeightLaw

_ARRAYS = "observed", "means", "losses", "transforms", "given_tie"


@dataclass(frozen=True, eq=False)
class WeightForecasts:
    """Arrays along the scored pairs."""

    counts: bool  # the losses are those of a mass, and not of a density
    observed: Floats
    means: Floats
    losses: Floats  # in nats
    transforms: Floats  # uniform if the law is right
    given_tie: Floats  # the same among ties, for the law of a weight above 0

    @classmethod
    def of(
        cls, law: WeightLaw, tails: Ints, heads: Ints, observed: Floats, rng: Generator
    ) -> "WeightForecasts":
        chances, tied = law.probabilities(tails, heads), observed > 0
        below, upto = np.zeros(len(tails)), 1 - chances
        below[tied], upto[tied] = law.shares(tails[tied], heads[tied], observed[tied])
        transforms = below + rng.random(len(tails)) * (upto - below)
        given_tie = 1 - (1 - transforms) / np.maximum(chances, 1e-300)
        losses = 0 - law.log_probabilities(tails, heads, observed)
        if np.isnan(losses).any() or np.isnan(transforms).any():
            raise FitError(
                "The model's law gives some weights an undefined probability. Check what it "
                "returns for pairs that were missing when it was fitted."
            )
        return cls(law.counts, observed, law.means(tails, heads), losses, transforms, given_tie)

    @staticmethod
    def joined(parts: Sequence["WeightForecasts"]) -> "WeightForecasts":
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS)
        return WeightForecasts(parts[0].counts, *arrays)

    def __getitem__(self, which: slice | Ints) -> "WeightForecasts":
        return replace(self, **{name: getattr(self, name)[which] for name in _ARRAYS})
