"""A fit as a regression of pairs, and a block model as counts."""

import numpy as np
from scipy import sparse

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.models.abilities import LinearDesign
from gofreport.models.protocol import Fit

MAX_NODES = 2000
MAX_PARAMETERS = 4100
NOT_PARAMETRIC = "It is not a parametric model of independent pairs."


def regression(network: Network, fit: Fit) -> tuple[sparse.csr_array, Floats, Floats]:
    """The design matrix, outcomes and fitted probabilities of all observed pairs."""
    refuse_weights(fit)
    if fit.odds is None:
        raise FitError(NOT_PARAMETRIC)
    design, pairs = design_matrix(network, fit), network.pairs()
    return design, network.has_edges(*pairs).astype(float), fit.odds.probabilities(*pairs)


def design_matrix(network: Network, fit: Fit) -> sparse.csr_array:
    if fit.design is None:
        raise FitError(NOT_PARAMETRIC)
    if network.size > MAX_NODES:
        raise FitError(f"This is computed for at most {MAX_NODES:,} nodes.")
    design = fit.design(*network.pairs())
    if design.shape[1] > MAX_PARAMETERS:
        raise FitError(f"This is computed for at most {MAX_PARAMETERS:,} parameters.")
    return design


def refuse_weights(fit: Fit) -> None:
    if fit.weighted:
        raise FitError("This is computed for models of ties, and it is a model of weights.")


def gram(design: sparse.csr_array, weights: Floats) -> Floats:
    return (design.T @ design.multiply(weights[:, None])).toarray()


def is_linear(fit: Fit) -> bool:
    return isinstance(fit.design, LinearDesign)


def has_block_rates(fit: Fit) -> bool:
    return isinstance(fit.design, LinearDesign) and fit.design.block_rates


def block_counts(network: Network, fit: Fit) -> tuple[Ints, Floats, Floats]:
    """The blocks, and the edges and observed pairs between them, each pair counted once."""
    refuse_weights(fit)
    if not has_block_rates(fit) or fit.odds is None:
        raise FitError("It is not a block model without degree correction.")
    blocks = fit.odds.blocks
    edges, pairs = network.edge_counts(blocks, blocks), network.observed_counts(blocks, blocks)
    return blocks, network.counted_once(edges), network.counted_once(pairs)


def free_shares(network: Network, fit: Fit) -> int:
    """The parameters that estimated blocks add to those of the design."""
    if fit.estimated_blocks is None:
        return 0
    return len(np.unique(fit.estimated_blocks.labels)) - len(np.unique(network.sides))
