"""The user's own model of a collection: a function, replicates, or a set of generated networks."""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from gofreport.core.errors import InputError
from gofreport.core.joined import Joined
from gofreport.core.limits import MAX_REPLICATES, check_limit
from gofreport.core.network import Network
from gofreport.core.series import Series
from gofreport.models.abilities import Details, Draws, GeneratedSet
from gofreport.models.by_part import NO_PAIRS, fit_of_parts, naming_part
from gofreport.models.line_up import lines_up
from gofreport.models.matching import (
    FEWEST_LOOKS,
    MOST_LOOKS,
    Matching,
    have_weights,
    looked_at,
    match,
)
from gofreport.models.protocol import Fit, Refit
from gofreport.models.samplers import checked_sampler, numbered_errors, redrawn
from gofreport.models.supplied import digest
from gofreport.readers import is_graph, replicate_files
from gofreport.readers.own_nodes import largest_component, on_own_nodes
from gofreport.readers.replicates import opened_replicate, settle_ties
from gofreport.results import Unlabelled
from gofreport.statistics.users_graph import UsersGraph

FEWEST_GENERATED = 500  # from a function, which also gives two for each real network
LOOKS = 19  # at whole collections, to see whether their nodes are the members'


def fit_of_collection(
    model: Any, network: Joined, rng: Generator, labelled: bool | None = None
) -> Fit:
    """What goes with the members one by one is a replicate. Other networks are a generated set."""
    if not callable(model):
        return _of_list(list(model), network, rng, labelled)
    if takes_a_graph(model):
        return _of_each_member(model, network, rng, labelled)
    seed = int(rng.integers(2**63))
    first = [redrawn(model, np.random.default_rng([seed, i])) for i in range(2)]
    if all(map(is_several, first)) and (members := _Members.of(first, network, rng, labelled)):
        sample = checked_sampler(model, members)
        twice = {sample(np.random.default_rng(seed)).fingerprint for _ in range(2)}
        details = Details(reproducible=len(twice) == 1)
        fit = Fit("supplied sampler of collections", sample=sample, details=details)
        return _told(
            fit, network, [members], lambda: [sample(rng) for _ in range(LOOKS)], rng, labelled
        )
    sources = list[Any]()
    while len(sources) < max(FEWEST_GENERATED, 2 * len(network.parts)):
        drawn = redrawn(model, rng)
        sources += drawn if is_several(drawn) else [drawn]
    return _of_generated(sources, network, rng)


def members_have_weights(model: Any, network: Joined) -> bool:
    """Whether the first few networks that the model gives have weights."""
    fullest = max(network.parts, key=lambda part: part.edge_count)
    first: list[Any]
    if not callable(model):
        first = (replicate_files(model) if isinstance(model, Path) else list(model))[:FEWEST_LOOKS]
    else:
        if takes_a_graph(model):
            model = _given(model, UsersGraph.of(fullest), fullest)
        first = [redrawn(model, np.random.default_rng(i)) for i in range(FEWEST_LOOKS)]
    groups: list[Any] = [item if is_several(item) else [item] for item in first]
    drawn = [each for group in groups for each in group]
    return have_weights([looked_at(each, fullest) for each in drawn[:MOST_LOOKS]], fullest)


def takes_a_graph(function: Callable[..., Any]) -> bool:
    with suppress(ValueError, TypeError):
        given = inspect.signature(function).parameters.values()
        positional = (x for x in given if x.kind in (x.POSITIONAL_ONLY, x.POSITIONAL_OR_KEYWORD))
        return sum(each.default is each.empty for each in positional) == 2
    return False


def is_several(item: Any) -> bool:
    """Networks, as against the rows of one matrix or edge list."""
    if isinstance(item, Series) or len(getattr(item, "shape", ())) == 3:
        return True
    if not isinstance(item, list | tuple) or not item:
        return False
    first = item[0]
    return (
        is_graph(first)
        or isinstance(first, Path)
        or (isinstance(first, str) and Path(first).is_file())
    )


@dataclass(frozen=True)
class _Members(Matching):
    """Reads a replicate of the whole collection."""

    each: tuple[Matching, ...] = ()

    @classmethod
    def of(
        cls, first: Sequence[Any], network: Joined, rng: Generator, labelled: bool | None
    ) -> "_Members | None":
        """None if most of these networks are not of their members' sizes."""
        if any(len(each) != len(network.parts) for each in first):
            return None
        matchings, fitting = [], 0
        for index, part in enumerate(network.parts):
            with naming_part(network, index):
                matchings.append(_matching(first[0][index], part, rng, labelled))
                with suppress(InputError):
                    fitting += all(_on(part, matchings[-1].read(x[index], rng)) for x in first)
        is_replicate = labelled or 10 * fitting >= 9 * len(matchings)
        return cls(network, each=tuple(matchings)) if is_replicate else None

    def read(self, obj: Any, rng: Generator) -> Network:
        network = self.network
        assert isinstance(network, Joined)
        if not is_several(obj) or len(obj) != len(self.each):
            raise InputError(f"It is not a list of {len(self.each):,} networks, one a member.")
        drawn = []
        for index, (part, matching) in enumerate(zip(network.parts, self.each, strict=True)):
            with naming_part(network, index):
                drawn.append(_on(part, matching.read(obj[index], rng)))
        return network.of_parts(drawn)


def _matching(drawn: Any, part: Network, rng: Generator, labelled: bool | None) -> Matching:
    """One member is too small to show whether its replicates line up with it."""
    if labelled is not False:
        with suppress(*(() if labelled else (InputError,))):
            matching = match([looked_at(drawn, part)], part, True, rng)
            matching.read(drawn, rng)
            return matching
    return replace(match([looked_at(drawn, part)], part, False, rng), within_its_nodes=False)


def _on(part: Network, drawn: Network) -> Network:
    if drawn.node_set is part.node_set:
        return drawn
    if (drawn.size, drawn.rows) != (part.size, part.rows):
        raise InputError(
            f"Its replicate has {drawn.size:,} nodes, and it has {part.size:,}. Keep the members' "
            "order and sizes, or give one flat list of generated networks."
        )
    return part.with_edges(*drawn.edges, drawn.edge_weights if drawn.weighted else None)


def _told(
    fit: Fit,
    network: Joined,
    matchings: Sequence[Matching],
    first: Callable[[], Sequence[Network]],
    rng: Generator,
    labelled: bool | None,
) -> Fit:
    """With what the replicates may claim of the members' nodes."""
    each = [own for one in matchings for own in getattr(one, "each", [one])]
    why: Unlabelled | None = "declared" if labelled is False else None
    drawn = first()
    if labelled is None and any(own.unlabelled for own in each):
        why = "names"
    elif labelled is None and not lines_up(network, drawn, rng):
        why = "relabellings"
    return Matching(network, unlabelled=why).told(replace(fit, weighted=drawn[0].weighted))


def _of_list(items: list[Any], network: Joined, rng: Generator, labelled: bool | None) -> Fit:
    if not items:
        raise InputError("There are no networks. Supply replicates, or a set of generated ones.")
    if not all(map(is_several, items)):
        return _of_generated(items, network, rng)
    # A list for each replicate, or else one for each member.
    for replicates in items, list(zip(*items, strict=False)):
        if members := _Members.of(replicates[:FEWEST_LOOKS], network, rng, labelled):
            break
    else:
        return _of_generated([each for item in items for each in item], network, rng)
    check_limit(len(replicates), MAX_REPLICATES, "replicates", "Supply fewer.")
    drawn = []
    for index, each in enumerate(replicates):
        with numbered_errors(index):
            drawn.append(members.read(each, rng))
    fit = Fit(
        f"supplied set of {len(drawn):,} replicate collections",
        stored=Draws(drawn),
        details=Details(fingerprint=_fingerprint(drawn)),
        releases_gil=True,
    )
    return _told(fit, network, [members], lambda: drawn[:LOOKS], rng, labelled)


def _of_each_member(
    function: Callable[..., Any], network: Joined, rng: Generator, labelled: bool | None
) -> Fit:
    """A function that reads a member's edges is fitted to them, so each replicate gets it too."""
    parts, matchings, learns = list[Fit | str](), [], False
    for index, part in enumerate(network.parts):
        if not part.pair_count:
            parts.append(NO_PAIRS)
            continue
        form, seed = UsersGraph.of(part), int(rng.integers(2**63))
        with naming_part(network, index):
            first = redrawn(_given(function, form, part), np.random.default_rng(seed))
            matchings.append(_matching(first, part, rng, labelled))
            fit = partial(_fit_of_member, function, form, matchings[-1])
            parts.append(replace(fit(part, rng), refit=Refit(fit)))
            learns = learns or _reads_edges(fit, part, seed)
    if not learns:
        parts = [each if isinstance(each, str) else replace(each, refit=None) for each in parts]
    # It cannot be told that a pair is held out, so it is not cross-validated.
    whole = replace(fit_of_parts(network, parts), refit=None)
    sample = whole.sample
    assert sample
    return _told(
        whole, network, matchings, lambda: [sample(rng) for _ in range(LOOKS)], rng, labelled
    )


def _given(function: Callable[..., Any], form: UsersGraph, part: Network) -> Callable[..., Any]:
    def sample(rng: Generator) -> Any:
        return function(form.graph(part), rng)

    sample.__name__ = getattr(function, "__name__", type(function).__name__)
    return sample


def _fit_of_member(
    function: Callable[..., Any], form: UsersGraph, matching: Matching, part: Network, _: Generator
) -> Fit:
    read = checked_sampler(_given(function, form, part), matching)
    return Fit(
        "supplied sampler of each network", sample=lambda rng: _on(matching.network, read(rng))
    )


def _reads_edges(fit: Callable[..., Fit], part: Network, seed: int) -> bool:
    """Whether the same seed draws another network, or none, once the member has lost its edges."""
    try:
        draws = {
            fit(each, None).sample(np.random.default_rng(seed)).fingerprint  # type: ignore[misc]
            for each in (part, part.with_edges(part.indices[:0], part.indices[:0]))
        }
    except InputError:
        return True
    return len(draws) > 1


def _of_generated(sources: Sequence[Any], network: Joined, rng: Generator) -> Fit:
    """Each is read as a random real one was, and gets that one's share of missing pairs."""
    check_limit(len(sources), MAX_REPLICATES, "generated networks", "Supply fewer.")
    drawn, lists = [], 0
    weighted = network.weighted and members_have_weights(sources, network)
    for index, source in enumerate(sources):
        like = network.parts[rng.integers(len(network.parts))]
        try:
            treatment = match([looked_at(source, like)], like, False, rng).treatment
            treatment = replace(treatment, weighted=weighted)
            with opened_replicate(source, like, with_attributes=like.bipartite) as raw:
                settle_ties(raw, like, treatment)
                lists += not raw.node_order
                own = on_own_nodes(raw, like, False, rng, weighted)
        except InputError as error:
            raise InputError(f"Generated network {index + 1}: {error}") from error.__cause__
        drawn.append(largest_component(own) if treatment.uncut else own)
    notes = []
    if lists and not (network.out_degrees + network.in_degrees).all():
        notes.append(
            f"{lists:,} generated networks are edge lists, which cannot show isolated nodes, "
            "though the real ones have some."
        )
    fit = Fit(
        f"supplied set of {len(drawn):,} generated networks",
        stored=GeneratedSet(drawn),
        details=Details(fingerprint=_fingerprint(drawn), notes=tuple(notes)),
        weighted=weighted,
        releases_gil=True,
    )
    return Matching(network, unlabelled="generated").told(fit)


def _fingerprint(drawn: Sequence[Network]) -> str:
    digests = (digest([each.indptr, each.indices, each.arc_weights]) for each in drawn)
    return hashlib.sha256("".join(digests).encode()).hexdigest()
