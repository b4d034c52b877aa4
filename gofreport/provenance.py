"""What a report records of its inputs, so that the run can be repeated."""

import hashlib
import json
import os
import platform
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import scipy
from threadpoolctl import threadpool_info

from gofreport.core.command_words import (
    PYTHON_OBJECT,
    file_words,
    model_words,
    option_words,
    reading_words,
)
from gofreport.core.errors import InputError
from gofreport.core.joined import join
from gofreport.core.network import Network, Reading, Treatment
from gofreport.core.series import Series, present, with_absent
from gofreport.readers.cells import number
from gofreport.readers.networks import recorded
from gofreport.results import Audit, EmbeddedNetwork, ModelResult, NetworkSummary, Settings
from gofreport.results.run import AsRead, EmbeddedMember
from gofreport.results.settings import DEFAULTS

if TYPE_CHECKING:
    from gofreport.specs import Candidate

LIBRARIES = ("gofreport", "numpy", "scipy", "numba", "networkx")
_DAMAGED = "The network embedded in the report is damaged. Use another copy."
_version = cache(version)


def summarise(network: Network | Series) -> NetworkSummary:
    if isinstance(network, Series):
        return _of_series(network)
    reading = network.reading
    return NetworkSummary(
        nodes=network.size,
        edges=network.edge_count,
        directed=network.directed,
        bipartite=network.bipartite,
        weighted=network.weighted,
        missing_dyads=network.missing_count,
        loops_dropped=reading.loops_dropped,
        repeats_merged=reading.repeats_merged,
        weights_ignored=reading.weights_ignored,
        total_weight=network.total_weight if network.weighted else None,
        parts=_parts(network),
        pairs=network.pair_count,
        density=network.edge_count / network.pair_count if network.pair_count else None,
        isolates=int(np.sum(network.out_degrees + network.in_degrees == 0)),
        attributes=list(network.attributes),
        fingerprint=network.fingerprint,
        # Salted with the data, so that a short list of values cannot be found by trying them all.
        attribute_fingerprints={
            name: hashlib.sha256(json.dumps([network.names, values]).encode()).hexdigest()
            for name, values in network.attributes.items()
        },
        pair_fingerprints=network.pair_fingerprints,
        source=reading.source,
        file_format=reading.format,
        node_order=reading.node_order,
        assumptions=list(reading.assumptions),
    )


def _of_series(series: Series) -> NetworkSummary:
    """Edges, pairs and isolates are summed over the networks. A node of waves counts once."""
    whole, sizes = (
        summarise(join(replace(series, kind="collection"))),
        [int(present(each).sum()) for each in series],
    )
    return msgspec.structs.replace(
        whole,
        nodes=series.size,
        parts=_parts(series[0]) if series.kind == "waves" else whole.parts,
        isolates=whole.isolates - (whole.nodes - sum(sizes)),
        fingerprint=series.fingerprint,
        series=series.kind,
        networks=len(series),
        sizes=(min(sizes), max(sizes)),
        files=list(series.reading.files),
    )


def _parts(network: Network) -> list[int] | None:
    return None if network.rows is None else [network.rows, network.size - network.rows]


def audit(
    network: Network | Series,
    models: Sequence["Candidate"],
    settings: Settings,
    reading: Mapping[str, Any],
) -> Audit:
    libraries = LIBRARIES + ("matplotlib", "pillow") * settings.drawing
    carrier = next((model.name for model in models if model.network is network), None)
    own = {} if carrier else dict(network.reading.options)
    options = own | {key: x for key, x in recorded(reading).items() if key not in own}
    return Audit(
        versions={"python": platform.python_version()}
        | {name: _version(name) for name in libraries}
        | {tool: number for model in models for tool, number in model.versions.items()},
        machine=dict(_machine()),
        settings=settings,
        reading=options,
        network_from=carrier,
        command=command(network.reading, models, settings, options, carrier),
        created=created(),
    )


@cache
def _machine() -> dict[str, str]:
    """What decides the last digits of floating-point work."""
    from llvmlite.binding import get_host_cpu_name

    blas = np.show_config("dicts")["Build Dependencies"]["blas"]
    kernels = sorted({each.get("architecture") or "" for each in threadpool_info()} - {""})
    return {
        "processor": f"{platform.machine()} {get_host_cpu_name()} under {platform.system()}",
        "BLAS": " ".join([blas["name"], blas.get("version", ""), *kernels]).strip(),
    }


def embed(network: Network | Series) -> EmbeddedNetwork:
    if isinstance(network, Series):
        members = [
            EmbeddedMember(
                label=label,
                network=embed(each),
                parts=_parts(each),
                absent=np.flatnonzero(~present(each)).tolist(),
            )
            for label, each in zip(network.labels, network, strict=True)
        ]
        read = msgspec.convert(network.reading, AsRead, from_attributes=True)
        return EmbeddedNetwork(
            names=[],
            edges=[],
            missing=[],
            attributes={},
            stated_order=None,
            reading=read,
            members=members,
        )
    tails, heads = network.missing.listed
    once = network.directed | (tails < heads)
    order, treatment = network.node_set.stated_order, network.reading.treatment
    whole = treatment.uncut
    if whole and (whole.size == network.size or whole.kind != network.kind):
        whole = None
    return EmbeddedNetwork(
        names=list(network.names),
        edges=np.column_stack(network.edges).tolist(),
        missing=np.column_stack([tails[once], heads[once]]).tolist(),
        attributes={name: list(values) for name, values in network.attributes.items()},
        stated_order=None if order is None else order.tolist(),
        weights=list(map(str, network.edge_weights.tolist())) if network.weighted else None,
        min_weight=treatment.min_weight,
        redirected=treatment.redirected,
        largest_component=treatment.uncut is not None,
        uncut=embed(whole) if whole else None,
        uncut_parts=_parts(whole) if whole else None,
        reading=msgspec.convert(network.reading, AsRead, from_attributes=True),
        pair_covariates={
            name: [
                (int(i), int(j), str(x)) for i, j, x in zip(*scipy.sparse.find(table), strict=True)
            ]
            for name, table in network.node_set.pair_tables.items()
        },
    )


def embedded_data(data: EmbeddedNetwork, summary: NetworkSummary) -> Network | Series:
    if not summary.series:
        return embedded_network(data, summary)
    networks = []
    for member in data.members:
        each = embedded_network(
            member.network, msgspec.structs.replace(summary, parts=member.parts)
        )
        networks.append(with_absent(each, np.isin(np.arange(each.size), member.absent)))
    nodes = {(each.rows, each.names) for each in networks}
    if len(networks) < 2 or not data.reading or (summary.series == "waves" and len(nodes) > 1):
        raise InputError(_DAMAGED)
    labels = tuple(member.label for member in data.members)
    return Series(
        summary.series, tuple(networks), labels, Reading(**msgspec.structs.asdict(data.reading))
    )


def embedded_network(data: EmbeddedNetwork, summary: NetworkSummary) -> Network:
    size = len(data.names)
    order = list(range(size)) if data.stated_order is None else data.stated_order
    height, width = summary.parts or (size, size)
    cells = [cell for table in data.pair_covariates.values() for cell in table]
    weights = None if data.weights is None else np.array(list(map(number, data.weights)), float)
    if (
        (
            weights is not None
            and (len(weights) != len(data.edges) or not np.isfinite(weights).all())
        )
        or height + width != size * (1 if summary.parts else 2)
        or not all(0 <= row < height and 0 <= column < width for row, column, _ in cells)
        or sorted(order) != list(range(size))
        or any(len(values) != size for values in data.attributes.values())
        or not all(0 <= node < size for pair in (*data.edges, *data.missing) for node in pair)
    ):
        raise InputError(_DAMAGED)
    stated: dict[str, Any] = {
        "format": "data embedded in a report",
        "node_order": summary.node_order,
    }
    if data.reading:
        stated = msgspec.structs.asdict(data.reading)
    place = np.argsort(order)
    edges, missing = (
        place[np.array(pairs, int).reshape(-1, 2).T] for pairs in (data.edges, data.missing)
    )
    network = Network.build(
        [data.names[i] for i in order],
        edges[0],
        edges[1],
        directed=summary.directed,
        is_row=[i < summary.parts[0] for i in order] if summary.parts else None,
        attributes={key: [values[i] for i in order] for key, values in data.attributes.items()},
        missing=(missing[0], missing[1]),
        reading=Reading(**stated),
        weights=weights,
    )
    tables = {}
    for name, table in data.pair_covariates.items():
        places = np.array([cell[:2] for cell in table], int).reshape(-1, 2)
        values = np.array([number(text) for _, _, text in table], float)
        tables[name] = network.pair_table(places[:, 0], places[:, 1], values)
    network = network.with_pair_tables(tables)
    if data.stated_order is None:
        network = replace(network, node_set=replace(network.node_set, stated_order=None))
    uncut = network if data.largest_component else None
    if data.uncut:
        uncut = embedded_network(
            data.uncut, msgspec.structs.replace(summary, parts=data.uncut_parts)
        )
    treatment = Treatment(data.min_weight, data.redirected, uncut)
    return replace(network, reading=replace(network.reading, treatment=treatment))


def created() -> str | None:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC).isoformat() if epoch else None
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH is {epoch!r}. Set it to whole seconds.") from None


def command(
    read: Reading | NetworkSummary,
    models: Sequence["Candidate | ModelResult"],
    settings: Settings,
    reading: Mapping[str, Any],
    carrier: str | None,
) -> str | None:
    """The command that repeats a run, if all that it took came from files."""
    is_series = bool(reading.keys() & {"waves", "collection"})
    files = [] if carrier else read.files if is_series else [read.source] * bool(read.source)
    objects = PYTHON_OBJECT in reading.values() or not all(model.spec for model in models)
    if objects or not (files or carrier):
        return None
    words = ["gofreport", "check", *file_words(*files)]
    for key, value in reading.items():
        words += reading_words(key, value)
    words += model_words([(model.name, str(model.spec)) for model in models])
    defaults = msgspec.structs.asdict(DEFAULTS)
    for key, value in msgspec.structs.asdict(settings).items():
        if value != defaults[key] or key == "seed":
            words += option_words(key, value)
    return shlex.join([*words, "-o", "report.html"])
