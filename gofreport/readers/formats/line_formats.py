"""Cytoscape's SIF, and the Trivial Graph Format. Neither has a signature, so shape must tell."""

import re

import numpy as np

from gofreport.core.errors import InputError
from gofreport.readers.cells import is_number
from gofreport.readers.questions import Relation
from gofreport.readers.raw_graph import RawGraph, from_pairs, from_records
from gofreport.readers.unpack import split_lines

_SAMPLE = 20_000


def _sif_rows(text: str) -> list[list[str]]:
    """Spaces separate names only in a file without tabs."""
    separator = "\t" if "\t" in text else None
    lines = (line.strip() for line in split_lines(text))
    return [
        [cell for cell in map(str.strip, line.split(separator)) if cell]
        for line in lines
        if line and not line.startswith("# ")
    ]


def is_sif(text: str, suffix: str) -> bool:
    """A node, one of a few words that name no node, and further nodes."""
    rows = _sif_rows(text[:_SAMPLE])[: -1 if len(text) > _SAMPLE else None]
    if any(len(row) == 2 for row in rows) or (rows and rows[0][0].casefold() == "source"):
        return False
    if suffix == ".sif":
        return True
    kinds = [row[1] for row in rows if row[1:]]
    sources, targets = {row[0] for row in rows}, {name for row in rows for name in row[2:]}
    words = all(re.fullmatch(r"[^\W\d][\w-]*", kind) and not is_number(kind) for kind in set(kinds))
    few = len(kinds) > 2 and kinds.count(kinds[0]) > 1 and 10 * len(set(kinds)) <= len(kinds) + 9
    shared = 5 * len(sources & targets) >= min(len(sources), len(targets))
    # Rows of one greater length are a table with further columns.
    listed = {len(row) for row in rows} - {1} == {3} or len({len(row) for row in rows}) > 2
    numbers = all(map(is_number, sources)) == all(map(is_number, targets))
    return words and few and shared and listed and numbers and not set(kinds) & (sources | targets)


def read_sif(text: str, relation: Relation) -> RawGraph:
    rows = _sif_rows(text)
    for row in rows:
        if len(row) == 2:
            raise InputError(f"The line {' '.join(row)[:60]!r} names no target. Complete it.")
    # A line of one name is a node without edges.
    triples = [(row[0], row[1], name) for row in rows for name in row[2:]]
    triples += [(row[0], "", row[0]) for row in rows if len(row) == 1]
    raw = from_pairs("SIF", [t[0] for t in triples], [t[2] for t in triples])
    kinds = list(dict.fromkeys(kind for _, kind, _ in triples if kind))
    raw.assumptions.append("Each row is a node, a kind of tie, and the nodes that it is tied to.")
    if relation.is_open and kinds:
        kinds = [kinds[relation.choose(kinds, "kinds of tie")]]
    elif len(kinds) > 1:
        raw.assumptions.append(f"Its {len(kinds)} kinds of tie were merged. --relation keeps one.")
    wanted = set(kinds)
    raw.keep_edges(np.array([kind in wanted for _, kind, _ in triples], bool))
    return raw


def read_tgf(text: str) -> RawGraph | None:
    """Nodes, a line with just #, and edges among them. None for any other text."""
    if "#" not in text or text.lstrip().startswith("#"):
        return None
    parts = re.split(r"[\r\n]#[ \t]*(?:[\r\n]|$)", text, maxsplit=1)
    if len(parts) != 2:
        return None
    nodes = [line.split(None, 1) for line in split_lines(parts[0]) if line.strip()]
    edges = [[*line.split(), ""][:2] for line in split_lines(parts[1]) if line.strip()]
    ids = [node[0] for node in nodes]
    if len(set(ids)) < len(ids) or not {end for edge in edges for end in edge} <= set(ids):
        return None
    labels = [{"label": node[1].strip()} if node[1:] else {} for node in nodes]
    raw = from_records("TGF", ids, labels, ([e[0] for e in edges], [e[1] for e in edges]))
    raw.name_by_attribute("label")
    return raw
