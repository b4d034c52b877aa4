"""The worked examples of docs/methods.md."""

import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import gofreport
from gofreport.simulation.envelope import rank_curves

PAGE = (Path(__file__).parents[2] / "docs" / "methods.md").read_text("utf-8")


def test_the_table_of_ranks():
    rows = re.findall(r"^\| \w+ \| (\d, \d, \d) \|.*\| ([\d.]+) \|$", PAGE, re.MULTILINE)
    curves = np.array([values.split(",") for values, _ in rows], float)
    assert (rank_curves(curves, True).places / 5).tolist() == [float(p) for _, p in rows]


@pytest.mark.parametrize(("triangles", "gross"), [(31, False), (32, True)])
def test_where_gross_begins(triangles, gross):
    curves = np.array([triangles, *range(10, 21)], float)[:, None]
    assert bool(rank_curves(curves, True).excess[0]) == gross


def test_two_triangles_given_the_degrees():
    graph = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    report = gofreport.check(graph, "beta", statistics="triangles", cv=None, jobs=1)
    assert report["beta"].statistics["triangles"].mean[0] == pytest.approx(2 / 7, abs=0.09)


def test_four_units_given_the_total():
    def on_one_pair(graph):
        return int(any(weight >= 4 for *_, weight in graph.edges(data="weight")))

    counts = np.array([[0, 4, 0], [4, 0, 0], [0, 0, 0]])
    report = gofreport.check(counts, "er:weights=poisson", statistics=on_one_pair, cv=None, jobs=1)
    (share,) = report["er:weights=poisson"].statistics["on_one_pair"].mean
    assert share == pytest.approx(1 / 27, abs=0.025)
