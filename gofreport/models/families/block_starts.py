"""First guesses at the blocks, from the leading singular vectors and from the degrees."""

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.kernels import RandomState, below, kernel, random_state, uniform
from gofreport.core.network import Network
from gofreport.core.simd import LANES, add_to, splat, store, summed_rows, vector_rows

POWER_ROUNDS = 5
LLOYD_ROUNDS = 12
SETTLED = 1e-3  # a round that lessens the spread by less than this share is the last
JITTER = 1e-4  # breaks a network's symmetries, which rounding noise would otherwise break


class BlockStarts:
    def __init__(self, network: Network, most_blocks: int, rng: Generator) -> None:
        self.network, self.state = network, random_state(rng)
        # A bipartite network has each singular value twice.
        self.vectors_a_block = 2 if network.bipartite else 1
        self.left, self.right = _singular_vectors(network, self.vectors_a_block * most_blocks, rng)

    def guesses(self, count: int, degree_corrected: bool) -> list[Ints]:
        """Distinct labellings with `count` blocks on each side."""
        kept = count * self.vectors_a_block
        points = self.left[:, :kept]
        if self.network.directed:
            points = np.hstack([points, self.right[:, :kept]])
        directions = points / (np.sqrt(np.square(points).sum(axis=1, keepdims=True)) + 1e-12)
        views = [directions, directions, points]
        if not degree_corrected:
            views.append(
                np.sqrt(np.column_stack([self.network.out_strengths, self.network.in_strengths]))
            )
        labellings = (self._cluster(view, count) for view in views)
        return list({labels.tobytes(): labels for labels in labellings}.values())

    def overcomplete(self, count: int) -> Ints:
        """One labelling with many blocks, in which a bipartite network's sides share labels."""
        points = np.hstack([self.left, self.right]) if self.network.directed else self.left
        if self.network.bipartite:  # puts a column where its rows are
            is_row = self.network.sides[:, None] == 0
            points = np.where(
                is_row, points, self.network.adjacency(True) @ points + JITTER * points
            )
        directions = points / np.linalg.norm(points, axis=1, keepdims=True)
        return _k_means(self.state, directions, count)

    def _cluster(self, points: Floats, count: int) -> Ints:
        rows = self.network.rows
        sides = [points[:rows], points[rows:]] if rows else [points]
        return np.concatenate([_k_means(self.state, side, count) for side in sides])


def _singular_vectors(network: Network, count: int, rng: Generator) -> tuple[Floats, Floats]:
    """By subspace iteration, with degrees regularised as by Qin and Rohe (2013)."""
    regulariser = network.arc_weights.sum() / network.size + 1e-9
    tails, heads = network.arcs
    sent, received = network.out_strengths + regulariser, network.in_strengths + regulariser
    scale = sent[tails] * received[heads]
    entries = network.arc_weights * scale**-0.5 * (1 + JITTER * rng.standard_normal(len(scale)))
    kept = min(count + 4, network.size)
    basis, product, image = vector_rows(3, network.size, kept)
    basis[:, :kept] = rng.standard_normal((network.size, kept))
    for _ in range(POWER_ROUNDS):
        for _ in range(3):
            product.fill(0)
            _there_and_back(network.indptr, heads, entries, basis, image, product)
            basis, product = product, basis
        basis[:, :kept] = np.linalg.qr(basis[:, :kept])[0]
    _there_and_back(network.indptr, heads, entries, basis, image, product)
    left, values, rotation = np.linalg.svd(image[:, :kept], full_matrices=False)
    vectors = np.array([left, basis[:, :kept] @ rotation.T]) * values
    noise = JITTER * rng.standard_normal(vectors.shape) / network.size
    left, right = vectors * np.sign((vectors * noise).sum(axis=(0, 1))) + noise
    return left, right


@kernel(_nrt=False)
def _there_and_back(
    indptr: Ints, indices: Ints, entries: Floats, basis: Floats, image: Floats, product: Floats
) -> None:
    """For a sparse matrix A, sets `image` to `A @ basis`, and adds `A.T @ image` to `product`."""
    size, width = basis.shape
    for node in range(size):
        for lane in range(0, width, LANES):
            row = summed_rows(basis, lane, indices, entries, indptr[node], indptr[node + 1])
            store(image, node * width + lane, row)
            for entry in range(indptr[node], indptr[node + 1]):
                add_to(
                    product, np.int64(indices[entry]) * width + lane, splat(entries[entry]) * row
                )


def _k_means(state: RandomState, points: Floats, count: int) -> Ints:
    """Lloyd's rounds from k-means++ centres. scipy's takes longer than a whole small fit.

    Labels are numbered as they first appear, so that equal groupings have equal labels.
    """
    size, axes = points.shape
    labels, numbers = np.zeros(size, np.int64), np.zeros(count, np.int64)
    centres, sums = np.zeros((2, count, axes))
    _lloyd(state, np.ascontiguousarray(points), labels, np.empty(size), centres, sums, numbers)
    return labels


@kernel(_nrt=False)
def _lloyd(
    state: RandomState,
    points: Floats,
    labels: Ints,
    distances: Floats,
    centres: Floats,
    sums: Floats,
    numbers: Ints,
) -> None:
    (size, axes), count = points.shape, len(centres)
    chosen, last = below(state, size), -1.0
    for step in range(count + LLOYD_ROUNDS):
        seeding, spread = step < count, 0.0
        for axis in range(axes if seeding else 0):
            centres[step, axis] = points[chosen, axis]
        for point in range(size):
            least, label = distances[point] if seeding and step else np.inf, labels[point]
            for centre in range(step if seeding else 0, min(step + 1, count)):
                distance = 0.0
                for axis in range(axes):
                    distance += (points[point, axis] - centres[centre, axis]) ** 2
                label, least = centre if distance < least else label, min(distance, least)
            distances[point], labels[point] = least, label
            spread += least
        if not seeding and spread >= last * (1 - SETTLED):
            break
        left, chosen, last = uniform(state) * spread, 0, spread
        while seeding and chosen < size - 1 and left >= distances[chosen]:
            left -= distances[chosen]
            chosen += 1
        if step >= count - 1:
            for point in range(size):
                numbers[labels[point]] += 1
                for axis in range(axes):
                    sums[labels[point], axis] += points[point, axis]
            for centre in range(count):
                for axis in range(axes if numbers[centre] else 0):
                    centres[centre, axis], sums[centre, axis] = (
                        sums[centre, axis] / numbers[centre],
                        0,
                    )
                numbers[centre] = 0
    seen = 0
    for point in range(size):
        if not numbers[labels[point]]:
            numbers[labels[point]] = seen = seen + 1
        labels[point] = numbers[labels[point]] - 1
