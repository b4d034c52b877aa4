"""From a spec string or a user's object to the models of a run."""

import inspect
import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from gofreport.comparison import AVERAGES, Average, Bagged, Posterior
from gofreport.core.errors import FitError, InputError, suggestion
from gofreport.core.joined import Joined
from gofreport.core.limits import MAX_MODELS
from gofreport.core.network import Network
from gofreport.core.series import Series
from gofreport.models.by_part import by_part, sharing
from gofreport.models.classifier import Classifier
from gofreport.models.collection_draws import fit_of_collection, is_several
from gofreport.models.families import FAMILIES, Family
from gofreport.models.families.weighted.form import has_counts
from gofreport.models.family_specs import families_in, split_spec
from gofreport.models.forecasts import SuppliedForecasts, forecasts
from gofreport.models.foreign import read_ergm, recognise
from gofreport.models.foreign.source import Foreign
from gofreport.models.memory import Memory
from gofreport.models.posterior_draws import array_has_weights, fit_of_array, is_array
from gofreport.models.protocol import Fit, Fitter, Model, Refit
from gofreport.models.rates import Rates
from gofreport.models.samplers import draws_weights, fit_of_sampler
from gofreport.models.supplied import (
    Supplied,
    fit_of_probabilities,
    fit_of_replicates,
    replicates_have_weights,
)
from gofreport.models.supplied_waves import fit_of_waves
from gofreport.models.user_code import (
    call_fitting,
    checked_fit,
    defined_in,
    fit_draws_weights,
    guarded,
    ignores_its_network,
)
from gofreport.readers import is_forecast_table, is_graph, replicate_files
from gofreport.results import Settings

BASELINES = ("er", "beta", "dcsbm")
WRAPPERS: dict[str, Callable[[Model], Model]] = {"bagging": Bagged, "posterior": Posterior}
FILE_KINDS = ("probabilities", "rates", "predictions", "replicates", "python", "ergm")
LABELLINGS = {"labelled": True, "unlabelled": False}
KINDS = (*FAMILIES, *FILE_KINDS, *WRAPPERS, *LABELLINGS, "average", "memory")


@dataclass(frozen=True)
class Candidate:
    name: str
    fit: Fitter
    spec: str | None = None  # with bare file names
    network: Network | Series | None = None  # the observed network, where the model carries it
    learns: bool = False  # `fit` estimates the model from the network that it is given
    averaging: str | None = None  # the method, for an average of the run's other models
    family: Family | None = None  # the built-in one
    wrapper: str | None = None  # what is around the family: "memory", or a key of WRAPPERS
    claims: tuple[str, ...] = ()  # the statistics that the user says it was fitted to
    versions: Mapping[str, str] = field(default_factory=dict)  # of the tools that simulate it
    bare: bool = False  # a matrix, a sampler or replicates, which do not say how they were fitted
    unreadable: Exception | None = None
    takes_labelled: bool = False  # `fit` has that keyword, as for a sampler or replicates
    # True for a model of weights. Otherwise `Fit.weighted` decides, and a fit that was made on the
    # wrong view is made again: False tries the ties first, and None the network as it was read.
    weighted: bool | None = False
    # For a sampler or replicates: whether a first look finds weights in them.
    shows_weights: Callable[[Network], bool] | None = None
    fit_series: Fitter | None = None  # of a joined network, unless `fit` learns from each part

    def fitter_for_series(self) -> Fitter:
        if self.fit_series or self.unreadable:
            return self.fit_series or self.fit
        if self.learns or self.built_in:
            return by_part(self.fit)
        raise InputError(
            "It is a model of one network. For several, give a built-in family, a `Model`, a "
            "function that draws them, replicates, or a fit of tergm, ergm.multi or ergmx."
        )

    @property
    def built_in(self) -> bool:
        return self.spec is not None and is_built_in(self.spec)


def baselines(network: Network | None) -> list[str]:
    """Directed networks and waves would reject them for the mere lack of reciprocity or memory."""
    options = ["mutual=yes"] * bool(network and network.directed)
    memory = ["memory"] * bool(network and network.previous)
    if network and network.weighted and not memory:
        # Real counts have more zeros than one law allows.
        options.append(f"weights={'hurdle' if has_counts(network) else 'lognormal'}")
    return [":".join(filter(None, [*memory, name, ",".join(options)])) for name in BASELINES]


def candidates(models: Any, settings: Settings) -> list[Candidate]:
    """The models in `models`, which is anything that `check` accepts."""
    found = _resolve(models, settings)
    if not 0 < len(found) <= MAX_MODELS:
        raise InputError(f"A run takes from 1 to {MAX_MODELS} models, not {len(found)}.")
    names = [each.name for each in found]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two models are named {name!r}. Name them apart, as NAME=SPEC.")
    # An average is of weights or of ties, whichever more of the models have.
    learners = [each for each in found if each.learns]
    weighted = 2 * sum(bool(each.weighted) for each in learners) >= max(len(learners), 1)
    members = {each.name: each.fit for each in learners if bool(each.weighted) == weighted}
    others = tuple(each.name for each in found if not (each.name in members or each.averaging))
    if len(members) < 2 and any(each.averaging for each in found):
        raise InputError(
            "An average is made of the run's other models, and needs two or more that are built "
            "in or follow the protocol, all of ties or all of weights. Add them, as in --model er "
            "--model beta --model average."
        )
    return [
        replace(
            each, fit=_refitting(Average(members, each.averaging, others).fit), weighted=weighted
        )
        if each.averaging
        else each
        for each in found
    ]


def is_built_in(spec: str) -> bool:
    """Whether the spec opens no file and runs none of the user's code."""
    kind, rest = split_spec(spec)
    if kind in (*WRAPPERS, "memory"):
        return split_spec(rest)[0] in FAMILIES
    return kind in (*FAMILIES, "average")


def split_name(argument: str) -> dict[str, str] | str:
    """`NAME=SPEC` from the command line, where specs hold `=` too."""
    if split_spec(argument)[0] not in KINDS:
        for sign in re.finditer("=", argument):
            name, spec = argument[: sign.start()], argument[sign.end() :]
            if name and split_spec(spec)[0] in KINDS:
                return {name: spec}
    return argument


def _resolve(model: Any, settings: Settings) -> list[Candidate]:
    if isinstance(model, Candidate):
        return [model]
    if isinstance(model, str):
        return _from_spec(model, settings)
    if isinstance(model, Mapping):
        named = []
        for name, each in model.items():
            found = _resolve(each, settings)
            for one in found:
                label = str(name) if len(found) == 1 else f"{name} ({one.name})"
                named.append(replace(one, name=label))
        return named
    if isinstance(model, Iterator):
        model = list(model)
    if isinstance(model, list | tuple) and model and all(map(_is_named_model, model)):
        return [one for each in model for one in _resolve(each, settings)]
    if isinstance(model, Supplied):
        return [_told_more(each, model, settings) for each in _resolve(model.model, settings)]
    if isinstance(model, os.PathLike):
        kind = "replicates" if Path(model).is_dir() else "probabilities"
        return _from_spec(f"{kind}:{os.fspath(model)}", settings)
    return [_from_object(model, settings)]


def _is_named_model(item: Any) -> bool:
    if isinstance(item, str):
        return split_spec(item)[0] in KINDS or not os.path.lexists(item)
    return (
        isinstance(item, dict | Rates | Supplied | SuppliedForecasts)
        or callable(getattr(item, "fit", None))
        or inspect.isfunction(item)
    )


def _from_object(model: Any, settings: Settings) -> Candidate:
    try:
        foreign = recognise(model, slow_refit=settings.slow_refit)
    except Exception as error:
        return _unreadable(type(model).__name__, None, error)
    if foreign:
        return _of_foreign(foreign.name, foreign)
    if isinstance(model, Fit):
        return Candidate(
            "model",
            lambda network, _: checked_fit(model, network),
            weighted=model.weighted or None,
            shows_weights=partial(fit_draws_weights, model),
        )
    if isinstance(model, Rates):
        return _of_rates("rates", model)
    if is_forecast_table(model):
        model = SuppliedForecasts(model, declared=False)
    if isinstance(model, SuppliedForecasts):
        return Candidate("predictions", _forecasting(model, settings), bare=not model.declared)
    if isinstance(model, Classifier):
        return Candidate(
            type(model.estimator).__name__, _refitting(guarded(model.fit)), learns=True
        )
    if hasattr(model, "predict_proba") and hasattr(model, "get_params"):
        raise InputError(f"Give a {type(model).__name__} as gofreport.classifier(estimator).")
    if isinstance(model, Model):
        name, weighted = type(model).__name__, _wants_weights(model)
        return Candidate(
            name, _refitting(guarded(model.fit, weighted)), learns=True, weighted=weighted
        )
    if (
        isinstance(model, list | tuple)
        and model
        and not is_several(model[0])
        and not is_graph(model[0])
        and np.ndim(model[0]) == 1
    ):
        model = np.array(model, object)
    if is_array(model):
        stacked = len(model.shape) > 2
        name = "replicates" if stacked else "probabilities"
        drawn = _of_draws(name, partial(fit_of_array, model), model)
        return drawn if stacked else replace(drawn, takes_labelled=False, fit_series=None)
    if len(getattr(model, "shape", ())) == 2:
        return Candidate(
            "probabilities", lambda network, _: fit_of_probabilities(model, network), bare=True
        )
    if isinstance(model, Sequence | np.ndarray | Series):
        fit = partial(fit_of_replicates, model)  # type: ignore[arg-type]
        return _of_draws("replicates", fit, model)
    if callable(model):
        name = getattr(model, "__name__", "")
        name = name if name.isidentifier() else "sampler"
        return _of_draws(name, partial(fit_of_sampler, model), model)
    raise InputError(
        f"A {type(model).__name__} is not a model. Give a spec such as 'er', a matrix of "
        "probabilities, a function from a numpy Generator to a graph, or a list of replicates."
    )


def _of_draws(name: str, fit: Fitter, source: Any, spec: str | None = None) -> Candidate:
    """`source` is the user's function, list or folder, which `fit` takes as of one network."""

    def fit_series(network: Network, rng: Generator, labelled: bool | None = None) -> Fit:
        assert isinstance(network, Joined)
        if network.series == "waves":
            return fit_of_waves(source, network, rng, labelled)
        given = replicate_files(source) if isinstance(source, Path) else source
        return fit_of_collection(given, network, rng, labelled)

    def shows_weights(network: Network) -> bool:
        if callable(source):
            return draws_weights(source, network)
        if is_array(source):
            return array_has_weights(source, network)
        return replicates_have_weights(
            replicate_files(source) if isinstance(source, Path) else source, network
        )

    return Candidate(
        name,
        fit,
        spec,
        bare=True,
        takes_labelled=True,
        weighted=None,
        shows_weights=shows_weights,
        fit_series=fit_series,
    )


def _of_rates(name: str, model: Rates, spec: str | None = None) -> Candidate:
    return Candidate(name, lambda network, _: model.fit_on(network), spec, bare=True, weighted=True)


def _of_foreign(name: str, foreign: Foreign, spec: str | None = None) -> Candidate:
    network = foreign.network
    weighted = bool(network and network.weighted)
    return Candidate(
        name,
        foreign.fit,
        spec,
        network,
        versions=foreign.versions,
        weighted=weighted,
        fit_series=foreign.fit if foreign.of_series else None,
    )


def _wants_weights(model: Model) -> bool:
    return getattr(model, "weighted", False) is True


def _from_spec(spec: str, settings: Settings) -> list[Candidate]:
    kind, rest = split_spec(spec)
    if kind in FAMILIES:
        return [
            Candidate(
                text,
                _refitting(family.fit, own_way=True),
                text,
                learns=True,
                family=family,
                weighted=_wants_weights(family),
                fit_series=sharing(family.fit) if getattr(family, "shared", False) else None,
            )
            for text, family in families_in(spec)
        ]
    if kind == "memory":
        return [
            Candidate(
                f"{kind}:{text}",
                Memory(family).fit,
                f"{kind}:{text}",
                learns=True,
                family=family,
                wrapper=kind,
            )
            for text, family in families_in(rest)
        ]
    if kind in WRAPPERS:
        return [
            Candidate(
                f"{kind}:{text}",
                _refitting(WRAPPERS[kind](family).fit),
                f"{kind}:{text}",
                family=family,
                wrapper=kind,
                weighted=_wants_weights(family),
            )
            for text, family in families_in(rest)
        ]
    if kind in LABELLINGS:
        return [
            replace(_with_labelling(each, LABELLINGS[kind]), spec=f"{kind}:{each.spec}")
            for each in _from_spec(rest, settings)
        ]
    if kind == "average":
        method = rest.lower() or AVERAGES[0]
        if method not in AVERAGES:
            raise InputError(f"There is no average {rest!r}. Choose from: {', '.join(AVERAGES)}.")
        text = f"average:{method}" if rest else kind
        return [Candidate(text, Average({}, method).fit, text, averaging=method)]
    if kind not in FILE_KINDS:
        guess = suggestion(kind, KINDS)
        raise InputError(
            f"There is no model {spec!r}.{guess} A spec starts with one of: {', '.join(KINDS)}."
        )
    file, member = _file_in(kind, rest)
    if not file:
        form = "python:FILE:NAME" if kind == "python" else f"{kind}:PATH"
        raise InputError(f"{spec!r} is incomplete. Write it as {form}.")
    path = Path(file).expanduser()
    bare = ":".join(filter(None, [kind, Path(os.path.abspath(path)).name, member]))  # noqa: PTH100
    if not path.exists():
        raise InputError(
            f"There is no file or folder {file!r}, which {bare} needs. Check the path."
        )
    try:
        defined = defined_in(path) if kind == "python" else {}
        foreign = read_ergm(path, slow_refit=settings.slow_refit) if kind == "ergm" else None
    except Exception as error:
        return [_unreadable(bare, bare, error)]
    if kind == "python":
        if defined.get(member) is None:
            raise InputError(
                f"{path.name} defines no model {member!r}. Check the name after the colon."
            )
        found = _resolve(defined[member], settings)
        return [
            replace(
                each,
                name=bare if len(found) == 1 else each.name,
                spec=bare,
                family=None,
                wrapper=None,
            )
            for each in found
        ]
    if foreign:
        return [_of_foreign(bare, foreign, bare)]
    if kind == "rates":
        return [_of_rates(bare, Rates(path), bare)]
    fitters: dict[str, Fitter] = {
        "probabilities": lambda network, _: fit_of_probabilities(path, network),
        "predictions": _forecasting(_forecasts_in(path, member), settings),
        "replicates": lambda *given, **told: fit_of_replicates(
            replicate_files(path), *given, **told
        ),
    }
    if kind == "replicates":
        return [_of_draws(bare, fitters[kind], path, bare)]
    return [Candidate(bare, fitters[kind], bare, bare=kind != "predictions")]


def _file_in(kind: str, rest: str) -> tuple[str, str]:
    """The file, and what follows it: a name in Python code, or the options of forecasts."""
    if kind == "predictions" and (found := re.fullmatch(r"(.+?):(\w+=[^/\\]*)", rest)):
        return found[1], found[2]
    return rest.rpartition(":")[::2] if kind == "python" else (rest, "")


def _forecasts_in(path: Path, text: str) -> SuppliedForecasts:
    options: dict[str, Any] = dict.fromkeys(["column", "scale", "labels", "calibrated_for"])
    for key, _, value in (part.partition("=") for part in text.split(",") if "=" in text):
        if key not in options:
            raise InputError(f"predictions: has no option {key!r}. It has {', '.join(options)}.")
        options[key] = value
    return forecasts(path, options.pop("column"), **options)


def _forecasting(model: SuppliedForecasts, settings: Settings) -> Fitter:
    return lambda network, _: model.fit_on(network, settings.sampling_rate)


def _unreadable(name: str, spec: str | None, error: Exception) -> Candidate:
    """It fails in its turn, so that the other models are still checked."""

    def fit(network: Network, rng: Generator) -> Fit:
        raise error

    return Candidate(name, fit, spec, unreadable=error)


def paths_in(spec: str) -> list[Path]:
    """The files and folders that a spec reads."""
    kind, rest = split_spec(spec)
    if kind in LABELLINGS:
        return paths_in(rest)
    file, _ = _file_in(kind, rest)
    return [Path(file).expanduser()] if kind in FILE_KINDS and file else []


def _refitting(fit: Fitter, own_way: bool = False) -> Fitter:
    """With `own_way`, a fit may bring a refit that is quicker than starting again."""

    def fit_with_refit(network: Network, rng: Generator) -> Fit:
        plain = fit(network, rng)
        if own_way and plain.refit:
            return plain
        return replace(plain, refit=Refit(fit, plain.refit.cost if plain.refit else 1))

    return fit_with_refit


def _with_labelling(candidate: Candidate, labelled: bool | None) -> Candidate:
    if candidate.takes_labelled and labelled is not None:
        fitters = candidate.fit, candidate.fitter_for_series()
        fit_one, fit_series = (partial(each, labelled=labelled) for each in fitters)  # type: ignore[call-arg]
        return replace(candidate, fit=fit_one, fit_series=fit_series)
    if labelled is not False or candidate.unreadable:
        return candidate
    refusal = InputError(
        f"{candidate.name} is a model of the network's own nodes. Only a sampler, replicates or a "
        "matrix of probabilities can be unlabelled."
    )
    if candidate.learns or candidate.built_in or candidate.network:
        raise refusal

    def fit(network: Network, rng: Generator) -> Fit:
        plain = candidate.fit(network, rng)
        if plain.sample is None:
            raise refusal
        drawn = fit_of_sampler(plain.sample, network, rng, labelled=False)
        drawn = drawn.with_details(fingerprint=plain.details.fingerprint)
        return replace(drawn, description=plain.description, fitted=plain.fitted)

    return replace(candidate, fit=fit)


def _told_more(candidate: Candidate, told: Supplied, settings: Settings) -> Candidate:
    candidate = _with_labelling(candidate, told.labelled)

    def fit(network: Network, rng: Generator, **labelling: bool) -> Fit:
        plain = candidate.fit(network, rng, **labelling)
        if told.refit is None or plain.weighted != network.weighted:  # the wrong view
            return plain
        refit = _users_refit(
            told.refit, network, settings, not plain.details.unlabelled, bool(plain.weights)
        )
        if plain.labelled and ignores_its_network(refit, network, rng):
            note = (
                "The refit function gave the same probabilities with a fifth of the pairs hidden, "
                "so it does not learn from the network that it is given, and was not used."
            )
            logging.getLogger("gofreport").warning(note)
            return plain.with_details(notes=(*plain.details.notes, note))
        return replace(plain, refit=Refit(refit), releases_gil=False)

    def refuse(*_: Any, **__: Any) -> Fit:
        raise InputError(
            "`refit=` is for a model of one network. For several, give a `Model`, whose `fit` "
            "then gets each of them."
        )

    bare = candidate.bare and told.refit is None
    candidate = replace(candidate, fit_series=refuse) if told.refit else candidate
    return replace(
        candidate, fit=fit, spec=None, family=None, wrapper=None, claims=told.fitted, bare=bare
    )


def _users_refit(
    function: Callable[..., Any],
    observed: Network,
    settings: Settings,
    labelled: bool,
    of_rates: bool,
) -> Fitter:
    """With `of_rates`, a matrix that the function returns holds rates, as the model's did."""
    parameters = inspect.signature(function).parameters
    required = [each for each in parameters.values() if each.default is each.empty]
    # The function sees `nodes` in some order, which its unlabelled matrices then follow.
    node_set = replace(observed.node_set, stated_order=observed.order)
    treatment = replace(observed.reading.treatment, weighted=observed.weighted)

    def refit(network: Network, rng: Generator) -> Fit:
        same = (network.rows, network.names) == (observed.rows, observed.names)
        own = (
            node_set if same and labelled else replace(network.node_set, stated_order=network.order)
        )
        # A labelled refit must keep to the nodes that it is given, so its draws are not cut.
        uncut = network if treatment.uncut and not labelled else None
        reading = replace(network.reading, treatment=replace(treatment, uncut=uncut))
        network = replace(network, node_set=own, reading=reading)
        if "rng" in parameters:
            model = call_fitting(lambda: function(network, rng=rng))
        else:
            model = call_fitting(function, *(network, rng)[: max(len(required), 1)])
        if of_rates and len(getattr(model, "shape", ())) == 2:
            model = Rates(model)
        candidate = _resolve(model, settings)[0]
        if candidate.takes_labelled:
            candidate = _with_labelling(candidate, labelled)
        if same and labelled and not candidate.learns and candidate.network is None:
            # Its matrix or draws must speak for the held-out pairs too.
            network = replace(network, missing=observed.missing)
        fit = candidate.fit(network, rng)
        if observed.weighted and not fit.weighted:
            raise FitError(
                "The model has weights, but its refit has none. Have it return a sampler or "
                "gofreport.rates(matrix), or check the ties alone with weighted=False."
            )
        return fit

    return refit
