"""Whatever the user gave for several networks, to a raw graph for each."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.core.series import SeriesKind
from gofreport.readers.cells import as_text
from gofreport.readers.files import Content, read_file
from gofreport.readers.matrix import Matrix, layers
from gofreport.readers.networks import column_names, hints_from, note_relation
from gofreport.readers.node_table import NODE_SHEET
from gofreport.readers.objects import (
    array_table,
    frame_table,
    is_frame,
    is_graph,
    read_object,
    untracked,
)
from gofreport.readers.questions import Relation
from gofreport.readers.raw_graph import Hints, RawGraph, numbered
from gofreport.readers.series.members import (
    Member,
    Members,
    check_count,
    check_size,
    is_several,
    just_one,
    naming,
)
from gofreport.readers.series.tables import split_rows, split_wide
from gofreport.readers.series.times import in_order, unscrambled
from gofreport.readers.series.tu_dataset import read_tu, tu_files
from gofreport.readers.sides import split_columns
from gofreport.readers.sources import EDGE_SHEET, is_path, opened, to_raw_graph
from gofreport.readers.tables.table import Table, column_table
from gofreport.readers.unpack import about, data_files

_FEW = 4  # files; more go by the name of their folder, if they are all that it holds


def gather(
    kind: SeriesKind, source: Any, options: Mapping[str, Any], known: Collection[str], sided: bool
) -> Members:
    """`known` are nodes of the node table, and `sided` says that it gives their sides."""
    members, columns = Members(kind), column_names(options.get("columns", ()))
    given = _listed(source, options, members)
    is_wide = len(columns) > 3 and len(given) == 1 and options.get("layout") != "adjacency"
    is_wide &= "split_by" not in options
    weighted = any(isinstance(each, Network) and each.weighted for _, each in given)
    hints = hints_from({**options, "columns": columns[:2]} if is_wide else options, weighted)
    members.hints = hints = replace(hints, known=known)
    by_columns = bool(hints.bipartite) and not sided
    if len(given) == 1:
        chosen = columns[2:] if is_wide else []
        given = _from_one(given[0][1], options.get("bin"), chosen, by_columns, members)
    elif hints.split_by:
        raise InputError("--split-by is for one table. Leave it out, or join the tables in one.")
    size = 0
    for label, each in given:
        with naming(label, each):
            raw = _raw_graph(each, hints)
            if by_columns and raw.is_row is None and not raw.node_order:
                split_columns(raw)
        members.each.append(Member(label, raw, each))
        check_size(size := size + len(raw.names))
    _reread_short_lists(members)
    return members


def _listed(source: Any, options: Mapping[str, Any], members: Members) -> list[tuple[str, Any]]:
    """Each network's label and source, or one source that holds them all."""
    if isinstance(source, Mapping):
        check_count(len(source), members.kind)
        return [(as_text(label).removesuffix(" 00:00:00"), each) for label, each in source.items()]
    if getattr(source, "ndim", None) == 3:
        source = layers(np.asarray(untracked(source)))
    items = list(source) if isinstance(source, list | tuple) and not is_graph(source) else [source]
    check_count(len(items), members.kind)
    if not (items and all(map(is_path, items))):
        return list(zip(numbered(len(items), 1), items, strict=True))
    paths = list(map(Path, items))
    members.files = [
        path.expanduser().resolve().name if path.name in ("", "..") else path.name for path in paths
    ]
    if files := tu_files(paths):
        read_tu(files, members)
        return []
    if len(paths) == 1 and is_several(paths[0]):
        return _in_folder(paths[0], options, members)
    order = unscrambled([path.name for path in paths])
    if order != sorted(order):
        members.assumptions.append("The files were put in the order of their numbers.")
    paths, folder = [paths[i] for i in order], paths[0].parent
    if (
        len(paths) > _FEW
        and members.kind == "collection"
        and folder.name
        and folder.is_dir()
        and paths == data_files(folder, "networks")
    ):
        members.files = [folder.name]
    return _labelled(paths)


def _in_folder(folder: Path, options: Mapping[str, Any], members: Members) -> list[tuple[str, Any]]:
    others = [options.get("pairs"), options.get("nodes")]
    others += others[1] if isinstance(others[1], list | tuple) else []
    tables = {Path(each).expanduser().resolve() for each in others if is_path(each)}
    files = [path for path in data_files(folder, "networks") if path.resolve() not in tables]
    check_count(len(files), members.kind)
    given = dict(_labelled(files))
    labels = in_order(given, members.kind)
    if not labels and members.kind == "waves":
        members.assumptions.append("The waves are in the order of their files' names.")
    return [(label, given[label]) for label in labels or given]


def _labelled(paths: Sequence[Path]) -> list[tuple[str, Any]]:
    return list(zip(_labels([path.name for path in paths], True), paths, strict=True))


def _labels(names: Sequence[str], are_files: bool) -> list[str]:
    """Without the files' suffixes. They are numbers unless each has a name of its own."""
    stems = [
        re.sub(r"(?i)(\.[a-z_]{1,8})?(\.(gz|bz2|xz|zip))?$", "", name, count=1) for name in names
    ]
    for labels in [stems] * are_files + [list(names)]:
        if all(labels) and len(set(labels)) == len(labels):
            return labels
    return numbered(len(names), 1)


def _from_one(
    source: Any, width: Any, chosen: Sequence[str], by_columns: bool, members: Members
) -> list[tuple[str, Any]]:
    """A table is split here. Of any other file, the networks that it holds are returned."""
    hints = members.hints
    hints.relation.every = None if hints.split_by or chosen else []
    with about(source) if is_path(source) else nullcontext():
        content = frame_table(source) if is_frame(source) else _content(source, hints)
        if held := [
            x for x in hints.relation.every or () if not re.search(NODE_SHEET, x[0].lower())
        ]:
            labels = _labels([name for name, _ in held], Path(source).suffix.lower() == ".zip")
            members.hints = replace(hints, relation=Relation())
            found = [column_table("data frame", x) if isinstance(x, list) else x for _, x in held]
            if len(found) > 1:
                return [(labels[i], found[i]) for i in unscrambled(labels)]
            content = found[0]
        if isinstance(content, Matrix) and (hints.split_by or chosen):
            content = array_table(np.asarray(content.values))
        if not isinstance(content, Table):
            raise (
                InputError(f"--split-by is for tables, but this is {content.format}.")
                if hints.split_by
                else just_one()
            )
        with opened(content, hints):
            if hints.split_by:
                split_rows(
                    content, hints, None if width is None else as_text(width), by_columns, members
                )
            else:
                split_wide(content, hints, chosen, by_columns, members)
        members.assumptions[:0] = filter(None, [hints.relation.taken])
        if hints.relation.is_open and hints.relation.wanted != "1":
            raise InputError("It holds no such relation. Leave out --relation.")
    return []


def _content(source: Any, hints: Hints) -> Content:
    return read_file(source, EDGE_SHEET, hints) if is_path(source) else read_object(source, hints)


def _raw_graph(source: Any, hints: Hints) -> RawGraph:
    is_held = isinstance(source, RawGraph | Matrix | Table)
    hints = replace(hints, relation=Relation(None if is_held else hints.relation.wanted))
    content = _content(source, hints)
    if isinstance(content, RawGraph) and not len(content.tails):
        hints = replace(hints, weight=None)
    with opened(content, hints) as content:
        raw = to_raw_graph(content, hints)
    note_relation(raw, hints)
    return raw


def _reread_short_lists(members: Members) -> None:
    """Among edge lists, two or three rows of numbers are no matrix."""
    if members.hints.layout or not any(each.raw.format.startswith("edge list") for each in members):
        return
    for member in members:
        raw = member.raw
        if is_path(member.source) and raw.is_matrix and not raw.named and len(raw.names) < 4:
            with naming(member.label, member.source):
                member.raw = _raw_graph(member.source, replace(members.hints, layout="edges"))
