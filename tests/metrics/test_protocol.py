"""Which links an evaluation hides, and that no method sees them."""

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import dlinkpred
from dlinkpred.metrics.splits import split
from tests.networks import (
    KINDS,
    all_scores,
    candidates,
    connected_matrix,
    cut_small,
    dense,
    names,
    network_of,
    random_matrix,
    write_pairs,
)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("height", [30, 700])
@pytest.mark.parametrize("fraction", [1e-9, 0.1, 0.5, 0.9])
def test_a_split_hides_an_exact_number_of_links_and_keeps_every_node(kind, height, fraction):
    matrix = random_matrix(kind, height)
    network = network_of(matrix, kind)
    rest, hidden = split(network, fraction, 7)
    assert network.n_links - rest.n_links == max(1, round(fraction * network.n_links))
    assert (dense(rest.links).astype(int) + dense(hidden) == matrix).all()
    assert kind == "bipartite" or (dense(hidden) == dense(hidden).T).all()
    assert (rest.target_degrees == dense(rest.links).sum(0)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_split_follows_from_the_seed_and_not_from_the_blocks(monkeypatch, kind):
    matrix = random_matrix(kind)
    first, second = (dense(split(network_of(matrix, kind), 0.3, seed)[1]) for seed in (0, 1))
    cut_small(monkeypatch)
    assert (dense(split(network_of(matrix, kind), 0.3, 0)[1]) == first).all()
    assert (first != second).any()


def assert_areas(run, model, links, negatives):
    pairs = links | negatives
    truth, scores = links[pairs], all_scores(model)[pairs]
    assert run.quality.metrics["auc"] == pytest.approx(roc_auc_score(truth, scores))
    assert run.quality.metrics["aupr"] == pytest.approx(average_precision_score(truth, scores))


@pytest.mark.parametrize("small_blocks", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_later_network_gives_only_its_new_links(monkeypatch, tmp_path, caplog, fitted, kind, small_blocks):
    if small_blocks:
        cut_small(monkeypatch)
    old, new = connected_matrix(kind), random_matrix(kind, seed=5)
    later = [*names(kind, *np.nonzero(old | new)), ("stranger", "t00001")]
    with caplog.at_level("INFO", "dlinkpred"):
        found = dlinkpred.evaluate(
            network_of(old, kind), "ra", test=write_pairs(tmp_path / "later.csv", later)
        )
    ways = 1 if kind == "bipartite" else 2
    assert_areas(found.runs[0], fitted[0], new & ~old, candidates(old | new, kind))
    assert found.runs[0].test_links == (new & ~old).sum() // ways
    assert f"{old.sum() // ways} already in training ignored, 1 rows with unknown nodes" in caplog.text


def ratings():
    """A matrix of ratings, with 0 for none, and its table. Every node has a five."""
    random = np.random.default_rng(0)
    stars = random.integers(1, 6, (30, 41)) * (random.random((30, 41)) < 0.5)
    stars[connected_matrix("bipartite", density=0)] = 5
    users, movies = zip(*names("bipartite", *np.nonzero(stars)))
    return stars, pa.table({"rating": stars[stars > 0], "movie": movies, "user": users})


def test_one_table_given_twice_with_two_conditions(fitted):
    stars, table = ratings()
    options = {"source": "user", "target": "movie", "where": "rating = 5", "test_where": "rating >= 4"}
    found = dlinkpred.evaluate(table, "l3", test=table, **options)
    assert (dense(fitted[0].network.links) == (stars == 5)).all()
    assert_areas(found.runs[0], fitted[0], stars == 4, stars < 4)


@pytest.mark.parametrize("small_blocks", [False, True])
@pytest.mark.parametrize("threads", [1, 2])
def test_rows_that_are_not_positive_are_the_only_negatives(monkeypatch, fitted, threads, small_blocks):
    if small_blocks:
        cut_small(monkeypatch)
    stars, table = ratings()
    with dlinkpred.execution(threads=threads):
        found = dlinkpred.evaluate(
            table, "l3", source="user", target="movie", positive="rating >= 4", repeats=1, absent_fraction=1
        )
    training = dense(fitted[0].network.links)
    assert fitted[0].network.absent is None and (training <= (stars >= 4)).all()
    assert_areas(found.runs[0], fitted[0], (stars >= 4) & ~training, (stars > 0) & (stars < 4))


def test_absent_links_are_evidence_or_negatives_and_never_both(fitted):
    stars, table = ratings()
    options = {"source": "user", "target": "movie", "positive": "rating >= 4", "test_fraction": 0.25}
    found = dlinkpred.evaluate(table, "l3", repeats=1, **options)
    training, seen = dense(fitted[0].network.links), dense(fitted[0].network.absent)
    low = (stars > 0) & (stars < 4)
    assert (seen <= low).all() and (low & ~seen).sum() == round(low.sum() / 4)
    test, ranked = (stars >= 4) & ~training, ~training & ~seen
    assert_areas(found.runs[0], fitted[0], test, low & ~seen)
    best = np.argsort(-all_scores(fitted[0])[ranked])[: test.sum()]
    assert found.runs[0].quality.metrics["precision"] == pytest.approx(test[ranked][best].mean())


@pytest.mark.parametrize("kind", KINDS)
def test_changing_the_test_links_changes_no_model(fitted, kind):
    network = network_of(connected_matrix(kind), kind)
    methods = [name for name, method in dlinkpred.methods().items() if kind in method.kinds]
    parameters = [
        "epochs=2",
        "replicas=2",
        "iterations=5",
        "mf-nss.negative_ratio=auto",
        "nmf2.rank=validate",
    ]
    for seed in (1, 2):
        test = names(kind, *np.nonzero(random_matrix(kind, seed=seed)))
        dlinkpred.evaluate(network, methods, parameters=parameters, test=test)
    assert len(fitted) == 2 * len(methods)
    for first, second in zip(fitted, fitted[len(methods) :]):
        assert first.findings == second.findings
        assert np.array_equal(all_scores(first), all_scores(second), equal_nan=True), first.method


def test_methods_share_each_split_and_threads_change_no_figure(fitted):
    network, tables = network_of(connected_matrix("unipartite"), "unipartite"), []
    for threads in (1, 4):
        with dlinkpred.execution(threads=threads):
            found = dlinkpred.evaluate(network, "ra,nmf2", repeats=3)
        tables.append(found.to_table().drop_columns("seconds"))
    assert tables[0] == tables[1]
    seen = [model.network.fingerprint for model in fitted[:6]]
    assert seen[::2] == seen[1::2] and len(set(seen)) == 3
