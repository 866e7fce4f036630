"""Published files, against the counts that their sources give."""

import csv
import gzip
import re

import pytest

from dlinkpred.errors import InputError
from tests.readers.reading import read, read_as_advised

# Nodes and links.
UNIPARTITE = {
    "CA-GrQc.txt": (5242, 14484),  # one node has only a self-loop
    "out.arenas-email": (1133, 5451),
    "USAir97.net": (332, 2126),
    "SmallW.net": (396, 994),
    "dolphins.gml": (62, 159),
    "polbooks.gml": (105, 441),
    "airlines.graphml": (235, 1297),
    "theory.graphml": (101, 190),
    "chesapeake.mtx": (39, 170),
    "USAir.mat": (332, 2126),
    "Celegans.mat": (297, 2148),
}
# Sources, targets and, where it is published, links.
BIPARTITE = {
    "CTD_curated_chemicals_diseases.csv.gz": (10624, 3322, 104487),
    "DCh-Miner_miner-disease-chemical.tsv.gz": (5535, 1662, 466656),
    "gpcr_admat_dgc.txt": (95, 223, 635),
    "out.moreno_crime_crime": (829, 551, 1476),
    "divorce.net": (50, 9),
    "sandi.net": (314, 360),
    "livingbeings_en.cxt": (8, 9),
    "tealady.cxt": (18, 14),
    "mushroom.dat": (8124, 119),
    "chess.dat": (3196, 75),
}


@pytest.mark.parametrize("name", UNIPARTITE)
def test_unipartite(shared, name):
    content = read(shared / "data/formats" / name)
    nodes = set(content.nodes()).union(*content.pairs)
    links = {frozenset(pair) for pair in content.pairs if pair[0] != pair[1]}
    assert content.source.kind != "bipartite" and (len(nodes), len(links)) == UNIPARTITE[name]


@pytest.mark.parametrize("name", BIPARTITE)
def test_bipartite(shared, name):
    content = read(shared / "data/formats" / name)
    links = set(content.pairs)
    sources = {source for source, _ in links}.union(content.nodes())
    targets = {target for _, target in links}.union(content.nodes("target"))
    assert (len(sources), len(targets), len(links))[: len(BIPARTITE[name])] == BIPARTITE[name]
    assert content.source.kind == "bipartite" or sources.isdisjoint(targets)


def test_ctd_with_inferred_links(shared):
    path = shared / "data/formats/CTD_chemicals_diseases.tsv"
    pairs = read(path).pairs
    assert (len(pairs), len(set(pairs))) == (20, 17)
    assert read(path, where="DirectEvidence IS NOT NULL").pairs == [("C046983", "MESH:D054198")]


def test_the_labelled_matrix_has_the_links_of_the_plain_list(shared):
    lines = gzip.decompress((shared / "data/bipartite/gpcr.tsv.gz").read_bytes()).decode().splitlines()
    expected = {tuple(line.split("\t")[::-1]) for line in lines[1:]}
    assert set(read(shared / "data/formats/gpcr_admat_dgc.txt").pairs) == expected


def test_a_date_cuts_epoch_times(shared):
    path = shared / "data/bipartite/movielens_small_ratings.csv.gz"
    assert len(read(path, where="timestamp < '2017-01-01'").pairs) == 86_220


# What a user who knows these files would answer to a refusal.
ANSWERS = {
    "interaction_id_first.tab3.txt": {"source": 2, "target": 3},
    "primekg_shape.csv": {"source": "x_index", "target": "y_index"},
    "adjacency_equal.txt": {"format": "adjacency"},
    "adjacency_train.txt": {"format": "adjacency"},
    "count_line_first.dat": {"source": 1, "target": 2},
    "count_line_first.txt": {"header": True},
    "np_edge_index.txt": {"format": "edge-index"},
    "excel_unicode.txt": {"encoding": "utf-16"},
    "books_latin1.csv": {"encoding": "cp1252"},
    "netrepo_size_in_comment.mtx": {"format": "text"},
    "netrepo_no_size.mtx": {"format": "text"},
}
# The words of a refusal that asks for a change to the file, and that change.
MENDS = {
    "nx_names_with_spaces.edgelist": ("write the file with", r"(\S+ \S+) (\S+ \S+) ", r"\1\t\2\t"),
    "count_line_first.dat": ("with #", r"(?m)^\d+$", r"#\g<0>"),
}


@pytest.mark.filterwarnings("ignore::dlinkpred.DataWarning")
def test_files_from_the_field(shared, write):
    folder = shared / "data/field"
    for row in csv.DictReader((folder / "EXPECTED.tsv").read_text().splitlines(), delimiter="\t"):
        name, expected = row["file"], tuple(int(row[key]) for key in ("sources", "targets", "links"))
        assert row["right_answer"] != "read" or name not in ANSWERS | MENDS
        path = folder / name
        if name in MENDS:
            advice, pattern, replacement = MENDS[name]
            with pytest.raises(InputError, match=advice):
                read(path, kind=row["kind"])
            path = write(re.sub(pattern, replacement, path.read_text()), name)
        network = read_as_advised(path, ANSWERS.get(name, {}), kind=row["kind"])
        assert (*network.shape, network.n_links) == expected, name
