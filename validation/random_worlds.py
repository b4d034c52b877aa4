"""True models whose every setting is drawn at random, in numpy alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq
from scipy.special import expit

import gofreport
from gofreport.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Setting:
    nodes: int
    degree: float
    kind: str
    blocks: int
    contrast: float  # the ratio of the odds within blocks to those between
    deviation: float  # of the node effects
    attribute: str
    missing: str
    given_k: bool

    @classmethod
    def drawn(cls, rng: Generator) -> "Setting":
        nodes = round(np.exp(rng.uniform(np.log(30), np.log(400))))
        return cls(
            nodes=nodes,
            degree=rng.uniform(2, 15),
            kind=str(rng.choice(["undirected", "directed", "bipartite"])),
            blocks=int(rng.integers(1, 13)),
            contrast=50 ** (rng.random() * rng.choice([1, -1], p=[0.7, 0.3])),
            deviation=rng.uniform(0, 1.2),
            attribute=str(rng.choice(["none", "noise", "numeric", "tied"])),
            missing=str(rng.choice(["none", "pairs", "rows"])),
            given_k=bool(rng.random() < 1 / 3),
        )


@dataclass(frozen=True)
class Truth:
    log_odds: Floats  # up to a constant
    hidden: Ints  # the groups to which an attribute may be tied
    spec: str
    attributes: tuple[tuple[str, Ints | Floats], ...] = ()  # that the model itself uses
    pairs: tuple[tuple[str, Floats], ...] = ()  # its pair covariates
    mutual: float = 0  # what the reverse arc adds to the log-odds


def node_effects(setting: Setting, rng: Generator) -> Floats:
    sender, other = rng.normal(0, setting.deviation, (2, setting.nodes))
    likeness = rng.random() if setting.kind == "directed" else 1
    return sender[:, None] + likeness * sender + np.sqrt(1 - likeness**2) * other


def _blocks(setting: Setting, rng: Generator) -> tuple[Floats, Ints]:
    count = setting.blocks
    labels = rng.choice(count, setting.nodes, p=rng.dirichlet(np.full(count, 2)))
    wobble = rng.normal(0, rng.uniform(0, 0.5), (count, count))
    if setting.kind != "directed":
        wobble = np.triu(wobble) + np.triu(wobble, 1).T
    table = np.log(setting.contrast) * np.eye(count) + wobble
    return table[np.ix_(labels, labels)], labels


def er(setting: Setting, rng: Generator) -> Truth:
    return Truth(np.zeros((setting.nodes,) * 2), rng.integers(3, size=setting.nodes), "er")


def beta(setting: Setting, rng: Generator) -> Truth:
    log_odds = node_effects(setting, rng)
    return Truth(log_odds, 1 * (log_odds.mean(axis=1) > log_odds.mean()), "beta")


def sbm(setting: Setting, rng: Generator) -> Truth:
    return Truth(*_blocks(setting, rng), "sbm" + f":k={setting.blocks}" * setting.given_k)


def dcsbm(setting: Setting, rng: Generator) -> Truth:
    plain = sbm(setting, rng)
    return Truth(plain.log_odds + node_effects(setting, rng), plain.hidden, f"dc{plain.spec}")


def logit(setting: Setting, rng: Generator) -> Truth:
    team, age, rank = _blocks(setting, rng)[1], *rng.integers([[8], [3]], size=(2, setting.nodes))
    by_rank = rng.normal(0, setting.deviation, 3)[rank]
    log_odds = np.log(setting.contrast) * (team[:, None] == team) + by_rank[:, None] + by_rank
    log_odds -= rng.uniform(0, 0.5) * abs(age[:, None] - age)
    spec = "logit:match=team,factor=rank,absdiff=age"
    truth = Truth(log_odds, team, spec, (("team", team), ("age", age), ("rank", rank)))
    for term in (_with_wealth, _with_pair_covariate, _with_node_effects, _with_reciprocity):
        truth = term(truth, setting, rng) if rng.random() < 0.4 else truth
    return truth


def _with_wealth(truth: Truth, setting: Setting, rng: Generator) -> Truth:
    wealth = rng.lognormal(3, rng.uniform(0.1, 1), setting.nodes)
    effects = rng.normal(0, 0.3) * wealth / wealth.std()
    return replace(
        truth,
        log_odds=truth.log_odds + effects[:, None] + effects - 2 * effects.mean(),
        spec=f"{truth.spec},cov=wealth",
        attributes=(*truth.attributes, ("wealth", wealth)),
    )


def _with_pair_covariate(truth: Truth, setting: Setting, rng: Generator) -> Truth:
    """Distance on the globe, or a matrix of costs."""
    if rng.random() < 0.5:
        north, east = rng.normal([[45], [10]], 5, (2, setting.nodes))
        sines, cosines = np.sin(np.radians(north)), np.cos(np.radians(north))
        along = np.outer(cosines, cosines) * np.cos(np.radians(east[:, None] - east))
        name, values = "distance", np.arccos(np.minimum(np.outer(sines, sines) + along, 1))
        truth = replace(truth, attributes=(*truth.attributes, ("lat", north), ("lon", east)))
    else:
        name, values = "cost", rng.exponential(size=(setting.nodes,) * 2)
        values = values if setting.kind == "directed" else values + values.T
        truth = replace(truth, pairs=((name, values),))
    log_odds = truth.log_odds - rng.uniform(0, 1.5) * values / values.std()
    return replace(truth, log_odds=log_odds, spec=f"{truth.spec},pair={name}")


def _with_node_effects(truth: Truth, setting: Setting, rng: Generator) -> Truth:
    log_odds = truth.log_odds + node_effects(setting, rng)
    return replace(truth, log_odds=log_odds, spec=f"{truth.spec},nodes=yes")


def _with_reciprocity(truth: Truth, setting: Setting, rng: Generator) -> Truth:
    if setting.kind != "directed":
        return truth
    return replace(truth, mutual=rng.uniform(0, 4), spec=f"{truth.spec},mutual=yes")


def latent(setting: Setting, rng: Generator) -> Truth:
    dimensions = int(rng.integers(1, 4))
    spread = np.sqrt(abs(np.log(setting.contrast)) / 2 / np.sqrt(dimensions))
    senders, receivers = rng.normal(0, spread, (2, setting.nodes, dimensions))
    products = senders @ (receivers if setting.kind == "directed" else senders).T
    return Truth(
        node_effects(setting, rng) + products, 1 * (senders[:, 0] > 0), f"latent:d={dimensions}"
    )


def graphon(setting: Setting, rng: Generator) -> Truth:
    """A band, a product or steps, times node effects."""
    place, form = rng.random(setting.nodes), rng.integers(3)
    hidden = (3 * place).astype(int)
    if form == 0:
        band = np.exp(-(((place[:, None] - place) / rng.uniform(0.1, 0.5)) ** 2))
        log_odds = np.log(1 + (setting.contrast - 1) * band)
    elif form == 1:
        log_odds = np.log(np.outer(0.2 + place, 0.2 + place))
    else:
        log_odds, hidden = _blocks(setting, rng)
    return Truth(log_odds + node_effects(setting, rng), hidden, "graphon")


FAMILIES: dict[str, Callable[[Setting, Generator], Truth]] = {
    each.__name__: each for each in (er, beta, sbm, dcsbm, logit, latent, graphon)
}


RECIPROCAL = ("er", "beta", "sbm", "dcsbm")


def reciprocal(family: str, setting: Setting, rng: Generator) -> Truth:
    """For a directed setting: from ties that are seldom returned to ones that nearly all are."""
    plain = FAMILIES[family](setting, rng)
    spec = f"{plain.spec}{',' if ':' in plain.spec else ':'}mutual=yes"
    return replace(plain, mutual=rng.uniform(-1, 9), spec=spec)


def draw(setting: Setting, truth: Truth, rng: Generator) -> gofreport.Network:
    size, directed = setting.nodes, setting.kind == "directed"
    numbers = np.arange(size)
    is_row = numbers < rng.uniform(0.25, 0.5) * size if setting.kind == "bipartite" else None
    pairs = numbers[:, None] != numbers if directed else numbers[:, None] < numbers
    if is_row is not None:
        pairs &= is_row[:, None] != is_row
    density = min(setting.degree * size / (1 if directed else 2) / pairs.sum(), 0.6)

    def chances(level: float) -> Floats:
        """Of each arc, with its reverse unknown."""
        own = truth.log_odds + level
        if truth.mutual:
            own = own + np.logaddexp(0, own.T + truth.mutual) - np.logaddexp(0, own.T)
        return expit(own)

    level = brentq(lambda by: chances(by)[pairs].mean() - density, -40, 40)
    luck = rng.random((size, size))
    linked = pairs & (luck < chances(level))
    if truth.mutual:
        returned = luck < expit(truth.log_odds + level + truth.mutual * linked.T)
        linked = np.where(numbers[:, None] > numbers, returned, linked)

    missing, share = np.zeros((size, size), bool), rng.uniform(0.02, 0.2)
    if setting.missing == "pairs":
        missing = rng.random((size, size)) < share
    elif setting.missing == "rows":
        absent = rng.random(size) < share
        missing = absent[:, None] | (absent & (setting.kind == "undirected"))
    agrees = rng.random(size) < rng.uniform(0.7, 1.1)
    values = {
        "none": None,
        "noise": rng.integers(rng.integers(2, 6), size=size),
        "numeric": rng.normal(40, 10, size).round(1),
        "tied": np.where(agrees, truth.hidden, rng.permutation(truth.hidden)),
    }[setting.attribute]
    attributes = dict(truth.attributes) | ({} if values is None else {"trait": values})
    unseen = np.nonzero(pairs & missing)
    network = gofreport.Network.build(
        [f"n{node:05}" for node in rng.permutation(size)],
        *np.nonzero(linked & ~missing),
        directed=directed,
        is_row=is_row,
        attributes={name: list(map(str, each)) for name, each in attributes.items()},
        missing=(unseen[0], unseen[1]),
    )
    return gofreport.as_network(network, pairs=dict(truth.pairs))
