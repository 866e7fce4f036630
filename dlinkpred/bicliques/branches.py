"""Parts of the search tree, and the task that works through some of them for a bounded number of steps."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dlinkpred.bicliques.core import Core
from dlinkpred.errors import InputError, option
from dlinkpred.graph.blocks import distinct, from_keys, running_sum, to_keys
from dlinkpred.kernels.concepts import NO_ATTRIBUTE, search_branch


@dataclass(frozen=True)
class Thresholds:
    min_extent: int
    min_intent: int
    rho: float | None = None
    """The overlap above which two concepts have a hole; None marks no holes."""

    def __post_init__(self) -> None:
        for name, size in (("min_extent", self.min_extent), ("min_intent", self.min_intent)):
            if not isinstance(size, int | np.integer) or not 1 <= size < 2**31:
                raise InputError(
                    f"{option(name)} must be a whole number, at least 1 and below 2³¹, not {size}"
                )
        if self.rho is not None and not 0 <= self.rho <= 1:
            raise InputError(f"{option('rho')} must lie between 0 and 1, not {self.rho}")

    def describe(self) -> str:
        overlap = "" if self.rho is None else f", rho {self.rho:g}"
        return f"min_extent {self.min_extent}, min_intent {self.min_intent}{overlap}"


class Branch(NamedTuple):
    """The concepts that add one of the first `children` candidates, and then later ones, to `path`."""

    path: np.ndarray
    candidates: np.ndarray
    children: int
    with_own: bool = False
    """Visit the concept of `path` itself; such a branch has no candidates."""

    def cut(self, bounds: list[int]) -> list[Branch]:
        if self.with_own:
            return [self]
        spans = itertools.pairwise(bounds)
        return [Branch(self.path, self.candidates[first:], stop - first) for first, stop in spans]


class Report(NamedTuple):
    concepts: int
    steps: int
    undone: list[Branch]


class Listing(NamedTuple):
    """Concepts as two lists of lists of nodes: an indptr over the concepts, and the nodes as indices."""

    extents: tuple[np.ndarray, np.ndarray]
    intents: tuple[np.ndarray, np.ndarray]


Found = tuple[Report, np.ndarray, Listing | None]
"""A task's report, the keys of the pairs that it marked and, if they are kept, its concepts."""


def _read_branches(words: np.ndarray) -> Iterator[Branch]:
    at = 0
    while at < len(words):
        length, count, children = words[at : at + 3].tolist()
        path, candidates = np.split(words[at + 3 : at + 3 + length + count], [length])
        at += 3 + length + count
        if children:
            yield Branch(path[path != NO_ATTRIBUTE], candidates, children)


def _sorted_lists(sizes: np.ndarray, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys = np.sort(to_keys(np.repeat(np.arange(len(sizes)), sizes), nodes))
    return running_sum(sizes), keys.astype(np.int32)


def search_branches(
    core: Core, branches: list[Branch], thresholds: Thresholds, budget: int, keep: bool
) -> Found:
    concepts = steps = 0
    pending, marked, listed = branches[::-1], [], []
    # With any other types the kernel would compile again.
    rho = 1.0 if thresholds.rho is None else float(thresholds.rho)
    limits = int(thresholds.min_extent), int(thresholds.min_intent), rho
    while pending and steps < budget:
        found, taken, undone, marks, listing = search_branch(
            *core.by_row.arrays,
            *core.by_item.arrays,
            *_writable(pending.pop()),
            *limits,
            budget - steps,
            keep,
        )
        concepts, steps = concepts + found, steps + taken + 1
        pending.extend(reversed(list(_read_branches(undone))))
        marked.append(marks)
        listed.append(listing)
    rows, items = from_keys(distinct(marked))
    report = Report(concepts, steps, pending[::-1])
    keys = to_keys(core.sources[rows], core.targets[items])
    if not keep:
        return report, keys, None
    sizes, extents, intents = map(np.concatenate, zip(*listed))
    lists = (
        _sorted_lists(sizes[::2], core.sources[extents]),
        _sorted_lists(sizes[1::2], core.targets[intents]),
    )
    return report, keys, Listing(*lists)


def _writable(branch: Branch) -> Branch:
    """Arrays from another process may be read-only, for which the kernel would compile again."""
    return branch._replace(path=branch.path.copy(), candidates=branch.candidates.copy())
