"""The networks of a series as their sources have them, before any is settled."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from gofreport.core.arrays import Ints
from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_NETWORKS, MAX_NODES, MAX_WAVES, check_limit
from gofreport.core.series import SeriesKind
from gofreport.readers.objects import is_graph
from gofreport.readers.raw_graph import Hints, RawGraph
from gofreport.readers.sources import is_path
from gofreport.readers.unpack import about


@dataclass
class Member:
    label: str
    raw: RawGraph
    source: Any = None  # its own file or object, if it has one
    lists_nodes: bool = False  # though it states no order, it names every node that it has

    @property
    def is_complete(self) -> bool:
        """Unlike an edge list, which leaves out the nodes that have no tie."""
        return self.lists_nodes or self.raw.node_order is not None


@dataclass
class Members:
    kind: SeriesKind
    hints: Hints = field(default_factory=Hints)
    each: list[Member] = field(default_factory=list)
    files: Sequence[str] = ()  # the bare names that a command gives them by
    assumptions: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[Member]:
        return iter(self.each)

    @property
    def labels(self) -> list[str]:
        return [member.label for member in self]


def is_several(source: Any) -> bool:
    """Whether it is a folder, a list or dictionary of networks, or a stack of matrices."""
    if is_path(source):
        return Path(source).expanduser().is_dir()
    if isinstance(source, Mapping | list | tuple):
        items = list(source.values()) if isinstance(source, Mapping) else source
        return bool(items) and not is_graph(source) and (is_path(items[0]) or is_graph(items[0]))
    return getattr(source, "ndim", None) == 3


def check_count(count: int, kind: SeriesKind) -> None:
    if kind == "waves":
        check_limit(count, MAX_WAVES, "waves", "Gather the times into periods with --bin.")
    check_limit(count, MAX_NETWORKS, "networks", "Check fewer.")


def check_size(nodes: int) -> None:
    check_limit(nodes, MAX_NODES, "nodes, counted once in each network", "Use fewer networks.")


@contextmanager
def naming(label: str, source: Any = None) -> Iterator[None]:
    """Within the block, messages say which network they are about."""
    with about(source if is_path(source) else f"Network {label}"):
        yield


def part_of(whole: RawGraph, nodes: Ints, edges: Ints) -> RawGraph:
    """`nodes` are in ascending order, and hold both ends of each of the edges."""
    places = nodes.tolist()
    return replace(
        whole,
        names=[whole.names[i] for i in places],
        tails=np.searchsorted(nodes, whole.tails[edges]),
        heads=np.searchsorted(nodes, whole.heads[edges]),
        weights=None if whole.weights is None else whole.weights[edges],
        two_way=None if whole.two_way is None else whole.two_way[edges],
        is_row=None if whole.is_row is None else whole.is_row[nodes],
        attributes={key: [values[i] for i in places] for key, values in whole.attributes.items()},
        table_rows=None,
        assumptions=[],
    )


def just_one() -> InputError:
    return InputError(
        "It holds just one network. Give several files, a folder, or a table with --split-by."
    )
