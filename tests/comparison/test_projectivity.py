import networkx as nx
import numpy as np
import pytest

import gofreport
from gofreport.comparison.projectivity import predicted_range


def projected(network, models):
    options = {"statistics": "none", "cv": "none", "jobs": 1, "compare": "projectivity"}
    (table,) = gofreport.check(network, models, 19, **options).results.comparison.tables
    return table


def outcomes(table):
    return {(row[0].text, row[1].text): row[-1].text or row[-1].reason for row in table.rows}


def test_a_true_model_predicts_the_whole_and_a_wrong_one_does_not():
    graph = nx.planted_partition_graph(4, 40, 0.3, 0.01, seed=0)
    table = projected(graph, ["er", "sbm:by=block", "logit:match=block", "beta", "sbm:k=4"])
    by_node = "It has a parameter for each node, so a half says nothing of the others."
    assert outcomes(table) == {
        ("er", "Edges"): "in range",
        ("er", "Triangles"): "too few",
        ("sbm:by=block", "Edges"): "in range",
        ("sbm:by=block", "Triangles"): "in range",
        ("logit:match=block", "Edges"): "in range",
        ("logit:match=block", "Triangles"): "in range",
        ("beta", None): by_node,
        ("sbm:k=4", None): by_node,
    }
    assert table.caption.startswith("Fitted to half of the nodes, er predicts too few triangles. ")
    edges, triangles = ([cell.value for cell in row[2:4]] for row in table.rows[:2])
    density = nx.density(graph)
    assert edges == pytest.approx([len(graph.edges)] * 2, rel=0.05)
    assert triangles[0] == sum(nx.triangles(graph).values()) / 3
    assert triangles[1] == pytest.approx(160 * 159 * 158 / 6 * density**3, rel=0.15)


def test_two_sides_are_halved_apart_and_get_four_cycles():
    graph = nx.bipartite.random_graph(60, 8, 0.3, seed=0)
    assert list(outcomes(projected(graph, "er"))) == [("er", "Edges"), ("er", "Four-cycles")]


def test_halves_that_explode_do_not_hide_that_all_of_them_overshoot():
    rng = np.random.default_rng(0)
    counts = rng.poisson(
        np.array([200, 210, 220, 230, 240, 250, 9000, 30_000, 90_000])[:, None], (9, 20)
    )
    middle, lower, upper = predicted_range(counts)
    assert 150 < lower < 200 < middle < 260 < 80_000 < upper
