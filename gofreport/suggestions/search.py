"""Adds terms one at a time, each the best given the model and those before it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from gofreport.suggestions.attributes import ADDITIVE
from gofreport.suggestions.regression import added
from gofreport.suggestions.sample import Sample
from gofreport.suggestions.term import Gain, Term

MOST_SUGGESTIONS = 4
FEWEST_NATS = 0.5
LEAST_NAMED = 2 / 3  # of the gain of groups, for a covariate to go first, since it explains them
LEAST_LEFT = 0.1  # of closure's gain, once groups are allowed for


@dataclass(frozen=True)
class Step:
    term: Term
    gain: Gain  # with its `nats` net of the shadows'
    nats: float  # less the cost of its parameters
    p_value: float
    shadows: Sequence[Gain | None]


@dataclass(frozen=True)
class Search:
    """A shadow is a replicate that goes through the same steps as the network.

    Where the offset leaves out some of the model, as a sampler's triangles, the shadows gain too.
    The network is credited only with what it gains beyond them.
    """

    sample: Sample
    shadows: Sequence[Sample]
    shadowed: frozenset[str]  # the mechanisms for which they are needed
    screened: Mapping[Term, float]  # the terms that are left, with their p-values from replicates
    trials: Mapping[Term, int]  # by which each term's p-value is multiplied
    alpha: float

    def steps(self) -> Iterator[Step]:
        search, known = self, list[Step]()
        for _ in range(MOST_SUGGESTIONS):
            found = known + [step for term in search.screened if (step := search.tried(term))]
            if not found:
                return
            step, known = search._best(sorted(found, key=lambda step: -step.nats))
            yield step
            search = search.given(step)

    def _best(self, ranked: list[Step]) -> tuple[Step, list[Step]]:
        """The next step, and any whose gain given it is known. What is hidden yields to a cause."""
        ranked = [step for step in ranked if not self._is_mimicked(step, ranked)]
        named = next((step for step in ranked if step.term.covariate), None)
        if ranked[0].gain.groups and named and named.nats > LEAST_NAMED * ranked[0].nats:
            return named, []
        if ranked[0].term.by_node:
            return self._before_effects(ranked) or self._effects_or_closure(ranked), []
        return self._groups_or_closure(ranked)

    def _is_mimicked(self, step: Step, ranked: list[Step]) -> bool:
        """Groups and node effects both make triangles, so closure can outlast each and not both."""
        mimics = [each for each in ranked if each.gain.groups or each.term.by_node]
        return (
            step.term.mechanism == "closure"
            and len(mimics) > 1
            and sum(each.nats for each in mimics) > step.nats
            and not reduce(Search.given, mimics, self).tried(step.term)
        )

    def _before_effects(self, ranked: list[Step]) -> Step | None:
        """Node effects would swallow a sum over the two ends, so one that adds to them leads."""
        step = next((x for x in ranked if ADDITIVE.intersection(x.term.forms)), None)
        if not step:
            return None
        # Nodes that differ for other reasons lend some gain to any covariate.
        beyond = replace(step.gain, nats=step.gain.nats / self.given(step).sample.spread)
        tested = self._step(step.term, beyond, step.shadows)
        return tested and replace(step, p_value=max(step.p_value, tested.p_value))

    def _effects_or_closure(self, ranked: list[Step]) -> Step:
        """Triangles spread the degrees, so closure leads if it alone survives the other."""
        effects, closure = (
            ranked[0],
            next((x for x in ranked if x.term.mechanism == "closure"), None),
        )
        if not closure or self.given(closure).tried(effects.term):
            return effects
        return closure if self.given(effects).tried(closure.term) else effects

    def _groups_or_closure(self, ranked: list[Step]) -> tuple[Step, list[Step]]:
        """They mimic each other, so where one leads the two are fitted together.

        Closure goes first if it gives most of their joint gain. The rest is then that of groups.
        """
        first = {step.term.mechanism: step for step in reversed(ranked)}
        groups, closure = first.get("groups"), first.get("closure")
        if not (groups and closure and ranked[0].term in (groups.term, closure.term)):
            return ranked[0], []
        left = self.given(groups).tried(closure.term)
        if not left or left.nats < LEAST_LEFT * closure.nats:
            return ranked[0], []
        if groups.nats + left.nats > 2 * closure.nats:
            return groups, []
        rest = replace(groups.gain, nats=groups.gain.nats + left.nats - closure.nats)
        step = self._step(groups.term, rest, groups.shadows)
        return closure, [step] if step else []

    def tried(self, term: Term) -> Step | None:
        assert term.fit
        gain = term.fit(self.sample)
        if term.mechanism not in self.shadowed or not self.shadows:
            return self._step(term, gain, [None] * len(self.shadows))
        if gain.groups and not self._step(term, gain, []):
            return None  # the shadows would cost much, and could only lower it
        theirs = [term.fit(shadow) for shadow in self.shadows]
        root = _root(gain) - sum(map(_root, theirs)) / len(theirs)
        # Only a single coefficient has a direction.
        root = root if gain.parameters == 1 and not term.by_node else max(root, 0)
        return self._step(term, replace(gain, nats=root**2, sign=math.copysign(1, root)), theirs)

    def _step(self, term: Term, gain: Gain, shadows: Sequence[Gain | None]) -> Step | None:
        nats, own = gain.penalised(self.sample.edges), gain.p_value(self.sample.edges)
        p_value = max(own / (1 + term.one_sided), self.screened[term]) * self.trials[term]
        if nats < FEWEST_NATS or p_value > self.alpha or (term.one_sided and gain.sign < 0):
            return None
        return Step(term, gain, nats, p_value, shadows)

    def given(self, step: Step) -> "Search":
        return replace(
            self,
            sample=added(self.sample, step.gain),
            shadows=[
                added(shadow, gain) if gain else shadow
                for shadow, gain in zip(self.shadows, step.shadows, strict=True)
            ],
            screened={
                term: p_value
                for term, p_value in self.screened.items()
                if term.subject != step.term.subject
                and not (step.term.by_node and ADDITIVE.intersection(term.forms))
            },
        )


def _root(gain: Gain) -> float:
    return (gain.sign if gain.parameters == 1 else 1) * math.sqrt(gain.nats)
