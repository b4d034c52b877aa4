"""Folds of pairs. They depend on the nodes, the missing pairs and the seed, never on the edges.

A fold holds both directions of a pair, or a model with reciprocity would read one off the other.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Ints, cached
from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.core.pairs import Deal, PairSet
from gofreport.prediction.listing import Listing, list_pairs, uniform_pairs
from gofreport.simulation.streams import Streams

MOST_PREDICTIONS = 25_000_000
MOST_LEFT_OUT = 2_000
FEWEST_LEFT_OUT = 200
LEFT_OUT_WORK = 3_000_000  # refits × nodes
DEALT_NODES = 1_500  # up to here, random folds deal single pairs
DEALT_GROUPS = 500
RANKING_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Plan:
    """The folds and the pairs to be scored, which all models share."""

    scheme: str
    pairs: Listing  # those that stand for the whole network
    tests: Listing  # those that are predicted, in order of fold, and so once in each repeat
    fold: Ints  # each test pair's place in `folds`
    on: Callable[[Network], "Plan"]  # the same choices, for the network with more pairs missing
    folds: tuple[PairSet, ...] = ()  # of all repeats in turn; a fold without pairs is left out
    folds_per_repeat: tuple[int, ...] = ()
    ranking: "Plan | None" = None  # for AUC, where a fold is one pair and so has no ranking
    reason: str | None = None  # why the network cannot be cross-validated
    notes: tuple[str, ...] = ()

    @cached
    def starts(self) -> Ints:
        """Fold f is `tests[starts[f]:starts[f + 1]]`."""
        return np.searchsorted(self.fold, np.arange(len(self.folds) + 1))

    def first_repeat(self) -> "Plan":
        count = self.folds_per_repeat[0]
        first = slice(self.starts[count])
        return replace(
            self,
            tests=self.tests[first],
            fold=self.fold[first],
            folds=self.folds[:count],
            folds_per_repeat=(count,),
        )


def plan_folds(network: Network, scheme: str, folds: int, repeats: int, streams: Streams) -> Plan:
    if scheme == "loo" and repeats > 1:
        raise InputError("Leave-one-out has no random folds to repeat. Leave repeats at 1.")
    again = partial(plan_folds, scheme=scheme, folds=folds, repeats=repeats, streams=streams)
    streams = streams.child("plan")
    pairs = list_pairs(network, streams.child("pairs").rng())
    plan = Plan(scheme, pairs, pairs, np.zeros(len(pairs), np.int32), again)
    if scheme == "none":
        return plan
    if network.pair_count < 2:
        return replace(plan, reason="Cross-validation needs at least two observed pairs.")
    if scheme == "loo":
        ranking = _dealt(network, replace(plan, scheme="latin"), RANKING_FOLDS, 1, streams)
        return replace(_single_pairs(network, plan, streams.child("loo").rng()), ranking=ranking)
    if repeats > 1 and repeats * len(pairs) > MOST_PREDICTIONS:
        raise InputError(
            f"{repeats} repeats of {len(pairs):,} pairs are more than the limit of "
            f"{MOST_PREDICTIONS:,} predictions. Use at most "
            f"{max(1, MOST_PREDICTIONS // len(pairs))} repeats on this network."
        )
    return _dealt(network, plan, folds, repeats, streams)


def _single_pairs(network: Network, plan: Plan, rng: Generator) -> Plan:
    count = min(max(LEFT_OUT_WORK // network.size, FEWEST_LEFT_OUT), MOST_LEFT_OUT)
    tests = uniform_pairs(network, count, rng)
    ends = zip(tests.tails[:, None], tests.heads[:, None], strict=True)
    return replace(
        plan,
        tests=tests,
        fold=np.arange(len(tests), dtype=np.int32),
        folds=tuple(PairSet.of(tail, head, directed=False) for tail, head in ends),
        folds_per_repeat=(len(tests),),
    )


def _dealt(network: Network, plan: Plan, count: int, repeats: int, streams: Streams) -> Plan:
    deal_folds = {"latin": _latin, "random": _random, "net": _net}[plan.scheme]
    folds: list[PairSet] = []
    members: list[Ints] = []
    per_repeat = []
    for repeat in range(repeats):
        deal = deal_folds(network, count, streams.child(plan.scheme).rng(repeat))
        labels = deal.part_of(plan.pairs.tails, plan.pairs.heads)
        used = np.flatnonzero(np.bincount(labels + 1)[1:])
        if not len(used) or (labels == used[0]).all():
            return replace(
                plan,
                reason=f"The network has too few observed pairs for {count} {plan.scheme} folds. "
                "Use random folds or leave-one-out.",
            )
        per_repeat.append(len(used))
        for label in used.tolist():
            folds.append(deal.pairs(label))
            members.append(np.flatnonzero(labels == label))
    notes = []
    if min(per_repeat) < count:
        notes.append(f"Only {min(per_repeat)} of the {count} folds hold an observed pair.")
    if plan.scheme == "net":
        notes.append("Net folds score only the pairs whose two nodes were dealt to the same fold.")
    if plan.scheme == "random" and network.size > DEALT_NODES:
        notes.append(
            f"Above {DEALT_NODES:,} nodes, random folds put the nodes in about {DEALT_GROUPS} "
            "random groups and deal out pairs of groups."
        )
    return replace(
        plan,
        tests=plan.pairs[np.concatenate(members)],
        fold=np.repeat(np.arange(len(folds), dtype=np.int32), [len(part) for part in members]),
        folds=tuple(folds),
        folds_per_repeat=tuple(per_repeat),
        notes=tuple(notes),
    )


def _node_groups(network: Network, count: int, rng: Generator) -> Ints:
    """Random groups that are equal in size to within one, on each side."""
    sides = [network.size] if network.rows is None else [network.rows, network.size - network.rows]
    return np.concatenate([rng.permutation(size) for size in sides]) % count


def _latin(network: Network, count: int, rng: Generator) -> Deal:
    return Deal.latin(_node_groups(network, count, rng), count)


def _net(network: Network, count: int, rng: Generator) -> Deal:
    group = _node_groups(network, count, rng)
    return Deal(group, np.diag(np.arange(1, count + 1)) - 1)


def _random(network: Network, count: int, rng: Generator) -> Deal:
    if network.size <= DEALT_NODES:
        group: Ints = np.arange(network.size)
        open_cells = network.observed_mask()
    else:
        group = _coarse_groups(network, rng)
        open_cells = np.ones((group.max() + 1, group.max() + 1), bool)
    open_cells = np.triu(open_cells | open_cells.T)
    table = np.full(open_cells.shape, -1, np.int8)
    table[open_cells] = rng.permutation(np.count_nonzero(open_cells)) % count
    return Deal(group, np.maximum(table, table.T))


def _coarse_groups(network: Network, rng: Generator) -> Ints:
    """Groups that subdivide those of an outer fold, so that the two rules' union stays small."""
    rule = network.missing.rule
    outer = rule.tail_group if rule else np.zeros(network.size, np.int64)
    parts = max(1, DEALT_GROUPS // (int(outer.max()) + 1))
    return outer * parts + _node_groups(network, parts, rng)
