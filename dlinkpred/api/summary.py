"""`summary`: what a run read, found and wrote, as JSON for whoever watches a batch job."""

import importlib.metadata
import json
import math
import os
import platform
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import numpy as np

from dlinkpred import storage
from dlinkpred.engine import journal
from dlinkpred.engine.progress import log
from dlinkpred.errors import InputError
from dlinkpred.io import output
from dlinkpred.version import __version__

_LIBRARIES = ("dask", "distributed", "numba", "numpy", "pyarrow", "scipy")
_FORMAT = "dlinkpred summary 1"

spelling: ContextVar[Callable[[str], str]] = ContextVar("spelling", default=str)
"""Of the options that messages name. The command line puts its own here."""


def _is_ours(place: storage.Location) -> bool:
    filesystem, path = storage.locate(place)
    start = filesystem.cat_file(path, start=0, end=200) if filesystem.size(path) else None
    return start is None or _FORMAT.encode() in start


def check_place(place: storage.Location, others: Iterable[storage.Location] = ()) -> None:
    """A run may fail before its inputs are known, so a summary replaces only another summary."""
    if not os.fspath(place).lower().endswith(".json"):
        raise InputError(f"the summary {storage.shown(place)} must end in .json")
    output.check_apart(place, others, "another file of this run")
    output.check_file(place)
    if storage.exists(place) and not _is_ours(place):
        raise InputError(f"{storage.shown(place)} is not a summary of an earlier run; choose another name")


def _plain(value: Any) -> Any:
    """As strict JSON, and without credentials."""
    match value:
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case float():
            return value if math.isfinite(value) else None
        case None | int():
            return value
        case str() | os.PathLike():
            return spelling.get()(storage.shown(value))
    return _plain(value.item()) if isinstance(value, np.generic) else f"<{type(value).__name__}>"


def _outcome(error: BaseException | None) -> dict[str, Any]:
    if error is None:
        return {"status": "succeeded", "error": None}
    status = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
    return {"status": status, "error": {"type": type(error).__name__, "message": str(error) or status}}


def _versions() -> dict[str, str]:
    versions = {"dlinkpred": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


@contextmanager
def summary(destination: storage.Location) -> Iterator[None]:
    """Write a summary of the calls inside, also if they fail. docs/results.md lists its keys.

    Parameters
    ----------
    destination : path or URL
        A .json file: a new one, or an earlier summary.

    Examples
    --------
    >>> import dlinkpred, json, pathlib
    >>> with dlinkpred.summary("run.json"):
    ...     dlinkpred.predict([("ann", "tea"), ("ann", "jam"), ("bob", "tea")], "new.csv", method="pa")
    >>> found = json.loads(pathlib.Path("run.json").read_text())
    >>> found["status"], found["rows_written"]
    ('succeeded', 1)
    """
    check_place(destination)
    started, clock = datetime.now(UTC), time.perf_counter()
    entries: dict[str, Any] = {"inputs": [], "outputs": [], "stages": {}, "warnings": [], "notes": []}

    def write(error: BaseException | None) -> None:
        content = {
            "format": _FORMAT,
            **_outcome(error),
            "started": started.isoformat(timespec="seconds"),
            "seconds": round(time.perf_counter() - clock, 3),
            "rows_written": sum(written["rows"] for written in entries["outputs"]),
            **entries,
            "versions": _versions(),
        }
        storage.write_bytes(destination, json.dumps(_plain(content), indent=2).encode() + b"\n")

    try:
        with journal.entries.set(entries):
            yield
    except BaseException as error:
        try:
            write(error)
        except (OSError, InputError) as second:  # the run's own error matters more
            log.warning("no summary: %s", second)
        raise
    write(None)
