"""A user's list of pairs: its outcomes, how it was sampled, and what its forecasts mean."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import special

from gofreport.core.arrays import Bools, Floats, Ints, cached, mid_ranks
from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.core.pairs import PairSet, among, distinct, key_pairs, pair_keys
from gofreport.core.sampling import shifted_odds, uniform_non_edges
from gofreport.models.abilities import Forecasts
from gofreport.models.pair_features import adamic_adar, preferential_attachment
from gofreport.prediction.listing import Listing
from gofreport.prediction.scored import Scored, bounded_log_odds
from gofreport.results import ListFacts, Population, Sampling

BY_CHANCE = 0.002
RATE_TOLERANCE = 1.25
COMPARED_NON_EDGES = 10_000
UNEVEN_ERRORS, UNEVEN_AUC = 4, 0.05  # non-edges must differ from random ones by both
THINNED = 0.5  # a rate below which uneven non-edges were surely chosen, as hard negatives are
FEWEST_EDGES, MOST_HIDDEN = 10, 0.8  # for other models to be scored on the list


@dataclass(frozen=True, eq=False)
class ForecastList:
    network: Network  # with the test edges
    tails: Ints
    heads: Ints
    outcomes: Bools
    values: Floats
    facts: ListFacts
    held_out: bool
    notes: tuple[str, ...]

    @classmethod
    def of(cls, network: Network, forecasts: Forecasts, rng: Generator) -> "ForecastList":
        rows, notes = forecasts.rows, list(forecasts.rows.notes)
        whole = _with_test_edges(network, forecasts, notes)
        seen = whole.is_observed(rows.tails, rows.heads)
        if not seen.any():
            raise FitError("None of the forecasts is for an observed pair, so none can be scored.")
        if not seen.all():
            notes.append(f"Forecasts left out because the pair is not observed: {(~seen).sum():,}.")
        tails, heads, values = rows.tails[seen], rows.heads[seen], rows.values[seen]
        outcomes = whole.has_edges(tails, heads)
        if whole.edge_count and not outcomes.any():
            raise FitError(
                "None of the listed pairs is an edge of the network, as when it is the training "
                "graph. Give the whole network, with its test edges, or give the list `labels=` "
                "or a column headed label, with 1 for an edge and 0 for a non-edge."
            )
        sampling, rate = _sampling(whole, tails, heads, outcomes, forecasts.sampling_rate, rng)
        edges = int(outcomes.sum())
        facts = ListFacts(
            edges=edges,
            non_edges=len(outcomes) - edges,
            share_of_edges=edges / max(whole.edge_count, 1),
            outcomes_from_labels=whole is not network,
            sampling=sampling,
            sampling_rate=rate,
            rate_given=forecasts.sampling_rate is not None,
            column=rows.column,
            scale=rows.scale,
            scale_given=forecasts.scale_given,
            calibrated_for=_population(forecasts, values, outcomes, sampling, rate),
            calibrated_for_given=forecasts.calibrated_for is not None,
        )
        return cls(whole, tails, heads, outcomes, values, facts, forecasts.held_out, tuple(notes))

    @property
    def rate(self) -> float:
        """By which the list's odds are multiplied to give the network's; 1 if it is not known."""
        return self.facts.sampling_rate or 1

    def own(self) -> Scored:
        """Forecasts that are no probabilities have the list's density in their place."""
        chances = _probabilities(self.values, self.facts.scale)
        if self.facts.calibrated_for is None:
            chances = np.full(len(chances), self.outcomes.mean())
        return replace(self._scored(chances), scores=self.values)

    def of_training_fit(self, probabilities: Floats) -> Scored:
        """Another model's probabilities, on the scale of the list's own.

        A sampled list takes more of the edges than of the non-edges, which thins the training
        network by a known factor.
        """
        facts, whole = self.facts, self.network
        if facts.sampling == "sampled" or self._deletes:
            # Where every non-edge is listed, they stay in the training network: see `training`.
            others = 0 if self._deletes else facts.non_edges / (whole.pair_count - whole.edge_count)
            factor = (1 - others) / (1 - facts.share_of_edges)
            factor /= 1 if facts.calibrated_for == "network" else self.rate
            probabilities = shifted_odds(probabilities, factor)
        return self._scored(probabilities)

    def _scored(self, probabilities: Floats) -> Scored:
        weighted = self.facts.calibrated_for == "network" and self.rate != 1
        rates = np.full(len(self.tails), self.rate) if weighted else None
        pairs = Listing(self.tails, self.heads, rates)
        return Scored.of(self.network, pairs, probabilities, outcomes=self.outcomes)

    @property
    def has_scale(self) -> bool:
        """Whether another model's probabilities can be scored on it."""
        return self.facts.sampling != "chosen"

    @property
    def leaves_training_edges(self) -> bool:
        return self.held_out and self.facts.share_of_edges <= MOST_HIDDEN

    @property
    def can_compare(self) -> bool:
        """Whether it is a better test of the run's other models than their own folds."""
        enough = min(self.facts.edges, self.facts.non_edges) >= FEWEST_EDGES
        return enough and self.leaves_training_edges

    @cached
    def without_test_edges(self) -> Network:
        tails, heads = self.network.edges
        kept = ~among(pair_keys(tails, heads), pair_keys(self.tails, self.heads)[self.outcomes])
        return self.network.with_edges(tails[kept], heads[kept])

    @cached
    def training(self) -> Network:
        """With the listed pairs missing; or as non-edges, if too few others would be left."""
        if self._deletes:
            return self.without_test_edges
        return self.network.hide(PairSet.of(self.tails, self.heads, self.network.directed))

    @property
    def _deletes(self) -> bool:
        others = self.network.pair_count - self.network.edge_count
        return self.facts.sampling != "fair" and self.facts.non_edges > MOST_HIDDEN * others


def _with_test_edges(network: Network, forecasts: Forecasts, notes: list[str]) -> Network:
    """The network itself, unless it is the training graph and the list has its own outcomes."""
    rows, labels = forecasts.rows, forecasts.rows.labels
    if labels is None:
        return network
    linked = network.has_edges(rows.tails, rows.heads)
    wrong = (linked & ~labels).sum()
    if 2 * wrong > (~labels).sum() and not (linked & labels).any():
        raise FitError(
            f"Of the {(~labels).sum():,} pairs labelled 0, {wrong:,} are edges of the network, "
            "and no pair labelled 1 is. The labels must be 1 for an edge and 0 for a non-edge."
        )
    if wrong:
        notes.append(
            f"Pairs labelled 0 that are edges of the network, and count as such: {wrong:,}."
        )
    if (linked & labels).any() or not labels.any():
        if lacking := (labels & ~linked & network.is_observed(rows.tails, rows.heads)).sum():
            raise FitError(
                f"Of the {labels.sum():,} pairs labelled as edges, the network lacks {lacking:,} "
                "and has others. Give the whole network, or the training graph with no test edge."
            )
        return network
    listed = PairSet.of(rows.tails, rows.heads, network.directed)
    missing = replace(network.missing, keys=np.setdiff1d(network.missing.keys, listed.keys))
    edges = np.append(pair_keys(*network.edges), pair_keys(rows.tails, rows.heads)[labels])
    return replace(network, missing=missing).with_edges(*key_pairs(distinct(edges)))


def _sampling(
    network: Network, tails: Ints, heads: Ints, outcomes: Bools, given: float | None, rng: Generator
) -> tuple[Sampling, float | None]:
    """The rate is the share of the non-edges that is listed, over the share of the edges."""
    edges, listed = int(outcomes.sum()), len(outcomes)
    all_edges, all_others = network.edge_count, network.pair_count - network.edge_count

    def by_chance(rate: float) -> bool:
        share = all_edges / (all_edges + rate * all_others)
        tails = special.bdtr(edges, listed, share), special.bdtrc(edges - 1, listed, share)
        return bool(min(tails) > BY_CHANCE)

    if not all_edges or not all_others:
        return "fair", 1.0
    found = (listed - edges) / all_others * all_edges / edges
    if given is not None:
        if not by_chance(given) and not given / RATE_TOLERANCE <= found <= given * RATE_TOLERANCE:
            raise FitError(
                f"The sampling rate {given:.3g} contradicts the network. The list holds {edges:,} "
                f"of its {all_edges:,} edges and {listed - edges:,} of its {all_others:,} "
                f"non-edges, which is a rate of {found:.3g}. Leave it out to have it worked out."
            )
        return ("fair" if given == 1 else "sampled"), given
    # As many non-edges as edges is no accident, however short the list.
    if by_chance(1) and (listed != 2 * edges or edges < 3 or found > 1 / RATE_TOLERANCE):
        return "fair", 1.0
    if found and _look_random(network, tails[~outcomes], heads[~outcomes], rng):
        return "sampled", found
    return ("chosen" if 0 < found < THINNED else "uneven"), None


def _look_random(network: Network, tails: Ints, heads: Ints, rng: Generator) -> bool:
    """Whether these non-edges have the degrees and shared partners of any others."""
    some = rng.choice(len(tails), min(len(tails), COMPARED_NON_EDGES), replace=False)
    others = uniform_non_edges(network, COMPARED_NON_EDGES, rng)
    for measure in (preferential_attachment, adamic_adar):
        own, usual = measure(network, tails[some], heads[some]), measure(network, *others)
        ranks = mid_ranks(np.append(own, usual)) / (len(own) + len(usual))
        gap = abs(ranks[: len(own)].mean() - ranks[len(own) :].mean())  # AUC − ½
        # Where few pairs share a partner, ranks are far from normal: one such pair proves nothing.
        error = max(ranks.std(), len(own) ** -0.5) * (1 / len(own) + 1 / len(usual)) ** 0.5
        if gap > max(UNEVEN_AUC, UNEVEN_ERRORS * error):
            return False
    return True


def _probabilities(values: Floats, scale: str) -> Floats:
    """A finite logit is never certain, though its probability would round to 0 or 1."""
    if scale != "logit":
        return values
    chances, finite = special.expit(values), np.isfinite(values)
    return np.where(finite, chances.clip(np.finfo(float).tiny, np.nextafter(1, 0)), chances)


def _population(
    forecasts: Forecasts, values: Floats, outcomes: Bools, sampling: Sampling, rate: float | None
) -> Population | None:
    """Of the two, the one whose density the forecasts come nearer to on average."""
    told = forecasts.calibrated_for
    if forecasts.rows.scale == "score" or (sampling == "chosen" and told != "list"):
        return None
    if sampling == "fair":
        return "network"
    if rate is None or told:
        return "list" if rate is None else told
    chances = _probabilities(values, forecasts.rows.scale)
    gaps = [
        np.ptp(bounded_log_odds(np.average([chances, outcomes], axis=1, weights=weights)))
        for weights in (np.where(outcomes, 1, 1 / rate), None)
    ]
    return "network" if gaps[0] <= gaps[1] else "list"
