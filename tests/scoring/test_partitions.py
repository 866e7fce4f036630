"""Scores in partitions, ranked and measured on every kind of network, against a plain matrix."""

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from dlinkpred.engine.execution import compute, compute_one
from dlinkpred.engine.lazy import literal, task
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.keys import to_keys
from dlinkpred.graph.links import Links, even_bounds
from dlinkpred.metrics.measure import measure
from dlinkpred.metrics.splits import hide_random
from dlinkpred.scoring import ranking
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Partition, Scores, SharedState
from tests import networks
from tests.networks import ALL_KINDS, block_of, candidates, dense, network_of, random_matrix

JOINED = []


@dataclass(frozen=True, eq=False)
class Stored(Partition):
    """The scores of some pairs, as their weights."""

    pairs: Block

    def scorer(self, shared):
        JOINED.append(self.pairs.first)
        return StoredOrFloor(self.pairs, shared.score)


def _pairs_of(part):
    return part.pairs


@dataclass(frozen=True, eq=False)
class Floor(SharedState):
    """The score of all other pairs."""

    score: float

    @classmethod
    def per_target(cls, scores, network):
        pairs = Links(scores.bounds, network.shape[1], [task(_pairs_of, part) for part in scores.parts])
        return in_partitions(pairs.transposed(even_bounds(network.shape[1], 3)), scores.shared)


@dataclass(frozen=True, eq=False)
class StoredOrFloor(Scorer):
    stored: Block
    floor: float

    @property
    def width(self):
        return self.stored.width

    def tile(self, rows):
        some, tile = self.stored.take(rows), np.full((len(rows), self.width), self.floor, np.float32)
        tile[some.rows(), some.indices] = some.weight
        return tile


def in_partitions(pairs, shared):
    return Scores(pairs.bounds, [task(Stored, block) for block in pairs.blocks], shared)


@pytest.fixture(params=ALL_KINDS)
def case(request, monkeypatch):
    """A network, scores for it, and those as a matrix. A node's pair with itself scores highest."""
    networks.cut_small(monkeypatch)
    network = network_of(random_matrix(request.param), request.param)
    matrix = np.random.default_rng(3).integers(1, 60, network.shape).astype(np.float32)
    if network.symmetric:
        matrix = np.minimum(matrix, matrix.T)
    np.fill_diagonal(matrix, 99)
    pairs = Links.of_block(block_of(matrix > 9, weight=matrix)).cut([0, 7, 20, 30])
    return network, in_partitions(pairs, literal(Floor(9))), matrix.clip(9)


def listed(parts):
    return [pair for part in compute(parts) for pair in zip(part.rows.tolist(), part.columns.tolist())]


@pytest.mark.parametrize("per_target", [False, True])
def test_rankings(case, per_target):
    network, scores, matrix = case
    allowed = candidates(dense(network.links), network.kind)
    if per_target:
        matrix, allowed = matrix.T, allowed.T
    pairs = sorted(map(tuple, np.argwhere(allowed).tolist()), key=lambda pair: -matrix[pair])
    asked = *ranking.prepare(network, scores, None, per_target), np.arange(len(matrix), dtype=np.int32)
    best_of_each = [pair for row in asked[2] for pair in [pair for pair in pairs if pair[0] == row][:4]]
    assert listed(ranking.top_k(*asked, 4, -np.inf)) == best_of_each
    once = [pair for pair in pairs if not network.symmetric or pair[0] < pair[1]]
    assert listed(ranking.top_pairs(*asked, 50, -np.inf, network.symmetric)) == once[:50]


def test_measuring(case):
    network, scores, matrix = case
    training, test = hide_random(network, 0.2, 0)
    pairs = candidates(dense(training.links), network.kind)
    expected = roc_auc_score(dense(test)[pairs], matrix[pairs])
    assert measure(training, scores, test).metrics["auc"] == pytest.approx(expected)


def test_a_known_absent_link_counts_once_however_often_it_was_seen(case):
    network, scores, matrix = case
    absent = networks.rich_network(network.kind)[0].absent
    training, test = hide_random(network, 0.2, 0)
    pairs = dense(test) | dense(absent)
    expected = roc_auc_score(dense(test)[pairs], matrix[pairs])
    assert measure(training, scores, test, absent).metrics["auc"] == pytest.approx(expected)


def test_pairs_use_only_their_partitions(case):
    _, scores, matrix = case
    JOINED.clear()
    rows, columns = np.array([29, 0, 20]), np.array([1, 5, 3])
    assert np.array_equal(compute_one(scores.of_keys(literal(to_keys(rows, columns)))), matrix[rows, columns])
    assert sorted(JOINED) == [0, 20]
