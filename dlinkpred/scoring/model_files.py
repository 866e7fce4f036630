"""A model as a folder: a manifest, a store of its network, and its scores' arrays. See docs/formats.md."""

import importlib.metadata
import itertools
import pkgutil
import uuid
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dlinkpred import scoring, storage
from dlinkpred.engine import bundle
from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.execution import compute, persist
from dlinkpred.engine.lazy import task
from dlinkpred.errors import InputError
from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.graph.network import Network
from dlinkpred.graph.pruning import linked_nodes_only
from dlinkpred.io import folders
from dlinkpred.io.output import check_apart
from dlinkpred.io.store import MODEL, fetch, read_network, write_network
from dlinkpred.kernels.hashing import pair_noise
from dlinkpred.scoring.scores import Scores
from dlinkpred.version import __version__
lazy from dlinkpred.io import format_1, manifests

_LIBRARIES = ("dask", "lightgbm", "numba", "numpy", "pyarrow", "scipy")
_SHARED_FILE = "shared.npz"


def _unordered_hash(block: Block, is_transposed: bool) -> list[int]:
    """Sums over the links, so that a block can be checked against its transpose without a sort."""
    rows, columns = (block.indices, block.rows()) if is_transposed else (block.rows(), block.indices)
    hashes = pair_noise(0, rows, columns, False).view(np.uint64)
    column_bits = [values.view(f"u{values.itemsize}") for values in block.link_columns().values()]
    return [int(hashes.sum()), *(int(hashes @ bits) for bits in column_bits)]


class _TrainingGraph(NamedTuple):
    """Tells the network's own graph, which the store holds already, from any other."""

    facts: tuple[bool, bool, tuple[int, int]]
    bounds: list[int]
    digests: list[bytes]

    def matches(self, part: Bundle) -> bool:
        # By content, since a graph that has moved between workers is a copy.
        if type(part) is not Graph or (part.same_nodes, part.symmetric, part.shape) != self.facts:
            return False
        blocks = (Block.stack([part.by_source], *span) for span in itertools.pairwise(self.bounds))
        if [block.digest() for block in blocks] != self.digests:
            return False
        return _unordered_hash(part.by_source, False) == _unordered_hash(part.by_target, True)


def _save_arrays(folder: str, name: str, part: Bundle, graph: _TrainingGraph) -> set[str]:
    return bundle.save(f"{folder}/{name}", part, within=folder, leave_out=graph.matches)


def _score_files(bounds: list[int], shared_file: str | None) -> list[str]:
    names = [f"{number:05d}.npz" for number in range(len(bounds) - 1)]
    return [f"scores/{name}" for name in [*names, shared_file] if name]


def write_model(folder: storage.Location, network: Network, scores: Scores, fit: dict[str, Any]) -> None:
    """`fit` has the method, its parameters, the seed and the findings."""
    check_apart(folder, network.files)
    shared_file = _SHARED_FILE if scores.shared else None
    facts = network.same_nodes, network.symmetric, network.shape
    graph = _TrainingGraph(facts, network.links.bounds, network.links.digests)
    with folders.publishing(folder, MODEL, uuid.uuid4().hex) as (data, manifest):
        files = zip(_score_files(scores.bounds, shared_file), [*scores.parts, scores.shared])
        writes = [task(_save_arrays, data, name, part, graph) for name, part in files]
        tags: set[str] = set().union(*compute(writes, "saving"))
        versions = {name: importlib.metadata.version(name) for name in _LIBRARIES}
        manifest.update(
            fit,
            libraries={"dlinkpred": __version__} | versions,
            scores={
                "bounds": scores.bounds,
                "shared": shared_file,
                "graph": "network" if bundle.GIVEN in tags else None,
                "tags": sorted(tags - {bundle.GIVEN}),
            },
            network=write_network(network, data),
        )


def _classes_of(tags: list[str], root: str) -> tuple[type[Bundle], ...]:
    """A class is known once its module is imported. Ours are in this package; a file can import none."""
    for module in pkgutil.walk_packages(scoring.__path__, f"{scoring.__name__}."):
        importlib.import_module(module.name)
    if unknown := [tag for tag in tags if tag not in Bundle.types]:
        raise InputError(
            f"{storage.shown(root)} needs the scorer {unknown[0]!r}: import the module that defines it "
            "before loading, or upgrade dlinkpred if a later release wrote the model"
        )
    return tuple(Bundle.types[tag] for tag in tags)


def _load_arrays(
    content: bytes,
    url: str,
    graph: Graph | None,
    upgrade: Callable[[Any], Any] | None,
    classes: tuple[type[Bundle], ...],
) -> Any:
    """Receiving `classes` makes a fresh worker import them."""
    try:
        return bundle.load(content, graph, upgrade)
    except bundle.Damaged as error:
        raise folders.damaged(url, error) from None


def read_model(folder: storage.Location) -> tuple[Network, Scores, manifests.ModelManifest]:
    manifest, root = manifests.read(folder, manifests.ModelManifest, MODEL), storage.absolute(folder)
    layout, is_format_1 = manifest.scores, manifest.version == 1
    classes = _classes_of(layout.tags, root)
    network, graph = read_network(root, manifest), None
    if layout.graph:
        graph = (linked_nodes_only(network) if layout.graph == "linked nodes" else network).graph
    upgrade = format_1.upgrade_layout if is_format_1 else None
    urls = [f"{root}/{manifest.data}/{name}" for name in _score_files(layout.bounds, layout.shared)]
    parts = persist(
        fetch(root, [(_load_arrays, url, url, graph, upgrade, classes) for url in urls]), "loading"
    )
    shared = parts.pop() if layout.shared else None
    if is_format_1:
        format_1.check_scores(root, manifest.method, layout.bounds, parts, shared is not None)
    return network, Scores(layout.bounds, parts, shared), manifest
