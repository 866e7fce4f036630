"""Results as Excel workbooks, read back by another library."""

from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from openpyxl.utils.escape import unescape

import dlinkpred

AWKWARD = ["=1+1", "007", "SEPT2", "1e5", "{=A1}", "http://a.example/", "<r><t>x</t></r>", "a\x07b", "é&中"]


def cells(name):
    return list(openpyxl.load_workbook(name).active.iter_rows())


def test_ids_and_labels_stay_text(tmp_path):
    sources = [*AWKWARD, "hub", "hub"]
    table = pa.table({"source": sources, "target": [2**60 + 1] * (len(sources) - 1) + [7], "name": sources})
    options = {"method": "l3", "source_label": "name"}
    dlinkpred.predict(table, tmp_path / "out.xlsx", **options)
    header, *rows = cells(tmp_path / "out.xlsx")
    expected = dlinkpred.predict(table, **options)
    assert [cell.value for cell in header] == expected.column_names and len(rows) == len(AWKWARD)
    for row, (source, target, score, rank, label) in zip(rows, zip(*expected.to_pydict().values())):
        assert [cell.data_type for cell in row] == ["s", "s", "n", "n", "s"]
        found = [unescape(cell.value) if cell.data_type == "s" else cell.value for cell in row]
        assert found == [source, str(target), pytest.approx(score), rank, label]


@pytest.mark.parametrize("command", ["concepts shop.csv --min-extent 2", "stats shop.csv"])
def test_other_tables_too(cli, command):
    assert cli(f"{command} -o out.xlsx").code == cli(f"{command} -o out.tsv").code == 0
    lines = Path("out.tsv").read_text().splitlines()
    assert [str(row[0].value) for row in cells("out.xlsx")] == [line.split("\t")[0] for line in lines]


@pytest.mark.parametrize("line", ["predict shop.csv", "suspects shop.csv", "predict shop.csv --top-pairs 4"])
def test_too_many_rows_are_refused_before_the_fit(cli, monkeypatch, line):
    monkeypatch.setattr("dlinkpred.io.workbooks.MOST_ROWS", 3)
    monkeypatch.setattr(dlinkpred.PA, "train", pytest.fail)
    outcome = cli(f"{line} --method pa -o out.xlsx")
    assert outcome.code == 2 and "a sheet holds 3 rows" in outcome.err and not Path("out.xlsx").exists()


def test_rows_that_nobody_could_count_beforehand_are_refused_too(cli, monkeypatch):
    monkeypatch.setattr("dlinkpred.io.workbooks.MOST_ROWS", 3)
    assert cli("concepts shop.csv --min-extent 1 -o out.xlsx").code == 2
    assert not Path("out.xlsx").exists()
