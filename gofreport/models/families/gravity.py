"""The gravity model of flows: an effect for each node, and a power of the distance."""

from dataclasses import replace
from typing import ClassVar, Literal

from numpy.random import Generator

from gofreport.core.covariates import DISTANCE
from gofreport.core.network import Network
from gofreport.models.families.family import Family
from gofreport.models.families.logit import Logit
from gofreport.models.families.weighted.form import IN_WORDS, Law, has_counts
from gofreport.models.protocol import Fit


class Gravity(Family, frozen=True):
    """`pair` lists covariates whose logarithms are terms, and `match` attributes, joined by `+`."""

    name: ClassVar[str] = "gravity"
    pair: str = DISTANCE
    match: str = ""
    mutual: Literal["yes", "no"] | None = None
    weights: Law | None = None

    @property
    def weighted(self) -> bool:
        return True

    def fit(self, network: Network, rng: Generator) -> Fit:
        law: Law = "lognormal"
        if has_counts(network):
            law = "hurdle" if self.mutual == "yes" else "poisson"
        law, names = self.weights or law, [name.strip() for name in self.pair.split("+")]
        logs = "+".join(x if x.startswith("log(") else f"log({x})" for x in names if x)
        regression = Logit(self.match, pair=logs, nodes="yes", mutual=self.mutual, weights=law)
        fit = regression.fit(network, rng)
        reciprocity = " with reciprocity" * bool(fit.tie_dyads)
        return replace(fit, description=f"gravity model{reciprocity}, for {IN_WORDS[law]}")
