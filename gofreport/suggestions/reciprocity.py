"""Reciprocity: an arc's odds depend on its reverse."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gofreport.core.arrays import Floats
from gofreport.core.network import Network
from gofreport.suggestions.regression import regress_on_others
from gofreport.suggestions.sample import Sample
from gofreport.suggestions.term import Gain, Setting, Term


def terms(setting: Setting) -> Iterator[Term]:
    if setting.network.directed:
        yield Term("reciprocity", fit, _returned)


def fit(sample: Sample) -> Gain:
    network, reverse = sample.network, (sample.heads, sample.tails)
    returned = 1.0 * network.has_edges(*reverse)
    if network.missing:
        returned[network.missing.contains(*reverse)] = network.edge_count / network.pair_count
    # Given its reverse an arc shows little else, so later terms are fitted to the arcs' margins.
    gain = regress_on_others(sample, returned, 2)
    return replace(gain, change=np.zeros(len(returned)), own=None, returned=gain.dependence)


def _returned(network: Network) -> Floats:
    return np.array([network.has_edges(*network.edges[::-1]).sum()], float)
