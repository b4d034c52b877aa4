"""The statistics of an ERGM that are sums over degrees and shared partners, read from their names.

The names are ergm's, which ergmx follows. A table has the rows that ergm_births.py describes.
"""

import re
from collections.abc import Sequence

import numpy as np
from scipy.special import comb

from gofreport.core.arrays import Floats
from gofreport.models.foreign.ergm_births import (
    CLOSED,
    CYCLIC,
    HEAD_DEGREE,
    HEAD_PATHS,
    RETURNED,
    ROWS,
    TAIL_DEGREE,
    TAIL_PATHS,
)

_DEGREES, _PATHS = {TAIL_DEGREE: 1, HEAD_DEGREE: 1}, {TAIL_PATHS: 1, HEAD_PATHS: 1}

# The rows that a name's stem stands for, each with its sign.
_UNDIRECTED = {
    "degree|deg|kstar": _DEGREES,
    "b1(degree|deg|star)": {TAIL_DEGREE: 1},
    "b2(degree|deg|star)": {HEAD_DEGREE: 1},
    "esp": {CLOSED: 1},
    "dsp": _PATHS,
    "nsp": _PATHS | {CLOSED: -1},
    "b1dsp": {TAIL_PATHS: 1},
    "b2dsp": {HEAD_PATHS: 1},
}
_DIRECTED = {
    "o(degree|deg|star)": {TAIL_DEGREE: 1},
    "i(degree|deg|star)": {HEAD_DEGREE: 1},
    r"esp\.OTP": {CLOSED: 1},
    r"esp\.ITP": {CYCLIC: 1},
    r"dsp\.[OI]TP": _PATHS,
    r"nsp\.OTP": _PATHS | {CLOSED: -1},
}
_NAME = re.compile(
    r"(?:gw)?(?P<stem>.+?)"
    r"(?:\.fixed\.(?P<decay>\d+\.?\d*(?:e-\d+)?)|(?P<power>1\.5)|(?P<curved>#?)(?P<count>\d+))"
)


def table_of(name: str, names: Sequence[str], size: int, directed: bool) -> Floats | None:
    """None for a statistic that is no such sum. `names` are all that the model has."""
    counts = np.arange(size + 1.0)
    name = re.sub(r"^offset\((.*)\)$", r"\1", name)
    rows = _plain(counts, directed).get(name)
    if rows is None and (found := _NAME.fullmatch(name)):
        stems = (_DIRECTED if directed else _UNDIRECTED).items()
        signs = next((x for stem, x in stems if re.fullmatch(stem, found["stem"])), {})
        rows = {row: sign * _values(found, names, counts) for row, sign in signs.items()}
    if not rows:
        return None
    return np.array([rows.get(row, 0 * counts) for row in range(ROWS)], float)


def _values(found: re.Match[str], names: Sequence[str], counts: Floats) -> Floats:
    if found["decay"]:
        decay = float(found["decay"])
        return np.exp(decay) * (1 - (-np.expm1(-decay)) ** counts)
    if found["power"]:
        return counts**1.5
    count = int(found["count"])
    if found["stem"].endswith("star"):
        return np.asarray(comb(counts, count))
    # A curved term's weights have levelled off by its cutoff, where the tools stop with an error.
    is_last = found["curved"] and not any(
        f"{found.string[: found.start('count')]}{count + 1}" in name for name in names
    )
    return 1.0 * (counts >= count if is_last else counts == count)


def _plain(counts: Floats, directed: bool) -> dict[str, dict[int, Floats]]:
    some, several = 1.0 * (counts > 0), 1.0 * (counts > 1)
    either = {"twopath": dict.fromkeys(_PATHS, counts), "transitiveties": {CLOSED: some}}
    if directed:
        return either | {
            "mutual": {RETURNED: counts},
            "asymmetric": {CLOSED: np.ones_like(counts), RETURNED: -2 * counts},
            "m2star": either["twopath"],
            "ttriple": {CLOSED: counts},
            "ctriple": {CYCLIC: counts / 3},
            "triangle": {CLOSED: counts, CYCLIC: counts / 3},
            "cyclicalties": {CYCLIC: some},
        }
    return either | {
        "triangle": {CLOSED: counts / 3},
        "cycle3": {CLOSED: counts / 3},
        "cycle4": dict.fromkeys(_PATHS, counts * (counts - 1) / 4),
        "isolates": dict.fromkeys(_DEGREES, 1 - some),
        "concurrent": dict.fromkeys(_DEGREES, several),
        "b1concurrent": {TAIL_DEGREE: several},
        "b2concurrent": {HEAD_DEGREE: several},
    }


def excess_degrees(constraints: str, size: int, directed: bool) -> Floats | None:
    """The table of how far degrees pass the bounds of `bd`. None unless those are plain numbers."""
    bound = r"(max|min)(out|in) ?= ?(\d+)L?"
    calls = re.findall(rf"\bbd\(((?:{bound}(?:, )?)+)\)", constraints)
    if len(calls) != 1 or constraints.count("bd(") != 1:
        return None
    table, counts = np.zeros((ROWS, size + 1)), np.arange(size + 1)
    for end, way, limit in re.findall(bound, calls[0][0]):
        rows = [TAIL_DEGREE if way == "out" else HEAD_DEGREE] if directed else list(_DEGREES)
        table[rows] += np.maximum((counts - int(limit)) * (1 if end == "max" else -1), 0)
    return table
