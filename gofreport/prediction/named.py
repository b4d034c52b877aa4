"""Tables that name nodes, which are made only on request."""

import numpy as np
from scipy import special

from gofreport.core.arrays import Floats
from gofreport.core.network import Network
from gofreport.prediction.scored import Scored
from gofreport.results import Cell, Table

ROWS = 10


def named_tables(network: Network, scored: Scored) -> list[Table]:
    once = scored.first_repeat()
    losses = once.losses
    return [_worst_nodes(network, once, losses), _surprising_pairs(network, once, losses)]


def _worst_nodes(network: Network, scored: Scored, losses: Floats) -> Table:
    """The raw loss would only find the hubs, so it is set against what the forecasts expect."""
    expected_losses = special.entr(scored.probabilities) + special.entr(1 - scored.probabilities)
    pairs, edges, expected, excess = (
        scored.node_sums(scored.weights * values, network.size)
        for values in (1, scored.outcomes, scored.probabilities, losses - expected_losses)
    )
    worst = [node for node in np.argsort(-excess, kind="stable") if pairs[node]][:ROWS]
    return Table(
        name="worst-fitted-nodes",
        title="Worst-fitted nodes",
        caption="The nodes whose scored pairs cost the most log loss beyond what the forecasts "
        "themselves expect.",
        columns=["Node", "Edges", "Expected edges", "Excess log loss (nats)"],
        rows=[
            [
                Cell(text=network.names[node]),
                *(Cell(value=float(column[node])) for column in (edges, expected, excess)),
            ]
            for node in worst
        ],
    )


def _surprising_pairs(network: Network, scored: Scored, losses: Floats) -> Table:
    ends = {"directed": ["From", "To"], "bipartite": ["Row node", "Column node"]}
    return Table(
        name="surprising-pairs",
        title="Most surprising pairs",
        caption="The scored pairs whose outcome was given the least probability. Pairs that tie "
        "are in order of name.",
        columns=[*ends.get(network.kind, ["Node", "Other node"]), "Linked", "Forecast"],
        rows=[
            [
                Cell(text=network.names[scored.tails[pair]]),
                Cell(text=network.names[scored.heads[pair]]),
                Cell(text="yes" if scored.outcomes[pair] else "no"),
                Cell(value=float(scored.probabilities[pair])),
            ]
            for pair in np.lexsort((scored.heads, scored.tails, -losses))[:ROWS]
        ],
    )
