"""Several networks, to waves or a collection."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

from gofreport.core.series import Series, SeriesKind, on_all_nodes
from gofreport.readers.networks import NetworkLike, ReadingOptions, read_network


def Waves(
    networks: Iterable[NetworkLike] | Mapping[Any, NetworkLike], **options: Unpack[ReadingOptions]
) -> Series:
    """One network at several times, in order. Nodes are matched by name.

    Parameters
    ----------
    networks
        Anything that `read_network` takes, or a dictionary of such by label.
    **options
        The keywords of `read_network`, which apply to each network.

    Examples
    --------
    >>> gofreport.Waves([nx.path_graph(5), nx.cycle_graph(7)])
    <Waves: 2 undirected networks, 7 nodes, 11 edges>
    """
    series = _read("waves", networks, options)
    return replace(series, networks=tuple(on_all_nodes(series.networks)))


def Collection(
    networks: Iterable[NetworkLike] | Mapping[Any, NetworkLike], **options: Unpack[ReadingOptions]
) -> Series:
    """Separate networks of one kind, such as classrooms.

    Parameters
    ----------
    networks
        Anything that `read_network` takes, or a dictionary of such by label.
    **options
        The keywords of `read_network`, which apply to each network.

    Examples
    --------
    >>> gofreport.Collection([nx.path_graph(5), nx.cycle_graph(7)])
    <Collection: 2 undirected networks, 12 nodes, 11 edges>
    """
    return _read("collection", networks, options)


def _read(kind: SeriesKind, networks: Any, options: ReadingOptions) -> Series:
    given = networks if isinstance(networks, Mapping) else dict(enumerate(networks, 1))
    read = tuple(read_network(each, **options) for each in given.values())
    return Series(kind, read, tuple(map(str, given)))
