"""The user's matrix of expected counts, as a model of independent Poisson counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gofreport.core.errors import InputError, naming_keywords
from gofreport.core.network import Network
from gofreport.core.weight_laws import Counts
from gofreport.models.abilities import Details
from gofreport.models.protocol import Fit
from gofreport.models.supplied import digest
from gofreport.readers import NetworkLike, as_rates


@dataclass(frozen=True, eq=False)
class Rates:
    source: Any

    def fit_on(self, network: Network) -> Fit:
        weights = network.edge_weights
        for edge in np.flatnonzero((weights < 0) | (weights % 1 != 0))[:1]:
            tail, head = (network.names[ends[edge]] for ends in network.edges)
            raise InputError(
                f"Rates are a model of counts, but the weight from {tail!r} to {head!r} is "
                f"{weights[edge]:.12g}. Round the weights, or give a sampler that draws them."
            )
        if (least := network.reading.treatment.min_weight) is not None and least > 1:
            raise InputError(
                "Rates are a model of all the counts, and --min-weight has removed the small ones. "
                "Leave it out, or give a sampler, whose draws are then cut in the same way."
            )
        means = as_rates(self.source, network)
        return Fit.independent(
            "supplied matrix of Poisson rates",
            network,
            Counts.of_matrix(means),
            details=Details(fingerprint=digest([means])),
        )


@naming_keywords
def rates(matrix: NetworkLike) -> Rates:
    """A model of independent Poisson counts with these means. The network keeps its weights.

    Parameters
    ----------
    matrix
        Each pair's expected count, in any form that a matrix of probabilities may take.

    Examples
    --------
    >>> flat = gofreport.rates(np.full((34, 34), 0.4))
    >>> gofreport.check(nx.karate_club_graph(), flat, 39).results.models[0].verdict
    'rejected'
    """
    return Rates(matrix)
