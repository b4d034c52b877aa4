import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gofreport
from gofreport.core import simd
from gofreport.core.kernels import kernel


def python(*words, folder=None, **variables):
    environment = {key: value for key, value in os.environ.items() if "NUMBA" not in key}
    done = subprocess.run(
        [sys.executable, *words],
        cwd=folder,
        env=environment | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_checks_give_the_same_results_without_jit():
    script = Path(__file__).with_name("whole_checks.py")
    plain = python("-W", "error::RuntimeWarning", script, NUMBA_DISABLE_JIT="1").stdout
    assert json.loads(plain) == json.loads(
        python(script).stdout, parse_float=lambda text: pytest.approx(float(text), 1e-6, 1e-8)
    )


STRAY = """
import numpy as np
from gofreport.core.kernels import inlined
from gofreport.core.simd import load, splat, store, total

reads = lambda a, i: a[i + 7], lambda a, i: total(load(a, i))
for step in (*reads, lambda a, i: store(a, i, splat(0.0))):
    for start in (8, 9):
        try:
            inlined(step)(np.zeros(32)[:16], start)
        except IndexError:
            print(start)
"""


def test_the_bounds_pass_catches_scalars_and_vectors_that_stray():
    assert python("-c", STRAY, NUMBA_BOUNDSCHECK="1").stdout.split() == ["9"] * 3


DRAW = """
import numpy as np
from gofreport.core.odds import _draw_listed

pairs = np.arange(40)
print(_draw_listed(np.ones(1, np.uint64), pairs, pairs, np.full(40, 0.5))[0])
"""
PROBE = """
from gofreport.core import probe_helper
from gofreport.core.kernels import kernel

@kernel
def probe():
    return probe_helper.helper()
"""
HELPER = """
from gofreport.core.kernels import kernel
from gofreport.core.probe_limit import LIMIT

@kernel
def helper():
    return LIMIT + 0
"""


@pytest.fixture
def installed(tmp_path):
    """A copy of the package with no cache, and a kernel that reaches a constant two files away."""
    package = tmp_path / "gofreport"
    shutil.copytree(
        Path(gofreport.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    for name, text in {"probe": PROBE, "probe_helper": HELPER, "probe_limit": "LIMIT = 1"}.items():
        (package / "core" / f"{name}.py").write_text(text)
    return package


def draw(package, code="from gofreport.core.probe import probe; print(probe())", **variables):
    return python("-B", "-c", code, folder=package.parent, **variables)


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_an_upgrade_in_place_with_a_changed_helper_changes_the_draws(installed):
    before = draw(installed, DRAW).stdout
    edit(installed / "core/kernels.py", "0x9E3779B97F4A7C15", "0x9E3779B97F4A7C17")
    assert draw(installed, DRAW).stdout != before


def test_the_cache_follows_what_a_kernel_reaches_and_nothing_else(installed):
    assert draw(installed).stdout == "1\n"
    edit(installed / "core/probe_limit.py", "1", "2")
    assert draw(installed).stdout == "2\n"
    edit(installed / "core/probe_helper.py", "+ 0", "+ 1")
    assert draw(installed).stdout == "3\n"
    edit(installed / "core/network.py", "\n\n\n", "\n\n")
    assert draw(installed).stderr == ""


def test_a_damaged_cache_is_rebuilt(installed):
    draw(installed)
    for files in ("*.nbi", "*.nbc"):  # the index, and the code
        for file in installed.rglob(files):
            file.write_bytes(file.read_bytes()[:-99])
        rebuilt = draw(installed)
        assert (rebuilt.stdout, "Compiling" in rebuilt.stderr) == ("1\n", True)
        assert draw(installed).stderr == ""


def test_kernels_are_compiled_once_where_the_install_cannot_be_written(installed, tmp_path):
    # A file in the cache folder's place stops the superuser too.
    (installed / "core/__pycache__").touch()
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert "Compiling kernels" in draw(installed, **home).stderr
    assert draw(installed, **home).stderr == ""


@kernel
def _lanewise(values, exponentials, logarithms, tops):
    for start in range(0, len(values), simd.LANES):
        vector = simd.load(values, start)
        simd.store(exponentials, start, simd.exp(vector))
        simd.store(logarithms, start, simd.log(simd.load(logarithms, start)))
        tops[start // simd.LANES] = simd.largest(simd.maximum(vector, simd.splat(600.0)))


def test_functions_of_vectors_agree_with_numpy():
    rng = np.random.default_rng(0)
    values = np.append(rng.uniform(-150, 690, 796), [-np.inf, -1e300, 0, 1e-9])
    positive = np.append(np.exp(rng.normal(0, 2, 400)), np.exp(rng.uniform(-690, 690, 400)))
    exponentials, logarithms, tops = np.empty(800), positive.copy(), np.empty(100)
    _lanewise(values, exponentials, logarithms, tops)
    np.testing.assert_allclose(exponentials, np.exp(values) * (values > -100), rtol=2e-11)
    np.testing.assert_allclose(logarithms, np.log(positive), rtol=2e-11)
    assert (tops == values.reshape(100, -1).max(axis=1, initial=600)).all()
