"""Which values of a node attribute a report may print."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias
from unicodedata import normalize
from weakref import WeakKeyDictionary

from gofreport.core.joined import appearances
from gofreport.core.network import Network, NodeSet

Values: TypeAlias = tuple[str, ...]  # of one attribute

MOST_LEVELS = 20
FEWEST_NODES = 5  # of a level that is shown unasked
_NAMING_HEADER = re.compile(r"name|label|mail|(?<![a-z])id\b", re.IGNORECASE)
_PERSONAL_NAME = re.compile(
    r"(first|last|given|family|fore|sur|full)[\W_]*name|^(first|last)$", re.IGNORECASE
)
_PERSONS_ROLE = re.compile(
    r"supervis|advis[eo]r|manager|boss|mentor|teacher|tutor|leader|reports[\W_]*to", re.IGNORECASE
)
_ADDRESS = re.compile(r"\w@[\w-]+\.\w")
_LONGEST_NAME = 6  # in words
_SMALL_NUMBER = 100


@dataclass
class _Column:
    values: Values
    names: set[str]

    @cached_property
    def words(self) -> set[str]:
        return {word for name in self.names for word in name.split()}


# Replicates share their nodes with the network, and each is refitted.
_identifiers: WeakKeyDictionary[NodeSet, list[_Column]] = WeakKeyDictionary()


def fewest_nodes(network: Network, named: bool) -> int:
    """Of a group whose edges are counted. `named` says that the user asked for this attribute."""
    return (2 if named else FEWEST_NODES) * appearances(network)


def common_levels(network: Network, values: Values, named: bool) -> set[str]:
    sizes = Counter(filter(None, values))
    return {level for level, size in sizes.items() if size >= fewest_nodes(network, named)}


def printable_levels(network: Network, values: Values, named: bool) -> set[str]:
    """None at all if some are names, since the rest may name people outside the network."""
    common, levels = common_levels(network, values, named), set(values)
    names = identifying(network, levels, besides=values)
    return set() if names & common or 2 * len(names) >= len(levels) else common


def identifying(network: Network, texts: Iterable[str], besides: Values = ()) -> set[str]:
    """E-mail addresses, and those that hold a name from any column that tells the nodes apart.

    `besides` is the attribute whose levels they are.
    """
    header = next((title for title, each in network.attributes.items() if each is besides), "")
    if _PERSONAL_NAME.search(header):
        return set(filter(None, texts))
    if network.node_set not in _identifiers:
        _identifiers[network.node_set] = _identifying_columns(network)
    columns = [each for each in _identifiers[network.node_set] if each.values is not besides]
    # Elsewhere one shared word means little: the book "Liberal Lies" does not name its shelf.
    people = bool(_PERSONS_ROLE.search(header))

    def is_name(words: Iterable[str]) -> bool:
        return any(_key(words) in column.names for column in columns)

    def holds_name(words: list[str]) -> bool:
        spelt = [word for word in words if word.isalpha() and len(word) > 1]
        runs = (
            spelt[i : i + n] for n in range(2, _LONGEST_NAME) for i in range(len(spelt) - n + 1)
        )
        return (
            is_name(words)
            # With a title or a middle initial, or joined from columns of first and last names.
            or any(is_name(run) or all(is_name([word]) for word in run) for run in runs)
            or (people and any(not column.words.isdisjoint(spelt) for column in columns))
        )

    return {
        text
        for text in texts
        if _ADDRESS.search(text)
        or (
            (words := _words(text))
            and holds_name(words)
            and not _is_plain_number(text, network.size)
        )
    }


def _identifying_columns(network: Network) -> list[_Column]:
    columns = [network.names]
    for title, values in network.attributes.items():
        distinct, filled = set(values) - {""}, len(values) - values.count("")
        mostly_distinct = (
            len(distinct) >= FEWEST_NODES and 2 * len(distinct) * appearances(network) > filled
        )
        named = len(distinct) > MOST_LEVELS and _NAMING_HEADER.search(title)
        if mostly_distinct or named or _PERSONAL_NAME.search(title):
            columns.append(values)
    return [_Column(values, {_key(_words(value)) for value in values}) for values in columns]


def _words(text: str) -> list[str]:
    """Without case, punctuation or accents."""
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", normalize("NFKD", text.casefold())))


def _key(words: Iterable[str]) -> str:
    """The same for "Smith, Ann" and "ann_smith"."""
    return " ".join(sorted(words))


def _is_plain_number(text: str, nodes: int) -> bool:
    """Numbered groups match numbered nodes by chance. A staff number does not."""
    try:
        return abs(float(text)) <= max(nodes, _SMALL_NUMBER)
    except ValueError:
        return False
