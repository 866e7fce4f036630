"""One declaration serves the function, the command line and job files."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dlinkpred
from dlinkpred.cli.commands import dlinkpred as group
from dlinkpred.cli.messages import with_flags
from dlinkpred.errors import option
from dlinkpred.jobs.commands import COMMANDS

LINKS = [("ann", "tea"), ("ann", "jam"), ("bob", "tea"), ("bob", "rice"), ("cat", "rice")]


@pytest.mark.parametrize("command", [*COMMANDS, "run"])
def test_a_command_and_its_function_take_the_same_options(command):
    flags = {parameter.name for parameter in group.commands[command].params}
    keywords = set(inspect.signature(getattr(dlinkpred, command)).parameters)
    assert flags - keywords <= {"threads", "scheduler", "workdir", "count", "summary", "quiet"}
    assert keywords - flags <= {"as_dask"}


@pytest.mark.parametrize(
    ("name", "wrong", "right"),
    [
        ("predict", "topk", "top_k"),
        ("predict", "kinds", "kind"),
        ("evaluate", "repeat", "repeats"),
        ("run", "thread", "threads"),
    ],
)
def test_a_wrong_keyword_names_the_function_and_the_near_miss(name, wrong, right):
    with pytest.raises(TypeError, match=rf"^{name}\(\) .* '{wrong}'. Did you mean '{right}'\?"):
        getattr(dlinkpred, name)(LINKS, **{wrong: 3})


def test_a_missing_argument_names_the_function():
    with pytest.raises(TypeError, match=r"^ingest\(\).*'output'"):
        dlinkpred.ingest(LINKS)


@pytest.mark.parametrize(
    "options",
    [
        {"top_k": 0},
        {"top_k": 2.5},
        {"per": "row"},
        {"output": 3},
        {"method": dlinkpred.RA},
        {"kind": "tripartite"},
    ],
)
def test_python_hears_of_keywords_and_not_of_flags(options):
    with pytest.raises(dlinkpred.InputError, match=f"^`{next(iter(options))}` "):
        dlinkpred.predict(LINKS, **options)


def test_numpy_numbers_serve_as_numbers():
    plain = dlinkpred.predict(LINKS, method="random", top_k=1, min_score=0.25, seed=2**60 + 1)
    numbers = {"top_k": np.int32(1), "min_score": np.float32(0.25), "seed": np.int64(2**60 + 1)}
    assert dlinkpred.predict(LINKS, method="random", **numbers) == plain


def test_only_real_options_become_flags():
    named = (
        f"{option('nodes')}, {option('where', "a = 'b'")}, {option('header', False)}, {option('top_k', 3)}"
    )
    assert with_flags(named) == """--for, --where 'a = '"'"'b'"'"'', --no-header, --top-k 3"""
    for text in ("the id `rating`", "see `dlinkpred methods`", "`top_k=1.2.3`", "`top_k=e`", r"`where='\N'`"):
        assert with_flags(text) == text


def test_no_flag_is_spelled_below_the_command_line():
    package = Path(dlinkpred.__file__).parent
    flags = {flag for command in group.commands.values() for item in command.params for flag in item.opts}
    pattern = re.compile(rf"({'|'.join(flag for flag in flags if flag.startswith('--'))})\b")
    lower = [
        path
        for path in package.rglob("*.py")
        if path.relative_to(package).parts[0] not in ("cli", "jobs", "demo.py")
    ]
    assert [str(path) for path in lower if pattern.search(path.read_text())] == []


def test_help_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "dlinkpred", "predict", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "--top-k K" in done.stdout and "click" in imported
    assert imported.isdisjoint({"numpy", "numba", "dask", "pyarrow", "pydantic", "fsspec"})


def test_methods_that_differ_only_in_their_seed_or_class_stay_apart():
    class Mine(dlinkpred.PA):
        pass

    found = dlinkpred.evaluate(
        LINKS, [dlinkpred.Random(seed=1), dlinkpred.Random(seed=2), "pa", Mine()], repeats=2
    )
    assert [row["method"] for row in found.summary()] == ["random seed=1", "random seed=2", "pa", "pa #4"]
    assert found.to_table()["parameters"].to_pylist()[:4] == ['{"seed": 1}'] * 2 + ['{"seed": 2}'] * 2
