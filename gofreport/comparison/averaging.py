"""Averages of models are models: they learn their weights from the network they are given."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import mode

import numpy as np
import scipy
from numpy.random import Generator
from scipy.special import softmax

from gofreport.comparison.evidence import log_marginal
from gofreport.comparison.resampling import predicted_law, predictor
from gofreport.core.arrays import Floats
from gofreport.core.dyad_odds import DyadOdds, chance_of_both
from gofreport.core.errors import FitError
from gofreport.core.limits import MAX_DENSE_NODES
from gofreport.core.mixed_law import MixedLaw
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import Details
from gofreport.models.families.family import refuse_above
from gofreport.models.protocol import Fit, Fitter, Model, PairLaw, Refit
from gofreport.prediction import Plan, Scored, cross_validate, plan_folds
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers

AVERAGES = ("stacking", "bayes", "exponential")
INNER_FOLDS = 5
BAG_FOLDS = 3
BAG_ROUNDS = 4


@dataclass(frozen=True)
class Average:
    members: Mapping[str, Fitter]
    method: str
    left_out: tuple[str, ...] = ()

    def fit(self, network: Network, rng: Generator) -> Fit:
        refuse_above(network, MAX_DENSE_NODES, "average")
        if network.weighted and self.method == "bayes":
            raise FitError("Models of weights have no marginal likelihood here. Use `average`.")
        fits = {}
        for name, member in self.members.items():
            with suppress(FitError):
                fit = member(network, rng)
                if fit.outcome and fit.probabilities and fit.weighted == network.weighted:
                    fits[name] = fit
        if not fits:
            raise FitError("None of the models to be averaged gives probabilities.")
        outcome = mode(fit.outcome for fit in fits.values())
        fits = {name: fit for name, fit in fits.items() if fit.outcome == outcome}
        failed = [*self.left_out, *(name for name in self.members if name not in fits)]
        if self.method == "bayes":
            weights = softmax([log_marginal(network, fit)[0] for fit in fits.values()])
        else:
            weights = self._held_out_weights(network, list(fits), rng)
        how = {"stacking": "stacked", "bayes": "Bayesian", "exponential": "exponentially weighted"}
        refit = Refit(
            self.fit, _cost(fits.values()) * (1 if self.method == "bayes" else 1 + INNER_FOLDS)
        )
        description = f"{how[self.method]} average of {len(fits)} models"
        return _mixture(description, network, list(fits.values()), weights, refit).with_details(
            coefficients={
                f"weight of {name}": x for name, x in zip(fits, weights.tolist(), strict=True)
            },
            notes=tuple(f"{name} is not part of the average." for name in failed),
            citations=("wolpert1992",) if self.method == "stacking" else (),
        )

    def _held_out_weights(self, network: Network, names: Sequence[str], rng: Generator) -> Floats:
        plan, streams = _inner_plan(network, "latin", INNER_FOLDS, 1, rng)
        scores = [
            cross_validate(network, self.members[name], plan, streams, Workers()) for name in names
        ]
        likelihoods = _likelihoods(scores).clip(1e-300)
        counts = scores[0].weights
        if self.method == "exponential":  # at the rate that bounds the regret
            rate = math.sqrt(8 * math.log(len(names)) / counts.sum())
            return softmax(rate * np.log(likelihoods) @ counts)
        return _stack(likelihoods, counts)


def _likelihoods(scores: Sequence[Scored]) -> Floats:
    """A row a model. Those of weights are relative to each pair's best, or they would underflow."""
    if losses := [each.of_weights.losses.clip(max=1e300) for each in scores if each.of_weights]:
        return np.exp(np.min(losses, axis=0) - losses)
    chances = np.array([each.probabilities for each in scores])
    return np.where(scores[0].outcomes, chances, 1 - chances)


def _stack(likelihoods: Floats, counts: Floats) -> Floats:
    """The mixture with the best held-out log score. EM would crawl, since most pairs are alike."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        mixed = (weights @ likelihoods).clip(1e-300)
        # The second term makes the best weights sum to 1 without a constraint.
        value = counts.sum() * weights.sum() - counts @ np.log(mixed)
        return value, counts.sum() - likelihoods @ (counts / mixed)

    members = len(likelihoods)
    found = scipy.optimize.minimize(
        loss, np.full(members, 1 / members), jac=True, bounds=[(1e-9, 1)] * members, tol=1e-13
    )
    return found.x / found.x.sum()


@dataclass(frozen=True)
class Bagged:
    """The mean of a family's fits to random two-thirds of the pairs."""

    family: Model

    def fit(self, network: Network, rng: Generator) -> Fit:
        refuse_above(network, MAX_DENSE_NODES, "bagging")
        plan, _ = _inner_plan(
            network, "random", BAG_FOLDS, BAG_ROUNDS if network.size < 2000 else 1, rng
        )
        fits = [self.family.fit(network.hide(fold), rng) for fold in plan.folds]
        return _mixture(
            f"bagged average of {len(fits)} fits to subsamples of the pairs",
            network,
            fits,
            np.full(len(fits), 1 / len(fits)),
            Refit(self.fit, _cost(fits)),
        ).with_details(citations=(*fits[0].details.citations, "breiman1996"))


def _cost(fits: Iterable[Fit]) -> float:
    return sum(fit.refit.cost if fit.refit else 1 for fit in fits)


def _inner_plan(
    network: Network, scheme: str, folds: int, repeats: int, rng: Generator
) -> tuple[Plan, Streams]:
    streams = Streams(int(rng.integers(2**63)))
    plan = plan_folds(network, scheme, folds, repeats, streams)
    if not plan.folds:
        raise FitError("The network has too few pairs to learn an average from.")
    return plan, streams


def _mixture(
    description: str, network: Network, fits: Sequence[Fit], weights: Floats, refit: Refit
) -> Fit:
    matched = [frozenset(fit.fitted) for fit in fits]
    return Fit.independent(
        description,
        network,
        _mixed_law(network.size, fits, weights),
        fitted=frozenset.intersection(*matched),
        related=frozenset().union(*matched, *(fit.related for fit in fits)),
        refit=refit,
        details=Details(converged=all(fit.details.converged for fit in fits)),
        releases_gil=all(fit.releases_gil for fit in fits),
    )


def _mixed_law(size: int, fits: Sequence[Fit], weights: Floats) -> PairLaw:
    """Of ties: their mean probabilities and, with reciprocity, one odds ratio for all dyads."""
    if fits[0].weighted:
        return MixedLaw([predicted_law(fit) for fit in fits], weights, size)
    tails, heads = np.indices((size, size), np.int32).reshape(2, -1)
    chances, both = np.zeros((2, size, size))
    reciprocal = any(fit.dyads for fit in fits)
    for weight, fit in zip(weights, fits, strict=True):
        own = predictor(fit)(tails, heads).reshape(size, size)
        chances += weight * own
        if reciprocal:
            both += weight * chance_of_both(own, own.T, fit.dyads.mutual if fit.dyads else 1)
    chances = chances.clip(0, 1)
    return DyadOdds.of_chances(chances, both) if reciprocal else EdgeOdds.of_matrix(chances)
