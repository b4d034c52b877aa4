"""Results of comparing models."""

from gofreport.results.common import Number, Record, Table
from gofreport.results.prediction import Outcome


class Criteria(Record, frozen=True, kw_only=True):
    log_likelihood: Number
    parameters: Number
    aic: Number
    bic: Number
    error: Number = None  # the Monte Carlo standard error of each of those two
    note: str | None = None  # how the parameters were counted
    incomparable: str | None = None  # why these may not be ranked


class Standing(Record, frozen=True, kw_only=True):
    """One model's row. A value that may not be ranked is None, and has its reason."""

    name: str
    log_loss: Number  # held out
    difference: Number  # from the lowest held-out log loss
    standard_error: Number  # of that paired difference
    log_loss_reason: str | None
    aic: Number
    bic: Number
    criteria_reason: str | None
    criteria_error: Number = None


class SizePath(Record, frozen=True, kw_only=True):
    """Loss against size for a range such as `sbm:k=1..8`."""

    label: str
    parameter: str
    sizes: list[int]
    models: list[str]
    training: list[Number]
    held_out: list[Number]
    standard_error: list[Number]


class Ranking(Record, frozen=True, kw_only=True):
    """By losses and likelihoods of one outcome, since a mass is no match for a density."""

    outcome: Outcome = "ties"
    best: str | None  # the simplest within one standard error of the lowest held-out log loss
    lowest_log_loss: str | None
    best_aic: str | None  # None unless it leads another by more than the error
    best_bic: str | None
    standings: list[Standing]
    # For "log_loss", "aic" and "bic": the models at the top, if they cannot be told apart.
    tied: dict[str, list[str]] = {}
    paths: list[SizePath] = []


class Comparison(Ranking, frozen=True, kw_only=True):
    """On the weights if all the models that can be ranked have one kind, and else on the ties."""

    not_rejected: list[str]
    further: list[Ranking] = []  # on the other outcomes, among the models that have them
    tables: list[Table] = []  # the further methods, on request
