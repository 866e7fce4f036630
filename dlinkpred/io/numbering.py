"""From rows of text ids to numbered nodes and links, a piece at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.execution import compute
from dlinkpred.engine.lazy import Lazy, literal, task, tree_reduce
from dlinkpred.errors import InputError
from dlinkpred.graph import arrow, ids
from dlinkpred.graph.clock import Clock
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.keys import LinkList, to_keys
from dlinkpred.io.readers import MAX_NODES, LinkRows, Source
from dlinkpred.io.readers.plan import SIDES
from dlinkpred.io.times import TimeSpan, on_clock, span_of


@dataclass(frozen=True, eq=False)
class Encoded(Bundle):
    """A piece with its texts replaced by numbers of its own."""

    numbers: list[np.ndarray]
    """For the sources, the targets and any types."""
    texts: list[pa.Array]
    labels: list[pa.Table | None]
    positive: np.ndarray | None
    time: pa.Array | None
    weight: np.ndarray | None
    dropped: Counter[str]
    has_unused_weights: bool
    others: Encoded | None
    """The rows of the types that are not predicted."""

    def __len__(self) -> int:
        return len(self.numbers[0])

    def links(self, rows: np.ndarray, columns: np.ndarray, clock: Clock) -> LinkList:
        """Every row as a link between these nodes. Raises RowError."""
        time = None if self.time is None else on_clock(self.time, clock)
        return LinkList(to_keys(rows, columns), time=time, weight=self.weight)


def encode(rows: LinkRows, same_nodes: bool = False) -> Encoded:
    table, dropped = rows.table, Counter(rows.dropped)
    if same_nodes:
        table = table.filter(pc.not_equal(table["source"], table["target"]))
        dropped["self-loops"] += rows.table.num_rows - table.num_rows
    present = table.column_names
    numbers, texts = zip(*(ids.factorize(table[name]) for name in (*SIDES, "type") if name in present))
    if rows.unlinked is not None:
        texts = (ids.union([texts[0], rows.unlinked]), *texts[1:])
    labels = [
        one_label_each([arrow.table({"id": table[side], "label": table[f"{side}_label"]})])
        if f"{side}_label" in present
        else None
        for side in SIDES
    ]
    return Encoded(
        list(numbers),
        list(texts),
        labels,
        ids.to_numpy(table["positive"], np.uint8) > 0 if "positive" in present else None,
        arrow.whole(table["time"]) if "time" in present else None,
        Clock().encode(table["weight"]).astype(np.float32) if "weight" in present else None,
        dropped,
        rows.weighted,
        None if rows.others is None else encode(LinkRows(rows.others)),
    )


@dataclass
class Tally:
    """What some pieces hold."""

    linked: int = 0
    absent: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    other_types: Counter[str] = field(default_factory=Counter)
    time_spans: list[TimeSpan] = field(default_factory=list)
    has_labels: bool = False
    has_unused_weights: bool = False

    @property
    def rows(self) -> int:
        return self.linked + self.absent + self.dropped.total() + self.other_types.total()


def _tally_piece(piece: Encoded) -> Tally:
    linked = len(piece) if piece.positive is None else int(piece.positive.sum())
    types, spans = Counter[str](), [span_of(piece.time)]
    if (others := piece.others) is not None:
        types.update(dict(zip(others.texts[2].to_pylist(), np.bincount(others.numbers[2]).tolist())))
        spans.append(span_of(others.time))
    has_labels = any(labels is not None for labels in piece.labels)
    known = [span for span in spans if span]
    return Tally(
        linked, len(piece) - linked, piece.dropped, types, known, has_labels, piece.has_unused_weights
    )


def tally(pieces: Sequence[Lazy[Encoded]]) -> Tally:
    total = Tally()
    for part in compute([task(_tally_piece, piece) for piece in pieces]):
        total.linked += part.linked
        total.absent += part.absent
        total.dropped += part.dropped
        total.other_types += part.other_types
        total.time_spans += part.time_spans
        total.has_labels |= part.has_labels
        total.has_unused_weights |= part.has_unused_weights
    return total


def one_label_each(tables: list[pa.Table | None]) -> pa.Table | None:
    """The least label, so that the order of the rows does not decide."""
    if not (found := [table for table in tables if table is not None]):
        return None
    table = pa.concat_tables(found)
    table = table.filter(pc.not_equal(table["label"], arrow.string("")))
    least = table.group_by("id", use_threads=False).aggregate([("label", "min")])
    return arrow.table({"id": least["id"], "label": least["label_min"]})


def _end_ids(piece: Encoded, end: int) -> pa.Array:
    return piece.texts[end]


def end_labels(piece: Encoded, end: int) -> pa.Table | None:
    return piece.labels[end]


def _number_nodes(
    texts: pa.Array, labels: pa.Table | None, types: list[pa.DataType], keeps_order: bool
) -> Ids:
    if len(texts) > MAX_NODES:
        raise InputError(f"the network has {len(texts):,} nodes on one side; the limit is {MAX_NODES:,}")
    nodes = (Ids(texts) if keeps_order else Ids.of_distinct(texts)).with_type(types)
    return nodes if labels is None else nodes.with_labels(labels)


def plain(texts: pa.Array) -> pa.Array:
    content = ids.text_bytes(texts)
    return ids.plain_spelling(texts, (b".0" in content or b"e+" in content) and ids.are_whole_numbers(texts))


def merge_spellings(texts: pa.Array) -> tuple[pa.Array, list[str]]:
    """Ids stay as they are unless two of them spell one id. Also returns what the user should know."""
    remarks = []
    if (same := plain(texts)) is not texts and len(merged := ids.factorize(same)[1]) < len(texts):
        remarks.append(
            f"{len(texts) - len(merged):,} ids merged with another spelling of the same number or accent"
        )
        texts = merged
    if pc.any(pc.equal(texts, arrow.string("NA"))).as_py():
        remarks.append("NA taken as an id")
    return texts, remarks


def node_table(
    pieces: Sequence[Lazy[Encoded]], ends: list[int], source: Source, has_labels: bool = False
) -> tuple[Lazy[Ids], Lazy[list[str]]]:
    """The nodes at these ends of the links, 0 for sources and 1 for targets; and remarks on their ids."""
    tables = [(source.source_nodes, source.target_nodes)[end] for end in ends]
    listed = [table for table in tables if table is not None]
    # Where links have types, a graph also lists the nodes that are on neither side.
    is_typed = source.reading.type is not None
    texts = [] if is_typed else [literal(arrow.whole(table["id"])) for table in listed]
    if is_typed or not source.keeps_order:
        texts += [task(_end_ids, piece, end) for piece in pieces for end in ends]
    labels = [task(end_labels, piece, end) for piece in pieces for end in ends] if has_labels else []
    labels += [literal(table.select(["id", "label"])) for table in listed if "label" in table.column_names]
    merged = task(merge_spellings, tree_reduce(ids.union, texts or [literal(arrow.strings([]))], width=4))
    # pandas turns whole numbers into floats where one is missing, so beside those the floats give way.
    types = sorted(
        (source.id_types[end] for end in ends), key=lambda t: (t != pa.string(), pa.types.is_floating(t))
    )
    label_table = tree_reduce(one_label_each, labels) if labels else None
    return task(_number_nodes, merged.item(0), label_table, types, source.keeps_order), merged.item(1)


def number_links(
    piece: Encoded, sources: Ids, targets: Ids, same_nodes: bool, clock: Clock, positive: bool | None = None
) -> LinkList:
    """The links, or the known absent links, or with None all rows; without those of unknown nodes."""
    found = [nodes.numbers(texts) for nodes, texts in zip((sources, targets), piece.texts)]
    rows, columns = (nodes.take(numbers) for nodes, numbers in zip(found, piece.numbers))
    wanted = [] if all(nodes.min(initial=0) == 0 for nodes in found) else [rows >= 0, columns >= 0]
    if same_nodes:  # two spellings of one id make a self-loop that their texts did not show
        wanted.append(rows != columns)
    if positive is not None and piece.positive is not None:
        wanted.append(piece.positive == positive)
    links = piece.links(rows, columns, clock)
    return links.take(np.logical_and.reduce(wanted)) if wanted else links
