"""The nodes most like a node: by the cosine of their embeddings, or else of their links."""

import itertools
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
lazy import scipy.sparse

from dlinkpred.engine.execution import persist, require_memory
from dlinkpred.engine.lazy import Lazy, literal, task
from dlinkpred.engine.progress import note
from dlinkpred.graph.blocks import Block, to_keys
from dlinkpred.graph.ids import Ids, to_arrow
from dlinkpred.graph.links import Links
from dlinkpred.graph.web import Web
from dlinkpred.io.output import Batches, Part
from dlinkpred.kernels.shortlist import Shortlist, offer_listed
from dlinkpred.scoring import ranking
from dlinkpred.scoring.details import Details
from dlinkpred.scoring.embeddings import count_factors, side_parts
from dlinkpred.scoring.factors import Embedding, Factors
from dlinkpred.scoring.names import choose_nodes
from dlinkpred.scoring.predictions import end_of, noting_no_rows, prediction_table
from dlinkpred.scoring.scorer import TILE_SCORES, Scorer
from dlinkpred.scoring.scores import Scores

MOST_SHARERS = 10_000
"""A neighbour of more nodes says next to nothing, and comparing them all would take their number squared."""
_NAMES = {
    "source": "node",
    "target": "similar",
    "source_label": "node_label",
    "target_label": "similar_label",
}


@dataclass(frozen=True, eq=False)
class SharedLinks(Scorer):
    """Each node is a unit vector over its links, in every relation and direction."""

    by_node: Block
    by_neighbour: Block

    @property
    def width(self) -> int:
        return self.by_node.height

    def rank(self, shortlist: Shortlist) -> None:
        own, others = _weighted(self.by_node.take(shortlist.rows)), _weighted(self.by_neighbour)
        work = np.concatenate([[0], np.cumsum(np.diff(others.indptr)[own.indices])])[own.indptr[1:]]
        cuts = [0, *np.flatnonzero(np.diff(work // TILE_SCORES)) + 1, len(work)]
        for first, stop in itertools.pairwise(cuts):
            product, span = own[first:stop] @ others, slice(first, stop)
            some = shortlist._replace(
                rows=np.arange(stop - first),
                heaps=shortlist.heaps[span],
                bars=shortlist.bars[span],
                skip_starts=shortlist.skip_starts[first:],
            )
            listed = product.indptr.astype(np.int64), product.indices.astype(np.int32)
            offer_listed(some, listed, np.minimum(product.data, np.float32(1)))


def _weighted(block: Block) -> scipy.sparse.csr_array:
    return scipy.sparse.csr_array((block.weight, block.indices, block.indptr), (block.height, block.width))


def _compare_links(web: Web, of_targets: bool, size: int) -> SharedLinks:
    indptr = web.indptr[web.first_of(of_targets) :][: size + 1]
    span, rows = slice(indptr[0], indptr[-1]), np.repeat(np.arange(size), np.diff(indptr))
    keys = to_keys(web.moves[span], web.nodes[span])
    _, columns, sharers = np.unique(keys, return_inverse=True, return_counts=True)
    weights = web.weights[span].astype(float)
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    links = Block(
        0, len(sharers), indptr - indptr[0], columns.astype(np.int32), weight=weights.astype(np.float32)
    )
    links = links.where(sharers[columns] <= MOST_SHARERS)
    return SharedLinks(links, links.transposed())


def _compare_embeddings(parts: list[Embedding], degrees: np.ndarray) -> Factors:
    """A node without links has only its random start, and is like no other."""
    whole = Embedding.stack(parts)
    norms = whole.norms()
    scales = np.divide(1, norms, out=np.zeros_like(norms), where=(norms > 0) & (degrees > 0))
    units = Embedding.unbiased(whole.factors * scales[:, None])
    return Factors(units, units)


def _scorer(details: Details, of_targets: bool) -> Lazy[Any]:
    network = details.network
    size, count = network.shape[of_targets], count_factors(details.scores)
    if count < 2:  # with one factor, all nodes point the same way
        note("comparing nodes by the links that they share")
        return task(_compare_links, details.web, of_targets, size)
    note("comparing nodes by their embeddings")
    require_memory(12 * size * count, "the embeddings of one side", "use fewer factors")
    parts = [part for _, _, part in side_parts(network, details.scores, of_targets)]
    degrees = network.target_degrees if of_targets else network.source_degrees
    return task(_compare_embeddings, parts, literal(degrees))


def _name_similar(ranked: ranking.Ranked, side: Ids) -> Part:
    ends = end_of(side, ranked.rows), end_of(side, ranked.columns)
    table = prediction_table(*ends, ranked.scores, to_arrow(ranked.ranks))
    return table.rename_columns([_NAMES.get(name, name) for name in table.column_names]), Counter()


def similar_nodes(details: Details, k: int, per: str | None, nodes: Any) -> tuple[pa.Schema, Batches]:
    network, _ = details.of_every_node()
    of_targets, rows = choose_nodes(network, nodes, per)
    size = network.shape[of_targets]
    scores = Scores([0, size], persist([_scorer(details, of_targets)]))
    themselves = Links.of_keys([], [0, size], size).map(Block.with_diagonal).persist()
    ranked = ranking.top_k(scores, themselves, rows, k, 0.0)
    parts = [task(_name_similar, part, network.lazy_ids[of_targets]) for part in ranked]
    schema = _name_similar(ranking.NOTHING, network.targets if of_targets else network.sources)[0].schema
    return schema, noting_no_rows([parts], lambda: "no node has anything in common with another")
