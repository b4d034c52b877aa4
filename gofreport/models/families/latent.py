"""The latent-position model, with log-odds θ(i) + θ(j) + u(i)·u(j) (Hoff 2005)."""

import math
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta
from numpy.random import Generator
from scipy import sparse
from scipy.linalg import eigh
from scipy.special import expit, logit

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.kernels import kernel
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import Conditional, Details, Likelihood, Predictor
from gofreport.models.conditional import given_posterior_draws, keeping_degrees
from gofreport.models.families.block_starts import JITTER
from gofreport.models.families.family import (
    Family,
    arcs_an_edge,
    bernoulli_log_likelihood,
    design_rows,
    refuse_above,
    smoothed_density,
)
from gofreport.models.families.node_effects import shrunk_degrees
from gofreport.models.families.position_draws import draw_log_odds, log_odds
from gofreport.models.families.shrinkage import Blend
from gofreport.models.protocol import ESTIMATES_ITS_STRUCTURE, Fit

MAX_NODES = 3000
MAX_SWEEPS = 500
# Normal priors keep the fit finite.
EFFECT_PRECISION = 0.25
POSITION_PRECISION = 2.0
TOLERANCE = 2e-5  # on the gain of a sweep, in nats a node


class Latent(Family, frozen=True):
    name: ClassVar[str] = "latent"
    d: Annotated[int, Meta(ge=1, le=20)] = 2

    def fit(self, network: Network, rng: Generator) -> Fit:
        refuse_above(network, MAX_NODES, self.name)
        links, mask = network.adjacency().toarray(), network.observed_mask()
        # Column 0 is the node's effect, and the rest its position.
        senders, receivers, converged = _estimate(network, links, mask, self.d, rng)
        chances = _chances(senders, receivers)
        odds = EdgeOdds.of_matrix(chances)

        def likelihood() -> Likelihood:
            value = bernoulli_log_likelihood(links[mask], 1.0, chances[mask]) / arcs_an_edge(
                network
            )
            count = senders.size * (2 if network.directed else 1)
            # Rotations and shifts of the positions change nothing.
            idle = self.d * (self.d + 1) // 2 if network.kind == "undirected" else (self.d + 1) ** 2
            note = "The log-likelihood is taken at the penalised maximum."
            return Likelihood(value, max(count - idle, 1), note)

        def design(tails: Ints, heads: Ints) -> sparse.csr_array:
            width = self.d + 1
            nodes = np.column_stack([tails, heads + network.size * network.directed])
            slopes = np.hstack([receivers[heads], senders[tails]])
            slopes[:, ::width] = 1
            columns = nodes[:, :, None] * width + np.arange(width)
            return design_rows(columns.reshape(len(tails), -1), slopes)

        def draw(seen: Network, rng: Generator) -> tuple[Conditional, EdgeOdds]:
            denser = logit(smoothed_density(seen)) - logit(smoothed_density(network))
            values = draw_log_odds(seen, senders, receivers, rng) - denser
            drawn = EdgeOdds.of_matrix(expit(values.clip(-30, 30)))
            return keeping_degrees(network, odds=drawn.table), drawn

        keeps = "every degree, and are weighted by positions drawn from their posterior"
        return Fit.independent(
            f"latent-position model in {self.d} dimension{'s' * (self.d > 1)}, with node effects",
            network,
            odds,
            probabilities=Blend(
                network, odds.probabilities, self._search, shrunk_degrees, int(rng.integers(2**63))
            ),
            conditional=given_posterior_draws(network, keeps, ("degrees",), draw),
            silent_on=ESTIMATES_ITS_STRUCTURE,
            fitted=frozenset({"edges", "degrees"}),
            likelihood=likelihood,
            design=design,
            details=Details(citations=("hoff2005",), converged=converged),
        )

    def _search(self, network: Network, rng: Generator) -> Predictor:
        found = _estimate(
            network, network.adjacency().toarray(), network.observed_mask(), self.d, rng
        )
        return EdgeOdds.of_matrix(_chances(*found[:2])).probabilities


def _chances(senders: Floats, receivers: Floats) -> Floats:
    return expit(np.clip(log_odds(senders, receivers), -300, 35))


def _estimate(
    network: Network, links: Floats, mask: Bools, dimensions: int, rng: Generator
) -> tuple[Floats, Floats, bool]:
    centre = logit(smoothed_density(network)) / 2
    senders = np.zeros((network.size, dimensions + 1))
    senders[:, 0] = centre
    receivers = senders.copy() if network.directed else senders
    turned = np.array(links.T, order="C"), np.array(mask.T, order="C")

    def sweep() -> float:
        gain = _sweep(links, mask, senders, receivers, centre)
        return gain + (_sweep(*turned, receivers, senders, centre) if network.directed else 0)

    # Positions at 0 stay there, so these sweeps fit the effects alone.
    for _ in range(3):
        sweep()
    residuals = mask * (links - expit(log_odds(senders, receivers)))
    scales = 1 + JITTER * rng.standard_normal(network.size)
    residuals *= np.outer(scales, scales)
    count = min(dimensions, network.size)
    square = residuals @ residuals.T if network.directed else residuals
    _, vectors = eigh(square, subset_by_index=(network.size - count, network.size - 1))
    vectors *= np.sign(rng.standard_normal(network.size) @ vectors)
    senders[:, 1 : count + 1] = 0.5 * math.sqrt(network.size) * vectors
    if network.directed:
        _sweep(*turned, receivers, senders, centre)
    converged = any(sweep() < TOLERANCE * network.size for _ in range(MAX_SWEEPS))
    return senders, receivers, converged


@kernel(fastmath={"reassoc", "contract"})
def _sweep(links: Floats, mask: Bools, own: Floats, other: Floats, centre: float) -> float:
    """One bounded Newton step for each node in turn. Returns the gain that the steps promised."""
    size, width = own.shape
    gain = 0.0
    slopes, errors, weights = np.ones((width, size)), np.empty(size), np.empty(size)
    system = np.empty((width, width + 1))
    for node in range(size):
        for partner in range(size):
            linear = own[node, 0] + other[partner, 0]
            for axis in range(1, width):
                slopes[axis, partner] = other[partner, axis]
                linear += own[node, axis] * other[partner, axis]
            chance = 1 / (1 + np.exp(-linear))
            errors[partner] = mask[node, partner] * (links[node, partner] - chance)
            weights[partner] = mask[node, partner] * chance * (1 - chance)
        for row in range(width):
            for column in range(row + 1):
                total = 0.0
                for partner in range(size):
                    total += weights[partner] * slopes[row, partner] * slopes[column, partner]
                system[row, column] = system[column, row] = total
            precision = POSITION_PRECISION if row else EFFECT_PRECISION
            system[row, row] += precision
            total = -precision * (own[node, row] - (0.0 if row else centre))
            for partner in range(size):
                total += errors[partner] * slopes[row, partner]
            system[row, width] = total
        gain += _solve(system)
        longest = 1.0
        for row in range(width):
            longest = max(longest, abs(system[row, width]))
        for row in range(width):
            own[node, row] += system[row, width] / longest
    return gain


@kernel
def _solve(system: Floats) -> float:
    """Gauss–Jordan on [H | g], which leaves the step in the last column. Returns g·step / 2."""
    width, gain = len(system), 0.0
    for pivot in range(width):
        gain += system[pivot, width] ** 2 / system[pivot, pivot] / 2
        for column in range(width, pivot - 1, -1):
            system[pivot, column] /= system[pivot, pivot]
            for row in range(width):
                if row != pivot:
                    system[row, column] -= system[row, pivot] * system[pivot, column]
    return gain
