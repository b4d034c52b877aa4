"""Forecasts of the last wave, from a fit that has seen only the waves before it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.dyad_odds import chance_of_both
from gofreport.core.errors import FitError
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.core.pairs import PairSet, pair_keys
from gofreport.core.series import present
from gofreport.core.transitions import with_past
from gofreport.models.families.family import smoothed_density
from gofreport.models.protocol import Fit, Fitter
from gofreport.prediction.crossvalidation import forecast_weights, held_out_probabilities
from gofreport.prediction.estimation import Simulated, null_draws, until_settled
from gofreport.prediction.listing import Listing, list_pairs
from gofreport.prediction.reliability import Reliability
from gofreport.prediction.scored import Scored
from gofreport.prediction.sources import MONTE_CARLO, Source
from gofreport.results import Scores
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers


def from_next_wave(network: Joined, fitter: Fitter, streams: Streams) -> Source:
    wave, rng = _NextWave.of(network, streams.child("pairs").rng()), streams.child("waves").rng()
    fit = fitter(wave.training, rng)
    source = wave.source(network, fit, rng)
    return replace(source, simulate=partial(wave.estimation_null, fitter, fit, source))


@dataclass(frozen=True, eq=False)
class _NextWave:
    """`training` is the wave before the last, on all its own nodes, and knows the one before it."""

    training: Network
    last: Network
    places: Ints  # of the last wave's nodes in `training`
    pairs: Listing  # of the last wave

    @classmethod
    def of(cls, network: Joined, rng: Generator) -> "_NextWave":
        last = network.parts[-1]
        assert last.node_set.past
        *earlier, wave = last.node_set.past.earlier
        nodes = present(wave)
        training = with_past(earlier, wave, nodes)
        places = (np.cumsum(nodes) - 1)[last.node_set.past.places]
        return cls(training if last.weighted else training.ties, last, places, _listed(last, rng))

    def source(self, network: Joined, fit: Fit, rng: Generator) -> Source:
        """`fit` is to `training`."""
        pairs, numbers = self.pairs, network.numbers[-1]
        in_whole = Listing(numbers[pairs.tails], numbers[pairs.heads], pairs.rates)
        scored = Scored.of(network, in_whole, self._forecasts(fit, rng))
        if fit.weighted:
            tails, heads = self.places[np.array(self.last.edges)]
            complete = replace(self.training, missing=PairSet())
            outcomes = complete.with_edges(tails, heads, self.last.edge_weights)
            scored = replace(scored, of_weights=forecast_weights(outcomes, fit, self._asked, rng))
        note = (
            f"The last wave, “{network.labels[-1]}”, was forecast from a fit to wave "
            f"“{network.labels[-2]}”, which saw nothing of it."
        )
        return Source(
            "next wave",
            scored,
            scored,
            scored,
            None if fit.probabilities else MONTE_CARLO,
            (note,),
            density=smoothed_density(self.training),
            mutual=fit.tie_dyads.mutual if fit.tie_dyads else None,
        )

    def estimation_null(
        self, fitter: Fitter, fit: Fit, source: Source, streams: Streams, workers: Workers
    ) -> Simulated:
        """Both waves are drawn from the fit, and a fit to the first forecasts the second."""
        work = self.training.pair_count + len(self.pairs)
        draws = 0 if self.pairs.rates is not None else null_draws(self.training, fit, work, 2)
        if not (draws and fit.probabilities) or fit.weighted:
            return Simulated("Refitting this model to many simulated waves would be too slow.")
        training = self.training
        known = training.hide(fit.memory.previous.missing) if fit.memory else training
        seen, scored, forecasts = known.pairs(), source.scored, source.curve.forecasts
        chances = fit.probabilities(*seen)

        def null_curve(index: int) -> tuple[Floats, float, None]:
            rng = streams.rng(index)
            drawn = _flipped(known, Listing(*seen), chances, source.mutual, rng)
            later = _flipped(self.last, self.pairs, scored.probabilities, source.mutual, rng)
            own = Scored.of(later, self.pairs, self._forecasts(fitter(drawn, rng), rng))
            curve = Reliability.of(own)
            return curve.carried_to(forecasts), curve.excess, None

        try:
            return until_settled(null_curve, draws, source.curve.excess, workers, fit.releases_gil)
        except FitError as error:
            return Simulated(f"The model could not be refitted to a simulated wave. {error}")

    @property
    def _asked(self) -> Listing:
        return Listing(self.places[self.pairs.tails], self.places[self.pairs.heads])

    def _forecasts(self, fit: Fit, rng: Generator) -> Floats:
        if fit.memory:
            fit = replace(fit, probabilities=fit.memory.after(self.training))
        return held_out_probabilities(self.training, fit, self._asked, rng)


def persistence(previous: Network, scored: Scored) -> Scores:
    """Of the plainest forecast: that a wave is the one before it. Its log loss is infinite."""
    tied = previous.has_edges(scored.tails, scored.heads)
    wrong = scored.mean(tied != scored.outcomes)
    return Scores(log_loss=None, brier=wrong, accuracy=1 - wrong, auc=None, average_precision=None)


def _listed(wave: Network, rng: Generator) -> Listing:
    """A sample of non-edges would miss the ties that dissolved, so each old tie is listed."""
    pairs, previous = list_pairs(wave, rng), wave.previous
    if pairs.rates is None or previous is None:
        return pairs
    others = ~previous.has_edges(pairs.tails, pairs.heads)
    old = np.array(previous.edges)[:, wave.is_observed(*previous.edges)]
    tails, heads = np.hstack([old, [pairs.tails[others], pairs.heads[others]]])
    return Listing(tails, heads, np.append(np.ones(old.shape[1]), pairs.rates[others]))


def _flipped(
    network: Network, pairs: Listing, chances: Floats, mutual: float | None, rng: Generator
) -> Network:
    """A draw with these margins, in which `mutual` is the odds ratio of a pair's two directions."""
    linked = rng.random(len(chances)) < chances
    if mutual is not None:
        keys = pair_keys(np.minimum(pairs.tails, pairs.heads), np.maximum(pairs.tails, pairs.heads))
        order = np.argsort(keys)
        twice = np.flatnonzero(np.diff(keys[order]) == 0)
        one, other = order[twice], order[twice + 1]
        both = chance_of_both(chances[one], chances[other], min(mutual, 1e30))
        scale = np.where(linked[one], chances[one], 1 - chances[one])
        linked[other] = rng.random(len(one)) * scale < np.where(
            linked[one], both, chances[other] - both
        )
    return network.with_edges(pairs.tails[linked], pairs.heads[linked])
