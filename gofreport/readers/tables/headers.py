"""The words that people put at the top of columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SOURCES = _words("source from src sender ego origin start citing")
TARGETS = _words("target to dst dest destination receiver recipient alter end cited tgt")
TIES = _words("tie edge link")
WEIGHTS = _words("weight weights value w wt count strength freq frequency n") | TIES
KINDS = _words("type kind relation relationship interaction layer edgetype tietype linktype")
TIMES = _words("wave waveid time timestamp t period round date day week month year term phase")
NETWORKS = frozenset(
    word + end
    for word in _words("network net graph group class classroom school household village team")
    for end in ("", "id")
)
PROBABILITIES = _words(
    "probability probabilities prob proba p phat pred predicted prediction forecast score "
    "predictedprobability edgeprobability linkprobability"
)
NODE_IDS = ("id", "nodeid", "node", "vertexid", "vertex", "index", "name", "names", "vertexnames")
ROW_LABELS = frozenset(["", "unnamed0"])  # as R and pandas head them
# Columns of numbers that say nothing of whether an edge is there.
BOOKKEEPING = _words("id key index edgeid label time timestamp timeset date year") | ROW_LABELS
_NOUNS = _words(
    "node nodes vertex vertices id ids name names label actor actors person people user member "
    "friend author coauthor paper item event group character student gene protein species plant "
    "pollinator country city partner follower followee parent child row col column respondent"
)
_COLUMNS = 200  # a wider table is a matrix


def key(cell: str) -> str:
    """A header without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", cell[:100].casefold())


def find(header: Sequence[str], words: Iterable[str]) -> int | None:
    return next((i for i, cell in enumerate(header) if key(cell) in words), None)


def end_columns(header: Sequence[str]) -> tuple[int, int] | None:
    """The source and target columns, if the header names them."""
    keys = [key(cell) for cell in header[:_COLUMNS]]
    stems = [re.sub(r"(node|vertex)?(id|name|label)?$", "", word, count=1) for word in keys]
    for words in (keys, stems):
        for sources, targets in (({"source"}, {"target"}), ({"from"}, {"to"}), (SOURCES, TARGETS)):
            source, target = find(words, sources), find(words, targets)
            if source is not None and target is not None:
                return source, target
    # An arc runs from tail to head in ergm, and from head to tail in knowledge graphs.
    ends = [i for i, stem in enumerate(stems) if stem in ("head", "tail")]
    return (ends[0], ends[1]) if len(ends) == 2 else None


def twin_columns(header: Sequence[str]) -> tuple[int, int] | None:
    """Columns such as person1 and person2, or node_a and node_b, with no third of their kind."""
    keys = [key(cell) for cell in header[:_COLUMNS]]
    for i, word in enumerate(keys):
        for first, second, third in ("123", "abc", "ijk", "uvw"):
            stem = word.removesuffix(first)
            if stem != word and stem + second in keys and stem + third not in keys:
                return (i, keys.index(stem + second)) if stem in _NOUNS else None
    return None


def numbered_columns(header: Sequence[str]) -> list[int]:
    """The first series of headers, such as friend1 and friend2, to follow some other column."""
    stems = [re.sub(r"\d+", "0", key(title)) for title in header[:_COLUMNS]]
    counts = Counter(stems)
    stem = next((s for s in stems[1:] if counts[s] > 1 and s != stems[0] and "0" in s != "0"), None)
    return [i for i, other in enumerate(stems) if other == stem]


def are_one_kind(header: Sequence[str]) -> bool:
    """Whether the header speaks of the two ends of a tie, rather than of two kinds of thing."""
    keys = [key(cell) for cell in header[:_COLUMNS] if key(cell) not in ROW_LABELS]
    stems = [re.sub(r"[\dabijuvxy]$", "", word) for word in keys]
    return bool(end_columns(header)) or len(set(stems)) < len(stems)


def is_summary(cell: str) -> bool:
    return key(cell) in ("total", "totals", "grandtotal", "sum")


def sounds_like_header(cell: str) -> bool:
    word = re.sub(r"(id|name)?[12ab]?$", "", key(cell), count=1)
    return bool({word, key(cell)} & (_NOUNS | SOURCES | TARGETS | set(NODE_IDS)))


def looks_like(cell: str, names: Iterable[str]) -> bool:
    """Whether the cell has the form of one of the names, as n7 has that of n12, and x that of a."""
    return form(cell) in map(form, names)


def form(name: str) -> str:
    return "a" if len(name) == 1 and name.isalpha() else re.sub(r"\d+", "0", name)
