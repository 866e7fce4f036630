"""What publishing promises on every back end."""

import io

import fsspec
import pyarrow.parquet as pq
import pytest

import dlinkpred
from dlinkpred import storage

LINKS = b"user,item\nann,tea\nann,jam\nbob,tea\nbob,rice\ncat,jam\ncat,rice\ndan,rice\ndan,oil\n"
AWKWARD = ["run[1]", "run*"]
"""Names that, as globs, stand for run1."""


def contents(folder):
    """Every file below a folder, hidden ones too, as fsspec alone sees them."""
    filesystem, path = fsspec.url_to_fs(folder)
    filesystem.invalidate_cache()
    return {name.removeprefix(f"{path}/"): filesystem.cat_file(name) for name in filesystem.find(path)}


def test_a_file_is_replaced_only_when_its_writer_ends(folder):
    storage.write_bytes(url := f"{folder}/new/deep/out.csv", b"earlier")
    with storage.replacing(url) as file:
        file.write(b"later, ")
        file.flush()
        assert storage.read_bytes(url) == b"earlier"
        file.write(memoryview(b"and whole"))
    assert contents(folder) == {"new/deep/out.csv": b"later, and whole"}


@pytest.mark.parametrize("failure", [KeyboardInterrupt, dlinkpred.RunError, FileNotFoundError])
@pytest.mark.parametrize("name", ["out.csv", "other.csv"])
def test_a_failed_job_changes_nothing(folder, name, failure):
    storage.write_bytes(f"{folder}/out.csv", b"earlier")
    with pytest.raises(failure), storage.replacing(f"{folder}/{name}") as file:
        file.write(b"half")
        raise failure
    assert contents(folder) == {"out.csv": b"earlier"}


@pytest.mark.parametrize("name", AWKWARD)
def test_a_name_is_never_a_glob(folder, name):
    theirs = {"run1/a": b"theirs", "run1/deep/b": b"theirs"}
    for path, content in theirs.items():
        storage.write_bytes(f"{folder}/{path}", content)
        storage.write_bytes(f"{folder}/{path.replace('run1', name)}", b"ours")
    storage.move(f"{folder}/{name}/a", f"{folder}/{name}/c")
    assert contents(folder) == theirs | {f"{name}/c": b"ours", f"{name}/deep/b": b"ours"}
    storage.remove(f"{folder}/{name}/c")
    assert storage.entries(f"{folder}/{name}") == ["deep"]
    for _ in range(2):
        storage.remove(f"{folder}/{name}")
        assert contents(folder) == theirs
        assert storage.entries(folder) == ["run1"]


def test_a_glob_gives_urls_that_open(folder):
    storage.write_bytes(f"{folder}/a.csv", b"a")
    assert [storage.read_bytes(url) for url in storage.matches(f"{folder}/*.csv")[1:]] == [b"a"]


def test_a_worker_does_not_bring_back_a_removed_folder(folder):
    with pytest.raises(dlinkpred.RunError, match="does not see"):
        storage.write_bytes(f"{folder}/gone/part", b"late", within=f"{folder}/gone")
    assert contents(folder) == {}


@pytest.mark.parametrize("name", ["run", "run[1]"])
def test_every_kind_of_output_is_written_and_replaced(folder, name):
    storage.write_bytes(f"{folder}/run1/set/part-000000.parquet", b"theirs")
    storage.write_bytes(f"{folder}/links.csv", LINKS)
    out = f"{folder}/{name}"
    with dlinkpred.execution(threads=2, workdir=f"{out}/work"):
        for method in dlinkpred.method("pa"), dlinkpred.method("mf-rns", factors=4, epochs=2):
            model = method.fit(dlinkpred.read(f"{folder}/links.csv"))
            for output in "set/", "one.parquet", "one.csv":
                model.write(f"{out}/{output}")
            model.save(f"{out}/model")
        expected = model.top_k(20)
        assert dlinkpred.load(f"{out}/model").top_k(20) == expected
    found = contents(folder)
    for file in "set/part-000000.parquet", "one.parquet":
        assert pq.read_table(io.BytesIO(found[f"{name}/{file}"])) == expected
    assert found[f"{name}/one.csv"].count(b"\n") == 1 + 8
    assert found["run1/set/part-000000.parquet"] == b"theirs"
    assert len(storage.entries(f"{out}/model")) == 2
    assert not [path for path in found if "/." in path]
