"""Runs numbered tasks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass
class Workers:
    jobs: int | None = 1

    def map(
        self, task: Callable[[int], T], count: int, label: str, threads: bool = False
    ) -> list[T]:
        """`[task(0), …, task(count − 1)]`. `threads` says that tasks run outside Python."""
        return [task(index) for index in range(count)]
