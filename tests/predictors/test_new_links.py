"""A fitted model takes links that it has not seen, with no refit."""

import numpy as np
import pytest
from scipy.optimize import nnls

import dlinkpred
from dlinkpred.engine.execution import compute_one
from dlinkpred.predictors import ease, folding, nmf
from dlinkpred.predictors.base import Index, method_of
from tests.networks import ALL_KINDS, connected_matrix, cut_small, network_of

ABLE = {name: cls for name, cls in dlinkpred.methods().items() if "new nodes" in cls.uses and name != "auto"}
NEW = 6


def old_part(matrix, kind):
    return matrix[:-NEW] if kind == "bipartite" else matrix[:-NEW, :-NEW]


def fold(method, matrix, kind, folder=None):
    """The model without the last sources, those sources and a known one, and their scores."""
    model = method.fit(network_of(old_part(matrix, kind), kind))
    if folder:
        model.save(folder)
        model = dlinkpred.load(folder)
    rows = np.r_[3, len(matrix) - NEW : len(matrix)].astype(np.int32)
    extended = method_of(model).extended(model, network_of(matrix, kind), rows)
    return model, rows, compute_one(extended.scores.joined()).tile(rows)


def communities(kind):
    """Three groups with links only inside each."""
    random, group = np.random.default_rng(0), np.arange(90) % 3
    together = group[:, None] == group
    matrix = together & (random.random(together.shape) < 0.5)
    if kind == "unipartite":
        matrix = np.triu(matrix) | np.triu(matrix).T
    return matrix if kind == "bipartite" else matrix & ~np.eye(90, dtype=bool), together


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("name", [name for name, cls in ABLE.items() if not issubclass(cls, Index)])
def test_a_saved_model_gives_a_new_source_its_own_community(monkeypatch, tmp_path, name, kind):
    cut_small(monkeypatch)
    monkeypatch.setattr(folding, "_ROWS_A_TASK", 3)
    if name == "nmf-d2":
        monkeypatch.setattr(nmf, "_MOST_DENSE_PAIRS", 0)
    small = {"factors": 4, "rank": 3, "replicas": 3}
    method = ABLE[name](**{key: value for key, value in small.items() if key in ABLE[name].domains()})
    matrix, together = communities(kind)
    _, rows, scores = fold(method, matrix, kind, tmp_path / "model")
    for row, own in zip(rows, scores[:, :-NEW]):
        best = np.argsort(-np.where(matrix[row, :-NEW], -np.inf, own))[:5]
        assert together[row, best].all()


@pytest.mark.parametrize(
    ("name", "kind"),
    [(name, kind) for name, cls in ABLE.items() if issubclass(cls, Index) for kind in cls.kinds],
)
def test_an_index_gives_what_a_refit_gives(name, kind):
    matrix = connected_matrix(kind)
    model, rows, scores = fold(ABLE[name](), matrix, kind)
    refitted = ABLE[name](**model.findings).fit(network_of(matrix, kind))
    assert np.array_equal(scores, compute_one(refitted.scores.joined()).tile(rows))


@pytest.mark.parametrize("low_rank", [False, True])
@pytest.mark.parametrize(
    ("kind", "width"), [("bipartite", 15), ("bipartite", 41), ("unipartite", 30), ("directed", 30)]
)
def test_ease_multiplies_new_links_by_its_regression(monkeypatch, kind, width, low_rank):
    if low_rank:
        monkeypatch.setattr(ease, "MOST_DENSE_NODES", 0)
    matrix = connected_matrix(kind, 30, width)
    method = dlinkpred.EASE(regularization=3, source_exponent=0.3, target_exponent=0.3)
    _, rows, scores = fold(method, matrix, kind)
    old = old_part(matrix, kind)
    source_weights, target_weights = (old.sum(axis).clip(1) ** -0.3 for axis in (1, 0))
    links = source_weights[:, None] * old * target_weights
    precision = np.linalg.inv(links.T @ links + 3 * np.eye(old.shape[1]))
    new = matrix[rows, : old.shape[1]]
    expected = -(new * target_weights) @ precision / precision.diagonal() / target_weights
    if low_rank and kind == "unipartite":  # the two ends share the division
        expected *= np.sqrt(3 * precision.diagonal())
    compared = ~new & (old.sum(0) > 0)
    assert scores[:, : old.shape[1]][compared] == pytest.approx(expected[compared], abs=1e-4)


def test_mf_solves_the_ridge_regression_that_its_loss_states():
    matrix = connected_matrix("bipartite")
    model, rows, scores = fold(dlinkpred.MFRNS(factors=4, negative_ratio=1), matrix, "bipartite")
    targets, old = compute_one(model.scores.shared), matrix[:-NEW]
    design = np.column_stack([targets.factors, np.ones(matrix.shape[1])])
    for row, own in zip(rows, scores):
        roots = np.sqrt(np.where(matrix[row], 1, old.sum() / (~old).sum()))
        penalty = np.sqrt(0.0125 * (roots**2).sum()) * np.eye(5)
        wanted = np.r_[roots * (matrix[row] - targets.biases), np.zeros(5)]
        solved = np.linalg.lstsq(np.vstack([roots[:, None] * design, penalty]), wanted)[0]
        assert own == pytest.approx(design @ solved + targets.biases, abs=1e-5)


def test_nmf_reaches_the_non_negative_least_squares():
    matrix = connected_matrix("bipartite")
    model, rows, scores = fold(dlinkpred.NMF1(rank=3, iterations=2000), matrix, "bipartite")
    targets = compute_one(model.scores.joined()).right.factors
    assert scores == pytest.approx(np.array([targets @ nnls(targets, matrix[r])[0] for r in rows]), abs=0.01)


def test_other_methods_refuse_and_name_those_that_can():
    with pytest.raises(dlinkpred.InputError, match=r"spm cannot take new links.*ease"):
        fold(dlinkpred.SPM(), connected_matrix("unipartite"), "unipartite")
