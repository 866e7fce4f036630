"""Folders that hold a store or a model: data in a subfolder, and a manifest that lands last and names it."""

import json
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from dlinkpred import storage
from dlinkpred.engine.execution import require_shared_folder
from dlinkpred.engine.seeds import digest
from dlinkpred.errors import InputError, RunError

MANIFEST = "manifest.json"
FORMAT_VERSION = 2
_CLAIM_PREFIX = ".writing-"
_OURS = re.compile(rf"data-[0-9a-f]{{16}}|{re.escape(storage.PARTIAL_PREFIX)}[0-9a-f]{{32}}")


def is_ours(folder: storage.Location) -> bool:
    # In this order, because asking a web server about a folder downloads the file.
    return storage.exists(f"{storage.absolute(folder)}/{MANIFEST}") and storage.is_folder(folder)


def damaged(url: object, error: object) -> InputError:
    return InputError(storage.shown(f"{url} is damaged or incomplete ({error})"))


def checksum(manifest: dict[str, Any]) -> str:
    """Of all that a manifest says, however it is laid out."""
    content = {key: value for key, value in manifest.items() if key != "checksum"}
    return digest(json.loads(json.dumps(content)))


def read_manifest(folder: storage.Location, *formats: str) -> dict[str, Any]:
    """Checks only what it takes to replace the folder. `manifests.read` checks the rest."""
    url = f"{storage.absolute(folder)}/{MANIFEST}"
    wanted = " or ".join(formats)
    if not is_ours(folder):
        raise InputError(f"{storage.shown(folder)} is not a {wanted}: there is no {MANIFEST} in it")
    content = storage.read_bytes(url)
    try:
        manifest = dict(json.loads(content))
    except (ValueError, TypeError) as error:
        raise damaged(url, error) from None
    if manifest.get("format") not in formats:
        raise InputError(f"{storage.shown(folder)} is not a {wanted}")
    version = manifest.get("version")
    if type(version) is not int or version < 1:
        raise damaged(url, "it names no format version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{storage.shown(folder)} has format version {version}, and this dlinkpred "
            f"reads versions up to {FORMAT_VERSION}; upgrade dlinkpred"
        )
    if not _OURS.fullmatch(str(manifest.get("data"))):
        raise damaged(url, "it names no data folder")
    return manifest


def check_replaceable(folder: storage.Location, format: str) -> None:
    """Refuse, before the work, a folder that holds anything but an earlier `format`."""
    if storage.exists(folder) and not storage.is_folder(folder):
        raise InputError(f"{storage.shown(folder)} is a file, and a {format} is a folder")
    if any(not _OURS.fullmatch(name) for name in storage.entries(folder)):
        try:
            read_manifest(folder, format)
        except InputError:
            raise InputError(
                f"{storage.shown(folder)} is not empty and is not a {format}; choose another folder"
            ) from None
    require_shared_folder(folder)


def _published(root: str, format: str) -> str | None:
    return str(read_manifest(root, format)["data"]) if is_ours(root) else None


def _drop_unused(root: str, format: str, data: str) -> None:
    """Remove a data folder, unless the manifest names it or a twin job is writing the same content there."""
    with suppress(InputError):
        is_claimed = any(name.startswith(_CLAIM_PREFIX) for name in storage.entries(f"{root}/{data}"))
        if not is_claimed and _published(root, format) != data:
            storage.tidy(f"{root}/{data}")


@contextmanager
def publishing(folder: storage.Location, format: str, content: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields where to write the data, and the manifest to fill. `content` is a hash of what is written."""
    check_replaceable(folder, format)
    root, data = storage.absolute(folder), f"data-{content[:16]}"
    manifest = {"format": format, "version": FORMAT_VERSION, "data": data}
    claim, spare = f"{root}/{data}/{_CLAIM_PREFIX}{uuid.uuid4().hex}", data
    try:
        storage.write_bytes(claim, b"")
        yield f"{root}/{data}", manifest
        if not storage.exists(claim):
            raise RunError(f"{storage.shown(folder)} was cleared while this job wrote to it; run it again")
        earlier = _published(root, format)
        manifest["checksum"] = checksum(manifest)
        storage.write_bytes(f"{root}/{MANIFEST}", json.dumps(manifest, indent=1).encode())
        spare = earlier or data
    finally:
        storage.tidy(claim)
        _drop_unused(root, format, spare)
