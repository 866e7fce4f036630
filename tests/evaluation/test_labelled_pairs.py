"""Hits@K and MRR, against ranks that are counted pair by pair."""

import numpy as np
import pandas as pd
import pytest

import dlinkpred
from tests.networks import ALL_KINDS, all_scores, connected_matrix, cut_small, names, network_of


@pytest.mark.parametrize("has_groups", [False, True])
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("kind", ALL_KINDS)
def test_hits_and_mrr(monkeypatch, tmp_path, fitted, kind, threads, has_groups):
    cut_small(monkeypatch)
    matrix, random = connected_matrix(kind), np.random.default_rng(0)
    free = np.argwhere(~matrix & ~np.eye(*matrix.shape, dtype=bool))
    rows, columns = free[random.integers(len(free), size=120)].T
    pairs = pd.DataFrame(names(kind, rows, columns), columns=["source", "target"])
    pairs["label"], pairs["group"] = (np.arange(120) % 10 == 0).astype(int), np.arange(120) // 10 * has_groups
    pairs.loc[[0, 13], "source"] = "stranger"
    (pairs if has_groups else pairs.drop(columns="group")).to_csv(tmp_path / "pairs.csv", index=False)
    k = 3 if has_groups else 40
    with dlinkpred.execution(threads=threads):
        found = dlinkpred.evaluate(network_of(matrix, kind), "cn", test=tmp_path / "pairs.csv", k=k)
    pairs["score"] = np.where(pairs.source == "stranger", -1, all_scores(fitted[0])[rows, columns])
    ranks, hits = [], []
    for link in pairs[pairs.label == 1].itertuples():
        negatives = pairs.score[(pairs.label == 0) & (pairs.group == link.group)]
        ranks.append(1 + (negatives > link.score).sum() + (negatives == link.score).sum() / 2)
        hits.append(ranks[-1] <= k if has_groups else link.score > negatives.nlargest(k).min())
    (row,) = found.summary()
    assert (row["hits_at_k"], row["mrr"]) == pytest.approx((np.mean(hits), np.mean(1 / np.array(ranks))))
    assert 0 < row["hits_at_k"] < 1


LINKS = [("a", "x"), ("a", "y"), ("b", "x"), ("c", "z")]


def test_another_column_of_labels_is_named_by_a_condition():
    pairs = pd.DataFrame({"source": [*"bbc"], "target": [*"yzy"], "y": [1, 0, 0]})
    with pytest.raises(dlinkpred.InputError, match="test_positive='y = 1'"):
        dlinkpred.evaluate(LINKS, "l3", test=pairs)
    assert dlinkpred.evaluate(LINKS, "l3", test=pairs, test_positive="y = 1").summary()[0]["mrr"] == 1


def test_labels_that_are_names_leave_every_row_a_link_unless_some_say_no():
    pairs = pd.DataFrame({"source": [*"bb"], "target": [*"yz"], "label": ["likes", "buys"]})
    found = dlinkpred.evaluate(LINKS, "l3", test=pairs)
    assert found.runs[0].test_links == 2 and "mrr" not in found.metrics
    with pytest.raises(dlinkpred.InputError, match="test_positive"):
        dlinkpred.evaluate(LINKS, "l3", test=pairs.assign(label=["2", "0"]))
    with pytest.raises(dlinkpred.InputError, match="needs labelled pairs"):
        dlinkpred.evaluate(LINKS, "l3", test=pairs, metric="mrr")


def test_common_neighbours_on_ddi_gives_the_leaderboards_figure(shared):
    task = shared / "data/tasks/ddi"
    found = dlinkpred.evaluate(task / "train.tsv.gz", "cn", kind="unipartite", test=task / "pairs.tsv.gz")
    assert round(found.summary()[0]["hits_at_k"], 4) == 0.1773


@pytest.mark.parametrize("labels", [("1.00e+00", "0.00e+00"), ("TRUE", "FALSE"), ("1", "-1"), ("pos", "neg")])
def test_labels_as_programs_spell_them(tmp_path, labels):
    (tmp_path / "pairs.csv").write_text("source,target,Label\nb,y,{}\nb,z,{}\n".format(*labels))
    found = dlinkpred.evaluate(LINKS, "l3", test=tmp_path / "pairs.csv")
    assert (found.runs[0].test_links, found.summary()[0]["mrr"]) == (1, 1)
