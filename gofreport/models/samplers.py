"""The user's function from a generator of random numbers to a graph."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

from gofreport.core.errors import FitError, InputError
from gofreport.core.network import Network
from gofreport.models.abilities import Details, Draws, Sampler
from gofreport.models.matching import (
    FEWEST_LOOKS,
    Matching,
    have_weights,
    looked_at,
    looks_needed,
    match,
)
from gofreport.models.protocol import Fit

T = TypeVar("T")

# Redrawing makes the model conditional on success, which is a small change while failure is rare.
MOST_FAILURES = 0.25
MOST_TRIES = 20


def fit_of_sampler(
    function: Callable[[Generator], Any],
    network: Network,
    rng: Generator,
    labelled: bool | None = None,
    matching: Matching | None = None,
) -> Fit:
    seed, first, failed = rng.integers(2**63), [], 0
    for index in range(0 if matching else looks_needed(network, labelled)):
        with numbered_errors(index):
            raw, failures = _draw(function, rng, lambda drawn: looked_at(drawn, network))
        first.append(raw)
        failed += len(failures)
        try:
            refuse_many_failures(failed, len(first))
        except FitError as error:
            raise InputError(f"{error} {_raised(function, failures[-1])}") from failures[-1]
    matching = matching or match(first, network, labelled, rng)
    sample = checked_sampler(function, matching)
    with numbered_errors(0):
        twice = [sample(np.random.default_rng(seed)).fingerprint for _ in range(2)]
    if twice[0] == twice[1]:
        return matching.told(Fit("supplied sampler", sample=sample))

    # It keeps a state of its own. Copies in several workers would repeat each other's draws, so
    # it runs here, in order, and is judged as a chain.
    def chain(count: int, spacing: int, rng: Generator) -> Draws:
        networks = []
        for index in range(count):
            with numbered_errors(index):
                for _ in range(spacing):
                    drawn = sample(rng)
            networks.append(drawn)
        return Draws(networks)

    return matching.told(Fit("supplied sampler", chain=chain, details=Details(reproducible=False)))


def draws_weights(function: Callable[[Generator], Any], network: Network) -> bool:
    rng, look = np.random.default_rng(0), partial(looked_at, network=network)
    return have_weights([_draw(function, rng, look)[0] for _ in range(FEWEST_LOOKS)], network)


def checked_sampler(function: Callable[[Generator], Any], matching: Matching) -> Sampler:
    def sample(rng: Generator) -> Network:
        drawn, failures = _draw(function, rng, lambda drawn: matching.read(drawn, rng))
        if not failures:
            return drawn
        return replace(drawn, reading=replace(drawn.reading, failed_draws=len(failures)))

    return sample


def redrawn(function: Callable[[Generator], Any], rng: Generator) -> Any:
    """What the function returns, unread, once it does not fail."""
    return _draw(function, rng, lambda drawn: drawn)[0]


def refuse_many_failures(failed: int, replicates: int) -> None:
    """If their share is above the limit beyond doubt."""
    draws = failed + replicates
    leeway = 3 * math.sqrt(draws * MOST_FAILURES * (1 - MOST_FAILURES))
    if failed <= MOST_FAILURES * draws + leeway:
        return
    raise FitError(
        f"The sampler failed in {failed:,} of {draws:,} draws, and up to {MOST_FAILURES:.0%} are "
        "redrawn. Change its settings, or retry inside it if the draws that succeed are the model."
    )


@contextmanager
def numbered_errors(index: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Replicate {index + 1}: {error}") from error.__cause__


def _draw(
    function: Callable[[Generator], Any], rng: Generator, read: Callable[[Any], T]
) -> tuple[T, list[Exception]]:
    """A failed draw is made again further along the same stream, so the seed still fixes it."""
    failures: list[Exception] = []
    for _ in range(MOST_TRIES):
        try:
            drawn = function(rng)
        except Exception as error:
            failures.append(error)
            continue
        try:
            return read(drawn), failures
        except InputError as error:
            name = _name(function)
            raise InputError(f"The sampler {name!r} returned a bad network. {error}") from None
    raise InputError(
        f"{_raised(function, failures[-1])} It failed {MOST_TRIES} times in a row. A sampler takes "
        "a numpy Generator and returns a graph. For waves, the previous graph comes first."
    ) from failures[-1]


def _raised(function: Callable[[Generator], Any], error: Exception) -> str:
    return f"The sampler {_name(function)!r} raised {type(error).__name__}: {error}."


def _name(function: Callable[[Generator], Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)
