"""Block models: `sbm` and `dcsbm`, and their one-block cases, `er` and `beta`."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator

from gofreport.core.errors import FitError, InputError
from gofreport.core.limits import MAX_DENSE_NODES
from gofreport.core.network import Network
from gofreport.models.conditional import (
    split_by_side,
)
from gofreport.models.families.estimated_blocks import BlockCount, fit_estimated
from gofreport.models.families.family import (
    Family,
)
from gofreport.models.families.given_blocks import blocks_in_words, fit_rates, fit_with_degrees
from gofreport.models.families.weighted import fit_constant
from gofreport.models.protocol import Fit
from gofreport.readers import attribute

Switch = Literal["yes", "no"] | None


class ErdosRenyi(Family, frozen=True):
    name: ClassVar[str] = "er"
    mutual: Switch = None
    weights: Literal["poisson", "negbin"] | None = None

    def fit(self, network: Network, rng: Generator) -> Fit:
        if self.weights:
            return fit_constant(network, self.weights)
        fit = fit_rates(network, network.sides, mutual=_is_on(self.mutual, network))
        fit = replace(fit, description="Erdős–Rényi model", blocks=None)
        return _described(fit.with_details(citations=("erdos1959",)), " with")


class Beta(Family, frozen=True):
    name: ClassVar[str] = "beta"
    mutual: Switch = None

    def fit(self, network: Network, rng: Generator) -> Fit:
        fit = fit_with_degrees(network, network.sides, mutual=_is_on(self.mutual, network))
        fit = replace(fit, description="beta model, with an effect for each node", blocks=None)
        return _described(fit.with_details(citations=("chatterjee2011",)), " and")


class BlockModel(Family, frozen=True):
    name: ClassVar[str] = "sbm"
    by: str | None = None
    k: BlockCount = None
    mutual: Switch = None

    def fit(self, network: Network, rng: Generator) -> Fit:
        return _described(_fit_blocks(network, self, False, rng), ", and with")


class DegreeCorrected(Family, frozen=True):
    name: ClassVar[str] = "dcsbm"
    by: str | None = None
    k: BlockCount = None
    mutual: Switch = None

    def fit(self, network: Network, rng: Generator) -> Fit:
        return _described(_fit_blocks(network, self, True, rng), ", and with")


def _is_on(mutual: Switch, network: Network) -> bool:
    if mutual == "yes" and not network.directed:
        raise InputError(
            f"`mutual=yes` needs a directed network, and this one is {network.kind}. Leave it out"
            + ("." if network.bipartite else ", or read the network as directed.")
        )
    return mutual == "yes"


def _described(fit: Fit, link: str) -> Fit:
    if fit.dyads is None:
        return fit
    fit = replace(fit, description=f"{fit.description}{link} reciprocity")
    return fit.with_details(citations=(*fit.details.citations, "holland1981"))


def _fit_blocks(
    network: Network, family: BlockModel | DegreeCorrected, degree_corrected: bool, rng: Generator
) -> Fit:
    by, count, mutual = family.by, family.k, _is_on(family.mutual, network)
    if by is None:
        return fit_estimated(network, count, degree_corrected, rng, mutual)
    if count is not None:
        raise InputError("A block model takes `by=` or `k=`, not both. Leave one out.")
    values = attribute(network, by)
    blocks = split_by_side(network, np.unique(values, return_inverse=True)[1])
    if blocks.max() >= MAX_DENSE_NODES:
        raise FitError(
            f"{by!r} has {blocks.max() + 1:,} levels, and a block model takes at most "
            f"{MAX_DENSE_NODES:,}. Merge levels, or use another attribute."
        )
    fit = (fit_with_degrees if degree_corrected else fit_rates)(network, blocks, mutual=mutual)
    same_split = {f"mixing:{name}" for name, other in network.attributes.items() if other == values}
    absent = values.count("")
    notes = [f"The {absent:,} nodes with no {by} form a block."] if absent else []
    return replace(
        fit,
        description=f"{fit.description} with {blocks_in_words(blocks.max() + 1)} given by {by}",
        fitted=fit.fitted | same_split,
    ).with_details(notes=(*notes, *fit.details.notes))
