"""A report as a notebook uses it."""

import networkx as nx
import numpy as np
import pytest

import gofreport
from gofreport.report.output import page

CLUB = nx.karate_club_graph()


@pytest.fixture(scope="module")
def report():
    models = {"coin": "er", "factions": "logit:match=club"}
    return gofreport.check(CLUB, models, 39, calibration_test=False, jobs=1)


def test_a_model_is_found_by_its_name(report):
    assert list(report) == ["coin", "factions"] and "er" not in report
    assert report["factions"] is report.results.models[1]
    with pytest.raises(KeyError, match="Choose from: 'coin', 'factions'"):
        report["er"]


def test_frames_hold_the_results(report):
    models = report.to_frame().set_index("model")
    assert models.loc["coin", "verdict"] == "rejected"
    assert models["aic"].tolist() == [each.criteria.aic for each in report.results.models]
    assert models["pit_p_value"].dtype == float
    degrees = report.to_frame("statistics").query("model == 'coin' and statistic == 'degree'")
    counts = nx.degree_histogram(CLUB)
    assert degrees["observed"].tolist()[: len(counts)] == counts
    terms = report.to_frame("coefficients").query("model == 'factions'")
    assert terms["standard_error"].tolist() == list(report["factions"].standard_errors.values())
    assert report.to_frame("suggestions")["try"][0] == report["coin"].suggestions[0].try_
    assert report.to_frame("networks").shape == (0, 8)
    with pytest.raises(gofreport.InputError, match="Choose from: models"):
        report.to_frame("model")


def test_the_draws_are_those_of_the_users_sampler(tmp_path):
    graphs = [nx.gnp_random_graph(34, 0.14, seed) for seed in range(25)]
    asked = {"statistics": ["triangles", "geodesics"], "cv": None, "jobs": 1}
    report = gofreport.check(CLUB, graphs, **asked)
    draws = report.replicate_statistics()
    triangles = [sum(nx.triangles(graph).values()) / 3 for graph in graphs]
    assert np.ravel(draws["triangles"]).tolist() == triangles
    assert draws["geodesics"][1].tolist() == [graph.size() for graph in graphs]
    report.save(tmp_path / "fit.json")
    with pytest.raises(gofreport.InputError, match="holds no replicates"):
        gofreport.load_report(tmp_path / "fit.json").replicate_statistics()


def test_the_display_is_drawn_once(report, monkeypatch):
    drawn = []
    monkeypatch.setattr(page, "as_html", lambda results: drawn.append(results) or b"<head>")
    own = report.titled("Club")
    assert own._repr_html_() == own._repr_html_()
    assert len(drawn) == 1
