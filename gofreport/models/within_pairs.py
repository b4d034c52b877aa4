"""Draws for a network of which only a few listed pairs are observed, such as a wave's old ties.

The usual samplers propose among all pairs, and would nearly always miss these.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Bools, Ints, Pairs, cached
from gofreport.core.dyad_odds import DyadOdds
from gofreport.core.kernels import RandomState, below, inlined, kernel, random_state
from gofreport.core.network import Network
from gofreport.core.pairs import key_pairs, pair_keys
from gofreport.models.abilities import Sampler
from gofreport.models.conditional import FEWEST_MOVES, MOVES_AN_EDGE
from gofreport.models.protocol import PairLaw

LONGEST_CYCLE = 12


def listed_pairs(network: Network) -> Pairs:
    """The observed pairs, each once."""
    assert network.missing.spared is not None
    tails, heads = key_pairs(network.missing.spared)
    once = network.directed | (tails < heads)
    return tails[once], heads[once]


def draw_within(network: Network, law: PairLaw, rng: Generator) -> Network:
    tails, heads = network.derived(listed_pairs)
    if not isinstance(law, DyadOdds):
        linked = rng.random(len(tails)) < law.probabilities(tails, heads)
        return network.with_edges(tails[linked], heads[linked])
    once = (tails < heads) | network.missing.contains(heads, tails)
    ends = np.array([tails[once], heads[once]])
    states = (rng.random(ends.shape[1]) > law.states(*ends).cumsum(axis=0)[:3]).sum(axis=0)
    return network.with_edges(*np.hstack([ends[:, states % 2 == 1], ends[::-1, states >= 2]]))


def keeping_within(network: Network, blocks: Ints, degrees: bool, rng: Generator) -> Sampler:
    """Uniform given the edges in each pair of blocks, and given every degree if that is asked.

    As in `keeping_degrees`, the chain for the degrees runs to a hub and from there to each draw.
    """
    tails, heads = network.derived(listed_pairs)
    ends = np.array([blocks[tails], blocks[heads]])
    keys = pair_keys(*(ends if network.directed else np.sort(ends, axis=0)))
    cells = np.unique(keys, return_inverse=True)[1]
    draws = _Draws(network, cells, network.has_edges(tails, heads), degrees)
    return replace(draws, linked=draws.run(rng))


@dataclass(frozen=True, eq=False)
class _Draws:
    network: Network
    cells: Ints  # each pair's pair of blocks
    linked: Bools
    degrees: bool

    def __call__(self, rng: Generator) -> Network:
        linked, (tails, heads) = self.run(rng), self.network.derived(listed_pairs)
        return self.network.with_edges(tails[linked], heads[linked])

    def run(self, rng: Generator) -> Bools:
        linked = self.linked.copy()
        if not self.degrees:
            by_cell = np.argsort(self.cells, kind="stable")
            linked[by_cell] = linked[np.argsort(self.cells + rng.random(len(linked)) / 2)]
        elif len(linked):
            moves = max(MOVES_AN_EDGE * len(linked) // 2, FEWEST_MOVES)
            ends, slots, starts = self._layout
            _flip_cycles(random_state(rng), ends, slots.copy(), starts, self.cells, linked, moves)
        return linked

    @cached
    def _layout(self) -> tuple[Ints, Ints, Ints]:
        """Pair p has the ends 2p and 2p + 1. `slots` has each node's non-edges, then edges."""
        network = self.network
        tails, heads = network.derived(listed_pairs)
        ends = np.column_stack([tails, heads + network.size * network.directed]).ravel()
        groups = 2 * ends.astype(np.int64) + np.repeat(self.linked, 2)
        slots = np.argsort(groups, kind="stable")
        return ends, slots, np.searchsorted(groups[slots], np.arange(4 * network.size + 1))


@kernel
def _flip_cycles(
    state: RandomState,
    ends: Ints,
    slots: Ints,
    starts: Ints,
    cells: Ints,
    linked: Bools,
    moves: int,
) -> None:
    """Walks along an edge and an empty pair in turn, and flips them all if it comes home.

    Each node keeps its numbers of both, so the walk back is as likely as the walk out.
    """
    places, path = np.empty(len(slots), np.int64), np.empty(LONGEST_CYCLE, np.int64)
    for place in range(len(slots)):
        places[slots[place]] = place
    for _ in range(moves):
        length = _walk(state, ends, slots, starts, path)
        if length and _can_flip(path, length, cells):
            for step in range(length):
                leaving, arrived = path[step], path[(step - 1) % length] ^ 1
                one, other = places[leaving], places[arrived]
                slots[one], slots[other] = arrived, leaving
                places[leaving], places[arrived] = other, one
                linked[leaving >> 1] = step % 2 == 1


@inlined
def _walk(state: RandomState, ends: Ints, slots: Ints, starts: Ints, path: Ints) -> int:
    """Fills `path` with the ends by which it leaves each node. Gives their number, or else 0."""
    home = node = np.int64(ends[below(state, len(ends))])
    for step in range(len(path)):
        group = 2 * node + 1 - step % 2
        choices = starts[group + 1] - starts[group]
        if not choices:
            return 0
        path[step] = slots[starts[group] + below(state, choices)]
        node = np.int64(ends[path[step] ^ 1])
        if node == home and step % 2:
            return step + 1
    return 0


@inlined
def _can_flip(path: Ints, length: int, cells: Ints) -> bool:
    """No pair may come twice, and each pair of blocks must lose as many edges as it gains."""
    for step in range(length):
        balance = 0
        for other in range(length):
            if other != step and path[other] >> 1 == path[step] >> 1:
                return False
            balance += (cells[path[other] >> 1] == cells[path[step] >> 1]) * (1 - 2 * (other % 2))
        if balance:
            return False
    return True
