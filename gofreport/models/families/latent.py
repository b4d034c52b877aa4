"""The latent-position model, with log-odds θ(i) + θ(j) + u(i)·u(j) (Hoff 2005)."""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta
from numpy.random import Generator
from scipy import sparse
from scipy.special import logit

from gofreport.core.arrays import Floats, Ints
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import Conditional, Details, Likelihood, Predictor
from gofreport.models.conditional import given_posterior_draws, keeping_degrees
from gofreport.models.families.family import Family, design_rows, smoothed_density
from gofreport.models.families.node_effects import shrunk_degrees
from gofreport.models.families.position_draws import draw_state
from gofreport.models.families.position_odds import MOST_BLOCKS, PositionOdds, PositionSampler
from gofreport.models.families.position_sums import PairSums
from gofreport.models.families.shrinkage import Blend
from gofreport.models.protocol import ESTIMATES_ITS_STRUCTURE, Fit

# Normal priors keep the fit finite.
EFFECT_PRECISION = 0.25
POSITION_PRECISION = 2.0
FIRST_SWEEPS, SPARE_DIMENSIONS, FIRST_SPREAD = 8, 2, 0.3
MAX_SWEEPS = 500
LONGEST_STRIDE = 1.6  # in Newton steps
TOLERANCE = 1e-4  # on the mean square of what a sweep adds to the edges' log-odds
# In many dimensions a sample's noise keeps the positions astir. Small moves that no longer shrink
# over so many sweeps are taken for that.
NOISE, PATIENCE = 1e-2, 30
LIKELIHOOD_PAIRS = 10_000_000
ROUNDED = f"Any residual eigenvalues are taken from positions rounded to {MOST_BLOCKS:,} points."


class Latent(Family, frozen=True):
    name: ClassVar[str] = "latent"
    d: Annotated[int, Meta(ge=1, le=20)] = 2

    def fit(self, network: Network, rng: Generator) -> Fit:
        state, converged = _estimate(network, self.d, rng)
        odds = PositionOdds.of_state(state, network.size)
        blend_seed, likelihood_seed = rng.integers(2**63, size=2).tolist()

        def likelihood() -> Likelihood:
            sums = PairSums(network, np.random.default_rng(likelihood_seed), LIKELIHOOD_PAIRS)
            value, error = sums.log_likelihood(state)
            # Rotations and shifts of the positions change nothing.
            idle = self.d * (self.d + 1) // 2 if network.kind == "undirected" else (self.d + 1) ** 2
            note = "The log-likelihood is taken at the penalised maximum."
            return Likelihood(value, max(state.size - idle, 1), note, error=error)

        def design(tails: Ints, heads: Ints) -> sparse.csr_array:
            width = self.d + 1
            nodes = np.column_stack([tails, heads + network.size * network.directed])
            slopes = np.hstack([odds.receivers[heads], odds.senders[tails]])
            slopes[:, ::width] = 1
            columns = nodes[:, :, None] * width + np.arange(width)
            return design_rows(columns.reshape(len(tails), -1), slopes)

        def draw(seen: Network, rng: Generator) -> tuple[Conditional, EdgeOdds]:
            denser = logit(smoothed_density(seen)) - logit(smoothed_density(network))
            moved = draw_state(seen, state, rng)
            moved[:, 0] -= denser / 2
            drawn = PositionOdds.of_state(moved, network.size)
            weights = drawn.positions if drawn.is_rounded else drawn.table  # a table is quicker
            return keeping_degrees(network, odds=weights, by_position=drawn.is_rounded), drawn

        keeps = "every degree, and are weighted by positions drawn from their posterior"
        return Fit(
            f"latent-position model in {self.d} dimension{'s' * (self.d > 1)}, with node effects",
            sample=PositionSampler(network, odds),
            odds=odds,
            probabilities=Blend(
                network, odds.probabilities, self._search, shrunk_degrees, blend_seed
            ),
            conditional=given_posterior_draws(network, keeps, ("degrees",), draw),
            silent_on=ESTIMATES_ITS_STRUCTURE,
            fitted=frozenset({"edges", "degrees"}),
            likelihood=likelihood,
            design=design,
            details=Details(
                notes=(ROUNDED,) * odds.is_rounded, citations=("hoff2005",), converged=converged
            ),
            releases_gil=True,
        )

    def _search(self, network: Network, rng: Generator) -> Predictor:
        state, _ = _estimate(network, self.d, rng)
        return PositionOdds.of_state(state, network.size).probabilities


def _estimate(network: Network, dimensions: int, rng: Generator) -> tuple[Floats, bool]:
    """The state at a penalised maximum, and whether the sweeps settled there."""
    sums = PairSums(network, rng)
    state, prior = _start(network, sums, dimensions, rng)
    # The edges' log-odds tell when to stop, since sampling noise can turn the positions for ever.
    odds, stride = PositionOdds.of_state(state, network.size), 1.0
    log_odds, last_move = odds.log_odds(*network.edges), np.zeros(network.edge_count)
    squares = [np.inf] * PATIENCE
    for _ in range(MAX_SWEEPS):
        sums.improve(state, prior, stride)
        move = odds.log_odds(*network.edges) - log_odds
        squares.append(float(move @ move) / max(len(move), 1) / stride**2)
        stalled = not sums.is_exact and squares[-PATIENCE] / 2 < squares[-1] < NOISE
        if stalled or squares[-1] < TOLERANCE:
            return state, True
        stride = min(1.1 * stride, LONGEST_STRIDE) if move @ last_move >= 0 else 0.8 * stride
        log_odds, last_move = log_odds + move, move
    return state, False


def _start(
    network: Network, sums: PairSums, dimensions: int, rng: Generator
) -> tuple[Floats, Floats]:
    """A state, and its prior. Spare dimensions let a random start get round poor maxima."""
    prior = np.zeros((2, 1 + dimensions + SPARE_DIMENSIONS))
    prior[1] = POSITION_PRECISION
    prior[:, 0] = logit(smoothed_density(network)) / 2, EFFECT_PRECISION
    state = rng.normal(prior[0], FIRST_SPREAD, (len(sums.sides), prior.shape[1]))
    for stride in np.linspace(1, LONGEST_STRIDE, FIRST_SWEEPS):
        sums.improve(state, prior, stride)
    positions = state[:, 1:]
    axes = np.linalg.eigh(positions.T @ positions)[1][:, SPARE_DIMENSIONS:]
    axes *= np.sign(axes.sum(axis=0))  # which the library leaves open
    return np.column_stack([state[:, 0], positions @ axes]), prior[:, : 1 + dimensions].copy()
