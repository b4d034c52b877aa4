"""Draws that keep the mutual pairs, against exact enumeration."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import chisquare

from gofreport.models import pair_hash
from gofreport.models.dyad_draws import keeping_dyads
from tests.graphs import build, random_network

CASES = {
    "three-cycle": ("ab bc ca", "", None),
    "tournament": ("ab bc cd da ac bd", "", None),
    "a mutual pair that can move": ("ab ba cd de ec", "", None),
    "hub": ("ab ba ac da ce eb", "", None),
    "two mutual pairs": ("ab ba ac ca bd de", "", None),
    "missing": ("ab ba cd de ec bd", "db ae ea", None),
    "blocks": ("ad da be ec cd", "", np.array([0, 0, 0, 1, 1])),
}


@pytest.fixture(params=["bits", "hashed"])
def table(request, monkeypatch):
    if request.param == "hashed":
        monkeypatch.setattr(pair_hash, "BIT_MATRIX_NODES", 0)


def kept(links, seen, blocks, degrees):
    members = np.eye(blocks.max() + 1)[blocks]
    parts = [members.T @ links @ members, members.T @ (links * links.T) @ members, links * ~seen.T]
    return np.concatenate([*map(np.ravel, parts), *[links.sum(0), links.sum(1)] * degrees]).tolist()


def fibre(network, blocks, degrees):
    seen = network.observed_mask()
    wanted = kept(network.adjacency().toarray(), seen, blocks, degrees)
    subsets = combinations(np.flatnonzero(seen), network.edge_count)
    ends = np.array(np.divmod(list(subsets), network.size))
    if degrees:
        ends = ends[:, (ends[0] == np.sort(network.edges[0])).all(axis=1)]
    for tails, heads in zip(*ends, strict=True):
        links = np.zeros(seen.shape)
        links[tails, heads] = 1
        if kept(links, seen, blocks, degrees) == wanted:
            yield network.with_edges(tails, heads).fingerprint


def assert_uniform(network, blocks, degrees):
    blocks = np.zeros(network.size, int) if blocks is None else blocks
    graphs, rng = list(fibre(network, blocks, degrees)), np.random.default_rng(0)
    draws, drawing = max(1000, 8 * len(graphs)), keeping_dyads(network, blocks, degrees)
    seen = Counter(drawing.start(rng)[0](rng).fingerprint for _ in range(draws))
    assert len(graphs) > 1
    assert set(seen) <= set(graphs)
    assert chisquare([seen[each] for each in graphs]).pvalue > 1e-3


@pytest.mark.parametrize("case", CASES)
def test_degree_keeping_draws_are_uniform(case, table):
    edges, missing, blocks = CASES[case]
    assert_uniform(build(edges, missing=missing, directed=True), blocks, True)


@pytest.mark.parametrize("blocks", [None, np.array([0, 0, 1, 1])])
@pytest.mark.parametrize("missing", ["", "db"])
def test_count_keeping_draws_are_uniform(blocks, missing, table):
    assert_uniform(build("ac ca cb bd", missing=missing, directed=True), blocks, False)


@pytest.mark.parametrize("degrees", [False, True])
def test_larger_draws_keep_their_statistics_and_forget_the_rest(degrees, table):
    network, blocks = random_network("directed", 90, 0.08, missing=0.03), np.arange(90) % 3
    arcs = np.array(network.edges)
    network = network.with_edges(*np.unique(np.hstack([arcs, arcs[::-1, ::2]]), axis=1))
    rng, seen = np.random.default_rng(0), network.observed_mask()
    drawn = keeping_dyads(network, blocks, degrees).start(rng)[0](rng)
    before, after = network.adjacency().toarray(), drawn.adjacency().toarray()
    assert kept(after, seen, blocks, degrees) == kept(before, seen, blocks, degrees)
    assert network.has_edges(*drawn.edges).mean() < 0.3
    assert ((before * before.T).sum(axis=0) != (after * after.T).sum(axis=0)).mean() > 0.3
