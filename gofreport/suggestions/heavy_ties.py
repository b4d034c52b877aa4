"""A weighted network as a binary one: the ties that are heavy for their pair.

Whatever raises a pair's mean weight makes a heavy tie likelier, so the search for terms applies
as it is. No weight counts more than once, so neither overdispersion nor an outlier can mislead it.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.network import Network
from gofreport.core.weight_law import WeightLaw
from gofreport.core.weight_laws import Counts
from gofreport.simulation.replicates import Replicates
from gofreport.suggestions import degrees
from gofreport.suggestions.regression import added, levelled
from gofreport.suggestions.sample import Sample
from gofreport.suggestions.term import Setting

OF_PAIRS, OF_TIES = 0.4, 0.6  # the most that are heavy


@dataclass(frozen=True)
class HeavyTies:
    """Those in the top of their own forecast distribution or, with no law, above one weight."""

    law: WeightLaw | None
    least: float = -np.inf

    @classmethod
    def of(cls, network: Network, law: WeightLaw | None) -> "HeavyTies":
        if law or not network.edge_count:
            return cls(law)
        values, counts = np.unique(network.edge_weights, return_counts=True)
        wanted = min(OF_PAIRS * network.pair_count, OF_TIES * network.edge_count)
        return cls(None, values[abs(counts[::-1].cumsum()[::-1] - wanted).argmin()])

    def probabilities(self, tails: Ints, heads: Ints) -> Floats:
        assert self.law
        # Where one mean sets both a tie and its count, the rarer ties tell nearly all.
        share = 1 if isinstance(self.law, Counts) else OF_TIES
        return np.minimum(share * self.law.probabilities(tails, heads), OF_PAIRS)

    def __call__(self, network: Network, rng: Generator) -> Network:
        (tails, heads), weights = network.edges, network.edge_weights
        heavy = weights >= self.least
        if self.law:
            below, upto = self.law.shares(tails, heads, weights)
            places = below + rng.random(len(weights)) * (upto - below)
            heavy = places >= 1 - self.probabilities(tails, heads)
        return network.with_edges(tails[heavy], heads[heavy])

    def in_each(self, replicates: Replicates) -> Replicates:
        return replace(replicates, get=lambda i, rng: self(replicates.get(i, rng), rng))

    def recalibrated(self, sample: Sample, setting: Setting) -> Sample:
        """A wrong law turns right means into wrong chances. No term is credited for that."""
        if self.law:
            logs = np.log(self.law.means(sample.tails, sample.heads).clip(1e-9))
            columns = logs, np.square(logs - logs.mean()), sample.log_odds
            earlier = tuple((x - x.mean()) / x.std() for x in columns if x.std() > 1e-6)
            sample = levelled(replace(sample, earlier=earlier))
        if setting.has_degrees:  # a strength may be one large weight, or many small ones
            sample = added(sample, degrees.fit_effects(sample))
        return sample
