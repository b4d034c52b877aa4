"""A paragraph for a paper, which states what this run did and nothing else."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from gofreport.report.findings import series
from gofreport.report.findings.bibliography import known, works
from gofreport.report.findings.departures import EnvelopeCheck
from gofreport.report.findings.misfits import degenerate, envelope_checks
from gofreport.report.findings.summary import kind_of, verdict_label
from gofreport.report.latex import latex
from gofreport.report.wording import (
    capital,
    counted,
    listed,
    number,
    p_value,
    printable,
    sentences,
    uncapital,
)
from gofreport.results import ModelResult, NetworkSummary, Prediction, Results, StatisticResult

_SCHEMES = {
    "latin": ("Latin-square cross-validation", ["dabbs2016"]),
    "random": ("cross-validation with pairs dealt to folds at random", []),
    "net": ("cross-validation over blocks of nodes", ["chen2018"]),
    "loo": ("leave-one-out cross-validation", []),
}
_SOURCES = {
    "forecasts": "as supplied, for pairs that their maker declared held out",
    "next wave": "as forecasts of the last wave, from a fit to the wave before it",
    "test list": "on the supplied list of pairs, which were hidden in fitting",
    "in-sample": "in sample, on pairs that the fit had seen",
    "replicates": "in sample, as estimated from the replicates",
    "conditional": "in sample, each given all other pairs",
}
# Citations travel through the text between these, which `printable` keeps out of all else.
_MARK = "\0"


@dataclass(frozen=True)
class Methods:
    marked: str

    @property
    def keys(self) -> list[str]:
        return known(",".join(self.marked.split(_MARK)[1::2]).split(","))

    def plain(self) -> str:
        return self._written(
            str, lambda keys: f" ({'; '.join(works()[key].citation() for key in keys)})"
        )

    def latex(self) -> str:
        return self._written(latex, lambda keys: f"~\\cite{{{','.join(keys)}}}")

    def _written(self, text: Callable[[str], str], cite: Callable[[list[str]], str]) -> str:
        parts = enumerate(self.marked.split(_MARK))
        return "".join(cite(part.split(",")) if at % 2 else text(part) for at, part in parts)


def methods(results: Results) -> Methods:
    network, audit = results.network, results.audit
    kind = kind_of(network)
    article = "a weighted" if network.weighted else "an" if kind == "undirected" else "a"
    version = printable(f"gofreport {audit.versions.get('gofreport', '')}").strip()
    checked = [model for model in results.models if verdict_label(model) != "failed"]
    failed = [model for model in results.models if model not in checked]
    size = f"{counted(network.nodes, 'node')} and {counted(network.edges, 'edge')}"
    data = f"{article} {kind} network of {size}"
    if network.series:
        data = f"{series.in_a_phrase(network, kind)} ({size} in all)"
    parts = [
        f"We used {version} (seed {audit.settings.seed}) on {data}"
        + (f" to check {'; '.join(_described(checked))}" if checked else ""),
        f"No result could be obtained for {_names(failed)}" if failed else None,
        f"We left out {counted(network.missing_dyads, 'pair')} of unknown state"
        if network.missing_dyads
        else None,
        *_for_each(checked, _view if network.weighted else lambda _: None),
        *_simulation(results, checked),
        *_scoring(checked),
        *_comparing(results),
    ]
    return Methods(sentences(*parts))


def _cite(keys: Iterable[str]) -> str:
    found = known(keys)
    return f"{_MARK}{','.join(found)}{_MARK}" if found else ""


def _described(models: list[ModelResult]) -> Iterator[str]:
    """Each work is cited for the first model that rests on it."""
    cited: list[str] = []
    for model in models:
        fresh = [key for key in model.citations if key not in cited]
        cited += fresh
        written = f" ({model.formula})" if model.formula else ""
        yield printable(f"“{model.name}”{written}, the {model.description}") + _cite(fresh)


def _grouped(
    models: list[ModelResult], say: Callable[[ModelResult], str | None]
) -> dict[str, list[ModelResult]]:
    groups: dict[str, list[ModelResult]] = {}
    for model in models:
        if statement := say(model):
            groups.setdefault(statement, []).append(model)
    return groups


def _names(models: list[ModelResult]) -> str:
    return listed(printable(model.name) for model in models)


def _for_each(models: list[ModelResult], say: Callable[[ModelResult], str | None]) -> list[str]:
    """Each statement once, naming its models unless it holds for all."""
    return [
        capital(statement) if len(some) == len(models) else f"For {_names(some)}, {statement}"
        for statement, some in _grouped(models, say).items()
    ]


def _view(model: ModelResult) -> str | None:
    return None if model.weighted else "we used only whether pairs have a tie, and not its weight"


def _simulation(results: Results, checked: list[ModelResult]) -> list[str]:
    alpha = results.audit.settings.alpha
    checks = [check for model in checked for check in envelope_checks(model, alpha)]
    if not checks:
        return []
    titles = dict.fromkeys(
        printable(r.title_in_sentence) + _cite(r.result.citations) for r in checks
    )
    parts = [
        *_for_each(checked, _replicates),
        *(series.how_pooled(checked, results.network) if results.network.series else []),
        *_for_each(checked, _unlabelled),
        *_for_each(checked, partial(_parts_left_out, results.network)),
        *_references(checked),
        f"The statistics were {listed(titles)}",
        *_for_each(checked, partial(_left_out, checks)),
    ]
    parts += map(printable, approximations(check.result for check in checks))
    if runaway := [model for model in checked if degenerate(model)]:
        parts.append(f"We did not test {_names(runaway)}, found degenerate or not converged")
    if tested := [m for m in checked if m.p_value is not None and m not in runaway]:
        groups = _grouped(tested, lambda m: f"{m.verdict} (p = {p_value(m.p_value, alpha)})")
        verdicts = [
            f"{_names(some)} {'was' if len(some) == 1 else 'were'} {verdict}"
            for verdict, some in groups.items()
        ]
        parts += [
            "The statistics that had not been fitted were combined in one global envelope "
            f"test by extreme rank length{_cite(['myllymaki2017'])}, in which curves far beyond "
            "all others rank first",
            *series.how_tested(tested, results.network),
            f"At level {alpha:g}, {'; '.join(verdicts)}",
        ]
    return parts + _for_each(checked, _spectral)


def _left_out(checks: list[EnvelopeCheck], model: ModelResult) -> str | None:
    absent = (
        check.title_in_sentence
        for check in checks
        if check.name not in model.statistics
        and not check.impossible
        and (model.weighted or not check.result.weighted)
    )
    titles = printable(listed(dict.fromkeys(absent)))
    if not model.statistics:
        return "we computed none of them"
    return f"we left out {titles}" if titles else None


def _spectral(model: ModelResult) -> str | None:
    if model.spectral_fit is None:
        return None
    draws = counted(model.spectral_fit.draws, "draw")
    whose = " of the ties" * model.weighted
    return f"the spectral fit{_cite(['shore2015'])}{whose} was computed from {draws}"


def approximations(statistics: Iterable[StatisticResult]) -> list[str]:
    shared: dict[str, dict[str, None]] = {}
    for result in statistics:
        if result.approximation:
            shared.setdefault(result.approximation, {})[uncapital(result.title)] = None
    return [f"For the {listed(titles)}: {uncapital(how)}" for how, titles in shared.items()]


def _replicates(model: ModelResult) -> str | None:
    if not model.statistics:
        return None
    dependent = model.effective_replicates < model.replicates
    effective = f" ({number(model.effective_replicates)} effectively independent)" * dependent
    if model.reference == "permutation":
        return f"the test used {counted(model.replicates, 'permutation')}"
    which = "each" if model.by_network else "the"
    return f"{which} network was compared with {counted(model.replicates, 'replicate')}{effective}"


def _parts_left_out(network: NetworkSummary, model: ModelResult) -> str | None:
    absent = sum(bool(each.reason) for each in model.by_network)
    what = counted(absent, series.noun(network))
    return f"we left out {what} that it could not be tested on" if absent else None


def _unlabelled(model: ModelResult) -> str | None:
    return (
        None if model.labelled else "the replicates' nodes were not identified with the network's"
    )


def _references(checked: list[ModelResult]) -> Iterator[str]:
    """Each reference once, and then what it meant for each of its models."""
    simulated = [model for model in checked if model.statistics and not degenerate(model)]
    for reference, some in _grouped(simulated, lambda model: model.reference).items():
        reasons = _grouped(some, lambda model: printable(model.reference_reason or ""))
        chained = any({"degrees", "strengths"} & set(model.keeps) for model in some)
        whose = f" for {_names(some)}" * (len(some) < len(checked))
        yield f"The {reference} reference{_cite(['besag1989'] * chained)} was used{whose}"
        for reason, models in reasons.items():
            yield reason if models == some else f"For {_names(models)}, {uncapital(reason)}"


def _scoring(checked: list[ModelResult]) -> list[str]:
    def scored(model: ModelResult) -> str | None:
        if model.prediction is None:
            return None
        sample = ", on a sample of the pairs" * model.prediction.sampled
        fixed = ", leaving out pairs that the model fixes" * bool(model.prediction.fixed_pairs)
        what = "predictions" if model.prediction.log_loss is None else "probabilities"
        if (facts := model.prediction.listed) and facts.sampling == "sampled":
            scale = "network" if model.prediction.sampled else "list"
            sample = f", with non-edges sampled at a rate of {facts.sampling_rate:.3g}"
            sample += f", on the {scale}'s scale" * (what == "probabilities")
        return f"link {what} were scored {_how_scored(model.prediction)}{sample}{fixed}"

    def calibrated(model: ModelResult) -> str | None:
        found = model.prediction and model.prediction.calibration
        if not found:
            return None
        tests = ["redrawing the outcomes from the forecasts"] * (found.p_value is not None)
        if found.model_p_value is not None:
            draws = f"{found.model_band.draws} " if found.model_band else ""
            forecast = model.prediction and model.prediction.source == "next wave"
            what = "forecast" if forecast else "cross-validation"
            stopped = f", stopping early with a sequential p-value{_cite(['besag1991'])}"
            tests.append(
                f"repeating the {what} on {draws}networks drawn from the fit"
                + stopped * found.model_test_stopped
            )
        return (
            f"calibration was assessed with isotonic reliability curves{_cite(['dimitriadis2021'])}"
            + (f", and tested by {' and by '.join(tests)}" if tests else "")
        )

    def weighed(model: ModelResult) -> str | None:
        if not (model.prediction and model.prediction.weights):
            return None
        test = ", and tested by their randomised probability integral transform"
        test *= model.prediction.pit_p_value is not None
        return f"weights were given the log score on the same pairs{test}"

    return [said for part in (scored, calibrated, weighed) for said in _for_each(checked, part)]


def _how_scored(prediction: Prediction) -> str:
    if prediction.source != "cross-validation":
        return _SOURCES[prediction.source]
    scheme, keys = _SCHEMES.get(prediction.scheme or "", ("cross-validation", []))
    folds = f"{prediction.folds}-fold " if prediction.folds and prediction.scheme != "loo" else ""
    repeats = f", done {prediction.repeats} times" if (prediction.repeats or 1) > 1 else ""
    return f"by {folds}{scheme}{_cite(keys)}{repeats}"


def _comparing(results: Results) -> list[str]:
    compared = results.comparison
    if compared is None:
        return []
    means = []
    if sum(row.log_loss is not None for row in compared.standings) > 1:
        means.append("held-out log loss (preferring the simplest of those close to the lowest)")
    means += [
        name.upper()
        for name in ("aic", "bic")
        if sum(getattr(row, name) is not None for row in compared.standings) > 1
    ]
    further = [printable(f"“{table.title}”") + _cite(table.citations) for table in compared.tables]
    return [
        f"Models were compared by {listed(means)}" if means else "",
        f"Further analyses are tabled as {listed(further)}" if further else "",
    ]
