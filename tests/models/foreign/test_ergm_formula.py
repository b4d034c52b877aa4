"""An ERGM as its author wrote it, and its own terms against its replicates."""

import csv
from pathlib import Path

import networkx as nx
import pytest

import gofreport
from gofreport.models.foreign.ergm_formula import formula, printable

PEOPLE = gofreport.Network.build(
    ["ana", "bo", "cy", "di", "ed", "flo"],
    [0, 1],
    [1, 2],
    attributes={"team": ["red", "red", "red", "blue", "blue", "lone"]},
)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('nodematch("team", levels = c("red", "blue"))', None),
        ("gwesp(0.25, fixed = TRUE)", None),
        ("degree(c(1, 3))", None),
        ("edgecov(M[, 1:6])", None),
        ('nodefactor("team", levels = "lone")', 'nodefactor("team", levels = "…")'),
        ("sender(nodes = c('ana', 'bo'))", "sender(nodes = c('…', '…'))"),
        ("nodecov(~c(31, 45, 22, 60, 18, 27))", "nodecov(~c(…))"),
        ("~fixedas(present = cbind(c(1, 2), c(2, 3)))", "~fixedas(present = cbind(c(…), c(…)))"),
        ('edgecov(readRDS("/home/ana/kin.rds"))', 'edgecov(readRDS("kin.rds"))'),
    ],
)
def test_a_formula_is_verbatim_but_for_data_and_names(written, shown):
    assert printable(PEOPLE, written) == (shown or written)


def test_offsets_follow_as_in_the_call():
    written = formula(PEOPLE, ["offset(edges)", "offset(mutual)"], {}, [-2, float("-inf")])
    assert written == "offset(edges) + offset(mutual), offset.coef = c(-2, -Inf)"


@pytest.fixture(scope="module")
def checked(rscript, tmp_path_factory):
    folder = rscript(tmp_path_factory.mktemp("formulas"), Path(__file__).with_name("formulas.R"))
    models = {name: f"ergm:{folder / name}.rds" for name in ("bounded", "independent")}
    report = gofreport.check(None, models, 100, statistics="in_degree", cv=None, jobs=1)
    return folder, {model.name: model for model in report.results.models}


@pytest.mark.tools
def test_decays_offsets_and_constraints_are_shown(checked):
    bounded = checked[1]["bounded"]
    assert bounded.formula == (
        "offset(edges) + mutual + gwesp(0.25, fixed = TRUE), constraints = ~bd(maxout = 6), "
        "offset.coef = -1.5"
    )
    assert bounded.description.startswith("ERGM with offset(edges), mutual, gwesp,")
    assert "constraints" not in checked[1]["independent"].formula


@pytest.mark.tools
@pytest.mark.parametrize("name", ["bounded", "independent"])
def test_own_terms_agree_with_gof(checked, name):
    with (checked[0] / f"{name}.csv").open() as file:
        theirs = {row[""]: row for row in csv.DictReader(file) if "offset" not in row[""]}
    ours = checked[1][name].own_terms
    assert list(ours) == list(theirs)
    for label, term in ours.items():
        assert term.observed == pytest.approx(float(theirs[label]["obs"]), rel=1e-5)
        assert term.mean == pytest.approx(float(theirs[label]["mean"]), abs=term.deviation / 2)
        assert term.lower < term.observed < term.upper


def test_an_ergmx_formula_is_shown_and_no_term_of_one_node():
    ergmx = pytest.importorskip("ergmx")
    written = "sociality + offset(nodematch('club'))"
    fit = ergmx.ergm(nx.karate_club_graph(), written, offset_coef=[1.0])
    model = gofreport.check(None, fit, 19, statistics="degree", cv=None, jobs=1).results.models[0]
    assert model.formula == f"{written}, offset.coef = 1"
    assert not model.own_terms
