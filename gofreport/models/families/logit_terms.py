"""The terms of `logit`, with the names of R's ergm, as matrices over cells of like nodes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gofreport.core.arrays import Floats, Ints, cached
from gofreport.core.covariates import as_numbers, pair_covariates
from gofreport.core.errors import FitError, InputError
from gofreport.core.network import Network
from gofreport.readers import attribute
from gofreport.readers.raw_graph import some
from gofreport.statistics.levels import printable_levels

MAX_ENTRIES = 10**8  # in the terms' matrices, and in `WORKING` more
WORKING = 4
# With "o", a term reads only the sender or the row; with "i", only the other end.
FACTORS, COVS = ("factor", "ofactor", "ifactor"), ("cov", "ocov", "icov")
KINDS = "match", "absdiff", "mix", "pair", *FACTORS, *COVS


@dataclass(frozen=True)
class Terms:
    """A cell is a set of nodes that the model cannot tell apart.

    `columns[term]` has a row for each cell that can send, and a column for each that can receive.
    Those are all cells, unless the network is bipartite.
    """

    names: list[str]  # "" for one that would name a node
    columns: Floats
    scales: Floats  # by which each term was divided
    cells: Ints
    rounding: Floats  # the typical error in each term, where numbers were rounded
    notes: list[str]
    related: frozenset[str]

    @cached
    def symmetric(self) -> bool:
        return all(np.array_equal(column, column.T) for column in self.columns)

    def block(self, matrix: Floats) -> Floats:
        """Of a matrix of all cells, the part that `columns` covers."""
        height, width = self.columns.shape[1:]
        return matrix[:height, len(matrix) - width :]

    def table(self, block: Floats, directed: bool) -> Floats:
        """The reverse of `block`."""
        count = self.cells.max() + 1
        if len(block) == count:
            return block if directed else (block + block.T) / 2
        table = np.zeros((count, count))
        self.block(table)[:] = block
        return table + table.T

    def places(self, tails: Ints, heads: Ints) -> tuple[Ints, Ints]:
        """The row and the column of each pair."""
        rows, columns = self.cells[tails], self.cells[heads]
        if first := self.cells.max() + 1 - self.columns.shape[2]:
            return np.minimum(rows, columns), np.maximum(rows, columns) - first
        return rows, columns


def terms_of(
    network: Network, listed: Mapping[str, Sequence[str]], by_node: bool, most_cells: int
) -> Terms:
    """`listed` has the names for each option. Numbers are rounded only to keep to `most_cells`."""
    for kind in (*FACTORS[1:], *COVS[1:]):
        if listed[kind] and network.kind == "undirected":
            raise InputError(
                f"`{kind}=` needs a directed or bipartite network, and this is undirected. "
                f"Use `{kind[1:]}=`."
            )
    levels = {
        name: _levels(attribute(network, name))
        for kind in ("match", "mix", *FACTORS)
        for name in listed[kind]
    }
    exact = {
        (kind, x): _numbers(network, kind, x) for kind in ("absdiff", *COVS) for x in listed[kind]
    }
    cells, numbers = np.arange(network.size), exact
    if not (by_node or listed["pair"]):
        groups = _crossed(network.sides, [codes for _, codes in levels.values()])
        cells, steps = _crossed(groups, list(exact.values())), most_cells
        while cells.max() >= most_cells and steps > 1 and exact:
            numbers = {term: _rounded(values, steps) for term, values in exact.items()}
            cells, steps = _crossed(groups, list(numbers.values())), steps * 4 // 5
    first = np.unique(cells, return_index=True)[1]
    tails, heads = first[:, None], first
    if network.rows is not None:
        tails, heads = first[first < network.rows, None], first[first >= network.rows]

    def read(kind: str) -> list[Ints]:
        return {"o": [tails], "i": [heads]}.get(kind[0], [tails, heads])

    # Node effects take in the intercept, and all that belongs to one end of a pair.
    covs = [(kind, name) for kind in COVS for name in listed[kind] if not by_node]
    factors = {
        (kind, name): np.unique(levels[name][1][np.concatenate(read(kind), axis=None)])[1:]
        for kind in FACTORS
        for name in listed[kind]
        if not by_node
    }
    width = (not by_node) + len(covs) + sum(map(len, factors.values()))
    width += sum(len(listed[kind]) for kind in ("match", "absdiff", "pair"))
    mixed = {name: _level_pairs(network, levels[name][1]) for name in listed["mix"]}
    width += sum(map(len, mixed.values()))
    _check_room(network, len(first), tails.size * heads.size, width)
    names, columns, rounding = (
        list[str](),
        np.empty((width, tails.size, heads.size)),
        np.zeros(width),
    )

    def add(name: str, values: Any, term: tuple[str, str] | None = None) -> None:
        columns[len(names)] = values
        if term:
            rounding[len(names)] = len(read(term[0])) ** 0.5 * np.std(exact[term] - numbers[term])
        names.append(name)

    if not by_node:
        add("edges", 1)
    for name in listed["match"]:
        labels, codes = levels[name]
        add(f"nodematch.{name}", (codes[tails] == codes[heads]) & (labels != "")[codes[tails]])
    for (kind, name), but_first in factors.items():
        (labels, codes), values = levels[name], attribute(network, name)
        shown = printable_levels(network, values, named=True)
        shown |= {""} if values.count("") > 1 else set()
        for level, label in zip(but_first, labels[but_first], strict=True):
            ends = sum(codes[end] == level for end in read(kind))
            add(f"{ergm_name(network, kind)}.{name}.{label}" * (label in shown), ends)
    for name, level_pairs in mixed.items():
        labels, codes = levels[name]
        shown = printable_levels(network, attribute(network, name), named=True)
        for one, other in level_pairs:
            values = (codes[tails] == one) & (codes[heads] == other)
            if network.kind == "undirected":
                values |= (codes[tails] == other) & (codes[heads] == one)
            label = f"mix.{name}.{labels[one]}.{labels[other]}"
            add(label * ({labels[one], labels[other]} <= shown), values)
    for name in listed["absdiff"]:
        own = numbers["absdiff", name]
        add(f"absdiff.{name}", abs(own[tails] - own[heads]), ("absdiff", name))
    for kind, name in covs:
        ends = sum(numbers[kind, name][end] for end in read(kind))
        add(f"{_cov_label(network, kind, name)}.{name}", ends, (kind, name))
    for name in listed["pair"]:
        add(f"edgecov.{name}", _pair_values(network, name, tails, heads))

    scales = np.array([max(column.max(), -column.min()) or 1 for column in columns])
    columns /= scales[:, None, None]
    notes = [
        f"Nodes with no {name} {treatment}: {absent:,}."
        for chosen, treatment in (
            (listed["match"], "match no other node"),
            (dict.fromkeys(name for _, name in factors), "form a level"),
        )
        for name in chosen
        if (absent := attribute(network, name).count(""))
    ]
    if by_node and (
        absorbed := dict.fromkeys(x for kind in (*FACTORS, *COVS) for x in listed[kind])
    ):
        notes.append(f"The node effects take in the terms for {', '.join(absorbed)}.")
    related = frozenset(
        f"pair:{_logged(name, pair_covariates(network))[0]}"
        if kind == "pair"
        else f"mixing:{_logged(name, network.attributes)[0]}"
        for kind, chosen in listed.items()
        for name in chosen
    )
    return Terms(names, columns, scales, cells, rounding / scales, notes, related)


def _check_room(network: Network, cells: int, pairs: int, width: int) -> None:
    if max(pairs * (width + WORKING), cells**2) > MAX_ENTRIES:
        raise FitError(
            f"`logit` needs memory for each pair of the {cells:,} kinds of node that these terms "
            f"tell apart, and with {width:,} terms takes about "
            f"{int((MAX_ENTRIES / (width + WORKING)) ** 0.5):,}. `pair=` and `nodes=yes` tell all "
            f"{network.size:,} nodes apart. Use fewer terms."
        )


def _level_pairs(network: Network, codes: Ints) -> list[tuple[int, int]]:
    """Those that pairs of nodes can have, but the first, which is the baseline."""
    tails, heads = np.unique(codes[: network.rows]), np.unique(codes[network.rows :])
    ordered = network.kind != "undirected"
    return [(one, other) for other in heads for one in tails if ordered or one <= other][1:]


def _crossed(groups: Ints, columns: Sequence[Ints | Floats]) -> Ints:
    for column in columns:
        codes = np.unique(column, return_inverse=True)[1]
        groups = np.unique(groups * len(groups) + codes, return_inverse=True)[1]
    return groups


def _rounded(values: Floats, steps: int) -> Floats:
    """To the means of classes, none of which is wide or crowded."""
    shares = np.linspace(0, 1, steps // 2 + 1)[1:-1]
    cuts = np.append(np.quantile(values, shares), values.min() + shares * np.ptp(values))
    classes = np.unique(np.sort(cuts).searchsorted(values), return_inverse=True)[1]
    return (np.bincount(classes, values) / np.bincount(classes))[classes]


def _levels(values: tuple[str, ...]) -> tuple[np.ndarray, Ints]:
    """The levels, in numeric order if they are numbers, and each node's level."""
    labels, codes = np.unique(values, return_inverse=True)
    try:
        order = np.argsort(labels.astype(float))
    except ValueError:
        return labels, codes
    return labels[order], np.argsort(order)[codes]


def _logged(name: str, known: Mapping[str, object]) -> tuple[str, bool]:
    """The name as `known` spells it, and whether its logarithm is meant."""
    inner = None if name in known else re.fullmatch(r"log\((.+)\)", name)
    name = inner[1] if inner else name
    alike = [key for key in known if key.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name, bool(inner)


def _blank_side(network: Network, name: str) -> int | None:
    """The side that has no values at all, if the other has some."""
    texts = attribute(network, _logged(name, network.attributes)[0])
    sides = np.unique(network.sides[np.array(texts) != ""])
    return 1 - int(sides[0]) if network.bipartite and len(sides) == 1 else None


def ergm_name(network: Network, kind: str) -> str:
    """Of one of `FACTORS` or `COVS`."""
    side = {"o": "b1", "i": "b2"}.get(kind[0]) if network.bipartite else None
    return side + kind[1:] if side else f"node{kind}"


def _cov_label(network: Network, kind: str, name: str) -> str:
    blank = _blank_side(network, name) if kind == "cov" else None
    return ergm_name(network, {None: kind, 1: "ocov", 0: "icov"}[blank])


def _numbers(network: Network, kind: str, name: str) -> Floats:
    key, logged = _logged(name, network.attributes)
    texts = attribute(network, key)
    values = as_numbers(texts)
    if values is None:
        values = np.array([np.nan if (x := as_numbers([text])) is None else x[0] for text in texts])
    if kind in COVS and network.bipartite:
        unread = {"ocov": 1, "icov": 0}.get(kind, _blank_side(network, name))
        values[network.sides == unread] = logged
    if len(wrong := np.flatnonzero(~(values > (0 if logged else -np.inf)))):
        of_levels = FACTORS[COVS.index(kind)] if kind in COVS else "match"
        raise InputError(
            f"`{kind}={name}` needs a {'positive ' * logged}number for every node, but "
            f"{network.names[wrong[0]]!r} has {texts[wrong[0]]!r}"
            + f", nor is there one for {some(network.names[i] for i in wrong[1:])}"
            * (len(wrong) > 1)
            + f". Mend the values, or use `{of_levels}={key}`."
        )
    return np.log(values) if logged else values


def _pair_values(network: Network, name: str, tails: Ints, heads: Ints) -> Floats:
    covariates = pair_covariates(network)
    key, logged = _logged(name, covariates)
    if key not in covariates:
        cure = (
            f"Choose from {some(covariates)}."
            if covariates
            else "It has none: give --pairs, which may be the network's own file if that lists "
            "every pair, or a latitude and a longitude for each node."
        )
        raise InputError(f"The network has no pair covariate {key!r}. {cure}")
    if len(lacking := np.flatnonzero(covariates[key].lacking)):
        raise InputError(
            f"`pair={name}` needs a latitude and a longitude for every node, but some lack one: "
            f"{some(network.names[i] for i in lacking)}. Add them."
        )
    values = covariates[key].values(tails, heads)
    if not logged:
        return values
    for row, column in np.argwhere((values <= 0) & network.is_observed(tails, heads))[:1]:
        raise InputError(
            f"`pair={name}` needs positive values, but that from {network.names[tails[row, 0]]!r} "
            f"to {network.names[heads[column]]!r} is {values[row, column]:g}. Mend it, or use "
            f"`logit:pair={key}`, which takes no logarithm. With `nodes=yes` and `weights=`, that "
            "is otherwise the gravity model."
        )
    return np.log(np.where(values > 0, values, 1))
