"""All relations of a network as one graph on a worker, for following paths of any type."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.execution import persist, require_memory
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.graph.blocks import Block, running_sum, to_keys
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.network import Network

_BYTES_A_STEP = 40
_OLDEST = 1 / 8
"""What the oldest link counts for, beside the newest."""


class Outline(NamedTuple):
    name: str
    tables: tuple[str, str]
    symmetric: bool


@dataclass(frozen=True, eq=False)
class Web(Bundle):
    """The nodes of all tables are numbered through, and each has its links in all relations, strongest first.

    A link of relation r is the move 2r and, followed backwards, the move 2r + 1. Relation 0 is the target.
    Its strength is its weight over the geometric mean of its two nodes' degrees in r, and less if it is old.
    """

    outlines: list[Outline]
    firsts: dict[str, int]
    """The number of each table's first node."""
    indptr: np.ndarray
    nodes: np.ndarray
    moves: np.ndarray
    strengths: np.ndarray
    weights: np.ndarray
    names: pa.Array
    """Each node's label, or else its id."""

    def first_of(self, side: int) -> int:
        """The number of the first source (0) or target (1)."""
        return self.firsts[self.outlines[0].tables[side]]

    def locate(self, node: int) -> tuple[str, int]:
        """A node's table, and its number there."""
        table, first = [item for item in self.firsts.items() if item[1] <= node][-1]
        return table, node - first


def _recency(block: Block) -> np.ndarray:
    """For each distinct pair, by the rank of its last time, so that the unit of time does not matter."""
    assert block.time is not None
    times = block.time[np.diff(block.keys(), append=-1) != 0]
    later = len(times) - np.searchsorted(np.sort(times), times, side="right")
    return np.asarray(_OLDEST ** (later / max(1, len(times))))


def _steps(
    number: int, outline: Outline, block: Block, firsts: dict[str, int]
) -> list[tuple[np.ndarray, ...]]:
    """The start, end, move, strength and weight of a relation's links, in each direction."""
    recency = 1.0 if block.time is None else _recency(block)
    block = block.merged()
    rows, columns = block.rows(), block.indices
    weights = np.ones(len(rows), np.float32) if block.weight is None else block.weight.clip(0)
    starts, ends = rows + np.int32(firsts[outline.tables[0]]), columns + np.int32(firsts[outline.tables[1]])
    kept = (weights > 0) & (starts != ends)
    degrees = np.bincount(rows, weights * kept)[rows] * np.bincount(columns, weights * kept)[columns]
    strengths = ((weights * recency)[kept] / np.sqrt(degrees[kept])).astype(np.float32)
    starts, ends, weights = starts[kept], ends[kept], weights[kept]
    moves = np.full(len(starts), 2 * number, np.int16)
    forwards = (starts, ends, moves, strengths, weights)
    return [forwards] if outline.symmetric else [forwards, (ends, starts, moves + 1, strengths, weights)]


def _names(table: Ids) -> pa.Array:
    if table.labels is None:
        return table.texts.cast(pa.large_string())
    labels = table.labels.cast(pa.string())
    has_label = pc.binary_length(labels).cast(pa.bool_())
    return pc.coalesce(pc.if_else(has_label, labels, table.texts), table.texts).cast(pa.large_string())


def _weave(names: list[str], tables: list[Ids], outlines: Sequence[Outline], blocks: list[Block]) -> Web:
    *starts_of_tables, size = running_sum(np.array(list(map(len, tables)))).tolist()
    firsts = dict(zip(names, starts_of_tables))
    parts = (part for each in enumerate(outlines) for part in _steps(*each, blocks[each[0]], firsts))
    starts, nodes, moves, strengths, weights = map(np.concatenate, list(zip(*parts)))
    indptr = running_sum(np.bincount(starts, minlength=size))
    # Positive floats are in the order of their bits.
    order = np.argsort(to_keys(starts, np.iinfo(np.int32).max - strengths.view(np.int32)), kind="stable")
    for column in (nodes, moves, strengths, weights):
        column[:] = column[order]
    all_names = pa.concat_arrays(list(map(_names, tables)))
    return Web(list(outlines), firsts, indptr, nodes, moves, strengths, weights, all_names)


def web_of(network: Network, purpose: str) -> Lazy[Web]:
    """`purpose` is what a refusal for lack of memory speaks of."""
    relations = [network.target.with_links(network.history or network.links), *network.side]
    steps = sum(relation.links.count() * (1 if relation.symmetric else 2) for relation in relations)
    require_memory(_BYTES_A_STEP * steps, f"the whole network, for {purpose},", "use larger workers")
    outlines = tuple(Outline(relation.name, relation.tables, relation.symmetric) for relation in relations)
    blocks = [relation.links.whole() for relation in relations]
    tables = network.lazy_nodes
    return persist([task(_weave, list(tables), list(tables.values()), outlines, blocks)])[0]
