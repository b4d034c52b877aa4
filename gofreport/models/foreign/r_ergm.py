"""A fit that R's ergm saved with `saveRDS`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.errors import FitError, InputError
from gofreport.core.joined import join
from gofreport.core.network import Network, Reading
from gofreport.models.foreign.ergm import MAX_CHANGES, Ergm
from gofreport.models.foreign.ergm_chain import first_interval
from gofreport.models.foreign.ergm_series import SideBySide
from gofreport.models.foreign.ergm_terms import Term
from gofreport.models.foreign.source import Foreign, usable_names, with_matrices
from gofreport.models.rscript import RError, run_r


def read_ergm(path: str | PathLike[str], *, slow_refit: bool = False) -> Foreign:
    """Read a fit through Rscript. The file can hold code, which R then runs."""
    file = Path(path).expanduser()
    try:
        saved = file.read_bytes()
    except OSError as error:
        raise InputError(
            f"{file} cannot be read ({error.strerror}). In R, saveRDS(fit, 'fit.rds') writes it."
        ) from None
    answer = run_r("read", saved, seed=0, limit=MAX_CHANGES)
    network = with_matrices(_network(answer, file.name), _matrices(answer))
    several = _several(answer, network) if "blocks" in answer else None
    named = join(several.series) if several else network
    width = len(answer["observed"])
    labels = iter(answer["labels"])
    terms = [
        Term(call, tuple(islice(labels, count)), bool(independent))
        for call, count, independent in zip(
            answer["calls"], answer["widths"], answer["independent"], strict=True
        )
    ]
    engine = _Engine(saved, quotable=all(all(term.printable_labels(named)) for term in terms))
    sample = answer["sample"].reshape(-1, width) if "sample" in answer else None
    model = Ergm(
        tool=f"R's {answer['packages'][-1]}",
        citations=("hunter2008", "krivitsky2023"),
        network=network,
        terms=terms,
        written=answer["written"],
        written_constraints=" + ".join(answer["written_constraints"]),
        reference=answer["reference"][0] if network.weighted else "",
        constraints=answer["constraints"],
        joint_constraints=answer["joint_constraints"],
        free=answer["free"].reshape(-1, 2) if "free" in answer else None,
        method=answer["method"][0],
        converged=bool(answer["converged"][0]),
        log_likelihood=next((float(x) for x in answer["log_likelihood"] if np.isfinite(x)), None),
        likelihood_error=float(np.sqrt(np.nansum(answer["likelihood_variance"]))),
        parameters=int(answer["parameters"][0]),
        observations=float(min(answer["observations"], default=np.inf)),
        coefficients=answer["coefficients"],
        standard_errors=answer["standard_errors"],
        statistics=answer["statistic_names"],
        weights=answer["weights"],
        gradient=answer["gradient"].reshape(width, -1),
        observed=answer["observed"],
        changes=answer["changes"].reshape(-1, width + 2) if "changes" in answer else None,
        interval=first_interval(
            network.edge_count, sample, answer.get("interval", [0])[0], network.weighted
        ),
        walk=engine.walk,
        impute=engine.impute,
        walk_from=engine.walk_from,
        slow_refit=slow_refit,
        forkable=True,
        fingerprint=sha256(saved).hexdigest(),
    )
    versions = dict(zip(("R", *answer["packages"]), answer["versions"], strict=True))
    name = f"ergm:{file.name}"
    return (
        several.foreign(model, name, versions)
        if several
        else Foreign(network, model.fit, name, versions)
    )


def _several(answer: Mapping[str, Any], whole: Network) -> SideBySide:
    first = answer["first_wave"].reshape(-1, 2) if "first_wave" in answer else None
    return SideBySide.of(whole, answer["names"], answer["blocks"], answer["block_labels"], first)


def _network(answer: Mapping[str, Any], source: str) -> Network:
    size, names = int(answer["size"][0]), answer["names"]
    is_row = [bool(i < answer["rows"][0]) for i in range(size)] if len(answer["rows"]) else None
    names, assumptions = usable_names(names, is_row)
    edges, missing = answer["edges"], answer["missing"]
    (response,) = answer.get("response", [None])
    return Network.build(
        names,
        edges[::2],
        edges[1::2],
        directed=bool(answer["directed"][0]),
        is_row=is_row,
        attributes={
            key: answer["values"][i * size : (i + 1) * size]
            for i, key in enumerate(answer["attributes"])
        },
        missing=(missing[::2], missing[1::2]),
        reading=Reading(
            source, "ergm fit", "the fit's network", weight_name=response, assumptions=assumptions
        ),
        weights=answer.get("edge_values"),
    )


def _matrices(answer: Mapping[str, Any]) -> dict[str, Floats]:
    if not answer["matrices"]:
        return {}
    shapes = answer["matrix_shapes"].reshape(-1, 2)
    cells = np.split(answer["matrix_cells"], shapes.prod(axis=1).cumsum()[:-1])
    return dict(zip(answer["matrices"], map(np.reshape, cells, shapes), strict=True))


@dataclass(frozen=True, eq=False)
class _Engine:
    saved: bytes  # so that a worker needs no file, and the fit cannot change during a run
    quotable: bool  # R's messages quote the terms, so a report may show them only if those are safe

    def walk(
        self, strides: Sequence[int], most_edges: int, rng: Generator
    ) -> tuple[list[Ints], Floats]:
        return self._walked(self._run("simulate", rng, strides=strides, most_edges=most_edges))

    def walk_from(
        self, kept: Bools, strides: Sequence[int], most_edges: int, rng: Generator
    ) -> tuple[list[Ints], Floats]:
        try:
            answer = self._run("project", rng, kept=kept, strides=strides, most_edges=most_edges)
        except RError:
            raise FitError("R's ergm could not fit it to a half.") from None
        return self._walked(answer)

    def _walked(self, answer: Mapping[str, Any]) -> tuple[list[Ints], Floats]:
        counts = answer["counts"]
        rows = answer["edges"].reshape(-1, 2)
        if "edge_values" in answer:
            rows = np.column_stack([rows, answer["edge_values"]])
        edges = np.split(rows, np.cumsum(counts)[:-1])
        return edges, answer["statistics"].reshape(len(counts), -1)

    def impute(
        self, edges: Ints, missing: Ints, strides: Sequence[int], refit: bool, rng: Generator
    ) -> tuple[Ints, Floats]:
        task = "refit" if refit else "predict"
        answer = self._run(task, rng, edges=edges, missing=missing, strides=strides)
        return answer["pairs"].reshape(-1, 2), answer["probabilities"]

    def _run(self, task: str, rng: Generator, **numbers: Any) -> Mapping[str, Any]:
        try:
            return run_r(task, self.saved, seed=rng.integers(2**31 - 1), **numbers)
        except RError as error:
            if self.quotable:
                raise FitError(str(error)) from None
            raise
