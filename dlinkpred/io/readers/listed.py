"""Sources whose nodes are listed in full, and whose links are positions in those lists."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.graph.keys import to_keys
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.kinds import require_kind
from dlinkpred.io.readers.plan import check_id_lengths
from dlinkpred.io.readers.problems import RowError, excerpt
from dlinkpred.io.readers.source import LinkRows, Piece, Source
from dlinkpred.options.reading import Kind, ReadOptions

Positions = tuple[np.ndarray, np.ndarray]


def node_table(place: str, ids: Iterable[str], labels: Iterable[str] | None = None) -> pa.Table:
    column = arrow.as_text(arrow.strings(ids))
    try:
        if check_id_lengths(column) == 0:
            raise InputError(f"{place}: a node has no id")
    except RowError as error:
        raise InputError(f"{place}, node {error.row + 1}: {error.cause}") from None
    counts = pc.value_counts(column)
    if len(counts) < len(column):
        repeated = next(entry["values"] for entry in counts.to_pylist() if entry["counts"] > 1)
        raise InputError(f"{place}: several nodes have the id {excerpt(repeated)}")
    return arrow.table({"id": column} if labels is None else {"id": column, "label": arrow.strings(labels)})


def numbered_nodes(count: int, first: int) -> pa.Table:
    return arrow.table({"id": arrow.numerals(np.arange(first, first + count))})


def named_nodes(place: str, numbers: Sequence[str], names: Sequence[str]) -> pa.Table:
    """The names are the ids if they tell the nodes apart; otherwise they are labels."""
    names = [name.strip() for name in names]
    if all(names) and len(set(names)) == len(names):
        return node_table(place, names)
    return node_table(place, numbers, names if any(names) else None)


def listed_source(
    sources: pa.Table,
    targets: pa.Table,
    links: Iterable[Positions],
    kind: Kind,
    weighted: bool = False,
    directed: bool = False,
) -> Source:
    pieces = _pieces(sources["id"], targets["id"], links)
    target_nodes = targets if kind == "bipartite" else None
    if kind == "unipartite" and targets is not sources:
        known = pc.is_in(targets["id"], value_set=sources["id"])
        sources = pa.concat_tables([sources, targets.filter(pc.invert(known))])
    return Source(
        pieces,
        kind=kind,
        source_nodes=sources,
        target_nodes=target_nodes,
        directed=directed,
        unused_weights=("weight",) if weighted else (),
    )


def is_symmetric(rows: np.ndarray, columns: np.ndarray) -> bool:
    rows, columns = rows.astype(np.int64), columns.astype(np.int64)
    return np.array_equal(np.unique(to_keys(rows, columns)), np.unique(to_keys(columns, rows)))


@dataclass(frozen=True)
class ListedGraph:
    nodes: pa.Table
    links: np.ndarray
    """The two ends of each link in turn, as positions among the nodes."""
    directed: bool
    weighted: bool
    is_target: np.ndarray | None = None
    """For each node of a two-mode graph, whether it is of the second mode."""

    def source(self, place: str, options: ReadOptions) -> Source:
        tails, heads = self.links[0::2], self.links[1::2]
        two_mode = self.is_target is not None and options.kind != "unipartite"
        # A directed graph is also a bipartite one, of senders and receivers.
        by_direction = not two_mode and self.directed and options.kind == "bipartite"
        if self.is_target is None or not two_mode:
            kind = "bipartite" if by_direction else require_kind(place, options, "unipartite")
            directed = self.directed and not is_symmetric(tails, heads)
            return listed_source(self.nodes, self.nodes, [(tails, heads)], kind, self.weighted, directed)
        backwards = self.is_target[tails]
        for link in np.flatnonzero(backwards == self.is_target[heads])[:1]:
            ends = " and ".join(excerpt(self.nodes["id"][int(end[link])].as_py()) for end in (tails, heads))
            raise InputError(
                f"{place}: {ends} are linked but are on the same side; give {option('kind', 'unipartite')}"
            )
        oriented = np.where(backwards, heads, tails), np.where(backwards, tails, heads)
        sides = [
            self.nodes.take(arrow.integers(np.flatnonzero(side)))
            for side in (~self.is_target, self.is_target)
        ]
        source = listed_source(self.nodes, self.nodes, [oriented], "bipartite", self.weighted)
        return replace(source, source_nodes=sides[0], target_nodes=sides[1])


def _pieces(
    sources: pa.ChunkedArray, targets: pa.ChunkedArray, links: Iterable[Positions]
) -> Iterator[Piece]:
    for rows, columns in links:
        for start in range(0, len(rows), limits.PIECE_ROWS):
            part = slice(start, start + limits.PIECE_ROWS)
            yield partial(_rows, sources, targets, rows[part], columns[part])


def _rows(
    sources: pa.ChunkedArray, targets: pa.ChunkedArray, rows: np.ndarray, columns: np.ndarray
) -> LinkRows:
    ends = {"source": sources.take(arrow.integers(rows)), "target": targets.take(arrow.integers(columns))}
    return LinkRows(arrow.table(ends))
