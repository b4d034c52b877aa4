"""Hidden blocks in a weighted network: what the search sees, and draws from the posterior.

Large weights pin each node to its block, so that the chain of `label_draws` could neither start
a block that it lacks, nor tell which two to join. This one plants single nodes in empty blocks,
and closes blocks one at a time.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.special import logsumexp

from gofreport.core.arrays import Ints
from gofreport.core.network import Network
from gofreport.core.pairs import cross_table
from gofreport.models.families.block_starts import BlockStarts
from gofreport.models.families.label_draws import MOST_BLOCKS, LabelChain
from gofreport.models.families.weighted.amounts import Amounts
from gofreport.models.families.weighted.form import Law

SPARE_BLOCKS = 6
PLANTING, SETTLING, CLOSING = 0.3, 0.15, 0.01  # shares of the sweeps that a binary network gets


def as_counts(network: Network, law: Law, corrected: bool) -> Network:
    """With weights that vary as Poisson counts do, about one block's means."""
    if law == "poisson" or not network.edge_count:
        return network
    network = _tamed(network)
    ones = np.ones(network.size)
    sent, received = (network.out_strengths, network.in_strengths) if corrected else (ones, ones)
    weights, (tails, heads) = network.arc_weights, network.arcs
    level = weights.sum() / (sent @ network.observed_sums(received))
    # Pearson's statistic, summed over the edges alone.
    squares = np.sum(weights**2 / (level * sent[tails] * received[heads])) - weights.sum()
    pairs = (sent > 0) @ network.observed_sums(1.0 * (received > 0))
    return replace(network, weights=weights / max(squares / pairs, 1e-6))


def _tamed(network: Network) -> Network:
    weights = network.arc_weights
    return replace(
        network, weights=np.log1p(weights / np.median(weights)) if len(weights) else None
    )


def draw_weighted_labels(
    network: Network, law: Law, corrected: bool, count: int | None, rng: Generator
) -> Ints:
    """With at most `count` blocks on a side, if that is given."""
    first = max(min(math.ceil(1.3 * math.sqrt(network.size)), MOST_BLOCKS), count or 0)
    room, start = first + SPARE_BLOCKS, BlockStarts(_tamed(network), first, rng).overcomplete(first)
    chain = LabelChain(network if law == "poisson" else network.ties, corrected, start, room, rng)
    if law != "poisson" and np.ptp(logs := np.log(network.edge_weights)):
        if law != "lognormal":  # a count of 1 is anything up to 1.5
            logs = np.log(network.edge_weights + rng.uniform(-0.5, 0.5, len(logs)))
        chain.amounts = Amounts.of(logs, network.size, room, chain.ways, corrected)

    def run(share: float, planting: bool = False) -> None:
        for sweep in range(math.ceil(share * chain.sweeps)):
            if planting and sweep % 2:
                _plant(chain, rng)
            chain.sweep()

    run(PLANTING, planting=True)
    run(SETTLING / (1 + bool(count)))
    if count:
        chain.scores = np.zeros((network.size, room))
        run(CLOSING)
        while _close_one(chain, count):
            run(CLOSING)
        run(SETTLING)
    return chain.labels


def _plant(chain: LabelChain, rng: Generator) -> None:
    for side, members in enumerate(_members(chain)):
        empty, nodes = np.flatnonzero(members == 0), np.flatnonzero(chain.sides == side)
        planted = rng.choice(nodes, min(len(empty), SPARE_BLOCKS, len(nodes) // 4), replace=False)
        chain.labels[planted] = empty[: len(planted)]


def _members(chain: LabelChain) -> np.ndarray:
    return cross_table(chain.sides, chain.labels, chain.open.shape)


def _close_one(chain: LabelChain, count: int) -> bool:
    """On each side that has too many, closes the block whose nodes lose least by leaving it."""
    crowded = np.flatnonzero(chain.open.sum(axis=1) > count)
    for side in crowded:
        nodes, members = np.flatnonzero(chain.sides == side), _members(chain)[side]
        scores, blocks = chain.scores[nodes], np.flatnonzero(chain.open[side])
        if len(empty := blocks[members[blocks] == 0]):
            chain.open[side, empty[: len(blocks) - count]] = False
            continue
        whole, (rows, best) = logsumexp(scores, axis=1), (range(len(nodes)), scores.argmax(axis=1))
        losses = -np.log1p(-np.exp(scores - whole[:, None]).clip(0, 0.5))
        others = scores.copy()
        others[rows, best] = -np.inf
        losses[rows, best] = whole - logsumexp(others, axis=1)
        # The other blocks' shares grow.
        losses = losses.sum(axis=0) + len(nodes) * np.log1p(-members / len(nodes))
        closed = blocks[losses[blocks].argmin()]
        chain.open[side, closed], scores[:, closed] = False, -np.inf
        leaving = chain.labels[nodes] == closed
        chain.labels[nodes[leaving]] = scores[leaving].argmax(axis=1)
    return bool(len(crowded))
