"""The base of all results, and the tables in which open-ended ones are kept."""

from typing import TypeAlias

import msgspec

# None is undefined. JSON holds an infinite value as "inf" or "-inf".
Number: TypeAlias = float | None


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """An immutable part of the results."""


class Cell(Record, frozen=True, kw_only=True):
    """A number, some text, or the reason why there is neither."""

    value: Number = None
    standard_error: Number = None
    text: str | None = None
    reason: str | None = None


class Table(Record, frozen=True, kw_only=True):
    name: str  # fit for a file name
    title: str
    caption: str
    columns: list[str]
    rows: list[list[Cell]]
    citations: list[str] = []
