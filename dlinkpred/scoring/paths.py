"""Models that keep only the network, and count paths in it when they are asked."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from dlinkpred.graph.blocks import Graph, running_sum
from dlinkpred.kernels import neighbours, short_walks, walks
from dlinkpred.kernels.shortlist import Shortlist
from dlinkpred.kernels.simd import aligned_zeros
from dlinkpred.kernels.sparse_rows import Output, Scratch, new_scratch
from dlinkpred.scoring.scorer import NO_TILE, Scorer, new_shortlist

_NO_PAIRS = np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32)
_STEPS_A_NODE = 8
"""What the room for a batch of walks costs to set up."""
_WORDS = {
    "term": {"weight": neighbours.WEIGHT, "community": neighbours.COMMUNITY, "hebb": neighbours.HEBB},
    "scaling": {
        "plain": neighbours.PLAIN,
        "salton": neighbours.SALTON,
        "jaccard": neighbours.JACCARD,
        "sorenson": neighbours.SORENSON,
        "hub-promoted": neighbours.HUB_PROMOTED,
        "hub-depressed": neighbours.HUB_DEPRESSED,
        "lhn": neighbours.LHN,
        "contained": neighbours.CONTAINED,
    },
}
"""What the kernel's constants are called in saved models."""


@dataclass(frozen=True, eq=False)
class _OnGraph(Scorer):
    graph: Graph
    lowest_score: ClassVar[float] = float(np.finfo(np.float32).tiny)

    @property
    def width(self) -> int:
        return self.graph.shape[1]

    @property
    def _n_nodes(self) -> int:
        return self.graph.first_target + self.graph.shape[1]

    def _require_one_a_node(self, *weights: np.ndarray) -> None:
        """Kernels check no bounds."""
        if any(values.shape != (self._n_nodes,) for values in weights):
            raise ValueError(f"there must be a weight for each of the graph's {self._n_nodes:,} nodes")

    @cached_property
    def _idle_scratch(self) -> list[Scratch]:
        """Kept from one task to the next, which would otherwise each clear room for all nodes."""
        return []

    def _score(self, output: Output, scratch: Scratch) -> None:
        raise NotImplementedError

    def _fill(self, output: Output) -> None:
        try:
            scratch = self._idle_scratch.pop()
        except IndexError:
            scratch = new_scratch(self._n_nodes)
        self._score(output, scratch)
        self._idle_scratch.append(scratch)

    def tile(self, rows: np.ndarray) -> np.ndarray:
        tile = np.zeros((len(rows), self.width), np.float32)
        self._fill(Output(new_shortlist(rows), tile, *_NO_PAIRS))
        return tile

    def rank(self, shortlist: Shortlist) -> None:
        self._fill(Output(shortlist, NO_TILE, *_NO_PAIRS))

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        order = np.argsort(rows, kind="stable")
        asked, counts = np.unique(rows, return_counts=True)
        by_row = np.empty(len(rows), np.float32)
        indices = columns[order].astype(np.int32)
        self._fill(Output(new_shortlist(asked), NO_TILE, running_sum(counts), indices, by_row))
        scores = np.empty_like(by_row)
        scores[order] = by_row
        return scores


@dataclass(frozen=True, eq=False)
class CommonNeighbours(_OnGraph, tag="common-neighbours"):
    """A sum over the common neighbours in a unipartite network.

    Parameters
    ----------
    graph : Graph
    weights : numpy.ndarray
        What each node adds as a common neighbour. None may be negative.
    term, scaling : int
        Constants of `kernels.neighbours`, for other indices than the plain sum.

    Examples
    --------
    >>> import dlinkpred
    >>> from dlinkpred.extend import CommonNeighbours, GraphMethod
    >>> class ByDegree(GraphMethod):
    ...     def scorer(self, graph):
    ...         return CommonNeighbours(graph, graph.by_source.degrees().astype(float))
    >>> ByDegree().fit(dlinkpred.read([("a", "b"), ("b", "c")], kind="unipartite")).top_pairs(1).to_pylist()
    [{'source': 'a', 'target': 'c', 'score': 2.0, 'rank': 1}]
    """

    weights: np.ndarray
    term: int = neighbours.WEIGHT
    scaling: int = neighbours.PLAIN
    words: ClassVar = _WORDS

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.graph.symmetric:
            raise ValueError("common neighbours need a unipartite graph")
        self._require_one_a_node(self.weights)

    def transposed(self) -> Scorer:
        return self

    def _score(self, output: Output, scratch: Scratch) -> None:
        links = self.graph.by_source.arrays
        neighbours.two_step(links, self.weights, self.term, self.scaling, output, scratch)

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        index = self.graph.by_source.arrays, self.weights, self.term, self.scaling
        return np.asarray(neighbours.two_step_pairs(*index, rows.astype(np.int32), columns.astype(np.int32)))


@dataclass(frozen=True, eq=False)
class InnerNodes(_OnGraph, tag="inner-nodes"):
    """A sum over the inner nodes of a bipartite pair's paths of length three."""

    source_weights: np.ndarray
    target_weights: np.ndarray
    term: int
    scaling: int
    words: ClassVar = _WORDS

    def transposed(self) -> Scorer:
        return InnerNodes(
            self.graph.transposed(), self.target_weights, self.source_weights, self.term, self.scaling
        )

    def _score(self, output: Output, scratch: Scratch) -> None:
        links = self.graph.by_source.arrays, self.graph.by_target.arrays
        weights = self.source_weights, self.target_weights
        neighbours.three_step(links, weights, self.term, self.scaling, output, scratch)


@dataclass(frozen=True, eq=False)
class Walks(_OnGraph, tag="walks"):
    """A linear operator: the sum over t of `coefficients[t - 1]` times the weighted walks of length t.

    Parameters
    ----------
    graph : Graph
        Its links are walked both ways.
    coefficients : numpy.ndarray of float32
        In a bipartite graph, those of even lengths must be zero.
    inner_weights, end_weights : numpy.ndarray of float32
        One for each node: in a bipartite graph the sources, then the targets. A walk weighs the product
        of its inner nodes' weights, times the product of its two ends' weights.
    adds_ends : bool
        Take the sum of the ends' weights, in place of their product.
    from_targets : bool
        Whether the targets are the rows.

    Examples
    --------
    >>> import numpy as np
    >>> from dlinkpred.extend import GraphMethod, Walks
    >>> class HalfOfThreeSteps(GraphMethod):
    ...     def scorer(self, graph):
    ...         ones = np.ones(graph.adjacency.height, np.float32)
    ...         return Walks(graph, np.array([0, 0, 0.5], np.float32), ones, ones)
    >>> HalfOfThreeSteps().fit([("ann", "tea"), ("bob", "tea"), ("bob", "jam")]).top_k().to_pylist()
    [{'source': 'ann', 'target': 'jam', 'score': 0.5, 'rank': 1}]
    """

    coefficients: np.ndarray
    inner_weights: np.ndarray
    end_weights: np.ndarray
    adds_ends: bool = False
    from_targets: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_one_a_node(self.inner_weights, self.end_weights)
        if not self.graph.same_nodes and self.coefficients[1::2].any():
            raise ValueError("no walk of even length joins the two sides of a bipartite graph")

    @property
    def width(self) -> int:
        return self.graph.shape[not self.from_targets]

    def transposed(self) -> Scorer:
        return dataclasses.replace(self, from_targets=not self.from_targets)

    @cached_property
    def _can_walk_singly(self) -> bool:
        is_short = len(self.coefficients) == 3 and not self.coefficients[0]
        return is_short and not self.adds_ends and bool((self.inner_weights >= 0).all())

    def _worth_batching(self, nodes: np.ndarray, scratch: Scratch) -> np.ndarray:
        """For each batch of nodes, whether they share enough links to walk faster together than singly."""
        step_links = len(self.graph.by_source.indices)
        savings = short_walks.batch_savings(self.graph.adjacency.arrays, nodes, step_links, scratch)
        repays_room = savings.clip(0).sum() > _STEPS_A_NODE * self._n_nodes
        return np.asarray((savings > 0) & repays_room)

    def _score(self, output: Output, scratch: Scratch) -> None:
        rows, nodes = output.shortlist.rows, self._n_nodes
        sources, targets = (0, self.graph.shape[0]), (self.graph.first_target, nodes)
        spans = (targets, sources) if self.from_targets else (sources, targets)
        walked = self.graph.adjacency.arrays, spans, (self.inner_weights, self.end_weights)
        batches = np.arange(0, len(rows), walks.BATCH)
        if self._can_walk_singly:
            together = self._worth_batching(rows + spans[0][0], scratch)
            if not together.all():
                short_walks.walk_singly(*walked, self.coefficients, batches[~together], output, scratch)
            batches = batches[together]
        if len(batches):
            floats = aligned_zeros((2 * nodes + self.width + 1) * walks.BATCH)
            integers = np.zeros(3 * nodes + walks.BATCH + 2, np.int64)
            walks.walk(*walked, self.adds_ends, self.coefficients, batches, output, floats, integers)
