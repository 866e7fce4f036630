"""Looking at, reading, moving and removing files. A name is never a glob here, except in `matches`."""

import os
from contextlib import suppress
from glob import has_magic

from fsspec import AbstractFileSystem

from dlinkpred.storage.failures import opening, writing
from dlinkpred.storage.locations import Location, has_folders, is_local, locate, parent, url_of


def exists(url: Location) -> bool:
    filesystem, path = locate(url)
    with opening(url):
        return bool(filesystem.exists(path))


def is_folder(url: Location) -> bool:
    filesystem, path = locate(url)
    with opening(url):
        return bool(filesystem.isdir(path))


def matches(pattern: Location) -> list[str]:
    """The place itself and, if it is a glob, the files that it stands for."""
    filesystem, path = locate(pattern)
    is_glob = has_magic(path) and not os.fspath(pattern).startswith("http")
    with suppress(FileNotFoundError), opening(pattern):
        if is_glob:
            return [os.fspath(pattern), *(url_of(found, pattern) for found in filesystem.glob(path))]
    return [os.fspath(pattern)]


def entries(folder: Location) -> list[str]:
    """The names directly inside a folder; none if it is missing."""
    filesystem, path = locate(folder)
    try:
        with opening(folder):
            listed = filesystem.ls(path, detail=False)
    except FileNotFoundError:
        return []
    return sorted(name.rstrip("/").rpartition("/")[2] for name in listed if name.rstrip("/") != path)


def nearest_folder(folder: str) -> str:
    """`folder` or, where a write would have to make it, the nearest one above it that exists."""
    while has_folders(locate(folder)[0]) and not exists(folder) and (above := parent(folder)) != folder:
        folder = above
    return folder


def read_bytes(url: Location) -> bytes:
    filesystem, path = locate(url)
    with opening(url):
        return bytes(filesystem.cat_file(path))


def _remove_one_by_one(filesystem: AbstractFileSystem, path: str) -> None:
    found = filesystem.find(path, withdirs=True, detail=True)
    for name in sorted(found, reverse=True):
        if found[name].get("type") != "directory":
            filesystem.rm_file(name)
        else:
            with suppress(FileNotFoundError):  # an object store's folder goes with its last file
                filesystem.rmdir(name)


def remove(url: Location) -> None:
    filesystem, path = locate(url)
    with writing(url), suppress(FileNotFoundError):
        # fsspec's `rm` would take run[1] for run1. On a disk it does not, and it leaves links unfollowed.
        if has_magic(path) and not is_local(url):
            _remove_one_by_one(filesystem, path)
        else:
            filesystem.rm(path, recursive=True)


def move(url: Location, destination: Location) -> None:
    """Move one file, in place of any that is there."""
    (filesystem, path), new_path = locate(url), locate(destination)[1]
    with writing(destination):
        if has_folders(filesystem) or not has_magic(path + new_path):
            filesystem.mv(path, new_path)
        else:
            filesystem.cp_file(path, new_path)
            filesystem.rm_file(path)
