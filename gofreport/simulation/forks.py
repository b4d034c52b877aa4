"""Copies of this process for the package's own code. They start in milliseconds and share no GIL.

A copy has only the thread that made it, so none is made beside other threads, and none runs a
user's code, whose libraries may keep threads out of Python's sight.
"""

import mmap
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import perf_counter
from typing import Any, Generic, TypeVar

import cloudpickle

from gofreport.core.children import end_with_parent

T = TypeVar("T")

WORTH_FORKING = 0.04  # seconds of work that are left


def can_fork() -> bool:
    """On macOS, the system's own libraries are not safe in a copy."""
    return sys.platform == "linux" and threading.active_count() == 1


class Forks:
    """Keeps `spare` further cores busy. As in make, a free core is a byte in an inherited pipe."""

    def __init__(self, spare: int) -> None:
        taking, giving = os.pipe()
        os.set_blocking(taking, False)
        self._taking, self._giving = os.fdopen(taking, "rb", 0), os.fdopen(giving, "wb", 0)
        self._giving.write(b"." * spare)
        self._spare = spare
        self._awaited: list[mmap.mmap] = []  # a flag for each fork that led to this process
        self._running: list[_Fork[Any]] = []

    def close(self) -> None:
        while self._running:
            self._running.pop().kill()
        self._taking.close()
        self._giving.close()

    @property
    def in_front(self) -> bool:
        """Whether this is the first process, or the one that it waits for."""
        return all(flag[0] for flag in self._awaited)

    def begin(self, step: Callable[[], T]) -> Callable[[], T | None] | None:
        """None if no core is free. The answer waits, and is None if the step failed."""
        if not self._taking.read(1):
            return None

        awaited = mmap.mmap(-1, 1)

        def work() -> T:
            self._running.clear()
            self._awaited.append(awaited)
            try:
                return step()
            finally:
                self._giving.write(b".")

        try:
            fork = _Fork(work)
        except OSError:
            return None
        self._running.append(fork)

        def answer() -> T | None:
            awaited[0] = 1
            self._giving.write(b".")  # this core is free meanwhile
            try:
                return fork.answer()
            finally:
                self._taking.read(1)
                self._running.remove(fork)

        return answer

    def share(
        self, task: Callable[[int], T], count: int, show: Callable[[int], object]
    ) -> dict[int, T]:
        """The values of the tasks, less any that failed. `show` is told how many are taken."""
        # There is no lock: in a race two processes run one task, and agree.
        taken = memoryview(mmap.mmap(-1, 8)).cast("q")

        def numbers() -> Iterator[int]:
            while (number := taken[0]) < count:
                taken[0] = number + 1
                yield number

        def assist() -> dict[int, T]:
            return {number: task(number) for number in numbers()}

        def worth_another() -> bool:
            """A fork that ends frees its core, so free cores alone do not limit their number."""
            left = count - taken[0]
            return len(answers) < min(self._spare, left - 1) and (
                left * (perf_counter() - started) > WORTH_FORKING * taken[0]
            )

        found: dict[int, T] = {}
        answers: list[Callable[[], dict[int, T] | None]] = []
        started = perf_counter()
        try:
            for number in numbers():
                found[number] = task(number)
                show(taken[0])
                while worth_another() and (answer := self.begin(assist)):
                    answers.append(answer)
        except Exception:
            if not answers:
                raise
        finally:
            taken[0] = count
        for answer in answers:
            found |= answer() or {}
        return found


class _Fork(Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        reading, writing = os.pipe()
        parent, self._pipe = os.getpid(), os.fdopen(reading, "rb")
        with os.fdopen(writing, "wb") as pipe:
            # Python also counts the threads of compiled libraries, which the copy never calls.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                self._child = os.fork()
            if self._child:
                return
            try:
                signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
                end_with_parent(signal.SIGKILL)
                if os.getppid() == parent:
                    cloudpickle.dump(work(), pipe)
                    pipe.flush()
            finally:
                os._exit(0)

    def answer(self) -> T | None:
        try:
            with suppress(Exception):
                return pickle.load(self._pipe)
            return None
        finally:
            self.kill()

    def kill(self) -> None:
        self._pipe.close()
        with suppress(ProcessLookupError, ChildProcessError):  # a user's program may reap children
            os.kill(self._child, signal.SIGKILL)
            os.waitpid(self._child, 0)
