"""What a statistic is: one curve a network, with everything needed to draw and explain it."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gofreport.core.arrays import Floats, Ints
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.results import DegreeKind, Pooling, Shape, Topic
from gofreport.results.structure import Ranks, Span

EVERY_KIND = ("undirected", "directed", "bipartite")
LARGE = 10_000  # nodes; above this, counts may be pooled or estimated


@dataclass(frozen=True)
class Setting:
    """What the `statistics` function of each module in this package is given."""

    network: Network  # the observed one
    seed: int  # for the sources and probes of approximations
    exact_spectrum: bool = False
    asked_for: frozenset[str] = frozenset()  # the names that the user gave, in folded case
    parts: int = 1  # of the series to which the network belongs

    @classmethod
    def drawn(cls, network: Network, rng: np.random.Generator, exact_spectrum: bool) -> "Setting":
        return cls(network, int(rng.integers(2**63)), exact_spectrum)


@dataclass(frozen=True)
class Statistic:
    """A statistic prepared for one observed network and its replicates.

    `compute` gives a one-dimensional array, with NaN where undefined. Its length may differ
    between networks: `stack` pads with zeros, ahead of the last `pinned` entries.
    Make it a module-level function or a `partial` of one: a lambda is sent to workers together
    with the kernels that it names, which then compile again.
    """

    name: str
    title: str
    meaning: str  # one sentence
    topic: Topic
    shape: Shape
    x_label: str
    y_label: str
    compute: Callable[[Network, EdgeOdds | None], Floats | Ints]
    axis: Callable[[int], Sequence[float | str]] = range  # the x values, given their number
    counts: bool = True
    share_of: int | None = None  # how many things, if each value is a share of them
    # The least and the most that it can be, or those at each x. If None, only what is seen counts.
    limits: tuple[ArrayLike, ArrayLike] | None = None
    accuracy: float = 0  # how far arithmetic can move a value, as a share of the curve's largest
    pinned: int = 0
    needs_odds: bool = False
    needs_weights: bool = False  # only a model of weights is tested on it
    compiled: bool = True  # false for a user's function, which may hold the GIL
    approximation: str | None = None  # a sentence, where the curve is not exact
    # From here to `citations`, facts that the results carry: see `StatisticResult`.
    estimated: bool = False
    unit: str | None = None
    degree: DegreeKind | None = None
    pooled_from: int | None = None
    attribute: str | None = None
    ranks: Ranks | None = None
    lacking: int = 0
    levels: Sequence[tuple[str, str]] | None = None
    spans: Sequence[Span] | None = None
    citations: tuple[str, ...] = ()
    remark: Callable[[Network], str | None] | None = None  # on the observed one, for the caption
    kinds: tuple[str, ...] = EVERY_KIND
    default: bool = True
    follows: tuple[str, ...] = ()  # statistics or topics that determine it, and lend it their role
    family: str | None = None  # a second name, which asks for all its members
    refusal: str | None = None  # why it cannot be had for this network, with the cure
    pooled: Pooling | None = None  # over a series; `select` has a rule for those that do not say
    of_whole: bool = False  # it is prepared for a series' joined network, and not for one part

    def is_among(self, names: Set[str]) -> bool:
        """Whether a fit that lists these statistics or topics means this one too."""
        return not names.isdisjoint({self.name, self.topic, *self.follows})

    def stack(self, curves: Sequence[Floats | Ints]) -> Floats:
        """The curves as the rows of one array."""
        length = max(map(len, curves))
        if min(map(len, curves)) == length:
            return np.array(curves, float)
        stacked = np.zeros((len(curves), length))
        for row, curve in zip(stacked, curves, strict=True):
            free = len(curve) - self.pinned
            row[:free] = curve[:free]
            row[length - self.pinned :] = curve[free:]
        return stacked


def number(
    name: str,
    title: str,
    meaning: str,
    topic: Topic,
    compute: Callable[[Network, EdgeOdds | None], Floats | Ints],
    **options: Any,
) -> Statistic:
    """A statistic whose curve is a single value."""
    return Statistic(name, title, meaning, topic, "number", title, "Replicates", compute, **options)


def sources(seed: int, most: int | None, size: int) -> Ints:
    """A fixed sample of the nodes of any network of this size, or all of them."""
    if most is None or size <= most:
        return np.arange(size)
    return np.random.default_rng(seed).choice(size, most, replace=False)


def labelled(labels: Sequence[float | str]) -> Callable[[int], Sequence[float | str]]:
    """The axis of a curve whose x values are known beforehand."""
    return partial(_first, labels)


def _first(labels: Sequence[float | str], count: int) -> Sequence[float | str]:
    return list(labels[:count])
