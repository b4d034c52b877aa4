"""A model's own terms against its replicates, which shows whether the fitting converged."""

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.core.network import Network
from gofreport.models.abilities import Details, Terms
from gofreport.results import OwnTerm
from gofreport.simulation.replicates import Replicates
from gofreport.simulation.workers import Workers

MOST_DRAWN = 199


def own_terms(
    network: Network, details: Details, replicates: Replicates, workers: Workers
) -> dict[str, OwnTerm]:
    """`replicates` are unconditional. A term whose coefficient may not be printed is left out."""
    terms = replicates.terms
    if terms is None and (count := details.count_terms):
        few = replicates.thinned(MOST_DRAWN)
        rows = few.map(lambda drawn, _: list(count(drawn).values()), workers, "terms")
        terms = Terms(count(network), np.array(rows))
    if terms is None:
        return {}
    return {
        name: _compared(value, drawn)
        for (name, value), drawn in zip(terms.observed.items(), terms.drawn.T, strict=True)
        if name in details.coefficients
    }


def _compared(observed: float, drawn: Floats) -> OwnTerm:
    tied = np.isclose(drawn, observed, rtol=1e-9, atol=0)
    beyond = min((tied | (drawn < observed)).sum(), (tied | (drawn > observed)).sum())
    lower, upper = np.quantile(drawn, [0.025, 0.975], method="nearest").tolist()
    return OwnTerm(
        observed=observed,
        mean=float(drawn.mean()),
        deviation=float(drawn.std()),
        lower=lower,
        upper=upper,
        p_value=min(2 * (int(beyond) + 1) / (len(drawn) + 1), 1),
        draws=len(drawn),
    )
