"""`auto` on hosts that share only a network and an S3 server, while a worker's cable is pulled."""

import subprocess
import sys
from contextlib import ExitStack

from dlinkpred.engine import local
from tests.cluster import jobs
from tests.cluster.hosts import hosts
from tests.cluster.processes import CHECKOUT, DASK, TRAPS, Trap, ending, environment, started
from tests.servers import DEADLINE, S3, minio, running, wait_until

# Dask takes 30 s for each by default.
IMPATIENT = {f"DASK_DISTRIBUTED__COMM__TIMEOUTS__{name}": "12s" for name in ("TCP", "CONNECT")}
PREPARE = """
import sys, distributed, s3fs
from tests.servers import wait_until, S3, answers
scheduler, endpoint, file = sys.argv[1:]
with distributed.Client(scheduler, timeout=120) as client:
    client.wait_for_workers(2)
bucket = wait_until(lambda: answers(S3(endpoint)), "minio")
s3fs.S3FileSystem().put_file(file, f"{bucket}/links.csv")
print(bucket)
"""
DOWNLOAD = "import sys, s3fs; s3fs.S3FileSystem().get(sys.argv[1], sys.argv[2], recursive=True)"


def count_tasks(monkeypatch, *arguments):
    """Runs a command line embedded."""
    calls, run_task = [], local.run_task

    def counted(function, *arguments):
        calls.append(function)
        return run_task(function, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(local, "run_task", counted)
        jobs.run(*arguments)
    return len(calls)


def test_auto_gives_the_embedded_output_when_a_worker_is_cut_off(network, tmp_path, monkeypatch):
    job = ["predict", "--method", "auto"]
    tasks = count_tasks(monkeypatch, *job, network, "-o", f"{tmp_path}/embedded/", "--threads", 1)
    with ExitStack() as stack:
        names = "store", "client", "scheduler", "first", "second"
        store, client, head, *nodes = stack.enter_context(hosts(tmp_path / "disk", *names))
        server, scheduler = S3(f"http://{store.address}:9000"), f"tcp://{head.address}:8786"
        settings = server.environment | IMPATIENT | {"TRAPS": str(tmp_path), "PYTHONPATH": str(CHECKOUT)}

        def start(host, *words):
            command = [*host.prefix, *DASK, *words, "--host", host.address, "--no-dashboard"]
            return stack.enter_context(running(command, tmp_path / "log", env=environment(settings)))

        def on_client(script, *words):
            command = [*client.prefix, sys.executable, "-c", script, *words]
            return subprocess.check_output(
                command, env=environment(settings), text=True, timeout=2 * DEADLINE
            )

        stack.enter_context(minio(server, store.disk, tmp_path / "minio.log", store.prefix))
        start(head, "scheduler")
        options = "--nthreads", 1, "--no-nanny", "--memory-limit", "2GB", "--preload", TRAPS
        workers = {start(node, "worker", scheduler, *options).pid: node for node in nodes}
        bucket = on_client(PREPARE, scheduler, server.endpoint, network).strip()

        job += [f"{bucket}/links.csv", "-o", f"{bucket}/out/", "--scheduler", scheduler]
        with Trap(tmp_path, "any", tasks // 2, "wait") as trap:
            run = stack.enter_context(started(*job, settings=settings, prefix=client.prefix))
            wait_until(lambda: trap.has_sprung() or run.poll() is not None, "half of the job", 3 * DEADLINE)
            assert run.poll() is None, ending(run)
            lost = workers.pop(trap.caught())
            lost.cut_off()
        code, said = ending(run)
        assert code == 0, said
        on_client(DOWNLOAD, f"{bucket}/out/", f"{tmp_path}/cluster/")

    removals = [line for line in (tmp_path / "log").read_text().splitlines() if "Remove worker" in line]
    assert lost.address in removals[0]
    assert jobs.rows(tmp_path / "cluster") == jobs.rows(tmp_path / "embedded") != []
