"""The fit of a series, as that of its joined network, with a fit for each part."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import FitError, InputError
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.models.abilities import Conditional, Details, Draws, Likelihood, Predictor, Sampler
from gofreport.models.families.family import smoothed_density
from gofreport.models.protocol import Fit, Fitter, Refit
from gofreport.readers.alignment import by_name

MOST_LISTED_WAVES = 4
NO_PAIRS = "It has no observed pair."


def by_part(fitter: Fitter) -> Fitter:
    """Fits a model to each part on its own."""
    return partial(_fit_each, lambda _: fitter)


def sharing(fitter: Fitter) -> Fitter:
    """For a model of independent pairs or dyads that is fitted to all parts together."""

    def fit(network: Network, rng: Generator) -> Fit:
        assert isinstance(network, Joined)
        whole = with_parts_of_law(network, fitter(network, rng))
        return replace(whole, description=f"{whole.description}, with shared coefficients")

    return fit


def with_parts_of_law(network: Joined, whole: Fit) -> Fit:
    """The fit with each part's own odds and sampler, if it has odds."""
    if not (whole.odds or whole.dyads):
        return whole
    parts = []
    for part, nodes in zip(network.parts, network.numbers, strict=True):
        if dyads := whole.dyads:
            law = replace(dyads, arcs=odds_on(dyads.arcs, nodes), plain=None)
        else:
            law = odds_on(whole.odds, nodes)  # type: ignore[arg-type, assignment]
        parts.append(Fit.independent(whole.description, part, law) if part.pair_count else NO_PAIRS)
    sample = _joined_sampler(network, [_of(each, "sample") for each in parts])
    return replace(whole, sample=sample, parts=tuple(parts))


def fit_of_parts(network: Joined, parts: Sequence[Fit | str]) -> Fit:
    """What all of them can do. A part that has no fit has the reason in its place."""
    fits = [each for each in parts if isinstance(each, Fit)]
    if not fits:
        raise FitError(f"It could be fitted to none of the networks. {_commonest(parts)}")

    def all_have(ability: str) -> bool:
        return all(getattr(each, ability) for each in fits)

    refit = None
    if all_have("refit"):
        refits = [_of(each, "refit") or _of(fits[0], "refit") for each in parts]
        refit = Refit(partial(_fit_each, lambda k: refits[k]), max(each.cost for each in refits))
    exact = all(each.conditional and each.conditional.exact for each in fits)
    samplers = [_of(each, "sample") for each in parts]
    return Fit(
        _commonest([each.description for each in fits]),
        sample=_joined_sampler(network, samplers) if all_have("sample") else None,
        stored=Draws(_JoinedDraws(network, parts)) if all_have("stored") else None,
        conditional=_conditional(network, parts) if exact else None,
        probabilities=by_pair(network, [_of(each, "probabilities") for each in parts])
        if all_have("probabilities")
        else None,
        refit=refit,
        fitted=frozenset.intersection(*(frozenset(each.fitted) for each in fits)),
        related=frozenset().union(*(each.related for each in fits)),
        silent_on={key: why for each in fits for key, why in each.silent_on.items()},
        labelled=all_have("labelled"),
        likelihood=partial(_likelihood, network, parts) if all_have("likelihood") else None,
        details=_details(fits, _wave_labels(network, parts)),
        releases_gil=all_have("releases_gil"),
        weighted=all_have("weighted"),
        parts=tuple(parts),
    )


@contextmanager
def naming_part(network: Joined, index: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        what = "wave" if network.series == "waves" else "network"
        raise type(error)(f"In {what} {network.labels[index]!r}: {error}") from error.__cause__


def _fit_each(fitters: Callable[[int], Fitter], network: Network, rng: Generator) -> Fit:
    assert isinstance(network, Joined)
    parts = list[Fit | str]()
    for index, part in enumerate(network.parts):
        with naming_part(network, index):
            try:
                parts.append(fitters(index)(part, rng) if part.pair_count else NO_PAIRS)
            except FitError as error:
                parts.append(str(error))
    whole = fit_of_parts(network, parts)
    each = "transition" if network.series == "waves" else "network"
    alike = sum(_of(part, "description") == whole.description for part in parts)
    how = f", fitted to each {each}" * (len(parts) > 1)
    if alike < sum(isinstance(part, Fit) for part in parts):
        how = f" for {alike:,} of the {len(parts):,} {each}s, each fitted on its own"
    return replace(whole, description=whole.description + how)


def _of(part: Fit | str, ability: str) -> Any:
    return getattr(part, ability) if isinstance(part, Fit) else None


def _commonest(texts: Sequence[Fit | str]) -> str:
    return Counter(map(str, texts)).most_common(1)[0][0]


def odds_on(odds: EdgeOdds, nodes: Ints) -> EdgeOdds:
    used, blocks = np.unique(odds.blocks[nodes], return_inverse=True)
    table = odds.table[np.ix_(used, used)]
    return EdgeOdds(odds.sender[nodes], odds.receiver[nodes], blocks, table)


def joined_draw(network: Joined, drawn: Sequence[Network | None]) -> Joined:
    """A part that was not drawn is as it was observed."""
    both = zip(drawn, network.parts, strict=True)
    return network.of_parts([new and by_name(new, part) for new, part in both])


def _joined_sampler(network: Joined, samplers: Sequence[Sampler | None]) -> Sampler:
    return lambda rng: joined_draw(network, [each(rng) if each else None for each in samplers])


class _JoinedDraws(Sequence[Network]):
    def __init__(self, network: Joined, parts: Sequence[Fit | str]) -> None:
        self.network, self.stored = network, [_of(each, "stored") for each in parts]

    def __len__(self) -> int:
        return min(len(each.networks) for each in self.stored if each)

    def __getitem__(self, index: int) -> Network:  # type: ignore[override]
        return joined_draw(self.network, [each and each.networks[index] for each in self.stored])


def _conditional(network: Joined, parts: Sequence[Fit | str]) -> Conditional:
    given = [_of(each, "conditional") for each in parts]

    def start(rng: Generator) -> tuple[Sampler, None]:
        return _joined_sampler(network, [each and each.start(rng)[0] for each in given]), None

    return replace(next(filter(None, given)), start=start)


def by_pair(network: Joined, predictors: Sequence[Predictor | None]) -> Predictor:
    """A part without a predictor gives its pairs its own density."""

    def probabilities(tails: Ints, heads: Ints) -> Floats:
        own, chances = network.layout.own_number, np.empty(len(tails))
        for predict, part, at in zip(
            predictors, network.parts, network.by_part(tails), strict=True
        ):
            if len(at):
                ends = own[tails[at]], own[heads[at]]
                chances[at] = predict(*ends) if predict else smoothed_density(part)
        return chances

    return probabilities


def _likelihood(network: Joined, parts: Sequence[Fit | str]) -> Likelihood:
    each = [_of(part, "likelihood")() for part in parts if isinstance(part, Fit)]
    counts = [own.parameters for own in each]
    reasons = [own.incomparable for own in each if own.incomparable]
    if any(
        isinstance(x, str) and own.pair_count for x, own in zip(parts, network.parts, strict=True)
    ):
        reasons.append("It could not be fitted to every network.")
    return Likelihood(
        sum(own.value for own in each),
        None if None in counts else sum(counts),
        next((own.note for own in each if own.note), None),
        next(iter(reasons), None),
        float(np.linalg.norm([own.error for own in each])),
    )


def _wave_labels(network: Joined, parts: Sequence[Fit | str]) -> list[str]:
    """Of the transitions that have a fit, if they are few enough to list their coefficients."""
    if network.series != "waves" or len(parts) > MOST_LISTED_WAVES:
        return []
    return [x for x, fit in zip(network.labels, parts, strict=True) if isinstance(fit, Fit)]


def _details(fits: Sequence[Fit], waves: Sequence[str]) -> Details:
    """What holds for all, and the coefficients of the only part or of each of the `waves`."""
    each = [fit.details for fit in fits]
    if len(each) == 1:
        return each[0]
    notes = [note for note in each[0].notes if all(note in own.notes for own in each)]
    if unconverged := sum(not own.converged for own in each):
        notes.append(f"{unconverged:,} of the {len(each):,} fits did not converge.")

    def by_wave(field: str) -> dict[str, float]:
        named = zip(waves, (getattr(own, field) for own in each), strict=False)
        return {f"{name} (to “{wave}”)": x for wave, values in named for name, x in values.items()}

    return Details(
        coefficients=by_wave("coefficients"),
        standard_errors=by_wave("standard_errors"),
        runaway=tuple(
            name and f"{name} (to “{wave}”)"
            for wave, own in zip(waves, each, strict=False)
            for name in own.runaway
        ),
        notes=tuple(notes),
        citations=tuple(dict.fromkeys(key for own in each for key in own.citations)),
        converged=2 * unconverged < len(each),
        unlabelled=next((own.unlabelled for own in each if own.unlabelled), None),
        reproducible=all(own.reproducible for own in each),
    )
