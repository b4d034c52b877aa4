"""Edge lists: their weights, and what Gephi, SNAP and KONECT declare in them."""

import re
from collections.abc import Sequence

import numpy as np

from gofreport.arrays import Floats
from gofreport.errors import InputError
from gofreport.readers import headers
from gofreport.readers.cells import BLANK, doubtful_comma, is_number
from gofreport.readers.draft import Draft, Hints, numbered
from gofreport.readers.listing import Listing, listing
from gofreport.readers.sides import split_sides
from gofreport.readers.table import Table


def edge_list(table: Table, hints: Hints) -> Draft:
    rows = listing(table, hints)
    draft = rows.draft("edge list")
    if not rows.header:
        draft.assumptions.append("The edge list has no header: its first row is an edge.")
    elif not hints.columns and not headers.end_columns(rows.header):
        draft.assumptions.append(
            f"The first row is a header, and columns {rows.ends[0] + 1} and {rows.ends[1] + 1} "
            "hold the source and the target."
        )
    column = rows.value_column if hints.columns else _weight_column(rows, draft)
    if column is not None:
        draft.weights = _weights(rows, column, draft, hints)
    for index in rows.named({"type"}):  # as Gephi writes it
        types = [cell.lower() for cell in rows.column(index)]
        if set(types) <= {"directed", "undirected", "mutual"}:
            draft.state_directions([kind == "directed" for kind in types])
    _apply_comments(draft, table.comments)
    return draft


def _weight_column(rows: Listing, draft: Draft) -> int | None:
    if named := rows.named({"weight"}):
        return named[0]
    if rows.header is None or all(map(is_number, rows.header)):
        if not any(rows.column(2)):
            return None
        draft.assumptions.append("The third column holds weights.")
        return 2
    numeric = rows.numeric_columns()
    for index in rows.named(headers.WEIGHTS):
        if index in numeric:
            draft.assumptions.append(f"Column {index + 1} holds weights.")
            return index
    for index in numeric:
        if (rows.values(index) <= 0).any():
            ends = ",".join(rows.header[i] or str(i + 1) for i in rows.ends)
            raise InputError(
                f"The column {rows.header[index]!r} has zeros or negative numbers, so some rows "
                f"may be no edges. Give --columns '{ends},{rows.header[index]}' if it holds "
                f"weights, or --columns '{ends}' if every row is an edge."
            )
    return None


def _weights(rows: Listing, column: int, draft: Draft, hints: Hints) -> Floats:
    cells, weights = rows.column(column), rows.values(column)
    if hints.min_weight is not None and (doubtful := doubtful_comma(cells)):
        raise InputError(
            f"{rows.place(cells.index(doubtful))} has the weight {doubtful}, whose comma could "
            "mark decimals or thousands. Write it without the comma."
        )
    # In a list that has non-edges too, a blank is an unknown outcome; otherwise the row is an edge.
    blank = [i for i in np.flatnonzero(np.isnan(weights)) if cells[i] in BLANK]
    if blank and not (weights == 0).any():
        weights[blank] = 1
        draft.assumptions.append(f"Rows with a blank weight are edges of weight 1: {len(blank):,}.")
    if unknown := int(np.isnan(weights).sum()):
        draft.assumptions.append(f"Rows with an unknown weight are missing pairs: {unknown:,}.")
    return weights


def _apply_comments(draft: Draft, comments: Sequence[str]) -> None:
    """What the opening comments of SNAP and KONECT files declare."""
    text = "\n".join(comment.strip()[:200] for comment in comments[:5]).lower()
    if snap := re.search(r"^# *(un)?directed\b", text, re.MULTILINE):
        draft.format = "SNAP edge list"
        arcs = set(zip(draft.tails.tolist(), draft.heads.tolist(), strict=True))
        # SNAP heads its undirected networks "Directed graph" too, and lists each edge both ways.
        if snap[1] or any((head, tail) not in arcs for tail, head in arcs):
            draft.directed = not snap[1]
    konect = re.match(r"% *(sym|asym|bip)\b.*(?:\n% *\d+ +(\d{1,18}) +(\d{1,18})$)?", text, re.M)
    if not konect:
        return
    draft.format, draft.directed = "KONECT", konect[1] == "asym"
    if konect[1] == "bip":
        split_sides(draft)
    if konect[2]:
        first = numbered(int(konect[2]), 1)
        second = numbered(int(konect[3]), 1) if konect[1] == "bip" else []
        index = {(True, name): i for i, name in enumerate(first)}
        index |= {(False, name): i for i, name in enumerate(second, len(first))}
        sides = [True] * len(draft.names) if draft.is_row is None else draft.is_row.tolist()
        places = [index.get(node, -1) for node in zip(sides, draft.names, strict=True)]
        if -1 not in places:
            draft.renumber(np.array(places, np.int64))
            draft.names, draft.node_order = first + second, "the nodes' numbers"
            if draft.is_row is not None:
                draft.is_row = np.arange(len(draft.names)) < len(first)
