"""Our own chain for ERGMs, against the law that enumerating every network gives."""

from itertools import product
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import chisquare

import gofreport
from gofreport.core.network import Network
from gofreport.models.foreign.ergm_chain import CERTAIN, ErgmChain
from gofreport.models.foreign.ergm_direct import DirectChain


def geometric(counts):
    return np.exp(0.5) * (1 - (1 - np.exp(-0.5)) ** counts)


def total(cells):
    return cells.reshape(len(cells), -1).sum(axis=1)


# Each takes a stack of adjacency matrices.
STATISTICS = {
    "undirected": {
        "gwesp.fixed.0.5": lambda y: total(y * geometric(y @ y)) / 2,
        "gwdeg.fixed.0.5": lambda y: total(geometric(y.sum(axis=1))),
        "nsp1": lambda y: total(np.triu((1 - y) * (y @ y == 1), 1)),
    },
    "directed": {
        "gwesp.OTP.fixed.0.5": lambda y: total(y * geometric(y @ y)),
        "ctriple": lambda y: np.einsum("nij,njk,nki->n", y, y, y) / 3,
        "mutual": lambda y: np.einsum("nij,nji->n", y, y) / 2,
        "idegree1": lambda y: total(y.sum(axis=1) == 1),
    },
    "bipartite": {
        "gwb1dsp.fixed.0.5": lambda y: total(np.triu(geometric(y @ y)[:, :3, :3], 1)),
        "b2degree2": lambda y: total(y.sum(axis=1)[:, 3:] == 2),
    },
}


def enumerated(kind, rng, constraint=None, count=None):
    """A model with a random weight for each statistic and pair, and its statistics by state."""
    size = {"undirected": 5, "directed": 4, "bipartite": 6}[kind]
    allowed = {
        "undirected": lambda i, j: i < j,
        "directed": lambda i, j: i != j,
        "bipartite": lambda i, j: i < 3 <= j,
    }[kind]
    pairs = np.array([pair for pair in product(range(size), repeat=2) if allowed(*pair)])
    bits = 1 << np.arange(len(pairs))
    states = (np.arange(2 * bits[-1])[:, None] & bits > 0).astype(int)
    matrices = np.zeros((len(states), size, size), int)
    matrices[:, *pairs.T] = states
    if kind != "directed":
        matrices[:, *pairs.T[::-1]] = states
    named = dict(list(STATISTICS[kind].items())[:count])
    table = np.column_stack([states, *(each(matrices) for each in named.values())])
    is_allowed = {
        None: np.ones(len(states), bool),
        "edges": states.sum(axis=1) == 4,
        "bd": matrices.sum(axis=2).max(axis=1) <= 2,
    }[constraint]
    seen = rng.choice(np.flatnonzero(is_allowed)[1:])
    model = SimpleNamespace(
        network=Network.build(
            list("abcdef"[:size]),
            *pairs[states[seen] > 0].T,
            directed=kind == "directed",
            is_row=[i < 3 for i in range(size)] if kind == "bipartite" else None,
        ),
        changes=np.column_stack([pairs, table[seen | bits] - table[seen & ~bits]]),
        statistics=["pair"] * len(pairs) + list(named),
        weights=np.append(rng.normal(-0.5, 0.5, len(pairs)), rng.uniform(0.2, 0.7, len(named))),
        observed=table[seen],
        joint_constraints=[constraint] if constraint else [],
        written_constraints="~bd(maxout = 2)",
        series=None,
        method="MLE",
    )
    return model, table, is_allowed


def chain_of(model, held=None):
    dependent = np.array(model.statistics) != "pair"
    return DirectChain.of(model, dependent, np.zeros(len(model.changes)) if held is None else held)


@pytest.mark.parametrize("count", [1, None])
@pytest.mark.parametrize("constraint", [None, "edges", "bd"])
@pytest.mark.parametrize("kind", STATISTICS)
def test_draws_follow_the_enumerated_law(kind, constraint, count):
    rng = np.random.default_rng(0)
    model, table, is_allowed = enumerated(kind, rng, constraint, count)
    pairs, held = len(model.changes), np.zeros(len(model.changes))
    if count:
        held[0] = CERTAIN if model.observed[0] else -CERTAIN
        is_allowed &= table[:, 0] == model.observed[0]
    _, drawn = chain_of(model, held).walk([200] * 5000, 100, rng)
    states = (drawn[:, :pairs] @ (1 << np.arange(pairs))).astype(int)
    assert np.allclose(drawn, table[states])
    assert is_allowed[states].all()
    law = softmax(np.where(is_allowed, table @ model.weights, -np.inf))
    # Neighbours in the order of each statistic are pooled, into cells of about equal chance.
    for key in [*table[:, pairs:].T, table[:, :pairs].sum(axis=1), law]:
        order = np.argsort(key, kind="stable")
        cells = (10 * (law[order].cumsum() - law[order] / 2)).astype(int).clip(0, 9)
        expected = np.bincount(cells, law[order]) * len(states)
        found = np.bincount(cells, np.bincount(states, minlength=len(law))[order])
        assert chisquare(found[expected > 0], expected[expected > 0]).pvalue > 1e-4


@pytest.mark.parametrize(
    "change",
    [
        {"statistics": ["pair"] * 10 + ["gwesp.fixed.0.5", "gwdeg.fixed.0.5", "threetrail"]},
        {"statistics": ["pair"] * 10 + ["gwesp.fixed.0.5", "gwdeg.fixed.0.6", "nsp1"]},
        {"weights": np.append(np.zeros(12), -np.inf)},
        {"joint_constraints": ["degrees"]},
        {"joint_constraints": ["bd"], "written_constraints": "~bd(maxout = 4, attribs = a)"},
        {"joint_constraints": ["bd"], "written_constraints": "~bd(maxout = 0)"},
        {"method": "Bayes"},
    ],
)
def test_any_doubt_leaves_the_chain_to_the_tool(change):
    model, _, _ = enumerated("undirected", np.random.default_rng(0))
    assert chain_of(model)
    assert chain_of(SimpleNamespace(**vars(model) | change)) is None


@pytest.mark.parametrize(
    ("bounds", "written", "is_direct"),
    [
        ({"maxout": 4}, "bd(maxout=4)", True),
        ({"maxout": np.full(16, 4), "minout": 1}, "bd(minout=1, maxout=…)", False),
        ({"attribs": np.eye(2)[np.arange(16) % 2], "maxout": 4}, "bd(maxout=4, attribs=…)", False),
    ],
)
def test_bounds_that_ergmx_got_as_arrays_are_left_to_it(bounds, written, is_direct):
    ergmx = pytest.importorskip("ergmx")
    graph, bound = nx.connected_watts_strogatz_graph(16, 2, 0.3, seed=0), ergmx.constraints.Bd
    fit = ergmx.ergm(graph, "edges", constraints=bound(**bounds), estimate="CD", seed=0)
    (model,) = gofreport.check(model=fit, replicates=19, statistics="edges", jobs=1).results.models
    assert any("own chain" in note for note in model.notes) == is_direct
    assert model.formula.endswith(written)


@pytest.mark.parametrize("relaxation", [300, 2000, 6000])
def test_tuning_leaves_the_slowest_term_nearly_independent(relaxation):
    def walk(strides, _, rng):
        kept, terms = np.exp(-strides[0] / np.array([100, relaxation])), [np.zeros(2)]
        for noise in rng.normal(size=(len(strides), 2)):
            terms.append(kept * terms[-1] + np.sqrt(1 - kept**2) * noise)
        return [np.zeros((0, 2))] * len(strides), np.array(terms[1:])

    network = Network.build(list("ab"), [0], [1], directed=False)
    chain = ErgmChain(network, np.arange(2), walk, 1, np.eye(2), {}, False)
    assert 2.5 < chain.tuned_to(walk, np.random.default_rng(0)).interval / relaxation < 7
