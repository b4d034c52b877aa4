"""`memory:SPEC`: a family fitted apart to the pairs that had a tie in the last wave, and the rest.

Each fit sees the other's pairs as missing, so its conditional test carries over.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from msgspec import structs
from numpy.random import Generator

from gofreport.core.errors import InputError
from gofreport.core.memory_law import ONLY_REVERSE, MemoryLaw, OddsOfNewTies, last_states
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.core.pairs import PairSet, key_pairs
from gofreport.core.transitions import once_tied
from gofreport.models.abilities import Conditional, Details, Likelihood, Sampler
from gofreport.models.conditional import NetworkWithOdds
from gofreport.models.families import Family
from gofreport.models.families.blocks import ErdosRenyi
from gofreport.models.protocol import Fit, Fitter, Refit
from gofreport.models.weighted_draws import Weighted
from gofreport.models.within_pairs import draw_within, keeping_within

PREFIXES = "Form~", "Persist~", "Form (returning)~", "Persist (one-way)~"  # after tergm
SUBJECTS = "new ties", "old ties", "ties that return one", "old one-way ties"


@dataclass(frozen=True)
class Memory:
    family: Family

    def __post_init__(self) -> None:
        if getattr(self.family, "weighted", False):
            raise InputError("`memory:` is a model of ties alone. Leave out the weights.")

    def fit(self, network: Network, rng: Generator) -> Fit:
        if network.previous is None:
            raise InputError(
                "`memory:` needs the waves of a network. Give gofreport.Waves([...]), or --waves."
            )
        parts = self._parts(network)
        fitters = [self._family(state, part).fit for state, part in enumerate(parts)]
        return _Fits.of(self, network, parts, fitters, rng).joined()

    @property
    def mutual(self) -> bool:
        return self.family.options.get("mutual") == "yes"

    def _parts(self, network: Network) -> list[Network]:
        """For each last state, the network with the pairs in other states missing."""
        previous, both_ways = network.previous, self.mutual and network.directed
        assert previous
        network = network.hide(previous.missing)
        keys = once_tied(network, both_ways)
        states = last_states(previous, both_ways, *key_pairs(keys))
        return [network.hide(PairSet(keys))] + [
            network.hide(PairSet.all_but(keys[states == state], network.size))
            for state in range(1, 4 if both_ways else 2)
        ]

    def _family(self, state: int, part: Network) -> Family:
        if not part.pair_count:
            return ErdosRenyi()
        # The reverse of such an arc is in another state, and so in another fit.
        return structs.replace(self.family, mutual=None) if state >= ONLY_REVERSE else self.family


@dataclass(frozen=True, eq=False)
class _Fits:
    """One for each last state. The first is of the pairs that were empty."""

    model: Memory
    network: Network
    parts: Sequence[Network]
    fitters: Sequence[Fitter]
    fits: Sequence[Fit]

    @classmethod
    def of(
        cls,
        model: Memory,
        network: Network,
        parts: Sequence[Network],
        fitters: Sequence[Fitter],
        rng: Generator,
    ) -> "_Fits":
        fits = [fit(part, rng) for fit, part in zip(fitters, parts, strict=True)]
        return cls(model, network, parts, fitters, fits)

    def joined(self) -> Fit:
        previous, first, used = self.network.previous, self.fits[0], self._used
        assert previous and first.margins
        margins = OddsOfNewTies.of(first.margins, self.parts[0])
        by_state = [fit.law.probabilities for fit in self.fits if fit.law]
        shrunk = [fit.probabilities for fit in self.fits if fit.probabilities]
        law = MemoryLaw(previous, by_state, shrunk, margins, first.dyads)
        lead = next(iter(used.values()), first)
        has_likelihood = all(fit.likelihood for fit in used.values())
        return Fit(
            f"{lead.description}, with memory of the last wave",
            sample=self._sample,
            conditional=self._conditional(law),
            memory=law,
            probabilities=law.after(previous),
            refit=Refit(self._refit, len(used)),
            fitted=lead.fitted | {"turnover"},
            related=lead.related,
            silent_on=lead.silent_on,
            likelihood=self._likelihood if has_likelihood else None,
            blocks=first.blocks,
            details=self._details(),
            releases_gil=all(fit.releases_gil for fit in self.fits),
        )

    @property
    def _used(self) -> dict[int, Fit]:
        return {state: fit for state, fit in enumerate(self.fits) if self.parts[state].pair_count}

    def _refit(self, network: Network, rng: Generator) -> Fit:
        if (
            network.missing is not self.network.missing
            or network.previous is not self.network.previous
        ):
            return self.model.fit(network, rng)
        parts = [part.with_edges(*network.edges) for part in self.parts]
        quick = [fit.refit or plain for fit, plain in zip(self.fits, self.fitters, strict=True)]
        return _Fits.of(self.model, network, parts, quick, rng).joined()

    def _sample(self, rng: Generator) -> Network:
        assert self.fits[0].sample
        pairs = zip(self.parts[1:], self.fits[1:], strict=True)
        old = [partial(draw_within, part, fit.law) for part, fit in pairs if fit.law]
        return _together(self.network, [self.fits[0].sample, *old], rng)

    def _conditional(self, whole: MemoryLaw) -> Conditional | None:
        """Old ties are held still where no exact draws move them, which keeps the test valid."""
        given, old = self.fits[0].conditional, self.fits[1].conditional
        if given is None:
            return None
        moves = bool(old and old.exact and given.exact and not self.model.mutual)

        def start(rng: Generator) -> tuple[Sampler, EdgeOdds | None]:
            sample, odds = given.start(rng)
            odds = odds and OddsOfNewTies.of(odds, self.parts[0])
            if not moves:
                return self._beside_old_ties(self.network, sample), odds
            part, blocks = self.parts[1], self.fits[1].blocks
            labels = blocks.labels if blocks else part.sides
            others = keeping_within(part, labels, "degrees" in given.kept, rng)
            return partial(_together, self.network, [sample, others]), odds

        def refit(network: Network, rng: Generator) -> Fit:
            assert isinstance(given, Weighted) and given.refit
            own = given.refit(self.parts[0].with_edges(*network.edges), rng)
            assert own.sample and own.margins
            sample = self._beside_old_ties(network, own.sample)
            law = replace(whole, margins=OddsOfNewTies.of(own.margins, self.parts[0]))
            return Fit(own.description, sample, memory=law, details=own.details)

        keeps = f"what became of each pair that had a tie and, among the other pairs, {given.keeps}"
        if moves:
            keeps = f"{given.keeps}, both among new ties and among old ones"
        joined = replace(given, keeps=keeps, start=start)
        return (
            replace(joined, refit=refit)
            if isinstance(joined, Weighted) and joined.refit
            else joined
        )

    def _beside_old_ties(self, network: Network, sample: Sampler) -> Sampler:
        ends = np.array(network.edges)
        old = network.with_edges(*ends[:, ~self.parts[0].is_observed(*ends)])
        return partial(_together, network, [sample, lambda _: old])

    def _likelihood(self) -> Likelihood:
        parts = [fit.likelihood() for fit in self._used.values() if fit.likelihood]
        counts = sum(each.parameters or 0 for each in parts)
        return replace(parts[0], value=sum(each.value for each in parts), parameters=counts)

    def _details(self) -> Details:
        each = {state: fit.details for state, fit in self._used.items()}

        def prefixed(field: str) -> dict[str, float]:
            named = ((PREFIXES[state], getattr(own, field)) for state, own in each.items())
            return {start + name: x for start, values in named for name, x in values.items()}

        notes = dict.fromkeys(
            note
            if all(note in other.notes for other in each.values())
            else f"In the fit to {SUBJECTS[state]}, {note[0].lower()}{note[1:]}"
            for state, own in each.items()
            for note in own.notes
        )
        return Details(
            prefixed("coefficients"),
            tuple(notes),
            (*self.fits[0].details.citations, "krivitsky2014"),
            converged=all(own.converged for own in each.values()),
            runaway=tuple(
                name and PREFIXES[state] + name
                for state, own in each.items()
                for name in own.runaway
            ),
            standard_errors=prefixed("standard_errors"),
        )


def _together(network: Network, samplers: Sequence[Sampler], rng: Generator) -> Network:
    drawn = [sample(rng) for sample in samplers]
    whole, first = network.with_edges(*np.hstack([each.edges for each in drawn])), drawn[0]
    if isinstance(first, NetworkWithOdds) and first.odds:
        odds = OddsOfNewTies.of(first.odds, first)
        return replace(
            first, indptr=whole.indptr, indices=whole.indices, missing=whole.missing, odds=odds
        )
    return whole
