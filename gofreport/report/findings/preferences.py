"""Which model each criterion prefers, and which survive the test, in words."""

from gofreport.report.wording import listed, sentences, uncapital
from gofreport.results import Ranking, Results


def comparison_verdict(results: Results) -> str:
    """Keeps apart two questions: which model predicts best, and which survive the test."""
    comparison = results.comparison
    if comparison is None or len(results.models) < 2:
        return ""
    return sentences(best_predictors(results), _survivors(results, comparison.best))


def best_predictors(results: Results, criteria: bool = True) -> str:
    """Of the main outcome, and of the weights where that is the ties."""
    comparison = results.comparison
    if comparison is None or len(results.models) < 2:
        return ""
    rankings = [comparison, *(each for each in comparison.further if each.outcome != "ties")]
    return sentences(*(_ranking_verdict(results, each, criteria) for each in rankings))


def _ranking_verdict(results: Results, ranking: Ranking, criteria: bool) -> str:
    said = sentences(_predictor(results, ranking), _criteria(ranking) * criteria)
    weighted = any(model.weighted for model in results.models)
    return f"On the {ranking.outcome}, {uncapital(said)}" if weighted else said


def _among(ranked: int, comparison: Ranking) -> str:
    return f" (of the {ranked} that can be ranked)" * (ranked < len(comparison.standings))


def _predictor(results: Results, comparison: Ranking) -> str:
    best, lowest = comparison.best, comparison.lowest_log_loss
    ranked = {row.name: row for row in comparison.standings if row.log_loss is not None}
    if len(ranked) == 1:
        return f"Only {next(iter(ranked))} has a held-out loss that can be ranked"
    if best is None:
        return "No model can be named the best predictor"
    among = _among(len(ranked), comparison)
    if lowest in (None, best):
        if rivals := [name for name in comparison.tied.get("log_loss", []) if name != best]:
            return (
                f"The lowest held-out loss{among} is that of {best}, but it cannot be told from "
                f"that of {listed(rivals)}"
            )
        return f"The best predictor of held-out pairs{among} is {best}"
    row = ranked[best]
    near = (row.difference or 0) <= (row.standard_error or 0)
    counted = all(
        model.criteria and model.criteria.parameters is not None
        for model in results.models
        if model.name in (best, lowest)
    )
    return (
        f"The preferred predictor{among} is {best}: {'the simplest' if counted else 'it is'} "
        f"within {'one standard error' if near else '2 nats in all'} of {lowest}, which has the "
        "lowest held-out loss"
    )


def _criteria(comparison: Ranking) -> str:
    """What AIC and BIC choose, unless that is the best predictor."""
    ranked = [row.name for row in comparison.standings if row.aic is not None]
    aic, bic, best = comparison.best_aic, comparison.best_bic, comparison.best
    if len(ranked) == 1 or (aic == bic == best and best):
        return ""
    among = _among(len(ranked), comparison) if ranked else ""
    if aic and aic == bic:
        return f"AIC and BIC both prefer {aic}{' instead' * (best in ranked)}{among}"
    tied = {by: listed(comparison.tied.get(by.lower(), [])) for by in ("AIC", "BIC")}
    if tied["AIC"] and tied["AIC"] == tied["BIC"]:
        return f"AIC and BIC cannot separate {tied['AIC']}{among}"
    said = [
        f"{by} prefers {name}" if name else f"{by} cannot separate {tied[by]}"
        for by, name in (("AIC", aic), ("BIC", bic))
        if name or tied[by]
    ]
    return (", and " if any(tied.values()) else " and ").join(said) + among * bool(said)


def _survivors(results: Results, best: str | None) -> str:
    def named(verdict: str) -> list[str]:
        return [model.name for model in results.models if model.verdict == verdict]

    kept, rejected, open_ = named("not rejected"), named("rejected"), named("inconclusive")
    undecided = f"No verdict was reached for {listed(open_)}" if open_ else None
    if not kept and not open_:
        data = "these networks" if results.network.series else "this network"
        return f"Every model is rejected: each misses something in {data}"
    return sentences(
        f"Not rejected: {listed(kept)}" if kept else None,
        "Every model with a verdict is rejected" if rejected and not kept else None,
        f"{best} is rejected all the same" if kept and best in rejected else None,
        undecided,
    )
