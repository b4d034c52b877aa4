"""What a report says of a collection."""

import networkx as nx
import pytest

import gofreport
from gofreport.report.blocks import Chart, Folded, Table, unwrapped
from gofreport.report.sections.parts import parts


def cycles(count, model, *more):
    graphs = [*(nx.cycle_graph(10 + place % 5) for place in range(count)), *more]
    statistics = ["edges", "degree", "triangles", "components"]
    return gofreport.check(gofreport.Collection(graphs), model, 39, statistics=statistics, jobs=1)


def test_the_printed_section_is_as_long_for_many_networks_as_for_few():
    def printed(count):
        blocks = [x for x in parts(cycles(count, "er").results).blocks if not isinstance(x, Folded)]
        rows = [len(each.rows) for each in unwrapped(blocks) if isinstance(each, Table)]
        return rows, [len(each.panels) for each in blocks if isinstance(each, Chart)]

    assert printed(10) == printed(60) == ([6], [2])


def test_sentences_say_what_was_pooled_and_what_was_left_out():
    report = cycles(10, "er", nx.empty_graph(1))
    summary, methods = " ".join(report.summary().split()), report.methods()
    assert summary.startswith(
        "11 undirected networks of 1 to 14 nodes: in all 121 nodes, 120 edges"
    )
    assert "120 nodes have degree 2, in all;" in summary
    assert "Network “11” was left out. It has no observed pair." in summary
    assert "Counts were summed over the networks" in methods
    assert "We left out 1 network" in methods
    assert "Which networks are odd" in report.render(".html").decode()


def test_scaled_curves_are_told_as_shares():
    report = cycles(20, [nx.empty_graph(10 + place % 5) for place in range(20)])
    summary = " ".join(report.summary().split())
    assert "1 edge per node observed, on average" in summary
    assert (
        "100% of nodes have degree 2, on average" in summary
        or ". 0% of nodes have degree 0, on average" in summary
    )
    assert "nodes are isolated" not in summary
    assert "39 permutations" in report.methods()


@pytest.mark.parametrize("model", ["er", "logit"])
def test_saved_results_open_whole(tmp_path, model):
    report = cycles(4, model)
    report.save(tmp_path / "report.json")
    assert gofreport.load_report(tmp_path / "report.json").results == report.results
