"""Fits to waves and to collections, against the answers of tergm, ergm.multi and ergmx."""

from importlib import import_module
from importlib.util import find_spec
from itertools import combinations, compress, product
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import chisquare

import gofreport
from gofreport.core.joined import join
from gofreport.models.foreign import read_ergm, recognise
from tests.waves import random_graphs

pytestmark = pytest.mark.tools
QUICK = {"cv": "none", "jobs": 1}


@pytest.fixture(scope="module")
def saved(rscript, tmp_path_factory):
    return rscript(tmp_path_factory.mktemp("fits"), Path(__file__).with_name("series_fits.R"))


@pytest.fixture(scope="module")
def ergmx(require):
    require(find_spec("ergmx"), "ergmx")
    return import_module("ergmx")


def fitted(foreign, series=None):
    whole = join(series or foreign.network)
    return whole, foreign.fit(whole, np.random.default_rng(0))


def in_order(model):
    return sorted(model.by_network, key=lambda each: int(each.label))


def test_the_counts_of_change_are_tergms(saved):
    (due,) = pd.read_csv(saved / "monks.csv").itertuples()
    names = ["edges", "mutual_dyads", "turnover"]
    results = gofreport.check(
        None, f"ergm:{saved}/mutual.rds", 99, statistics=names, **QUICK
    ).results
    (model,) = results.models
    formed, dissolved, kept = model.statistics["turnover"].observed
    assert (formed + dissolved + kept, kept, formed + dissolved) == (
        due.either,
        due.kept,
        due.changed,
    )
    assert model.statistics["edges"].observed == [due.edges]
    assert model.statistics["mutual_dyads"].observed == [due.mutual]
    assert model.statistics["turnover"].mean == pytest.approx([formed, dissolved, kept], abs=3)
    assert model.description.startswith("temporal ERGM with Form(edges + mutual), Persist(edges)")
    assert model.formula == "Form(~edges + mutual) + Persist(~edges)"
    assert [each.label for each in model.by_network] == ["2", "3"]
    assert {"tergm", "ergm.multi"} < set(results.audit.versions)


def test_independent_transitions_need_no_chain(saved, attached):
    whole, fit = fitted(read_ergm(saved / "memory.rds"))
    assert fit.chain is None and fit.fitted >= {"edges", "turnover"}
    before = whole.of_parts([part.previous for part in whole.parts])
    kept = whole.has_edges(*before.edges).mean()
    assert fit.probabilities(*before.edges) == pytest.approx(kept, abs=1e-4)


def test_a_node_that_was_not_observed_stays_missing(saved, attached):
    whole, fit = fitted(read_ergm(saved / "gappy.rds"))
    assert [part.pair_count for part in whole.parts] == [17 * 16] * 2
    assert fit.sample(np.random.default_rng(0)).pair_count == whole.pair_count


def test_each_households_counts_are_those_of_gofn(saved, attached):
    due = pd.read_csv(saved / "homes.csv")
    names = ["edges", "triangles"]
    (model,) = gofreport.check(
        None, f"ergm:{saved}/homes.rds", 199, statistics=names, **QUICK
    ).results.models
    homes = in_order(model)
    assert [each.observed["edges"] for each in homes] == due.edges.tolist()
    # gofN has no value where a count cannot vary.
    assert [each.observed["triangles"] for each in homes] == due.triangles.fillna(0).tolist()
    assert [each.expected["edges"] for each in homes] == pytest.approx(
        due.fitted, rel=0.15, abs=0.15
    )


def test_coefficients_may_depend_on_size(saved, attached):
    whole, fit = fitted(read_ergm(saved / "sizes.rds"))
    pairs = whole.pairs()
    sizes = np.bincount(whole.layout.part_of)[whole.layout.part_of[pairs[0]]]
    residuals = whole.has_edges(*pairs) - fit.probabilities(*pairs)
    assert [residuals.sum(), residuals @ sizes] == pytest.approx([0, 0], abs=1e-3)


def test_bipartite_members_keep_their_sides(saved):
    foreign = read_ergm(saved / "clubs.rds")
    assert [each.to_numpy().tolist() for each in foreign.network] == [
        [[1, 1, 0], [0, 1, 0]],
        [[0, 1], [1, 0]],
    ]
    whole, fit = fitted(foreign)
    assert fit.probabilities(*whole.pairs()) == pytest.approx(np.full(10, 0.5))


@pytest.mark.parametrize(
    ("name", "message"), [("egmme", 'estimate = "CMLE"'), ("layers", "layers")]
)
def test_other_fits_are_refused(saved, name, message):
    with pytest.raises(gofreport.InputError, match=message):
        read_ergm(saved / f"{name}.rds")


def lasting(seed, count=3):
    """Directed waves, in which a tie lasts with probability 0.7."""
    rng, ties, graphs = np.random.default_rng(seed), np.zeros((14, 14), bool), []
    for _ in range(count):
        ties = (rng.random(ties.shape) < np.where(ties, 0.7, 0.15)) & ~np.eye(14, dtype=bool)
        graphs.append(nx.from_numpy_array(ties, create_using=nx.DiGraph, edge_attr=None))
        nx.set_node_attributes(
            graphs[-1], dict(enumerate(rng.integers(3, size=14).tolist())), "age"
        )
    return graphs


def test_ergmx_tergm_carries_its_waves(ergmx):
    graphs = lasting(0)
    theirs = ergmx.tergm(graphs, "Form(~edges + mutual) + Persist(~edges)", estimate="CMPLE")
    foreign = recognise(theirs)
    assert foreign.network.fingerprint == gofreport.Waves(graphs).fingerprint
    whole, fit = fitted(foreign, gofreport.Waves(graphs))
    draws = fit.chain(5, 1, np.random.default_rng(0))
    before = whole.of_parts([part.previous for part in whole.parts])
    assert [x.has_edges(*before.edges).sum() for x in draws.networks] == draws.terms.drawn[
        :, 2
    ].tolist()
    for other in (graphs[:2], [graphs[1], *graphs[1:]], [*graphs[:2], graphs[0]]):
        with pytest.raises(gofreport.InputError, match=r"fitted to (an)?other"):
            fitted(foreign, gofreport.Waves(other))
    with pytest.raises(gofreport.InputError, match="other data: 3 waves"):
        gofreport.check(graphs[0], theirs)


def test_btergm_is_built_again_on_the_users_waves(ergmx):
    graphs = lasting(1, 4)
    graphs[1].remove_node(3)
    formula = "edges + memory() + timecov() + nodeicov('age')"
    theirs = ergmx.btergm(graphs, formula, R=2, seed=0)
    whole, fit = fitted(recognise(theirs), gofreport.Waves(graphs))
    pairs = whole.pairs()
    chances = fit.probabilities(*pairs)
    value = np.log(np.where(whole.has_edges(*pairs), chances, 1 - chances)).sum()
    assert (len(chances), value) == (theirs.nobs, pytest.approx(theirs.pseudo_loglik))
    with pytest.raises(gofreport.InputError, match="fitted to other waves"):
        fitted(recognise(theirs), gofreport.Waves(graphs[::-1]))

    theirs = ergmx.btergm(graphs, "edges + mutual + memory()", R=2, seed=0)
    (model,) = gofreport.check(
        gofreport.Waves(graphs), theirs, 39, statistics=["turnover"], **QUICK
    ).results.models
    turnover = model.statistics["turnover"]
    assert turnover.mean == pytest.approx(turnover.observed, rel=0.15)
    assert list(model.coefficients) == theirs.names


def test_ergmx_networks_give_gofns_counts(ergmx):
    graphs = {f"class {k}": nx.gnp_random_graph(4 + k % 4, 0.5, k) for k in range(12)}
    theirs = ergmx.ergm(ergmx.Networks(graphs), "N(~edges + triangle)", estimate="MPLE")
    due = ergmx.gofN(theirs, "edges + triangle", nsim=400, seed=0)
    names = ["edges", "triangles"]
    (model,) = gofreport.check(None, theirs, 399, statistics=names, **QUICK).results.models
    found = {each.label: each for each in model.by_network}
    for name, table in zip(names, due, strict=True):
        assert [found[label].observed[name] for label in graphs] == table.observed.tolist()
        errors = np.array([found[label].expected[name] for label in graphs]) - table.fitted
        assert (abs(errors) < 4 * np.sqrt(table.var / 200)).all()


def test_small_members_are_drawn_exactly(ergmx):
    """Beside a larger one. The answer is a sum over the 64 graphs on four nodes."""
    graphs = [
        *(nx.gnp_random_graph(4, (0.3, 0.8)[k % 2], k) for k in range(20)),
        nx.gnp_random_graph(6, 0.5, 0),
    ]
    theirs = ergmx.ergm(ergmx.Networks(graphs), "N(~edges + triangle)", estimate="MPLE")
    _, fit = fitted(recognise(theirs))
    draws = fit.chain(200, 1, np.random.default_rng(0))

    def terms(graph):
        return graph.number_of_edges(), sum(nx.triangles(graph).values()) / 3

    counts = np.array([[terms(x.to_networkx()) for x in each.parts] for each in draws.networks])
    assert counts.sum(axis=1) == pytest.approx(draws.terms.drawn)
    assert np.ptp(counts[:, -1, 0]) > 0
    pairs = list(combinations(range(4), 2))
    every = np.array([terms(nx.Graph(compress(pairs, x))) for x in product((0, 1), repeat=6)])
    due = np.bincount(every[:, 0].astype(int), softmax(every @ theirs.params)) * 4000
    assert chisquare(np.bincount(counts[:, :-1, 0].astype(int).ravel()), due).pvalue > 0.001
    assert list(draws.terms.observed) == ["N(1)~edges", "N(1)~triangle"]


def test_a_fit_of_ergmx_may_share_a_list_with_specs():
    ergmx = pytest.importorskip("ergmx")
    graphs = random_graphs(np.random.default_rng(1), "directed", absent=0)
    fit = ergmx.btergm(graphs, "edges + memory(type='stability')", R=5, seed=1)
    report = gofreport.check(
        gofreport.Waves(graphs), [fit, "memory:er"], 19, statistics=["triangles"], jobs=1
    )
    assert [each.built_in for each in report.results.models] == [False, True]
    assert all(each.p_value for each in report.results.models)
