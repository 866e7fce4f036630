"""Files behind a path or URL, written so that a reader never sees half of one."""

import errno
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from glob import has_magic
from pathlib import Path
from typing import IO

from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from dlinkpred.errors import InputError, RunError

Location = str | os.PathLike[str]

PARTIAL_PREFIX = ".partial-"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_USER_INFO = re.compile(r"(?<=://)[^/\s]*@")
_KEYS_IN_BUCKET = re.compile(r"(?:^|::)s3a?://(?:[^/:]*@|(?!arn:)[^/]*:.*@)")
_QUERY = re.compile(r"(\b(?:https?|ftps?)://[^\s?]*)\?[^\s'\"]*")


def shown(text: object) -> str:
    """Text fit for a log, manifest or report: URLs lose their passwords and signed queries."""
    return _QUERY.sub(r"\1", _USER_INFO.sub("", str(text)))


def _reason(error: Exception) -> str:
    return shown(getattr(error, "strerror", None) or str(error) or type(error).__name__)


class WriteError(RunError):
    """The storage refused a file: the disk is full, say, or the server is gone."""

    def __init__(self, url: str, reason: str) -> None:
        super().__init__(url, reason)
        self.url, self.reason = url, reason

    def __str__(self) -> str:
        return f"cannot write to {self.url}: {self.reason}"


@contextmanager
def _opening(url: Location) -> Iterator[None]:
    """Each file system has errors of its own, and they may quote the URL whole."""
    try:
        yield
    except InputError, FileNotFoundError, MemoryError:
        raise
    except Exception as error:
        raise InputError(f"cannot open {shown(url)}: {_reason(error)}") from None


@contextmanager
def _writing(url: Location) -> Iterator[None]:
    try:
        yield
    except InputError, RunError, MemoryError:
        raise
    except Exception as error:
        raise WriteError(shown(url), _reason(error)) from error


def locate(url: Location) -> tuple[AbstractFileSystem, str]:
    if _KEYS_IN_BUCKET.search(os.fspath(url)):
        # They would be taken for the bucket's name, and quoted as such in errors.
        raise InputError(
            "an s3:// URL cannot hold credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    with _opening(url):
        return url_to_fs(os.fspath(url), use_listings_cache=False)


def is_local(url: Location) -> bool:
    return isinstance(locate(url)[0], LocalFileSystem)


def absolute(url: Location) -> str:
    """A spelling that means the same to a worker in another folder, with symbolic links followed."""
    return os.path.realpath(locate(url)[1]) if is_local(url) else os.fspath(url).rstrip("/")


def identity(url: Location) -> str:
    """One spelling for all URLs of a place."""
    filesystem, path = locate(url)
    return absolute(url) if is_local(url) else str(filesystem.unstrip_protocol(path)).rstrip("/")


def same_file(first: str, second: str) -> bool:
    """Catches hard links, and file systems that ignore letter case."""
    with suppress(OSError):
        return Path(first).samefile(second)
    return False


def exists(url: Location) -> bool:
    filesystem, path = locate(url)
    with _opening(url):
        return bool(filesystem.exists(path))


def is_folder(url: Location) -> bool:
    filesystem, path = locate(url)
    with _opening(url):
        return bool(filesystem.isdir(path))


def matches(pattern: Location) -> list[str]:
    """The place itself and, if it is a glob, the files that it stands for."""
    filesystem, path = locate(pattern)
    is_glob = has_magic(path) and not os.fspath(pattern).startswith("http")
    with suppress(FileNotFoundError), _opening(pattern):
        if is_glob:
            return [os.fspath(pattern), *map(filesystem.unstrip_protocol, filesystem.glob(path))]
    return [os.fspath(pattern)]


def entries(folder: Location) -> list[str]:
    """The names directly inside a folder; none if it is missing."""
    filesystem, path = locate(folder)
    try:
        with _opening(folder):
            listed = filesystem.ls(path, detail=False)
    except FileNotFoundError:
        return []
    return sorted(name.rstrip("/").rpartition("/")[2] for name in listed if name.rstrip("/") != path)


def remove(url: Location) -> None:
    filesystem, path = locate(url)
    with _writing(url), suppress(FileNotFoundError):
        filesystem.rm(path, recursive=True)


def tidy(url: Location) -> None:
    """Remove what no reader looks at. A failure here must not end a job, nor hide why it ended."""
    filesystem, path = locate(url)
    with suppress(OSError):
        if isinstance(filesystem, LocalFileSystem) and (folder := Path(path)).is_dir():
            # Out of reach first, since a task that outlives its job may still be adding a file.
            url = folder.rename(folder.with_name(partial_name()))
    with suppress(WriteError):
        remove(url)


def move(url: Location, destination: Location) -> None:
    filesystem, path = locate(url)
    with _writing(destination):
        filesystem.mv(path, locate(destination)[1])


def read_bytes(url: Location) -> bytes:
    filesystem, path = locate(url)
    with _opening(url):
        return bytes(filesystem.cat_file(path))


def write_bytes(url: Location, data: bytes | memoryview, within: str | None = None) -> None:
    with replacing(url, within) as file:
        file.write(data)


def partial_name() -> str:
    return PARTIAL_PREFIX + uuid.uuid4().hex


_scratch: set[str] = set()


@contextmanager
def scratch_in(folder: Location) -> Iterator[str]:
    """A new hidden place, which is removed afterwards."""
    place = f"{folder}/{partial_name()}"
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


@contextmanager
def _uploading(filesystem: AbstractFileSystem, path: str) -> Iterator[IO[bytes]]:
    """An object store shows an upload only once it is committed."""
    upload = filesystem.open(path, "wb", autocommit=False)
    upload.write = _writing(filesystem.unstrip_protocol(path))(upload.write)
    try:
        yield upload
        upload.close()
        upload.commit()
    except BaseException:
        for step in (upload.close, upload.discard):
            with suppress(Exception):
                step()
        raise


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


@contextmanager
def replacing(url: Location, within: str | None = None) -> Iterator[IO[bytes]]:
    """A file that takes the place of `url` in one step, and only if the block ends well.

    `within` is a folder that the client made, one or two levels up, and is never made here. Else a worker
    that joined late could write to a disk of its own, and a task that outlives its job could bring back
    what the client has removed.
    """
    if within is not None and not exists(within):
        raise RunError(f"a worker does not see {shown(within)}; every worker must share that folder")
    filesystem, path = locate(url)
    on_disk = isinstance(filesystem, LocalFileSystem)
    writer = _renaming(path, within) if on_disk else _uploading(filesystem, path)
    with ExitStack() as stack:
        with _writing(url):
            file = stack.enter_context(writer)
        try:
            yield file
        except OSError as error:
            # The block may run the job too, so only the errors that a write gives are taken for one.
            if error.errno not in _NO_ROOM:
                raise
            with suppress(OSError):  # closing tries the write again
                stack.__exit__(type(error), error, None)
            raise WriteError(shown(url), _reason(error)) from error
        with _writing(url):
            stack.close()
