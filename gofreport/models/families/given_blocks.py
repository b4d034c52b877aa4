"""Block models fitted to given labels, with node effects or without."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from gofreport.core.arrays import Floats, Ints, cached
from gofreport.core.kernels import kernel
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import (
    Blocks,
    Details,
    Likelihood,
    LinearDesign,
)
from gofreport.models.conditional import (
    keeping_counts,
    keeping_degrees,
)
from gofreport.models.families.family import (
    arcs_an_edge,
    bernoulli_log_likelihood,
    design_rows,
    smoothed_density,
)
from gofreport.models.families.node_effects import NodeEffects
from gofreport.models.families.reciprocity import with_reciprocity
from gofreport.models.families.shrinkage import block_prior
from gofreport.models.protocol import Fit


def blocks_in_words(count: int, adjective: str = "") -> str:
    return f"{count} {adjective}block{'s' if count != 1 else ''}"


def fit_rates(
    network: Network, blocks: Ints, chances: Floats | None = None, mutual: bool = False
) -> Fit:
    edges, pairs = network.edge_counts(blocks, blocks), network.observed_counts(blocks, blocks)
    rates = edges / np.maximum(pairs, 1)
    if chances is None:
        predict = EdgeOdds.of_blocks(blocks, _shrunk_rates(network, edges, pairs)).probabilities
    else:
        soft_edges = chances.T @ (network.adjacency() @ chances)
        soft_rates = _shrunk_rates(network, soft_edges, chances.T @ network.observed_sums(chances))
        predict = _SoftPredictor(EdgeOdds.of_blocks(blocks, soft_rates), chances).probabilities
    log_likelihood = bernoulli_log_likelihood(edges, pairs, rates) / arcs_an_edge(network)
    fit = Fit.independent(
        "block model",
        network,
        EdgeOdds.of_blocks(blocks, rates),
        probabilities=predict,
        conditional=keeping_counts(network, blocks),
        fitted=frozenset({"edges"}),
        likelihood=lambda: Likelihood(log_likelihood, _rate_count(network, pairs)),
        design=LinearDesign(partial(_design, network, blocks, False), block_rates=True),
        blocks=Blocks(blocks),
        details=Details(citations=("holland1983",)),
    )
    return with_reciprocity(network, fit) if mutual else fit


def _shrunk_rates(network: Network, edges: Floats, pairs: Floats) -> Floats:
    """With a prior at the density."""
    density = smoothed_density(network)
    if _rate_count(network, pairs) <= 1:
        return np.full(edges.shape, density)
    prior_pairs = block_prior(network, edges, pairs) / min(density, 1 - density)
    return (edges + density * prior_pairs) / (pairs + prior_pairs)


def _rate_count(network: Network, pairs: Floats) -> int:
    return int(np.count_nonzero(network.counted_once(pairs)))


def fit_with_degrees(
    network: Network, blocks: Ints, chances: Floats | None = None, mutual: bool = False
) -> Fit:
    effects = NodeEffects(network, blocks)
    odds, converged = effects.solve()
    roles = 2 if network.directed else 1
    shrunk = _Shrunk(effects, chances)

    def likelihood() -> Likelihood:
        rates = _rate_count(network, network.observed_counts(blocks, blocks))
        count = rates
        for incoming in range(roles):  # a node with no observed pair has no effect to estimate
            seen = network.observed_sums(np.ones(network.size), bool(incoming)) > 0
            count += int(seen.sum()) - len(np.unique(blocks[seen]))
        return Likelihood(effects.log_likelihood(odds), min(count, network.pair_count))

    fit = Fit.independent(
        "degree-corrected block model",
        network,
        odds,
        probabilities=shrunk.probabilities,
        conditional=keeping_degrees(network, blocks),
        fitted=frozenset({"edges", "degrees"}),
        likelihood=likelihood,
        design=LinearDesign(partial(_design, network, blocks, True)),
        blocks=Blocks(blocks),
        details=Details(citations=("karrer2011",), converged=converged),
    )
    return with_reciprocity(network, fit, shrunk.odds) if mutual else fit


@dataclass(frozen=True, eq=False)
class _Shrunk:
    """Waits to be asked, since a replicate's refit predicts nothing."""

    effects: NodeEffects
    chances: Floats | None

    def probabilities(self, tails: Ints, heads: Ints) -> Floats:
        return self._predictor.probabilities(tails, heads)

    @cached
    def odds(self) -> EdgeOdds:
        return self.effects.shrunk()

    @cached
    def _predictor(self) -> "EdgeOdds | _SoftPredictor":
        if self.chances is None:
            return self.odds
        odds = _keeping_degree_in_any_block(self.effects.network, self.odds)
        return _SoftPredictor(odds, self.chances)


def _keeping_degree_in_any_block(network: Network, odds: EdgeOdds) -> EdgeOdds:
    """The same odds, rescaled so that a node's effect means the same degree in every block."""
    table = odds.table * (network.observed_counts(odds.blocks, odds.blocks) > 0) + 1e-30
    outward = table @ np.bincount(odds.blocks, odds.receiver)
    inward = table.T @ np.bincount(odds.blocks, odds.sender)
    return EdgeOdds(
        odds.sender * outward[odds.blocks],
        odds.receiver * inward[odds.blocks],
        odds.blocks,
        odds.table / np.outer(outward, inward),
    )


def _design(
    network: Network, blocks: Ints, node_effects: bool, tails: Ints, heads: Ints
) -> sparse.csr_array:
    r, s, size = blocks[tails], blocks[heads], network.size
    if not network.directed:
        r, s = np.minimum(r, s), np.maximum(r, s)
    effects = [tails, heads + size * network.directed] if node_effects else []
    return design_rows(np.column_stack([(2 + r) * size + s, *effects]))


@dataclass(frozen=True, eq=False)
class _SoftPredictor:
    """Averages a pair's probability over the blocks that its nodes may be in."""

    odds: EdgeOdds
    chances: Floats

    def probabilities(self, tails: Ints, heads: Ints) -> Floats:
        ends = np.array(np.broadcast_arrays(tails, heads), np.int32)
        odds = self.odds
        flat = _average(odds.sender, odds.receiver, odds.table, self.chances, ends.reshape(2, -1))
        return flat.reshape(ends.shape[1:])


@kernel
def _average(
    sender: Floats, receiver: Floats, table: Floats, chances: Floats, ends: Ints
) -> Floats:
    averages = np.zeros(ends.shape[1])
    for pair in range(len(averages)):
        tail, head = ends[0, pair], ends[1, pair]
        for r in range(len(table)):
            if chances[tail, r] > 1e-12:
                for s in range(len(table)):
                    odds = sender[tail] * receiver[head] * table[r, s]
                    averages[pair] += chances[tail, r] * chances[head, s] * odds / (1 + odds)
    return averages
