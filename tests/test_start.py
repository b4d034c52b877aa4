"""What a command loads, and what it compiles, decide how soon it starts."""

import json
import subprocess
import sys
from functools import partial

import networkx as nx
import pytest

import gofreport
from gofreport.pipeline import rehearsal, running

LOADED = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from gofreport.cli import main
main()
"""


def command(*words):
    done = subprocess.run([sys.executable, "-c", LOADED, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, set(done.stderr.split())


@pytest.fixture
def club(tmp_path):
    nx.write_edgelist(nx.karate_club_graph(), tmp_path / "club.txt", data=False)
    return tmp_path / "club.txt"


def test_inspect_reads_a_small_file_alike_without_the_compiler(club):
    printed, loaded = command("inspect", club, "--json")
    assert not loaded & {"numba", "scipy.stats", "scipy.optimize", "matplotlib", "networkx"}
    assert json.loads(printed)["fingerprint"] == gofreport.read_network(club).fingerprint


def test_a_default_check_loads_no_heavy_library(club):
    printed, loaded = command("check", club, "-n", "19", "-j", "1", "--no-calibration-test")
    assert "dcsbm" in printed
    assert not loaded & {"scipy.stats", "scipy.optimize", "matplotlib", "jinja2", "networkx"}


FIRST_RUN = """
import numpy as np
from gofreport.core import compiler, csr

csr.transpose(np.zeros(1, np.int64), np.zeros(0, np.int32))
print(compiler.share_first_run(), compiler.share_first_run())
"""


def test_only_the_run_that_compiles_is_shared(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    said = [subprocess.check_output([sys.executable, "-c", FIRST_RUN]).split() for _ in range(2)]
    assert said == [[b"True", b"False"], [b"False", b"False"]]


@pytest.mark.parametrize("directed", [False, True])
def test_every_part_of_the_rehearsal_runs_and_changes_nothing(monkeypatch, directed):
    graph, played = nx.gnp_random_graph(30, 0.2, 0, directed), []
    check = partial(gofreport.check, graph, ["er", "beta"], 19, cv="none", jobs=1)
    plain = check().results
    monkeypatch.setattr(
        running, "rehearse", lambda *given: played.extend(x() for x in rehearsal._parts(*given))
    )
    assert check().results == plain
    assert len(played) > 10


def test_a_pdf_that_a_waiting_copy_sets_is_the_usual_one(club, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    pdf = tmp_path / "fit.pdf"
    _, loaded = command("check", club, "-m", "er", "-n", "19", "--cv", "none", "-j", "2", "-o", pdf)
    assert ("weasyprint" in loaded) == (sys.platform != "linux")
    assert pdf.read_bytes() == gofreport.load_report(pdf).render(".pdf")


@pytest.mark.parametrize(("model", "jobs", "code"), [("er", "1", 0), ("sbm:by=nothing", "2", 2)])
def test_a_command_that_asks_for_a_pdf_leaves_no_temporary_files(
    club, tmp_path, monkeypatch, model, jobs, code
):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    words = "-m", model, "-n", "19", "--cv", "none", "-j", jobs, "-o", tmp_path / "fit.pdf"
    # WeasyPrint cleans up by itself if the collector happens to run.
    start = "import gc; gc.disable(); from gofreport.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", start, "check", club, *words])
    assert done.returncode == code
    assert not list(temporary.iterdir())
