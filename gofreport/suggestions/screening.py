"""Sets each term's count in the network against its count in the model's replicates.

The replicates allow for the fitting, and for whatever dependence the model has.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.special import stdtr

from gofreport.core.arrays import Floats
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.simulation.replicates import Replicates, evenly
from gofreport.simulation.workers import Workers
from gofreport.suggestions.term import Term

REPLICATES_A_COVARIATE = 4
FEWEST_REPLICATES, MOST_REPLICATES, MOST_STORED = 19, 79, 199
IDLE = 0.5  # a p-value


def screened(
    network: Network,
    terms: Sequence[Term],
    replicates: Replicates | None,
    labelled: bool,
    workers: Workers,
) -> dict[Term, float]:
    """Each term's p-value from the replicates, or 0 where they cannot speak."""
    found = dict.fromkeys(terms, 0.0)
    if replicates:
        counted = [term for term in terms if term.count and (labelled or not term.covariate)]
        found |= screen(network, counted, replicates, labelled, workers)
        if not labelled:
            named = [term for term in terms if term.covariate]
            found |= screen(network, named, _shuffled(network, replicates), True, workers)
    # Two forms go together only if each shows something, which one that the model has cannot.
    alone = {(term.subject, *term.forms): p for term, p in found.items()}
    return {
        term: p
        for term, p in found.items()
        if all(alone.get((term.subject, form), 1) < IDLE for form in term.forms)
    }


def trials_of(terms: Sequence[Term]) -> dict[Term, int]:
    """Bonferroni's factors: subjects share the level equally, and so do the terms of each."""
    rivals = Counter(term.subject for term in terms)
    return {term: len(rivals) * rivals[term.subject] for term in terms}


def few_of(replicates: Replicates) -> Replicates | None:
    """A small share of the test's replicates, or more of those that are drawn already."""
    if replicates.count < FEWEST_REPLICATES and replicates.dependent:
        return replicates if replicates.count > 2 else None
    if not replicates.dependent:
        count = min(max(int(2.5 * replicates.count**0.5), FEWEST_REPLICATES), MOST_REPLICATES)
        return replace(replicates, count=count)
    terms, chosen = replicates.terms, evenly(replicates.count, MOST_STORED)
    terms = terms and replace(terms, drawn=terms.drawn[chosen])
    return replace(replicates.thinned(MOST_STORED), terms=terms)


def _shuffled(network: Network, like: Replicates) -> Replicates:
    """For a model that knows no node: the network itself, with the nodes of each side shuffled."""

    def sample(rng: Generator) -> Network:
        parts = [network.layout.part_of] if isinstance(network, Joined) else []
        numbers = np.lexsort((rng.random(network.size), *parts, network.sides))
        tails, heads = network.edges
        return network.with_edges(numbers[tails], numbers[heads])

    return Replicates.sampled(sample, max(like.count, FEWEST_REPLICATES), like.streams, True)


def screen(
    network: Network,
    terms: Sequence[Term],
    replicates: Replicates,
    labelled: bool,
    workers: Workers,
) -> dict[Term, float]:
    """Each term's own p-value. One with several forms takes the counts of those alone."""
    simple = [term for term in terms if len(term.forms) < 2]

    def counts(drawn: Network, _: Generator | None) -> list[Floats]:
        found = [np.array([drawn.total_weight])]
        for term in simple:
            assert term.count
            values = term.count(drawn)
            found.append(np.var(values, keepdims=True) if term.by_node and not labelled else values)
        return found

    if not terms:
        return {}
    rows = [counts(network, None), *replicates.map(counts, workers, "suggestions")]
    known, *stacks = (np.array(column) for column in zip(*rows, strict=True))
    if own := replicates.terms:
        drawn = np.vstack([list(own.observed.values()), own.drawn])
        known = np.hstack([known, drawn[:, : replicates.count // REPLICATES_A_COVARIATE]])
    found = {}
    own_counts = dict(zip(simple, stacks, strict=True))
    by_form = {(x.subject, form): own_counts[x] for x in simple for form in x.forms}
    for term in terms:
        stack = np.hstack([by_form[term.subject, x] for x in term.forms] or [own_counts[term]])
        if term.by_node and labelled:
            stack = np.square(stack - stack.mean(axis=0)).mean(axis=1, keepdims=True)
        found[term] = p_value(np.cbrt(stack) if term.by_node else stack, known, term.one_sided)
    return found


def p_value(counts: Floats, known: Floats, one_sided: bool) -> float:
    """Row 0 against its prediction from the other rows by t tests, with Bonferroni's correction."""
    known = known - known[1:].mean(axis=0)
    basis, strengths, turn = np.linalg.svd(
        known[1:] / (scale := np.linalg.norm(known[1:], axis=0) + 1e-6), full_matrices=False
    )
    used = strengths > 1e-3
    basis, place = basis[:, used], turn[used] @ (known[0] / scale) / strengths[used]
    centred = counts - counts[1:].mean(axis=0)
    slopes, freedom = basis.T @ centred[1:], len(basis) - 1 - used.sum()
    varying = np.ptp(counts, axis=0) > 0
    if freedom < 1 or not varying.any():
        return 1
    variances = np.square(centred[1:] - basis @ slopes).sum(axis=0) / freedom
    # The floor keeps rounding from testing a count that the model's terms fix.
    errors = np.sqrt(variances * (1 + 1 / len(basis) + place @ place)) + 1e-6 * abs(counts).max()
    scores = ((centred[0] - place @ slopes) / errors)[varying]
    tail = stdtr(freedom, -scores) if one_sided else 2 * stdtr(freedom, -abs(scores))
    return min(float(tail.min() * len(tail)), 1)
