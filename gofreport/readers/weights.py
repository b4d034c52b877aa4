"""One weight for each pair, from entries that may repeat or be listed both ways."""

from collections.abc import Mapping

import numpy as np

from gofreport.core.arrays import Bools, Floats
from gofreport.core.errors import InputError
from gofreport.core.pairs import distinct, key_pairs, keys_as, pair_keys
from gofreport.readers import ties
from gofreport.readers.questions import Options, Question
from gofreport.readers.raw_graph import RawGraph

NO_WEIGHT = "none"  # as the value of `weight`: each entry counts 1
_ROUNDING = 1e-6  # by which a matrix in single precision may fall short of symmetry


class NoWeights(InputError):
    """Weights were asked for, and the source has none."""


def has_repeats(raw: RawGraph) -> bool:
    return len(distinct(pair_keys(raw.tails, raw.heads))) < len(raw.tails)


def choose_weights(raw: RawGraph, titles: Mapping[str, str], is_named: bool) -> str | None:
    """Among columns or attributes of numbers, by their values for `weight`.

    `is_named` says that their names speak of weights. Any other is a rival to counting repeats.
    """
    counts = not is_named and bool(titles) and has_repeats(raw)
    if len(titles) + counts < 2:
        return next(iter(titles), None)
    choices: dict[str, Options] = {
        f"weights in {title}": {"weight": name} for name, title in list(titles.items())[:7]
    }
    if counts:
        choices["a pair's weight is how often it is listed"] = {"weight": NO_WEIGHT}
    listed = ", ".join(list(titles.values())[:7])
    raise Question(
        f"It is not clear what the weights are: {listed} could hold them.",
        choices,
        "Call the right one 'weight'.",
    )


def check_finite(raw: RawGraph) -> None:
    if raw.unreadable:
        raise InputError(f"The weight {raw.unreadable}, which is not a number. Correct it.")
    if raw.weights is not None:
        for edge in np.flatnonzero(np.isinf(raw.weights) & (raw.tails != raw.heads))[:1]:
            raise InputError(
                f"The weight from {raw.pair(edge)} is infinite. Correct it, or write NA if it is "
                "unknown."
            )


def _values(raw: RawGraph) -> Floats:
    return np.ones(len(raw.tails)) if raw.weights is None else raw.weights


def _totals(raw: RawGraph) -> tuple[Floats, Floats]:
    """For each pair with a known entry, the sums of those that are listed each way."""
    known = (raw.tails != raw.heads) & ~ties.is_unseen(raw)
    tails, heads, values = raw.tails[known], raw.heads[known], _values(raw)[known]
    keys, pairs = np.unique(keys_as(False, tails, heads), return_inverse=True)
    forward, back = (
        np.bincount(pairs[way], values[way], len(keys)) for way in (tails < heads, tails > heads)
    )
    return forward.astype(float), back.astype(float)


def _agree(forward: Floats, back: Floats) -> Bools:
    return np.isclose(forward, back, _ROUNDING, 0)


def differ_by_direction(raw: RawGraph) -> bool:
    """Whether the weights themselves show a direction, which a stray repeat does not."""
    forward, back = _totals(raw)
    mutual = (forward != 0) & (back != 0)
    enough = 100 * mutual.sum() >= len(mutual) if raw.weights is not None else mutual.all()
    return bool(enough and not _agree(forward, back)[mutual].all())


def add_up(raw: RawGraph, directed: bool) -> int:
    """Leaves each pair once, beside loops and missing pairs. Returns the number of repeats."""
    if (unseen := ties.is_unseen(raw)).any():  # a sum with an unknown part is unknown
        ordered = pair_keys(raw.tails, raw.heads)
        raw.keep_edges(unseen | ~np.isin(ordered, ordered[unseen]))
    if not directed:
        _drop_mirror_images(raw)
    values, tails, heads = _values(raw), raw.tails, raw.heads
    known = (tails != heads) & ~np.isnan(values)
    listed = keys_as(directed, tails, heads)
    keys, pairs = np.unique(listed[known], return_inverse=True)
    ends, added = key_pairs(keys), len(pairs) - len(keys)
    if added and raw.weights is None:
        raw.assumptions.append("A pair's weight is the number of times that it is listed.")
    elif added:
        raw.assumptions.append("The weights of a pair that is listed more than once are added up.")
    if partly := int(np.isin(keys, listed[~known]).sum()):
        raw.assumptions.append(f"Pairs that are known one way only have that weight: {partly:,}.")
    raw.tails, raw.heads = np.r_[tails[~known], ends[0]], np.r_[heads[~known], ends[1]]
    raw.weights = np.r_[values[~known], np.bincount(pairs, values[known], len(keys))]
    raw.two_way = None
    return added


def _drop_mirror_images(raw: RawGraph) -> None:
    """Both directions restate one value only if they agree throughout. Otherwise they add up."""
    if (raw.tails <= raw.heads).all():
        return
    forward, back = _totals(raw)
    mutual = (forward != 0) & (back != 0)
    # Arcs, cells and bare rows may agree by chance, unless all are listed both ways.
    is_list = raw.weights is not None and not (raw.directed or raw.is_matrix)
    if mutual.any() and _agree(forward, back)[mutual if is_list else slice(None)].all():
        counted = ~ties.is_unseen(raw) & (_values(raw) != 0)
        is_image = counted & (raw.tails > raw.heads)
        is_image[counted] &= ties.mirrored(raw.tails[counted], raw.heads[counted])
        raw.keep_edges(~is_image)
        if not raw.is_matrix:
            raw.assumptions.append("A weight that is listed both ways is counted once.")
    elif mutual.any() and raw.weights is not None:
        raw.assumptions.append("A pair's weight is the sum of its two directions.")


def has_weights(raw: RawGraph) -> bool:
    """Whether any pair has a weight other than 0 and 1."""
    values = _values(raw)[(raw.tails != raw.heads) & ~ties.is_unseen(raw)]
    return bool(((values != 0) & (values != 1)).any())
