import numpy as np
import pytest
from scipy import stats

from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds
from gofreport.core.weight_laws import Counts, Hurdle, LogNormal

SIZE = 12
LAWS = ["poisson", "negbin", "hurdle", "lognormal"]


def drawn_law(name, rng, directed, scale, classes=2):
    def form(level):
        sender, receiver = rng.lognormal(0, 0.7, (2, SIZE))
        table = level * rng.lognormal(0, 0.5, (classes, classes))
        blocks = np.arange(SIZE) % classes
        if directed:
            return EdgeOdds(sender, receiver, blocks, table)
        return EdgeOdds(sender, sender, blocks, table + table.T)

    spread = rng.uniform(0.1, 1 if name == "lognormal" else 4)
    if name in ("poisson", "negbin"):
        return Counts(form(scale), spread * (name == "negbin"), name)
    return (Hurdle if name == "hurdle" else LogNormal)(form(0.5), form(scale), spread)


@pytest.mark.parametrize("name", LAWS)
def test_a_law_agrees_with_scipy(name):
    rng = np.random.default_rng(LAWS.index(name))
    law, (tails, heads) = drawn_law(name, rng, True, 2), rng.integers(SIZE, size=(2, 200))
    means, spread, weights = law.rates.odds(tails, heads), law.dispersion, rng.poisson(2, 200) * 1.0
    if name == "lognormal":
        own = stats.lognorm(spread**0.5, scale=means)
        mass, step = own.pdf(weights), 0
    else:
        own = stats.nbinom(1 / spread, 1 / (1 + spread * means)) if spread else stats.poisson(means)
        mass, step = own.pmf(weights), 1
    chance = own.sf(0) if isinstance(law, Counts) else law.ties.probabilities(tails, heads)
    share = chance / own.sf(0)
    mass = np.where(weights > 0, share * mass, 1 - chance)
    below, upto = law.shares(tails, heads, weights)
    assert law.probabilities(tails, heads) == pytest.approx(chance)
    assert law.margins.probabilities(tails, heads) == pytest.approx(chance)
    assert np.exp(law.log_probabilities(tails, heads, weights)) == pytest.approx(mass)
    assert upto == pytest.approx(1 - share * own.sf(weights))
    assert below == pytest.approx((weights > 0) * (1 - share * own.sf(weights - step)))
    assert law.means(tails, heads) == pytest.approx(share * own.mean())
    squares = share * (own.var() + own.mean() ** 2)
    assert law.variances(tails, heads) == pytest.approx(squares - (share * own.mean()) ** 2)


@pytest.mark.parametrize("name", LAWS)
@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
@pytest.mark.parametrize(("scale", "classes"), [(0.3, 2), (1e9, 2), (0.3, SIZE), (1e9, SIZE)])
def test_draws_follow_the_law(name, kind, scale, classes):
    rng = np.random.default_rng([LAWS.index(name), len(kind), int(scale)])
    network = Network.build(
        list("abcdefghijkl"),
        [],
        [],
        directed=kind == "directed",
        is_row=np.arange(SIZE) < 5 if kind == "bipartite" else None,
        missing=([0, 1], [7, 8]),
    )
    law, pairs = drawn_law(name, rng, network.directed, scale, classes), network.pairs()
    draws = list(map(law.sampler(network), [rng] * 150))
    assert all(each.is_observed(*each.edges).all() for each in draws)
    assert network.directed or np.array_equal(
        *(draws[0].weights_of(*x) for x in (pairs, pairs[::-1]))
    )
    below, upto = law.shares(*pairs, np.array([each.weights_of(*pairs) for each in draws]))
    assert stats.kstest(rng.uniform(below, upto).ravel(), "uniform").pvalue > 1e-4
