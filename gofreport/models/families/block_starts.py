"""First guesses at the blocks, from the leading singular vectors and from the degrees."""

import numpy as np
from numpy.random import Generator
from scipy import sparse

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import RandomState, below, kernel, random_state, uniform
from gofreport.core.network import Network

POWER_ROUNDS = 5
LLOYD_ROUNDS = 12
JITTER = 1e-4  # breaks a network's symmetries, which rounding noise would otherwise break


class BlockStarts:
    def __init__(self, network: Network, most_blocks: int, rng: Generator) -> None:
        self.network, self.rng = network, rng
        # A bipartite network has each singular value twice.
        self.vectors_a_block = 2 if network.bipartite else 1
        self.left, self.right = _singular_vectors(network, self.vectors_a_block * most_blocks, rng)

    def guesses(self, count: int, degree_corrected: bool) -> list[Ints]:
        """Labellings with `count` blocks on each side."""
        kept = count * self.vectors_a_block
        points = self.left[:, :kept]
        if self.network.directed:
            points = np.hstack([points, self.right[:, :kept]])
        directions = points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12)
        views = [directions, directions, points]
        if not degree_corrected:
            views.append(
                np.sqrt(np.column_stack([self.network.out_strengths, self.network.in_strengths]))
            )
        return [self._cluster(view, count) for view in views]

    def overcomplete(self, count: int) -> Ints:
        """One labelling with many blocks, in which a bipartite network's sides share labels."""
        points = np.hstack([self.left, self.right]) if self.network.directed else self.left
        if self.network.bipartite:  # puts a column where its rows are
            is_row = self.network.sides[:, None] == 0
            points = np.where(
                is_row, points, self.network.adjacency(True) @ points + JITTER * points
            )
        directions = points / np.linalg.norm(points, axis=1, keepdims=True)
        return _k_means(random_state(self.rng), directions, count)

    def _cluster(self, points: Floats, count: int) -> Ints:
        sides = np.split(points, [self.network.rows]) if self.network.rows else [points]
        state = random_state(self.rng)
        return np.concatenate([_k_means(state, np.array(side, order="C"), count) for side in sides])


def _singular_vectors(network: Network, count: int, rng: Generator) -> tuple[Floats, Floats]:
    """By subspace iteration, with degrees regularised as by Qin and Rohe (2013)."""
    regulariser = network.arc_weights.sum() / network.size + 1e-9
    tails, heads = network.arcs
    sent, received = network.out_strengths + regulariser, network.in_strengths + regulariser
    scale = sent[tails] * received[heads]
    entries = network.arc_weights * scale**-0.5 * (1 + JITTER * rng.standard_normal(len(scale)))
    matrix = sparse.csr_array((entries, heads, network.indptr), (network.size, network.size))
    turned = matrix.T
    basis = rng.standard_normal((network.size, min(count + 4, network.size)))
    for _ in range(POWER_ROUNDS):
        for _ in range(3):
            basis = turned @ (matrix @ basis)
        basis = np.linalg.qr(basis)[0]
    left, values, rotation = np.linalg.svd(matrix @ basis, full_matrices=False)
    vectors = np.array([left, basis @ rotation.T]) * values
    noise = JITTER * rng.standard_normal(vectors.shape) / network.size
    left, right = vectors * np.sign((vectors * noise).sum(axis=(0, 1))) + noise
    return left, right


@kernel
def _assign(points: Floats, centres: Floats, first: int, labels: Ints, distances: Floats) -> float:
    """To the nearest centre, where those before `first` have been tried already."""
    total = 0.0
    for point in range(len(points)):
        distances[point] = distances[point] if first else np.inf
        for centre in range(first, len(centres)):
            distance = 0.0
            for axis in range(points.shape[1]):
                distance += (points[point, axis] - centres[centre, axis]) ** 2
            if distance < distances[point]:
                distances[point], labels[point] = distance, centre
        total += distances[point]
    return total


@kernel
def _k_means(state: RandomState, points: Floats, count: int) -> Ints:
    """Lloyd's rounds from k-means++ centres. scipy's takes longer than a whole small fit."""
    size, axes = points.shape
    centres, labels, distances = np.zeros((count, axes)), np.zeros(size, np.int64), np.empty(size)
    chosen = below(state, size)
    for centre in range(count):
        for axis in range(axes):
            centres[centre, axis] = points[chosen, axis]
        left = uniform(state) * _assign(points, centres[: centre + 1], centre, labels, distances)
        chosen = 0
        while chosen < size - 1 and left >= distances[chosen]:
            left -= distances[chosen]
            chosen += 1
    for _ in range(LLOYD_ROUNDS):
        members = np.zeros(count)
        for point in range(size):
            centre = labels[point]
            members[centre] += 1
            for axis in range(axes):
                centres[centre, axis] += (points[point, axis] - centres[centre, axis]) / members[
                    centre
                ]
        _assign(points, centres, 0, labels, distances)
    return labels
