"""Departures in the weights, in words."""

import numpy as np

from gofreport.report.findings.departures import EnvelopeCheck
from gofreport.report.wording import listed, number, percent
from gofreport.results import StatisticResult


def strength_word(result: StatisticResult) -> str:
    """As "in-strength", or "in-degree" for a statistic of ties."""
    degree = result.degree or "degree"
    return degree.replace("degree", "strength") if result.weighted else degree


def in_class(result: StatisticResult, at: int) -> str:
    """What the pairs or nodes of one class have, as "a weight of 10 to 14"."""
    spans = result.spans or []
    low, high = spans[at]
    noun = strength_word(result) if result.degree else "weight"
    if isinstance(result.x[at], str):
        return f"a negative {noun}"
    if low == high == 0 and not result.degree:
        return "no tie"
    some = f"{'an' if noun[0] in 'io' else 'a'} {noun}"
    if low is None:
        return f"{some} of {_exactly(high)} or less"
    if high is None:
        return f"{some} of {_exactly(low)} or more"
    least, most = _exactly(low), _exactly(high)
    if low == high:
        return f"{some} of {least}"
    if 0 in (low, high):
        return f"{some} between {least} and {most}"
    # Classes of amounts share their ends, each of which belongs to the class further from 0.
    if low > 0 and spans[at + 1][0] == high:
        return f"{some} of {least} to under {most}"
    if high < 0 and spans[at - 1][1] == low:
        return f"{some} of over {least} to {most}"
    return f"{some} of {least} to {most}"


def _exactly(bound: float | None) -> str:
    text = number(bound)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def of_placement(check: EnvelopeCheck, seen: str) -> str:
    result = check.result
    low, high = (end or 0 for end in (result.spans or [])[check.worst])
    by = f"their {result.unit}'s {result.degree}" if result.degree else f"their {result.unit}s"
    if low == 0 or high == 100:
        group = f"{'lowest' if low == 0 else 'highest'} {percent((high - low) / 100)} of ties"
    else:
        group = f"ties from {number(low)}% to {number(high)}%"
    return f"Ranked by {by}, the {group} are on average {seen} times as heavy as all ties"


def pattern_of_weights(check: EnvelopeCheck) -> str:
    """What the departures of the distribution of weights have in common, if anything.

    A part is named only if some of its classes leave the envelope, all the same way, and the
    whole part is off that way too.
    """
    x, gaps = check.x, np.nan_to_num(check.observed - check.mean)
    if check.observed[~(x >= 0)].any() or (x < 0).any():
        return ""
    # Light and heavy are by the model's own ties: its lower half, and its top twentieth.
    expected = np.where(x > 0, np.nan_to_num(check.mean), 0)
    if not expected.any():
        return ""
    below = (expected.cumsum() - expected) / expected.sum()
    parts = {
        "pairs with no tie": x == 0,
        "light ties": (x > 0) & (below < 0.5) & (below + expected / expected.sum() < 0.8),
        "very heavy ties": (x > 0) & (below >= 0.95),
    }
    told = [
        f"{'more' if gaps[part].sum() > 0 else 'fewer'} {name}"
        for name, part in parts.items()
        if set(np.sign(check.beyond[part])) - {0} == {np.sign(gaps[part].sum())}
    ]
    return f"The network has {listed(told)} than the model gives" if told else ""
