"""Draws that keep the sufficient statistics of a model with reciprocity.

They keep the mutual and the one-way pairs between each two blocks, and hold still an arc whose
reverse is missing, whose odds would not cancel. That is more than the model needs, so it is exact.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Ints, cached
from gofreport.core.dyad_parts import DyadParts
from gofreport.core.kernels import random_state
from gofreport.core.network import Network
from gofreport.models.abilities import Conditional
from gofreport.models.conditional import (
    FEWEST_MOVES,
    MOVES_AN_EDGE,
    members,
    scatter,
    slot_layout,
    table_of_missing,
)
from gofreport.models.dyad_rewiring import MOVES_A_ROUND, rewire_dyads
from gofreport.models.pair_hash import add_all
from gofreport.models.rewiring import Chain
from gofreport.results import Kept


def keeping_dyads(network: Network, blocks: Ints, degrees: bool) -> Conditional:
    """Uniform over the networks with the same counts, and the same degrees if that is asked for.

    As in `keeping_degrees`, the chain for the degrees runs to a hub and from there to each draw.
    """
    several = bool(blocks.max())
    keeps = kept_in_words(network, degrees, several)
    kept: tuple[Kept, ...] = ("block counts",) if several else () if degrees else ("edges",)
    if not degrees:
        sampler = _Scatter(network, blocks)
        return Conditional(keeps, lambda _: (sampler, None), kept=(*kept, "mutual pairs"))
    chain = _Rewiring(network, blocks)
    return Conditional(
        keeps,
        lambda rng: (replace(chain, hub=chain.run(rng)), None),
        kept=("degrees", *kept, "mutual pairs"),
    )


def kept_in_words(network: Network, degrees: bool, blocks: bool) -> str:
    others = ["every degree"] * degrees
    others += ["each edge whose reverse is missing"] * bool(network.derived(DyadParts.of).lone.size)
    counts = "the numbers of mutual and one-way pairs" + " in each pair of blocks" * blocks
    return ", and ".join(filter(None, [", ".join(others), counts]))


def _assembled(network: Network, dyads: Ints) -> Network:
    """From the tails and heads of the mutual pairs and then of the one-way ones."""
    parts = network.derived(DyadParts.of)
    return network.with_edges(*np.hstack([dyads, dyads[::-1, : parts.mutual.shape[1]], parts.lone]))


def _movable(network: Network) -> Ints:
    return np.hstack(network.derived(DyadParts.of)[:2])


@dataclass(frozen=True, eq=False)
class _Scatter:
    network: Network
    blocks: Ints

    def __call__(self, rng: Generator) -> Network:
        table, width = table_of_missing(self.network, directed=False)
        dyads = scatter(random_state(rng), table, width, False, *self._layout)
        return _assembled(self.network, np.array(dyads))

    @cached
    def _layout(self) -> tuple[Ints, ...]:
        tails, heads = _movable(self.network)
        return self.blocks[tails], self.blocks[heads], *members(self.blocks, self.blocks.max() + 1)


@dataclass(frozen=True, eq=False)
class _Rewiring:
    """Runs the chain from the hub, which lists each dyad's two ends, or else from the network."""

    network: Network
    blocks: Ints
    hub: Ints | None = None

    def __call__(self, rng: Generator) -> Network:
        return _assembled(self.network, self.run(rng).reshape(-1, 2).T)

    def run(self, rng: Generator) -> Ints:
        network, ends = self.network, self._ends.copy()
        table, width = table_of_missing(network, directed=False)
        add_all(table, width, ends[::2].copy(), ends[1::2].copy(), False)
        mutual, one_way = (
            Chain(
                part, table, width, directed, False, np.empty((0, 0)), False, *map(np.copy, layout)
            )
            for part, directed, layout in zip(
                self._split(ends), (False, True), self._layouts, strict=True
            )
        )
        moves = max(MOVES_AN_EDGE, FEWEST_MOVES // max(len(ends) // 2, 1))
        taken = min(len(ends) / max(network.pair_count, 1), 1.0)
        rewire_dyads(
            random_state(rng), mutual, one_way, network.incoming[0], moves // MOVES_A_ROUND, taken
        )
        return ends

    @cached
    def _ends(self) -> Ints:
        return _movable(self.network).T.ravel() if self.hub is None else self.hub

    def _split(self, ends: Ints) -> list[Ints]:
        return np.split(ends, [self.network.derived(DyadParts.of).mutual.size])

    @cached
    def _layouts(self) -> list[tuple[Ints, Ints, Ints, Ints]]:
        mutual, one_way = self._split(self._ends)
        return [slot_layout(mutual, self.blocks, False), slot_layout(one_way, self.blocks, True)]
