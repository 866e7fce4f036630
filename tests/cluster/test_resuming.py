"""Jobs that are killed or interrupted, and the workdir that they leave."""

import os
import signal
import threading
from contextlib import ExitStack

import pytest

import dlinkpred
from dlinkpred.engine.checkpoints import Stage
from dlinkpred.engine.execution import compute
from dlinkpred.engine.lazy import literal
from tests.cluster import jobs
from tests.cluster.jobs import CELLS, EPOCHS, MF, NMF, rows, run, written
from tests.cluster.processes import ending, started
from tests.servers import wait_until


@pytest.fixture
def workdir(tmp_path):
    return tmp_path / "work"


def kill_and_run_again(cluster, job, trap, is_ready=lambda: True):
    """Kills the client at the trap. Returns how often each task ran the second time."""
    job = [*job, "--scheduler", cluster.address]
    with cluster.trap(*trap, "wait") as waiting, started(*job) as client:
        waiting.wait()
        wait_until(is_ready, "checkpoints")
        client.kill()
        cluster.wait_until_empty()
    cluster.wait_until_idle()
    cluster.take_ran()
    run(*job)
    return cluster.take_counts()


@pytest.mark.parametrize(
    ("trap", "reads", "searches", "epochs"),
    [
        (("write_block", 1), True, True, EPOCHS),
        (("search_branches", 1), False, True, EPOCHS),
        (("train_cell", 4 * CELLS + 2), False, False, EPOCHS - 4),
        (("rank_rows", 1), False, False, 0),
    ],
    ids=["ingest", "search", "training", "ranking"],
)
def test_the_client_is_killed(cluster, network, undisturbed, workdir, trap, reads, searches, epochs):
    output = workdir.with_name("out.csv")
    ran = kill_and_run_again(cluster, ["predict", network, *MF, "-o", output, "--workdir", workdir], trap)
    assert output.read_bytes() == undisturbed
    assert (bool(ran["read_piece"]), bool(ran["search_branches"])) == (reads, searches)
    assert ran["train_cell"] == epochs * CELLS


def test_auto_keeps_its_ranker(cluster, network, workdir):
    output = workdir.with_name("out.csv")
    expected = written(output, "predict", network, "--threads", 1)
    output.unlink()
    job = ["predict", network, "-o", output, "--workdir", workdir]
    ran = kill_and_run_again(cluster, job, ("score_candidates", 1))
    assert output.read_bytes() == expected
    assert ran["load_checkpoint"] and not ran["learn_from_fold"] and not ran["learn"]


def test_finished_replicas_are_kept(cluster, network, workdir):
    job, output = ["predict", network, *NMF], workdir.with_name("out.csv")
    expected = written(output, *job, "--threads", 1)
    output.unlink()
    ran = kill_and_run_again(
        cluster,
        [*job, "-o", output, "--workdir", workdir],
        ("factorize_replica", 6),
        lambda: len(list(workdir.glob("replicas-*/*.npz"))) == 5,
    )
    assert output.read_bytes() == expected
    # The sixth had started, so it runs to its end and may be kept too.
    assert (ran["load_checkpoint"], ran["factorize_replica"]) in [(5, 1), (6, 0)]


@pytest.mark.parametrize(
    ("repeats", "trap"),
    [(4, ("evaluate_split", 4)), (2, ("train_cell", EPOCHS * CELLS + 1))],
    ids=["a split is a task", "splits take turns"],
)
def test_finished_splits_are_kept(cluster, network, workdir, repeats, trap):
    def scores():
        return [row | {"seconds": None} for row in rows(output)]

    output = workdir.with_name("out.parquet")
    run(*(job := ["evaluate", network, *MF, "--repeats", repeats, "-o", output]), "--threads", 1)
    expected = scores()
    output.unlink()
    ran = kill_and_run_again(
        cluster, [*job, "--workdir", workdir], trap, lambda: list(workdir.glob("splits-*/*.npz"))
    )
    assert scores() == expected
    assert 1 <= ran["evaluate_split"] + ran["train_cell"] / (EPOCHS * CELLS) < repeats


def test_a_fresh_worker_reads_checkpoints(empty_cluster, network, workdir):
    job = ["evaluate", network, "--method", "pa", "--repeats", 2, "--workdir", workdir]
    expected = written(workdir.with_name("a.csv"), *job, "--threads", 1)
    empty_cluster.add_workers()
    assert written(workdir.with_name("b.csv"), *job, "--scheduler", empty_cluster.address) == expected
    assert empty_cluster.take_counts()["verify_checkpoint"] == 2


@pytest.mark.parametrize(
    ("job", "change"),
    [
        (MF, ["--seed", 1]),
        (MF, ["--where", "source <> 's00003'"]),
        (MF, ["--source", 2, "--target", 1]),
        (MF, ["--set", "rho=0.6"]),
        (MF, ["--set", "min_extent=3"]),
        (MF, ["--set", "epochs=7"]),
        (MF, ["--set", "learning_rate=0.03"]),
        (MF, ["--set", "negative_ratio=2"]),
        (NMF, ["--seed", 1]),
        (NMF, ["--set", "eta=0.2"]),
        (NMF, ["--method", "nmf-d2"]),
    ],
    ids=lambda words: str(words[1]),
)
def test_checkpoints_of_other_parameters_are_not_reused(network, workdir, job, change):
    output, job = workdir.with_name("out.csv"), ["predict", network, *job]
    first = written(output, *job, "--workdir", workdir)
    assert (expected := written(output, *job, *change)) != first
    assert written(output, *job, *change, "--workdir", workdir) == expected


@pytest.mark.parametrize("command", [["predict", *MF], ["predict", *NMF], ["evaluate", "--method", "l3"]])
def test_checkpoints_of_an_edited_input_are_not_reused(tmp_path, workdir, command):
    def result(*options):
        run(*command, links, "-o", tmp_path / "out.parquet", *options)
        return [row | {"seconds": None} for row in rows(tmp_path / "out.parquet")]

    links = jobs.write_network(tmp_path / "links.csv")
    first, before = result("--workdir", workdir), links.stat()
    links.write_text(links.read_text().replace("s00003,", "s00004,"))
    os.utime(links, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert result("--workdir", workdir) == result() != first


@pytest.mark.parametrize(
    "pattern", ["epoch-*/1.npz", "holes-*/*.npz", "network-*/*/links/*", "network-*/manifest.json", "**/*.*"]
)
def test_a_truncated_checkpoint_is_made_again(network, undisturbed, workdir, notes, pattern):
    output, job = workdir.with_name("out.csv"), ["predict", network, *MF, "--workdir", workdir]
    written(output, *job)
    for file in workdir.glob(pattern):
        jobs.truncate(file)
    assert written(output, *job) == undisturbed
    assert "damaged" in notes.text
    notes.clear()
    assert written(output, *job) == undisturbed
    assert "damaged" not in notes.text
    assert f"resuming after epoch {EPOCHS}" in notes.text


def test_jobs_share_a_workdir(cluster, network, workdir):
    """Two are the same job, down to the output; the third has another seed."""
    job = ["predict", network, *MF, "--set", "epochs=25"]
    outputs = {seed: workdir.with_name(f"{seed}.csv") for seed in (0, 1)}
    expected = [written(workdir.with_name("alone.csv"), *job, "--seed", seed) for seed in outputs]
    job += ["--workdir", workdir, "--scheduler", cluster.address]
    with ExitStack() as stack:
        clients = [stack.enter_context(started(*job, "--seed", n, "-o", outputs[n])) for n in (0, 0, 1)]
        for code, said in map(ending, clients):
            assert code == 0, said
    assert [output.read_bytes() for output in outputs.values()] == expected
    assert written(outputs[0], *job) == expected[0]


def test_a_twin_that_is_ahead_leaves_the_epoch_that_this_job_resumed_from(workdir):
    with dlinkpred.execution(workdir=workdir):
        ours, twins, unread = (Stage(name, lambda: "same") for name in ("epoch-1", "epoch-1", "epoch-2"))
        for stage in (twins, unread):
            stage.save_all([literal(7), literal(8)])
        assert ours.is_complete(2)
        twins.discard()
        unread.discard()
        assert compute([ours.load(0), ours.load(1)]) == [7, 8]
    assert not list(workdir.glob("epoch-2-*"))


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    """A search through more than 2⁵⁰ concepts."""
    pairs = [(f"s{row}", f"t{column}") for row in range(56) for column in range(56) if row != column]
    links = jobs.write_pairs(tmp_path_factory.mktemp("endless") / "links.csv", pairs)
    return ["concepts", links, "--min-extent", 1]


SIGNALS = pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])


@SIGNALS
def test_a_signal_cancels_the_clusters_tasks(cluster, endless, tmp_path, sent, code):
    (tmp_path / "holes.csv").write_text("earlier")
    job = [*endless, "--holes", tmp_path / "holes.csv", "--scheduler", cluster.address]
    with cluster.trap("search_branches", 2, "wait") as trap, started(*job) as client:
        trap.wait()
        client.send_signal(sent)
        outcome = ending(client)
        assert (outcome[0], outcome[1].splitlines()[-1], "Traceback" in outcome[1]) == (
            code,
            "interrupted",
            False,
        )
        cluster.wait_until_empty()
    assert jobs.contents(tmp_path) == {"holes.csv": b"earlier"}


def test_an_interrupt_cancels_the_tasks_of_a_client_that_stays(cluster, network):
    def interrupt():
        trap.wait()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    # A client of its own: the kept traceback holds the network until Python's next full collection.
    with dlinkpred.execution(scheduler=cluster.address), cluster.trap("train_cell", 2, "wait") as trap:
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt) as kept:
            dlinkpred.MFRNS(factors=4).fit(network)
        wait_until(lambda: "train_cell" not in str(cluster.tasks()), "the training to be dropped")
    assert kept.traceback
    cluster.wait_until_empty()


@SIGNALS
def test_a_signal_stops_an_embedded_search(endless, sent, code):
    with started(*endless, "--count") as client:
        said = ""
        while " concepts: " not in said:  # a line of progress
            said += (more := client.stderr.read(1))
            assert more, said
        client.send_signal(sent)
        assert ending(client)[0] == code
