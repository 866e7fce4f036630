"""Scores that were made elsewhere, for some pairs. The other pairs tie below them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.keys import LinkList, to_keys
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.metrics.labelled import UNKNOWN
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Scores

_LARGEST = np.finfo(np.float32).max


@dataclass(frozen=True, eq=False)
class Listed(Scorer):
    """The scores are the weights of a block's links."""

    listed: Block

    @staticmethod
    def of(repeated: Block) -> Listed:
        """A pair's repeats are in the order of their scores, and the highest counts."""
        return Listed(repeated.where(np.diff(repeated.keys(), append=-1) != 0))

    @property
    def width(self) -> int:
        return self.listed.width

    def tile(self, rows: np.ndarray) -> np.ndarray:
        tile, some = np.full((len(rows), self.width), -np.inf, np.float32), self.listed.take(rows)
        tile[some.rows(), some.indices] = some.weight
        return tile

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        assert self.listed.weight is not None
        scores, places = np.full(len(rows), -np.inf, np.float32), self.listed.find(to_keys(rows, columns))
        scores[places >= 0] = self.listed.weight[places[places >= 0]]
        return scores


def scored_pairs(keys: np.ndarray, scores: np.ndarray, symmetric: bool) -> LinkList:
    """NaN is no score. The others are rounded as every method's are, so that rounding noise breaks no tie."""
    kept = (keys != UNKNOWN) & ~np.isnan(scores)
    listed = LinkList(keys[kept], weight=scores[kept].clip(-_LARGEST, _LARGEST).astype(np.float32))
    return listed.both_ways() if symmetric else listed


def listed_scores(network: Network, parts: Sequence[Lazy[LinkList]]) -> Scores:
    links = Links.of_keys(parts, network.links.bounds, network.shape[1], repeats=True)
    return Scores(
        links.bounds, [task(Listed.of, block, name="list-scores") for block in links.blocks]
    ).persist()
