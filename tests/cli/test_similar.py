"""Similar nodes and embeddings."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

import dlinkpred
from tests.networks import KINDS, all_scores, connected_matrix, cut_small, network_of


def vectors(table):
    return np.column_stack([table[name] for name in table.column_names if name.startswith("factor_")])


@pytest.mark.parametrize("per", ["source", "target"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["l3", "pa", "mf-rns"])
def test_similar_nodes_are_those_of_scikit_learns_cosine(method, kind, per, monkeypatch):
    cut_small(monkeypatch)
    monkeypatch.setattr("dlinkpred.scoring.similarity.TILE_SCORES", 100)
    matrix = connected_matrix(kind)
    model = dlinkpred.method(method).fit(network_of(matrix, kind))
    features = (
        vectors(model.embeddings(per)) if method == "mf-rns" else matrix.T if per == "target" else matrix
    )
    expected = cosine_similarity(features.astype(float))
    np.fill_diagonal(expected, 0)
    found = model.similar(k=3, per=per).to_pydict()
    nodes, others = ([int(name[1:]) for name in found[column]] for column in ("node", "similar"))
    np.testing.assert_allclose(found["score"], expected[nodes, others], atol=1e-5)
    best = -np.sort(-expected)[:, :3]
    np.testing.assert_allclose(found["score"], best[best > 0], atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["mf-rns", "nmf1"])
def test_embeddings_give_the_scores(method, kind, monkeypatch):
    cut_small(monkeypatch)
    monkeypatch.setattr("dlinkpred.scoring.embeddings._NUMBERS_A_PART", 50)
    model = dlinkpred.method(method).fit(network_of(connected_matrix(kind), kind))
    sources, targets = model.embeddings(), model.embeddings("target")
    scores = vectors(sources) @ vectors(targets).T + np.add.outer(
        *(t["bias"].to_numpy() for t in (sources, targets))
    )
    np.testing.assert_allclose(scores, all_scores(model), atol=1e-4)
    assert targets["id"].to_pylist() == model.network.targets.texts.to_pylist()


def test_the_commands(cli):
    cli("predict shop.csv --method l3 --save-model model")
    assert cli("similar model --for jam --top-k 1 -o out.csv").code == 0
    node, similar, score, _ = Path("out.csv").read_text().split()[1].split(",")
    assert (node, similar, float(score)) == ("jam", "tea", pytest.approx(2 / 6**0.5))
    assert cli("similar model").out.split()[:4] == ["node", "similar", "score", "rank"]
    refused = cli("embeddings model")
    assert refused.code == 2 and "has no embeddings" in refused.err
    for advised in ("mf-rns", "nmf1"):
        cli(f"predict shop.csv --method {advised} --save-model model")
        assert cli("embeddings model --per target -o out.parquet").code == 0


def test_a_neighbour_of_very_many_is_left_out(monkeypatch, caplog):
    monkeypatch.setattr("dlinkpred.scoring.similarity.MOST_SHARERS", 2)
    assert not dlinkpred.L3().fit([(name, "hub") for name in "abc"]).similar()
    assert "no rows" in caplog.text
