"""Results as pandas frames, with one row for each thing that a table would list."""

from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from gofreport.core.errors import InputError
from gofreport.results import ModelResult, Results

if TYPE_CHECKING:
    from pandas import DataFrame

FrameName: TypeAlias = Literal[
    "models", "statistics", "coefficients", "suggestions", "networks", "residuals"
]
Rows: TypeAlias = Iterator[tuple[Any, ...]]

_VERDICT = "verdict", "p_value", "reference", "replicates", "effective_replicates"
_SCORES = "held_out", "log_loss", "auc", "average_precision", "pit_p_value"
_CRITERIA = "log_likelihood", "parameters", "aic", "bic", "incomparable"
_ALONG_X = "x", "observed", "mean", "lower", "upper", "pointwise_lower", "pointwise_upper"
_SUGGESTED = "mechanism", "covariate", "gain", "p_value"
_OF_A_PART = "label", "nodes", "edges", "p_value", "adjusted_p_value", "oddness", "worst"
_TEXT = {
    "model", "verdict", "reference", "held_out", "incomparable", "statistic", "role", "x", "term",
    "mechanism", "covariate", "try", "label", "worst",
}  # fmt: skip


def pandas() -> ModuleType:
    try:
        import pandas
    except ImportError:
        raise InputError("This comes as a pandas frame. Install pandas.") from None
    return pandas


def frame(results: Results, table: FrameName) -> "DataFrame":
    if table not in _TABLES:
        raise InputError(f"There is no table {table!r}. Choose from: {', '.join(_TABLES)}.")
    rows, columns = _TABLES[table]
    records = [(model.name, *row) for model in results.models for row in rows(model)]
    found = pandas().DataFrame(records, columns=["model", *columns], dtype=object)
    # A column in which nothing is defined would otherwise hold None, not NaN.
    numbers = {name: pandas().to_numeric(found[name]) for name in columns if name not in _TEXT}
    return found.assign(**numbers).infer_objects()


def _values(record: object, names: tuple[str, ...]) -> tuple[Any, ...]:
    return tuple(record and getattr(record, name) for name in names)


def _models(model: ModelResult) -> Rows:
    scores, criteria = _values(model.prediction, _SCORES), _values(model.criteria, _CRITERIA)
    yield *_values(model, _VERDICT), *scores, *criteria


def _statistics(model: ModelResult) -> Rows:
    for name, each in model.statistics.items():
        for point in zip(*_values(each, _ALONG_X), strict=True):
            yield name, each.role, each.p_value, *point


def _coefficients(model: ModelResult) -> Rows:
    for term, estimate in model.coefficients.items():
        yield term, estimate, model.standard_errors.get(term)


def _suggestions(model: ModelResult) -> Rows:
    return ((*_values(each, _SUGGESTED), each.try_) for each in model.suggestions)


def _networks(model: ModelResult) -> Rows:
    return (_values(each, _OF_A_PART) for each in model.by_network)


def _residuals(model: ModelResult) -> Rows:
    for each in model.by_network:
        for name, value in each.observed.items():
            yield each.label, each.nodes, name, value, each.expected[name], each.residuals.get(name)


_TABLES: dict[FrameName, tuple[Callable[[ModelResult], Rows], tuple[str, ...]]] = {
    "models": (_models, (*_VERDICT, *_SCORES, *_CRITERIA)),
    "statistics": (_statistics, ("statistic", "role", "p_value", *_ALONG_X)),
    "coefficients": (_coefficients, ("term", "estimate", "standard_error")),
    "suggestions": (_suggestions, (*_SUGGESTED, "try")),
    "networks": (_networks, _OF_A_PART),
    "residuals": (_residuals, ("label", "nodes", "statistic", "observed", "expected", "residual")),
}
