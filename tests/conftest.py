import gc
import os
import sys
from importlib.util import find_spec
from pathlib import Path

import networkx as nx
import pytest
from click.testing import CliRunner
from hypothesis import settings

from gofreport.cli import main
from gofreport.core.garbage import OBJECTS_BETWEEN_COLLECTIONS

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def networks():
    """The folder of published networks, whose licences keep them out of the project."""
    default = Path(__file__).resolve().parents[2] / "shared" / "networks"
    folder = Path(os.environ.get("GOFREPORT_NETWORKS", default))
    if not folder.is_dir():
        pytest.skip("the published networks are absent: set GOFREPORT_NETWORKS to their folder")
    return folder


@pytest.fixture(scope="session")
def require():
    """Skip without an outside tool, or fail where all of them were promised."""

    def check(found, what):
        if not found:
            stop = pytest.fail if os.environ.get("GOFREPORT_REQUIRE_TOOLS") else pytest.skip
            stop(f"{what} is not installed")
        return found

    return check


@pytest.fixture(scope="session")
def python_with(require):
    """The interpreter that has a library: the one named for it, or else this one."""

    def find(library):
        variable = f"GOFREPORT_{library.upper()}_PYTHON"
        python = os.environ.get(variable) or (find_spec(library) and sys.executable)
        return require(python, f"{library} (here, or where {variable} says)")

    return find


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command line in a folder that holds the karate club as `club.gml`."""
    monkeypatch.chdir(tmp_path)
    nx.write_gml(nx.karate_club_graph(), "club.gml")

    def invoke(*words):
        return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)

    return invoke


@pytest.fixture
def no_suggestions(monkeypatch):
    """For tests that never look at what to add, whose search is a quarter of a small check."""
    monkeypatch.setattr("gofreport.pipeline.steps.suggest", lambda *_: [])


def pytest_configure():
    # xdist's workers fill the cores, so further threads in them or their children would only spin.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)


def pytest_collection_finish():
    gc.freeze()


def pytest_addoption(parser):
    parser.addoption("--manual", action="store_true", help="also run the docs and the examples")


def pytest_runtest_setup(item):
    if item.get_closest_marker("manual") and not item.config.getoption("--manual"):
        pytest.skip("the docs and the examples run with --manual")
