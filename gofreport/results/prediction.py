"""Results of scoring link probabilities."""

from typing import Literal, TypeAlias

from gofreport.results.common import Number, Record
from gofreport.results.structure import Histogram

GroupKind: TypeAlias = Literal["degree class", "attribute", "block pair"]
Pooled: TypeAlias = Literal["same", "different"]
ScoredOn: TypeAlias = Literal[
    "cross-validation",
    "forecasts",
    "test list",
    "in-sample",
    "replicates",
    "conditional",
    "next wave",
]
Scale: TypeAlias = Literal["probability", "logit", "score"]
Population: TypeAlias = Literal["network", "list"]
# A list is as dense as the network; or has random non-edges at another rate; or has others, and
# is then far denser ("chosen") or not.
Sampling: TypeAlias = Literal["fair", "sampled", "chosen", "uneven"]
# What a model gives a pair a probability of. A likelihood compares only with others of its kind.
Outcome: TypeAlias = Literal["ties", "counts", "amounts"]
Among: TypeAlias = Literal["pairs", "ties"]


class Scores(Record, frozen=True, kw_only=True):
    log_loss: Number  # nats a pair
    brier: Number
    accuracy: Number
    auc: Number
    average_precision: Number


class Curve(Record, frozen=True, kw_only=True):
    x: list[float]
    y: list[float]


class Band(Record, frozen=True, kw_only=True):
    """The central 95% of null reliability curves, at each x of the observed curve."""

    lower: list[Number]
    upper: list[Number]
    draws: int


class Departure(Record, frozen=True, kw_only=True):
    """The stretch of the reliability curve that costs most: pairs given `forecast`."""

    forecast: float
    frequency: float
    pairs: float


class GroupCalibration(Record, frozen=True, kw_only=True):
    grouping: str  # as "block pair", "degree class" or "attribute NAME"
    group: str
    pairs: float
    forecast: float
    frequency: float
    lower: Number  # where the frequency would fall, jointly over groups, if calibrated
    upper: Number
    kind: GroupKind
    attribute: str | None = None
    levels: list[str] = []  # of the two ends; one for "within" a level, and none if pooled
    pooled: Pooled | None = None  # all pairs whose ends have the same level, or different ones


class Calibration(Record, frozen=True, kw_only=True):
    p_value: Number  # are these probabilities calibrated?
    model_p_value: Number  # is the miscalibration more than estimation explains?
    p_value_reason: str | None  # why it is None
    model_p_value_reason: str | None
    reliability: Curve  # isotonic: frequency against forecast
    band: Band | None
    model_band: Band | None
    miscalibration: Number  # Brier score = miscalibration − discrimination + uncertainty
    discrimination: Number
    uncertainty: Number
    mean_forecast: float
    mean_outcome: float
    histogram: Histogram
    departure: Departure | None
    groups: list[GroupCalibration]
    model_test_stopped: bool = False  # early, so that `model_p_value` is a sequential one


class Recalibration(Record, frozen=True, kw_only=True):
    """Cross-fitted: no pair is scored by a map that was fitted to it."""

    log_loss: float
    gain: Number  # None for forecasts that had no log loss
    standard_error: Number  # of the gain


class ListFacts(Record, frozen=True, kw_only=True):
    """Of a user's list of pairs and its forecasts."""

    edges: int
    non_edges: int
    share_of_edges: float  # of the network's
    outcomes_from_labels: bool  # the network was the training graph
    sampling: Sampling
    sampling_rate: Number  # the share of non-edges that is listed, over the share of edges
    rate_given: bool
    column: str | None
    scale: Scale
    scale_given: bool
    calibrated_for: Population | None  # None where only ranks can be scored
    calibrated_for_given: bool


class Rival(Record, frozen=True, kw_only=True):
    """A baseline on the user's list, made from the network without the listed pairs."""

    name: str
    auc: float
    average_precision: float  # on the list
    hits_at: dict[str, float]
    mrr: float
    log_loss: Number
    lead_error: Number  # of the forecasts' AUC less this one


class TransformCurve(Record, frozen=True, kw_only=True):
    """The share of weights that lie at or below each level of their own forecast distribution."""

    among: Among
    levels: list[float]
    shares: list[float]
    # Under the model, with a 95% band that holds for all curves at once. Empty if not tested.
    expected: list[float]
    lower: list[float]
    upper: list[float]


class WeightScores(Record, frozen=True, kw_only=True):
    outcome: Outcome
    log_loss: float  # the log score with its sign changed, in nats a pair
    standard_error: Number
    training_log_loss: Number
    impossible_pairs: int
    mean_forecast: float
    mean_outcome: float
    transforms: list[TransformCurve]


class Prediction(Scores, frozen=True, kw_only=True):
    held_out: bool
    source: ScoredOn
    scheme: str | None  # of cross-validation
    folds: int | None
    repeats: int | None
    pairs: int  # distinct pairs scored
    sampled: bool  # the scored pairs stand for more
    impossible_pairs: int  # outcomes that were given probability 0
    baseline: Scores  # of the constant density
    standard_errors: Scores
    roc: Curve | None  # true against false positive rate
    precision_recall: Curve | None  # precision against recall
    calibration: Calibration | None
    training_log_loss: Number = None
    hits_at: dict[str, float] = {}  # by K; like `mrr`, among the scored non-edges, unweighted
    mrr: Number = None
    average_precision_reason: str | None = None  # why it is withheld
    ranking_errors_reason: str | None = None  # why it and AUC have no standard errors
    recalibration: Recalibration | None = None
    listed: ListFacts | None = None
    list_average_precision: Number = None  # with no non-edge reweighted
    list_average_precision_error: Number = None
    rivals: list[Rival] = []
    fixed_pairs: int = 0  # observed, but not scored, since the model takes their state as given
    weights: WeightScores | None = None  # all else is of the ties
    pit_p_value: Number = None  # do the weights follow their forecast distributions?
    pit_p_value_reason: str | None = None  # why a model of weights has none
    persistence: Scores | None = None  # for waves: of forecasting that no tie changes
    notes: list[str] = []
