"""Reaching a Dask scheduler, and checking that it and its workers can run the job."""

import asyncio
import logging
import pkgutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dask.config
import distributed
from dask.utils import parse_timedelta

from dlinkpred.errors import InputError, RunError
from dlinkpred.storage import shown
from dlinkpred.version import __version__

# Asked for through the standard library, which a process without dlinkpred can unpickle too.
_VERSION = "dlinkpred.version:__version__"
_TIMEOUTS = {"connect": "5s", "worker": "10s", "replacement": "5m"}


def _variable(timeout: str) -> str:
    return f"DASK_DLINKPRED__{timeout.upper()}_TIMEOUT"


def _seconds(timeout: str) -> float:
    setting = dask.config.get(f"dlinkpred.{timeout}-timeout", _TIMEOUTS[timeout])
    try:
        return float(parse_timedelta(setting))
    except KeyError, ValueError, IndexError:
        raise InputError(f"{_variable(timeout)} must be a time such as 30s, not {setting!r}") from None


class _Client(distributed.Client):
    """Leaves nothing for the garbage collector to close."""

    def start(self, **options: Any) -> None:
        try:
            super().start(**options)
        except BaseException:
            self.close()
            raise

    def close(self, *arguments: Any, **options: Any) -> None:
        try:
            super().close(*arguments, **options)
        finally:
            self._loop_runner.stop()  # Dask leaves the thread running if the client has closed itself

    def __del__(self) -> None:
        """Dask's closes the client, which takes a lock that the interrupted thread may be holding."""


@contextmanager
def connected(address: str | None) -> Iterator[distributed.Client]:
    """A client that the user's own Dask collections run on too, while the block lasts."""
    client, log = _connect(address), logging.getLogger("distributed.client")
    try:
        with client.as_current():
            yield client
    finally:
        # Closing a client that is trying to reconnect logs a traceback, which says nothing new.
        was_disabled, log.disabled = log.disabled, True
        try:
            client.close()
        finally:
            log.disabled = was_disabled


def _connect(address: str | None) -> distributed.Client:
    """A client for `address`, or for the scheduler in Dask's configuration, which also sets up TLS."""
    file = None if address else dask.config.get("scheduler-file", None)
    address = address or dask.config.get("scheduler-address", None)
    patience = _seconds("connect")
    try:
        if not address:
            _wait_for_file(str(file), patience)
        where = {"address": address} if address else {"scheduler_file": file}
        return _Client(**where, timeout=patience, set_as_default=False, name="dlinkpred")
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        reason = error.__cause__ or error
        raise RunError(shown(f"cannot reach the Dask scheduler at {address or file}: {reason}")) from None


def _wait_for_file(file: str, patience: float) -> None:
    """Dask's client would wait for ever."""
    deadline = time.monotonic() + patience
    while not Path(file).exists():
        if time.monotonic() > deadline:
            raise FileNotFoundError("there is no such scheduler file")
        time.sleep(0.1)


def wait_for_a_worker(client: distributed.Client, timeout: str) -> dict[str, int]:
    """The threads of each worker, once there is one."""
    if threads := dict(client.nthreads()):
        return threads
    patience = _seconds(timeout)
    deadline = time.monotonic() + patience
    # An adaptive cluster starts workers only while a task waits for one.
    demand = client.submit(int, key=f"wait_for_a_worker-{uuid.uuid4().hex}")
    try:
        while not (threads := dict(client.nthreads())):
            if time.monotonic() > deadline:
                raise RunError(
                    f"the scheduler has had no workers for {patience:g} s; start some, "
                    f"or wait longer with {_variable(timeout)}=10m"
                )
            time.sleep(0.1)
    finally:
        demand.release()
    return threads


def check_version(who: str, found: object, wanted: str = __version__) -> None:
    if isinstance(found, Exception):
        raise RunError(f"{who} cannot import dlinkpred ({found}); install version {wanted} there")
    if found != wanted:
        raise RunError(f"{who} has dlinkpred {found}, but the client has {wanted}; install the same on all")


def check_scheduler(client: distributed.Client) -> None:
    """The scheduler unpickles every graph, so it needs the package too."""
    try:
        found = client.run_on_scheduler(pkgutil.resolve_name, _VERSION)
    except (ImportError, AttributeError) as error:
        found = error
    check_version("the scheduler", found)


def check_workers(client: distributed.Client, workers: list[str]) -> None:
    for worker, found in _broadcast(client, pkgutil.resolve_name, _VERSION, workers=workers).items():
        check_version(f"worker {worker}", found)


def _broadcast(client: distributed.Client, *call: Any, workers: list[str] | None = None) -> dict[str, Any]:
    answers = client.run(*call, workers=workers, on_error="return")
    # A worker that has just died says nothing about the others.
    return {worker: answer for worker, answer in answers.items() if not isinstance(answer, OSError)}


async def _answer(function: Callable[..., Any], *arguments: Any) -> Any:
    """In a thread, since a slow file system would stop the worker's heartbeat."""
    try:
        return await asyncio.to_thread(function, *arguments)
    except Exception as error:  # raised, it would pass for a dead worker, and reach the log as it is
        return shown(repr(error))


def ask_workers(client: distributed.Client, function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
    """What the call gives on each worker, or the text of its error."""
    return _broadcast(client, _answer, function, *arguments)
