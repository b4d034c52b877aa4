import networkx as nx
import numpy as np
import pytest

import gofreport
from tests.waves import KINDS, random_graphs
from validation.waves import Row, draw


def suggested(graphs, model):
    report = gofreport.check(gofreport.Waves(graphs), model, 39, jobs=1, cv="none")
    return [(each.mechanism, each.try_) for each in report.results.models[0].suggestions]


@pytest.mark.parametrize(
    ("kind", "spec"), [*zip(KINDS, ["beta", "er:mutual=yes", "er"], strict=True)]
)
def test_ignored_memory_is_named_and_reads_as_nothing_else(kind, spec):
    graphs = random_graphs(np.random.default_rng(0), kind, count=4, keep=0.9)
    assert suggested(graphs, spec) == [("memory", f"memory:{spec}")]
    assert suggested(graphs, f"memory:{spec}") == []


def test_unrelated_waves_are_given_no_memory():
    assert suggested([nx.gnm_random_graph(50, 150, seed=seed) for seed in range(3)], "er") == []


def test_other_terms_are_tried_given_memory():
    rng = np.random.default_rng(1)
    graphs = random_graphs(rng, absent=0)
    alike = np.array([(a, b) for a in graphs[0] for b in range(a % 3, a, 3)])
    graphs[2].add_edges_from(alike[rng.random(len(alike)) < 0.3].tolist())
    assert suggested(graphs, "er")[:2] == [
        ("memory", "memory:er"),
        ("attribute", "memory:logit:match=group"),
    ]


def test_new_ties_that_close_paths_call_for_a_term_in_formation():
    graphs = draw(Row("", "", closure=True), np.random.default_rng(2))
    mechanism, formula = suggested(graphs, "memory:er")[0]
    assert mechanism == "closure"
    assert formula.startswith("Form(~edges + gw")
    assert formula.endswith(") + Persist(~edges)")


def test_a_sampler_with_too_little_memory_is_told_so():
    graphs = random_graphs(np.random.default_rng(3), absent=0)

    def afresh(previous, rng):
        return nx.gnm_random_graph(len(previous), len(previous.edges), int(rng.integers(2**31)))

    assert suggested(graphs, afresh) == [("memory", "memory:er")]
