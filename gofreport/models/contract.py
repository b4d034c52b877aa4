"""The contract that every model keeps, as a test that users can run on their own."""

from collections.abc import Iterable, Iterator

import cloudpickle
import numpy as np
from scipy import sparse
from scipy.special import logit

from gofreport.core.arrays import Floats, Ints
from gofreport.core.errors import InputError
from gofreport.core.network import Network, Treatment
from gofreport.core.pairs import PairSet
from gofreport.models.abilities import Draws, Likelihood, LinearDesign
from gofreport.models.families.family import bernoulli_log_likelihood
from gofreport.models.protocol import Fit, Model
from gofreport.readers import NetworkLike, as_network, as_replicate

DRAWS = 200
TOLERATED_DEVIATIONS = 5


def check_model(model: Model, networks: Iterable[NetworkLike] | None = None) -> None:
    """Raise AssertionError, naming the breach, if `model` does not keep the protocol.

    Parameters
    ----------
    model
        An object whose `fit(network, rng)` returns a `Fit`. It may refuse some networks with
        `InputError`, but not all. If its attribute `weighted` is true, they have weights.
    networks
        None tries small undirected, directed and bipartite ones, with and without missing pairs.
        They have counts if the model's attribute `weighted` is true.

    Examples
    --------
    >>> class Coin:
    ...     def fit(self, network, rng):
    ...         chances = np.full((network.size, network.size), 0.5)
    ...         return gofreport.Fit("coin flips", odds=gofreport.EdgeOdds.of_matrix(chances))
    >>> gofreport.check_model(Coin())
    """
    accepted, refusal, weighted = 0, "", getattr(model, "weighted", False) is True
    for given in _examples(weighted) if networks is None else networks:
        network = as_network(given, weighted=weighted)
        before = _state(network)
        try:
            fit = model.fit(network, np.random.default_rng(0))
        except InputError as error:
            refusal = f" The last reason: {error}"
            continue
        accepted += 1
        for breach in _breaches(model, network, fit):
            raise AssertionError(f"On {network!r}, {breach}.")
        if _state(network) != before:
            raise AssertionError(f"On {network!r}, the model changed its input.")
    if not accepted:
        raise AssertionError(
            f"The model refused every network. Pass some that it accepts.{refusal}"
        )


def _examples(weighted: bool) -> Iterator[Network]:
    rng, size = np.random.default_rng(0), 24
    names = [f"n{node}" for node in range(size)]
    attributes = {"group": [str(node % 2) for node in range(size)]}
    for directed, is_row in [(False, None), (True, None), (False, np.arange(size) < 10)]:
        tails, heads = rng.integers(0, 10, 70), rng.integers(0 if is_row is None else 10, size, 70)
        tails = tails if is_row is not None else rng.integers(0, size, 70)
        network = Network.build(
            names, tails, heads, directed=directed, is_row=is_row, attributes=attributes
        )
        if weighted:
            network = network.with_edges(
                *network.edges, 1.0 * rng.geometric(0.4, network.edge_count)
            )
        yield network
        tails, heads = network.pairs()
        yield network.hide(PairSet.of(tails[::9], heads[::9], directed))


def _state(network: Network) -> tuple[bytes, ...]:
    arrays = network.indptr, network.indices, network.missing.keys, network.arc_weights
    return tuple(each.tobytes() for each in arrays)


def _replicates(draws: Draws, network: Network) -> list[Network]:
    treatment = Treatment(weighted=network.weighted)
    return [as_replicate(each, network, treatment) for each in draws.networks]


def _draws(fit: Fit) -> Draws | None:
    rng = np.random.default_rng(1)
    if fit.sample:
        return Draws([fit.sample(rng) for _ in range(DRAWS)])
    return fit.stored or (fit.chain(DRAWS, 1, rng) if fit.chain else None)


def _behaviour(fit: Fit, network: Network) -> list[object]:
    fit = fit.on(network)
    found: list[object] = [fit.likelihood and fit.likelihood().value]
    if fit.probabilities:
        found.append(np.asarray(fit.probabilities(*network.pairs())).tobytes())
    if draws := _draws(fit):
        found += map(_state, _replicates(draws, network))
    return found


def _breaches(model: Model, network: Network, fit: Fit) -> Iterator[str]:
    if not isinstance(fit, Fit):
        yield f"`fit` returned a {type(fit).__name__}, not a gofreport.Fit"
    if fault := fit.fault(network):
        yield fault
    fit = fit.on(network)
    if not (fit.simulates or fit.probabilities):
        yield "the fit can neither simulate nor predict"
    if fit.weighted and not network.weighted:
        yield "the fit has weights, but the model lacks the attribute `weighted = True`"
    yield from _sampling_breaches(network, fit)
    yield from _regression_breaches(network, fit)
    behaviour = _behaviour(fit, network)
    if _behaviour(model.fit(network, np.random.default_rng(0)), network) != behaviour:
        yield "equal seeds gave different results: draw from the generator alone"
    if _behaviour(cloudpickle.loads(cloudpickle.dumps(fit)), network) != behaviour:
        yield "pickling changed the fit"
    numbers = np.arange(network.size)
    tails, heads = np.nonzero(network.is_pair(numbers[:, None], numbers))
    if fit.probabilities:
        chances = np.asarray(fit.probabilities(tails, heads))
        if chances.shape != tails.shape or not ((chances >= 0) & (chances <= 1)).all():
            yield "not every pair, missing ones included, got a probability from 0 to 1"
        if not network.directed and not np.allclose(chances, fit.probabilities(heads, tails)):
            yield "the two directions of an undirected pair got different probabilities"
    if fit.conditional:
        rng = np.random.default_rng(2)
        drawn = fit.conditional.start(rng)[0](rng)
        if "edges" in fit.fitted and drawn.edge_count != network.edge_count:
            yield "a conditional draw changed the number of edges, which was fitted"
        if "degrees" in fit.fitted and not np.array_equal(_degrees(drawn), _degrees(network)):
            yield "a conditional draw changed the degrees, which were fitted"
        if "mutual_dyads" in fit.fitted and _mutual_pairs(drawn) != _mutual_pairs(network):
            yield "a conditional draw changed the number of mutual pairs, which was fitted"
        if "total_weight" in fit.fitted and not np.isclose(
            drawn.total_weight, network.total_weight
        ):
            yield "a conditional draw changed the total weight, which was fitted"
        if "strengths" in fit.fitted and not np.allclose(_strengths(drawn), _strengths(network)):
            yield "a conditional draw changed the strengths, which were fitted"


def _mutual_pairs(network: Network) -> int:
    return int(network.has_edges(*network.edges[::-1]).sum()) // 2


def _degrees(network: Network) -> Ints:
    return np.append(network.out_degrees, network.in_degrees)


def _strengths(network: Network) -> Floats:
    return np.append(network.out_strengths, network.in_strengths)


def _sampling_breaches(network: Network, fit: Fit) -> Iterator[str]:
    try:
        if (made := _draws(fit)) is None:
            return
        if not isinstance(made, Draws):
            yield f"its replicates came as a {type(made).__name__}, not as Draws"
        draws = _replicates(made, network)
    except InputError as error:
        yield f"a draw is not a network on the same nodes: {error}"
        return
    if not draws or (len(draws) != DRAWS and not fit.stored):
        yield f"it gave {len(draws)} draws" + f" where {DRAWS} were asked for" * (not fit.stored)
    if not fit.sample and not all(isinstance(each, Network) for each in made.networks):
        yield "its Draws hold something other than a gofreport.Network"
    if fit.dyads:
        whole = np.triu(network.observed_mask() & network.observed_mask().T)
        both = fit.dyads.states(*np.nonzero(whole))[3].sum()
        gap = np.mean([_mutual_pairs(drawn) for drawn in draws]) - both
        if abs(gap) > TOLERATED_DEVIATIONS * np.sqrt((both + 1 / len(draws)) / len(draws)):
            yield "the draws do not have the fit's own reciprocity"
    if fit.law:
        numbers = np.arange(network.size)
        chances = fit.law.probabilities(numbers[:, None], numbers) * network.observed_mask()
        mean = np.mean([drawn.out_degrees for drawn in draws], axis=0)
        deviation = np.sqrt((chances * (1 - chances)).sum(axis=1) / len(draws)) + 1 / len(draws)
        if (abs(mean - chances.sum(axis=1)) > TOLERATED_DEVIATIONS * deviation).any():
            yield "the draws do not follow the fit's own odds"
    if network.weighted and all((drawn.arc_weights == 1).all() for drawn in draws):
        yield "the model has weights, but its draws have none"
    if fit.weights:
        pairs, mean = network.pairs(), np.mean([drawn.total_weight for drawn in draws])
        deviation = np.sqrt(fit.weights.variances(*pairs).sum() / len(draws))
        if abs(mean - fit.weights.means(*pairs).sum()) > TOLERATED_DEVIATIONS * deviation:
            yield "the draws do not have the fit's own mean weights"


def _regression_breaches(network: Network, fit: Fit) -> Iterator[str]:
    pairs = network.pairs()
    chances = fit.odds.probabilities(*pairs) if fit.odds else None
    if fit.dyads:  # a dyad's chance is that of one direction, times the other's given the first
        chances = np.where(
            pairs[0] < pairs[1],
            fit.dyads.given_reverse(network, *pairs),
            fit.dyads.probabilities(*pairs),
        )
    if fit.likelihood:
        stated = fit.likelihood()
        if not isinstance(stated, Likelihood):
            yield f"`likelihood()` returned a {type(stated).__name__}, not a Likelihood"
        most = np.inf if fit.outcome == "amounts" else 1e-6  # a density may pass 1
        if not stated.value <= most or not (stated.parameters or 0) >= 0:
            yield "the log-likelihood is not at most 0, or the parameters not at least 0"
        own = None
        if fit.weights:
            own = float(fit.weights.log_probabilities(*pairs, network.weights_of(*pairs)).sum())
        elif chances is not None:
            own = bernoulli_log_likelihood(1.0 * network.has_edges(*pairs), 1, chances)
        # Estimated labels are paid for on top.
        gap = 0 if own is None or stated.incomparable else stated.value - own
        if (gap > 0.01 and not stated.shrunk) or (gap < -0.01 and not fit.estimated_blocks):
            yield f"the log-likelihood is {stated.value:.6g}, but its odds give {own:.6g}"
    if fit.design and not fit.weights:
        rows = fit.design(*pairs)
        if (
            fit.dyads
            or chances is None
            or not sparse.issparse(rows)
            or rows.shape[0] != len(chances)
        ):
            yield "a design needs odds, and must give a sparse matrix with a row for each pair"
        elif isinstance(fit.design, LinearDesign):
            # Pairs that are all but certain have no finite log-odds to match.
            finite = abs(logit(chances)) < 15
            columns, log_odds = rows.toarray()[finite], logit(chances[finite])
            if not np.allclose(
                columns @ np.linalg.lstsq(columns, log_odds, None)[0], log_odds, atol=1e-3
            ):
                yield "the log-odds are not linear in the columns of the linear design"
