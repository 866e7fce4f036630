"""A model as a folder: a manifest, a store of its known links, and its arrays. See docs/formats.md."""

import importlib.metadata
import uuid
from typing import Any

from dlinkpred import storage
from dlinkpred.engine import bundle
from dlinkpred.engine.execution import compute, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.graph.blocks import Graph
from dlinkpred.graph.pruning import linked_nodes_only
from dlinkpred.io import folders
from dlinkpred.io.output import check_apart
from dlinkpred.io.store import MODEL, fetch, read_store, write_network
from dlinkpred.scoring import (
    blend,  # noqa: F401
    matrices,  # noqa: F401
    paths,  # noqa: F401 (defines the classes that saved files name)
)
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.scores import Scores
from dlinkpred.version import __version__

_LIBRARIES = ("dask", "lightgbm", "numba", "numpy", "pyarrow", "scipy")


def _save_arrays(folder: str, name: str, part: bundle.Bundle) -> bool:
    return bundle.save(f"{folder}/{name}", part, elsewhere=Graph, within=folder)


def _load_arrays(content: bytes, url: str, graph: Graph | None) -> Any:
    try:
        return bundle.load(content, graph)
    except bundle.Damaged as error:
        raise folders.damaged(url, error) from None


def _file_names(bounds: list[int], has_right: bool) -> list[str]:
    return [f"scores/{number:05d}.npz" for number in range(len(bounds) - 1)] + [
        "scores/right.npz"
    ] * has_right


def save_model(model: Model, folder: storage.Location) -> None:
    check_apart(folder, model.network.files)
    scores = model.scores
    with folders.publishing(folder, MODEL, uuid.uuid4().hex) as (data, manifest):
        parts = zip(_file_names(scores.bounds, scores.shared is not None), [*scores.parts, scores.shared])
        needs_graph = compute([task(_save_arrays, data, name, part) for name, part in parts], "saving")
        manifest.update(
            method=model.method,
            parameters=model.parameters,
            seed=model.seed,
            findings=model.findings,
            libraries={"dlinkpred": __version__}
            | {name: importlib.metadata.version(name) for name in _LIBRARIES},
            scores={
                "bounds": scores.bounds,
                "has_right": scores.shared is not None,
                "needs_graph": any(needs_graph),
            },
            network=write_network(model.network, data),
        )


def load(folder: storage.Location) -> Model:
    """Open a model that `Model.save` or `--save-model` wrote."""
    manifest = folders.read_manifest(folder, MODEL)
    network, root = read_store(folder), storage.absolute(folder)
    with folders.reading_manifest(root):
        layout = manifest["scores"]
        # A blend's parts know only the nodes that have links.
        known = linked_nodes_only(network) if manifest["method"] == "auto" else network
        graph = known.graph if layout["needs_graph"] else None
        urls = [
            f"{root}/{manifest['data']}/{name}" for name in _file_names(layout["bounds"], layout["has_right"])
        ]
        parts: list[Lazy[Any]] = fetch(root, [(_load_arrays, url, url, graph) for url in urls])
        persist(parts, "loading")
        right = parts.pop() if layout["has_right"] else None
        described = (manifest[key] for key in ("method", "parameters", "seed", "findings"))
        return Model(network, Scores(layout["bounds"], parts, right), *described)
