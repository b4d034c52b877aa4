"""A fit with its overfitting taken out, to stand in for the truth in simulations."""

from dataclasses import replace

import numpy as np
import scipy
from scipy import special

from gofreport.core.arrays import Floats
from gofreport.core.odds import EdgeOdds
from gofreport.prediction.scored import LARGEST_LOG_ODDS, Scored, bounded_log_odds


def tempered(odds: EdgeOdds, held_out: Scored) -> EdgeOdds:
    """The fitted odds, flattened as far as the held-out pairs ask, at the same density.

    Fitted log-odds are signal plus noise, and the calibration slope is the signal's share of their
    variance. Scaling them by its root leaves them as spread as the signal alone.
    """
    power, pairs = _calibration_slope(held_out) ** 0.5, (held_out.tails, held_out.heads)
    table = np.minimum(odds.table**power, np.exp(LARGEST_LOG_ODDS))
    flatter = EdgeOdds(odds.sender**power, odds.receiver**power, odds.blocks, table)
    density = odds.probabilities(*pairs).mean()
    log_odds = bounded_log_odds(flatter.probabilities(*pairs))
    target, reach = special.expit(bounded_log_odds(density)), 2 * LARGEST_LOG_ODDS + 1
    shift = scipy.optimize.brentq(
        lambda by: special.expit(log_odds + by).mean() - target, -reach, reach
    )
    return replace(flatter, table=table * np.exp(shift))


def _calibration_slope(scored: Scored) -> float:
    """Of the outcomes' logistic regression on the forecast log-odds, kept from 0 to 1."""
    log_odds = bounded_log_odds(scored.probabilities)

    def loss_and_gradient(line: Floats) -> tuple[float, Floats]:
        fitted = line[0] + line[1] * log_odds
        errors = special.expit(fitted) - scored.outcomes
        loss = np.mean(np.logaddexp(0, fitted) - scored.outcomes * fitted)
        return loss, np.array([errors.mean(), (errors * log_odds).mean()])

    best = scipy.optimize.minimize(
        loss_and_gradient, [0, 1], jac=True, bounds=[(None, None), (0, 1)]
    )
    return float(best.x[1])
