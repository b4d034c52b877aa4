"""The terms of an ERGM that treat pairs independently: a logistic regression with known design.

The tool gives the design once. What it matches follows from the span of its columns, and a refit
needs no further call to the tool.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator
from scipy import sparse
from scipy.special import expit

from gofreport.core.arrays import Floats, Ints, cached
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import Conditional, Likelihood, LinearDesign
from gofreport.models.conditional import keeping_counts, keeping_degrees, split_by_side
from gofreport.models.families.family import (
    VANISHING_SHRINKAGE,
    arcs_an_edge,
    bernoulli_log_likelihood,
    design_rows,
    smoothed_density,
)
from gofreport.models.families.shrinkage import regression_share
from gofreport.models.protocol import SLOW, Fit, Refit

QUICK_REFIT = 2 * 10**7  # operations in one Newton step


@dataclass(frozen=True, eq=False)
class PairTerms:
    """Pairs fall into kinds, which share their change statistics."""

    blocks: Ints  # nodes that are alike in every term
    kinds: Ints  # of the pairs from each block to each; 0 where there is no pair
    rows: Floats  # each kind's statistics, offsets left out
    offset: Floats  # each kind's fixed log-odds
    log_odds: Floats  # each kind's, as fitted

    @classmethod
    def of(
        cls, network: Network, attributes: list[str], tails: Ints, heads: Ints, table: Floats
    ) -> "PairTerms":
        """`table` has a row for every pair: its statistics, its offset and its log-odds."""
        # Rows sort far faster as bytes. Adding 0 takes the sign off a zero.
        whole_rows = np.add(table, 0.0, order="C").view(f"V{8 * table.shape[1]}")
        _, first, kind = np.unique(whole_rows, return_index=True, return_inverse=True)
        distinct = table[first]
        for blocks in _ever_finer_blocks(network, attributes):
            kinds = np.zeros((blocks.max() + 1,) * 2, np.int32)
            kinds[blocks[tails], blocks[heads]] = kind.ravel()
            if not network.directed:
                kinds[blocks[heads], blocks[tails]] = kind.ravel()
            if np.array_equal(kinds[blocks[tails], blocks[heads]], kind.ravel()):
                break
        return cls(blocks, kinds, distinct[:, :-2], distinct[:, -2], distinct[:, -1])

    @cached
    def basis(self) -> Floats:
        """Orthonormal columns with the span of the statistics."""
        scaled = self.rows / np.maximum(np.linalg.norm(self.rows, axis=0), 1e-300)
        vectors, sizes, _ = np.linalg.svd(scaled, full_matrices=False)
        return np.ascontiguousarray(vectors[:, sizes > 1e-9])

    def matches(self, network: Network, attributes: list[str]) -> set[str]:
        """The statistics that are sums of the terms, and so are matched by the fit."""
        pairs = network.pairs()
        targets = {f"mixing:{name}": _levels(network, [name]) for name in attributes}
        matched = {
            name
            for name, levels in (targets | {"edges": network.sides}).items()
            if self._rank_if_spanned(_cells(network, levels, *pairs), pairs)
        }
        by_node = self.basis.shape[1] >= network.size - 2
        if by_node and self._rank_if_spanned(_ends(network, *pairs), pairs):
            matched.add("degrees")
        return matched

    def conditional(self, network: Network) -> Conditional | None:
        """Where the terms are no more and no less than the block counts, or than the degrees."""
        pairs, rank = network.pairs(), self.basis.shape[1]
        if self._rank_if_spanned(_cells(network, self.blocks, *pairs), pairs) == rank:
            return keeping_counts(network, self.blocks)
        by_node = rank >= network.size - 2 and not self.offset.any()
        if by_node and self._rank_if_spanned(_ends(network, *pairs), pairs) == rank:
            return keeping_degrees(network)
        return None

    def _rank_if_spanned(self, targets: sparse.csr_array, pairs: tuple[Ints, Ints]) -> int | None:
        if targets.shape[1] > self.basis.shape[1] + 2:
            return None
        columns = self.basis[self._kinds_of(*pairs)]
        products, own = targets.T @ columns, (targets.T @ targets).toarray()
        explained = (
            products @ np.linalg.pinv(columns.T @ columns, 1e-11, hermitian=True) @ products.T
        )
        spanned = np.allclose(explained, own, rtol=0, atol=1e-3)
        return int(np.linalg.matrix_rank(own, hermitian=True)) if spanned else None

    def _kinds_of(self, tails: Ints, heads: Ints) -> Ints:
        return self.kinds[self.blocks[tails], self.blocks[heads]]

    def fit(self, network: Network, description: str, log_odds: Floats, **more: Any) -> Fit:
        def likelihood() -> Likelihood:
            return Likelihood(self.log_likelihood(network, log_odds), self.basis.shape[1])

        def design(tails: Ints, heads: Ints) -> sparse.csr_array:
            return sparse.csr_array(self.basis[self._kinds_of(tails, heads)])

        return Fit.independent(
            description,
            network,
            self._odds(log_odds),
            likelihood=likelihood,
            design=design if self.offset.any() else LinearDesign(design),
            refit=Refit(
                self.refit, SLOW if self.basis.size * self.basis.shape[1] > QUICK_REFIT else 1
            ),
            **more,
        )

    def totals(self, labels: Sequence[str | None], network: Network) -> dict[str, float]:
        """The network's statistic for each term that has a label."""
        sums = self.rows[self._kinds_of(*network.edges)].sum(axis=0).tolist()
        return {label: value for label, value in zip(labels, sums, strict=True) if label}

    def log_likelihood(self, network: Network, log_odds: Floats) -> float:
        return bernoulli_log_likelihood(*self._counts(network), expit(log_odds))

    def refit(self, network: Network, rng: Generator) -> Fit:
        """Predictions shrink as those of the built-in families do, so that the two compare."""
        best = self._maximise(network, VANISHING_SHRINKAGE)
        value = self.log_likelihood(network, best)
        shrunk = self._maximise(network, regression_share(network, self.basis.shape[1], value))
        return self.fit(
            network, "refitted ERGM", best, probabilities=self._odds(shrunk).probabilities
        )

    def _odds(self, log_odds: Floats) -> EdgeOdds:
        return EdgeOdds.of_blocks(self.blocks, expit(log_odds)[self.kinds])

    def _counts(self, network: Network) -> tuple[Floats, Floats]:
        """Each kind's edges and observed pairs."""
        edges, pairs = (
            np.bincount(self.kinds.ravel(), count(self.blocks, self.blocks).ravel(), len(self.rows))
            for count in (network.edge_counts, network.observed_counts)
        )
        return edges / arcs_an_edge(network), pairs / arcs_an_edge(network)

    def _maximise(self, network: Network, share: float) -> Floats:
        """Log-odds for outcomes moved `share` of the way to the density, from a start at zero."""
        edges, pairs = self._counts(network)
        density = smoothed_density(network)
        # Kinds that an offset forbids are left out, and unseen ones are held at the density.
        allowed = abs(self.offset) < 100
        target = ((1 - share) * edges + share * density * pairs + 1e-6 * density)[allowed]
        basis, offset, pairs = self.basis[allowed], self.offset[allowed], pairs[allowed] + 1e-6

        def loss(point: Floats) -> tuple[float, Floats]:
            log_odds = offset + basis @ point
            value = pairs @ np.logaddexp(0, log_odds) - target @ log_odds
            return float(value), basis.T @ (pairs * expit(log_odds) - target)

        def curvature(point: Floats) -> Floats:
            chances = expit(offset + basis @ point)
            return (basis.T * (pairs * chances * (1 - chances))) @ basis

        radius = 2 * np.sqrt(len(basis))
        best = scipy.optimize.minimize(
            loss,
            np.zeros(basis.shape[1]),
            jac=True,
            hess=curvature,
            method="trust-exact",
            options={"initial_trust_radius": radius, "max_trust_radius": 10 * radius, "gtol": 1e-6},
        )
        return self.offset + self.basis @ best.x


def _ever_finer_blocks(network: Network, attributes: list[str]) -> Iterator[Ints]:
    levels = _levels(network, attributes)
    yield levels
    if isinstance(network, Joined):
        parts = network.layout.part_of
        for classes in (np.bincount(parts)[parts], parts):
            yield split_by_side(network, levels * network.size + classes)
    yield np.arange(network.size)


def _levels(network: Network, attributes: list[str]) -> Ints:
    blocks = network.sides
    for name in attributes:
        codes = np.unique(network.attributes[name], return_inverse=True)[1]
        blocks = split_by_side(network, blocks * network.size + codes)
    return blocks


def _cells(network: Network, blocks: Ints, tails: Ints, heads: Ints) -> sparse.csr_array:
    """A column for each pair of blocks."""
    first, second = blocks[tails], blocks[heads]
    if not network.directed:
        first, second = np.minimum(first, second), np.maximum(first, second)
    return design_rows((first * network.size + second)[:, None])


def _ends(network: Network, tails: Ints, heads: Ints) -> sparse.csr_array:
    """A column for each degree."""
    return design_rows(np.column_stack([tails, heads + network.size * network.directed]))
