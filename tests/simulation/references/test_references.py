from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import gofreport
from tests.graphs import KINDS, build, random_network
from tests.running import fitted, quick
from validation import bare_fits, verdicts
from validation import networks as truths

pytestmark = pytest.mark.usefixtures("no_suggestions")


def draw(truth, seed=0, size=60):
    return truths.World(truth, size=size).draw(np.random.default_rng(seed))


def kinds(result):
    return [each.kind for each in result.diagnoses]


@pytest.mark.parametrize(
    ("spec", "reference", "matched"),
    [
        ("er", "conditional", {"edges"}),
        ("sbm:by=group", "conditional", {"edges", "mixing:group"}),
        ("beta", "conditional", {"edges", "degree", "degree_tail", "largest_degrees"}),
        ("logit:match=group", "refit", {"edges"}),
    ],
)
def test_each_family_gets_its_reference_and_roles(spec, reference, matched):
    result = quick(random_network("undirected"), spec, 19)
    assert result.reference == reference
    assert {name for name, each in result.statistics.items() if each.role == "fitted"} == matched
    if reference == "conditional":
        assert not any(result.statistics[name].varies for name in matched)


def test_replicate_means_tend_to_those_of_exact_enumeration():
    result = quick(
        build("ab bc cd"), np.full((4, 4), 0.5), 4000, statistics=["geodesics"], reference="fitted"
    )
    geodesics = result.statistics["geodesics"]
    assert (geodesics.x, geodesics.observed) == ([1, 2, 3, "unreachable"], [3, 2, 1, 0])
    assert geodesics.mean == pytest.approx([3, 1.3125, 0.1875, 1.5], abs=0.1)


@pytest.mark.parametrize(("graph", "chance"), [(nx.complete_graph(6), 1), (nx.empty_graph(6), 0)])
def test_a_certain_model_has_nothing_that_could_vary(graph, chance):
    result = quick(graph, np.full((6, 6), float(chance)))
    assert (result.verdict, result.p_value) == ("not rejected", 1)
    assert "nothing varies" in kinds(result)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("reference", ["conditional", "refit", "adjusted", "fitted"])
def test_the_curve_leaves_a_band_exactly_when_the_model_is_rejected(seed, reference):
    result = quick(draw(truths.two_blocks, seed, 50), "er", 39, reference=reference, alpha=0.2)
    outside = [
        each
        for each in result.statistics.values()
        if each.role != "fitted"
        and (np.diff(np.array([each.lower, each.observed, each.upper], float), axis=0) < 0).any()
    ]
    assert bool(outside) == (result.verdict == "rejected") == (result.p_value <= 0.2)
    tested = [each.p_value for each in result.statistics.values() if each.role != "fitted"]
    assert min(tested) == result.p_value


def test_a_matrix_is_adjusted_for_the_edges_that_it_matches():
    network = draw(truths.constant)
    result = quick(network, np.full((60, 60), (network.edge_count + 2) / network.pair_count))
    assert (result.reference, result.statistics["edges"].role) == ("adjusted", "fitted")


@pytest.mark.parametrize(
    "model", [lambda matrix: matrix, lambda matrix: gofreport.supplied(matrix, "edges")]
)
def test_missing_the_edge_count_is_a_misfit_whatever_is_claimed(model):
    result = quick(draw(truths.constant), model(np.full((60, 60), 0.2)))
    assert (result.reference, result.verdict) == ("fitted", "rejected")
    assert result.statistics["edges"].p_value <= 0.05


def test_the_fitted_reference_says_that_it_is_weak():
    assert "weak evidence" in kinds(
        quick(draw(truths.constant), "er", reference="fitted", alpha=0.01)
    )


def test_a_beta_matrix_gets_the_exact_test():
    network = draw(truths.beta_with_blocks, size=100)
    result = quick(network, bare_fits.beta_matrix(network).round(5))
    assert (result.reference, result.verdict) == ("conditional", "rejected")
    assert "exact" in result.reference_reason


def test_the_beta_matrix_of_the_political_blogs_is_rejected(networks):
    blogs = gofreport.read_network(networks / "polblogs.gml", directed=False)
    chances = fitted("beta", blogs).odds.probabilities(blogs.order[:, None], blogs.order)
    result = quick(blogs, chances, 39, statistics=["degree", "triangles", "geodesics"])
    assert (result.reference, result.verdict) == ("conditional", "rejected")


@pytest.mark.parametrize("as_sampler", [False, True])
def test_a_mild_misfit_of_an_unrecognised_embedding_is_inconclusive(as_sampler):
    results = []
    for seed in range(8):
        network = draw(truths.dot_product, seed)
        chances = bare_fits.shrunk_embedding_matrix(network)
        results.append(
            quick(network, fitted(chances, network).sample if as_sampler else chances, alpha=0.5)
        )
    assert "rejected" not in [each.verdict for each in results]
    assert any("fitted to degrees" in kinds(each) for each in results)


def test_a_refit_function_gives_the_refit_reference_and_held_out_scores():
    def density(network):
        return np.full((network.size,) * 2, network.edge_count / network.pair_count)

    network = random_network("undirected")
    result = quick(network, gofreport.supplied(density(network), refit=density), 19, cv="latin")
    assert (result.reference, result.prediction.held_out) == ("refit", True)


def test_ignored_reciprocity_is_named():
    graph = nx.gnp_random_graph(30, 0.15, seed=0).to_directed()
    assert "reciprocity" in kinds(quick(graph, "beta"))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("spec", ["er", "beta", "latent"])
def test_no_replicate_has_an_edge_on_a_missing_pair(kind, spec):
    network = random_network(kind, density=0.5, missing=0.3)
    allowed = {(network.names[i], network.names[j]) for i, j in zip(*network.pairs(), strict=True)}

    def strays(graph):
        return sum(edge not in allowed for edge in graph.edges)

    assert quick(network, spec, 19, statistics=[strays]).statistics["strays"].upper == [0]


def test_a_reference_that_the_model_lacks_is_refused():
    graph = nx.path_graph(5)
    with pytest.raises(gofreport.InputError, match="cannot be refitted"):
        quick(graph, np.full((5, 5), 0.3), reference="refit")


@pytest.mark.parametrize("row", verdicts.EXACT[:2], ids=lambda row: row.label)
def test_a_true_model_is_rarely_rejected_though_some_bin_is_usually_outside(row):
    row = replace(row, replicates=99)
    rejected, _, any_bin = np.sum(
        [verdicts.trial(row, 0, index)[:3] for index in range(40)], axis=0
    )
    assert rejected <= 7  # more has chance 0.0007 at the 5% level
    assert any_bin >= 20


@pytest.mark.parametrize("row", verdicts.WRONG_MODELS[:2], ids=lambda row: row.label)
def test_missing_blocks_are_usually_found(row):
    assert sum(verdicts.trial(row, 0, index)[0] for index in range(20)) >= 12


@pytest.mark.parametrize("claim", ["degree", "shared_partners", "triangles"])
def test_a_false_claim_of_fitting_clears_nothing(claim):
    model = gofreport.supplied(np.full((34, 34), 78 / 561), fitted=claim)
    result = quick(nx.karate_club_graph(), model)
    assert (result.verdict, result.statistics[claim].role) == ("rejected", "free")


def test_a_misspelt_claim_is_refused():
    with pytest.raises(gofreport.InputError, match="triangles"):
        quick(nx.path_graph(5), gofreport.supplied(np.full((5, 5), 0.4), fitted="triangels"))


def test_keeping_the_degrees_does_not_hide_a_wrong_level():
    network = gofreport.as_network(nx.gnp_random_graph(200, 0.02, seed=0))
    result = quick(network, 1.4 * bare_fits.beta_matrix(network), statistics=["edges", "degree"])
    assert (result.reference, result.verdict) == ("fitted", "rejected")


@pytest.mark.parametrize("directed", [False, True])
def test_too_regular_degrees_are_a_misfit_and_no_sign_of_fitting(directed):
    rng = np.random.default_rng(0)
    five_friends = [(i, (i + step) % 60) for i in range(60) for step in 1 + rng.permutation(59)[:5]]
    network = gofreport.as_network(
        nx.DiGraph(five_friends) if directed else nx.random_regular_graph(6, 60, 0)
    )
    result = quick(network, np.full((60, 60), (network.edge_count + 2) / network.pair_count))
    assert (result.reference, result.verdict) == ("adjusted", "rejected")


@pytest.mark.parametrize(("chance", "linked"), [(0, True), (1, False)])
def test_one_impossible_pair_refutes_a_matrix(chance, linked):
    graph, chances = nx.gnp_random_graph(40, 0.2, seed=0), np.full((40, 40), 0.2)
    i, j = next(iter(graph.edges if linked else nx.non_edges(graph)))
    chances[i, j] = chances[j, i] = chance
    result = quick(graph, chances)
    count = result.statistics["impossible_pairs"]
    assert (result.verdict, count.observed, count.lower, count.upper) == ("rejected", [1], [0], [0])


def test_an_unrecognised_sampler_fitted_to_the_degrees_is_never_cleared_without_a_caution():
    for seed in range(3):
        network = draw(truths.beta_with_blocks, seed)
        result = quick(network, bare_fits.sampler(bare_fits.shrunk_embedding_matrix(network)), 39)
        assert result.verdict == "rejected" or {"fitted to degrees", "weak evidence"} & set(
            kinds(result)
        )


def test_a_refit_that_ignores_its_network_earns_no_held_out_score():
    network = draw(truths.constant)
    chances = bare_fits.embedding_matrix(network)
    result = quick(network, gofreport.supplied(chances, refit=lambda _: chances), 19, cv="latin")
    assert not result.prediction.held_out
    assert "does not learn" in result.notes[0]
