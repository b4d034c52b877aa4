"""The words of a spec, read without opening a file."""

import re
from collections.abc import Callable
from pathlib import Path

from gofreport.comparison import Bagged, Posterior
from gofreport.core.network import Network
from gofreport.models.families import FAMILIES
from gofreport.models.families.weighted.form import has_counts
from gofreport.models.family_specs import split_spec
from gofreport.models.protocol import Model

BASELINES = ("er", "beta", "dcsbm")
WRAPPERS: dict[str, Callable[[Model], Model]] = {"bagging": Bagged, "posterior": Posterior}
FILE_KINDS = ("probabilities", "rates", "predictions", "replicates", "python", "ergm")
LABELLINGS = {"labelled": True, "unlabelled": False}
KINDS = (*FAMILIES, *FILE_KINDS, *WRAPPERS, *LABELLINGS, "average", "memory")


def baselines(network: Network | None) -> list[str]:
    """Directed networks and waves would reject them for the mere lack of reciprocity or memory."""
    options = ["mutual=yes"] * bool(network and network.directed)
    memory = ["memory"] * bool(network and network.previous)
    if network and network.weighted and not memory:
        # Real counts have more zeros than one law allows.
        options.append(f"weights={'hurdle' if has_counts(network) else 'lognormal'}")
    return [":".join(filter(None, [*memory, name, ",".join(options)])) for name in BASELINES]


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


def paths_in(spec: str) -> list[Path]:
    """The files and folders that a spec reads."""
    kind, rest = split_spec(spec)
    if kind in LABELLINGS:
        return paths_in(rest)
    file, _ = file_in(kind, rest)
    return [Path(file).expanduser()] if kind in FILE_KINDS and file else []


def file_in(kind: str, rest: str) -> tuple[str, str]:
    """The file, and what follows it: a name in Python code, or the options of forecasts."""
    if kind == "predictions" and (found := re.fullmatch(r"(.+?):(\w+=[^/\\]*)", rest)):
        return found[1], found[2]
    return rest.rpartition(":")[::2] if kind == "python" else (rest, "")
