"""Which predictions a user asks for, and the tasks that make them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from dlinkpred import storage
from dlinkpred.engine.execution import compute, current, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.progress import note, quietly
from dlinkpred.errors import InputError, option
from dlinkpred.graph.blocks import Block, to_keys
from dlinkpred.graph.ids import Ids, to_arrow
from dlinkpred.graph.links import Links, ask_each
from dlinkpred.graph.network import Network
from dlinkpred.io.output import Batches, Part, check_apart, check_room
from dlinkpred.io.pairs import open_pairs_of, read_links
from dlinkpred.io.pieces import piece_batches
from dlinkpred.io.readers import LinkRows, Source
from dlinkpred.io.readers.files import find_files, is_location
from dlinkpred.io.reading import name_of
from dlinkpred.options.selection import DEFAULT_K, SelectionOptions
from dlinkpred.options.signatures import documented
from dlinkpred.scoring import ranking
from dlinkpred.scoring.details import Details, detail_fields
from dlinkpred.scoring.lift import Baseline
from dlinkpred.scoring.names import choose_nodes, is_file_of_names
from dlinkpred.scoring.predictions import End, asked_end, named, noting_no_rows, prediction_table, schema_of
from dlinkpred.scoring.scores import Scores


@documented
@dataclass(frozen=True, kw_only=True)
class Selection(SelectionOptions):
    """Which predictions are wanted, for `Model.select` and `Model.write`.

    Examples
    --------
    >>> import dlinkpred
    >>> model = dlinkpred.PA().fit([("ann", "tea"), ("ann", "jam"), ("bob", "tea")])
    >>> model.select(Selection(top_k=1, per="target")).to_pylist()
    [{'source': 'bob', 'target': 'jam', 'score': 1.0, 'rank': 1}]
    """


def _count_free_pairs(skipped: Block, rows: np.ndarray) -> int:
    return len(rows) * skipped.width - len(skipped.take(rows).indices)


def _count_pairs(rows: LinkRows) -> int:
    return int(rows.table.num_rows)


def _look_up_pairs(
    rows: LinkRows, sources: Ids, targets: Ids, same_nodes: bool, new_sources: np.ndarray | None
) -> tuple[Any, np.ndarray]:
    ends, numbers = [], []
    for side, nodes in (("source", sources), ("target", targets)):
        numbers.append(found := nodes.numbers(rows.table[side]))
        ends.append(asked_end(nodes, rows.table[side], found))
    is_pair = (numbers[0] >= 0) & (numbers[1] >= 0)
    counts = Counter({"pairs have an unknown id, and so an empty score": int((~is_pair).sum())})
    if same_nodes:
        counts["pairs name one node twice, and so have an empty score"] = int(
            (is_pair & (numbers[0] == numbers[1])).sum()
        )
        is_pair &= numbers[0] != numbers[1]
    if new_sources is not None:
        is_other = is_pair & ~np.isin(numbers[0], new_sources)
        counts["pairs have a source without new links, and so an empty score"] = int(is_other.sum())
        is_pair &= ~is_other
    return (ends, is_pair, counts), to_keys(numbers[0][is_pair], numbers[1][is_pair])


def _answer_pairs(
    asked: tuple[list[End], np.ndarray, Counter[str]], scores: np.ndarray, known: np.ndarray
) -> Part:
    ends, is_pair, counts = asked
    all_scores, all_known = np.full(len(is_pair), np.nan, np.float32), np.zeros(len(is_pair), bool)
    all_scores[is_pair], all_known[is_pair] = scores, known
    return prediction_table(
        ends[0], ends[1], all_scores, pa.nulls(len(is_pair), pa.int64()), known=to_arrow(all_known)
    ), counts


class Request:
    """A selection on a network. Making one reads its files, so that a fault shows before a long fit."""

    def __init__(
        self, network: Network, selection: SelectionOptions, new_sources: np.ndarray | None = None
    ) -> None:
        """A model that took new links answers only for their sources, which are `new_sources`."""
        self.network, self.selection, self.new_sources = network, selection, new_sources
        self.pairs: Source | None = None
        if selection.pairs is not None:
            self.pairs = open_pairs_of(network, selection.pairs)
        self.excluded: Links | None = None
        if selection.exclude is not None:
            self.excluded, unknown = read_links(open_pairs_of(network, selection.exclude), network)
            if unknown:
                note(f"{unknown:,} pairs of {name_of(selection.exclude)} have an unknown id")
        self.flipped, self.rows = choose_nodes(network, selection.nodes, selection.per)
        if new_sources is not None:
            self._keep_to(new_sources)

    def _keep_to(self, sources: np.ndarray) -> None:
        if self.flipped:
            raise InputError(f"{option('new')} ranks for the sources of the new links, and never per target")
        if self.selection.nodes is not None and not np.isin(self.rows, sources).all():
            raise InputError(f"{option('nodes')} names sources that have no link in {option('new')}")
        self.rows = np.intersect1d(self.rows, sources)

    @property
    def files(self) -> list[str]:
        """All that the answer is read from, which no output may replace."""
        given = [self.selection.pairs, self.selection.exclude]
        given += [self.selection.nodes] * is_file_of_names(self.network, self.selection.nodes)
        return [*self.network.files, *(file.url for file in find_files(list(filter(is_location, given))))]

    def check_output(self, output: storage.Location | None) -> None:
        if output is not None:
            check_apart(output, self.files)
            check_room(output, self._most_rows())

    def _most_rows(self) -> int:
        """Of a ranking. Given pairs are counted only as they are answered."""
        network, selection = self.network, self.selection
        if self.pairs:
            return 0
        degrees = network.target_degrees if self.flipped else network.source_degrees
        free = network.shape[not self.flipped] - network.same_nodes - degrees[self.rows]
        if selection.top_pairs:
            return min(selection.top_pairs, int(free.sum()))
        return int(free.clip(max=min(selection.top_k or DEFAULT_K, network.n_nodes)).sum())

    def proofread(self) -> None:
        """Read a file of pairs to its end. Pairs are not held, so a bad row would show only after the fit."""
        if is_location(self.selection.pairs):
            with quietly():
                pairs = open_pairs_of(self.network, self.selection.pairs)
            for batch in piece_batches(pairs, _count_pairs):
                persist(batch)

    @property
    def schema(self) -> pa.Schema:
        known = {"known": pa.nulls(0, pa.bool_())} if self.pairs else {}
        return pa.schema([*schema_of(self.network, **known), *detail_fields(self.network, self.selection)])

    def answer(self, details: Details) -> Batches:
        if self.pairs:
            batches = noting_no_rows(
                self._answer_pairs(details.scores, self.pairs), lambda: "no pair was given"
            )
        else:
            batches = self._rank(details)
        return ([details.add_to(part, self.selection) for part in batch] for batch in batches)

    def _answer_pairs(self, scores: Scores, pairs: Source) -> Iterator[list[Lazy[Part]]]:
        links = self.network.links
        context = *self.network.lazy_ids, self.network.same_nodes, self.new_sources
        for batch in piece_batches(pairs, _look_up_pairs, *context):
            parts = []
            for piece in batch:
                keys = piece.item(1)
                known = ask_each(Block.holds, links.blocks, links.bounds, keys)
                parts.append(task(_answer_pairs, piece.item(0), scores.of_keys(keys), known))
            # A few at a time, or Dask reads the whole file before it answers any of it.
            window = 2 * current().slots()
            yield from (parts[first : first + window] for first in range(0, len(parts), window))

    def _rank(self, details: Details) -> Batches:
        network, selection, baseline = self.network, self.selection, None
        scores, skipped = ranking.prepare(
            network, details.scores, self.excluded, self.flipped, selection.keep_linked
        )
        least = -np.inf if selection.min_score is None else ranking.float32_at_least(selection.min_score)
        if selection.rank_by == "lift":
            baseline = task(Baseline.transposed, details.baseline) if self.flipped else details.baseline
        if count := selection.top_pairs:
            ranked = ranking.top_pairs(scores, skipped, self.rows, count, least, network.symmetric, baseline)
        else:
            ranked = ranking.top_k(scores, skipped, self.rows, selection.top_k or DEFAULT_K, least, baseline)
        if baseline:
            ranked = ranking.scored_again(scores, ranked)
        return noting_no_rows([named(network, ranked, self.flipped)], lambda: self._why_no_rows(skipped))

    def _why_no_rows(self, skipped: Links) -> str:
        if not len(self.rows):
            return "no node was given"
        by_block = np.split(self.rows, np.searchsorted(self.rows, skipped.bounds[1:-1]))
        free = sum(compute([task(_count_free_pairs, *both) for both in zip(skipped.blocks, by_block)]))
        if not free:
            network, causes = self.network, ["a known link"]
            causes += ["known to be absent"] * bool(network.absent)
            if network.other_types and not self.selection.keep_linked:
                causes.append(f"linked under another type (see {option('keep_linked')})")
            return "no pair is left to rank, as each is " + " or ".join(
                causes + ["excluded"] * bool(self.excluded)
            )
        if self.selection.min_score is not None:
            return f"no missing link scores {self.selection.min_score:g} or more"
        return "the method finds no evidence for any missing link"
