"""`read`: any input as a network; and other files of pairs in a network's numbers."""

import dataclasses
import os
import re
from typing import Any

import numpy as np
import pyarrow.compute as pc

from dlinkpred import storage
from dlinkpred.engine.checkpoints import Stage
from dlinkpred.engine.execution import compute, current_workdir
from dlinkpred.engine.progress import note
from dlinkpred.errors import InputError
from dlinkpred.graph.blocks import both_ways, to_keys
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.io import folders
from dlinkpred.io.ingest import ingest
from dlinkpred.io.pieces import map_pieces
from dlinkpred.io.readers import Kind, ReadOptions, Rows, Source, open_source
from dlinkpred.io.store import read_store, write_store


def name_of(data: Any) -> str:
    return storage.shown(os.fspath(data)) if isinstance(data, str | os.PathLike) else "the input"


def is_store(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) and folders.is_ours(data)


def read(
    data: Any,
    *,
    kind: Kind | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    where: str | None = None,
    positive: str | None = None,
    source_label: str | int | None = None,
    target_label: str | int | None = None,
    format: str | None = None,
    header: bool | None = None,
) -> Network:
    """Read a network from a file, glob, URL, store, table, matrix or graph. See docs/inputs.md.

    >>> read([("aspirin", "pain"), ("aspirin", "fever"), ("ibuprofen", "pain")])
    <Network: bipartite, 2 × 2 nodes, 3 links>
    """
    options = ReadOptions(format, kind, source, target, where, positive, source_label, target_label, header)
    if not isinstance(data, Network) and not is_store(data):
        return _ingest_once(open_source(data, options), options, name_of(data))
    given = [
        name for name, value in dataclasses.asdict(options).items() if value is not None and name != "kind"
    ]
    if given:
        option = "--" + given[0].replace("_", "-")
        raise InputError(f"{name_of(data)} is a network already, so {option} has no rows to apply to")
    network = data if isinstance(data, Network) else read_store(data)
    if kind not in (None, network.kind):
        raise InputError(f"{name_of(data)} is {network.kind}, not {kind}")
    if network is not data:
        note(f"read {name_of(data)}: {network.describe()}")
    return network


def _ingest_once(source: Source, options: ReadOptions, name: str) -> Network:
    """With a workdir, the network is kept there as a store for as long as its files stay the same."""
    # A web server need not say when a file changes, and a store has no place for absent links.
    is_on_the_web = any(re.search(r"(^|::)https?://", file) for file in source.files)
    if not current_workdir() or not source.files or options.positive or is_on_the_web:
        return ingest(source, name)
    versions = [filesystem.ukey(path) for filesystem, path in map(storage.locate, source.files)]
    folder = str(Stage("network", lambda: (source.files, versions, options)).folder)
    if folders.is_ours(folder):
        try:
            network = dataclasses.replace(read_store(folder), files=source.files)
        except InputError as error:
            note(f"{error}; reading {name} again")
            storage.remove(f"{folder}/{folders.MANIFEST}")
        else:
            note(f"read {name} from the workdir: {network.describe()}")
            return network
    network = ingest(source, name)
    write_store(network, folder)
    return network


def _known_keys(
    rows: Rows, sources: Ids, targets: Ids, bipartite: bool, positive: bool
) -> tuple[np.ndarray, int]:
    table = rows.table
    if "positive" in table.column_names:
        table = table.filter(table["positive"] if positive else pc.invert(table["positive"]))
    first, second = sources.numbers(table["source"]), targets.numbers(table["target"])
    known = (first >= 0) & (second >= 0)
    kept = known if bipartite else known & (first != second)
    keys = to_keys(first[kept], second[kept])
    return keys if bipartite else both_ways(keys), int((~known).sum())


def read_links(pairs: Source, network: Network, positive: bool = True) -> tuple[Links, int]:
    """Pairs between a network's nodes, in its blocks; and the number of rows with an id that it lacks."""
    parts = map_pieces(pairs, _known_keys, *network.lazy_ids, network.bipartite, positive)
    links = Links.of_keys([part.item(0) for part in parts], network.links.bounds, network.shape[1])
    return links.persist(), sum(compute([part.item(1) for part in parts]))
