"""A saved model answers for sources whose links it has not seen."""

from pathlib import Path

import pytest

import dlinkpred
from tests.networks import KINDS, connected_matrix, cut_small, network_of


@pytest.fixture
def saved(cli):
    Path("new.csv").write_text("user,item\neve,oil\nann,oil\neve,caviar\n")
    assert cli("predict shop.csv --method l3 --save-model model").code == 0


def test_a_path_index_ranks_as_a_refit_does(cli, saved):
    assert cli("score model --new new.csv --reasons 1 -o out.parquet").code == 0
    links = [line.split(",")[:2] for line in Path("shop.csv").read_text().split()[1:]]
    refit = (
        dlinkpred.L3().fit([*links, ("eve", "oil"), ("ann", "oil")]).top_k(nodes=["ann", "eve"], reasons=1)
    )
    found = dlinkpred.score("model", new="new.csv", reasons=1)
    assert found.select([0, 1, 2, 3]) == refit.select([0, 1, 2, 3])
    assert found["reasons"][-1].as_py().endswith("eve — oil — ann — tea")
    assert "eve — oil — dan — rice" in cli("explain model eve rice --new new.csv").out


def test_other_sources_get_no_score(cli, saved):
    table = dlinkpred.score("model", new="new.csv", pairs=[("eve", "rice"), ("bob", "jam")])
    assert table["score"].is_valid().to_pylist() == [True, False]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("score model --per target", "never per target"),
        ("score model --for bob", "no link in --new"),
        ("explain model bob jam", "no link in --new"),
        ("score model -o new.csv", "would overwrite an input"),
        ("score other", "cannot take new links"),
    ],
)
def test_refusals(cli, saved, line, message):
    cli("predict shop.csv --method random --save-model other")
    outcome = cli(f"{line} --new new.csv")
    assert outcome.code == 2 and message in outcome.err


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["l3", "mf-rns", "ease"])
def test_every_selection_keeps_to_the_new_sources(method, kind, monkeypatch, tmp_path):
    cut_small(monkeypatch)
    fitted = dlinkpred.method(method).fit(network_of(connected_matrix(kind), kind))
    liked = fitted.network.targets.texts[:4].to_pylist()
    model = fitted.with_new_links([("a newcomer", target) for target in liked])
    for table in (
        model.top_k(3, reasons=1),
        model.top_pairs(3),
        dlinkpred.score(model, top_k=3, rank_by="lift"),
    ):
        assert table["source"].to_pylist() == ["a newcomer"] * 3
        assert set(table["target"].to_pylist()).isdisjoint(liked)
    for refused in (lambda: model.save(tmp_path / "model"), model.similar, model.embeddings):
        with pytest.raises(dlinkpred.InputError, match="with new links"):
            refused()
