"""Suggestions as users get them."""

import json

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit

import gofreport
from validation.suggestions import PLANTED, drawn

QUICK = {"replicates": 39, "cv": None, "spectral_fit": False, "jobs": 1}


def checked(network, model, **options):
    return gofreport.check(network, model, **QUICK | options).results.models[0]


def named(model):
    return [(each.mechanism, each.covariate) for each in model.suggestions]


def school(seed, team=0.0, age=0.0, directed=False, size=90):
    """With attributes that have these effects, and one that has none."""
    rng = np.random.default_rng(seed)
    values = {name: rng.choice(["red", "green", "blue"], size) for name in ("team", "floor")}
    values["age"] = rng.normal(size=size).round(2)
    log_odds = team * (values["team"][:, None] == values["team"]) - 2.8
    chances = expit(log_odds - age * (abs(values["age"][:, None] - values["age"]) - 0.6))
    links = rng.random((size, size)) < chances
    graph = nx.DiGraph(links) if directed else nx.Graph(np.triu(links))
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    for name, each in values.items():
        nx.set_node_attributes(graph, dict(enumerate(each.tolist())), name)
    return graph


def test_what_was_planted_comes_first_and_what_to_type_runs():
    right = rejected = 0
    for number, name in enumerate(PLANTED):
        world = drawn(np.random.default_rng(number), 1, [name])
        model = checked(world.network, world.spec)
        rejected += model.verdict == "rejected"
        right += model.verdict == "rejected" and named(model)[:1] == [PLANTED[name]]
        for each in model.suggestions:
            assert each.gain > 0 < each.p_value <= 0.05
            if each.language == "spec":
                assert checked(world.network, each.try_, statistics="none").criteria
    assert right >= 0.8 * rejected >= 5


def test_a_true_model_is_seldom_told_anything():
    worlds = [drawn(np.random.default_rng(number), 0) for number in range(10)]
    assert sum(bool(checked(each.network, each.spec).suggestions) for each in worlds) <= 2


def test_each_spec_keeps_the_model_and_the_suggestions_before_it():
    graph = school(0, team=1.8, age=1, directed=True)
    graph.add_edges_from([(head, tail) for tail, head in graph.edges][::4])
    found = checked(graph, "logit:match=floor").suggestions
    assert set(found[2].try_.removeprefix("logit:").split(",")) == {
        "match=floor+team", "absdiff=age", "mutual=yes"
    }  # fmt: skip
    specs = ["logit:match=floor", *(each.try_ for each in found[:3])]
    fits = [checked(graph, spec, statistics="none").criteria.aic for spec in specs]
    assert fits == sorted(fits, reverse=True)


def test_groups_with_uneven_degrees_between_two_sides_are_not_taken_for_closure():
    for seed in range(3):
        rng = np.random.default_rng(seed)
        alike = np.arange(48)[:, None] % 3 == np.arange(72) % 3
        effects = rng.normal(0, 0.7, (48, 1)) + rng.normal(0, 0.7, 72)
        rows, columns = np.nonzero(rng.random(alike.shape) < expit(2.3 * alike - 3.2 + effects))
        network = gofreport.Network.build(
            list(map(str, range(120))), rows, 48 + columns, is_row=np.arange(120) < 48
        )
        report = gofreport.check(network, "er", **QUICK)
        assert set(named(report.results.models[0])) == {("groups", None), ("degrees", None)}
        assert "about 3 on each side" in " ".join(str(report).split())


def test_a_copy_of_an_attribute_adds_nothing_to_it():
    graph = school(1, team=1.8)
    nx.set_node_attributes(graph, {i: x.upper() for i, x in graph.nodes("team")}, "shirt")
    assert len({"team", "shirt"} & {name for _, name in named(checked(graph, "er"))}) == 1


@pytest.mark.parametrize("spec", ["sbm", "dcsbm", "latent", "graphon", "bagging:er"])
def test_an_attribute_shows_for_a_model_that_estimates_its_own_structure(spec):
    graph = school(2, age=1.2)
    first = checked(graph, spec).suggestions[0]
    assert (first.covariate, first.extends) == ("age", spec == "bagging:er")
    assert checked(graph, first.try_, statistics="none").criteria


def test_a_matrix_a_sampler_and_a_list_are_told_what_they_lack():
    graph = school(3, team=1.2, age=1.2)
    age = np.array([x for _, x in graph.nodes("age")])
    chances = expit(-1.5 - 1.2 * abs(age[:, None] - age))

    def sampler(rng):
        return nx.Graph(np.triu(rng.random(chances.shape) < chances, 1))

    draws = [sampler(np.random.default_rng(seed)) for seed in range(39)]
    for model in (chances, sampler, draws):
        assert named(checked(graph, model))[0] == ("attribute", "team")


def test_a_generator_is_told_only_of_what_it_lacks():
    def generator(closure):
        def sample(rng):
            return nx.powerlaw_cluster_graph(120, 3, closure, seed=int(rng.integers(2**31)))

        return gofreport.supplied(sample, labelled=False)

    graphs = [nx.powerlaw_cluster_graph(120, 3, 0.8, seed=seed) for seed in range(4)]
    assert named(checked(graphs[0], generator(0)))[0] == ("closure", None)
    assert sum(bool(checked(graph, generator(0.8)).suggestions) for graph in graphs) <= 1
    assert named(checked(school(4, team=1.8), generator(0)))[0] == ("attribute", "team")


def test_reciprocity_does_not_read_as_avoided_closure():
    graph = nx.gnp_random_graph(80, 0.15, seed=0).to_directed()
    report = gofreport.check(graph, "er", **QUICK)
    assert named(report.results.models[0]) == [("reciprocity", None)]
    text = " ".join(report.summary().split())
    assert "Try: er:mutual=yes" in text
    assert "Returned ties join fewer pairs of nodes" in text
    assert "avoid" not in text


def test_the_pupils_are_told_reciprocity_and_then_closure(networks):
    model = checked(networks / "s50-network3.dat", "er")
    assert named(model)[:2] == [("reciprocity", None), ("closure", None)]


def test_no_level_and_no_node_is_named():
    graph = nx.relabel_nodes(school(5, team=2), lambda node: f"Person {node}")
    bosses = {"red": "Person 1", "green": "Person 2", "blue": "Person 3"}
    nx.set_node_attributes(graph, {i: bosses[x] for i, x in graph.nodes("team")}, "team")
    report = gofreport.check(graph, "er", **QUICK)
    saved = report.render(".json")
    assert json.loads(saved)["models"][0]["suggestions"][0]["try"] == "logit:match=team"
    assert b"Person" not in saved


def test_page_one_the_summary_and_the_table_give_what_to_type():
    report = gofreport.check(school(6, team=2), "er", **QUICK | {"statistics": ["mixing:team"]})
    assert "Add same team (gain " in report.summary()
    summary, _, rest = report.render(".html").decode().partition("</section>")
    assert "<code>logit:match=team</code>" in summary
    assert "What to add" in rest


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("family", "nodes"), [("sbm", ""), ("dcsbm", ",nodes=yes")])
def test_given_blocks_are_kept_whole_as_a_term_of_logit(family, nodes, directed):
    graph = school(7, age=1.2, directed=directed, size=50)
    blocks = checked(graph, f"{family}:by=floor")
    first = blocks.suggestions[0]
    assert (first.try_, first.extends) == (f"logit:absdiff=age,mix=floor{nodes}", True)
    same = checked(graph, f"logit:mix=floor{nodes}", statistics="none").criteria
    assert same.aic == pytest.approx(blocks.criteria.aic, abs=0.01)


@pytest.mark.parametrize("option", ["cov", "absdiff"])
def test_a_skewed_number_that_acts_through_its_logarithm_is_suggested_so(option):
    right = 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        logs = rng.normal(0, 1.2, 100)
        ends = logs[:, None], logs
        log_odds = (
            0.6 * np.add(*ends) - 3 if option == "cov" else -1.2 * abs(np.subtract(*ends)) - 1.3
        )
        graph = nx.Graph(np.triu(rng.random((100, 100)) < expit(log_odds), 1))
        nx.set_node_attributes(graph, dict(enumerate(np.exp(logs + 3).tolist())), "wealth")
        report = gofreport.check(graph, "er", **QUICK)
        spec = report.results.models[0].suggestions[0].try_
        right += spec == f"logit:{option}=log(wealth)" and "log wealth" in report.summary()
    assert right >= 4
    assert (
        checked(graph, spec, statistics="none").criteria.aic < report.results.models[0].criteria.aic
    )


def test_a_graphon_is_told_groups_only_where_its_test_lacks_them():
    graph = nx.Graph(nx.relaxed_caveman_graph(30, 5, 0.1, seed=0).edges)
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    own, plain = (checked(graph, "graphon", reference=how) for how in ("auto", "fitted"))
    assert own.verdict == plain.verdict == "rejected"
    assert own.suggestions and ("groups", None) not in named(own)
    assert [each.extends for each in plain.suggestions if each.groups] == [False]


def test_returned_ties_do_not_hide_uneven_degrees():
    worlds = [drawn(np.random.default_rng(i), 2, ["reciprocity", "node effects"]) for i in range(6)]
    found = [named(checked(world.network, world.spec)) for world in worlds]
    assert sum(("degrees", None) in each for each in found) >= 5


def test_closure_and_uneven_degrees_do_not_hide_each_other():
    planted = ["closure by gwesp", "node effects"]
    worlds = [drawn(np.random.default_rng(i), 2, planted) for i in range(6)]
    found = [set(named(checked(world.network, world.spec))) for world in worlds]
    assert sum({("degrees", None), ("closure", None)} <= each for each in found) >= 4


def one_end(seed, form, kind):
    """Only the ends that the form reads depend on their attribute."""
    rng = np.random.default_rng(seed)
    is_number = form.endswith("cov")
    values = rng.normal(size=140) if is_number else rng.choice(["a", "b", "c"], 140)
    effects = 0.7 * values if is_number else 1.3 * (values == "b")
    links = rng.random((140, 140)) < expit((effects[:, None] if form[0] == "o" else effects) - 3)
    np.fill_diagonal(links, False)
    if kind == "bipartite":
        links[70:], links[:, :70] = False, False
    graph = nx.DiGraph(links) if kind == "directed" else nx.Graph(links)
    nx.set_node_attributes(graph, dict(enumerate(values.tolist())), "x")
    if kind == "bipartite":
        nx.set_node_attributes(graph, {i: int(i >= 70) for i in graph}, "bipartite")
    return graph


@pytest.mark.parametrize("kind", ["directed", "bipartite"])
@pytest.mark.parametrize("form", ["ocov", "icov", "ofactor", "ifactor"])
def test_an_attribute_that_acts_on_one_end_is_suggested_for_that_end(form, kind):
    ends = ("sender", "receiver") if kind == "directed" else ("row node", "column node")
    right = 0
    for seed in range(3):
        graph = one_end(seed, form, kind)
        report = gofreport.check(graph, "er", **QUICK, statistics=["edges"])
        told = [each.try_ for each in report.results.models[0].suggestions]
        right += told == [f"logit:{form}=x"] and f"the {ends[form[0] == 'i']}" in report.summary()
    assert right >= 2


def test_terms_for_each_end_take_the_place_of_one_for_both():
    assert checked(one_end(0, "ocov", "directed"), "logit:cov=x").suggestions[0].try_ == (
        "logit:ocov=x,icov=x"
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_sampled_pairs_give_no_group_a_negative_rate(networks):
    blogs = gofreport.read_network(networks / "polblogs.gml", directed=False)
    report = gofreport.check(blogs, "er", 19, statistics="shared_partners", cv="none", jobs=1)
    assert "groups" in [each.mechanism for each in report.results.models[0].suggestions]
