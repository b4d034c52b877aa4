"""The marginal likelihood, and the posterior predictive distribution of a block model."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.random import Generator
from scipy.special import betaln, expit, gammaln

from gofreport.comparison.contest import Contest
from gofreport.comparison.design import (
    block_counts,
    gram,
    has_block_rates,
    is_linear,
    refuse_weights,
    regression,
)
from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds, IndependentSampler
from gofreport.models.abilities import PosteriorSampler
from gofreport.models.protocol import Fit, Model
from gofreport.results import Cell, Table

PRIOR_DEVIATION = 2.5
MAX_STEPS = 100


def log_marginal(network: Network, fit: Fit) -> tuple[float, str]:
    """The log marginal likelihood, and how it was found."""
    refuse_weights(fit)
    if has_block_rates(fit):
        _, edges, pairs = block_counts(network, fit)
        value, method = float(betaln(1 + edges, 1 + pairs - edges).sum()), "exact"
    elif is_linear(fit):
        value, method = _laplace(network, fit), "Laplace"
    else:
        raise FitError("Its log-odds are not linear in parameters that can be given a prior.")
    if fit.estimated_blocks is None:
        return value, method
    for side in np.unique(network.sides):
        sizes = np.unique(fit.estimated_blocks.labels[network.sides == side], return_counts=True)[1]
        # Uniform shares, and every renaming of the blocks.
        value += gammaln(len(sizes)) + gammaln(sizes + 1).sum() - gammaln(sizes.sum() + len(sizes))
        value += gammaln(len(sizes) + 1)
    return value, "lower bound" if has_block_rates(fit) else "Laplace, for the likeliest labels"


def _laplace(network: Network, fit: Fit) -> float:
    design, outcomes, _ = regression(network, fit)
    design = design.multiply(
        1 / np.maximum(abs(design).max(axis=0).toarray().ravel(), 1e-300)
    ).tocsr()
    precision, coefficients = PRIOR_DEVIATION**-2, np.zeros(design.shape[1])

    def log_joint(candidate: np.ndarray) -> float:
        log_odds = design @ candidate
        prior = precision * candidate @ candidate / 2
        return outcomes @ log_odds - np.logaddexp(0, log_odds).sum() - prior

    for _ in range(MAX_STEPS):
        chances, value = expit(design @ coefficients), log_joint(coefficients)
        gradient = design.T @ (outcomes - chances) - precision * coefficients
        root = scipy.linalg.cholesky(
            gram(design, chances * (1 - chances)) + precision * np.eye(len(gradient))
        )
        step = scipy.linalg.cho_solve((root, False), gradient)
        if gradient @ step < 1e-6:
            return float(value - np.log(root.diagonal() * PRIOR_DEVIATION).sum())
        while log_joint(coefficients + step) < value:
            step /= 2
        coefficients += step
    raise FitError("The posterior mode was not found.")


def marginal_table(contest: Contest) -> Table:
    def measure(fit: Fit) -> list[Cell]:
        value, method = log_marginal(contest.network, fit)
        return [Cell(value=value), Cell(text=method)]

    return Table(
        name="marginal-likelihood",
        title="Marginal likelihood",
        caption="Higher is better. Block rates and shares have uniform priors. Other coefficients "
        f"have normal priors with mean 0 and deviation {PRIOR_DEVIATION}, with each term scaled to "
        "at most 1. With a parameter for each node, the prior matters much.",
        columns=["Model", "Log marginal likelihood", "Method"],
        rows=contest.rows(measure, 2),
    )


@dataclass(frozen=True)
class Posterior:
    """A block model whose rates are drawn anew for each replicate, under uniform priors."""

    family: Model

    def fit(self, network: Network, rng: Generator) -> Fit:
        plain = self.family.fit(network, rng)
        try:
            blocks, edges, pairs = block_counts(network, plain)
        except FitError:
            raise FitError(
                "`posterior:` takes plain `er` or `sbm` without weights, whose prior is conjugate."
            ) from None

        def odds_of(rates: np.ndarray) -> EdgeOdds:
            mirrored = rates if network.directed else np.triu(rates) + np.triu(rates, 1).T
            return EdgeOdds.of_blocks(blocks, mirrored)

        def sample(rng: Generator) -> Network:
            rates = rng.beta(1 + edges, 1 + pairs - edges)
            return IndependentSampler(network, odds_of(rates))(rng)

        return Fit(
            f"posterior predictive distribution of the {plain.description}",
            sample=PosteriorSampler(sample),
            probabilities=odds_of((1 + edges) / (2 + pairs)).probabilities,
            fitted=plain.fitted,
            blocks=plain.blocks,
            details=plain.details,
            releases_gil=True,
        ).with_details(
            notes=(
                *plain.details.notes,
                "The rates have uniform priors, and the blocks are held fixed.",
            ),
            citations=(*plain.details.citations, "gelman1996"),
        )
