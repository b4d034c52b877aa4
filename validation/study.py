"""What the studies share."""

import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from gofreport.simulation.workers import Workers

T = TypeVar("T")


def each(function: Callable[[int], T], count: int) -> list[T]:
    with Workers(jobs=None) as workers:
        return workers.map(function, count, "networks")


def judged(
    rate: float, count: int, least: float, most: float, rerun: Callable[[int, int], float]
) -> str:
    """A percentage. One that misses its target is measured once more, by `rerun(count, first)`."""
    if least <= rate <= most:
        return f"{100 * rate:.1f}"
    again = rerun(5 * count, count)
    missed = "" if least <= again <= most else ", **misses its target**"
    return f"{100 * rate:.1f} ({100 * again:.1f} on {5 * count:,} more{missed})"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def run_named(page: str, tables: Mapping[str, Callable[[], str]]) -> None:
    """Make the tables named on the command line, or all, and publish them in a page of the docs."""
    chosen = sys.argv[1:] or list(tables)
    if not set(chosen) <= set(tables):
        sys.exit(f"Choose from: {', '.join(tables)}.")
    for name in chosen:
        started = time.monotonic()
        _publish(page, name, tables[name]())
        print(f"{name} took {time.monotonic() - started:.0f} s.", file=sys.stderr)


def _publish(page: str, section: str, text: str) -> None:
    """Print a table, and put it between its markers in a page of the docs."""
    print(text, end="\n\n", flush=True)
    path = Path(__file__).parents[1] / "docs" / page
    opening, closing = f"<!-- {section} -->\n", f"<!-- /{section} -->"
    before, _, rest = path.read_text(encoding="utf-8").partition(opening)
    after = rest[rest.index(closing) :]
    path.write_text(f"{before}{opening}{text.strip()}\n{after}", encoding="utf-8")
