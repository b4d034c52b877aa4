"""graph-tool and graspologic cannot share the main environment, so their tests run in their own."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.mark.tools
@pytest.mark.parametrize("library", ["graph_tool", "graspologic"])
def test_in_the_environment_of(require, library):
    variable = f"GOFREPORT_{library.upper()}_PYTHON"
    python = os.environ.get(variable) or (find_spec(library) and sys.executable)
    tests = Path(__file__).with_name(f"inside_{library}.py")
    command = [require(python, f"{library} (set {variable})"), "-m", "pytest", "-q", tests]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
