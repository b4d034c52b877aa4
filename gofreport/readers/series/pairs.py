"""Pair covariates for each network of a series."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_LINES, check_limit
from gofreport.core.network import Network
from gofreport.readers.networks import are_files
from gofreport.readers.objects import frame_table, is_column_frame, is_frame
from gofreport.readers.pair_covariates import PAIR_SHEET, with_pair_covariates
from gofreport.readers.raw_graph import Hints
from gofreport.readers.series.members import Members, naming
from gofreport.readers.series.nodes import grouping_keys, labels_in
from gofreport.readers.sources import is_path, opened
from gofreport.readers.tables import headers
from gofreport.readers.tables.table import Table


def with_pairs(networks: Sequence[Network], members: Members, pairs: Any) -> list[Network]:
    """`pairs` serves all, or is a list with one for each, or a table that names their networks."""
    each = [pairs] * len(networks)
    if (
        isinstance(pairs, list | tuple)
        and pairs
        and (are_files(pairs) or not isinstance(pairs[0], list | tuple))
    ):
        if len(pairs) != len(networks):
            raise InputError(
                f"Give pair covariates for each of the {len(networks)} networks, not {len(pairs)}."
            )
        each = list(pairs)
    elif is_path(pairs) or is_frame(pairs) or is_column_frame(pairs):
        with opened(frame_table(pairs) if is_frame(pairs) else pairs, Hints(), PAIR_SHEET) as table:
            each = (_split(table, members) if isinstance(table, Table) else None) or each
    found = []
    for network, member, own in zip(networks, members, each, strict=True):
        with naming(member.label):
            found.append(with_pair_covariates(network, own, member.source))
    return found


def _split(table: Table, members: Members) -> list[Table] | None:
    header = table.rows[0]
    ends = headers.end_columns(header) or ()
    for column, title in enumerate(header):
        is_headed = column not in ends and headers.key(title) in grouping_keys(members)
        if labels := is_headed and labels_in(table.column(column, 1), title, members):
            places: dict[str, list[int]] = defaultdict(lambda: [0])
            for place, label in enumerate(labels, 1):
                places[label].append(place)
            rows = [row[:column] + row[column + 1 :] for row in table.rows]
            return [
                replace(
                    table,
                    rows=[rows[i] for i in kept],
                    lines=[table.lines[i] for i in kept],
                    headed=True,
                    assumptions=[],
                )
                for kept in map(places.__getitem__, members.labels)
            ]
    cure = "Give their table a column that names each pair's network."
    check_limit(len(table.rows) * len(members.each), MAX_LINES, "pair covariates to read", cure)
    return None
