"""What replicates show of how a model was fitted. Row 0 is the observed network."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gofreport.core.arrays import Floats, Ints, cached
from gofreport.core.network import Network
from gofreport.readers.alignment import by_name
from gofreport.simulation.envelope import rank_curves
from gofreport.simulation.replicates import Replicates
from gofreport.simulation.workers import Workers

# The observed value's distance from the replicates' mean, in their standard deviations.
MATCHED = 0.5
MISSED = 3.0

PILOT, SMALLEST_PILOT = 199, 19
WATCHED_NODES = 1000
TOO_CLOSE = 0.01
LEAST_SPREAD = 0.1  # of the mean degrees, as a share of a degree's own variance


@dataclass(frozen=True)
class Pilot:
    """The first replicates, which are drawn only if something is asked of them."""

    network: Network
    replicates: Replicates
    workers: Workers
    labelled: bool = True  # a node of a replicate is the network's node of that name

    @cached
    def _counts(self) -> list[Floats]:
        """The edges and degrees of each network, and then any total weight and strengths."""
        network = self.network  # a task that held `self` would hold the workers, and not pickle

        def count(drawn: Network, _: object) -> tuple[float | Floats | Ints, ...]:
            of_ties = drawn.edge_count, watched_degrees(drawn, network)
            if not network.weighted:
                return of_ties
            own = by_name(drawn, network)
            strengths = _watched(network, own.out_strengths, own.in_strengths)
            return *of_ties, drawn.total_weight, strengths

        few = (
            self.replicates if self.replicates.dependent else replace(self.replicates, count=PILOT)
        )
        rows = count(network, None), *few.map(count, self.workers, "pilot")
        return [np.array(column, float) for column in zip(*rows, strict=True)]

    @property
    def edges_missed_by(self) -> float:
        edges = self._counts[0]
        return distance(edges) if len(edges) > SMALLEST_PILOT else 0

    @property
    def level_missed(self) -> str | None:
        """What shows that the model was not fitted to this network, in words."""
        if self.edges_missed_by > MISSED:
            return "number of edges"
        if self.network.weighted and len(totals := self._counts[2]) > SMALLEST_PILOT:
            return "total weight" if distance(as_level(totals)) > MISSED else None
        return None

    @cached
    def follows_degrees(self) -> bool:
        return self.labelled and self._follows(self._counts[1])

    @cached
    def follows_strengths(self) -> bool:
        if not (self.labelled and self.network.weighted and (strengths := self._counts[3]).any()):
            return False
        # On a log scale, since a few strong nodes would else decide it.
        return self._follows(
            np.arcsinh(strengths / np.percentile(abs(strengths[strengths != 0]), 25))
        )

    def _follows(self, values: Floats) -> bool:
        """Whether the model was fitted to the nodes: they lie too close to its means for chance.

        The means must also differ between nodes. If they do not, the network is just too regular.
        """
        if len(values) <= SMALLEST_PILOT:
            return False
        network, means = self.network, values[1:].mean(axis=0)
        squares = ((values - values.mean(axis=0)) ** 2).sum(axis=1)
        roles = _watched(network, network.sides, network.sides + 1)
        spread = sum(
            np.var(means[roles == role]) * np.sum(roles == role) for role in np.unique(roles)
        )
        least = (LEAST_SPREAD + 2 / len(values)) * squares[1:].mean()
        too_close = np.mean(squares[1:] <= squares[0] * (1 + 1e-9)) < TOO_CLOSE
        return bool(too_close and spread > max(least, squares[0] / 2))


def as_level(totals: Floats) -> Floats:
    """Total weights on a log scale if they can be: a heavy tail's deviation would hide any gap."""
    return np.log(totals) if (totals > 0).all() else totals


def distance(values: Floats) -> float:
    return abs(values[0] - values[1:].mean()) / (values[1:].std() + 1e-9 * (1 + abs(values[0])))


def missed(claimed: Set[str], curves: Mapping[str, Floats]) -> Set[str]:
    """The statistics said to be fitted, which the replicates do not match."""

    def is_missed(curve: Floats) -> bool:
        if curve.shape[1] == 1:
            return distance(curve[:, 0]) > MISSED
        ranking = rank_curves(curve, counts=False)
        return bool(ranking.excess[0] or ranking.places[0] <= max(1, 0.05 * len(curve)))

    return frozenset(name for name in claimed & set(curves) if is_missed(curves[name]))


def watched_degrees(drawn: Network, network: Network) -> Ints:
    """The degrees in `drawn` of a fixed sample of the network's nodes."""
    drawn = by_name(drawn, network)
    return _watched(network, drawn.out_degrees, drawn.in_degrees).astype(np.int32)


def _watched(network: Network, sending: Floats | Ints, receiving: Floats | Ints) -> NDArray[Any]:
    step = network.size // WATCHED_NODES + 1
    return np.concatenate([sending[::step], *[receiving[::step]] * network.directed])
