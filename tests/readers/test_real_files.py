"""Published files, against the counts that their sources give."""

import gzip

import pytest

from tests.readers.reading import read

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
