"""An exponential-family random graph model that R's ergm or ergmx has fitted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.special import expit

from gofreport.core.arrays import Bools, Floats, Ints, Pairs
from gofreport.core.covariates import look_up
from gofreport.core.errors import FitError
from gofreport.core.joined import Joined
from gofreport.core.limits import MAX_DENSE_NODES
from gofreport.core.network import Network
from gofreport.core.pairs import PairSet
from gofreport.core.series import SeriesKind
from gofreport.models.abilities import Details, GivenOtherPairs, Likelihood, Predictor
from gofreport.models.foreign.ergm_chain import BURN_IN, CERTAIN, ErgmChain, Walk
from gofreport.models.foreign.ergm_direct import DirectChain
from gofreport.models.foreign.ergm_formula import formula
from gofreport.models.foreign.ergm_pairs import PairTerms
from gofreport.models.foreign.ergm_terms import (
    Term,
    fitted_by,
    kept_by,
    related_by,
)
from gofreport.models.foreign.source import align, pairs_for_tool, same_split
from gofreport.models.protocol import SLOW, Fit, Refit
from gofreport.models.runaway import absurd, separating

MAX_CHANGES = 6 * 10**7  # pairs × (statistics + 2)
IMPUTATIONS = 50
FORCED = 20  # log-odds from which an offset is taken to settle a pair's state

# (edges, missing pairs, strides, whether to refit first, rng) gives all pairs, and the probability
# of each given the rest. That is averaged over the missing pairs' draws, one after each stride but
# the first. Pairs are rows of two, in the tool's numbering.
Impute: TypeAlias = Callable[[Ints, Ints, Sequence[int], bool, Generator], tuple[Ints, Floats]]

# Given which of the tool's nodes to fit again, it walks on the whole with their coefficients.
WalkFrom: TypeAlias = Callable[[Bools, Sequence[int], int, Generator], tuple[list[Ints], Floats]]

_METHODS = {
    "MLE": "maximum likelihood",
    "MPLE": "maximum pseudo-likelihood",
    "CD": "contrastive divergence",
    "Bayes": "Bayesian sampling",
}


@dataclass(frozen=True, eq=False)
class Ergm:
    tool: str
    citations: tuple[str, ...]
    network: Network  # in the tool's order
    terms: Sequence[Term]
    written: Sequence[str]  # the terms as the author wrote them
    written_constraints: str
    constraints: Sequence[str]
    joint_constraints: Sequence[str]  # those of them that do more than fix single pairs
    free: Ints | None  # the pairs that constraints leave free; None if all, or if `changes` is
    method: str  # a key of _METHODS
    converged: bool
    log_likelihood: float | None
    likelihood_error: float  # from Monte Carlo
    parameters: int  # this and the next are as the tool counts them for AIC and BIC
    observations: float
    coefficients: Floats
    standard_errors: Floats  # NaN or 0 where there is none
    statistics: Sequence[str]  # they outnumber the coefficients in a curved model
    weights: Floats  # of the statistics
    gradient: Floats  # statistics × coefficients
    observed: Floats  # the statistics, with missing pairs as non-edges
    changes: Floats | None  # for each pair its tail, its head and its change in each statistic
    interval: int
    walk: Walk
    impute: Impute
    slow_refit: bool
    forkable: bool  # the tool works in a forked copy of this process
    fingerprint: str | None = None
    walk_from: WalkFrom | None = None
    reference: str = ""  # the measure of a valued model, as written; empty for a binary one
    # Where `network` holds several: their kind, and the numbers of its nodes in a joined network.
    series: SeriesKind | None = None
    numbering: Callable[[Network], Ints] | None = None

    def fit(self, network: Network, rng: Generator) -> Fit:
        numbers = self.numbering(network) if self.numbering else align(self.network, network)
        # Attributes of one name may differ between the user's network and the fit's.
        own = _with_attributes_of(self.network, network, numbers)
        named = sorted({name for term in self.terms for name in term.attributes(own)})
        shared = [x for x in named if same_split(own.attributes[x], network.attributes.get(x))]
        held = self._held(network, numbers)
        design, fixed = self._design(own, named, numbers, held), self._fixed(network, numbers, held)

        matched = fitted_by(self.terms, network) | (
            design.matches(own, shared) if design else set()
        )
        fitted = kept_by(self.constraints) | (matched if self.method in ("MLE", "Bayes") else set())
        labels = _numbered_if_repeated(x for term in self.terms for x in term.printable_labels(own))
        values = self.coefficients.tolist()
        titles = ", ".join(dict.fromkeys(term.title(own) for term in self.terms))
        kind = "valued ERGM" if self.reference else "ERGM"
        if self.series:
            kind = "temporal ERGM" if self.series == "waves" else "joint ERGM"
        description = f"{kind} with {titles}, fitted by {_METHODS[self.method]} in {self.tool}"
        coefficients = {x: value for x, value in zip(labels, values, strict=True) if x}
        far, separated = self._runaway(held)
        runaway = tuple(label or "" for label in compress(labels, far | separated))
        converged = self.converged and not far.any()
        details = Details(coefficients, (), self.citations, self.fingerprint, converged, runaway)
        offsets = self.coefficients[~self._estimated].tolist()
        response = self.network.reading.weight_name
        arguments = {"response": f'"{response}"' if response else "", "reference": self.reference}
        written = formula(
            own, self.written, arguments | {"constraints": self.written_constraints}, offsets
        )
        details = replace(details, formula=written)
        # Those of a pseudo-likelihood are too small, so they are not passed on.
        if self.method in ("MLE", "Bayes"):
            errors = zip(labels, self.standard_errors.tolist(), far | separated, strict=True)
            kept = {x: error for x, error, ran in errors if x and 0 < error < np.inf and not ran}
            details = replace(details, standard_errors=kept)
        common: dict[str, Any] = {
            "fixed_pairs": fixed,
            "fitted": fitted,
            "related": (related_by(self.terms, self.constraints, own) | matched) - fitted,
            "details": replace(
                details, ergm_terms=frozenset(x for term in self.terms for x in term.names)
            ),
        }
        if design and self._is_logistic:
            conditional = design.conditional(network)
            fit = design.fit(
                network, description, design.log_odds, conditional=conditional, **common
            )
            if self.series and fit.odds:
                pairs = network.pairs()
                fit = replace(
                    fit, sample=partial(_flip, network, pairs, fit.odds.probabilities(*pairs))
                )
            value = design.log_likelihood(network, design.log_odds)
            fit = fit.with_details(
                count_terms=partial(design.totals, list(compress(labels, self._estimated)))
            )
            return replace(fit, likelihood=partial(self._likelihood, value))

        projection = self.gradient[:, self._estimated]
        names = [label or f"unnamed term {i + 1}" for i, label in enumerate(labels)]
        reported = self.log_likelihood
        predicts = self.changes is not None and not self.joint_constraints
        refits = predicts and self.slow_refit and self.method != "Bayes"
        observed = (self.observed @ projection).tolist()
        terms = dict(zip(compress(names, self._estimated), observed, strict=True))
        predictor: Predictor | None = _unscorable if self._fixes_unknown_pairs else None
        if predicts:
            predictor = GivenOtherPairs(self._predictor(network, fixed, numbers, rng))
        refit = partial(self._refit, network, fixed, numbers)
        chain = ErgmChain(
            network, numbers, self.walk, self.interval, projection, terms, self.forkable
        )
        dependent = abs(self.gradient[:, self._independent]).sum(axis=1) == 0
        direct = DirectChain.of(self, dependent, held)
        return Fit(
            description,
            chain=chain.tuned_to(direct.walk, rng) if direct else chain,
            from_subgraph=partial(self._from_subgraph, chain),
            probabilities=predictor,
            refit=Refit(refit, SLOW) if refits else None,
            likelihood=None if reported is None else partial(self._likelihood, reported),
            releases_gil=self.forkable,
            weighted=network.weighted,
            **common,
        ).with_details(notes=self._notes(direct is not None))

    @property
    def _estimated(self) -> Bools:
        return np.array([not x.startswith("offset(") for term in self.terms for x in term.labels])

    @property
    def _is_logistic(self) -> bool:
        independent = all(term.independent for term in self.terms)
        return independent and not self.joint_constraints and self.method == "MLE"

    @property
    def _independent(self) -> Bools:
        return np.array([term.independent for term in self.terms for _ in term.labels])

    @property
    def _fixes_unknown_pairs(self) -> bool:
        forcing = self._independent & ~self._estimated & (abs(self.coefficients) >= FORCED)
        holding = set(self.constraints) - set(self.joint_constraints)
        return self.changes is None and bool(holding or forcing.any())

    def _held(self, network: Network, numbers: Ints) -> Floats:
        """For each row of `changes`, the log-odds by which a constraint holds it as it is, or 0."""
        if self.changes is None or self.free is None:
            return np.zeros(0 if self.changes is None else len(self.changes))
        pairs = numbers[self.changes[:, :2].astype(np.int64)].T
        tails, heads = numbers[self.free].T
        free = PairSet.of(tails, heads, network.directed).contains(*pairs)
        return np.where(free, 0, np.where(network.has_edges(*pairs), CERTAIN, -CERTAIN))

    def _fixed(self, network: Network, numbers: Ints, held: Floats) -> PairSet:
        """By constraints and offsets. A term that was dropped is an estimate, and fixes none."""
        if self.changes is None:
            return PairSet()
        given = self._independent & ~self._estimated
        weights = self.gradient[:, given] @ self.coefficients[given].clip(-CERTAIN, CERTAIN)
        offsets, log_odds = self.changes[:, 2:] @ weights, _log_odds(self.changes, self.weights)
        tails, heads = numbers[self.changes[:, :2].astype(np.int64)].T
        # A pair that defies its offset is scored, to the model's cost.
        side = np.where(network.has_edges(tails, heads), 1, -1)
        fixed = (held != 0) | (np.minimum(side * offsets, side * log_odds) >= FORCED)
        return PairSet.of(tails[fixed], heads[fixed], network.directed)

    def _runaway(self, held: Floats) -> tuple[Bools, Bools]:
        """The coefficients that are absurdly large, and those that separate the pairs."""
        chosen = self._estimated & np.isfinite(self.coefficients)
        far, separated = np.zeros((2, len(chosen)), bool)
        # Dependent terms count subgraphs, so their unit is known even where no pair changes them.
        design = 1.0 * ~self._independent[None, chosen]
        if self.changes is not None:
            log_odds = _log_odds(self.changes, self.weights) + held
            open_ = abs(log_odds) < CERTAIN / 1000
            rows = self.changes[open_, 2:] @ np.nan_to_num(self.gradient[:, chosen])
            if self.method != "Bayes":  # a prior keeps them finite
                separated[chosen] = separating(rows, log_odds[open_])
            design = np.vstack([design, abs(rows).max(axis=0, initial=0)])
        far[chosen] = absurd(design, self.coefficients[chosen])
        return far, separated

    def _design(
        self, network: Network, attributes: list[str], numbers: Ints, held: Floats
    ) -> PairTerms | None:
        independent = self._independent
        if self.changes is None or not (independent & self._estimated).any():
            return None
        if self.series and network.size > MAX_DENSE_NODES:
            return None
        columns, free = self.gradient[:, independent], self._estimated[independent]
        values = np.clip(self.coefficients[independent], -CERTAIN, CERTAIN)
        rows = self.changes[:, 2:] @ columns
        # Summed row by row, so that equal rows give equal sums.
        sums = (rows * (values * ~free)).sum(axis=1), (rows * values).sum(axis=1)
        offset, log_odds = (np.where(held != 0, held, total) for total in sums)
        tails, heads = numbers[self.changes[:, :2].astype(np.int64)].T
        return PairTerms.of(
            network, attributes, tails, heads, np.column_stack([rows[:, free], offset, log_odds])
        )

    def _predictor(
        self, network: Network, fixed: PairSet, numbers: Ints, rng: Generator
    ) -> Predictor:
        edges, missing = _with_fixed_known(network, network, fixed, numbers)
        if len(missing) or self.changes is None:
            answer = self.impute(edges, missing, self._strides, False, rng)
        else:
            answer = conditional_probabilities(self.changes, self.weights)
        return _looking_up(network, numbers, *answer)

    def _refit(
        self, whole: Network, fixed: PairSet, numbers: Ints, training: Network, rng: Generator
    ) -> Fit:
        pairs = _with_fixed_known(whole, training, fixed, numbers)
        answer = self.impute(*pairs, self._strides, True, rng)
        return Fit("refitted ERGM", probabilities=_looking_up(training, numbers, *answer))

    def _from_subgraph(
        self, chain: ErgmChain, kept: Bools, count: int, rng: Generator
    ) -> Sequence[Network]:
        if any(term.is_by_node(self.network) for term in self.terms):
            raise FitError(
                "It has a parameter for each node, so a half says nothing of the others."
            )
        if self.constraints:
            raise FitError("Its constraints are those of the whole network, and not of a half.")
        if self.walk_from is None or self.method == "Bayes" or self.reference:
            raise FitError("It cannot be fitted to a subgraph.")
        walk = partial(self.walk_from, kept[chain.numbers])
        return replace(chain, walk=walk)(count, 1, rng).networks

    @property
    def _strides(self) -> list[int]:
        return [BURN_IN * self.interval, *[self.interval] * IMPUTATIONS]

    def _likelihood(self, value: float) -> Likelihood:
        note = incomparable = None
        if self.reference:
            incomparable = "it is stated relative to the fit's reference measure"
        elif self.joint_constraints or self._fixes_unknown_pairs:
            incomparable = "the fit's constraints restrict the networks that it allows"
        elif self.method != "MLE":
            incomparable = "it is a pseudo-likelihood"
        elif not self._is_logistic:
            note = f"The likelihood was estimated by MCMC in {self.tool}, with simulation error."
        if np.isinf(self.coefficients[self._estimated]).any():
            dropped = f"As in {self.tool}, terms with an infinite estimate are not counted."
            note = f"{note or ''} {dropped}".strip()
        error, observations = self.likelihood_error, self.observations
        return Likelihood(value, self.parameters, note, incomparable, error, observations)

    def _notes(self, direct: bool) -> tuple[str, ...]:
        notes = []
        if direct:
            notes.append(
                "Replicates come from gofreport's own chain, whose change statistics match those "
                f"of {self.tool} for every pair of the network."
            )
        if self.constraints:
            notes.append(f"Replicates obey the fit's constraints ({', '.join(self.constraints)}).")
        if self.reference:
            notes.append("The tool gives no law for a single pair, so its weights are not scored.")
        elif self.joint_constraints:
            notes.append("The tool's probabilities for pairs ignore those, so they are not used.")
        elif self.changes is None:
            notes.append("The network has too many pairs to ask the tool for their probabilities.")
        elif self.method == "Bayes":
            notes.append("Probabilities for pairs are those at the posterior mean.")
        if self.method == "Bayes":
            notes.append("Each replicate has its own draw from the posterior.")
        elif self.method != "MLE":
            notes.append(
                f"A fit by {_METHODS[self.method]} need not reproduce its own terms. If it does "
                "not, refit by maximum likelihood."
            )
        return tuple(notes)


def conditional_probabilities(changes: Floats, weights: Floats) -> tuple[Ints, Floats]:
    return changes[:, :2].astype(np.int64), expit(_log_odds(changes, weights))


def _log_odds(changes: Floats, weights: Floats) -> Floats:
    return changes[:, 2:] @ np.clip(weights, -CERTAIN, CERTAIN)


def _flip(network: Network, pairs: Pairs, chances: Floats, rng: Generator) -> Network:
    """A sampler by blocks would also go through the pairs between the networks of a series."""
    linked = rng.random(len(chances)) < chances
    return network.with_edges(pairs[0][linked], pairs[1][linked])


def _unscorable(tails: Ints, heads: Ints) -> Floats:
    raise FitError("The fit forbids some ties, and the pairs are too many to ask the tool which.")


def _with_fixed_known(
    whole: Network, training: Network, fixed: PairSet, numbers: Ints
) -> tuple[Ints, Ints]:
    """The edges and missing pairs for the tool, which must not draw a fixed pair."""
    edges, missing = pairs_for_tool(training, numbers)
    if not fixed:
        return edges, missing
    known = pairs_for_tool(whole, numbers)[0]
    edges = np.unique(np.vstack([edges, known[fixed.contains(*numbers[known].T)]]), axis=0)
    return edges, missing[~fixed.contains(*numbers[missing].T)]


def _looking_up(network: Network, numbers: Ints, pairs: Ints, chances: Floats) -> Predictor:
    tails, heads = numbers[pairs].T
    table = sparse.csr_array((chances, (tails, heads)), (network.size, network.size))
    table = table if network.directed else table + table.T
    return partial(look_up, table if isinstance(network, Joined) else table.toarray(), None)


def _with_attributes_of(source: Network, network: Network, numbers: Ints) -> Network:
    places = source.order[np.argsort(numbers)]
    attributes = {
        key: tuple(x[i] for i in places) for key, x in source.attributes.items() if key[:1] != "."
    }
    return replace(network, node_set=replace(network.node_set, attributes=attributes))


def _numbered_if_repeated(labels: Iterable[str | None]) -> list[str | None]:
    found: list[str | None] = []
    for number, label in enumerate(labels, 1):
        found.append(f"{label} ({number})" if label and label in found else label)
    return found
