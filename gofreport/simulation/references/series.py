"""The reference of a series: replicate i is replicate i of each part."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import FitError
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.models.abilities import GeneratedSet, Terms
from gofreport.models.by_part import NO_PAIRS, joined_draw, naming_part, with_parts_of_law
from gofreport.models.protocol import Fit
from gofreport.results import Settings
from gofreport.simulation.fit_detection import (
    PILOT,
    SMALLEST_PILOT,
    TOO_CLOSE,
    Pilot,
    watched_degrees,
)
from gofreport.simulation.measurement import Measured
from gofreport.simulation.references.adjusted import Adjusted
from gofreport.simulation.references.choice import choose
from gofreport.simulation.references.distribution import Cautions, Compared, ReferenceDistribution
from gofreport.simulation.references.fitted import Fitted
from gofreport.simulation.references.permutation import Permuted
from gofreport.simulation.replicates import Replicates, unconditional
from gofreport.simulation.streams import Streams

CODED_NODES = 7  # so that a float has a bit for each pair


def choose_for_series(
    fit: Fit, pilot: Pilot, settings: Settings, streams: Streams
) -> ReferenceDistribution:
    """Parts that were fitted apart get a reference each. Otherwise their sum is adjusted."""
    network = pilot.network
    assert isinstance(network, Joined)
    if isinstance(fit.stored, GeneratedSet):
        return Permuted.of(network, fit.stored.networks, settings.replicates, streams)
    if any(
        isinstance(each, Fit) and (each.conditional or each.refit or each.bootstrap)
        for each in fit.parts
    ):
        return _apart(network, fit, pilot, settings, streams)
    if settings.reference in ("conditional", "refit"):
        raise FitError(
            f"A model of all the networks together has no {settings.reference} reference. "
            "Use `auto`."
        )
    return _together(network, fit, pilot, settings, streams)


def _apart(
    network: Joined, fit: Fit, pilot: Pilot, settings: Settings, streams: Streams
) -> ReferenceDistribution:
    parts = list[ReferenceDistribution | str]()
    for index, (part, own) in enumerate(zip(network.parts, fit.parts, strict=True)):
        if isinstance(own, str):
            parts.append(own)
            continue
        mine = streams.child(index)
        with naming_part(network, index):
            drawn = unconditional(part, own, pilot.replicates.count, mine.child("plain"))
            own = replace(own, fitted=own.fitted | fit.fitted)
            parts.append(
                choose(own, Pilot(part, drawn, pilot.workers, own.labelled), settings, mine)
            )
    chosen = [each for each in parts if not isinstance(each, str)]
    reasons = Counter(each.reason for each in chosen)
    reason, alike = reasons.most_common(1)[0]
    usual = next(each for each in chosen if each.reason == reason)
    is_chained = network.series == "waves" and len(parts) > 1
    lead = f"Each {'transition' if is_chained else 'network'} has replicates of its own. "
    if is_chained:
        reason += " Over several, the test is approximate, since each starts where the last ended."
    if alike < len(chosen):
        lead += (
            f"What follows holds for {alike:,} of {len(chosen):,}; each has what suits its fit. "
        )
    cautions = [each.cautions for each in chosen]
    return replace(
        usual,
        replicates=_of_parts(network, parts, streams),
        odds=None,
        fitted=frozenset.intersection(*(frozenset(each.fitted) for each in chosen)),
        reason=lead * (len(parts) > 1) + reason,
        cautions=Cautions(
            any(each.only_gross for each in cautions),
            any(each.doubtful for each in cautions),
            next((each.weak for each in cautions if each.weak), None),
            next((each.fitted_to for each in cautions if each.only_gross), ("degrees",)),
        ),
        centring=None,
        keeps=tuple(x for x in usual.keeps if all(x in each.keeps for each in chosen)),
        parts=tuple(parts),
    )


def _together(
    network: Joined, fit: Fit, pilot: Pilot, settings: Settings, streams: Streams
) -> ReferenceDistribution:
    if not (fit.parts or fit.stored or fit.chain or network.largest.size <= CODED_NODES):
        fit = with_parts_of_law(network, fit)
    parts: list[ReferenceDistribution | str]
    if fit.parts:
        count = pilot.replicates.count
        parts = [
            own
            if isinstance(own, str)
            else Fitted(unconditional(part, own, count, streams.child(k)), own.margins, set(), "")
            for k, (part, own) in enumerate(zip(network.parts, fit.parts, strict=True))
        ]
        replicates = _of_parts(network, parts, streams)
    else:
        replicates, parts = _split(network, fit, pilot)
    pilot, asked = replace(pilot, replicates=replicates), settings.reference == "fitted"
    has_terms = replicates.terms or fit.details.count_terms
    if asked or (not has_terms and pilot.level_missed):
        missed = None if asked else pilot.level_missed
        return replace(Fitted.as_given(fit, replicates, missed), parts=tuple(parts))
    whole = Adjusted.of(fit, replicates, follows_degrees=False)
    edges, degrees = (False, False) if fit.law and has_terms else _follows(network, pilot)
    if edges:
        parts = [x if isinstance(x, str) else _OwnFit.like(x, degrees) for x in parts]
        usual = next(each for each in parts if not isinstance(each, str))
        reason = (
            " The replicates follow each network's own number of edges more closely than chance "
            "allows, so each network was first adjusted for that."
        )
        whole = replace(whole, reason=reason + usual.reason, cautions=usual.cautions)
    return replace(whole, parts=tuple(parts))


class _OwnFit(Adjusted):
    """For a part that the model was fitted to on its own, though it does not say so."""

    @classmethod
    def like(cls, plain: ReferenceDistribution, follows_degrees: bool) -> ReferenceDistribution:
        return cls.of(Fit("", odds=plain.odds), plain.replicates, follows_degrees)

    def compare(self, measured: Measured) -> Compared:
        """A line alone would leave every part on the same side of its curve, which adds up."""
        bend = (measured.edges - measured.edges.mean()) ** 2
        return super().compare(replace(measured, terms=Terms({"": bend[0]}, bend[1:, None])))


def _follows(network: Joined, pilot: Pilot) -> tuple[bool, bool]:
    """Whether the parts' edges, and their degrees too, lie too close to the replicates' means."""
    part_of, count = network.layout.part_of, len(network.parts)

    def counts(drawn: Network, _: object) -> tuple[Ints, Ints]:
        return np.bincount(part_of[drawn.edges[0]], None, count), watched_degrees(drawn, drawn)

    rows = pilot.replicates.thinned(PILOT).map(counts, pilot.workers, "pilot")
    edges, degrees = map(np.array, zip(counts(network, None), *rows, strict=True))
    gaps = ((edges - edges.mean(axis=0)) ** 2 / (edges.var(axis=0) + 0.25)).sum(axis=1)
    squares = ((degrees - degrees.mean(axis=0)) ** 2).sum(axis=1)
    too_close = len(rows) >= SMALLEST_PILOT and np.mean(gaps[1:] <= gaps[0]) < TOO_CLOSE
    return bool(too_close), bool(squares[0] < squares[1:].mean() / 2)


def _of_parts(
    network: Joined, parts: Sequence[ReferenceDistribution | str], streams: Streams
) -> Replicates:
    each = [None if isinstance(own, str) else own.replicates for own in parts]
    drawn = [own for own in each if own]
    return Replicates(
        lambda i, _: joined_draw(network, [own[i] if own else None for own in each]),
        min(own.count for own in drawn),
        streams,
        all(own.releases_gil for own in drawn),
        any(own.dependent for own in drawn),
    )


def _split(
    network: Joined, fit: Fit, pilot: Pilot
) -> tuple[Replicates, list[ReferenceDistribution | str]]:
    """Draws of the whole are kept, since each part goes through all of them."""
    whole = pilot.replicates
    drawn = [whole[i] for i in range(whole.count)]
    odds = [None] * len(network.parts)
    if fit.odds or fit.dyads:
        odds = [getattr(each, "margins", None) for each in with_parts_of_law(network, fit).parts]

    codes = np.array([_codes(network, each) for each in drawn])

    def of_part(index: int) -> ReferenceDistribution:
        def get(replicate: int, _: Generator) -> Network:
            return drawn[replicate].part(index)  # type: ignore[attr-defined]

        is_coded = network.parts[index].size <= CODED_NODES and not drawn[0].weighted
        own = codes[:, index] if is_coded else None
        return Fitted(replace(whole, get=get, terms=None, codes=own), odds[index], set(), "")

    parts = [of_part(k) if part.pair_count else NO_PAIRS for k, part in enumerate(network.parts)]
    return replace(whole, get=lambda i, _: drawn[i] if i < len(drawn) else whole[i]), parts


def _codes(network: Joined, drawn: Network) -> Floats:
    """A number for each small part, which says just which edges it has. Those often recur."""
    own = network.layout.own_number.clip(max=CODED_NODES - 1)
    tails, heads = drawn.edges
    bits = np.ldexp(1.0, own[tails] * CODED_NODES + own[heads])
    return np.bincount(network.layout.part_of[tails], bits, len(network.labels)).astype(float)
