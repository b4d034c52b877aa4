"""The words of the commands that a report prints."""

from collections.abc import Sequence
from typing import Any

FILE_OPTIONS = frozenset({"nodes", "pairs"})  # the reading options that name a file
PYTHON_OBJECT = "(a Python object)"  # recorded in place of such a name


def file_words(*names: str | None) -> list[str]:
    return [f"./{name}" if name.startswith("-") else name for name in names if name]


def reading_words(key: str, value: Any) -> list[str]:
    """An option that names a file for each network is repeated."""
    if isinstance(value, list):
        return [word for name in value for word in option_words(key, name)]
    return ["--undirected"] if key == "directed" and not value else option_words(key, value)


def model_words(models: Sequence[tuple[str, str]]) -> list[str]:
    """From names and specs. One Python file may define several models, under names of its own."""
    specs = [spec for _, spec in models]
    arguments = [
        spec
        if name == spec or (spec.startswith("python:") and specs.count(spec) > 1)
        else f"{name}={spec}"
        for name, spec in models
    ]
    return [word for argument in dict.fromkeys(arguments) for word in ("--model", argument)]


def option_words(key: str, value: Any) -> list[str]:
    flag = key.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    return [f"--{flag}", (",".join(value) or "none") if isinstance(value, list) else str(value)]
