"""Any form under any law, as a regression. Its rows are the edges, or else all pairs of cells."""

import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.random import Generator
from scipy import sparse

from gofreport.core.arrays import Bools, Floats, Ints, Pairs, cached
from gofreport.core.errors import FitError
from gofreport.core.network import Network
from gofreport.core.odds import EdgeOdds, log_chance_of_zero
from gofreport.core.pairs import distinct, key_pairs, keys_as, pair_keys
from gofreport.models.abilities import Details, Likelihood
from gofreport.models.families.weighted.design import Design
from gofreport.models.families.weighted.form import TWO_PARTS, Form, Law, Means
from gofreport.models.families.weighted.newton import Newton, Point
from gofreport.models.families.weighted.responses import (
    LARGEST_LOG,
    MOST_TRUNCATED,
    AmountRows,
    CountRows,
    Slopes,
)
from gofreport.models.runaway import UNKNOWN

MOST_PAIRED_NODES = 3000  # where each pair of nodes is a row
EXACT, NEAR = 1e-10, 0.01  # nats left before a last step: for each row, and each 1,000 parameters
TERM_DEVIATION = 5.0  # of the prior for a term's effect over its whole range
NO_CHANCE = -25.0  # the effect of a level whose counts are all the least possible
FEW_ROWS, STAND_INS = 5000, 4  # the second is the empty rows sampled for each likely edge
START_SHARE = 0.04  # of the empty rows, at least, in the sample that gives a start
FLAT = 1e-3  # nats
SINGULAR = 1e-9  # an eigenvalue of the information, as a share of its diagonal
INTERCEPT = "intercept"


@dataclass(frozen=True, eq=False)
class WeightRegression:
    """The parameters: an intercept, the terms, the pairs of blocks, senders, and receivers."""

    network: Network
    form: Form
    law: Law

    @cached
    def best(self) -> Means:
        return self._means(self._best)

    @cached
    def shrunk(self) -> Means:
        """An amount's variance includes the doubt about its median."""
        means = self._means(self._shrunk)
        if self.law != "lognormal":
            return means
        return replace(means, dispersion=means.dispersion + self._newton.uncertainty(self._shrunk))

    def drawn(self, rng: Generator) -> Means:
        return self._means(self._newton.drawn(self._shrunk, rng))

    def again(self, replicate: Network) -> Means:
        if not replicate.edge_count:
            return self._means(self._shrunk)
        if self.law in TWO_PARTS:
            newton = Newton(self._design(replicate.edges), self._rows(replicate))
        elif self._stand_ins:
            newton = self._sampled(replicate, *self._stand_ins)
        else:
            newton = Newton(self._newton.design, self._rows(replicate))
        return self._means(newton.maximum(self._shrunk, self._near))

    @cached
    def likelihood(self) -> Likelihood:
        free = self._identified[0] + self._free_levels()
        unbounded = self.law == "lognormal" and self._at_bound
        return Likelihood(
            self._at_best.value,
            free + (self.law != "poisson"),
            incomparable="The amounts are fitted exactly, so their density has no maximum."
            if unbounded
            else None,
        )

    @cached
    def details(self) -> Details:
        point, (_, unique), errors = self._best, self._identified, self._standard_errors()
        found, runaway, notes = dict[str, tuple[float, float]](), list[str](), []
        if terms := self.form.terms:
            # The constant is not among the terms where node effects take it in.
            first, prefix = int(self.form.by_node), "weight." * (self.law in TWO_PARTS)
            names = [x and prefix + (INTERCEPT if x == "edges" else x) for x in terms.names]
            own = slice(first, first + len(names))
            lost = unique[own] & (errors[own] > UNKNOWN)
            shown = np.where(unique[own] & ~lost, errors[own], np.nan) / terms.scales
            values = zip(point.parameters[own] / terms.scales, shown, strict=True)
            found, runaway = dict(zip(names, values, strict=True)), list(compress(names, lost))
            if terms.rounding.any():
                notes.append("For speed, numbers were rounded, by too little to show in a weight.")
            if not unique[own].all():
                notes.append("Some terms are collinear, so their coefficients are not unique.")
        if self.law != "poisson":
            dispersion = math.exp(point.log_dispersion)
            found["dispersion"] = dispersion, np.nan if self._at_bound else errors[-1] * dispersion
            notes.append(self._dispersion_in_words(dispersion))
        return Details(
            {name: float(value) for name, (value, _) in found.items() if name},
            tuple(notes),
            converged=point.converged,
            runaway=tuple(runaway),
            standard_errors={name: float(x) for name, (_, x) in found.items() if name and x > 0},
        )

    @property
    def rounding(self) -> float:
        """The typical error that rounded numbers leave in a log mean, over a weight's own noise."""
        terms = self.form.terms
        if terms is None or not terms.rounding.any():
            return 0.0
        slopes = self._shrunk.parameters[int(self.form.by_node) :][: len(terms.names)]
        information = self._newton.slopes(self._shrunk).information.sum()
        sharpness = math.sqrt(max(information / max(self.network.edge_count, 1), 1))
        return float(np.linalg.norm(terms.rounding * slopes)) * sharpness

    def _dispersion_in_words(self, dispersion: float) -> str:
        if self.law == "lognormal":
            return "The dispersion is the variance of an amount's logarithm."
        words = "A count with mean μ has variance μ + dispersion × μ²"
        words += ", before its zeros are cut off." if self.law == "hurdle" else "."
        if self._at_bound and dispersion > MOST_TRUNCATED / 2:
            words += " The dispersion stopped at its bound, where counts are all but logarithmic."
        elif self._at_bound and dispersion < 1:
            words += (
                " The dispersion stopped near 0: the fitted means leave no more than Poisson noise."
            )
        return words

    @cached
    def _shrunk(self) -> Point:
        design, network = self._newton.design, self.network
        parameters, (level, log_dispersion) = np.zeros(design.size), self._newton.rows.start
        parameters[0], first_node = level, design.width + self._block_count**2
        groups = np.ones(design.size, np.int64)
        groups[: design.width] = 0
        if self.form.by_node:
            sides = [network.sides, network.sides + 1][: 1 + network.directed]
            groups[first_node:] = 2 + np.concatenate(sides)
        precisions = np.ones(design.size)
        if design.columns.size:
            ranges = np.ptp(design.columns, axis=1)
            precisions[: design.width] = (np.where(ranges > 0, ranges, 1) / TERM_DEVIATION) ** 2
        precisions[0] = 1e-4
        start, rows = Point(parameters, log_dispersion, precisions), design.columns.shape[1]
        if self.law not in TWO_PARTS and self._is_sparse:
            # Most of the way is found on a sample of the empty rows.
            share = max(START_SHARE, STAND_INS * network.edge_count / rows)
            sample = self._sampled(network, *_sample(np.broadcast_to(share, rows)))
            start = sample.maximum(start, self._near, groups)
        return self._newton.maximum(start, self._near, groups)

    @cached
    def _best(self) -> Point:
        design, start = self._newton.design, self._shrunk
        used = design.level_sums(np.ones(design.columns.shape[1])) > 0
        least = used & (design.level_sums(1.0 * self._newton.rows.above_least) == 0)
        point = Point(np.where(least, NO_CHANCE, start.parameters), start.log_dispersion)
        return self._newton.maximum(point, EXACT * max(design.columns.shape[1], 1000))

    @property
    def _near(self) -> float:
        return NEAR * max(self._newton.design.size / 1000, 1)

    @cached
    def _at_bound(self) -> bool:
        """Whether the likelihood sets the dispersion no bound on one side."""
        bounds, here = self._newton.rows.bounds, self._best.log_dispersion
        if not bounds or min(here - bounds[0], bounds[1] - here) < 1:
            return True
        # Near Poisson the likelihood is so flat that the search may stop anywhere.
        least = self._best._replace(log_dispersion=bounds[0])
        return self._newton.slopes(least).value > self._at_best.value - FLAT

    @cached
    def _at_best(self) -> Slopes:
        return self._newton.slopes(self._best)

    @cached
    def _block_count(self) -> int:
        """0 where the intercept is the one rate."""
        count = int(self.form.blocks.max()) + 1
        return 0 if self.form.terms or count == self.network.sides.max() + 1 else count

    @cached
    def _cells(self) -> Ints:
        """Of nodes that the form cannot tell apart."""
        return np.arange(self.network.size) if self.form.by_node else self.form.blocks

    @cached
    def _pairs(self) -> tuple[Pairs, Floats, Ints]:
        """A pair of nodes for each row, the pairs that it stands for, and the key of its cells."""
        network, cells = self.network, self._cells
        if self.form.by_node and not self.form.terms and network.size > MOST_PAIRED_NODES:
            raise FitError(
                f"With node effects, `weights=negbin` visits every pair, and takes at most "
                f"{MOST_PAIRED_NODES:,} nodes. Use `weights=hurdle`."
            )
        if np.array_equal(cells, np.arange(network.size)):
            keys = pair_keys(*network.pairs())
            keys.sort(kind="stable")  # those of a series may be out of order
            return key_pairs(keys), np.ones(len(keys)), keys
        counts = network.counted_once(network.observed_counts(cells, cells))
        seen, first = np.nonzero(counts), np.unique(cells, return_index=True)[1]
        return (first[seen[0]], first[seen[1]]), counts[seen], pair_keys(*seen)

    @property
    def _is_sparse(self) -> bool:
        return len(self._pairs[1]) >= FEW_ROWS + 2 * STAND_INS * self.network.edge_count

    @cached
    def _stand_ins(self) -> tuple[Ints, Floats] | None:
        """For refits: one sample of the rows that serves them all."""
        if not self._is_sparse:
            return None
        ends, pairs, _ = self._pairs
        zeros = log_chance_of_zero(self.shrunk.rates.odds(*ends), self.shrunk.dispersion)
        shares = -np.expm1(pairs * zeros)
        least = np.minimum(*(np.bincount(each, shares)[each] for each in ends))
        return _sample(np.minimum(STAND_INS * shares * np.maximum(1, STAND_INS / least), 1))

    def _sampled(self, network: Network, sample: Ints, stands_for: Floats) -> Newton:
        """On the rows that have a weight, and the empty ones in the sample."""
        own, weights = self._rows_of_edges(network), network.edge_weights
        kept = distinct(np.concatenate([own, sample]))
        times, own = np.empty(len(kept)), kept.searchsorted(own)
        times[kept.searchsorted(sample)] = stands_for
        times[own] = 1
        totals = np.bincount(own, weights, len(kept)).astype(float)
        rows = CountRows(self.law, totals, self._pairs[1][kept] * times, weights)
        return Newton(self._newton.design.take(kept), rows)

    def _rows_of_edges(self, network: Network) -> Ints:
        cells = (self._cells[ends] for ends in network.edges)
        return self._pairs[2].searchsorted(keys_as(network.directed, *cells))

    @cached
    def _ends(self) -> Pairs:
        return self.network.edges if self.law in TWO_PARTS else self._pairs[0]

    @cached
    def _newton(self) -> Newton:
        return Newton(self._design(self._ends), self._rows(self.network))

    def _rows(self, network: Network) -> CountRows | AmountRows:
        weights = network.edge_weights
        if self.law == "lognormal":
            return AmountRows(np.log(weights))
        if self.law == "hurdle":
            return CountRows(self.law, weights, 1.0, weights)
        pairs = self._pairs[1]
        totals = np.bincount(self._rows_of_edges(network), weights, len(pairs))
        return CountRows(self.law, np.asarray(totals, float), pairs, weights)

    def _design(self, ends: Pairs) -> Design:
        (tails, heads), network, form, count = ends, self.network, self.form, self._block_count
        columns: Floats = np.ones((1, len(tails)))
        if terms := form.terms:
            own = terms.columns[:, *terms.places(tails, heads)]
            columns = np.vstack([columns, own]) if form.by_node else own
        places, size = [], len(columns) + count**2
        if form.by_node:
            places += [size + tails, size + network.size * network.directed + heads]
            size += network.size * (1 + network.directed)
        if count:
            r, s = self._block_pairs(ends)
            places.append(len(columns) + r * count + s)
        levels = np.array(places, np.int32).reshape(len(places), len(tails))
        return Design(np.ascontiguousarray(columns), levels, size)

    def _block_pairs(self, ends: Pairs) -> Pairs:
        r, s = self.form.blocks[ends[0]], self.form.blocks[ends[1]]
        return (r, s) if self.network.directed else (np.minimum(r, s), np.maximum(r, s))

    def _means(self, point: Point) -> Means:
        network, form, count = self.network, self.form, self._block_count
        width = self._newton.design.width
        slopes, table, effects = np.split(point.parameters, [width, width + count**2])
        sender: Floats
        receiver: Floats
        sender = receiver = np.zeros(network.size)
        if form.by_node:
            sender, receiver = effects[: network.size], effects[-network.size :]
        if terms := form.terms:
            logs = np.tensordot(slopes[int(form.by_node) :], terms.columns, 1)
            logs = terms.table(logs, network.directed or terms.symmetric)
            if form.by_node:  # each node is a cell
                logs += np.add.outer(sender + slopes[0] / 2, receiver + slopes[0] / 2)
                sender = receiver = np.zeros(network.size)
        elif count:
            logs = table.reshape(count, count)
            logs = slopes[0] + (logs if network.directed else np.triu(logs) + np.triu(logs, 1).T)
        else:
            logs = np.full((form.blocks.max() + 1,) * 2, slopes[0])
        sender, receiver = (np.exp(x.clip(-LARGEST_LOG, LARGEST_LOG)) for x in (sender, receiver))
        table = np.exp(logs.clip(-LARGEST_LOG, LARGEST_LOG, out=logs), out=logs)
        dispersion = 0.0 if self.law == "poisson" else math.exp(point.log_dispersion)
        return Means(EdgeOdds(sender, receiver, form.blocks, table), dispersion, point.converged)

    def _free_levels(self) -> int:
        """The rank of the factors."""
        directed, blocks = self.network.directed, self._block_pairs(self._ends)
        rates = distinct(pair_keys(*blocks))[: self._block_count**2]
        if not self.form.by_node:
            return len(rates)
        free = _free_effects(self._ends, directed)
        if len(rates):
            free += len(rates) - _free_effects(key_pairs(rates), directed)
        return min(free, len(blocks[0]))

    @cached
    def _identified(self) -> tuple[int, Bools]:
        """How many of the columns the rows can tell apart, and which are unique."""
        design = self._newton.design
        strengths, directions, _ = self._spectrum(np.ones(design.columns.shape[1]))
        is_null = strengths < SINGULAR
        return int(np.sum(~is_null)), (directions[:, is_null] ** 2).sum(axis=1) < 1e-6

    def _standard_errors(self) -> Floats:
        """Of the columns, and then of a log dispersion that is clear of its bounds."""
        here = self._at_best
        more = None if self._at_bound else self._newton.by_dispersion(self._best, here)[1:]
        strengths, directions, sizes = self._spectrum(here.information, more)
        kept = slice(self._newton.design.width - self._identified[0], None)
        return np.sqrt(directions[:, kept] ** 2 @ (1 / strengths[kept].clip(1e-30))) / sizes

    def _spectrum(
        self, weights: Floats, dispersion: tuple[float, Floats] | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """Of the scaled information that the factors leave, with its scales."""
        design = self._newton.design
        pulls = design.columns * weights
        information = pulls @ design.columns.T
        if dispersion:
            pulls = np.vstack([pulls, -dispersion[1]])
            across = design.columns @ pulls[-1]
            information = np.block([[information, across[:, None]], [across, dispersion[0]]])
        sizes = np.sqrt(abs(information.diagonal()).clip(1e-30))
        information -= design.reduced(weights, pulls)
        return *np.linalg.eigh(information / np.outer(sizes, sizes)), sizes


def _sample(shares: Floats) -> tuple[Ints, Floats]:
    """Rows that were taken with these chances, and how many each stands for."""
    taken = np.flatnonzero(np.random.default_rng(0).random(len(shares)) < shares)
    return taken, 1 / shares[taken]


def _free_effects(ends: Pairs, directed: bool) -> int:
    """The rank of sums of the ends' effects: one is lost in each component with two sides."""
    size = int(max(ends[0].max(), ends[1].max())) + 1
    tails, heads = ends if directed else (np.concatenate(ends), np.concatenate(ends[::-1]))
    labels = np.arange(2 * size, dtype=np.int32)
    # A few of the pairs join most of the ends, and leave few others that matter.
    for stride in len(tails) // (16 * size) + 1, 1:
        sent, received = labels[tails[::stride]], labels[size:][heads[::stride]]
        apart = sent != received
        cover = sparse.coo_array(
            (np.ones(apart.sum()), (sent[apart], received[apart])), (labels.max() + 1,) * 2
        )
        count, joined = sparse.csgraph.connected_components(cover, directed=False)
        labels = joined[labels]
    if directed:
        return 2 * size - count
    return size - len(np.unique(labels[np.tile(labels[:size] != labels[size:], 2)])) // 2
