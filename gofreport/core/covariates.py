"""The numbers that may explain edges: numeric attributes of nodes, and covariates of pairs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gofreport.core.arrays import Bools, Floats, Ints
from gofreport.core.network import Network, PairTable

DISTANCE = "distance"
EARTH_RADIUS = 6371.0088  # the mean, in kilometres

_LATITUDE, _LONGITUDE = {"lat", "latitude"}, {"lon", "long", "lng", "longitude"}
_CODE = re.compile(
    r"(.* )?(u?u?id|idx|key|code|label|name|zip|zipcode|postcode|fips|phone|nr|no)"
    r"|(id|phone) .*|(node|vertex|row|user|staff|student|serial) ?(id|index|num|number)?"
    r"|index|number|unnamed|"
)
# What a program works out from the edges would contradict even a true model.
_FROM_EDGES = re.compile(
    r".*(centrality|page ?rank|betwee?n+ess|closn?e?ness|eccentricity|modularity|coreness).*"
    r"|(weighted )?(in|out|total)? ?(degree|deg)|clustering( coefficient)?|triangles|eigenvector"
    r"|authority|hub|(strong ?)?comp(onent)? ?(number|num)?"
)
_OF_A_DRAWING = {"x", "y", "z", "r", "g", "b", "size", "color", "colour"}


@dataclass(frozen=True, eq=False)
class PairCovariate:
    """`values(tails, heads)` gives its value for any pairs, and broadcasts as indexing does.

    It is symmetric unless the network is directed. It is NaN for pairs with a node among
    `lacking`, and 0 for a missing pair that was given no value.
    """

    name: str
    values: Callable[[Ints, Ints], Floats]
    lacking: Bools  # the nodes that have no position
    unit: str | None = None


def numeric_attributes(network: Network) -> dict[str, Floats]:
    """The attributes that are quantities, with NaN for each node that has no value.

    Ids, codes, row numbers, positions, and measures of the network itself are left out.
    """
    places = _coordinates(network)
    is_drawn = {"x", "y"} <= {name.casefold() for name in network.attributes}
    found = {}
    for name, texts in network.attributes.items():
        title = " ".join(_words(name)) or name
        if name in places or _CODE.fullmatch(title) or is_from_edges(name):
            continue
        values = None if is_drawn and title in _OF_A_DRAWING else as_numbers(texts)
        if values is not None and _is_quantity(network, texts, values):
            found[name] = values
    return found


def pair_covariates(network: Network) -> dict[str, PairCovariate]:
    """Those given with `pairs=`, and the great-circle distance if nodes have positions."""
    nobody = np.zeros(network.size, bool)
    found = {
        name: PairCovariate(name, partial(look_up, table, network.rows), nobody)
        for name, table in network.node_set.pair_tables.items()
    }
    if (places := _coordinates(network)) and DISTANCE not in map(str.casefold, found):
        north, east = map(np.radians, places.values())
        points = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
        lacking = np.isnan(north + east)
        found[DISTANCE] = PairCovariate(DISTANCE, partial(_great_circle, points), lacking, "km")
    return found


def is_from_edges(name: str) -> bool:
    """Whether an attribute's name says that it was worked out from the network itself."""
    return bool(_FROM_EDGES.fullmatch(" ".join(_words(name))))


def as_numbers(texts: Sequence[str]) -> Floats | None:
    """An attribute's values, with NaN where empty, if all the others are finite numbers."""
    try:
        values = np.array([float(text or "nan") for text in texts])
    except ValueError:
        return None
    return None if np.isinf(values).any() or np.isnan(values).all() else values


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _is_quantity(network: Network, texts: Sequence[str], values: Floats) -> bool:
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    is_count = np.ptp(known) < 1.25 * len(known) or tuple(texts) == network.names
    shares_prefix = known.min() >= max(10_000, 10 * np.ptp(known))
    is_serial = not (known % 1).any() and (
        shares_prefix or (is_count and len(distinct) == len(known))
    )
    is_padded = any(re.match(r"0\d", text) for text in set(texts))
    degrees = network.out_degrees, network.in_degrees, network.out_degrees + network.in_degrees
    is_degree = any(np.array_equal(values, each) for each in degrees)
    return len(distinct) > 2 and not (is_serial or is_padded or is_degree)


def _coordinates(network: Network) -> dict[str, Floats]:
    """Latitude and then longitude in degrees, by name, if there is just one of each."""
    found = {}
    for words, most in ((_LATITUDE, 90), (_LONGITUDE, 360)):
        names = [name for name in network.attributes if name.casefold() in words] or [
            name for name in network.attributes if words.intersection(_words(name))
        ]
        values = as_numbers(network.attributes[names[0]]) if len(names) == 1 else None
        if values is None or np.nanmax(abs(values)) > most:
            return {}
        found[names[0]] = values
    return found if len(found) == 2 else {}


def _great_circle(points: tuple[Floats, ...], tails: Ints, heads: Ints) -> Floats:
    chord = np.sqrt(sum((axis[tails] - axis[heads]) ** 2 for axis in points))
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chord / 2, 1))


def look_up(table: PairTable, rows: int | None, tails: Ints, heads: Ints) -> Floats:
    if rows is not None:
        # Two nodes of one side are no pair, and get an arbitrary value.
        tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
        tails, heads = np.minimum(tails, rows - 1), np.maximum(heads - rows, 0)
    if isinstance(table, np.ndarray):
        return table[tails, heads]
    tails, heads = np.broadcast_arrays(tails, heads)
    if not tails.size:
        return np.zeros(tails.shape)
    return np.asarray(table[tails.ravel(), heads.ravel()]).reshape(tails.shape)
