"""What a model would gain most by adding."""

from typing import Literal, TypeAlias

import msgspec

from gofreport.results.common import Record

Mechanism: TypeAlias = Literal[
    "degrees",
    "attribute",
    "pair covariate",
    "groups",
    "closure",
    "reciprocity",
    "dispersion",
    "memory",
]
# How an attribute or a pair covariate enters: same level, level effects, a rate for each pair of
# levels, the sum of two numbers, their absolute difference, a pair's value, or its logarithm;
# or the sum or the difference of two numbers' logarithms. For dispersion, the law of the counts.
# With "o", level effects or a number are those of the sender or row alone; "i" is the other end.
Form: TypeAlias = Literal[
    "match", "factor", "mix", "cov", "absdiff", "value", "log", "log cov", "log absdiff",
    "ofactor", "ifactor", "ocov", "icov", "log ocov", "log icov", "negbin", "hurdle",
]  # fmt: skip
# What `try` is. A spec or a formula is a whole model; an ergm term is added to the fit's.
Language: TypeAlias = Literal["spec", "ergm term", "ergm formula", "ergm.count formula"]


class Suggestion(Record, frozen=True, kw_only=True):
    """One term, given the model and the suggestions before it."""

    mechanism: Mechanism
    covariate: str | None = None  # the attribute or pair covariate
    gain: float  # an estimate in nats, less the cost of the term's parameters
    p_value: float  # allows for every term that was tried
    try_: str = msgspec.field(name="try")
    language: Language = "spec"
    extends: bool = True  # `try` keeps every term of the model
    forms: list[Form] = []
    groups: int | None = None  # how many blocks to try, with the model's own
