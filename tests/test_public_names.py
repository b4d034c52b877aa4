"""Holds the public names' docstrings against their signatures, and runs their examples."""

import doctest
import inspect
import re
import tomllib
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pytest

import gofreport
from gofreport.readers import ReadingOptions

PUBLIC = {name: getattr(gofreport, name) for name in gofreport.__all__}
METHODS = {
    f"Report.{name}": method
    for name, method in inspect.getmembers(gofreport.Report, inspect.isfunction)
    if not name.startswith("_")
}
# Users get a Network or a Series from a reader, and only catch or imitate the other two.
CALLED = {
    name: each
    for name, each in PUBLIC.items()
    if name not in ("Network", "Series", "InputError", "Model")
}


@pytest.mark.parametrize("name", CALLED | METHODS)
def test_every_parameter_is_documented_and_typed(name):
    public = (CALLED | METHODS)[name]
    parameters = dict(inspect.signature(public).parameters)
    parameters.pop("self", None)
    section = inspect.getdoc(public).partition("Parameters\n----------\n")[2].partition("\n\n")[0]
    entries = re.findall(r"^(\S[^:\n]*).*\n    \S", section, re.MULTILINE)
    documented = [word for entry in entries for word in re.findall(r"\w+", entry)]
    assert sorted(documented) == sorted(parameters)
    assert not [key for key, each in parameters.items() if each.annotation in (Any, each.empty)]


@pytest.mark.parametrize("name", CALLED)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"gofreport": gofreport, "np": np, "nx": nx}
    example = doctest.DocTestParser().get_doctest(CALLED[name].__doc__, names, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


def test_the_keywords_passed_on_are_those_of_read_network():
    _, *keywords = inspect.signature(gofreport.read_network).parameters
    assert set(keywords) == set(ReadingOptions.__annotations__)


@pytest.mark.parametrize(
    ("call", "typed", "meant"),
    [
        (gofreport.check, "replicate", "replicates"),
        (gofreport.check, "min_wieght", "min_weight"),
        (gofreport.verify, "job", "jobs"),
    ],
)
def test_a_misspelt_keyword_gets_a_suggestion(call, typed, meant):
    with pytest.raises(gofreport.InputError, match=f"{typed!r}. Did you mean {meant!r}"):
        call(nx.path_graph(4), "er", **{typed: 99})


def test_every_package_is_installed():
    top = Path(__file__).parents[1]
    listed = tomllib.loads((top / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(top).parts) for path in top.glob("gofreport/**/*.py")}
    assert found <= set(listed)
