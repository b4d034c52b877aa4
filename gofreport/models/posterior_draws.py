"""Arrays of posterior draws, of networks or of probabilities, as PyMC and Stan give them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints, Pairs, mid_ranks
from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_REPLICATES, check_limit
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds, IndependentSampler
from gofreport.core.pairs import pair_keys
from gofreport.models.abilities import Predictor
from gofreport.models.matching import FEWEST_LOOKS
from gofreport.models.protocol import Fit
from gofreport.models.supplied import fit_of_probabilities, fit_of_replicates
from gofreport.readers import as_probabilities, hints_for, stated_order, untracked

DRAW_AXES = "chain", "draw", "sample"  # as ArviZ names them
CLEARLY = 5  # standard errors by which the unusual order of pairs must fit better


def is_array(obj: Any) -> bool:
    """Of numbers, with two axes or more. A frame's labels make it something else."""
    return (
        hasattr(obj, "__array__")
        and len(getattr(obj, "shape", ())) > 1
        and not hasattr(obj, "columns")
    )


def fit_of_array(array: Any, network: Network, rng: Generator, labelled: bool | None = None) -> Fit:
    """A matrix of probabilities, or draws: any axes of chains and draws, then nodes or pairs."""
    draws = _draws(array, network)
    if draws is None:
        return fit_of_probabilities(array, network)
    check_limit(len(draws), MAX_REPLICATES, "draws", "Thin them.")
    of_pairs, of_nodes = draws.ndim == 2, draws.shape[-2:] in hints_for(network).shapes
    weighted = network.weighted and _are_weights(draws, network)
    plain = network.reading.treatment.min_weight is None and not weighted
    chances = plain and _are_probabilities(draws)
    if of_pairs:
        return _fit_of_vectors(draws, network, rng, chances, weighted, labelled is not False)
    if not (chances and of_nodes):
        return fit_of_replicates(list(draws), network, rng, labelled)
    networks, total = [], np.zeros((network.size, network.size))
    for draw in draws:
        matrix = as_probabilities(draw, network)
        networks.append(IndependentSampler(network, EdgeOdds.of_matrix(matrix))(rng))
        total += matrix
    mean = total / len(draws)
    return _fit(
        networks, network, rng, labelled is not False, lambda tails, heads: mean[tails, heads]
    )


def array_has_weights(array: Any, network: Network) -> bool:
    draws = _draws(array, network)
    return draws is not None and _are_weights(draws, network)


def _draws(array: Any, network: Network) -> Floats | None:
    """With one axis of draws. None for a single matrix."""
    if named := [each for each in getattr(array, "dims", ()) if each in DRAW_AXES]:
        array = array.transpose(*named, ...)
    shape = tuple(array.shape)
    of_nodes = shape[-2:] in hints_for(network).shapes
    of_pairs = not of_nodes and shape[-1] in _lengths(network) and shape[-1] != shape[-2]
    if len(shape) == 2 and not of_pairs:
        return None
    return np.asanyarray(untracked(array)).reshape(-1, *shape[-1 if of_pairs else -2 :])


def _are_weights(draws: Floats, network: Network) -> bool:
    """Fractions are weights if the network's are too, and the draws are about as dense as it is."""
    first = np.nan_to_num(np.asarray(draws[:FEWEST_LOOKS], float))
    if network.reading.treatment.weighted or ((first < 0) | (first > 1)).any():
        return True
    is_like = (abs(network.edge_weights) <= 1).all() and (network.edge_weights != 1).any()
    # Every pair has a probability, in one cell at least.
    cells = 1 + (first.ndim == 3 and first.shape[1] == network.size and not network.directed)
    is_sparse = np.count_nonzero(first[0]) < cells * network.pair_count
    is_complete = network.edge_count == network.pair_count
    return bool(is_like and (first % 1).any() and (is_sparse or is_complete))


def _are_probabilities(draws: Floats) -> bool:
    """Rather than ties or weights."""
    if draws.dtype.kind != "f":
        return False
    return any(((each > 0) & (each < 1)).any() for each in draws) and not np.nanmax(draws) > 1


def _lengths(network: Network) -> set[int]:
    return {network.pair_count + network.missing_count} | (
        {network.size**2} if network.rows is None else set()
    )


def _orders(network: Network, length: int) -> dict[str, Pairs]:
    """The pairs that a vector's entries may stand for, with the usual order first."""
    order, size = stated_order(network), network.size
    if network.rows is not None:
        rows, columns = order[order < network.rows], order[order >= network.rows]
        by_row, by_column = np.meshgrid(rows, columns, indexing="ij"), np.meshgrid(rows, columns)
        return {
            "row by row": (by_row[0].ravel(), by_row[1].ravel()),
            "column by column": (by_column[0].ravel(), by_column[1].ravel()),
        }
    if length == size**2 or network.directed:
        first, second = np.nonzero(~np.eye(size, dtype=bool) | (length == size**2))
        return {
            "row by row": (order[first], order[second]),
            "column by column": (order[second], order[first]),
        }
    upper, lower = np.triu_indices(size, 1), np.tril_indices(size, -1)
    return {
        "along the rows of the upper triangle": (order[upper[0]], order[upper[1]]),
        "along the rows of the lower triangle": (order[lower[0]], order[lower[1]]),
    }


def _fit_of_vectors(
    draws: Floats, network: Network, rng: Generator, chances: bool, weighted: bool, labelled: bool
) -> Fit:
    mean = draws.mean(axis=0, dtype=np.float64)
    orders = _orders(network, len(mean))
    seen = network if weighted else network.ties
    usual, other = (seen.weights_of(*pairs) for pairs in orders.values())
    expected = mean
    if weighted:  # so that a few heavy pairs do not decide
        usual, other, expected = map(mid_ranks, (usual, other, np.nan_to_num(mean)))
    gains = np.nan_to_num(expected - np.nanmean(expected)) * (other - usual)
    how, (tails, heads) = list(orders.items())[int(gains.sum() > CLEARLY * np.linalg.norm(gains))]
    once = network.directed or len(mean) < network.size**2 or tails < heads
    used = np.flatnonzero(network.is_observed(tails, heads) & once)
    tails, heads = tails[used], heads[used]
    if not network.directed:
        tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
    networks = []
    for index, draw in enumerate(draws):
        values = draw[used]
        if weighted:
            networks.append(_weighted(network, tails, heads, values.astype(float), index))
            continue
        if not ((values >= 0) & (values <= 1)).all():
            raise InputError(
                f"Draw {index + 1} has values outside [0, 1]. Give draws of ties, as 0 or 1, or of "
                "their probabilities."
            )
        linked = rng.random(len(values)) < values
        networks.append(network.with_edges(tails[linked], heads[linked]))
    keys = pair_keys(tails, heads)
    order = np.argsort(keys)
    keys, means = keys[order], mean[used][order]

    def probabilities(tails: Ints, heads: Ints) -> Floats:
        if not network.directed:
            tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
        return means.take(np.searchsorted(keys, pair_keys(tails, heads)), mode="clip")

    fit = _fit(networks, network, rng, labelled, probabilities if chances else None)
    return fit.with_details(notes=(*fit.details.notes, f"Each draw's pairs were read {how}."))


def _weighted(network: Network, tails: Ints, heads: Ints, weights: Floats, index: int) -> Network:
    if not np.isfinite(weights).all():
        raise InputError(f"Draw {index + 1} has weights that are not finite. Draw every pair.")
    least = network.reading.treatment.min_weight
    return network.with_edges(tails, heads, weights * (least is None or weights >= least))


def _fit(
    networks: Sequence[Network],
    network: Network,
    rng: Generator,
    labelled: bool,
    mean: Predictor | None,
) -> Fit:
    fit = fit_of_replicates(networks, network, rng, labelled)
    if mean is None or not labelled:
        return fit
    description = f"supplied set of {len(networks):,} draws of edge probabilities"
    note = "One replicate was simulated from each draw, and the draws' mean was scored."
    return replace(fit, description=description, probabilities=mean).with_details(notes=(note,))
