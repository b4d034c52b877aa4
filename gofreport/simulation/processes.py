"""A Python process that runs pickled tasks, and ends when its parent does.

It is a plain subprocess, so it imports no main script, shares nothing with the user's joblib or
multiprocessing, and may be the child of a daemon.
"""

import os
import pickle
import sys
from contextlib import nullcontext, suppress
from functools import lru_cache
from queue import SimpleQueue
from subprocess import PIPE, Popen
from threading import Lock, Thread, local
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

_python_tasks, _own = Lock(), local()


class Process:
    def __init__(self) -> None:
        code = f"import sys; sys.path = sys.argv[1:]; import {__name__} as it; it.serve()"
        # In a session of its own, it is out of the reach of Ctrl-C, which the parent handles.
        self._child: Any = Popen(
            [sys.executable, "-c", code, *sys.path], stdin=PIPE, stdout=PIPE, start_new_session=True
        )
        self._turn = Lock()

    def run(self, payload: bytes, numbers: list[int]) -> list[Any]:
        with self._turn:
            _send(self._child.stdin, (payload, numbers))
            return pickle.loads(pickle.load(self._child.stdout))

    def kill(self) -> None:
        with suppress(BrokenPipeError), self._child:
            self._child.kill()


def serve() -> None:
    asked, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a task prints must not mix with the answers
    requests: SimpleQueue[tuple[bytes, list[int]]] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(asked))
        finally:
            os._exit(0)  # however the parent ended, its pipe closed

    Thread(target=listen, daemon=True).start()
    while True:
        try:
            answer = cloudpickle.dumps(_run(*requests.get()))
        except BaseException:
            answer = b""  # fails to load, so the parent runs these tasks itself
        sys.stdout.flush()
        _send(answers, answer)


def run_on_cluster(payload: bytes, numbers: list[int], threads: bool) -> list[Any]:
    """A Python task may seed the global `random`, from which Dask's own threads draw too."""
    if not threads:
        try:
            _own.process = getattr(_own, "process", None) or Process()
            return _own.process.run(payload, numbers)
        except Exception:
            _own.process = None  # run again here, a failure either shows its cause or goes away
    with nullcontext() if threads else _python_tasks:
        return _run(payload, numbers)


def _run(payload: bytes, numbers: list[int]) -> list[Any]:
    return list(map(_unpacked(payload), numbers))


@lru_cache(maxsize=1)
def _unpacked(payload: bytes) -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be limited)

    task = pickle.loads(payload)
    threadpool_limits(1)
    return task


def _send(pipe: Any, message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
