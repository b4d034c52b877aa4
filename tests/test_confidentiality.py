"""A report says that it holds no node names. These tests look for them in all that it writes."""

import base64
import re
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gofreport
from gofreport.models.foreign.ergm_terms import Term
from gofreport.statistics.mixing import shown_levels

PEOPLE = [f"Zq{chr(97 + i % 26)}{chr(97 + i // 26)} Xylander" for i in range(40)]
TEAMS = ["red"] * 17 + ["blue"] * 17 + ["Vquad"] * 4 + ["Vpair"] * 2
QUICK = {"replicates": 19, "jobs": 1, "calibration_test": False, "spectral_fit": False}


def office(header="name", known=PEOPLE, written=str):
    """Numbered nodes, four of whom supervise the rest."""
    supervisors = [written(known[node % 4]) for node in range(40)]
    table = pd.DataFrame({"id": range(40), header: known, "supervisor": supervisors, "team": TEAMS})
    return gofreport.as_network(nx.gnp_random_graph(40, 0.2, seed=1), nodes=table)


def mixing_levels(network, **options):
    model = gofreport.check(network, "er", cv="none", **QUICK, **options).results.models[0]
    found = [each for each in model.statistics.values() if each.attribute]
    return {each.attribute: {level for pair in each.levels for level in pair} for each in found}


def test_no_output_holds_a_name_or_a_rare_level(tmp_path):
    report = gofreport.check(office(), ["sbm:by=supervisor", "logit:factor=supervisor"], **QUICK)
    page = report.render(".html")
    pictures = map(base64.b64decode, re.findall(rb'svg\+xml;base64,([^"]*)', page))
    exported = [
        path.read_bytes() for path in report.export(tmp_path, ["csv", "tex"], everything=True)
    ]
    everything = b"".join([page, *pictures, *exported, report.summary().encode()])
    assert b"red with blue" in everything or b"blue with red" in everything
    assert not re.search(b"Xylander|Vquad|Vpair", everything)


@pytest.mark.parametrize(
    ("header", "known", "written"),
    [
        ("name", PEOPLE, str),
        ("Mitarbeiter", PEOPLE, str.upper),
        ("who", PEOPLE, lambda name: ", ".join(name.split()[::-1])),
        ("staff", [str(48_213 + 7 * i) for i in range(40)], str),
        ("name", PEOPLE, "Dr. {} (retired)".format),
        ("name", PEOPLE, lambda name: name.split()[0]),
        ("name", PEOPLE, lambda name: name.replace("a", "á")),
        ("name", PEOPLE, lambda name: f"{name[::2].replace(' ', '')}@staff.example"),
    ],
)
def test_any_column_that_tells_nodes_apart_holds_names(header, known, written):
    assert mixing_levels(office(header, known, written)) == {"team": {"red", "blue", "(other)"}}


@pytest.mark.parametrize("header", ["supervisor", "Betreuer"])
def test_a_name_is_known_with_a_title_and_from_two_columns(header):
    given, family = ([f"{stem}{chr(97 + i)}" for i in range(20)] for stem in ("Zq", "Xy"))
    whole = [f"{one} {other}" for one, other in zip(given, family, strict=True)]
    for columns in ({"a": given, "b": family}, {"a": whole}):
        table = pd.DataFrame(
            {"id": range(20), header: [f"Prof. {x}" for x in whole[:2]] * 10, **columns}
        )
        assert not mixing_levels(gofreport.as_network(nx.cycle_graph(20), nodes=table))


@pytest.mark.parametrize("header", ["last_name", "Surname", "last"])
def test_shared_surnames_are_hidden_but_a_word_of_a_title_is_a_level(header):
    shelves = ["liberal", "conservative"] * 10
    titles = [f"The {shelf} mind, part {at}" for at, shelf in enumerate(shelves)]
    columns = {"title": titles, "shelf": shelves, header: ["Zqa", "Zqb"] * 10}
    network = gofreport.as_network(
        nx.cycle_graph(20), nodes=pd.DataFrame({"id": range(20), **columns})
    )
    assert mixing_levels(network) == {"shelf": {"liberal", "conservative"}}


def test_a_few_other_nodes_join_the_smallest_level():
    graph = nx.gnp_random_graph(40, 0.2, seed=1)
    nx.set_node_attributes(
        graph, dict(enumerate(["red"] * 20 + ["blue"] * 18 + ["Vpair", ""])), "team"
    )
    model = gofreport.check(graph, "er", **QUICK).results.models[0]
    mixing, rest = model.statistics["mixing:team"], range(20, 40)
    assert dict(zip(map(tuple, mixing.levels), mixing.observed, strict=True)) == {
        ("blue or other", "blue or other"): graph.subgraph(rest).size(),
        ("blue or other", "red"): nx.cut_size(graph, rest),
        ("red", "red"): graph.subgraph(range(20)).size(),
    }
    groups = [group for group in model.prediction.calibration.groups if group.attribute]
    assert {level for group in groups for level in group.levels} == {"red", "blue or other"}


@pytest.mark.parametrize("seed", range(40))
def test_no_cell_counts_the_edges_of_a_few_nodes(seed):
    rng = np.random.default_rng(seed)
    rows, named = int(rng.integers(5, 25)), bool(rng.integers(2))
    graph = nx.complete_bipartite_graph(rows, 30 - rows) if seed % 2 else nx.path_graph(30)
    teams = rng.choice(["", *"abcde"], 30, p=rng.dirichlet(np.ones(6))).tolist()
    nx.set_node_attributes(graph, dict(enumerate(teams)), "team")
    network = gofreport.as_network(graph)
    labels, levels = shown_levels(network, "team", named)
    assert min(Counter(zip(network.sides, levels, strict=True)).values()) >= (2 if named else 5)
    for team, level in zip(network.attributes["team"], levels, strict=True):
        assert labels[level] == team or "other" in labels[level]


def test_naming_an_attribute_shows_its_small_levels_but_never_names():
    assert mixing_levels(office(), statistics="mixing:team,mixing:supervisor") == {
        "team": set(TEAMS),
        "supervisor": {f"group {number}" for number in (1, 2, 3, 4)},
    }
    fitted = gofreport.check(office(), "logit:factor=team", statistics="none", **QUICK)
    assert "nodefactor.team.Vquad" in fitted.results.models[0].coefficients


def test_the_recorded_statistics_show_no_more_when_asked_for_again():
    first = gofreport.check(office(), "er", statistics="default,edges", cv="none", **QUICK)
    recorded = first.results.audit.settings.statistics
    assert mixing_levels(office(), statistics=recorded) == {"team": {"red", "blue", "(other)"}}


def test_numbered_groups_are_not_taken_for_numbered_nodes():
    graph = nx.gnp_random_graph(40, 0.2, seed=1)
    nx.set_node_attributes(graph, dict(enumerate(np.arange(40) % 3 + 7)), "grade")
    assert mixing_levels(graph) == {"grade": {"7", "8", "9"}}


@pytest.mark.parametrize(
    ("call", "label", "shown"),
    [
        ('nodefactor("supervisor")', f"nodefactor.supervisor.{PEOPLE[1]}", False),
        ('nodemix("supervisor")', f"mix.supervisor.{PEOPLE[0]}.{PEOPLE[1]}", False),
        ("nodefactor(variable)", f"nodefactor.boss.{PEOPLE[1].upper()}", False),
        (f'nodecov(~supervisor == "{PEOPLE[0]}")', "nodecov.led", False),
        ('nodematch("supervisor")', "nodematch.supervisor", True),
        ('nodefactor("team")', "nodefactor.team.Vpair", True),
        ("gwesp(0.25, fixed = TRUE)", "gwesp.fixed.0.25", True),
    ],
)
def test_an_ergms_coefficients_name_nobody(call, label, shown):
    assert Term(call, (label,), True).printable_labels(office()) == [label if shown else None]
