"""Spectral embeddings of the adjacency matrix, in the variants that are commonly written."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
import scipy
from numpy.random import Generator
from scipy import sparse

from gofreport.core.arrays import Floats
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import Conditional, Sampler
from gofreport.models.conditional import keeping_degrees
from gofreport.models.protocol import ESTIMATES_ITS_STRUCTURE, Fit
from gofreport.models.weighted_draws import Weighted
from gofreport.results import Recognised
from gofreport.simulation.recognition.estimator import Estimator
from gofreport.simulation.recognition.evidence import Evidence, Margins
from gofreport.simulation.references.conditional import chain_weights

MOST_NODES = 1000  # each replicate's refit visits every pair
MOST_RANK = 64
NODES_A_DIMENSION = 40  # from which Lanczos is quicker than a dense solver
ROUNDS, DRAWS_A_ROUND, GAIN = 8, 3, 1.5

# The largest eigenvalues; a truncated SVD; or X Xᵀ from that SVD, which loses their signs.
Form = Literal["by value", "by magnitude", "unsigned"]
_CAVEAT = (
    "In the folds, its rank stays as it is, and hidden pairs are given the density of the others."
)


class _Components(NamedTuple):
    """One column a dimension, the strongest first."""

    left: Floats
    strengths: Floats
    right: Floats

    def chances(self) -> Floats:
        # Rounded, since noise must not decide whether a pair is impossible.
        return ((self.left * self.strengths) @ self.right.T).round(12).clip(0, 1)


@dataclass(frozen=True, eq=False)
class _Embedding:
    whole: Network
    form: Form
    augmented: bool  # the diagonal holds each degree over n − 1, as in graspologic
    missing_as_absent: bool  # and otherwise the density
    rank: int

    def components(self, network: Network) -> _Components:
        links, rows = network.adjacency(), network.rows
        if network.missing:
            numbers = np.arange(network.size)
            pairs = network.is_pair(numbers[:, None], numbers)
            known = self.whole.observed_mask() if self.missing_as_absent else pairs
            density = network.edge_count / max(network.pair_count, 1)
            links = links + density * sparse.csr_array(known & ~network.observed_mask())
        if self.augmented:
            degrees = (links.sum(axis=0) + links.sum(axis=1)) / 2
            links = links + sparse.diags(degrees / (network.size - 1))
        if network.kind == "undirected":
            values, vectors = _leading(links, self.rank, self.form == "by value")
            signs = 1 if self.form == "unsigned" else np.sign(values)
            return _Components(vectors, abs(values), vectors * signs)
        if rows is not None:
            links = sparse.csr_array(sparse.triu(links))
        squares, right = _leading(links.T @ links, self.rank, True)
        strengths = np.sqrt(squares.clip(1e-12))
        return _Components(links @ right / strengths, strengths, right)

    def odds(self, parts: _Components, margins: Margins | None = None) -> EdgeOdds:
        chances = parts.chances()
        if self.whole.bipartite:
            chances = chances + chances.T
        return EdgeOdds.of_matrix(margins.clip(chances) if margins else chances)

    def __call__(self, network: Network) -> EdgeOdds:
        return self.odds(self.components(network))

    def conditional(self, margins: Margins) -> Conditional:
        def refit(network: Network, rng: Generator) -> Fit:
            odds = self.odds(self.components(network), margins)
            return Fit("embedding", sample=_rewiring(network, odds, rng), odds=odds)

        def start(rng: Generator) -> tuple[Sampler, None]:
            return self._without_noise(margins, rng), None

        return Weighted.of(replace(keeping_degrees(self.whole), start=start), refit)

    def _without_noise(self, margins: Margins, rng: Generator) -> Sampler:
        """Rewirings whose embeddings are as strong as the observed network's, and no stronger.

        An estimated dimension is partly or wholly noise. Draws from it would have that as signal,
        and so would be easier to fit than the network was. The strengths start from the inverse
        of the spiked model (Benaych-Georges and Nadakuditi 2012), and are then tuned on draws.
        """
        network = self.whole
        parts = self.components(network)
        chances, seen = parts.chances(), parts.strengths
        variances = chances * (1 - chances)
        by_row = variances.sum(axis=1) @ parts.left**2
        by_column = variances.sum(axis=0) @ parts.right**2
        excess = (seen**2 - by_row - by_column).clip(0)
        discriminant = excess**2 - 4 * by_row * by_column
        strengths = np.sqrt((excess + np.sqrt(discriminant.clip(0))) / 2) * (discriminant > 0)
        # The first dimension is mostly the degrees, which rewiring keeps whatever its strength.
        strengths[0] = strengths[0] or seen[0] / 2

        def rewiring() -> Sampler:
            odds = self.odds(parts._replace(strengths=strengths.round(6)), margins)
            return _rewiring(network, odds, rng)

        for _ in range(ROUNDS * (self.rank > 1)):
            sample = rewiring()
            drawn = [self.components(sample(rng)).strengths for _ in range(DRAWS_A_ROUND)]
            strengths[1:] = (strengths + GAIN * (seen - np.mean(drawn, axis=0))).clip(0, seen)[1:]
        return rewiring()


def _rewiring(network: Network, odds: EdgeOdds, rng: Generator) -> Sampler:
    return keeping_degrees(network, odds=chain_weights(network, odds)).start(rng)[0]


def _leading(matrix: sparse.csr_array, count: int, by_value: bool) -> tuple[Floats, Floats]:
    size = matrix.shape[0]
    if size >= NODES_A_DIMENSION * max(count, 5) and matrix.nnz >= size:
        start = np.random.default_rng(0).random(size)
        values, vectors = sparse.linalg.eigsh(
            matrix, count, which="LA" if by_value else "LM", v0=start
        )
    else:
        wanted = (size - count, size - 1) if by_value else None
        values, vectors = scipy.linalg.eigh(matrix.toarray(), subset_by_index=wanted)
    order = np.argsort(-(values if by_value else abs(values)).round(9), kind="stable")[:count]
    return values[order], vectors[:, order]


def embedding_estimators(evidence: Evidence) -> Iterator[Estimator]:
    """Each variant, at the rank that brings it closest."""
    network, few = evidence.network, evidence.sample
    narrower = min(network.rows, network.size - network.rows) if network.rows else network.size
    most = min(MOST_RANK, narrower // 2)
    if network.size > MOST_NODES or not most:
        return
    undirected = network.kind == "undirected"
    forms: list[Form] = ["by value", "by magnitude", "unsigned"] if undirected else ["by magnitude"]
    diagonals = [False] if network.bipartite else [False, True]
    fillings = [True, False] if network.missing else [True]
    lowest, highest = few.means.min(), few.means.max()
    for form, augmented, as_absent in product(forms, diagonals, fillings):
        embedding = _Embedding(network, form, augmented, as_absent, most)
        left, strengths, right = embedding.components(network)
        by_rank = np.cumsum(left[few.tails] * strengths * right[few.heads], axis=1)
        errors = ((by_rank.clip(lowest, highest) - few.means[:, None]) ** 2).sum(axis=0)
        rank = int(errors.round(9).argmin()) + 1
        embedding = replace(embedding, rank=rank)
        yield Estimator(
            Recognised(estimator="embedding", rank=rank),
            f"a spectral embedding of rank {rank}",
            rank * (network.size * (1 + network.directed) - rank),
            embedding.odds(_Components(left[:, :rank], strengths[:rank], right[:, :rank])),
            embedding,
            embedding.conditional,
            {
                "fitted": {"edges", "degrees"},
                "silent_on": ESTIMATES_ITS_STRUCTURE,
                "releases_gil": False,
            },
            _CAVEAT,
        )
