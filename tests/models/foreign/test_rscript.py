"""Finding R, and leaving nothing behind it."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from itertools import chain

import numpy as np
import psutil
import pytest

from gofreport.core.errors import InputError
from gofreport.models.foreign import read_ergm
from gofreport.models.rscript import run_r, start_r


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.rds.*saveRDS"):
        read_ergm(tmp_path / "absent.rds")


def test_without_r_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("GOFREPORT_RSCRIPT", raising=False)
    (tmp_path / "fit.rds").touch()
    with pytest.raises(InputError, match=r"install\.packages\('ergm'\)"):
        read_ergm(tmp_path / "fit.rds")


@pytest.fixture
def temporary(fresh_rscript, tmp_path, monkeypatch):
    """The folder for a test's own sessions."""
    idle, folder = defaultdict(list), tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr("gofreport.models.rscript._idle", idle)
    yield folder
    for session in chain(*idle.values()):
        session.close()


@pytest.mark.tools
def test_a_failure_shows_the_message_and_leaves_no_file(temporary, tmp_path):
    (tmp_path / "fit.rds").write_text("source,target\n")
    with pytest.raises(InputError, match=r"saveRDS.*unknown input format"):
        read_ergm(tmp_path / "fit.rds")
    assert not list(temporary.iterdir())


@pytest.mark.tools
def test_one_session_serves_until_a_fit_changes_it(fits, temporary):
    saved = (fits / "outdegrees.rds").read_bytes()
    start_r()
    (folder,) = temporary.iterdir()
    walks = []
    for _ in range(2):
        walks.append(run_r("simulate", saved, seed=1, strides=[99] * 3, most_edges=999)["edges"])
        read_ergm(fits / "edges.rds")
    assert np.array_equal(*walks)
    assert list(temporary.iterdir()) == [folder] and not list(folder.glob("*.*"))
    read_ergm(fits / "assigning.rds")
    assert not list(temporary.iterdir())


LONG_CHAIN = """
import sys, threading
from pathlib import Path
from gofreport.models.rscript import run_r
def walk():
    run_r("simulate", Path(sys.argv[1]).read_bytes(), seed=1, strides=[1e5] * 9999, most_edges=999)
if sys.argv[2] == "main":
    walk()
threading.Thread(target=walk, daemon=True).start()
threading.Event().wait()
"""


@pytest.mark.tools
@pytest.mark.skipif(sys.platform != "linux", reason="it sends signals")
@pytest.mark.parametrize(
    ("thread", "name"), [("main", "SIGINT"), ("other", "SIGINT"), ("main", "SIGKILL")]
)
def test_an_interruption_leaves_no_process_and_no_file(fits, tmp_path, thread, name):
    with subprocess.Popen(
        [sys.executable, "-c", LONG_CHAIN, fits / "mutual.rds", thread],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as python:
        while python.poll() is None and not list(tmp_path.glob("*/counts.integers")):
            time.sleep(0.05)
        (r_process,) = psutil.Process(python.pid).children()
        python.send_signal(getattr(signal, name))
    with suppress(psutil.NoSuchProcess):
        while name == "SIGKILL" and r_process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
        assert r_process.status() == psutil.STATUS_ZOMBIE
    assert not list(tmp_path.iterdir())
