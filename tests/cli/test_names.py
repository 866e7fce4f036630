"""Nodes by their labels, and the pairs that are never ranked."""

from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from IPython.core.interactiveshell import InteractiveShell

import dlinkpred

DRUGS = """drug,name,disease,illness,effect
C::1,Aspirin,D1,"Pain, Acute",treats
C::1,Aspirin,D2,Fever,treats
C::2,Ibuprofen,D1,"Pain, Acute",treats
C::3,=Twin,D1,"Pain, Acute",treats
C::4,=Twin,D3,Parkinson Disease,treats
C::3,=Twin,D2,Fever,causes
"""
READ = "drugs.csv --source drug --target disease --source-label name --target-label illness"


@pytest.fixture
def model(cli):
    Path("drugs.csv").write_text(DRUGS)
    assert cli(f"predict {READ} --method pa --save-model model").code == 0
    return dlinkpred.load("model")


@pytest.mark.parametrize("name", ["D2", "Fever", " fever"])
def test_one_node_needs_no_file_and_no_side(cli, model, name):
    assert cli("score model -o out.csv --for", name).code == 0
    assert [line[:7] for line in Path("out.csv").read_text().splitlines()[1:]] == ["C::2,D2", "C::4,D2"]


def test_a_file_may_mix_ids_and_labels(cli, model):
    Path("some.txt").write_text("Pain, Acute\nD2\nfever\nParkinsons\n")
    outcome = cli("score model --per target --for some.txt --quiet")
    assert [line.split()[1] for line in outcome.out.splitlines()[1:]] == ["D1", "D2", "D2"]
    assert "'Parkinsons', are not targets of this network; did you mean 'Parkinson Disease'?" in outcome.notes


def test_several_nodes_need_no_file_either(cli, model):
    outcome = cli(f"predict {READ} --method pa --for Aspirin --for C::2 --report page.html")
    assert [line.split()[0] for line in outcome.out.splitlines()[1:]] == ["C::1", "C::2", "C::2"]
    assert "--for Aspirin --for C::2" in Path("page.html").read_text()


def test_an_id_may_look_like_a_url(cli, model):
    assert cli("score model --for C::2 -o out.csv").code == 0
    assert len(dlinkpred.predict([("urn://a", "x"), ("b", "y")], method="pa", nodes="urn://a")) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "score model --for parkinson",
            "nor a source or target of this network; did you mean 'Parkinson Disease'?",
        ),
        ("score model --for Fever --per source", "see --per"),
        ("score model --for =Twin", "label of 2 nodes: 'C::3', 'C::4'"),
        ("explain model =Twin Fever", "label of 2 nodes"),
        ("explain model Asprin Fever", "did you mean 'Aspirin'?"),
    ],
)
def test_a_doubtful_name_is_refused(cli, model, line, message):
    outcome = cli(line)
    assert outcome.code == 2 and message in outcome.err


def test_an_id_wins_over_a_label():
    links = {"source": ["a", "b"], "target": ["x", "y"], "name": ["b", "a"]}
    table = dlinkpred.predict(pa.table(links), method="pa", source_label="name", nodes="a")
    assert table["source"].to_pylist() == ["a"]


def test_known_absent_links_are_never_ranked(cli):
    network = dlinkpred.read("shop.csv", positive="stars >= 4")
    model = dlinkpred.Random().fit(network)
    for table in (model.top_k(), model.top_k(per="target"), model.top_pairs(99)):
        pairs = set(zip(table["source"].to_pylist(), table["target"].to_pylist()))
        assert len(pairs) == 16 - 9 and pairs.isdisjoint({("bob", "rice"), ("cat", "tea")})
    assert dlinkpred.explain(model, "cat", "tea").known_as == ["absent"]


def test_a_shortlist_leaves_out_what_is_linked_otherwise(cli, model):
    line = f"predict {READ} --type effect --predict treats --method l3 --for Fever --reasons 1 -o out.xlsx"

    def shortlist(*more):
        assert cli(line, *more).code == 0
        header, *rows = openpyxl.load_workbook("out.xlsx").active.values
        return [dict(zip(header, row)) for row in rows]

    (row,) = shortlist()
    assert row["reasons"].endswith("Ibuprofen —treats→ Pain, Acute ←treats— Aspirin —treats→ Fever")
    kept = shortlist("--keep-linked", "--save-model", "model")
    assert [(row["source"], row["known_as"]) for row in kept] == [("C::2", None), ("C::3", "causes")]
    assert kept[1]["reasons"].endswith("=Twin —causes→ Fever")
    assert "not ranked, as it is known as causes" in cli("explain model C::3 Fever").out


def test_a_notebook_shows_rows_as_text(model):
    shell = InteractiveShell.instance()
    try:
        shown = shell.display_formatter.format
        html = shown(dlinkpred.predict([("<b>", "x"), ("c", "y")], method="pa"))[0]["text/html"]
        assert "<td>&lt;b&gt;</td><td>y</td>" in html
        assert "text/html" not in shown(pa.table({"other": [1]}))[0]
        explained = dlinkpred.explain(model, "ibuprofen", "Fever")
        assert shown(explained)[0]["text/html"].startswith("<pre>C::2 (Ibuprofen) — D2 (Fever)")
    finally:
        InteractiveShell.clear_instance()
