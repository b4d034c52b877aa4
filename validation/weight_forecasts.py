"""The test of weights against their forecasts, and suggestions for weights, at random settings."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import stats
from scipy.optimize import brentq
from scipy.special import expit

import gofreport
from gofreport.core.arrays import Bools, Floats
from gofreport.results import ModelResult
from validation.study import each, markdown

REPLICATES, LEVEL = 99, 0.05
LAWS = "poisson", "negbin", "hurdle", "lognormal"
FAMILIES = "er:", "sbm:by=floor,", "logit:match=floor,", "beta:"
# What can be planted, and the suggestion that is right for it: its mechanism, and of what.
PLANTED: dict[str, tuple[str, str | None]] = {
    "same level": ("attribute", "team"),
    "difference of a number": ("attribute", "age"),
    "distance": ("pair covariate", "distance"),
    "node effects": ("degrees", None),
    "hidden groups": ("groups", None),
    "closure": ("closure", None),
    "reciprocity": ("reciprocity", None),
    "overdispersion": ("dispersion", "negbin"),
    "extra zeros": ("dispersion", "hurdle"),
}
# The laws that can lack a mechanism and be told of it, where that is not all four.
_LACKING = {
    "closure": LAWS[:3],
    "reciprocity": LAWS[:3],
    "overdispersion": LAWS[:1],
    "extra zeros": LAWS[:2],
}


@dataclass(frozen=True)
class World:
    network: gofreport.Network
    spec: str  # the truth, less what was planted


def drawn(
    rng: Generator,
    planted: str | None = None,
    law: str | None = None,
    sizes: tuple[int, int] = (40, 120),
    family: str | None = None,
) -> World:
    law = law or rng.choice(_LACKING.get(planted or "", LAWS))
    family = family or rng.choice(FAMILIES[: 4 - (planted == "node effects")])
    kinds = ["undirected", "directed"] + ["bipartite"] * (planted != "closure")
    kind = "directed" if planted == "reciprocity" else rng.choice(kinds)
    size, directed = round(np.exp(rng.uniform(*np.log(sizes)))), kind == "directed"
    numbers = np.arange(size)
    is_row = numbers < rng.uniform(0.3, 0.5) * size if kind == "bipartite" else None
    pairs = numbers[:, None] != numbers if directed else numbers[:, None] < numbers
    pairs &= True if is_row is None else is_row[:, None] != is_row

    team, hidden, floor = (rng.integers(rng.integers(2, 5), size=size) for _ in range(3))
    age, sender, other = rng.normal(size=(3, size))
    north, east = rng.random((2, size))
    receiver = (sender + other) / np.sqrt(2) if directed else sender
    effects = {
        "same level": rng.uniform(0.6, 1.8) * (team[:, None] == team),
        "difference of a number": -rng.uniform(0.4, 1.2) * abs(age[:, None] - age),
        "distance": -rng.uniform(1.5, 5) * np.hypot(north[:, None] - north, east[:, None] - east),
        "node effects": rng.uniform(0.35, 0.9) * (sender[:, None] + receiver),
        "hidden groups": rng.uniform(1.5, 3) * (hidden[:, None] == hidden),
    }
    logs = effects.get(planted or "", np.zeros((size, size))).copy()
    if family != "er:":
        logs += effects["node effects"] if family == "beta:" else floor[:, None] == floor
    # From a mean degree of 4 to most pairs tied; a large network stays sparse.
    edges = np.exp(rng.uniform(np.log(4), np.log(size if size < 300 else 12))) * size
    density = min(edges / (2 - directed) / pairs.sum(), 0.9)
    truth = {"overdispersion": "negbin", "extra zeros": "hurdle"}.get(planted or "", law)
    weights = np.zeros((size, size))
    weights[pairs] = _weights(truth, logs[pairs], density, rng)
    if planted == "closure":
        _add_cliques(weights, pairs, rng)
    if planted == "reciprocity":
        copied = np.triu(rng.random(pairs.shape) < rng.uniform(0.2, 0.7))
        weights = np.where(copied, weights.T, weights)

    missing = pairs & (rng.random((size, size)) < rng.choice([0, 0, 0.1]))
    tied, unseen = np.nonzero((weights > 0) & ~missing), np.nonzero(missing)
    attributes = {"team": team, "floor": floor, "age": 40 + 10 * age}
    network = gofreport.Network.build(
        [f"n{node:05}" for node in rng.permutation(size)],
        *tied,
        weights=weights[tied],
        directed=directed,
        is_row=is_row,
        attributes={
            name: list(map(str, values.round(3)))
            for name, values in (attributes | {"latitude": north, "longitude": east}).items()
        },
        missing=(unseen[0], unseen[1]),
    )
    return World(network, f"{family}weights={law}")


def _weights(law: str, logs: Floats, density: float, rng: Generator) -> Floats:
    if law in ("poisson", "negbin"):
        means = np.exp(
            logs + brentq(lambda x: 1 - density - np.exp(-np.exp(logs + x)).mean(), -30, 30)
        )
        if law == "negbin":  # from twice to five times the variance, at the mean
            shape = means.mean() / rng.uniform(1, 4)
            means *= rng.gamma(shape, 1 / shape, len(logs))
        return 1.0 * rng.poisson(means)
    shift = brentq(lambda x: expit(logs + x).mean() - density, -30, 30)
    tied = rng.random(len(logs)) < expit(logs + shift)
    means = np.exp(rng.uniform(0.5, 1) * (logs[tied] - logs[tied].mean()) + rng.uniform(1, 4))
    weights = np.zeros(len(logs))
    if law == "lognormal":
        weights[tied] = means * rng.lognormal(0, rng.uniform(0.5, 2), len(means))
    else:
        shape = rng.uniform(1, 8)
        counts = stats.nbinom(shape, shape / (shape + means))
        weights[tied] = counts.ppf(rng.uniform(counts.pmf(0), 1)).clip(1)
    return weights


def _add_cliques(weights: Floats, pairs: Bools, rng: Generator) -> None:
    """Small meetings, each of which adds a typical tie's weight to the pairs in it."""
    wanted, typical = (
        weights.sum() * rng.uniform(1.2, 1.6),
        np.ceil(np.median(weights[weights > 0])),
    )
    while weights.sum() < wanted:
        members = rng.choice(len(pairs), rng.integers(3, 6), replace=False)
        clique = np.zeros_like(pairs)
        clique[np.ix_(members, members)] = np.tri(len(members), k=-1)
        weights += typical * (pairs & (clique if (pairs & pairs.T).any() else clique | clique.T))


def _checked(world: World, seed: int, **options: object) -> ModelResult:
    settings: dict = {"seed": seed, "spectral_fit": False, "jobs": 1} | options
    return gofreport.check(world.network, world.spec, REPLICATES, **settings).results.models[0]


# For each row: what is planted, the law that is fitted, and the range of sizes.
_TRANSFORM_ROWS: dict[str, tuple[str | None, str | None, tuple[int, int]]] = {
    **{f"A true `{law}`": (None, law, (30, 100)) for law in LAWS},
    "A true law, on 850 to 1,100 nodes": (None, None, (850, 1100)),
    "`poisson`, on overdispersed counts": ("overdispersion", None, (30, 100)),
}


def p_values(row: int, index: int) -> tuple[float | None, float | None]:
    """Of the transform, and of the ties' calibration. Both allow for estimation."""
    world = drawn(np.random.default_rng([19, row, index]), *list(_TRANSFORM_ROWS.values())[row])
    prediction = _checked(world, index, statistics=[]).prediction
    assert prediction and prediction.calibration
    return prediction.pit_p_value, prediction.calibration.model_p_value


def transform_table(networks: int) -> str:
    def failed(values: tuple[float | None, ...]) -> str:
        tested = [p for p in values if p is not None]
        return f"{sum(p <= LEVEL for p in tested)} of {len(tested)}" if tested else "not run"

    rows = []
    for row, (title, (*_, sizes)) in enumerate(_TRANSFORM_ROWS.items()):
        found = each(partial(p_values, row), networks if sizes[0] < 100 else networks // 4)
        rows.append([title, *map(failed, zip(*found, strict=True))])
    return markdown(["Fitted", "`pit_p_value`", "`model_p_value` of the ties"], rows)


def told(planted: str | None, index: int) -> tuple[bool, list[tuple[str, str | None]]]:
    """Whether the model is rejected, and what it is told to add."""
    rng = np.random.default_rng([20, [None, *PLANTED].index(planted), index])
    model = _checked(drawn(rng, planted), index, cv=None)
    named = [
        (x.mechanism, x.forms[0] if x.mechanism == "dispersion" else x.covariate)
        for x in model.suggestions
    ]
    return model.verdict == "rejected", named


def suggestion_table(planted_each: int, true: int) -> str:
    rows, totals = [], np.zeros(4, int)
    for name, right in PLANTED.items():
        rejected = [named for failed, named in each(partial(told, name), planted_each) if failed]
        first = sum(named[:1] == [right] for named in rejected)
        counts = planted_each, len(rejected), first, sum(bool(set(x) - {right}) for x in rejected)
        rows.append([name.capitalize(), *counts])
        totals += counts
    nothing = each(partial(told, None), true)
    rows.append(["**Any one**", *totals])
    rows.append(
        ["**Nothing**", true, sum(x for x, _ in nothing), "", sum(bool(x) for _, x in nothing)]
    )
    return markdown(["Planted", "Networks", "Rejected", "Named first", "Told something else"], rows)
