"""Whether a model that is fitted to half of the nodes predicts the whole network."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.special import bdtr, ndtri

from gofreport.comparison.contest import Contest
from gofreport.core.arrays import Bools, Floats
from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.core.series import with_absent
from gofreport.models.abilities import FromSubgraph
from gofreport.models.protocol import Fit
from gofreport.results import Cell, Table
from gofreport.statistics import Statistic, select

LEVEL = 0.05  # for the two counts together
# From 10 halves, the most extreme on each side can be set aside. One more may then fail to fit.
HALVES, SLOW_HALVES, FEWEST_HALVES = 20, 11, 7
DRAWS = 20  # for each half
FEWEST_EDGES = 20  # with fewer, many a half has none


def projectivity_table(contest: Contest) -> Table:
    network, rows, failing = contest.network, [], []
    names = ["edges", "four_cycles" if network.bipartite else "triangles"]
    statistics = select(network, names, contest.streams.rng())
    for entrant in contest.entrants:
        try:
            counts = _counts(contest, entrant.fitted(), statistics)
        except FitError as error:
            rows.append([Cell(text=entrant.name), *[Cell(reason=str(error))] * 6])
            continue
        for statistic, drawn in zip(statistics, counts, strict=True):
            observed, span = float(statistic.compute(network, None)[0]), predicted_range(drawn)
            outcome = "too few" if span[2] < observed else "too many" if span[1] > observed else ""
            values = [Cell(value=value) for value in (observed, *span)]
            texts = [Cell(text=text) for text in (entrant.name, statistic.title)]
            rows.append([*texts, *values, Cell(text=outcome or "in range")])
            if outcome:
                failing.append(f"{entrant.name} predicts {outcome} {statistic.title.lower()}")
    return Table(
        name="projectivity",
        title="From half of the nodes to the whole",
        caption=(f"Fitted to half of the nodes, {'; '.join(failing)}. " if failing else "")
        + "Each model was fitted to the subgraphs on random halves of the nodes, and the whole "
        "network was simulated from each fit. The ranges allow for the choice of half and for "
        f"estimation, and both hold for at least {1 - LEVEL:.0%} of networks from a true model "
        "that is projective. A miss shows that the model is wrong, or that its coefficients do "
        "not carry over to another number of nodes."
        + " An ERGM's chain is stopped once it has over five times the observed edges."
        * any(each.fit and each.fit.from_subgraph for each in contest.entrants),
        columns=["Model", "Count", "Observed", "Predicted", "From", "To", "Prediction"],
        rows=rows,
        citations=["shalizi2013"],
    )


def predicted_range(counts: Floats) -> tuple[float, float, float]:
    """The median and its bounds, from a row of simulated counts for each half.

    Order statistics bound the median over all halves, however wildly some of them explode. The
    spread of a network about its own fit is added in quadrature, on the scale of cube roots.
    """
    roots, halves = np.cbrt(counts + 1), len(counts)
    centres = np.sort(roots.mean(axis=1))
    centre = np.median(centres)
    outer = np.count_nonzero(bdtr(np.arange(halves), halves, 0.5) <= LEVEL / 4) - 1
    spread = ndtri(1 - LEVEL / 4) * np.median(roots.std(axis=1, ddof=1))
    low, high = np.hypot(centres[[outer, -1 - outer]] - centre, spread)
    middle, lower, upper = (
        (np.array([centre, centre - low, centre + high]) ** 3 - 1).round(6).clip(0)
    )
    return float(round(middle)), float(np.floor(lower)), float(np.ceil(upper))


def _counts(contest: Contest, fit: Fit, statistics: Sequence[Statistic]) -> Floats:
    """By statistic, half and draw."""
    network = contest.network if fit.weighted else contest.network.ties
    streams = contest.streams.child("projectivity")
    from_subgraph = fit.from_subgraph or _by_refitting(network, fit)
    if network.edge_count < FEWEST_EDGES:
        raise FitError(f"It needs a network with at least {FEWEST_EDGES} edges.")

    def simulate(index: int) -> list[list[float]] | FitError:
        rng = streams.rng(index)
        try:
            drawn = from_subgraph(_half(network, rng), DRAWS, rng)
        except FitError as error:
            return error
        return [[each.compute(one, None)[0] for one in drawn] for each in statistics]

    halves = SLOW_HALVES if fit.from_subgraph else HALVES
    found = contest.workers.map(simulate, halves, "projectivity", fit.releases_gil)
    counts = [each for each in found if not isinstance(each, FitError)]
    if len(counts) < FEWEST_HALVES:
        error = next(each for each in found if isinstance(each, FitError))
        lead = f"Only {len(counts)} of {halves} halves could be fitted. " * bool(counts)
        raise FitError(f"{lead}{error}")
    return np.array(counts, float).swapaxes(0, 1)


def _half(network: Network, rng: Generator) -> Bools:
    """Of each side."""
    return np.concatenate([rng.permutation(size) % 2 == 0 for size in np.bincount(network.sides)])


def _by_refitting(network: Network, fit: Fit) -> FromSubgraph:
    if "degrees" in fit.fitted or "strengths" in fit.fitted or fit.estimated_blocks:
        raise FitError("It has a parameter for each node, so a half says nothing of the others.")
    if not (fit.refit and fit.law):
        raise FitError("It cannot be fitted to a subgraph.")
    return partial(_from_independent_pairs, network, fit)


def _from_independent_pairs(
    network: Network, fit: Fit, kept: Bools, count: int, rng: Generator
) -> list[Network]:
    """Where pairs are independent, leaving nodes out is the same as hiding their pairs."""
    assert fit.refit
    own = fit.refit(with_absent(network, ~kept), rng)
    sample = replace(own, sample=None, stored=None, chain=None).on(network).sample
    if sample is None:
        raise FitError("Its refit gives no law for the pairs that it has not seen.")
    return [sample(rng) for _ in range(count)]
