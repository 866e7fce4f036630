"""The network store: two id tables and the links in blocks, all plain Parquet. See docs/formats.md."""

import hashlib
import itertools
import zlib
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dlinkpred import storage
from dlinkpred.engine.execution import compute, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.seeds import digest
from dlinkpred.graph import arrow
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.ids import Ids, to_arrow, to_numpy
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.io import folders
from dlinkpred.io.pieces import workers_see

STORE = "dlinkpred network store"
MODEL = "dlinkpred model"
"""A model's folder holds a store of the links that it knows."""


def _write_table(folder: str, name: str, table: pa.Table, **options: Any) -> int:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, use_dictionary=False, **options)
    data = memoryview(sink.getvalue()).cast("B")
    storage.write_bytes(f"{folder}/{name}", data, folder)
    return zlib.crc32(data)


def _read_file(url: str) -> bytes:
    try:
        return storage.read_bytes(url)
    except FileNotFoundError:
        raise folders.damaged(url, "the file is missing") from None


def fetch(root: str, calls: list[tuple[Any, ...]]) -> list[Lazy[Any]]:
    """For each (function, url, *arguments), a task that calls the function on the file's bytes.

    Workers read the files if they see the folder; else the client sends them, one at a time.
    """
    if workers_see((f"{root}/{folders.MANIFEST}",)):
        return [task(function, task(_read_file, url), *rest) for function, url, *rest in calls]
    return [persist([task(function, _read_file(url), *rest)])[0] for function, url, *rest in calls]


def _parse(data: bytes, url: str, checksum: int) -> pa.Table:
    if zlib.crc32(data) != checksum:
        raise folders.damaged(url, "its checksum differs from the manifest's")
    return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)


def _write_block(folder: str, name: str, block: Block) -> int:
    table = arrow.table({"source": to_arrow(block.rows()), "target": to_arrow(block.indices)})
    return _write_table(folder, name, table, column_encoding={"source": "DELTA_BINARY_PACKED"})


def _parse_block(data: bytes, url: str, checksum: int, first: int, stop: int, width: int) -> Block:
    table = _parse(data, url, checksum)
    starts = np.searchsorted(to_numpy(table["source"], np.int32), np.arange(first, stop + 1, dtype=np.int32))
    columns = to_numpy(table["target"], np.int32)
    # Kernels check no bounds.
    if (
        starts[0]
        or starts[-1] != len(columns)
        or not 0 <= columns.min(initial=0) <= columns.max(initial=0) < width
    ):
        raise folders.damaged(url, "its links lie outside the block that the manifest describes")
    return Block(first, width, starts, columns)


def _block_name(number: int) -> str:
    return f"links/{number:05d}.parquet"


def _sides(network: Network) -> dict[str, Ids]:
    return {"sources.parquet": network.sources, "targets.parquet": network.targets}


def content_hash(network: Network) -> str:
    """Differs whenever the written files would."""
    labels = [side.labels.to_pylist() for side in _sides(network).values() if side.labels is not None]
    return digest(network.fingerprint, hashlib.sha256(repr(labels).encode()).hexdigest(), pa.__version__)


def write_network(network: Network, folder: str) -> dict[str, Any]:
    """Write the tables, and return the manifest's part about them."""
    names = [_block_name(number) for number in range(len(network.links.blocks))]
    writes = [task(_write_block, folder, name, block) for name, block in zip(names, network.links.blocks)]
    checksums = dict(zip(names, compute(writes, "writing blocks")))
    for name, side in _sides(network).items():
        checksums[name] = _write_table(folder, name, side.to_table())
    return {
        "kind": network.kind,
        "columns": network.columns,
        "shape": network.shape,
        "links": network.n_links,
        "fingerprint": network.fingerprint,
        "block_bounds": network.links.bounds,
        "crc32": checksums,
    }


def write_store(network: Network, folder: storage.Location) -> None:
    with folders.publishing(folder, STORE, content_hash(network)) as (data, manifest):
        manifest["network"] = write_network(network, data)


def read_store(folder: storage.Location) -> Network:
    """Open a store, or the known links of a model."""
    manifest = folders.read_manifest(folder, STORE, MODEL)
    root = storage.absolute(folder)
    data = f"{root}/{manifest['data']}"
    with folders.reading_manifest(root):
        described = manifest["network"]

        def file(name: str) -> tuple[str, int]:
            return f"{data}/{name}", described["crc32"][name]

        def read_side(name: str) -> Ids:
            return Ids.of_table(_parse(_read_file(f"{data}/{name}"), *file(name)))

        sources = read_side("sources.parquet")
        targets = read_side("targets.parquet") if described["kind"] == "bipartite" else sources
        bounds = described["block_bounds"]
        if bounds[:1] + bounds[-1:] != [0, len(sources)] or bounds != sorted(bounds):
            raise folders.damaged(f"{root}/{folders.MANIFEST}", "its blocks do not cover the sources")
        calls = [
            (_parse_block, f"{data}/{_block_name(number)}", *file(_block_name(number)), *span, len(targets))
            for number, span in enumerate(itertools.pairwise(bounds))
        ]
        links = Links(bounds, len(targets), fetch(root, calls))
        columns = tuple(described["columns"])
        return Network.of(described["kind"], sources, targets, links, columns=columns, files=(root,))
