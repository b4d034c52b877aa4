import itertools

import numpy as np
import pytest
from scipy import optimize

import gofreport
from gofreport.core.errors import FitError, InputError
from gofreport.core.network import Network
from gofreport.core.pairs import PairSet
from gofreport.models.family_specs import families_in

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
