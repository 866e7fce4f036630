"""Builds a network from rows of text ids: number the nodes, then send each link to its block."""

import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.execution import compute, compute_one, persist
from dlinkpred.engine.lazy import Lazy, literal, task, tree_reduce
from dlinkpred.engine.progress import note
from dlinkpred.errors import DataWarning, InputError, option
from dlinkpred.graph import arrow, ids
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.keys import both_ways, to_keys
from dlinkpred.graph.links import BLOCK_SIZE, Links, even_bounds
from dlinkpred.graph.network import Network
from dlinkpred.io.pieces import map_pieces
from dlinkpred.io.readers import MAX_NODES, LinkRows, Source
from dlinkpred.io.readers.plan import SIDES
from dlinkpred.text import printable

_PACKAGE = str(Path(__file__).parents[1])
_ROUTINE = ("filtered out", "commented out", "repeating the header")
"""Reasons to drop a row that lose no link against the user's will."""


@dataclass(frozen=True, eq=False)
class _Encoded(Bundle):
    """A piece with its ids replaced by numbers of its own. The lists have one item for each side."""

    numbers: list[np.ndarray]
    texts: list[pa.Array]
    labels: list[pa.Table | None]
    positive: np.ndarray | None
    dropped: Counter[str]
    weighted: bool


def _one_label_each(tables: list[pa.Table | None]) -> pa.Table | None:
    """The least label, so that the order of the rows does not decide."""
    if not (found := [table for table in tables if table is not None]):
        return None
    table = pa.concat_tables(found)
    table = table.filter(pc.not_equal(table["label"], arrow.string("")))
    least = table.group_by("id", use_threads=False).aggregate([("label", "min")])
    return arrow.table({"id": least["id"], "label": least["label_min"]})


def _encode(rows: LinkRows, unipartite: bool) -> _Encoded:
    table, dropped = rows.table, Counter(rows.dropped)
    if unipartite:
        table = table.filter(pc.not_equal(table["source"], table["target"]))
        dropped["self-loops"] += rows.table.num_rows - table.num_rows
    numbers, texts = zip(*(ids.factorize(table[side]) for side in SIDES))
    if rows.unlinked is not None:
        texts = (ids.union([texts[0], rows.unlinked]), texts[1])
    labels = [
        _one_label_each([arrow.table({"id": table[side], "label": table[f"{side}_label"]})])
        if f"{side}_label" in table.column_names
        else None
        for side in SIDES
    ]
    positive = ids.to_numpy(table["positive"], np.uint8) > 0 if "positive" in table.column_names else None
    return _Encoded(list(numbers), list(texts), labels, positive, dropped, rows.weighted)


def _count_rows(piece: _Encoded) -> tuple[int, int, Counter[str], bool, bool]:
    rows = len(piece.numbers[0])
    linked = rows if piece.positive is None else int(piece.positive.sum())
    return (
        linked,
        rows - linked,
        piece.dropped,
        any(labels is not None for labels in piece.labels),
        piece.weighted,
    )


def _side_ids(piece: _Encoded, side: int) -> pa.Array:
    return piece.texts[side]


def _side_labels(piece: _Encoded, side: int) -> pa.Table | None:
    return piece.labels[side]


def _number_nodes(
    texts: pa.Array, labels: pa.Table | None, types: list[pa.DataType], keeps_order: bool
) -> Ids:
    if len(texts) > MAX_NODES:
        raise InputError(f"the network has {len(texts):,} nodes on one side; the limit is {MAX_NODES:,}")
    nodes = (Ids(texts) if keeps_order else Ids.of_distinct(texts)).with_type(types)
    return nodes if labels is None else nodes.with_labels(labels)


def _plain(texts: pa.Array) -> pa.Array:
    return ids.plain_spelling(texts, b".0" in ids.text_bytes(texts) and ids.are_whole_numbers(texts))


def _merge_spellings(texts: pa.Array) -> tuple[pa.Array, list[str]]:
    """Ids stay as they are unless two of them spell one id. Also returns what the user should know."""
    remarks = []
    if (plain := _plain(texts)) is not texts and len(merged := ids.factorize(plain)[1]) < len(texts):
        remarks.append(
            f"{len(texts) - len(merged):,} ids merged with another spelling of the same number or accent"
        )
        texts = merged
    if pc.any(pc.equal(texts, arrow.string("NA"))).as_py():
        remarks.append("NA taken as an id")
    return texts, remarks


def _nodes(
    pieces: list[Lazy[_Encoded]], sides: list[int], source: Source, labelled: bool
) -> tuple[Lazy[Ids], Lazy[list[str]]]:
    tables = [(source.source_nodes, source.target_nodes)[side] for side in sides]
    listed = [table for table in tables if table is not None]
    texts = [literal(arrow.whole(table["id"])) for table in listed]
    if not source.keeps_order:
        texts += [task(_side_ids, piece, side) for piece in pieces for side in sides]
    labels = [task(_side_labels, piece, side) for piece in pieces for side in sides] if labelled else []
    labels += [literal(table.select(["id", "label"])) for table in listed if "label" in table.column_names]
    merged = task(_merge_spellings, tree_reduce(ids.union, texts, width=4))
    # pandas turns whole numbers into floats where one is missing, so beside those the floats give way.
    types = sorted(
        (source.id_types[side] for side in sides), key=lambda t: (t != pa.string(), pa.types.is_floating(t))
    )
    label_table = tree_reduce(_one_label_each, labels) if labels else None
    return task(_number_nodes, merged.item(0), label_table, types, source.keeps_order), merged.item(1)


def _shared_ids(sources: Ids, targets: Ids) -> list[str]:
    small, large = (_plain(side.texts) for side in sorted([sources, targets], key=len))
    shared = np.flatnonzero(Ids(ids.factorize(small)[1]).exact_numbers(large) >= 0)
    return list(large.take(arrow.integers(shared[:3])).to_pylist())


def _renumber(piece: _Encoded, sources: Ids, targets: Ids, positive: bool, unipartite: bool) -> np.ndarray:
    rows = sources.numbers(piece.texts[0])[piece.numbers[0]]
    columns = targets.numbers(piece.texts[1])[piece.numbers[1]]
    if piece.positive is not None:
        rows, columns = rows[piece.positive == positive], columns[piece.positive == positive]
    keys = to_keys(rows, columns)
    # Two spellings of one id make a self-loop that their texts did not show.
    return both_ways(keys[rows != columns]) if unipartite else keys


def ingest(source: Source, name: str) -> Network:
    """Read an opened input, and say in one line what it held. `name` stands for it in messages."""
    unipartite = source.kind == "unipartite"
    pieces = map_pieces(source, _encode, unipartite)
    counts = compute([task(_count_rows, piece) for piece in pieces])
    linked, unlinked = sum(count[0] for count in counts), sum(count[1] for count in counts)
    dropped: Counter[str] = sum((count[2] for count in counts), Counter())
    if source.doubt and source.doubt[0] == linked + unlinked + dropped.total():
        raise InputError(source.doubt[1])
    if not linked:
        reasons = "".join(f"; {count:,} rows {reason}" for reason, count in dropped.items() if count)
        raise InputError(f"{name} has no links{reasons}")
    labelled = any(count[3] for count in counts)
    if any(count[4] for count in counts):
        source = replace(source, unused_weights=("weight",))
    sides = [[0, 1]] if unipartite else [[0], [1]]
    nodes, remarks = zip(*(_nodes(pieces, side, source, labelled) for side in sides))
    found = compute([*nodes, *remarks], "numbering nodes")
    sources, targets = found[0], found[len(nodes) - 1]
    if source.kind is None and (shared := compute_one(task(_shared_ids, *nodes))):
        raise InputError(
            f"both columns of {name} hold ids such as {', '.join(map(repr, shared))}: give "
            f"{option('kind', 'unipartite')} if an id is one node in either column, or "
            f"{option('kind', 'bipartite')} if the columns name different things"
        )

    def keys(positive: bool) -> list[Lazy[np.ndarray]]:
        parts = [task(_renumber, piece, nodes[0], nodes[-1], positive, unipartite) for piece in pieces]
        return persist(parts, "numbering links")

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
    _report(
        name, source, network, unlinked, +dropped, [remark for some in found[len(nodes) :] for remark in some]
    )
    return replace(network, columns=source.columns, absent=absent, files=source.files)


def _report(
    name: str, source: Source, network: Network, unlinked: int, dropped: Counter[str], remarks: list[str]
) -> None:
    """Says in one line what was read, and warns of what was lost."""

    def listed(reasons: Iterable[str]) -> list[str]:
        text = ", ".join(f"{dropped[reason]:,} {reason}" for reason in reasons)
        return [f"rows dropped: {text}"] if text else []

    ignored = [*source.ignored(network.kind), *dict.fromkeys(remarks)]
    facts = [network.describe(), *[f"{unlinked:,} known absent"] * bool(unlinked), *listed(dropped)]
    note(
        printable(
            f"read {name} ({', '.join(source.columns)}): " + "; ".join([*facts, *ignored, *source.notes])
        )
    )
    # Matrices and many files hold each undirected link in both directions.
    is_mirrored = network.symmetric and (
        source.source_nodes is not None or dropped["duplicates"] == network.n_links
    )
    lost = [
        reason
        for reason in dropped
        if reason not in _ROUTINE and not (reason == "duplicates" and is_mirrored)
    ]
    if losses := [*listed(lost), *ignored]:
        message = printable(f"reading {name}: {'; '.join(losses)}")
        warnings.warn(message, DataWarning, skip_file_prefixes=(_PACKAGE,))
