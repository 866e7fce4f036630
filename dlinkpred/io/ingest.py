"""Builds a network from rows of text ids: number the nodes, then send each link to its block."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.execution import compute, compute_one, persist
from dlinkpred.engine.lazy import Lazy, literal, task, tree_reduce
from dlinkpred.engine.progress import note
from dlinkpred.errors import InputError
from dlinkpred.graph import arrow, ids
from dlinkpred.graph.blocks import both_ways, to_keys
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.links import BLOCK_SIZE, Links, even_bounds
from dlinkpred.graph.network import Network
from dlinkpred.io.pieces import map_pieces
from dlinkpred.io.readers import MAX_NODES, Rows, Source
from dlinkpred.text import printable

SIDES = ("source", "target")


@dataclass(frozen=True, eq=False)
class _Encoded(Bundle):
    """A piece with its ids replaced by numbers of its own. The lists have one item for each side."""

    numbers: list[np.ndarray]
    texts: list[pa.Array]
    labels: list[pa.Table | None]
    positive: np.ndarray | None
    dropped: Counter[str]


def _one_label_each(tables: list[pa.Table | None]) -> pa.Table | None:
    """The least label, so that the order of the rows does not decide."""
    if not (found := [table for table in tables if table is not None]):
        return None
    table = pa.concat_tables(found)
    table = table.filter(pc.not_equal(table["label"], arrow.string("")))
    least = table.group_by("id", use_threads=False).aggregate([("label", "min")])
    return arrow.table({"id": least["id"], "label": least["label_min"]})


def _encode(rows: Rows, unipartite: bool) -> _Encoded:
    table, dropped = rows.table, Counter(rows.dropped)
    if unipartite:
        table = table.filter(pc.not_equal(table["source"], table["target"]))
        dropped["self-loops"] += rows.table.num_rows - table.num_rows
    numbers, texts = zip(*(ids.factorize(table[side]) for side in SIDES))
    labels = [
        _one_label_each([arrow.table({"id": table[side], "label": table[f"{side}_label"]})])
        if f"{side}_label" in table.column_names
        else None
        for side in SIDES
    ]
    positive = ids.to_numpy(table["positive"], np.uint8) > 0 if "positive" in table.column_names else None
    return _Encoded(list(numbers), list(texts), labels, positive, dropped)


def _count_rows(piece: _Encoded) -> tuple[int, int, Counter[str], bool]:
    rows = len(piece.numbers[0])
    linked = rows if piece.positive is None else int(piece.positive.sum())
    return linked, rows - linked, piece.dropped, any(labels is not None for labels in piece.labels)


def _side_ids(piece: _Encoded, side: int) -> pa.Array:
    return piece.texts[side]


def _side_labels(piece: _Encoded, side: int) -> pa.Table | None:
    return piece.labels[side]


def _number_nodes(texts: pa.Array, labels: pa.Table | None) -> Ids:
    if len(texts) > MAX_NODES:
        raise InputError(f"the network has {len(texts):,} nodes on one side; the limit is {MAX_NODES:,}")
    nodes = Ids.of_distinct(texts)
    return nodes if labels is None else nodes.with_labels(labels)


def _nodes(pieces: list[Lazy[_Encoded]], sides: list[int], source: Source, labelled: bool) -> Lazy[Ids]:
    tables = [(source.source_nodes, source.target_nodes)[side] for side in sides]
    listed = [table for table in tables if table is not None]
    texts = [task(_side_ids, piece, side) for piece in pieces for side in sides]
    texts += [literal(Ids.of_table(table).texts) for table in listed]
    labels = [task(_side_labels, piece, side) for piece in pieces for side in sides] if labelled else []
    labels += [literal(table.select(["id", "label"])) for table in listed if "label" in table.column_names]
    merged = tree_reduce(ids.union, [*texts, literal(arrow.strings([]))] if listed else texts, width=4)
    return task(_number_nodes, merged, tree_reduce(_one_label_each, labels) if labels else None)


def _shared_ids(sources: Ids, targets: Ids) -> list[str]:
    small, large = sorted([sources, targets], key=len)
    return list(large.take(np.flatnonzero(small.numbers(large.texts) >= 0)[:3]).texts.to_pylist())


def _renumber(piece: _Encoded, sources: Ids, targets: Ids, positive: bool) -> np.ndarray:
    rows = sources.numbers(piece.texts[0])[piece.numbers[0]]
    columns = targets.numbers(piece.texts[1])[piece.numbers[1]]
    if piece.positive is not None:
        rows, columns = rows[piece.positive == positive], columns[piece.positive == positive]
    return to_keys(rows, columns)


def ingest(source: Source, name: str) -> Network:
    """Read an opened input, and say in one line what it held. `name` stands for it in messages."""
    unipartite = source.kind == "unipartite"
    pieces = map_pieces(source, _encode, unipartite)
    counts = compute([task(_count_rows, piece) for piece in pieces])
    linked, unlinked = sum(count[0] for count in counts), sum(count[1] for count in counts)
    dropped: Counter[str] = sum((count[2] for count in counts), Counter())
    if not linked:
        reasons = "".join(f"; {count:,} rows {reason}" for reason, count in dropped.items() if count)
        raise InputError(f"{name} has no links{reasons}")
    labelled = any(count[3] for count in counts)
    nodes = [_nodes(pieces, sides, source, labelled) for sides in ([[0, 1]] if unipartite else [[0], [1]])]
    found = compute(nodes, "numbering nodes")
    sources, targets = found[0], found[-1]
    if source.kind is None and (shared := compute_one(task(_shared_ids, *nodes))):
        raise InputError(
            f"both columns of {name} hold ids such as {', '.join(map(repr, shared))}: say --kind unipartite "
            "if an id is one node in either column, or --kind bipartite if the columns name different things"
        )

    def keys(positive: bool) -> list[Lazy[np.ndarray]]:
        found = [task(_renumber, piece, nodes[0], nodes[-1], positive) for piece in pieces]
        return persist([task(both_ways, part) for part in found] if unipartite else found, "numbering links")

    absent_keys, link_keys = keys(False) if unlinked else [], keys(True)
    del pieces[:]
    bounds = even_bounds(len(sources), -(-linked * (1 + unipartite) // (6 * BLOCK_SIZE)))
    links = Links.of_keys(link_keys, bounds, len(targets))
    del link_keys
    network = Network.of(source.kind or "bipartite", sources, targets, links)
    absent = None
    if unlinked:
        absent = (
            Links.of_keys(absent_keys, network.links.bounds, len(targets)).without(network.links).persist()
        )
    dropped["duplicates"] = linked - network.n_links
    facts = [network.describe()] + [f"{unlinked:,} known absent"] * bool(unlinked)
    if reasons := ", ".join(f"{count:,} {reason}" for reason, count in dropped.items() if count):
        facts.append(f"rows dropped: {reasons}")
    note(printable(f"read {name} ({', '.join(source.columns)}): " + "; ".join([*facts, *source.notes])))
    return replace(network, columns=source.columns, absent=absent, files=source.files)
