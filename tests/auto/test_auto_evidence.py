"""`auto` on made-up networks where one kind of evidence holds the answer."""

import numpy as np
import pyarrow as pa
import pytest

import dlinkpred
from dlinkpred.engine.execution import compute, compute_one
from dlinkpred.predictors.auto.examples import Examples, examples_of
from dlinkpred.predictors.auto.folds import Folds
from dlinkpred.scoring.auto.budget import Budget
from tests.networks import ALL_KINDS, all_scores, rich_network

pytestmark = pytest.mark.filterwarnings("ignore::dlinkpred.DataWarning")


def table(sources, targets, prefixes="st", **columns):
    ends = ([f"{prefix}{node}" for node in nodes] for prefix, nodes in zip(prefixes, (sources, targets)))
    return pa.table(dict(zip(("source", "target"), ends)) | columns)


def pairs_of(found):
    return set(zip(found["source"].to_pylist(), found["target"].to_pylist()))


def share_found(model, wanted, k=None):
    found = model.top_k(k) if k else model.top_pairs(len(wanted))
    return len(pairs_of(found) & pairs_of(wanted)) / len(pairs_of(wanted))


def groups(seed, count=20, sources=30, targets=15, links=3000):
    random = np.random.default_rng(seed)
    rows = random.integers(count * sources, size=links)
    inside = rows // sources * targets + (targets * random.random(links) ** 2).astype(int)
    columns = np.where(random.random(links) < 0.85, inside, random.integers(count * targets, size=links))
    rows, columns = random.permutation(np.unique(np.c_[rows, columns], axis=0)).T
    cut = len(rows) // 10
    return (rows[cut:], columns[cut:]), table(rows[:cut], columns[:cut])


def test_copies_do_not_lower_the_quality():
    (rows, columns), hidden = groups(0)
    alone = share_found(dlinkpred.Auto().fit(table(rows, columns)), hidden, 5)
    offsets = np.repeat(1000 * np.arange(40), len(rows))
    copied = table(np.tile(rows, 40) + offsets, np.tile(columns, 40) + offsets)
    assert share_found(dlinkpred.Auto().fit(copied), hidden, 5) > 0.95 * alone > 0.4


def test_it_learns_that_links_are_returned():
    sources, targets = np.random.default_rng(0).integers(400, size=(2, 1500))
    links = table(np.r_[sources, targets[200:]], np.r_[targets, sources[200:]], "nn")
    model = dlinkpred.Auto().fit(dlinkpred.read(links, kind="directed"))
    assert share_found(model, table(targets[:200], sources[:200], "nn")) > 0.9


def walks(shuffled=False, unit=1):
    """Each source goes on from its last target to the next one round a ring, or jumps."""
    random = np.random.default_rng(0)
    moves = np.where(random.random((300, 9)) < 0.7, 1, random.integers(200, size=(300, 9)))
    targets, times = moves.cumsum(axis=1) % 200, np.tile(np.arange(8), 300)
    times = unit * (random.permutation(times) if shuffled else times)
    return table(np.repeat(range(300), 8), targets[:, :8].ravel(), time=times), table(
        range(300), targets[:, 8]
    )


def test_it_learns_what_follows_what_in_any_unit_of_time():
    links, following = walks()
    timed = dlinkpred.Auto().fit(dlinkpred.read(links, time="time"))
    assert (
        share_found(timed, following, 1) > 0.6 > 0.35 > share_found(dlinkpred.Auto().fit(links), following, 1)
    )
    assert timed.findings["hidden"] == "latest"
    assert timed.findings["expected_precision"] == pytest.approx(0.65, abs=0.1)
    assert dlinkpred.Auto().fit(dlinkpred.read(walks(unit=86_400)[0], time="time")).top_k(3) == timed.top_k(3)


def test_rows_after_a_cut_off_change_no_example_before_it():
    links = walks()[0]
    is_later = links["time"].to_numpy() >= 6
    targets = np.array(links["target"].to_pylist())
    targets[is_later] = np.random.default_rng(1).permutation(targets[is_later])
    found = []
    for rows in (links, links.set_column(1, "target", pa.array(targets))):
        network = dlinkpred.read(rows, time="time")
        parts = examples_of(network, Folds(2, 0, [(5, 6), (4, 5)], []), Budget(20, 30, 0, 8))
        found.append(Examples.join(compute(list(parts))))
    assert found[0].is_link.sum() > 300
    np.testing.assert_array_equal(found[0].features, found[1].features)
    np.testing.assert_array_equal(found[0].is_link, found[1].is_link)


def test_it_learns_to_trust_strong_links():
    (rows, columns), hidden = groups(1, links=2000)
    noise = np.random.default_rng(2).integers([[600], [300]], size=(2, 6000))
    links = table(np.r_[rows, noise[0]], np.r_[columns, noise[1]], stars=[5] * len(rows) + [1] * 6000)
    plain, weighted = (dlinkpred.Auto().fit(dlinkpred.read(links, weight=name)) for name in (None, "stars"))
    assert share_found(weighted, hidden, 10) > 1.2 * share_found(plain, hidden, 10)


def test_a_node_without_links_gets_the_targets_of_nodes_with_its_attributes():
    rows, columns = groups(2)[0]
    is_new = rows % 10 == 0
    words = table(range(600), np.arange(600) // 30, "sw")
    network = dlinkpred.read(table(rows[~is_new], columns[~is_new]), source_side=words)
    found = pairs_of(dlinkpred.Auto().fit(network).top_k(3, nodes=[f"s{node}" for node in range(0, 600, 10)]))
    assert np.mean([int(source[1:]) // 30 == int(target[1:]) // 15 for source, target in found]) > 0.95


def test_it_finds_a_path_of_three_other_types():
    random, nodes = np.random.default_rng(3), np.arange(300)
    genes, partners, diseases = (random.permutation(300) for _ in range(3))
    types = {
        "treats": table(nodes[40:], diseases[40:], "cd"),
        "binds": table(nodes, genes, "cg"),
        "regulates": table(genes, partners, "gp"),
        "involves": table(diseases, partners, "dp"),
    }
    links = pa.concat_tables(
        rows.append_column("type", pa.repeat(name, len(rows))) for name, rows in types.items()
    )
    model = dlinkpred.Auto().fit(dlinkpred.read(links, type="type", predict="treats"))
    assert share_found(model, table(nodes[:40], diseases[:40], "cd"), 1) > 0.9


@pytest.mark.parametrize("reverse", [False, True])
def test_a_side_that_repeats_the_links_teaches_nothing(reverse):
    sources, targets = np.random.default_rng(4).integers(200, size=(2, 1000))
    side = table(targets, sources, "nn") if reverse else table(sources, targets, "nn")
    network = dlinkpred.read(table(sources, targets, "nn"), kind="directed", side=side)
    assert dlinkpred.Auto().fit(network).findings["expected_precision"] < 0.03


def test_new_sources_fare_about_as_well_as_in_a_refit():
    (rows, columns), hidden = groups(5, links=5000)
    is_new = rows % 5 == 0
    model = dlinkpred.Auto().fit(table(rows[~is_new], columns[~is_new]))
    folded = pairs_of(dlinkpred.score(model, new=table(rows[is_new], columns[is_new]), top_k=10))
    refit = (
        dlinkpred.Auto().fit(table(rows, columns)).top_k(10, nodes=sorted({source for source, _ in folded}))
    )
    assert len(folded & pairs_of(hidden)) >= 0.9 * len(pairs_of(refit) & pairs_of(hidden)) > 30


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_all_evidence_at_once_is_saved_and_scored_alike_from_either_side(kind, tmp_path):
    model = dlinkpred.Auto(folds=3).fit(rich_network(kind)[0])
    model.save(tmp_path / "model")
    loaded, scores = dlinkpred.load(tmp_path / "model"), all_scores(model)
    np.testing.assert_array_equal(all_scores(loaded), scores)
    scorer = compute_one(loaded.scores.joined())
    flipped = scorer.transposed().tile(np.arange(scorer.width, dtype=np.int32))
    np.testing.assert_allclose(flipped.T, scores, rtol=1e-3)
    links = compute_one(model.network.links.whole())
    as_if_missing = scorer.pairs(links.rows()[:20], links.indices[:20])
    assert (as_if_missing > 0).all()
    np.testing.assert_allclose(
        scorer.transposed().pairs(links.indices[:20], links.rows()[:20]), as_if_missing, rtol=1e-3
    )
