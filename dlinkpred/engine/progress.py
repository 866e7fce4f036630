"""What a run tells its user: notes through the `dlinkpred` logger, and bars on stderr for long work."""

import functools
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

lazy from tqdm import tqdm

log = logging.getLogger("dlinkpred")

shows_progress: ContextVar[bool] = ContextVar("shows_progress", default=True)
in_task: ContextVar[bool] = ContextVar("in_task", default=False)


_is_quiet: ContextVar[bool] = ContextVar("is_quiet", default=False)


@contextmanager
def quietly() -> Iterator[None]:
    """Drops the notes of work that is repeated for each split or fold."""
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)


def note(message: str) -> None:
    if not in_task.get() and not _is_quiet.get():
        log.info(message)


@functools.cache
def _bar_class() -> type[tqdm]:
    class Bar(tqdm):
        monitor_interval = 0  # no thread that outlives the bar

    # tqdm's own lock is a semaphore between processes, which an abrupt exit reports as leaked.
    Bar.set_lock(threading.RLock())
    return Bar


@contextmanager
def progress(label: str | None, total: int | None, unit: str = "task") -> Iterator[Callable[[int], object]]:
    """Yields a function that advances the bar. Work of under two seconds shows none."""
    if label is None or in_task.get() or not shows_progress.get():
        yield lambda _: None
        return
    interval = 0.2 if sys.stderr.isatty() else 5.0  # a log keeps every redraw
    with _bar_class()(
        desc=label,
        total=total,
        unit=unit,
        unit_scale=total is None,
        delay=2,
        mininterval=interval,
        miniters=0,
    ) as bar:
        yield bar.update
