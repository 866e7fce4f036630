"""From rows to a network, in one block and in many."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dlinkpred
from tests.networks import KINDS, connected_matrix, cut_small, dense, names, network_of, write_pairs
from tests.readers.test_real_files import BIPARTITE, UNIPARTITE


def links_of(network):
    sources, targets = network.sources.texts.to_pylist(), network.targets.texts.to_pylist()
    return {(sources[row], targets[column]) for row, column in np.argwhere(dense(network.links))}


NODES = st.integers(0, 40).map(str)


@settings(max_examples=30)
@given(st.lists(st.tuples(NODES, NODES), max_size=300), st.sampled_from(KINDS))
def test_a_network_holds_the_distinct_pairs_of_its_rows(pairs, kind):
    pairs = [*pairs, ("1", "2")]
    expected = set(pairs)
    if kind == "unipartite":
        expected = {pair[::way] for pair in pairs for way in (1, -1) if pair[0] != pair[1]}
    with pytest.MonkeyPatch.context() as patch:
        cut_small(patch)
        network = dlinkpred.read(pairs, kind=kind)
        assert links_of(network) == expected
        assert links_of(network.transposed) == {pair[::-1] for pair in expected}
        assert network.fingerprint == dlinkpred.read(pairs[::-1] + pairs[:5], kind=kind).fingerprint
    matrix = dense(network.links)
    assert network.sources.texts.to_pylist() == sorted({source for source, _ in expected})
    assert (network.source_degrees == matrix.sum(1)).all() and (network.target_degrees == matrix.sum(0)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_in_many_pieces_makes_a_store_that_any_parquet_tool_reads(monkeypatch, tmp_path, kind):
    cut_small(monkeypatch)
    matrix = connected_matrix(kind)
    pairs = names(kind, *np.random.default_rng(0).permutation(np.argwhere(matrix)).T)
    network = dlinkpred.ingest(write_pairs(tmp_path / "links.csv", pairs), tmp_path / "store", kind=kind)
    data = tmp_path / "store" / json.loads((tmp_path / "store/manifest.json").read_text())["data"]
    sources, targets = (pq.read_table(data / f"{side}.parquet")["id"] for side in ("sources", "targets"))
    stored = pq.read_table(data / "links")
    assert len(network.links.blocks) > 3
    assert sorted(
        zip(sources.take(stored["source"]).to_pylist(), targets.take(stored["target"]).to_pylist())
    ) == sorted(pairs)
    assert dlinkpred.read(tmp_path / "store").fingerprint == network_of(matrix, kind).fingerprint


def test_a_damaged_store_is_refused(tmp_path):
    dlinkpred.ingest([("ann", "tea")], tmp_path)
    block = next(tmp_path.glob("data-*/links/*"))
    block.write_bytes(block.read_bytes()[:-1])
    with pytest.raises(dlinkpred.InputError, match="damaged"):
        dlinkpred.read(tmp_path)


@pytest.mark.parametrize("kind", KINDS)
def test_a_network_goes_to_a_dask_array_and_back(monkeypatch, kind):
    cut_small(monkeypatch)
    matrix = connected_matrix(kind)
    array = network_of(matrix, kind).to_dask()
    assert array.numblocks[0] > 3 and (array.compute().todense() == matrix).all()
    assert links_of(dlinkpred.read(array, kind=kind)) == {
        tuple(map(str, pair)) for pair in np.argwhere(matrix)
    }


def test_one_line_says_what_was_read_and_dropped(tmp_path, caplog):
    path = tmp_path / "mail.csv"
    path.write_text("from,to,year\na,b,1\nb,a,2\na,b,3\nc,c,4\nb,c,5\nc,,6\nc,d,99\n")
    with caplog.at_level("INFO", "dlinkpred"):
        dlinkpred.read(path, kind="unipartite", where="year < 50")
    (line,) = [message for message in caplog.messages if "compiling" not in message]
    assert line.startswith(f"read {path} (from, to): unipartite, 3 nodes, 2 links; rows dropped: ")
    dropped = set(line.rpartition(": ")[2].split(", "))
    assert dropped == {"2 duplicates", "1 self-loops", "1 without an id", "1 filtered out"}


def test_shared_ids_need_a_kind():
    pairs = [("1", "2"), ("2", "3")]
    with pytest.raises(dlinkpred.InputError, match=r"'2'.*`kind"):
        dlinkpred.read(pairs)
    assert [dlinkpred.read(pairs, kind=kind).n_nodes for kind in KINDS] == [4, 3]


@pytest.mark.parametrize("name", [*UNIPARTITE, *BIPARTITE])
def test_published_files_become_networks_of_the_published_size(shared, name):
    network = dlinkpred.read(shared / "data/formats" / name)
    if name in BIPARTITE:
        assert (
            network.bipartite and (*network.shape, network.n_links)[: len(BIPARTITE[name])] == BIPARTITE[name]
        )
    else:
        # A node whose only link is a self-loop goes with it.
        nodes, links = UNIPARTITE[name]
        assert network.kind == ("directed" if name == "SmallW.net" else "unipartite")
        assert (network.n_nodes, network.undirected.n_links) == (nodes - (name == "CA-GrQc.txt"), links)
