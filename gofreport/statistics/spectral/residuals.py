"""The extreme eigenvalues of the standardised residuals (after Lei 2016).

Times √(n − 1), a non-edge's residual is −√odds and an edge's is 1 / √odds. The first is of low
rank, so the matrix is that plus corrections at the edges, the missing pairs and the diagonal.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import kernel
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.core.pairs import PairSet
from gofreport.statistics.definition import Setting, Statistic, labelled, number
from gofreport.statistics.spectral.lanczos import STEPS, Factors, ritz_values, start_vector

# Keeps float32 finite. Odds beyond its square are certainty for any purpose.
_LARGEST_ROOT = 1e30
_CERTAIN_ROOT, _MOST_LISTED_NODES = 1e9, 3000
# Where eigenvalues crowd together, the last bit of the start moves an estimate by a tenth of this.
_ACCURACY = 1e-4


class _Background(NamedTuple):
    """The residuals of the network without edges."""

    missing: PairSet
    rows: int | None
    factors: Factors
    diagonal: Floats


_backgrounds: WeakKeyDictionary[EdgeOdds, _Background] = WeakKeyDictionary()


def statistics(setting: Setting) -> Iterator[Statistic]:
    name, compute = "residual_eigenvalue", partial(_extremes, setting.seed)
    residuals = (
        "of the standardised gaps between the network and the model's probabilities, which "
        "structure that the model missed pushes away from zero."
    )
    options: dict[str, Any] = {
        "counts": False,
        "accuracy": _ACCURACY,
        # The matrix has trace 0.
        "limits": (0, np.inf) if setting.network.bipartite else ((-np.inf, 0), (0, np.inf)),
        "needs_odds": True,
        "citations": ("lei2016",),
        "approximation": f"Eigenvalues are found by {STEPS} iterations, from one start for all.",
    }
    if setting.network.bipartite:
        meaning = f"The largest singular value {residuals}"
        yield number(name, "Residual singular value", meaning, "communities", compute, **options)
    else:
        yield Statistic(
            name=name,
            title="Residual eigenvalues",
            meaning=f"The smallest and largest eigenvalues {residuals}",
            topic="communities",
            shape="categories",
            x_label="End of the spectrum",
            y_label="Eigenvalue",
            compute=compute,
            axis=labelled(("smallest", "largest")),
            **options,
        )


def _extremes(seed: int, network: Network, odds: EdgeOdds | None) -> Floats:
    if odds is None or network.size < 2:
        return np.full(1 if network.bipartite else 2, np.nan)
    network, known = odds.part_of(network), _backgrounds.get(odds)
    if known is None or known.missing is not network.missing or known.rows != network.rows:
        known = _backgrounds[odds] = _background(network, odds)
    tails, heads = network.edges
    edges = len(tails)
    if len(network.missing.keys):
        blank_tails, blank_heads = network.missing.listed
        once = network.directed | (blank_tails < blank_heads)
        tails, heads = np.append(tails, blank_tails[once]), np.append(heads, blank_heads[once])
    entries = tails, heads, _corrections(tails, heads, edges, *known.factors), known.diagonal
    start = start_vector(seed, network.size)
    values = ritz_values(*entries, *known.factors, network.directed, start)
    scale = math.sqrt((network.size - 1) * (1 + network.directed))
    # A bipartite network's eigenvalues come in opposite pairs.
    return np.array([values[-1]] if network.bipartite else [values[0], values[-1]]) / scale


def _background(network: Network, odds: EdgeOdds) -> _Background:
    classes, table = np.asarray(odds.blocks, np.int64), np.asarray(odds.table, float)
    rule, size = network.missing.rule, network.size
    if network.bipartite or rule:
        # Split the blocks until the pairs between any two are all observed, or all not.
        sides = np.arange(size) < (network.rows or 0)
        groups: list[Any] = [classes, sides, *((rule.tail_group, rule.head_group) if rule else ())]
        keys = np.ravel_multi_index(groups, [group.max() + 1 for group in groups])
        _, members, split = np.unique(keys, return_index=True, return_inverse=True)
        table = table[classes[members, None], classes[members]]
        if network.bipartite:
            table[sides[members, None] == sides[members]] = 0
        if rule:
            table[rule.contains(members[:, None], members)] = 0
        classes = split
    left, right = np.sqrt(odds.sender, dtype=float), np.sqrt(odds.receiver, dtype=float)
    # Where the table holds the odds themselves, a non-edge can be capped as an edge is.
    cap = math.sqrt(size) if (left == 1).all() and (right == 1).all() else _LARGEST_ROOT
    roots = np.where(np.isfinite(table), -np.minimum(np.sqrt(table), cap), 0).astype(
        np.float32, order="C"
    )
    if (
        size <= _MOST_LISTED_NODES
        and left.max() * -float(roots.min()) * right.max() > _CERTAIN_ROOT
    ):
        # Odds that ran away would cancel every digit at their edges, so each is capped by itself.
        roots = left[:, None] * roots[classes[:, None], classes] * right
        roots = roots.clip(-_CERTAIN_ROOT).astype(np.float32, order="C")
        left, right, classes = np.ones(size), np.ones(size), np.arange(size)
    diagonal = -(1 + network.directed) * left * roots[classes, classes] * right
    return _Background(
        network.missing, network.rows, Factors(left, right, classes, roots), diagonal
    )


@kernel
def _corrections(
    tails: Ints, heads: Ints, edges: int, left: Floats, right: Floats, classes: Ints, table: Floats
) -> Floats:
    """What turns a non-edge's residual into an edge's for the first `edges` pairs, or else 0."""
    values, cap = np.zeros(len(tails)), math.sqrt(len(left))
    for pair in range(len(tails)):
        tail, head = np.uint32(tails[pair]), np.uint32(heads[pair])
        root = -left[tail] * table[classes[tail], classes[head]] * right[head]
        values[pair] = root + min(1 / root, cap) if pair < edges and root > 0 else root
    return values
