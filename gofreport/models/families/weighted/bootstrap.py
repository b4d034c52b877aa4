"""Replicates for weights that have no conditional draws.

Point estimates would add their noise to the model's own, most of all with node effects. So
replicates come from a few draws of the posterior, and each is then set against its own fit.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from numpy.random import Generator

from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.core.weight_laws import WeightedSampler
from gofreport.models.abilities import Conditional, Details, Sampler
from gofreport.models.conditional import Keeping, NetworkWithOdds, fields_of, guesses_for
from gofreport.models.families.weighted.form import TWO_PARTS, Estimator, Law, law_of
from gofreport.models.protocol import Bootstrap, Fit, Fitter
from gofreport.models.weighted_draws import Weighted

MOST_PAIRS_REDRAWN = 100_000  # under `negbin`, where a world's regression may visit every pair


@dataclass(frozen=True)
class World:
    """Draws networks, and gives the fit whose draws centre each of them."""

    sample: Sampler
    centre: Fitter


@dataclass(frozen=True, eq=False, repr=False)
class _Replicate(Network):
    world: int = 0


def world_of_ties(fit: Fit, refit: Fitter, rng: Generator) -> World:
    """The reference that the binary family has for itself."""
    given = fit.conditional
    if isinstance(given, Weighted) and given.refit:
        return World(given.start(rng)[0], given.refit)
    assert fit.sample
    assert fit.margins
    return world_keeping(given, fit.margins, rng) if given else World(fit.sample, refit)


def world_keeping(given: Conditional, odds: EdgeOdds, rng: Generator) -> World:
    """Conditional ties need no centring, so each network's own are given new weights."""
    return World(given.start(rng)[0], lambda ties, _: Fit("", sample=lambda _: ties, odds=odds))


def world_of_weights(
    network: Network, law: Law, estimator: Estimator, ties: World | None, rng: Generator
) -> World:
    def centre(drawn: Network, rng: Generator) -> Fit:
        means = estimator.again(drawn)
        own = ties.centre(drawn.ties, rng) if ties else None
        weights = law_of(law, means, own and own.law)
        sample = WeightedSampler(own.sample, weights.draw) if own and own.sample else None
        details = Details(converged=means.converged and (not own or own.details.converged))
        return Fit("", sample, weights=weights, details=details).on(drawn)

    means = estimator.drawn(rng)
    if ties is None:
        return World(law_of(law, means).sampler(network), centre)
    # The ties have a sampler of their own, so any odds will do for them here.
    return World(WeightedSampler(ties.sample, law_of(law, means, means.rates).draw), centre)


def bootstrap(
    network: Network,
    law: Law,
    draw: Callable[[Generator], World],
    ties: Keeping | None,
    hidden: bool,
) -> Bootstrap:
    """`ties` says what the worlds keep of the ties, and `hidden` that they differ in blocks."""
    costly = law == "negbin" and network.pair_count > MOST_PAIRS_REDRAWN

    def start(rng: Generator) -> tuple[Sampler, Fitter]:
        worlds = [draw(rng) for _ in range(1 if costly else guesses_for(network))]

        def sample(rng: Generator) -> Network:
            drawn = worlds[world := int(rng.integers(len(worlds)))].sample(rng)
            return _Replicate(**fields_of(drawn), world=world)

        def centre(drawn: Network, rng: Generator) -> Fit:
            if isinstance(drawn, _Replicate) or not hidden:
                return worlds[getattr(drawn, "world", 0)].centre(drawn, rng)
            fits = [world.centre(drawn, rng) for world in worlds]

            def of_any(rng: Generator) -> Network:
                fit = fits[rng.integers(len(fits))]
                assert fit.sample
                return NetworkWithOdds(**fields_of(fit.sample(rng)), odds=fit.margins)

            return replace(fits[0], sample=of_any)

        return sample, centre

    source = f"{'blocks and ' * hidden}parameters that were drawn from their posterior"
    lead = "Replicates"
    if law in TWO_PARTS:
        lead = f"The replicates' ties {f'keep {ties[0]}' if ties else 'come from the fit'}. "
        lead += "Their weights"
    reason = (
        f"{lead} come from {source}. The parameters were fitted again to each replicate, and each "
        "network was compared with draws from its own fit, which allows for the fitting."
    )
    return Bootstrap(reason, start, ties[1] if ties else ())
