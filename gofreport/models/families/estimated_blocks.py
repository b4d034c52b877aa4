"""Block models whose labels are estimated."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import (
    Blocks,
    Conditional,
    Likelihood,
    Predictor,
)
from gofreport.models.conditional import (
    BLOCK_COUNTS,
    Keeping,
    given_posterior_draws,
    keeping_counts,
    keeping_degrees,
    split_by_side,
)
from gofreport.models.dyad_draws import keeping_dyads, kept_in_words
from gofreport.models.families.given_blocks import blocks_in_words, fit_rates, fit_with_degrees
from gofreport.models.families.label_draws import draw_labels
from gofreport.models.families.memberships import (
    MOST_CHOSEN_BLOCKS,
    BlockEstimator,
    label_log_likelihood,
)
from gofreport.models.families.node_effects import NodeEffects
from gofreport.models.families.reciprocity import one_arc_a_dyad
from gofreport.models.families.shrinkage import Blend
from gofreport.models.protocol import ESTIMATES_ITS_STRUCTURE, Fit
from gofreport.results import Kept

MAX_BLOCKS = 100
MOST_NODES_SOLVED = 2000
BlockCount = Annotated[int, Meta(ge=1, le=MAX_BLOCKS)] | Literal["sieve"] | None


@dataclass(frozen=True)
class TiesByBlocks:
    """The steps of a block model that depend on what a pair holds: here, a tie or none."""

    corrected: bool
    mutual: bool = False

    def given(self, network: Network, blocks: Ints, chances: Floats | None = None) -> Fit:
        fit = fit_with_degrees if self.corrected else fit_rates
        return fit(network, blocks, chances, self.mutual)

    def searched(self, network: Network, rng: Generator) -> Network:
        return one_arc_a_dyad(network, rng) if self.mutual else network

    def doubted(self, network: Network, fit: Fit, count: BlockCount, rng: Generator) -> Fit:
        """With the predictions for blocks that may be noise."""

        def predictor(fit: Fit) -> Predictor:
            assert fit.probabilities
            return fit.probabilities

        def search(part: Network, rng: Generator) -> Predictor:
            return predictor(fit_estimated(part, count, own, rng, blend=False))

        def plain(part: Network) -> Predictor:
            return predictor(own.given(part, part.sides))

        own = replace(self, mutual=fit.dyads is not None)
        blend = Blend(network, predictor(fit), search, plain, int(rng.integers(2**63)))
        return replace(fit, probabilities=blend)

    def with_drawn_blocks(self, network: Network, fit: Fit, count: int | None) -> Fit:
        own = replace(self, mutual=fit.dyads is not None)
        return replace(fit, conditional=fit.conditional and own.keeping_drawn(network, count))

    def keeping_drawn(self, network: Network, count: int | None) -> Conditional:
        """Conditional draws for labels that are themselves drawn, with up to `count` a side."""

        def draw(seen: Network, rng: Generator) -> tuple[Conditional, EdgeOdds]:
            labels = draw_labels(self.searched(seen, rng), self.corrected, count, rng)
            return self.keeping(network, split_by_side(network, labels))

        keeps, kept = self.in_words(network)
        return given_posterior_draws(network, keeps + self.how_drawn(count), kept, draw)

    def keeping(self, network: Network, blocks: Ints) -> tuple[Conditional, EdgeOdds]:
        if self.mutual:
            given = keeping_dyads(network, blocks, self.corrected)
        else:
            given = (keeping_degrees if self.corrected else keeping_counts)(network, blocks)
        if self.corrected:
            return given, _corrected_odds(network, blocks)
        pairs = network.observed_counts(blocks, blocks).clip(1)
        return given, EdgeOdds.of_blocks(blocks, network.edge_counts(blocks, blocks) / pairs)

    def in_words(self, network: Network) -> Keeping:
        kept: tuple[Kept, ...] = (
            ("degrees", "block counts") if self.corrected else ("block counts",)
        )
        if self.mutual:
            return kept_in_words(network, self.corrected, True), (*kept, "mutual pairs")
        return f"{'every degree and ' * self.corrected}{BLOCK_COUNTS}", kept

    @staticmethod
    def how_drawn(count: int | None) -> str:
        free = "" if count else " with their number left free"
        return f", for blocks drawn from their posterior{free}"


def _corrected_odds(network: Network, blocks: Ints) -> EdgeOdds:
    """Any odds that follow from what is kept will do. A large network gets the Poisson form's."""
    if network.size <= MOST_NODES_SOLVED:
        return NodeEffects(network, blocks).solve()[0]
    sent, received = 1.0 * network.out_degrees, 1.0 * network.in_degrees
    totals = np.outer(np.bincount(blocks, sent), np.bincount(blocks, received))
    return EdgeOdds(sent, received, blocks, network.edge_counts(blocks, blocks) / totals.clip(1))


def fit_estimated(
    network: Network,
    count: BlockCount,
    model: TiesByBlocks,
    rng: Generator,
    blend: bool = True,
) -> Fit:
    if count == "sieve":  # the network histogram's rate (Olhede and Wolfe 2014)
        wanted: int | None = max(1, round(network.edge_count**0.25))
    else:
        wanted = count
    if wanted and wanted > network.size:
        raise FitError(f"{wanted} blocks cannot be made of {network.size} nodes. Lower `k`.")
    estimator = BlockEstimator(model.searched(network, rng), model.corrected)
    memberships = estimator.estimate(wanted, rng)
    every = estimator.in_all_blocks(memberships)
    likeliest = every.round(8).argmax(axis=1)
    used = np.flatnonzero(np.bincount(likeliest))
    blocks, chances = np.searchsorted(used, likeliest), every.take(used, axis=1)
    chances /= chances.sum(axis=1, keepdims=True)
    fit = model.given(network, blocks, chances)
    shares = len(used) - 1 - network.bipartite
    how = "set by the sieve rule" if count else "chosen by penalised likelihood"
    notes = [] if count == memberships.count else [f"The number of blocks was {how}."]
    if count is None and memberships.count == MOST_CHOSEN_BLOCKS:
        notes.append(f"The search stops at {MOST_CHOSEN_BLOCKS} blocks. Set `k` for more.")
    if len(used) < every.shape[1]:
        notes.append(f"Of {every.shape[1]} blocks, nodes took only {len(used)}.")
    fit = replace(
        fit,
        description=f"{fit.description} with {blocks_in_words(len(used), 'estimated ')}",
        blocks=Blocks(blocks, estimated=count != 1),
    ).with_details(
        converged=fit.details.converged and memberships.converged,
        notes=(*notes, *fit.details.notes),
        citations=(
            *fit.details.citations,
            "daudin2008",
            *(["olhede2014"] if count == "sieve" else []),
        ),
    )
    if wanted == 1:
        return fit
    if blend and wanted and not estimator.beats_one_block(memberships):
        fit = model.doubted(network, fit, count, rng)
    fit = replace(model.with_drawn_blocks(network, fit, wanted), silent_on=ESTIMATES_ITS_STRUCTURE)
    unlabelled = fit.likelihood
    if not (shares and unlabelled):
        return fit

    def likelihood() -> Likelihood:
        part = unlabelled()
        return replace(
            part,
            value=part.value + label_log_likelihood(network, blocks),
            parameters=(part.parameters or 0) + shares,
            note="Estimated labels are paid for in the log-likelihood, which includes the chance "
            "of drawing them; the blocks' shares count as parameters.",
        )

    return replace(fit, likelihood=likelihood)
