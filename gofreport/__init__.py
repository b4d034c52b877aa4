"""Goodness-of-fit reports for network models.

Names load on first use, so importing the package loads no compiler or plotting library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gofreport.core.garbage import seldom_collected

if TYPE_CHECKING:
    from gofreport.core.dyad_odds import DyadOdds
    from gofreport.core.errors import InputError
    from gofreport.core.network import Network
    from gofreport.core.odds import EdgeOdds
    from gofreport.core.series import Series
    from gofreport.models.classifier import classifier
    from gofreport.models.contract import check_model
    from gofreport.models.forecasts import forecasts
    from gofreport.models.protocol import Fit, Model
    from gofreport.models.rates import rates
    from gofreport.models.supplied import supplied
    from gofreport.pipeline import check
    from gofreport.readers import Collection, Waves, as_network, read_network
    from gofreport.report import Report, load_report
    from gofreport.verification import verify

_HOMES = {
    "Collection": "readers",
    "DyadOdds": "core.dyad_odds",
    "EdgeOdds": "core.odds",
    "Fit": "models.protocol",
    "InputError": "core.errors",
    "Model": "models.protocol",
    "Network": "core.network",
    "Report": "report",
    "Series": "core.series",
    "Waves": "readers",
    "as_network": "readers",
    "check": "pipeline",
    "check_model": "models.contract",
    "classifier": "models.classifier",
    "forecasts": "models.forecasts",
    "load_report": "report",
    "rates": "models.rates",
    "read_network": "readers",
    "supplied": "models.supplied",
    "verify": "verification",
}

__all__ = [
    "Collection",
    "DyadOdds",
    "EdgeOdds",
    "Fit",
    "InputError",
    "Model",
    "Network",
    "Report",
    "Series",
    "Waves",
    "as_network",
    "check",
    "check_model",
    "classifier",
    "forecasts",
    "load_report",
    "rates",
    "read_network",
    "supplied",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with seldom_collected():
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
