"""What page one shows, and how long a report may be."""

import html
import io
import re
from functools import partial

import networkx as nx
import numpy as np
import pytest
from msgspec.structs import replace
from pypdf import PdfReader

import gofreport
from gofreport import results as r
from gofreport.report import Report
from gofreport.report.blocks import HALF, THIRD, Chart, Panel
from gofreport.report.findings import grid
from gofreport.report.output import layout
from gofreport.report.sections.first_page import first_pages
from gofreport.report.sections.structure import structure
from gofreport.report.tables import table, within

QUICK = {"replicates": 39, "calibration_test": False, "jobs": 1}
MOST_PAGES = {1: 5, 4: 9}


def firm(seed=0):
    """Directed and weighted, with many attributes that all matter."""
    rng, graph = np.random.default_rng(seed), nx.DiGraph()
    units = ["Research and development", "Sales", "Human resources", "Operations"]
    levels = {"unit": units, "office": "NSEW", "rank": "ab", "school": "xyz", "age": range(25, 65)}
    graph.add_nodes_from(
        (i, {key: own[rng.integers(len(own))] for key, own in levels.items()}) for i in range(45)
    )
    for (i, one), (j, other) in ((a, b) for a in graph.nodes.data() for b in graph.nodes.data()):
        alike = sum(one[key] == other[key] for key in levels)
        if i != j and rng.random() < 0.01 * 2.5**alike * (1 + 3 * graph.has_edge(j, i)):
            graph.add_edge(i, j, weight=int(1 + rng.poisson(alike**2)))
    return graph


def overgrown(make, count):
    """More of everything than a run is likely to give, on the shorter paper."""
    cells = [f"A level with a long name {at} → Another level {at}" for at in range(25)]
    mixing = make.curve([30] * 25, [1] * 25, [9] * 25, x=cells, topic="mixing", shape="categories")
    terms = [f"nodemix.department.level{at}" for at in range(80)]
    term = r.OwnTerm(observed=9, mean=5, deviation=1, lower=3, upper=7, p_value=0.01, draws=99)
    advice = r.suggestions.Suggestion(mechanism="closure", gain=9, p_value=0.001, try_="a + " * 30)
    fields = {
        "formula": " + ".join(f'nodematch("attribute {at}")' for at in range(14)),
        "statistics": {
            f"mixing:{at}": replace(mixing, title=f"Mixing by attribute {at}") for at in range(60)
        },
        "coefficients": dict.fromkeys(terms, -1.234),
        "standard_errors": dict.fromkeys(terms, 0.0123),
        "own_terms": dict.fromkeys(terms, term),
        "diagnoses": [r.Diagnosis(kind="drift", message="The chain is drifting. " * 12)] * 3,
        "suggestions": [advice] * 4,
        "prediction": make.prediction(),
    }
    models = (
        make.model(f"logit:match=department+office,nodes={at}", **fields) for at in range(count)
    )
    return Report(make.results(*models)).titled("A long title " * 6, ["An author"] * 4, "Letter")


def assert_within_limits(report):
    pages = [page.extract_text() for page in PdfReader(io.BytesIO(report.render(".pdf"))).pages]
    assert len(pages) <= MOST_PAGES[len(report.results.models)]
    assert "Each verdict is one joint test" in pages[0]
    assert pages[1].startswith("Models")
    assert "verify" in "".join(pages[2:])
    assert not re.search(
        r"±\s*\n|\n\s*±|…", "".join(page.partition("\n")[2] for page in pages[1:-1])
    )


@pytest.mark.parametrize("count", MOST_PAGES)
def test_an_overgrown_report_keeps_to_its_pages(make, pango, monkeypatch, count):
    # Only the last step of shortening could overrun. The next test takes the steps in turn.
    shortest = partial(layout.for_print, step=len(layout.MOST_ROWS) - 1)
    monkeypatch.setattr(layout, "for_print", lambda blocks, step: shortest(blocks))
    assert_within_limits(overgrown(make, count))


@pytest.mark.parametrize(
    ("network", "models"),
    [
        (firm, ["er", "beta", "sbm:by=unit", "logit:match=unit+office,absdiff=age,mutual=yes"]),
        (lambda: gofreport.Waves(map(firm, range(3))), "memory:er"),
        (lambda: gofreport.Collection(map(firm, range(3)), weighted=True), "er:weights=poisson"),
    ],
    ids=["four models", "waves", "weighted collection"],
)
def test_directed_networks_with_many_attributes_keep_to_their_pages(pango, network, models):
    assert_within_limits(gofreport.check(network(), models, **QUICK))


def test_page_one_draws_what_rejected_the_model_and_nothing_else(make):
    tall = {"x": list("abcdefghijklmnopqrst"), "topic": "mixing", "shape": "categories"}
    statistics = {
        "triangles": make.triangles(p_value=0.2),  # far off, but it rejects nothing
        "degree_tail": make.degree_tail([1, 1, 0, 0, 0], p_value=0.06),
        "mixing:k": make.curve([12] * 20, [8] * 20, [11] * 20, title="Mixing", **tall),
    }
    (verdict,) = next(first_pages(make.results(make.model(statistics=statistics)))).verdicts
    assert [panel.title for panel in verdict.panels] == ["Mixing · clearly off"]
    assert [point.finding.lead.name for point in verdict.card.points] == ["mixing:k"]


def test_page_one_tells_a_finding_by_the_statistic_that_it_draws(make):
    clustering = make.single("Clustering", "closure", 0.3, 0.1, 0.25, counts=False)
    statistics = {"triangles": make.triangles(p_value=0.13), "clustering": clustering}
    (verdict,) = next(first_pages(make.results(make.model(statistics=statistics)))).verdicts
    assert verdict.panels[0].title == "Clustering · clearly off"
    assert verdict.card.points[0].finding.headline() == "Clustering is clearly off."


@pytest.mark.parametrize("p", [0.05, 0.13])
def test_a_misfit_that_would_not_reject_the_model_says_so(make, p):
    statistics = {"triangles": make.triangles(p_value=p), "degree_tail": make.degree_tail()}
    results = make.results(make.model(statistics=statistics))
    caption = grid.in_words(grid.by_statistic(results)["triangles"]["er"])
    for text in caption, " ".join(Report(results).summary().split()):
        assert ("would not reject the model (adjusted p = 0.13)" in text) == (p > 0.05)


@pytest.mark.parametrize("plain", [None, 0.01, 0.5])
@pytest.mark.parametrize("estimated", [None, 0.01, 0.5])
def test_page_one_gives_calibration_one_sentence(make, plain, estimated):
    group = r.GroupCalibration(
        grouping="block pair",
        kind="block",
        group="a",
        pairs=90,
        forecast=0.1,
        frequency=0.5,
        lower=0,
        upper=0.2,
    )
    calibration = make.calibration(p_value=plain, model_p_value=estimated, groups=[group])
    model = make.model(prediction=make.prediction(calibration=calibration))
    said = next(first_pages(make.results(model))).verdicts[0].card.prediction
    assert ". " not in said
    assert ("off in 1 of 1 group" in said) == (0.01 not in (plain, estimated))


def test_page_one_names_the_best_predictor_of_ties_and_of_weights():
    models = {"a": "er:weights=poisson", "b": "er:weights=negbin", "c": "beta"}
    report = gofreport.check(nx.karate_club_graph(), models, statistics="edges", **QUICK)
    assert re.match("On the ties, .* On the counts, ", next(first_pages(report.results)).lead)


def test_a_statistic_that_rejects_from_the_edge_of_its_envelope_is_drawn(make):
    statistics = {"a": make.triangles(15, p_value=0.9), "b": make.triangles(23, p_value=0.02)}
    model = make.model(statistics=statistics)
    assert [check.name for check in grid.deciding(model, 0.05)] == ["b"]
    assert grid.misfits(make.results(model)) == ["b"]


def test_misfits_come_first_and_repeats_and_constants_get_no_printed_figure(make):
    counts = {"shape": "distribution", "p_value": 0.9}
    statistics = {
        "degree": make.curve([2, 2], [2, 2], [2, 2], topic="degrees", varies=False, **counts),
        "geodesics": make.curve([2, 2], [1, 1], [3, 3], topic="distances", **counts),
        "clustering": make.single("Clustering", "closure", 0.3, 0.05, 0.1, counts=False),
        "triangles": make.triangles(),
    }
    blocks = structure(make.results(make.model(statistics=statistics))).blocks
    printed = layout.for_print(blocks, 0)
    rows = [block for block in printed if isinstance(block, list)]
    assert [chart.name for row in rows for chart in row] == ["triangles", "geodesics"]
    (listed,) = (block for block in printed if isinstance(block, r.Table))
    assert len(listed.rows) == len(statistics)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            {"statistics": ["triangles", "degree_tail"]},
            "2 statistics chosen in place of the default",
        ),
        ({"statistics": ["default", "motifs"]}, "added to the default set (motifs)"),
        ({"alpha": 0.001}, "level 0.1% (default 5%)"),
        ({"reference": "fitted"}, "“fitted” reference"),
        ({"seed": 7}, "seed 7 (default 0)"),
        ({"replicates": 19}, "19 replicates (default 999)"),
        ({"statistics": ["default"], "drawing": True, "folds": 3}, None),
    ],
)
def test_page_one_names_a_setting_that_bears_on_the_verdict(make, settings, words):
    audit = r.Audit(versions={}, settings=r.Settings(**settings))
    report = Report(make.results(make.failed("a"), make.model(), audit=audit))
    assert ("Changed from" in report.summary()) == bool(words)
    page = report.render(".html")
    changed = re.findall('<p class="changed">(.*)</p>', page.decode().partition("</section>")[0])
    assert [words in html.unescape(each) for each in changed] == [True] * bool(words)


def test_page_one_names_claims_and_cuts_of_the_network():
    model = gofreport.supplied(lambda rng: nx.gnm_random_graph(34, 72, rng), fitted="triangles")
    report = gofreport.check(
        nx.karate_club_graph(), {"mine": model}, statistics="edges,triangles", min_weight=2, **QUICK
    )
    first = report.render(".html").decode().partition("</section>")[0]
    assert "mine declared fitted to triangles" in first
    assert "ties only of weight 2 or more" in first


def test_coefficients_stand_side_by_side_under_their_formulas(make):
    one = make.model("a", formula='~ edges + offset(x), bd("<4")', coefficients={"edges": -2.04})
    other = make.model("b", coefficients={"x": 1, "edges": -3.04}, standard_errors={"edges": 0.25})
    page = Report(make.results(one, other)).render(".html").decode()
    text = html.unescape(re.sub(r"(<[^>]*>|\s)+", " ", page.partition('<section id="models"')[2]))
    assert one.formula in text
    assert "Term a b edges −2.04 −3.04 ± 0.25 x 1 " in text


@pytest.mark.parametrize(
    ("widths", "rows"),
    [([THIRD] * 4, [2, 2]), ([THIRD] * 7, [3, 2, 2]), ([HALF, HALF, *[THIRD] * 3], [2, 3])],
)
def test_figures_wrap_evenly(widths, rows):
    charts = [Chart("", "", "", [Panel(print, "", width=each)], None) for each in widths]
    placed = layout.for_print(charts, 0)
    assert sorted(map(len, placed)) == sorted(rows)
    assert all(460 < sum(chart.panels[0].width for chart in row) < 470 for row in placed)


def test_a_wide_table_is_parted_and_loses_no_cell():
    wide = table("t", "T", list("abcdefghijkl"), [["row", *range(10**9, 10**9 + 11)]])
    parts = within(wide, 80)
    assert len(parts) == 3
    assert [cell for part in parts for cell in part.rows[0][1:]] == wide.rows[0][1:]
    assert {part.rows[0][0].text for part in parts} == {"row"}


def test_replicates_that_keep_the_degrees_are_not_called_plain_simulations():
    asked = "degree,triangles,strength"
    report = gofreport.check(nx.karate_club_graph(), "beta:weights=hurdle", 19, 0, asked, cv="none")
    curves = report.results.models[0].statistics
    assert all(each.given_fit for each in curves.values())
    degree = curves["degree"]
    assert degree.lower == degree.upper and degree.raw.lower != degree.raw.upper


def test_the_methods_give_the_formula(make):
    formula = "edges, constraints = ~bd(maxout = 4)"
    assert f"“er” ({formula})" in Report(make.results(make.model(formula=formula))).methods()
