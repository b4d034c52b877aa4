"""Find the nodes of a replicate or of a table of probabilities in the observed network."""

import numpy as np

from gofreport.core.arrays import Ints
from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.readers.cells import visible
from gofreport.readers.matrix import Matrix
from gofreport.readers.raw_graph import Hints, RawGraph, positions, some
from gofreport.readers.sides import split_sides

_STRANGERS = "The network has no nodes named {}. Use its names, as `gofreport inspect` reads them."


def _indexes(network: Network) -> tuple[dict[str, int], ...]:
    """Node numbers by name: of all nodes, of the first side and of the second."""
    rows = network.size if network.rows is None else network.rows
    sides = []
    for nodes in (range(rows), range(rows, network.size)):
        # Tables lose the spaces around a name, and store its accents in one way.
        loose = {visible(network.names[i]): i for i in nodes}
        sides.append(loose | {network.names[i]: i for i in nodes})
    return sides[0] | sides[1], *sides


def hints_for(network: Network) -> Hints:
    size, rows = network.size, network.rows
    shapes = [(size, size)] + ([] if rows is None else [(rows, size - rows), (size - rows, rows)])
    return Hints(known=network.derived(_indexes)[0], shapes=shapes)


def stated_order(network: Network) -> Ints:
    if network.node_set.stated_order is None:
        raise InputError(
            "Its nodes have no names, and the network's edge list states no order to match them "
            "by. Label them, or give the order in a node table (--nodes)."
        )
    return network.node_set.stated_order


def is_one_side_by_the_other(matrix: Matrix, network: Network, any_size: bool = False) -> bool:
    """Rather than all nodes by all nodes. Unless `any_size`, one of another size is refused."""
    shape, size, rows = matrix.values.shape, network.size, network.rows
    if shape in hints_for(network).shapes:
        return bool(shape != (size, size))
    if any_size:
        values = matrix.values
        return network.bipartite and (shape[0] != shape[1] or bool((values != values.T).sum()))
    wanted = f"{size:,} × {size:,}" if rows is None else f"{rows:,} × {size - rows:,}"
    labels = dict.fromkeys([*(matrix.row_names or ()), *(matrix.column_names or ())])
    odd = sorted(labels.keys() ^ set(network.names)) if labels else []
    raise InputError(
        f"The matrix is {shape[0]:,} × {shape[1]:,}, but the network needs {wanted}. "
        + (f"Only one of them has {some(odd)}." if odd else "Give a row and column for each node.")
    )


def align(raw: RawGraph, network: Network) -> Ints:
    """Renumber the raw's nodes as the network numbers them, and return their new numbers."""
    if raw.is_row is not None and not network.bipartite:
        raise InputError(
            "It has two sets of nodes, but the network is not bipartite. Give both the same kind: "
            "a matrix needs the same names on its rows and its columns."
        )
    numbers = _by_name(raw, network) if raw.named else _by_order(raw, network)
    counts = np.bincount(numbers, minlength=network.size)
    if (counts > 1).any():
        twice = some(network.names[i] for i in np.flatnonzero(counts > 1))
        raise InputError(f"Nodes are listed twice: {twice}. List each node once.")
    if raw.node_order and not counts.all():
        lacking = some(network.names[i] for i in np.flatnonzero(counts == 0))
        raise InputError(f"It lacks the nodes {lacking}. Include every node, even without edges.")
    raw.renumber(numbers)
    raw.names = network.names
    return numbers


def by_name(drawn: Network, network: Network) -> Network:
    """The edges of `drawn` between the nodes that `network` has too, on the nodes of `network`."""
    if drawn.names is network.names or (drawn.rows, drawn.names) == (network.rows, network.names):
        return drawn
    indexes = network.derived(_indexes)[1:]
    nodes = zip(drawn.sides.tolist(), drawn.names, strict=True)
    numbers = np.array([indexes[side].get(name, -1) for side, name in nodes], np.int64)
    ends = numbers[np.array(drawn.edges)]
    shared = (ends >= 0).all(axis=0)
    tails, heads = ends[:, shared]
    return network.with_edges(tails, heads, drawn.edge_weights[shared] if drawn.weighted else None)


def _by_order(raw: RawGraph, network: Network) -> Ints:
    order = stated_order(network)
    if len(raw.names) != network.size:
        raise InputError(
            f"It has {len(raw.names):,} nodes, but the network has {network.size:,}. "
            "Include every node, even without edges."
        )
    if raw.is_row is None or network.rows is None:
        return order
    is_row = raw.is_row if raw.is_row.sum() == network.rows else ~raw.is_row
    if is_row.sum() != network.rows:
        raise InputError("Its sides are not the sizes of the network's. Give it the same nodes.")
    numbers = np.empty(network.size, np.int64)
    numbers[is_row], numbers[~is_row] = order[order < network.rows], order[order >= network.rows]
    return numbers


def _by_name(raw: RawGraph, network: Network) -> Ints:
    everyone, first, second = network.derived(_indexes)
    if len(everyone) == len(first) + len(second):
        return positions(raw.names, everyone, _STRANGERS)
    if raw.is_row is None:
        if raw.node_order:
            raise InputError(
                "The network's two sides share names, so these names do not tell its nodes apart. "
                "Give a matrix of one side by the other, or a list with a column for each side."
            )
        split_sides(raw)
    assert raw.is_row is not None
    numbers = np.empty(len(raw.names), np.int64)
    for side, index in ((raw.is_row, first), (~raw.is_row, second)):
        numbers[side] = positions(
            [raw.names[i] for i in np.flatnonzero(side).tolist()], index, _STRANGERS
        )
    return numbers
