"""Results for each member of a collection, or each transition of waves."""

from typing import Literal, TypeAlias

from gofreport.results.common import Number, Record

# Over the networks of a series: the sum, the mean weighted by their nodes, or the plain mean of
# curves that were each scaled by the network's size.
Pooling: TypeAlias = Literal["sum", "mean", "scaled"]


class PartResult(Record, frozen=True, kw_only=True):
    """A transition has the label of its later wave."""

    label: str
    nodes: int
    edges: int
    p_value: Number = None  # of this network alone, over all its statistics
    adjusted_p_value: Number = None  # allows for the other networks, and for the pooled curves
    oddness: Number = None  # replicates average 1; it gives the order where p-values tie
    worst: str | None = None  # the statistic that is furthest from its replicates
    # For each statistic that is one number, and was not fitted to this network.
    observed: dict[str, Number] = {}
    expected: dict[str, Number] = {}
    residuals: dict[str, Number] = {}  # the difference, in the replicates' standard deviations
    reason: str | None = None  # why it was left out of the test
