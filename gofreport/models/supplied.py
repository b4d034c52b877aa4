"""The user's own fitted model: a matrix or replicates, and what is told of it."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats
from gofreport.core.errors import InputError, naming_keywords
from gofreport.core.limits import MAX_REPLICATES, check_limit
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.core.pairs import PairSet
from gofreport.models.abilities import Details, Draws
from gofreport.models.matching import (
    FEWEST_LOOKS,
    Matching,
    have_weights,
    looked_at,
    looks_needed,
    match,
)
from gofreport.models.protocol import Fit, Model
from gofreport.models.samplers import numbered_errors
from gofreport.readers import NetworkLike, as_probabilities

if TYPE_CHECKING:
    from gofreport.models.forecasts import SuppliedForecasts
    from gofreport.models.rates import Rates

# Specs, paths, matrices and frames have the types of networks. Other libraries' fits have none.
ModelLike: TypeAlias = Union[
    NetworkLike,
    Model,
    Fit,
    "Supplied",
    "SuppliedForecasts",
    "Rates",
    Callable[[Generator], NetworkLike],
    Callable[[Any, Generator], NetworkLike],
    Iterable["ModelLike"],
    Mapping[str, "ModelLike"],
]
# Replicates are kept in memory up to this many edges in all, and read again beyond.
EDGES_KEPT = 20_000_000


@dataclass(frozen=True)
class Supplied:
    model: ModelLike
    fitted: tuple[str, ...]
    refit: Callable[..., ModelLike] | None
    labelled: bool | None


@naming_keywords
def supplied(
    model: ModelLike,
    fitted: str | Iterable[str] | None = None,
    refit: Callable[..., ModelLike] | None = None,
    labelled: bool | None = None,
) -> Supplied:
    """Tell more about a model of your own, for a stronger test and for held-out scores.

    Parameters
    ----------
    model
        Anything that `check` takes as a model.
    fitted
        The names of the statistics that it was fitted to.
    refit
        `refit(network)` or `refit(network, rng)` fits it again to a `Network`, in which some
        pairs may be missing. It returns a matrix in the order of `network.nodes`, a sampler,
        replicates, `rates` or another library's fit.
    labelled
        Whether the nodes of its replicates are the network's. False is for a generator whose node
        numbers mean nothing. None finds out from a sampler's or a list's replicates.

    Examples
    --------
    >>> def density(network):
    ...     return np.full((network.size,) * 2, network.edge_count / network.pair_count)
    >>> club = gofreport.as_network(nx.karate_club_graph())
    >>> model = gofreport.supplied(density(club), refit=density)
    >>> gofreport.check(club, model, 19).results.models[0].prediction.held_out
    True
    """
    if refit is not None and not callable(refit):
        raise InputError(f"`refit` must be a function of a network, not a {type(refit).__name__}.")
    if labelled not in (None, True, False):
        raise InputError(f"`labelled` is True, False or None, not {labelled!r}.")
    names = fitted.split(",") if isinstance(fitted, str) else fitted or ()
    return Supplied(
        model,
        tuple(name.strip() for name in names),
        refit,
        None if labelled is None else bool(labelled),
    )


def fit_of_probabilities(source: Any, network: Network) -> Fit:
    return fit_of_matrix(as_probabilities(source, network), network)


def fit_of_matrix(chances: Floats, network: Network) -> Fit:
    odds = EdgeOdds.of_matrix(chances)
    return Fit.independent(
        "supplied matrix of edge probabilities",
        network,
        odds,
        details=Details(fingerprint=digest([chances])),
    )


def fixing_certain_pairs(fit: Fit, network: Network) -> Fit:
    """Takes probabilities of 0 and 1 to say what cannot be otherwise, unless the network does.

    If they were estimated instead, scoring them on the pairs that they came from is no fairer.
    """
    if fit.odds is None:
        return fit
    tails, heads = network.pairs()
    chances = fit.odds.probabilities(tails, heads)
    certain = (chances == 0) | (chances == 1)
    tails, heads = tails[certain], heads[certain]
    if certain.all() or (network.has_edges(tails, heads) != chances[certain]).any():
        return fit
    return replace(fit, fixed_pairs=PairSet.of(tails, heads, network.directed))


def fit_of_replicates(
    sources: Sequence[Any],
    network: Network,
    rng: Generator,
    labelled: bool | None = None,
    matching: Matching | None = None,
) -> Fit:
    """Reads every replicate now, so that a bad one is found before the long work."""
    if not len(sources):
        raise InputError("There are no replicates. Supply at least 19, and better 199 or more.")
    check_limit(len(sources), MAX_REPLICATES, "replicates", "Supply fewer.")
    count = 0 if matching else min(len(sources), looks_needed(network, labelled))
    first = []
    for index in np.linspace(0, len(sources) - 1, count).astype(int).tolist():
        with numbered_errors(index):
            first.append(looked_at(sources[index], network))
    seed = int(rng.integers(2**63))
    matching = matching or match(first, network, labelled, rng)
    on_demand, kept, edges, digests = _OnDemand(sources, matching, seed), [], 0, []
    for replicate in on_demand:
        edges += replicate.edge_count
        arrays = replicate.indptr, replicate.indices, replicate.weights
        digests.append(digest(each for each in arrays if each is not None).encode())
        if edges <= EDGES_KEPT:
            kept.append(replicate)
    fit = Fit(
        f"supplied set of {len(sources):,} replicates",
        stored=Draws(kept if edges <= EDGES_KEPT else on_demand),
        details=Details(fingerprint=hashlib.sha256(b"".join(digests)).hexdigest()),
        releases_gil=edges <= EDGES_KEPT,
    )
    return matching.told(fit)


def replicates_have_weights(sources: Sequence[Any], network: Network) -> bool:
    count = min(len(sources), FEWEST_LOOKS)
    places = np.linspace(0, len(sources) - 1, count).astype(int).tolist()
    return have_weights([looked_at(sources[index], network) for index in places], network)


def digest(arrays: Iterable[np.ndarray]) -> str:
    hashed = hashlib.sha256()
    for array in arrays:
        # Single precision, so that a file written with fewer digits is still the same model.
        hashed.update(array.astype("<f4" if array.dtype.kind == "f" else "<i8").tobytes())
    return hashed.hexdigest()


class _OnDemand(Sequence[Network]):
    def __init__(self, sources: Sequence[Any], matching: Matching, seed: int) -> None:
        self.sources, self.matching, self.seed = sources, matching, seed

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, index: Any) -> Any:
        source = self.sources[index]
        with numbered_errors(index):
            return self.matching.read(source, np.random.default_rng([self.seed, index]))
