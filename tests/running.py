"""Short ways to fit, check, score and measure."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

import gofreport
from gofreport.models.abilities import Forecasts
from gofreport.models.families import FAMILIES
from gofreport.models.protocol import SLOW, Fit, Refit
from gofreport.prediction import ForecastList, plan_folds, predict, score_forecasts
from gofreport.readers import ForecastRows
from gofreport.results import Settings
from gofreport.simulation.streams import Streams
from gofreport.simulation.workers import Workers
from gofreport.specs import candidates
from gofreport.statistics import select

SCHEMES = ["latin", "random", "net", "loo"]


ONE = Workers(jobs=1)


BINARY = [name for name, family in FAMILIES.items() if not family().weighted]


def fitted(spec, network, seed=0):
    return candidates(spec, Settings())[0].fit(network, np.random.default_rng(seed))


def quick(network, model, replicates=99, **options):
    """The first model's results, without prediction unless it is asked for."""
    options = {"cv": "none", "jobs": 1, "spectral_fit": False} | options
    return gofreport.check(network, model, replicates, **options).results.models[0]


def stretched(probabilities, factor):
    log_odds = np.log(probabilities / (1 - probabilities))
    return expit(log_odds.mean() + factor * (log_odds - log_odds.mean()))


def forecasting(tails, heads, probabilities, rate=None):
    rows = ForecastRows(np.array(tails), np.array(heads), np.asarray(probabilities), "probability")
    return Fit("forecasts", forecasts=Forecasts(rows, rate))


def run(network, fit, scheme="latin", folds=5, repeats=1, seed=0, workers=ONE, **more):
    if fit.forecasts:
        listed = ForecastList.of(network, fit.forecasts, np.random.default_rng(seed))
        return score_forecasts(listed, Streams(seed), workers, families=False)
    plan = plan_folds(network, scheme, folds, repeats, Streams(seed))
    return predict(network, fit, plan, Streams(seed), workers, **more)


def rejection_rate(p_values):
    return np.mean(np.array(p_values) <= 0.05)


def chosen(network, requested=None, seed=0, **options):
    found = select(network, requested, np.random.default_rng(seed), **options)
    return {statistic.name: statistic for statistic in found}


def curve(network, name, odds=None, **options):
    (statistic,) = chosen(network, [name], **options).values()
    return statistic.compute(network, odds)


def histogram(values):
    return np.bincount(np.array(list(values), int), minlength=1).tolist()


def slowly(fit):
    """A fit that is refitted for the folds alone, which spares the calibration test."""
    return replace(fit, refit=Refit(fit.refit, SLOW))


def observed_terms(fit):
    return fit.chain(1, 1, np.random.default_rng(0)).terms.observed
