"""Which predictions a user asks for, and those predictions as tables under the user's ids."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.engine.execution import compute_one, current, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.progress import note, quietly
from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.graph.blocks import Block, to_keys
from dlinkpred.graph.ids import Ids, to_arrow
from dlinkpred.graph.links import Links, ask_each, block_bounds
from dlinkpred.graph.network import Network
from dlinkpred.io.output import Batches, Part
from dlinkpred.io.pieces import piece_batches
from dlinkpred.io.readers import Rows, Source, read_ids
from dlinkpred.io.readers.files import find_files, is_location
from dlinkpred.io.readers.networks import open_pairs_of
from dlinkpred.io.reading import name_of, read_links
from dlinkpred.scoring import ranking
from dlinkpred.scoring.scores import Scores

DEFAULT_K = 20


@dataclass(frozen=True)
class Selection:
    """The command line's SELECTION. `nodes` is its `--for`."""

    top_k: int | None = None
    top_pairs: int | None = None
    pairs: Any = None
    per: Literal["source", "target"] = "source"
    nodes: Any = None
    exclude: Any = None
    min_score: float | None = None

    def __post_init__(self) -> None:
        if sum(choice is not None for choice in (self.top_k, self.top_pairs, self.pairs)) > 1:
            raise InputError("give only one of --top-k, --top-pairs and --pairs")
        for option, count in (("--top-k", self.top_k), ("--top-pairs", self.top_pairs)):
            if count is not None and (not isinstance(count, int | np.integer) or count < 1):
                raise InputError(f"{option} must be a whole number from 1, not {count}")
        if self.per not in ("source", "target"):
            raise InputError(f"--per is source or target, not {self.per!r}")
        if self.min_score is not None and math.isnan(self.min_score):
            raise InputError("--min-score must be a number")
        if self.pairs is not None and any(f is not None for f in (self.nodes, self.exclude, self.min_score)):
            raise InputError(
                "--pairs answers every row, so --for, --exclude and --min-score cannot go with it"
            )


def _prediction_table(ends: list[Ids], scores: np.ndarray, ranks: pa.Array, **more: pa.Array) -> pa.Table:
    labels = {
        f"{side}_label": end.labels for side, end in zip(("source", "target"), ends) if end.labels is not None
    }
    fixed = {"source": ends[0].values, "target": ends[1].values, "score": to_arrow(scores), "rank": ranks}
    return arrow.table(fixed | more | labels)


def _name_nodes(ranked: ranking.Ranked, sources: Ids, targets: Ids, flipped: bool) -> Part:
    rows, columns = (ranked.columns, ranked.rows) if flipped else (ranked.rows, ranked.columns)
    ends = [sources.take(rows), targets.take(columns)]
    return _prediction_table(ends, ranked.scores, to_arrow(ranked.ranks)), Counter()


def _count_pairs(rows: Rows) -> int:
    return int(rows.table.num_rows)


def _look_up_pairs(rows: Rows, sources: Ids, targets: Ids, bipartite: bool) -> tuple[Any, np.ndarray]:
    ends, numbers = [], []
    for side, nodes in (("source", sources), ("target", targets)):
        numbers.append(found := nodes.numbers(rows.table[side]))
        labels = nodes.labels
        if labels is not None:
            labels = arrow.null_where(to_arrow(found < 0), labels.take(to_arrow(found.clip(0))))
        ends.append(Ids(rows.table[side], labels))
    is_pair = (numbers[0] >= 0) & (numbers[1] >= 0)
    counts = Counter({"pairs have an unknown id, and so an empty score": int((~is_pair).sum())})
    if not bipartite:
        counts["pairs name one node twice, and so have an empty score"] = int(
            (is_pair & (numbers[0] == numbers[1])).sum()
        )
        is_pair &= numbers[0] != numbers[1]
    return (ends, is_pair, counts), to_keys(numbers[0][is_pair], numbers[1][is_pair])


def _answer_pairs(
    asked: tuple[list[Ids], np.ndarray, Counter[str]], scores: np.ndarray, known: np.ndarray
) -> Part:
    ends, is_pair, counts = asked
    all_scores, all_known = np.full(len(is_pair), np.nan, np.float32), np.zeros(len(is_pair), bool)
    all_scores[is_pair], all_known[is_pair] = scores, known
    return _prediction_table(
        ends, all_scores, pa.nulls(len(is_pair), pa.int64()), known=to_arrow(all_known)
    ), counts


class Request:
    """A selection on a network. Making one reads its files, so that a fault shows before a long fit."""

    def __init__(self, network: Network, selection: Selection) -> None:
        self.network, self.selection = network, selection
        self.flipped = selection.per == "target"
        self.pairs: Source | None = None
        if selection.pairs is not None:
            self.pairs = open_pairs_of(network, selection.pairs)
        self.excluded: Links | None = None
        if selection.exclude is not None:
            self.excluded, unknown = read_links(open_pairs_of(network, selection.exclude), network)
            if unknown:
                note(f"{unknown:,} pairs of {name_of(selection.exclude)} have an unknown id")
        self.rows = self._chosen_rows()

    @property
    def files(self) -> list[str]:
        """All that the answer is read from, which no output may replace."""
        given = self.selection.pairs, self.selection.nodes, self.selection.exclude
        return [*self.network.files, *(file.url for file in find_files(list(filter(is_location, given))))]

    def proofread(self) -> None:
        """Read a file of pairs to its end. Pairs are not held, so a bad row would show only after the fit."""
        if is_location(self.selection.pairs):
            with quietly():
                pairs = open_pairs_of(self.network, self.selection.pairs)
            for batch in piece_batches(pairs, _count_pairs):
                persist(batch)

    def _chosen_rows(self) -> np.ndarray:
        side = self.network.targets if self.flipped else self.network.sources
        if self.selection.nodes is None:
            return np.arange(len(side), dtype=np.int32)
        wanted = pc.unique(read_ids(self.selection.nodes))
        if not len(wanted) and is_location(self.selection.nodes):
            raise InputError(f"{name_of(self.selection.nodes)} holds no ids")
        numbers = compute_one(task(Ids.numbers, self.network.lazy_ids[self.flipped], wanted))
        if unknown := int((numbers < 0).sum()):
            example = wanted[int(np.argmin(numbers))].as_py()
            message = (
                f"{unknown:,} ids of {name_of(self.selection.nodes)}, such as {example!r}, "
                f"are not {self.selection.per}s of this network"
            )
            if unknown == len(numbers):
                raise InputError(f"all {message}; see --per")
            note(message)
        return np.sort(numbers[numbers >= 0])

    @property
    def schema(self) -> pa.Schema:
        ends = [side.take(ranking.NOTHING.rows) for side in (self.network.sources, self.network.targets)]
        more = {"known": pa.nulls(0, pa.bool_())} if self.pairs else {}
        return _prediction_table(ends, ranking.NOTHING.scores, pa.nulls(0, pa.int64()), **more).schema

    def answer(self, scores: Scores) -> Batches:
        return self._answer_pairs(scores, self.pairs) if self.pairs else [self._rank(scores)]

    def _answer_pairs(self, scores: Scores, pairs: Source) -> Iterator[list[Lazy[Part]]]:
        links = self.network.links
        for batch in piece_batches(pairs, _look_up_pairs, *self.network.lazy_ids, self.network.bipartite):
            parts = []
            for piece in batch:
                keys = piece.item(1)
                known = ask_each(Block.holds, links.blocks, links.bounds, keys)
                parts.append(task(_answer_pairs, piece.item(0), scores.of_keys(keys), known))
            # A few at a time, or Dask reads the whole file before it answers any of it.
            window = 2 * current().slots()
            yield from (parts[first : first + window] for first in range(0, len(parts), window))

    def _rank(self, scores: Scores) -> list[Lazy[Part]]:
        network, selection = self.network, self.selection
        skipped = network.links.union(self.excluded) if self.excluded else network.links
        if not network.bipartite:
            skipped = skipped.map(Block.with_diagonal)
        elif self.flipped:
            scores, skipped = (
                scores.transposed(network),
                skipped.transposed(block_bounds(network.target_degrees)),
            )
        skipped.persist()
        least = -np.inf if selection.min_score is None else ranking.float32_at_least(selection.min_score)
        if selection.top_pairs:
            ranked = ranking.top_pairs(
                scores, skipped, self.rows, selection.top_pairs, least, not network.bipartite
            )
        else:
            ranked = ranking.top_k(scores, skipped, self.rows, selection.top_k or DEFAULT_K, least)
        return [task(_name_nodes, part, *network.lazy_ids, self.flipped) for part in ranked]
