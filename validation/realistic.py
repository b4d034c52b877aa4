"""Verdicts and predictions on networks as people have them: in random settings, and hard ones."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.random import Generator
from scipy.stats import binom

import gofreport
from gofreport.results import Results
from validation import random_worlds as worlds
from validation.random_worlds import FAMILIES, Setting, Truth
from validation.study import each, markdown

NETWORKS, HARD_NETWORKS, SCORED_NETWORKS = 300, 60, 50
RECIPROCAL_NETWORKS = 200
REPLICATES, MANY_REPLICATES, MANY_EVERY = 99, 999, 15
SLICE_TARGET = 0.08


def seeded(label: str, index: int) -> Generator:
    return np.random.default_rng([zlib.crc32(label.encode()), index])


def verdict_of(network: gofreport.Network, spec: str, replicates: int, seed: int) -> str:
    report = gofreport.check(
        network, spec, replicates, seed, cv="none", spectral_fit=False, jobs=1, progress=False
    )
    return report.results.models[0].verdict


def _replicates(index: int) -> int:
    return REPLICATES if index % MANY_EVERY else MANY_REPLICATES


def random_trial(family: str, index: int) -> tuple[Setting, str]:
    rng = seeded(family, index)
    setting = Setting.drawn(rng)
    truth = FAMILIES[family](setting, rng)
    return setting, verdict_of(
        worlds.draw(setting, truth, rng), truth.spec, _replicates(index), index
    )


@cache
def _random_trials(family: str) -> list[tuple[Setting, str]]:
    return each(partial(random_trial, family), NETWORKS)


def _by_thirds(
    name: str, field: str, cuts: tuple[float, float]
) -> dict[str, Callable[[Setting], bool]]:
    low, high = cuts
    return {
        f"{name} up to {low}": lambda setting: getattr(setting, field) <= low,
        f"{name} between": lambda setting: low < getattr(setting, field) <= high,
        f"{name} above {high}": lambda setting: getattr(setting, field) > high,
    }


def _by_value(name: str, field: str, *values: object) -> dict[str, Callable[[Setting], bool]]:
    return {
        f"{name}: {value}": partial(lambda value, setting: getattr(setting, field) == value, value)
        for value in values
    }


SLICES = (
    _by_thirds("Nodes", "nodes", (71, 168))
    | _by_thirds("Mean degree", "degree", (6.3, 10.7))
    | _by_thirds("Blocks", "blocks", (4, 8))
    | _by_thirds("Contrast", "contrast", (1.2, 7.8))
    | _by_thirds("Deviation", "deviation", (0.4, 0.8))
    | _by_value("Kind", "kind", "undirected", "directed", "bipartite")
    | _by_value("Attribute", "attribute", "none", "noise", "numeric", "tied")
    | _by_value("Missing", "missing", "none", "pairs", "rows")
    | _by_value("`k` given", "given_k", False, True)
)


def percent(verdicts: list[str], which: str = "rejected") -> str:
    """In bold if it is significantly above the target, at the 5% level and on its own."""
    count = verdicts.count(which)
    text = f"{100 * count / len(verdicts):.1f}"
    return f"**{text}**" if binom.sf(count - 1, len(verdicts), SLICE_TARGET) < 0.05 else text


def random_table() -> str:
    trials = [_random_trials(family) for family in FAMILIES]
    verdicts = [[verdict for _, verdict in family] for family in trials]
    rows = [
        ["**Rejected**", *map(percent, verdicts)],
        ["**Inconclusive**", *(percent(family, "inconclusive") for family in verdicts)],
        *(
            [
                name,
                *(
                    percent([verdict for setting, verdict in family if holds(setting)])
                    for family in trials
                ),
            ]
            for name, holds in SLICES.items()
        ),
        [f"{MANY_REPLICATES} replicates", *(percent(family[::MANY_EVERY]) for family in verdicts)],
    ]
    return markdown(["Percent of networks", *(f"`{family}`" for family in FAMILIES)], rows)


def reciprocal_trial(family: str, index: int) -> tuple[Setting, float, str]:
    """With the share of edges that are returned."""
    rng = seeded(f"mutual {family}", index)
    setting = replace(Setting.drawn(rng), kind="directed")
    truth = worlds.reciprocal(family, setting, rng)
    network = worlds.draw(setting, truth, rng)
    returned = network.has_edges(*network.edges[::-1]).mean()
    return setting, returned, verdict_of(network, truth.spec, _replicates(index), index)


def reciprocity_table() -> str:
    slices: dict[str, Callable[[Setting, float], bool]] = {
        "**Rejected**": lambda *_: True,
        "Up to 20% of edges returned": lambda _, returned: returned <= 0.2,
        "Between": lambda _, returned: 0.2 < returned <= 0.7,
        "Above 70%": lambda _, returned: returned > 0.7,
        "Nothing missing": lambda setting, _: setting.missing == "none",
        "Pairs or rows missing": lambda setting, _: setting.missing != "none",
    }
    trials = [
        each(partial(reciprocal_trial, name), RECIPROCAL_NETWORKS) for name in worlds.RECIPROCAL
    ]
    rows = [
        [name, *(percent([last for *facts, last in family if holds(*facts)]) for family in trials)]
        for name, holds in slices.items()
    ]
    return markdown(
        ["Percent of networks", *(f"`{x}:mutual=yes`" for x in worlds.RECIPROCAL)], rows
    )


def planted(
    spec: str,
    sizes: list[int],
    contrast: float,
    degree: float,
    rng: Generator,
    deviation: float = 0.6,
    agreement: float = 0,
) -> tuple[gofreport.Network, str]:
    """Undirected blocks, with an attribute that names the block for a share of the nodes."""
    labels = np.repeat(np.arange(len(sizes)), sizes)
    effects = rng.normal(0, deviation, len(labels))
    log_odds = np.log(contrast) * (labels[:, None] == labels) + effects[:, None] + effects
    told = np.where(rng.random(len(labels)) < agreement, labels, (labels + 1) % len(sizes))
    return _plain(Truth(log_odds, labels, spec, (("block", told),) * bool(agreement)), degree, rng)


def product(rng: Generator) -> tuple[gofreport.Network, str]:
    place = 0.2 + rng.random(100)
    return _plain(Truth(np.log(np.outer(place, place)), 0 * place, "graphon"), 5, rng)


def _plain(truth: Truth, degree: float, rng: Generator) -> tuple[gofreport.Network, str]:
    setting = Setting(len(truth.hidden), degree, "undirected", 1, 1, 0, "none", "none", False)
    return worlds.draw(setting, truth, rng), truth.spec


def with_closure(network: gofreport.Network, rng: Generator) -> gofreport.Network:
    """With a quarter more edges, each of which closes a two-step path."""
    links = network.adjacency().toarray()
    paths = np.triu(links @ links * (1 - links), 1).ravel()
    chosen = rng.choice(len(paths), network.edge_count // 4, replace=False, p=paths / paths.sum())
    return network.with_edges(*np.hstack([network.edges, np.divmod(chosen, network.size)]))


def closed(spec: str, deviation: float, rng: Generator) -> tuple[gofreport.Network, str]:
    return with_closure(planted(spec, [60, 60], 5, 5, rng, deviation)[0], rng), spec


_TWO, _UNEVEN = ([60, 60], 5, 5), ([80, 35, 15, 12, 8], 20, 8)
HARD = {
    "Two blocks (5 : 1) of 60, mean degree 5": partial(planted, "dcsbm", *_TWO),
    "… with the block as an attribute": partial(planted, "dcsbm", *_TWO, agreement=1),
    "… with an attribute that agrees for 85%": partial(planted, "dcsbm", *_TWO, agreement=0.85),
    "… without node effects": partial(planted, "sbm", *_TWO, deviation=0),
    "… without them, and with the attribute": partial(
        planted, "sbm", *_TWO, deviation=0, agreement=1
    ),
    "Blocks (20 : 1) of 80, 35, 15, 12 and 8, mean degree 8": partial(planted, "dcsbm", *_UNEVEN),
    "… with their number given": partial(planted, "dcsbm:k=5", *_UNEVEN),
    "Ten blocks (50 : 1) of 15, mean degree 8": partial(planted, "dcsbm", [15] * 10, 50, 8),
    "Four blocks (10 : 1) of 40, mean degree 3": partial(planted, "dcsbm", [40] * 4, 10, 3),
    "Odds ∝ (0.2 + x)(0.2 + y), 100 nodes, mean degree 5": product,
    "Node effects of deviation 1, 100 nodes, mean degree 3": partial(
        planted, "graphon", [100], 1, 3, deviation=1
    ),
}
CLOSED = {
    f"Two blocks with added closure, as {spec}": partial(closed, spec, deviation)
    for spec, deviation in [("sbm", 0), ("dcsbm", 0.6), ("latent", 0.6), ("graphon", 0.6)]
}


def hard_trial(label: str, index: int) -> tuple[str, str]:
    network, spec = (HARD | CLOSED)[label](seeded(label, index))
    return spec, verdict_of(network, spec, _replicates(index), index)


def hard_table(labels: list[str]) -> str:
    rows = []
    for label in labels:
        specs, verdicts = zip(*each(partial(hard_trial, label), HARD_NETWORKS), strict=True)
        rejected = 100 * verdicts.count("rejected") / len(verdicts)
        rows.append([label.partition(", as ")[0], f"`{specs[0]}`", f"{rejected:.0f}"])
    return markdown(["Truth", "Checked as", "Rejected %"], rows)


ON_NOISE = [
    "sbm",
    "sbm:k=4",
    "beta",
    "dcsbm",
    "dcsbm:k=4",
    "logit:factor=trait",
    "latent",
    "graphon",
]


def _scored(network: gofreport.Network, specs: list[str], seed: int) -> Results:
    return gofreport.check(
        network, specs, seed=seed, statistics="none", calibration_test=False, jobs=1, progress=False
    ).results


def noise_trial(index: int) -> list[float]:
    """Each family's held-out loss, as a share above a constant's."""
    rng = seeded("noise", index)
    setting = replace(Setting.drawn(rng), attribute="noise")
    network = worlds.draw(setting, worlds.er(setting, rng), rng)
    scores = [model.prediction for model in _scored(network, ON_NOISE, index).models]
    return [each.log_loss / each.baseline.log_loss - 1 for each in scores]


def best_trial(index: int) -> bool:
    network, _ = planted("beta", [200], 1, 6, seeded("best", index), 0.45)
    return _scored(network, ["er", "beta"], index).comparison.best == "beta"


def shrinkage_table() -> str:
    excess = 100 * np.array(each(noise_trial, SCORED_NETWORKS))
    rows = [
        ["Mean", *excess.mean(axis=0).round(2)],
        ["Worst network", *excess.max(axis=0).round(1)],
    ]
    table = markdown(["Loss above a constant's, %", *(f"`{spec}`" for spec in ON_NOISE)], rows)
    best = np.mean(each(best_trial, HARD_NETWORKS))
    return (
        f"{table}\n\nOn {HARD_NETWORKS} networks from a `beta` model with 200 nodes, mean degree 6 "
        f"and deviation 0.45, `beta` is `best` against `er` in {best:.0%}."
    )
