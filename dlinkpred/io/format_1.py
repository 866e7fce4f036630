"""Opens what format 1 wrote. Nothing else knows its names.

Its Parquet files are those of today. Its manifest had no relations and no checksum, and its scores named
their parts by Python classes and by kernels' constants.
"""

import itertools
from typing import Any

from dlinkpred.engine.bundle import GIVEN, Bundle
from dlinkpred.engine.execution import compute
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network, hash_parts
from dlinkpred.io import folders

_TAGS = {
    "Blend": "format-1-blend",
    "Block": "block",
    "CommonNeighbours": "common-neighbours",
    "Dense": "dense",
    "Embedding": "embedding",
    "Factors": "factors",
    "Features": "format-1-features",
    "InnerNodes": "inner-nodes",
    "Noise": "noise",
    "Ranker": "ranker",
    "SimilarNodes": "format-1-similar-nodes",
    "Similarities": "similarities",
    "Trees": "trees",
    "Walks": "walks",
}
_RENAMED_FIELDS = {"Block": {"starts": "indptr", "columns": "indices"}}
_WORDS = {
    "term": ["weight", "community", "hebb"],
    "scaling": [
        "plain",
        "salton",
        "jaccard",
        "sorenson",
        "hub-promoted",
        "hub-depressed",
        "lhn",
        "contained",
    ],
}


def upgrade_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """Leaves what is amiss for the validation that follows."""
    upgraded = dict(manifest)
    if isinstance(network := manifest.get("network"), dict):
        tables = ("source", "target") if network.get("kind") == "bipartite" else ("node", "node")
        upgraded["network"] = network | {
            "name": "links",
            "tables": tables,
            "other_tables": [],
            "evidence": [],
        }
    if isinstance(scores := manifest.get("scores"), dict):
        graph = "linked nodes" if manifest.get("method") == "auto" else "network"
        upgraded["scores"] = scores | {
            "shared": "right.npz" if scores.get("has_right") else None,
            "graph": graph if scores.get("needs_graph") else None,
            "tags": list(_TAGS.values()),
        }
    return upgraded


def _tag_of(class_name: str) -> str:
    """A user's own scorer is the latest class of its name."""
    own = {cls.__name__: cls.tag for cls in list(Bundle.types.values())}
    return (own | _TAGS)[class_name]


def upgrade_layout(layout: Any) -> Any:
    match layout:
        case list():
            return [upgrade_layout(item) for item in layout]
        case {"given": _}:
            return {"tag": GIVEN, "fields": {}}
        case {"dict": items}:
            return {"dict": {key: upgrade_layout(item) for key, item in items.items()}}
        case {"bundle": name, "parts": {"dict": parts}}:
            renamed = _RENAMED_FIELDS.get(name, {})
            fields = {renamed.get(key, key): upgrade_layout(part) for key, part in parts.items()}
            if name in ("CommonNeighbours", "InnerNodes"):
                fields |= {key: words[fields[key]] for key, words in _WORDS.items()}
            return {"tag": _tag_of(name), "fields": fields}
    return layout


def fingerprint(network: Network, stored: Links) -> str:
    """As it was when the links lay in the `stored` blocks. It shows whether the manifest was edited."""
    return hash_parts(
        [network.kind.encode(), *network.sources.content(), *network.targets.content(), *stored.digests]
    )


def _fits(part: Any, method: str, first: int, stop: int, has_shared: bool) -> bool:
    if has_shared:
        return part.tag == "embedding" and (part.first, len(part.biases)) == (first, stop - first)
    return part.tag != "embedding" and (part.tag == _TAGS["Blend"]) == (method == "auto")


def check_scores(root: str, method: str, bounds: list[int], parts: list[Lazy[Any]], has_shared: bool) -> None:
    """Refuse a manifest that was edited to say something else of its scores than the files do."""
    spans = itertools.pairwise(bounds)
    if not all(compute([task(_fits, part, method, *span, has_shared) for part, span in zip(parts, spans)])):
        raise folders.damaged(f"{root}/{folders.MANIFEST}", "it describes other scores than its files hold")
