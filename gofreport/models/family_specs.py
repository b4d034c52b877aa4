"""Reads a family's spec, such as `sbm:k=1..6`."""

import re
from typing import get_args

import msgspec

from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_MODELS
from gofreport.models.families import FAMILIES, Family
from gofreport.models.families.weighted.form import Law


def split_spec(spec: str) -> tuple[str, str]:
    kind, _, rest = spec.partition(":")
    return kind.strip().lower(), rest.strip()


def families_in(spec: str) -> list[tuple[str, Family]]:
    """Each model that a family's spec stands for, with its own spec."""
    kind, rest = split_spec(spec)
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
        if cause.endswith("`weights`"):
            cause = f"`weights` takes {', '.join(get_args(Law))}"
        raise InputError(f"Cannot read {spec!r}: {cause}.") from None


def _typed(family: type[Family], key: str, value: str) -> int | str:
    takes_text = family.__annotations__[key] in (str, str | None)
    return int(value) if not takes_text and re.fullmatch(r"-?\d{1,9}", value) else value
