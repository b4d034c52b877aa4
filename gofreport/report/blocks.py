"""What a report is made of, whatever its format."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Literal, TypeAlias

from gofreport.results import Table

if TYPE_CHECKING:
    from gofreport.report.plots.canvas import Canvas

# Widths in points. Two halves or three thirds fill a printed line.
HALF, THIRD = 232, 154
# A table whose name starts so has its cells shaded by their first words.
GRID = "statistics"
_REFERENCE_LINE = 66  # letters in a printed column


@dataclass(frozen=True)
class Panel:
    """One pair of axes. A page embeds each on its own, so that they can wrap on a phone."""

    draw: Callable[["Canvas"], None]
    alt: str
    title: str = ""
    width: int = HALF
    height: int = 138
    left: float = 30  # margins, which hold the labels
    bottom: float = 27
    top: float = 15


@dataclass(frozen=True)
class Chart:
    """A numbered figure."""

    name: str
    title: str
    caption: str
    panels: list[Panel]
    table: Table
    finding: str = ""  # what it shows here

    @property
    def wide(self) -> bool:
        return len(self.panels) > 1


@dataclass(frozen=True)
class Drawing:
    title: str
    caption: str
    png: str  # in base 64


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Code:
    text: str


class Verbatim(str):
    """A line of facts that is set as it was typed."""


@dataclass(frozen=True)
class Facts:
    """Terms, each with one or more lines."""

    entries: list[tuple[str, list[str]]]


@dataclass(frozen=True)
class Key:
    """What the marks in the figures below stand for: a style in the stylesheet, and a meaning."""

    marks: dict[str, str]


@dataclass(frozen=True)
class References:
    entries: list[str]

    def columns(self) -> tuple[list[str], list[str]]:
        """Of about one height. WeasyPrint would balance them by setting them many times."""
        lines = [0, *accumulate(-(-len(entry) // _REFERENCE_LINE) for entry in self.entries)]
        cut = min(reversed(range(len(lines))), key=lambda at: abs(2 * lines[at] - lines[-1]))
        return self.entries[:cut], self.entries[cut:]


@dataclass(frozen=True)
class Folded:
    """What HTML holds behind a click, and a PDF leaves out."""

    title: str
    blocks: "list[Block]"


@dataclass(frozen=True)
class Spare:
    """What a PDF leaves out if it would be too long. The least worth, 1, goes first."""

    worth: Literal[1, 2, 3]
    blocks: "list[Block]"


Block: TypeAlias = (
    str | Chart | Table | Drawing | Heading | Code | Facts | Key | References | Folded | Spare
)


def unwrapped(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from unwrapped(block.blocks) if isinstance(block, Folded | Spare) else [block]


def columns_for(panels: int, most: int = 3) -> int:
    """How many go in a row, so that the rows are as even as can be."""
    counts = range(min(panels, most), 1, -1)
    return min(counts, key=lambda count: -panels % count, default=1)


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]
