"""Any input as a network."""

import dataclasses
import os
import re
from typing import Any

from dlinkpred import storage
from dlinkpred.engine.checkpoints import Stage
from dlinkpred.engine.execution import current_workdir
from dlinkpred.engine.progress import note
from dlinkpred.errors import InputError, option
from dlinkpred.graph.network import Network
from dlinkpred.io import folders
from dlinkpred.io.ingest import ingest
from dlinkpred.io.readers import Source, open_source
from dlinkpred.io.readers.files import is_location
from dlinkpred.io.readers.side_inputs import side_inputs
from dlinkpred.io.side import with_side
from dlinkpred.io.store import read_store, write_store
from dlinkpred.options.reading import SIDE_OPTIONS, ReadOptions


def name_of(data: Any) -> str:
    return storage.shown(os.fspath(data)) if is_location(data) else "the input"


def is_store(data: Any) -> bool:
    """A member of an archive never is: a path below it would be taken for one below the archive."""
    return is_location(data) and not re.match(r"(zip|tar)://", os.fspath(data)) and folders.is_ours(data)


def read(data: Any, **given: Any) -> Network:
    """A network from a file, glob, URL, store, table, matrix or graph, by the fields of `ReadOptions`."""
    options = ReadOptions(**given)
    network = _read_links(data, dataclasses.replace(options, **dict.fromkeys(SIDE_OPTIONS)))
    for name in SIDE_OPTIONS:
        for side in side_inputs(getattr(options, name)):
            called = name_of(side) if is_location(side) else option(name)
            opened = read(side) if is_store(side) else side
            network = with_side(network, name, opened, called, options.encoding)
    return network


def _read_links(data: Any, options: ReadOptions) -> Network:
    if not isinstance(data, Network) and not is_store(data):
        return _ingest_once(open_source(data, options), options, name_of(data))
    for name in options.given().keys() - {"kind"}:
        raise InputError(f"{name_of(data)} is a network already, so {option(name)} has no rows to apply to")
    network = data if isinstance(data, Network) else read_store(data)
    if options.kind not in (None, network.kind):
        raise InputError(f"{name_of(data)} is {network.kind}, not {options.kind}")
    if network is not data:
        note(f"read {name_of(data)}: {network.describe()}")
    return network


def _ingest_once(source: Source, options: ReadOptions, name: str) -> Network:
    """With a workdir, the network is kept there as a store for as long as its files stay the same."""
    # A web server need not say when a file changes.
    is_on_the_web = any(re.search(r"(^|::)https?://", file) for file in source.files)
    if not current_workdir() or not source.files or is_on_the_web:
        return ingest(source, name, options.kind)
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
    network = ingest(source, name, options.kind)
    write_store(network, folder)
    return network
