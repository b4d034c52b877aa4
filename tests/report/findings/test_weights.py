"""Sentences and figures about weights, held against the network itself."""

import re

import networkx as nx
import numpy as np
import pytest

import gofreport
from gofreport.report.findings.evidence import evidence
from gofreport.report.findings.misfits import envelope_checks
from gofreport.report.findings.weights import in_class, pattern_of_weights
from tests.graphs import random_network
from tests.statistics.test_weighted import DRAWS, weigh

QUICK = {"cv": "none", "spectral_fit": False, "jobs": 1}


def members(words, values):
    """Those of `values` that the words describe."""
    ends = [
        float(x.replace(",", "").replace("−", "-")) for x in re.findall(r"−?\d[\d,.e-]*", words)
    ]
    if "no tie" in words or "negative" in words:
        return values == 0 if "no tie" in words else values < 0
    if "between" in words:
        return (ends[0] < values) & (values < ends[1])
    low, high = -np.inf if "less" in words else ends[0], np.inf if "more" in words else ends[-1]
    above, below = (
        values > low if "over" in words else values >= low,
        values < high if "under" in words else values <= high,
    )
    return above & below


@pytest.mark.parametrize("law", [*DRAWS, "rounded"])
def test_each_class_holds_what_its_words_say(law):
    ties = random_network("directed", 25, 0.4)
    rounded = np.resize([0.25, 0.5, 1, 2, 5, -0.5, -1, -2], ties.edge_count)  # ends of classes
    network = weigh(ties, law) if law in DRAWS else ties.with_edges(*ties.edges, rounded)
    report = gofreport.check(network, lambda rng: weigh(ties, "millions", rng), 19, **QUICK)
    (model,) = report.results.models
    found = {"weights": network.weights_of(*network.pairs()), "in_strength": network.in_strengths}
    for name, values in found.items():
        result = model.statistics[name]
        counts = [members(in_class(result, at), values).sum() for at in range(len(result.x))]
        assert counts == result.observed
        dots = [line for line in report.plot(name).lines if line.get_label() == "Observed"]
        assert (dots[0].get_ydata() ** 2).sum() == pytest.approx(
            np.count_nonzero(values) if name == "weights" else len(values)
        )
    for check in envelope_checks(model, 0.05):
        assert not (
            check.result.weighted and re.search(r"\bedges?\b|total (in|out)-d", evidence(check))
        )


def test_poisson_counts_lack_the_zeros_and_the_heavy_ties_of_a_novel():
    report = gofreport.check(nx.les_miserables_graph(), ["er:weights=poisson", "er"], 19, **QUICK)
    checks = {each.name: each for each in envelope_checks(report.results.models[0], 0.05)}
    told = "The network has more pairs with no tie and more very heavy ties than the model gives"
    assert pattern_of_weights(checks["weights"]) == told
    assert evidence(checks["weights"]).startswith("97 pairs have a weight of 1;")
    assert "a weighted undirected network" in report.methods()
    assert "For er, we used only whether pairs have a tie" in report.methods()
