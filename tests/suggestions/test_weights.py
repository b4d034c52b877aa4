"""What a model of weights is told to add."""

import numpy as np
import pytest

import gofreport
from gofreport.suggestions.heavy_ties import HeavyTies
from tests.running import fitted, quick
from validation.weight_forecasts import LAWS, PLANTED, drawn

SIZES = 70, 90


def told(network, model):
    return quick(network, model, 39, statistics=[]).suggestions


@pytest.mark.parametrize("law", LAWS)
def test_a_tie_is_heavy_as_often_as_its_law_says(law):
    rng = np.random.default_rng(0)
    world = drawn(rng, law=law, sizes=(40, 41), family="beta:")
    fit, pairs = fitted(world.spec, world.network), world.network.pairs()
    heavy = HeavyTies.of(world.network, fit.weights)
    found = np.mean([heavy(fit.sample(rng), rng).has_edges(*pairs) for _ in range(200)], axis=0)
    chances = heavy.probabilities(*pairs)
    assert found.mean() == pytest.approx(chances.mean(), rel=0.02)
    assert abs(found - chances).max() < 0.18


@pytest.mark.parametrize("planted", [name for name in PLANTED if name != "closure"])
def test_the_planted_mechanism_comes_first_and_its_spec_fits_better(planted):
    rng = np.random.default_rng([0, list(PLANTED).index(planted)])
    world = drawn(rng, planted, sizes=SIZES, family="er:")
    first, *_ = told(world.network, world.spec)
    mechanism, what = PLANTED[planted]
    assert first.mechanism == mechanism and what in (first.covariate, *first.forms)
    if first.language == "spec":
        before, after = (fitted(x, world.network) for x in (world.spec, first.try_))
        assert after.weights.name == (what if mechanism == "dispersion" else before.weights.name)
        assert after.likelihood().value > before.likelihood().value + first.gain / 2


def test_overdispersion_is_not_taken_for_a_term():
    rng = np.random.default_rng(1)
    worlds = [drawn(rng, "overdispersion", sizes=(40, 60)) for _ in range(10)]
    found = [told(world.network, world.spec) for world in worlds]
    assert [x[0].try_ for x in found] == [w.spec.replace("poisson", "negbin") for w in worlds]
    assert sum(len(each) > 1 for each in found) <= 2


def test_the_gain_of_a_law_is_that_of_its_likelihood():
    network = drawn(np.random.default_rng(2), "overdispersion", family="er:").network
    one, other = (fitted(f"er:weights={law}", network).likelihood().value for law in LAWS[:2])
    first, *_ = told(network, "er:weights=poisson")
    assert first.gain == pytest.approx(other - one - np.log(network.edge_count + 1) / 2)


@pytest.mark.parametrize("planted", ["same level", "overdispersion"])
def test_a_sampler_of_weights_is_told_by_its_replicates(planted):
    world = drawn(np.random.default_rng(3), planted, "poisson", SIZES, "er:")
    sample = fitted(world.spec, world.network).sample
    first, *_ = told(world.network, gofreport.Fit("sampler", sample=sample, weighted=True))
    assert first.mechanism == PLANTED[planted][0] and not first.extends
    assert fitted(first.try_, world.network).weights.counts
