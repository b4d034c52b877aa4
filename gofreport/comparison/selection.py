"""Tests of one model against another: likelihood ratio, Cox, Vuong and encompassing."""

from contextlib import suppress
from itertools import permutations

import msgspec
import numpy as np
import scipy
from numpy.random import Generator
from scipy.special import ndtr

from gofreport.comparison.contest import (
    OTHER_PAIRS,
    Contest,
    Entrant,
    cells_or_reason,
    comparable_likelihood,
    refitter,
)
from gofreport.comparison.design import design_matrix, is_linear, regression
from gofreport.core.arrays import Floats
from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.models.families import FAMILIES, Family
from gofreport.models.families.family import bernoulli_log_likelihood
from gofreport.models.family_specs import families_in
from gofreport.models.protocol import Fit, Fitter
from gofreport.prediction import Scored, log_losses, standard_error
from gofreport.prediction.listing import Listing
from gofreport.results import Cell, Table

DRAWS = 99


def selection_table(contest: Contest) -> Table:
    def simulated(null: Entrant, rival: Entrant) -> list[Cell]:
        gains = _gains(contest, null, rival) - _gains(contest, null, null)
        nested = _is_within(contest, null, rival)
        test = "likelihood ratio" if nested else "Cox"
        return [Cell(text=test), Cell(value=2 * gains[0]), Cell(value=_upper_tail(gains))]

    rows = [
        [
            Cell(text=null.name),
            Cell(text=rival.name),
            *cells_or_reason(3, simulated, null, rival),
            *cells_or_reason(1, _vuong, contest, null, rival),
        ]
        for null, rival in permutations(contest.entrants, 2)
        # Nothing is learnt from a model's lead over a special case of itself.
        if not _is_within(contest, rival, null)
    ]
    return Table(
        name="selection-tests",
        title="Selection tests",
        caption="Does the rival beat the null by more than it would if the null were true? The "
        f"p-value comes from {DRAWS} networks drawn from the null, with both models refitted. "
        "Vuong's one-sided test asks instead whether the rival is closer to the truth, with "
        "Akaike's correction. None is adjusted for the number of tests.",
        columns=["Null", "Rival", "Test", "2 × log-likelihood gain", "p-value", "Vuong's p-value"],
        rows=rows,
        citations=["cox1961", "vuong1989"],
    )


def encompassing_table(contest: Contest) -> Table:
    def measure(model: Entrant, rival: Entrant) -> list[Cell]:
        gains = _gains(contest, model, rival)
        p_value = min(1, 2 * min(_upper_tail(gains), _upper_tail(-gains)))
        return [Cell(value=gains[0]), Cell(value=gains[1:].mean()), Cell(value=p_value)]

    return Table(
        name="encompassing",
        title="Encompassing",
        caption="A model encompasses a rival if its own networks give the rival the fit that it "
        "got on the data, measured as log-likelihood above `er`'s"
        + " (with Poisson counts or lognormal amounts, for weights)"
        * contest.network.weighted
        + ". A small two-sided p-value says that it does not. Prefer a model that encompasses its "
        "rival and is not encompassed by it.",
        columns=["Simulated", "Rival", "Rival's fit to the data", "To simulations", "p-value"],
        rows=[
            [
                Cell(text=model.name),
                Cell(text=rival.name),
                *cells_or_reason(3, measure, model, rival),
            ]
            for model, rival in permutations(contest.entrants, 2)
        ],
        citations=["mizon1986"],
    )


def _upper_tail(values: Floats) -> float:
    return float(np.mean(values >= values[0] - 1e-4))


def _gains(contest: Contest, source: Entrant, fitted: Entrant) -> Floats:
    """A model's log-likelihood above a constant's: on the data, then on another's draws."""
    key = f"gains of {fitted.name!r} on {source.name!r}"
    if key not in contest.shared:
        fit, network = source.fitted(), contest.seen_by(fitted.fitted())
        comparable_likelihood(fitted.fitted())
        _refuse_unlike(source, fitted)
        refit, streams = refitter(fitted.fitted()), contest.streams.child("selection")
        sample = fit.sample
        if fit.conditional and fit.conditional.exact:
            sample, _ = fit.conditional.start(streams.child("hub").rng())
        if sample is None:
            raise FitError("The null cannot be simulated at will.")

        def gain(index: int) -> float:
            rng = streams.rng(index)
            return _gain(sample(rng) if index else network, refit, rng)

        threads = fit.releases_gil and fitted.fitted().releases_gil
        contest.shared[key] = np.array(contest.workers.map(gain, DRAWS + 1, "tests", threads))
    return contest.shared[key]


def _refuse_unlike(one: Entrant, other: Entrant) -> None:
    if one.outcome != other.outcome:
        kinds = (each.outcome or "weights with no stated law" for each in (one, other))
        raise FitError(f"One is a model of {' and the other of '.join(sorted(kinds))}.")
    if one.fixed_pairs != other.fixed_pairs:
        raise FitError(OTHER_PAIRS)


def _gain(network: Network, refit: Fitter, rng: Generator) -> float:
    fit = refit(network, rng)
    if fit.weights:
        ((_, family),) = families_in(
            f"er:weights={'poisson' if fit.weights.counts else 'lognormal'}"
        )
        constant = comparable_likelihood(family.fit(network, rng)).value
    else:
        edges, pairs = np.array(network.edge_count), network.pair_count
        constant = bernoulli_log_likelihood(edges, pairs, edges / pairs)
    return round(comparable_likelihood(fit).value - constant, 6)


def _is_within(contest: Contest, small: Entrant, large: Entrant) -> bool:
    key = f"{small.name!r} within {large.name!r}"
    if key not in contest.shared:
        laws = _law(small), _law(large)
        widened = laws == ("poisson", "negbin")
        contest.shared[key] = (small.fit and large.fit and (widened or laws[0] == laws[1])) and (
            (widened and _but_for_law(small) and _but_for_law(small) == _but_for_law(large))
            or _is_special_case(contest, _of_ties(contest, small), _of_ties(contest, large))
        )
    return bool(contest.shared[key])


def _but_for_law(entrant: Entrant) -> Family | None:
    """A built-in model, without its `weights=`."""
    result = entrant.result
    if not result.family or result.wrapper:
        return None
    options = {key: value for key, value in result.options.items() if key != "weights"}
    return msgspec.convert(options, FAMILIES[result.family])


def _of_ties(contest: Contest, entrant: Entrant) -> Fit:
    """For a built-in model of weights, the binary fit that has its terms, if there is one."""
    key, fit, family = f"ties of {entrant.name!r}", entrant.fitted(), _but_for_law(entrant)
    if key not in contest.shared and fit.weighted and family and not family.weighted:
        with suppress(FitError):
            contest.shared[key] = family.fit(contest.network.ties, contest.streams.rng())
    return contest.shared.get(key, fit)


def _is_special_case(contest: Contest, small: Fit, large: Fit) -> bool:
    """Whether a random member of the one family is in the other."""
    if not (is_linear(small) and is_linear(large)) or small.estimated_blocks:
        return False
    if small.dyads or large.dyads:
        return False
    try:
        inner, outer = (design_matrix(contest.network, fit) for fit in (small, large))
    except FitError:
        return False
    log_odds = inner @ contest.streams.child("nesting").rng().standard_normal(inner.shape[1])
    left = scipy.sparse.linalg.lsqr(outer, log_odds, atol=1e-10, btol=1e-10, iter_lim=300)[3]
    return bool(left <= 1e-5 * np.linalg.norm(log_odds))


def _vuong(contest: Contest, null: Entrant, rival: Entrant) -> list[Cell]:
    network, fits = contest.network, (null.fitted(), rival.fitted())
    _refuse_unlike(null, rival)
    if _is_within(contest, null, rival):
        raise FitError("The models are nested.")
    terms = _of_ties(contest, null), _of_ties(contest, rival)
    if any(fit.estimated_blocks or not is_linear(fit) for fit in terms):
        raise FitError("It needs two regular models with known terms, and no hidden structure.")
    if _law(null) != _law(rival):
        raise FitError("One law of weights can pass into the other, which the test forbids.")
    for fit in terms:
        regression(network, fit)  # refuses dyads, and more pairs than can be listed
    first, second = (_losses(network, fit) for fit in fits)
    scored = Scored.of(network, Listing(*network.pairs()), np.zeros(len(first)))
    gains = first - second
    error = standard_error(scored, gains)
    if not error:
        raise FitError("The two models give the same probabilities.")
    counts = [comparable_likelihood(fit).parameters or 0 for fit in fits]
    lead = gains.mean() - (counts[1] - counts[0]) / len(gains)
    return [Cell(value=float(ndtr(-lead / error)))]


def _law(entrant: Entrant) -> str:
    fit = entrant.fit
    return fit.weights.name if fit and fit.weights else str(entrant.outcome)


def _losses(network: Network, fit: Fit) -> Floats:
    pairs = network.pairs()
    if fit.weights:
        return -fit.weights.log_probabilities(*pairs, network.weights_of(*pairs))
    assert fit.odds
    return log_losses(network.has_edges(*pairs), fit.odds.probabilities(*pairs))
