"""How often the suggestions name what was planted, with every setting drawn at random."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq
from scipy.special import expit

import gofreport
from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.kernels import kernel
from validation.random_worlds import FAMILIES, RECIPROCAL, Setting, draw, reciprocal
from validation.study import each, markdown

REPLICATES, SEED = 99, 2028
# What can be planted, and the suggestion that is right for it.
PLANTED: dict[str, tuple[str, str | None]] = {
    "same level": ("attribute", "team"),
    "level effects": ("attribute", "team"),
    "difference of a number": ("attribute", "age"),
    "sum of a number": ("attribute", "age"),
    "distance": ("pair covariate", "distance"),
    "node effects": ("degrees", None),
    "hidden groups": ("groups", None),
    "closure by gwesp": ("closure", None),
    "closure by closing paths": ("closure", None),
    "closure by small cliques": ("closure", None),
    "reciprocity": ("reciprocity", None),
}
_ADDITIVE = "level effects", "sum of a number", "node effects"


@dataclass(frozen=True)
class World:
    network: gofreport.Network
    spec: str  # the truth, less what was planted
    planted: Sequence[str]


def drawn(rng: Generator, count: int, planted: Sequence[str] | None = None) -> World:
    """With `count` mechanisms drawn at random, unless they are given."""
    while planted is None or len({PLANTED[name] for name in planted}) < count:
        planted = rng.choice(list(PLANTED), count, replace=False).tolist()
    kinds = ["undirected", "directed"] + ["bipartite"] * ("closure by gwesp" not in planted)
    kind = "directed" if "reciprocity" in planted else rng.choice(kinds)
    size, directed = round(np.exp(rng.uniform(np.log(50), np.log(250)))), kind == "directed"
    numbers = np.arange(size)
    is_row = numbers < rng.uniform(0.3, 0.5) * size if kind == "bipartite" else None
    pairs = numbers[:, None] != numbers if directed else numbers[:, None] < numbers
    pairs &= True if is_row is None else is_row[:, None] != is_row

    team, hidden, floor = (_levels(size, rng) for _ in range(3))
    age, wealth = rng.normal(size=(2, size))
    north, east = rng.random((2, size))
    distance = np.hypot(north[:, None] - north, east[:, None] - east)
    by_team = rng.normal(size=team.max() + 1)[team]
    by_team = (by_team - by_team.mean()) / by_team.std()
    sender, other = rng.normal(size=(2, size))
    receiver = (sender + other) / np.sqrt(2) if directed else sender
    effects = {
        "same level": rng.uniform(0.6, 2) * (team[:, None] == team),
        "level effects": rng.uniform(0.25, 0.7) * (by_team[:, None] + by_team),
        "difference of a number": -rng.uniform(0.4, 1.4) * abs(age[:, None] - age),
        "sum of a number": rng.uniform(0.25, 0.7) * (age[:, None] + age),
        "distance": -rng.uniform(1.5, 6) * distance,
        "node effects": rng.uniform(0.35, 0.9) * (sender[:, None] + receiver),
        "hidden groups": rng.uniform(1.6, 3.2) * (hidden[:, None] == hidden),
    }
    spec = rng.choice(["er", "logit:match=floor"] + ["beta"] * set(planted).isdisjoint(_ADDITIVE))
    log_odds = sum((effects.get(name, 0) for name in planted), np.zeros((size, size)))
    if spec != "er":
        log_odds += effects["node effects"] if spec == "beta" else floor[:, None] == floor
    edges = min(rng.uniform(4, 12) * size / (1 if directed else 2), 0.25 * pairs.sum())
    log_odds += brentq(lambda by: expit(log_odds[pairs] + by).sum() - edges, -30, 30)
    linked = _with_dependence(log_odds, pairs, planted, directed, is_row, rng)

    missing = pairs & (rng.random((size, size)) < rng.choice([0, 0, 0.1]))
    attributes = {"team": team, "floor": floor, "age": 40 + 10 * age, "wealth": np.exp(wealth / 2)}
    unseen = np.nonzero(missing)
    network = gofreport.Network.build(
        [f"n{node:05}" for node in rng.permutation(size)],
        *np.nonzero(linked & pairs & ~missing),
        directed=directed,
        is_row=is_row,
        attributes={
            name: list(map(str, values.round(3)))
            for name, values in (attributes | {"latitude": north, "longitude": east}).items()
        },
        missing=(unseen[0], unseen[1]),
    )
    return World(network, str(spec), planted)


def _levels(size: int, rng: Generator) -> Ints:
    count = rng.integers(2, 6)
    return rng.choice(count, size, p=rng.dirichlet(np.full(count, 8)))


def _with_dependence(
    log_odds: Floats,
    pairs: Bools,
    planted: Sequence[str],
    directed: bool,
    is_row: Bools | None,
    rng: Generator,
) -> Bools:
    def mirrored(links: Bools) -> Bools:
        return links if directed else links | links.T

    linked = mirrored(pairs & (rng.random(pairs.shape) < expit(log_odds)))
    edges = (linked & pairs).sum()
    if "closure by gwesp" in planted:
        weight, ratio = rng.uniform(0.4, 1), 1 - np.exp(-rng.uniform(0, 0.7))
        tails, heads = np.nonzero(pairs)
        for _ in range(12):
            chosen = rng.permutation(len(tails))
            noise = rng.logistic(size=len(tails)) + log_odds[tails, heads][chosen]
            _gibbs_sweep(linked, tails[chosen], heads[chosen], noise, weight, ratio, directed)
            log_odds = log_odds - 0.6 * np.log((linked & pairs).sum() / edges)
    if "closure by closing paths" in planted:
        paths = np.linalg.matrix_power(1.0 * linked, 2 if is_row is None else 3) * (pairs & ~linked)
        linked |= mirrored(
            rng.random(pairs.shape) < rng.uniform(0.1, 0.4) * edges * paths / paths.sum()
        )
    if "closure by small cliques" in planted:
        wanted = edges * rng.uniform(1.15, 1.5)
        while (linked & pairs).sum() < wanted:
            members = rng.choice(len(pairs), rng.integers(3, 5) + 2 * (is_row is not None), False)
            clique = np.zeros_like(pairs)
            clique[np.ix_(members, members)] = np.tri(len(members), k=-1) if directed else True
            linked |= mirrored(clique & pairs)
    if "reciprocity" in planted:
        copied = np.triu(rng.random(pairs.shape) < rng.uniform(0.1, 0.6))
        linked = np.where(copied, linked.T, linked)
    return linked


@kernel
def _gibbs_sweep(
    linked: Bools, tails: Ints, heads: Ints, noise: Floats, weight: float, ratio: float,
    directed: bool,
) -> None:  # fmt: skip
    for pair in range(len(tails)):
        i, j, change, shared = tails[pair], heads[pair], 0.0, 0
        linked[i, j] = False
        linked[j, i] &= directed
        for k in range(len(linked)):
            if linked[i, k] and linked[k, j]:
                change, shared = change + ratio**shared, shared + 1
            if linked[i, k] and linked[j, k]:
                change += ratio ** (linked[i] & linked[:, k]).sum()
            if linked[k, i] and linked[k, j]:
                change += ratio ** (linked[k] & linked[:, j]).sum()
        linked[i, j] = noise[pair] + weight * change > 0
        linked[j, i] |= linked[i, j] and not directed


@dataclass(frozen=True)
class Outcome:
    planted: Sequence[str]
    rejected: bool
    named: list[tuple[str, str | None]]

    def found(self, among: int) -> bool:
        return {PLANTED[name] for name in self.planted} <= set(self.named[:among])


def _checked(world: World, seed: int) -> Outcome:
    report = gofreport.check(
        world.network, world.spec, REPLICATES, seed, cv=None, spectral_fit=False, jobs=1
    )
    model = report.results.models[0]
    named = [(found.mechanism, found.covariate) for found in model.suggestions]
    return Outcome(world.planted, model.verdict == "rejected", named)


def outcome(count: int, number: int) -> Outcome:
    return _checked(drawn(np.random.default_rng([SEED, count, number]), count), number)


def of_any_family(number: int) -> Outcome:
    """A true model of the random study. An attribute that is tied to hidden groups is no decoy."""
    rng = np.random.default_rng([SEED, 3, number])
    setting, family = Setting.drawn(rng), str(rng.choice(list(FAMILIES)))
    setting = replace(setting, attribute=str(rng.choice(["noise", "numeric"])))
    mutual = setting.kind == "directed" and family in RECIPROCAL and rng.random() < 0.5
    truth = reciprocal(family, setting, rng) if mutual else FAMILIES[family](setting, rng)
    return _checked(World(draw(setting, truth, rng), truth.spec, ()), number)


def table(networks: int) -> str:
    true, one, two = (each(partial(outcome, count), networks) for count in range(3))

    def row(title: str, outcomes: list[Outcome], among: int) -> list[object]:
        rejected = [x for x in outcomes if x.rejected]
        right = sum(x.found(among) for x in rejected)
        extra = sum(not {PLANTED[name] for name in x.planted} >= set(x.named) for x in rejected)
        share = f"{right} ({100 * right / max(len(rejected), 1):.1f}%)"
        return [title, len(outcomes), len(rejected), share, extra]

    def true_row(title: str, outcomes: list[Outcome]) -> list[object]:
        rejected, told = sum(x.rejected for x in outcomes), sum(bool(x.named) for x in outcomes)
        return [title, len(outcomes), rejected, "", told]

    rows = [row(name.capitalize(), [x for x in one if name in x.planted], 1) for name in PLANTED]
    rows += [row("**Any one**", one, 1), row("**Any two**, among the first three", two, 3)]
    rows += [true_row("**Nothing**", true)]
    rows += [true_row("**Nothing**, any family", each(of_any_family, networks // 2))]
    return markdown(["Planted", "Networks", "Rejected", "Named first", "Told something else"], rows)
