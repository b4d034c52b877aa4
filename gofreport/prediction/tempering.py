"""A fit with its overfitting taken out, to stand in for the truth in simulations."""

from dataclasses import replace

import numpy as np
from scipy import special

from gofreport.core.odds import EdgeOdds
from gofreport.prediction.recalibration import logistic_line
from gofreport.prediction.scored import LARGEST_LOG_ODDS, Scored, bounded_log_odds, totals

HALVINGS = 30


def tempered(odds: EdgeOdds, held_out: Scored) -> EdgeOdds:
    """The fitted odds, flattened as far as the held-out pairs ask, at the same density.

    Fitted log-odds are signal plus noise, and the calibration slope is the signal's share of their
    variance. Scaling them by its root leaves them as spread as the signal alone.
    """
    power, pairs = _calibration_slope(held_out) ** 0.5, (held_out.tails, held_out.heads)
    table = np.minimum(odds.table**power, np.exp(LARGEST_LOG_ODDS))
    flatter = EdgeOdds(odds.sender**power, odds.receiver**power, odds.blocks, table)
    density = odds.probabilities(*pairs).mean()
    log_odds, times = np.unique(bounded_log_odds(flatter.probabilities(*pairs)), return_counts=True)
    target, shift = special.expit(bounded_log_odds(density)) * times.sum(), 0.0
    for step in 2 * LARGEST_LOG_ODDS * 0.5 ** np.arange(HALVINGS):
        shift += step if special.expit(log_odds + shift) @ times < target else -step
    return replace(flatter, table=table * np.exp(shift))


def _calibration_slope(scored: Scored) -> float:
    """Of the outcomes' logistic regression on the forecast log-odds, kept from 0 to 1."""
    log_odds, level = np.unique(bounded_log_odds(scored.probabilities), return_inverse=True)
    if len(log_odds) == 1 or np.ptp(1 * scored.outcomes) == 0:
        return 1.0
    design = np.column_stack([np.ones(len(log_odds)), log_odds])
    line = logistic_line(design, totals(level, scored.outcomes), 1.0 * np.bincount(level))
    return float(line[1].clip(0, 1))
