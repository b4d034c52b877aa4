"""Files and other libraries' objects, to networks, replicates and probabilities."""

from gofreport.readers.alignment import hints_for, stated_order
from gofreport.readers.forecasts import ForecastRows, covers, is_forecast_table, read_forecasts
from gofreport.readers.networks import NetworkLike, attribute
from gofreport.readers.objects import is_graph, untracked
from gofreport.readers.probabilities import as_probabilities, as_rates
from gofreport.readers.reading import (
    Collection,
    ReadingOptions,
    SeriesLike,
    Waves,
    as_network,
    can_be_read_again,
    read_network,
)
from gofreport.readers.replicates import as_replicate, replicate_files
from gofreport.readers.weights import NoWeights

__all__ = [
    "Collection",
    "ForecastRows",
    "NetworkLike",
    "NoWeights",
    "ReadingOptions",
    "SeriesLike",
    "Waves",
    "as_network",
    "as_probabilities",
    "as_rates",
    "as_replicate",
    "attribute",
    "can_be_read_again",
    "covers",
    "hints_for",
    "is_forecast_table",
    "is_graph",
    "read_forecasts",
    "read_network",
    "replicate_files",
    "stated_order",
    "untracked",
]
