"""False alarms and power of the two calibration tests."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
from scipy.special import expit, logit

import gofreport
from gofreport.arrays import Floats
from validation.study import each, markdown

NODES, FORECAST_NODES = 60, 100
LEVEL = 0.05


def constant(size: int, rng: np.random.Generator) -> Floats:
    return np.full((size, size), 0.1)


def two_blocks(size: int, rng: np.random.Generator) -> Floats:
    block = np.arange(size) % 2
    return np.where(block[:, None] == block, 0.2, 0.03)


def node_effects(size: int, rng: np.random.Generator) -> Floats:
    effects = rng.normal(-1.15, 0.6, size)
    return expit(effects[:, None] + effects)


TRUTHS: dict[str, Callable[[int, np.random.Generator], Floats]] = {
    "er": constant,
    "sbm:k=2": two_blocks,
    "beta": node_effects,
}


def draw(probabilities: Floats, rng: np.random.Generator) -> nx.Graph:
    graph = nx.Graph()
    graph.add_nodes_from(range(len(probabilities)))
    linked = np.triu(rng.random(probabilities.shape) < probabilities, 1)
    graph.add_edges_from(np.argwhere(linked).tolist())
    return graph


def _calibration(graph: nx.Graph, model: str, seed: int) -> dict:
    report = gofreport.check(graph, model, statistics=[], seed=seed, jobs=1, progress=False)
    return report.to_dict()["models"][0]["prediction"]["calibration"]


def true_model_p_values(spec: str, index: int) -> tuple[float, float]:
    """`p_value` and `model_p_value` for one network from the family that is fitted."""
    rng = np.random.default_rng([1, list(TRUTHS).index(spec), index])
    calibration = _calibration(draw(TRUTHS[spec](NODES, rng), rng), spec, index)
    return calibration["p_value"], calibration["model_p_value"]


def forecast_p_value(stretch: float, index: int) -> float:
    """For a beta model's true probabilities, with their log-odds stretched about the mean."""
    rng = np.random.default_rng([2, index])
    truth = node_effects(FORECAST_NODES, rng)
    tails, heads = np.triu_indices(FORECAST_NODES, 1)
    log_odds = logit(truth[tails, heads])
    forecasts = expit(log_odds.mean() + stretch * (log_odds - log_odds.mean()))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "forecasts.csv"
        rows, header = np.column_stack([tails, heads, forecasts]), "source,target,probability"
        np.savetxt(path, rows, "%d,%d,%.12f", header=header, comments="")
        return _calibration(draw(truth, rng), f"predictions:{path}", index)["p_value"]


def _rejected(p_values: Floats | list[float]) -> str:
    return f"{100 * np.mean(np.less_equal(p_values, LEVEL)):.1f}"


def run(networks: int) -> str:
    models = []
    for spec in TRUTHS:
        plain, model = np.transpose(each(partial(true_model_p_values, spec), networks))
        models.append([f"`{spec}`", _rejected(plain), _rejected(model), "at most 9"])
    forecasts = [
        [label, _rejected(each(partial(forecast_p_value, stretch), networks)), target]
        for label, stretch, target in [
            ("The true probabilities", 1, "2.5 to 8"),
            ("Their log-odds stretched by 1.5", 1.5, "at least 90"),
        ]
    ]
    return "\n\n".join(
        [
            f"Percent of {networks} networks with p ≤ {LEVEL}. Each has {NODES} nodes, comes from "
            "the family that is fitted, and is cross-validated with five Latin folds. `er` has "
            "density 0.1; the two equal blocks have 0.2 within and 0.03 between; the beta model's "
            "effects are normal with mean −1.15 and deviation 0.6. `p_value` has no target here, "
            "since estimated probabilities really are miscalibrated.",
            markdown(["True and fitted", "`p_value`", "`model_p_value`", "Its target"], models),
            f"The same beta model on {FORECAST_NODES} nodes, with forecasts given for all pairs:",
            markdown(["Forecasts", "`p_value`", "Target"], forecasts),
        ]
    )
