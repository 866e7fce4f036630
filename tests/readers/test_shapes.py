"""Files in the shapes that people bring: each gives its network, at once or after the refusal's advice."""

import csv
import json
import tarfile
import unicodedata
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import dlinkpred
from tests.readers.reading import both_ways, links_of, read_as_advised

pytestmark = pytest.mark.filterwarnings("ignore::dlinkpred.DataWarning")

GRAPH = nx.relabel_nodes(nx.gnm_random_graph(15, 40, seed=1), lambda node: f"{'KLM'[node % 3]}RX{node}")
GENES = list(GRAPH.edges)
NUMBERS = [(int(a[3:]) + 1, int(b[3:]) + 1) for a, b in GENES]
RATINGS = pd.DataFrame({"user_id": [a for a, _ in NUMBERS], "item_id": [100 + b for _, b in NUMBERS]})
RATED = list(RATINGS.itertuples(index=False))
BY_SOURCE = RATINGS.groupby("user_id").item_id.agg(list).to_dict()


def lines(pattern, pairs=GENES, top=""):
    """`pattern` has the two ends as 0 and 1, the row's number as n, and a relation as r."""
    rows = (pattern.format(*pair, n=n, r=("pp", "pd")[n % 3 == 0]) for n, pair in enumerate(pairs, 1))
    return top + "".join(row + "\n" for row in rows)


def igraph_nodes(node, edge):
    names = sorted({a for a, _ in RATED}) + sorted({b for _, b in RATED})
    nodes = "".join(node.format(number, name, name > 100) for number, name in enumerate(names))
    return nodes + "".join(edge.format(names.index(a), names.index(b)) for a, b in RATED)


IGRAPH_GRAPHML = (
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    '<key id="v_name" for="node" attr.name="name" attr.type="string"/>'
    '<key id="v_type" for="node" attr.name="type" attr.type="boolean"/><graph edgedefault="undirected">'
    + igraph_nodes(
        '<node id="n{}"><data key="v_name">{}</data><data key="v_type">{}</data></node>',
        '<edge source="n{}" target="n{}"/>',
    )
    + "</graph></graphml>"
)
IGRAPH_GML = igraph_nodes('node [ id {} name "{}" type {:d} ]\n', "edge [ source {} target {} ]\n")
ADJACENCY = "".join(f"{user} {' '.join(map(str, items))}\n" for user, items in BY_SOURCE.items())

FIRST_TWO = {"source": 1, "target": 2}

# Each with its links, and the options that a refusal may ask for. Without any, it must be read at once.
SHAPES = {
    "cytoscape.sif": (lines("{0}\t{r}\t{1}"), GENES, {}),
    "several.sif": ("".join(f"{node} pp {' '.join(GRAPH[node])}\n" for node in GRAPH), GENES, {}),
    "with a header.sif": (lines("{0}\t{r}\t{1}", top="source\tmetaedge\ttarget\n"), GENES, {}),
    "node link.json": (json.dumps(nx.node_link_data(GRAPH), indent=1), GENES, {}),
    "sorted keys.json": (json.dumps(nx.node_link_data(GRAPH), sort_keys=True), GENES, {}),
    "triples.txt": (lines("{0}\t{r}\t{1}"), GENES, {"source": 1, "target": 3}),
    "triples.tsv": (lines("{0}\t{r}\t{1}", top="head\trelation\ttail\n"), GENES, {}),
    "statements.csv": (lines("{0},{r},{1}", top="subject,predicate,object\n"), GENES, {}),
    "interaction ids.txt": (lines("90{n:02d}\t{0}\t{1}\tassay"), GENES, {"source": 2, "target": 3}),
    "time first.txt": (lines("16000{n:02d}000 {0} {1}", NUMBERS), NUMBERS, {"source": 2, "target": 3}),
    "checkins.txt": (lines("{0}\t2010-10-19T23:{n:02d}:27Z\t30.2{n}\t-97.7{n}\t{1}", RATED), RATED, {}),
    "row ids.csv": (lines("{n},{0},{1}", RATED, "id,user_id,item_id\n"), RATED, {}),
    "index twice.csv": (RATINGS.reset_index().to_csv(), RATED, {}),
    "float ids.csv": (lines("{0},{1}.0", NUMBERS, "source,target\n") + "3,\n", NUMBERS, {}),
    "numbered columns.csv": (pd.DataFrame(NUMBERS).to_csv(index=False), NUMBERS, {"header": True}),
    "stata.csv": (lines("{0},{1}", NUMBERS, "from,to\n") + "3,.\n", NUMBERS, {}),
    "database dump.csv": (lines("{0},{1}", top="from,to\n") + "KRX0,\\N\n", GENES, {}),
    "source of the data.csv": (lines("{0},{1},{r}", RATED, "drug,target,source\n"), RATED, {}),
    "class as target.csv": (lines("{0},{1},{r},1", RATED, "user,item,source,target\n"), RATED, {}),
    "who linked.csv": (lines("u{n},{0},{1}", top="user,source,target\n"), GENES, {}),
    "years.csv": (lines("{0},{1},19{n:02d},20{n:02d}", RATED, "person,firm,from,to\n"), RATED, FIRST_TWO),
    "write.table.txt": (lines('"{n}" "{0}" "{1}"', top='"from" "to"\n'), GENES, {}),
    "write.table.tsv": (lines("{n}\t{0}\t{1}", RATED, "user\titem\n"), RATED, {}),
    "write.csv.csv": (lines('"{n}7","{0}","{1}"', top='"","V1","V2"\n') + '"999","KRX0",NA\n', GENES, {}),
    "attributes.edgelist": (lines("{0} {1} {{'weight': {n}, 'kind': 'a b'}}"), GENES, {}),
    "no attributes.edgelist": (lines("{0} {1} {{}}"), GENES, {}),
    "lightgcn.txt": (ADJACENCY, RATED, {"format": "adjacency"}),
    "graph.adjlist": ("\n".join(nx.generate_adjlist(GRAPH)), GENES, {}),
    "counts first.txt": (lines("{0} {1}", NUMBERS, "15 40\n"), NUMBERS, {"header": True}),
    "edge index.txt": (
        "\n".join(" ".join(map(str, end)) for end in zip(*NUMBERS)),
        NUMBERS,
        {"format": "edge-index"},
    ),
    "igraph.graphml": (IGRAPH_GRAPHML, RATED, {}),
    "igraph.gml": (f'Creator "igraph"\nVersion 1\ngraph [ directed 0\n{IGRAPH_GML}]', RATED, {}),
    "graph.gexf": ("\n".join(nx.generate_gexf(GRAPH)), GENES, {}),
    "reviews.jsonl": (lines('{{"reviewerID": "{0}", "asin": "{1}", "text": "a, {n}"}}', RATED), RATED, {}),
    "unicode text.txt": (lines("{0}\t{1}", top="from\tto\n").encode("utf-16"), GENES, {"encoding": "utf-16"}),
    "windows.csv": (lines("{0};{1};é", top="from;to;note\n").encode("cp1252"), GENES, {"encoding": "cp1252"}),
    "escaped quotes.csv": (lines('"{0}";"{1}";"a \\"b\\""', top='"from";"to";"note"\n'), GENES, {}),
    "no sizes.mtx": (
        lines("{0} {1}", NUMBERS, "%MatrixMarket matrix coordinate pattern symmetric\n"),
        NUMBERS,
        {"format": "text"},
    ),
}


def texts(pairs):
    return {tuple(map(str, pair)) for pair in pairs}


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_gives_its_network(write, name):
    content, pairs, truth = SHAPES[name]
    kind = "bipartite" if pairs is RATED else "unipartite"
    network = read_as_advised(write(content, name), truth, kind=kind)
    assert links_of(network) == texts(pairs if pairs is RATED else both_ways(pairs))


@pytest.mark.parametrize("rows", ["TP53,MDM2 FOS,JUN SRC,DST ABL,BCR", "cat,dog user,item from,to bird,fish"])
def test_no_guess_drops_a_row(write, rows):
    network = read_as_advised(write(rows.replace(" ", "\n")), {"header": False})
    assert links_of(network) == {tuple(row.split(",")) for row in rows.split()}


@pytest.mark.parametrize(
    "content",
    [
        lines("{n},{0}", top="nr,gene\n"),
        lines("2020-01-{n:02d},{0}", GENES[:28]),
        lines("{0},0.{n}"),
        lines("{n}00,{0} (pp) {1},pp", top="SUID,name,interaction\n"),
        lines("{0},{r},0.{n}", top="gene,relation,p\n"),
    ],
)
def test_row_numbers_dates_measures_and_relations_are_ends_only_when_named(write, content):
    with pytest.raises(dlinkpred.InputError, match=r"`source=.*`target="):
        dlinkpred.read(write(content))
    assert dlinkpred.read(write(content), source=1, target=2).n_links


@pytest.mark.parametrize(
    "extra",
    ["{n:x}f", "1{n:02d}0000000000000", "20{n:02d}-07", "9:{n:02d}", "{n}%", "${n}.99", "{n} 7 8", "[{n}]"],
)
def test_a_column_of_keys_or_quantities_does_not_displace_an_end_with_few_ids(write, extra):
    pairs = [(gene, ("jazz", "rock", "pop")[n % 3]) for n, (gene, _) in enumerate(GENES)]
    path = write(lines(extra + ",{0},{1}", pairs))
    assert links_of(read_as_advised(path, {"source": 2, "target": 3, "header": False})) == set(pairs)


def test_shuffled_row_numbers_are_no_end(write):
    table = RATINGS.assign(item_id=RATINGS.item_id % 3 + 1).sample(frac=1, random_state=0)
    network = read_as_advised(write(table.to_csv(header=False)), {"source": 2, "target": 3}, kind="bipartite")
    assert links_of(network) == texts(table.to_numpy())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tuples.txt", lines("({0}, {1})", NUMBERS)),
        ("lists.csv", "user,items\n" + "".join(f"u{a},{a} {b}\n" for a, b in NUMBERS)),
        ("columns.json", pd.DataFrame(NUMBERS, columns=["source", "target"]).to_json()),
    ],
)
def test_lists_and_brackets_are_no_ids(write, name, content):
    with pytest.raises(dlinkpred.InputError, match="lists or brackets"):
        dlinkpred.read(write(content, name), kind="unipartite")


def test_a_graph_format_that_looks_like_a_table_is_refused(write):
    with pytest.raises(dlinkpred.InputError, match="not supported"):
        dlinkpred.read(write("1 ann\n2 bo\n#\n1 2\n", "graph.tgf"))


@pytest.mark.parametrize(("name", "mode"), [("a.tar", "w"), ("a.tgz", "w:gz"), ("a.tar.bz2", "w:bz2")])
@pytest.mark.parametrize("folder", ["net/", "./"])
def test_an_archive_with_one_table_is_read(write, tmp_path, name, mode, folder):
    with tarfile.open(tmp_path / name, mode) as archive:
        archive.add(write("About this"), folder + "README")
        archive.add(write(RATINGS.to_csv()), folder + "ratings.csv")
    assert links_of(dlinkpred.read(tmp_path / name)) == texts(RATED)


@pytest.mark.parametrize("protocol", ["zip", "tar"])
def test_the_advice_on_an_archive_works(tmp_path, monkeypatch, protocol):
    monkeypatch.chdir(tmp_path)
    for name in ("ratings.csv", "tags.csv"):
        RATINGS.to_csv(name, index=False)
    name = {"zip": "all.zip", "tar": "all.tar.gz"}[protocol]
    with zipfile.ZipFile(name, "w") if protocol == "zip" else tarfile.open(name, "w:gz") as archive:
        for member in ("ratings.csv", "tags.csv"):
            (archive.write if protocol == "zip" else archive.add)(member)
    with pytest.raises(dlinkpred.InputError, match="as in ") as refusal:
        dlinkpred.read(name)
    assert links_of(dlinkpred.ingest(str(refusal.value).rpartition("as in ")[2], "store")) == texts(RATED)


def test_two_spellings_of_one_id_are_one_node(write):
    accents = "".join(f"{unicodedata.normalize(form, 'Zoë')},{form}\n" for form in ("NFC", "NFD"))
    with pytest.warns(dlinkpred.DataWarning, match="1 ids merged"):
        assert dlinkpred.read(write("user,item\n" + accents)).shape == (1, 2)
    with pytest.warns(dlinkpred.DataWarning, match="1 ids merged"):
        assert dlinkpred.read(write("from,to\n8,9.0\n9,7.0\n"), kind="unipartite").n_nodes == 3
    with pytest.warns(dlinkpred.DataWarning, match="1 ids merged"):
        assert dlinkpred.read(write("from,to\n8,1e+05\n100000,7\n"), kind="unipartite").n_nodes == 3


@pytest.mark.parametrize("second", ["</graph><graph>", '<node id="g"><graph>{}</graph></node>'])
def test_several_or_nested_graphs_are_refused(write, second):
    edge = '<node id="a"/><node id="b"/><edge source="a" target="b"/>'
    with pytest.raises(dlinkpred.InputError, match="second or nested graph"):
        dlinkpred.read(write(f"<graphml><graph>{edge}{second.format(edge)}</graph></graphml>", "a.graphml"))


def test_a_dynamic_network_of_konect_has_the_links_that_remain(write):
    path = write("% sym dynamic\n2 1 -1 30\n1 2 +1 10\n1 3 +1 11\n2 3 +1 5\n2 3 -1 6\n2 3 +1 7\n", "out.a")
    assert links_of(dlinkpred.read(path)) == both_ways(["13", "23"])
    assert links_of(dlinkpred.read(path, time="timestamp").before(10)) == both_ways(["23"])


def test_a_row_of_weight_zero_is_no_link_and_every_advice_works(write):
    path = write("user,item,weight\na,x,2.5\nb,y,0\nc,y,3\n")
    with pytest.raises(dlinkpred.InputError, match="weight holds 0"):
        dlinkpred.read(path)
    for name, value in ("weight", "weight"), ("where", "weight != 0"), ("positive", "weight != 0"):
        assert links_of(read_as_advised(path, {name: value})) == {("a", "x"), ("c", "y")}


def test_a_field_of_any_length_leaves_the_csv_modules_limit_alone(write):
    limit = csv.field_size_limit()
    assert dlinkpred.read(write(f'user,item,note\na,x,"{"y" * 2 * limit}"\nb,x\n')).n_links == 2
    assert csv.field_size_limit() == limit


ARRAY, TABLE = np.array(NUMBERS), RATINGS.assign(rating=np.arange(len(RATINGS)) % 5 + 1)
OBJECTS = {
    "edge index": (ARRAY.T, NUMBERS, {"format": "edge-index"}),
    "edge array": (ARRAY, NUMBERS, {}),
    "two lists": (ARRAY.T.tolist(), NUMBERS, {"format": "edge-index"}),
    "adjacency frame": (nx.to_pandas_adjacency(GRAPH), GENES, {}),
    "user as index": (TABLE.set_index("user_id"), RATED, {}),
    "reset index": (TABLE.reset_index(), RATED, {}),
    "pivot": (TABLE.pivot(index="user_id", columns="item_id", values="rating"), RATED, {}),
    "crosstab": (pd.crosstab(TABLE.user_id, TABLE.item_id), RATED, {}),
    "records": (json.loads(TABLE.to_json(orient="records")), RATED, {}),
}


@pytest.mark.parametrize("name", OBJECTS)
def test_every_object_gives_its_network_with_ids_in_their_type(name):
    data, pairs, truth = OBJECTS[name]
    network = read_as_advised(data, truth, kind=None if pairs is RATED else "unipartite")
    assert links_of(network) == (set(pairs) if pairs is RATED else both_ways(pairs))


def test_lists_in_cells_are_refused_with_advice_that_works():
    table = RATINGS.groupby("user_id").item_id.agg(list).reset_index()
    with pytest.raises(dlinkpred.InputError, match="`explode`"):
        dlinkpred.read(table)
    assert links_of(dlinkpred.read(table.explode("item_id"))) == set(RATED)
