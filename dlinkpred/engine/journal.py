"""What a run did, kept for its summary. Without a summary, and inside a task, nothing is kept."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

entries: ContextVar[dict[str, Any] | None] = ContextVar("journal", default=None)
in_task: ContextVar[bool] = ContextVar("in_task", default=False)


def _open_entries() -> dict[str, Any]:
    kept = entries.get()
    return {} if kept is None or in_task.get() else kept


def record(**facts: Any) -> None:
    _open_entries().update(facts)


def add(topic: str, item: Any) -> None:
    """Append to the list of a topic, such as "inputs"."""
    _open_entries().setdefault(topic, []).append(item)


@contextmanager
def timed(stage: str) -> Iterator[None]:
    """Count the time inside towards a stage, also if it fails."""
    start = time.perf_counter()
    try:
        yield
    finally:
        stages = _open_entries().setdefault("stages", {})
        stages[stage] = round(stages.get(stage, 0) + time.perf_counter() - start, 3)
