"""A fitted `auto` as partitions of stored scores, and the state that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from dlinkpred.engine.lazy import task
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import Links, block_bounds
from dlinkpred.graph.network import Network
from dlinkpred.scoring.auto.evidence import Evidence
from dlinkpred.scoring.auto.fitted import Fitted
from dlinkpred.scoring.auto.scorer import AutoScorer
from dlinkpred.scoring.auto.searching import flip, source_lists
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Partition, Scores, SharedState


@dataclass(frozen=True, eq=False)
class SharedModel(Fitted, SharedState, tag="auto"):
    @classmethod
    def per_target(cls, scores: Scores, network: Network) -> Scores:
        stored = Links(scores.bounds, network.shape[1], [task(stored_block, part) for part in scores.parts])
        stored = stored.transposed(block_bounds(network.target_degrees))
        shared = task(flip, scores.shared, source_lists(task(evidence_of, scores.shared), network))
        return Scores(stored.bounds, [task(StoredScores, block) for block in stored.blocks], shared)


def evidence_of(shared: SharedModel) -> Evidence:
    return shared.neighbourhoods.evidence


@dataclass(frozen=True, eq=False)
class StoredScores(Partition, tag="stored-scores"):
    scores: Block
    """The weights are the scores."""

    def scorer(self, shared: SharedModel) -> Scorer:
        return AutoScorer(self.scores, shared)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        return cls(Block.stack([part.scores for part in parts], parts[0].scores.first, parts[-1].scores.stop))


def stored_block(part: StoredScores) -> Block:
    return part.scores
