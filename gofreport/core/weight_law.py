"""What a law of independent weights gives. A weight of 0 is no tie."""

from collections.abc import Callable
from typing import Protocol

from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds


class WeightLaw(Protocol):
    """Each method takes pairs as arrays of tails and heads, which broadcast."""

    @property
    def name(self) -> str:
        """As in a spec: "poisson", "negbin", "hurdle" or "lognormal"."""

    @property
    def counts(self) -> bool:
        """Weights are whole numbers. If not, a tie's weight has a density."""

    @property
    def margins(self) -> EdgeOdds:
        """The odds of a tie, from which residuals are taken. They may be approximate."""

    def probabilities(self, tails: Ints, heads: Ints) -> Floats:
        """The chance of a tie."""

    def means(self, tails: Ints, heads: Ints) -> Floats:
        """Of the weight, with no tie counted as 0."""

    def variances(self, tails: Ints, heads: Ints) -> Floats: ...

    def log_probabilities(self, tails: Ints, heads: Ints, weights: Floats) -> Floats:
        """The log of the mass, or for an amount, of the chance of a tie times its density."""

    def shares(self, tails: Ints, heads: Ints, weights: Floats) -> tuple[Floats, Floats]:
        """The chances of a weight below each of these, and of one at or below it."""

    def sampler(self, network: Network) -> Callable[[Generator], Network]:
        """Draws weighted networks on the nodes of `network`, with its missing pairs blank."""
