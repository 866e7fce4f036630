"""A factor model's vectors, by node."""

import itertools
from collections import Counter

import numpy as np
import pyarrow as pa

from dlinkpred.engine.execution import compute_one
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.graph.ids import Ids, to_arrow
from dlinkpred.graph.network import Network
from dlinkpred.io.output import Batches, Part
from dlinkpred.scoring.details import Details
from dlinkpred.scoring.factors import Embedding, Factors
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Scores

_NUMBERS_A_PART = 1 << 22


def _count_factors(scorer: Scorer, _: np.ndarray) -> int:
    return int(scorer.left.factors.shape[1]) if isinstance(scorer, Factors) else 0


def count_factors(scores: Scores) -> int:
    """0 if it is no factor model."""
    return compute_one(scores.on_rows(_count_factors, np.zeros(1, np.int32)))


def _pick_side(scorer: Factors, _: np.ndarray, of_targets: bool) -> Embedding:
    return scorer.right if of_targets else scorer.left


def side_parts(network: Network, scores: Scores, of_targets: bool) -> list[tuple[int, int, Lazy[Embedding]]]:
    """The first node, the stop and the vectors of each run of one side's nodes."""
    bounds = [0, network.shape[1]] if of_targets else scores.bounds
    return [
        (first, stop, scores.on_rows(_pick_side, np.array([first]), of_targets))
        for first, stop in itertools.pairwise(bounds)
        if stop > first
    ]


def _table(ids: Ids, embedding: Embedding, first: int, stop: int) -> Part:
    some, nodes = embedding.rows(first, stop), ids.take(np.arange(first, stop)).to_table()
    factors = {f"factor_{number}": to_arrow(values) for number, values in enumerate(some.factors.T, 1)}
    named = dict(zip(nodes.column_names, nodes.columns))
    return arrow.table(named | {"bias": to_arrow(some.biases)} | factors), Counter()


def embedding_tables(details: Details, method: str, of_targets: bool) -> tuple[pa.Schema, Batches]:
    network, scores = details.of_every_node()
    if not (count := count_factors(scores)):
        raise InputError(f"this {method} model has no embeddings; factor models such as mf-rns and nmf1 do")
    step, ids = max(1, _NUMBERS_A_PART // count), network.lazy_ids[of_targets]
    parts = [
        task(_table, ids, embedding, start, min(start + step, stop), name="list-embeddings")
        for first, stop, embedding in side_parts(network, scores, of_targets)
        for start in range(first, stop, step)
    ]
    side = network.targets if of_targets else network.sources
    return _table(side, Embedding.unbiased(np.empty((0, count))), 0, 0)[0].schema, [parts]
