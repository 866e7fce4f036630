"""Hidden places for unfinished work, and their removal."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dlinkpred.storage.failures import WriteError
from dlinkpred.storage.files import remove
from dlinkpred.storage.locations import Location, is_local, locate

PARTIAL_PREFIX = ".partial-"

_scratch: set[str] = set()


def partial_name() -> str:
    return PARTIAL_PREFIX + uuid.uuid4().hex


def tidy(url: Location) -> None:
    """Remove what no reader looks at. A failure here must not end a job, nor hide why it ended."""
    with suppress(OSError):
        if is_local(url) and (folder := Path(locate(url)[1])).is_dir():
            # Out of reach first, since a task that outlives its job may still be adding a file.
            url = folder.rename(folder.with_name(partial_name()))
    with suppress(WriteError):
        remove(url)


@contextmanager
def scratch_in(folder: Location) -> Iterator[str]:
    """A new hidden place, which is removed afterwards."""
    place = f"{str(folder).rstrip('/')}/{partial_name()}"
    _scratch.add(place)
    try:
        yield place
    finally:
        tidy(place)
        _scratch.discard(place)


def sweep() -> None:
    """Before an abrupt exit: a signal can strike between any two steps, and other threads never unwind."""
    for place in list(_scratch):
        tidy(place)
