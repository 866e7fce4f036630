"""Preloaded by the tests' workers: logs the tasks that run, and stops at the one that a test has named."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from dask.utils import key_split
from distributed import get_worker

from dlinkpred.engine import cluster


def _append(path, data, flags=0):
    """Returns the file's size after this very write, so that workers can count together."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND | flags), "ab", buffering=0) as file:
        file.write(data)
        return file.tell()


def _spring(folder, name):
    for trap in folder.glob(f"{name}.*.trap"):
        _, nth, action, *_ = trap.name.split(".")
        with suppress(FileNotFoundError):
            if _append(trap, b".") == int(nth):
                trap.with_suffix(".sprung").write_text(str(os.getpid()))
                if action == "die":
                    os.kill(os.getpid(), signal.SIGKILL)
                while trap.exists():
                    time.sleep(0.02)


def dask_setup(worker):
    folder, run_task = Path(os.environ["TRAPS"]), cluster.run_task

    def run_watched(*call):
        name = key_split(get_worker().get_current_task())
        _append(folder / "ran", f"{name} {os.getpid()}\n".encode(), os.O_CREAT)
        _spring(folder, name)
        _spring(folder, "any")
        return run_task(*call)

    cluster.run_task = run_watched
