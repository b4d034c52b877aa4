"""Families with a law for their weights."""

import numpy as np
from scipy.optimize import minimize_scalar

from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds, log_chance_of_zero
from gofreport.core.weight_laws import Counts
from gofreport.models.abilities import Details, Likelihood
from gofreport.models.protocol import Fit


def fit_constant(network: Network, name: str) -> Fit:
    ones, mean = np.ones(network.size), network.total_weight / network.pair_count
    rates = EdgeOdds(ones, ones, np.zeros(network.size, np.int64), np.array([[mean]]))

    def value(dispersion: float) -> float:
        ties = Counts(rates, dispersion).log_probabilities(*network.edges, network.edge_weights)
        zeros = network.pair_count - network.edge_count
        return float(ties.sum() + zeros * log_chance_of_zero(np.array(mean), dispersion))

    spread = 0.0
    if name == "negbin":
        spread = float(np.exp(minimize_scalar(lambda x: -value(np.exp(x)), bounds=(-14, 14)).x))
    return Fit.independent(
        f"Erdős–Rényi model, with {'negative binomial' if spread else 'Poisson'} counts",
        network,
        Counts(rates, spread, name),
        fitted={"total_weight"},
        likelihood=lambda: Likelihood(value(spread), 1 + bool(spread)),
        details=Details({"dispersion": spread} if spread else {}),
    )
