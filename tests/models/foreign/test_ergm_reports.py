"""`gofreport check --model ergm:FIT.rds`, from the command to the saved results."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from gofreport.cli import main

pytestmark = [pytest.mark.tools, pytest.mark.usefixtures("no_suggestions")]


def check(fit, *options):
    output = fit.with_suffix(".json")
    arguments = ["check", "--model", f"ergm:{fit}", "-o", str(output), "--jobs", "1", *options]
    done = CliRunner().invoke(main, arguments)
    assert done.exit_code == 0, done.output
    return json.loads(output.read_bytes())["models"][0]


def test_faux_mesa_high_agrees_with_a_long_run_of_gof(rscript, tmp_path):
    rscript(tmp_path, Path(__file__).with_name("mesa.R"))
    result = check(tmp_path / "mesa.rds", "-n", "100", "--no-calibration-test")
    assert result["reference"] == "adjusted" and result["effective_replicates"] >= 50
    assert not result["prediction"]["held_out"]
    roles = {name: each["role"] for name, each in result["statistics"].items()}
    assert (roles["edges"], roles["degree"]) == ("fitted", "free")
    assert roles["shared_partners"] == roles["mixing:Grade"] == "related"
    for name, part, first in [
        ("degree", "deg", 0),
        ("shared_partners", "espart", 0),
        ("geodesics", "dist", 1),
    ]:
        ours = result["statistics"][name]
        rows = [-1 if x == "unreachable" else x - first for x in ours["x"]]
        table = np.loadtxt(tmp_path / f"{part}.txt")
        observed, mean, deviation = table[rows].T
        assert ours["observed"] == observed.tolist() and observed.sum() == table[:, 0].sum()
        # Four standard errors of the difference, and room for bins that are nearly always empty.
        assert (abs(ours["mean"] - mean) <= 4 * deviation * (1 / 100 + 1 / 50) ** 0.5 + 0.5).all()


def test_edges_and_triangles_are_called_degenerate(fits):
    result = check(fits / "runaway.rds", "--cv", "none")
    assert (result["verdict"], result["diagnoses"][0]["kind"]) == ("inconclusive", "degenerate")


def test_an_independent_fit_is_cross_validated_and_refitted(fits):
    result = check(fits / "covariates.rds", "-n", "39", "--statistics", "triangles")
    assert result["reference"] == "refit" and result["prediction"]["held_out"]
    assert "Medici" not in json.dumps(result) and str(fits) not in json.dumps(result)
