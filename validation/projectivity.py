"""How often true projective models are flagged by `compare="projectivity"`."""

import zlib
from functools import partial

import numpy as np
from scipy.special import expit, logit

import gofreport
from gofreport.core.network import Network
from validation.study import each, judged, markdown
from validation.waves import KINDS

MODELS = "er", "sbm:by=group", "logit:match=group,cov=x"
MOST_FLAGGED = 0.05


def draw(model: str, rng: np.random.Generator) -> Network:
    kind, size = KINDS[rng.integers(3)], round(30 * 10 ** rng.random())
    shares = rng.dirichlet(np.full(rng.integers(2, 7), 2.0))
    groups, x = rng.choice(len(shares), size, p=shares), rng.normal(size=size)
    log_odds = np.zeros((size, size))
    if model != "er":
        log_odds += rng.uniform(-1, 3) * (groups[:, None] == groups)
    if model.startswith("logit"):
        log_odds += rng.uniform(0, 0.7) * (x[:, None] + x)
    is_row = np.arange(size) < size * rng.uniform(0.3, 0.7)
    pairs = ~np.eye(size, dtype=bool) if kind == "directed" else np.tri(size, k=-1, dtype=bool)
    if kind == "bipartite":
        pairs = np.outer(is_row, ~is_row)
    log_odds += logit(rng.uniform(2, 12) / size) - np.log(np.exp(log_odds).mean())
    unseen = pairs & (rng.random(pairs.shape) < rng.choice([0, 0.1]))
    tails, heads = np.nonzero(pairs & ~unseen & (rng.random(pairs.shape) < expit(log_odds)))
    return Network.build(
        list(map(str, range(size))),
        tails,
        heads,
        directed=kind == "directed",
        is_row=is_row if kind == "bipartite" else None,
        attributes={"group": [f"g{group}" for group in groups], "x": list(map(str, x.round(1)))},
        missing=(np.nonzero(unseen)[0], np.nonzero(unseen)[1]),
    )


def trial(model: str, first: int, index: int) -> bool | None:
    """Whether a count is out of its range. None if the network has too few edges for the check."""
    network = draw(model, np.random.default_rng([zlib.crc32(model.encode()), first + index]))
    report = gofreport.check(
        network, model, 1, first + index, "none", cv="none", jobs=1, compare="projectivity"
    )
    assert report.results.comparison
    outcomes = {row[-1].text for row in report.results.comparison.tables[0].rows}
    return None if None in outcomes else outcomes != {"in range"}


def table(count: int) -> str:
    def flagged(model: str, count: int, first: int) -> list[bool]:
        return [x for x in each(partial(trial, model, first), count) if x is not None]

    def line(model: str) -> list[object]:
        def rerun(count: int, first: int) -> float:
            return float(np.mean(flagged(model, count, first)))

        found = flagged(model, count, 0)
        return [
            f"`{model}`",
            len(found),
            judged(float(np.mean(found)), count, 0, MOST_FLAGGED, rerun),
        ]

    return markdown(["True model", "Networks", "Flagged %"], map(line, MODELS))
