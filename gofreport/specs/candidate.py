"""A model of a run, before it is fitted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from numpy.random import Generator

from gofreport.core.errors import InputError
from gofreport.core.network import Network
from gofreport.core.series import Series
from gofreport.models.by_part import by_part
from gofreport.models.families import Family
from gofreport.models.protocol import Fit, Fitter, Model, Refit
from gofreport.specs.text import is_built_in


@dataclass(frozen=True)
class Candidate:
    name: str
    fit: Fitter
    spec: str | None = None  # with bare file names
    network: Network | Series | None = None  # the observed network, where the model carries it
    learns: bool = False  # `fit` estimates the model from the network that it is given
    averaging: str | None = None  # the method, for an average of the run's other models
    family: Family | None = None  # the built-in one
    wrapper: str | None = None  # what is around the family: "memory", or a key of WRAPPERS
    claims: tuple[str, ...] = ()  # the statistics that the user says it was fitted to
    versions: Mapping[str, str] = field(default_factory=dict)  # of the tools that simulate it
    bare: bool = False  # a matrix, a sampler or replicates, which do not say how they were fitted
    unreadable: Exception | None = None
    takes_labelled: bool = False  # `fit` has that keyword, as for a sampler or replicates
    # True for a model of weights. Otherwise `Fit.weighted` decides, and a fit that was made on the
    # wrong view is made again: False tries the ties first, and None the network as it was read.
    weighted: bool | None = False
    # For a sampler or replicates: whether a first look finds weights in them.
    shows_weights: Callable[[Network], bool] | None = None
    fit_series: Fitter | None = None  # of a joined network, unless `fit` learns from each part

    def fitter_for_series(self) -> Fitter:
        if self.fit_series or self.unreadable:
            return self.fit_series or self.fit
        if self.learns or self.built_in:
            return by_part(self.fit)
        raise InputError(
            "It is a model of one network. For several, give a built-in family, a `Model`, a "
            "function that draws them, replicates, or a fit of tergm, ergm.multi or ergmx."
        )

    @property
    def built_in(self) -> bool:
        return self.spec is not None and is_built_in(self.spec)


Resolver: TypeAlias = Callable[[Any], list[Candidate]]  # of anything that `check` takes as a model


def refitting(fit: Fitter, own_way: bool = False) -> Fitter:
    """With `own_way`, a fit may bring a refit that is quicker than starting again."""

    def fit_with_refit(network: Network, rng: Generator) -> Fit:
        plain = fit(network, rng)
        if own_way and plain.refit:
            return plain
        return replace(plain, refit=Refit(fit, plain.refit.cost if plain.refit else 1))

    return fit_with_refit


def unreadable(name: str, spec: str | None, error: Exception) -> Candidate:
    """It fails in its turn, so that the other models are still checked."""

    def fit(network: Network, rng: Generator) -> Fit:
        raise error

    return Candidate(name, fit, spec, unreadable=error)


def wants_weights(model: Model) -> bool:
    return getattr(model, "weighted", False) is True
