"""Estimators are written here as users write them, in numpy and scikit-learn."""

import zlib
from functools import partial

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, logit

import gofreport
from tests.graphs import KINDS
from tests.running import quick
from validation import bare_fits
from validation import networks as truths

pytestmark = pytest.mark.usefixtures("no_suggestions")


class Case:
    """A network of random size with node effects, three hidden groups and two attributes."""

    def __init__(self, kind, *key, missing=0.0):
        self.rng = rng = np.random.default_rng(zlib.crc32(repr((kind, key)).encode()))
        size = int(rng.integers(60, 110))
        ages, others = np.arange(size) % 7, other(np.arange(size))
        effects = 0.5 * (others[:, None] == others) + 0.4 * (others[:, None] + others)
        groups = hidden(np.arange(size))
        effects -= 0.2 * abs(ages[:, None] - ages) + (groups[:, None] != groups)
        chances = truths.beta_with_blocks(size, kind == "directed", rng) * 0.7 + 0.04
        self.truth = expit(logit(chances) + effects)
        world = truths.World(lambda *_: self.truth, kind, size, missing, 1, ("other", "age"))
        self.network, self.kind = world.draw(rng), kind
        self.links = np.nan_to_num(self.network.to_numpy())
        height, width = self.links.shape
        self.tails, self.heads = np.arange(height)[:, None], np.arange(size - width, size)
        self.pairs = 1.0 * (self.tails != self.heads)
        self.truth = self.truth[self.tails, self.heads]

    def draw(self, chances, rng):
        links = (rng.random(chances.shape) < chances) * self.pairs
        return np.triu(links) + np.triu(links).T if self.kind == "undirected" else links

    def as_form(self, chances, form):
        if form == "sampler":
            return partial(self.draw, chances)
        if form == "list":
            return [self.draw(chances, self.rng) for _ in range(200)]
        return chances.round(4) if form == "rounded" else chances

    def checked(self, model, **options):
        return quick(self.network, model, 19, statistics=["edges", "four_cycles"], **options)


def blocks(case, label=lambda node: node * 0, degrees=False, diagonal=False):
    chances = np.zeros(case.links.shape)
    weights = np.outer(case.links.sum(axis=1), case.links.sum(axis=0)) ** degrees
    cells = 100 * label(case.tails) + label(case.heads)
    for cell in (cells == each for each in np.unique(cells)):
        exposure = (weights * (1 if diagonal else case.pairs))[cell].sum()
        chances[cell] = weights[cell] * case.links[cell].sum() / exposure
    return chances.clip(0, 1)


def logistic(case, *features, effects=False):
    linear_model = pytest.importorskip("sklearn.linear_model")
    tails, heads, *columns = map(np.ravel, np.broadcast_arrays(case.tails, case.heads, *features))
    node = sparse.eye_array(case.network.size, format="csr")
    ends = [node[tails], node[heads]] if case.kind == "directed" else [node[tails] + node[heads]]
    columns = [sparse.csr_array(1.0 * each[:, None]) for each in columns]
    design = sparse.hstack(columns + ends * effects, "csr")
    model = linear_model.LogisticRegression(C=1e6, solver="newton-cholesky", tol=1e-8)
    model.fit(design, case.links.ravel(), case.pairs.ravel())
    return model.predict_proba(design)[:, 1].reshape(case.links.shape)


def truncated(case, rank=3, margin=0.0):
    left, values, right = np.linalg.svd(case.links)
    return ((left[:, :rank] * values[:rank]) @ right[:rank]).clip(margin, 1 - margin)


def other(node):
    return node // 2 % 2


def parity(node):
    return node % 2


def hidden(node):
    return node % 2 + (node % 6 == 0) * 2


def regression(case):
    ages, others = (case.tails % 7, case.heads % 7), (other(case.tails), other(case.heads))
    return logistic(case, abs(ages[0] - ages[1]), others[0] == others[1], sum(others))


def grouped_effects(case):
    cells = [case.tails % 2 * 2 + case.heads % 2 == cell for cell in range(4)]
    return logistic(case, *cells, effects=True)


# Each with its kind, its attributes or rank, and whether its scores can be held out.
ESTIMATORS = {
    "attribute rates": (partial(blocks, label=lambda node: node % 7), "rates", ["age"], True),
    "hidden rates": (partial(blocks, label=parity, diagonal=True), "rates", [], False),
    "beta": (partial(logistic, effects=True), "node effects", [], True),
    "hidden beta": (grouped_effects, "node effects", [], False),
    "Chung-Lu": (partial(blocks, degrees=True, diagonal=True), "degree products", [], True),
    "attribute degrees": (
        partial(blocks, label=lambda node: node % 7, degrees=True),
        "degree products",
        ["age"],
        True,
    ),
    "hidden degrees": (
        partial(blocks, label=hidden, degrees=True, diagonal=True),
        "degree products",
        [],
        False,
    ),
    "regression": (regression, "regression", ["age", "other"], True),
    "SVD": (truncated, "embedding", 3, True),
    "clipped SVD": (partial(truncated, rank=7, margin=0.01), "embedding", 7, True),
}


@pytest.mark.parametrize("form", ["matrix", "rounded", "sampler", "list"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_is_recognised_and_held_out_unless_its_classes_may_leak(name, kind, form):
    estimate, estimator, detail, held_out = ESTIMATORS[name]
    case = Case(kind, name, form)
    model = case.as_form(estimate(case), form)
    result = case.checked(model, cv="latin", folds=2, calibration_test=False)
    found = result.recognised
    assert (found.estimator, found.rank or found.attributes) == (estimator, detail)
    assert found.draws == (199 if form in ("sampler", "list") else None)
    assert result.prediction.held_out == held_out
    references = {"embedding": "refit", "regression": "refit", "hidden rates": "adjusted"}
    assert result.reference == references.get(name, references.get(estimator, "conditional"))


@pytest.mark.parametrize("form", ["matrix", "sampler"])
@pytest.mark.parametrize("by_value", [False, True])
@pytest.mark.parametrize("augmented", [False, True])
def test_symmetric_embeddings_are_recognised_with_pairs_missing(form, by_value, augmented):
    case = Case("undirected", form, by_value, augmented, missing=0.1)
    links = case.links + augmented * np.diag(case.links.sum(axis=1)) / (len(case.links) - 1)
    values, vectors = np.linalg.eigh(links)
    top = np.argsort(values if by_value else abs(values))[-5:]
    positions = vectors[:, top] * np.sqrt(abs(values[top]))
    model = case.as_form((positions @ positions.T).clip(1e-6, 1), form)
    assert case.checked(model).recognised.rank == 5


OTHER_MODELS = {
    "the truth": lambda case: case.truth,
    "the true rates": lambda case: 0.08 + 0.1 * ((case.tails + case.heads) % 2 == 0),
    "a round density": lambda case: case.pairs * round(blocks(case).max(), 2),
    "the network itself": lambda case: case.links,
    "a shrunk embedding": lambda case: 0.85 * truncated(case) + 0.15 * case.links.mean(),
    "a raised Chung-Lu": lambda case: (1.04 * blocks(case, degrees=True)).clip(0, 1),
    "an embedding that remembers": lambda case: 0.98 * truncated(case) + 0.02 * case.links,
}


@pytest.mark.parametrize("form", ["matrix", "sampler"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", OTHER_MODELS)
def test_another_model_is_not_taken_for_an_estimator(name, kind, form):
    case = Case(kind, name, form)
    model = gofreport.supplied(case.as_form(OTHER_MODELS[name](case), form), labelled=True)
    result = case.checked(model, cv="latin", calibration_test=False)
    assert result.recognised is None
    assert not result.prediction.held_out


def test_the_right_frequencies_are_not_enough_where_pairs_depend_on_each_other():
    case = Case("directed")
    chances = truncated(case)

    def reciprocating(rng):
        shared = np.triu(rng.random(chances.shape))
        return (shared + shared.T < chances) * case.pairs

    assert case.checked(reciprocating).recognised is None


def test_a_constant_sampler_is_no_beta_model_of_a_regular_network():
    graph = nx.random_regular_graph(6, 60, 0)
    result = quick(graph, bare_fits.sampler(np.full((60, 60), 6 / 59)))
    assert (result.recognised, result.verdict) == (None, "rejected")


def test_a_sampler_of_shrunk_node_effects_gets_the_exact_test():
    network = truths.World(truths.beta_with_blocks, size=100).draw(np.random.default_rng(0))
    log_odds = logit(bare_fits.beta_matrix(network).clip(1e-4))
    chances = expit(0.85 * log_odds + 0.15 * logit(network.edge_count / network.pair_count))
    result = quick(network, bare_fits.sampler(chances))
    assert (result.recognised, result.reference) == (None, "conditional")
    assert result.verdict == "rejected"


def test_an_embedding_makes_no_claim_about_attributes_and_is_verified(tmp_path):
    case = Case("undirected")
    sampler = case.as_form(truncated(case), "sampler")
    report = gofreport.check(case.network, sampler, 19, calibration_test=False, jobs=1)
    result = report.results.models[0]
    assert "recognised as a spectral embedding of rank 3" in result.description
    assert not any(name.startswith("mixing") for name in result.statistics)
    report.save(tmp_path / "fit.json")
    assert gofreport.verify(tmp_path / "fit.json", case.network, sampler, jobs=2)


def test_held_out_scores_of_an_embedding_of_noise_are_no_better_than_a_constant():
    case = Case("undirected")
    case.links = case.draw(np.full(case.links.shape, 0.15), case.rng)
    chances = truncated(case, 6, 0.01)
    held_out, in_sample = (
        quick(case.links, chances, 19, statistics="none", cv=cv).prediction
        for cv in ("latin", "none")
    )
    assert in_sample.log_loss < in_sample.baseline.log_loss < held_out.log_loss


def test_probabilities_that_fit_too_well_are_not_called_calibrated():
    case = Case("undirected")
    exact_in_each_bin = blocks(case, label=lambda node: node % 3)
    report = gofreport.check(case.network, exact_in_each_bin, 19, reference="fitted", jobs=1)
    assert "no evidence of calibration" in " ".join(str(report).split())
