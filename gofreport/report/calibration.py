"""Scores and calibration in words."""

from gofreport.report.wording import counted, number, p_value, percent, sentences
from gofreport.results import Calibration, GroupCalibration, Prediction

_SOURCES = {
    "cross-validation": "held out",
    "forecasts": "supplied forecasts",
    "in-sample": "in-sample",
    "replicates": "in-sample, from replicates",
    "conditional": "in-sample, given all other pairs",
}


def basis(prediction: Prediction) -> str:
    return _SOURCES[prediction.source]


def skill(prediction: Prediction) -> str:
    loss, baseline = prediction.log_loss, prediction.baseline.log_loss
    which = "Held-out log loss" if prediction.held_out else "In-sample log loss, which flatters,"
    if prediction.impossible_pairs:
        outcomes = counted(prediction.impossible_pairs, "outcome")
        return f"{which} is infinite, since probability 0 was given to {outcomes} that occurred"
    if loss is None or not baseline:
        return f"{which} is {number(loss)}"
    gain = 1 - loss / baseline
    if abs(gain) < 0.005:
        return f"{which} is {number(loss)}, about that of a constant density"
    how = f"{percent(abs(gain))} {'better' if gain > 0 else 'worse'}"
    return f"{which} is {number(loss)}, {how} than a constant density"


def calibration_verdict(calibration: Calibration, alpha: float) -> str:
    """Only the test that repeats the estimation is evidence against a family."""
    plain, model = calibration.p_value, calibration.model_p_value
    stretch = calibration.departure
    example = (
        f": pairs given about {percent(stretch.forecast)} are linked "
        f"{percent(stretch.frequency)} of the time"
        if stretch and percent(stretch.forecast) != percent(stretch.frequency)
        else ""
    )
    if model is not None and model <= alpha:
        return (
            "Probabilities are miscalibrated beyond what estimation explains "
            f"(p = {p_value(model, alpha)}){example}"
        )
    if plain is not None and plain <= alpha:
        found = f"Probabilities are miscalibrated (p = {p_value(plain, alpha)}){example}"
        if model is None:
            return found
        return sentences(
            found, f"Estimation alone could explain that (p = {p_value(model, alpha)})"
        )
    if plain is not None:
        return f"No miscalibration was found (p = {p_value(plain, alpha)})"
    if model is not None:
        return f"No miscalibration beyond estimation was found (p = {p_value(model, alpha)})"
    return "Calibration was not tested"


def outside(group: GroupCalibration) -> bool:
    low, high = group.lower, group.upper
    return low is not None and high is not None and not low <= group.frequency <= high


def stray_groups(calibration: Calibration) -> list[GroupCalibration]:
    """The groups outside their range, by the number of edges that the forecasts miss."""
    strays = filter(outside, calibration.groups)
    return sorted(strays, key=lambda group: -group.pairs * abs(group.frequency - group.forecast))


def group_verdict(calibration: Calibration) -> str | None:
    strays = stray_groups(calibration)
    if not strays:
        return None
    worst = strays[0]
    return (
        f"{len(strays)} of {counted(len(calibration.groups), 'group')} of pairs "
        f"{'is' if len(strays) == 1 else 'are'} off: for {worst.grouping} {worst.group}, "
        f"{percent(worst.forecast)} is forecast and {percent(worst.frequency)} are linked"
    )


def prediction_verdict(prediction: Prediction, alpha: float, groups: bool) -> str:
    calibration = prediction.calibration
    if calibration is None:
        return sentences(skill(prediction))
    by_group = group_verdict(calibration)
    if by_group and not groups:
        by_group = "Some groups of pairs are off"
    return sentences(skill(prediction), calibration_verdict(calibration, alpha), by_group)
