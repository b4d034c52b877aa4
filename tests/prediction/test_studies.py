"""A few networks of each validity study."""

import numpy as np

from validation import calibration, folds


def test_stretched_forecasts_are_rejected_and_true_ones_seldom():
    assert max(calibration.forecast_p_value(1.5, index) for index in range(4)) <= 0.05
    assert np.median([calibration.forecast_p_value(1, index) for index in range(7)]) > 0.05


def test_a_true_model_is_seldom_rejected():
    p_values = [calibration.true_model_p_values("er", index)[1] for index in range(5)]
    assert np.median(p_values) > 0.05


def test_latin_and_random_folds_estimate_risk_and_vary_less_than_net_folds():
    results = [folds.compare_schemes(40, 0.6, 0.05, index) for index in range(6)]
    _, error, change = np.mean(results, axis=0).T
    assert abs(error[:2]).max() < 0.05
    assert change[:2].max() < change[2]
