"""A Parquet data set: a folder of parts that the workers write, which replaces the last one as a whole."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from dlinkpred import storage
from dlinkpred.engine.execution import compute, require_shared_folder
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.errors import InputError

Part = tuple[pa.Table, Counter[str]]
"""Some rows, and counts of what the user should hear about them."""
Batches = Iterable[Sequence[Lazy[Part]]]

_MARKER = "_dlinkpred"
_BARRIER = "incomplete.parquet"
_OURS = re.compile(rf"part-\d+\.parquet|{_MARKER}|{re.escape(_BARRIER)}")


def _can_swap(folder: str) -> bool:
    return storage.is_local(folder) and not os.path.ismount(folder) and Path(folder) != Path.cwd()


def _staging_place(folder: str) -> str:
    return storage.parent(folder) if _can_swap(folder) else folder


def _check_is_ours(folder: str) -> None:
    if storage.exists(folder) and not storage.is_folder(folder):
        raise InputError(f"{storage.shown(folder)} is a file, not a folder")
    names = [name for name in storage.entries(folder) if not name.startswith(storage.PARTIAL_PREFIX)]
    if names and (_MARKER not in names or not all(map(_OURS.fullmatch, names))):
        raise InputError(
            f"{storage.shown(folder)} is not empty and is not a dlinkpred data set; choose another folder"
        )


def check_data_set(folder: str) -> None:
    _check_is_ours(folder)
    require_shared_folder(_staging_place(folder))


def _write_part(staging: str, number: int, part: Part) -> Counter[str]:
    with storage.replacing(f"{staging}/part-{number:06d}.parquet", staging) as file:
        pq.write_table(part[0], file)
    return part[1]


def _swap_folders(staging: str, folder: str) -> None:
    old = Path(staging).with_name(storage.partial_name())
    try:
        if storage.exists(folder):
            Path(folder).rename(old)
        Path(staging).rename(folder)
    finally:
        if old.exists() and not storage.exists(folder):
            old.rename(folder)
        storage.tidy(old)


def _move_parts(staging: str, folder: str) -> None:
    """An object store cannot rename a folder. While the parts move, a non-Parquet file stops readers."""
    storage.move(f"{staging}/{_MARKER}", f"{folder}/{_MARKER}")
    storage.write_bytes(f"{folder}/{_BARRIER}", b"dlinkpred has not finished writing this data set.\n")
    for name in filter(_is_part, storage.entries(folder)):
        storage.remove(f"{folder}/{name}")
    for name in filter(_is_part, storage.entries(staging)):
        storage.move(f"{staging}/{name}", f"{folder}/{name}")
    storage.remove(f"{folder}/{_BARRIER}")


def _is_part(name: str) -> bool:
    return name.startswith("part-")


def write_data_set(folder: str, schema: pa.Schema, batches: Batches, label: str | None) -> Counter[str]:
    """Fills a hidden folder and then puts it in place. Returns the sum of the parts' counts."""
    counts: list[Counter[str]] = []
    with storage.scratch_in(_staging_place(folder)) as staging:
        storage.write_bytes(f"{staging}/{_MARKER}", b"")
        if _can_swap(folder) and storage.exists(folder):
            shutil.copymode(folder, staging)
        for batch in batches:
            numbered = enumerate(batch, len(counts))
            counts += compute([task(_write_part, staging, *each) for each in numbered], label)
        if not counts:
            _write_part(staging, 0, (schema.empty_table(), Counter()))
        _check_is_ours(folder)  # the user may have put something there during a long job
        (_swap_folders if _can_swap(folder) else _move_parts)(staging, folder)
    return sum(counts, Counter())
