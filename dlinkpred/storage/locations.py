"""What a path or URL stands for, and how to spell it."""

import os
import re
from contextlib import suppress
from os.path import realpath
from pathlib import Path, PurePath

from fsspec import AbstractFileSystem
from fsspec.asyn import AsyncFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from dlinkpred.errors import InputError
from dlinkpred.storage.failures import opening

Location = str | os.PathLike[str]

_KEYS_IN_BUCKET = re.compile(r"(?:^|::)s3a?://(?:[^/:]*@|(?!arn:)[^/]*:.*@)")


def locate(url: Location) -> tuple[AbstractFileSystem, str]:
    if _KEYS_IN_BUCKET.search(os.fspath(url)):
        # They would be taken for the bucket's name, and quoted as such in errors.
        raise InputError(
            "an s3:// URL cannot hold credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    with opening(url):
        try:
            return url_to_fs(os.fspath(url), use_listings_cache=False)  # other processes write there too
        except TypeError:  # SFTP, which keeps no listings, hands every option to its SSH client
            return url_to_fs(os.fspath(url))


def is_local(url: Location) -> bool:
    return isinstance(locate(url)[0], LocalFileSystem)


def absolute(url: Location) -> str:
    """A spelling that means the same to a worker in another folder, with symbolic links followed."""
    if is_local(url):
        return PurePath(realpath(locate(url)[1])).as_posix()
    return os.fspath(url).rstrip("/")


def identity(url: Location) -> str:
    """One spelling for all URLs of a place."""
    filesystem, path = locate(url)
    return absolute(url) if is_local(url) else str(filesystem.unstrip_protocol(path)).rstrip("/")


def same_file(first: str, second: str) -> bool:
    """Catches hard links, and file systems that ignore letter case."""
    with suppress(OSError):
        return Path(first).samefile(second)
    return False


def has_folders(filesystem: AbstractFileSystem) -> bool:
    """Whether it makes and renames folders, as a disk, SFTP and HDFS do. An object store has only keys."""
    return not isinstance(filesystem, AsyncFileSystem) and type(filesystem).mv is not AbstractFileSystem.mv


def parent(url: Location) -> str:
    """The folder above. A root is its own."""
    place = absolute(url)
    if is_local(url):
        return PurePath(place).parent.as_posix()
    return place.rpartition("/")[0] if locate(url)[1].strip("/") else place


def url_of(path: str, like: Location) -> str:
    """The URL of a path on the file system of `like`, with the host and login that fsspec leaves out."""
    if is_local(like):
        return path
    filesystem = locate(like)[0]
    first, chained, container = os.fspath(like).partition("::")
    host = re.match(r"\w+://[^/]*", first)
    if host and path.startswith("/") and not filesystem._strip_protocol(f"{host[0]}/").strip("/"):
        return host[0] + path + chained + container
    return str(filesystem.unstrip_protocol(path)) + chained + container
