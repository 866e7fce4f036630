"""Clocks, and the processes that are timed."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

import psutil
lazy import distributed

import dlinkpred

_PATIENCE = 3.0


def seconds(work, threads=1, warm=True):
    """The best of up to five runs, or one of over three seconds. `warm` adds a first, untimed run."""
    times = []
    with dlinkpred.execution(threads=threads, progress=False):
        if warm:
            work()
        while len(times) < 5 and sum(times) < _PATIENCE:
            started = time.perf_counter()
            work()
            times.append(time.perf_counter() - started)
    return min(times)


def peer_seconds(work):
    return seconds(work, warm=False)


def timed(work, threads=1):
    """The result of `work`, and its time. A first run that is long stands, since compiling is then small."""
    with dlinkpred.execution(threads=threads, progress=False):
        result, elapsed = with_seconds(work)
    return result, elapsed if elapsed > _PATIENCE else min(elapsed, seconds(work, threads, warm=False))


def with_seconds(work, *arguments):
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def with_cpu_seconds(work, *arguments, **options):
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def peak_megabytes(pid):
    with contextlib.suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10
    return 0


class Usage(NamedTuple):
    seconds: float
    megabytes: int
    output: str
    cpu_seconds: float


def python(*arguments):
    """Run a Python process to its end."""
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=output)
        # Seldom, since the looks take a core's time from the job.
        with ThreadPoolExecutor(1) as waiter:
            ended = waiter.submit(os.wait4, process.pid, 0)
            while not wait([ended], 0.03).done:
                peak = max(peak, peak_megabytes(process.pid))
        elapsed = time.perf_counter() - started
        _, status, used = ended.result()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode:
            raise RuntimeError(output.read())
        return Usage(elapsed, peak, output.read(), used.ru_utime + used.ru_stime)


def command(*arguments):
    return python("-m", "dlinkpred", *arguments)


def best_of(count, run, *arguments):
    return min(run(*arguments) for _ in range(count))


@contextlib.contextmanager
def small_cluster():
    """A scheduler and two worker processes of one thread and 3 GB, on loopback.

    Yields its address, and a function that gives the workers' peak memory and fails if one was restarted.
    """
    options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "3GB", "dashboard_address": None}
    environment = dict(os.environ)
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        # Dask leaves its workers' settings in this process, where they would slow the embedded runs.
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        pids = [worker.pid for worker in cluster.workers.values()]

        def workers_peak():
            assert all(map(psutil.pid_exists, pids)), "a worker was killed"
            return max(map(peak_megabytes, pids))

        yield cluster.scheduler_address, workers_peak
