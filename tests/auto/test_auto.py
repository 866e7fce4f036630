import networkx as nx
import numpy as np
import pytest

import dlinkpred
from dlinkpred.metrics.splits import split
from dlinkpred.scoring.ranker import BASE_RATE


@pytest.fixture(scope="module")
def communities():
    return nx.planted_partition_graph(12, 20, 0.45, 0.004, seed=1)


@pytest.fixture(scope="module")
def model(communities):
    return dlinkpred.Auto().fit(dlinkpred.read(communities))


def test_isolated_nodes_change_no_top_prediction(communities, model):
    padded = communities.copy()
    padded.add_nodes_from(range(-500, 1000))
    assert dlinkpred.Auto().fit(dlinkpred.read(padded)).top_pairs(100) == model.top_pairs(100)


def test_it_finds_planted_communities_and_knows_its_precision(communities):
    # Within a community all pairs are alike, so the best precision is hidden / (hidden + absent).
    training, test = split(dlinkpred.read(communities), 0.1, 0)
    fitted = dlinkpred.Auto().fit(training)
    top = fitted.top_pairs(test.count() // 2).to_pylist()
    assert np.mean([int(row["source"]) // 20 == int(row["target"]) // 20 for row in top]) > 0.97
    assert fitted.findings["expected_precision"] == pytest.approx(0.045 / (0.045 + 0.55), abs=0.05)
    assert sum(fitted.findings["weights"].values()) == pytest.approx(1, abs=0.02)


def test_it_learns_nothing_from_a_random_network():
    network = dlinkpred.read(nx.gnm_random_graph(60, 240, seed=0))
    assert dlinkpred.Auto().fit(network).findings["expected_precision"] < 0.12


def test_a_node_without_links_is_scored_by_the_other_nodes_degree():
    graph = nx.karate_club_graph()
    graph.add_node(99)
    ranked = dlinkpred.Auto().fit(dlinkpred.read(graph)).top_k(2, nodes=[99])
    assert ranked["target"].to_pylist() == [33, 0]


def test_a_node_without_links_misses_as_many_as_the_average_node():
    links = np.random.default_rng(0).random((301, 200)) < 0.02
    links[300] = False
    scores = dlinkpred.Auto().fit(dlinkpred.read(links, kind="bipartite")).top_k(200, nodes=[300])["score"]
    assert scores.to_numpy().sum() == pytest.approx(links.sum() / links.any(axis=1).sum() / 9, rel=0.1)


@pytest.mark.parametrize("place", [0, -1], ids=["candidate", "other"])
def test_contributions_add_up_to_the_log_odds(model, place):
    row = model.top_k(1000, nodes=["0"]).to_pylist()[place]
    explained = dlinkpred.explain(model, row["source"], row["target"])
    assert (explained.score, explained.rank) == (pytest.approx(row["score"]), row["rank"])
    assert sum(explained.contributions.values()) == pytest.approx(
        np.log(row["score"] / (1 - row["score"])), abs=1e-3
    )
    assert BASE_RATE in explained.contributions
    assert abs(explained.contributions.get("not among the candidates", 0)) < (1e-9 if place == 0 else 3)


def test_scores_are_chances_and_known_links_score_as_hidden_ones_do():
    graph = nx.planted_partition_graph(60, 20, 0.6, 0.001, seed=2)
    hidden = list(graph.edges)[::10]
    graph.remove_edges_from(hidden)
    model = dlinkpred.Auto().fit(dlinkpred.read(graph))
    top = model.top_pairs(2000).to_pydict()
    hits = len(set(hidden) & set(zip(top["source"], top["target"])))
    assert hits == pytest.approx(sum(top["score"]), rel=0.25)
    of_hidden, of_known = (
        model.pairs(pairs)["score"].to_numpy() for pairs in (hidden, list(graph.edges)[::9])
    )
    assert np.median(of_known) == pytest.approx(np.median(of_hidden), rel=0.2)


def test_links_between_communities_are_the_suspects(communities):
    found = dlinkpred.suspects(communities, top_pairs=60).to_pylist()
    assert all(row["source"] // 20 != row["target"] // 20 for row in found)


def test_it_says_when_links_are_too_few_for_a_precision(caplog):
    with caplog.at_level("INFO", "dlinkpred"):
        assert "expected_precision" not in dlinkpred.Auto().fit(dlinkpred.read(nx.cycle_graph(9))).findings
    assert "too few links to estimate a precision" in caplog.text


def test_it_beats_single_methods_on_a_real_network(shared):
    found = dlinkpred.evaluate(
        shared / "data/unipartite/baydry.tsv", "auto,spm,nmf-a2,ra", kind="unipartite", repeats=2
    )
    precision = {row["method"]: row["precision"] for row in found.summary()}
    assert precision.pop("auto") > max(precision.values())
