"""The options of reading reach the command line, the audit and `verify`."""

import html
import re
import shlex
from pathlib import Path

import pytest

import gofreport

MATRIX = "0 1 1 9 0\n1 0 1 0 0\n1 1 0 1 0\n9 0 1 0 1\n0 0 0 1 0\n"
QUICK = {"replicates": 19, "statistics": ["degree"], "cv": "none", "jobs": 1}


@pytest.mark.parametrize(
    ("text", "options", "edges"),
    [
        (f"dl n=5 nm=2\ndata:\n{'0 ' * 25}\n{MATRIX}", {"relation": 2, "missing": [9]}, 5),
        (MATRIX, {"missing": []}, 6),
        ("Wer,Wen\na,b,c\nb,c,d\ne,a\nx\n", {"layout": "adjacency", "lines": "2:4"}, 5),
        ("reader,book\n1,1\n1,2\n2,3\n3,4\n4,5\n", {"bipartite": False}, 4),
    ],
    ids=["relation", "no codes", "adjacency", "one set"],
)
def test_a_report_reads_its_file_again_as_it_did(run, text, options, edges):
    Path("ties.txt").write_text(text)
    report = gofreport.check("ties.txt", "er", **QUICK, **options)
    assert report.results.network.edges == edges
    report.save("report.json")
    assert gofreport.verify("report.json", "ties.txt", jobs=1)
    words = shlex.split(report.results.audit.command)
    shown = run("inspect", *words[2 : words.index("--model")]).stdout
    assert f"Edges            {edges}\n" in shown


def test_a_model_says_what_it_does_with_nodes_that_have_no_value(write):
    nodes = write("id,club\na,chess\nb,NA\nc,chess\nd,drama\ne,drama\n")
    ties = write("a b\nb c\nc d\nd e\na c\n")
    report = gofreport.check(ties, "logit:match=club", nodes=nodes, **QUICK)
    assert "Nodes with no club match no other node: 1." in report.results.models[0].notes


def test_every_assumption_is_in_the_summary_and_above_the_first_verdict(write):
    ties = write("t,i,j\n20,1,2\n40,2,3\n60,3,4\n80,4,1\n100,1,3\n120,5,1\n140,1,2\n(7 rows)\n")
    report = gofreport.check(ties, "er", **QUICK)
    assumptions = report.results.network.assumptions
    assert len(assumptions) == 3
    header = report.render(".html").decode().partition("</header>")[0].partition("<header")[2]
    for text in (" ".join(report.summary().split()), html.unescape(re.sub("<.*?>", "", header))):
        assert all(sentence in text for sentence in (*assumptions, "1 repeat merged."))


WEIGHTED = "source,target,weight\na,b,3\nb,c,2\nc,d,2\nd,a,1\nb,d,4\ne,f,5\nf,a,1\n"


@pytest.mark.parametrize(
    "options",
    [{"min_weight": 2}, {"min_weight": 2, "largest_component": True}, {"missing": [4]}],
    ids=str,
)
def test_a_network_that_was_read_beforehand_gives_the_same_audit(run, options):
    Path("ties.csv").write_text(WEIGHTED)
    network = gofreport.read_network("ties.csv", **options)
    report = gofreport.check(network, "er", **QUICK)
    assert report.to_dict() == gofreport.check("ties.csv", "er", **QUICK, **options).to_dict()
    report.save("report.json")
    for source in ("ties.csv", network):
        assert gofreport.verify("report.json", source, jobs=1).outcome == "reproduced"


def test_two_readings_that_no_one_command_repeats_give_none(run):
    Path("ties.csv").write_text(WEIGHTED)
    edges = gofreport.read_network("ties.csv")
    both_ways = gofreport.check(edges, "er", **QUICK, directed=True).results
    assert both_ways.network.edges == 2 * gofreport.read_network("ties.csv", None, True).edge_count
    assert both_ways.audit.command is None
    largest = gofreport.check(edges, "er", **QUICK, largest_component=True).results
    assert "ties.csv --largest-component" in largest.audit.command
