"""Degrees: nodes differ in how many ties they form."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import betaln, logit, xlog1py, xlogy

from gofreport.core.arrays import Floats, Ints
from gofreport.core.network import Network
from gofreport.suggestions.regression import Entries, regress
from gofreport.suggestions.sample import Sample
from gofreport.suggestions.term import Gain, Setting, Term

DECAY = 0.5  # of gwdegree
_RATIO = 1 - math.exp(-DECAY)
PRECISIONS = 0.1, 1e4  # of the node effects
ERGM_TERMS: tuple[str, ...] = "gwdegree", "gwodegree", "gwidegree", "gwb1degree", "gwb2degree"
ERGM_TERMS += "nodecovar", "nodeocovar", "nodeicovar", "b1sociality", "b2sociality"


def terms(setting: Setting) -> Iterator[Term]:
    if setting.has_degrees:
        return
    if setting.ergm and not setting.law:
        yield Term("degrees", _fit_gwdegree, _gwdegree)
    else:
        yield Term("degrees", _fit_beside_closure, _root_degrees, one_sided=True, by_node=True)


def _degrees(network: Network) -> list[Ints]:
    """Of each kind of role, in the order of `Sample.by_role`."""
    if network.rows is not None:
        return np.split(network.out_degrees, [network.rows])
    return [network.out_degrees, network.in_degrees][: 1 + network.directed]


def _root_degrees(network: Network) -> Floats:
    """On a scale on which all vary alike, less what the density adds to all."""
    return np.concatenate(
        [(root := np.sqrt(each + 0.4)) - root.mean() for each in _degrees(network)]
    )


def _fit_beside_closure(sample: Sample) -> Gain:
    """Closure that went first has taken up uneven degrees, so the two are fitted together."""
    effects = fit_effects(sample)
    if sample.dependence - sample.returned <= 1:
        return effects
    degrees = np.concatenate(_degrees(sample.network))
    others = np.add(*(np.log1p(degrees[ends] - sample.linked) for ends in sample.ends))
    gain = regress(sample, [Entries(others)])
    # Two edges see each pair of ties at a node. Closure is in this fit, so costs nothing more.
    shared = 2 * (sample.dispersion - sample.dependence + sample.returned + 1) / sample.dispersion
    gain = replace(gain, nats=gain.nats / shared * (gain.sign > 0))
    return max(effects, gain, key=lambda each: each.penalised(sample.edges))


def fit_effects(sample: Sample) -> Gain:
    degrees, dispersion = _degrees(sample.network), sample.dispersion - sample.returned
    cuts = [len(degrees[0])][: len(degrees) - 1]
    means = np.split(sample.by_role(sample.expected), cuts)
    variances = np.split(sample.by_role(sample.variances), cuts)
    gains, effects, weights = zip(
        *(
            random_effects(*(each / dispersion for each in role))
            for role in zip(degrees, means, variances, strict=True)
        ),
        strict=True,
    )
    effect, weight = np.concatenate(effects), np.concatenate(weights) * dispersion
    # Each pair's own edge is left out of its nodes' effects, or later terms would seem to lose.
    changes = [effect[ends] + np.log1p(-(sample.linked / weight[ends])) for ends in sample.ends]
    nats = sum(gains) / (1 + sample.returned)
    return Gain(nats, len(gains), np.add(*changes), nodes=min(map(len, degrees)))


def random_effects(
    degrees: Floats, means: Floats, variances: Floats
) -> tuple[float, Floats, Floats]:
    """The gain in marginal likelihood from random effects, each effect, and the ties behind it.

    A degree is taken as the binomial with its mean and variance, and its chance is then beta.
    """
    chances = (1 - variances / (means + 1e-12)).clip(1e-6, 1 - 1e-6)
    misses = np.maximum(means / chances - degrees, 0)
    fixed = (xlogy(degrees, chances) + xlog1py(misses, -chances)).sum()

    def prior(log_precision: float) -> tuple[Floats, Floats]:
        return math.exp(log_precision) / (1 - chances), math.exp(log_precision) / chances

    def loss(log_precision: float) -> float:
        hit, miss = prior(log_precision)
        return fixed - (betaln(hit + degrees, miss + misses) - betaln(hit, miss)).sum()

    grid = np.arange(math.log(PRECISIONS[0]), math.log(PRECISIONS[1]), 0.04).tolist()
    rising = bisect_left(
        range(len(grid) - 1), True, key=lambda i: loss(grid[i + 1]) > loss(grid[i])
    )
    best = grid[rising]
    hit, miss = prior(best)
    effects = np.log((hit + degrees) / (miss + misses)) - logit(chances)
    return max(-loss(best), 0), effects, hit + degrees


def _gwdegree(network: Network) -> Floats:
    return np.array([(1 - _RATIO**each).sum() for each in _degrees(network)])


def _fit_gwdegree(sample: Sample) -> Gain:
    kinds = _degrees(sample.network)
    degrees = np.concatenate(kinds)
    changes = [_RATIO ** (degrees[ends] - sample.linked) for ends in sample.ends]
    gain = regress(sample, [Entries(x) for x in (changes if kinds[1:] else [np.add(*changes)])])
    # Two edges see each pair of ties that meet at a node.
    return replace(gain, nats=gain.nats / 2)
