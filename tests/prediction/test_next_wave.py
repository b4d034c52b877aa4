from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest

import gofreport
from gofreport import Waves
from tests.waves import KINDS, random_graphs

QUICK = {"statistics": "none", "jobs": 1, "calibration_test": False}


def forecasts(graphs, spec):
    table = gofreport.check(Waves(graphs), spec, 19, **QUICK).predictions(spec)
    pairs = zip(table["source"], table["target"], strict=True)
    return dict(zip(pairs, table["probability"], strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_the_rates_of_the_earlier_waves_forecast_the_last(kind):
    first, second, third = graphs = random_graphs(np.random.default_rng(0), kind)

    def states(before, after):
        nodes = sorted(set(before) & set(after))
        pairs = [(a, b) for a in nodes for b in nodes if a < b or (a > b and kind == "directed")]
        pairs = [(a, b) for a, b in pairs if kind != "bipartite" or (a + b) % 2]
        return np.array([[before.has_edge(*pair), after.has_edge(*pair)] for pair in pairs]).T

    (was, became), (last, outcomes) = states(first, second), states(second, third)
    kept, formed = ((became[x].sum() + 0.5) / (x.sum() + 1) for x in (was, ~was))
    chances = np.where(last, kept, formed)
    results = gofreport.check(Waves(graphs), ["er", "memory:er"], 19, **QUICK).results
    scored = results.models[1].prediction
    assert (scored.source, scored.held_out, scored.pairs) == ("next wave", True, len(last))
    assert scored.brier == pytest.approx(np.mean((chances - outcomes) ** 2))
    assert scored.persistence.brier == pytest.approx(np.mean(last != outcomes))
    assert results.comparison.best == "memory:er"


@pytest.mark.parametrize(
    "spec", ["beta", "logit:match=group", "memory:dcsbm", "memory:logit:match=group,mutual=yes"]
)
def test_nothing_of_the_last_wave_reaches_its_forecast(spec):
    rng = np.random.default_rng(1)
    *earlier, last = random_graphs(rng, "directed")
    alike = [node for node in earlier[-1] if node % 3 == 0]
    earlier[-1].add_edges_from(combinations(alike, 2))
    other = nx.complement(last)
    nx.set_node_attributes(other, {node: "xy"[node % 2] for node in other}, "group")
    other.remove_nodes_from(list(other)[:5])
    own, changed = forecasts([*earlier, last], spec), forecasts([*earlier, other], spec)
    assert len(own) > len(changed) > 500
    assert len(set(changed.values())) > 1
    assert all(own[pair] == chance for pair, chance in changed.items())


def test_a_wave_that_changes_faster_than_the_last_is_miscalibrated_beyond_estimation():
    rng = np.random.default_rng(2)
    graphs = random_graphs(rng, keep=0.9, absent=0)
    fresh = nx.gnm_random_graph(len(graphs[0]), len(graphs[0].edges), seed=0)

    def p_value(last):
        report = gofreport.check(Waves([*graphs[:2], last]), "memory:er", statistics="none", jobs=1)
        return report.results.models[0].prediction.calibration.model_p_value

    assert p_value(fresh) == 0.01 < p_value(graphs[2])


def test_two_waves_are_cross_validated_by_pairs_and_say_so():
    graphs = random_graphs(np.random.default_rng(3), count=2)
    scored = gofreport.check(Waves(graphs), "memory:er", **QUICK).results.models[0].prediction
    assert scored.source == "cross-validation"
    assert scored.brier < scored.persistence.brier
    assert any("No wave was forecast" in note for note in scored.notes)


def test_large_waves_list_every_old_tie_beside_a_sample_of_other_pairs():
    before = nx.gnm_random_graph(2400, 3000, seed=0)
    after = before.copy()
    after.remove_edges_from(list(before.edges)[::3])
    scored = gofreport.check(Waves([before, before, after]), "memory:er", **QUICK).results.models[0]
    assert scored.prediction.sampled
    assert scored.prediction.persistence.brier == pytest.approx(1000 / (2400 * 2399 / 2), rel=0.01)


def test_the_report_says_what_was_forecast_and_what_changed():
    graphs = random_graphs(np.random.default_rng(4))
    kept = sum(len(nx.intersection(*pair).edges) for pair in pairwise(graphs))
    models, few = ["er", "memory:logit"], ["turnover", "closed_paths"]
    report = gofreport.check(Waves(graphs), models, 39, statistics=few, jobs=1)
    said, page = " ".join(str(report).split()), report.render(".html").decode()
    assert f"The turnover of ties is far off. {kept} ties were kept" in said
    assert "losure" not in said
    assert "Last wave persists" in page
    assert "Each counts only the nodes and pairs" in page
    assert "repeating the forecast on" in page
    assert "Persist~edges (to “3”)" in report.results.models[1].coefficients
