"""The section from which a reviewer can tell what was done, and do it again."""

import shlex
from collections.abc import Mapping

import msgspec

from gofreport.core.command_words import (
    FILE_OPTIONS,
    PYTHON_OBJECT,
    file_words,
    model_words,
    reading_words,
)
from gofreport.report.blocks import Block, Code, Facts, Folded, Heading, References, Section, Spare
from gofreport.report.findings.bibliography import works
from gofreport.report.findings.methods import approximations, methods
from gofreport.report.findings.misfits import degenerate
from gofreport.report.findings.summary import network_line
from gofreport.report.wording import counted, listed, number, sentences
from gofreport.results import ModelResult, NetworkSummary, Results


def audit(results: Results) -> Section:
    record, paragraph = results.audit, methods(results)
    versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
    run: dict[str, list[str | None]] = {
        "Settings": [_options(msgspec.structs.asdict(record.settings))],
        "Versions": [versions],
        "Machine": [_options(dict(record.machine))],
        "Made": [record.created],
        "Confidentiality": [_disclosed(results)],
    }
    cited = [works()[key].reference() for key in sorted(paragraph.keys)]
    blocks: list[Block] = [
        *_repeating(results),
        Heading("The data and the run"),
        _data(results.network, record.reading),
        _facts(run),
        Folded("Fingerprints of the covariates", _covariates(results.network)),
        *(each for one in results.models for each in (Heading(f"Model {one.name}"), _model(one))),
        Spare(3, [Heading("Methods, for a paper"), paragraph.plain()]),
        Spare(3, [Heading("References"), References(cited)] * bool(cited)),
    ]
    return Section("Audit", blocks)


def _covariates(network: NetworkSummary) -> list[Block]:
    marks = [*network.attribute_fingerprints.items(), *network.pair_fingerprints.items()]
    return [Facts([(name, [mark]) for name, mark in marks])] if marks else []


def _facts(entries: dict[str, list[str | None]]) -> Facts:
    kept = {term: [line for line in lines if line] for term, lines in entries.items()}
    return Facts([(term, lines) for term, lines in kept.items() if lines])


def _options(options: dict[str, object]) -> str:
    def shown(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, list):
            return ", ".join(value) or "none"
        if isinstance(value, float):
            return f"{value:.12g}"
        return "default" if value is None else str(value)

    return "; ".join(f"{name.replace('_', ' ')}: {shown(value)}" for name, value in options.items())


def _data(network: NetworkSummary, options: Mapping[str, object]) -> Facts:
    changes = [
        f"{counted(count, noun)} {fate}"
        for count, noun, fate in (
            (network.loops_dropped, "loop", "dropped"),
            (network.repeats_merged, "repeated edge", "merged"),
            (network.weights_ignored, "weight", "ignored"),
        )
        if count
    ]
    absent = " or repeated edges" if network.weighted else ", repeated edges or weights"
    return _facts(
        {
            "Read": [
                sentences(
                    network_line(network),
                    f"{counted(network.pairs, 'observed pair')}, "
                    f"{counted(network.isolates, 'isolate')}",
                    f"Format: {network.file_format}",
                )
            ],
            "Changed": [sentences(listed(changes) or f"Nothing: there were no loops{absent}")],
            "Assumed": [*network.assumptions],
            "Options": [_options(dict(options))],
            "Node order": [network.node_order],
            "Attributes": [", ".join(network.attributes)],
            "Pair covariates": [", ".join(network.pair_fingerprints)],
            "Fingerprint": [network.fingerprint],
        }
    )


def _model(model: ModelResult) -> Facts:
    criteria, drawn, likelihood = model.criteria, None, None
    if degenerate(model):
        drawn = f"{number(model.replicates)}, not used in a test"
    elif model.replicates:
        drawn = sentences(
            f"{number(model.replicates)}, of which {number(model.effective_replicates)} effective; "
            f"{model.reference} reference",
            model.reference_reason,
        )
    if criteria:
        likelihood = sentences(
            f"Log-likelihood {number(criteria.log_likelihood, 5)}; "
            f"parameters {number(criteria.parameters)}; "
            f"AIC {number(criteria.aic, 5)}; BIC {number(criteria.bic, 5)}",
            criteria.note,
            criteria.incomparable,
        )
    return _facts(
        {
            "Given as": [model.spec if model.spec != model.name else None],
            "Cautions": [" ".join(each.message for each in model.diagnoses)],
            "Fingerprint": [model.fingerprint],
            "Replicates": [sentences(drawn)],
            "Likelihood": [likelihood],
            "Approximations": [sentences(*approximations(model.statistics.values()))],
            "Notes": [" ".join(model.notes)],
            "Not checked": [f"{what}: {why}" for what, why in model.not_checked.items()],
        }
    )


def _disclosed(results: Results) -> str:
    held = [
        what
        for what, present in (
            ("a drawing of the network", any(model.drawing for model in results.models)),
            ("the names of some nodes", any(model.named for model in results.models)),
            ("the whole network, with its node names", results.data),
        )
        if present
    ]
    if held:
        return f"On request, this report holds {listed(held)}. Share it as you would the data."
    return "This report holds no node names, no list of edges and no value tied to a named node."


def _repeating(results: Results) -> list[Block]:
    command = results.audit.command
    repeat: list[Block] = ["This command repeats the run:", Code(command)] if command else []
    return [*repeat, *_verifying(results)]


def _verifying(results: Results) -> list[Block]:
    """The shell command, or the Python call where the run took Python objects."""
    record, network = results.audit, results.network
    supplied = [model for model in results.models if not model.built_in]
    curves = [each for model in results.models for each in model.statistics.items()]
    functions = list(dict.fromkeys(name for name, curve in curves if curve.topic == "custom"))
    needed = not (results.data or record.network_from)
    tables = {key: x for key, x in record.reading.items() if needed and key in FILE_OPTIONS}
    opening = "To rerun the check and compare the results, put this file's name for REPORT"
    files = network.files if network.series else [network.source] if network.source else []
    if needed and not files:
        opening += ", and the network for NETWORK"
    if functions or PYTHON_OBJECT in tables.values() or not all(each.spec for each in supplied):
        arguments = ["REPORT"]
        if needed:
            arguments.append(repr(files if files[1:] else files[0]) if files else "NETWORK")
        if supplied:
            given = (f"{m.name!r}: {repr(m.spec) if m.spec else '...'}" for m in supplied)
            arguments.append(f"model={{{', '.join(given)}}}")
        if functions:
            arguments.append(f"statistics=[{', '.join(functions)}]")
        arguments += [f"{k}={'...' if x == PYTHON_OBJECT else repr(x)}" for k, x in tables.items()]
        call = f"gofreport.verify({', '.join(arguments)})"
        return [f"{opening}. In Python, with the authors' own objects:", Code(call)]
    words = ["gofreport", "verify", "REPORT"]
    words += file_words(*files or ["NETWORK"]) if needed else []
    words += [word for key, name in tables.items() for word in reading_words(key, name)]
    words += model_words([(model.name, str(model.spec)) for model in supplied])
    return [f"{opening}:", Code(shlex.join(words))]
