"""What the built-in families share: their base class, their likelihood and their limits."""

from typing import ClassVar

import msgspec
import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.special import xlog1py, xlogy

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.models.protocol import Fit

# Outcomes move this share of the way to the density even at "the maximum", which therefore exists
# with isolates, hubs and separation.
VANISHING_SHRINKAGE = 1e-8


class Family(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A built-in model. Its fields are the options of its spec."""

    name: ClassVar[str]

    def fit(self, network: Network, rng: Generator) -> Fit:
        raise NotImplementedError

    @property
    def weighted(self) -> bool:
        return bool(getattr(self, "weights", None))

    @property
    def options(self) -> dict[str, int | str]:
        """Those that have a value."""
        return {key: value for key, value in msgspec.structs.asdict(self).items() if value}


def smoothed_density(network: Network) -> float:
    return (network.edge_count + 0.5) / (network.pair_count + 1)


def smoothed_mean(network: Network) -> float:
    """Of a pair's weight. Without weights, it is the density."""
    return (network.total_weight + 0.5) / (network.pair_count + 1)


def bernoulli_log_likelihood(edges: Floats, pairs: Floats | float, chances: Floats) -> float:
    return float(np.sum(xlogy(edges, chances) + xlog1py(pairs - edges, -chances)))


def arcs_an_edge(network: Network) -> int:
    return 1 if network.directed else 2


def refuse_above(network: Network, limit: int, name: str) -> None:
    if network.size > limit:
        raise FitError(
            f"`{name}` needs memory for every pair of nodes, and takes at most {limit:,} nodes; "
            f"this network has {network.size:,}. Use `er`, `sbm`, `beta` or `dcsbm`."
        )


def design_rows(columns: Ints, values: Floats | float = 1.0) -> sparse.csr_array:
    """A design matrix from each row's few column numbers, with the unused columns left out."""
    used, numbers = np.unique(columns, return_inverse=True)
    rows = np.repeat(np.arange(len(columns)), columns.shape[1])
    entries = np.broadcast_to(values, columns.shape).ravel()
    return sparse.csr_array((entries, (rows, numbers.ravel())), (len(columns), len(used)))
