"""Block models of weights, with given or estimated blocks."""

from dataclasses import dataclass, replace
from functools import partial

from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import Blocks, Conditional
from gofreport.models.conditional import given_posterior_draws, split_by_side
from gofreport.models.count_draws import BLOCK_TOTALS, keeping_weight
from gofreport.models.families.estimated_blocks import BlockCount, TiesByBlocks
from gofreport.models.families.weighted.bootstrap import World, bootstrap, world_keeping
from gofreport.models.families.weighted.fits import WeightedModel
from gofreport.models.families.weighted.form import TWO_PARTS, Form, Law, law_of
from gofreport.models.families.weighted.labels import as_counts, draw_weighted_labels
from gofreport.models.protocol import Fit
from gofreport.results import Kept


@dataclass(frozen=True)
class WeightsByBlocks(TiesByBlocks):
    law: Law = "poisson"
    brief: bool = False

    def given(self, network: Network, blocks: Ints, chances: Floats | None = None) -> Fit:
        description = f"{'degree-corrected ' * self.corrected}block model"
        fit = self._model(network, blocks, chances).fit(description, self.brief)
        citation = "karrer2011" if self.corrected else "holland1983"
        citations = fit.details.citations or (citation,)
        return replace(fit, blocks=Blocks(blocks)).with_details(citations=citations)

    def searched(self, network: Network, rng: Generator) -> Network:
        return as_counts(network, self.law, self.corrected)

    def doubted(self, network: Network, fit: Fit, count: BlockCount, rng: Generator) -> Fit:
        plain = replace(self, brief=True).given(network, network.sides)
        return replace(fit, probabilities=plain.probabilities, shrunk_weights=plain.shrunk_weights)

    def with_drawn_blocks(self, network: Network, fit: Fit, count: int | None) -> Fit:
        def labels(rng: Generator) -> Ints:
            drawn = draw_weighted_labels(network, self.law, self.corrected, count, rng)
            return split_by_side(network, drawn)

        def given(_: Network, rng: Generator) -> tuple[Conditional, EdgeOdds]:
            blocks = labels(rng)
            draws = keeping_weight(network, blocks, self.corrected)
            assert draws
            return draws, law_of(self.law, self._model(network, blocks).estimator.best).margins

        def world(rng: Generator) -> World:
            blocks = labels(rng)
            own = world_keeping(*self.keeping(network.ties, blocks), rng) if ties else None
            return self._model(network, blocks).world(rng, own)

        ties = None
        if self.law in TWO_PARTS and fit.bootstrap and fit.bootstrap.kept:
            words, facts = self.in_words(network)
            ties = words + self.how_drawn(count), facts
        kept: tuple[Kept, ...] = ("block weights",)
        kept = ("strengths", *kept) if self.corrected else kept
        keeps = f"{'every strength and ' * self.corrected}{BLOCK_TOTALS}{self.how_drawn(count)}"
        return replace(
            fit,
            conditional=fit.conditional and given_posterior_draws(network, keeps, kept, given),
            bootstrap=bootstrap(network, self.law, world, ties, hidden=True),
        )

    def _model(
        self, network: Network, blocks: Ints, chances: Floats | None = None
    ) -> WeightedModel:
        ties = partial(super().given, blocks=blocks, chances=chances)
        return WeightedModel(network, Form(blocks, self.corrected), self.law, ties)
