"""Writes a file so that a reader sees the earlier one or the whole new one, never a part."""

import errno
import io
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from fsspec.utils import get_protocol

from dlinkpred.errors import RunError
from dlinkpred.storage.failures import WriteError, reason_of, shown, writing
from dlinkpred.storage.files import exists, move
from dlinkpred.storage.locations import Location, has_folders, is_local, locate, parent
from dlinkpred.storage.scratch import scratch_in

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_COMMIT_ON_REQUEST = {"s3", "s3a", "gs", "gcs"}
"""Other back ends accept `autocommit=False` too, but may publish on opening or on closing all the same."""


class _Upload(io.RawIOBase):
    """A remote file that is being written, whose errors become `WriteError`."""

    def __init__(self, file: IO[bytes], url: Location) -> None:
        self._file, self._url, self._position = file, url, 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Any) -> int:
        content = bytes(data)
        with writing(self._url):
            self._file.write(content)
        self._position += len(content)
        return len(content)


@contextmanager
def _committing(url: Location) -> Iterator[_Upload]:
    filesystem, path = locate(url)
    file = filesystem.open(path, "wb", autocommit=False)
    try:
        yield _Upload(file, url)
        file.close()
        file.commit()
    except BaseException:
        for step in (file.close, file.discard):
            with suppress(Exception):
                step()
        raise


@contextmanager
def _moving(url: Location) -> Iterator[_Upload]:
    filesystem, folder = locate(parent(url))
    if has_folders(filesystem):
        with suppress(OSError):  # another task may be making it; if none is, opening will tell
            filesystem.makedirs(folder, exist_ok=True)
    with scratch_in(parent(url)) as partial:
        file = filesystem.open(locate(partial)[1], "wb")
        try:
            yield _Upload(file, url)
        except BaseException:
            with suppress(Exception):
                file.close()
            raise
        file.close()
        move(partial, url)


@contextmanager
def _renaming(path: str, within: str | None) -> Iterator[IO[bytes]]:
    final = Path(path).resolve()
    if within is None:
        final.parent.mkdir(parents=True, exist_ok=True)
    elif final.parent != Path(within):
        final.parent.mkdir(exist_ok=True)
    with scratch_in(final.parent) as place:
        partial = Path(place)
        with partial.open("wb") as file:
            with suppress(FileNotFoundError):
                partial.chmod(final.stat().st_mode)
            yield file
        partial.replace(final)


def _writer(url: Location, within: str | None) -> AbstractContextManager[Any]:
    if is_local(url):
        return _renaming(locate(url)[1], within)
    return _committing(url) if get_protocol(str(url)) in _COMMIT_ON_REQUEST else _moving(url)


@contextmanager
def replacing(url: Location, within: str | None = None) -> Iterator[IO[bytes]]:
    """A file that takes the place of `url` in one step, and only if the block ends well.

    `within` is a folder that the client made, one or two levels up, and is never made here. Else a worker
    that joined late could write to a disk of its own, and a task that outlives its job could bring back
    what the client has removed.
    """
    if within is not None and not exists(within):
        raise RunError(f"a worker does not see {shown(within)}; every worker must share that folder")
    with ExitStack() as stack:
        with writing(url):
            file = stack.enter_context(_writer(url, within))
        try:
            yield file
        except OSError as error:
            # The block may run the job too, so only the errors that a write gives are taken for one.
            if error.errno not in _NO_ROOM:
                raise
            with suppress(OSError):  # closing tries the write again
                stack.__exit__(type(error), error, None)
            raise WriteError(shown(url), reason_of(error)) from error
        with writing(url):
            stack.close()


def write_bytes(url: Location, data: bytes | memoryview, within: str | None = None) -> None:
    with replacing(url, within) as file:
        file.write(data)
