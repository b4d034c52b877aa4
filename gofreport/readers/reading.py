"""The public readers: one network, waves, or a collection."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict, Unpack, cast, overload

from gofreport.core.errors import InputError, naming_keywords, refuse_unknown
from gofreport.core.limits import MAX_NETWORKS
from gofreport.core.network import Network
from gofreport.core.series import Series, SeriesKind
from gofreport.readers.networks import (
    Codes,
    Layout,
    NetworkLike,
    NodeTableLike,
    are_files,
    read_one,
    recorded,
)
from gofreport.readers.objects import is_graph
from gofreport.readers.pair_covariates import PairsLike, with_pair_covariates
from gofreport.readers.questions import Options, Question, spelt_out
from gofreport.readers.series import is_several, read_series
from gofreport.readers.series.tu_dataset import tu_files
from gofreport.readers.sources import is_path

SeriesLike: TypeAlias = Series | Iterable[NetworkLike] | Mapping[Any, NetworkLike]
NodeTables: TypeAlias = NodeTableLike | Sequence[NodeTableLike] | Mapping[Any, NodeTableLike]
Untied: TypeAlias = Literal["isolate", "absent"]
_KINDS: tuple[SeriesKind, ...] = ("waves", "collection")
_SWITCHES = ("largest_component", *_KINDS)


class ReadingOptions(TypedDict, total=False):
    """The keywords of `read_network`, for the functions that pass them on."""

    nodes: NodeTables | None
    directed: bool | None
    bipartite: bool | None
    columns: str | Sequence[str | int] | None
    largest_component: bool
    min_weight: float | None
    layout: Layout | None
    relation: str | int | None
    missing: Codes | None
    lines: str | None
    node_column: str | int | None
    pairs: PairsLike | Sequence[PairsLike] | None
    weighted: bool | None
    weight: str | int | None
    waves: bool
    collection: bool
    split_by: str | int | None
    bin: str | float | None
    untied: Untied | None


@overload
def read_network(
    path: NetworkLike,
    nodes: NodeTableLike | None = ...,
    directed: bool | None = ...,
    bipartite: bool | None = ...,
    *,
    waves: Literal[False] = ...,
    collection: Literal[False] = ...,
    **options: Any,
) -> Network: ...
@overload
def read_network(
    path: NetworkLike | SeriesLike, *given: Any, **options: Any
) -> Network | Series: ...
@naming_keywords  # type: ignore[misc]
def read_network(
    path: NetworkLike | SeriesLike,
    nodes: NodeTables | None = None,
    directed: bool | None = None,
    bipartite: bool | None = None,
    *,
    columns: str | Sequence[str | int] | None = None,
    largest_component: bool = False,
    min_weight: float | None = None,
    layout: Layout | None = None,
    relation: str | int | None = None,
    missing: Codes | None = None,
    lines: str | None = None,
    node_column: str | int | None = None,
    pairs: PairsLike | Sequence[PairsLike] | None = None,
    weighted: bool | None = None,
    weight: str | int | None = None,
    waves: bool = False,
    collection: bool = False,
    split_by: str | int | None = None,
    bin: str | float | None = None,
    untied: Untied | None = None,
) -> Network | Series:
    """Read a network from a file in any supported format, which is recognised by its content.

    What had to be assumed is in the network's `reading`. Where the evidence does not decide,
    an `InputError` shows each likely reading with its keywords.

    Parameters
    ----------
    path
        A file. A graph, matrix or frame may stand in for it.
    nodes
        A node table: a path, a frame or a list of names.
    directed, bipartite
        Override the file.
    columns
        An edge list's source, target and weight, by name or by number from 1.
    largest_component
        Keep only the largest connected component.
    min_weight
        The least weight that is an edge.
    layout
        "edges", "matrix", or "adjacency" for rows of a node and then its neighbours.
    relation
        One network, by name or by number from 1, of a file that holds several.
    missing
        Codes for pairs that are unknown or cannot be ties. An empty list says that there are none.
    lines
        The lines of a table that hold its data, as "FIRST:LAST". Either may be left out.
    node_column
        The node table's column of names, by header or by number from 1.
    pairs
        Pair covariates: a file or frame of source, target and columns, or `{name: matrix}`.
    weighted
        Keep the weights. Repeated rows add up, and so give counts where there are no weights.
    weight
        The column or edge attribute of the weights, which implies `weighted`. "none" counts rows.
    waves, collection
        Read several networks: from a list, a dictionary by label, a folder, or one file.
    split_by, bin
        The column of a table that tells the networks apart, and a period for raw times, as "1d".
    untied
        Whether a node without a tie in a wave is an "isolate", or is "absent" from the wave.

    Examples
    --------
    >>> gofreport.read_network(nx.les_miserables_graph(), min_weight=2)
    <Network: undirected, 77 nodes, 157 edges>
    """
    options = {key: value for key, value in locals().items() if value is not None}
    options = {
        key: x for key, x in options.items() if key != "path" and (key not in _SWITCHES or x)
    }
    kind = _kind(path, options)
    if isinstance(path, Series) and options.keys() <= {kind}:
        return path
    wants_weights = weighted or weight is not None
    if isinstance(path, Network | Series) and wants_weights and not path.weighted:
        asked: Options = {key: options[key] for key in ("weighted", "weight") if key in options}
        path = _with_its_weights(path, asked)
        if path.weighted:
            options.pop("weight", None)
        if isinstance(path, Series) and path.weighted and options.keys() <= {kind, "weighted"}:
            return path
    source = _kept(path) if kind else path

    def read(answers: Options) -> Network | Series:
        given = options | answers
        return read_series(kind, source, given) if kind else read_one(source, given)

    try:
        found = read({})
    except Question as question:
        raise spelt_out(question, read) from None
    if isinstance(found, Network):
        found = with_pair_covariates(found, options.get("pairs"), path)
    if found is path:
        return found
    reading = replace(found.reading, options={**found.reading.options, **recorded(options)})
    # An object is held on to only where it plainly has more to give.
    has_more = is_path(path) or reading.files or reading.weights_ignored or reading.repeats_merged
    if has_more and (can_be_read_again(path) or is_several(path)):
        reading = replace(reading, again=partial(read_network, source, **options))
    return replace(found, reading=reading)


as_network = read_network


def can_be_read_again(source: Any) -> bool:
    """A pipe cannot."""
    return not is_path(source) or Path(source).expanduser().is_file()


def _with_its_weights(network: Network | Series, options: Options) -> Network | Series:
    """From its source, unless either has been changed since."""
    again = network.reading.again
    return again(**options) if again and again().fingerprint == network.fingerprint else network


def _kept(source: Any) -> Any:
    """A generator or a data set as a list, since a question has it read more than once."""
    is_whole = is_path(source) or is_graph(source) or is_several(source)
    is_iterable = hasattr(source, "__iter__") or hasattr(source, "__getitem__")
    if is_whole or isinstance(source, Series | Mapping) or not is_iterable:
        return source
    return list(islice(source, MAX_NETWORKS + 1))


def _kind(source: Any, options: Mapping[str, Any]) -> SeriesKind | None:
    asked = [kind for kind in _KINDS if kind in options]
    if len(asked) > 1:
        raise InputError("Give --waves or --collection, not both.")
    if isinstance(source, Series):
        if asked not in ([], [source.kind]):
            raise InputError(f"These networks were read with --{source.kind}, not --{asked[0]}.")
        return source.kind
    if not asked and isinstance(options.get("nodes"), list) and are_files(options["nodes"]):
        raise InputError("Several node tables are for --waves or --collection. Give just one.")
    if not asked and (is_several(source) or options.keys() & {"split_by", "bin", "untied"}):
        raise InputError(
            f"{f'{source} is a folder. ' if is_path(source) and is_several(source) else ''}"
            "Several networks need --waves, for one network over time, or --collection, for "
            "separate networks. In Python, give them to gofreport.Waves or gofreport.Collection."
        )
    is_plain_path = is_path(source) and not (asked or options.keys() & {"layout", "columns"})
    if is_plain_path and tu_files([Path(source)]):
        raise InputError(
            f"{source} holds several networks, in TUDataset's layout. Give --collection or, in "
            "Python, gofreport.Collection. --layout edges reads its edges as one network."
        )
    return asked[0] if asked else None


def Waves(networks: NetworkLike | SeriesLike, **options: Unpack[ReadingOptions]) -> Series:
    """One network at several times, from the earliest on. Nodes are matched by name.

    Parameters
    ----------
    networks
        A list of anything that `read_network` takes, or a dictionary of such by label. Or a
        folder, or one file or frame that holds them all.
    **options
        The keywords of `read_network`.

    Examples
    --------
    >>> gofreport.Waves([nx.path_graph(5), nx.cycle_graph(7)])
    <Waves: 2 undirected networks, 7 nodes, 11 edges>
    """
    refuse_unknown(options, Waves, read_network)
    return cast(Series, read_network(networks, **options | {"waves": True}))


def Collection(networks: NetworkLike | SeriesLike, **options: Unpack[ReadingOptions]) -> Series:
    """Separate networks of one kind, such as classrooms or molecules.

    Parameters
    ----------
    networks
        A list of anything that `read_network` takes, or a dictionary of such by label. Or a
        folder, or one file or frame that holds them all.
    **options
        The keywords of `read_network`.

    Examples
    --------
    >>> gofreport.Collection([nx.path_graph(5), nx.cycle_graph(7)])
    <Collection: 2 undirected networks, 12 nodes, 11 edges>
    """
    refuse_unknown(options, Collection, read_network)
    return cast(Series, read_network(networks, **options | {"collection": True}))
