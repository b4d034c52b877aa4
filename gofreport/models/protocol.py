"""What a model is: something that fits a network, and then declares what it can do."""

import math
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeAlias, runtime_checkable

from numpy.random import Generator

from gofreport.core.dyad_odds import DyadOdds, DyadSampler
from gofreport.core.errors import InputError
from gofreport.core.memory_law import MemoryLaw
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds, IndependentSampler
from gofreport.core.pairs import PairSet
from gofreport.core.weight_law import WeightLaw
from gofreport.core.weight_laws import TwoParts
from gofreport.models.abilities import (
    Blocks,
    Chain,
    Conditional,
    Design,
    Details,
    Draws,
    Forecasts,
    FromSubgraph,
    Likelihood,
    Predictor,
    Sampler,
)
from gofreport.results import Kept, Outcome

Fitter: TypeAlias = Callable[[Network, Generator], "Fit"]
PairLaw: TypeAlias = EdgeOdds | DyadOdds | WeightLaw | MemoryLaw
SLOW = math.inf  # the cost of a refit that can be afforded for the folds alone

# For `Fit.silent_on`. Attributes may well know what the estimates could only guess.
ESTIMATES_ITS_STRUCTURE = {
    "mixing": "The model estimates its own groups or positions, so it makes no claim about "
    "attributes."
}


@runtime_checkable
class Model(Protocol):
    """A family of distributions. `fit` learns from the observed pairs of its argument alone."""

    def fit(self, network: Network, rng: Generator) -> "Fit": ...


@dataclass(frozen=True)
class Refit:
    """Fits the same model to another network, at the cost of so many plain fits."""

    fit: Fitter
    cost: float = 1

    def __call__(self, network: Network, rng: Generator) -> "Fit":
        return self.fit(network, rng)


@dataclass(frozen=True)
class Bootstrap:
    """A refit reference of the model's own. `start` gives replicates, and the fit for each."""

    reason: str  # whole sentences: how the replicates are drawn
    start: Callable[[Generator], tuple[Sampler, Fitter]]
    kept: tuple[Kept, ...] = ()


@dataclass(frozen=True)
class Fit:
    """A model fitted to one network. What it cannot do is None, and the report says so.

    Nodes are numbered as in `network.names`. All text here may be printed in a report.

    Parameters
    ----------
    description
        A noun phrase, as "block model with 3 estimated blocks".
    sample, stored, chain
        Ways to get replicates, of which the first that is given is used.
    conditional
        Draws that keep the sufficient statistics, for an exact test.
    odds
        Says that pairs are independent. It is enough for simulating and for predicting.
    dyads
        In place of `odds`, says that an arc depends on its reverse alone.
    weights
        In place of `odds`, the law of independent weights.
    shrunk_weights
        Gives the law that predicts weights, where that is not `weights` itself.
    memory
        In place of `odds`, the law of a wave given the one before it.
    weighted
        Its replicates have weights, and are tested on them. `weights` implies it.
    probabilities
        Predictions, for missing pairs too.
    forecasts
        Predictions made elsewhere, for pairs that their maker held out.
    refit
        For a `Model`, `check` fills this with its `fit`.
    bootstrap
        Takes the place of `sample` and `refit` in the refit reference.
    from_subgraph
        For the check of projectivity, where pairs depend on each other.
    fitted, related
        What the fit matched, and what depends on that: statistics, or topics such as "degrees".
    silent_on
        Statistics or topics about which it makes no claim, each with the reason. None is tested.
    labelled
        Node i of a replicate is node i of the network. If not, replicates may differ in size.
    fixed_pairs
        Listed pairs whose state it takes as given, such as those that cannot be ties. None is
        scored. A probability that was estimated to be 0 does not fix a pair.
    likelihood, design
        For criteria and for tests between models.
    blocks, details
        What the report shows of the fit.
    parts
        Of a series: the fit of each member or transition, or the reason why it has none.
    releases_gil
        Its functions are thread-safe, and spend their time outside Python.

    Examples
    --------
    >>> odds = gofreport.EdgeOdds.of_matrix(np.full((34, 34), 0.14))
    >>> coin = gofreport.Fit("coin flips", odds=odds)
    >>> gofreport.check(nx.karate_club_graph(), coin, 39).results.models[0].verdict
    'rejected'
    """

    description: str
    sample: Sampler | None = None
    stored: Draws | None = None
    chain: Chain | None = None
    conditional: Conditional | None = None
    odds: EdgeOdds | None = None
    probabilities: Predictor | None = None
    forecasts: Forecasts | None = None
    refit: Refit | None = None
    fitted: Set[str] = frozenset()
    related: Set[str] = frozenset()
    silent_on: Mapping[str, str] = field(default_factory=dict)
    labelled: bool = True
    fixed_pairs: PairSet = field(default_factory=PairSet)
    likelihood: Callable[[], Likelihood] | None = None
    design: Design | None = None
    blocks: Blocks | None = None
    details: Details = field(default_factory=Details)
    releases_gil: bool = False
    dyads: DyadOdds | None = None
    weights: WeightLaw | None = None
    weighted: bool = False
    parts: tuple["Fit | str", ...] = ()
    shrunk_weights: Callable[[], WeightLaw] | None = None
    memory: MemoryLaw | None = None
    from_subgraph: FromSubgraph | None = None
    bootstrap: Bootstrap | None = None

    def __post_init__(self) -> None:
        for role in ("fitted", "related"):
            names = getattr(self, role)
            object.__setattr__(self, role, frozenset([names] if isinstance(names, str) else names))
        if not isinstance(self.odds, EdgeOdds | None):
            raise InputError(
                f"`odds` takes a gofreport.EdgeOdds, not a {type(self.odds).__name__}. "
                "Give a matrix of probabilities to EdgeOdds.of_matrix."
            )
        if sum(map(bool, (self.odds, self.dyads, self.weights))) > 1:
            raise InputError("A fit takes `odds` or `dyads` or `weights`, not both. Leave one out.")
        object.__setattr__(self, "weighted", self.weighted or bool(self.weights))
        if self.law and not self.probabilities:
            object.__setattr__(self, "probabilities", self.law.probabilities)

    @classmethod
    def independent(cls, description: str, network: Network, odds: PairLaw, **more: Any) -> "Fit":
        """A fit of independent pairs or dyads, ready to sample. `more` are further fields."""
        more.setdefault("releases_gil", True)
        more[{EdgeOdds: "odds", DyadOdds: "dyads"}.get(type(odds), "weights")] = odds
        return cls(description, **more).on(network)

    def on(self, network: Network) -> "Fit":
        """With the sampler that its odds give on this network's observed pairs, if it has none."""
        if self.dyads and not network.directed:
            raise InputError(f"A fit with `dyads` needs a directed network, not {network.kind}.")
        if self.dyads and not self.simulates:
            return replace(self, sample=DyadSampler(network, self.dyads))
        if self.weights and not self.simulates:
            return replace(self, sample=self.weights.sampler(network))
        if self.odds is None or self.simulates:
            return self
        return replace(self, sample=IndependentSampler(network, self.odds))

    def fault(self, network: Network) -> str | None:
        """Why its odds cannot be used on this network."""
        odds = self.dyads.arcs if self.dyads else self.odds
        fault = odds.fault(network) if odds else None
        return fault and f"the fit's odds {fault}"

    def free_part(self, network: Network) -> Network:
        """The network with the fixed pairs missing."""
        return network.hide(self.fixed_pairs) if self.fixed_pairs else network

    def with_details(self, **changes: Any) -> "Fit":
        return replace(self, details=replace(self.details, **changes))

    @property
    def law(self) -> PairLaw | None:
        return self.odds or self.dyads or self.weights or self.memory

    @property
    def predicted_weights(self) -> WeightLaw | None:
        return self.shrunk_weights() if self.shrunk_weights else self.weights

    @property
    def outcome(self) -> Outcome | None:
        """What its likelihood is of. None for weights that have no stated law."""
        if self.weights:
            return "counts" if self.weights.counts else "amounts"
        return None if self.weighted else "ties"

    @property
    def typical(self) -> "Fit":
        """Itself, or for a series whose parts were fitted apart, the first part's fit."""
        own = (each for each in self.parts if isinstance(each, Fit))
        return self if self.law else next(own, self)

    @property
    def tie_dyads(self) -> DyadOdds | None:
        """The law of its ties, if that has reciprocity. With memory, that of its new ties."""
        if self.memory:
            return self.memory.dyads
        law = self.weights.ties if isinstance(self.weights, TwoParts) else self.dyads
        return law if isinstance(law, DyadOdds) else None

    @property
    def margins(self) -> EdgeOdds | None:
        """The odds from which residuals are taken."""
        law = self.dyads or self.weights or self.memory
        return law.margins if law else self.odds

    @property
    def simulates(self) -> bool:
        return any(way is not None for way in (self.sample, self.stored, self.chain))

    @property
    def quick_refit(self) -> Refit | None:
        """The refit, if it can be afforded for each replicate."""
        return self.refit if self.refit and self.refit.cost < SLOW else None

    @property
    def estimated_blocks(self) -> Blocks | None:
        return self.blocks if self.blocks and self.blocks.estimated else None
