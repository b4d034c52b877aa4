"""A copy of this process that loads the typesetter while a check loads, and later sets its PDF."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import Connection, Pipe

from gofreport.core.garbage import seldom_collected
from gofreport.results import Results, from_json, to_json
from gofreport.simulation.forks import Forks, can_fork

_waiting: list[tuple[Connection, Callable[[], bytes | None]]] = []


@contextmanager
def standing_by() -> Iterator[None]:
    """Pango keeps a thread once it is used, so a process that has loaded it is not copied."""
    if not can_fork() or "weasyprint" in sys.modules:
        yield
        return
    ours, theirs = Pipe()

    @seldom_collected()
    def serve() -> bytes:
        from gofreport.report.output import page

        tempfile.tempdir = folder  # which goes even if this copy is killed
        page.warm_up()
        while not (content := theirs.recv_bytes()):
            theirs.send_bytes(b"")
        return page.as_pdf(from_json(content))

    with ours, tempfile.TemporaryDirectory() as folder, closing(Forks(1)) as forks:
        with theirs:
            answer = forks.begin(serve)
        _waiting[:] = [(ours, answer)] if answer else []
        try:
            yield
        finally:
            _waiting.clear()


def has_typesetter() -> bool:
    """Waits until the copy has loaded it, or has failed to."""
    with suppress(IndexError, EOFError, OSError):
        _waiting[0][0].send_bytes(b"")
        _waiting[0][0].recv_bytes()
        return True
    return False


def typeset(results: Results) -> bytes | None:
    """None if no copy stands by, or it failed. Done again here, a failure shows its cause."""
    with suppress(IndexError, OSError):
        line, answer = _waiting.pop()
        line.send_bytes(to_json(results))
        return answer()
    return None
