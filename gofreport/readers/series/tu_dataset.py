"""TUDataset's layout: the edges of all graphs in NAME_A.txt, and each node's graph beside it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from gofreport.core.arrays import Ints
from gofreport.core.errors import InputError
from gofreport.core.joined import grouped
from gofreport.readers.raw_graph import RawGraph, numbered
from gofreport.readers.series.members import Member, Members, check_count, part_of
from gofreport.readers.unpack import (
    about,
    damaged,
    data_files,
    decode,
    file_bytes,
    split_lines,
    zip_members,
    zip_reader,
)

_EDGES, _GRAPHS, _LABELS = "_A.txt", "_graph_indicator.txt", "_node_labels.txt"
Files = Mapping[str, Callable[[], bytes]]


def tu_files(paths: Sequence[Path]) -> Files | None:
    """The data set's files by their endings, if these are some of them, its folder or its zip."""
    first, found = paths[0].expanduser(), {}
    if len(paths) == 1 and first.suffix.lower() == ".zip":
        with about(first):
            data = file_bytes(first)
            names = zip_members(data)
        member = zip_reader(data) if names else None
        found = {name: partial(member, name) for name in names if member}
    elif len(paths) == 1 and first.is_dir():
        found = {path.name: partial(file_bytes, path) for path in data_files(first, "networks")}
    elif edges := [path for path in paths if path.name.endswith(_EDGES)]:
        stem = edges[0].name.removesuffix(_EDGES)
        beside = [edges[0].expanduser().with_name(stem + end) for end in (_GRAPHS, _LABELS)]
        if all(path.name.startswith(f"{stem}_") for path in paths):
            given = [*filter(Path.exists, beside), *paths]
            found = {path.name: partial(file_bytes, path) for path in given}
    stems = [name.removesuffix(_GRAPHS) for name in found if name.endswith(_GRAPHS)]
    if len(stems) != 1 or stems[0] + _EDGES not in found:
        return None
    ends = (end for end in (_EDGES, _GRAPHS, _LABELS) if stems[0] + end in found)
    return {end: found[stems[0] + end] for end in ends}


def read_tu(files: Files, members: Members) -> None:
    graphs, edges = _numbers(files, _GRAPHS, 1)[:, 0], _numbers(files, _EDGES, 2) - 1
    if edges.size and not 0 <= edges.min() <= edges.max() < len(graphs):
        raise InputError(
            f"The file that ends in {_EDGES} has nodes outside 1 to {len(graphs):,}, the lines of "
            f"the one that ends in {_GRAPHS}. Take both from one data set."
        )
    ids, groups = np.unique(graphs, return_inverse=True)
    check_count(len(ids), members.kind)
    for tail, head in edges[groups[edges[:, 0]] != groups[edges[:, 1]]][:1]:
        raise InputError(
            f"The edge from {tail + 1} to {head + 1} joins two graphs. Take the files that end in "
            f"{_EDGES} and {_GRAPHS} from one data set."
        )
    whole = RawGraph(
        "TUDataset", numbered(len(graphs), 1), edges[:, 0], edges[:, 1], is_matrix=True
    )
    whole.node_order = "the nodes' numbers"
    if _LABELS in files:
        labels = _lines(files, _LABELS)
        if len(labels) != len(graphs):
            raise InputError(
                f"The file that ends in {_LABELS} has {len(labels):,} lines for {len(graphs):,} "
                "nodes. Take all the files from one data set."
            )
        whole.attributes["node_label"] = labels
    parts = zip(ids, grouped(groups, len(ids)), grouped(groups[edges[:, 0]], len(ids)), strict=True)
    members.each = [Member(str(label), part_of(whole, *part)) for label, *part in parts]


def _lines(files: Files, end: str) -> list[str]:
    with about(f"The file that ends in {end}"):
        return [line.strip() for line in split_lines(decode(files[end]())) if line.strip()]


def _numbers(files: Files, end: str, width: int) -> Ints:
    lines = _lines(files, end)
    with about(f"The file that ends in {end}"), damaged("list of nodes' or graphs' numbers"):
        cells = " ".join(lines).replace(",", " ").split()
        return np.array(cells, np.int64).reshape(len(lines), width)
