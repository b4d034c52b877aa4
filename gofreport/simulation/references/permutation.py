"""Real networks against generated ones: the two sets are mixed, and dealt out again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from msgspec import structs
from numpy.random import Generator

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.results import PartResult
from gofreport.simulation.measurement import Measured
from gofreport.simulation.odd_parts import Oddness, described, oddness
from gofreport.simulation.references.distribution import Cautions, ReferenceDistribution
from gofreport.simulation.replicates import Replicates
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers
from gofreport.statistics import Statistic

NETWORKS_A_CLASS = 12
FEW = 10  # networks in a set


@dataclass(frozen=True, kw_only=True)
class Permuted(ReferenceDistribution):
    kind, tests_parameters = "permutation", False

    networks: Sequence[Network]  # the real ones first
    labels: Sequence[str]  # of those
    classes: Ints  # of size, within which networks are exchanged

    @classmethod
    def of(
        cls, network: Joined, generated: Sequence[Network], count: int, streams: Streams
    ) -> "Permuted":
        networks, real = [*network.parts, *generated], len(network.parts)
        sizes = np.array([each.size for each in networks])
        cuts = np.sort(sizes)[NETWORKS_A_CLASS : 1 - NETWORKS_A_CLASS : NETWORKS_A_CLASS]
        classes = np.unique(np.unique(cuts).searchsorted(sizes, "right"), return_inverse=True)[1]
        reason = (
            "The real and the generated networks were mixed and dealt into two sets again, and "
            "the sets' mean curves were compared, each scaled by its network's size. "
        )
        ends = classes[:real], classes[real:]
        if max(np.isin(one, other).mean() for one, other in (ends, ends[::-1])) >= 0.5:
            reason += "Only networks of like size were exchanged, so sizes are not tested."
        else:
            classes = np.zeros_like(classes)
            reason += "The two sets differ in size, which alone can make their curves differ."
        weak = None
        if (fewest := min(real, len(generated))) < FEW:
            weak = f"“Not rejected” is weak evidence here: one set has only {fewest} networks."
        shown = Replicates(lambda i, _: generated[i % len(generated)], count, streams, True)
        return cls(
            shown,
            None,
            set(),
            reason,
            Cautions(weak=weak),
            networks=networks,
            labels=network.labels,
            classes=classes,
        )

    def measure(self, statistics: Sequence[Statistic], workers: Workers) -> Measured:
        """Each curve is the generated mean at the real sizes, plus the gap between dealt sets."""
        networks, real = self.networks, len(self.labels)
        rows = workers.map(
            lambda i: [_scaled(each, networks[i]) for each in statistics], len(networks), "networks"
        )
        own = {x.name: x.stack([row[i] for row in rows]) for i, x in enumerate(statistics)}
        rngs = map(self.replicates.streams.rng, range(self.replicates.count))
        deals = chain([np.arange(len(networks))], map(self._dealt, rngs))
        alike = {name: self._centred(each) for name, each in own.items()}
        contrast, dealt, gaps = self._contrast(real), [], []
        for deal in deals:
            dealt.append(deal[:real].copy())
            gaps.append([contrast @ each[deal] for each in alike.values()])
        curves = {
            name: _mean(each[:real]) + (np.array(gap) - gap[0])
            for (name, each), gap in zip(own.items(), zip(*gaps, strict=True), strict=True)
        }

        statistics = [as_scaled(each) for each in statistics]
        scores, evidence = oddness(statistics, alike, len(networks))
        results = []
        for index, (label, part) in enumerate(zip(self.labels, networks, strict=False)):
            peers = real + np.flatnonzero(self.classes[real:] == self.classes[index])
            peers = peers if len(peers) >= FEW // 2 else np.arange(real, len(networks))
            beside = {name: each[np.append(index, peers)] for name, each in own.items()}
            blank = PartResult(label=label, nodes=part.size, edges=part.edge_count)
            p_value = (1 + np.sum(scores[real:] >= scores[index] - 1e-9)) / (1 + len(scores) - real)
            result = described(blank, statistics, beside, evidence[:, index])
            results.append(structs.replace(result, p_value=float(p_value)))
        edges = np.array([each.edge_count for each in networks])[dealt].sum(axis=1)
        sizes = [each.size for each in networks[real:]]
        return Measured(
            curves, {}, edges.astype(float), np.array(dealt)[:, :1], 0, 0, None,
            sizes=(min(sizes), max(sizes)), parts=Oddness(results, scores[dealt].T),
        )  # fmt: skip

    def _contrast(self, real: int) -> Floats:
        """Weights that set the real networks against the generated ones of their own classes."""
        ours, theirs = (
            np.bincount(each, minlength=self.classes.max() + 1)[self.classes]
            for each in np.split(self.classes, [real])
        )
        weights = np.where(np.arange(len(ours)) < real, theirs > 0, -ours / np.maximum(theirs, 1))
        return weights / weights[:real].sum()

    def _dealt(self, rng: Generator) -> Ints:
        """For each place, a network from the same class."""
        dealt = np.empty(len(self.classes), np.int32)
        shuffled = np.lexsort((rng.random(len(dealt)), self.classes))
        dealt[np.argsort(self.classes, kind="stable")] = shuffled
        return dealt

    def _centred(self, curves: Floats) -> Floats:
        """Less the mean of each class, which an undefined value is taken to have."""
        centred = np.empty_like(curves)
        for size in range(self.classes.max() + 1):
            members: Bools = self.classes == size
            centred[members] = curves[members] - _mean(curves[members])
        return np.nan_to_num(centred)


def _scaled(statistic: Statistic, network: Network) -> Floats:
    curve = np.asarray(statistic.compute(network, None), float)
    if statistic.pooled != "sum":
        return curve
    return curve / (network.size if _is_per_node(statistic) else curve.sum() or np.nan)


def _is_per_node(statistic: Statistic) -> bool:
    return statistic.shape == "number" or not statistic.compiled


def as_scaled(statistic: Statistic) -> Statistic:
    """As it is described once each network's curve is scaled by its size."""
    scaled = replace(statistic, pooled="scaled", counts=False, share_of=None, remark=None)
    if statistic.pooled != "sum":
        return scaled
    if not _is_per_node(statistic):
        return replace(scaled, y_label=f"Share of {statistic.y_label.lower()}", limits=(0, 1))
    title, limits = f"{statistic.title} per node", statistic.limits and (0, np.inf)
    x_label = title if statistic.shape == "number" else statistic.x_label
    return replace(scaled, title=title, x_label=x_label, limits=limits)


def _mean(curves: Floats) -> Floats:
    """Of those that are defined."""
    counts = np.isfinite(curves).sum(axis=0)
    return np.nansum(curves, axis=0) / np.where(counts, counts, np.nan)
