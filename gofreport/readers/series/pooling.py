"""Settles the edges of all networks at once, so that each is read in the same way."""

from dataclasses import replace

import numpy as np

from gofreport.core.joined import grouped
from gofreport.core.series import check_one_kind
from gofreport.readers import ties
from gofreport.readers.networks import settle_edges
from gofreport.readers.raw_graph import Hints, RawGraph
from gofreport.readers.series.members import Members, check_size, naming
from gofreport.readers.sides import settle_sides

_FIXED = (10, 11)  # RSiena's structural zero and structural one


def settle_together(members: Members, was_weighted: bool) -> tuple[bool, int]:
    """Leaves the edges and missing pairs. Returns their direction, and the repeats added up."""
    hints, raws = members.hints, [member.raw for member in members]
    for member, raw in zip(members, raws, strict=True):
        with naming(member.label):
            settle_sides(raw, False if hints.directed and raw.is_row is None else hints.bipartite)
    if not hints.directed and all(raw.is_matrix and ties.fill_half(replace(raw)) for raw in raws):
        for raw in raws:
            ties.fill_half(raw)
            raw.directed = False
        members.assumptions.append("Read as undirected, since half of each matrix is left empty.")
    starts = np.cumsum([0, *(len(raw.names) for raw in raws)])
    check_size(starts[-1])
    pool = _pooled(raws, starts, _stated_direction(members))
    if members.kind == "waves":
        _hide_fixed_pairs(pool, hints)
    ties.apply_codes(pool, hints)
    found = settle_edges(pool, hints, was_weighted)
    members.assumptions += [
        x.replace("the matrix is not", "some matrix is not").replace(
            "the matrix is", "each matrix is"
        )
        for x in pool.assumptions
    ]
    owners = np.searchsorted(starts, pool.tails, "right") - 1
    for raw, start, edges in zip(raws, starts, grouped(owners, len(raws)), strict=False):
        raw.tails, raw.heads = pool.tails[edges] - start, pool.heads[edges] - start
        raw.weights, raw.two_way = None if pool.weights is None else pool.weights[edges], None
    return found


def _stated_direction(members: Members) -> bool | None:
    """Networks that state no direction follow those that do, if they can."""
    kinds = {}
    is_any_stated = any(member.raw.directed is not None for member in members)
    for member in members:
        raw = member.raw
        is_asymmetric = is_any_stated and raw.is_matrix and not ties.is_symmetric(raw)
        if raw.is_row is not None:
            kinds[member.label] = "bipartite"
        elif raw.directed is not None or is_asymmetric:
            kinds[member.label] = "undirected" if raw.directed is False else "directed"
    one_set = [each.label for each in members if each.raw.is_row is None]
    if "bipartite" in kinds.values():
        check_one_kind(dict.fromkeys(one_set[:1], "not bipartite") | kinds)
    elif members.hints.directed is None:
        check_one_kind(kinds)
    return "directed" in kinds.values() if kinds else None


def _pooled(raws: list[RawGraph], starts: np.ndarray, directed: bool | None) -> RawGraph:
    def joined(field: str, default: object) -> np.ndarray | None:
        found = [getattr(raw, field) for raw in raws]
        if all(each is None for each in found):
            return None
        sizes = (len(raw.tails) for raw in raws)
        return np.concatenate(
            [np.full(n, default) if x is None else x for x, n in zip(found, sizes, strict=True)]
        )

    return RawGraph(
        raws[0].format,
        [name for raw in raws for name in raw.names],
        np.concatenate([raw.tails + start for raw, start in zip(raws, starts, strict=False)]),
        np.concatenate([raw.heads + start for raw, start in zip(raws, starts, strict=False)]),
        joined("weights", 1.0),
        directed,
        joined("two_way", False),
        None if raws[0].is_row is None else joined("is_row", True),
        is_matrix=all(raw.is_matrix for raw in raws),
        is_rated=any(raw.is_rated for raw in raws),
        without_weights=raws[0].without_weights,
    )


def _hide_fixed_pairs(pool: RawGraph, hints: Hints) -> None:
    """No model is answerable for them, as RSiena's is not."""
    if pool.weights is None or hints.weighted or hints.missing is not None or hints.min_weight:
        return
    pairs = pool.tails != pool.heads
    values = set(np.unique(pool.weights[pairs & ~ties.is_unseen(pool)]).tolist())
    if 1 in values and {0, 1} < values | {0} <= {0, 1, *_FIXED} and (pool.is_matrix or 0 in values):
        is_fixed = np.isin(pool.weights, _FIXED) & pairs
        pool.weights[is_fixed] = np.nan
        pool.assumptions.append(
            "Entries of 10 or 11 are RSiena's codes for pairs that cannot change, and count as "
            f"missing: {is_fixed.sum():,}. --missing overrides this."
        )
