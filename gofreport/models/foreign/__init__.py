"""Fits made by other tools. None of those is imported unless the object is its own."""

from gofreport.models.foreign.ergmx_btergm import from_btergm
from gofreport.models.foreign.ergmx_fits import from_ergmx
from gofreport.models.foreign.graph_tool_fits import from_graph_tool
from gofreport.models.foreign.graspologic_fits import from_graspologic
from gofreport.models.foreign.nemtropy_fits import from_nemtropy
from gofreport.models.foreign.r_ergm import read_ergm
from gofreport.models.foreign.source import Foreign

__all__ = ["Foreign", "is_foreign_fit", "read_ergm", "recognise"]


def recognise(obj: object, *, slow_refit: bool = False) -> Foreign | None:
    """The fit that `obj` is, or None. A library's fit that cannot be checked is an InputError."""
    packages = _packages(obj)
    if "ergmx" in packages:
        if type(obj).__name__ == "BtergmFit":
            return from_btergm(obj)
        return from_ergmx(obj, slow_refit)
    if "graph_tool.inference" in packages:
        return from_graph_tool(obj)
    if "graspologic" in packages:
        return from_graspologic(obj)
    if packages & {"NEMtropy", "bicm"}:
        return from_nemtropy(obj)
    return None


def is_foreign_fit(obj: object) -> bool:
    packages = _packages(obj)
    is_ergmx = "ergmx" in packages and type(obj).__name__.endswith("Fit")
    return is_ergmx or bool(packages & {"graph_tool.inference", "graspologic", "NEMtropy", "bicm"})


def _packages(obj: object) -> set[str]:
    """Those of its class and its bases, and their subpackages."""
    paths = [kind.__module__.split(".") for kind in type(obj).__mro__]
    return {".".join(path[:depth]) for path in paths for depth in (1, 2)}
