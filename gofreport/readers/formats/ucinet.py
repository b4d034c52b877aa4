"""UCINET's DL text format."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from gofreport.core.errors import InputError
from gofreport.core.limits import MAX_NETWORKS
from gofreport.readers.cells import numbers
from gofreport.readers.matrix import Matrix
from gofreport.readers.questions import Relation
from gofreport.readers.raw_graph import RawGraph, index_of, numbered, positions
from gofreport.readers.unpack import split_lines

_FORMAT = "UCINET DL"
_HEADING = re.compile(
    r"\b((?:row|col(?:umn)?|level|matrix)[ \t]{1,9})?(labels|data)[ \t]{0,9}:", re.IGNORECASE
)
_MISSING_FROM = 1e37  # UCINET stores a missing value as 1e38
_ABBREVIATIONS = {"fm": "fullmatrix", "uh": "upperhalf", "lh": "lowerhalf"}
_ABBREVIATIONS |= {"el1": "edgelist1", "el2": "edgelist2", "nl1": "nodelist1", "nl2": "nodelist2"}


def read_ucinet(text: str, relation: Relation) -> RawGraph:
    header, labels, data = _parts(text)
    sizes = {key: int(n) for key, n in re.findall(r"\b(n[rcm]?)[\s=,]++(\d{1,30})", header)}
    count = max(sizes.get("nm", 1), 1)
    titles = labels.get("lev") or labels.get("mat") or []
    split = cache(_words)
    return relation.take(
        titles if len(titles) == count else [""] * min(count, MAX_NETWORKS + 1),
        "matrices",
        lambda chosen: _graph(header, labels, data, split, sizes, chosen),
    )


def _graph(
    header: str,
    labels: dict[str, list[str]],
    data: str,
    split: Callable[[str], list[str]],
    sizes: dict[str, int],
    chosen: int,
) -> RawGraph:
    count = max(sizes.get("nm", 1), 1)
    two_mode = "nr" in sizes and "nc" in sizes
    if not two_mode and "n" not in sizes:
        raise InputError("The DL header gives no size. Add N=, or NR= and NC=.")
    shape = (sizes["nr"], sizes["nc"]) if two_mode else (sizes["n"], sizes["n"])
    numbers = numbered(sum(shape) if two_mode else shape[0], 1)
    names = [labels.get(side) or labels.get("") for side in ("row", "col")]
    if any(side and len(side) != size for side, size in zip(names, shape, strict=True)):
        raise InputError("The number of labels is not the number of nodes. Quote each label.")
    stated = re.search(r"\bformat[\s=,]++(\w+)", header)
    layout = _ABBREVIATIONS.get(stated[1], stated[1]) if stated else "fullmatrix"
    embedded = {
        side[:3] for side in re.findall(r"(?:(row|col|column) )?(?:labels )?embedded", header)
    }
    embeds = bool(embedded & {"", "row"}), bool(embedded & {"", "col"})
    if layout in ("fullmatrix", "upperhalf", "lowerhalf"):
        diagonal = not re.search(r"diagonal[\s=]++absent", header)
        cells = split(data)
        if len(cells) % count:
            raise InputError(f"The data do not divide into {count} matrices. Correct the header.")
        each = len(cells) // count
        matrix = _matrix(
            cells[chosen * each : (chosen + 1) * each], shape, layout, diagonal, embeds
        )
        matrix.row_names = matrix.row_names or names[0]
        matrix.column_names = matrix.column_names or names[1]
        if matrix.row_names and matrix.column_names:
            matrix.column_names = _one_case(matrix.column_names, matrix.row_names)
        same_nodes = matrix.row_names and matrix.row_names == matrix.column_names
        return matrix.raw_graph(two_mode and not same_nodes)
    if layout not in ("edgelist1", "edgelist2", "nodelist1", "nodelist2"):
        raise InputError(f"The DL format {layout!r} is not read. Export it as FULLMATRIX.")
    lists = re.split(r"(?m)(?:^|(?<=\r))[ \t]*[!|][ \t]*(?=\r|$)", data)
    lists = lists[:-1] if len(lists) > count and not lists[-1].strip() else lists
    if len(lists) != count:
        raise InputError(f"The data hold {len(lists)} lists, not {count}. Put ! between lists.")
    # Nodes that are named in the other lists belong to this network too.
    parts = [_pairs(part, layout) for part in lists]
    sources, targets = ([name for part in parts for name in part[end]] for end in (0, 1))
    weights = np.concatenate(
        [part[2] if i == chosen else np.zeros(len(part[2])) for i, part in enumerate(parts)]
    )
    if two_mode:
        rows, tails = _side(sources, names[0], numbers[: shape[0]], embeds[0])
        columns, heads = _side(targets, names[1], numbers[shape[0] :], embeds[1])
        raw = RawGraph(_FORMAT, [*rows, *columns], tails, heads + len(rows), weights)
        raw.is_row = np.arange(sum(shape)) < shape[0]
    else:
        ends = [name for pair in zip(sources, targets, strict=True) for name in pair]
        nodes, places = _side(ends, names[0], numbers, embeds[0])
        raw = RawGraph(_FORMAT, nodes, places[::2], places[1::2], weights, is_matrix=True)
    raw.node_order, raw.named = "the file's list of nodes", any(names) or any(embeds)
    raw.keep_edges(weights != 0)
    return raw


def _words(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in re.findall(r'"([^"\n]*)"|([^\s,]+)', text)]


def _parts(text: str) -> tuple[str, dict[str, list[str]], str]:
    """The keywords, the lists of labels by side, and the data."""
    labels: dict[str, list[str]] = {}
    header, side, start = "", None, 0
    for heading in _HEADING.finditer(text):
        part = text[start : heading.start()]
        if side is None:
            header = part
        else:
            # Keywords may follow the labels.
            keyword = re.search(r"(?im)^[ \t]{0,20}((row |col\w* )?labels embedded|format\b)", part)
            end = keyword.start() if keyword else len(part)
            labels[side], header = _words(part[:end]), f"{header} {part[end:]}"
        if heading[2].lower() == "data":
            return " ".join(header.lower().split()), labels, text[heading.end() :]
        side, start = (heading[1] or "").lower()[:3], heading.end()
    raise InputError("The DL file has no DATA: line. Add it above the data.")


def _values(cells: Sequence[str]) -> np.ndarray:
    values = numbers(cells, lambda _: "The data")
    return np.where(values >= _MISSING_FROM, np.nan, values)


def _matrix(
    cells: list[str], shape: tuple[int, int], layout: str, diagonal: bool, embeds: tuple[bool, bool]
) -> Matrix:
    height, width = shape
    full = height * width if layout == "fullmatrix" else height * (height + 1) // 2
    expected = full - height * (not diagonal) + height * embeds[0] + width * embeds[1]
    if len(cells) != expected or (height != width and (layout != "fullmatrix" or not diagonal)):
        raise InputError(
            f"The header calls for {expected:,} values and labels, but the data have "
            f"{len(cells):,}. Correct the header, or copy the file again."
        )
    given = np.ones(shape, bool)
    if layout != "fullmatrix":
        given = np.triu(given) if layout == "upperhalf" else np.tril(given)
    if not diagonal:
        np.fill_diagonal(given, False)
    rows, entries, start = [], [], width * embeds[1]
    for length in given.sum(axis=1).tolist():
        rows += cells[start : start + embeds[0]]
        start += embeds[0] + length
        entries += cells[start - length : start]
    values = np.zeros(shape)
    values[given] = _values(entries)
    if layout != "fullmatrix":
        values = np.where(given, values, values.T)
    return Matrix(_FORMAT, values, rows or None, cells[: width * embeds[1]] or None, 1)


def _pairs(data: str, layout: str) -> tuple[list[str], list[str], np.ndarray]:
    """A node list's line with no neighbours is kept as a pair of weight zero, for its name."""
    triples = []
    for row in filter(None, map(_words, split_lines(data))):
        if layout.startswith("nodelist") and len(row) > 1:
            triples += [(row[0], target, "1") for target in row[1:]]
        elif len(row) == 1:
            triples += [(row[0], row[0], "0")] * layout.endswith("1")
        elif len(row) <= 3:
            triples.append((row[0], row[1], row[2] if len(row) == 3 else "1"))
        else:
            raise InputError(f"The edge {' '.join(row)[:60]!r} has too many parts. Quote labels.")
    sources, targets, weights = ([triple[i] for triple in triples] for i in range(3))
    return sources, targets, _values(weights)


def _one_case(names: Sequence[str], declared: Sequence[str]) -> list[str]:
    """DL does not tell upper case from lower. The declared or first spelling is kept."""
    spelling = {name.upper(): name for name in [*declared, *names][::-1]}
    exact = set(declared)
    return [name if name in exact else spelling[name.upper()] for name in names]


def _side(
    ends: list[str], labels: list[str] | None, numbers: list[str], embedded: bool
) -> tuple[list[str], np.ndarray]:
    """The names of one set of nodes, and the positions of the ends among them."""
    problem = "The data name nodes that the header does not allow for: {}. Correct the header."
    if not embedded:
        return labels or numbers, positions(ends, index_of(numbered(len(numbers), 1)), problem)
    ends = _one_case(ends, labels or ())
    names = labels or list(dict.fromkeys(ends))[: len(numbers)]
    index, taken = index_of(names), set(names)
    unnamed = [number for number in numbers[::-1] if number not in taken]
    return names + unnamed[: len(numbers) - len(names)][::-1], positions(ends, index, problem)
