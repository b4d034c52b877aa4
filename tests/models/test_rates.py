"""A matrix of rates, as it is given and as statsmodels fits it."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import poisson

import gofreport
from gofreport import InputError, rates
from tests.running import quick

SIZE = 24
FEW = {"statistics": ["edges", "total_weight", "weights", "strength", "weighted_closure"]}
SHAPES = {"undirected": (SIZE, SIZE), "directed": (SIZE, SIZE), "bipartite": (10, 14)}


def world(kind, spread=0.0):
    """The true rates, counts from them, the pairs, and a distance for each."""
    rng, shape = np.random.default_rng(len(kind)), SHAPES[kind]
    effects = rng.normal(0.3, 0.5, SIZE)
    distances = rng.random(shape)
    means = np.exp(effects[: shape[0], None] + effects[-shape[1] :] - 2 * distances)
    pairs = {"undirected": np.triu(means, 1) > 0, "directed": ~np.eye(SIZE, dtype=bool)}
    pairs = pairs.get(kind, means > 0)
    counts = rng.poisson(means * (rng.gamma(1 / spread, spread, shape) if spread else 1)) * pairs
    network = gofreport.read_network(counts, directed=kind == "directed", weighted=True)
    return means * pairs, network, pairs, distances


def regression(network, pairs, by_node, *covariates):
    sm = pytest.importorskip("statsmodels.api")
    rows, columns = np.nonzero(pairs)
    nodes = (
        np.eye(2 * SIZE)[rows] + np.eye(2 * SIZE)[columns + SIZE * (network.kind != "undirected")]
    )
    nodes = nodes[:, nodes.any(axis=0)][:, network.kind != "undirected" :]
    design = [nodes if by_node else np.ones(len(rows))]
    design = np.column_stack([*design, *(each[pairs] for each in covariates)])
    fitted = np.zeros(pairs.shape)
    fitted[pairs] = sm.GLM(network.to_numpy()[pairs], design, sm.families.Poisson()).fit().mu
    return fitted


@pytest.mark.parametrize("kind", SHAPES)
def test_true_rates_are_scored_as_poisson_and_tripled_ones_are_rejected(kind):
    means, network, pairs, _ = world(kind)
    result = quick(network, rates(means), 39, **FEW)
    assert (result.verdict, result.recognised) == ("not rejected", None)
    expected = -poisson.logpmf(network.to_numpy()[pairs], means[pairs]).mean()
    assert result.prediction.weights.log_loss == pytest.approx(expected, rel=1e-3)
    assert quick(network, rates(3 * means), 39, **FEW).verdict == "rejected"


@pytest.mark.parametrize("kind", SHAPES)
def test_fitted_node_effects_get_the_exact_test_of_the_family(kind):
    _, network, pairs, _ = world(kind)
    ours = quick(network, rates(regression(network, pairs, True).round(4)), 39, **FEW)
    family = quick(network, "beta:weights=poisson", 39, **FEW)
    assert (ours.recognised.estimator, ours.reference) == ("node effects", "conditional")
    assert ours.p_value == family.p_value


@pytest.mark.parametrize("by_node", [False, True])
@pytest.mark.parametrize("kind", SHAPES)
def test_a_regression_on_unknown_terms_is_refitted_and_its_misfit_shows(kind, by_node):
    _, network, pairs, distances = world(kind, spread=2)
    result = quick(network, rates(regression(network, pairs, by_node, distances)), 39, **FEW)
    assert (result.recognised.estimator, result.reference) == ("regression", "refit")
    assert (
        any(x.role == "fitted" for x in result.statistics.values() if x.topic == "strengths")
        == by_node
    )
    assert result.verdict == "rejected"


def test_rates_come_from_a_table_and_their_refit_may_return_a_bare_matrix(tmp_path):
    means, network, pairs, _ = world("directed")
    rows, columns = np.nonzero(pairs)
    seen = network.to_numpy()[pairs]
    table = pd.DataFrame({"source": rows, "target": columns, "flow": seen, "mu": means[pairs]})
    table.to_csv(tmp_path / "fit.csv", index=False)
    filed = quick(network, f"rates:{tmp_path / 'fit.csv'}", 19, **FEW)
    assert filed.fingerprint == quick(network, rates(means), 19, **FEW).fingerprint

    def flat(network):
        return np.full((SIZE, SIZE), network.total_weight / network.pair_count)

    model = gofreport.supplied(rates(flat(network)), refit=flat)
    result = quick(network, model, 19, cv="latin", calibration_test=False, **FEW)
    assert result.reference == "refit"
    assert result.prediction.weights.mean_forecast == pytest.approx(seen.mean(), rel=0.05)


def test_what_is_no_count_or_no_rate_is_refused():
    means, network, _, _ = world("directed")
    for given, model, options, message in [
        (network.to_numpy() / 2, rates(means), {}, r"from '\d+' to '\d+' is \d+\.5. Round"),
        (network, rates(-means), {}, "not their logarithms"),
        (network, rates(means), {"min_weight": 2}, "removed the small ones"),
        (network, means, {}, "gofreport.rates"),
    ]:
        with pytest.raises(InputError, match=message):
            quick(given, model, 19, **options)
