"""Disks that the workers do not share, that fill up, or that hold damaged files."""

import json
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import dlinkpred
from dlinkpred import storage
from dlinkpred.engine import bundle
from dlinkpred.io import folders
from tests.cluster import jobs
from tests.cluster.jobs import MF, assert_refused, attempt, contents, run, written
from tests.cluster.processes import finished, private_disk


@pytest.fixture(scope="module")
def saved(network, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    run("ingest", shutil.copy(network, folder), "-o", folder / "store")
    run("predict", network, *MF, "--save-model", folder / "model", "-o", f"{folder}/set/", "--top-k", 1)
    run("score", folder / "model", "-o", folder / "out.csv")
    return folder


@pytest.fixture
def home(saved, tmp_path):
    """The input, its store and model, and earlier predictions."""
    return shutil.copytree(saved, tmp_path / "home")


def test_workers_that_share_no_folder_with_the_client(empty_cluster, in_pieces, home, undisturbed):
    on_cluster = ["--scheduler", empty_cluster.address]
    with private_disk(home, "1m") as disk:
        empty_cluster.add_workers(2, prefix=disk.prefix)
        (disk.from_outside / "links.csv").write_text("source,target\nanother,file\n")
        before = contents(home)
        for place in ("-o", f"{home}/set/"), ("--save-model", home / "new"), ("--workdir", home / "work"):
            outcome = attempt("predict", home / "links.csv", *MF, *place, *on_cluster)
            assert_refused(outcome, 2, "the workers do not share")
        assert_refused(
            attempt("ingest", home / "links.csv", "-o", home / "store", *on_cluster), 2, "not share"
        )
        assert (empty_cluster.take_ran(), contents(home)) == ([], before)

        for job in (
            ["predict", home / "links.csv", *MF],
            ["predict", home / "store", *MF],
            ["score", home / "model"],
        ):
            assert written(home / "new.csv", *job, *on_cluster) == undisturbed
        pairs = ["score", home / "model", "--pairs", home / "links.csv"]
        assert written(home / "new.csv", *pairs, *on_cluster) == written(home / "new.csv", *pairs)
        assert list(contents(disk.from_outside)) == ["links.csv"]


def test_a_late_worker_does_not_write_to_a_disk_of_its_own(empty_cluster, network, home):
    empty_cluster.add_workers()
    before = contents(home)
    job = ["predict", network, *MF, "-o", f"{home}/set/", "--scheduler", empty_cluster.address]
    with private_disk(home, "1m") as disk, ThreadPoolExecutor() as pool:
        with empty_cluster.trap("rank_rows", 1, "wait") as trap:
            outcome = pool.submit(attempt, *job)
            trap.wait()
            empty_cluster.kill_workers()
        empty_cluster.add_workers(prefix=disk.prefix)
        assert_refused(outcome.result(), 1, "every worker must share")
        assert not contents(disk.from_outside)
    assert contents(home) == before


def test_a_full_disk(empty_cluster, saved, network, tmp_path):
    place = tmp_path / "disk"
    with private_disk(place, "1m") as disk:
        shutil.copytree(saved, disk.from_outside, dirs_exist_ok=True)
        (disk.from_outside / "filler").write_bytes(bytes(shutil.disk_usage(disk.from_outside).free - 4096))
        empty_cluster.add_workers(prefix=disk.prefix)
        before, on_cluster = contents(disk.from_outside), ["--scheduler", empty_cluster.address]
        for job in [
            ["score", place / "model", "-o", place / "out.csv"],
            ["score", place / "model", "-o", place / "out.parquet"],
            ["score", place / "model", "-o", f"{place}/set/", *on_cluster],
            ["ingest", network, "--where", "source <> 's00003'", "-o", place / "store"],
            ["predict", network, *MF, "--save-model", place / "model", *on_cluster],
            ["predict", saved / "store", *MF, "--workdir", place / "work", *on_cluster],
        ]:
            assert_refused(finished(*job, prefix=disk.prefix), 1, str(place), "No space left")
            now = contents(disk.from_outside)
            assert {name: now[name] for name in now if not name.startswith("work/")} == before, job


@pytest.mark.parametrize("name", ["part", "scores/part"])
def test_a_task_that_outlives_its_job_does_not_bring_back_the_folder(tmp_path, monkeypatch, name):
    with storage.scratch_in(tmp_path) as folder:
        storage.write_bytes(f"{folder}/claim", b"")
        storage.write_bytes(f"{folder}/{name}", b"in time", folder)
    # The task saw the folder just before the client removed it.
    monkeypatch.setattr(storage.publishing, "exists", lambda _: True)
    with pytest.raises(storage.WriteError):
        storage.write_bytes(f"{folder}/{name}", b"too late", folder)
    assert not list(tmp_path.iterdir())


def test_a_clean_up_that_fails_does_not_hide_why_the_job_ended(tmp_path):
    with pytest.raises(KeyboardInterrupt), storage.scratch_in(tmp_path / ("too long" * 50)):
        raise KeyboardInterrupt


FILES = [
    "manifest.json",
    "*/sources.parquet",
    "*/links/00000.parquet",
    "*/scores/00001.npz",
    "*/scores/shared.npz",
]


@pytest.mark.parametrize("harm", [jobs.truncate, lambda file: file.unlink()], ids=["truncated", "missing"])
@pytest.mark.parametrize(
    "name", [f"model/{name}" for name in FILES] + [f"store/{name}" for name in FILES[1:3]]
)
def test_a_damaged_file_is_named(cluster, home, undisturbed, name, harm):
    (file,) = home.glob(name)
    harm(file)
    job = ["score", home / "model"] if name.startswith("model") else ["predict", home / "store", *MF]
    for where in ["--threads", 2], ["--scheduler", cluster.address]:
        assert_refused(attempt(*job, "-o", home / "out.csv", *where), 2, file.name)
    assert (home / "out.csv").read_bytes() == undisturbed


@pytest.mark.parametrize("bounds", [[0, 149], [0, 200], [], None, [0, "x"]], ids=str)
def test_a_manifest_with_wrong_blocks(home, bounds):
    file = home / "store" / "manifest.json"
    manifest = json.loads(file.read_text())
    manifest["network"]["block_bounds"] = bounds
    file.write_text(json.dumps(manifest))
    with pytest.raises(dlinkpred.InputError, match="damaged"):
        dlinkpred.read(file.parent)


def test_no_altered_byte_changes_saved_arrays_unnoticed(tmp_path):
    bundle.save(str(tmp_path / "a.npz"), [np.arange(5.0), "text"])
    content, noticed = (tmp_path / "a.npz").read_bytes(), 0
    for at in range(len(content)):
        for altered in content[:at], content[:at] + bytes([content[at] ^ 0x41]) + content[at + 1 :]:
            try:
                numbers, text = bundle.load(altered)
            except bundle.Damaged:
                noticed += 1
            else:
                assert (numbers.tolist(), text) == ([0, 1, 2, 3, 4], "text")
    assert noticed > len(content)


def test_a_failing_twin_leaves_the_files_of_the_other(tmp_path):
    with folders.publishing(tmp_path, "test", "0" * 16) as (data, _):
        storage.write_bytes(f"{data}/file", b"ours")
        with pytest.raises(KeyboardInterrupt), folders.publishing(tmp_path, "test", "0" * 16):
            raise KeyboardInterrupt
    assert contents(tmp_path / folders.read_manifest(tmp_path, "test")["data"]) == {"file": b"ours"}


def test_a_replaced_data_set_stays_private_and_a_replaced_model_leaves_nothing_behind(home, network):
    (home / "set").chmod(0o700)
    count = len(contents(home))
    run("predict", network, *MF, "--seed", 1, "--save-model", home / "model", "-o", f"{home}/set/")
    assert stat.S_IMODE((home / "set").stat().st_mode) == 0o700
    assert len(contents(home)) == count
    assert dlinkpred.load(home / "model").seed == 1
