"""Schedulers, workers, clients and private disks, as real processes on loopback."""

import os
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

import distributed
import pytest

from tests.servers import DEADLINE, free_port, is_listening, program, running, wait_until

CHECKOUT = Path(__file__).parents[2]
TRAPS = Path(__file__).with_name("traps.py")
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
DASK = [sys.executable, "-m", "dask"]


def environment(more=None):
    """Without the machine's own Dask and AWS settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("DASK_", "AWS_"))}
    return kept | {"AWS_EC2_METADATA_DISABLED": "true"} | (more or {})


class Trap:
    """Makes the worker that starts the `nth` task of a name, or of "any", `die` or `wait` for the lifting."""

    def __init__(self, folder, name, nth, action):
        # A name of its own, or a worker could take the next test's trap for the one that it waits in.
        self.file = folder / f"{name}.{nth}.{action}.{os.urandom(4).hex()}.trap"
        self.file.touch()

    def has_sprung(self):
        return self.file.with_suffix(".sprung").exists()

    def caught(self):
        """The worker's process id."""
        return int(wait_until(self.file.with_suffix(".sprung").read_text, "the process id"))

    def wait(self):
        wait_until(self.has_sprung, self.file.name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.unlink()
        self.file.with_suffix(".sprung").unlink(missing_ok=True)


class Cluster(ExitStack):
    """A scheduler, and the workers that a test adds."""

    def __init__(self, folder, settings=None, security=None):
        super().__init__()
        self.folder, self.settings, self.security = folder, settings or {}, security
        self.workers = {}

    def __enter__(self):
        port, protocol = free_port(), "tls" if self.security else "tcp"
        self.address = f"{protocol}://127.0.0.1:{port}"
        command = [*DASK, "scheduler", "--port", port, "--protocol", protocol, *_LOOPBACK]
        with ExitStack() as starting:
            starting.push(super().__exit__)
            self.scheduler = self._start([*command, "--scheduler-file", self.folder / "scheduler.json"])
            wait_until(lambda: is_listening(port), "the scheduler")
            self.client = distributed.Client(
                self.address, set_as_default=False, security=self.security, timeout=DEADLINE
            )
            self.callback(self.client.close)
            starting.pop_all()
        return self

    def _start(self, command, settings=None):
        variables = environment({"TRAPS": str(self.folder)} | self.settings | (settings or {}))
        return self.enter_context(running(command, self.folder / "log", env=variables, cwd=self.folder))

    def _joined(self):
        return {worker["name"] for worker in self.client.scheduler_info(n_workers=-1)["workers"].values()}

    def _settle(self):
        def is_settled():
            self.workers = {name: worker for name, worker in self.workers.items() if worker.poll() is None}
            return self._joined() == self.workers.keys()

        wait_until(is_settled, "workers to join or leave")

    def add_workers(self, count=1, settings=None, prefix=(), traps=True, memory="2GB"):
        options = ["--nthreads", 1, "--no-nanny", "--memory-limit", memory, "--local-directory", self.folder]
        options += ["--preload", TRAPS] * traps
        names = [f"worker-{os.urandom(4).hex()}" for _ in range(count)]
        for name in names:
            command = [*prefix, *DASK, "worker", self.address, "--name", name, *options, *_LOOPBACK]
            self.workers[name] = self._start(command, settings)
        self._settle()
        assert self.workers.keys() >= set(names), self.log()
        return [self.workers[name] for name in names]

    def fill_up(self, count):
        self._settle()
        self.add_workers(count - len(self.workers))

    def kill_workers(self):
        for worker in self.workers.values():
            worker.kill()
            worker.wait()
        self._settle()

    def trap(self, name, nth, action):
        return Trap(self.folder, name, nth, action)

    def take_ran(self):
        """The (name, process id) of the tasks that started since the last call."""
        file = self.folder / "ran"
        lines = file.read_text().splitlines() if file.exists() else []
        file.unlink(missing_ok=True)
        return [(name, int(process)) for name, process in map(str.split, lines)]

    def take_counts(self):
        return Counter(name for name, _ in self.take_ran())

    def tasks(self):
        return self.client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))

    def wait_until_empty(self):
        wait_until(lambda: not self.tasks(), "the scheduler to forget every task")

    def wait_until_idle(self):
        def is_idle():
            return not any(self.client.run(lambda dask_worker: len(dask_worker.state.tasks)).values())

        wait_until(is_idle, "the workers to end their tasks")

    def log(self):
        return (self.folder / "log").read_text()


@contextmanager
def started(*arguments, settings=None, prefix=()):
    """The command line as a process of its own."""
    command = list(map(str, [*prefix, sys.executable, "-m", "dlinkpred", *arguments]))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment(settings), **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def ending(process):
    """The exit code, and what was said on stderr."""
    said = process.communicate(timeout=3 * DEADLINE)[1]
    return process.returncode, said


def finished(*arguments, **options):
    with started(*arguments, **options) as process:
        return ending(process)


class PrivateDisk:
    """A small disk at `folder`, which only the commands that start with `prefix` see."""

    def __init__(self, holder, folder):
        self.prefix = [program("nsenter"), f"--target={holder.pid}", "-U", "-m", "--preserve-credentials"]
        self.from_outside = Path(f"/proc/{holder.pid}/root{folder}")


@contextmanager
def private_disk(folder, size):
    folder.mkdir(exist_ok=True)
    script = f'mount -t tmpfs -o size={size} tmpfs "$0" && echo mounted && exec cat'
    command = [program("unshare"), "-Urm", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this machine permits no mount namespace")
        yield PrivateDisk(holder, folder)
