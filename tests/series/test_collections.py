"""A collection through the one pipeline, against answers worked out member by member."""

from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import gofreport
from gofreport import Collection, InputError
from gofreport.core.joined import join
from gofreport.core.pairs import GroupRule, PairSet
from tests.waves import random_graphs
from validation.many_networks import World

QUICK = {"jobs": 1, "progress": False}
KINDS = "undirected", "directed", "bipartite"


def members(seed, count=8, kind="undirected", missing=0.0, homophily=0.0):
    rng, world = np.random.default_rng(seed), World(kind, 0.3, 0, 0, homophily, missing)
    return [world.member(rng) for _ in range(count)]


def checked(networks, model, replicates=19, reading=None, **options):
    report = gofreport.check(
        Collection(networks, **reading or {}), model, replicates, **QUICK | options
    )
    return report.results.models[0]


def like(graph, density, rng):
    return nx.gnp_random_graph(len(graph), density, int(rng.integers(2**31)))


@pytest.mark.parametrize("kind", KINDS)
def test_the_joined_network_is_its_parts_and_nothing_between_them(kind):
    parts, rng = members(1, kind=kind, missing=0.1), np.random.default_rng(1)
    whole = join(Collection(parts))
    groups = rng.integers(3, size=whole.size)
    hidden = whole.hide(PairSet(rule=GroupRule(groups, groups, np.eye(3, dtype=bool))))
    mask, matrix = np.zeros((2, whole.size, whole.size), bool)
    for part, nodes in zip(parts, whole.numbers, strict=True):
        mask[np.ix_(nodes, nodes)] = part.observed_mask()
        matrix[np.ix_(nodes, nodes)] = part.adjacency().toarray()
    mask &= groups[:, None] != groups
    assert np.array_equal(hidden.observed_mask(), mask)
    assert np.array_equal(hidden.adjacency().toarray(), matrix & mask)
    assert hidden.pair_count == len(hidden.pairs()[0]) == mask.sum() / (2 - whole.directed)
    by_group = np.eye(3)[groups]
    assert np.array_equal(hidden.observed_counts(groups, groups), by_group.T @ mask @ by_group)
    assert np.array_equal(hidden.of_parts(hidden.parts).edges, hidden.edges)


def test_pooled_curves_are_sums_and_means_of_the_members():
    parts = members(2)
    graphs, result = [each.to_networkx() for each in parts], checked(parts, "er")
    found = {name: dict(zip(x.x, x.observed, strict=True)) for name, x in result.statistics.items()}
    degrees = Counter(degree for graph in graphs for _, degree in graph.degree)
    distances = Counter(
        nx.shortest_path_length(graph, *ends) if nx.has_path(graph, *ends) else "unreachable"
        for graph in graphs
        for ends in combinations(graph, 2)
    )
    mixing = Counter(
        " – ".join(sorted(graph.nodes[end]["level"] for end in edge))
        for graph in graphs
        for edge in graph.edges
    )
    for name, counts in {"degree": degrees, "geodesics": distances, "mixing:level": mixing}.items():
        assert +Counter(found[name]) == counts
    clustering = np.average(list(map(nx.transitivity, graphs)), weights=list(map(len, graphs)))
    assert found["clustering"][0] == pytest.approx(clustering)
    for part in result.by_network:
        graph = graphs[int(part.label) - 1]
        assert part.observed["triangles"] == sum(nx.triangles(graph).values()) / 3
        assert part.nodes == len(graph)


@pytest.mark.parametrize("seed", range(2))
def test_the_member_with_groups_is_named_first(seed):
    parts = [each.to_networkx() for each in members(seed, 10)]
    parts[4] = nx.Graph(nx.planted_partition_graph(2, 14, 0.8, 0.03, seed).edges)
    report = gofreport.check(Collection(parts), "er", 99, cv=None, **QUICK)
    result = report.results.models[0]
    assert result.verdict == "rejected"
    assert [part.label for part in result.by_network if part.adjusted_p_value <= 0.05] == ["5"]
    assert result.by_network[0].label == "5"
    assert "Network “5” stands out" in report.summary()
    residuals = report.to_frame("residuals").set_index(["statistic", "label"])["residual"]
    assert residuals["triangles"].idxmax() == "5"
    assert [each.mechanism for each in result.suggestions[:1]] == ["groups"]


def test_a_gross_pooled_misfit_rejects_with_the_fewest_replicates():
    trees = [nx.random_labeled_tree(15, seed=seed) for seed in range(40)]
    assert checked(trees, "er", 19, cv=None).p_value == 0.05


@pytest.mark.parametrize("model", ["er", "beta", "sbm:k=3", "logit"])
def test_members_that_cannot_vary_or_be_fitted_do_not_sink_the_check(model):
    odd = [nx.empty_graph(1), nx.path_graph(2), nx.empty_graph(5), nx.complete_graph(5)]
    result = checked([*members(3, 3), *odd], model)
    reasons = {part.label: part.reason for part in result.by_network if part.reason}
    assert reasons.keys() == ({"4", "5"} if model == "sbm:k=3" else {"4"})
    assert result.p_value is not None
    assert np.isfinite(result.prediction.log_loss)
    assert result.prediction.pairs == join(Collection([*members(3, 3), *odd])).pair_count


def test_members_that_cannot_vary_leave_the_others_p_values_alone():
    parts = [each.to_networkx() for each in members(4, 4)]
    plain, padded = (
        {
            x.label: x.p_value
            for x in checked(some, "er", cv=None, statistics="triangles").by_network
        }
        for some in (parts, [*parts, nx.empty_graph(6), nx.complete_graph(6)])
    )
    assert padded == plain | {"5": 1, "6": 1}


@pytest.mark.parametrize("kind", KINDS)
def test_shared_coefficients_and_errors_equal_statsmodels(kind):
    api = pytest.importorskip("statsmodels.api")
    parts, rows = members(5, kind=kind, missing=0.05, homophily=1), []
    for part in parts:
        tails, heads = part.pairs()
        level, age = (np.array(part.attributes[name], float) for name in ("level", "age"))
        columns = level[tails] == level[heads], abs(age[tails] - age[heads])
        rows.append([part.has_edges(tails, heads), np.ones(len(tails)), *columns])
    outcomes, *design = np.hstack(rows)
    theirs = api.Logit(outcomes, np.transpose(design)).fit(disp=0)
    ours = checked(parts, "logit:match=level,absdiff=age", statistics="none", cv=None)
    assert list(ours.coefficients.values()) == pytest.approx(theirs.params, abs=1e-5)
    assert list(ours.standard_errors.values()) == pytest.approx(theirs.bse, rel=1e-4)
    assert ours.criteria.aic == pytest.approx(theirs.aic)


def test_models_are_compared_and_terms_suggested_over_all_members():
    parts = members(6, 12, homophily=1.5)
    models = ["er", "logit:match=level", "average"]
    options = {"reference": "fitted", "name_nodes": True, "calibration_test": False}
    report = gofreport.check(Collection(parts), models, 19, **options | QUICK)
    plain = report.results.models[0]
    assert report.results.comparison.best == "logit:match=level"
    assert (plain.suggestions[0].covariate, plain.suggestions[0].extends) == ("level", False)
    densities = np.array([[each.edge_count, each.pair_count - each.edge_count] for each in parts])
    value = (densities * np.log(densities / densities.sum(axis=1, keepdims=True))).sum()
    assert plain.criteria.log_likelihood == pytest.approx(value)
    assert plain.criteria.parameters == len(parts)
    scored = report.predictions("er").groupby("network")["label"].sum()
    assert dict(scored) == {str(at + 1): each.edge_count for at, each in enumerate(parts)}


def test_results_do_not_depend_on_the_workers():
    distributed = pytest.importorskip("distributed")
    collection, models = Collection(members(7, 13)), ["er", "logit:match=level"]
    with distributed.LocalCluster(1, processes=False, dashboard_address=None) as cluster:
        ways = {"jobs": 1}, {"jobs": 2}, {"scheduler": cluster.scheduler_address}
        first, *others = (
            gofreport.check(
                collection, models, 19, folds=2, calibration_test=False, **way
            ).to_dict()
            for way in ways
        )
    assert others == [first, first]


class Density:
    def fit(self, network, rng):
        chances = np.full(
            (network.size,) * 2, (network.edge_count + 0.5) / (network.pair_count + 1)
        )
        return gofreport.Fit.independent(
            "a density", network, gofreport.EdgeOdds.of_matrix(chances)
        )


def own_models(graphs, density, rng):
    def whole(rng):
        return [like(graph, density, rng) for graph in graphs]

    return {
        "a collection": whole,
        "a member": lambda graph, rng: like(graph, density, rng),
        "by replicate": [whole(rng) for _ in range(19)],
        "by member": [[like(graph, density, rng) for _ in range(19)] for graph in graphs],
    }


@pytest.mark.parametrize("form", ["a collection", "a member", "by replicate", "by member"])
def test_each_form_of_the_users_model_is_set_against_its_own_member(form):
    rng = np.random.default_rng(8)
    graphs = [like(range(size), 0.3, rng) for size in (8, 14, 20)]
    result = checked(graphs, own_models(graphs, 0.9, rng)[form], statistics=["edges", "triangles"])
    expected = {part.nodes: part.expected["edges"] / 0.9 for part in result.by_network}
    assert expected == pytest.approx({8: 28, 14: 91, 20: 190}, rel=0.07)
    assert result.verdict == "rejected"


def test_a_model_that_reads_its_member_is_fitted_to_each_replicate():
    parts = members(9, 3)
    function = checked(parts, lambda graph, rng: like(graph, nx.density(graph), rng))
    model = checked(parts, Density())
    assert function.reference == model.reference == "refit"
    assert model.prediction.held_out


def test_replicates_that_follow_each_members_edges_are_adjusted_for_them():
    rng, graphs = np.random.default_rng(10), [each.to_networkx() for each in members(10, 15)]
    drawn = [[like(graph, nx.density(graph), rng) for graph in graphs] for _ in range(39)]
    result = checked(graphs, drawn, 39, statistics=["edges", "triangles"])
    assert "each network's own number of edges" in result.reference_reason
    assert all("edges" not in part.residuals for part in result.by_network)


def test_a_generated_set_is_compared_by_scaled_means(tmp_path):
    rng = np.random.default_rng(11)
    real = [nx.cycle_graph(int(size)) for size in rng.integers(10, 20, 15)]
    generated = [nx.wheel_graph(int(size)) for size in rng.integers(10, 20, 25)]
    for place, graph in enumerate(generated):
        nx.write_edgelist(graph, tmp_path / f"{place}.txt", data=False)
    for model in generated, Collection(generated), f"replicates:{tmp_path}":
        result = checked(real, model, 99)
        assert (result.reference, result.p_value) == ("permutation", 0.01)
        edges = result.statistics["edges"]
        assert edges.observed == [1]
        assert edges.mean[0] == pytest.approx(
            np.mean([2 - 2 / len(x) for x in generated]), abs=0.06
        )
        assert result.statistics["degree"].observed[2] == 1


def test_sizes_alone_do_not_reject_a_generator_where_they_overlap():
    real = [nx.cycle_graph(size) for size in [10] * 24 + [20] * 12]
    generated = [nx.cycle_graph(size) for size in [10] * 12 + [20] * 24]
    assert checked(real, generated, 99).p_value == 1
    apart = checked(real, [nx.cycle_graph(40)] * 20, 99)
    assert any("and the generated ones 40" in each.message for each in apart.diagnoses)


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        (np.full((5, 5), 0.5), {}, "a model of one network"),
        ("er", {"compare": "all"}, "held-out log loss, AIC and BIC"),
        ("er", {"cv": "loo"}, "Leave-one-out"),
        ("sbm:by=colour", {}, "In network '1'"),
        ([nx.DiGraph([(0, 1)])] * 3, {}, "Generated network 1"),
        (gofreport.supplied(lambda rng: None, refit=len), {}, "give a `Model`"),
    ],
)
def test_what_does_not_apply_says_why(model, options, words):
    with pytest.raises(InputError, match=words):
        checked(members(12, 3), model, **options)


def test_weights_are_kept():
    rng, graphs = np.random.default_rng(13), [each.to_networkx() for each in members(13, 4)]
    for graph in graphs:
        nx.set_edge_attributes(graph, {e: 1 + int(rng.poisson(2)) for e in graph.edges}, "weight")
    total = sum(graph.size("weight") for graph in graphs)
    result = checked(
        graphs, "er:weights=hurdle", reading={"weighted": True}, calibration_test=False
    )
    assert result.statistics["total_weight"].observed == [total]
    assert result.statistics["weights"].pooled == "sum"


def test_a_level_that_few_nodes_have_is_not_shown_for_being_in_many_waves():
    waves = [nx.gnm_random_graph(20, 40, seed) for seed in range(7)]
    for wave in waves:
        levels = ["rare"] + ["one"] * 9 + ["other"] * 10
        nx.set_node_attributes(wave, dict(enumerate(levels)), "kind")
    report = gofreport.check(gofreport.Waves(waves), "er", 19, **QUICK)
    assert "mixing:kind" in report.results.models[0].statistics
    assert "rare" not in str(report.to_dict())


@pytest.mark.parametrize("kind", KINDS)
def test_pairs_are_counted_alike_in_whole_members_and_in_those_that_lack_some(kind):
    rng = np.random.default_rng(0)
    first, *others = map(gofreport.as_network, random_graphs(rng, kind))
    lacking = first.hide(PairSet.of(*np.array(first.edges)[:, :5], first.directed))
    joined = join(Collection([lacking, *others]))
    tails, heads = rng.integers(3, size=joined.size), rng.integers(5, size=joined.size)
    expected = np.eye(3)[tails].T @ joined.observed_mask() @ np.eye(5)[heads]
    assert np.array_equal(joined.observed_counts(tails, heads), expected)


def test_members_that_vary_are_not_said_to_be_constant():
    pairs = [nx.path_graph(2) if i % 3 else nx.empty_graph(2) for i in range(12)]
    options = {"statistics": "degree", "cv": None, "jobs": 1}
    model = gofreport.check(gofreport.Collection(pairs), "logit", 39, **options)["logit"]
    assert not model.statistics["degree"].varies
    assert model.p_value < 1 and not model.diagnoses
