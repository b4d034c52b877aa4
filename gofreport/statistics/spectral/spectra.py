"""The spectra of the Laplacian and the normalised Laplacian, with direction ignored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import InputError
from gofreport.core.kernels import kernel
from gofreport.core.network import Network
from gofreport.core.simd import aligned_zeros
from gofreport.statistics.components import components
from gofreport.statistics.definition import LARGE, Setting, Statistic, labelled
from gofreport.statistics.degree_order import by_degree
from gofreport.statistics.spectral.eigenvalues import RESOLUTION, bisect, tridiagonalise
from gofreport.statistics.spectral.lanczos import largest_of_laplacian, start_vector
from gofreport.statistics.spectral.moments import Parts, Probing

EXACT_NODES = 500
MOST_EXACT_NODES = 5000
SMALL_COMPONENT = 100  # solved exactly even in a large network


def statistics(setting: Setting) -> Iterator[Statistic]:
    size = setting.network.size
    probing = probing_for(setting)
    ranks = shown_ranks(size)
    define = partial(
        Statistic,
        topic="spectrum",
        shape="curve",
        x_label="Rank, from the smallest",
        axis=labelled((ranks + 1).tolist()),
        counts=False,
        accuracy=1e-6 if probing else 1e-9,  # moments are found in single precision
        approximation=probing.note if probing else None,
        estimated=probing is not None,
    )
    yield define(
        name="laplacian_spectrum",
        title="Laplacian spectrum",
        meaning="The sorted eigenvalues of the graph Laplacian, each as a share of their sum.",
        y_label="Share of the sum",
        limits=(0, 1),
        compute=partial(_curve, False, probing, size, ranks),
    )
    yield define(
        name="normalised_spectrum",
        title="Normalised spectrum",
        meaning=(
            "The sorted eigenvalues of the normalised Laplacian, in which small values mark "
            "groups with few edges to the rest."
        ),
        y_label="Eigenvalue",
        limits=(0, 2),
        compute=partial(_curve, True, probing, size, ranks),
    )


@dataclass(frozen=True, eq=False)
class SpectralSignature:
    """Arrays between which the Euclidean distance is the spectral distance of two networks."""

    probing: Probing | None
    size: int  # of the observed network
    starts: Ints  # of the runs of ranks that share an entry

    @property
    def approximation(self) -> str | None:
        return self.probing.note if self.probing else None

    def compute(self, network: Network) -> Floats:
        shares = _at_size(self.size, network, False, self.probing)
        lengths = np.diff(self.starts, append=len(shares))
        return np.add.reduceat(shares, self.starts) / np.sqrt(lengths)


def spectral_signature(
    network: Network, rng: np.random.Generator, *, exact_spectrum: bool = False
) -> SpectralSignature:
    """Prepare the spectral distance (Shore and Lubin 2015) for this network and its replicates."""
    setting, size = Setting.drawn(network, rng, exact_spectrum), network.size
    probing = probing_for(setting)
    if size > LARGE:
        return SpectralSignature(probing, size, _spread_ranks(size, 2000, 1000))
    # Distances between close spectra need finer detail than a plot does.
    return SpectralSignature(
        probing and replace(probing, probes=32, moments=192), size, np.arange(size)
    )


def probing_for(setting: Setting) -> Probing | None:
    """How to estimate spectra, unless they are exact. Larger networks average out more noise."""
    size = setting.network.size
    if setting.exact_spectrum and size > MOST_EXACT_NODES:
        raise InputError(
            f"The exact spectrum is limited to {MOST_EXACT_NODES:,} nodes, and this network has "
            f"{size:,}. Leave that option out to have the spectrum estimated."
        )
    if size <= EXACT_NODES or setting.exact_spectrum:
        return None
    return Probing(setting.seed, probes=8 if size > LARGE else 16)


def shown_ranks(size: int) -> Ints:
    return np.arange(size) if size <= EXACT_NODES else _spread_ranks(size, 140, 30)


def _spread_ranks(size: int, even: int, at_each_end: int) -> Ints:
    """Evenly spaced ranks, with more towards the ends, where eigenvalues lie further apart."""
    near = np.geomspace(1, size, at_each_end)
    ranks = np.concatenate([np.linspace(0, size - 1, even), near - 1, size - near])
    return np.unique(ranks.round().astype(np.int64))


def _curve(
    normalised: bool, probing: Probing | None, size: int, ranks: Ints, network: Network, _: object
) -> Floats:
    return _at_size(size, network, normalised, probing)[ranks]


def _at_size(size: int, network: Network, normalised: bool, probing: Probing | None) -> Floats:
    """A network of another size gives the same quantiles, and shares on the same scale."""
    values = _spectrum(network, normalised, probing)
    if network.size == size:
        return values
    ranks = np.linspace(0, network.size - 1, size).round().astype(np.int64)
    return values[ranks] * (1 if normalised else network.size / size)


def _spectrum(network: Network, normalised: bool, probing: Probing | None) -> Floats:
    """All eigenvalues in rising order. The Laplacian's are over their sum, unless that is 0."""
    indptr, indices = network.undirected
    order, bounds = network.derived(components)
    limit = SMALL_COMPONENT if probing else EXACT_NODES
    values = _solve_small(indptr, indices, order, bounds, limit, normalised)
    if len(values) < network.size:
        if probing:
            parts = [_estimate(network, normalised, probing)]
        else:
            large = (nodes for nodes in np.split(order, bounds[1:-1]) if len(nodes) > limit)
            parts = [_solve_large(indptr, indices, nodes, normalised) for nodes in large]
        values = np.concatenate([values, *parts])
    values.sort()
    return values if normalised else values / max(len(indices), 1)


def _estimate(network: Network, normalised: bool, probing: Probing) -> Floats:
    parts = network.derived(_large_parts)
    if normalised:
        values = probing.normalised(network, parts)
    else:
        start = start_vector(probing.seed, network.size)
        largest = largest_of_laplacian(*network.derived(by_degree), parts.nodes, start)
        values = np.sort(probing.laplacian(network, parts)).clip(0, largest)
        values[-1] = largest
    values[: parts.components] = 0
    return values


def _large_parts(network: Network) -> Parts:
    return Parts(*_label_large(*network.derived(components), network.derived(by_degree)[2]))


@kernel
def _label_large(members: Ints, bounds: Ints, order: Ints) -> tuple[Ints, Ints, int]:
    of_node, count = np.full(len(order), -1, np.int32), 0
    for component in range(len(bounds) - 1):
        if bounds[component + 1] - bounds[component] > SMALL_COMPONENT:
            for place in range(bounds[component], bounds[component + 1]):
                of_node[members[place]] = count
            count += 1
    nodes, labels, found = np.empty(len(order), np.int32), np.empty(len(order), np.int32), 0
    for rank in range(len(order)):
        nodes[found], labels[rank] = rank, of_node[order[rank]]
        found += labels[rank] >= 0
    return nodes[:found], labels, count


def _solve_large(indptr: Ints, indices: Ints, nodes: Ints, normalised: bool) -> Floats:
    size = len(indptr) - 1
    adjacency = scipy.sparse.csr_array((np.ones(len(indices)), indices, indptr), shape=(size, size))
    matrix = scipy.sparse.csgraph.laplacian(adjacency[nodes][:, nodes], normed=normalised).toarray()
    return np.abs(np.round(np.linalg.eigvalsh(matrix) / RESOLUTION)) * RESOLUTION


@kernel
def _solve_small(
    indptr: Ints, indices: Ints, order: Ints, bounds: Ints, limit: int, normalised: bool
) -> Floats:
    """The eigenvalues of every component with at most `limit` nodes."""
    values, found = np.zeros(len(order)), 0
    places, scales = np.empty(len(order), np.int64), np.ones(len(order))
    for component in range(len(bounds) - 1):
        nodes = order[bounds[component] : bounds[component + 1]]
        size = len(nodes)
        if size > limit:
            continue
        if size > 1:
            height = (size + 7) & -8
            matrix = aligned_zeros(height * height, np.float64)
            for place in range(size):
                node = nodes[place]
                places[node] = (place & -8) * height + (place & 7)
                if normalised:
                    scales[node] = 1 / np.sqrt(indptr[node + 1] - indptr[node])
            for place in range(size):
                node = nodes[place]
                start, end = indptr[node], indptr[node + 1]
                matrix[places[node] + 8 * place] = 1 if normalised else end - start
                for entry in range(start, end):
                    other = indices[entry]
                    matrix[places[other] + 8 * place] = -scales[node] * scales[other]
            diagonal, squares = tridiagonalise(matrix, size, height)
            solved = bisect(diagonal, squares)
            for place in range(size):
                values[found + place] = solved[place]
        found += size
    return values[:found]
