"""Fits from ergmx: ERGMs, Bayesian ERGMs and latent space models.

ergmx's public calls give neither the observed network nor a chain that can be stopped, so this
reads `_model` and `_estimate`, as they are in version 0.5.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.errors import FitError, InputError
from gofreport.core.network import Network, Reading
from gofreport.core.odds import EdgeOdds
from gofreport.core.pairs import pair_keys
from gofreport.models.abilities import Details, PosteriorSampler
from gofreport.models.foreign.ergm import MAX_CHANGES, Ergm, conditional_probabilities
from gofreport.models.foreign.ergm_chain import first_interval
from gofreport.models.foreign.ergm_formula import HIDDEN
from gofreport.models.foreign.ergm_series import SideBySide
from gofreport.models.foreign.ergm_terms import Term
from gofreport.models.foreign.ergmx_small import SmallMembers
from gofreport.models.foreign.ergmx_subgraphs import on_some_nodes
from gofreport.models.foreign.source import ELSEWHERE, Foreign, align, pairs_for_tool, with_matrices
from gofreport.models.protocol import SLOW, Fit, Refit
from gofreport.readers import as_network
from gofreport.readers.cells import as_text, tidy


def from_ergmx(fit: Any, slow_refit: bool) -> Foreign:
    kind = type(fit).__name__
    if kind == "EgmmeFit":
        raise InputError(
            "It was fitted by EGMME to the long-run statistics of one network, so it has no waves "
            'to be checked against. Fit it to the waves with estimate="CMLE".'
        )
    if kind not in ("ErgmFit", "BergmFit", "ErgmmFit"):
        raise InputError(
            "Of ergmx, the fits of ergm, tergm, btergm, bergm and ergmm can be checked, but not "
            f"a {kind}. {ELSEWHERE}"
        )
    model = fit.model if kind == "ErgmmFit" else fit._model
    theirs = getattr(model, "binary", model.network)
    if theirs.combined and ("_layers" in theirs.graph_attributes or theirs is not model.network):
        raise InputError(f"It models layers, or the values of several networks. {ELSEWHERE}")
    if getattr(model, "target", None) is not None:
        raise InputError(
            f"This fit has target statistics, so its network is synthetic. {ELSEWHERE}"
        )
    versions = {"ergmx": version("ergmx")}
    if theirs.combined:
        whole = plain_network(theirs)
        ergm = as_ergm(fit, whole, kind == "BergmFit", slow_refit)
        if kind == "ErgmFit" and ergm.changes is not None:
            pairs = ergm.changes[:, :2].astype(np.int64)
            if small := SmallMembers.of(model, fit.params, pairs):
                ergm = replace(ergm, walk=small.walk, interval=small.interval)
        name = "ergmx temporal ERGM" if theirs.series else "ergmx joint ERGM"
        return _several(theirs, whole).foreign(ergm, name, versions)
    network = _network(theirs, _values(model, theirs))
    tables = model.network.graph_attributes.items()
    matrices = {str(key): x for key, x in tables if isinstance(x, np.ndarray) and x.ndim == 2}
    network = with_matrices(network, matrices)
    if kind == "ErgmmFit":
        latent = partial(_fit_latent, fit, network, slow_refit)
        return Foreign(network, latent, "ergmx latent space", versions)
    name = "ergmx Bayesian ERGM" if kind == "BergmFit" else "ergmx ERGM"
    return Foreign(
        network, as_ergm(fit, network, kind == "BergmFit", slow_refit).fit, name, versions
    )


def _values(model: Any, theirs: Any) -> Floats | None:
    """Along the edges, if the model has them. Values for the missing pairs may follow."""
    if getattr(model, "valued", False):
        return model.triples[: len(theirs.edges), 2]
    if getattr(model, "family", "Bernoulli") == "Bernoulli":
        return None
    return (model.y if theirs.directed else model.y + model.y.T)[*theirs.edges.T]


def _network(theirs: Any, weights: Floats | None = None) -> Network:
    """Names and attributes as gofreport reads the source graph; pairs and sides as ergmx did."""
    graph = theirs.source  # its edges are left out, with any weights that ergmx never looked at
    if hasattr(graph, "vs"):
        nodes = graph.subgraph_edges([], delete_vertices=False)
    else:
        nodes = graph.edge_subgraph([]).copy()
        nodes.add_nodes_from(graph.nodes(data=True))
    source = as_network(nodes, bipartite=None if theirs.bipartite else False)
    if source.size != theirs.n:
        raise InputError("The graph has gained or lost nodes since it was fitted. Fit it again.")
    return Network.build(
        source.nodes,
        *theirs.edges.T,
        directed=theirs.directed,
        is_row=theirs.mode == 1 if theirs.bipartite else None,
        attributes={key: [x[i] for i in source.order] for key, x in source.attributes.items()},
        missing=tuple(theirs.missing.T),
        reading=Reading(format="ergmx fit", node_order="the fit's network"),
        weights=weights,
    )


def plain_network(combined: Any) -> Network:
    """Several networks as one, with numbers for names."""
    return Network.build(
        list(map(str, range(combined.n))),
        *combined.edges.T,
        directed=combined.directed,
        is_row=combined.mode == 1 if combined.bipartite else None,
        attributes={
            key: tidy(list(map(as_text, x)))
            for key, x in combined.attributes.items()
            if key != "name"
        },
        missing=tuple(combined.missing.T),
        reading=Reading(format="ergmx fit", node_order="the fit's network"),
    )


def _several(theirs: Any, whole: Network) -> SideBySide:
    blocks, names = theirs.blocks, list[str]()
    for part in (block.network for block in blocks):
        is_igraph = hasattr(part.source, "vs")
        names += map(
            as_text, part.attributes.get("name", range(part.n)) if is_igraph else part.source
        )
    about, first = [block.attributes for block in blocks], None
    labels = [each[".Time" if theirs.series else ".NetworkName"] for each in about]
    if theirs.series:
        labels.insert(0, labels[0] - about[0][".TimeDelta"])
        first = blocks[0].prev.edges.astype(np.int64)
    return SideBySide.of(whole, names, theirs.block_ids(), list(map(as_text, labels)), first)


def as_ergm(fit: Any, network: Network, bayesian: bool, slow_refit: bool) -> Ergm:
    model, engine = fit._model, _Engine(fit, bayesian)
    terms = [
        Term(as_written(term), tuple(model.names[place]), term.dyad_independent and not term.curved)
        for term, _, place in model.blocks
    ]
    sample = None if bayesian or fit.sample is None else fit.sample[0]
    every = 0 if bayesian else fit._estimate.interval
    interval = first_interval(network.edge_count, sample, every, network.weighted)
    pairs = network.pair_count + network.missing_count
    if blocks := model.network.blocks:
        pairs = sum(block.network.n**2 for block in blocks) // (2 - network.directed)
    entries = pairs * (model.n_stats + 2)
    has_changes = entries <= MAX_CHANGES and not network.weighted
    constraints = {type(x).__name__.lower(): x.dyad_dependent for x in model.constraints.items}
    written = " + ".join(map(_constraint, model.constraints.items))
    free = None
    if has_changes and not all(constraints.values()):
        space = model._space(bounds=False, preserve=False)
        free = model.core.mple_data(model.network.edges, space)[2]
    return Ergm(
        tool="ergmx",
        citations=("hunter2008",),
        network=network,
        terms=terms,
        written=[as_written(term) for term in model.formula],
        written_constraints=f"~{written}" if written else "",
        reference=_reference(*model.reference) if network.weighted else "",
        constraints=list(constraints),
        joint_constraints=[name for name, joint in constraints.items() if joint],
        free=free,
        method="Bayes" if bayesian else fit.method.replace("MCMLE", "MLE"),
        converged=max(fit.rhat.values()) < 1.1 if bayesian else bool(fit.converged),
        log_likelihood=None if bayesian else fit.loglik,
        likelihood_error=0 if bayesian else fit.loglik_se or 0,
        parameters=int(model.free.sum()),
        observations=model.n_observations,
        coefficients=fit.params,
        standard_errors=np.array(list((fit.sd if bayesian else fit.stderr).values())),
        statistics=model.stat_names,
        weights=model.eta(fit.params),
        gradient=model.jacobian(fit.params),
        observed=model.observed(),
        changes=_changes(model, model.network.edges) if has_changes else None,
        interval=interval
        * (4 if bayesian else 1),  # each draw must also settle at new coefficients
        walk=engine.walk,
        impute=engine.impute,
        walk_from=engine.walk_from,
        slow_refit=slow_refit,
        forkable=False,  # a copy would wait for ever on ergmx's pool of threads
    )


def _constraint(constraint: Any) -> str:
    """ergmx writes `bd` without its arrays, and so as if its other bounds were all of it."""
    text = repr(constraint)
    if not text.startswith("bd("):
        return text
    arrays = [f"{key}={HIDDEN}" for key, x in vars(constraint).items() if isinstance(x, np.ndarray)]
    return f"bd({', '.join(filter(None, [text[3:-1], *arrays]))})"


def _reference(name: str, parameters: Sequence[float]) -> str:
    return f"~{name}({', '.join(f'{x:g}' for x in parameters)})".replace("()", "")


def as_written(term: Any) -> str:
    """`r_call` gives an operator's name alone, without the terms inside it."""
    if hasattr(term, "inner") and hasattr(term, "form"):  # a binary term, applied to weights
        name, _, arguments = as_written(term.inner).removesuffix(")").partition("(")
        return f'{name}({arguments}{", " * bool(arguments)}form = "{term.form}")'
    call = term.r_call()
    return (call if "(" in call else repr(term)).replace("()", "")


def _changes(model: Any, edges: Ints) -> Floats:
    space = None
    if model.network.combined:  # the pairs within the networks, whatever the constraints
        free = np.zeros_like(model.fixed)
        space = replace(model, constraints=type(model.constraints)(), fixed=free).space
    statistics, _, pairs = model.core.mple_data(edges, space)
    table, sides = np.column_stack([pairs, statistics]), model.network.mode
    return table if sides is None else table[sides[pairs[:, 0]] != sides[pairs[:, 1]]]


def _with_pairs(theirs: Any, edges: Ints, missing: Ints) -> Any:
    arrays = (np.ascontiguousarray(pairs, np.uint32) for pairs in (edges, missing))
    return replace(theirs, edges=next(arrays), missing=next(arrays))


def _step(
    model: Any, edges: Any, coefficients: Floats, stride: int, rng: Generator, **more: Any
) -> Any:
    seed, triadic = int(rng.integers(2**63)), model.triadic_weight(None)
    _, last, _ = model.simulate(
        [edges], coefficients, 0, stride, 1, seed, triadic_weight=triadic, **more
    )
    return last[0]


@dataclass(frozen=True, eq=False)
class _Engine:
    fit: Any
    bayesian: bool

    def walk(
        self, strides: Sequence[int], most_edges: int, rng: Generator
    ) -> tuple[list[Ints], Floats]:
        count = len(strides)
        draws = self.fit._thetas(count, rng) if self.bayesian else [self.fit.params] * count
        return self._walk(draws, strides, most_edges, rng)

    def walk_from(
        self, kept: Bools, strides: Sequence[int], most_edges: int, rng: Generator
    ) -> tuple[list[Ints], Floats]:
        model = self.fit._model
        try:
            again = self._fit_again(*on_some_nodes(model.network, model.formula, kept), rng)
        except ValueError as error:
            raise FitError("ergmx could not fit it to a half.") from error
        if list(again._model.names) != list(model.names):
            raise FitError("A half lacks a level of an attribute.")
        return self._walk([again.params] * len(strides), strides, most_edges, rng)

    def _walk(
        self, draws: Sequence[Floats], strides: Sequence[int], most_edges: int, rng: Generator
    ) -> tuple[list[Ints], Floats]:
        model = self.fit._model
        missing = self._keys(model.network.missing)
        edges, seen = model.network.edges, []
        for stride, coefficients in zip(strides, draws, strict=True):
            edges = _step(model, edges, coefficients, stride, rng)
            seen.append(edges[~np.isin(self._keys(edges), missing)] if len(missing) else edges)
            if len(edges) > most_edges:
                break
        return seen, np.array([model.core.summary(pairs) for pairs in seen])

    def _keys(self, pairs: Ints) -> Ints:
        ordered = pairs[:, :2] if self.fit._model.network.directed else np.sort(pairs[:, :2])
        return pair_keys(*ordered.T.astype(np.int64))

    def impute(
        self, edges: Ints, missing: Ints, strides: Sequence[int], refit: bool, rng: Generator
    ) -> tuple[Ints, Floats]:
        fit, model = self.fit, self.fit._model
        if refit:
            fit = self._fit_again(_with_pairs(model.network, edges, missing), model.formula, rng)
        model, weights = fit._model, fit._model.eta(fit.params)
        state = _step(model, model.network.edges, fit.params, strides[0], rng, conditional=True)
        total: Any = 0
        for stride in strides[1:]:
            state = _step(model, state, fit.params, stride, rng, conditional=True)
            pairs, chances = conditional_probabilities(_changes(model, state), weights)
            total += chances
        return pairs, total / len(strides[1:])

    def _fit_again(self, network: Any, formula: Any, rng: Generator) -> Any:
        """It starts afresh: the fitted coefficients have seen the hidden pairs."""
        import ergmx

        fit, model = self.fit, self.fit._model
        try:
            return ergmx.ergm(
                network,
                formula,
                constraints=model.constraints,
                offset_coef=fit.params[model.fixed] if model.fixed.any() else None,
                estimate=fit.method.replace("MCMLE", "MLE"),
                seed=int(rng.integers(2**63)),
                eval_loglik=False,
                control=fit.control,
            )
        except ergmx.DegeneracyError as error:
            raise FitError("ergmx found the model degenerate on a part of the network.") from error


def _fit_latent(fit: Any, own: Network, slow_refit: bool, network: Network, rng: Generator) -> Fit:
    if fit.sample is None:
        raise InputError("This ergmm fit has no posterior sample. Fit it with the default `tofit`.")
    fit, numbers = copy(fit), align(own, network)
    model = fit.model = replace(fit.model, core=None)  # only fitting needs it, and it cannot travel
    places = np.argsort(numbers)
    in_order = np.ix_(places, places)
    pairs = network.pairs()

    def sample(rng: Generator) -> Network:
        (matrix,) = fit.simulate(1, seed=int(rng.integers(2**63)), output="adjacency")
        drawn = network.with_edges(*pairs, matrix[places[pairs[0]], places[pairs[1]]])
        return drawn if own.weighted else drawn.ties

    def refit(training: Network, rng: Generator) -> Fit:
        import ergmx

        hidden = _with_pairs(model.network, *pairs_for_tool(training, numbers))
        seed = int(rng.integers(2**31))
        again = ergmx.ergmm(
            hidden, model.formula, prior=model.prior, control=fit.control, seed=seed
        )
        odds = EdgeOdds.of_matrix(again.predict()[in_order])
        return Fit("refitted latent space model", probabilities=odds.probabilities)

    node_effects = model.sender or model.receiver or model.sociality
    related = {"density", "degrees"} if node_effects else {"density"}
    drawing = Fit(
        f"latent space model in {model.d} dimensions, fitted by Bayesian sampling in ergmx",
        sample=PosteriorSampler(sample),
        related=related,
        details=Details(notes=("Each replicate has its own draw from the posterior.",)),
    )
    if own.weighted:
        related |= {"weight total", "strengths"} if node_effects else {"weight total"}
        return replace(drawing, weighted=True, related=related)
    chances = EdgeOdds.of_matrix(fit.predict()[in_order]).probabilities
    return replace(drawing, probabilities=chances, refit=Refit(refit, SLOW) if slow_refit else None)
