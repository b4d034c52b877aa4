"""The results of a whole run: the network, each model, and what is needed to repeat it."""

from typing import Literal, TypeAlias

from gofreport.results.common import Number, Record, Table
from gofreport.results.comparison import Comparison, Criteria
from gofreport.results.prediction import Prediction
from gofreport.results.series import PartResult
from gofreport.results.settings import Settings
from gofreport.results.structure import (
    Diagnosis,
    Kept,
    OwnTerm,
    Reference,
    SpectralFit,
    StatisticResult,
    Unlabelled,
    Verdict,
)
from gofreport.results.suggestions import Suggestion

FORMAT = 2

Paper: TypeAlias = Literal["A4", "Letter"]
EstimatorKind: TypeAlias = Literal[
    "rates", "node effects", "degree products", "regression", "embedding"
]


class NetworkSummary(Record, frozen=True, kw_only=True):
    nodes: int
    edges: int
    directed: bool
    bipartite: bool
    weighted: bool = False
    total_weight: Number = None
    missing_dyads: int
    loops_dropped: int
    repeats_merged: int
    weights_ignored: int
    parts: list[int] | None  # row and column nodes
    pairs: int  # observed
    density: Number
    isolates: int
    attributes: list[str]
    fingerprint: str
    attribute_fingerprints: dict[str, str]
    pair_fingerprints: dict[str, str] = {}  # of the pair covariates that were given
    source: str | None  # the bare file name
    file_format: str
    node_order: str | None
    assumptions: list[str]
    series: Literal["waves", "collection"] | None = None
    networks: int = 1  # its waves or members
    sizes: tuple[int, int] | None = None  # their fewest and most nodes
    files: list[str] = []  # by which a command names the series, where a few bare names do


class Recognised(Record, frozen=True, kw_only=True):
    """The estimator that reproduces a bare matrix, sampler or list from this network."""

    estimator: EstimatorKind
    classes: int | None = None  # where there are several; they are estimated unless an attribute
    attributes: list[str] = []  # those that it uses
    rank: int | None = None  # of an embedding
    draws: int | None = None  # that it matches within Monte Carlo error; None for a matrix


class ModelResult(Record, frozen=True, kw_only=True):
    name: str
    description: str
    spec: str | None  # with bare file names; None for a Python object
    formula: str | None = None  # in its tool's language, with constraints and offsets
    claimed: list[str] = []  # the statistics that the user said it was fitted to
    built_in: bool  # the spec alone rebuilds it
    family: str | None = None  # the built-in one, as "sbm"
    options: dict[str, int | str] = {}  # those of the family that have a value, given or by default
    wrapper: str | None = None  # "bagging" or "posterior", around the family
    weighted: bool = False  # it was fitted to the weights, and not to the ties alone
    fingerprint: str | None = None  # of a supplied file or matrix
    recognised: Recognised | None = None
    labelled: bool = True  # false for a generator whose node numbers mean nothing
    unlabelled_by: Unlabelled | None = None
    verdict: Verdict
    p_value: Number = None
    reference: Reference | None = None
    reference_reason: str | None = None  # whole sentences: how replicates were drawn, and why
    keeps: list[Kept] = []  # what conditional replicates share with the network
    replicates: int = 0
    effective_replicates: int = 0
    replicate_nodes: tuple[int, int] | None = (
        None  # fewest and most, unless all have the network's number
    )
    failed_draws: int = 0  # each was drawn again
    diagnoses: list[Diagnosis] = []  # the gravest first
    statistics: dict[str, StatisticResult] = {}
    by_network: list[PartResult] = []  # transitions in order, or members from the oddest
    networks_p_value: Number = None  # of their total oddness, adjusted for the other tests
    spectral_fit: SpectralFit | None = None
    suggestions: list[Suggestion] = []  # the best first, and each given those before it
    prediction: Prediction | None = None
    criteria: Criteria | None = None
    coefficients: dict[str, Number] = {}
    standard_errors: dict[str, Number] = {}  # of the coefficients that have one
    own_terms: dict[str, OwnTerm] = {}  # under the names of their coefficients
    notes: list[str] = []
    not_checked: dict[str, str] = {}  # what was left out, and why
    citations: list[str] = []
    named: list[Table] = []  # worst-fitted nodes and most surprising pairs, on request
    drawing: str | None = None  # a PNG in base 64, on request


class AsRead(Record, frozen=True, kw_only=True):
    """How an embedded network came from its file."""

    source: str | None
    format: str
    node_order: str | None
    loops_dropped: int
    repeats_merged: int
    weights_ignored: int
    weight_name: str | None = None
    assumptions: tuple[str, ...]
    files: tuple[str, ...] = ()


class EmbeddedNetwork(Record, frozen=True, kw_only=True):
    """The data itself, on request. Pairs are positions in `names`."""

    names: list[str]
    edges: list[tuple[int, int]]
    missing: list[tuple[int, int]]
    attributes: dict[str, list[str]]
    stated_order: list[int] | None
    weights: list[str] | None = None  # along `edges`, as text so that they keep every digit
    # How it was read, which a user's replicates undergo too.
    min_weight: float | None = None
    redirected: bool = False
    largest_component: bool = False
    uncut: "EmbeddedNetwork | None" = None  # what it was cut from, on which replicates may be drawn
    uncut_parts: list[int] | None = None
    reading: AsRead | None = None
    # The cells other than 0, as row, column and value, which is text so that it keeps every digit.
    # A bipartite network's columns count from 0.
    pair_covariates: dict[str, list[tuple[int, int, str]]] = {}
    members: "list[EmbeddedMember]" = []  # of a series, which has no nodes beside theirs


class EmbeddedMember(Record, frozen=True, kw_only=True):
    label: str
    network: EmbeddedNetwork
    parts: list[int] | None
    absent: list[int]  # the nodes that a wave lacks


class Audit(Record, frozen=True, kw_only=True):
    versions: dict[str, str]  # of gofreport, Python, the numerical libraries and the fits' tools
    machine: dict[str, str] = {}  # the kind of processor, and the BLAS
    settings: Settings
    reading: dict[
        str, str | float | bool | list[str]
    ] = {}  # the reading options, with bare file names
    network_from: str | None = None  # the model whose fit held the network, if none was given
    command: str | None = None  # the shell command that repeats the run, where there is one
    created: str | None = None  # ISO 8601, from SOURCE_DATE_EPOCH; no clock is read


class Presentation(Record, frozen=True, kw_only=True):
    title: str | None = None
    authors: list[str] = []
    paper: Paper = "A4"


class Results(Record, frozen=True, kw_only=True):
    format: int
    network: NetworkSummary
    models: list[ModelResult]
    comparison: Comparison | None
    audit: Audit
    presentation: Presentation = Presentation()
    data: EmbeddedNetwork | None = None
