"""The network store: node tables, and each relation in blocks, all plain Parquet. See docs/formats.md."""

import dataclasses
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
from dlinkpred.graph.keys import LINK_COLUMNS
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.graph.relations import Relation
from dlinkpred.io import folders
from dlinkpred.io.pieces import workers_see
lazy from dlinkpred.io import format_1, manifests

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
    columns = {"source": block.rows(), "target": block.indices} | block.link_columns()
    table = arrow.table({key: to_arrow(values) for key, values in columns.items()})
    return _write_table(folder, name, table, column_encoding={"source": "DELTA_BINARY_PACKED"})


def _parse_block(data: bytes, url: str, checksum: int, first: int, stop: int, width: int) -> Block:
    table = _parse(data, url, checksum)
    indptr = np.searchsorted(to_numpy(table["source"], np.int32), np.arange(first, stop + 1, dtype=np.int32))
    indices = to_numpy(table["target"], np.int32)
    # Kernels check no bounds.
    rows_fit = indptr[0] == 0 and indptr[-1] == len(indices)
    if not rows_fit or indices.min(initial=0) < 0 or indices.max(initial=-1) >= width:
        raise folders.damaged(url, "its links lie outside the block that the manifest describes")
    columns = {name: to_numpy(table[name], LINK_COLUMNS[name]) for name in table.column_names[2:]}
    return Block(first, width, indptr, indices, **columns)


def _block_files(relation: int, bounds: list[int]) -> list[str]:
    """Relation 0 is the target. Files are numbered, since the names of relations are the users' text."""
    folder = f"evidence-{relation:05d}" if relation else "links"
    return [f"{folder}/{number:05d}.parquet" for number in range(len(bounds) - 1)]


def _node_files(tables: tuple[str, str], others: list[str]) -> dict[str, str]:
    """The table in each file."""
    further = {f"nodes/{number:05d}.parquet": name for number, name in enumerate(others, 1)}
    return {"sources.parquet": tables[0], "targets.parquet": tables[1]} | further


def content_hash(network: Network) -> str:
    """Differs whenever the written files would."""
    labels = [side.labels and side.labels.to_pylist() for side in network.nodes.values()]
    hashed_labels = hashlib.sha256(repr(labels).encode()).hexdigest()
    bounds = [relation.links.bounds for relation in (network.target, *network.evidence)]
    return digest(network.fingerprint, list(network.nodes), hashed_labels, bounds, pa.__version__)


def _describe_relation(relation: Relation) -> dict[str, Any]:
    return {
        "name": relation.name,
        "role": relation.role,
        "tables": relation.tables,
        "symmetric": relation.symmetric,
        "is_type": relation.is_type,
        "block_bounds": relation.links.bounds,
    }


def write_network(network: Network, folder: str) -> dict[str, Any]:
    """Write the tables, and return the manifest's part about them."""
    writes = {
        name: task(_write_block, folder, name, block)
        for number, relation in enumerate([network.target, *network.evidence])
        for name, block in zip(_block_files(number, relation.links.bounds), relation.links.blocks)
    }
    checksums = dict(zip(writes, compute(list(writes.values()), "writing blocks")))
    others = [name for name in network.nodes if name not in network.target.tables]
    for file, name in _node_files(network.target.tables, others).items():
        checksums[file] = _write_table(folder, file, network.nodes[name].to_table())
    return {
        "kind": network.kind,
        "columns": network.columns,
        "reading": dataclasses.asdict(network.reading),
        "shape": network.shape,
        "links": network.n_links,
        "fingerprint": network.fingerprint,
        "name": network.target.name,
        "tables": network.target.tables,
        "block_bounds": network.links.bounds,
        "other_tables": others,
        "evidence": [_describe_relation(relation) for relation in network.evidence],
        "crc32": checksums,
    }


def write_store(network: Network, folder: storage.Location) -> None:
    with folders.publishing(folder, STORE, content_hash(network)) as (data, manifest):
        manifest["network"] = write_network(network, data)


def read_store(folder: storage.Location) -> Network:
    """Open a store, or the network of a model."""
    return read_network(storage.absolute(folder), manifests.read(folder, manifests.Manifest, STORE, MODEL))


def read_network(root: str, manifest: manifests.Manifest) -> Network:
    described, manifest_url = manifest.network, f"{root}/{folders.MANIFEST}"

    def locate(file: str) -> tuple[str, int]:
        if file not in described.crc32:
            raise folders.damaged(manifest_url, f"it lacks the checksum of {file}")
        return f"{root}/{manifest.data}/{file}", described.crc32[file]

    nodes: dict[str, Ids] = {}
    for file, name in _node_files(described.tables, described.other_tables).items():
        if name not in nodes:
            url, checksum = locate(file)
            nodes[name] = Ids.of_table(_parse(_read_file(url), url, checksum))

    def read_relation(number: int, entry: manifests.RelationEntry) -> Relation:
        bounds, (height, width) = entry.block_bounds, (len(nodes[name]) for name in entry.tables)
        if bounds[-1] != height:
            raise folders.damaged(manifest_url, "its blocks do not cover the sources")
        files = map(locate, _block_files(number, bounds))
        calls = [
            (_parse_block, url, url, checksum, *span, width)
            for (url, checksum), span in zip(files, itertools.pairwise(bounds))
        ]
        links = Links(bounds, width, fetch(root, calls))
        return Relation(entry.name, entry.tables, entry.symmetric, links, entry.role, entry.is_type)

    target, *evidence = itertools.starmap(read_relation, enumerate([described.target, *described.evidence]))
    network = Network.of_relations(
        nodes, target, evidence, columns=described.columns, reading=described.reading, files=(root,)
    )
    if manifest.version == 1 and format_1.fingerprint(network, target.links) != described.fingerprint:
        raise folders.damaged(manifest_url, "it describes another network than its files hold")
    return network
