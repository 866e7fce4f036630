"""Chooses the engine, and is the one door through which the layers above run tasks."""

import functools
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import dask.config
from dask.utils import format_bytes

from dlinkpred import storage
from dlinkpred.engine.lazy import Lazy
from dlinkpred.engine.local import Inline, Threads
from dlinkpred.engine.progress import in_task, progress, shows_progress
from dlinkpred.errors import InputError, option
lazy from dlinkpred.engine.cluster import Cluster
lazy from dlinkpred.engine.connection import connected

_engine: ContextVar[Inline | None] = ContextVar("engine", default=None)
_workdir: ContextVar[str | None] = ContextVar("workdir", default=None)

# Dask pauses a worker at 80% of its limit, and the interpreter and tiles need room too.
_USABLE_MEMORY = 0.6
_ALWAYS_FITS = 64 << 20


@functools.lru_cache(maxsize=1)
def _cluster(client: Any) -> Inline:
    return Cluster(client)


def _current_client() -> Any:
    if "distributed" in sys.modules:
        with suppress(ValueError):
            return sys.modules["distributed"].Client.current()
    return None


def current() -> Inline:
    """The engine of the enclosing `execution`, else the current Dask client, else threads."""
    if in_task.get():
        return Inline()
    if (engine := _engine.get()) is not None:
        return engine
    return _cluster(client) if (client := _current_client()) else Threads()


def current_workdir() -> str | None:
    return None if in_task.get() else _workdir.get()


@contextmanager
def execution(
    threads: int | None = None,
    scheduler: str | None = None,
    workdir: storage.Location | None = None,
    progress: bool = True,
) -> Iterator[None]:
    """Say where the calls inside run.

    With neither `threads` nor `scheduler`, the current Dask client or Dask's configuration decides.

    Parameters
    ----------
    threads : int, optional
        Run in this process, on this many threads.
    scheduler : str, optional
        Run on the Dask cluster at this address, such as ``tcp://host:8786``.
    workdir : path or URL, optional
        Keep finished stages in this folder, so that a rerun goes on from them.
    progress : bool, default True
        Show bars on standard error for long work.

    Examples
    --------
    >>> import dlinkpred
    >>> with dlinkpred.execution(threads=1, progress=False):
    ...     dlinkpred.read([("ann", "tea"), ("bob", "tea")]).n_links
    2
    """
    if threads is not None and scheduler is not None:
        raise InputError(
            f"{option('threads')} is for an embedded run and {option('scheduler')} for a cluster; "
            "give one of them"
        )
    if scheduler == "":
        raise InputError(f"{option('scheduler')} needs an address, such as tcp://host:8786")
    if threads is not None and threads < 1:
        raise InputError(f"{option('threads')} must be at least 1, not {threads}")
    with ExitStack() as stack:

        def bind(variable: ContextVar[Any], value: object) -> None:
            stack.callback(variable.reset, variable.set(value))

        bind(shows_progress, progress)
        configured = dask.config.get("scheduler-address", None) or dask.config.get("scheduler-file", None)
        if threads is not None:
            bind(_engine, Threads(threads))
        elif scheduler or (configured and _engine.get() is None and not _current_client()):
            bind(_engine, Cluster(stack.enter_context(connected(scheduler))))
        if workdir is not None:
            require_shared_folder(workdir)
            bind(_workdir, storage.absolute(workdir))
        yield


def persist(outputs: Sequence[Lazy[Any]], label: str | None = None) -> list[Lazy[Any]]:
    """Run the tasks and keep the results where they were made."""
    with progress(label, len(outputs)) as advance:
        current().persist(outputs, advance)
    return list(outputs)


def compute[T](outputs: Sequence[Lazy[T]], label: str | None = None) -> list[T]:
    """Run the tasks and bring the results, which should be small, to the client."""
    return current().fetch(persist(outputs, label))


def compute_one[T](output: Lazy[T]) -> T:
    return compute([output])[0]


def stream[T](outputs: Sequence[Lazy[T]], label: str | None = None) -> Iterator[T]:
    """Results in order, a few at a time, so that the client never holds them all."""
    engine = current()
    window = 4 * engine.slots()
    with progress(label, len(outputs)) as advance:
        for start in range(0, len(outputs), window):
            # Copies, so that the caller's list does not keep the results alive.
            batch = [lazy.copy() for lazy in outputs[start : start + window]]
            engine.persist(batch, advance)
            while batch:
                yield engine.fetch([batch.pop(0)])[0]


def require_memory(size: float, what: str, advice: str) -> None:
    """Refuse, before the work, something that one worker must hold whole and cannot."""
    if size > _ALWAYS_FITS and size > (usable := _USABLE_MEMORY * current().memory()):
        raise InputError(
            f"{what} needs about {format_bytes(int(size))} on one worker, "
            f"which has room for {format_bytes(int(usable))}; {advice}"
        )


@contextmanager
def _probe(folder: storage.Location) -> Iterator[str]:
    """A file that exists for a moment in `folder`, or in the nearest folder above it that exists."""
    with storage.scratch_in(storage.nearest_folder(storage.absolute(folder))) as probe:
        try:
            storage.write_bytes(probe, b"")
        except storage.WriteError as error:
            raise InputError(storage.shown(f"cannot write to {folder}: {error.reason}")) from None
        yield probe


def require_writable_folder(folder: storage.Location) -> None:
    with _probe(folder):
        pass


def _can_share(probe: str) -> bool:
    try:
        if not storage.exists(probe):
            return False
        require_writable_folder(storage.parent(probe))
    except InputError:
        return False
    return True


def require_shared_folder(folder: storage.Location) -> None:
    """Refuse a folder that the client and every worker cannot all write to."""
    with _probe(folder) as probe:
        if not current().agree(_can_share, probe):
            remedy = (
                "use a shared volume or object storage"
                if storage.is_local(folder)
                else "give them the client's credentials and endpoint"
            )
            raise InputError(f"the workers do not share {storage.shown(folder)} with this client; {remedy}")
