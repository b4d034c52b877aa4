"""`verify`: reruns a saved report and says whether, and where, it differs.

A report is not trusted. Only built-in models are rebuilt from it; no file that it names is opened.
"""

import json
from collections.abc import Iterator
from functools import partial
from typing import Unpack

import msgspec

from gofreport import provenance, specs
from gofreport.core.errors import refuse_unknown
from gofreport.core.network import Network
from gofreport.models.family_specs import split_spec
from gofreport.models.supplied import ModelLike
from gofreport.pipeline import MAX_JOBS, run
from gofreport.readers import NetworkLike, ReadingOptions, SeriesLike, as_network
from gofreport.report import Report, visible_changes
from gofreport.report.output import files
from gofreport.report.output.files import PathLike
from gofreport.results import Audit, NetworkSummary, Results, Settings, to_dict
from gofreport.results.settings import checked_settings, listed, whole_number
from gofreport.simulation.workers import Workers
from gofreport.statistics import StatisticsLike
from gofreport.verification import monte_carlo
from gofreport.verification.claims import Claims
from gofreport.verification.fields import Fields, Place, differences, fields
from gofreport.verification.inputs import models_for, network_for, with_attributes
from gofreport.verification.outcomes import Verification

__all__ = [
    "Audit",
    "Fields",
    "Network",
    "Place",
    "Settings",
    "Verification",
    "monte_carlo",
    "verify",
]

_COUNTS = (
    "nodes",
    "edges",
    "directed",
    "bipartite",
    "parts",
    "missing_dyads",
    "isolates",
    "weighted",
    "total_weight",
    "series",
    "networks",
)


def verify(
    report: PathLike,
    network: NetworkLike | SeriesLike | None = None,
    model: ModelLike | None = None,
    *,
    statistics: StatisticsLike = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    **reading: Unpack[ReadingOptions],
) -> Verification:
    """Rerun a saved report. The result is true if it was reproduced, or is consistent.

    Parameters
    ----------
    report
        A report saved as JSON, HTML or PDF.
    network
        The network, unless the report or a model carries it.
    model, statistics
        The models that are not built in, and the author's own functions.
    jobs, scheduler, progress
        As for `check`.
    **reading
        The options of `read_network`. They default to the report's, except for `nodes` and `pairs`.

    Examples
    --------
    >>> gofreport.check(nx.karate_club_graph(), "er", 19).save("fit.json")
    >>> gofreport.verify("fit.json", nx.karate_club_graph()).outcome
    'reproduced'
    """
    refuse_unknown(reading, verify, as_network)
    content = files.embedded_json(report, files.read_report(report))
    saved = Report(content).results
    settings = checked_settings(**msgspec.structs.asdict(saved.audit.settings))
    given = [] if model is None else specs.candidates(model, settings)
    observed, options = network_for(saved, network, given, reading)
    here = provenance.audit(observed, given, settings, options)
    same_product = saved.audit.versions.get("gofreport") == here.versions["gofreport"]

    pages = visible_changes(report)
    faults = [*_misnamed(saved)]
    if same_product:
        faults += [*_unknown_fields(content, saved), *([] if pages.excuse else pages.changes)]
    if faults:
        return Verification("altered", tuple(faults))
    summary = provenance.summarise(observed)
    if mismatches := _data_mismatches(saved.network, summary):
        return Verification("other data", mismatches)

    models = models_for(saved, given, settings)
    functions = {getattr(each, "__name__", None): each for each in listed(statistics)}
    names = saved.audit.settings.statistics
    requested = None if names is None else [functions.get(name, name) for name in names]
    cores = None if jobs is None else whole_number("jobs", jobs, 1, MAX_JOBS)
    with Workers(cores, scheduler, progress) as workers:
        again = partial(
            run,
            with_attributes(observed, saved.network),
            models,
            requested=requested,
            workers=workers,
            reading=options,
        )
        rerun = again(settings=settings)
        claims = Claims(saved, rerun, summary.attributes, here, network is None)
        if not all(isinstance(each, str) for each in requested or ()):
            claims.due["audit", "command"] = None
        claims.uncompared += [*pages.changes, *filter(None, [pages.excuse])]
        if same_product:
            return claims.judged(lambda settings: again(settings=settings))
        return claims.of_another_version()


def _misnamed(saved: Results) -> Iterator[str]:
    names = [model.name for model in saved.models]
    yield from (f"Several models are named {x!r}." for x in set(names) if names.count(x) > 1)
    for model in saved.models:
        if model.built_in and specs.is_built_in(model.name):
            called, given = split_spec(model.name), split_spec(model.spec or "")
            # "sbm" is a fair name for sbm:k=3, and for bagging:sbm.
            if called != given and (called[1] or called[0] not in (given[0], model.family)):
                yield f"The model that it calls {model.name!r} is {model.spec}."


def _unknown_fields(content: bytes, saved: Results) -> Iterator[str]:
    known = fields(to_dict(saved))
    for place in fields(json.loads(content)).keys() - known.keys():
        yield f"{'.'.join(place)} is no part of gofreport's results."


def _data_mismatches(saved: NetworkSummary, here: NetworkSummary) -> tuple[str, ...]:
    if saved.fingerprint != here.fingerprint:
        counts = (
            fields({key: getattr(each, key) for key in _COUNTS}, ("network",))
            for each in (saved, here)
        )
        return tuple(differences(*counts)) or (
            "the counts agree, but the names or the edges do not",
        )
    attributes = saved.attribute_fingerprints, here.attribute_fingerprints
    pairs = saved.pair_fingerprints, here.pair_fingerprints
    kinds = [
        ("node attribute", *attributes, "give the node table with --nodes"),
        ("pair covariate", *pairs, "give its table with --pairs"),
    ]
    return tuple(
        f"the {what} {name!r} " + ("has other values" if name in found else f"is absent: {cure}")
        for what, due, found, cure in kinds
        for name, fingerprint in due.items()
        if found.get(name) != fingerprint
    )
