"""How far predictions shrink towards a simpler model, as the data themselves say."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln

from gofreport.core.arrays import Floats, Ints, cached
from gofreport.core.network import Network
from gofreport.core.pairs import Deal
from gofreport.models.abilities import Predictor
from gofreport.models.families.family import bernoulli_log_likelihood, smoothed_density

# Choices are made on grids, so that rounding noise cannot move them.
SHAPES = 2.0 ** np.arange(-2, 13, 0.5)
WEIGHTS = np.linspace(0, 0.98, 50)
DOUBT = 0.7  # nats; the least weight that comes this close to the best is taken
PARTS = 5  # of the pairs, one of which is hidden to find a weight
NON_EDGES_AN_EDGE, FEWEST_NON_EDGES, MOST_NON_EDGES = 10, 1000, 100_000


def shape_log_likelihoods(counts: Floats, means: Floats) -> Floats:
    """For each of `SHAPES`: of Poisson counts whose means have gamma factors with mean 1."""
    (distinct, times), shapes = np.unique(counts, return_counts=True), SHAPES[:, None]
    logs = np.log1p(means / shapes)
    gammas = (gammaln(shapes + distinct) - gammaln(shapes)) @ times
    return gammas - counts.sum() * np.log(SHAPES) - logs @ counts - SHAPES * logs.sum(axis=1)


def prior_edges(edges: Floats, expected: Floats, pairs: Floats) -> float:
    """How many edges the prior is worth that best explains these counts' overdispersion."""
    # Binomial counts tell as much as Poisson counts whose mean is their variance.
    variances = expected * (1 - expected / np.maximum(pairs, 1e-9))
    surplus = (edges - expected) * (1 if 2 * expected.sum() <= pairs.sum() else -1)
    return SHAPES[shape_log_likelihoods((variances + surplus).clip(0), variances).argmax()]


def block_prior(network: Network, edges: Floats, pairs: Floats) -> float:
    """The same for the counts between blocks, about the density."""
    edges, pairs = network.counted_once(edges), network.counted_once(pairs)
    edges, pairs = edges[pairs > 0], pairs[pairs > 0]
    return prior_edges(edges, smoothed_density(network) * pairs, pairs) if len(pairs) > 1 else 0.5


def regression_share(network: Network, parameters: int, log_likelihood: float) -> float:
    """James and Stein's share of the way to the density, and at least a quarter edge a term."""
    edges, pairs = network.edge_count, network.pair_count
    gain = log_likelihood - bernoulli_log_likelihood(
        np.array(edges), pairs, np.array(smoothed_density(network))
    )
    least = parameters / (4 * min(edges, pairs - edges) + parameters + 1)
    return max(least, min(1, (parameters - 1) / max(2 * gain, 1e-9)))


@dataclass(frozen=True, eq=False)
class Blend:
    """Mixes a model that searches for structure with a plain one, by how well each predicts.

    What a search finds looks real on the pairs that it searched. So both are fitted again with
    some pairs hidden, and the weight that suits those is used. That waits for the first call.
    """

    network: Network
    searched: Predictor
    search: Callable[[Network, Generator], Predictor]
    plain: Callable[[Network], Predictor]
    seed: int

    def __call__(self, tails: Ints, heads: Ints) -> Floats:
        weight, plain = self._learnt
        return weight * self.searched(tails, heads) + (1 - weight) * plain(tails, heads)

    @cached
    def _learnt(self) -> tuple[float, Predictor]:
        network, rng = self.network, np.random.default_rng(self.seed)
        hidden = Deal.latin(rng.permutation(network.size), PARTS).pairs(0)
        training = network.hide(hidden)
        edges = np.array(network.edges)[:, hidden.contains(*network.edges)]
        wanted = np.clip(NON_EDGES_AN_EDGE * edges.shape[1], FEWEST_NON_EDGES, MOST_NON_EDGES)
        first = rng.integers(network.rows or network.size, size=PARTS * wanted)
        others = np.array([first, rng.integers(network.rows or 0, network.size, len(first))])
        others = others[:, hidden.contains(*others)]
        others = others[:, network.is_observed(*others) & ~network.has_edges(*others)]
        hidden_non_edges = network.pair_count - training.pair_count - edges.shape[1]

        tails, heads = np.hstack([edges, others])
        plain = self.plain(training)(tails, heads)
        gaps = self.search(training, rng)(tails, heads) - plain
        count, stands_for = edges.shape[1], hidden_non_edges / max(others.shape[1], 1)

        def worth(weight: float) -> float:
            mixed = plain + weight * gaps
            return np.log(mixed[:count]).sum() + stands_for * np.log1p(-mixed[count:]).sum()

        worths = np.array([worth(weight) for weight in WEIGHTS])
        return WEIGHTS[(worths > worths.max() - DOUBT).argmax()], self.plain(network)
