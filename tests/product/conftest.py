import networkx as nx
import pytest
from click.testing import CliRunner

from gofreport.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command line in a folder that holds the karate club as `club.gml`."""
    monkeypatch.chdir(tmp_path)
    nx.write_gml(nx.karate_club_graph(), "club.gml")

    def invoke(*words):
        return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)

    return invoke
