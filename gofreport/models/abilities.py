"""The small types in which a fit declares what it can do."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from numpy.random import Generator
from scipy import sparse

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.readers import ForecastRows
from gofreport.results import Kept, Population, Unlabelled

Sampler: TypeAlias = Callable[[Generator], Network]
Predictor: TypeAlias = Callable[[Ints, Ints], Floats]
Design: TypeAlias = Callable[[Ints, Ints], sparse.csr_array]  # ∂ log-odds / ∂ parameters
Chain: TypeAlias = Callable[[int, int, Generator], "Draws"]  # (count, spacing from 1 up, rng)
# (some nodes, count, rng) gives replicates of the whole, from a fit to the subgraph on those.
FromSubgraph: TypeAlias = Callable[[Bools, int, Generator], Sequence[Network]]


@dataclass(frozen=True)
class PosteriorSampler:
    """A sampler of a posterior predictive distribution."""

    sample: Sampler

    def __call__(self, rng: Generator) -> Network:
        return self.sample(rng)


@dataclass(frozen=True)
class GivenOtherPairs:
    """A predictor whose probabilities are each conditional on the rest of the network."""

    predict: Predictor

    def __call__(self, tails: Ints, heads: Ints) -> Floats:
        return self.predict(tails, heads)


@dataclass(frozen=True)
class LinearDesign:
    """A design in whose parameters the log-odds are linear."""

    rows: Design
    block_rates: bool = False  # each pair of the odds' blocks has a free rate, and that is all

    def __call__(self, tails: Ints, heads: Ints) -> sparse.csr_array:
        return self.rows(tails, heads)


@dataclass(frozen=True)
class Conditional:
    """Draws given the sufficient statistics, which are exchangeable with the observed network."""

    keeps: str  # completes "Replicates keep …"
    # Does the work that replicates share. Also gives the odds, if they are not the fit's own.
    start: Callable[[Generator], tuple[Sampler, EdgeOdds | None]]
    exact: bool = True  # false where what is kept was itself estimated
    kept: tuple[Kept, ...] = ()


@dataclass(frozen=True)
class Terms:
    """A model's sufficient statistics: in the network, and in each replicate as a row."""

    observed: Mapping[str, float]
    drawn: Floats


@dataclass(frozen=True)
class Draws:
    """Replicates made elsewhere, in the order in which they were made. They may be dependent."""

    networks: Sequence[Network]  # may load each one when it is asked for
    terms: Terms | None = None

    def __post_init__(self) -> None:
        if self.terms and self.terms.drawn.shape != (len(self.networks), len(self.terms.observed)):
            raise InputError("The terms of draws need a row a network, and a column a term.")


class GeneratedSet(Draws):
    """Networks to be set against a collection as a whole, and not against any one member."""


@dataclass(frozen=True)
class Forecasts:
    """Forecasts made elsewhere for listed pairs, and what their maker says of them."""

    rows: ForecastRows
    sampling_rate: float | None = None  # the chance that a held-out non-edge was listed
    calibrated_for: Population | None = None
    held_out: bool = True
    scale_given: bool = True


@dataclass(frozen=True)
class Likelihood:
    """The log-likelihood of the observed pairs at its maximum, without shrinkage."""

    value: float
    parameters: float | None
    note: str | None = None  # how the parameters were counted
    incomparable: str | None = None  # why it may not be ranked, as for a pseudo-likelihood
    error: float = 0  # the Monte Carlo standard error of the value
    observations: float = math.inf  # for BIC, where they are fewer than the free observed pairs
    shrunk: bool = False  # the fit's own law is shrunk away from this maximum


@dataclass(frozen=True)
class Blocks:
    labels: Ints  # each node's likeliest block, from 0 and without gaps
    estimated: bool = False


@dataclass(frozen=True)
class Details:
    """What a report prints of the fitting."""

    coefficients: Mapping[str, float] = field(default_factory=dict)  # never one a node
    notes: tuple[str, ...] = ()
    citations: tuple[str, ...] = ()  # keys in the report's bibliography
    fingerprint: str | None = None  # of what the user supplied
    converged: bool = True
    runaway: tuple[str, ...] = ()  # terms with no finite estimate; "" for one that is unnamed
    unlabelled: Unlabelled | None = None  # how it is known that its node numbers mean nothing
    # Of a sampler that its probabilities have replaced: the draws that failed, and all of them.
    failed_draws: tuple[int, int] | None = None
    ergm_terms: frozenset[str] = frozenset()  # the names of an ERGM's terms, as "gwesp"
    reproducible: bool = True  # its draws depend on the generator alone
    standard_errors: Mapping[str, float] = field(default_factory=dict)  # of those that have one
    formula: str | None = None  # the model in its tool's language, with constraints and offsets
    # Its sufficient statistics in any network, where its replicates do not bring them as `Terms`.
    count_terms: Callable[[Network], Mapping[str, float]] | None = None
