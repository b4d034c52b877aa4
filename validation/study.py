"""What the studies share."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from gofreport.simulation.workers import Workers

T = TypeVar("T")


def each(function: Callable[[int], T], count: int) -> list[T]:
    with Workers(jobs=None) as workers:
        return workers.map(function, count, "networks")


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
