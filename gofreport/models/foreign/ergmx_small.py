"""Exact draws of the small members of an ergmx fit, such as households.

ergmx counts the terms in every state of a member that has few pairs. Its chain, which is slow to
leave a nearly complete state, is then needed for the larger members alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from gofreport.core.arrays import Bools, Floats, Ints, cached
from gofreport.core.joined import grouped
from gofreport.core.pairs import pair_keys

MOST_PAIRS = 10  # of a small member: five nodes, or three if directed
PROPOSALS_A_PAIR = 10
MOST_ENTRIES = 2 * 10**7  # states × statistics, over all small members


@dataclass(frozen=True, eq=False)
class SmallMembers:
    model: Any
    coefficients: Floats
    small: list[Ints]  # for each number of pairs: members × pairs × two ends
    others: Ints  # the pairs of the larger members

    @classmethod
    def of(cls, model: Any, coefficients: Floats, pairs: Ints) -> "SmallMembers | None":
        """None unless the members are independent and free, and most pairs are in small ones."""
        from ergmx.terms import BlockOperator

        theirs = model.network
        is_free = not (model.constraints.items or len(theirs.missing))
        if not (is_free and all(isinstance(term, BlockOperator) for term in model.formula)):
            return None
        pairs = pairs.astype(theirs.edges.dtype)
        by_member = grouped(theirs.block_ids()[pairs[:, 0]], len(theirs.blocks))
        sizes = sorted({len(each) for each in by_member if 0 < len(each) <= MOST_PAIRS})
        small = [pairs[[each for each in by_member if len(each) == size]] for size in sizes]
        others = pairs[[place for each in by_member if len(each) > MOST_PAIRS for place in each]]
        entries = sum(len(each) << each.shape[1] for each in small) * model.n_stats
        if (
            2 * len(others) > len(pairs)
            or entries > MOST_ENTRIES
            or not np.isfinite(coefficients).all()
        ):
            return None
        return cls(model, coefficients, small, others)

    @property
    def interval(self) -> int:
        return PROPOSALS_A_PAIR * max(len(self.others), 1)

    def walk(
        self, strides: Sequence[int], most_edges: int, rng: Generator
    ) -> tuple[list[Ints], Floats]:
        count, pairs = len(strides), self._pairs
        edges, totals = self._chain(count, strides[0], rng)
        ties = []
        for members, table in zip(self.small, self._tables, strict=True):
            bounds = softmax(table @ self.model.eta(self.coefficients), axis=1).cumsum(axis=1)
            for own, statistics in zip(bounds, table, strict=True):
                states = np.searchsorted(own[:-1], rng.random(count), "right")
                totals += statistics[states]
                ties.append(_bits(states, members.shape[1]))
        return [
            np.vstack([pairs[row], own]) for row, own in zip(np.hstack(ties), edges, strict=True)
        ], totals

    @cached
    def _pairs(self) -> Ints:
        return np.vstack([members.reshape(-1, 2) for members in self.small])

    def _chain(self, count: int, stride: int, rng: Generator) -> tuple[list[Ints], Floats]:
        """The edges of the larger members, and the statistics with the small ones empty."""
        model, observed = self.model, self.model.network.edges
        start = observed[np.isin(observed[:, 0], self.others)]
        if not len(self.others):
            return [start] * count, np.tile(model.core.summary(start), (count, 1))
        statistics, _, (edges,) = model.core.simulate(
            [start],
            model.eta(self.coefficients).tolist(),
            0,
            stride,
            count,
            int(rng.integers(2**63)),
            space=model._space(only=self.others),
            keep_networks=True,
            triadic_weight=0.0,  # in so small a network, those proposals only slow the mixing
        )
        return edges, statistics.reshape(count, -1)

    @cached
    def _tables(self) -> list[Floats]:
        """Members × states × statistics, less those of the empty state.

        One call gives every member's change from a state to each of its neighbours.
        """
        model, pairs, sizes = self.model, self._pairs, [each.shape[1] for each in self.small]
        space, ranks = model._space(only=pairs), np.argsort(np.argsort(pair_keys(*pairs.T)))
        tables = [np.zeros((len(each), 1 << each.shape[1], model.n_stats)) for each in self.small]
        bit = np.concatenate([np.tile(np.arange(each.shape[1]), len(each)) for each in self.small])
        starts = np.cumsum([each.size // 2 for each in self.small])[:-1]
        for state in _states_to_visit(max(sizes)):
            is_tie = (state >> bit) & 1 > 0
            changes, _, found = model.core.mple_data(np.ascontiguousarray(pairs[is_tie]), space)
            places = np.argsort(pair_keys(*found.T))[ranks]
            steps = np.split(np.where(is_tie[:, None], -1, 1) * changes[places], starts)
            for size, table, step in zip(sizes, tables, steps, strict=True):
                own = state % (1 << size)
                table[:, own ^ (1 << np.arange(size))] = table[:, [own]] + step.reshape(
                    len(table), size, -1
                )
        return tables


def _bits(states: Ints, size: int) -> Bools:
    return (states[:, None] >> np.arange(size)) & 1 > 0


def _states_to_visit(size: int) -> list[int]:
    """Few states, from the empty one on, each beside an earlier one, and with all beside them."""
    neighbours = np.arange(1 << size)[:, None] ^ (1 << np.arange(size))
    known, states = np.arange(1 << size) == 0, []
    while not known.all():
        states.append(int(np.argmax(known * (~known[neighbours]).sum(axis=1))))
        known[neighbours[states[-1]]] = True
    return states
