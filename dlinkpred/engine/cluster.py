"""The engine that runs graphs on a Dask scheduler."""

import asyncio
import concurrent.futures
import functools
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dask.config
import distributed
from dask.task_spec import TaskRef
from dask.utils import key_split

from dlinkpred.engine import connection
from dlinkpred.engine.fill_values import keep_fill_values
from dlinkpred.engine.lazy import Lazy, build_graph
from dlinkpred.engine.local import Advance, Inline, held_value, run_task
from dlinkpred.engine.memory import memory_limit
from dlinkpred.errors import InputError, RunError
from dlinkpred.storage import shown
from dlinkpred.version import __version__

_SECONDS_BETWEEN_CHECKS = 1.0
# Data goes into graphs on purpose: what is scattered dies with its worker.
_NO_SIZE_WARNING = {"distributed.admin.large-graph-warning-threshold": "1 PB"}


def _run_on_worker(version: str, function: Callable[..., Any], *arguments: Any) -> Any:
    connection.check_version("a worker that joined", __version__, version)
    try:
        return run_task(function, *arguments)
    except Exception as error:
        # The worker logs the error, which may quote a URL with its password.
        if shown(repr(error)) == repr(error) and shown(error) == str(error):
            raise
        raise (InputError if isinstance(error, InputError) else RunError)(shown(error)) from None


def _key(graph: str, lazy: Lazy[Any]) -> tuple[str, str]:
    """A task's group, and its name within the group.

    Dask deals a large group with few inputs out to all workers, where it would else run beside those inputs;
    so each graph has its own groups. Picks should run beside their input, so they share one with many inputs.
    """
    name = lazy.name.replace("-", "_")  # the dashboard drops a word after a dash if it looks like a hash
    return name if name == "pick" else f"{name}-{graph}", lazy.key[-16:] + graph[:16]


class Cluster(Inline):
    def __init__(self, client: distributed.Client) -> None:
        self.client = client
        self._checked_workers: set[str] = set()
        with self._explaining():
            connection.check_scheduler(client)
            self._check_workers("worker")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Turns the ways in which a cluster breaks into messages."""
        try:
            if self.client.status != "running":
                raise distributed.comm.CommClosedError
            yield
        except distributed.KilledWorker as error:
            raise RunError(
                f"the workers that ran {key_split(error.task)} died one after another; "
                "they may be short of memory, so see their logs"
            ) from None
        except InputError, RunError:
            raise
        except Exception as error:
            if self.client.status != "running" or isinstance(error, distributed.comm.CommClosedError):
                raise RunError("the connection to the Dask scheduler was lost") from None
            if isinstance(error, concurrent.futures.CancelledError):
                raise RunError(f"the scheduler dropped the job: {error}") from None
            raise

    def _check_workers(self, timeout: str = "replacement") -> dict[str, int]:
        """Waits for a worker, checks those that are new, and returns the threads of each."""
        threads = connection.wait_for_a_worker(self.client, timeout)
        if new := threads.keys() - self._checked_workers:
            connection.check_workers(self.client, sorted(new))
        self._checked_workers, self._checked_at = set(threads), time.monotonic()
        return threads

    def _watch_workers(self) -> None:
        if time.monotonic() - self._checked_at > _SECONDS_BETWEEN_CHECKS:
            self._check_workers()

    def _reference(self, lazy: Lazy[Any]) -> TaskRef | None:
        if lazy.future is not None and lazy.future.client is not self.client:
            lazy.settle(held_value(lazy))
        return None if lazy.future is None else TaskRef(lazy.future.key)

    def persist(self, outputs: Sequence[Lazy[Any]], advance: Advance) -> None:
        key_of = functools.partial(_key, uuid.uuid4().hex)
        wanted = {key_of(lazy): lazy for lazy in outputs if self._reference(lazy) is None}
        advance(len(outputs) - len(wanted))
        if not wanted:
            return
        runner = functools.partial(_run_on_worker, __version__)
        graph = build_graph(wanted.values(), runner, self._reference, key_of)
        with self._explaining():
            with dask.config.set(_NO_SIZE_WARNING):
                futures = self.client.get(graph, list(wanted), sync=False)
            try:
                self._wait(futures, advance)
            except BaseException:
                # The scheduler drops every task that nobody wants. A kept traceback must not hold them.
                for future in futures:
                    future.release()
                raise
        for lazy, future in zip(wanted.values(), futures):
            lazy.settle(future=future)

    def _wait(self, futures: list[distributed.Future], advance: Advance) -> None:
        """Polls, since `distributed.wait` needs a default client and sits through errors."""
        started, done = time.monotonic(), 0
        while True:
            statuses = Counter(future.status for future in futures)
            if statuses["error"] or statuses["cancelled"]:
                self._gather([future for future in futures if future.status in ("error", "cancelled")][:1])
            advance(max(0, statuses["finished"] - done))
            done = max(done, statuses["finished"])
            if statuses["finished"] == len(futures):
                return
            self._watch_workers()
            time.sleep(min(0.05, 0.001 + (time.monotonic() - started) / 100))

    def _gather(self, futures: list[distributed.Future]) -> list[Any]:
        """A result that is lost meanwhile is made again, which takes a worker."""

        async def gather() -> list[Any]:
            return list(await self.client.gather(futures, asynchronous=True))

        gathering = asyncio.run_coroutine_threadsafe(gather(), self.client.loop.asyncio_loop)
        try:
            while not concurrent.futures.wait([gathering], _SECONDS_BETWEEN_CHECKS).done:
                self._watch_workers()
            return gathering.result()
        finally:
            gathering.cancel()

    def fetch(self, outputs: Sequence[Lazy[Any]]) -> list[Any]:
        with self._explaining():
            return self._gather([lazy.future for lazy in outputs])

    def slots(self) -> int:
        with self._explaining():
            return sum(self._check_workers().values())

    def memory(self) -> int:
        with self._explaining():
            self._check_workers()
            workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        # Dask's limit, if one is set, knows nothing of a worker's `ulimit`.
        limits = [worker["memory_limit"] for worker in workers if worker["memory_limit"]]
        limits += [limit for limit in self.ask(memory_limit).values() if isinstance(limit, int)]
        return int(min(limits)) if limits else super().memory()

    def ask(self, function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
        with self._explaining():
            self._check_workers()
            answers = connection.ask_workers(self.client, function, *arguments)
        return {f"worker {address}": answer for address, answer in answers.items()}

    def carry_sparse_arrays(self) -> None:
        with self._explaining():
            keep_fill_values(self.client)

    def agree(self, function: Callable[..., Any], *arguments: Any) -> bool:
        here = function(*arguments)
        return all(answer == here for answer in self.ask(function, *arguments).values())
