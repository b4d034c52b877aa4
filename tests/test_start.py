"""What a command loads, and what it compiles, decide how soon it starts."""

import json
import subprocess
import sys

import networkx as nx
import pytest

import gofreport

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
    gofreport.check  # noqa: B018  (it loads numba, so that this process reads with kernels)
    assert json.loads(printed)["fingerprint"] == gofreport.read_network(club).fingerprint


def test_a_default_check_loads_no_heavy_library(club):
    printed, loaded = command("check", club, "-n", "19", "-j", "1", "--no-calibration-test")
    assert "dcsbm" in printed
    assert not loaded & {"scipy.stats", "scipy.optimize", "matplotlib", "jinja2", "networkx"}
