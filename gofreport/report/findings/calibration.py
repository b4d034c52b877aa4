"""Scores and calibration in words."""

from gofreport.report.findings.forecasts import (
    list_facts,
    ranking_verdict,
    recalibration_verdict,
    rivals_verdict,
)
from gofreport.report.findings.weight_forecasts import transform_verdict, weights_verdict
from gofreport.report.wording import (
    counted,
    number,
    p_value,
    percent,
    sentences,
    told_apart,
    uncapital,
)
from gofreport.results import Calibration, Departure, GroupCalibration, Prediction

_SOURCES = {
    "cross-validation": "held out",
    "next wave": "last wave, forecast",
    "forecasts": "supplied forecasts",
    "test list": "test list",
    "in-sample": "in-sample",
    "replicates": "in-sample, from replicates",
    "conditional": "in-sample, given all other pairs",
}
_TOO_GOOD = 0.975  # a p-value
_FEW_PAIRS = 20  # below which a share needs its count beside it


def scored_on(prediction: Prediction) -> str:
    facts = prediction.listed
    if facts and facts.sampling == "sampled":
        return f"{_SOURCES[prediction.source]}, {'network' if prediction.sampled else 'list'} scale"
    return _SOURCES[prediction.source]


def log_loss_verdict(prediction: Prediction) -> str:
    loss, baseline = prediction.log_loss, prediction.baseline.log_loss
    which = "Held-out log loss" if prediction.held_out else "In-sample log loss"
    which = "Forecasting the last wave, log loss" if prediction.source == "next wave" else which
    which += " of the ties" * bool(prediction.weights)
    if prediction.fixed_pairs:
        which += f", without the {counted(prediction.fixed_pairs, 'pair')} that the model fixes,"
    if prediction.impossible_pairs:
        outcomes = counted(prediction.impossible_pairs, "outcome")
        return (
            f"{which} is infinite: probability 0 was given to {outcomes} that occurred, perhaps "
            "through rounding or clipping"
        )
    one_outcome = prediction.calibration and prediction.calibration.mean_outcome in (0, 1)
    if loss is None or not baseline or one_outcome:
        return f"{which} is {number(loss)}"
    gain = 1 - loss / baseline
    if abs(gain) < 0.005:
        return f"{which} is {number(loss)}, about that of a constant density"
    if gain < -1:
        return f"{which} is {number(loss)}, {number(1 - gain, 2)} times that of a constant density"
    how = f"{percent(abs(gain))} {'better' if gain > 0 else 'worse'}"
    return f"{which} is {number(loss)}, {how} than a constant density"


def persistence_verdict(prediction: Prediction) -> str | None:
    plain = prediction.persistence
    if plain is None or plain.brier is None or prediction.brier is None:
        return None
    own, other = told_apart(number, 3, prediction.brier, plain.brier)
    return f"The Brier score is {own}, against {other} for the guess that no tie changes"


def _example(stretch: Departure | None) -> str:
    if stretch is None or percent(stretch.forecast) == percent(stretch.frequency):
        return ""
    few = f" (only {counted(max(1, round(stretch.pairs)), 'pair')})" * (stretch.pairs < _FEW_PAIRS)
    return (
        f": pairs given about {percent(stretch.forecast)} are linked "
        f"{percent(stretch.frequency)} of the time{few}"
    )


def calibration_verdict(
    calibration: Calibration, held_out: bool, alpha: float, full: bool = True
) -> str:
    """Only the test that repeats the estimation is evidence against a family."""
    plain, model = calibration.p_value, calibration.model_p_value
    example = _example(calibration.departure) * full
    if model is not None and model <= alpha:
        return (
            "Probabilities are miscalibrated beyond what estimation explains "
            f"(p = {p_value(model, alpha)}){example}"
        )
    if plain is not None and plain <= alpha:
        found = f"should not be taken at face value (p = {p_value(plain, alpha)}){example}"
        if model is None:
            return (
                f"Probabilities {found}; that need not fault the kind of model, since estimation "
                "alone can cause it"
            )
        return (
            f"Miscalibration is within what estimation explains (p = {p_value(model, alpha)}), "
            f"though the probabilities {found}"
        )
    if plain is not None and plain > _TOO_GOOD and not held_out and calibration.uncertainty:
        return (
            f"Probabilities match these pairs unusually closely (p = {p_value(plain, alpha)}), as "
            "when they were fitted to them, so this is no evidence of calibration"
        )
    if plain is not None:
        return f"No overall miscalibration was found (p = {p_value(plain, alpha)})"
    if model is not None:
        return f"No miscalibration beyond estimation was found (p = {p_value(model, alpha)})"
    return "Calibration was not tested"


def outside(group: GroupCalibration) -> bool:
    low, high = group.lower, group.upper
    return low is not None and high is not None and not low <= group.frequency <= high


def group_name(group: GroupCalibration) -> str:
    if group.pooled:
        return f"{group.pooled} {group.attribute or 'block'}"
    if group.attribute and len(group.levels) == 1:
        return f"within {group.attribute} {group.levels[0]}"
    return f"{group.attribute}: {group.group}" if group.attribute else group.group


def worst_groups(calibration: Calibration) -> list[GroupCalibration]:
    """Those outside their range first, and then by how far they are from their forecast."""

    def surprise(group: GroupCalibration) -> float:
        both = group.frequency + group.forecast
        return group.pairs * (group.frequency - group.forecast) ** 2 / both if both else 0

    return sorted(calibration.groups, key=lambda group: (not outside(group), -surprise(group)))


def group_verdict(calibration: Calibration, example: bool = True) -> str | None:
    strays = [group for group in worst_groups(calibration) if outside(group)]
    if not strays:
        return None
    worst, total = strays[0], counted(len(calibration.groups), "group")
    found = f"Forecasts are off in {len(strays)} of {total} of pairs"
    if not example:
        return found
    given, linked = told_apart(percent, 2, worst.forecast, worst.frequency)
    return f"{found}: “{group_name(worst)}” is given {given}, and linked {linked} of the time"


def calibration_in_brief(prediction: Prediction, alpha: float, full: bool) -> str:
    """One sentence."""
    calibration = prediction.calibration
    if prediction.impossible_pairs or not calibration:
        ties = log_loss_verdict(prediction)
    else:
        ties = calibration_verdict(calibration, prediction.held_out, alpha, full)
        tests = calibration.p_value, calibration.model_p_value
        groups = group_verdict(calibration, example=False)
        if tests == (None, None):
            ties = f"{log_loss_verdict(prediction)}; {uncapital(ties)}"
        if groups and all(p is None or p > alpha for p in tests):
            ties += f", but {uncapital(groups)}"
    weights = transform_verdict(prediction, alpha, full=False)
    return sentences(f"{weights}; for the ties, {uncapital(ties)}" if weights else ties)


def prediction_verdict(prediction: Prediction, alpha: float, full: bool) -> str:
    calibration, found = prediction.calibration, []
    if calibration and not prediction.impossible_pairs:
        overall = calibration_verdict(calibration, prediction.held_out, alpha, full)
        found = [overall, group_verdict(calibration, full)]
    return sentences(
        weights_verdict(prediction, alpha, full),
        None if prediction.log_loss is None else log_loss_verdict(prediction),
        persistence_verdict(prediction) if full else None,
        *found,
        recalibration_verdict(prediction) if full else None,
        ranking_verdict(prediction, full),
        rivals_verdict(prediction),
        list_facts(prediction),
    )
