"""Poisson means θ(i) φ(j) ω(r, s), by proportional fitting. No step visits every pair."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.special import xlogy

from gofreport.core.arrays import Floats, Ints, cached
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.core.pairs import FactoredMask
from gofreport.core.weight_laws import log_ways
from gofreport.models.abilities import Details, Likelihood
from gofreport.models.families.family import arcs_an_edge, smoothed_mean
from gofreport.models.families.shrinkage import SHAPES, shape_log_likelihoods
from gofreport.models.families.weighted.form import Form, Means

MAX_SWEEPS = 1000
EXACT, NEAR, ACCEPTABLE = 1e-7, 1e-2, 1.0  # errors in a sum, in standard deviations


@dataclass(frozen=True, eq=False)
class _Priors:
    """Gamma shapes, of which 0 is no prior. Effects have mean 1, and the table `level`."""

    sender: Floats | float = 0.0
    receiver: Floats | float = 0.0
    table: float = 0.0
    level: float = 1.0


@dataclass(frozen=True, eq=False)
class PoissonRates:
    network: Network
    form: Form

    @cached
    def best(self) -> Means:
        return self._solve(self._flat, _Priors(), EXACT)

    @cached
    def shrunk(self) -> Means:
        return self._solve(self._flat, self._priors, NEAR)

    @cached
    def likelihood(self) -> Likelihood:
        network, rates = self.network, self.best.rates
        weights = network.edge_weights
        value = np.sum(xlogy(weights, rates.odds(*network.edges)) + log_ways(weights, 0))
        value -= np.vdot(rates.table, self._between(rates)) / arcs_an_edge(network)
        parameters = np.count_nonzero(network.counted_once(self._pairs))
        for incoming in (False, True)[: self.form.by_node * (1 + network.directed)]:
            seen = network.observed_sums(np.ones(network.size), incoming) > 0.5
            parameters += seen.sum() - len(np.unique(self.form.blocks[seen]))
        return Likelihood(float(value), int(parameters))

    @property
    def details(self) -> Details:
        return Details(converged=self.best.converged)

    def drawn(self, rng: Generator) -> Means:
        return Means(self._sweep(self.shrunk.rates, self._priors, rng)[0])

    def again(self, replicate: Network) -> Means:
        return replace(self, network=replicate)._solve(self.shrunk.rates, self._priors, NEAR)

    @cached
    def _pairs(self) -> Floats:
        return self.network.observed_counts(self.form.blocks, self.form.blocks)

    @cached
    def _ends(self) -> Floats:
        """How many ends of a pair between two blocks lie in the first."""
        return 1 + np.eye(self.form.blocks.max() + 1) * (not self.network.directed)

    @cached
    def _totals(self) -> Floats:
        return self._by_blocks(*self.network.arcs, self.network.arc_weights)

    @cached
    def _flat(self) -> EdgeOdds:
        ones, level = np.ones(self.network.size), smoothed_mean(self.network)
        return EdgeOdds(ones, ones, self.form.blocks, (self._totals + level) / (self._pairs + 1))

    @cached
    def _priors(self) -> _Priors:
        network, flat, level = self.network, self._flat, smoothed_mean(self.network)

        def shape(counts: Floats, means: Floats) -> float:
            return SHAPES[shape_log_likelihoods(counts, means).argmax()]

        def by_side(strengths: Floats, mask: FactoredMask, table: Floats) -> Floats:
            means, sides = self._exposures(mask, flat.sender, table), network.sides
            each = [shape(strengths[sides == x], means[sides == x]) for x in np.unique(sides)]
            return np.array(each)[sides]

        totals, pairs = network.counted_once(self._totals), network.counted_once(self._pairs)
        seen = pairs > 0
        between = shape(totals[seen], level * pairs[seen]) if seen.sum() > 1 else 0.5
        sent = received = by_side(network.out_strengths, network.mask, flat.table)
        if network.directed:
            received = by_side(network.in_strengths, network.mask.transposed(), flat.table.T)
        return _Priors(sent, received, between, level)

    def _solve(self, rates: EdgeOdds, priors: _Priors, tolerance: float) -> Means:
        for _ in range(MAX_SWEEPS):
            rates, error = self._sweep(rates, priors)
            if error < tolerance:
                break
            if priors.table and self.form.by_node:
                rates = self._balanced(rates, priors)
        return Means(rates, converged=error < ACCEPTABLE)

    def _sweep(
        self, rates: EdgeOdds, priors: _Priors, rng: Generator | None = None
    ) -> tuple[EdgeOdds, float]:
        """Moves each factor to its mean given the others, or draws it. Gives the worst error."""
        network, errors = self.network, [0.0]

        def moved(values: Floats, counts: Floats, exposures: Floats) -> Floats:
            errors.append((abs(counts - values * exposures) / np.sqrt(1 + counts)).max())
            counts = rng.standard_gamma(counts) if rng else counts
            return counts / np.where(exposures > 0, exposures, np.inf)

        if self.form.by_node:
            exposures = self._exposures(network.mask, rates.receiver, rates.table) + priors.sender
            sender = receiver = moved(
                rates.sender, network.out_strengths + priors.sender, exposures
            )
            if network.directed:
                exposures = self._exposures(network.mask.transposed(), sender, rates.table.T)
                counts = network.in_strengths + priors.receiver
                receiver = moved(rates.receiver, counts, exposures + priors.receiver)
            elif not rng:  # both ends of a pair move, so each goes half of the way
                sender = receiver = np.sqrt(sender * rates.sender)
            rates = replace(rates, sender=sender, receiver=receiver)
        exposures = self._between(rates) / self._ends + priors.table / priors.level
        table = moved(rates.table, self._totals / self._ends + priors.table, exposures)
        if len(table) > 1 and not network.directed:
            table = np.triu(table) + np.triu(table, 1).T
        return replace(rates, table=table), max(errors)

    def _balanced(self, rates: EdgeOdds, priors: _Priors) -> EdgeOdds:
        """The priors alone say how a block's scale is split between its nodes and its rates."""
        blocks, ends = self.form.blocks, self._ends

        def factors(effects: Floats, shapes: Floats | float, table: Floats) -> Floats:
            slope = np.bincount(blocks, shapes * (1 - effects))
            slope += priors.table * (ends * (table / priors.level - 1)).sum(axis=1)
            curvature = np.bincount(blocks, shapes * effects)
            curvature += 2 * priors.table * (ends * table / priors.level).sum(axis=1)
            return np.exp((slope / curvature).clip(-1, 1))

        sent = received = factors(rates.sender, priors.sender, rates.table)
        if self.network.directed:
            received = factors(rates.receiver, priors.receiver, rates.table.T)
        table = rates.table / np.outer(sent, received)
        return EdgeOdds(
            rates.sender * sent[blocks], rates.receiver * received[blocks], blocks, table
        )

    def _exposures(self, mask: FactoredMask, others: Floats, table: Floats) -> Floats:
        """Each node's mean strength, were its own effect 1."""
        blocks, (tails, heads) = self.form.blocks, mask.exceptions
        reached = mask.links @ self._by_group(mask.head_group, others, mask.links.shape[1])
        amended = np.bincount(
            tails, others[heads] * table[blocks[tails], blocks[heads]], len(blocks)
        )
        return _amended((reached @ table.T)[mask.tail_group, blocks], mask.sign * amended)

    def _between(self, rates: EdgeOdds) -> Floats:
        """The mean total between blocks, were their rate 1."""
        mask = self.network.mask
        (tails, heads), (height, width) = mask.exceptions, mask.links.shape
        sent = self._by_group(mask.tail_group, rates.sender, height)
        linked = sent.T @ mask.links @ self._by_group(mask.head_group, rates.receiver, width)
        amended = self._by_blocks(tails, heads, rates.sender[tails] * rates.receiver[heads])
        return _amended(linked, mask.sign * amended)

    def _by_group(self, groups: Ints, values: Floats, count: int) -> Floats:
        width = self.form.blocks.max() + 1
        return (
            np.bincount(groups * width + self.form.blocks, values, count * width)
            .reshape(-1, width)
            .astype(float)
        )

    def _by_blocks(self, tails: Ints, heads: Ints, values: Floats) -> Floats:
        blocks, width = self.form.blocks, self.form.blocks.max() + 1
        cells = blocks[tails] * width + blocks[heads]
        return np.bincount(cells, values, width * width).reshape(-1, width).astype(float)


def _amended(sums: Floats, changes: Floats) -> Floats:
    """Their sum, which is 0 where only rounding is left."""
    return np.where(sums + changes > 1e-13 * sums, sums + changes, 0)
