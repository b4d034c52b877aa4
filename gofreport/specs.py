"""From a spec string or a user's object to the models of a run."""

import difflib
import inspect
import logging
import os
import re
import runpy
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.random import Generator

from gofreport.comparison import AVERAGES, Average, Bagged, Posterior
from gofreport.errors import FitError, InputError
from gofreport.models.families import FAMILIES, Family
from gofreport.models.foreign import read_ergm, recognise
from gofreport.models.protocol import Fit, Fitter, Model
from gofreport.models.supplied import (
    Supplied,
    checked_sampler,
    fit_of_forecasts,
    fit_of_probabilities,
    fit_of_replicates,
    fit_of_sampler,
)
from gofreport.network import Network
from gofreport.pairs import GroupRule, PairSet
from gofreport.readers import is_forecast_table, is_graph, replicate_files
from gofreport.results import Settings

BASELINES = ("er", "beta", "dcsbm")
WRAPPERS: dict[str, Callable[[Model], Model]] = {"bagging": Bagged, "posterior": Posterior}
FILE_KINDS = ("probabilities", "predictions", "replicates", "python", "ergm")
KINDS = (*FAMILIES, *FILE_KINDS, *WRAPPERS, "average")
MAX_MODELS = 100


@dataclass(frozen=True)
class Candidate:
    name: str
    fit: Fitter
    spec: str | None = None  # with bare file names
    network: Network | None = None  # the observed network, where the model carries it
    learns: bool = False  # `fit` estimates the model from the network that it is given
    averaging: str | None = None  # the method, for an average of the run's other models
    claims: tuple[str, ...] = ()  # the statistics that the user says it was fitted to

    @property
    def built_in(self) -> bool:
        return self.spec is not None and is_built_in(self.spec)


def candidates(models: Any, settings: Settings) -> list[Candidate]:
    """The models in `models`, which is anything that `check` accepts."""
    found = _resolve(list(BASELINES) if models is None else models, settings)
    if not 0 < len(found) <= MAX_MODELS:
        raise InputError(f"A run takes from 1 to {MAX_MODELS} models, not {len(found)}.")
    names = [each.name for each in found]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two models are named {name!r}. Name them apart, as NAME=SPEC.")
    members = {each.name: each.fit for each in found if each.learns}
    others = tuple(each.name for each in found if not (each.learns or each.averaging))
    if len(members) < 2 and any(each.averaging for each in found):
        raise InputError(
            "An average is made of the run's other models, and needs two or more that are built "
            "in or follow the protocol. Add them, as in --model er --model beta --model average."
        )
    return [
        replace(each, fit=_refitting(Average(members, each.averaging, others).fit))
        if each.averaging
        else each
        for each in found
    ]


def is_built_in(spec: str) -> bool:
    """Whether the spec opens no file and runs none of the user's code."""
    kind, rest = _split(spec)
    return _split(rest)[0] in FAMILIES if kind in WRAPPERS else kind in (*FAMILIES, "average")


def split_name(argument: str) -> dict[str, str] | str:
    """`NAME=SPEC` from the command line, where specs hold `=` too."""
    if _split(argument)[0] not in KINDS:
        for sign in re.finditer("=", argument):
            name, spec = argument[: sign.start()], argument[sign.end() :]
            if name and _split(spec)[0] in KINDS:
                return {name: spec}
    return argument


def _split(spec: str) -> tuple[str, str]:
    kind, _, rest = spec.partition(":")
    return kind.strip().lower(), rest.strip()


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
        return _split(item)[0] in KINDS or not os.path.lexists(item)
    return (
        isinstance(item, dict | Supplied)
        or callable(getattr(item, "fit", None))
        or inspect.isfunction(item)
    )


def _from_object(model: Any, settings: Settings) -> Candidate:
    if foreign := recognise(model, slow_refit=settings.slow_refit):
        return Candidate(foreign.name, foreign.fit, network=foreign.network)
    if isinstance(model, Fit):
        return Candidate("model", lambda network, _: _checked(model, network))
    if is_forecast_table(model):
        rate = settings.sampling_rate
        return Candidate("predictions", lambda network, _: fit_of_forecasts(model, network, rate))
    if isinstance(model, Model):
        return Candidate(type(model).__name__, _refitting(_guarded(model.fit)), learns=True)
    if (
        isinstance(model, list | tuple)
        and model
        and np.ndim(model[0]) == 1
        and not is_graph(model[0])
    ):
        model = np.array(model, object)
    if len(getattr(model, "shape", ())) == 2:
        return Candidate("probabilities", lambda network, _: fit_of_probabilities(model, network))
    if isinstance(model, Sequence | np.ndarray):
        return Candidate("replicates", lambda network, _: fit_of_replicates(model, network))  # type: ignore[arg-type]
    if callable(model):
        name = getattr(model, "__name__", "")
        return Candidate(
            name if name.isidentifier() else "sampler",
            lambda network, rng: fit_of_sampler(model, network, rng),
        )
    raise InputError(
        f"A {type(model).__name__} is not a model. Give a spec such as 'er', a matrix of "
        "probabilities, a function from a numpy Generator to a graph, or a list of replicates."
    )


def _from_spec(spec: str, settings: Settings) -> list[Candidate]:
    kind, rest = _split(spec)
    if kind in FAMILIES:
        return [_learner(text, family.fit) for text, family in _families(spec)]
    if kind in WRAPPERS:
        wrapped = [(text, WRAPPERS[kind](family)) for text, family in _families(rest)]
        return [
            replace(_learner(f"{kind}:{text}", each.fit), learns=False) for text, each in wrapped
        ]
    if kind == "average":
        method = rest.lower() or AVERAGES[0]
        if method not in AVERAGES:
            raise InputError(f"There is no average {rest!r}. Choose from: {', '.join(AVERAGES)}.")
        text = f"average:{method}" if rest else kind
        return [Candidate(text, Average({}, method).fit, text, averaging=method)]
    if kind not in FILE_KINDS:
        guess = "".join(
            f" Did you mean {near!r}?" for near in difflib.get_close_matches(kind, KINDS, 1)
        )
        raise InputError(
            f"There is no model {spec!r}.{guess} A spec starts with one of: {', '.join(KINDS)}."
        )
    file, _, member = rest.rpartition(":") if kind == "python" else (rest, "", "")
    if not file:
        form = "python:FILE:NAME" if kind == "python" else f"{kind}:PATH"
        raise InputError(f"{spec!r} is incomplete. Write it as {form}.")
    path = Path(file).expanduser()
    bare = ":".join(filter(None, [kind, Path(os.path.abspath(path)).name, member]))  # noqa: PTH100
    if kind == "python":
        found = _resolve(_defined_in(path, member), settings)
        return [
            replace(each, name=bare if len(found) == 1 else each.name, spec=bare) for each in found
        ]
    if kind == "ergm":
        foreign = read_ergm(path, slow_refit=settings.slow_refit)
        return [Candidate(bare, foreign.fit, bare, foreign.network)]
    fitters: dict[str, Fitter] = {
        "probabilities": lambda network, _: fit_of_probabilities(path, network),
        "predictions": lambda network, _: fit_of_forecasts(path, network, settings.sampling_rate),
        "replicates": lambda network, _: fit_of_replicates(replicate_files(path), network),
    }
    return [Candidate(bare, fitters[kind], bare)]


def paths_in(spec: str) -> list[Path]:
    """The files and folders that a spec reads."""
    kind, rest = _split(spec)
    file = rest.rpartition(":")[0] if kind == "python" else rest
    return [Path(file).expanduser()] if kind in FILE_KINDS and file else []


def _learner(spec: str, fit: Fitter) -> Candidate:
    return Candidate(spec, _refitting(fit), spec, learns=True)


def _families(spec: str) -> list[tuple[str, Family]]:
    """Each model that a family's spec stands for, with its own spec."""
    kind, rest = _split(spec)
    if kind not in FAMILIES:
        raise InputError(f"{spec!r} is not a built-in family. Choose from: {', '.join(FAMILIES)}.")
    family, options = FAMILIES[kind], {}
    for option in filter(None, re.split(r",(?=[^,=]*=)", rest)):
        key, _, value = (part.strip() for part in option.partition("="))
        if key.lower() not in family.__struct_fields__ or not value or key.lower() in options:
            known = ", ".join(f"{field}=…" for field in family.__struct_fields__) or "no options"
            raise InputError(
                f"Cannot read {option!r} in {spec!r}: `{kind}` takes {known}, each once."
            )
        options[key.lower()] = value
    variants = [options]
    for key, value in options.items():
        if span := re.fullmatch(r"(\d{1,9})\.\.(\d{1,9})", value):
            sizes = range(int(span[1]), int(span[2]) + 1)
            if not 0 < len(sizes) <= MAX_MODELS:
                raise InputError(f"The range in {spec!r} must rise, by less than {MAX_MODELS}.")
            variants = [each | {key: str(size)} for each in variants for size in sizes]
    try:
        return [
            (
                ":".join(filter(None, [kind, ",".join(map("=".join, each.items()))])),
                msgspec.convert(
                    {key: _typed(family, key, value) for key, value in each.items()}, family
                ),
            )
            for each in variants
        ]
    except msgspec.ValidationError as error:
        cause = str(error).replace(" - at `$.", " for `")
        raise InputError(f"Cannot read {spec!r}: {cause}.") from None


def _typed(family: type[Family], key: str, value: str) -> int | str:
    takes_text = family.__annotations__[key] in (str, str | None)
    return int(value) if not takes_text and re.fullmatch(r"-?\d{1,9}", value) else value


def _defined_in(path: Path, name: str) -> Any:
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}. Check the path.")
    # As when Python runs a script, so that it can import its neighbours.
    sys.path.append(str(path.resolve().parent))
    try:
        defined = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise InputError(f"Running {path.name} raised {type(error).__name__}: {error}") from error
    if defined.get(name) is None:
        raise InputError(f"{path.name} defines no model {name!r}. Check the name after the colon.")
    return defined[name]


def _refitting(fit: Fitter) -> Fitter:
    return lambda network, rng: replace(fit(network, rng), refit=fit)


def _guarded(fit: Callable[..., Any]) -> Fitter:
    return lambda network, rng: _checked(_call(fit, network, rng), network)


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Runs the user's fitting code. Its errors may name data, so a report gets only their type."""
    try:
        return function(*arguments)
    except InputError:
        raise
    except Exception as error:
        logging.getLogger("gofreport").error("Fitting raised %s: %s", type(error).__name__, error)
        raise FitError(f"The model's own fitting code raised {type(error).__name__}.") from error


def _checked(fit: Any, network: Network) -> Fit:
    if not isinstance(fit, Fit):
        raise InputError(
            f"`fit(network, rng)` must return a gofreport.Fit, not a {type(fit).__name__}."
        )
    return replace(fit, sample=checked_sampler(fit.sample, network)) if fit.sample else fit


def _told_more(candidate: Candidate, told: Supplied, settings: Settings) -> Candidate:
    def fit(network: Network, rng: Generator) -> Fit:
        plain = candidate.fit(network, rng)
        if told.refit is None:
            return plain
        refit = _users_refit(told.refit, network, settings)
        if _ignores_its_network(refit, network, rng):
            note = (
                "The refit function gave the same probabilities with a fifth of the pairs hidden, "
                "so it does not learn from the network that it is given, and was not used."
            )
            logging.getLogger("gofreport").warning(note)
            return replace(plain, notes=(*plain.notes, note))
        return replace(plain, refit=refit, refit_is_slow=False, compiled=False)

    return replace(candidate, fit=fit, spec=None, claims=told.fitted)


def _ignores_its_network(refit: Fitter, network: Network, rng: Generator) -> bool:
    """As a function does that reads the whole graph from outside, and so sees every answer."""
    groups, seed = rng.permutation(network.size) % 5, rng.integers(2**63)
    fifth = GroupRule(groups, groups, np.add.outer(range(5), range(5)) % 5 == 0)
    part = network.hide(PairSet(rule=fifth))
    if part.edge_count in (0, network.edge_count):
        return False
    whole, partial = (
        refit(each, np.random.default_rng(seed)).probabilities for each in (network, part)
    )
    if not (whole and partial):
        return False
    chances = whole(*network.edges)
    return bool(np.ptp(chances) > 0) and np.array_equal(chances, partial(*network.edges))


def _users_refit(function: Callable[..., Any], observed: Network, settings: Settings) -> Fitter:
    parameters = inspect.signature(function).parameters
    required = [each for each in parameters.values() if each.default is each.empty]
    # The function sees `nodes` in some order, which its unlabelled matrices then follow.
    node_set = replace(observed.node_set, stated_order=observed.order)

    def refit(network: Network, rng: Generator) -> Fit:
        network = replace(network, node_set=node_set)
        if "rng" in parameters:
            model = _call(lambda: function(network, rng=rng))
        else:
            model = _call(function, *(network, rng)[: max(len(required), 1)])
        candidate = _resolve(model, settings)[0]
        if not candidate.learns and candidate.network is None:
            # Its matrix or draws must speak for the held-out pairs too.
            network = replace(network, missing=observed.missing)
        return candidate.fit(network, rng)

    return refit
