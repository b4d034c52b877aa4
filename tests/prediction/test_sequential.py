import networkx as nx
import numpy as np
import pytest
from scipy import stats

import gofreport
from gofreport.core.arrays import mid_ranks
from gofreport.prediction.estimation import until_settled
from gofreport.prediction.groups import _binomial_quantile
from gofreport.prediction.reliability import NullCurves
from gofreport.simulation.workers import Workers


def sequential(observed, draws):
    curves = until_settled(lambda i: (np.zeros(1), draws[i], None), 99, observed, Workers(), True)
    return curves.curves.p_value(observed), curves.curves.band().draws


def test_stopping_keeps_every_small_p_value_and_every_level():
    excesses = np.random.default_rng(0).random((2000, 100))
    p_values, made = np.transpose([sequential(row[0], row[1:]) for row in excesses])
    in_full = (excesses >= excesses[:, :1]).mean(axis=1)
    small = (in_full <= 0.1) | (p_values <= 0.1)
    assert p_values[small] == pytest.approx(in_full[small])
    for level in (0.2, 0.3, 0.5, 0.8):
        assert np.mean(p_values <= level) < level + 0.03
    assert set(made) == {39, 99}
    assert np.mean(made == 39) == pytest.approx(30 / 40, abs=0.03)


def test_the_p_value_is_ten_over_the_draws_that_found_ten():
    assert sequential(0.5, np.arange(99) % 2) == (10 / 20, 39)


@pytest.mark.parametrize("stops", [True, False])
def test_the_methods_say_whether_the_test_stopped(monkeypatch, stops):
    monkeypatch.setattr(NullCurves, "_as_large", lambda *_: np.arange(20 * stops))
    report = gofreport.check(nx.cycle_graph(12), "er", 19, statistics="none", folds=2, jobs=1)
    stopped = "on 39 networks drawn from the fit, stopping early with a sequential p-value (Besag"
    whole = "on 99 networks drawn from the fit."
    assert (stopped if stops else whole) in report.methods()
    assert ("Sequential" in report.bibtex()) == stops


def test_quantiles_and_ranks_equal_scipy():
    rng = np.random.default_rng(0)
    for _ in range(200):
        trials, chance = int(10 ** rng.uniform(0, 10)), rng.choice([10 ** rng.uniform(-8, 0), 0, 1])
        share, values = rng.choice([0.001, 0.999]), rng.integers(9, size=rng.integers(1, 20))
        assert _binomial_quantile(share, trials, chance) == stats.binom.ppf(share, trials, chance)
        assert mid_ranks(values).tolist() == stats.rankdata(values).tolist()
