"""From specs and users' objects to the models of a run."""

import inspect
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gofreport.comparison import Average
from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_MODELS
from gofreport.models.family_specs import split_spec
from gofreport.models.forecasts import SuppliedForecasts
from gofreport.models.foreign import is_foreign_fit
from gofreport.models.rates import Rates
from gofreport.models.supplied import (
    Supplied,
)
from gofreport.results import Settings
from gofreport.specs.candidate import Candidate, refitting
from gofreport.specs.objects import from_object
from gofreport.specs.strings import from_spec
from gofreport.specs.text import (
    KINDS,
    baselines,
    is_built_in,
    paths_in,
    split_name,
)
from gofreport.specs.told import told_more

__all__ = ["Candidate", "baselines", "candidates", "is_built_in", "paths_in", "split_name"]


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
            each, fit=refitting(Average(members, each.averaging, others).fit), weighted=weighted
        )
        if each.averaging
        else each
        for each in found
    ]


def _resolve(model: Any, settings: Settings) -> list[Candidate]:
    resolve = partial(_resolve, settings=settings)
    if isinstance(model, Candidate):
        return [model]
    if isinstance(model, str):
        return from_spec(model, settings, resolve)
    if isinstance(model, Mapping):
        named = []
        for name, each in model.items():
            found = resolve(each)
            for one in found:
                label = str(name) if len(found) == 1 else f"{name} ({one.name})"
                named.append(replace(one, name=label))
        return named
    if isinstance(model, Iterator):
        model = list(model)
    if isinstance(model, list | tuple) and model and all(map(_is_named_model, model)):
        return [one for each in model for one in resolve(each)]
    if isinstance(model, Supplied):
        return [told_more(each, model, resolve) for each in resolve(model.model)]
    if isinstance(model, os.PathLike):
        kind = "replicates" if Path(model).is_dir() else "probabilities"
        return from_spec(f"{kind}:{os.fspath(model)}", settings, resolve)
    return [from_object(model, settings)]


def _is_named_model(item: Any) -> bool:
    if isinstance(item, str):
        return split_spec(item)[0] in KINDS or not os.path.lexists(item)
    return (
        isinstance(item, dict | Rates | Supplied | SuppliedForecasts)
        or callable(getattr(item, "fit", None))
        or inspect.isfunction(item)
        or is_foreign_fit(item)
    )
