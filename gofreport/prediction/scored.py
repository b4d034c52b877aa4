"""Pairs with their forecasts and outcomes, the losses, and standard errors of their means."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from gofreport.core.arrays import Bools, Floats, Ints, cached, levels_of
from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.core.pairs import pair_keys
from gofreport.core.sampling import shifted_odds
from gofreport.prediction.listing import Listing
from gofreport.prediction.weight_forecasts import WeightForecasts

LARGEST_LOG_ODDS = 30
ROUNDING = 1e-14  # forecasts that differ by no more than this share are tied


@dataclass(frozen=True, eq=False)
class Scored:
    """Parallel arrays in order of fold, aligned across the models that share a plan."""

    tails: Ints
    heads: Ints
    outcomes: Bools
    probabilities: Floats
    weights: Floats  # how many pairs each stands for in its repeat
    fold: Ints
    rates: Floats | None = None  # as in `Listing`
    first_repeat_size: int | None = None
    fold_blocks: tuple[Ints | None, ...] = ()  # the blocks that each training fit estimated
    from_replicates: bool = False  # the probabilities carry Monte Carlo noise
    scores: Floats | None = None  # the user's own numbers, by which the pairs are ranked
    of_weights: WeightForecasts | None = None

    @classmethod
    def of(
        cls,
        network: Network,
        pairs: Listing,
        probabilities: Floats,
        fold: Ints | None = None,
        outcomes: Bools | None = None,
    ) -> "Scored":
        values = np.asarray(probabilities, np.float64)
        if values.shape != (len(pairs),) or not ((values >= 0) & (values <= 1)).all():
            raise FitError(
                "The model did not give one probability from 0 to 1 for each pair. Check what "
                "it returns for pairs that were missing when it was fitted."
            )
        outcomes = network.has_edges(pairs.tails, pairs.heads) if outcomes is None else outcomes
        fold = np.zeros(len(pairs), np.int32) if fold is None else fold
        weights = pairs.weights(outcomes)
        return cls(pairs.tails, pairs.heads, outcomes, values, weights, fold, pairs.rates)

    def __len__(self) -> int:
        return len(self.tails)

    @property
    def pairs(self) -> Listing:
        return Listing(self.tails, self.heads, self.rates)

    def first_repeat(self) -> "Scored":
        """Each pair once."""
        if self.first_repeat_size in (None, len(self)):
            return self
        first = slice(self.first_repeat_size)
        arrays = "tails", "heads", "outcomes", "probabilities", "weights", "fold", "rates"
        present = (name for name in (*arrays, "of_weights") if getattr(self, name) is not None)
        return replace(self, **{name: getattr(self, name)[first] for name in present})

    def unweighted(self) -> "Scored":
        """As a list that stands for itself alone, with the probabilities that hold within it."""
        if self.rates is None:
            return self
        chances = shifted_odds(self.probabilities, 1 / self.rates)
        plain = replace(self, probabilities=chances, weights=np.ones(len(self)), rates=None)
        if self.scores is not None:
            vars(plain)["levels"] = self.levels  # spares a sort
        return plain

    @cached
    def levels(self) -> Ints:
        """Each pair's place among the distinct forecasts, from the lowest."""
        if self.scores is None:
            return levels_of(self.probabilities, ROUNDING)
        return np.unique(self.scores, return_inverse=True)[1]

    @property
    def losses(self) -> Floats:
        """Of the ties. A law of counts knows the chance of no tie where it is lost to rounding."""
        losses = log_losses(self.outcomes, self.probabilities)
        if self.of_weights is None:
            return losses
        return np.where(np.isinf(losses) & ~self.outcomes, self.of_weights.losses, losses)

    def mean(self, values: Floats | Bools) -> float:
        return float((self.weights * values).sum() / self.weights.sum())

    def node_sums(self, values: Floats, size: int = 0) -> Floats:
        """For each node, the sum over the pairs that touch it."""
        size = max(size, int(self.tails.max()) + 1, int(self.heads.max()) + 1)
        return totals(self.tails, values, size) + totals(self.heads, values, size)

    @cached
    def dyads(self) -> Ints:
        """A number for each unordered pair, which its repeats and its two directions share."""
        keys = pair_keys(np.minimum(self.tails, self.heads), np.maximum(self.tails, self.heads))
        if (keys[1:] > keys[:-1]).all():
            return np.arange(len(keys))
        return np.unique(keys, return_inverse=True)[1]


def totals(labels: Ints, values: Floats | Bools, size: int = 0) -> Floats:
    """The sum of the values with each label."""
    return np.asarray(np.bincount(labels, values, size), float)


def bounded_log_odds(probabilities: Floats | float) -> Floats:
    """For binning and fitting. Losses are never clipped."""
    return special.logit(probabilities).clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)


def log_losses(outcomes: Bools, probabilities: Floats) -> Floats:
    """In nats. Infinite where what happened was given probability 0."""
    with np.errstate(divide="ignore"):
        return np.where(outcomes, 0 - np.log(probabilities), 0 - np.log1p(-probabilities))


def brier_losses(outcomes: Bools, probabilities: Floats) -> Floats:
    return (probabilities - outcomes) ** 2


def standard_error(scored: Scored, values: Floats | Bools) -> float | None:
    """Of `scored.mean(values)`. For a paired difference, pass the difference of two losses."""
    if not np.isfinite(values).all():
        return None
    terms = scored.weights * (values - scored.mean(values)) / scored.weights.sum()
    return standard_error_of_sum(scored, terms)


def standard_error_of_sum(scored: Scored, terms: Floats) -> float | None:
    """Of a sum of centred terms, one a pair, of which any two that share a node may covary.

    This is the dyadic-robust estimator. It can come out small or negative by chance, so it is
    never let below the estimate for independent pairs.
    """
    by_dyad = np.bincount(scored.dyads, terms)
    if len(by_dyad) < 2:
        return None
    independent = (by_dyad**2).sum()
    return float(np.sqrt(max((scored.node_sums(terms) ** 2).sum() - independent, independent)))
