"""An average of laws of weights, in which each pair follows one of them, taken at random."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints, cached
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.core.pairs import keys_as
from gofreport.core.weight_law import WeightLaw


@dataclass(frozen=True, eq=False)
class MixedLaw:
    """The laws are all of counts, or all of amounts, on `size` nodes."""

    laws: Sequence[WeightLaw]
    proportions: Floats
    size: int
    name: str = "mixture"

    @property
    def counts(self) -> bool:
        return self.laws[0].counts

    @cached
    def margins(self) -> EdgeOdds:
        numbers = np.arange(self.size)
        return EdgeOdds.of_matrix(self.probabilities(numbers[:, None], numbers))

    def probabilities(self, tails: Ints, heads: Ints) -> Floats:
        return self._mean(law.probabilities(tails, heads) for law in self.laws).clip(0, 1)

    def means(self, tails: Ints, heads: Ints) -> Floats:
        return self._mean(law.means(tails, heads) for law in self.laws)

    def variances(self, tails: Ints, heads: Ints) -> Floats:
        means = self.means(tails, heads)
        return self._mean(
            law.variances(tails, heads) + (law.means(tails, heads) - means) ** 2
            for law in self.laws
        )

    def log_probabilities(self, tails: Ints, heads: Ints, weights: Floats) -> Floats:
        logs = (
            np.log(proportion) + law.log_probabilities(tails, heads, weights)
            for proportion, law in zip(self.proportions, self.laws, strict=True)
            if proportion
        )
        return reduce(np.logaddexp, logs)

    def shares(self, tails: Ints, heads: Ints, weights: Floats) -> tuple[Floats, Floats]:
        below, upto = self._mean(np.array(law.shares(tails, heads, weights)) for law in self.laws)
        return below, upto

    def sampler(self, network: Network) -> Callable[[Generator], Network]:
        samplers = [law.sampler(network) for law in self.laws]

        def sample(rng: Generator) -> Network:
            drawn = [each(rng) for each in samplers]
            tails, heads = np.hstack([each.edges for each in drawn])
            # A pair's two directions follow one law, which keeps its reciprocity.
            keys = keys_as(False, tails, heads)
            dyads, dyad = np.unique(keys, return_inverse=True)
            chosen = rng.choice(len(drawn), len(dyads), p=self.proportions)[dyad]
            kept = chosen == np.repeat(range(len(drawn)), [each.edge_count for each in drawn])
            weights = np.concatenate([each.edge_weights for each in drawn])
            return network.with_edges(tails[kept], heads[kept], weights[kept])

        return sample

    def _mean(self, values: Iterable[Floats]) -> Floats:
        return reduce(np.add, map(np.multiply, self.proportions, values))
