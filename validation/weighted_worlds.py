"""True models of weights whose every setting is drawn at random, and their verdicts."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import stats

import gofreport
from gofreport.core.arrays import Floats
from validation import random_worlds as worlds
from validation.random_worlds import Setting, Truth
from validation.realistic import REPLICATES, percent, seeded, verdict_of
from validation.study import each, markdown

LAWS = ("poisson", "negbin", "hurdle", "lognormal")
FAMILIES = ("er", "beta", "sbm", "dcsbm", "by", "logit", "gravity")
NETWORKS, MOST_NODES = 200, 80


@dataclass(frozen=True)
class World:
    family: str
    setting: Setting
    size: float  # the total weight over the edges of the setting's mean degree
    dispersion: float

    @classmethod
    def drawn(cls, rng: Generator) -> "World":
        nodes = round(np.exp(rng.uniform(np.log(30), np.log(MOST_NODES))))
        return cls(
            str(rng.choice(FAMILIES)),
            replace(Setting.drawn(rng), nodes=nodes),
            size=10 ** (6 * rng.random() ** 3),
            dispersion=10 ** rng.uniform(-1.3, 0.7),
        )


def _truth(world: World, law: str, rng: Generator) -> Truth:
    setting, family = world.setting, world.family
    if family == "gravity":
        truth = worlds.beta(setting, rng)
        places = rng.random((2, setting.nodes))
        gaps = np.hypot(*(places[:, :, None] - places[:, None])) + 0.01
        log_odds = truth.log_odds - rng.uniform(0, 2) * np.log(gaps)
        return Truth(log_odds, truth.hidden, "gravity:pair=km", pairs=(("km", gaps),))
    if family == "by":
        truth = worlds.FAMILIES[name := str(rng.choice(["sbm", "dcsbm"]))](setting, rng)
        truth = replace(truth, spec=f"{name}:by=team", attributes=(("team", truth.hidden),))
    else:
        truth = worlds.FAMILIES[family](setting, rng)
    truth = replace(truth, spec=truth.spec.removesuffix(",mutual=yes"), mutual=0)
    if law in LAWS[2:] and setting.kind == "directed" and rng.random() < 0.5:
        return replace(truth, mutual=rng.uniform(-1, 5), spec=_with(truth.spec, "mutual=yes"))
    return truth


def _with(spec: str, option: str) -> str:
    return f"{spec}{',' if ':' in spec else ':'}{option}"


def _given_a_tie(truth: Truth, setting: Setting, rng: Generator) -> Floats:
    """Log means of the ties' own form, which follow their log-odds in part, or oppose them."""
    logs = rng.uniform(-0.5, 1) * truth.log_odds
    if truth.spec.startswith(("beta", "dcsbm", "gravity")) or "nodes=yes" in truth.spec:
        logs = logs + worlds.node_effects(setting, rng)
    if "sbm" in truth.spec:
        table = rng.normal(0, rng.random(), (setting.blocks,) * 2)
        table = table if setting.kind == "directed" else np.triu(table) + np.triu(table, 1).T
        logs = logs + table[np.ix_(truth.hidden, truth.hidden)]
    return logs


def draw(world: World, law: str, rng: Generator) -> tuple[gofreport.Network, str]:
    """The network and the spec of its family."""
    truth, shape = _truth(world, law, rng), 1 / world.dispersion
    ties = worlds.draw(world.setting, truth, rng)
    two_parts = law in LAWS[2:]
    ends = ties.edges if two_parts else ties.pairs()
    logs = _given_a_tie(truth, world.setting, rng) if two_parts else truth.log_odds
    means = np.exp(logs[*np.argsort(ties.order)[np.array(ends)]])
    means *= world.size * ties.edge_count / means.sum()
    if law == "lognormal":
        weights = means * rng.lognormal(0, world.dispersion**0.5, len(means))
    elif law == "hurdle":
        counts = stats.nbinom(shape, shape / (shape + means))
        weights = np.maximum(counts.isf(counts.sf(0) * (1 - rng.random(len(means)))), 1)
    else:
        weights = rng.poisson(rng.gamma(shape, means / shape) if law == "negbin" else means)
    return ties.with_edges(*ends, 1.0 * weights), _with(truth.spec, f"weights={law}")


def trial(law: str, index: int) -> tuple[World, str]:
    rng = seeded(law, index)
    world = World.drawn(rng)
    return world, verdict_of(*draw(world, law, rng), REPLICATES, index)


def _slices(world: World) -> list[str]:
    setting = world.setting
    size = "up to 2" if world.size <= 2 else "above 100" if world.size > 100 else "from 2 to 100"
    return [
        "**Rejected**",
        "Family: " + ("given blocks" if world.family == "by" else f"`{world.family}`"),
        f"Kind: {setting.kind}",
        f"Missing: {setting.missing}",
        f"Mean degree {'up to' if setting.degree <= 8 else 'above'} 8",
        f"Weights {size}",
        f"Dispersion {'up to' if world.dispersion <= 0.5 else 'above'} 0.5",
    ]


def table() -> str:
    trials = [each(partial(trial, law), NETWORKS) for law in LAWS]
    names = sorted(
        {(i, x) for law in trials for world, _ in law for i, x in enumerate(_slices(world))}
    )
    rows = [
        [name, *(percent([x for world, x in law if name in _slices(world)]) for law in trials)]
        for _, name in names
    ]
    unsure = (percent([verdict for _, verdict in law], "inconclusive") for law in trials)
    rows.insert(1, ["**Inconclusive**", *unsure])
    return markdown(["Percent of networks", *(f"`{law}`" for law in LAWS)], rows)
