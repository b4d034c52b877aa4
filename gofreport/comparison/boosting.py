"""Boosts a model's own predictions with features of the training graph (Friedman 2001)."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit

from gofreport.comparison.contest import Contest, refitter
from gofreport.comparison.design import MAX_NODES
from gofreport.comparison.resampling import predictor
from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.models.protocol import Fit, Fitter
from gofreport.prediction import Scored, log_losses, plan_folds, standard_error
from gofreport.prediction.listing import Listing
from gofreport.results import Cell, Table
from gofreport.simulation.streams import Streams

FOLDS = 5
ROUNDS = 60
LEARNING_RATE = 0.25
RIDGE = 2.0
LEAST_GAIN = 6.0  # a split's score statistic; noise alone rarely gives more
BINS = 24


def boosting_table(contest: Contest) -> Table:
    streams = contest.streams.child("boosting")

    def measure(fit: Fit) -> list[Cell]:
        network, refit = fit.free_part(contest.seen_by(fit)), refitter(fit)
        if network.size > MAX_NODES:
            raise FitError(f"This is computed for at most {MAX_NODES:,} nodes.")
        plan = plan_folds(network, "latin", FOLDS, 1, streams)
        if not plan.folds:
            raise FitError("The network has too few pairs.")

        def fold(index: int) -> Floats:
            tests = plan.tests[plan.starts[index] : plan.starts[index + 1]]
            return _before_and_after(
                network.hide(plan.folds[index]), refit, tests, streams.rng(index)
            )

        before, after = np.hstack(
            contest.workers.map(fold, len(plan.folds), "boosting", fit.releases_gil)
        )
        scored = replace(Scored.of(network, plan.tests, before), fold=plan.fold)
        losses = log_losses(scored.outcomes, before)
        gains = losses - log_losses(scored.outcomes, after)
        gain = scored.mean(gains)
        return [
            Cell(value=gain, standard_error=standard_error(scored, gains)),
            Cell(value=100 * gain / scored.mean(losses)),
        ]

    return Table(
        name="boosting",
        title="Signal left for boosting",
        caption="The fall in held-out log loss when each model's link predictions are boosted with "
        "degrees, common neighbours, three-step paths and reciprocity in the training graph. A "
        "gain of several standard errors is signal that the model missed.",
        columns=["Model", "Gain (nats a pair)", "Per cent of its loss"],
        rows=contest.rows(measure, 2),
        citations=["friedman2001"],
    )


def _before_and_after(training: Network, refit: Fitter, tests: Listing, rng: Generator) -> Floats:
    """The booster learns on pairs that are hidden from the model and the features, as tests are."""
    inner = plan_folds(training, "latin", FOLDS, 1, Streams(int(rng.integers(2**63))))
    if not inner.folds:
        raise FitError("The network has too few pairs.")
    lessons, graph = inner.tests[: inner.starts[1]], training.hide(inner.folds[0])
    tails, heads = np.append(lessons.tails, tests.tails), np.append(lessons.heads, tests.heads)
    chances = predictor(refit(graph, rng))(tails, heads).clip(1e-12, 1 - 1e-12)
    outcomes = training.has_edges(lessons.tails, lessons.heads)
    boosted = _boost(
        _features(graph, tails, heads), logit(chances), outcomes, lessons.weights(outcomes)
    )
    return np.array([chances, expit(boosted)])[:, len(lessons) :]


def _features(graph: Network, tails: Ints, heads: Ints) -> list[Ints]:
    """Each on a log scale, in bins."""
    links = graph.adjacency().toarray().astype(np.float32)
    either = np.maximum(links, links.T)
    common = either @ either
    degrees = graph.out_degrees[tails], graph.in_degrees[heads]
    values = [
        *(degrees if graph.kind != "undirected" else (np.minimum(*degrees), np.maximum(*degrees))),
        common[tails, heads],
        (common @ either)[tails, heads],
        100 * common[tails, heads] / (1 + degrees[0] + degrees[1]),
        links[heads, tails],
    ]
    return [np.minimum(3 * np.log1p(value), BINS - 1).astype(int) for value in values]


def _boost(features: list[Ints], log_odds: Floats, outcomes: Bools, weights: Floats) -> Floats:
    """Newton boosting of stumps. The first pairs are the lessons, and have outcomes."""
    lessons = len(outcomes)
    for _ in range(ROUNDS):
        chances = expit(log_odds[:lessons])
        parts = weights * (outcomes - chances), weights * chances * (1 - chances)
        below = np.array(
            [
                [np.bincount(each[:lessons], part, BINS).cumsum() for each in features]
                for part in parts
            ]
        )
        errors, curvatures = np.stack([below, below[..., -1:] - below], axis=-1)
        steps = errors / (curvatures + RIDGE)
        gains = (errors * steps).sum(axis=-1)
        feature, cut = np.unravel_index(gains.argmax(), gains.shape)
        if gains[feature, cut] < LEAST_GAIN:
            break
        sides = (features[feature] > cut).astype(int)
        log_odds = log_odds + LEARNING_RATE * steps[feature, cut].clip(-4, 4)[sides]
    return log_odds
