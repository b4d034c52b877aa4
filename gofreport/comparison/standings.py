"""The default comparison: held-out loss with paired errors, AIC and BIC."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import get_args

import numpy as np
from msgspec import structs

from gofreport.comparison.contest import OTHER_PAIRS, UNKNOWN_MEASURE, Entrant
from gofreport.core.arrays import Floats
from gofreport.prediction import Scored, standard_error
from gofreport.results import (
    Comparison,
    ModelResult,
    Outcome,
    Prediction,
    Ranking,
    SizePath,
    Standing,
)

# In nats over all pairs. Two fits that are nearly the same have a tiny standard error, and a
# difference below this would otherwise pick the larger at random.
NEGLIGIBLE = 2.0
# Two criteria differ beyond this many Monte Carlo standard errors, and beyond the fits' tolerance.
ERRORS, TOLERANCE = 2, 0.01


def standings(entrants: Sequence[Entrant]) -> Comparison:
    ranked = [
        each
        for each in entrants
        if (each.result.prediction and each.result.prediction.held_out)
        or (each.outcome and each.result.criteria)
    ]
    kinds = [each.outcome or "ties" for each in ranked]
    first: Outcome = kinds[0] if len(set(kinds)) == 1 else "ties"
    further = [
        _ranking([each for each in entrants if outcome in ("ties", each.outcome)], outcome)
        for outcome in get_args(Outcome)
        if outcome != first and (len(kinds) if outcome == "ties" else kinds.count(outcome)) > 1
    ]
    return Comparison(
        **structs.asdict(_ranking(entrants, first)),
        not_rejected=[each.name for each in entrants if each.result.verdict == "not rejected"],
        further=further,
    )


def _ranking(entrants: Sequence[Entrant], outcome: Outcome) -> Ranking:
    scores = _on_shared_pairs(entrants, outcome)
    losses = {name: _losses(each, outcome) for name, each in scores.items()}
    means = {name: scores[name].mean(losses[name]) for name in scores}
    lowest = _least(means)
    rows, close, reasons = [], [], _why_no_criteria(entrants, outcome)
    for each in entrants:
        name, difference, error = each.name, None, None
        if lowest and name in means:
            difference = means[name] - means[lowest]
            error = standard_error(scores[name], losses[name] - losses[lowest])
            floor = NEGLIGIBLE / scores[name].first_repeat().weights.sum()
            if difference <= max(error or 0, floor):
                close.append(each)
        criteria, criteria_reason = each.result.criteria, reasons.get(name)
        rows.append(
            Standing(
                name=name,
                log_loss=means.get(name),
                difference=difference,
                standard_error=error,
                log_loss_reason=None if name in means else _why_no_loss(each),
                aic=criteria.aic if criteria and not criteria_reason else None,
                bic=criteria.bic if criteria and not criteria_reason else None,
                criteria_reason=criteria_reason,
                criteria_error=criteria.error if criteria and not criteria_reason else None,
            )
        )
    best = min(close, key=lambda each: (*_complexity(each), means[each.name]), default=None)
    leaders = {by: _leaders(rows, by) for by in ("aic", "bic")}
    preferred = {by: names[0] for by, names in leaders.items() if len(names) == 1}
    leaders["log_loss"] = [each.name for each in close]
    return Ranking(
        outcome=outcome,
        best=best.name if best and len(means) > 1 else None,
        lowest_log_loss=lowest,
        best_aic=preferred.get("aic"),
        best_bic=preferred.get("bic"),
        tied={by: names for by, names in leaders.items() if len(names) > 1},
        standings=rows,
        paths=_paths(entrants, {row.name: row for row in rows}, outcome),
    )


def _losses(scored: Scored, outcome: Outcome) -> Floats:
    if outcome == "ties":
        return scored.losses
    assert scored.of_weights
    return scored.of_weights.losses


def _on_shared_pairs(entrants: Sequence[Entrant], outcome: Outcome) -> dict[str, Scored]:
    """The held-out predictions for the pairs that most models share, on one scale."""
    held_out = [
        (each.result.prediction.source == "cross-validation", each.name, each.scored)
        for each in entrants
        if each.scored and each.result.prediction and _can_be_ranked(each.result.prediction)
        if outcome == "ties" or each.scored.of_weights
    ]

    def alike(first: Scored, second: Scored) -> bool:
        parts = "tails", "heads", "outcomes", "fold"
        return all(np.array_equal(getattr(first, part), getattr(second, part)) for part in parts)

    groups = [
        {name: scored for _, name, scored in held_out if alike(scored, standard)}
        for *_, standard in sorted(held_out, key=lambda each: not each[0])
    ]
    group = max(groups, key=len, default={})
    if all(np.array_equal(a.weights, b.weights) for a, b in pairwise(group.values())):
        return group
    return {name: scored.unweighted() for name, scored in group.items()}


def _can_be_ranked(prediction: Prediction) -> bool:
    """On a list of edges alone, the highest forecasts would always win."""
    return prediction.held_out and not (prediction.listed and not prediction.listed.non_edges)


def _leaders(rows: Sequence[Standing], by: str) -> list[str]:
    """The models that a criterion cannot tell from its lowest. Among one, there are none."""
    values = {row.name: getattr(row, by) for row in rows if getattr(row, by) is not None}
    errors, lowest = {row.name: row.criteria_error or 0 for row in rows}, _least(values)
    if lowest is None or len(values) < 2:
        return []
    return [
        name
        for name, value in values.items()
        if value - values[lowest] <= TOLERANCE + ERRORS * math.hypot(errors[name], errors[lowest])
    ]


def _least(values: Mapping[str, float | None]) -> str | None:
    finite = {name: x for name, x in values.items() if x is not None and math.isfinite(x)}
    return min(finite, key=finite.__getitem__, default=None)


def _complexity(entrant: Entrant) -> tuple[float, int]:
    """Parameters, and then the size asked for, since a fit may leave blocks empty."""
    criteria = entrant.result.criteria
    parameters = (
        math.inf if criteria is None or criteria.parameters is None else criteria.parameters
    )
    return parameters, sum(_sizes(entrant.result).values())


def _sizes(model: ModelResult) -> dict[str, int]:
    return {key: value for key, value in model.options.items() if isinstance(value, int)}


def _why_no_loss(entrant: Entrant) -> str:
    prediction = entrant.result.prediction
    if prediction is None:
        return "It was not scored."
    if prediction.log_loss is None:
        return "Only its ranks were scored."
    if not prediction.held_out:
        return "Its scores are in-sample."
    return (
        "It was scored on other pairs."
        if _can_be_ranked(prediction)
        else "Its list has no non-edge."
    )


def _why_no_criteria(entrants: Sequence[Entrant], outcome: Outcome) -> dict[str, str]:
    """Likelihoods compare only over the same pairs: those that most of the models leave free."""
    reasons, over_pairs = {}, defaultdict(list)
    for each in entrants:
        criteria = each.result.criteria
        if each.fit is None:
            reasons[each.name] = "It could not be fitted."
        elif criteria is None or criteria.parameters is None:
            reasons[each.name] = "It has no count of parameters."
        elif criteria.incomparable:
            reasons[each.name] = criteria.incomparable
        elif each.outcome is None:
            reasons[each.name] = UNKNOWN_MEASURE
        elif each.outcome != outcome:
            reasons[each.name] = f"Its likelihood is of the {each.outcome}, not the {outcome}."
        elif any(diagnosis.kind == "degenerate" for diagnosis in each.result.diagnoses):
            reasons[each.name] = "It is degenerate, so its likelihood cannot be trusted."
        else:
            over_pairs[each.fixed_pairs].append(each.name)
    for names in sorted(over_pairs.values(), key=len, reverse=True)[1:]:
        reasons |= dict.fromkeys(names, OTHER_PAIRS)
    return reasons


def _paths(
    entrants: Sequence[Entrant], rows: Mapping[str, Standing], outcome: Outcome
) -> list[SizePath]:
    ranges: dict[tuple[str, str], dict[int, Entrant]] = defaultdict(dict)
    for each in entrants:
        model = each.result
        if rows[each.name].log_loss is None:
            continue
        for parameter, size in _sizes(model).items():
            others = "".join(f"{k}={v}," for k, v in model.options.items() if k != parameter)
            family = ":".join(filter(None, [model.wrapper, model.family]))
            ranges[f"{family}:{others}", parameter][size] = each
    paths = []
    for (stem, parameter), by_size in ranges.items():
        sizes = sorted(by_size)
        results = [by_size[size].result for size in sizes]
        if len(sizes) > 1:
            paths.append(
                SizePath(
                    label=f"{stem}{parameter}={sizes[0]}..{sizes[-1]}",
                    parameter=parameter,
                    sizes=sizes,
                    models=[each.name for each in results],
                    training=[_training_loss(each.prediction, outcome) for each in results],
                    held_out=[rows[each.name].log_loss for each in results],
                    standard_error=[rows[each.name].standard_error for each in results],
                )
            )
    return paths


def _training_loss(prediction: Prediction | None, outcome: Outcome) -> float | None:
    scores = prediction.weights if prediction and outcome != "ties" else prediction
    return scores.training_log_loss if scores else None
