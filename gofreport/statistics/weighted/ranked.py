"""How heavy ties are, in groups from the lowest to the highest in some count."""

from itertools import pairwise
from typing import Any

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import kernel
from gofreport.statistics.definition import Statistic, labelled

_CUTS = (0, 20, 40, 60, 80, 95, 100)  # percentages of the ties
_SHARES = np.array(_CUTS) / 100


def by_rank(**facts: Any) -> Statistic:
    """Groups are shares of the ties, so that every network has some in each."""
    return Statistic(
        topic="weight placement",
        shape="curve",
        y_label="Relative weight",
        axis=labelled([(low + high) / 2 for low, high in pairwise(_CUTS)]),
        spans=list(pairwise(_CUTS)),
        counts=False,
        limits=(0, np.inf),
        needs_weights=True,
        **facts,
    )


def relative_weights(counts: Ints, ties: Floats, weights: Floats) -> Floats:
    """Each group's mean weight over that of all. So many `ties`, of that weight, have each count.

    Ties with equal counts are shared out evenly. Without ties, all groups are alike.
    """
    return _relative_weights(counts, ties, weights, _SHARES)


@kernel
def _relative_weights(counts: Ints, ties: Floats, weights: Floats, shares: Floats) -> Floats:
    most = counts.max() if len(counts) else 0
    table = np.zeros((2, most + 1))
    for place in range(len(counts)):
        table[0, counts[place]] += ties[place]
        table[1, counts[place]] += weights[place]
    all_ties, all_weight = table[0].sum(), table[1].sum()
    if not all_weight:
        return np.ones(len(shares) - 1)
    found, start = np.zeros(len(shares) - 1), 0.0
    for count in range(most + 1):
        width = table[0, count] / all_ties
        for group in range(len(found) if width else 0):
            overlap = min(start + width, shares[group + 1]) - max(start, shares[group])
            part = max(overlap, 0) / (shares[group + 1] - shares[group])
            found[group] += part * table[1, count] / all_weight / width
        start += width
    return found
