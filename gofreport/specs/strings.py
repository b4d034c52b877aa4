"""From a spec to its models."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from gofreport.comparison import AVERAGES, Average
from gofreport.core.errors import InputError, suggestion
from gofreport.models.by_part import sharing
from gofreport.models.families import FAMILIES
from gofreport.models.family_specs import families_in, split_spec
from gofreport.models.forecasts import SuppliedForecasts, forecasts
from gofreport.models.foreign import read_ergm
from gofreport.models.memory import Memory
from gofreport.models.protocol import Fitter
from gofreport.models.rates import Rates
from gofreport.models.supplied import (
    fit_of_probabilities,
    fit_of_replicates,
)
from gofreport.models.user_code import (
    defined_in,
)
from gofreport.readers import replicate_files
from gofreport.results import Settings
from gofreport.specs.candidate import Candidate, Resolver, refitting, unreadable, wants_weights
from gofreport.specs.objects import forecasting, of_draws, of_foreign, of_rates
from gofreport.specs.text import FILE_KINDS, KINDS, LABELLINGS, WRAPPERS, file_in
from gofreport.specs.told import with_labelling


def from_spec(spec: str, settings: Settings, resolve: Resolver) -> list[Candidate]:
    kind, rest = split_spec(spec)
    if kind in FAMILIES:
        return [
            Candidate(
                text,
                refitting(family.fit, own_way=True),
                text,
                learns=True,
                family=family,
                weighted=wants_weights(family),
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
                refitting(WRAPPERS[kind](family).fit),
                f"{kind}:{text}",
                family=family,
                wrapper=kind,
                weighted=wants_weights(family),
            )
            for text, family in families_in(rest)
        ]
    if kind in LABELLINGS:
        return [
            replace(with_labelling(each, LABELLINGS[kind]), spec=f"{kind}:{each.spec}")
            for each in from_spec(rest, settings, resolve)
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
    file, member = file_in(kind, rest)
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
        return [unreadable(bare, bare, error)]
    if kind == "python":
        if defined.get(member) is None:
            raise InputError(
                f"{path.name} defines no model {member!r}. Check the name after the colon."
            )
        found = resolve(defined[member])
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
        return [of_foreign(bare, foreign, bare)]
    if kind == "rates":
        return [of_rates(bare, Rates(path), bare)]
    fitters: dict[str, Fitter] = {
        "probabilities": lambda network, _: fit_of_probabilities(path, network),
        "predictions": forecasting(_forecasts_in(path, member), settings),
        "replicates": lambda *given, **told: fit_of_replicates(
            replicate_files(path), *given, **told
        ),
    }
    if kind == "replicates":
        return [of_draws(bare, fitters[kind], path, bare)]
    return [Candidate(bare, fitters[kind], bare, bare=kind != "predictions")]


def _forecasts_in(path: Path, text: str) -> SuppliedForecasts:
    options: dict[str, Any] = dict.fromkeys(["column", "scale", "labels", "calibrated_for"])
    for key, _, value in (part.partition("=") for part in text.split(",") if "=" in text):
        if key not in options:
            raise InputError(f"predictions: has no option {key!r}. It has {', '.join(options)}.")
        options[key] = value
    return forecasts(path, options.pop("column"), **options)
