"""Columns that say more of each prediction: its lift, the link types that it has already, and its reasons."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.graph.blocks import Block, from_keys, to_keys
from dlinkpred.graph.ids import Ids, to_arrow, to_numpy
from dlinkpred.graph.links import Links, ask_each
from dlinkpred.graph.network import Network
from dlinkpred.graph.web import Web, web_of
from dlinkpred.io.output import Part
from dlinkpred.options.selection import SelectionOptions
from dlinkpred.scoring import ranking, reasons
from dlinkpred.scoring.lift import Baseline, estimate_baseline, is_popularity
from dlinkpred.scoring.scores import Scores

POPULARITY, NO_PATH = "popularity alone", "no short path"

type Columns = dict[str, pa.Array]


def _scored_pairs(part: Part, sources: Ids, targets: Ids) -> tuple[np.ndarray, np.ndarray]:
    """The keys and scores of the rows that have a score."""
    table = part[0].filter(pc.is_valid(part[0]["score"]))
    ends = sources.numbers(arrow.as_text(table["source"])), targets.numbers(arrow.as_text(table["target"]))
    return to_keys(*ends), to_numpy(table["score"], np.float32)


def _lift_columns(baseline: Baseline, keys: np.ndarray, scores: np.ndarray) -> Columns:
    lift = baseline.lift(scores, *from_keys(keys))
    return {"lift": to_arrow(lift), "popularity_only": to_arrow(is_popularity(lift))}


def _type_column(names: tuple[str, ...], held: list[np.ndarray]) -> Columns:
    pairs, types = np.nonzero(np.column_stack(held))
    bounds = to_arrow(np.searchsorted(pairs, np.arange(len(held[0]) + 1)).astype(np.int32))
    listed = pa.ListArray.from_arrays(bounds, arrow.strings(names).take(to_arrow(types)))
    texts = pc.binary_join(listed, arrow.string(reasons.SEPARATOR))
    return {"known_as": arrow.null_where(pc.equal(texts, arrow.string("")), texts)}


def _reason_column(web: Web, keys: np.ndarray, count: int, lift: Columns) -> Columns:
    paths = reasons.in_words(web, *from_keys(keys), count)
    has_paths = to_numpy(pc.binary_length(paths), np.int64) > 0
    is_popular = to_numpy(lift["popularity_only"], np.uint8)
    openings = arrow.strings([NO_PATH, "", POPULARITY, f"{POPULARITY}{reasons.SEPARATOR}"]).cast(paths.type)
    opening = openings.take(to_arrow(2 * is_popular + has_paths))
    return {"reasons": pc.binary_join_element_wise(opening, paths, openings[1])}


def _append_columns(part: Part, groups: list[Columns]) -> Part:
    table, has_score = part[0], to_numpy(pc.is_valid(part[0]["score"]), np.uint8)
    places = arrow.null_where(to_arrow(has_score == 0), to_arrow(np.cumsum(has_score, dtype=np.int64) - 1))
    for columns in groups:
        for name, column in columns.items():
            table = table.append_column(name, column.take(places))
    return table, part[1]


def _shows_types(network: Network, selection: SelectionOptions) -> bool:
    return bool(network.other_types) and (selection.keep_linked or selection.pairs is not None)


def detail_fields(network: Network, selection: SelectionOptions) -> list[pa.Field]:
    return [
        *[pa.field("lift", pa.float32()), pa.field("popularity_only", pa.bool_())] * selection.shows_lift,
        *[pa.field("known_as", pa.string())] * _shows_types(network, selection),
        *[pa.field("reasons", pa.large_string())] * bool(selection.reasons),
    ]


class Details:
    """What the columns are made from. Each thing is made once, and only if it is needed."""

    def __init__(self, network: Network, scores: Scores, fitted: Details | None = None) -> None:
        """`fitted` are those of the model before it took new links; only it can score every source."""
        self.network, self.scores, self.fitted = network, scores, fitted

    def of_every_node(self) -> tuple[Network, Scores]:
        if self.fitted:
            raise InputError("a model with new links knows only their sources; use the one that took them")
        return self.network, self.scores

    @cached_property
    def baseline(self) -> Lazy[Baseline]:
        fitted = self.fitted or self
        skipped = ranking.never_ranked(fitted.network).persist()
        return estimate_baseline(fitted.network, fitted.scores, skipped, self.network)

    @cached_property
    def web(self) -> Lazy[Web]:
        return web_of(self.network, "its paths")

    @cached_property
    def _types(self) -> dict[str, Links]:
        return {name: links.persist() for name, links in self.network.linked_otherwise().items()}

    def types_of(self, keys: Lazy[np.ndarray]) -> dict[str, Lazy[np.ndarray]]:
        """For each other link type, whether the pairs have it."""
        return {
            name: ask_each(Block.holds, each.blocks, each.bounds, keys) for name, each in self._types.items()
        }

    def add_to(self, part: Lazy[Part], selection: SelectionOptions) -> Lazy[Part]:
        """Append the `detail_fields`."""
        scored = task(_scored_pairs, part, *self.network.lazy_ids)
        keys, groups = scored.item(0), []
        if selection.shows_lift:
            groups.append(task(_lift_columns, self.baseline, keys, scored.item(1)))
        if _shows_types(self.network, selection):
            held = self.types_of(keys)
            groups.append(task(_type_column, tuple(held), list(held.values())))
        if selection.reasons:
            groups.append(task(_reason_column, self.web, keys, selection.reasons, groups[0]))
        return task(_append_columns, part, groups) if groups else part
