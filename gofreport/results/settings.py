"""The settings of a run, with their defaults and their checks."""

from numbers import Integral, Real
from typing import Any, Literal, TypeAlias, get_args

from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_FOLDS, MAX_REPEATS, MAX_REPLICATES
from gofreport.results.common import Record
from gofreport.results.structure import ForOneNetwork

ReferenceAsked: TypeAlias = Literal["auto", ForOneNetwork]
Scheme: TypeAlias = Literal["latin", "random", "net", "loo", "none"]
Method: TypeAlias = Literal[
    "takeuchi",
    "marginal",
    "optimism",
    "risk",
    "stability",
    "tests",
    "encompassing",
    "boosting",
    "projectivity",
]


class Settings(Record, frozen=True, kw_only=True):
    """The arguments of `check` on which the numbers depend."""

    replicates: int = 999
    seed: int = 0
    alpha: float = 0.05
    statistics: list[str] | None = None
    reference: ReferenceAsked = "auto"
    cv: Scheme = "latin"
    folds: int = 5
    repeats: int = 1
    exact_spectrum: bool = False
    spectral_fit: bool = True
    calibration_test: bool = True
    slow_refit: bool = False
    sampling_rate: float | None = None
    compare: list[Method] = []
    drawing: bool = False
    name_nodes: bool = False
    embed_data: bool = False


DEFAULTS = Settings()


def checked_settings(**given: Any) -> Settings:
    compare, rate = given["compare"] or [], given["sampling_rate"]
    methods = [
        _one_of("compare", method, ("all", *get_args(Method)))
        for method in (["all"] if compare is True else listed(compare))
    ]
    checked: dict[str, Any] = {
        "replicates": whole_number("replicates", given["replicates"], 1, MAX_REPLICATES),
        "seed": whole_number("seed", given["seed"], 0, 2**63 - 1),
        "folds": whole_number("folds", given["folds"], 2, MAX_FOLDS),
        "repeats": whole_number("repeats", given["repeats"], 1, MAX_REPEATS),
        "alpha": _share("alpha", given["alpha"], 0.5),
        "sampling_rate": None if rate is None else _share("sampling_rate", rate, 1),
        "reference": _one_of("reference", given["reference"], get_args(ReferenceAsked)),
        "cv": _one_of("cv", given["cv"] or "none", get_args(Scheme)),
        "compare": list(get_args(Method) if "all" in methods else dict.fromkeys(methods)),
    }
    switches = [key for key, value in Settings.__annotations__.items() if value is bool]
    checked.update((key, bool(given[key])) for key in switches)
    return Settings(**checked)


def listed(value: Any) -> list[Any]:
    """Several things given as a list, as text with commas, or as one alone."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return list(value) if hasattr(value, "__iter__") else [value]


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(
            f"`{name}` must be a whole number from {least} to {most:,}, not {value!r}."
        )
    return int(value)


def _share(name: str, value: Any, most: float) -> float:
    if not isinstance(value, Real) or not 0 < float(value) <= most:
        raise InputError(f"`{name}` must be above 0 and at most {most}, not {value!r}.")
    return float(value)


def _one_of(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value.lower() not in choices:
        raise InputError(f"`{name}` must be one of {', '.join(choices)}, not {value!r}.")
    return value.lower()
