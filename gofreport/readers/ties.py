"""Which entries of a raw graph are edges, and whether they have a direction."""

import numpy as np

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.errors import InputError
from gofreport.core.pairs import among, distinct, pair_keys
from gofreport.readers.cells import as_text, is_number, number
from gofreport.readers.questions import Options, Question
from gofreport.readers.raw_graph import Hints, RawGraph


def is_unseen(raw: RawGraph) -> Bools:
    return np.zeros(len(raw.tails), bool) if raw.weights is None else np.isnan(raw.weights)


def mirrored(tails: Ints, heads: Ints) -> Bools:
    """Whether each pair is also listed the other way round."""
    return among(pair_keys(heads, tails), np.sort(pair_keys(tails, heads)))


def apply_codes(raw: RawGraph, hints: Hints) -> None:
    """Mark the pairs that have one of the user's codes. Ask about values that look like codes."""
    if raw.weights is None:
        return
    missing = hints.missing
    if missing:
        codes = [value for value in map(number, missing) if value is not None]
        raw.weights = np.where(np.isin(raw.weights, codes), np.nan, raw.weights)
        if is_unseen(raw).any():
            listed = ", ".join(code for code in missing if is_number(code)) or "a code"
            raw.assumptions.append(f"Pairs marked {listed} are missing, neither ties nor non-ties.")
    if raw.is_rated:
        return
    pairs = raw.tails != raw.heads
    values = raw.weights[pairs & ~is_unseen(raw)]
    found = [int(code) for code in _codes(values, raw.is_matrix, hints)] if missing is None else []
    choices: dict[str, Options] = {"they are codes": {"missing": found}} if found else {}
    if hints.min_weight is None and not hints.weighted and (values < 0).any():
        edge = int(np.flatnonzero((raw.weights < 0) & pairs)[0])
        choices["only positive weights are edges"] = {"min_weight": 0}
        choices["the weights are kept, with their signs"] = {"weighted": True}
        if raw.without_weights:
            choices["every row is an edge"] = raw.without_weights
        raise Question(f"The weight from {raw.pair(edge)} is {raw.weights[edge]:g}.", choices)
    if found and (max(found) > 0 or hints.min_weight is None):
        if 11 in found and len(found) > 1:
            others = [code for code in found if code != 11]
            choices = {"they are codes, and 11 is RSiena's sure tie": {"missing": others}} | choices
        raise Question(
            f"Some values stand far from the others: {', '.join(map(str, found))}. They could be "
            "codes for pairs that are unknown or cannot be ties.",
            choices | {"they are weights": {"missing": []}},
        )


def _codes(weights: Floats, is_matrix: bool, hints: Hints) -> Floats:
    """A few whole numbers beyond a gap: 9 or 10 beside 0 and 1, or 99 beside a short scale."""
    values = np.unique(weights)
    beyond = values[(values != 0) & (values != 1)]
    # A short list may well have one heavy edge.
    is_binary = 1 in values and (is_matrix or 0 in values or (weights == 1).sum() > 4)
    few = len(beyond) <= 4 and (abs(beyond) < 1e6).all() and not (beyond % 1).any()
    if (
        is_binary
        and few
        and not hints.weighted
        and ((beyond < 0) | (beyond >= (5 if is_matrix else 9))).all()
    ):
        return beyond
    nines = np.isin(abs(values), [99, 999, 9999]) | (values == -9)
    scale = values[~nines]
    return values[nines] if scale.any() and ((scale >= 0) & (scale <= 10)).all() else values[:0]


def settle_answers(raw: RawGraph, hints: Hints) -> None:
    """Where every pair has one of two or three values, and none is zero, one may mean "no"."""
    size, rows = len(raw.names), 0 if raw.is_row is None else int(raw.is_row.sum())
    pairs = rows * (size - rows) or size * (size - 1) // (1 if raw.is_matrix else 2)
    if raw.weights is None or raw.is_rated or size < 5 or len(raw.tails) < pairs:
        return
    is_pair = raw.tails != raw.heads
    values = np.unique(raw.weights[is_pair & ~is_unseen(raw)])
    ends = raw.tails[is_pair], raw.heads[is_pair]
    keys = pair_keys(*(ends if raw.is_matrix else (np.minimum(*ends), np.maximum(*ends))))
    if len(values) not in (2, 3) or values[0] <= 0 or (values % 1).any():
        return
    if len(distinct(keys)) < pairs:
        return
    labels = list(map(as_text, values))
    if hints.relation.is_open:
        tie = values[hints.relation.choose(labels, "values")]
        raw.keep_edges((raw.weights == tie) | is_unseen(raw))
    elif hints.min_weight is None and not (hints.relation.taken or hints.weighted):
        raise Question(
            f"Every pair has one of the values {', '.join(labels)}, so one may mean no tie.",
            {f"only {label} is a tie": {"relation": label} for label in labels}
            | {f"{n} or more is a tie": {"min_weight": int(n)} for n in labels[:-1]},
        )


def apply_weights(raw: RawGraph, min_weight: float | None, cure: str | None) -> None:
    """Keep the edges and the missing pairs. `cure` is for negative weights, which None keeps."""
    weights = raw.weights
    if weights is None:
        if min_weight is not None:
            raise InputError(
                "--min-weight needs weights, and none were found. Name their column with "
                "--columns SOURCE,TARGET,WEIGHT, or leave the option out."
            )
        return
    dropped = (weights == 0) & (not raw.is_rated)
    if raw.is_rated and min_weight is None:
        raw.assumptions.append("The weights are ratings, so every row is an edge.")
        return
    if dropped.any():
        raw.assumptions.append(f"Entries of weight zero are not edges: {dropped.sum():,}.")
    if min_weight is None:
        for edge in np.flatnonzero((weights < 0) & (raw.tails != raw.heads))[: 1 if cure else 0]:
            raise InputError(f"The weight from {raw.pair(edge)} is {weights[edge]:g}. {cure}")
    else:
        dropped |= weights < min_weight
        raw.assumptions.append(f"Only weights of at least {min_weight:g} are edges.")
    raw.keep_edges(~dropped)


def fill_half(raw: RawGraph) -> bool:
    """Drop the missing pairs of a matrix that was left unknown on one side of its diagonal."""
    unseen, size = is_unseen(raw), len(raw.names)
    halves = [unseen & half for half in (raw.tails < raw.heads, raw.tails > raw.heads)]
    whole = [half for half in halves if half.sum() == size * (size - 1) // 2]
    if len(whole) == 1:
        raw.keep_edges(~whole[0])
    return len(whole) == 1


def is_symmetric(raw: RawGraph) -> bool:
    unseen = is_unseen(raw)
    ends = [(raw.tails[part], raw.heads[part]) for part in (unseen, ~unseen)]
    return all(
        np.array_equal(distinct(pair_keys(a, b)), distinct(pair_keys(b, a))) for a, b in ends
    )


def is_triangular(raw: RawGraph) -> bool:
    seen = ~is_unseen(raw)
    tails, heads = raw.tails[seen], raw.heads[seen]
    return bool((tails <= heads).all() or (tails >= heads).all())


def listed_both_ways(raw: RawGraph) -> tuple[int, int]:
    """How many pairs of nodes are listed in both directions, and how many at all."""
    keys = np.sort(pair_keys(raw.tails, raw.heads)[raw.tails != raw.heads])
    keys = keys[np.diff(keys, prepend=-1) != 0]
    mutual = int(among(np.sort(pair_keys(keys & 0xFFFFFFFF, keys >> 32)), keys).sum()) // 2
    return mutual, len(keys) - mutual


def guess_direction(raw: RawGraph, mutual: int, pairs: int, weights_differ: bool) -> bool:
    """For a source that states none. The counts are from before weights were applied."""
    if weights_differ and not raw.is_matrix:
        directed, reason = True, "the two directions of a pair differ in weight"
    elif raw.is_matrix:
        directed = weights_differ or not is_symmetric(raw)
        reason = "the matrix is not symmetric" if directed else "the matrix is symmetric"
        if directed and is_triangular(raw):
            reason += ", though all its edges are on one side of the diagonal"
    elif not mutual:
        directed, reason = False, "no direction is stated and no pair is listed both ways"
    elif is_symmetric(raw):
        directed, reason = False, "every edge is listed both ways"
    else:
        # A stray repeat is no evidence, and reading arcs into arbitrary order invents structure.
        directed = mutual > 1 and 100 * mutual >= pairs
        reason = f"no direction is stated and {mutual:,} of {pairs:,} pairs are listed both ways"
    kind, other = ("directed", "undirected") if directed else ("undirected", "directed")
    raw.assumptions.append(f"Read as {kind}, since {reason}. --{other} overrides this.")
    return directed


def orient(raw: RawGraph, directed: bool) -> None:
    """Add or remove the mirror images that the source implies, so that none counts as a repeat."""
    if directed and raw.two_way is not None:
        both = raw.two_way & (raw.tails != raw.heads)
        tails, heads = raw.tails, raw.heads
        raw.tails, raw.heads = np.r_[tails, heads[both]], np.r_[heads, tails[both]]
        raw.two_way = None
        if raw.weights is not None:
            raw.weights = np.r_[raw.weights, raw.weights[both]]
    elif not directed and raw.is_matrix and is_symmetric(raw):
        raw.keep_edges(raw.tails <= raw.heads)


def weights_ignored(raw: RawGraph) -> int:
    if raw.weights is None:
        return 0
    return int(((raw.weights != 1) & ~is_unseen(raw) & (raw.tails != raw.heads)).sum())
