"""Block states from graph-tool.

Its model is uniform over the networks with given block counts, and given degrees if it corrects
for them. Those are the conditional draws of the built-in block models, restricted to simple graphs.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Ints
from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import Blocks, Details
from gofreport.models.conditional import keeping_counts, keeping_degrees, split_by_side
from gofreport.models.families.node_effects import NodeEffects
from gofreport.models.foreign.source import ELSEWHERE, Foreign, align, mixing_by
from gofreport.models.protocol import Fit
from gofreport.readers import as_network


def from_graph_tool(state: Any) -> Foreign:
    nested = type(state).__name__ == "NestedBlockState"
    level = state.get_levels()[0] if nested else state
    if type(level).__name__ != "BlockState":
        raise InputError(
            "Of graph-tool, a BlockState or NestedBlockState can be checked, but not a "
            f"{type(level).__name__}. {ELSEWHERE}"
        )
    graph = level.g.copy()
    if "weight" in graph.ep:  # the state has not used it
        del graph.ep["weight"]
    own = as_network(graph)
    labels = np.array(level.get_blocks().fa)  # a copy, as the state may go on changing
    fit = partial(_fit, own, labels, bool(level.deg_corr), nested)
    return Foreign(own, fit, "graph-tool blocks")


def _fit(
    own: Network, labels: Ints, corrected: bool, nested: bool, network: Network, rng: Generator
) -> Fit:
    blocks = split_by_side(network, labels[np.argsort(align(own, network))].astype(np.int64))
    if corrected:
        odds, converged = NodeEffects(network, blocks).solve()
    else:
        pairs = np.maximum(network.observed_counts(blocks, blocks), 1)
        odds = EdgeOdds.of_blocks(blocks, network.edge_counts(blocks, blocks) / pairs)
        converged = True
    mixing, count = mixing_by(blocks, network), blocks.max() + 1
    estimated = not mixing and count > 1
    conditional = (keeping_degrees if corrected else keeping_counts)(network, blocks)
    notes = ["Probabilities for pairs are those of greatest entropy given graph-tool's blocks."]
    if nested:
        notes.append("The lowest level of the hierarchy is checked, as it fixes the block counts.")
    return Fit.independent(
        f"{'degree-corrected ' * corrected}block model with {count} "
        f"block{'s' if count > 1 else ''}, fitted by graph-tool",
        network,
        odds,
        conditional=replace(conditional, exact=not estimated),
        fitted=mixing | ({"edges", "degrees"} if corrected else {"edges"}),
        blocks=Blocks(blocks, bool(estimated)),
        details=Details(notes=tuple(notes), citations=("peixoto2014",), converged=converged),
    )
