"""What the last wave says of the next: old ties stay, and new ones close its open paths."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gofreport.core.arrays import Floats, Ints
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.models.by_part import by_pair
from gofreport.statistics.change import partners_before
from gofreport.suggestions.regression import Entries, regress
from gofreport.suggestions.sample import Sample
from gofreport.suggestions.term import Gain, Setting, Term

_Column = Callable[[Ints, Ints], Floats]


def terms(setting: Setting) -> Iterator[Term]:
    network = setting.network
    if setting.law or not (isinstance(network, Joined) and network.previous):
        return
    tied = network.previous.ties.weights_of
    yield Term("memory", partial(_fit, tied), partial(_total, tied), one_sided=True)
    closing = by_pair(network, [partial(_paths_closed, part) for part in network.parts])
    yield Term("closure", partial(_fit, closing), partial(_total, closing), one_sided=True)


def _paths_closed(wave: Network, tails: Ints, heads: Ints) -> Floats:
    past = wave.node_set.past
    assert past
    return np.log1p(partners_before(past, tails, heads)) * ~past.previous.has_edges(tails, heads)


def _fit(column: _Column, sample: Sample) -> Gain:
    return regress(sample, [Entries(column(sample.tails, sample.heads))])


def _total(column: _Column, network: Network) -> Floats:
    return column(*network.edges).sum(keepdims=True)
