"""The R function, from a script and from R Markdown."""

import os
import shutil
import sys
from pathlib import Path

import pytest

import gofreport

pytestmark = pytest.mark.tools
HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)


def test_fits_take_their_global_variables_along_and_can_be_verified(fresh_rscript, tmp_path):
    fresh_rscript(tmp_path, HERE / "calling.R")
    kept = {"trade": "trade.rds", "no terms": "no-terms.rds"}
    models = [{name: f"ergm:{tmp_path / 'fits' / file}"} for name, file in kept.items()]
    assert gofreport.verify(tmp_path / "a b.html", model=models, jobs=1)


@pytest.mark.manual
def test_the_r_markdown_example_knits(fresh_rscript, require, tmp_path):
    require(shutil.which("pandoc"), "pandoc")
    shutil.copy(HERE.parents[2] / "examples" / "check_in_r.Rmd", tmp_path)
    fresh_rscript(tmp_path, "-e", "rmarkdown::render('check_in_r.Rmd', quiet = TRUE)")
    models = gofreport.load_report(tmp_path / "monks.pdf").results.models
    page = " ".join((tmp_path / "check_in_r.html").read_text().split())
    assert f"the model is {models[1].verdict} (p = {models[1].p_value:g})" in page
