import io
import re

import matplotlib
import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from msgspec.structs import replace

import gofreport
from gofreport.core.errors import InputError
from gofreport.report import Report
from gofreport.report.output.figures import Figures
from gofreport.report.output.main_figure import main_figure
from gofreport.report.plots import axes
from gofreport.report.plots.canvas import Canvas
from gofreport.report.plots.svg import Picture
from gofreport.report.sections.structure import drawn_models
from gofreport.results import RawRange

LONG = "logit:match=department+office,absdiff=age,nodes=yes"


@pytest.fixture(scope="module")
def club():
    graph = nx.karate_club_graph()
    names = {"Mr. Hi": "Those who followed the instructor", "Officer": "Those who stayed, $5 $"}
    nx.set_node_attributes(graph, {i: names[x] for i, x in graph.nodes("club")}, "club")
    return gofreport.check(graph, {LONG: "beta", "er": "er"}, 39, cv="none", jobs=1)


def alone(report):
    return Report(replace(report.results, models=report.results.models[:1], comparison=None))


def texts(figure):
    return [each for each in figure.findobj(Text) if each.get_text() and each.get_visible()]


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize(("width", "inches"), [("page", 6.5), ("column", 3.3), (5, 5)])
def test_the_main_figure_has_its_width_and_cuts_no_label(club, several, width, inches):
    figure = (club if several else alone(club)).main_figure(width=width)
    assert figure.get_figwidth() == pytest.approx(inches)
    assert len(figure.axes) == 4 * (1 + several)
    words = " ".join(each.get_text() for each in figure.texts)
    for title in "Degree", "Shared partners", "Geodesic distances", "Mixing by club":
        assert title in words
    figure.set_dpi(200)
    figure.draw_without_rendering()
    for label in texts(figure):
        box = label.get_window_extent()
        assert figure.bbox.contains(box.x0, box.y0) and figure.bbox.contains(box.x1, box.y1), label
        assert "…" not in label.get_text()


@pytest.mark.parametrize("count", [4, 7])
@pytest.mark.parametrize(("width", "across"), [("page", 4), ("column", 2)])
def test_the_main_figure_fits_a_journals_page_and_says_what_it_leaves_out(
    club, count, width, across
):
    curves = club["er"].statistics
    more = dict.fromkeys(["turnover", "in_degree", "out_degree"], curves["degree"])
    models = [replace(club["er"], name=f"m{at}", statistics=curves | more) for at in range(count)]
    best = replace(club.results.comparison, best="m3")
    main = main_figure(replace(club.results, models=models, comparison=best), width=width)
    named = set(re.findall(r"m\d", " ".join(text for _, _, text, _ in main.plan.texts)))
    assert main.plan.height <= 7.5 * 72
    assert len(named) == across and {"m0", "m3"} <= named
    assert set(re.findall(r"m\d", main.caption())) == {each.name for each in models} - named


def test_the_main_figure_takes_the_models_asked_for(club):
    figure = club.main_figure("degree", models=["er", LONG])
    assert figure.texts[1].get_text().startswith("er · ") and len(figure.axes) == 2
    assert len(club.main_figure("degree", models=LONG).axes) == 1


def test_long_numbers_on_an_axis_are_not_cut(make):
    tiny = make.curve([1.2e-4, 2.6e-4], [1e-4, 2e-4], [2e-4, 2.5e-4], counts=False)
    figure = Report(make.results(make.model(statistics={"c": tiny}))).figures()["c"]
    figure.draw_without_rendering()
    labels = figure.axes[0].get_yticklabels()
    assert "0.00015" in [each.get_text() for each in labels]
    assert min(each.get_window_extent().x0 for each in labels) >= 0


def test_the_main_figure_takes_the_statistics_asked_for(club):
    figure = alone(club).main_figure(["cores", "triangles"])
    assert [each.get_text() for each in figure.texts] == ["(a) Core numbers", "(b) Triangles"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["degree", "geodesics", "mixing:club", "triangles"])
def test_a_plot_goes_on_the_users_axes_and_leaves_the_rest_alone(club, name):
    figure, before = Figure((9, 3), layout="constrained"), dict(matplotlib.rcParams)
    ax, other = figure.subplots(1, 2)
    assert club.plot(name, ax, model="er") is ax
    figure.savefig(io.BytesIO(), format="png")
    assert (dict(matplotlib.rcParams), len(other.lines), len(figure.axes)) == (before, 0, 2)
    assert ax.get_xlabel() and ax.get_title().endswith(": er") and ax.get_position().width > 0.2
    drawn = {float(x) for line in ax.lines for x in line.get_xydata().ravel()}
    assert max(club.results.models[1].statistics[name].observed) in drawn


def test_a_page_puts_marks_and_text_where_matplotlib_does(club, make):
    predicted = Report(make.results(*(make.model(x, prediction=make.prediction()) for x in "ab")))
    charts = [
        *Figures(alone(club).results).charts.values(),
        *Figures(predicted.results).charts.values(),
    ]
    for panel in (chart.panels[0] for chart in charts):
        with axes.styled():
            ax = axes.place(Figure((panel.width / 72, panel.height / 72), dpi=72), panel, 0, 0)
        picture = Picture(panel)
        steps = re.findall(r"[ML](-?[\d.]+) (-?[\d.]+)", picture.svg([]))
        drawn = np.array(steps, float) * (1, -1) + (0, panel.height)
        for line in (line for line in ax.lines if line.get_marker() not in ("", "None")):
            due = line.get_transform().transform(line.get_xydata())
            gaps = abs(due[np.isfinite(due).all(axis=1), None] - drawn).max(axis=2)
            assert (gaps.min(axis=1) < 0.01).all(), line
        labels = [*ax.get_xticklabels(), *ax.get_yticklabels(), *ax.texts]
        for label, own in zip(labels, picture.texts, strict=True):
            x, y = label.get_transform().transform(label.get_position())
            drop = {"top": 5.3, "center_baseline": 2.66, "baseline": 0}[label.get_va()]
            assert own.text == label.get_text()
            assert (own.x, panel.height - own.y) == pytest.approx((x, y - drop), abs=0.01)


def test_a_band_has_a_gap_where_it_is_undefined():
    shown = Canvas(100, 100)
    shown.band([0, 1, 2, 3, 4], [0, 1, np.nan, 3, 4], 9, "blue", label="Band")
    assert [(mark.x.tolist(), mark.y.tolist(), mark.label) for mark in shown.marks] == [
        ([0, 1, 1, 0], [0, 1, 9, 9], "Band"),
        ([3, 4, 4, 3], [3, 4, 9, 9], ""),
    ]


def test_a_notebook_can_show_a_figure_without_pyplot(club):
    assert club.plot("degree")._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda report: report.plot("degre"), "Did you mean.*degree"),
        (lambda report: report.plot("degree", model="ergm"), "not 'ergm'"),
        (lambda report: report.main_figure("degree,cors"), "no statistic 'cors'"),
        (lambda report: report.main_figure(models="ergm"), "not 'ergm'"),
        (lambda report: report.main_figure(width="wide"), "'column', 'page'"),
    ],
)
def test_a_wrong_request_names_its_cause(club, ask, cause):
    with pytest.raises(InputError, match=cause):
        ask(club)


@pytest.mark.parametrize("shape", ["curve", "categories"])
@pytest.mark.parametrize(("end", "held"), [(9, True), (5e6, False)])
def test_a_wild_plain_simulation_does_not_flatten_the_figure(make, shape, end, held):
    raw = RawRange(lower=[0, 0], upper=[2, end], draws=19)
    curve = make.curve([1, 3], [1, 1], [2, 2], shape=shape, raw=raw)
    ax = Report(make.results(make.model(statistics={"c": curve}))).plot("c")
    assert ((ax.get_ylim() if shape == "curve" else ax.get_xlim())[1] > end) == held


def test_a_column_shows_the_last_model_where_held_out_loss_cannot_rank_it(make):
    models = [make.model(name) for name in "abc"]
    compared = make.compared(models, best="b")
    rows = [*compared.standings[:2], replace(compared.standings[2], log_loss=None)]
    results = make.results(*models, comparison=replace(compared, standings=rows))
    assert drawn_models(results, 2) == ["a", "c"]
