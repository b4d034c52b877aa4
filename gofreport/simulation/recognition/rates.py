"""Recognises the Poisson regression behind a matrix of rates, to allow for its fitting."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs
from numpy.random import Generator
from scipy.special import chdtri

from gofreport.core.arrays import Floats, cached
from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.models.families.logit import Logit
from gofreport.models.family_specs import families_in
from gofreport.models.protocol import Fit, Model, Refit
from gofreport.results import Recognised
from gofreport.simulation.recognition.classes import most_classes
from gofreport.simulation.recognition.evidence import CLOSE, COINCIDENCE

MOST_NODES_FOR_TERMS = 1000
CENTRING_ROUNDS = 50
RULED_OUT = -20.0  # the log of a rate of 0, beside those of the same nodes
_TERM = "log rates"


def recognise_rates(network: Network, fit: Fit, rng: Generator) -> tuple[Fit, Recognised | None]:
    """A maximum-likelihood fit has the network's total, and with node effects its strengths."""
    assert fit.weights
    given = _Rates(network, fit.weights.means(*network.pairs()))
    if not given.has_the_total:
        return fit, None
    by_node = given.has_the_strengths
    for name, facts, model in _families(network, by_node):
        with suppress(FitError):
            if given.is_reproduced_by(own := model.fit(network, rng)):
                fit = replace(fit, refit=own.refit or Refit(model.fit), conditional=own.conditional)
                how = "So that was taken to be how the model was fitted."
                return _as_estimated(fit, own, name, how), facts
    if network.size > MOST_NODES_FOR_TERMS:
        return fit, None
    # Whatever a regression's terms were, their sum is one term that gives the same rates.
    tables = {**network.node_set.pair_tables, _TERM: given.log_rates(by_node)}
    model = Logit(pair=_TERM, nodes="yes" if by_node else None, weights="poisson")
    with suppress(FitError):
        if given.is_reproduced_by(own := model.fit(network.with_pair_tables(tables), rng)):
            name = f"a Poisson regression{' with an effect for each node' * by_node}"
            how = (
                "Its terms of pairs are unknown, so their sum was taken as one term. The test "
                "allows for fitting that one, and is cautious if there were several."
            )
            return _as_estimated(fit, own, name, how), Recognised(estimator="regression")
    return fit, None


def _as_estimated(fit: Fit, own: Fit, name: str, how: str) -> Fit:
    note = f"Estimating {name} from this network reproduces the matrix. {how}"
    return replace(
        fit,
        description=f"{fit.description}, recognised as {name}",
        bootstrap=own.bootstrap,
        fitted=fit.fitted | own.fitted,
        related=own.related,
    ).with_details(notes=(*fit.details.notes, note))


def _families(network: Network, by_node: bool) -> Iterator[tuple[str, Recognised, Model]]:
    """The simplest first."""
    facts = Recognised(estimator="node effects" if by_node else "rates")
    name = "an effect for each node" if by_node else "one rate"
    yield name, facts, families_in(f"{'beta' if by_node else 'er'}:weights=poisson")[0][1]
    blocks = families_in(f"{'dc' * by_node}sbm:weights=poisson")[0][1]
    for key, values in network.attributes.items():
        if 1 < (levels := len(set(values))) <= most_classes(network):
            yield (
                f"a rate for each pair of levels of {key}{f' and {name}' * by_node}",
                structs.replace(facts, classes=levels, attributes=[key]),
                structs.replace(blocks, by=key),
            )


@dataclass(frozen=True, eq=False)
class _Rates:
    network: Network
    means: Floats  # along `network.pairs()`

    @cached
    def _rounding(self) -> float:
        """The most that writing them with few decimals can have moved one."""
        for digits in range(2, 7):
            if abs(self.means - self.means.round(digits)).max() < 1e-9:
                return 0.5 * 10.0**-digits
        return 0

    def _agree(self, ours: Floats, theirs: Floats, parameters: float, cells: float) -> bool:
        """Far closer than true rates would be. Each value is a sum of so many `cells`."""
        gaps = (abs(ours - theirs) - 2 * self._rounding * cells**0.5).clip(0)
        most = min(CLOSE**2 * parameters, chdtri(parameters, 1 - COINCIDENCE))
        return bool(np.sum(gaps**2 / (np.maximum(ours, theirs) + 1e-12)) <= most)

    @property
    def has_the_total(self) -> bool:
        gap = abs(self.means.sum() - self.network.total_weight) - self._rounding * len(self.means)
        return bool(gap <= CLOSE * self.network.total_weight**0.5)

    @property
    def has_the_strengths(self) -> bool:
        network, square = self.network, self._square(self.means)
        theirs = np.append(network.out_strengths, network.in_strengths)
        ours = np.append(square.sum(axis=1), square.sum(axis=0))
        return self._agree(ours, theirs, network.size, network.size)

    def is_reproduced_by(self, fit: Fit) -> bool:
        assert fit.weights
        assert fit.likelihood
        parameters = max(fit.likelihood().parameters or 1, 1)
        return self._agree(self.means, fit.weights.means(*self.network.pairs()), parameters, 1)

    def log_rates(self, by_node: bool) -> Floats:
        """As a pair covariate, less the part that node effects or a constant can give."""
        network, square = self.network, self._square(self.means)
        positive = square > 0
        logs = np.log(square, where=positive, out=np.zeros_like(square))
        logs -= positive * logs[positive].mean()
        for _ in range(CENTRING_ROUNDS * by_node):
            for axis in (0, 1):
                counts = positive.sum(axis, keepdims=True).clip(1)
                logs -= positive * logs.sum(axis, keepdims=True) / counts
        # The effect of a node without ties gives its zeros.
        reached = np.outer(positive.any(axis=1), positive.any(axis=0)) | (not by_node)
        logs[network.observed_mask() & reached & ~positive] = RULED_OUT
        logs = logs if network.directed else (logs + logs.T) / 2
        return logs[: network.rows, network.rows :]

    def _square(self, values: Floats) -> Floats:
        matrix = np.zeros((self.network.size,) * 2)
        matrix[self.network.pairs()] = values
        return matrix if self.network.directed else matrix + matrix.T
