"""Workers that die, join late, are missing or are unfit; schedulers that are out of reach."""

import gc
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import dask.config
import distributed
import pytest

from dlinkpred import __version__
from tests.cluster import jobs
from tests.cluster.jobs import MF, NMF, assert_refused, attempt
from tests.cluster.processes import Cluster, ending, finished, started
from tests.servers import free_port, program

STAGES = {
    "ingest": ("number_links", 2),
    "search": ("search_branches", 3),
    "training": ("train_cell", 15),
    "ranking": ("rank_rows", 4),
}


@pytest.fixture
def job(network, tmp_path):
    return ["predict", network, *MF, "-o", tmp_path / "out.csv"]


@pytest.mark.parametrize("stage", STAGES)
def test_a_worker_is_killed(cluster, in_pieces, job, undisturbed, stage):
    with cluster.trap(*STAGES[stage], "die") as trap:
        jobs.run(*job, "--scheduler", cluster.address)
        assert trap.has_sprung()
    assert job[-1].read_bytes() == undisturbed


@pytest.mark.parametrize("name", ["learn_from_fold", "score_candidates"])
def test_a_worker_is_killed_during_auto(cluster, network, tmp_path, name):
    expected = jobs.written(tmp_path / "one.csv", "predict", network, "--threads", 1)
    with cluster.trap(name, 1, "die") as trap:
        assert (
            jobs.written(tmp_path / "two.csv", "predict", network, "--scheduler", cluster.address) == expected
        )
        assert trap.has_sprung()


def test_a_worker_is_killed_while_it_writes(cluster, in_pieces, network, tmp_path):
    jobs.run("predict", network, *NMF, "-o", tmp_path / "one.parquet", "--threads", 1)
    with cluster.trap("write_part", 3, "die") as trap:
        jobs.run("predict", network, *NMF, "-o", f"{tmp_path}/set/", "--scheduler", cluster.address)
        assert trap.has_sprung()
    assert jobs.rows(tmp_path / "set") == jobs.rows(tmp_path / "one.parquet")


def test_workers_join_midway_and_replace_all_that_die(empty_cluster, in_pieces, job, undisturbed, tmp_path):
    cluster, workdir = empty_cluster, tmp_path / "work"
    (first,) = cluster.add_workers()
    with ThreadPoolExecutor() as pool, cluster.trap("train_cell", 19, "wait") as later:
        with cluster.trap("train_cell", 5, "wait") as trap:
            outcome = pool.submit(attempt, *job, "--scheduler", cluster.address, "--workdir", workdir)
            trap.wait()
            (second,) = cluster.add_workers()
            first.kill()
        later.wait()
        cluster.kill_workers()
        (third,) = cluster.add_workers()
        assert outcome.result()[0] == 0, outcome.result()[1]
    assert job[-1].read_bytes() == undisturbed
    assert {process for _, process in cluster.take_ran()} == {first.pid, second.pid, third.pid}
    assert len(list(workdir.glob("epoch-*"))) == 1, "training again brought back discarded epochs"


def test_the_last_worker_dies_and_none_comes(empty_cluster, job):
    empty_cluster.add_workers()
    job[-1].write_text("earlier")
    with empty_cluster.trap("train_cell", 2, "die"), dask.config.set({"dlinkpred.replacement-timeout": "1s"}):
        assert_refused(attempt(*job, "--scheduler", empty_cluster.address), 1, "no workers for 1 s")
    assert jobs.contents(job[-1].parent) == {"out.csv": b"earlier"}


def test_a_task_kills_its_workers_and_then_the_scheduler_dies(job, tmp_path_factory):
    impatient = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    with Cluster(tmp_path_factory.mktemp("doomed"), impatient) as cluster:
        cluster.add_workers(2)
        with cluster.trap("read_piece", 1, "die"):
            assert_refused(attempt(*job, "--scheduler", cluster.address), 1, "read_piece", "memory")
        cluster.client.close()
        with (
            cluster.trap("read_piece", 1, "wait") as trap,
            started(*job, "--scheduler", cluster.address) as run,
        ):
            trap.wait()
            cluster.scheduler.kill()
            assert_refused(ending(run), 1, "connection to the Dask scheduler was lost")
    assert not job[-1].exists()


def test_no_workers(empty_cluster, job):
    with dask.config.set({"dlinkpred.worker-timeout": "300ms"}):
        outcome = attempt(*job, "--scheduler", empty_cluster.address)
    assert_refused(outcome, 1, "no workers", "DASK_DLINKPRED__WORKER_TIMEOUT")


def test_an_unreachable_scheduler(job):
    address = f"127.0.0.1:{free_port()}"
    settings = {"DASK_DLINKPRED__CONNECT_TIMEOUT": "1s"}
    outcome = finished(*job, "--scheduler", f"tcp://{address}", settings=settings)
    assert_refused(outcome, 1, "cannot reach the Dask scheduler", address)
    assert len(outcome[1].splitlines()) == 1


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:port", "pigeon://127.0.0.1:1"])
def test_a_malformed_address(job, address):
    assert_refused(attempt(*job, "--scheduler", address), 1, "cannot reach the Dask scheduler", address)


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:port", "pigeon://127.0.0.1:1", "tcp://127.0.0.1:{}"])
def test_a_failed_connection_leaves_nothing_for_the_collector(job, address, monkeypatch):
    """The collector can strike while the next client holds the lock that closing this one takes."""
    threads, stopped = set(threading.enumerate()), []
    gc.collect()
    gc.disable()
    try:
        with dask.config.set({"dlinkpred.connect-timeout": "100ms"}):
            assert attempt(*job, "--scheduler", address.format(free_port()))[0] == 1
        assert "IO loop" not in {thread.name for thread in set(threading.enumerate()) - threads}
        monkeypatch.setattr(distributed.utils.LoopRunner, "stop", stopped.append)
        gc.collect()
    finally:
        gc.enable()
    assert not stopped


def test_a_missing_scheduler_file(job, tmp_path):
    with dask.config.set(
        {"scheduler-file": str(tmp_path / "gone.json"), "dlinkpred.connect-timeout": "100ms"}
    ):
        assert_refused(attempt(*job), 1, "gone.json", "no such scheduler file")


@pytest.fixture(params=["missing", "older"])
def unfit(request, tmp_path_factory):
    """Settings that hide the package behind a stand-in, and the words that should come of it."""
    package = tmp_path_factory.mktemp("stand-in") / "dlinkpred"
    package.mkdir()
    is_missing = request.param == "missing"
    (package / "__init__.py").write_text("raise ModuleNotFoundError('no dlinkpred')" * is_missing)
    (package / "version.py").write_text("__version__ = '0.0.0'")
    words = "cannot import dlinkpred" if is_missing else "has dlinkpred 0.0.0"
    return {"PYTHONPATH": str(package.parent)}, (words, __version__)


def test_an_unfit_worker(empty_cluster, job, unfit):
    empty_cluster.add_workers(1, unfit[0], traps=False)
    assert_refused(attempt(*job, "--scheduler", empty_cluster.address), 1, "worker tcp://", *unfit[1])


def test_an_unfit_scheduler(job, unfit, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("unfit"), unfit[0]) as cluster:
        assert_refused(attempt(*job, "--scheduler", cluster.address), 1, "the scheduler", *unfit[1])


@pytest.mark.parametrize("unfit", ["missing"], indirect=True)
def test_an_unfit_worker_that_joins_midway(empty_cluster, job, unfit):
    empty_cluster.add_workers()
    with ThreadPoolExecutor() as pool, empty_cluster.trap("read_piece", 1, "wait") as trap:
        outcome = pool.submit(attempt, *job, "--scheduler", empty_cluster.address)
        trap.wait()
        empty_cluster.add_workers(1, unfit[0], traps=False)
        assert_refused(outcome.result(120), 1, *unfit[1])


def test_what_one_worker_cannot_hold_is_refused_before_training(cluster, tmp_path):
    wide = jobs.write_pairs(tmp_path / "wide.csv", [("s", f"t{number}") for number in range(40_000)])
    options = ["--method", "mf-rns", "--set", "factors=4096", "--scheduler", cluster.address]
    assert_refused(attempt("predict", wide, *options), 2, "the targets' factors", "on one worker")
    assert not cluster.take_counts()["train_cell"]


def test_tls_through_dasks_configuration(network, undisturbed, tmp_path):
    key, certificate = str(tmp_path / "key.pem"), str(tmp_path / "certificate.pem")
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1", "-subj", "/CN=test"]
    subprocess.run([program("openssl"), *request, "-keyout", key, "-out", certificate], check=True)
    settings = {"REQUIRE_ENCRYPTION": "True", "TLS__CA_FILE": certificate}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        settings |= {f"TLS__{role}__KEY": key, f"TLS__{role}__CERT": certificate}
    settings = {f"DASK_DISTRIBUTED__COMM__{name}": value for name, value in settings.items()}
    security = distributed.Security(tls_ca_file=certificate, tls_client_cert=certificate, tls_client_key=key)
    with Cluster(tmp_path, settings, security) as cluster:
        cluster.add_workers()
        job = ["predict", network, *MF, "-o", tmp_path / "out.csv", "--scheduler", cluster.address]
        assert_refused(attempt(*job), 1, "cannot reach the Dask scheduler at tls://", "TLS")
        code, said = finished(*job, settings=settings)
    assert code == 0, said
    assert (tmp_path / "out.csv").read_bytes() == undisturbed
