import itertools
import json

import networkx as nx
import numpy as np
import pytest
from scipy import optimize, stats

import gofreport
from gofreport.core.errors import FitError, InputError
from gofreport.core.network import Network
from gofreport.core.pairs import PairSet
from gofreport.models.families.weighted.design import Design
from gofreport.models.families.weighted.form import Form
from gofreport.models.families.weighted.labels import draw_weighted_labels
from gofreport.models.families.weighted.newton import Newton, Point
from gofreport.models.families.weighted.regression import WeightRegression
from gofreport.models.families.weighted.responses import CountRows
from gofreport.models.family_specs import families_in
from gofreport.specs import baselines

KINDS = ["undirected", "directed", "bipartite"]
LAWS = ["poisson", "negbin", "hurdle", "lognormal"]
FORMS = [
    "er",
    "beta",
    "sbm:by=team",
    "dcsbm:by=team",
    "logit:match=team,absdiff=age,factor=team,pair=km",
    "gravity:pair=km,match=team",
]


def fitted(form, law, network, seed=0):
    ((_, family),) = families_in(f"{form}{',' if ':' in form else ':'}weights={law}")
    return family.fit(network, np.random.default_rng(seed))


def drawn(law, kind, rng, size=18, level=2.0):
    team, age, km = np.arange(size) % 2, rng.integers(20, 30, size), rng.uniform(1, 9, (size, size))
    nodes = Network.build(
        [f"n{node:03}" for node in range(size)],
        [],
        [],
        directed=kind == "directed",
        is_row=np.arange(size) < size // 2 if kind == "bipartite" else None,
        attributes={"team": list(map(str, team)), "age": list(map(str, age))},
        missing=tuple(rng.integers(size, size=(2, rng.choice([0, size // 2])))),
    )
    km, (tails, heads), effects = km + km.T, nodes.pairs(), rng.normal(0, 0.4, size)
    logs = level + effects[tails] + effects[heads] + (team[tails] == team[heads])
    weights = np.exp(logs) * 10 / km[tails, heads] * rng.gamma(3, 1 / 3, len(logs))
    weights = weights if law == "lognormal" else 1.0 * rng.poisson(weights)
    weights *= rng.random(len(logs)) < (0.85 if law in LAWS[2:] else 1)
    return gofreport.as_network(nodes.with_edges(tails, heads, weights), pairs={"km": km}), km


def design(form, network, km, tails, heads):
    """The named columns first, then enough of the others to span them all."""
    team, age = (np.array(network.attributes[name], int) for name in ("team", "age"))
    named, size, same = {}, network.size, team[tails] == team[heads]
    if form.startswith("logit"):
        named = {"intercept": np.ones(len(tails)), "nodematch.team": same}
        named["nodefactor.team.1"] = team[tails] + team[heads]
        named |= {"absdiff.age": abs(age[tails] - age[heads]), "edgecov.km": km[tails, heads]}
    if form.startswith("gravity"):
        named = {"nodematch.team": same, "edgecov.log(km)": np.log(km[tails, heads])}
    others = [np.ones(len(tails))]
    if "sbm" in form:
        plain = network.kind == "undirected"
        others += list(np.eye(4)[(1 + (not plain)) * team[tails] + team[heads]].T)
    if form.startswith(("beta", "dcsbm", "gravity")):
        others += list(
            (np.eye(2 * size)[tails] + np.eye(2 * size)[heads + size * network.directed]).T
        )
    columns = list(named.values())
    for column in others:
        if np.linalg.matrix_rank(np.array([*columns, column], float)) > len(columns):
            columns.append(column)
    return list(named), np.array(columns, float).T


def independent_answer(law, weights, columns):
    """The coefficients and their errors, the dispersion and its error, and the log-likelihood."""
    api = pytest.importorskip("statsmodels.api")
    if law == "lognormal":
        own = api.OLS(np.log(weights), columns).fit()
        variance, errors = own.ssr / own.nobs, own.bse * (own.df_resid / own.nobs) ** 0.5
        error = variance * (2 / own.nobs) ** 0.5
        return own.params, errors, (variance, error), own.llf - np.log(weights).sum()
    own = api.GLM(weights, columns, family=api.families.Poisson()).fit(tol=1e-12)
    if law == "poisson":
        return own.params, own.bse, None, own.llf
    model = api.NegativeBinomialP(weights, columns)
    if law == "hurdle":
        model = api.TruncatedLFNegativeBinomialP(weights, columns)
    start = optimize.minimize(
        lambda x: -model.loglike(x),
        np.append(own.params, 0.3),
        jac=lambda x: -model.score(x),
        bounds=[(None, None)] * len(own.params) + [(0.01, 10)],
        tol=1e-14,
    ).x
    errors = np.sqrt(np.linalg.inv(-model.hessian(start)).diagonal())
    return start[:-1], errors[:-1], (start[-1], errors[-1]), model.loglike(start)


@pytest.mark.filterwarnings("ignore::RuntimeWarning:statsmodels")
@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(("form", "kind"), list(itertools.product(FORMS, KINDS)))
def test_fits_equal_those_of_statsmodels(law, form, kind):
    rng = np.random.default_rng([LAWS.index(law), FORMS.index(form), KINDS.index(kind)])
    network, km = drawn(law, kind, rng, 12 if kind == "directed" else 18)
    fit, two_parts = fitted(form, law, network), law in LAWS[2:]
    ends = network.edges if two_parts else network.pairs()
    names, columns = design(form, network, km, *ends)
    values, errors, dispersion, value = independent_answer(law, network.weights_of(*ends), columns)
    parameters, close = columns.shape[1] + (law != "poisson"), 1e-6 if law == "poisson" else 2e-3
    if two_parts:
        binary = form.replace("gravity:pair=km", "logit:nodes=yes,pair=log(km)")
        ties = families_in(binary)[0][1].fit(network.ties, rng).likelihood()
        value, parameters = value + ties.value, parameters + ties.parameters
    assert fit.details.converged
    assert fit.likelihood().value == pytest.approx(value, abs=1e-4)
    assert fit.likelihood().parameters == parameters
    wanted = {"weight." * two_parts + x: (values[i], errors[i]) for i, x in enumerate(names)}
    for name, pair in (wanted | ({"dispersion": dispersion} if dispersion else {})).items():
        found = fit.details.coefficients[name], fit.details.standard_errors[name]
        assert found == pytest.approx(pair, rel=close, abs=close / 10)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("form", [*FORMS, "sbm:k=2", "dcsbm"])
def test_nodes_and_blocks_whose_edges_were_held_out_are_still_predicted(law, form):
    rng = np.random.default_rng([LAWS.index(law), len(form)])
    network, _ = drawn(law, str(rng.choice(KINDS)), rng, level=rng.uniform(-2, 8))
    tails, heads = network.edges
    hidden = (tails == 0) | (heads == 0) | ((tails % 2 == 1) & (heads % 2 == 1))
    held = tails[hidden], heads[hidden]
    fit = fitted(form, law, network).refit(network.hide(PairSet.of(*held, network.directed)), rng)
    predicted = fit.predicted_weights
    assert np.isfinite(predicted.log_probabilities(*held, network.weights_of(*held))).all()
    assert (predicted.means(*held) > 1e-4 * network.total_weight / network.pair_count).all()
    assert predicted.probabilities(*held) == pytest.approx(fit.probabilities(*held))


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("form", ["sbm", "dcsbm"])
def test_blocks_that_show_in_the_weights_alone_are_found(law, form):
    rng = np.random.default_rng([LAWS.index(law), len(form)])
    team, (tails, heads) = rng.integers(3, size=45), np.triu_indices(45, 1)
    means = np.where(team[tails] == team[heads], 200, 20)
    weights = rng.poisson(means * (1 if law == "poisson" else rng.gamma(9, 1 / 9, len(means))))
    network = Network.build([f"{node:02}" for node in range(45)], tails, heads, weights=weights)
    labels = fitted(form, law, network).blocks.labels
    assert np.array_equal(labels[:, None] == labels, team[:, None] == team)


@pytest.mark.parametrize(
    ("law", "weight", "words"),
    [
        ("poisson", 2.5, "between 'a' and 'c' is 2.5. Use `weights=lognormal`"),
        ("hurdle", 0.5, "needs whole numbers"),
        ("negbin", -1, "between 'a' and 'c' is -1. Shift"),
        ("lognormal", -0.5, "weights of 0 or more"),
        ("lognormal", np.inf, "finite weights"),
    ],
)
def test_a_weight_that_the_law_cannot_give_is_named(law, weight, words):
    network = Network.build(list("abc"), [0, 0], [1, 2], weights=[3, weight])
    with pytest.raises(InputError, match=words) as raised:
        fitted("beta", law, network)
    assert not isinstance(raised.value, FitError)  # which a report would print


def test_reciprocity_is_in_the_ties_or_refused():
    network, _ = drawn("hurdle", "directed", np.random.default_rng(0))
    binary = families_in("er:mutual=yes")[0][1].fit(network.ties, None).details.coefficients
    assert (
        fitted("er:mutual=yes", "hurdle", network).details.coefficients["mutual"]
        == binary["mutual"]
    )
    with pytest.raises(InputError, match="Use `weights=hurdle`"):
        fitted("er:mutual=yes", "poisson", network)


def test_gravity_equals_a_poisson_regression_of_the_austrian_migrations(networks):
    api, pandas = pytest.importorskip("statsmodels.formula.api"), pytest.importorskip("pandas")
    flows = pandas.read_csv(networks / "austria.csv").query("Origin != Destination")
    own = api.poisson("Data ~ Origin + Destination + np.log(Dij)", flows).fit(disp=0)
    distances = flows.pivot(index="Origin", columns="Destination", values="Dij").fillna(0)
    network = gofreport.read_network(
        networks / "austria.csv", directed=True, weight="Data", pairs={"distance": distances}
    )
    report = gofreport.check(network, "gravity:pair=distance", 39, jobs=1, cv="none")
    (model,), term = report.results.models, "edgecov.log(distance)"
    assert model.coefficients == pytest.approx({term: own.params.iloc[-1]}, rel=1e-7)
    assert model.standard_errors == pytest.approx({term: own.bse.iloc[-1]}, rel=1e-6)
    assert (model.criteria.log_likelihood, model.criteria.aic) == pytest.approx((own.llf, own.aic))
    assert model.verdict == "rejected"


def test_a_refit_on_a_sample_of_the_empty_pairs_is_close_to_the_whole_one():
    rng, (tails, heads) = np.random.default_rng(0), np.triu_indices(250, 1)
    effects = rng.lognormal(0, 1, 250)
    counts = rng.negative_binomial(0.5, 1 / (1 + 0.02 * effects[tails] * effects[heads]))
    network = Network.build([f"{node:03}" for node in range(250)], tails, heads, weights=counts)
    estimator = WeightRegression(network, Form(network.sides, True), "negbin")
    whole, again = estimator.shrunk, estimator.again(network)
    gaps = np.log(again.rates.sender / whole.rates.sender)
    assert 0.01 < gaps.std() < 0.5 * np.mean((1 + network.out_degrees) ** -0.5)
    assert again.dispersion == pytest.approx(whole.dispersion, rel=0.1)


ODD = {
    "nearly all ones": (nx.path_graph(8), [2] + [1] * 6),
    "one edge": (nx.path_graph(2), [3]),
    "star": (nx.star_graph(6), [1, 2, 3, 1e12, 1, 7]),
    "complete and even": (nx.complete_graph(5), [4] * 10),
    "tree with isolates": (nx.DiGraph({0: [1, 2], 1: [3], 4: [], 5: []}), [2, 1, 900]),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", ODD)
def test_odd_networks_get_a_verdict_under_every_law(case):
    graph, weights = ODD[case]
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    specs = [f"{family}:weights={law}" for family in ("er", "beta") for law in LAWS]
    specs += ["dcsbm:k=2,weights=hurdle", "sbm:weights=poisson", "logit:weights=negbin"]
    network, rng = gofreport.as_network(graph, weighted=True), np.random.default_rng(0)
    report = gofreport.check(network, specs, 9, alpha=0.1, cv="none", jobs=1, spectral_fit=False)
    json.dumps(report.to_dict(), allow_nan=False)
    for model in report.results.models:
        if "lognormal" in model.name and len(set(weights)) == 1:
            assert "All the weights are equal" in model.diagnoses[0].message
        else:
            assert model.p_value, model.name
            law = families_in(model.name)[0][1].fit(network, rng).predicted_weights
            assert np.isfinite(law.variances(*network.pairs())).all()


@pytest.mark.parametrize(("scale", "law"), [(1, "hurdle"), (0.5, "lognormal")])
def test_the_baselines_suit_counts_or_amounts(scale, law):
    network = Network.build(list("abc"), [0, 0], [1, 2], weights=[3 * scale, 2], directed=True)
    assert baselines(network)[1] == f"beta:mutual=yes,weights={law}"
    assert baselines(network.ties)[1] == "beta:mutual=yes"


@pytest.mark.usefixtures("no_suggestions")
@pytest.mark.parametrize("law", LAWS)
def test_drawn_blocks_keep_a_true_family_and_a_given_number_binds(law):
    rng = np.random.default_rng(LAWS.index(law))
    team, (tails, heads) = np.arange(36) % 6, np.triu_indices(36, 1)
    table = rng.lognormal(5, 1, (6, 6))
    means = (table + table.T)[team[tails], team[heads]]
    means *= {"poisson": 1, "lognormal": rng.lognormal(0, 0.2, 630)}.get(
        law, rng.gamma(25, 0.04, 630)
    )
    weights = means if law == "lognormal" else rng.poisson(means)
    network = Network.build([f"{node:02}" for node in range(36)], tails, heads, weights=weights)
    labels = draw_weighted_labels(network, law, False, 6, rng)
    assert np.array_equal(labels[:, None] == labels, team[:, None] == team)
    specs = [f"sbm:weights={law}", f"sbm:k=2,weights={law}"]
    true, few = gofreport.check(
        network, specs, 99, jobs=1, cv="none", spectral_fit=False
    ).results.models
    assert true.p_value > 0.01
    assert few.verdict == "rejected"


def test_a_drawn_mean_of_one_large_count_has_the_posteriors_upper_tail():
    # Under a flat prior, a geometric count over its mean is exponential.
    rows = CountRows("negbin", np.array([1e6]), 1.0, np.array([1e6]))
    newton = Newton(Design(np.ones((1, 1)), np.zeros((0, 1), np.int32), 1), rows)
    best, rng = Point(np.log([1e6]), 0.0, np.array([1e-6])), np.random.default_rng(0)
    ratios = [1e6 / np.exp(newton.drawn(best, rng).parameters[0]) for _ in range(300)]
    assert stats.kstest(ratios, "expon").pvalue > 0.001


@pytest.mark.parametrize("kind", KINDS)
def test_a_start_from_sampled_pairs_ends_where_a_plain_start_does(kind, monkeypatch):
    network, _ = drawn("negbin", kind, np.random.default_rng(1), size=220, level=-4.5)
    sampled, plain = (WeightRegression(network, Form(network.sides, True), "negbin") for _ in "ab")
    assert sampled._is_sparse
    means = sampled.shrunk
    monkeypatch.setattr(WeightRegression, "_is_sparse", False)
    pairs = network.pairs()
    assert means.rates.odds(*pairs) == pytest.approx(plain.shrunk.rates.odds(*pairs), rel=0.05)
    assert sampled.likelihood.value == pytest.approx(plain.likelihood.value)


def test_a_dispersion_that_is_no_better_than_poisson_has_no_standard_error():
    rng = np.random.default_rng(2)
    for _ in range(15):
        ties, _ = drawn("poisson", "undirected", rng, size=50, level=-3)
        counts = ties.with_edges(*ties.edges, 1.0 + rng.binomial(4, 0.5, ties.edge_count))
        details = fitted("dcsbm:by=team", "hurdle", counts).details
        assert details.coefficients["dispersion"] < 1e-3
        assert "dispersion" not in details.standard_errors


def test_terms_do_not_run_away_where_every_pair_has_a_tie():
    network, _ = drawn("lognormal", "directed", np.random.default_rng(0))
    tails, heads = network.pairs()
    full = network.with_edges(tails, heads, 1 + network.weights_of(tails, heads))
    details = fitted("gravity:pair=km", "lognormal", full).details
    assert set(details.coefficients) == {"weight.edgecov.log(km)", "dispersion"}
    assert not details.runaway


def test_a_mistyped_law_is_told_the_laws():
    with pytest.raises(InputError, match="takes poisson, negbin, hurdle, lognormal"):
        families_in("er:weights=poison")
