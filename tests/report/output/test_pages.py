import base64
import io
import shutil
import subprocess

import networkx as nx
import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import gofreport
from gofreport.report import Report
from gofreport.report.output.figures import Figures
from gofreport.report.output.fonts import in_report_font
from gofreport.report.plots.svg import Picture
from gofreport.results import Cell, Table

NAMES = ["cost $$", "_null", "<b> & co", "شبكة", "x" * 120]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def awkward(make):
    models = [make.model(name, prediction=make.prediction()) for name in NAMES]
    cells = [Cell(text="<i>"), *[Cell(value=123456.7, standard_error=89.1)] * 9]
    wide = Table(name="w", title="Wide", caption="", columns=["Heading"] * 10, rows=[cells])
    models.append(make.failed("broken"))
    results = make.results(*models, comparison=make.compared(models, tables=[wide]))
    return Report(results).titled("Títle </title> 題", ["A. <Author>"], "letter")


@pytest.fixture(scope="module")
def real():
    graph = nx.relabel_nodes(nx.karate_club_graph(), "Zebulon{}".format)
    return gofreport.check(graph, "er", replicates=39, jobs=1)


@pytest.fixture(scope="module")
def real_html(real):
    return real.render(".html")


def test_a_default_report_is_small_and_names_no_node(real_html):
    assert len(real_html) < 1_500_000
    pictures = [part.partition(b'"')[0] for part in real_html.split(b"svg+xml;base64,")[1:]]
    assert b"Zebulon" not in b"".join([real_html, *map(base64.b64decode, pictures)])


def test_a_notebook_gets_a_frame_and_no_styles(make):
    shown = Report(make.results(make.failed("a")))._repr_html_()
    assert shown.startswith("<iframe ")
    assert shown.count("<") == 2


@pytest.mark.tools
def test_the_page_works_offline_on_a_phone_and_a_desk(require, awkward, real_html, tmp_path):
    browser_path = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    from playwright.sync_api import sync_playwright

    (tmp_path / "real.html").write_bytes(real_html)
    awkward.save(tmp_path / "awkward.html")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=browser_path, args=QUIET)
        tab, requests, complaints = browser.new_context(offline=True).new_page(), [], []
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))
        for name in ("real.html", "awkward.html"):
            tab.goto((tmp_path / name).as_uri())
            tab.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            for width in (320, 1280):
                tab.set_viewport_size({"width": width, "height": 800})
                assert tab.evaluate("document.documentElement.scrollWidth") <= width
            assert tab.evaluate("[...document.images].every(i => i.naturalWidth && i.alt)")
        assert tab.locator(".card h3").all_inner_texts() == [*NAMES, "broken"]
        assert "<span" not in tab.inner_text("main")
        assert tab.title() == "Títle </title> 題"
    assert len([url for url in requests if not url.startswith("data:")]) == 2
    assert complaints == []


@pytest.mark.tools
def test_the_printed_pages_show_every_panel(require, pango, awkward, tmp_path):
    require(shutil.which("pdftoppm"), "pdftoppm")
    awkward.save(tmp_path / "a.pdf")
    subprocess.run(["pdftoppm", "-r", "72", "a.pdf", "page"], cwd=tmp_path, check=True)
    reader, found = PdfReader(tmp_path / "a.pdf"), 0
    for page, file in zip(reader.pages, sorted(tmp_path.glob("page-*")), strict=True):
        pixels = np.asarray(Image.open(file).convert("L"))
        assert (pixels[:, :54] == 255).all(), "something lies in the left margin"
        assert (pixels[:, -54:] == 255).all(), "something lies in the right margin"
        clip = None
        for operands, operator in page.get_contents().operations:
            if operator == b"re":
                clip = [round(0.75 * value) for value in operands]
            elif operator == b"BDC" and operands[0] == "/Figure":
                x, y, width, height = clip
                panel = pixels[y : y + height, x : x + width]
                assert (panel < 250).mean() > 0.02
                assert panel[-26:].min() < 170, "the labels are missing"
                found += 1
    assert found >= 3 * len(NAMES)

    assert [float(side) for side in reader.pages[0].mediabox[2:]] == [612, 792]
    assert (reader.metadata.title, reader.metadata.author) == ("Títle </title> 題", "A. <Author>")
    assert reader.outline
    assert all(name in reader.pages[0].extract_text() for name in NAMES[:3])


def test_labels_that_need_shaping_are_set_as_whole_words(awkward):
    chart = Figures(awkward.results).charts["triangles"]
    svg, labels = in_report_font(Picture(chart.panels[0]))
    assert [label.text for label in labels] == ["شبكة · far off"]
    assert "شبكة" not in svg
    assert "&lt;b&gt; &amp; co" in svg


def test_six_models_with_a_diagnosis_each_still_fit_page_one(pango):
    graph = nx.karate_club_graph().to_directed()
    models = {f"model {number}": spec for number, spec in enumerate(3 * ["er", "beta"])}
    report = gofreport.check(
        graph,
        models,
        39,
        statistics="mutual_dyads,triangles,geodesics",
        calibration_test=False,
        jobs=1,
    )
    first = PdfReader(io.BytesIO(report.render(".pdf"))).pages[0].extract_text()
    assert first.count("ignores reciprocity") == 6
