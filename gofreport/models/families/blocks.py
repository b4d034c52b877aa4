"""Block models: `sbm` and `dcsbm`, and their one-block cases, `er` and `beta`."""

from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator

from gofreport.core.errors import FitError, InputError
from gofreport.core.limits import MAX_DENSE_NODES
from gofreport.core.network import Network
from gofreport.models.conditional import (
    split_by_side,
)
from gofreport.models.families.estimated_blocks import BlockCount, TiesByBlocks, fit_estimated
from gofreport.models.families.family import (
    Family,
)
from gofreport.models.families.given_blocks import blocks_in_words
from gofreport.models.families.weighted.blocks import WeightsByBlocks
from gofreport.models.families.weighted.form import IN_WORDS, Law, check_weights
from gofreport.models.protocol import Fit, Refit
from gofreport.readers import attribute

Switch = Literal["yes", "no"] | None
_ONE_BLOCK = {  # a description, its citation, and what links it to reciprocity
    "er": ("Erdős–Rényi model", "erdos1959", " with"),
    "beta": ("beta model, with an effect for each node", "chatterjee2011", " and"),
}


class ErdosRenyi(Family, frozen=True):
    name: ClassVar[str] = "er"
    mutual: Switch = None
    weights: Law | None = None

    def fit(self, network: Network, rng: Generator) -> Fit:
        return _fit(self, network, rng)


class Beta(Family, frozen=True):
    name: ClassVar[str] = "beta"
    mutual: Switch = None
    weights: Law | None = None

    def fit(self, network: Network, rng: Generator) -> Fit:
        return _fit(self, network, rng)


class BlockModel(Family, frozen=True):
    name: ClassVar[str] = "sbm"
    by: str | None = None
    k: BlockCount = None
    mutual: Switch = None
    weights: Law | None = None

    def fit(self, network: Network, rng: Generator) -> Fit:
        return _fit(self, network, rng)


class DegreeCorrected(Family, frozen=True):
    name: ClassVar[str] = "dcsbm"
    by: str | None = None
    k: BlockCount = None
    mutual: Switch = None
    weights: Law | None = None

    def fit(self, network: Network, rng: Generator) -> Fit:
        return _fit(self, network, rng)


def _fit(
    family: ErdosRenyi | Beta | BlockModel | DegreeCorrected,
    network: Network,
    rng: Generator,
    brief: bool = False,
) -> Fit:
    corrected, mutual = isinstance(family, Beta | DegreeCorrected), _is_on(family.mutual, network)
    model = TiesByBlocks(corrected, mutual)
    if law := family.weights:
        check_weights(network, law, mutual, brief)
        model = WeightsByBlocks(corrected, mutual, law, brief)
    if isinstance(family, BlockModel | DegreeCorrected):
        fit, link = _fit_blocks(network, family, model, rng), ", and with"
    else:
        description, citation, link = _ONE_BLOCK[family.name]
        fit = replace(model.given(network, network.sides), description=description, blocks=None)
        fit = fit.with_details(citations=(citation,))
    if fit.tie_dyads:
        fit = replace(fit, description=f"{fit.description}{link} reciprocity")
        fit = fit.with_details(citations=(*fit.details.citations, "holland1981"))
    if not law:
        return fit
    description = f"{fit.description}, for {IN_WORDS[law]}"
    return replace(fit, description=description, refit=Refit(partial(_fit, family, brief=True)))


def _is_on(mutual: Switch, network: Network) -> bool:
    if mutual == "yes" and not network.directed:
        raise InputError(
            f"`mutual=yes` needs a directed network, and this one is {network.kind}. Leave it out"
            + ("." if network.bipartite else ", or read the network as directed.")
        )
    return mutual == "yes"


def _fit_blocks(
    network: Network, family: BlockModel | DegreeCorrected, model: TiesByBlocks, rng: Generator
) -> Fit:
    by, count = family.by, family.k
    if by is None:
        return fit_estimated(network, count, model, rng)
    if count is not None:
        raise InputError("A block model takes `by=` or `k=`, not both. Leave one out.")
    values = attribute(network, by)
    blocks = split_by_side(network, np.unique(values, return_inverse=True)[1])
    if blocks.max() >= MAX_DENSE_NODES:
        raise FitError(
            f"{by!r} has {blocks.max() + 1:,} levels, and a block model takes at most "
            f"{MAX_DENSE_NODES:,}. Merge levels, or use another attribute."
        )
    fit = model.given(network, blocks)
    same_split = {f"mixing:{name}" for name, other in network.attributes.items() if other == values}
    matched = same_split if "edges" in fit.fitted else set()
    in_weight = {f"weighted_{name}" for name in same_split if fit.weighted}
    matched |= in_weight if "weight total" in fit.fitted else set()
    absent = values.count("")
    notes = [f"The {absent:,} nodes with no {by} form a block."] if absent else []
    return replace(
        fit,
        description=f"{fit.description} with {blocks_in_words(blocks.max() + 1)} given by {by}",
        fitted=fit.fitted | matched,
        related=fit.related | (same_split | in_weight) - matched,
    ).with_details(notes=(*notes, *fit.details.notes))
