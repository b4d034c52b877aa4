"""Criteria, selection tests and averages of models."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from gofreport.comparison.averaging import AVERAGES, Average, Bagged
from gofreport.comparison.boosting import boosting_table
from gofreport.comparison.contest import Contest, Entrant
from gofreport.comparison.criteria import criteria, risk_table, takeuchi_table
from gofreport.comparison.evidence import Posterior, marginal_table
from gofreport.comparison.projectivity import projectivity_table
from gofreport.comparison.resampling import optimism_table, stability_table
from gofreport.comparison.selection import encompassing_table, selection_table
from gofreport.comparison.standings import standings
from gofreport.results import Comparison, Table
from gofreport.results.settings import Method

__all__ = [
    "AVERAGES",
    "Average",
    "Bagged",
    "Contest",
    "Entrant",
    "Posterior",
    "compare_models",
    "criteria",
]

METHODS: dict[Method, Callable[[Contest], Table]] = {
    "takeuchi": takeuchi_table,
    "marginal": marginal_table,
    "optimism": optimism_table,
    "risk": risk_table,
    "stability": stability_table,
    "tests": selection_table,
    "encompassing": encompassing_table,
    "boosting": boosting_table,
    "projectivity": projectivity_table,
}


def compare_models(contest: Contest, methods: Sequence[Method]) -> Comparison | None:
    if len(contest.entrants) < 2 and not methods:
        return None
    tables = [METHODS[method](contest) for method in methods]
    return replace(standings(contest.entrants), tables=[table for table in tables if table.rows])
