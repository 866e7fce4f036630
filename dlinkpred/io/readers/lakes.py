"""Folders of parts, as Spark, Hive and their like write them."""

import re
from typing import Any
from urllib.parse import unquote

from fsspec import AbstractFileSystem

from dlinkpred.errors import InputError

type Listing = dict[str, dict[str, Any]]

PARQUET_MAGIC = b"PAR1"
# Their files also hold deleted rows and earlier versions, which only their own logs tell apart.
_TABLE_FORMATS = {
    "a Delta": (r"(^|/)_delta_log(/|$)", "deltalake.DeltaTable(path).to_pyarrow_table()"),
    "a Hudi": (r"(^|/)\.hoodie(/|$)", "the snapshot that Hudi's library reads"),
    "an Iceberg": (r"(^|/)metadata/[^/]*\.metadata\.json(\.gz)?$", "PyIceberg's table.scan().to_arrow()"),
}


def is_hidden(path: str) -> bool:
    """Markers, checksums and unfinished work. A partition's key may start with an underscore."""
    parts = [part for part in path.split("/") if part != "." and "=" not in part]
    return any(part.startswith((".", "_")) for part in parts) or path.endswith((".crc", "_$folder$"))


def partition_of(path: str) -> tuple[tuple[str, str], ...]:
    folders = (folder.partition("=") for folder in path.split("/")[:-1])
    values = {unquote(key): unquote(value) for key, sign, value in folders if key and sign}
    return tuple((key, value.replace("__HIVE_DEFAULT_PARTITION__", "")) for key, value in values.items())


def parts_in_folder(filesystem: AbstractFileSystem, folder: str, name: str) -> Listing:
    found = _data_files(filesystem, folder, filesystem.find(folder, detail=True), name)

    def is_parquet(path: str) -> bool:
        if "." in path.rpartition("/")[2]:
            return path.lower().endswith((".parquet", ".parq", ".pq"))
        return filesystem.cat_file(path, start=0, end=len(PARQUET_MAGIC)) == PARQUET_MAGIC

    if parts := {path: info for path, info in found.items() if is_parquet(path)}:
        return parts
    raise InputError(f"{name} is a folder without Parquet files; name a file or a glob in it")


def parts_by_glob(filesystem: AbstractFileSystem, pattern: str, name: str) -> Listing:
    root = re.split(r"[*?\[]", pattern)[0].rpartition("/")[0]
    listing = filesystem.glob(pattern, detail=True)
    wants_hidden = is_hidden(pattern[len(root) :])
    if parts := _data_files(filesystem, root, listing, name, wants_hidden):
        return parts
    raise InputError(f"no file matches {name}")


def _data_files(
    filesystem: AbstractFileSystem, root: str, listing: Listing, name: str, wants_hidden: bool = False
) -> Listing:
    files = {
        path: info
        for path, info in listing.items()
        if info["type"] != "directory"
        and info["size"] != 0
        and (wants_hidden or not is_hidden(path[len(root) :]))
    }
    # A glob, or the folder of one partition, may pass by the log.
    tables = {re.sub(r"(/data)?(/[^/]*=[^/]*)*/[^/]*$", "", path) for path in files}
    nearby = [path[len(root) :] for path in listing]
    for table in sorted(tables)[:20]:
        nearby += [log for log in ("_delta_log", ".hoodie") if filesystem.exists(f"{table}/{log}")]
        if filesystem.isdir(f"{table}/metadata"):
            nearby += filesystem.ls(f"{table}/metadata", detail=False)
    for table_format, (mark, current) in _TABLE_FORMATS.items():
        if any(re.search(mark, path) for path in nearby):
            raise InputError(
                f"{name} belongs to {table_format} table, whose files also hold deleted rows; export "
                f"its current version as plain Parquet, or in Python give dlinkpred {current}"
            )
    return files
