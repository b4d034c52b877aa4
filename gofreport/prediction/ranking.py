"""How well forecasts put edges above non-edges: AUC, average precision, Hits@K and MRR."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gofreport.core.arrays import Bools, Floats, Ints, cached, levels_of
from gofreport.prediction.scored import ROUNDING, Scored, standard_error_of_sum, totals
from gofreport.results import Curve

RECALLS = np.linspace(0, 1, 101)
FALSE_RATES = np.concatenate([[0], np.geomspace(1e-5, 1e-2, 12, endpoint=False), RECALLS[1:]])
HITS = 10, 20, 50, 100
FEWEST_FOR_ERRORS = 10  # of each outcome


class _Fold:
    """One fold's pairs, by level from the highest forecast down."""

    def __init__(self, outcomes: Bools, level: Ints, weights: Floats) -> None:
        self.outcomes, self.level, self.weights = outcomes, level, weights
        self.edges, self.others = totals(level, outcomes), totals(level, weights * ~outcomes)
        self.found, self.wrong = self.edges.cumsum(), self.others.cumsum()
        self.precision = self.found / (self.found + self.wrong)
        self.beats = 1 - (self.wrong - self.others / 2) / self.wrong[-1]
        self.auc, self.average = self.over_edges(self.beats), self.over_edges(self.precision)

    def over_edges(self, values: Floats | Bools) -> float:
        return float((self.edges * values).sum() / self.found[-1])

    def on_auc(self) -> Floats:
        beaten_by = (self.found - self.edges / 2) / self.found[-1]
        of_edge = (self.beats - self.auc) / self.found[-1]
        of_other = (beaten_by - self.auc) / self.wrong[-1]
        return self.weights * np.where(self.outcomes, of_edge[self.level], of_other[self.level])

    def on_average(self) -> Floats:
        """A pair moves the precision at every edge that is ranked level with it or below."""
        leverage = self.edges / (self.found + self.wrong)
        raised, lowered = (x[::-1].cumsum()[::-1] for x in (leverage, leverage * self.precision))
        pull = self.outcomes * (self.precision - self.average + raised)[self.level]
        return self.weights * (pull - lowered[self.level]) / self.found[-1]

    def optimism(self) -> float:
        """What average precision would lose to one more sampled non-edge at the very top."""
        top = np.where(self.outcomes, len(self.edges), self.level).argmin()
        unseen = max(self.weights[top] - 1, 0)
        return self.average - self.over_edges(self.found / (self.found + self.wrong + unseen))

    @cached
    def listed_above(self) -> tuple[Floats, Floats]:
        """The listed non-edges above each level, and at or above it."""
        level_with = totals(self.level, ~self.outcomes)
        at_or_above = level_with.cumsum()
        return at_or_above - level_with, at_or_above

    def true_rates(self) -> Floats:
        false, true = (np.append(0, sums / sums[-1]) for sums in (self.wrong, self.found))
        return np.interp(FALSE_RATES, false, true)

    def precisions(self) -> Floats:
        recall = self.found / self.found[-1]
        return self.precision[np.searchsorted(recall, np.maximum(RECALLS - 1e-12, 1e-300))]


@dataclass(frozen=True, eq=False)
class Ranking:
    """Means over the folds that hold both outcomes, of which there must be one.

    Pooling would rank by the folds' training densities, which fall as their own densities rise.
    """

    scored: Scored

    @cached
    def folds(self) -> list[tuple[slice, _Fold]]:
        scored, found = self.scored, []
        bounds = np.searchsorted(scored.fold, np.arange(scored.fold[-1] + 2))
        for part in map(slice, bounds[:-1], bounds[1:]):
            outcomes = scored.outcomes[part]
            if outcomes.any() and not outcomes.all():
                level = (
                    scored.levels
                    if len(bounds) == 2
                    else levels_of(scored.probabilities[part], ROUNDING)
                )
                found.append((part, _Fold(outcomes, level.max() - level, scored.weights[part])))
        return found

    def _mean(self, measure: Callable[[_Fold], Any]) -> Any:
        return np.mean([measure(fold) for _, fold in self.folds], axis=0).tolist()

    def _pulls(self, measure: Callable[[_Fold], Floats]) -> Floats:
        if len(self.folds[0][1].outcomes) == len(self.scored):
            return measure(self.folds[0][1])
        pulls = np.zeros(len(self.scored))
        for part, fold in self.folds:
            pulls[part] = measure(fold) / len(self.folds)
        return pulls

    @cached
    def auc(self) -> float:
        return self._mean(lambda fold: fold.auc)

    @property
    def average_precision(self) -> float:
        return self._mean(lambda fold: fold.average)

    @property
    def density(self) -> float:
        return self._mean(lambda fold: fold.precision[-1])

    @property
    def optimism(self) -> float:
        return 0 if self.scored.rates is None else self._mean(_Fold.optimism)

    @property
    def hits_at(self) -> dict[str, float]:
        """The share of edges strictly above the K-th highest listed non-edge, as OGB has it."""
        shares = self._mean(lambda fold: [fold.over_edges(fold.listed_above[1] < k) for k in HITS])
        return dict(zip(map(str, HITS), shares, strict=True))

    @property
    def mrr(self) -> float:
        """An edge's rank among the listed non-edges counts half of those that tie with it."""
        return self._mean(lambda fold: fold.over_edges(1 / (1 + np.add(*fold.listed_above) / 2)))

    @cached
    def on_auc(self) -> Floats:
        """Each pair's pull on the score, from which its error follows."""
        return self._pulls(_Fold.on_auc)

    @property
    def on_average_precision(self) -> Floats:
        return self._pulls(_Fold.on_average)

    @cached
    def no_errors(self) -> str | None:
        """Why a standard error could not be trusted."""
        outcomes = self.scored.first_repeat().outcomes
        if min(outcomes.sum(), (~outcomes).sum()) < FEWEST_FOR_ERRORS:
            return f"Fewer than {FEWEST_FOR_ERRORS} edges or non-edges were scored."
        return "Edges and non-edges do not overlap in the ranking." if self.auc in (0, 1) else None

    def error(self, pulls: Floats) -> float | None:
        return None if self.no_errors else standard_error_of_sum(self.scored, pulls)

    @property
    def roc(self) -> Curve:
        return Curve(x=[0.0, *FALSE_RATES.tolist()], y=[0.0, *self._mean(_Fold.true_rates)])

    @property
    def precision_recall(self) -> Curve:
        return Curve(x=RECALLS.tolist(), y=self._mean(_Fold.precisions))
