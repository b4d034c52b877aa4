"""Collections of 30 small networks: false alarms, and whether one odd member is found."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit

import gofreport
from gofreport.core.arrays import Floats
from validation.study import each, markdown

MEMBERS, SUPPLIED = 30, 99
KINDS = "undirected", "undirected", "directed", "bipartite"


@dataclass(frozen=True)
class World:
    """What the members of one collection share."""

    kind: str
    density: float
    variation: float  # between members, in log-odds
    node_effects: float
    homophily: float
    missing: float

    @classmethod
    def drawn(cls, rng: Generator, truth: str) -> "World":
        return cls(
            str(rng.choice(KINDS)),
            rng.uniform(0.12, 0.4),
            rng.uniform(0, 0.5) * (truth != "logit"),
            rng.uniform(0.2, 0.9) * (truth in ("beta", "generator")),
            rng.uniform(0, 1.2) * (truth in ("logit", "generator")),
            rng.choice([0, 0, 0.05]),
        )

    def member(self, rng: Generator, groups: bool = False) -> gofreport.Network:
        size = int(rng.integers(20 if groups else 10, 31))
        level, age = rng.integers(2, size=size), rng.normal(size=size).round(1)
        sender, receiver = rng.normal(0, self.node_effects, (2, size))
        effects = sender[:, None] + (receiver if self.kind == "directed" else sender)
        chances = expit(
            logit(self.density) + rng.normal(0, self.variation) + effects
            + self.homophily * ((level[:, None] == level) - 0.5)
        )  # fmt: skip
        if groups:
            block = np.arange(size) % 2
            chances = np.where(
                block[:, None] == block, rng.uniform(0.6, 0.9), rng.uniform(0.02, 0.08)
            )
        return self._network(chances, {"level": level, "age": age}, rng)

    def _network(
        self, chances: Floats, values: dict[str, Any], rng: Generator
    ) -> gofreport.Network:
        size = len(chances)
        is_row = np.arange(size) < size // 2
        pairs = {
            "undirected": np.triu(np.ones((size, size), bool), 1),
            "directed": ~np.eye(size, dtype=bool),
            "bipartite": is_row[:, None] & ~is_row,
        }[self.kind]
        unseen = pairs & (rng.random(pairs.shape) < self.missing)
        return gofreport.Network.build(
            [f"{node:02}" for node in range(size)],
            *np.nonzero(pairs & ~unseen & (rng.random(pairs.shape) < chances)),
            directed=self.kind == "directed",
            is_row=is_row if self.kind == "bipartite" else None,
            attributes={key: list(map(str, column)) for key, column in values.items()},
            missing=np.nonzero(unseen),
        )


def _generated(world: World, members: list[gofreport.Network], rng: Generator) -> Any:
    whole = World(**vars(world) | {"missing": 0})
    return [whole.member(rng) for _ in range(rng.integers(10, 200))]


def _own_densities(world: World, members: list[gofreport.Network], rng: Generator) -> Any:
    """Replicates that do not say that each was fitted to its member's number of edges."""

    def drawn(member: gofreport.Network) -> gofreport.Network:
        tails, heads = member.pairs()
        linked = rng.random(len(tails)) < member.edge_count / member.pair_count
        return member.with_edges(tails[linked], heads[linked])

    return [list(map(drawn, members)) for _ in range(SUPPLIED)]


class Case(NamedTuple):
    truth: str
    model: str | Callable[..., Any]
    replicates: int  # an exact test needs few
    collections: int
    groups: bool = False  # one member has them


CASES = {
    "`er`": Case("er", "er", 39, 100),
    "`beta`": Case("beta", "beta", 39, 100),
    "`logit:match=level`, shared": Case("logit", "logit:match=level", 99, 60),
    "Replicates at each member's own density": Case("er", _own_densities, SUPPLIED, 40),
    "10 to 200 networks from the same generator": Case("generator", _generated, 199, 300),
    "`er`, and one member has groups": Case("er", "er", 199, 40, True),
    "`beta`, and one member has groups": Case("beta", "beta", 199, 40, True),
}


def outcome(case: str, index: int) -> tuple[bool, float, bool]:
    """Whether it is rejected, the share of own p-values at 0.05 or less, and who is first."""
    truth, model, replicates, _, groups = CASES[case]
    rng = np.random.default_rng([20, list(CASES).index(case), index])
    world, odd = World.drawn(rng, truth), rng.integers(MEMBERS)
    members = [world.member(rng, groups and place == odd) for place in range(MEMBERS)]
    collection = gofreport.Collection(members)
    given = model if isinstance(model, str) else model(world, members, rng)
    options: dict[str, Any] = {"cv": None, "jobs": 1, "progress": False}
    result = gofreport.check(collection, given, replicates, index, **options).results.models[0]
    low = np.mean([part.p_value <= 0.05 for part in result.by_network if part.p_value])
    return result.verdict == "rejected", low, result.by_network[0].label == collection.labels[odd]


def row(case: str) -> list[object]:
    *_, replicates, count, groups = CASES[case]
    rejected, low, first = 100 * np.array(each(partial(outcome, case), count), float).T
    named = f"{np.mean(rejected * first) / 100:.1f}" if groups else ""
    return [case, count, replicates, f"{rejected.mean():.1f}", named, f"{low.mean():.1f}"]


def table() -> str:
    header = "Rejected %", "Rejected, with it first %", "Members with p ≤ 0.05, %"
    return markdown(["Model", "Collections", "Replicates", *header], map(row, CASES))
