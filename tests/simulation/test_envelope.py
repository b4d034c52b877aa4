import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gofreport.simulation.envelope import combine, rank_curves

CURVES = arrays(float, st.tuples(st.just(12), st.integers(1, 4)), elements=st.integers(0, 9))


def run_test(counts=True, **curves):
    rankings = {name: rank_curves(np.array(each, float), counts) for name, each in curves.items()}
    return combine(rankings, len(next(iter(curves.values()))))


def slow_places(curves):
    def depth(value, column):
        rank = sum(column < value) + (sum(column == value) + 1) / 2
        return min(rank, len(column) + 1 - rank)

    keys = [sorted(map(depth, curve, curves.T)) for curve in curves]
    return [sum(other <= key for other in keys) for key in keys]


@given(CURVES)
def test_places_follow_the_definition(curves):
    assert rank_curves(curves, True).places.tolist() == slow_places(curves)


@given(CURVES, CURVES)
def test_no_more_than_a_share_alpha_of_networks_can_be_rejected(first, second):
    test = run_test(first=first**3, second=second)
    for p_value in test.p_values:
        assert 0 < np.mean(test.p_values <= p_value) <= p_value <= 1
    assert min(test.adjusted.values()) == test.p_values[0]


@given(CURVES, st.permutations(range(12)))
def test_the_observed_network_is_treated_like_any_other(curves, order):
    assert (run_test(a=curves[order] ** 3).p_values == run_test(a=curves**3).p_values[order]).all()


def test_beyond_all_99_replicates_is_never_zero():
    assert run_test(count=np.append(101, np.arange(99))[:, None]).p_values[0] == 0.02


def test_ties_and_floating_point_noise_give_one():
    noise = 1e-15 * np.random.default_rng(0).standard_normal((20, 3))
    assert run_test(counts=False, spectrum=noise + np.array([0, 0.5, 1])).p_values[0] == 1


@given(CURVES, st.floats(0, 1), st.integers(0, 99))
def test_noise_within_the_accuracy_moves_no_p_value(curves, shift, seed):
    """The shift puts equal values astride any boundary that rounding could have."""
    exact = 1 + curves**3 / 100 + 1e-4 * shift
    noisy = exact + np.random.default_rng(seed).uniform(-1e-5, 1e-5, exact.shape)
    first, second = (rank_curves(each, False, accuracy=1e-4) for each in (exact, noisy))
    assert first.places.tolist() == second.places.tolist() == slow_places(curves)
    assert (first.excess > 0).tolist() == (second.excess > 0).tolist()


def test_a_dense_sample_is_not_chained_into_one_tie():
    values = 1 + np.linspace(0, 1e-2, 2000)[:, None]
    assert rank_curves(values, False, accuracy=1e-4).places[0] == 2


def test_one_gross_misfit_is_not_drowned_by_thirteen_ordinary_statistics():
    rng = np.random.default_rng(0)
    curves = {str(index): rng.poisson(50, (200, 1)) for index in range(14)}
    for curve in curves.values():
        curve[0] = 50
    curves["0"][0] = 10**6
    test = run_test(**curves)
    assert test.p_values[0] == test.adjusted["0"] == 0.005
    assert test.adjusted["1"] > 0.9


def test_a_point_that_is_undefined_for_one_network_is_left_out_for_all():
    curves = np.column_stack([np.append(1000, np.arange(19)), np.append(9, np.arange(19))]).astype(
        float
    )
    curves[5, 0] = np.nan
    assert run_test(a=curves).p_values == pytest.approx(run_test(a=curves[:, 1:]).p_values)


def test_one_replicates_freak_does_not_outrank_many_gross_misfits():
    curves = np.random.default_rng(0).normal(size=(6, 20, 1))
    curves[:5, 0], curves[5, 7] = 40, 400
    test = combine({str(i): rank_curves(each, False) for i, each in enumerate(curves)}, 20)
    assert test.p_values[[0, 7]].tolist() == [0.05, 0.1]
    assert min(test.adjusted.values()) == 0.05
