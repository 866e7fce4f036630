"""Each node's most similar nodes, with eight weights for each."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.graph.blocks import Block, running_sum
from dlinkpred.kernels import votes
from dlinkpred.kernels.local_ridge import TRAITS, WAYS, weigh_neighbours
from dlinkpred.scoring.auto.budget import Budget
from dlinkpred.scoring.auto.layers import (
    Layer,
    frozen,
    push,
    spans,
    transposed,
    values_of,
    weighted,
    with_values,
)

FILLED_TO = 24
"""A list with fewer nodes looks further."""
HUB_WINDOW = 512
"""A search follows this many links of a hub."""
LARGEST_VOTER, LARGEST_VOTER_PER_LINK = 1024, 32
"""A node with far more links than the one that asks says little about it, and costs much."""
DIFFUSIONS = 2
RIDGES = frozen(np.array([[30, 100, 5, 10], [1, 1, 0.5, 10], [-np.inf, -np.inf, 0, -np.inf]]), np.float32)


@dataclass(frozen=True, eq=False)
class NeighbourLists(Bundle, tag="neighbour-lists"):
    nodes: Block
    """Each row is a list, from the most similar node down."""
    codes: np.ndarray
    scales: np.ndarray
    """A node's weights are the cubes of its codes, times its list's scales."""
    traits: np.ndarray

    @staticmethod
    def empty(width: int) -> NeighbourLists:
        """One list without a node."""
        nodes = Block(0, width, np.zeros(2, np.int64), np.empty(0, np.int32))
        return NeighbourLists(
            nodes, np.empty((0, WAYS), np.int8), *(np.zeros((1, size), np.float32) for size in (WAYS, TRAITS))
        )

    @staticmethod
    def stack(parts: Sequence[NeighbourLists]) -> NeighbourLists:
        if len(parts) == 1:
            return parts[0]
        indptr = running_sum(np.concatenate([part.nodes.degrees() for part in parts]))
        indices = np.concatenate([part.nodes.indices for part in parts])
        return NeighbourLists(
            Block(0, parts[0].nodes.width, indptr, indices),
            np.concatenate([part.codes for part in parts]),
            np.concatenate([part.scales for part in parts]),
            np.concatenate([part.traits for part in parts]),
        )

    @property
    def arrays(self) -> votes.Lists:
        return *self.nodes.arrays, self.codes, self.scales

    def take(self, places: np.ndarray) -> NeighbourLists:
        indptr, entries = spans(self.nodes.indptr[places], self.nodes.indptr[places + 1])
        nodes = Block(0, self.nodes.width, indptr, self.nodes.indices[entries])
        return NeighbourLists(
            nodes, self.codes.take(entries, axis=0), self.scales[places], self.traits[places]
        )

    def strengths(self, places: np.ndarray) -> Block:
        """These lists with one weight for each node, which is good enough to propose candidates."""
        indptr, nodes, strengths = votes.list_strengths(self.arrays, frozen(places, np.int32))
        return Block(0, self.nodes.width, indptr, nodes, weight=strengths)

    @cached_property
    def listers(self) -> Block:
        """For each node, the lists that hold it."""
        return transposed(self.nodes)


@dataclass(frozen=True, eq=False)
class Similarity:
    """Compares the rows of a layer with each other, or with those of another layer."""

    asking: Layer
    other: Layer | None = None
    listed: np.ndarray | None = None
    """Which nodes may be in a list; by default, all."""

    @property
    def described(self) -> Layer:
        return self.other or self.asking

    @cached_property
    def _scales(self) -> np.ndarray:
        scales = self.described.cosine_scales
        return scales if self.listed is None else scales * self.listed

    @property
    def name(self) -> str:
        return f"{self.asking.name} | {self.described.name}"

    def _closest(self, queries: Block, nodes: np.ndarray, quotas: np.ndarray) -> Block:
        """By the cosine, with rare columns counting more."""
        layer = self.described
        rare_first = with_values(queries, values_of(queries) * layer.rarities[queries.indices])
        return push(
            rare_first, layer.by_column, quotas, scales=self._scales, centres=nodes, window=HUB_WINDOW
        )

    def _diffused(self, found: Block, nodes: np.ndarray, quotas: np.ndarray) -> Block:
        """Short lists are filled from the lists of their nodes, which gives sparse regions a longer reach."""
        layer = self.described
        short = np.flatnonzero((found.degrees() < np.minimum(quotas, FILLED_TO)) & (found.degrees() > 0))
        if not len(short):
            return found
        near = found.take(short)
        near = with_values(near, values_of(near) * layer.cosine_scales[near.indices])
        sizes = np.minimum(quotas[short], 2 * FILLED_TO)
        queries = push(near, layer.by_row, sizes, centres=nodes[short], window=HUB_WINDOW)
        wider = dataclasses.replace(self._closest(queries, nodes[short], sizes), first=found.height)
        order = np.arange(found.height)
        order[short] = np.arange(wider.first, wider.stop)
        return Block.stack([found, wider], 0, wider.stop).take(order)

    def lists(self, nodes: np.ndarray, budget: Budget) -> NeighbourLists:
        queries, layer = self.asking.by_row.take(nodes), self.described
        quotas = budget.list_sizes(queries.degrees()) + 1  # the node finds itself too
        found = self._closest(queries, nodes, quotas)
        for _ in range(0 if self.other else DIFFUSIONS):
            found = self._diffused(found, nodes, quotas)
        largest = LARGEST_VOTER + LARGEST_VOTER_PER_LINK * queries.degrees()
        kept = layer.degrees[found.indices] <= np.repeat(largest, found.degrees())
        if not self.other or self.other.by_row is self.asking.by_column:
            kept &= found.indices != np.repeat(nodes, found.degrees())
        found = found.where(kept)
        indices, *weights = weigh_neighbours(
            weighted(queries),
            weighted(layer.by_row),
            layer.rarities,
            weighted(found),
            RIDGES,
            layer.by_column is layer.by_row,
        )
        return NeighbourLists(Block(0, found.width, found.indptr, indices), *weights)
