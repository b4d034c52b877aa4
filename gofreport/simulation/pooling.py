"""Measures each part of a series against its own reference, and pools the curves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from msgspec import structs

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import FitError
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.models.abilities import Terms
from gofreport.models.by_part import naming_part
from gofreport.models.protocol import Fit
from gofreport.results import PartResult
from gofreport.simulation.measurement import Measured, measure
from gofreport.simulation.odd_parts import Oddness, described, oddness
from gofreport.simulation.references.distribution import ReferenceDistribution
from gofreport.simulation.workers import Workers
from gofreport.statistics import Statistic
from gofreport.statistics.definition import number

# With fewer parts, the replicates of each are shared among the workers. The batches do not depend
# on the workers, so neither does the order in which curves are added.
FEWEST_IN_BATCHES, BATCHES = 12, 48
_TERMS = "the model's own terms"


@dataclass
class _Sum:
    """Of one statistic's curves over some parts: as drawn, as compared, and what is undefined."""

    statistic: Statistic
    arrays: Floats | None = None
    weight: float = 0

    def add(self, arrays: Floats, weight: float) -> None:
        self.weight += weight
        if self.arrays is not None:
            length = max(arrays.shape[-1], self.arrays.shape[-1])
            arrays = self._widened(arrays, length) + self._widened(self.arrays, length)
        self.arrays = arrays

    def add_part(self, drawn: Floats, compared: Floats, weight: float) -> None:
        undefined = np.isnan(drawn) | np.isnan(compared)
        defined = np.where(undefined, 0, [drawn, compared])
        self.add(weight * np.array([*defined, undefined]), weight)

    def pooled(self) -> Floats:
        assert self.arrays is not None
        weight = self.weight - self.arrays[2]
        divisor = weight if self.statistic.pooled == "mean" else 1
        return self.arrays[:2] / np.where(weight > 0, divisor, np.nan)

    def _widened(self, arrays: Floats, length: int) -> Floats:
        free = arrays.shape[-1] - self.statistic.pinned
        gap = np.zeros((*arrays.shape[:-1], length - arrays.shape[-1]))
        return np.concatenate([arrays[..., :free], gap, arrays[..., free:]], axis=-1)


@dataclass
class _Tally:
    """What is kept of some parts."""

    sums: list[_Sum]
    by_row: Ints | int = 0  # the edges, and a digest of the degrees
    counts: Ints | int = 0  # as `dropped`, `unconverged` and `failed` in `Measured`
    scores: list[Floats] = field(default_factory=list)
    results: list[PartResult] = field(default_factory=list)

    def absorb(self, other: "_Tally") -> None:
        for own, theirs in zip(self.sums, other.sums, strict=True):
            if theirs.arrays is not None:
                own.add(theirs.arrays, theirs.weight)
        self.by_row, self.counts = self.by_row + other.by_row, self.counts + other.counts
        self.scores += other.scores
        self.results += other.results


def measure_series(
    network: Joined,
    fit: Fit,
    reference: ReferenceDistribution,
    statistics: Sequence[Statistic],
    workers: Workers,
) -> Measured:
    """A part to which the model cannot be refitted is left out, like one that has no fit."""
    count = len(network.parts)
    counts_terms = fit.details.count_terms and not reference.replicates.terms
    if counts_terms:
        terms = number(_TERMS, "", "", "custom", partial(_terms, fit), of_whole=True, pooled="sum")
        statistics = [*statistics, terms]
    tally = partial(_tallied, network, reference, statistics)
    if count < FEWEST_IN_BATCHES:
        total = tally(range(count), workers)
    else:
        batches, total = np.array_split(range(count), min(count, BATCHES)), tally([], workers)
        # Small networks are mostly Python's work, which threads would not share.
        forked = workers.may_fork(fit.releases_gil and all(x.compiled for x in statistics))
        for batch in workers.map(
            lambda i: tally(batches[i], Workers()), len(batches), "networks", forked
        ):
            total.absorb(batch)
    if not total.scores:
        raise FitError(f"None of the networks could be tested. {total.results[0].reason}")
    curves, centres = {}, {}
    for each in total.sums:
        drawn, compared = each.pooled()
        curves[each.statistic.name] = drawn
        if not np.array_equal(drawn, compared, equal_nan=True):
            centres[each.statistic.name] = drawn - compared
    own_terms = reference.replicates.terms
    if counts_terms:
        counted = curves.pop(_TERMS)
        own_terms = Terms({str(i): x for i, x in enumerate(counted[0])}, counted[1:])
    edges, digests = np.asarray(total.by_row)
    dropped, unconverged, failed = np.asarray(total.counts).tolist()
    return Measured(
        curves, centres, edges.astype(float), digests[:, None], dropped, unconverged, own_terms,
        failed, parts=Oddness(total.results, np.array(total.scores)),
    )  # fmt: skip


def _tallied(
    network: Joined,
    reference: ReferenceDistribution,
    statistics: Sequence[Statistic],
    indexes: Iterable[int],
    workers: Workers,
) -> _Tally:
    tally = _Tally([_Sum(each) for each in statistics])
    for index in indexes:
        part, own = network.parts[index], reference.parts[index]
        blank = PartResult(label=network.labels[index], nodes=part.size, edges=part.edge_count)
        if not isinstance(own, str):
            mine = [on_part(each, network, index) for each in statistics]
            replicates = replace(own.replicates, count=reference.replicates.count)
            with naming_part(network, index):
                try:
                    measured = measure(
                        part, replicates, mine, own.odds, own.centring, workers, own.centring_draws
                    )
                except FitError as error:
                    own = str(error)
        if isinstance(own, str):
            tally.results.append(structs.replace(blank, reason=own))
            continue
        compared = own.compare(measured)
        for each in tally.sums:
            name, weight = each.statistic.name, part.size if each.statistic.pooled == "mean" else 1
            each.add_part(measured.curves[name], compared.curves[name], weight)
        digest = measured.degrees @ np.arange(1, measured.degrees.shape[1] + 1) ** 2
        tally.by_row = tally.by_row + np.array([measured.edges, digest], np.int64)
        tally.counts += np.array([measured.dropped, measured.unconverged, measured.failed])
        free = [x for x in mine if x.name != _TERMS and not x.is_among(compared.fitted)]
        scores, evidence = oddness(free, compared.curves, replicates.count + 1)
        tally.scores.append(scores)
        tally.results.append(described(blank, free, compared.curves, evidence[:, 0]))
    return tally


def as_pooled(statistic: Statistic) -> Statistic:
    """Without what holds of one network alone."""
    statistic = replace(statistic, share_of=None, remark=None)
    if statistic.pooled != "sum":
        return replace(statistic, counts=False)
    if statistic.of_whole or statistic.limits is None:
        return statistic
    return replace(statistic, limits=(0, np.inf))


def on_part(statistic: Statistic, network: Joined, index: int) -> Statistic:
    if not statistic.of_whole:
        return statistic

    def compute(drawn: Network, _: object) -> Floats | Ints:
        return statistic.compute(network.alone(index, drawn), None)

    return replace(statistic, compute=compute)


def _terms(fit: Fit, drawn: Network, _: object) -> Floats:
    assert fit.details.count_terms
    return np.array(list(fit.details.count_terms(drawn).values()))
