"""What a report records of a series, and how it is rerun."""

import json
import shlex
from pathlib import Path

import networkx as nx
import pytest

import gofreport

QUICK = ["-n", 19, "--statistics", "degree,triangles", "--cv", "none", "-j", 1]


def wave(k):
    """Node 0 leaves, and node 11 joins."""
    graph = nx.gnp_random_graph(12, 0.35, k)
    graph.remove_nodes_from({1: [11], 3: [0]}.get(k, []))
    return graph


@pytest.fixture
def files(run):
    """Three waves with a node table each."""
    for k in (1, 2, 3):
        graph = wave(k)
        edges = (f"pupil{a},pupil{b},{1 + a % 3}\n" for a, b in graph.edges)
        Path(f"w{k}.csv").write_text("source,target,weight\n" + "".join(edges))
        rows = (f"pupil{i},{'ab'[(i + k) % 2]}\n" for i in graph)
        Path(f"n{k}.csv").write_text("id,set\n" + "".join(rows))
    return ["w1.csv", "w2.csv", "w3.csv", *(f"--nodes=n{k}.csv" for k in (1, 2, 3))]


@pytest.mark.parametrize("kind", ["waves", "collection"])
def test_the_printed_command_and_verify_repeat_the_run(run, files, kind):
    assert run("check", *files, f"--{kind}", "-m", "er", *QUICK, "-o", "a.json").exit_code == 0
    saved = json.loads(Path("a.json").read_text())
    network = saved["network"]
    assert (network["series"], network["networks"], network["sizes"]) == (kind, 3, [11, 12])
    assert (network["nodes"], network["pairs"]) == (12 if kind == "waves" else 34, 55 + 66 + 55)
    assert network["isolates"] == sum(nx.number_of_isolates(wave(k)) for k in (1, 2, 3))
    assert "pupil" not in json.dumps(saved)
    assert run(*shlex.split(saved["audit"]["command"])[1:], "-j", 1).exit_code == 0
    assert gofreport.load_report("report.html").to_dict() == saved
    assert run("verify", "report.html", *files, "-j", 1).exit_code == 0
    swapped = run("verify", "a.json", "w2.csv", "w1.csv", "w3.csv", "-j", 1)
    assert swapped.exit_code == 1 and "other data" in swapped.output.lower()


@pytest.mark.parametrize("kind", [gofreport.Waves, gofreport.Collection])
def test_a_report_may_hold_its_series(files, kind):
    series = kind(files[:3], nodes=["n1.csv", "n2.csv", "n3.csv"])
    options = {"statistics": ["degree", "mixing:set"], "cv": "none", "jobs": 1}
    gofreport.check(series, "er", 19, embed_data=True, **options).save("a.json")
    assert gofreport.verify("a.json", jobs=1).outcome == "reproduced"
    assert gofreport.verify("a.json", series, jobs=1).outcome == "reproduced"
    saved = json.loads(Path("a.json").read_text())
    saved["data"]["members"][1]["network"]["edges"].pop()
    Path("a.json").write_text(json.dumps(saved))
    assert gofreport.verify("a.json", jobs=1).outcome == "other data"


def test_labels_are_checked_against_the_files(run, files):
    run("check", *files[:3], "--collection", "-m", "er", *QUICK, "-o", "a.json")
    Path("w1.csv").rename("other.csv")
    renamed = gofreport.verify("a.json", ["other.csv", *files[1:3]], jobs=1)
    assert renamed.outcome == "unconfirmed" and "'w1' in the report" in str(renamed)


def test_a_weighted_model_finds_the_weights_of_a_series(files):
    series = gofreport.Collection(files[:3])
    due = gofreport.Collection(files[:3], weighted=True)
    assert gofreport.read_network(series, weighted=True).fingerprint == due.fingerprint


def test_the_summary_does_not_grow_with_the_members(run):
    Path("classes").mkdir()
    lengths = []
    for count in (15, 90):
        for k in range(count):
            nx.write_edgelist(nx.wheel_graph(8), f"classes/c{k}.txt", data=False)
        shown = run("inspect", *sorted(Path("classes").iterdir()), "--collection", "--json").output
        lengths.append(len(shown))
        assert json.loads(shown)["files"] == ["classes"]
    assert lengths[1] < lengths[0] + 10


def test_inspect_lists_the_networks(run, files):
    assert "w3: 11 nodes" in run("inspect", *files, "--waves").output
    refused = run("check", *files[:3])
    assert refused.exit_code == 2 and "need --waves" in refused.output
