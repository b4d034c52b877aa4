"""Several networks, to waves or a collection."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from gofreport.core.errors import InputError
from gofreport.core.network import Network, Reading
from gofreport.core.series import Series, SeriesKind, check_one_kind, on_all_nodes, present
from gofreport.readers.networks import earlier_reading, finished
from gofreport.readers.node_table import has_sides, possible_nodes, read_node_table
from gofreport.readers.raw_graph import numbered
from gofreport.readers.series.gathering import gather
from gofreport.readers.series.members import check_size, is_several, naming
from gofreport.readers.series.nodes import settle_nodes, table_sources
from gofreport.readers.series.pairs import with_pairs
from gofreport.readers.series.pooling import settle_together

__all__ = ["is_several", "read_series", "series_of"]

_MOST_NOTES = 8
_NAMED_FILES, _MOST_FILES = 4, 12  # in a sentence, and in a command


def read_series(kind: SeriesKind, source: Any, options: Mapping[str, Any]) -> Series:
    """`options` are the keywords of `read_network` that were given."""
    _check_options(kind, options)
    earlier = source.reading if isinstance(source, Series) else Reading()
    if isinstance(source, Series):
        source = dict(zip(source.given_labels or source.labels, source, strict=True))
    tables = {key: read_node_table(x) for key, x in table_sources(options.get("nodes")).items()}
    known = set[str]().union(*map(possible_nodes, tables.values()))
    members = gather(kind, source, options, known, any(map(has_sides, tables.values())))
    if len(members.each) < 2:
        raise InputError(f"A series needs at least two networks, not {len(members.each)}.")
    sources = {each.label: each.source for each in members if isinstance(each.source, Network)}
    if "weighted" not in options:
        check_one_kind(
            {key: "weighted" if x.weighted else "unweighted" for key, x in sources.items()}
        )
    settle_nodes(members, tables, options.get("untied"))
    hints = members.hints
    readings = [earlier_reading(each.source, each.raw, hints) for each in members]
    directed, added = settle_together(members, any(each.weighted for each in sources.values()))
    networks = []
    for member, reading in zip(members, readings, strict=True):
        with naming(member.label):
            cut = bool(options.get("largest_component"))
            networks.append(finished(member.raw, directed, reading, hints, cut))
    networks = with_pairs(networks, members, options.get("pairs"))
    if kind == "waves":
        check_size(len({name for each in networks for name in each.names}) * len(networks))
        networks = on_all_nodes(networks)
    files = tuple(members.files)
    reading = Reading(
        source=_source(files),
        files=files if len(files) <= _MOST_FILES else (),
        repeats_merged=added,
        assumptions=(*earlier.assumptions, *members.assumptions),
        options=earlier.options,
    )
    return series_of(kind, networks, members.labels, reading)


def _check_options(kind: SeriesKind, options: Mapping[str, Any]) -> None:
    if "bin" in options and "split_by" not in options:
        raise InputError("--bin needs --split-by, to name the column of times.")
    if options.get("untied") not in (None, "isolate", "absent"):
        raise InputError(f"--untied is 'isolate' or 'absent', not {options['untied']!r}.")
    if kind != "waves" and "untied" in options:
        raise InputError("--untied is for waves. Leave it out.")
    if kind == "waves" and options.get("largest_component"):
        raise InputError(
            "--largest-component would make the nodes of each wave depend on its ties. Leave it "
            "out, or list each wave's nodes in a node table."
        )


def _source(files: Sequence[str]) -> str | None:
    return ", ".join(files) or None if len(files) <= _NAMED_FILES else f"{len(files):,} files"


def series_of(
    kind: SeriesKind, networks: Sequence[Network], labels: Sequence[str], reading: Reading
) -> Series:
    """From networks that are read, and share their nodes if waves.

    `reading` has what is known of the whole."""
    notes = [*reading.assumptions, *_merged([each.reading.assumptions for each in networks])]
    formats = list(dict.fromkeys(each.reading.format for each in networks))
    counts = {
        key: getattr(reading, key) + sum(getattr(each.reading, key) for each in networks)
        for key in ("loops_dropped", "repeats_merged", "weights_ignored")
    }
    given: tuple[str, ...] = ()
    if kind == "waves":
        if absent := sum(int((~present(each)).sum()) for each in networks):
            notes.append(
                f"A node that is absent from a wave has its pairs missing there. Cases: {absent:,}."
            )
    elif _name_nodes(labels, networks):
        given, labels = tuple(labels), numbered(len(labels), 1)
        notes.append("The networks are numbered, as their labels name nodes. `inspect` lists both.")
        if len(reading.files) != 1:
            reading = replace(reading, source=None, files=())
    orders = {
        each.reading.node_order if each.node_set.stated_order is not None else None
        for each in networks
    }
    reading = replace(
        reading,
        format=", ".join(formats[:_NAMED_FILES]),
        node_order=orders.pop() if len(orders) == 1 else None,
        assumptions=tuple(dict.fromkeys(notes)),
        **counts,
    )
    return Series(kind, tuple(networks), tuple(labels), reading, given)


def _name_nodes(labels: Sequence[str], networks: Sequence[Network]) -> bool:
    """As those of personal networks do. A short number may be a node's by chance."""
    if list(labels) == numbered(len(labels), 1):
        return False
    names = {name.casefold() for each in networks for name in each.names}
    for label in map(str.casefold, labels):
        words = {label, *re.findall(r"[^\W_]{3,}", label), *re.split(r"[_.]", label)}
        if any(
            word in names and (len(word) > 4 or not word.isdecimal()) and word[1:] for word in words
        ):
            return True
    return all(label in each.names for label, each in zip(labels, networks, strict=True)) and (
        len({each.names for each in networks}) == len(networks) < len(names) / 2
    )


def _merged(assumptions: Sequence[Sequence[str]]) -> list[str]:
    """The networks' own, in a few sentences however many they are. Counts are added up."""
    alike = defaultdict(list)
    for note in (note for each in assumptions for note in each):
        alike[re.sub(r"\d[\d,]*|'[^']*'", "", note)].append(note)
    merged = []
    for notes in alike.values():
        heads, counts = zip(*map(_counted, notes), strict=True)
        if len(set(heads)) == 1 and counts[0]:
            totals = iter(map(sum, zip(*counts, strict=True)))
            merged.append(heads[0].format(*totals))
        elif len(set(notes)) == 1 and len(notes) == len(assumptions):
            merged.append(notes[0])
        else:
            like = "" if len(set(notes)) == 1 else ", or the like"
            merged.append(f"In {len(notes):,} of the networks{like}: {notes[0]}")
    more = len(merged) - _MOST_NOTES
    return merged[:_MOST_NOTES] + [f"Further assumptions about single networks: {more}."] * (
        more > 0
    )


def _counted(note: str) -> tuple[str, list[int]]:
    """A sentence that ends in counts, as a template and those."""
    head, _, tail = note.rpartition(": ")
    if not head or not re.fullmatch(r"[\d,]+( of [\d,]+ nodes)?\.", tail):
        return note, []
    counts = [int(count.replace(",", "")) for count in re.findall(r"[\d,]+", tail)]
    escaped = head.replace("{", "{{").replace("}", "}}")
    return f"{escaped}: " + re.sub(r"[\d,]+", "{:,}", tail), counts
