"""What a batch job leaves for whoever watches it: a summary, and a log."""

import json
import logging
from pathlib import Path

import pytest

import dlinkpred
from dlinkpred.cli.commands import dlinkpred as group
from dlinkpred.engine import progress


def summary():
    return json.loads(Path("run.json").read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.xlsx", "out/"])
def test_a_summary_tells_what_was_done(cli, output):
    line = f"predict shop.csv --method lp --set epsilon=0.5 --top-k 1 -o {output} --summary run.json"
    assert cli(line).code == 0
    found = summary()
    assert (found["status"], found["error"], found["command"]) == ("succeeded", None, "predict")
    assert (found["rows_written"], found["outputs"]) == (4, [{"name": output, "rows": 4}])
    assert (found["method"], found["parameters"], found["findings"]) == ("lp", {"epsilon": 0.5}, {})
    assert list(found["stages"]) == ["reading", "fitting", "ranking and writing"]
    assert [(read["name"], read["rows"], read["links"]) for read in found["inputs"]] == [("shop.csv", 9, 9)]
    assert found["versions"]["dlinkpred"] == dlinkpred.__version__


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("predict gone.csv", "gone.csv"),
        ("predict shop.csv --top-k 0", "--top-k should be"),
        ("predict shop.csv --threads 0", "--threads should be"),
        ("run gone.toml", "gone.toml"),
        ("methods nothing", "unknown method"),
    ],
)
def test_a_failure_replaces_the_summary_of_a_success(cli, line, cause):
    assert cli("stats shop.csv --summary run.json").code == 0
    assert cli(f"{line} --summary run.json").code == 2
    assert summary()["status"] == "failed" and cause in summary()["error"]["message"]


@pytest.mark.parametrize(
    "line",
    [
        "predict links.json --summary links.json",
        "run job.toml --summary links.json",
        "predict shop.csv --summary shop.csv",
        "predict shop.csv -o out/ --summary out/run.json",
    ],
)
def test_a_summary_replaces_nothing_else(cli, line):
    Path("links.json").write_text('[{"user": "a", "item": "x"}]')
    Path("job.toml").write_text('command = "stats"\ninput = "links.json"')
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cli(line).code == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_summary_has_no_credentials(cli):
    assert cli("predict s3://key:secret@bucket/a.csv --summary run.json").code == 2
    assert "secret" not in Path("run.json").read_text()


def test_a_quiet_run_still_says_that_it_wrote_no_row(cli):
    Path("full.csv").write_text("user,item\na,x\na,y\n")
    outcome = cli("predict full.csv --method pa -o out.csv --quiet --summary run.json")
    assert outcome.notes.startswith("no rows") and summary()["warnings"] == [outcome.notes]
    assert summary()["rows_written"] == 0 and summary()["notes"][0].startswith("read full.csv")
    assert "read full.csv" in cli("stats full.csv").notes


def test_every_command_has_both_options():
    for command in group.commands.values():
        assert {"summary", "quiet"} <= {parameter.name for parameter in command.params}


def test_a_log_gets_lines_and_no_bar(monkeypatch, caplog, capsys):
    monkeypatch.setattr(progress, "_SECONDS_TO_FIRST_LINE", 0)
    with caplog.at_level(logging.INFO, "dlinkpred"), progress.progress("fitting", 3) as advance:
        advance(2)
        advance(1)
    assert (caplog.messages, capsys.readouterr().err) == (["fitting: 2 of 3 tasks"], "")


def test_a_job_file_may_name_its_summary(cli):
    Path("job.toml").write_text('command = "stats"\ninput = "shop.csv"\nsummary = "run.json"\nquiet = true')
    assert "read shop.csv (" not in cli("run job.toml").notes and summary()["command"] == "stats"
    Path("run.json").unlink()
    assert cli("run job.toml --summary other.json").code == 0
    assert [path.name for path in Path().glob("*.json")] == ["other.json"]
