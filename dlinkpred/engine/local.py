"""Engines that need no cluster: threads in this process, and plain calls inside a task."""

from collections.abc import Callable, Sequence
from typing import Any

import dask.threaded
from dask.system import CPU_COUNT

from dlinkpred.engine.lazy import Lazy, build_graph
from dlinkpred.engine.progress import in_task
from dlinkpred.engine.tuning import tuned_process
from dlinkpred.errors import RunError
lazy from dlinkpred.engine.memory import memory_limit

Advance = Callable[[int], object]


def run_task(function: Callable[..., Any], *arguments: Any) -> Any:
    token = in_task.set(True)
    try:
        with tuned_process():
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
        return memory_limit()

    def ask(self, function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
        """What the call gives in each process that runs tasks, by a name for messages."""
        return {"this machine": function(*arguments)}

    def carry_sparse_arrays(self) -> None:
        """Prepare for the user's own Dask arrays of `sparse` chunks."""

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

        graph = build_graph(wanted.values(), run_task, bring_home)
        with tuned_process():  # once for the graph, and not between all its tasks
            callbacks = [(None, None, None, finished, None)]
            values = dask.threaded.get(graph, list(wanted), num_workers=self.threads, callbacks=callbacks)
        for lazy, value in zip(wanted.values(), values):
            lazy.settle(value)

    def slots(self) -> int:
        return self.threads
