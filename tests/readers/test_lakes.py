import decimal
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dlinkpred
from tests.readers.reading import links_of


def write_lake(folder, ending=".parquet"):
    for year, user in (2020, "ann"), (2021, "bo"):
        (part := folder / f"year={year}" / "land=New%20Zealand").mkdir(parents=True)
        pq.write_table(pa.table({"user": [user], "item": ["tea"]}), part / f"part-0{ending}")
        (part / f".part-0{ending}.crc").write_bytes(b"crc")
        (part / "_SUCCESS").write_text("{}")
    return folder


@pytest.mark.parametrize("ending", [".parquet", ""])
@pytest.mark.parametrize("pattern", ["", "*/*/*", "**"])
def test_folders_become_columns_and_markers_are_passed_over(tmp_path, ending, pattern):
    lake = write_lake(tmp_path, ending) / pattern
    assert links_of(dlinkpred.read(lake)) == {("ann", "tea"), ("bo", "tea")}
    assert links_of(dlinkpred.read(lake, where="year > 2020 AND land = 'New Zealand'")) == {("bo", "tea")}
    assert links_of(dlinkpred.read(lake, time="year").before(2021)) == {("ann", "tea")}
    assert dlinkpred.read(lake, type="year", predict=2020).side[0].name == "2021"


def test_a_partition_that_a_condition_rules_out_is_not_opened(tmp_path):
    next(write_lake(tmp_path).glob("year=2020/*/part*")).write_text("broken")
    assert dlinkpred.read(tmp_path, where="year = 2021 AND user != 'x'").n_links == 1


@pytest.mark.parametrize("value", [uuid.UUID(int=7), decimal.Decimal("12345678901234567890123")])
def test_ids_of_databases_keep_their_type(tmp_path, value):
    pq.write_table(pa.table({"user": [value], "item": ["tea"]}), tmp_path / "a.parquet")
    dlinkpred.ingest(tmp_path / "a.parquet", tmp_path / "store")
    assert links_of(dlinkpred.read(tmp_path / "store")) == {(value, "tea")}


@pytest.mark.parametrize(
    "log", ["_delta_log/0.json", ".hoodie/hoodie.properties", "metadata/v1.metadata.json"]
)
@pytest.mark.parametrize("pattern", ["", "*/*/*.parquet", "year=2020"])
def test_tables_that_keep_deleted_rows_are_refused(tmp_path, log, pattern):
    (write_lake(tmp_path) / log).parent.mkdir()
    (tmp_path / log).write_text("{}")
    with pytest.raises(dlinkpred.InputError, match="deleted rows"):
        dlinkpred.read(tmp_path / pattern)
