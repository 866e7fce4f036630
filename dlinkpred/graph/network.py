"""A network as the client sees it: ids and degrees here, links on the workers."""

import dataclasses
import hashlib
import itertools
from functools import cached_property
from typing import Any, Literal

import numpy as np
lazy import dask.array
lazy import sparse

from dlinkpred.engine.execution import compute, persist, require_memory
from dlinkpred.engine.lazy import Lazy, literal, task, tree_reduce
from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.links import Links, block_bounds

Kind = Literal["bipartite", "unipartite"]


def _column_degrees(block: Block) -> np.ndarray:
    return np.bincount(block.indices, minlength=block.width)


def _add_up(parts: list[np.ndarray]) -> np.ndarray:
    return np.asarray(sum(parts))


def _hash_block(block: Block) -> bytes:
    return hashlib.sha256(block.degrees().tobytes() + block.indices.tobytes()).digest()


def _assemble_network(kind: Kind, sources: Ids, targets: Ids, links: Block) -> Network:
    return Network.of(kind, sources, targets, Links.of_block(links))


def _to_sparse(block: Block) -> Any:
    return sparse.COO.from_scipy_sparse(block.to_scipy())


@dataclasses.dataclass(frozen=True, eq=False)
class Network:
    """Undirected, unweighted links between sources and targets.

    In a unipartite network the two are the same nodes, and `links` holds each link in both directions.
    """

    kind: Kind
    sources: Ids
    targets: Ids
    links: Links
    source_degrees: np.ndarray
    target_degrees: np.ndarray
    columns: tuple[str, str] = ("source", "target")
    """The input's names for the two sides; other files of pairs are read by them."""
    absent: Links | None = None
    """Pairs known to have no link. Only an evaluation looks at them."""
    files: tuple[str, ...] = ()
    """What it was read from, which no output may replace."""

    @staticmethod
    def of(kind: Kind, sources: Ids, targets: Ids, links: Links, **rest: Any) -> Network:
        degrees = [task(Block.degrees, block) for block in links.blocks]
        by_column = []
        if kind == "bipartite":
            by_column = [tree_reduce(_add_up, [task(_column_degrees, block) for block in links.blocks])]
        persist([*links.blocks, *degrees, *by_column], "building blocks")
        source_degrees = np.concatenate(compute(degrees))
        target_degrees = compute(by_column)[0] if by_column else source_degrees
        links = links.cut(block_bounds(source_degrees)).persist()
        return Network(kind, sources, targets, links, source_degrees, target_degrees, **rest)

    def with_links(self, links: Links) -> Network:
        """The same nodes with other links, and no knowledge of absent ones."""
        return Network.of(
            self.kind, self.sources, self.targets, links, columns=self.columns, files=self.files
        )

    @property
    def bipartite(self) -> bool:
        return self.kind == "bipartite"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sources), len(self.targets)

    @property
    def n_nodes(self) -> int:
        return sum(self.shape) if self.bipartite else len(self.sources)

    @cached_property
    def n_entries(self) -> int:
        """The ones in the matrix: twice the links of a unipartite network."""
        return int(self.source_degrees.sum())

    @property
    def n_links(self) -> int:
        return self.n_entries if self.bipartite else self.n_entries // 2

    @property
    def n_pairs(self) -> int:
        height, width = self.shape
        return height * width if self.bipartite else height * (height - 1) // 2

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the kind, the ids and the links."""
        blocks = compute([task(_hash_block, block) for block in self.links.blocks])
        parts = [self.kind.encode(), *self.sources.content(), *self.targets.content(), *blocks]
        return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()

    @cached_property
    def lazy_ids(self) -> tuple[Lazy[Ids], Lazy[Ids]]:
        """The two id tables, sent to the workers once."""
        sources = literal(self.sources, "ids")
        targets = literal(self.targets, "ids") if self.bipartite else sources
        persist([sources, targets])
        return sources, targets

    @property
    def graph_bytes(self) -> int:
        """The peak of building a `Graph`, which sorts the links as keys."""
        return 30 * self.n_links + 24 * self.n_nodes

    @cached_property
    def graph(self) -> Lazy[Graph]:
        """All links on one worker, for the methods that follow paths."""
        require_memory(self.graph_bytes, "the whole network", "mf-nss, mf-rns and pa work from blocks")
        return persist([task(Graph.of, self.links.whole(), self.bipartite, name="join-blocks")])[0]

    @cached_property
    def transposed(self) -> Network:
        if not self.bipartite:
            return self
        links = self.links.transposed(block_bounds(self.target_degrees)).persist("transposing")
        degrees = self.target_degrees, self.source_degrees
        return Network(self.kind, self.targets, self.sources, links, *degrees, files=self.files)

    @cached_property
    def in_one_piece(self) -> Lazy[Network]:
        """This network inside a task, where a whole small job can run on it."""
        return persist([task(_assemble_network, self.kind, *self.lazy_ids, self.links.whole())])[0]

    def to_dask(self) -> Any:
        """The matrix of `sources` by `targets`, as a Dask array of `sparse` chunks."""
        empty = sparse.zeros((0, 0), np.float32)
        chunks = [
            dask.array.from_delayed(
                dask.delayed(_to_sparse)(dask.delayed(block.future or block.value, traverse=False)),
                (stop - first, self.shape[1]),
                meta=empty,
            )
            for block, (first, stop) in zip(self.links.blocks, itertools.pairwise(self.links.bounds))
        ]
        return dask.array.concatenate(chunks)

    def describe(self) -> str:
        nodes = "{:,} × {:,}".format(*self.shape) if self.bipartite else f"{self.n_nodes:,}"
        return f"{self.kind}, {nodes} nodes, {self.n_links:,} links"

    def __repr__(self) -> str:
        return f"<Network: {self.describe()}>"
