"""Times a whole job in a new process, with this checkout or with the first release."""

import io
import os
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

CHECKOUT, FIRST_RELEASE = Path(__file__).resolve().parents[1], "3743f68"
# A notebook has its libraries loaded, and has run a check before.
FROM_PYTHON = """
import time, networkx, gofreport
gofreport.check(networkx.karate_club_graph(), replicates=19, cv="none").save("warm.pdf")
started = time.perf_counter()
{}
print("\\n", time.perf_counter() - started)
"""


@dataclass(frozen=True)
class Job:
    words: list[str]  # of the command line
    code: str | None = None  # the same from Python
    first_run: bool = False

    @classmethod
    def check(cls, network: Any, *models: str, output: str = "", **options: Any) -> "Job":
        words = ["check", *[str(network)] * bool(network), *(f"-m{each}" for each in models)]
        for key, value in options.items():
            flag = f"--{'no-' * (value is False)}{key.replace('_', '-')}"
            words += [flag] if isinstance(value, bool) else [flag, str(value)]
        given = f"{network and str(network)!r}, {list(models) or None}, **{options}"
        code = f"report = gofreport.check({given})\n"
        code += f"report.save({output!r})" if output else "print(report)"
        return cls(words + ["-o", output] * bool(output), code)


@dataclass(frozen=True)
class Version:
    root: Path
    longest: float = 600  # seconds, after which a job is given up

    def command(self, job: Job) -> float | None:
        """Wall time, from the start of the process to its end."""
        return self._run(["-m", "gofreport", *job.words], job.first_run)[0]

    def python(self, job: Job) -> float | None:
        took, printed = self._run(["-c", FROM_PYTHON.format(job.code)], False)
        return took and float(printed.split()[-1])

    def _run(self, words: list[str], first_run: bool) -> tuple[float | None, str]:
        with TemporaryDirectory() as folder:
            variables = os.environ | {"PYTHONPATH": str(self.root)}
            variables |= {"NUMBA_CACHE_DIR": folder} if first_run else {}
            started = perf_counter()
            try:
                done = subprocess.run(
                    [sys.executable, *words], cwd=folder, env=variables, timeout=self.longest,
                    capture_output=True, text=True,
                )  # fmt: skip
            except subprocess.TimeoutExpired:
                return None, ""
            took = perf_counter() - started
        if done.returncode:
            sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
        if "Compiling kernels" in done.stderr and not first_run:
            return self._run(words, first_run)
        return took, done.stdout


@cache
def first_release() -> Path:
    """Unpacked once, so that its compiled kernels are kept."""
    root = CHECKOUT / "build" / FIRST_RELEASE
    if not root.exists():
        command = ["git", "archive", FIRST_RELEASE]
        archive = subprocess.run(command, cwd=CHECKOUT, capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(root, filter="data")
        (root / "templates").rename(root / "gofreport" / "templates")  # as installing it does
    return root
