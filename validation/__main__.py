"""python -m validation [STUDY]...: runs the studies and rewrites their tables in the docs."""

import sys
from functools import partial

from validation import calibration, comparison, ergm, folds, verdicts
from validation.study import publish

NETWORKS = 400
STUDIES = {
    "power": partial(verdicts.table, verdicts.WRONG_MODELS),
    "conditional": partial(verdicts.table, verdicts.CONDITIONAL),
    "refit": partial(verdicts.table, verdicts.REFITTED),
    "matrices": partial(verdicts.table, verdicts.MATRICES),
    "ergm": ergm.run,
    "calibration": calibration.run,
    "folds": folds.run,
    "comparison": comparison.run,
}

if __name__ == "__main__":
    chosen = sys.argv[1:] or list(STUDIES)
    if not set(chosen) <= set(STUDIES):
        sys.exit(f"Choose from: {', '.join(STUDIES)}.")
    for name in chosen:
        publish("validity.md", name, STUDIES[name](NETWORKS))
