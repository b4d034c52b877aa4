"""python -m validation [STUDY]...: runs the studies and rewrites their tables in the docs."""

from functools import partial

from validation import (
    bare_fits,
    calibration,
    comparison,
    ergm,
    folds,
    forecasts,
    generators,
    many_networks,
    projectivity,
    realistic,
    suggestions,
    verdicts,
    waves,
    weight_checks,
    weight_forecasts,
    weighted_worlds,
)
from validation.study import run_named

STUDIES = {
    "random": realistic.random_table,
    "hard": partial(realistic.hard_table, list(realistic.HARD)),
    "reciprocity": realistic.reciprocity_table,
    "weighted-random": weighted_worlds.table,
    "exact": partial(verdicts.table, verdicts.EXACT, 400),
    "power": partial(verdicts.table, verdicts.WRONG_MODELS, 400),
    "closure": partial(realistic.hard_table, list(realistic.CLOSED)),
    "suggestions": partial(suggestions.table, 300),
    "weight-suggestions": partial(weight_forecasts.suggestion_table, 6, 60),
    "matrices": bare_fits.table,
    "weight-checks": partial(weight_checks.table, 60),
    "collections": many_networks.table,
    "generators": partial(generators.run, 400),
    "ergm": partial(ergm.run, 400),
    "shrinkage": realistic.shrinkage_table,
    "calibration": partial(calibration.run, 100),
    "weight-transform": partial(weight_forecasts.transform_table, 20),
    "forecasts": partial(forecasts.run, 400),
    "long-list": forecasts.cost_table,
    "folds": partial(folds.run, 200),
    "comparison": partial(comparison.run, 200),
    "projectivity": partial(projectivity.table, 90),
    "waves": partial(waves.table, 180),
}

if __name__ == "__main__":
    run_named("validity.md", STUDIES)
