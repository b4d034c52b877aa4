"""Small networks for tests."""

import numpy as np

import gofreport
from gofreport.results import Settings
from gofreport.specs import candidates

KINDS = ["undirected", "directed", "bipartite"]


def build(edges, nodes=None, missing="", **options):
    """From text such as "ab bc", with one letter a node."""
    names = list(nodes or sorted(set(edges + missing) - {" "}))

    def ends(text):
        return [[names.index(pair[end]) for pair in text.split()] for end in (0, 1)]

    return gofreport.Network.build(names, *ends(edges), missing=ends(missing), **options)


def random_network(kind, size=30, density=0.2, seed=0, missing=0.0):
    rng = np.random.default_rng(seed)
    numbers = np.arange(size)
    is_row = numbers < size // 3 if kind == "bipartite" else None
    pairs = numbers[:, None] != numbers if kind == "directed" else numbers[:, None] < numbers
    if is_row is not None:
        pairs &= is_row[:, None] != is_row
    draw = rng.random((size, size))
    return gofreport.Network.build(
        [f"{node:04}" for node in numbers],
        *np.nonzero(pairs & (draw < density)),
        directed=kind == "directed",
        is_row=is_row,
        attributes={
            "group": [str(node % 2) for node in numbers],
            "age": [str(node % 5) for node in numbers],
        },
        missing=np.nonzero(pairs & (draw > 1 - missing)),
    )


def fitted(spec, network, seed=0):
    return candidates(spec, Settings())[0].fit(network, np.random.default_rng(seed))


def quick(network, model, replicates=99, **options):
    """The first model's results, without prediction unless it is asked for."""
    options = {"cv": "none", "jobs": 1, "spectral_fit": False} | options
    return gofreport.check(network, model, replicates, **options).results.models[0]
