"""What the commands write."""

import csv
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dlinkpred

COLUMNS = ["source", "target", "score", "rank"]


def rows(name):
    if name.endswith((".parquet", "/")):
        return [list(row.values()) for row in pq.read_table(name).to_pylist()]
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t" if name.endswith(".tsv") else ","))[1:]


def test_predictions_worked_by_hand(cli):
    assert cli("predict shop.csv --method pa --top-k 2 -o out.csv")[:2] == (0, "")
    assert Path("out.csv").read_text().split() == [
        ",".join(COLUMNS),
        *[
            "ann,rice,6,1",
            "ann,oil,2,2",
            "bob,jam,4,1",
            "bob,oil,2,2",
            "cat,oil,3,1",
            "dan,tea,6,1",
            "dan,jam,4,2",
        ],
    ]
    printed = cli("predict shop.csv --method pa --top-pairs 3").out.splitlines()
    assert [line.split() for line in printed] == [
        COLUMNS,
        *(line.split() for line in ["ann rice 6 1", "dan tea 6 2", "bob jam 4 3"]),
    ]


@pytest.mark.parametrize("output", ["out.parquet", "out/"])
@pytest.mark.parametrize(("least", "count"), [(0, 7), (6, 2), (99, 0)])
def test_parquet_has_the_same_types_even_without_rows(cli, output, least, count):
    assert cli(f"predict shop.csv --method pa --min-score {least} -o {output}").code == 0
    table = pq.read_table(output)
    assert (table.column_names, len(table)) == (COLUMNS, count)
    assert table.schema.types == [pa.string(), pa.string(), pa.float32(), pa.int64()]


def test_pairs_are_answered_in_order_by_the_inputs_columns(cli):
    Path("ask.csv").write_text("note,item,user\nx,rice,ann\nx,tea,zoe\nx,tea,ann\nx,,bob\nx,rice,ann\n")
    outcome = cli("predict shop.csv --method pa --pairs ask.csv -o out.csv")
    assert Path("out.csv").read_text().split() == [
        "source,target,score,rank,known",
        *["ann,rice,6,,false", "zoe,tea,,,false", "ann,tea,6,,true", "bob,,,,false", "ann,rice,6,,false"],
    ]
    assert "2 pairs have an unknown id" in outcome.notes


@pytest.mark.parametrize(("first", "answered"), [("ann,tea", 2), ("ann,salt", 2), ("Kunde,Ware", 1)])
def test_a_first_pair_that_looks_like_a_header_is_told_by_its_ids(cli, first, answered):
    Path("in.csv").write_text("user,item\nann,i1\nu1,tea\nu2,i2\n")
    Path("ask.csv").write_text(f"{first}\nu1,i2\n")
    outcome = cli("predict in.csv --method pa --pairs ask.csv -o out.csv")
    assert len(rows("out.csv")) == answered
    assert ("read as the header" in outcome.notes) == (answered == 1)


def test_for_and_per_target_from_a_saved_model(cli):
    Path("items.txt").write_text("oil\nsalt\noil\n")
    assert cli("predict shop.csv --method pa --save-model model").code == 0
    Path("shop.csv").unlink()
    outcome = cli("score model --per target --for items.txt --top-k 2 -o out.tsv")
    assert rows("out.tsv") == [["cat", "oil", "3", "1"], ["ann", "oil", "2", "2"]]
    assert "'salt'" in outcome.notes
    assert {path.suffix for path in Path("model").rglob("*.*")} == {".json", ".parquet", ".npz"}


AWKWARD = [
    *[
        "007",
        "7",
        "7.0",
        "1e5",
        "NA",
        "null",
        "True",
        "=1+1",
        "'=1+1",
        "@x",
        "-5",
        "+x",
        "#1",
        "# x",
        "%",
        "'",
    ],
    *[
        "a,b",
        'say "hi"',
        '"',
        "a\tb",
        "a;b|c",
        "a::b",
        "two\nlines",
        "Zoë",
        "東京",
        "a b",
        "source",
        "target",
    ],
]


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".parquet", "/"])
def test_awkward_ids_survive_and_read_back(cli, ending):
    sources, targets = AWKWARD, AWKWARD[1:] + AWKWARD[:1]
    pq.write_table(pa.table({"a": sources, "b": targets}), "in.parquet")
    new = sorted({(source, target) for source in sources for target in targets} - set(zip(sources, targets)))
    assert (
        cli(f"predict in.parquet --kind bipartite --method pa --top-k 99 --save-model m -o out{ending}").code
        == 0
    )
    if ending.endswith("sv"):
        assert not any(cell.startswith(("=", "@", "+")) for row in rows(f"out{ending}") for cell in row)
    assert cli(f"score m --pairs out{ending} -o asked.parquet").code == 0
    assert rows("asked.parquet") == [[*pair, 1, None, False] for pair in new]
    assert cli(f"score m --exclude out{ending} -o rest.parquet").code == 0
    assert rows("rest.parquet") == []


def test_awkward_ids_read_back_through_for(cli):
    ids = [id for id in AWKWARD if "\n" not in id]
    pq.write_table(pa.table({"a": ids, "b": [f"t{place}" for place in range(len(ids))]}), "in.parquet")
    cli("predict in.parquet --method pa --top-k 1 --save-model m -o out.csv")
    lines = Path("out.csv").read_text().splitlines()[1:]
    Path("for.txt").write_text("\n".join(line.rsplit(",", 3)[0] for line in lines))
    assert cli("score m --for for.txt --top-k 1 -o again.parquet").code == 0
    assert [row[0] for row in rows("again.parquet")] == sorted(ids)


def test_labels_stand_beside_the_ids_and_last_in_stores_and_models(cli):
    Path("in.csv").write_text("drug,name,disease,title\nd1,Zinc,m1,Flu\nd1,Tin,m2,\nd2,=Iron,m3,Gout\n")
    cli("ingest in.csv --source drug --target disease --source-label name --target-label title -o store")
    cli("predict store --method pa --save-model m")
    cli("score m -o out.csv")
    assert Path("out.csv").read_text().split() == [
        "source,target,score,rank,source_label,target_label",
        *["d1,m3,2,1,Tin,Gout", "d2,m1,1,1,'=Iron,Flu", "d2,m2,1,2,'=Iron,"],
    ]
    answers = dlinkpred.score("m", pairs=[("d9", "m1")]).to_pylist()
    assert (answers[0]["source_label"], answers[0]["target_label"]) == (None, "Flu")


def test_an_id_cannot_steer_the_terminal(cli):
    Path("in.csv").write_text("user\x1b[2J,item\na\x1b[2J,x\nb,y\n")
    outcome = cli("predict in.csv --method pa --header")
    assert r"a\x1b[2J" in outcome.out and "\x1b" not in outcome.out + outcome.notes


def test_concepts_worked_by_hand(cli):
    assert cli("concepts shop.csv --min-extent 2 --count").out == "4\n"
    assert cli("concepts shop.csv --count").out == "6\n"
    header, *listed = cli("concepts shop.csv --min-extent 2 --min-intent 2").out.splitlines()
    assert header == "extent_size\tintent_size\textent\tintent"
    assert sorted(listed) == ["2\t2\tann|cat\tjam|tea", "2\t2\tbob|cat\trice|tea"]
    assert cli("concepts shop.csv --min-extent 2 --holes holes.csv --rho 0.4").code == 0
    assert Path("holes.csv").read_text().split() == ["source,target", "ann,rice", "bob,jam", "dan,tea"]


def test_evaluate_writes_a_row_for_each_method_and_repeat(cli):
    outcome = cli("evaluate shop.csv --method pa,katz --repeats 2 --set katz.beta=0.1 -o scores.csv")
    assert outcome.code == 0 and "mean rank" in outcome.out
    columns = "method,parameters,repeat,auc,aupr,precision,relative_precision,recall_at_k,ndcg_at_k,seconds"
    assert Path("scores.csv").read_text().startswith(columns)
    expected = [[*method, repeat] for method in (["pa", "{}"], ["katz", '{"beta": 0.1}']) for repeat in "12"]
    assert [row[:3] for row in rows("scores.csv")] == expected


@pytest.mark.parametrize("sides", ["--source user --target item", "--source item --target user"])
def test_a_store_serves_as_the_test_links_and_as_pairs(cli, sides):
    Path("later.csv").write_text("user,item\nann,tea\nann,rice\nzoe,tea\n")
    cli(f"ingest later.csv {sides} -o later")
    for name in ("later", "later.csv"):
        cli(f"evaluate shop.csv --method pa --test {name} -o {name}-scores.csv")
        cli(f"predict shop.csv --method pa --exclude {name} -o {name}-rest.csv")
    assert rows("later-scores.csv")[0][:9] == rows("later.csv-scores.csv")[0][:9]
    assert rows("later-rest.csv") == rows("later.csv-rest.csv") and len(rows("later-rest.csv")) == 6
    assert cli("evaluate shop.csv --method pa --test later --test-where a=1").code == 2


def test_a_unipartite_network_as_pairs_lists_each_link_once():
    network = dlinkpred.read([("b", "a"), ("b", "c")], kind="unipartite")
    answers = dlinkpred.PA().fit(network).pairs(network)
    assert answers.select(["source", "target"]).to_pydict() == {"source": ["a", "b"], "target": ["b", "c"]}


def test_a_bare_number_is_not_taken_for_the_seed():
    with pytest.raises(TypeError):
        dlinkpred.MFNSS(64)


def test_a_key_for_one_method_beats_a_key_for_all():
    parameters = ["mf.epochs=2", "epochs=1"]
    found = dlinkpred.evaluate(
        [(a, b) for a, b in ["ax", "ay", "bx", "cz"]], "mf,mf-rns", parameters=parameters
    )
    assert [run.parameters["epochs"] for run in found.runs[:2]] == [2, 1]


def test_one_parameter_may_be_given_as_a_bare_word():
    found = dlinkpred.predict([("a", "x"), ("b", "x"), ("b", "y")], method="lp", parameters="epsilon=2")
    assert found["score"].to_pylist() == [2]


def test_methods_lists_the_names_and_keys_of_the_design(cli):
    listing = cli("methods").out
    names = """mf-nss mf-rns mf nmf-d1 nmf-a1 nmf-d2 nmf-a2 nmf1 nmf2 cn aa ra pa salton jaccard sorenson hpi
        hdi lhn cra lp katz lhnii act tscn spm rwr srnmf random l3 ease ch2"""
    keys = """factors epochs learning_rate regularization negative_ratio min_extent min_intent alpha rho rank
        replicas eta iterations"""
    assert all(f"\n{name}: " in f"\n{listing}" for name in names.split())
    assert all(f" {key}=" in listing for key in keys.split())
