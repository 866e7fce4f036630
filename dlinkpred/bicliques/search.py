"""The search as rounds of tasks.

A task stops after a fixed number of steps and hands back the branches that it has not finished, which the
next round cuts again. So a heavy branch is split wherever it turns out to be, no task runs long or holds
much, and the cut follows from the data alone.
"""

import dataclasses
from collections.abc import Iterator

import numpy as np

from dlinkpred.bicliques.branches import Branch, Found, Listing, Report, Thresholds, search_branches
from dlinkpred.bicliques.core import Core, build_core, frequent_targets
from dlinkpred.engine.execution import compute, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.progress import progress
from dlinkpred.graph.blocks import distinct, mirrored
from dlinkpred.graph.links import Links, even_bounds, weighted_bounds
from dlinkpred.graph.network import Network

TASK_STEPS = 100_000_000
"""A step is about one word of a bitset, or well under a nanosecond."""
_FIRST_TASKS = 12
_MOST_TASKS = 512
_MERGED = 16
_MOST_LISTING_TASKS = 16
_NOTHING = np.empty(0, np.int64)


def _cut_again(undone: list[Branch], parts: int) -> list[list[Branch]]:
    """Deal a task's unfinished children out to `parts` tasks."""
    tasks: list[list[Branch]] = [[] for _ in range(parts)]
    pieces = (piece for branch in undone for piece in branch.cut(even_bounds(branch.children, parts)))
    for number, piece in enumerate(pieces):
        tasks[number % parts].append(piece)
    return [branches for branches in tasks if branches]


def _merge_findings(results: list[Found], flipped: bool) -> tuple[list[Report], np.ndarray]:
    keys = distinct([keys for _, keys, _ in results])
    return [report for report, _, _ in results], mirrored(keys) if flipped else keys


class Search:
    """One enumeration of the concepts with at least `min_extent` sources and `min_intent` targets."""

    def __init__(self, network: Network, thresholds: Thresholds) -> None:
        self.network, self.asked = network, thresholds
        # Only the extent prunes the search, and concepts and holes are the same from either side.
        self.flipped = thresholds.min_intent > thresholds.min_extent
        if self.flipped:
            thresholds = Thresholds(thresholds.min_intent, thresholds.min_extent, thresholds.rho)
        self.thresholds = thresholds
        self._core: Lazy[Core] | None = None
        self._start()

    def with_rho(self, rho: float) -> Search:
        other = Search(self.network, dataclasses.replace(self.asked, rho=rho))
        other._core = self._core
        return other

    def _start(self, blocks_merged: int = 1) -> None:
        links = self.network.links
        self.concepts, self.steps, self.is_complete = 0, 1, False
        bounds = [*links.bounds[:-1:blocks_merged], links.height]
        self.marks = Links.of_keys([], bounds, links.width)
        """The non-links in the holes found so far."""
        self.marked = 0

    def _rounds(self, keep: bool, budget: float) -> Iterator[list[Lazy[Listing]]]:
        # A budget bounds the marks too, so they can lie in fewer blocks, which saves a cluster many tasks.
        self._start(_MERGED if budget < float("inf") else 1)
        network = self.network.transposed if self.flipped else self.network
        targets = frequent_targets(network, self.thresholds.min_extent)
        core = self._core = self._core or build_core(network, targets, self.thresholds.min_intent)
        persist([core])
        degrees = network.target_degrees[targets]
        # Each branch that is handed back costs a pass over its rows, which must stay small beside a task.
        least_steps = 0 if keep else 20 * int(degrees.sum())
        task_steps = max(1, least_steps, int(min(TASK_STEPS, budget / _FIRST_TASKS / 2)))
        root = Branch(_NOTHING, np.arange(len(targets)), len(targets))
        parts = min(_FIRST_TASKS, 1 + int(degrees.sum()) // 5000, 1 + len(targets) // 16)
        waiting = [[branch] for branch in root.cut(weighted_bounds(degrees, parts))]
        waiting[0].append(Branch(_NOTHING, _NOTHING, 0, with_own=True))
        most = _MOST_LISTING_TASKS if keep else _MOST_TASKS
        with progress("concepts", None, " concepts") as advance:
            while waiting and self.steps <= budget:
                count = int(min(most, _FIRST_TASKS + (budget - self.steps) / task_steps))
                running, waiting = waiting[-count:], waiting[:-count]
                results = [
                    task(search_branches, core, some, self.thresholds, task_steps, keep) for some in running
                ]
                reports, listings = self._run(results, keep)
                undone = []
                for report in reports:
                    self.concepts, self.steps = self.concepts + report.concepts, self.steps + report.steps
                    if report.undone:
                        undone.append(report.undone)
                    advance(report.concepts)
                for branches in undone:
                    parts = 1 if len(waiting) >= most else max(2, _FIRST_TASKS // len(undone))
                    waiting += _cut_again(branches, parts)
                yield listings
        self.is_complete = not waiting

    def _run(self, results: list[Lazy[Found]], keep: bool) -> tuple[list[Report], list[Lazy[Listing]]]:
        """Reports and marks are merged before they travel, since a cluster pays for each task."""
        groups = [results[first : first + _MERGED] for first in range(0, len(results), _MERGED)]
        merged = [task(_merge_findings, group, self.flipped) for group in groups]
        reports = [part.item(0) for part in merged]
        listings = [result.item(2) for result in results] if keep else []
        counts, blocks = [], []
        if self.thresholds.rho is not None:
            found = Links.of_keys([part.item(1) for part in merged], self.marks.bounds, self.marks.width)
            self.marks = self.marks.union(found) if self.concepts else found
            counts, blocks = self.marks.counts(), self.marks.blocks
        persist([*reports, *listings, *counts, *blocks])
        answers = compute([*reports, *counts])
        self.marked = sum(answers[len(reports) :])
        return [report for some in answers[: len(reports)] for report in some], listings

    def run(self, budget: float = float("inf")) -> bool:
        """Count and mark. Returns False if `budget` steps were not enough."""
        for _ in self._rounds(False, budget):
            pass
        return self.is_complete

    def listings(self) -> Iterator[list[Lazy[Listing]]]:
        """Count and mark, and yield the concepts in batches of bounded size."""
        for listings in self._rounds(True, float("inf")):
            yield [task(_flip, listing) for listing in listings] if self.flipped else listings


def _flip(listing: Listing) -> Listing:
    return Listing(listing.intents, listing.extents)
