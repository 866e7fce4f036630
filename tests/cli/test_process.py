"""The command as a real process: its streams, imports and signals."""

import json
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from tests.networks import names, write_pairs

COMMAND = [sys.executable, "-m", "dlinkpred"]


@pytest.mark.usefixtures("cli")
def test_a_small_prediction_keeps_its_streams_apart_and_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", *COMMAND[1:], "predict", "shop.csv", "--method", "ra"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert done.stdout.split()[:6] == ["source", "target", "score", "rank", "ann", "rice"]
    assert "read shop.csv (user, item): bipartite, 4 × 4 nodes, 9 links" in done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numba" in imported
    assert "Warning" not in done.stderr
    assert imported.isdisjoint({"pandas", "distributed", "matplotlib", "xlsxwriter", "lightgbm", "sqlglot"})


def test_a_progress_bar_leaves_nothing_behind_at_an_abrupt_exit():
    program = """
import os, sys, threading
sys.stderr.isatty = lambda: True
from dlinkpred.engine.progress import progress
with progress("work", 1) as advance:
    advance(1)
os._exit(threading.active_count() - 1)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_notes_and_our_own_warnings_are_plain_lines_that_name_flags():
    program = r"""
import logging, warnings
from dlinkpred.cli import main
from dlinkpred.cli.commands import dlinkpred
from dlinkpred.errors import option

@dlinkpred.command()
def talk():
    logging.getLogger("dlinkpred").info(f"raise {option('top_k')} for \x1b[2J")
    ours = type("Ours", (UserWarning,), {"__module__": "dlinkpred.errors"})
    warnings.warn(f"2 rows dropped; try {option('kind', 'bipartite')}", ours)
    warnings.warn("from a library")

main()
"""
    done = subprocess.run([sys.executable, "-c", program, "talk"], capture_output=True, text=True, check=True)
    note, ours, theirs, *_ = done.stderr.splitlines()
    stamps, texts = zip(note.split(" ", 1), ours.split(" ", 1))
    assert texts == (r"raise --top-k for \x1b[2J", "2 rows dropped; try --kind bipartite")
    assert all(datetime.fromisoformat(stamp).tzinfo == UTC for stamp in stamps)
    assert theirs.endswith("UserWarning: from a library")


def in_shell(line, redirection):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *COMMAND, *line.split()]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.usefixtures("cli")
@pytest.mark.parametrize("line", ["--help", "methods", "predict shop.csv --method ra"])
def test_a_result_for_a_closed_standard_output_is_an_error(line):
    done = in_shell(line, ">&-")
    assert done.returncode == 1
    assert done.stderr.endswith("standard output is closed\n") and "Traceback" not in done.stderr


@pytest.mark.parametrize("redirection", [">&-", "<&- >&- 2>&-", "2</dev/null"])
def test_a_job_that_writes_a_file_needs_no_streams(cli, redirection):
    cli("predict shop.csv --method ra -o expected.csv")
    assert in_shell("predict shop.csv --method ra -o out.csv", redirection).returncode == 0
    assert Path("out.csv").read_text() == Path("expected.csv").read_text()


@pytest.fixture
def endless(cli):
    """A search for 2⁶⁰ concepts."""
    write_pairs(Path("hard.csv"), names("bipartite", *np.nonzero(~np.eye(60, dtype=bool))))
    return [*COMMAND, "concepts", "hard.csv", "--min-extent", "1", "--threads", "1"]


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_a_long_run_and_leaves_the_old_output(endless, sent, code):
    Path("out.csv").write_text("old")
    # A shell that runs the tests in the background ignores SIGINT, and children inherit that.
    ignored = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        [*endless, "-o", "out.csv", "--summary", "run.json"], stderr=subprocess.PIPE, text=True
    ) as process:
        signal.signal(signal.SIGINT, ignored)
        try:
            assert any(" read hard.csv" in line for line in process.stderr)
            deadline = time.monotonic() + 300
            while not any(path.name.startswith(".partial") for path in Path().iterdir()):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            process.send_signal(sent)
            assert process.wait(300) == code
        finally:
            process.kill()
    assert sorted(path.name for path in Path().iterdir()) == ["hard.csv", "out.csv", "run.json", "shop.csv"]
    assert json.loads(Path("run.json").read_text())["status"] == "interrupted"
    assert Path("out.csv").read_text() == "old"
