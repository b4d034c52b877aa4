"""ergmx's `btergm`. Its fit keeps no network, so the model is built again on the user's waves."""

from dataclasses import replace
from functools import partial
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import sparse

from gofreport.core.covariates import as_numbers
from gofreport.core.errors import InputError
from gofreport.core.joined import Joined
from gofreport.core.network import Network
from gofreport.models.foreign.ergm_terms import Term
from gofreport.models.foreign.ergmx_fits import as_ergm, as_written, plain_network
from gofreport.models.foreign.source import Foreign
from gofreport.models.protocol import Fit

_CURE = (
    "Give gofreport.Waves the graphs that it was fitted to, with their attributes, and the "
    "matrices of any edgecov terms as `pairs`."
)


def from_btergm(fit: Any) -> Foreign:
    versions = {"ergmx": version("ergmx")}
    return Foreign(None, partial(_fit, fit), "ergmx btergm", versions, of_series=True)


def _fit(fit: Any, network: Network, rng: Generator) -> Fit:
    import ergmx
    from ergmx._model import bind
    from ergmx.terms import Formula

    lags = {term.lag for term in fit.formula if getattr(term, "temporal", False)} - {0}
    if lags - {1}:
        raise InputError("It looks back further than the last wave, which cannot be checked.")
    count = fit.time_steps - (not lags)
    if not (
        isinstance(network, Joined) and (network.series, len(network.parts)) == ("waves", count)
    ):
        raise InputError(f"The model was fitted to {count + 1} waves. {_CURE}")
    try:
        steps = [_step(fit, part, time) for time, part in enumerate(network.parts, 2)]
        for place, (theirs, terms) in enumerate(steps):
            past = network.parts[place].node_set.past
            # btergm keeps the pairs that were missing before, and without lags the nodes too.
            if past and not past.previous.missing and (lags or not past.earlier[-1].missing):
                _confirm(fit, bind(theirs, Formula(terms)), place + (not lags))
        combined = ergmx.Networks([theirs for theirs, _ in steps])
        model = bind(combined, Formula([ergmx.N(Formula(steps[0][1]))]))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"The model was fitted to other waves: {error}. {_CURE}") from None
    whole = SimpleNamespace(
        _model=model, _estimate=SimpleNamespace(interval=0), params=fit.params, sample=None,
        method="MPLE", converged=True, loglik=None, loglik_se=None,
        stderr=dict.fromkeys(fit.names, np.nan),
    )  # fmt: skip
    widths = [len(term.param_names(steps[0][0])) for term in steps[0][1]]
    labels, written = iter(fit.names), list(map(as_written, fit.formula))
    terms = [
        Term(call, tuple(next(labels) for _ in range(width)), term.dyad_independent)
        for call, width, term in zip(written, widths, steps[0][1], strict=True)
    ]
    ergm = as_ergm(whole, plain_network(combined), bayesian=False, slow_refit=False)
    # With independent terms it is a likelihood. Without lags, it took in the first wave too.
    is_exact = lags and all(term.independent for term in terms)
    ergm = replace(ergm, terms=terms, written=written, method="MLE" if is_exact else "MPLE")
    both = zip(network.numbers, network.parts, strict=True)
    numbers = np.concatenate([nodes[part.order] for nodes, part in both])
    return replace(ergm, series="waves", numbering=lambda _: numbers).fit(network, rng)


def _step(fit: Any, part: Network, time: int) -> tuple[Any, list[Any]]:
    """The wave as ergmx holds it, and the terms, of which those of time are now its covariates."""
    from ergmx._btergm import _Step
    from ergmx.terms import EdgeCov

    assert part.previous is not None
    step = _Step([_theirs(part.previous), _theirs(part)], None, 1, [1], False)
    step.time, terms, tables = time, list(fit.formula), dict(step.network.graph_attributes)
    for place, term in enumerate(terms):
        if getattr(term, "temporal", False):
            tables[f".term{place}"], terms[place] = term.covariate(step), EdgeCov(f".term{place}")
    return replace(step.network, graph_attributes=tables), terms


def _theirs(network: Network) -> Any:
    from ergmx._network import Network as Theirs

    order, places = network.order, np.argsort(network.order)

    def rows(tails: Any, heads: Any) -> Any:
        pairs = places[np.column_stack([tails, heads])]
        pairs = pairs if network.directed else np.unique(np.sort(pairs), axis=0)
        return np.ascontiguousarray(pairs, np.uint32)

    attributes = {}
    for name, texts in network.attributes.items():
        numbers = as_numbers(texts)
        values = (
            texts if numbers is None else [int(x) if x % 1 == 0 else x for x in numbers.tolist()]
        )
        attributes[name] = [{"true": True, "false": False}.get(values[i], values[i]) for i in order]
    tables = {
        name: sparse.csr_array(table).toarray()[np.ix_(order, order)]
        for name, table in network.node_set.pair_tables.items()
    }
    edges, missing = rows(*network.edges), rows(*network.missing.listed)
    return Theirs(network.size, network.directed, edges, attributes, None, tables, missing)


def _confirm(fit: Any, model: Any, step: int) -> None:
    """The fit keeps the table of its regression, which these waves must give again."""
    *table, steps = fit._data
    sums = [
        np.concatenate([[pairs.sum(), ties.sum()], pairs @ changes, ties @ changes])
        for changes, ties, pairs in (model.mple_table(), [each[steps == step] for each in table])
    ]
    if sums[0].shape != sums[1].shape or not np.allclose(sums[0], sums[1]):
        raise ValueError("these do not give its terms")
