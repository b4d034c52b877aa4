"""Sets of node pairs, listed or given by a rule, so that a fold need not be written out."""

from dataclasses import dataclass, field, replace

import numpy as np

from gofreport.core.arrays import Bools, Floats, Ints, Pairs, cached


def pair_keys(tails: Ints, heads: Ints) -> Ints:
    """One integer a pair, which sorts by tail and then by head."""
    return (np.asarray(tails, np.int64) << 32) | heads


def keys_as(directed: bool, tails: Ints, heads: Ints) -> Ints:
    """`pair_keys`, but unless `directed` a pair has one key, whichever end comes first."""
    if directed:
        return pair_keys(tails, heads)
    return pair_keys(np.minimum(tails, heads), np.maximum(tails, heads))


def key_pairs(keys: Ints) -> Pairs:
    return (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)


def _turned(keys: Ints) -> Ints:
    return np.sort(pair_keys(*key_pairs(keys)[::-1]))


def distinct(keys: Ints) -> Ints:
    """`np.unique`, which in numpy 2.3 and later hashes, and is then far slower on many keys."""
    ordered = np.sort(keys)
    return ordered[np.diff(ordered, prepend=-1) > 0]


def among(keys: Ints, sorted_keys: Ints) -> Bools:
    if not len(sorted_keys):
        return np.zeros(np.shape(keys), bool)
    return sorted_keys.take(np.searchsorted(sorted_keys, keys), mode="clip") == keys


def cross_table(rows: Ints, columns: Ints, shape: tuple[int, ...]) -> Floats:
    """How often each row number goes with each column number."""
    cells = rows.astype(np.int64) * shape[1] + columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(float)


@dataclass(frozen=True, eq=False)
class GroupRule:
    """The pairs (i, j) for which `table[tail_group[i], head_group[j]]` is true.

    Unless the network is directed, the rule must be symmetric.
    """

    tail_group: Ints
    head_group: Ints
    table: Bools

    def contains(self, tails: Ints, heads: Ints) -> Bools:
        return self.table[self.tail_group[tails], self.head_group[heads]]

    def union(self, other: "GroupRule") -> "GroupRule":
        rows, tail_group = np.unique(
            pair_keys(self.tail_group, other.tail_group), return_inverse=True
        )
        columns, head_group = np.unique(
            pair_keys(self.head_group, other.head_group), return_inverse=True
        )
        (own_rows, other_rows), (own_columns, other_columns) = key_pairs(rows), key_pairs(columns)
        table = self.table[np.ix_(own_rows, own_columns)]
        return GroupRule(
            tail_group, head_group, table | other.table[np.ix_(other_rows, other_columns)]
        )


@dataclass(frozen=True, eq=False)
class Deal:
    """The part of (i, j) is `table[group[i], group[j]]`, or −1 if it is in none."""

    group: Ints
    table: Ints

    @classmethod
    def latin(cls, places: Ints, count: int) -> "Deal":
        """From the nodes' places in a random order. Each node has its share of every part."""
        return cls(places % count, np.add.outer(range(count), range(count)) % count)

    def part_of(self, tails: Ints, heads: Ints) -> Ints:
        return self.table[self.group[tails], self.group[heads]]

    def pairs(self, part: int) -> "PairSet":
        return PairSet(rule=GroupRule(self.group, self.group, self.table == part))


@dataclass(frozen=True, eq=False)
class PairSet:
    """Ordered pairs: those listed, and those that a rule picks. No listed pair is in the rule.

    An undirected pair is in the set in both directions.
    """

    keys: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    rule: GroupRule | None = None
    spared: Ints | None = None  # in a set of `all_but`, the keys that its rule does not pick

    @classmethod
    def of(cls, tails: Ints, heads: Ints, directed: bool) -> "PairSet":
        tails, heads = np.asarray(tails, np.int64), np.asarray(heads, np.int64)
        if not directed:
            tails, heads = np.concatenate([tails, heads]), np.concatenate([heads, tails])
        return cls(distinct(pair_keys(tails, heads)[tails != heads]))

    @classmethod
    def all_but(cls, keys: Ints, size: int) -> "PairSet":
        """Every pair of `size` nodes except these, which are sorted. It lists only those."""
        one_group = np.zeros(size, np.int64)
        return cls(rule=GroupRule(one_group, one_group, np.ones((1, 1), bool)), spared=keys)

    def __bool__(self) -> bool:
        return self.rule is not None or len(self.keys) > 0

    @cached
    def listed(self) -> Pairs:
        return key_pairs(self.keys)

    def contains(self, tails: Ints, heads: Ints) -> Bools:
        if self.spared is not None:
            return ~among(pair_keys(tails, heads), self.spared)
        found = among(pair_keys(tails, heads), self.keys)
        return found if self.rule is None else found | self.rule.contains(tails, heads)

    def transposed(self) -> "PairSet":
        """The reverse of each pair."""
        keys, rule, spared = self.keys, self.rule, self.spared
        return PairSet(
            _turned(keys),
            rule and GroupRule(rule.head_group, rule.tail_group, rule.table.T),
            None if spared is None else _turned(spared),
        )

    def union(self, other: "PairSet") -> "PairSet":
        for one, rest in (self, other), (other, self):
            if one.spared is not None:
                return replace(one, spared=one.spared[~rest.contains(*key_pairs(one.spared))])
        rule = self.rule.union(other.rule) if self.rule and other.rule else self.rule or other.rule
        keys = np.union1d(self.keys, other.keys)
        return PairSet(keys if rule is None else keys[~rule.contains(*key_pairs(keys))], rule)


@dataclass(frozen=True, eq=False)
class FactoredMask:
    """An n × n matrix of 0 and 1: `links[tail_group[i], head_group[j]]`, with exceptions."""

    tail_group: Ints
    head_group: Ints
    links: Floats
    exceptions: Pairs
    sign: float = -1  # what an exception adds to `links`

    @classmethod
    def without(cls, missing: PairSet, groups: Ints, links: Floats) -> "FactoredMask":
        """The pairs between linked groups, less the loops and the missing ones."""
        if missing.spared is not None:
            return cls(groups, groups, 0 * links, key_pairs(missing.spared), 1)
        tail_group = head_group = groups
        if rule := missing.rule:
            tail_group = groups * rule.table.shape[0] + rule.tail_group
            head_group = groups * rule.table.shape[1] + rule.head_group
            links = np.kron(links, ~rule.table)
        loops = np.flatnonzero(links[tail_group, head_group])
        tails, heads = missing.listed
        return cls(
            tail_group, head_group, links, (np.append(loops, tails), np.append(loops, heads))
        )

    def transposed(self) -> "FactoredMask":
        return FactoredMask(
            self.head_group, self.tail_group, self.links.T, self.exceptions[::-1], self.sign
        )

    def times(self, values: Floats) -> Floats:
        if values.ndim > 1:
            return np.column_stack([self.times(column) for column in values.T])
        tails, heads = self.exceptions
        totals = np.bincount(self.head_group, values, self.links.shape[1])
        return (self.links @ totals)[self.tail_group] + self.sign * np.bincount(
            tails, values[heads], len(values)
        )

    def counts(self, tail_class: Ints, head_class: Ints) -> Floats:
        """The sum over each class of rows and each class of columns."""
        shape = tail_class.max() + 1, head_class.max() + 1
        senders = cross_table(tail_class, self.tail_group, (shape[0], self.links.shape[0]))
        receivers = cross_table(self.head_group, head_class, (self.links.shape[1], shape[1]))
        tails, heads = self.exceptions
        return senders @ self.links @ receivers + self.sign * cross_table(
            tail_class[tails], head_class[heads], shape
        )
