"""What every mechanism gives: terms that can be counted in a replicate and fitted to the pairs."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from scipy.special import chdtrc

from gofreport.core.arrays import Floats
from gofreport.core.network import Network
from gofreport.results.suggestions import Form, Mechanism
from gofreport.suggestions.sample import Sample

COUNT_LAWS = "poisson", "negbin", "hurdle"
MOST_NODES_APART = 2000  # for which `logit` surely has room for a value a pair


@dataclass(frozen=True)
class Gain:
    nats: float  # in log-likelihood, before the parameters are paid for
    parameters: int
    change: Floats  # in each row's log-odds, with the intercept and earlier terms fitted again
    own: Floats | None = None  # the term's part of that, unless it was shrunk
    sign: float = 1
    dependence: float = 0  # that the term adds to the sample's
    returned: float = 0
    groups: int | None = None
    nodes: int | None = None  # that get an effect; their spread is learnt from them, not the edges

    def penalised(self, edges: int) -> float:
        return self.nats - self.parameters * math.log((self.nodes or edges) + 1) / 2

    def p_value(self, edges: int) -> float:
        if self.groups:  # a Bayes factor exceeds 1 / p with a chance of at most p
            return math.exp(-max(self.penalised(edges), 0))
        return float(chdtrc(self.parameters, 2 * self.nats)) if self.parameters else 1


@dataclass(frozen=True, eq=False)
class Term:
    mechanism: Mechanism
    fit: Callable[[Sample], Gain] | None  # None for a law of weights, which is no regression
    # What a model that lacks the term gets wrong. None where no cheap count shows that.
    count: Callable[[Network], Floats] | None
    covariate: str | None = None
    forms: tuple[Form, ...] = ()
    one_sided: bool = False  # only an excess is a reason to add it
    by_node: bool = False  # the count is a value a node, whose spread is what matters

    @property
    def subject(self) -> tuple[Mechanism, str | None]:
        """The terms of one subject are rivals, and make at most one suggestion."""
        return self.mechanism, self.covariate


@dataclass(frozen=True)
class Setting:
    """What the choice of terms depends on."""

    network: Network
    ergm: bool  # the terms must be ones that ergm has
    has_degrees: bool  # the model has an effect for each node
    seed: int
    law: str | None = None  # of the weights, as a spec would have it
