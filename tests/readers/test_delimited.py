import csv
import gzip
import io
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dlinkpred.engine.execution import compute
from dlinkpred.errors import InputError
from dlinkpred.io.pieces import piece_batches
from dlinkpred.io.readers import limits, open_source
from dlinkpred.options.reading import ReadOptions
from tests.readers.reading import read

PAIRS = [("007", "NA"), ("1e5", "null"), ("Zoë", "東京"), ("007", "1.0")]
CLEAN = "user,item\n007,NA\n1e5,null\nZoë,東京\n007,1.0\n"
BODY = CLEAN.partition("\n")[2]
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "  " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "colons": CLEAN.replace(",", "::"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "bom without header": "\ufeff" + BODY,
    "no last newline": CLEAN.strip(),
    "quotes": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "spaces around quotes": '"' + CLEAN.replace(",", '" , "').replace("\n", '"\n"')[:-1],
    "spaces around ids": CLEAN.replace(",", " ,\u00a0 "),
    "comments": '# Made by "us, today\n%\n' + CLEAN.replace("Zoë", '# a, "remark\n#old,link\nZoë'),
    "blank rows": "\n\n" + CLEAN.replace("Zoë", "\n  \n,\nZoë") + "\n\n",
    "title": "Links of the year\n\n" + CLEAN,
    "padded title": "Links of the year,\n,\n" + CLEAN,
    "title with commas": "Links, all of them, checked\n" + CLEAN,
    "title of two cells": "Exported,2024-01-31\n" + CLEAN,
    "title above spaces": "Links of the year\n" + CLEAN.replace(",", " "),
    "no header": BODY,
    "header in a comment": "# user,item\n" + BODY,
    "header with a mark": "#user,item\n" + BODY,
    "header repeated": CLEAN.replace("Zoë", "user,item\nZoë"),
    "delimiter at the end": CLEAN.replace("\n", ",\n"),
    "delimiter at the end of rows": "user,item\n" + BODY.replace("\n", ",\n"),
    "excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "row numbers": ",user,item\n" + "".join(f"{n},{line}\n" for n, line in enumerate(BODY.split())),
    "last cells left out": "user,item,note\n" + BODY.replace("NA", "NA,fine"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_links(write, form):
    assert read(write(FORMS[form])).pairs == PAIRS


@pytest.mark.parametrize("form", [form for form in FORMS if "user" in FORMS[form]])
def test_columns_are_found_by_name_in_every_form_and_any_case(write, form):
    content = read(write(FORMS[form]), source="ITEM", target="User")
    assert content.pairs == [(target, source) for source, target in PAIRS]
    assert content.source.columns == ("item", "user")


@pytest.mark.parametrize(
    ("text", "first", "note"),
    [
        ("alice,bob\nbob,dave\n", ("alice", "bob"), "line 1 read as a link"),
        ("user1,item1\nuser2,item7\n", ("user1", "item1"), "line 1 read as a link"),
        ("user_a,item_b\nuser_c,item_d\n", ("user_a", "item_b"), "line 1 read as a link"),
        ("# Copyright 2020, Us\n1,2\n", ("1", "2"), ""),
        ("#python,alice\n#rust,bob\ngo,alice\n", ("#python", "alice"), "line 1 read as a link"),
        ("node1,node2\n1,2\n", ("1", "2"), ""),
        ("userID\tmovieID\n75\t3\n", ("75", "3"), ""),
        ("Kunde;Ware\nK1;W7\nK2;W8\n", ("K1", "W7"), "line 1 read as the header"),
        ("wer,was,wieviel\nAnna,Tee,2\nBert,Brot,3\n", ("Anna", "Tee"), "line 1 read as the header"),
        ("My links\nsource,target\na,b\n", ("a", "b"), "title above line 2"),
        ("Weight,Target,Source\n2,b,a\n", ("a", "b"), "weights ignored"),
    ],
)
def test_what_is_inferred_about_the_first_line_is_said(write, text, first, note):
    content = read(write(text))
    assert content.pairs[0] == first
    assert note in content.notes if note else not content.notes


def test_the_header_option_settles_the_first_line(write):
    assert read(write("alice,bob\ncarol,dave\n"), header=True).pairs == [("carol", "dave")]
    assert read(write("user,item\n1,2\n"), header=False).pairs == [("user", "item"), ("1", "2")]


def test_ids_may_hold_other_delimiters_and_quotes(write):
    pairs = [("Lee, Ann", '12" vinyl'), ('"Weird Al" Yankovic', "a;b"), ("Ray, Bo", "#1")]
    assert read(write("user\titem\n" + "".join(f"{a}\t{b}\n" for a, b in pairs))).pairs == pairs
    assert read(write('from to\n"New  York" Rome\nOslo  "La Paz"\n')).pairs == [
        ("New  York", "Rome"),
        ("Oslo", "La Paz"),
    ]


def test_dropped_rows_are_counted_by_reason(write):
    content = read(write("user,item,n\na,x,5\n,y,5\n# gone\nb,y,2\nuser,item,n\n,,\n"), where="n > 3")
    assert content.pairs == [("a", "x")]
    assert content.dropped == {
        "without an id": 1,
        "filtered out": 1,
        "commented out": 1,
        "repeating the header": 1,
    }


def test_label_columns_come_along(write):
    text = "# Fields:\n# DrugName,DrugID,Cas,DiseaseName,DiseaseID\n#\nAspirin,C1,,Pain,D2\n"
    content = read(write(text), source_label="drugname", target_label=4)
    assert content.rows == [
        {"source": "C1", "target": "D2", "source_label": "Aspirin", "target_label": "Pain"}
    ]


@pytest.mark.parametrize(
    ("name", "text", "kind", "note"),
    [
        ("out.a", "% bip unweighted\n% 2 2 2\n1 1 \n2 3 \n", "bipartite", ""),
        ("out.b", "% asym positive\n1 1 5\n2\t3 2\n", "directed", "weights ignored"),
        ("snap.txt", "# Undirected graph: x\n# FromNodeId\tToNodeId\n1\t1\n2 3\n", "unipartite", ""),
        ("ratings.dat", "1::1::5::978300760\n2::3::3::978302109\n", "bipartite", "weights ignored"),
        (
            "user_ratedmovies.dat",
            "userID\tmovieID\trating\r\n1\t1\t1\r\n2\t3\t4.5\r\n",
            None,
            "weights ignored",
        ),
    ],
)
def test_well_known_collections(write, name, text, kind, note):
    content = read(write(text, name))
    assert (content.pairs, content.source.kind) == ([("1", "1"), ("2", "3")], kind)
    assert note in content.notes


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("user,item\na,b\nLee, Ann,c\nd,e\n", {}, "line 3: the row has 3 fields but the header has 2"),
        ("user,item\na,b\n\nc\nd,e\n", {}, "line 4: the row has 1 field"),
        ('user,item,note\na,b,ok\nc,d,"open\ne,f,ok\n', {}, "line 3: a field opens with a quote"),
        (b"user,item\na,b\nZo\xeb,c\n", {}, "line 3: this is not UTF-8"),
        (CLEAN.encode("utf-16"), {}, "line 1: .*UTF-8"),
        ("a\nb\n", {}, "line 1: there is one field"),
        ("Title\n1,2\n3,4\n", {}, "line 1: the row has 1 field"),
        ("", {}, "is empty"),
        ("# nothing\n", {}, "only comments"),
        (CLEAN, {"source": "who"}, "no column 'who' for `source`; its columns are user, item"),
        (CLEAN, {"source": 1, "target": "user"}, "both name"),
        (CLEAN, {"format": "doc"}, "is unknown"),
        (
            "user,item,n\n\na,b,1\n# c\nc,d,many\n",
            {"where": "n > 0"},
            "line 5: n holds 'many' where a number is needed by `where`",
        ),
        ("% bip unweighted\n1 2\n", {"kind": "unipartite"}, "says that it is bipartite"),
    ],
)
def test_faults_are_named(write, text, options, message):
    with pytest.raises(InputError, match=message):
        read(write(text), **options)


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("drug,gene,label\na,x,1\nb,y,0\n", "label = 1"),
        ("a1 x1 1.0\nb2 y2 0.0\n", "column3 = 1"),
        ("drug,gene,year,label\na,x,2001,True\nb,y,2002,False\n", "label = true"),
    ],
)
def test_zeros_are_never_links_and_the_advice_works(write, text, condition):
    path = write(text)
    with pytest.raises(InputError, match=f"`where='{condition}'`"):
        read(path)
    assert len(read(path, where=condition).pairs) == 1
    assert [row["positive"] for row in read(path, positive=condition).rows] == [True, False]


def test_zeros_are_noticed_far_below_the_ones(write, small_pieces):
    text = "user,item,seen\n" + "".join(f"u{n},i{n},{int(n < 900)}\n" for n in range(1000))
    with pytest.raises(InputError, match="seen = 1"):
        read(write(text), where="user != 'u1'")


MANY = [(f"u{n}", f"item {n * n}") for n in range(600)]
MANY_TEXT = "# top\nuser,item\n" + "".join(f"{a},{b}\r\n" for a, b in MANY)


def test_a_plain_file_gives_small_independent_pieces(write, small_pieces):
    source = open_source(write(MANY_TEXT), ReadOptions())
    copies = [pickle.dumps(piece) for piece in source.pieces]
    tables = [pickle.loads(copy)().table for copy in reversed(copies)][::-1]
    assert source.portable and len(copies) > 10 and max(map(len, copies)) < 2000
    assert [(row["source"], row["target"]) for table in tables for row in table.to_pylist()] == MANY


@pytest.mark.parametrize("compressed", [False, True])
def test_a_fault_in_a_later_piece_has_its_line_in_the_file(write, small_pieces, compressed):
    text = MANY_TEXT.replace("u500,", "u500,,").encode()
    with pytest.raises(InputError, match="line 503: the row has 3 fields"):
        read(write(gzip.compress(text), "a.csv.gz") if compressed else write(text))


def test_line_breaks_in_fields_far_down_are_read(write, small_pieces):
    note = '"' + "x,y,z\n" * 200 + '"'
    text = "user,item,note\n" + "".join(f"{a},{b},{note if a == 'u500' else ''}\n" for a, b in MANY)
    assert read(write(text)).pairs == MANY
    batches = piece_batches(open_source(write(text), ReadOptions()), lambda rows: len(rows.table))
    assert sum(sum(compute(batch)) for batch in batches) == len(MANY)
    assert read(write(gzip.compress(text.encode()), "a.csv.gz")).pairs == MANY


ids = st.text(st.sampled_from('ab01 ,;"|\n#é'), min_size=1, max_size=6).map(lambda text: f"<{text}>")


@given(
    st.lists(st.tuples(ids, ids), min_size=1, max_size=25),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(10, 300),
)
def test_what_the_csv_module_writes_reads_back_in_pieces_of_any_size(write, pairs, delimiter, quoting, size):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("source", "target"), *pairs])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "PIECE_BYTES", size)
        assert read(write(text.getvalue())).pairs == pairs
