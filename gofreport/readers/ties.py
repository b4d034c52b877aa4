"""Which entries of a draft are edges, and whether they have a direction."""

import numpy as np

from gofreport.arrays import Bools, Ints
from gofreport.errors import InputError
from gofreport.pairs import among, pair_keys
from gofreport.readers.draft import Draft


def is_unseen(draft: Draft) -> Bools:
    return np.zeros(len(draft.tails), bool) if draft.weights is None else np.isnan(draft.weights)


def mirrored(tails: Ints, heads: Ints) -> Bools:
    """Whether each pair is also listed the other way round."""
    return among(pair_keys(heads, tails), np.sort(pair_keys(tails, heads)))


def apply_weights(draft: Draft, min_weight: float | None, cure: str) -> None:
    """Keep the edges and the missing pairs. `cure` is the way out for negative weights."""
    weights = draft.weights
    if weights is None:
        if min_weight is not None:
            raise InputError(
                "--min-weight needs weights, and none were found. Name their column with "
                "--columns SOURCE,TARGET,WEIGHT, or leave the option out."
            )
        return
    dropped = weights == 0
    if dropped.any():
        draft.assumptions.append(f"Entries of weight zero are not edges: {dropped.sum():,}.")
    if min_weight is None:
        for edge in np.flatnonzero((weights < 0) & (draft.tails != draft.heads))[:1]:
            raise InputError(f"The weight from {draft.pair(edge)} is {weights[edge]:g}. {cure}")
    else:
        dropped |= weights < min_weight
        draft.assumptions.append(f"Only weights of at least {min_weight:g} are edges.")
    draft.keep_edges(~dropped)


def fill_half(draft: Draft) -> bool:
    """Drop the missing pairs of a matrix that was left unknown on one side of its diagonal."""
    unseen, size = is_unseen(draft), len(draft.names)
    halves = [unseen & half for half in (draft.tails < draft.heads, draft.tails > draft.heads)]
    whole = [half for half in halves if half.sum() == size * (size - 1) // 2]
    if len(whole) == 1:
        draft.keep_edges(~whole[0])
    return len(whole) == 1


def is_symmetric(draft: Draft) -> bool:
    unseen = is_unseen(draft)
    return all(mirrored(draft.tails[part], draft.heads[part]).all() for part in (unseen, ~unseen))


def is_triangular(draft: Draft) -> bool:
    seen = ~is_unseen(draft)
    tails, heads = draft.tails[seen], draft.heads[seen]
    return bool((tails <= heads).all() or (tails >= heads).all())


def listed_both_ways(draft: Draft) -> tuple[int, int]:
    """How many pairs of nodes are listed in both directions, and how many at all."""
    keys = np.sort(pair_keys(draft.tails, draft.heads)[draft.tails != draft.heads])
    keys = keys[np.diff(keys, prepend=-1) != 0]
    mutual = int(among(np.sort(pair_keys(keys & 0xFFFFFFFF, keys >> 32)), keys).sum()) // 2
    return mutual, len(keys) - mutual


def guess_direction(draft: Draft, mutual: int, pairs: int) -> bool:
    """For a source that states none. The counts are from before weights were applied."""
    if draft.is_matrix:
        directed = not is_symmetric(draft)
        reason = "the matrix is not symmetric" if directed else "the matrix is symmetric"
        if directed and is_triangular(draft):
            reason += ", though all its edges are on one side of the diagonal"
    elif not mutual:
        directed, reason = False, "no direction is stated and no pair is listed both ways"
    elif is_symmetric(draft):
        directed, reason = False, "every edge is listed both ways"
    else:
        # A stray repeat is no evidence, and reading arcs into arbitrary order invents structure.
        directed = mutual > 1 and 100 * mutual >= pairs
        reason = f"no direction is stated and {mutual:,} of {pairs:,} pairs are listed both ways"
    kind, other = ("directed", "undirected") if directed else ("undirected", "directed")
    draft.assumptions.append(f"Read as {kind}, since {reason}. --{other} overrides this.")
    return directed


def orient(draft: Draft, directed: bool) -> None:
    """Add or remove the mirror images that the source implies, so that none counts as a repeat."""
    if directed and draft.two_way is not None:
        both = draft.two_way & (draft.tails != draft.heads)
        tails, heads = draft.tails, draft.heads
        draft.tails, draft.heads = np.r_[tails, heads[both]], np.r_[heads, tails[both]]
        draft.two_way = None
        if draft.weights is not None:
            draft.weights = np.r_[draft.weights, draft.weights[both]]
    elif not directed and draft.is_matrix and is_symmetric(draft):
        draft.keep_edges(draft.tails <= draft.heads)


def weights_ignored(draft: Draft) -> int:
    if draft.weights is None:
        return 0
    return int(((draft.weights != 1) & ~is_unseen(draft) & (draft.tails != draft.heads)).sum())
