"""Results of comparing the observed network's statistics with its replicates'."""

from typing import Literal, TypeAlias

from gofreport.results.common import Number, Record
from gofreport.results.series import Pooling

Role: TypeAlias = Literal["fitted", "related", "free"]
Verdict: TypeAlias = Literal["rejected", "not rejected", "inconclusive"]
ForOneNetwork: TypeAlias = Literal["conditional", "refit", "adjusted", "fitted"]
Reference: TypeAlias = Literal[ForOneNetwork, "permutation"]

Kept: TypeAlias = Literal[
    "edges", "degrees", "block counts", "mutual pairs", "total weight", "strengths", "block weights"
]
# How a model is known to be unlabelled: the user said so, its replicates have other names, or they
# line up with the network no better than with its relabellings, or are a generated set.
Unlabelled: TypeAlias = Literal["declared", "names", "relabellings", "generated"]
DegreeKind: TypeAlias = Literal["degree", "in-degree", "out-degree"]
# What a covariate puts in order: nodes, pairs by their nodes' difference, or pairs by its value.
Ranks: TypeAlias = Literal["nodes", "differences", "pairs"]
# number: one value; distribution: counts at integer x; tail: for log axes; curve: a line over
# numeric x; categories: labelled values; classes: counts in `spans` of weight or strength.
Shape: TypeAlias = Literal["number", "distribution", "tail", "curve", "categories", "classes"]
Span: TypeAlias = tuple[Number, Number]  # the lower and upper end, or None where it is open

# Statistics of one topic tell one story, and make one finding.
Topic: TypeAlias = Literal[
    "density",
    "turnover",
    "new closure",
    "return",
    "degrees",
    "reciprocity",
    "closure",
    "distances",
    "connectivity",
    "cores",
    "assortativity",
    "mixing",
    "spectrum",
    "communities",
    "triads",
    "weight total",
    "weights",
    "dispersion",
    "strengths",
    "weight placement",
    "weighted reciprocity",
    "weighted closure",
    "weighted spectrum",
    "custom",
]


class Histogram(Record, frozen=True, kw_only=True):
    edges: list[float]
    counts: list[float]


class RawRange(Record, frozen=True, kw_only=True):
    """The least and greatest values in networks simulated from the model as it stands."""

    lower: list[Number]
    upper: list[Number]
    draws: int


class StatisticResult(Record, frozen=True, kw_only=True):
    """One curve. `lower` and `upper` bound the joint envelope; the lists run along `x`."""

    role: Role
    x: list[int | float | str]
    observed: list[Number]
    mean: list[Number]
    lower: list[Number]
    upper: list[Number]
    p_value: Number  # adjusted for the other statistics; None where it is not tested
    pointwise_lower: list[Number]  # the central 95% at each point
    pointwise_upper: list[Number]
    deviation: list[Number]  # the replicates' standard deviation
    gross: bool  # beyond every replicate by more than their whole range
    varies: bool  # false where every network gave the same curve
    title: str
    meaning: str
    topic: Topic
    shape: Shape
    x_label: str
    y_label: str
    counts: bool
    histogram: Histogram | None = None  # of the replicates, for a single number
    given_fit: bool = False  # the replicates were conditioned on the fit, or adjusted for it
    raw: RawRange | None = None  # where they were
    approximation: str | None = None
    remark: str | None = None
    estimated: bool = False  # the values are approximate in the digits shown
    unit: str | None = None  # what is counted or has the degree, as "triangle" or "row node"
    degree: DegreeKind | None = None
    pooled_from: int | None = None  # from this x up, a point stands for all values up to the next
    attribute: str | None = None  # of mixing: a node attribute, or a pair covariate
    ranks: Ranks | None = None  # x is then a percentage of these, from the lowest
    lacking: int = 0  # the nodes that are left out, having no value
    levels: list[tuple[str, str]] | None = None  # of the attribute, at the two ends of each cell
    directed: bool = False  # the levels are a sender's and a receiver's
    pooled: Pooling | None = None  # how the curves of a series became one
    weighted: bool = False  # it is of the weights, and `degree` stands for a strength
    spans: list[Span] | None = None  # what each point covers: weights, or percentages of the ties
    citations: list[str] = []


class OwnTerm(Record, frozen=True, kw_only=True):
    """One of a model's sufficient statistics. It checks the fitting, and is not in the test."""

    observed: Number
    mean: Number  # this and the rest are of networks simulated from the model as it stands
    deviation: Number
    lower: Number  # the central 95%
    upper: Number
    p_value: Number  # two-sided, for this term alone; near 1 for a fit that has converged
    draws: int


class SpectralFit(Record, frozen=True, kw_only=True):
    """1 is a perfect match, and 0 no better than Erdős–Rényi. Bounds are 5th and 95th centiles."""

    value: Number
    lower: Number
    upper: Number
    draws: int
    distance: Number  # from the observed spectrum to the replicates' mean spectrum
    share_closer: Number  # of replicates, those that lie closer to that mean than the observed
    approximation: str | None = None


class Diagnosis(Record, frozen=True, kw_only=True):
    """Something to know before the verdict. `message` is whole sentences, with the cure."""

    kind: Literal[
        "failed",  # the model could not be fitted or simulated
        "not simulated",  # it gives forecasts only
        "degenerate",
        "not converged",
        "runaway coefficients",
        "drift",
        "too few replicates",
        "dependent replicates",
        "fitted to degrees",  # a mild misfit that the fitting itself could explain
        "fitted to strengths",
        "weak evidence",  # the reference does not allow for the fit
        "nothing varies",
        "reciprocity",
        "not reproducible",
        "failed draws",
        "other nodes",  # its replicates are not on the network's nodes
    ]
    message: str
