import copy
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import gofreport
from gofreport import pipeline, verification
from gofreport.report import Report
from gofreport.report.blocks import Code
from gofreport.report.sections.audit import audit
from gofreport.simulation.streams import Streams

KARATE = nx.karate_club_graph()
QUICK = ["-n", "19", "--statistics", "triangles,laplacian_spectrum", "--no-calibration-test"]


@pytest.fixture
def made(run):
    def make(*words, output="fit.json"):
        assert run("check", "club.gml", *QUICK, *words, "-o", output).exit_code == 0

    return make


def edit(change):
    content = json.loads(Path("fit.json").read_text())
    change(content)
    Path("fit.json").write_text(json.dumps(content))


def outcome(done):
    return done.exit_code, done.stdout.partition(":")[0]


def test_another_format_confirms_all_but_how_the_file_was_read(run, made):
    made("--model", "er", "--model", "own name=dcsbm:k=2", "--model", "average:bayes")
    edges = list(nx.karate_club_graph().edges)[::-1]
    Path("edges.csv").write_text("".join(f"{head},{tail}\n" for tail, head in edges))
    done = run("verify", "fit.json", "edges.csv")
    assert (outcome(done), "--nodes" in done.stdout) == ((1, "Other data"), True)
    clubs = nx.karate_club_graph().nodes(data="club")
    Path("nodes.csv").write_text("id,club\n" + "".join(f"{node},{club}\n" for node, club in clubs))
    done = run("verify", "fit.json", "edges.csv", "--nodes", "nodes.csv")
    assert outcome(done) == (1, "Unconfirmed")
    assert "All but what follows is the same" in done.stdout and "models." not in done.stdout


def test_other_data_is_told_apart(run, made):
    made("--model", "er")
    graph = nx.karate_club_graph()
    graph.remove_edge(0, 1)
    nx.write_gml(graph, "other.gml")
    done = run("verify", "fit.json", "other.gml")
    assert outcome(done) == (1, "Other data")
    assert "78 in the report, 77 here" in done.stdout


def test_noise_is_allowed_and_other_numbers_are_named(run, made):
    made("--model", "er")
    edit(
        lambda content: content["models"][0]["criteria"].update(
            aic=content["models"][0]["criteria"]["aic"] + 1e-7
        )
    )
    assert outcome(run("verify", "fit.json", "club.gml")) == (0, "Reproduced")
    edit(lambda content: content["models"][0].update(p_value=0.4, verdict="not rejected"))
    done = run("verify", "fit.json", "club.gml")
    assert outcome(done) == (1, "Other numbers")
    assert "models.er.p_value: 0.4 in the report" in done.stdout
    edit(lambda content: content["audit"]["versions"].update(gofreport="0.0.1"))
    assert outcome(run("verify", "fit.json", "club.gml")) == (1, "Another version")


def test_changed_visible_text_is_caught(run, made):
    made("--model", "er", "--embed-data", output="fit.html")
    assert outcome(run("verify", "fit.html")) == (0, "Reproduced")
    page = Path("fit.html").read_text()
    assert "45 triangles" in page
    Path("fit.html").write_text(page.replace("45 triangles", "15 triangles"))
    assert outcome(run("verify", "fit.html")) == (1, "Altered")


def test_a_supplied_model_must_be_supplied_again(run, made):
    np.save("p.npy", np.full((34, 34), 0.14))
    np.save("other.npy", np.full((34, 34), 0.15))
    made("--model", "probabilities:p.npy")
    done = run("verify", "fit.json", "club.gml")
    assert (done.exit_code, "must be supplied" in done.stderr) == (2, True)
    assert run("verify", "fit.json", "club.gml", "--model", "probabilities:p.npy").exit_code == 0
    assert (
        "fingerprint"
        in run("verify", "fit.json", "club.gml", "-m", "probabilities:other.npy").stdout
    )


@pytest.mark.parametrize(
    "spec", ["python:trap.py:model", "bagging:python:trap.py:model", " Python:trap.py:x"]
)
def test_nothing_is_run_or_opened_because_a_report_names_it(run, made, spec):
    Path("trap.py").write_text("open('sprung', 'w').close()\nmodel = 'er'")
    made("--model", "er")

    def forge(content):
        content["models"][0].update(name=spec, spec=spec, built_in=True)
        content["audit"]["reading"]["nodes"] = "absent.csv"

    edit(forge)
    done = run("verify", "fit.json", "club.gml")
    assert (done.exit_code, "must be supplied" in done.stderr) == (2, True)
    assert not Path("sprung").exists()
    assert "Name the network" in run("verify", "fit.json").stderr


def test_a_supplied_model_cannot_pass_for_a_built_in_one(run, made):
    np.save("p.npy", np.full((34, 34), 0.14))
    made("--model", "probabilities:p.npy")
    edit(lambda content: content["models"][0].update(spec="er", built_in=True))
    assert outcome(run("verify", "fit.json", "club.gml")) == (1, "Other numbers")
    done = run("verify", "fit.json", "club.gml", "--model", "probabilities:p.npy")
    assert (done.exit_code, "has no model" in done.stderr) == (2, True)


def test_what_was_dropped_from_the_same_file_is_compared(run, made):
    made("--model", "er")
    edit(lambda content: content["network"].update(loops_dropped=50))
    assert outcome(run("verify", "fit.json", "club.gml")) == (1, "Other numbers")


def places(content, place=()):
    """Every value in JSON data, with one item picked from each plain list."""
    if isinstance(content, list) and content and not isinstance(content[0], dict):
        at = random.Random(str(place)).randrange(len(content))
        yield from places(content[at], (*place, at))
    elif content and isinstance(content, dict | list):
        for key in content if isinstance(content, dict) else range(len(content)):
            yield from places(content[key], (*place, key))
    else:
        yield place


def edited(content, place, rng):
    content = parent = copy.deepcopy(content)
    for key in place[:-1]:
        parent = parent[key]
    value = parent[place[-1]]
    if isinstance(value, bool):
        value = not value
    elif isinstance(value, int | float):
        value += 1 if isinstance(value, int) else rng.uniform(0.01, 0.1) * (abs(value) + 0.1)
    elif isinstance(value, str):
        swaps = {"rejected": "not rejected", "free": "related", "fitted": "free", "er": "dcsbm"}
        value = swaps.get(value, value + "x")
    else:
        value = {list: ["It fits."], dict: {"it": "fits"}}.get(type(value), "0.5")
    parent[place[-1]] = value
    return content


@pytest.fixture
def rerun_once(monkeypatch):
    """Spares `verify` a rerun that it has made already."""
    reruns = {}

    def once(network, models, settings, **more):
        key = repr((settings, [(m.name, m.spec) for m in models], list(network.attributes)))
        if key not in reruns:
            reruns[key] = pipeline.run(network, models, settings, **more)
        return reruns[key]

    monkeypatch.setattr(verification, "run", once)


def test_no_field_of_a_saved_report_can_be_edited(run, made, rerun_once):
    made("-m", "er", "-m", "own=logit:factor=club", "--embed-data", "--name-nodes", "-j", "1")
    content, rng = json.loads(Path("fit.json").read_text()), random.Random(0)
    network = gofreport.read_network("club.gml")
    assert gofreport.verify("fit.json", network, jobs=1).outcome == "reproduced"
    # Rows of one table, or groups of one list, are all alike to `verify`.
    kinds = {tuple(key for key in at if isinstance(key, str)): at for at in places(content)}
    assert len(kinds) > 200
    for place in kinds.values():
        Path("edited.json").write_text(json.dumps(edited(content, place, rng)))
        try:
            found = gofreport.verify("edited.json", network, jobs=1)
        except gofreport.InputError:
            continue
        # Nothing can confirm these, so they are quoted as the author's.
        if place[0] == "presentation" or place[1:2] in (("versions",), ("machine",)):
            assert ".".join(place[:2]) in str(found)
        else:
            assert not found, place


def forged_page(change, output="forged.html"):
    """The pages are drawn again from the edited results, as a forger would have them."""
    edit(change)
    gofreport.load_report("fit.json").save(output)
    return output


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda c: c["models"].insert(0, c["models"][0] | {"verdict": "not rejected"}), "Altered"),
        (lambda c: c["models"][0].update(name="DCSBM"), "Altered"),
        (lambda c: c["models"][0].update(name="dcsbm", spec="dcsbm"), "Other numbers"),
        (lambda c: c["network"]["assumptions"].append("Ties were checked."), "Other numbers"),
        (lambda c: c["audit"].update(command="gofreport check other.gml"), "Other numbers"),
        (lambda c: c["network"].update(attributes=[], attribute_fingerprints={}), "Other numbers"),
    ],
)
def test_a_forgery_with_matching_pages_is_caught(run, made, change, expected):
    made("--model", "er", "--cv", "none")
    assert outcome(run("verify", forged_page(change), "club.gml")) == (1, expected)


@pytest.mark.parametrize("other", ["renamed.gml", "club.graphml"])
@pytest.mark.parametrize(
    ("change", "quoted"),
    [
        (lambda network: network["assumptions"].append("Ties were checked."), "Ties were checked"),
        (lambda network: network.update(weights_ignored=0), "weights_ignored"),
        (lambda network: network.update(file_format="census"), "census"),
        (lambda network: network.update(attributes=[], attribute_fingerprints={}), "club"),
    ],
)
def test_no_edit_hides_behind_another_file(run, made, other, change, quoted):
    made("--model", "er", "--cv", "none")
    shutil.copy("club.gml", "renamed.gml")
    nx.write_graphml(KARATE, "club.graphml")
    assert outcome(run("verify", "fit.json", "renamed.gml")) == (0, "Reproduced")
    edit(lambda content: change(content["network"]))
    done = run("verify", "fit.json", other)
    assert (done.exit_code, quoted in done.stdout) == (1, True)


def test_a_supplied_model_cannot_pass_for_another_kind(run, made):
    np.save("p.npy", np.full((34, 34), 0.14))
    made("--model", "own=probabilities:p.npy")
    shutil.copy("p.npy", "q.npy")
    assert run("verify", "fit.json", "club.gml", "-m", "probabilities:q.npy").exit_code == 0
    text = Path("fit.json").read_text()
    Path("fit.json").write_text(text.replace("probabilities:p.npy", "ergm:fit.rds"))
    done = run("verify", "fit.json", "club.gml", "-m", "probabilities:p.npy")
    assert outcome(done) == (1, "Unconfirmed")


def test_a_field_that_gofreport_never_writes_is_caught(run, made):
    made("--model", "er", "--cv", "none")
    edit(lambda content: content["models"][0].update(conclusion="It fits."))
    assert outcome(run("verify", "fit.json", "club.gml")) == (1, "Altered")


@pytest.fixture(scope="module")
def other_streams(tmp_path_factory):
    """A report with no replicate in common with the rerun."""
    path = tmp_path_factory.mktemp("streams") / "fit.json"
    options = {"statistics": "triangles,geodesics", "calibration_test": False, "jobs": 1}
    child, others = (
        Streams.child,
        {"replicates": "other replicates", "structure": "other structure"},
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Streams, "child", lambda self, use: child(self, others.get(use, use)))
        gofreport.check(KARATE, "er", 99, **options).save(path)
    assert gofreport.verify(path, KARATE, jobs=1).outcome == "other numbers"
    return path


@pytest.fixture
def other_draws(other_streams, tmp_path, monkeypatch):
    """The same, from another processor."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(other_streams, "fit.json")
    edit(lambda content: content["audit"]["machine"].update(processor="another"))


def test_other_draws_on_another_processor_agree_within_monte_carlo_error(other_draws):
    found = gofreport.verify("fit.json", KARATE, jobs=1)
    assert (found.outcome, bool(found)) == ("consistent", True)
    assert "Monte Carlo" in str(found) and "Reproduced" not in str(found)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.update(verdict="not rejected"),
        lambda model: model.update(verdict="not rejected", p_value=0.06),
        lambda model: model.update(p_value=0.06),
        lambda model: model.update(verdict="not rejected", p_value=0.5),
        lambda model: model["statistics"]["triangles"].update(observed=[44]),
        lambda model: model["statistics"]["triangles"].update(upper=[50]),
        lambda model: model["statistics"]["triangles"].update(mean=[25]),
        lambda model: model["statistics"].pop("triangles"),
        lambda model: model["prediction"].update(log_loss=0.3),
        lambda model: model["criteria"].update(aic=model["criteria"]["aic"] - 1),
        lambda model: model["notes"].append("It fits."),
    ],
)
def test_no_forgery_hides_behind_monte_carlo_error(other_draws, change):
    edit(lambda content: change(content["models"][0]))
    assert not gofreport.verify("fit.json", KARATE, jobs=1)


def test_other_blas_kernels_are_not_accused(tmp_path):
    graph, path = nx.davis_southern_women_graph(), tmp_path / "fit.json"
    code = (
        "import gofreport, networkx as nx; graph = nx.davis_southern_women_graph(); "
        "gofreport.check(graph, 'latent', 99, jobs=1, calibration_test=False).save('fit.json')"
    )
    older = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=older, check=True)
    assert gofreport.verify(path, graph, jobs=1).outcome in ("reproduced", "consistent")


def printed_command(path):
    blocks = audit(gofreport.load_report(path).results).blocks
    return [block.text for block in blocks if isinstance(block, Code)][-1]


def run_printed(run):
    words = shlex.split(printed_command("fit.json").replace("REPORT", "fit.json"))
    return outcome(run(*words[1:]))


@pytest.mark.parametrize("embed", [[], ["--embed-data"]])
def test_the_printed_command_works(run, embed):
    Path("my edges.csv").write_text("".join(f"{a},{b}\n" for a, b in KARATE.edges))
    Path("nodes.csv").write_text("id,half\n" + "".join(f"{n},{n % 2}\n" for n in KARATE))
    np.save("p.npy", np.full((34, 34), 0.14))
    models = ["-m", "sbm:by=half", "-m", "my own=probabilities:p.npy", "--nodes", "nodes.csv"]
    run("check", "my edges.csv", *models, *QUICK, *embed, "-o", "fit.json")
    assert run_printed(run) == (0, "Reproduced")


@pytest.mark.parametrize("bipartite", [False, True])
@pytest.mark.parametrize("form", [nx.Graph, nx.to_numpy_array])
def test_embedded_data_reads_replicates_as_the_run_did(tmp_path, bipartite, form):
    def drawn(seed):
        graph = nx.bipartite.random_graph(18, 22, 0.1, seed)
        return graph if bipartite else nx.gnp_random_graph(40, 0.05, seed)

    replicates, path = [form(drawn(seed)) for seed in range(19)], tmp_path / "fit.json"
    options = {"statistics": "geodesics", "jobs": 1}
    report = gofreport.check(
        drawn(19), replicates, 19, largest_component=True, embed_data=True, **options
    )
    assert report.results.network.nodes < 40
    report.save(path)
    assert gofreport.verify(path, model=replicates, jobs=1).outcome == "reproduced"
    assert gofreport.verify(path, drawn(19), replicates, jobs=1).outcome == "reproduced"


def test_the_printed_call_works_for_python_objects(run):
    def leaves(graph):
        return sum(degree == 1 for _, degree in graph.degree)

    matrix = np.full((34, 34), 0.14)
    gofreport.check(KARATE, {"er": "er", "own": matrix}, 19, statistics=leaves).save("fit.json")
    names = {"REPORT": "fit.json", "NETWORK": KARATE, "leaves": leaves, "matrix": matrix}
    call = printed_command("fit.json").replace("...", "matrix")
    assert eval(call, {"gofreport": gofreport}, names).outcome == "reproduced"


@pytest.mark.tools
def test_an_ergm_fit_needs_no_network_file_and_records_its_tools(run, require):
    rscript = require(shutil.which("Rscript"), "R")
    code = "library(ergm); data(florentine); saveRDS(ergm(flomarriage ~ edges), 'fit.rds')"
    subprocess.run([rscript, "-e", code], check=True, capture_output=True)
    run("check", "--model", "ergm:fit.rds", *QUICK, "-o", "fit.json")
    assert run_printed(run) == (0, "Reproduced")
    record = gofreport.load_report("fit.json").results.audit
    assert all(re.match(r"\d+\.\d+", record.versions[tool]) for tool in ("R", "ergm"))
    assert set(record.machine) == {"processor", "BLAS"}


@pytest.mark.parametrize("name", ["directed.json", "directed.html", "directed.pdf"])
def test_a_report_of_format_1_is_neither_accused_nor_vouched_for(name, tmp_path, rerun_once):
    path = Path(__file__).parent / "results" / "format-1" / name
    found = gofreport.verify(path, jobs=1)
    assert found.outcome == "another version"
    assert found.details[0].startswith("the rerun gives the same")
    content = gofreport.load_report(path).to_dict()
    content["models"][0]["verdict"] = "inconclusive"
    Report(json.dumps(content).encode()).save(tmp_path / "forged.json")
    assert "verdict: 'inconclusive' in" in gofreport.verify(tmp_path / "forged.json").details[0]
