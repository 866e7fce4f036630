"""Engines that need no cluster: threads in this process, and plain calls inside a task."""

import functools
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import dask.threaded
from dask.system import CPU_COUNT
from threadpoolctl import ThreadpoolController
lazy import psutil

from dlinkpred.engine.lazy import Lazy, build_graph
from dlinkpred.engine.progress import in_task
from dlinkpred.errors import RunError

Advance = Callable[[int], object]


@functools.lru_cache(maxsize=1)
def _thread_pools(loaded_modules: int) -> ThreadpoolController:
    """The search takes milliseconds, and only a new import can bring a new BLAS."""
    return ThreadpoolController()


def hold_blas() -> Any:
    """One thread for each BLAS call; as a context manager, only until its end."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


def run_task(function: Callable[..., Any], *arguments: Any) -> Any:
    token = in_task.set(True)
    try:
        return function(*arguments)
    finally:
        in_task.reset(token)


def held_value(lazy: Lazy[Any]) -> Any:
    """The value of a persisted `Lazy`, wherever it was made."""
    if lazy.value is not None or lazy.future is None:
        return lazy.value
    if lazy.future.client.status != "running":
        raise RunError("this network or model lived on a Dask client that is closed; read or load it again")
    return lazy.future.result()


def _value_of(argument: Any) -> Any:
    if isinstance(argument, list):
        return list(map(_value_of, argument))
    return argument.value if isinstance(argument, Lazy) else argument


class Inline:
    """Runs a graph as plain calls, so that one task can hold a whole small job and wait for no other."""

    def persist(self, outputs: Sequence[Lazy[Any]], advance: Advance) -> None:
        # Settling a node drops its arguments, so each result lives only as long as something needs it.
        pending = list(outputs)[::-1]
        while pending:
            lazy = pending[-1]
            if unmade := [part for part in lazy.dependencies() if part.function is not None]:
                pending += unmade[::-1]
                continue
            pending.pop()
            if lazy.function is not None:
                lazy.settle(lazy.function(*map(_value_of, lazy.arguments)))

    def fetch(self, outputs: Sequence[Lazy[Any]]) -> list[Any]:
        return [held_value(lazy) for lazy in outputs]

    def slots(self) -> int:
        """How many tasks run at once."""
        return 1

    def memory(self) -> int:
        """Bytes that the smallest worker may use."""
        total = int(psutil.virtual_memory().total)
        # A container's limit. `distributed` reads it too, but takes half a second to import.
        with suppress(OSError, ValueError):
            return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
        return total

    def agree(self, function: Callable[..., Any], *arguments: Any) -> bool:
        """Whether a look at the file system gives every worker what it gives the client."""
        return True


class Threads(Inline):
    """The embedded engine: Dask's threaded scheduler, which opens no port and starts no process."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or CPU_COUNT

    def persist(self, outputs: Sequence[Lazy[Any]], advance: Advance) -> None:
        wanted = {lazy.key: lazy for lazy in outputs if lazy.function is not None}
        advance(len(outputs) - len(wanted))
        if not wanted:
            return

        def bring_home(lazy: Lazy[Any]) -> None:
            if lazy.future is not None:
                lazy.settle(held_value(lazy))

        def finished(key: str, *_: object) -> None:
            advance(key in wanted)
            limits.enter_context(hold_blas())  # the task may have imported another

        graph = build_graph(wanted.values(), run_task, bring_home)
        with ExitStack() as limits:
            limits.enter_context(hold_blas())
            callbacks = [(None, None, None, finished, None)]
            values = dask.threaded.get(graph, list(wanted), num_workers=self.threads, callbacks=callbacks)
        for lazy, value in zip(wanted.values(), values):
            lazy.settle(value)

    def slots(self) -> int:
        return self.threads
