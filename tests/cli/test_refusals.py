"""Bad input gets one message and exit code 2 before any fit, and nothing of the user's is lost."""

from pathlib import Path

import pytest

import dlinkpred
from dlinkpred.scoring import predictions

PREDICT = "predict shop.csv --method pa"
REFUSED = {
    "predict missing.csv --method pa": "missing.csv",
    "predict none-*.csv --method pa": "none-*.csv",
    "predict empty.csv --method pa": "empty",
    "predict header.csv --method pa": "no links",
    "predict mine --method pa": "mine",
    "predict shop.csv --method nss": "unknown method",
    "predict shop.csv --method pa,ra": "one method",
    "predict shop.csv --method salton": "unipartite",
    "predict shop.csv --method mf --set factor=3": "did you mean 'factors'",
    "predict shop.csv --method mf --set factors=0": "from 1",
    "predict shop.csv --method mf --set factors=2.5": "whole number",
    "predict shop.csv --method mf --set learning_rate=nan": "learning_rate",
    "predict shop.csv --method mf --set factors": "KEY=VALUE",
    "predict shop.csv --method mf --set katz.beta=1": "not among the methods",
    "predict shop.csv --method mf-nss --set alpha=1 --set min_extent=2": "alpha",
    f"{PREDICT} --source person": "person",
    f"{PREDICT} --target 9": "9",
    f"{PREDICT} --where stars>9": "9 rows filtered out",
    f"{PREDICT} --where year>9": "year",
    f"{PREDICT} --top-k 0": "--top-k",
    f"{PREDICT} --top-k many": "--top-k",
    f"{PREDICT} --top-k 1 --top-pairs 1": "only one",
    f"{PREDICT} --min-score nan": "--min-score",
    f"{PREDICT} --threads 0": "--threads",
    f"{PREDICT} --pairs missing.csv": "missing.csv",
    f"{PREDICT} --pairs empty.csv": "empty",
    f"{PREDICT} --pairs ragged.csv": "line 302",
    f"{PREDICT} --exclude missing.csv": "missing.csv",
    f"{PREDICT} --for missing.txt": "missing.txt",
    f"{PREDICT} --for empty.csv": "empty",
    f"{PREDICT} --for blank.txt": "blank.txt",
    f"{PREDICT} --for mine/notes.txt": "is a source or target",
    f"{PREDICT} -o out.json": ".parquet",
    f"{PREDICT} -o shop.csv/out.csv": "shop.csv",
    f"{PREDICT} -o empty.csv/out.csv": "cannot write",
    f"{PREDICT} -o ./shop.csv": "overwrite an input",
    f"{PREDICT} -o alias.csv": "overwrite an input",
    f"{PREDICT} --exclude header.csv -o header.csv": "overwrite an input",
    "predict s*p.csv --method pa -o shop.csv": "overwrite an input",
    f"{PREDICT} -o mine/": "not empty",
    f"{PREDICT} --save-model mine": "not empty",
    f"{PREDICT} --save-model empty.csv": "is a file",
    f"{PREDICT} --save-model out -o out/": "another output",
    "ingest shop.csv -o mine": "not empty",
    "ingest shop.csv -o .": "overwrite an input",
    "ingest shop.csv": "-o",
    "score mine": "not a dlinkpred model",
    "score shop.csv": "not a dlinkpred model",
    "concepts shop.csv --min-extent 0": "--min-extent should be greater than or equal to 1, not 0",
    "concepts shop.csv --min-intent -20": "--min-intent",
    f"concepts shop.csv --min-extent {10**30}": "--min-extent",
    "concepts shop.csv --holes h.csv --rho 2": "rho",
    "concepts shop.csv --holes h.csv -o h.csv": "another output",
    "evaluate shop.csv --method pa --repeats 0": "--repeats",
    "evaluate shop.csv --method pa --test-fraction 0.99": "none to train on",
    "evaluate shop.csv --method pa --test shop.csv": "no new link",
    "evaluate shop.csv --method pa --test header.csv -o header.csv": "overwrite an input",
    "methods nss": "unknown method",
    "forecast": "forecast",
}


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("line", REFUSED)
def test_refused_at_once(cli, monkeypatch, line):
    Path("mine").mkdir()
    for name, text in {
        "mine/notes.txt": "precious\n",
        "empty.csv": "",
        "blank.txt": "\n\n",
        "header.csv": "user,item\n",
        "ragged.csv": "user,item\n" + "ann,tea\n" * 300 + "ann,tea,and,more\n",
    }.items():
        Path(name).write_text(text)
    Path("alias.csv").symlink_to("shop.csv")
    before = files()
    monkeypatch.setattr(dlinkpred.Method, "fit", lambda *_: pytest.fail("the fit began"))
    code, out, err, _ = cli(line)
    assert (code, out, err.count("\n")) == (2, "", 1), err
    assert err.startswith("error: ") and REFUSED[line] in err
    assert files() == before


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out/"])
@pytest.mark.parametrize(("error", "code"), [(OSError("disk full"), 1), (KeyboardInterrupt(), 130)])
def test_an_output_is_replaced_only_by_a_complete_one(cli, monkeypatch, output, error, code):
    def fail(*_):
        raise error

    cli(f"{PREDICT} -o {output}")
    before = files()
    with monkeypatch.context() as patch:
        patch.setattr(predictions, "_name_nodes", fail)
        assert cli(f"{PREDICT} --top-k 1 -o {output}").code == code
    assert files() == before
    assert cli(f"{PREDICT} --top-k 1 -o {output}").code == 0
    assert files() != before and files().keys() == before.keys()


def test_a_failed_run_exits_1_and_writes_nothing(cli):
    outcome = cli("predict shop.csv --method mf --set learning_rate=9 -o out.csv --save-model model")
    assert outcome.code == 1 and "learning_rate" in outcome.err
    assert list(files()) == [Path("shop.csv")]


def test_a_model_is_not_written_over_a_store_nor_predictions_into_a_model(cli):
    cli("ingest shop.csv -o store")
    cli(f"{PREDICT} --save-model model")
    before = files()
    for line in (f"{PREDICT} --save-model store", "ingest shop.csv -o model", "score model -o model/out.csv"):
        assert cli(line).code == 2
    assert files() == before


@pytest.mark.parametrize("option", ["pairs", "exclude", "nodes"])
def test_a_model_does_not_write_over_the_files_of_its_selection(cli, option):
    Path("asked.csv").write_text("ann\n" if option == "nodes" else "ann,rice\n")
    with pytest.raises(dlinkpred.InputError, match="overwrite an input"):
        dlinkpred.PA().fit("shop.csv").write("asked.csv", dlinkpred.Selection(**{option: "asked.csv"}))
