"""Negative samples, and the SGD kernel against a plain loop."""

import numpy as np
import pytest

import dlinkpred
from dlinkpred.engine.local import run_task
from dlinkpred.kernels import sgd
from dlinkpred.predictors import grid, stopping
from tests.networks import (
    KINDS,
    all_scores,
    block_of,
    candidates,
    connected_matrix,
    cut_small,
    dense,
    network_of,
    random_matrix,
)


def cell_samples(links, marks, free_before, first, width, rate, seed):
    """(row, column, label), each row's in the order of training. Both count from the cell's corner."""
    cell = first, width, links.width, free_before
    rows = (
        sgd.row_samples(links.arrays, marks.arrays, row, cell, rate, seed, sgd.new_scratch(1, width))
        for row in range(links.height)
    )
    return [(row, code >> 1, code & 1) for row, codes in enumerate(rows) for code in codes.tolist()]


@pytest.fixture
def cells(monkeypatch):
    """The arguments and the result of every cell that is trained."""
    calls, train = [], grid._train_cell

    def recording(*arguments):
        calls.append((arguments, result := train(*arguments)))
        return result

    monkeypatch.setattr(grid, "_train_cell", recording)
    return calls


def samples_of(call):
    (_, right, links, marks, free_before, (rate, seed, _), *_), _ = call
    return cell_samples(links, marks, free_before, right.first, len(right.biases), rate, seed)


def visits(cells, shape):
    """How often each pair was trained on as a negative, and as a link."""
    counts = np.zeros((2, *shape), int)
    for call in cells:
        left, right, *_ = call[0]
        for row, column, label in samples_of(call):
            counts[label, left.first + row, right.first + column] += 1
    return counts


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("ratio", "across"), [(0.5, 1), (1, 3), (2, 4), (1000, 2)])
def test_every_epoch_has_the_same_exact_number_of_negatives_outside_the_holes(
    monkeypatch, cells, kind, ratio, across
):
    cut_small(monkeypatch)
    matrix = random_matrix(kind)
    network = network_of(matrix, kind)
    method = dlinkpred.MFNSS(negative_ratio=ratio, grid=across, epochs=3, factors=2, alpha=1)
    method.fit(network)
    marked = dense(method.holes(network)[1])
    free = candidates(matrix, kind) & ~marked
    negatives, links = visits(cells, matrix.shape)
    assert (marked & ~matrix).any()
    assert (links == 3 * matrix).all()
    assert set(negatives[free]) <= {0, 3} and not negatives[~free].any()
    assert abs(negatives.sum() / 3 - min(ratio * matrix.sum(), free.sum())) < 1


@pytest.mark.parametrize("kind", KINDS)
def test_plain_mf_takes_every_non_link(cells, kind):
    matrix = random_matrix(kind)
    dlinkpred.MF(epochs=1, factors=2, grid=2).fit(network_of(matrix, kind))
    assert (visits(cells, matrix.shape)[0] == candidates(matrix, kind)).all()


@pytest.mark.parametrize("rate", [0.03, 0.2, 0.7])
def test_every_free_pair_is_as_likely_a_negative_as_any_other(rate):
    matrix, draws = random_matrix("bipartite", 4, 25, 0.3), 1500
    links, marks, counts = block_of(matrix), block_of(matrix & False), np.zeros(matrix.shape)
    for seed in range(draws):
        for first, width in ((0, 9), (9, 16)):
            for row, column, label in cell_samples(links, marks, 0, first, width, rate, seed):
                counts[row, first + column] += 1 - label
    deviations = (counts[~matrix] - rate * draws) / np.sqrt(draws * rate * (1 - rate))
    assert np.abs(deviations).max() < 4.5 and 0.7 < deviations.std() < 1.3


@pytest.mark.parametrize(("factors", "rate", "penalty"), [(1, 0.02, 0.02), (20, 0.05, 0.0), (8, 0.1, 3.0)])
def test_cells_equal_plain_sgd_over_the_same_samples(cells, factors, rate, penalty):
    """With at most 16 rows a cell's rows come in order. The last case makes the kernel rescale its rows."""
    matrix = random_matrix("bipartite", 14, 70)
    options = {"learning_rate": rate, "regularization": penalty, "init_scale": 0.3, "negative_ratio": 3}
    model = dlinkpred.MFRNS(factors=factors, epochs=2, grid=2, **options).fit(network_of(matrix, "bipartite"))
    p, q = np.zeros((14, factors)), np.zeros((70, factors))
    b, c, mean = np.zeros(14), np.zeros(70), 1 / 4
    for (left, right, *_), _ in reversed(cells):
        for start, part in ((p, left), (q, right)):
            start[part.first : part.first + len(part.biases)] = part.factors[:, :factors]
    for call in cells:
        for row, column, label in samples_of(call):
            i, j = call[0][0].first + row, call[0][1].first + column
            error = label - (mean + b[i] + c[j] + p[i] @ q[j])
            b[i] += rate * (error - penalty * b[i])
            c[j] += rate * (error - penalty * c[j])
            p[i], q[j] = (
                p[i] + rate * (error * q[j] - penalty * p[i]),
                q[j] + rate * (error * p[i] - penalty * q[j]),
            )
    np.testing.assert_allclose(all_scores(model), mean + b[:, None] + c + p @ q.T, atol=2e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rate", [2, 20])
def test_divergence_names_the_learning_rate(kind, rate):
    with pytest.raises(dlinkpred.RunError, match=f"learning_rate={rate}"):
        dlinkpred.MFRNS(learning_rate=rate).fit(network_of(random_matrix(kind), kind))


def test_an_automatic_ratio_gives_the_model_of_the_ratio_that_it_reports():
    network = network_of(random_matrix("bipartite", 60, 80, 0.1), "bipartite")
    method = dlinkpred.MFNSS(negative_ratio="auto", factors=4, epochs=5, alpha=2)
    model = method.fit(network)
    fixed = method.changed(negative_ratio=model.findings["negative_ratio"]).fit(network)
    assert (all_scores(model) == all_scores(fixed)).all()


def test_a_ratio_that_gives_no_negative_is_refused():
    with pytest.raises(dlinkpred.InputError, match="negative"):
        dlinkpred.MFRNS(negative_ratio=1e-6).fit(network_of(random_matrix("bipartite"), "bipartite"))


def test_a_long_chain_of_cells_runs_inside_a_task():
    network = network_of(connected_matrix("bipartite"), "bipartite")
    method = dlinkpred.MFRNS(factors=4, epochs=50, grid=12)
    inside = run_task(lambda: all_scores(method.fit(network)))
    assert (inside == all_scores(method.fit(network))).all()


@pytest.fixture
def stops_when_small(monkeypatch):
    monkeypatch.setattr(stopping, "FEWEST_LINKS", 0)
    monkeypatch.setattr(stopping, "_HELD_OUT_LINKS", 30)


@pytest.mark.usefixtures("stops_when_small")
@pytest.mark.parametrize(("peak", "epochs"), [(3, 36), (99, 80)])
def test_training_ends_on_all_links_once_quality_stops_rising(monkeypatch, cells, peak, epochs):
    qualities = iter(min(check, peak) for check in range(1, 99))
    monkeypatch.setattr(stopping.Stopping, "quality", lambda *_: next(qualities))
    matrix = random_matrix("bipartite")
    model = dlinkpred.MFNSS(factors=2, negative_ratio=2, alpha=1).fit(network_of(matrix, "bipartite"))
    counts = visits(cells, matrix.shape)[1][matrix]
    assert model.findings["epochs"] == epochs
    assert set(counts) == {epochs, stopping.CHECK_EVERY} and (counts < epochs).sum() == 30


@pytest.mark.usefixtures("stops_when_small")
@pytest.mark.parametrize("cut_at", [6, 8, 13])
def test_a_resumed_fit_stops_where_an_undisturbed_one_does(monkeypatch, tmp_path, cut_at):
    network = network_of(random_matrix("unipartite", 60), "unipartite")
    method, epoch = dlinkpred.MFNSS(factors=2, negative_ratio=2, alpha=1), grid._Grid.epoch
    expected = method.fit(network)
    assert cut_at < expected.findings["epochs"] < 80
    with dlinkpred.execution(workdir=tmp_path):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(grid._Grid, "epoch", lambda *given: 1 / (cut_at - given[2]) and epoch(*given))
            method.fit(network)
        resumed = method.fit(network)
    assert resumed.findings == expected.findings and (all_scores(resumed) == all_scores(expected)).all()
