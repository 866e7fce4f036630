"""What a run tells its user: notes through the `dlinkpred` logger, and bars on stderr for long work."""

import functools
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

lazy from tqdm import tqdm

from dlinkpred.engine import journal
from dlinkpred.engine.journal import in_task as in_task

log = logging.getLogger("dlinkpred")

_SECONDS_TO_FIRST_LINE, _SECONDS_BETWEEN_LINES = 5, 30

shows_progress: ContextVar[bool] = ContextVar("shows_progress", default=True)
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
        journal.add("notes", message)
        log.info(message)


def warn(message: str) -> None:
    """Something that even a quiet run must say."""
    journal.add("warnings", message)
    log.warning(message)


def _is_watched() -> bool:
    """A terminal and a notebook redraw a bar, where a log would keep every state of it."""
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def _logging_steps(label: str, total: int | None, unit: str) -> Callable[[int], None]:
    done, next_line = 0, time.monotonic() + _SECONDS_TO_FIRST_LINE

    def advance(steps: int) -> None:
        nonlocal done, next_line
        done += steps
        if time.monotonic() >= next_line:
            next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            log.info(
                f"{label}: {done:,}{f' of {total:,}' if total else ''} {unit.strip().removesuffix('s')}s"
            )

    return advance


@functools.cache
def _bar_class() -> type[tqdm]:
    class Bar(tqdm):
        monitor_interval = 0  # no thread that outlives the bar

    # tqdm's own lock is a semaphore between processes, which an abrupt exit reports as leaked.
    Bar.set_lock(threading.RLock())
    return Bar


@contextmanager
def progress(label: str | None, total: int | None, unit: str = "task") -> Iterator[Callable[[int], object]]:
    """Yields a function that advances the bar. Work of under two seconds shows none, and a log gets lines."""
    if label is None or in_task.get() or not shows_progress.get():
        yield lambda _: None
        return
    if not _is_watched():
        yield _logging_steps(label, total, unit)
        return
    with _bar_class()(
        desc=label,
        total=total,
        unit=unit,
        unit_scale=total is None,
        delay=2,
        mininterval=0.2,
        miniters=0,
    ) as bar:
        yield bar.update
