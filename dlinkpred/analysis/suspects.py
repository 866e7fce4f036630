"""The known links that a model finds least plausible."""

from collections.abc import Sequence

import numpy as np

from dlinkpred.engine.execution import persist, require_memory
from dlinkpred.engine.lazy import Lazy, task, tree_reduce
from dlinkpred.errors import option
from dlinkpred.graph.blocks import Block
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.ranking import NOTHING, Ranked
from dlinkpred.scoring.scorer import Scorer

_LINKS_A_PART = 1 << 20
_BYTES_A_LINK = 80
"""The last merge holds its parts, their concatenation, the order and the result."""


def _keep_lowest(parts: Sequence[Ranked], count: int) -> Ranked:
    """Ties keep their order, which is that of the nodes."""
    links = Ranked(*map(np.concatenate, zip(NOTHING, *parts)))
    lowest = links.take(np.argsort(links.scores, kind="stable")[:count])
    return lowest._replace(ranks=np.arange(1, len(lowest.scores) + 1))


def _score_links(scorer: Scorer, rows: np.ndarray, block: Block, symmetric: bool, count: int) -> Ranked:
    links = block.take(rows)
    sources, targets = np.repeat(rows, links.degrees()), links.indices
    if symmetric:
        sources, targets = sources[sources < targets], targets[sources < targets]
    if not len(sources):
        return NOTHING
    return _keep_lowest(
        [Ranked(sources, targets, scorer.pairs(sources, targets), np.zeros(len(sources), int))], count
    )


def require_room(count: int) -> None:
    require_memory(
        _BYTES_A_LINK * count, f"a list of {count:,} links", f"ask for fewer with {option('top_pairs')}"
    )


def least_plausible(model: Model, count: int) -> list[Lazy[Ranked]]:
    """The `count` links with the lowest scores, in parts, the lowest first."""
    network = model.network
    rows = np.flatnonzero(network.source_degrees).astype(np.int32)
    parts = [
        model.scores.on_rows(_score_links, some, network.links.covering(some), network.symmetric, count)
        for some in model.scores.row_batches(rows, network.shape[1])
    ]
    (lowest,) = persist([tree_reduce(_keep_lowest, persist(parts, "scoring links"), count)])
    spans = [slice(first, first + _LINKS_A_PART) for first in range(0, count, _LINKS_A_PART)]
    return [task(Ranked.take, lowest, span, name="cut-ranking") for span in spans]
