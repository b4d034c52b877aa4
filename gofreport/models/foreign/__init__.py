"""Fits made by other tools. None of those is imported unless the object is its own."""

from gofreport.models.foreign.ergmx_btergm import from_btergm
from gofreport.models.foreign.ergmx_fits import from_ergmx
from gofreport.models.foreign.graph_tool_fits import from_graph_tool
from gofreport.models.foreign.graspologic_fits import from_graspologic
from gofreport.models.foreign.nemtropy_fits import from_nemtropy
from gofreport.models.foreign.r_ergm import read_ergm
from gofreport.models.foreign.source import Foreign

__all__ = ["Foreign", "read_ergm", "recognise"]


def recognise(obj: object, *, slow_refit: bool = False) -> Foreign | None:
    """The fit that `obj` is, or None. A library's fit that cannot be checked is an InputError."""
    modules = {kind.__module__ for kind in type(obj).__mro__}
    packages = {module.partition(".")[0] for module in modules}
    if "ergmx" in packages:
        if type(obj).__name__ == "BtergmFit":
            return from_btergm(obj)
        return from_ergmx(obj, slow_refit)
    if any(module.startswith("graph_tool.inference") for module in modules):
        return from_graph_tool(obj)
    if "graspologic" in packages:
        return from_graspologic(obj)
    if packages & {"NEMtropy", "bicm"}:
        return from_nemtropy(obj)
    return None
