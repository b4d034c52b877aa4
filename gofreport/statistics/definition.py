"""What a statistic is: one curve a network, with everything needed to draw and explain it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gofreport.arrays import Floats, Ints
from gofreport.network import Network
from gofreport.odds import EdgeOdds
from gofreport.results import Shape, Topic


@dataclass(frozen=True)
class Statistic:
    """A statistic prepared for one observed network and its replicates.

    `compute` gives a one-dimensional array, with NaN where undefined. Its length may differ
    between networks: `stack` pads with zeros, ahead of the last `pinned` entries.
    """

    name: str
    title: str
    meaning: str  # one sentence
    topic: Topic
    shape: Shape
    x_label: str
    y_label: str
    compute: Callable[[Network, EdgeOdds | None], Floats | Ints]
    axis: Callable[[int], Sequence[float | str]] = range  # the x values, given their number
    counts: bool = True
    pinned: int = 0
    needs_odds: bool = False
    compiled: bool = True  # false for a user's function, which may hold the GIL
    approximation: str | None = None  # a sentence, where the curve is not exact
    remark: Callable[[Network], str | None] | None = None  # on the observed one, for the caption

    def stack(self, curves: Sequence[Floats | Ints]) -> Floats:
        """The curves as the rows of one array."""
        length = max(map(len, curves))
        if min(map(len, curves)) == length:
            return np.array(curves, float)
        stacked = np.zeros((len(curves), length))
        for row, curve in zip(stacked, curves, strict=True):
            free = len(curve) - self.pinned
            row[:free] = curve[:free]
            row[length - self.pinned :] = curve[free:]
        return stacked
