"""Networks that the user simulated, and how they are put on the nodes of the observed one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gofreport.core.arrays import Ints
from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_REPLICATES, check_limit
from gofreport.core.network import Network, Reading, Treatment
from gofreport.core.pairs import key_pairs, pair_keys
from gofreport.readers import ties, weights
from gofreport.readers.alignment import align, hints_for, is_one_side_by_the_other
from gofreport.readers.matrix import Matrix
from gofreport.readers.raw_graph import RawGraph
from gofreport.readers.sources import is_pair_table, opened
from gofreport.readers.tables.edge_list import edge_list
from gofreport.readers.tables.matrix_table import table_matrix
from gofreport.readers.tables.table import Table
from gofreport.readers.unpack import FilePath, data_files

AS_DRAWN = Treatment()
_CLEAN = Reading(format="replicate")


def as_replicate(obj: Any, network: Network, treatment: Treatment = AS_DRAWN) -> Network:
    """`obj` on the nodes of `network`, whose missing pairs stay blank.

    Its `reading` counts the loops, repeats and weights that were dropped from `obj`. It keeps its
    weights if the treatment says so.
    """
    if isinstance(obj, Network) and obj.node_set is network.node_set:
        if obj.missing is network.missing or not (obj.missing or network.missing):
            kept = obj.arc_weights if treatment.weighted else None
            return Network(obj.node_set, obj.indptr, obj.indices, network.missing, _CLEAN, kept)
        kept = obj.edge_weights if treatment.weighted else None
        return replace(network.with_edges(*obj.edges, kept), reading=_CLEAN)
    with opened_replicate(obj, network, any_size=False) as raw:
        settle_ties(raw, network, treatment)
        return aligned(raw, network, treatment.weighted)


@contextmanager
def opened_replicate(
    obj: Any, network: Network, any_size: bool = True, with_attributes: bool = False
) -> Iterator[RawGraph]:
    """A replicate as its source has it. Within the block, messages name the file."""
    hints = hints_for(network)
    if network.weighted:
        hints = replace(hints, weighted=True, weight=network.reading.weight_name)
    with opened(obj, hints, with_attributes=with_attributes) as content:
        if isinstance(content, Table):
            listed = is_pair_table(content, hints)
            content = edge_list(content, hints) if listed else table_matrix(content)
        if isinstance(content, Matrix):
            content = content.raw_graph(is_one_side_by_the_other(content, network, any_size))
        yield content


def settle_ties(raw: RawGraph, network: Network, treatment: Treatment) -> None:
    """Leaves the edges and the unknown pairs, with the direction that the network has."""
    if treatment.weighted:
        _settle_weights(raw, network, treatment)
        return
    if treatment.min_weight is not None and raw.weights is None:
        first, counts = repeats(raw)
        raw.weights = np.bincount(first, counts, len(raw.tails)).astype(float)
    least = treatment.min_weight
    ties.apply_weights(raw, least, "A replicate's entries are 0 or 1.")
    if raw.is_matrix and raw.weights is not None and least is None:
        for edge in np.flatnonzero(raw.weights < 1)[:1]:
            raise InputError(
                f"The replicate has {raw.weights[edge]:g} from {raw.pair(edge)}. Draw edges "
                "as 0 or 1, or give the matrix of probabilities itself as the model."
            )
    if treatment.redirected and raw.is_row is None:
        if raw.is_matrix and not network.directed:
            ties.fill_half(raw)
        ties.orient(raw, network.directed)
    else:
        _check_direction(raw, network)


def _settle_weights(raw: RawGraph, network: Network, treatment: Treatment) -> None:
    weights.check_finite(raw)
    raw.is_rated = False
    ties.apply_weights(raw, None, None)
    if raw.is_matrix and raw.is_row is None and not network.directed:
        ties.fill_half(raw)
        if not treatment.redirected and weights.differ_by_direction(raw):
            raise InputError(
                f"The replicate's weights are not symmetric, but the network is {network.kind}. "
                "Draw each pair once, or read the network with --directed."
            )
    if not treatment.redirected:
        _check_direction(raw, network)
    elif network.directed:
        ties.orient(raw, directed=True)
    weights.add_up(raw, network.directed)
    ties.apply_weights(raw, treatment.min_weight, None)


def repeats(raw: RawGraph) -> tuple[Ints, Ints]:
    """Where each pair is first listed, and how often it is."""
    ends = np.array([raw.tails, raw.heads])
    keys = pair_keys(*(np.sort(ends, axis=0) if raw.directed is False else ends))
    return np.unique(keys, return_index=True, return_counts=True)[1:]


def aligned(raw: RawGraph, network: Network, weighted: bool = False) -> Network:
    """A settled raw graph on the nodes of `network`."""
    align(raw, network)
    _check_entries(raw, network)
    tails, heads = raw.tails, raw.heads
    if not network.directed:
        tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
    if weighted:  # so its repeats have been added up
        assert raw.weights is not None
        pairs = tails != heads
        drawn = network.with_edges(tails[pairs], heads[pairs], raw.weights[pairs])
        return replace(drawn, reading=replace(_CLEAN, loops_dropped=int((~pairs).sum())))
    keys = np.sort(pair_keys(tails, heads)[tails != heads])
    distinct = keys[np.diff(keys, prepend=-1) != 0]
    reading = replace(
        _CLEAN,
        loops_dropped=len(tails) - len(keys),
        repeats_merged=len(keys) - len(distinct),
        weights_ignored=ties.weights_ignored(raw),
    )
    return replace(network.with_edges(*key_pairs(distinct)), reading=reading)


def _check_direction(raw: RawGraph, network: Network) -> None:
    if raw.is_row is not None:
        return
    if raw.directed not in (None, network.directed) and not (network.bipartite and raw.directed):
        kind = "directed" if raw.directed else "undirected"
        raise InputError(
            f"The replicate is {kind}, but the network is {network.kind}. Simulate the same kind, "
            f"or read the network with --{kind}."
        )
    if raw.is_matrix and not network.directed:
        ties.fill_half(raw)
        if ties.is_symmetric(raw):
            raw.keep_edges(raw.tails <= raw.heads)
        elif not ties.is_triangular(raw):
            one_way = np.flatnonzero(~ties.mirrored(raw.tails, raw.heads))
            example = f", as from {raw.pair(one_way[0])}" if len(one_way) else ""
            raise InputError(
                f"The replicate's matrix is not symmetric{example}, but the network is "
                f"{network.kind}. Draw each pair once, or read the network with --directed."
            )
    elif network.directed:
        ties.orient(raw, directed=True)


def _check_entries(raw: RawGraph, network: Network) -> None:
    """Leaves only the edges."""
    unseen = ties.is_unseen(raw)
    if unseen.any():
        for edge in np.flatnonzero(unseen & network.is_observed(raw.tails, raw.heads))[:1]:
            raise InputError(
                f"The replicate leaves the pair from {raw.pair(edge)} unknown, though it was "
                "observed. Simulate every observed pair."
            )
        raw.keep_edges(~unseen)
    if network.bipartite:
        within = ~network.is_pair(raw.tails, raw.heads) & (raw.tails != raw.heads)
        for edge in np.flatnonzero(within)[:1]:
            raise InputError(
                f"The replicate's edge from {raw.pair(edge)} is within one side of the bipartite "
                "network. Draw edges only between the sides."
            )


def replicate_files(folder: FilePath) -> list[Path]:
    files = data_files(folder, "replicates")
    check_limit(len(files), MAX_REPLICATES, "replicates", "Keep fewer in the folder.")
    return files
