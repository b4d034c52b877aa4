import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import psutil
import pytest

import gofreport
from gofreport import pipeline
from gofreport.report import Report

QUICK = ["-n", "39", "--cv", "none", "--statistics", "triangles,degree", "-j", "1"]


def saved(name="fit.json"):
    return json.loads(Path(name).read_text())


def test_help_loads_no_compiler_or_plotting_library():
    code = (
        "import sys, gofreport.cli\n"
        "gofreport.cli.main(['--help'], standalone_mode=False)\n"
        "assert not {'numba', 'matplotlib', 'weasyprint', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_a_rejection_is_a_success_and_goes_to_standard_output(run):
    done = run(
        "check", "club.gml", "--model", "cost $$=er", *QUICK, "-o", "fit.json", "-o", "fit.html"
    )
    assert done.exit_code == 0
    assert "cost $$: rejected" in done.stdout
    assert run("render", "fit.json", "-o", "again.html").exit_code == 0
    assert Path("again.html").read_bytes() == Path("fit.html").read_bytes()


def test_the_baselines_are_the_default(run):
    run("check", "club.gml", *QUICK, "-o", "fit.json")
    assert [model["name"] for model in saved()["models"]] == ["er", "beta", "dcsbm"]


def test_inspect_counts_what_was_dropped(run):
    Path("edges.txt").write_text("a b\nb a\nb c\nc c\n")
    found = json.loads(run("inspect", "edges.txt", "--undirected", "--json").stdout)
    assert [found[key] for key in ("nodes", "edges", "loops_dropped", "repeats_merged")] == [
        3,
        2,
        1,
        1,
    ]
    assert "Loops dropped    1" in run("inspect", "edges.txt").stdout


def write_models():
    Path("own/draws").mkdir(parents=True)
    np.save("own/p.npy", np.full((34, 34), 0.14))
    for seed in range(20):
        graph = nx.gnp_random_graph(34, 0.14, seed=seed)
        nx.write_edgelist(graph, f"own/draws/{seed}.txt", data=False)
    Path("own/model.py").write_text(
        "import networkx as nx\n"
        "def draw(rng):\n"
        "    return nx.gnp_random_graph(34, 0.14, seed=int(rng.integers(1000000)))\n"
    )
    return ["probabilities:p.npy", "replicates:draws", "python:model.py:draw"]


def test_the_recorded_command_repeats_the_run(run, monkeypatch):
    specs = write_models()
    Path("club.gml").rename("own/club.gml")
    models = [word for spec in specs for word in ("--model", spec.replace(":", ":own/", 1))]
    run(
        "check",
        "own/club.gml",
        *models,
        "--model",
        "a b=sbm:by=club",
        *QUICK,
        "--seed",
        3,
        "-o",
        "fit.json",
    )
    first = saved()
    assert [model["name"] for model in first["models"]] == [*specs, "a b"]
    assert "own" not in first["audit"]["command"]
    monkeypatch.chdir("own")
    run(*shlex.split(first["audit"]["command"])[1:-1], "fit.json")
    assert saved() == first


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent.gml", "absent.gml"),
        ("--model er", "No network"),
        ("club.gml --model ergn", "Did you mean"),
        ("club.gml --model sbm:k=0", ">= 1"),
        ("club.gml --model sbm:k=4..2", "must rise"),
        ("club.gml --model er:k=2", "takes mutual="),
        ("club.gml --model er --model sbm:by=colour", "club"),
        ("club.gml --model er --model er", "Two models"),
        ("club.gml --model average", "two or more"),
        ("club.gml --model er --model probabilities:absent.npy", "absent.npy"),
        ("club.gml --model er --model ergm:absent.rds", "absent.rds"),
        ("club.gml --model er --model python:empty.py:modle", "modle"),
        ("club.gml --model probabilities:small.npy", "34"),
        ("club.gml --model probabilities:over.npy", "1.2"),
        ("club.gml --model replicates:draws", "stranger"),
        ("--model mine=python:broken.py:model", "'mine' (python:broken.py:model)"),
        ("club.gml --model python:broken.py:model", "ZeroDivisionError"),
        ("club.gml --statistics triangels", "triangles"),
        ("club.gml -n 0", "replicates"),
        ("club.gml -n 1000000000", "100,000"),
        ("club.gml --folds 101", "folds"),
        ("club.gml --alpha 5", "alpha"),
        ("club.gml --reference best", "conditional"),
        ("club.gml -o fit.docx", ".html"),
        ("club.gml -o absent/fit.html", "absent"),
        ("club.gml --export .", "overwrite"),
        ("club.gml --export-all", "--export FOLDER"),
        ("club.gml --model replicates:draws -o draws/fit.json", "overwrite"),
        ("edges.json -o ./edges.json", "overwrite"),
    ],
)
def test_bad_input_is_found_before_the_long_work(run, monkeypatch, words, message):
    np.save("small.npy", np.full((5, 5), 0.5))
    np.save("over.npy", np.full((34, 34), 1.2))
    Path("draws").mkdir()
    Path("draws/1.txt").write_text("0 1\n1 stranger\n")
    Path("broken.py").write_text("1 / 0")
    Path("empty.py").touch()
    Path("edges.json").write_text("a b\nb c\n")
    monkeypatch.setattr(pipeline.steps.Steps, "assess", lambda *_: pytest.fail("work began"))
    done = run("check", *words.split())
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr
    assert done.stderr.count("Error:") >= 1
    assert "Traceback" not in done.stderr


def test_a_finished_simulation_outlives_a_failed_rendering(run, monkeypatch, tmp_path):
    def full_disk(self, path):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Report, "save", full_disk)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    done = run("check", "club.gml", "--model", "er", *QUICK, "-o", "fit.html")
    (rescued,) = tmp_path.glob("gofreport-*.json")
    assert (done.exit_code, rescued.name in done.stderr) == (2, True)
    assert gofreport.load_report(rescued).results.models[0].verdict == "rejected"


def test_a_bad_model_fails_alone_and_is_named_with_its_file(run, caplog):
    np.save("small.npy", np.full((5, 5), 0.5))
    Path("cut.rds").write_bytes(b"not a fit")
    Path("broken.py").write_text("1 / 0")
    Path("own.py").write_text(
        "import sys, gofreport\n"
        "def draw(rng): raise KeyError('Secret')\n"
        "def leave(rng): sys.exit(3)\n"
        "odd = gofreport.Fit('odd', probabilities=lambda tails, heads: 1 / 0)\n"
    )
    specs = ["probabilities:small.npy", "ergm:cut.rds", "python:broken.py:model"]
    specs += [f"python:own.py:{name}" for name in ("draw", "leave", "odd")]
    models = [f"--model=m{number}={spec}" for number, spec in enumerate(specs)]
    done = run("check", "club.gml", *models, "--model", "er", *QUICK, "-o", "fit.json")
    assert (done.exit_code, "er: rejected" in done.stdout) == (0, True)
    for number, (spec, model) in enumerate(zip(specs, saved()["models"][:-1], strict=True)):
        assert f"'m{number}' ({spec}) failed" in caplog.text
        assert (model["diagnoses"][0]["kind"], model["spec"]) == ("failed", spec)
    assert "Secret" in caplog.text
    assert "Secret" not in Path("fit.json").read_text()


posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and files")
COMMAND = [sys.executable, "-m", "gofreport", "check"]


@posix
@pytest.mark.parametrize(
    ("shell", "status"),
    [
        ("PYTHONIOENCODING=cp1252 {} > out", 0),
        ("{} 2>&1 | true", 0),
        ("{} > /dev/full", 2),
        ("{} >&- 2>&-", 0),
    ],
)
def test_no_fault_of_standard_output_loses_the_report(run, shell, status):
    Path("own.py").write_text("print('chatter', flush=True)\nmodel = 'er'")
    words = ["club.gml", "-m", "Erdős 網=python:own.py:model", *QUICK, "-o", "fit.json"]
    line = shell.format(shlex.join([*COMMAND, *words, "--statistics", "assortativity"]))
    done = subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True)
    assert (done.returncode, saved()["models"][0]["verdict"]) == (status, "rejected")
    assert "Traceback" not in done.stderr
    if "cp1252" in shell:
        assert all(part in Path("out").read_text("cp1252") for part in ("Erdos \\u7db2", "-0.47"))


@posix
def test_file_names_need_not_be_utf_8(run):
    network, matrix, output = (
        os.fsdecode(b"r\xe9seau." + end) for end in (b"gml", b"npy", b"html")
    )
    Path("club.gml").rename(network)
    np.save(matrix, np.full((34, 34), 0.14))
    model = ["--model", f"probabilities:{matrix}"]
    assert run("check", network, *model, *QUICK, "-o", output).exit_code == 0
    assert gofreport.load_report(output).results.network.source == "r\ufffdseau.gml"
    assert run("verify", output, network, *model).exit_code == 0


@posix
@pytest.mark.parametrize(
    ("sent", "before"), [(signal.SIGINT, []), (signal.SIGINT, ["er"]), (signal.SIGTERM, ["er"])]
)
def test_a_signal_keeps_the_finished_models_and_leaves_no_process(run, sent, before):
    Path("fit.json").write_text("old")
    Path("slow.py").write_text(
        "import os, time, networkx as nx\n"
        "parent = os.getpid()\n"
        "def draw(rng):\n"
        "    if os.getpid() != parent:\n"
        "        print('under way', flush=True)\n"
        "    time.sleep(0.01)\n"
        "    return nx.gnp_random_graph(34, 0.14, seed=rng)\n"
    )
    models = [f"--model={spec}" for spec in (*before, "python:slow.py:draw", "beta")]
    with subprocess.Popen(
        [*COMMAND, "club.gml", *models, *QUICK, "-n", "2999", "-j", "2", "-o", "fit.json"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any("under way" in line for line in process.stderr)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(sent)
        assert "Traceback" not in process.stderr.read()
    assert workers and not any(worker.is_running() for worker in workers)
    assert process.returncode == 128 + sent
    if before:
        assert [model["name"] for model in saved()["models"]] == before
        assert run("verify", "fit.json", "club.gml", "-j", "1").exit_code == 0
    else:
        assert Path("fit.json").read_text() == "old"


def test_in_python_the_interrupt_carries_the_finished_models():
    class Interrupting:
        def fit(self, network, rng):
            return gofreport.Fit("interrupted", probabilities=self.interrupt)

        def interrupt(self, tails, heads):
            raise KeyboardInterrupt

    models = ["er", Interrupting()]
    with pytest.raises(KeyboardInterrupt) as raised:
        gofreport.check(nx.karate_club_graph(), models, 19, statistics="edges", jobs=1)
    assert [model.name for model in raised.value.report.results.models] == ["er"]


@pytest.mark.parametrize(("alpha", "status"), [("0.05", 3), ("0.001", 0)])
def test_a_rejection_fails_on_request_after_the_report_is_written(run, alpha, status):
    words = "--model", "er", "--alpha", alpha, "--fail-if-rejected", "-o", "fit.json"
    assert run("check", "club.gml", *QUICK, *words).exit_code == status
    assert (saved()["models"][0]["verdict"] == "rejected") == bool(status)
