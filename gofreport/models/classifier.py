"""A scikit-learn classifier as a model, trained on features that never see the pair's own edge."""

import copy
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import FitError, InputError
from gofreport.core.network import Network
from gofreport.core.pairs import Deal
from gofreport.core.sampling import shifted_odds, uniform_non_edges
from gofreport.models.pair_features import default_features
from gofreport.models.protocol import SLOW, Fit, Refit
from gofreport.models.user_code import call_fitting
from gofreport.statistics.users_graph import UsersGraph

if TYPE_CHECKING:
    import networkx

Features: TypeAlias = Callable[["networkx.Graph", list[tuple[Hashable, Hashable]]], ArrayLike]

PARTS = 10  # a pair's features come from the graph without its part of the pairs
MOST_EDGES = 20_000
NON_EDGES_AN_EDGE, FEWEST_NON_EDGES = 5, 5_000


class Estimator(Protocol):
    def fit(self, features: Any, outcomes: Any, /) -> Any: ...

    def predict_proba(self, features: Any, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class Classifier:
    estimator: Estimator
    features: Features | None

    def fit(self, network: Network, rng: Generator) -> Fit:
        others = network.pair_count - network.edge_count
        if not network.edge_count or not others:
            raise FitError("A classifier needs both edges and non-edges to learn from.")
        deal = Deal.latin(rng.permutation(network.size), PARTS)
        chosen = rng.permutation(network.edge_count)[:MOST_EDGES]
        absent = uniform_non_edges(
            network, max(NON_EDGES_AN_EDGE * len(chosen), FEWEST_NON_EDGES), rng
        )
        rate = (len(absent[0]) / others) / (len(chosen) / network.edge_count)
        order = rng.permutation(len(chosen) + len(absent[0]))
        pairs = [np.append(a[chosen], b)[order] for a, b in zip(network.edges, absent, strict=True)]
        estimator = _fresh(self.estimator, rng)
        estimator.fit(self._features(network, deal, *pairs), (order < len(chosen)).astype(int))

        def probabilities(tails: Ints, heads: Ints) -> Floats:
            table = call_fitting(self._features, network, deal, tails, heads)
            chances = np.asarray(call_fitting(estimator.predict_proba, table), np.float64)
            return shifted_odds(chances[:, 1], rate)

        which = "built-in" if self.features is None else "supplied"
        return Fit(
            f"{type(estimator).__name__} on {which} features of pairs",
            probabilities=probabilities,
            refit=Refit(self.fit, SLOW),
        )

    def _features(self, network: Network, deal: Deal, tails: Ints, heads: Ints) -> Floats:
        """The same for training and for predicting, or the two would differ in their degrees."""
        if not network.directed:
            tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
        part_of, tables = deal.part_of(tails, heads), []
        compute = default_features if self.features is None else _on_graphs(self.features, network)
        for part in np.unique(part_of):
            rest = network.hide(deal.pairs(part))
            tables.append(compute(rest, tails[part_of == part], heads[part_of == part]))
        return np.concatenate(tables)[np.argsort(np.argsort(part_of, kind="stable"))]


def classifier(estimator: Estimator, features: Features | None = None) -> Classifier:
    """A scikit-learn classifier of pairs, to be cross-validated with no leak.

    Parameters
    ----------
    estimator
        Anything with `fit` and `predict_proba`. It is copied for each fit, and seeded if its
        `random_state` is None.
    features
        `features(graph, pairs)` gives a row of numbers for each `(u, v)`, from a networkx graph
        in which those pairs are hidden. None takes degrees, shared partners and attributes.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> model = gofreport.classifier(LogisticRegression())
    >>> gofreport.check(nx.karate_club_graph(), model).results.models[0].prediction.held_out
    True
    """
    if isinstance(estimator, type):
        raise InputError(f"Give an instance of the classifier, as in {estimator.__name__}().")
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict_proba")):
        raise InputError(
            f"A {type(estimator).__name__} has no `fit` and `predict_proba`. Wrap a classifier "
            "that only ranks in scikit-learn's CalibratedClassifierCV."
        )
    if features is not None and not callable(features):
        raise InputError("`features` must be a function of a graph and a list of its pairs.")
    return Classifier(estimator, features)


def _fresh(estimator: Any, rng: Generator) -> Any:
    """scikit-learn's own copy forgets an earlier fit, which a warm start would carry over."""
    if not hasattr(estimator, "__sklearn_clone__"):
        return copy.deepcopy(estimator)
    fresh = estimator.__sklearn_clone__()
    unseeded = (
        k for k, v in fresh.get_params().items() if k.endswith("random_state") and v is None
    )
    return fresh.set_params(**{key: int(rng.integers(2**31)) for key in unseeded})


def _on_graphs(features: Features, network: Network) -> Callable[[Network, Ints, Ints], Floats]:
    users = UsersGraph.of(network)

    def compute(rest: Network, tails: Ints, heads: Ints) -> Floats:
        graph = users.graph(rest)
        keys = dict(zip(rest.order.tolist(), graph, strict=True))
        pairs = [(keys[u], keys[v]) for u, v in zip(tails.tolist(), heads.tolist(), strict=True)]
        table = np.asarray(features(graph, pairs), np.float64)
        if table.ndim not in (1, 2) or len(table) != len(pairs):
            raise FitError(
                f"`features` gave shape {table.shape} for {len(pairs):,} pairs. Give a row a pair."
            )
        return table.reshape(len(pairs), -1)

    return compute
