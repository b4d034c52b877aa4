"""The forecasts of a model's weights, in words."""

from gofreport.report.wording import counted, number, p_value, percent, sentences, told_apart
from gofreport.results import Prediction, TransformCurve, WeightScores

AMONG = {"pairs": "all pairs", "ties": "the ties"}


def weights_verdict(prediction: Prediction, alpha: float, full: bool = True) -> str:
    """Empty for a model that has no law of weights."""
    scores = prediction.weights
    if scores is None:
        return ""
    which = f"{'Held-out' if prediction.held_out else 'In-sample'} log loss of the {scores.outcome}"
    loss = f"{which} is {number(scores.log_loss)}"
    if scores.impossible_pairs:
        loss = f"{which} is infinite: {counted(scores.impossible_pairs, 'weight')} had no chance"
    return sentences(transform_verdict(prediction, alpha, full), loss * full)


def transform_verdict(prediction: Prediction, alpha: float, full: bool = True) -> str | None:
    p, scores = prediction.pit_p_value, prediction.weights
    if p is None or scores is None:
        return None
    if p > alpha:
        return f"The weights were not found to stray from their forecasts (p = {p_value(p, alpha)})"
    beyond = ", beyond what estimation explains" * prediction.held_out
    found = f"The weights stray from their forecasts{beyond} (p = {p_value(p, alpha)})"
    return found + _worst(scores) * full


def sides(curve: TransformCurve) -> list[int]:
    """At each level, 1 above the band and −1 below it."""
    points = zip(curve.shares, curve.lower, curve.upper, strict=False)
    return [(share > upper) - (share < lower) for share, lower, upper in points]


def _worst(scores: WeightScores) -> str:
    """Of the levels outside the band, the one with the widest gap."""
    outside = [
        (abs(curve.shares[at] - curve.expected[at]), at, curve)
        for curve in scores.transforms
        for at, side in enumerate(sides(curve))
        if side
    ]
    if not outside:
        return ""
    _, at, curve = max(outside, key=lambda each: each[0])
    shares = curve.levels[at], curve.shares[at], curve.expected[at]
    top = shares[0] > 0.5
    level, *both = (1 - each if top else each for each in shares)
    found, expected = told_apart(percent, 2, *both)
    return (
        f": {found} of {curve.among} are in the {'top' if top else 'bottom'} {percent(level)} of "
        f"their forecast distribution, against {expected} under a true model"
    )
