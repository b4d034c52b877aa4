"""The columns of an edge list beyond its ends and weights, which may be nodes or ties too."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from gofreport.core.arrays import Bools
from gofreport.readers.cells import plain_whole
from gofreport.readers.questions import Question, WhichNetwork
from gofreport.readers.raw_graph import RawGraph
from gofreport.readers.tables import headers
from gofreport.readers.tables.adjacency import ADJACENCY, names_in
from gofreport.readers.tables.columns import Column, describes, holds_nodes
from gofreport.readers.tables.declarations import states_direction
from gofreport.readers.tables.pair_table import PairTable

_MOST_COLUMNS = 200


def check_further_nodes(rows: PairTable, raw: RawGraph, weights: int | None) -> None:
    if rows.hints.layout:
        return
    source, target = map(rows.profile, rows.ends)
    if any(re.search(r"[,;|\s\[]", cell) for cell in target.sample) and any(
        len(names_in(cell, source.values)) > 1 for cell in target.sample
    ):
        raise Question(
            f"Some cells of {rows.titles(rows.ends[1])} seem to list several nodes.",
            {
                ADJACENCY: {"layout": "adjacency"}
                | (rows.choice(*rows.ends) if rows.width > 2 else {}),
                "each cell is one name": {"layout": "edges"},
            },
        )
    others = [i for i in rows.other_columns()[:_MOST_COLUMNS] if i > min(rows.ends)]
    others = [i for i in others if i not in rows.named(headers.WEIGHTS | headers.BOOKKEEPING)]
    nodes = set(raw.names) if others else set()
    if found := [i for i in others if holds_nodes(rows.profile(i), (source, target), nodes)]:
        choices = {ADJACENCY: {"layout": "adjacency"} | rows.choice(*rows.ends, *found)}
        if weights in found:
            choices[f"weights in {rows.titles(weights)}"] = rows.choice(*rows.ends, weights)
        for pair in (rows.ends, *((end, found[0]) for end in rows.ends)):
            choices[f"nodes in {rows.titles(*pair)} only"] = rows.choice(*pair)
        raise Question(
            f"It is not clear which columns hold the nodes: {rows.titles(*found)} could too.",
            choices,
        )


def check_further_ties(
    rows: PairTable, raw: RawGraph, weights: int | None, unused: list[int]
) -> None:
    """A column that could say that a row is no tie is not passed over."""
    columns = {i: rows.profile(i) for i in unused if i not in rows.named({"key"})}
    doubtful = [i for i, column in columns.items() if column.flag]
    if weights is None and not rows.hints.weighted:
        doubtful += [
            i for i in _with_zeros(rows, columns, raw.tails != raw.heads) if i not in doubtful
        ]
    kept = (*rows.ends, *([] if weights is None else [weights]))
    other = {"it does not": rows.choice(*kept)}
    if doubtful:
        raise (WhichNetwork if doubtful[1:] else Question)(
            f"Some rows may be no edges: {rows.titles(*doubtful)} could say so.",
            {f"ties in {rows.titles(i)}": rows.choice(*rows.ends, i) for i in doubtful[:6]} | other,
        )
    if rows.hints.relation.is_open:
        return
    if weights is not None and _is_ticked(rows, weights):
        columns[weights] = rows.profile(weights)
    size = len(raw.names)
    complete = size > 3 and len(raw.tails) in (size * (size - 1) // 2, size * (size - 1), size**2)
    few = {i: c for i, c in columns.items() if 1 < len(c.levels or ()) < len(c.cells) - 1}
    few = {i: c for i, c in few.items() if not _is_explained(rows, i)}
    # Words cannot tell kinds of tie from answers, so only a header that says "kind" is believed.
    kinds = rows.named(headers.KINDS)
    answers = [
        i
        for i, column in few.items()
        if (complete and weights is None and len(column.levels or ()) == 2)
        or (i not in kinds and column.could_be_answers)
    ]
    if answers:
        choices = [choice for i in answers for choice in rows.answers(i).items()]
        raise Question(
            f"Some rows may be no edges: {rows.titles(*answers)} could say so.",
            dict(choices[:7]) | other,
        )
    for i, column in few.items():
        if column.kind == "text":
            raw.assumptions.append(
                f"Rows with any value in {rows.titles(i)} are edges. --relation keeps one."
            )


def _is_ticked(rows: PairTable, weights: int) -> bool:
    """Whether supposed weights are 1 or nothing, or stand under a header that speaks of a tie."""
    levels = set(map(plain_whole, rows.profile(weights).levels or ()))
    return levels == {"1", ""} or (levels == {"1", "2"} and weights in rows.named(headers.TIES))


def _is_explained(rows: PairTable, index: int) -> bool:
    """Whether a column of few values holds times, directions, or a trait of one of the ends."""
    column = rows.profile(index)
    if column.is_time or states_direction(column):
        return True
    # Where few names recur, any column would pass for a trait.
    ends = [end for end in map(rows.profile, rows.ends) if len(end.cells) > len(end.values) + 7]
    return any(describes([column], [end]) and _is_no_accident(column, end) for end in ends)


def _is_no_accident(column: Column, end: Column) -> bool:
    """A rare refusal may well fall on a node with one row, so two values must recur with a node."""
    counts = Counter(zip(end.names, column.cells, strict=True))
    return len({level for (_, level), count in counts.items() if count > 1}) > 1


def _with_zeros(rows: PairTable, columns: Mapping[int, Column], is_pair: Bools) -> list[int]:
    """The measurements by which some row could be no tie."""
    measures = {
        i: rows.values(i)[is_pair]
        for i in rows.numeric_columns()
        if i in columns
        and not (columns[i].is_constant or columns[i].is_counter)
        and not (columns[i].is_rising and rows.header)
    }
    low = {i: values for i, values in measures.items() if (values <= 0).any()}
    if len(low) > 2:
        # Of many parts of a score, each may be zero where their combination is not.
        parts = np.nan_to_num(list(low.values()))
        typical, most = np.median(parts, axis=0), parts.sum(axis=0).max()
        others = (values for i, values in measures.items() if i not in low)
        if any(((typical <= values) & (values <= 2 * most)).all() for values in others):
            return []
    return list(low)
