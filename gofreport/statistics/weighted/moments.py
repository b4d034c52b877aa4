"""Standardised moments of the weights in dyads, triads and four-cycles (Hoff 2021).

Every pair counts, with 0 where it has no tie. The products of the centred weights are multiplied
out, so that only ties are visited.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.core.network import Network
from gofreport.statistics.definition import Setting, Statistic, number
from gofreport.statistics.weighted.paths import closed_paths
from gofreport.statistics.weighted.ranked import by_rank, relative_weights

LEAST_DEVIATION = 1e-4  # as a share of the mean; below it, rounding would swamp a moment


class _Matrix(NamedTuple):
    """The weights in units of their standard deviation over all pairs."""

    unit: float
    mean: float
    tails: Floats  # the nodes' sums
    heads: Floats
    squares: float  # the sum over all entries
    cells: int


def statistics(setting: Setting) -> Iterator[Statistic]:
    network = setting.network
    facts = {"counts": False, "needs_weights": True, "citations": ("hoff2021",)}
    yield number(
        "weighted_reciprocity",
        "Weighted reciprocity",
        "The correlation between the weights in the two directions of a pair.",
        "weighted reciprocity",
        _reciprocity,
        limits=(-1, 1),
        kinds=("directed",),
        **facts,
    )
    around, partners = {
        "undirected": ("among three nodes", "shared partners"),
        "directed": ("of i → k, k → j and i → j", "two-step paths"),
        "bipartite": ("between two rows and two columns", "four-cycles"),
    }[network.kind]
    yield number(
        "weighted_closure",
        "Weighted closure",
        f"The mean product of the standardised weights {around}.",
        "weighted closure",
        _of_four_cycles if network.bipartite else _of_triads,
        **facts,
    )
    yield by_rank(
        name="weight_by_shared_partners",
        title=f"Weight by {partners}",
        meaning=f"The mean absolute weight of ties by their number of {partners}, over that of "
        "all ties.",
        x_label=f"Ties, from the fewest {partners} (%)",
        compute=_by_partners,
        unit=partners.removesuffix("s"),
    )


def _standardised(network: Network) -> _Matrix | None:
    """None where the weights do not vary. A bipartite network's matrix is rows by columns."""
    size, rows = network.size, network.rows
    weights = network.arc_weights if rows is None else network.edge_weights
    if not len(weights):
        return None
    cells = size * (size - 1) if rows is None else rows * (size - rows)
    largest = abs(weights).max()
    weights = weights / largest
    mean = weights.sum() / cells
    deviation = np.sqrt(
        (np.square(weights - mean).sum() + (cells - len(weights)) * mean**2) / cells
    )
    if deviation <= LEAST_DEVIATION * abs(mean):
        return None
    unit, mean = deviation * largest, mean / deviation
    tails, heads = network.out_strengths[:rows] / unit, network.in_strengths[rows:] / unit
    return _Matrix(unit, mean, tails, heads, cells * (1 + mean**2), cells)


def _returned(network: Network) -> float:
    """The sum over arcs of their standardised weight times that of their reverse."""
    matrix = network.derived(_standardised)
    assert matrix
    if not network.directed:
        return matrix.squares
    reverse = network.weights_of(*network.arcs[::-1]) / matrix.unit
    return (network.arc_weights / matrix.unit * reverse).sum()


def _reciprocity(network: Network, _: object) -> Floats:
    """0 for weights that do not vary, here and below: NaN would take it out of the test."""
    if not (matrix := network.derived(_standardised)):
        return np.zeros(1)
    return np.array([network.derived(_returned) / matrix.cells - matrix.mean**2])


def _of_triads(network: Network, _: object) -> Floats:
    if network.size < 3 or not (matrix := network.derived(_standardised)):
        return np.zeros(1)
    unit, mean, sent, received, squares, cells = matrix
    two_ties = (sent * received + sent**2 + received**2).sum() - 2 * squares
    two_ties -= network.derived(_returned)
    paths = network.derived(closed_paths)
    three_ties = paths.products * (paths.unit / unit) ** 3
    return np.array([(three_ties - mean * two_ties) / (cells * (network.size - 2)) + 2 * mean**3])


def _of_four_cycles(network: Network, _: object) -> Floats:
    matrix = network.derived(_standardised)
    if not matrix or min(len(matrix.tails), len(matrix.heads)) < 2:
        return np.zeros(1)
    unit, mean, rows, columns, squares, cells = matrix
    (tails, heads), weights = network.edges, network.edge_weights / unit
    in_rows, in_columns = np.square(rows).sum() - squares, np.square(columns).sum() - squares
    apart = (mean * cells) ** 2 - in_rows - in_columns - squares
    two_ties = 2 * ((len(rows) - 1) * in_rows + (len(columns) - 1) * in_columns + apart)
    three_ties = (
        4 * (weights * (rows[tails] - weights) * (columns[heads - len(rows)] - weights)).sum()
    )
    paths = network.derived(closed_paths)
    total = paths.products * (paths.unit / unit) ** 4 - mean * three_ties + mean**2 * two_ties
    return np.array([total / (cells * (len(rows) - 1) * (len(columns) - 1)) - 3 * mean**4])


def _by_partners(network: Network, _: object) -> Floats:
    paths = network.derived(closed_paths)
    return relative_weights(np.arange(len(paths.ties)), paths.ties, paths.weights)
