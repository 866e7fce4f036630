"""Sources whose nodes are listed in full, and whose links are positions in those lists."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.graph.keys import to_keys
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.kinds import ROW_OPTIONS, require_kind
from dlinkpred.io.readers.plan import SIDES, ColumnPlan, check_id_lengths
from dlinkpred.io.readers.problems import RowError, excerpt
from dlinkpred.io.readers.source import LinkRows, PairOptions, SideOptions, Source
from dlinkpred.io.readers.tables import SAMPLE_ROWS
from dlinkpred.io.readers.vocabulary import TIMES, WEIGHTS
from dlinkpred.options.reading import Kind, ReadOptions

type Positions = tuple[np.ndarray, np.ndarray]
type Attributes = dict[str, pa.Array]
"""By name, a value for each link."""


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
    place: str,
    sources: pa.Table,
    targets: pa.Table,
    links: Positions,
    kind: Kind,
    options: ReadOptions,
    attributes: Attributes | None = None,
) -> Source:
    attributes = attributes or {}
    entries = Entries(place, attributes, options)
    ids = sources["id"], targets["id"]
    pieces = (
        partial(_rows, entries, ids, links, attributes, slice(start, start + limits.PIECE_ROWS))
        for start in range(0, len(links[0]), limits.PIECE_ROWS)
    )
    if kind != "bipartite" and targets is not sources:
        known = pc.is_in(targets["id"], value_set=sources["id"])
        sources = pa.concat_tables([sources, targets.filter(pc.invert(known))])
    target_nodes = targets if kind == "bipartite" else None
    return Source(pieces, kind=kind, source_nodes=sources, target_nodes=target_nodes, **entries.facts)


def _rows(
    entries: Entries, ids: Sequence[pa.ChunkedArray], links: Positions, attributes: Attributes, part: slice
) -> LinkRows:
    ends = [side.take(arrow.integers(nodes[part])) for side, nodes in zip(ids, links)]
    return entries.rows(ends, {name: values[part] for name, values in attributes.items()})


class Entries:
    """Applies the options to the attributes of links, as to the columns of a table."""

    def __init__(self, place: str, attributes: Attributes, options: ReadOptions) -> None:
        asked = {name: getattr(options, name) for name in (*ROW_OPTIONS, "predict")}
        # Many tools give every link the weight 1.
        weights = [
            name for name in attributes if name.casefold() in WEIGHTS and weights_vary(attributes[name])
        ]
        if isinstance(options, SideOptions) and weights:
            asked["weight"] = weights[0]
        inherited = options.inherited if isinstance(options, PairOptions) else None
        self._place, self._plan = place, None
        self.facts: dict[str, Any] = {
            "unused_weights": tuple(weights),
            "unused_times": tuple(name for name in attributes if name.casefold() in TIMES),
            "has_negative_weights": any(_has_negatives(attributes[name]) for name in weights[:1]),
        }
        if inherited or any(value is not None for value in asked.values()):
            samples = [arrow.strings([])] * 2 + [values[:SAMPLE_ROWS] for values in attributes.values()]
            options = (
                PairOptions(links=True, inherited=inherited, **asked) if inherited else ReadOptions(**asked)
            )
            self._plan = ColumnPlan(place, (*SIDES, *attributes), options, samples.__getitem__, surveys=False)
            self.facts["reading"] = self._plan.source([]).reading

    def rows(self, ends: list[pa.ChunkedArray], attributes: Attributes) -> LinkRows:
        if self._plan is None:
            return LinkRows(arrow.table(dict(zip(SIDES, ends))))
        columns = pa.Table.from_arrays([*ends, *attributes.values()], [*SIDES, *attributes]).columns
        try:
            return self._plan.rows([columns[index] for index in self._plan.needed])
        except RowError as error:
            link = " and ".join(excerpt(end[error.row].as_py()) for end in ends)
            raise InputError(f"{self._place}, between {link}: {error.cause}") from None


def weights_vary(weights: pa.Array) -> bool:
    is_number = pa.types.is_floating(weights.type) or pa.types.is_integer(weights.type)
    values = (
        map(str, pc.min_max(weights).as_py().values()) if is_number else arrow.as_text(weights).to_pylist()
    )
    return not {"1", "1.0", "true", "", "None"}.issuperset(values)


def _has_negatives(weights: pa.Array) -> bool:
    return not arrow.all_match(arrow.as_text(weights[:SAMPLE_ROWS]), "[^-].*|")


def is_symmetric(rows: np.ndarray, columns: np.ndarray) -> bool:
    rows, columns = rows.astype(np.int64), columns.astype(np.int64)
    return np.array_equal(np.unique(to_keys(rows, columns)), np.unique(to_keys(columns, rows)))


@dataclass(frozen=True)
class ListedGraph:
    nodes: pa.Table
    links: np.ndarray
    """The two ends of each link in turn, as positions among the nodes."""
    is_arc: np.ndarray
    """For each link, whether it has a direction."""
    attributes: Attributes
    is_target: np.ndarray | None = None
    """For each node of a two-mode graph, whether it is of the second mode."""

    def source(self, place: str, options: ReadOptions) -> Source:
        tails, heads = self.links[0::2], self.links[1::2]
        if self.is_target is None or options.kind in ("unipartite", "directed"):
            return self._one_mode(place, options)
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
        source = listed_source(place, self.nodes, self.nodes, oriented, "bipartite", options, self.attributes)
        return replace(source, source_nodes=sides[0], target_nodes=sides[1])

    def _one_mode(self, place: str, options: ReadOptions) -> Source:
        links, attributes = (self.links[0::2], self.links[1::2]), self.attributes
        if not self.is_arc.any():
            kind = require_kind(place, options, "unipartite")
            return listed_source(place, self.nodes, self.nodes, links, kind, options, attributes)
        # A directed graph is also a bipartite one, of senders and receivers.
        kind = options.kind or "directed"
        if kind != "unipartite" and len(edges := np.flatnonzero(~self.is_arc)):
            links = np.r_[links[0], links[1][edges]], np.r_[links[1], links[0][edges]]
            places = arrow.integers(np.r_[: len(self.is_arc), edges])
            attributes = {name: values.take(places) for name, values in attributes.items()}
        source = listed_source(place, self.nodes, self.nodes, links, kind, options, attributes)
        mirrored = kind == "unipartite" and is_symmetric(*links)
        return replace(source, one_node_set=True, directed=not mirrored, mirrored=mirrored)
