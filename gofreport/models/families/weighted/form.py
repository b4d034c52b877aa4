"""How a family makes the log mean of a weight, and what an estimate of it gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Ints
from gofreport.core.dyad_odds import DyadOdds
from gofreport.core.errors import FitError, InputError
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.core.weight_laws import Counts, Hurdle, LogNormal
from gofreport.models.abilities import Details, Likelihood, Predictor
from gofreport.models.families.logit_terms import Terms

Law: TypeAlias = Literal["poisson", "negbin", "hurdle", "lognormal"]

TWO_PARTS = ("hurdle", "lognormal")  # a tie by the binary family, and then its weight
IN_WORDS: Mapping[Law, str] = {
    "poisson": "Poisson counts",
    "negbin": "negative binomial counts",
    "hurdle": "ties and their negative binomial counts",
    "lognormal": "ties and their lognormal amounts",
}


@dataclass(frozen=True, eq=False)
class Form:
    """A rate for each pair of blocks, or else terms over cells; and perhaps node effects."""

    blocks: Ints
    by_node: bool
    terms: Terms | None = None


@dataclass(frozen=True, eq=False)
class Means:
    rates: EdgeOdds
    dispersion: float = 0.0
    converged: bool = True


class Estimator(Protocol):
    """A form and a law, on one network."""

    @property
    def best(self) -> Means:
        """By maximum likelihood."""

    @property
    def shrunk(self) -> Means:
        """Under priors whose strengths suit the data. No mean is 0."""

    @property
    def likelihood(self) -> Likelihood: ...

    @property
    def details(self) -> Details: ...

    def drawn(self, rng: Generator) -> Means:
        """From the posterior under those priors."""

    def again(self, replicate: Network) -> Means:
        """For a network on the same pairs, under the same priors."""


def law_of(
    law: Law, means: Means, ties: object = None, predictor: Predictor | None = None
) -> Counts | Hurdle | LogNormal:
    if law not in TWO_PARTS:
        return Counts(means.rates, means.dispersion, law)
    assert isinstance(ties, EdgeOdds | DyadOdds)
    return (Hurdle if law == "hurdle" else LogNormal)(
        ties, means.rates, means.dispersion, predictor
    )


def check_weights(network: Network, law: Law, mutual: bool, brief: bool) -> None:
    """Names the first pair whose weight the law cannot give. A `brief` fit makes do with few."""
    if mutual and law not in TWO_PARTS:
        raise InputError(
            f"`weights={law}` makes each arc independent of its reverse, so it takes no "
            "`mutual=yes`. Use `weights=hurdle`, whose ties may be reciprocal."
        )
    if not network.weighted:
        raise InputError(
            f"`weights={law}` needs a network with weights. Read it with `weighted=True`."
        )
    weights = network.edge_weights
    faults = (
        (~np.isfinite(weights), "finite weights", "Mend it, or mark the pair as missing"),
        (
            weights < 0,
            "weights of 0 or more",
            "Shift or drop the negative weights, or check a sampler of your own",
        ),
        (
            (np.floor(weights) != weights) & (law != "lognormal"),
            "whole numbers",
            "Use `weights=lognormal` for amounts, or round the weights",
        ),
    )
    for wrong, needed, cure in faults:
        for edge in np.flatnonzero(wrong)[:1]:
            tail, head = (network.names[ends[edge]] for ends in network.edges)
            pair = f"from {tail!r} to" if network.directed else f"between {tail!r} and"
            raise InputError(
                f"`weights={law}` needs {needed}, but the weight {pair} {head!r} is "
                f"{weights[edge]:.12g}. {cure}."
            )
    if brief:
        return
    if law != "poisson" and not len(weights):
        raise FitError(f"`weights={law}` cannot be fitted to a network without edges.")
    if law == "lognormal" and not np.ptp(weights):
        raise FitError(
            "All the weights are equal, so they have no lognormal law. Check a binary model."
        )


def has_counts(network: Network) -> bool:
    return bool((np.floor(network.arc_weights) == network.arc_weights).all())
