"""Reasons and lift, against brute force and cases by hand."""

import itertools

import numpy as np
import pytest
from distributed import Client

import dlinkpred
from dlinkpred.graph.relations import Relation
from tests.networks import all_scores, connected_matrix, cut_small, links_of_rows, network_of, rich_network


def path_weights(matrix, kind, row, column):
    """Of each simple path of up to three links, by its words."""
    links = {}
    ends = "st" if kind == "bipartite" else "nn"
    for first, second in np.argwhere(matrix):
        strength = (matrix[first].sum() * matrix[:, second].sum()) ** -0.5
        start, end = (ends[0], first), (ends[1], second)
        links.setdefault(start, []).append(("→" if kind == "directed" else "—", end, strength))
        if kind != "unipartite":
            back = ("←", start, strength / 2) if kind == "directed" else ("—", start, strength)
            links.setdefault(end, []).append(back)
    found, walks = {}, [([(ends[0], row)], 1.0)]
    for _ in range(3):
        walks = [
            ([*walk, arrow, node], weight * strength)
            for walk, weight in walks
            for arrow, node, strength in links.get(walk[-1], [])
            if node not in walk
        ]
        for walk, weight in walks:
            if walk[-1] == (ends[1], column) and (len(walk) > 3 or walk[1] == "←"):
                found[tuple(step if isinstance(step, str) else int(step[1]) for step in walk)] = weight
    return found


def parsed(path):
    return tuple(word if place % 2 else int(word[1:]) for place, word in enumerate(path.split()))


@pytest.mark.parametrize("kind", ["bipartite", "unipartite", "directed"])
def test_reasons_and_explanations_have_the_paths_of_brute_force(kind, monkeypatch):
    cut_small(monkeypatch)
    matrix = connected_matrix(kind, 13, 11, 0.25)
    model = dlinkpred.PA().fit(network_of(matrix, kind))
    sides = [side.texts.to_pylist() for side in (model.network.sources, model.network.targets)]
    pairs = [(a, b) for b, a in itertools.product(*sides[::-1]) if a != b]
    table = model.select(dlinkpred.Selection(pairs=[("who", sides[1][0]), *pairs], reasons=3))
    assert table["reasons"][0].as_py() is None
    for number, (pair, text) in enumerate(zip(pairs, table["reasons"][1:].to_pylist())):
        weights = path_weights(matrix, kind, *(int(name[1:]) for name in pair))
        shown = [parsed(path) for path in text.split("; ") if path != "popularity alone"]
        found = [weights[path] for path in shown]
        assert len(set(shown)) == len(shown) and bool(shown) == bool(weights)
        assert found[:1] == pytest.approx(sorted(weights.values())[-1:])
        assert found == pytest.approx(sorted(found, reverse=True))
        if kind != "directed":  # there, two links can join the same nodes, and the stronger stands for both
            assert len(shown) == min(3, len(weights))
        if number % 10 == 0:
            counts = dlinkpred.explain(model, *pair).path_counts
            assert sorted(len(path) // 2 for path in weights) == [
                length for length, count in counts.items() for _ in range(count)
            ]


def test_a_pairs_details_do_not_depend_on_the_selection(monkeypatch):
    cut_small(monkeypatch)
    monkeypatch.setattr("dlinkpred.scoring.reasons.BATCH_BUDGET", 32)
    model = dlinkpred.L3().fit(network_of(connected_matrix("bipartite"), "bipartite"))
    for ranked in (model.top_k(2, reasons=2), model.top_k(2, per="target", reasons=2)):
        again = model.select(dlinkpred.Selection(pairs=ranked.select([0, 1]), reasons=2))
        np.testing.assert_allclose(again["lift"], ranked["lift"], rtol=1e-6)
        assert again["reasons"].to_pylist() == ranked["reasons"].to_pylist()


def test_a_path_through_a_hub_is_found_from_the_target(monkeypatch):
    monkeypatch.setattr("dlinkpred.scoring.reasons.BATCH_BUDGET", 64)
    model = dlinkpred.L3().fit([*((f"fan{number}", "hub") for number in range(99)), ("fan50", "rare")])
    (text,) = model.top_k(1, nodes="fan7", reasons=3)["reasons"].to_pylist()
    assert text.removeprefix("popularity alone; ") == "fan7 — hub — fan50 — rare"


def test_a_pair_without_a_path_says_so():
    table = dlinkpred.predict([("a", "x"), ("b", "y")], method="l3", pairs=[("a", "y")], reasons=1)
    assert table.select(["popularity_only", "reasons"]).to_pylist() == [
        {"popularity_only": False, "reasons": "no short path"}
    ]


def test_a_node_without_links_is_explained_through_side_relations():
    network = network_of(np.array([[1, 0], [0, 1], [0, 0]], bool), "bipartite")
    genes = dlinkpred.read([("x", "BRCA1"), ("x", "TP53")]).targets
    network = network.with_evidence(
        Relation("binds", ("source", "gene"), False, links_of_rows([(2, 1), (1, 1)], (3, 2))),
        Relation("associates", ("target", "gene"), False, links_of_rows([(1, 1)], (2, 2))),
        nodes={"gene": genes},
    )
    explained = dlinkpred.explain(dlinkpred.PA().fit(network), "s00002", "t00001")
    assert explained.to_pandas()["path"].tolist() == [
        "s00002 —binds→ TP53 ←associates— t00001",
        "s00002 —binds→ TP53 ←binds— s00001 — t00001",
    ]


@pytest.mark.parametrize(("times", "through"), [([1, 1, 9, 9], 3), ([9e9, 9e9, 1, 1], 2)])
def test_recent_paths_come_first(times, through):
    stamps = np.zeros((4, 4))
    stamps[[0, 1, 0, 1], [2, 2, 3, 3]] = times
    stamps += stamps.T
    model = dlinkpred.RA().fit(network_of(stamps > 0, "unipartite", time=stamps))
    (reason,) = model.top_k(1, nodes="n00000", reasons=1)["reasons"].to_pylist()
    assert parsed(reason.split("; ")[-1]) == (0, "—", through, "—", 1)


@pytest.mark.parametrize("kind", ["bipartite", "unipartite", "directed"])
def test_the_product_of_degrees_has_no_lift(kind):
    table = dlinkpred.predict(network_of(connected_matrix(kind), kind), method="pa", reasons=1)
    if kind != "directed":  # there, pa scores other degrees
        np.testing.assert_allclose(table["lift"], 1, rtol=1e-3)
    assert all(table["popularity_only"].to_pylist())
    assert all(text.startswith("popularity alone") for text in table["reasons"].to_pylist())


def test_lift_tells_a_community_from_a_hub():
    random = np.random.default_rng(0)
    is_inside = np.arange(200)[:, None] // 20 == np.arange(100) // 10
    matrix = random.random((200, 100)) < np.where(is_inside, 0.6, 0.002)
    matrix[:, 0] = random.random(200) < 0.7
    table = dlinkpred.predict(network_of(matrix, "bipartite"), method="l3", top_k=3, lift=True)
    rows, columns = (np.array([int(name[1:]) for name in table[side].to_pylist()]) for side in (0, 1))
    is_popular = np.array(table["popularity_only"])
    assert is_popular[(columns == 0) & (rows >= 20)].mean() > 0.9
    assert is_popular[is_inside[rows, columns] & (columns > 0)].mean() < 0.05


@pytest.mark.parametrize("kind", ["bipartite", "unipartite"])
@pytest.mark.parametrize("choice", [{"top_k": 2}, {"top_k": 2, "per": "target"}, {"top_pairs": 9}])
def test_ranking_by_lift_equals_sorting_everything(kind, choice, monkeypatch):
    cut_small(monkeypatch)
    model = dlinkpred.L3().fit(network_of(connected_matrix(kind), kind))
    least = float(np.median(all_scores(model)))
    everything = choice | {name: 10**6 for name in choice if name != "per"}
    rows = dlinkpred.score(model, lift=True, min_score=least, **everything).to_pandas()
    side = choice.get("per", "source")
    if "top_k" in choice:
        expected = rows.sort_values([side, "lift"], ascending=[True, False]).groupby(side).head(2)
    else:
        expected = rows.nlargest(9, "lift")
    found = dlinkpred.score(model, rank_by="lift", min_score=least, **choice)
    for column in ("lift", "score"):
        np.testing.assert_allclose(found[column], expected[column], rtol=1e-6)


def test_autos_known_links_and_new_sources_have_details():
    model = dlinkpred.Auto().fit(network_of(connected_matrix("bipartite"), "bipartite"))
    known = dlinkpred.explain(model, "s00000", "t00000")
    assert known.known and known.score == pytest.approx(
        model.pairs([("s00000", "t00000")])["score"][0].as_py()
    )
    assert known.score > 0
    extended = model.with_new_links([("newcomer", "t00000"), ("newcomer", "t00001")])
    table = dlinkpred.score(extended, top_k=5, rank_by="lift", reasons=1)
    lifts = table["lift"].to_pylist()
    assert len(lifts) == 5 and lifts == sorted(lifts, reverse=True)
    paths = set(table["reasons"].to_pylist()) - {"no short path"}
    assert paths and all(text.startswith("newcomer — t0000") for text in paths)


def test_a_cluster_gives_the_same_details(monkeypatch):
    cut_small(monkeypatch)

    def results():
        model = dlinkpred.MFRNS(epochs=2).fit(rich_network("bipartite")[0])
        frame = dlinkpred.score(
            model, top_k=2, per="target", rank_by="lift", reasons=2, as_dask=True
        ).compute()
        explained = dlinkpred.explain(model, "s00001", "t00002")
        return frame.to_dict("records"), str(explained), model.similar(), model.embeddings()

    embedded = results()
    with Client(processes=False, n_workers=2, dashboard_address=None, host="127.0.0.1", protocol="tcp"):
        assert results() == embedded
