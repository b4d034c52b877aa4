"""The statistics of weights, against dense arrays, networkx and graphs solved by hand."""

from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import rel_entr
from scipy.stats import gmean

from gofreport.core.errors import InputError
from gofreport.statistics.weighted.classes import WeightClasses
from tests.graphs import KINDS, build, network_of, random_network, small_graphs
from tests.running import chosen, curve

DRAWS = {
    "counts": lambda rng, count: 1.0 + rng.poisson(2, count),
    "millions": lambda rng, count: np.ceil(rng.lognormal(8, 3, count)),
    "amounts": lambda rng, count: rng.lognormal(-4, 2, count),
    "signed": lambda rng, count: rng.normal(0.5, 2, count),
    "ratings": lambda rng, count: rng.choice([-10.0, -2, -1, 1, 3, 10], count),
}


def weigh(network, law="counts", seed=0):
    weights = DRAWS[law](np.random.default_rng(seed), network.edge_count)
    return network.with_edges(*network.edges, weights)


@pytest.fixture(params=[(kind, law) for kind in KINDS for law in DRAWS], ids=str)
def network(request):
    (kind, law), rng = request.param, np.random.default_rng(request.param_index)
    ties = random_network(kind, rng.integers(15, 25), rng.uniform(0.2, 0.8), rng, missing=0.1)
    return weigh(ties, law, rng)


def dense(network):
    return network.adjacency(weighted=True).toarray()


def ends(network):
    """Each prefix, with the matrix that has one row for each of its nodes."""
    matrix = dense(network)
    if network.bipartite:
        return {"row_": matrix[: network.rows], "column_": matrix[network.rows :]}
    return {"out_": matrix, "in_": matrix.T} if network.directed else {"": matrix}


def assert_classes(network, name, values):
    statistic = chosen(network, [name])[name]
    counts = statistic.compute(network, None)
    assert counts.sum() == len(values)
    assert np.count_nonzero(counts) <= 25
    for count, (low, high) in zip(counts, statistic.spans, strict=True):
        inside = (values >= (-np.inf if low is None else low)) & (
            values <= (np.inf if high is None else high)
        )
        assert count == (inside & ((values == 0) == (low == high == 0))).sum(), (low, high)


def assert_tail(network, name, values):
    tail = chosen(network, [name])[name]
    shares = tail.compute(network, None)
    assert_allclose(shares, [np.mean(values >= x) for x in tail.axis(len(shares))])


def relative_weights(counts, weights):
    """Each tie is cut into a hundred slices, which have the mean weight of its equals."""
    means = np.array([abs(weights[counts == each]).mean() for each in np.sort(counts)]).repeat(100)
    groups = np.split(means, np.array([20, 40, 60, 80, 95]) * len(counts))
    return [group.mean() / abs(weights).mean() for group in groups]


def test_weights_and_strengths(network):
    values = dense(network)[network.pairs()]
    assert curve(network, "total_weight") == pytest.approx(values.sum())
    assert_classes(network, "weights", values)
    assert_tail(network, "weight_tail", abs(values[values != 0]))
    for prefix, rows in ends(network).items():
        assert_classes(network, f"{prefix}strength", rows.sum(axis=1))
        assert_tail(network, f"{prefix}strength_tail", rows.sum(axis=1))
        degrees = (rows != 0).sum(axis=1)[rows.nonzero()[0]]
        found = curve(network, f"{prefix}strength_by_degree")
        assert_allclose(found, relative_weights(degrees, rows[rows != 0]))


def test_moments_and_shared_partners(network):
    matrix = dense(network)
    if network.bipartite:
        matrix = matrix[: network.rows, network.rows :]
        scores, ties = (matrix - matrix.mean()) / matrix.std(), 1 * (matrix != 0)
        rows, columns = (1 - np.eye(size) for size in matrix.shape)
        terms = "ij,il,kj,kl,ik,jl->ij"
        products = np.einsum(terms, *[scores] * 4, rows, columns, optimize=True)
        closure = products.sum() / rows.sum() / columns.sum()
        partners = np.einsum(terms, *[ties] * 4, rows, columns, optimize=True)
    else:
        pairs, ties = ~np.eye(network.size, dtype=bool), 1 * (matrix != 0)
        scores = pairs * (matrix - matrix[pairs].mean()) / matrix[pairs].std()
        closure = np.trace(scores @ scores.T @ scores) / pairs.sum() / (network.size - 2)
        partners = ties @ ties
        if network.directed:
            correlation = np.corrcoef(matrix[pairs], matrix.T[pairs])[0, 1]
            assert curve(network, "weighted_reciprocity") == pytest.approx(correlation)
    assert curve(network, "weighted_closure") == pytest.approx(closure)
    expected = relative_weights(partners[matrix != 0], matrix[matrix != 0])
    assert_allclose(curve(network, "weight_by_shared_partners"), expected)


def test_dispersion_and_correlation(network):
    table = abs(dense(network))[: network.rows, network.rows :]
    joint = table / table.sum()
    expected = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    assert curve(network, "weight_dispersion") == pytest.approx(rel_entr(joint, expected).sum())
    logs, products = np.log(abs(network.edge_weights)), []
    for row in np.vstack(list(ends(network).values())):
        scores = (np.log(abs(row[row != 0])) - logs.mean()) / logs.std()
        if len(scores) > 1:
            products += [np.mean([a * b for a, b in combinations(scores, 2)])] * len(scores)
    assert curve(network, "weight_correlation") == pytest.approx(np.mean(products))


def test_weighted_mixing(network):
    name, groups = "weighted_mixing:group", np.array(network.attributes["group"])
    statistic, (tails, heads) = chosen(network, [name])[name], network.edges
    curves = statistic.compute(network, None), curve(network, "typical_weight:group")
    sizes = abs(network.edge_weights)
    for found, typical, cell in zip(*curves, statistic.levels, strict=True):
        inside = (groups[tails] == cell[0]) & (groups[heads] == cell[1])
        if network.kind == "undirected":
            inside |= (groups[tails] == cell[1]) & (groups[heads] == cell[0])
        assert found == pytest.approx(network.edge_weights[inside].sum())
        assert typical == pytest.approx(gmean(sizes[inside]) / gmean(sizes) if inside.any() else 1)


def test_a_weight_counts_along_a_covariate_as_that_many_edges_do():
    ties = random_network("directed", 40, 0.3)
    ties = ties.with_pair_tables({"cost": np.random.default_rng(0).random((40, 40))})
    heavy = ties.with_edges(*(end[::3] for end in ties.edges))
    both = ties.with_edges(*ties.edges, -1.0 - heavy.has_edges(*ties.edges))
    for weighted, plain in [
        ("in_strength:age", "in_degree:age"),
        ("out_strength:age", "out_degree:age"),
        ("weighted_difference:age", "difference:age"),
        ("weighted_pair:cost", "pair:cost"),
    ]:
        compute = chosen(ties, [plain])[plain].compute
        edges = sum(each.edge_count * compute(each, None) for each in (ties, heavy))
        assert_allclose(curve(both, weighted), edges / -both.total_weight)


def test_the_spectrum_is_that_of_networkx():
    graph = nx.les_miserables_graph()
    graph.add_node("alone")
    ties = network_of(graph)
    names = {str(node).zfill(6): node for node in graph}
    weights = [
        graph[names[ties.names[i]]][names[ties.names[j]]]["weight"]
        for i, j in zip(*ties.edges, strict=True)
    ]
    found = curve(ties.with_edges(*ties.edges, np.array(weights, float)), "weighted_spectrum")
    assert_allclose(found, nx.normalized_laplacian_spectrum(graph), atol=1e-8)


def test_the_spectrum_of_signed_and_directed_triangles():
    unbalanced = build("ab bc ac", weights=[2, 2, -2])
    assert_allclose(curve(unbalanced, "weighted_spectrum"), [0.5, 0.5, 2], atol=1e-9)
    arcs = build("ab ba bc ca", weights=[1, 2, 3, 3], directed=True)
    assert_allclose(curve(arcs, "weighted_spectrum"), [0, 1.5, 1.5], atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "law"), [*zip(KINDS, ["amounts", "signed", "counts"], strict=True)]
)
def test_the_estimated_spectrum_is_near_the_exact_one(kind, law):
    network = weigh(random_network(kind, 520, 0.012), law)
    exact = curve(network, "weighted_spectrum", exact_spectrum=True)
    assert abs(curve(network, "weighted_spectrum") - exact).mean() < 0.04


def test_small_counts_have_a_class_each():
    network = build("ab ac bc ad", missing="cd", weights=[1, 1, 2, 4])
    statistic = chosen(network, ["weights"])["weights"]
    assert statistic.axis(6) == [0, 1, 2, 3, 4, 5]
    assert statistic.compute(network, None)[:6].tolist() == [1, 2, 1, 0, 1, 0]
    other = network.with_edges(*network.edges, np.array([-1, 0.5, 1e9, 2.5]))
    counts = statistic.compute(other, None).tolist()
    assert (counts[:3], counts[-2:]) == ([1, 1, 1], [1, 1])


@pytest.mark.parametrize(
    "values", [[990, 1000, 1040], [1, 5e7], [1e-200, 1e200], [0.25], [-3, 1e6]]
)
def test_classes_are_few_and_part_any_range(values):
    values = np.array(values, float)
    counts = WeightClasses.around(values, 20).count(values, len(values))
    assert len(counts) < 50
    assert np.count_nonzero(counts) == len(values)


@pytest.mark.filterwarnings("error")
def test_every_curve_is_finite_and_the_shapes_ignore_the_unit():
    for graph in small_graphs().values():
        network = weigh(network_of(graph), "amounts")
        for name, statistic in chosen(network).items():
            if statistic.needs_weights:
                found = statistic.compute(network, None)
                assert np.isfinite(found).all(), name
                assert np.isfinite(statistic.compute(network.ties, None)).all(), name
                if statistic.topic not in ("weights", "strengths", "weight total"):
                    huge = replace(network, weights=network.weights * 1e200)
                    assert_allclose(statistic.compute(huge, None), found, atol=1e-8, err_msg=name)


@pytest.mark.parametrize("name", ["weights", "Strength", "weighted_mixing:group", "strength:age"])
def test_they_need_weights(name):
    with pytest.raises(InputError, match="needs weights"):
        chosen(random_network("directed"), [name])
