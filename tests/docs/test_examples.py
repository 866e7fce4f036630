"""Runs the examples in the docs on made-up files. Those that need a cluster or a bucket are only parsed."""

import gzip
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dlinkpred.cli.commands import dlinkpred
from dlinkpred.cli.process import run
from tests.networks import connected_matrix

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ELSEWHERE = re.compile(r"://|--scheduler|dask_jobqueue|jobs/(wang|peng)")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines())
    return [line for line in lines if line.startswith("dlinkpred ")]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "jobs", "jobs")
    rows = np.argwhere(connected_matrix("bipartite"))
    pairs = [
        (f"drug{row}" if row else "aspirin", f"ill{column}" if column else "fever") for row, column in rows
    ]
    Path("links.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    Path("later.csv").write_text("source,target\n" + "".join(f"drug{n},ill{n + 5}\n" for n in range(1, 25)))
    days = np.datetime64("2024-01-01") + np.random.default_rng(0).integers(90, size=len(rows))
    messages = "".join(f"p{row},p{column},{day}\n" for (row, column), day in zip(rows, days))
    Path("messages.csv").write_text(f"source,target,time\n{messages}")
    ratings = "".join(f"{row},{column},{3.5 + (row + column) % 4 / 2}\n" for row, column in rows)
    Path("ratings.csv").write_text(f"userId,movieId,rating\n{ratings}")
    evidence = ["therapeutic", "therapeutic", "marker/mechanism"]
    ctd = "".join(f"{a.title()},{a},,{b.title()},{b},{evidence[n % 3]},1\n" for n, (a, b) in enumerate(pairs))
    header = "# Fields:\n# ChemicalName,ChemicalID,CasRN,DiseaseName,DiseaseID,DirectEvidence,PubMedIDs\n#\n"
    Path("CTD_curated_chemicals_diseases.csv.gz").write_bytes(gzip.compress((header + ctd).encode()))


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands(page, files):
    for line in commands(page):
        name, *words = shlex.split(line, comments=True)[1:]
        if ELSEWHERE.search(line):
            assert dlinkpred.commands[name].make_context(name, words).params
        else:
            assert run([name, *words]) == 0, line


def python_of(page):
    return "\n".join(block for block in blocks(page, "python") if not ELSEWHERE.search(block))


@pytest.mark.parametrize("page", [page for page in PAGES if python_of(page)], ids=lambda page: page.name)
def test_python(page, files):
    done = subprocess.run(
        [sys.executable, "-c", f"import dlinkpred\n{python_of(page)}"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_links_between_pages_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links and not [link for page, link in links if not (page.parent / link).exists()]


def test_demo():
    done = subprocess.run([sys.executable, "-m", "dlinkpred.demo"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "strongest paths" in done.stdout
