"""From the test and its cautions to the verdict that they bear."""

from collections.abc import Iterable
from typing import Any

from gofreport.results import Diagnosis, StatisticResult, Verdict
from gofreport.simulation.references.distribution import Cautions


def judge(
    extreme: bool,
    sound: bool,
    cautions: Cautions,
    panels: Iterable[StatisticResult],
    parts_vary: bool = False,
) -> tuple[Verdict, list[Diagnosis]]:
    """The verdict, and what a reader must know beside it.

    `extreme` says that the p-value is at most the level, and `sound` that the replicates are fit
    for a test. The parts of a series may vary though their pooled curves do not.
    """
    found, tested = [], [each for each in panels if each.role != "fitted"]
    verdict: Verdict = "rejected" if extreme else "not rejected"
    if not (sound and tested):
        verdict = "inconclusive"
    mild = verdict == "rejected" and cautions.only_gross and not any(each.gross for each in tested)
    if mild or (verdict == "not rejected" and cautions.doubtful):
        verdict, what = "inconclusive", cautions.fitted_to[-1]
        message = (
            f"The model was fitted to these very {what}, and such fitting can "
            "itself cause a "
            f"misfit as mild as this one{'' if mild else ', in the number of edges'}. "
            "For a verdict, pass a function that refits it: gofreport.supplied(model, refit=...)."
        )
        kind: Any = f"fitted to {what}"
        found.append(Diagnosis(kind=kind, message=message))
    if not tested:
        message = "The fit matched every statistic asked for, so none can test it. Ask for others."
        found.append(Diagnosis(kind="nothing varies", message=message))
    elif not (parts_vary or any(each.varies for each in tested)):
        message = (
            "Nothing could vary: every replicate has the observed network's statistics, so the "
            "test says nothing for or against the model."
        )
        found.append(Diagnosis(kind="nothing varies", message=message))
    elif verdict == "not rejected" and cautions.weak:
        found.append(Diagnosis(kind="weak evidence", message=cautions.weak))
    return verdict, found
