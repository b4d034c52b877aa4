"""What a report holds in memory only, since it names nodes or is large."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.core.errors import InputError
from gofreport.report.frames import pandas
from gofreport.results import ModelResult, Population

if TYPE_CHECKING:
    from pandas import DataFrame

    from gofreport.prediction import Recalibrated


@dataclass(frozen=True, eq=False)
class KeptPredictions:
    names: Sequence[str]
    columns: Mapping[str, Any]  # the source and target are places in `names`
    recalibrated: Mapping[Population | None, "Recalibrated"]  # under None, as it was scored

    def frame(self) -> "DataFrame":
        names = np.array(self.names, object)
        ends = {end: names[self.columns[end]] for end in ("source", "target")}
        return pandas().DataFrame({**self.columns, **ends})

    def function(self, population: Population | None) -> "Recalibrated":
        if not self.recalibrated:
            raise InputError("Too few edges or non-edges were scored to recalibrate on.")
        if population not in self.recalibrated:
            known = " or ".join(repr(each) for each in self.recalibrated if each)
            raise InputError(
                f"These forecasts can be recalibrated for {known}, not {population!r}. The "
                "network's probabilities need non-edges that were drawn at random."
            )
        return self.recalibrated[population]


@dataclass(frozen=True, eq=False)
class Kept:
    """By model. A run fills it as it goes."""

    predictions: dict[str, KeptPredictions] = field(default_factory=dict)
    curves: dict[str, Mapping[str, Floats]] = field(default_factory=dict)  # a row a replicate
    jobs: int | None = None  # the cores that the check was given, or all

    def of(self, name: str) -> "Kept":
        """What is kept of one model."""
        return Kept(
            {key: each for key, each in self.predictions.items() if key == name},
            {key: each for key, each in self.curves.items() if key == name},
        )

    def draws(self, model: ModelResult) -> "DataFrame":
        curves, names = self.curves[model.name], model.statistics
        points = [(name, x) for name, each in names.items() for x in each.x]
        columns = pandas().MultiIndex.from_tuples(points, names=["statistic", "x"])
        values = np.hstack([curves[name] for name in names])
        return pandas().DataFrame(values, columns=columns).rename_axis(index="replicate")
