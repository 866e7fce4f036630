from pathlib import Path

import fsspec
import pytest

import dlinkpred
from dlinkpred.cli.commands import dlinkpred as commands
from dlinkpred.cli.process import run
from dlinkpred.jobs.commands import COMMANDS
from dlinkpred.jobs.loading import load_job
from dlinkpred.jobs.schema import keys_of

PREDICT = 'command = "predict"\ninput = "data/a.csv"\nmethod = "katz"\n'
EVALUATE = 'command = "evaluate"\ninput = "data/a.csv"\nmethod = "pa"\n'


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_of_a_command_is_a_key(command):
    assert {option.name for option in commands.commands[command].params} <= keys_of(command).keys()


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (PREDICT, "predict data/a.csv --method katz"),
        (
            PREDICT + "top-k = 1\nset.katz.beta = 0.02",
            "predict data/a.csv --method katz --top-k 1 --set beta=0.02",
        ),
        (PREDICT.replace("predict", "suspects"), "suspects data/a.csv --method katz"),
        ('command = "stats"\ninput = "data/b.csv"', "stats data/b.csv"),
        ('command = "concepts"\ninput = "data/a.csv"\nmin_extent = 5', "concepts data/a.csv --min-extent 5"),
        ('command = "concepts"\ninput = "data/a.csv"\ncount = true', "concepts data/a.csv --count"),
        ('command = "ingest"\ninput = "data/a.csv"\noutput = "store"', "ingest data/a.csv -o store"),
    ],
)
def test_a_job_prints_what_its_command_prints(job, capsys, text, line):
    assert run(line.split()) == 0
    expected = capsys.readouterr().out
    assert run(["run", job(text)]) == 0
    assert capsys.readouterr().out == expected


def test_an_evaluation_job_gives_the_commands_rows(job):
    text = EVALUATE + 'test = "data/b.csv"\nk = 3\nseed = 2\nrepeats = 2'
    expected = dlinkpred.evaluate("data/a.csv", "random", test="data/b.csv", k=3, seed=2, repeats=2)
    found = dlinkpred.run(job(text), method="random")
    assert found.to_table().drop_columns("seconds") == expected.to_table().drop_columns("seconds")


def test_a_mounted_job_reads_and_writes_under_urls(job, tmp_path):
    bucket, memory = f"memory://{tmp_path.name}", fsspec.filesystem("memory")
    memory.pipe(f"{bucket}/in/data/a.csv", Path("data/a.csv").read_bytes())
    fit = job(PREDICT + 'output = "top.csv"\nsave_model = "model"', "mount/fit.toml")
    assert run(["run", fit, "--data", f"{bucket}/in/", "--results", f"{bucket}/out"]) == 0
    nightly = job('command = "score"\nmodel = "model"\noutput = "nights/{date}.csv"', "mount/score.toml")
    dlinkpred.run(nightly, data=f"{bucket}/out", results=bucket)
    (night,) = memory.glob(f"{bucket}/nights/2???-??-??.csv")
    assert memory.cat(night) == memory.cat(f"{bucket}/out/top.csv")
    assert sorted(path.name for path in Path("mount").iterdir()) == ["fit.toml", "score.toml"]
    memory.rm(bucket, recursive=True)


def test_options_beat_the_file_and_their_paths_stay_as_typed():
    text = (
        PREDICT
        + 'scheduler = "tcp://cluster:8786"\ndata = "s3://in"\nresults = "out"\nset = {"katz.beta" = 1}\n'
    )
    text += 'output = "a/"\nreport = "r.html"\nexclude = "/x.csv"\nfor = "https://host/ids.txt"'
    found = load_job(text, {"threads": 2, "report": Path("mine.html"), "parameters": ("beta=0.1",)})
    keys = found.keys
    assert (keys["threads"], "scheduler" in keys, keys["parameters"]) == (2, False, {"beta": "0.1"})
    assert (keys["input"], keys["output"], keys["report"]) == ("s3://in/data/a.csv", "out/a/", "mine.html")
    assert (keys["exclude"], keys["nodes"]) == ("/x.csv", "https://host/ids.txt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("command = predict", "job.toml: it is not TOML"),
        ("input = 'a'", 'command = "predict"'),
        ("command = 'predit'", "did you mean 'predict'"),
        ("command = 'score'", "the key 'model' is missing"),
        ("command = 'score'\nmodle = 'm'", "unknown score key 'modle'; did you mean 'model'"),
        ("command = 'evaluate'\nmethod = 'pa'", "the job has no input"),
        (PREDICT + "top_k = '5'", "top_k should be a valid integer, not '5'"),
        (PREDICT + "pairs = 'a'\nfor = 'b'", "error: pairs answers every row, so for cannot go with it"),
        (PREDICT + "for = ['s00001', 'nobody']\nper = 'target'", "is a target of this network"),
        (PREDICT + "encoding = 'nope'", 'encoding = "nope" is not a text encoding'),
        (PREDICT + "as_dask = true", "unknown predict key 'as_dask'"),
        (PREDICT + "top_k = 1\ntop-k = 2", "top-k is given twice"),
        (PREDICT + "set.beta = [1, 2]", "beta"),
        (PREDICT + "set.bta = 1", "did you mean 'beta'"),
        (PREDICT + "grid.training_fraction = [0.5]", "unknown predict key 'grid'"),
        (PREDICT + "output = 'data/a.csv'", "would overwrite an input"),
        (
            EVALUATE + "grid.training_fraction = [0.5, 1.5]",
            "in [grid], training_fraction should be less than 1",
        ),
        (EVALUATE + "grid.set.eta = []", "in [grid], set should have at least 1 item"),
        (EVALUATE + "grid.set.eta = [0.1]", "unknown pa parameter 'eta'"),
        (EVALUATE + "test_fraction = 0.2\ngrid.training_fraction = [0.5]", "cannot go with"),
        (EVALUATE + "[[network]]\nname = 'a'\nrepets = 3", "in [[network]] number 1, unknown key 'repets'"),
        (EVALUATE + "[[network]]\nname = 'a'\nreport = 'r.html'", "above the first [section]"),
        (EVALUATE + "network = ['a.csv']", "network should be a table"),
        (EVALUATE + "network = [{name = 'a'}, {name = 'a'}]", "'a' is taken"),
        (EVALUATE + "network = [{name = 'a'}, {name = 'b', input = 'gone.csv'}]", "gone.csv"),
        (EVALUATE + "network = [{name = 'a'}, {name = 'b', method = 'act'}]", "act is for unipartite"),
        (EVALUATE + "table = [{output = 'data/a.csv'}]", "would overwrite an input"),
        (EVALUATE + "table = [{output = 't.csv'}, {output = 't.csv'}]", "another output"),
        (EVALUATE + "table = [{output = 't.csv', method = 'cn'}]", "which the job does not run"),
        (EVALUATE + "table = [{output = 't.csv', metric = 'f1'}]", "metric should be 'auc'"),
        (EVALUATE + "figure = [{output = 'f.gif', x = 'network'}]", "must end in .png"),
        (EVALUATE + "figure = [{output = 'f.png', x = 'netwrk'}]", "did you mean 'network'"),
        (EVALUATE + "min_ratings = 1000", "lower min_ratings"),
        (EVALUATE + "repeats = 's3://key:secret@bucket'", "not 's3://bucket'"),
    ],
)
def test_a_faulty_job_is_refused_before_any_fit(job, capsys, monkeypatch, text, message):
    monkeypatch.setattr(dlinkpred.Method, "fit", None)
    assert run(["run", job(text)]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gone.toml", "gone.toml: cannot read it"),
        ("data", "data: cannot read it"),
        ("job.toml --save-model m", "--save-model does not apply to a job that runs evaluate"),
        ("job.toml --repeats 0", "--repeats should be greater"),
        ("job.toml --test-where a=1", "--test-where is for the rows of test,"),
        ("job.toml --network c", "unknown network 'c'; choose from a, b"),
        ("job.toml --input data/c.csv", "choose it with --network"),
    ],
)
def test_faulty_options_are_refused(job, capsys, line, message):
    job(EVALUATE + "network = [{name = 'a'}, {name = 'b'}]")
    assert run(["run", *line.split()]) == 2
    assert message in capsys.readouterr().err
