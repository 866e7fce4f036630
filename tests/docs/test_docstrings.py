"""Runs every example in the package's docstrings, and holds public names to their form."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import pytest

import dlinkpred

PACKAGE = Path(dlinkpred.__file__).parent
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>>" in path.read_text()
]
FUNCTIONS = [
    "concepts",
    "evaluate",
    "explain",
    "ingest",
    "predict",
    "read",
    "run",
    "score",
    "stats",
    "suspects",
]


@pytest.mark.parametrize("module", MODULES)
def test_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert attempted and not failed


@pytest.mark.parametrize("name", [*FUNCTIONS, "Selection"])
def test_each_parameter_is_in_the_signature_and_the_docstring(name):
    function = getattr(dlinkpred, name)
    parameters = inspect.signature(function).parameters
    documented = function.__doc__.partition("Parameters\n----------\n")[2].partition("\n\n")[0]
    assert re.findall(r"^(\w+) : ", documented, re.MULTILINE) == list(parameters)
    assert all(item.kind not in (item.VAR_KEYWORD, item.VAR_POSITIONAL) for item in parameters.values())
    assert ">>>" in function.__doc__
