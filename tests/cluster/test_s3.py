"""Inputs, stores, models, checkpoints and outputs on a real S3 server."""

import pyarrow as pa
import pytest

from dlinkpred import storage
from dlinkpred.engine.execution import compute_one, execution
from dlinkpred.engine.lazy import task
from dlinkpred.errors import RunError
from tests.cluster import jobs
from tests.cluster.jobs import EPOCHS, MF, assert_refused, attempt, rows, run
from tests.cluster.processes import Cluster, finished
from tests.servers import free_port


@pytest.fixture
def bucket(s3, aws, network):
    bucket = s3.new_bucket()
    s3.files.put_file(str(network), f"{bucket}/links.csv")
    return bucket


@pytest.fixture(scope="module")
def workers(s3, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("s3-cluster"), s3.environment) as cluster:
        cluster.add_workers(2)
        yield cluster


@pytest.mark.parametrize("on_cluster", [False, True], ids=["embedded", "cluster"])
def test_everything_on_s3(s3, bucket, workers, in_pieces, undisturbed, notes, tmp_path, on_cluster):
    where = ["--workdir", f"{bucket}/work"] + ["--scheduler", workers.address] * on_cluster
    run("ingest", f"{bucket}/links.csv", "-o", f"{bucket}/store", *where)
    for output in "first.csv", "again.csv":
        job = ["predict", f"{bucket}/store", *MF, "--save-model", f"{bucket}/model"]
        run(*job, "-o", f"{bucket}/{output}", *where)
        assert s3.files.cat_file(f"{bucket}/{output}") == undisturbed
    assert f"resuming after epoch {EPOCHS}" in notes.text
    assert len(s3.files.ls(f"{bucket}/model")) == 2

    for selection in ["--top-k", 20], ["--top-pairs", 5]:  # the second has fewer parts
        for output in f"{bucket}/set/", f"{bucket}/one.parquet", tmp_path / "one.parquet":
            run("score", f"{bucket}/model", *selection, "-o", output, *where)
        for output in "set", "one.parquet":
            assert rows(f"{bucket[5:]}/{output}", filesystem=s3.files) == rows(tmp_path / "one.parquet")

    stored = s3.files.cat(s3.files.find(bucket))
    assert not [name for name in stored if "/." in name]
    ran = workers.take_counts()
    assert all(bool(ran[name]) == on_cluster for name in ("read_file", "write_block", "write_part"))
    told = notes.text + workers.log() + repr(stored) + repr(ran)
    assert s3.key not in told and s3.secret not in told


def test_a_signed_url_is_read_and_never_shown(s3, bucket, workers, undisturbed, tmp_path):
    signed = s3.files.sign(f"{bucket}/links.csv")
    assert s3.key in signed
    job = ["predict", signed, *MF, "--save-model", tmp_path / "model", "-o", tmp_path / "out.csv"]
    where = ["--scheduler", workers.address, "--workdir", tmp_path / "work"]
    code, said = finished(*job, *where, settings=s3.environment)
    assert code == 0, said
    assert (tmp_path / "out.csv").read_bytes() == undisturbed
    s3.files.rm(f"{bucket}/links.csv")
    assert_refused(outcome := attempt(*job, *where), 2, "links.csv")
    assert s3.key not in said + outcome[1] + workers.log() + repr(jobs.contents(tmp_path))


def test_a_worker_does_not_log_a_password_that_an_error_quotes(workers):
    with execution(scheduler=workers.address), pytest.raises(RunError, match=r"ftp://127\.0\.0\.1/file"):
        compute_one(task(float, "ftp://user:hunter2@127.0.0.1/file"))
    assert "ftp://127.0.0.1/file" in workers.log()
    assert "hunter2" not in workers.log()


def test_workers_with_wrong_credentials(s3, bucket, empty_cluster, undisturbed, tmp_path):
    empty_cluster.add_workers(1, s3.environment | {"AWS_SECRET_ACCESS_KEY": "not-the-secret"})
    run("predict", f"{bucket}/links.csv", *MF, "--save-model", f"{bucket}/model")
    job = ["score", f"{bucket}/model", "--scheduler", empty_cluster.address]
    assert_refused(attempt(*job, "-o", f"{bucket}/set/"), 2, "do not share", "credentials")
    run(*job, "-o", f"{bucket}/out.csv")
    assert s3.files.cat_file(f"{bucket}/out.csv") == undisturbed


@pytest.mark.parametrize("fault", ["wrong secret", "no server", "no bucket", "keys in the URL"])
def test_a_place_out_of_reach_is_one_clear_error(s3, aws, bucket, network, fault):
    if fault == "wrong secret":
        aws(AWS_SECRET_ACCESS_KEY="not-the-secret")
    elif fault == "no server":
        closed = f"http://127.0.0.1:{free_port()}"
        aws(AWS_ENDPOINT_URL=closed, AWS_ENDPOINT_URL_S3=closed, AWS_MAX_ATTEMPTS="1")
    else:
        bucket = f"{bucket}-gone" if fault == "no bucket" else f"s3://{s3.key}:the-secret/x@{bucket[5:]}"
    for job in [
        ["predict", f"{bucket}/links.csv", *MF],
        ["score", f"{bucket}/model"],
        ["predict", network, *MF, "-o", f"{bucket}/out.csv"],
        ["predict", network, *MF, "-o", f"{bucket}/set/"],
        ["predict", network, *MF, "--workdir", f"{bucket}/work"],
        ["ingest", network, "-o", f"{bucket}/store"],
    ]:
        assert_refused(outcome := attempt(*job), 2, "s3://")
        assert s3.key not in outcome[1] and "the-secret" not in outcome[1]


def test_a_failed_upload_leaves_the_earlier_object(s3, bucket):
    storage.write_bytes(url := f"{bucket}/out.csv", b"earlier")
    with pytest.raises(KeyboardInterrupt), storage.replacing(url) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert s3.files.cat_file(url) == b"earlier"
    assert not s3.files.list_multipart_uploads(bucket[5:])


def test_a_data_set_that_is_half_in_place_cannot_be_read(s3, bucket, network, in_pieces, monkeypatch):
    def move_all_but_one(url, destination, move=storage.move):
        if url.endswith("part-000002.parquet"):
            raise KeyboardInterrupt
        move(url, destination)

    job = ["predict", network, *MF, "-o", f"{bucket}/set/"]
    with monkeypatch.context() as patch:
        patch.setattr(storage, "move", move_all_but_one)
        assert attempt(*job)[0] == 130
    with pytest.raises(pa.ArrowInvalid, match="incomplete"):
        rows(f"{bucket[5:]}/set", filesystem=s3.files)
    run(*job)
    assert len(rows(f"{bucket[5:]}/set", filesystem=s3.files)) == 150 * 20
