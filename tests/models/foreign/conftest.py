import os
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

HERE = Path(__file__).parent
_ATTACHED = defaultdict(list)


@pytest.fixture(scope="session")
def fresh_rscript(require):
    """Runs R code from a file or `-e`, in a folder."""
    program = require(shutil.which(os.environ.get("GOFREPORT_RSCRIPT", "Rscript")), "Rscript")
    probe = subprocess.run([program, "-e", "find.package('ergm')"], capture_output=True)
    require(probe.returncode == 0, "R's ergm")

    def run(folder, *arguments):
        done = subprocess.run([program, *arguments], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return folder

    run.program = program
    return run


@pytest.fixture(scope="session")
def rscript(fresh_rscript, tmp_path_factory):
    """The same, in copies of one R that has loaded ergm already."""
    if os.name != "posix":
        yield fresh_rscript
        return
    code = tmp_path_factory.mktemp("r") / "code.R"

    def run(folder, script, text=None):
        if script == "-e":
            code.write_text(text, "utf-8")
        print(folder, code if script == "-e" else script, sep="\n", file=server.stdin, flush=True)
        assert server.stdout.readline() == " \n"
        return folder

    with subprocess.Popen(
        [fresh_rscript.program, HERE / "serve.R"],
        env=os.environ | {"R_ENABLE_JIT": "0", "R_NSIZE": "3000k"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        yield run
        server.kill()  # a forked worker may hold its input open


@pytest.fixture(scope="session")
def fits(rscript, tmp_path_factory):
    """The folder in which fits.R has saved its fits, and ergm's own answers about them."""
    return rscript(tmp_path_factory.mktemp("fits"), HERE / "fits.R")


@pytest.fixture
def attached(monkeypatch):
    """An R with ergm's extensions attached, which their fits therefore leave fit for reuse."""
    monkeypatch.setenv("R_DEFAULT_PACKAGES", "methods,utils,stats,tergm,ergm.multi,ergm.count")
    monkeypatch.setattr("gofreport.models.rscript._idle", _ATTACHED)
