"""Reads the network with its weights, unasked, for models that have them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from gofreport.core.errors import InputError
from gofreport.core.joined import join
from gofreport.core.network import Network
from gofreport.core.series import Series
from gofreport.readers import NoWeights, as_network, can_be_read_again
from gofreport.specs import Candidate

STRAY_REPEATS = 0.1  # as a share of the edges


def read_for(
    models: Sequence[Candidate], source: Any, reading: Mapping[str, Any]
) -> Network | Series:
    """What the user said of weights stands. `min_weight` alone says that ties are meant."""
    said = {**source.reading.options} if isinstance(source, Network | Series) else {}
    said |= {key: value for key, value in reading.items() if value is not None}
    if "weighted" in said or "weight" in said:
        return as_network(source, **reading)
    if any(model.weighted for model in models):
        return as_network(source, **{**reading, "weighted": True})
    looks = [model.shows_weights for model in models if model.shows_weights]
    is_series = isinstance(source, Series) or said.get("waves") or said.get("collection")
    if not looks or "min_weight" in said or not (is_series or can_be_read_again(source)):
        return as_network(source, **reading)
    if is_series:
        return _series_for(looks, as_network(source, **reading))
    plain, full = _attempt(source, reading), _attempt(source, {**reading, "weighted": True})
    seen = full if isinstance(full, Network) else plain
    implied = isinstance(seen, Network) and _has_weights(full) and _any_shows(looks, seen)
    chosen = full if implied else plain
    if isinstance(chosen, InputError):
        raise chosen
    return chosen


def _series_for(looks: Sequence[Callable[[Network], bool]], plain: Any) -> Network | Series:
    if not (plain.reading.weights_ignored or plain.reading.repeats_merged):
        return plain
    full = _attempt(plain, {"weighted": True})
    if isinstance(full, Series) and _has_weights(joined := join(full)):
        return full if _any_shows(looks, joined) else plain
    return plain


def _any_shows(looks: Sequence[Callable[[Network], bool]], network: Network) -> bool:
    for shows_weights in looks:
        with suppress(Exception, SystemExit):  # a fault of the model is reported in its turn
            if shows_weights(network):
                return True
    return False


def _attempt(source: Any, reading: Mapping[str, Any]) -> Network | InputError:
    try:
        return as_network(source, **reading)
    except InputError as error:
        return error


def _has_weights(full: Network | InputError) -> bool:
    """A few edges that are listed twice make no counts."""
    if isinstance(full, InputError):
        return not isinstance(full, NoWeights)
    repeats = full.reading.repeats_merged
    is_counted = repeats and full.total_weight == full.edge_count + repeats
    return not (is_counted and repeats < STRAY_REPEATS * full.edge_count)
