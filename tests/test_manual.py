"""Runs the examples, and each page's `sh` and `python` blocks in order in an empty folder."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gofreport
from gofreport import cli, results, specs

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}


def run(command, folder):
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, f"{shlex.join(map(str, command))}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.mark.manual
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_the_pages_commands_run(page, tmp_path, require):
    steps = []
    for language, code in BLOCK.findall(page.read_text()):
        if "Rscript" in code:
            require(shutil.which("Rscript"), "R")
        shell = f"import subprocess; subprocess.run(['bash', '-euc', {code!r}], check=True)"
        steps.append(code if language == "python" else shell)
    (tmp_path / "page.py").write_text("\n".join(steps))
    run([sys.executable, "page.py"], tmp_path)


@pytest.mark.manual
@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_the_example_writes_a_report(example, tmp_path):
    assert "rejected" in run([sys.executable, example], tmp_path)
    assert list(tmp_path.glob("*.html"))


@pytest.mark.manual
@pytest.mark.tools
@pytest.mark.parametrize("library", ["ergmx", "graph_tool", "graspologic", "NEMtropy"])
def test_the_recipe_for_another_library_writes_a_report(library, tmp_path, python_with):
    page = (ROOT / "docs" / "other-tools.md").read_text()
    blocks = re.findall(r"^```py\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    (recipe,) = [block for block in blocks if library in block]
    run([python_with(library), "-c", recipe], tmp_path)
    assert list(tmp_path.glob("*.html"))


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    """As GitHub makes them, but a repeated heading is not numbered."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def leads_to_one_place(link, page):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchors_of(target).count(anchor) == 1)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)", prose_of(page))
    assert [link for link in links if not leads_to_one_place(link, page)] == []


def test_the_reference_has_every_public_name():
    code = re.findall(r"`([^`\n]+)`", prose_of(ROOT / "docs" / "reference.md"))
    listed = set(re.findall(r"\w+", " ".join(code).replace("--", "").replace("-", "_")))
    options = (each for command in cli.main.commands.values() for each in command.params)
    records = results.Results, results.ModelResult, results.StatisticResult, results.Prediction
    names = {
        *gofreport.__all__,
        *specs.KINDS,
        *(name for name in vars(gofreport.Report) if not name.startswith("_")),
        *(max(each.opts, key=len).lstrip("-").replace("-", "_") for each in options),
        *(key for each in records for key in each.__struct_fields__),
    }
    assert {name for name in names - listed if name.removesuffix("_reason") not in listed} == set()
