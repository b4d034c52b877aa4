"""Edge lists: their weights, their kinds of tie, and the names that are no nodes."""

from functools import partial

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.core.errors import InputError
from gofreport.readers.cells import (
    BLANK,
    FILLER,
    UNKNOWN,
    all_values,
    is_code_among,
    is_number,
    numbers,
    quantities,
)
from gofreport.readers.questions import Question
from gofreport.readers.raw_graph import Hints, RawGraph, some
from gofreport.readers.tables import headers
from gofreport.readers.tables.adjacency import adjacency_list, is_adjacency
from gofreport.readers.tables.declarations import apply_declarations
from gofreport.readers.tables.further_columns import check_further_nodes, check_further_ties
from gofreport.readers.tables.pair_table import PairTable, pair_table
from gofreport.readers.tables.table import Table
from gofreport.readers.weights import NO_WEIGHT, choose_weights, has_repeats

_MOST_COLUMNS = 200


def edge_list(table: Table, hints: Hints) -> RawGraph:
    if is_adjacency(table, hints):
        return adjacency_list(table, hints)
    return listed_edges(pair_table(table, hints))


def listed_edges(rows: PairTable) -> RawGraph:
    table, hints = rows.table, rows.hints
    raw = rows.raw_graph("edge list")
    column = _chosen_column(rows, raw)
    unused = [i for i in rows.other_columns()[:_MOST_COLUMNS] if i != column]
    kinds = _relation_column(rows, unused) if hints.relation.is_open else None
    column = None if column == kinds else column
    unused = [i for i in unused if i != kinds]
    if not (hints.columns or hints.shapes or table.konect):
        check_further_nodes(rows, raw, column)
        check_further_ties(rows, raw, column, unused)
        _check_sides(rows, raw)
    if column is not None:
        raw.weights = _weights(rows, column, raw)
        raw.weight_name = rows.header[column] if rows.header else None
        raw.without_weights = rows.choice(*rows.ends)
    used = apply_declarations(raw, rows)
    if kinds is not None:
        _keep_relation(rows, raw, kinds)
    _drop_absent(rows, raw)
    raw.assumptions.insert(0, _columns_used(rows, column, [i for i in unused if i not in used]))
    return raw


def _columns_used(rows: PairTable, weights: int | None, unused: list[int]) -> str:
    sentence = (
        f"Each row is an edge from {rows.titles(rows.ends[0])} to {rows.titles(rows.ends[1])}"
    )
    if weights is not None:
        sentence += f", with its weight in {rows.titles(weights)}"
    if not rows.header:
        sentence += ", and there is no header"
    unused = [i for i in unused if any(rows.column(i))]
    return f"{sentence}. Not used for edges: {rows.titles(*unused)}." if unused else f"{sentence}."


def _chosen_column(rows: PairTable, raw: RawGraph) -> int | None:
    hints = rows.hints
    if hints.weight == NO_WEIGHT:
        return None
    if hints.weight and (hints.weight in (rows.header or ()) or not hints.shapes):
        return _named_column(rows, hints.weight)
    if hints.columns:
        return rows.value_column
    usual = _weight_column(rows)
    if not hints.weighted or hints.shapes or rows.table.konect or usual in rows.named({"weight"}):
        return usual
    named = [i for i in rows.named(headers.WEIGHTS) if i in rows.numeric_columns() or i == usual]
    if usual is not None and not named:
        column = rows.profile(usual)
        return _choose(rows, raw, [usual], not (column.is_time or column.is_rising))
    if named:
        return _choose(rows, raw, named, True)
    # Times are what lists of contacts are sorted by.
    columns = {i: rows.profile(i) for i in rows.numeric_columns()[:_MOST_COLUMNS]}
    timed = [i for i, c in columns.items() if c.is_time and c.is_rising and has_repeats(raw)]
    return _choose(rows, raw, [i for i in columns if i not in timed], False)


def _choose(rows: PairTable, raw: RawGraph, indexes: list[int], is_named: bool) -> int | None:
    names = {rows.choice(i)["columns"]: i for i in indexes}
    chosen = choose_weights(raw, {name: rows.titles(i) for name, i in names.items()}, is_named)
    return None if chosen is None else names[chosen]


def _named_column(rows: PairTable, name: str) -> int:
    (index,) = rows.table.columns_named([name])
    if index not in rows.other_columns():
        raise InputError(f"Column {name} cannot hold the weights: it holds nodes, or is not there.")
    return index


def _weight_column(rows: PairTable) -> int | None:
    if named := rows.named({"weight"}):
        return named[0]
    if rows.header and not all(map(is_number, filter(None, rows.header))):
        usable = [i for i in rows.named(headers.WEIGHTS) if any(rows.column(i))]
        return next((i for i in usable if all_values(rows.column(i)) or rows.profile(i).flag), None)
    index = max(rows.ends) + 1
    index += index == rows.split_column
    if index >= rows.width and not rows.table.konect:
        return None
    column = rows.profile(index)
    if rows.table.konect or not any(column.cells):
        return index if any(column.cells) else None
    if column.is_rising and not column.numbers[0] and len(column.cells) > 4:
        return None  # perhaps a time, which starts at zero
    return index if column.is_numeric or (column.levels and all_values(column.cells)) else None


def _check_sides(rows: PairTable, raw: RawGraph) -> None:
    """Users and items are often both numbered from 1, which makes them look like one set."""
    hints, header = rows.hints, rows.header
    if hints.bipartite is not None or hints.directed or hints.known or rows.table.sizes:
        return
    source, target = map(rows.profile, rows.ends)
    if not source.kind == target.kind == "whole" or (header and headers.are_one_kind(header)):
        return
    counts = [np.count_nonzero(np.bincount(end)) for end in (raw.tails, raw.heads)]
    shared = sum(counts) > len(raw.names)
    has_loops = bool((raw.tails == raw.heads).any())
    nested = max(counts) == len(raw.names) and 2 * max(counts) >= 3 * min(counts) > 6
    if nested:
        fewer = (target if counts[1] < counts[0] else source).values
        nested = any(fewer == set(map(str, range(i, len(fewer) + i))) for i in (0, 1))
    if shared and ((has_loops or nested) if header else (has_loops and nested)):
        raise Question(
            f"The numbers in {rows.titles(*rows.ends)} could be one set of nodes, or two.",
            {"two sets": {"bipartite": True}, "one set": {"bipartite": False}},
        )


def _weights(rows: PairTable, column: int, raw: RawGraph) -> Floats:
    cells, hints = rows.column(column), rows.hints
    if hints.missing:
        cells = ["NA" if cell in hints.missing else cell for cell in cells]
    if (flag := rows.profile(column).flag) and not rows.profile(column).is_numeric:
        cells = [flag.get(cell, cell) for cell in cells]
    is_sized = hints.weighted or hints.min_weight is not None
    read = partial(quantities, kept=hints.weighted) if is_sized else numbers
    weights = read(cells, lambda row: f"{rows.place(row)}, from {raw.pair(row)},")
    # In a list that has non-edges too, a blank is an unknown outcome; otherwise the row is an edge.
    blank = [i for i in np.flatnonzero(np.isnan(weights)).tolist() if cells[i] in BLANK]
    if blank and not (hints.weighted or (weights == 0).any()):
        weights[blank] = 1
        raw.assumptions.append(f"Rows with a blank weight are edges of weight 1: {len(blank):,}.")
    if unknown := int(np.isnan(weights).sum()):
        raw.assumptions.append(f"Rows with an unknown weight are missing pairs: {unknown:,}.")
    return weights


def _relation_column(rows: PairTable, unused: list[int]) -> int | None:
    """The column that has the wanted kind of tie, or else the one whose words recur."""
    wanted = str(rows.hints.relation.wanted)
    recurring = [i for i in unused if not (rows.profile(i).is_distinct or rows.table.konect)]
    found = [i for i in recurring if wanted in rows.column(i)]
    if not found and "=" in wanted:
        return rows.table.columns_named([wanted.partition("=")[0]])[0]
    found = found or [i for i in recurring if rows.profile(i).kind == "text"]
    if len(found) > 1:
        found = [i for i in found if not rows.profile(i).is_constant] or found[:1]
    if len(found) > 1:
        raise InputError(f"--relation could refer to {rows.titles(*found)}. Give COLUMN=VALUE.")
    return found[0] if found else None


def _keep_relation(rows: PairTable, raw: RawGraph, index: int) -> None:
    cells, relation = rows.column(index), rows.hints.relation
    kinds = list(dict.fromkeys(cells))
    _, equals, kind = str(relation.wanted).partition("=")
    if relation.wanted in kinds or not equals:
        kind = kinds[relation.choose(kinds, f"values in {rows.titles(index)}")]
    elif kind in kinds:
        relation.taken = f"Only rows with {kind!r} in {rows.titles(index)} are edges."
    else:
        raise InputError(f"There is no {kind!r} in {rows.titles(index)}, only {some(kinds)}.")
    raw.keep_edges(np.array([cell == kind for cell in cells], bool))


def _drop_absent(rows: PairTable, raw: RawGraph) -> None:
    """NA for a target means nobody, unless it is a name like the others."""
    hints = rows.hints
    if hints.missing is not None:
        senders = {raw.names[i] for i in np.unique(raw.tails[raw.tails != raw.heads])}
        codes = {
            code
            for code in hints.missing
            if not is_number(code)
            or code in _fillers(rows, raw)
            or (raw.weights is None and code not in senders)
        }
        raw.drop_names(codes | {"", "none"} if "NA" in codes else codes)
        return
    if hints.shapes:
        return
    words = UNKNOWN | BLANK
    absent = [name for name in raw.names if not name.isdecimal() and name.lower() in words]
    absent = [name for name in absent if name not in hints.known]
    written = ["NA" if name == "none" else name for name in absent]  # `none` means no codes
    if fillers := _fillers(rows, raw) + [
        n for n in _words_for_nobody(rows, raw) if n not in absent
    ]:
        raise Question(
            f"{some(fillers)} is unlike the other ids, and could be a code for nobody.",
            {"nobody": {"missing": fillers + written}, "a node": {"missing": []}},
        )
    if not absent:
        return
    others = [name for name in raw.names if name not in absent]
    sends = any(name in rows.column(rows.ends[0]) for name in absent)
    if all(is_code_among(name, others) for name in absent) or (
        sends and not (others and all(map(is_number, others)))
    ):
        raw.assumptions.append("A name such as NA is a node, and does not mean nobody.")
        return
    raise Question(
        f"{some(absent)} could mean nobody, or be a node.",
        {"nobody": {"missing": written}, "a node": {"missing": []}},
    )


def _fillers(rows: PairTable, raw: RawGraph) -> list[str]:
    """Numbers such as 0, −9 or 999 that never send, and lie outside the run of the other ids."""
    if rows.table.konect or rows.table.comments or raw.node_order:
        return []
    codes = [i for i, name in enumerate(raw.names) if name[:1] in "-09" and FILLER.fullmatch(name)]
    sent = np.bincount(raw.tails[raw.tails != raw.heads], minlength=len(raw.names))
    codes = [i for i in codes if not sent[i] and raw.names[i] not in rows.hints.known]
    others = set(raw.names) - {raw.names[i] for i in codes} if codes else ()
    if any(name.startswith("-") for name in others):
        return []
    most = max((int(name[:18]) for name in others if name.isdecimal()), default=0)
    found = []
    for i in codes:
        senders, value = raw.tails[raw.heads == i], int(raw.names[i][:18])
        # Whoever names nobody has no other row.
        alone = len(senders) > 1 and (sent[senders] == 1).all() and sent.max() > 1
        if value < 0 or value > 1.5 * most + 10 or (not value and alone and rows.header):
            found.append(raw.names[i])
    return found


def _words_for_nobody(rows: PairTable, raw: RawGraph) -> list[str]:
    """Words that never send: among numbers, or named only by nodes that name no other."""
    if rows.table.konect or rows.hints.bipartite or len(raw.names) < 5:
        return []
    size = len(raw.names)
    sent, named = (np.bincount(end, minlength=size) for end in (raw.tails, raw.heads))
    silent = [i for i in np.flatnonzero(sent == 0).tolist() if not is_number(raw.names[i])]
    if all(rows.profile(end).kind == "whole" for end in rows.ends):
        silent = silent if len(silent) < 3 else []
    elif 2 * len(silent) < np.count_nonzero(named):
        is_only_row = sent[raw.tails] == 1
        alone = np.bincount(raw.heads[is_only_row], minlength=size) == named
        chance = is_only_row.mean() ** named * len(silent)
        silent = [i for i in silent if alone[i] and named[i] > 2 and chance[i] < 0.005]
    else:
        return []
    return [raw.names[i] for i in silent if raw.names[i] not in rows.hints.known]
