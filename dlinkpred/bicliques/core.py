"""The frequent core: the only links that a concept search reads."""

from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.execution import require_memory
from dlinkpred.engine.lazy import Lazy, literal, task
from dlinkpred.graph.blocks import Block, running_sum, to_keys
from dlinkpred.graph.network import Network


@dataclass(frozen=True, eq=False)
class Core(Bundle):
    """The targets with `min_extent` links, by rising degree, and the sources with `min_intent` of those."""

    by_row: Block
    by_item: Block
    sources: np.ndarray
    targets: np.ndarray


def frequent_targets(network: Network, min_extent: int) -> np.ndarray:
    frequent = np.flatnonzero(network.target_degrees >= min_extent)
    return frequent[np.argsort(network.target_degrees[frequent], kind="stable")]


def _frequent_links(block: Block, targets: np.ndarray, min_intent: int) -> tuple[np.ndarray, ...]:
    items = np.full(block.width, -1, np.int32)
    items[targets] = np.arange(len(targets))
    block = block.where(items[block.indices] >= 0)
    degrees = block.degrees()
    kept = degrees >= min_intent
    return np.flatnonzero(kept) + block.first, degrees[kept], items[block.indices[np.repeat(kept, degrees)]]


def _join_core(parts: list[tuple[np.ndarray, ...]], targets: np.ndarray) -> Core:
    sources, degrees, items = map(np.concatenate, zip(*parts))
    rows = np.repeat(np.arange(len(sources), dtype=np.int32), degrees)
    by_item = Block.of_keys([to_keys(items, rows)], 0, len(targets), len(sources))
    return Core(Block(0, len(targets), running_sum(degrees), items), by_item, sources, targets)


def build_core(network: Network, targets: np.ndarray, min_intent: int) -> Lazy[Core]:
    links = int(network.target_degrees[targets].sum())
    require_memory(36 * links, "the frequent core of the concept search", "raise min_extent")
    shared = literal(targets)
    parts = [task(_frequent_links, block, shared, min_intent) for block in network.links.blocks]
    return task(_join_core, parts, shared)
