import networkx as nx
import numpy as np
import openpyxl
import pytest
import scipy.io
import scipy.sparse

from dlinkpred.errors import InputError
from tests.readers.reading import read

PAJEK = '*Network x\n% note\n*Vertices 4\n1 "Ann Lee" 0.1 0.2\n2 Bo\n3 "Cy"\n4 "Di"\n'
CONTEXT = "B\n\n3\n2\n\nfrog\ndog\nstone\nswims\nhas legs\nXX\n.x\n..\n"
GML = """Creator "me" graph [ node [ id 1 label "a" ] node [ id 2 label "b" ] node [ id 3 label "c" ]
edge [ source 1 target 2 ] edge [ source 1 target 2 ] ]"""


@pytest.mark.parametrize(
    "links",
    [
        "*Arcs\n*Edges\n1 2 0.5\n1 3\n",
        "*arcslist\n1 2 3\n",
        "*Matrix\n0 1 2 0\n0 0 0 0\n0 0\n0 0\n0 0 0 0\n",
        "*Edges\n1 2\n1 3\n*Partition p\n*Vertices 4\n1\n1\n2\n2\n",
    ],
)
def test_pajek_sections(write, links):
    content = read(write(PAJEK + links, "a.net"))
    assert content.pairs == [("Ann Lee", "Bo"), ("Ann Lee", "Cy")]
    kind = "unipartite" if "*Edges" in links else "directed"
    assert (content.source.kind, content.nodes()) == (kind, ["Ann Lee", "Bo", "Cy", "Di"])


@pytest.mark.parametrize("links", ["*Edges\n3 1\n", "*Matrix\n0 1 0\n"])
def test_two_mode_pajek(write, links):
    content = read(write(PAJEK.replace("Vertices 4", "Vertices 4 1") + links, "a.net"))
    assert (content.source.kind, content.pairs) == ("bipartite", [("Ann Lee", "Cy")])
    assert (content.nodes(), content.nodes("target")) == (["Ann Lee"], ["Bo", "Cy", "Di"])


def test_names_that_repeat_become_labels(write):
    content = read(write(PAJEK.replace("Di", "Cy") + "*Edges\n3 4\n", "a.net"))
    assert content.pairs == [("3", "4")]
    assert content.source.source_nodes["label"].to_pylist() == ["Ann Lee", "Bo", "Cy", "Cy"]


def test_gml_keeps_isolated_nodes_and_repeated_edges(write):
    content = read(write(GML, "a.gml"))
    assert (content.pairs, content.nodes()) == ([("a", "b")] * 2, ["a", "b", "c"])


def test_graphml(write):
    graph = nx.DiGraph([("007", "b", {"weight": 2})])
    graph.add_node("alone", title="Nobody")
    content = read(write("\n".join(nx.generate_graphml(graph)), "a.xml"), source_label="Title")
    assert (content.pairs, content.nodes()) == ([("007", "b")], ["007", "b", "alone"])
    assert content.source.source_nodes["label"].to_pylist() == ["", "", "Nobody"]
    assert content.notes == "weights ignored"


def test_matrix_market(write):
    banner = "%%MatrixMarket matrix coordinate real "
    content = read(write(banner + "symmetric\n% note\n3 3 2\n2 1 0.5\n3 1 0", "a.mtx"))
    assert (sorted(content.pairs), content.nodes()) == ([("1", "2"), ("2", "1")], ["1", "2", "3"])
    content = read(write(banner + "general\n2 3 1\n2 3 1\n", "a.txt"))
    assert (content.source.kind, content.pairs) == ("bipartite", [("2", "3")])


def test_matlab(tmp_path):
    path = tmp_path / "a.mat"
    scipy.io.savemat(path, {"net": scipy.sparse.csc_array([[0, 1], [1, 0]]), "group": np.eye(2, 3)})
    assert sorted(read(path).pairs) == [("1", "2"), ("2", "1")]
    assert read(path, source="group").pairs == [("1", "1"), ("2", "2")]
    scipy.io.savemat(path, {"x": np.eye(2), "y": np.eye(2)})
    with pytest.raises(InputError, match="x, y; name one, as in `source='x'`"):
        read(path)
    scipy.io.savemat(path, {"Problem": {"name": "p", "A": scipy.sparse.csc_array(np.eye(1, 2))}})
    assert read(path).pairs == [("1", "1")]


@pytest.mark.parametrize(
    "text",
    [
        "\tx\ty\tz\na\t1\t0\t0\nb\t0\t0\t0\nc\t1\t1\t0\n",
        "gene,x,y,z\na,1,0,0\nb,0,0,0\nc,1,1,0\n",
        '"x" "y" "z"\n"a" 1 0 0\n"b" 0 0 0\n"c" 1 1 0\n',
        "sep=;\n;x;y;z\na;1;0;0\nb;0;0;0\nc;1;1;0\n",
        "Title\n;x;y;z\na;x;;\nb;;;\nc;X;X;\n",
        ",x,y,z\na,2.5,0,0\nb,0,0,0\nc,1,3,0\n",
    ],
)
def test_labelled_matrices(write, text):
    content = read(write(text, "a.txt"))
    assert (content.source.kind, content.pairs) == ("bipartite", [("a", "x"), ("c", "x"), ("c", "y")])
    assert (content.nodes(), content.nodes("target")) == (list("abc"), list("xyz"))


def test_a_matrix_without_labels_is_numbered_from_one(write):
    assert read(write("0 1 0 0\n0 0 0 1\n", "a.txt")).pairs == [("1", "2"), ("2", "4")]


def test_a_matrix_with_the_same_labels_on_both_sides(write):
    assert read(write(",a,b\na,0,1\nb,1,0\n")).source.kind == "unipartite"
    path = write(",a,b\na,0,1\nb,0,0\n")
    with pytest.raises(InputError, match="`kind"):
        read(path)
    assert read(path, kind="unipartite").pairs == [("a", "b")]


@pytest.mark.parametrize("name", ["", "animals", "2024"])
def test_context(write, name):
    content = read(write(CONTEXT.replace("B\n", f"B\n{name}"), "a.cxt"))
    assert content.pairs == [("frog", "swims"), ("frog", "has legs"), ("dog", "has legs")]
    assert content.nodes() == ["frog", "dog", "stone"]


def test_transactions_are_numbered_by_line_across_pieces(write, small_pieces):
    lines = [[str(item) for item in range(n % 5)] for n in range(300)]
    content = read(write("".join(" ".join(line) + " \n" for line in lines), "a.dat"))
    assert content.pairs == [(str(n), item) for n, line in enumerate(lines, 1) for item in line]
    assert content.source.kind == "bipartite" and content.pieces > 3


def test_format_settles_what_an_ending_cannot(write):
    path = write("5 6\n7 8\n", "a.dat")
    with pytest.raises(InputError, match="`format='text'` or `format='fimi'`"):
        read(path)
    assert read(path, format="text").pairs == [("5", "6"), ("7", "8")]
    assert read(path, format="fimi").pairs == [("1", "5"), ("1", "6"), ("2", "7"), ("2", "8")]


def test_xlsx(tmp_path):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("Links")
    for row in [["Our links"], [], ["Drug", "Disease", "n"], ["007", 12.0, 5], [7, "a\tb", 4], ["x", "y", 2]]:
        sheet.append(row)
    sheet["A5"].number_format = "0000"
    workbook.save(tmp_path / "a.xlsx")
    content = read(tmp_path / "a.xlsx", where="n > 3")
    assert content.pairs == [("007", "12"), ("0007", "a\tb")]
    assert content.notes == "sheet 'Links' of 2; title above line 3 skipped"


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.net", PAJEK + "*Edges\n1 5\n", {}, "line 9: '5' is not a vertex number from 1 to 4"),
        ("a.net", PAJEK + "*Matrix\n0 1\n", {}, "2 entries, not 4 × 4"),
        ("a.net", "*Vertices 3 2\n*Edges\n1 2\n", {}, "same side; give `kind='unipartite'`"),
        ("a.net", PAJEK + "*Edges\n1 2\n", {"kind": "bipartite"}, "leave out `kind`"),
        ("a.net", PAJEK, {"source": 1}, "leave out `source`"),
        ("a.cxt", CONTEXT.replace(".x", ".x."), {}, "line 12: the row should be 2 characters"),
        ("a.cxt", CONTEXT.replace("dog", "frog"), {}, "several nodes have the id 'frog'"),
        ("a.cxt", CONTEXT, {"kind": "unipartite"}, "leave out `kind`"),
        ("a.dat", "1 2 3\n4\n", {"format": "fimi", "kind": "unipartite"}, "leave out `kind`"),
        ("a.csv", ",x,y\na,1,0\nb,1\n", {}, "line 3: the row has 1 entries"),
        ("a.gml", GML[:-9], {}, "not valid GML"),
        ("a.graphml", "<graphml>", {}, "not valid GraphML .*line 1"),
        (
            "a.mtx",
            "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n",
            {},
            "square: .*`kind='directed'`",
        ),
        ("a.mat", "nothing", {}, "not valid MATLAB"),
        ("a.xlsx", "nothing", {}, "not valid xlsx"),
        ("a.parquet", "nothing", {}, "not valid Parquet"),
        ("a.json", '[{"a": 1, "b": 2}]', {}, "line 1: .*JSON lines"),
    ],
)
def test_faults_are_named(write, name, text, options, message):
    with pytest.raises(InputError, match=message):
        read(write(text, name), **options)
