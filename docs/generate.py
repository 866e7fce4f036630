"""Renews what the docs take from the code: `python docs/generate.py [--reference | PAGE…]`.

That is reference.md, from the docstrings, and the output under each command of the guide.
"""

import inspect
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Any

import dlinkpred

DOCS = Path(__file__).parent
GUIDE = sorted(DOCS.glob("guide/*.md"))
SESSION = re.compile(r"^```console\n\$ ((?:.*\\\n)*.*)\n((?s:.*?))^```", re.MULTILINE)
"""A command of the guide, and what it prints."""

_TIME_STAMP = re.compile(r"^\S+Z (compiling kernels.*\n|[\w ]+: [\d,]+ of [\d,]+ \w+\n)?", re.MULTILINE)
_INTRODUCTION = """# API reference

Every public name of `dlinkpred`. [python.md](python.md) shows them at work.
`python docs/generate.py` writes this page from the docstrings."""


def _section(title: str, text: str) -> str:
    if title == "Examples":
        return f"```pycon\n{text}\n```"
    if title in ("Parameters", "Attributes", "Returns", "Raises"):
        entries = (entry.partition("\n") for entry in re.split(r"\n(?=\S)", text))
        text = "\n".join(
            f"- `{name}`" + f": {' '.join(rest.split())}" * bool(rest) for name, _, rest in entries
        )
    return f"{title}:\n\n" + re.sub(r"^\.\. \[(\d+)\]", r"\1.", text, flags=re.MULTILINE)


def _entry(name: str, item: Any, level: int) -> str:
    summary, *sections = re.split(r"\n\n(\w+)\n-{3,}\n", inspect.getdoc(item) or "")
    parts = [f"{'#' * level} {name}", summary, *map(_section, sections[::2], sections[1::2], strict=True)]
    if inspect.isfunction(item):
        listed = [each.replace(annotation=each.empty) for each in inspect.signature(item).parameters.values()]
        call = name + str(inspect.Signature([each for each in listed if each.name != "self"]))
        parts.insert(1, f"```text\n{textwrap.fill(call, 110, subsequent_indent='    ')}\n```")
    members = [
        _entry(f"{name}.{key}", member, level + 1)
        for key, member in (vars(item).items() if inspect.isclass(item) else ())
        if inspect.isfunction(member) and not key.startswith("_") and ">>>" in (member.__doc__ or "")
    ]
    return "\n\n".join([*parts, *members])


def reference() -> str:
    groups: dict[str, list[str]] = {"Functions": [], "Classes": [], "Methods": []}
    for name in sorted(set(dlinkpred.__all__) - {"__version__"}):
        item = getattr(dlinkpred, name)
        group = (
            "Methods"
            if item in dlinkpred.methods().values()
            else "Classes"
            if name[0].isupper()
            else "Functions"
        )
        groups[group].append(_entry(name, item, 3))
    parts = (part for title, entries in groups.items() for part in (f"## {title}", *entries))
    return "\n\n".join([_INTRODUCTION, *parts]) + "\n"


def _run(command: str, folder: str) -> tuple[str, str]:
    """What it says on stderr, without the times, and on stdout."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, shell=True, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return _TIME_STAMP.sub("", done.stderr), done.stdout


def outputs(page: Path) -> list[tuple[str, str]]:
    """Of each command of a page, run in turn beside the guide's files."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, DOCS / "guide/make_data.py"], cwd=folder, check=True)
        return [_run(command, folder) for command, _ in SESSION.findall(page.read_text("utf-8"))]


def renewed(page: Path) -> str:
    printed = map("".join, outputs(page))
    return SESSION.sub(lambda old: f"```console\n$ {old[1]}\n{next(printed)}```", page.read_text("utf-8"))


if __name__ == "__main__":
    (DOCS / "reference.md").write_text(reference(), "utf-8")
    if sys.argv[1:] != ["--reference"]:
        for page in list(map(Path, sys.argv[1:])) or GUIDE:
            page.write_text(renewed(page), "utf-8")
