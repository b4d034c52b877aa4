"""Runs foreign/ergm.R. Values pass both ways as files in a private folder, so none is ever code.

R takes a second to load ergm, so a session is kept for the next task. This module imports little,
so that the command line can start one first.
"""

import atexit
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any

from gofreport.core.children import end_with_parent
from gofreport.core.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_SCRIPT = Path(__file__).parent / "foreign" / "ergm.R"
_DONE = b"The task is done."
_QUICK_START = {"R_ENABLE_JIT": "0", "R_NSIZE": "3000k"}  # no compiling, and few collections
_MOST_BYTES = 10**7  # of answers, after which an idle R would hold much memory

# By process and program: a forked copy must not speak to its parent's sessions.
_idle: defaultdict[tuple[int, str], list["_Session"]] = defaultdict(list)


class RError(InputError):
    """R stopped. The message ends with R's own, which may name nodes."""


def find_rscript() -> str:
    chosen = os.environ.get("GOFREPORT_RSCRIPT")
    if found := shutil.which(chosen or "Rscript"):
        return str(Path(found).absolute())
    cause = f"GOFREPORT_RSCRIPT is {chosen!r}, which is no program" if chosen else "it is absent"
    raise InputError(
        f"An ergm fit needs R's Rscript, but {cause}. Install R and run install.packages('ergm') "
        "in it, or install r-ergm from conda-forge. If Rscript is not on the PATH, set "
        "GOFREPORT_RSCRIPT to it."
    )


def start_r() -> None:
    """Has R load ergm while Python goes on. Any error is left for the first task."""
    with suppress(InputError, OSError):
        program = find_rscript()
        _idle[os.getpid(), program].append(_take(program))


def run_r(task: str, fit: bytes, **numbers: "ArrayLike") -> Mapping[str, Any]:
    """One task of ergm.R on a saved fit. It answers with flat arrays and lists of text."""
    import numpy as np

    program = find_rscript()
    session, reusable = _take(program), False
    folder = session.folder
    try:
        (folder / "fit.rds").write_bytes(fit)
        for key, values in numbers.items():
            np.asarray(values, float).tofile(folder / f"{key}.given")
        session.do(task)
        answers: dict[str, Any] = {}
        for suffix, kind in (("doubles", np.float64), ("integers", np.int32)):
            answers |= {path.stem: np.fromfile(path, kind) for path in folder.glob(f"*.{suffix}")}
        for path in folder.glob("*.text"):
            answers[path.stem] = path.read_bytes().decode(errors="replace").split("\0")[:-1]
        # A package or a variable that one fit brought must not reach the next.
        reusable = session.clear() < _MOST_BYTES and answers["unchanged"][0]
        return answers
    finally:
        if reusable:
            _idle[os.getpid(), program].append(session)
        else:
            session.close()


def _take(program: str) -> "_Session":
    with suppress(IndexError):
        while not (session := _idle[os.getpid(), program].pop()).is_alive:
            session.close()
        return session
    return _Session(program)


class _Session:
    """R starts in the folder, so it reads no .Rprofile beside the user's data."""

    def __init__(self, program: str) -> None:
        self.folder, self._owner = Path(mkdtemp(prefix="gofreport-")), os.getpid()
        self._process: Any = None
        atexit.register(self.close)  # Ctrl-C interrupts the main thread alone
        alone = sys.platform == "linux" and threading.active_count() == 1
        # In a session of its own, an idle R is out of the reach of Ctrl-C.
        self._process = subprocess.Popen(
            [program, str(_SCRIPT)],
            cwd=self.folder,
            env=_QUICK_START | os.environ | {"TMPDIR": str(self.folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            # A forked worker is killed outright, and so cannot close its session.
            preexec_fn=partial(end_with_parent, signal.SIGINT) if alone else None,
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None and self.folder.exists()

    def do(self, task: str) -> None:
        with suppress(OSError):  # R has stopped, and its output says why
            os.write(self._process.stdin.fileno(), f"{task}\n".encode())
        log = bytearray()
        # Not through the buffer, whose lock a waiting thread would hold against `close`.
        while not log.endswith((_DONE + b"\n", _DONE + b"\r\n")):
            if not (more := os.read(self._process.stdout.fileno(), 1 << 16)):
                said = log.decode(errors="replace").strip()[-1500:] or "It gave no message."
                raise RError(f"R stopped at the step `{task}` of the ergm fit. {said}")
            log += more

    def clear(self) -> int:
        """Removes a task's files, and gives their size."""
        size = 0
        for path in list(filter(Path.is_file, self.folder.iterdir())):
            size += path.stat().st_size
            path.unlink()
        return size

    def close(self) -> None:
        if os.getpid() != self._owner:
            return
        if self._process:
            with self._process:
                self._process.kill()
        shutil.rmtree(self.folder, ignore_errors=True)
        atexit.unregister(self.close)
