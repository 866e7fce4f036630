import dask.array as da
import dask.dataframe as dd
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import sparse

from dlinkpred.errors import InputError
from tests.readers.reading import read

COLUMNS = {"user": [" 007", "NA", None, "b"], "item": [1.0, 12345678901.0, 3.0, None], "n": [5, 4, 3, 2]}
TABLES = {
    "arrow": pa.table,
    "batch": pa.record_batch,
    "pandas": pd.DataFrame,
    "objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "categories": lambda columns: pd.DataFrame(columns, dtype="category"),
    "polars": pl.DataFrame,
    "polars categories": lambda columns: pl.DataFrame(columns).cast({"user": pl.Categorical}),
    "lazy polars": pl.LazyFrame,
    "dask": lambda columns: dd.from_pandas(pd.DataFrame(columns), npartitions=2),
    "list": lambda columns: list(zip(*columns.values())),
}
DENSE = np.array([[0, 2, 0, 0], [0, 0, 0, 0], [1, 0, 1, 0]])
MATRICES = {
    "numpy": np.asarray,
    "csr": scipy.sparse.csr_array,
    "lil": scipy.sparse.lil_matrix,
    "sparse": sparse.COO.from_numpy,
    "dask": lambda dense: da.from_array(dense, chunks=2).map_blocks(sparse.COO.from_numpy),
}


@pytest.mark.parametrize("library", TABLES)
def test_tables(library):
    content = read(TABLES[library](COLUMNS), where="column3 > 2")
    assert content.pairs == [("007", "1"), ("NA", "12345678901")]
    assert content.dropped == {"without an id": 1, "filtered out": 1}


def test_ids_of_mixed_types_become_text():
    assert read([(1, "a"), ("b", (2, 3))]).pairs == [("1", "a"), ("b", "(2, 3)")]
    assert read(pd.DataFrame([[1, "a"], ["b", 2]]), source=2).pairs == [("a", "1"), ("2", "b")]


def test_a_large_table_is_cut(small_pieces):
    content = read(pd.DataFrame({"a": range(120), "b": range(120)}))
    assert content.pieces == 3 and content.pairs == [(str(n), str(n)) for n in range(120)]


@pytest.mark.parametrize("library", MATRICES)
def test_matrices(library):
    content = read(MATRICES[library](DENSE))
    assert sorted(content.pairs) == [("0", "1"), ("2", "0"), ("2", "2")]
    assert (content.nodes(), content.nodes("target")) == (list("012"), list("0123"))
    assert (content.source.kind, content.notes) == ("bipartite", "weights ignored")


def test_stored_zeros_and_nans_are_no_links():
    matrix = scipy.sparse.coo_array(([0.0, np.nan, 1.0], ([0, 0, 0], [0, 1, 2])))
    assert read(matrix).pairs == [("0", "2")]


def test_graphs():
    graph = nx.Graph([("film", 1)])
    graph.add_node(2)
    assert (read(graph).source.kind, read(graph).nodes()) == ("unipartite", ["film", "1", "2"])
    nx.set_node_attributes(graph, {"film": 1, 1: 0, 2: 0}, "bipartite")
    content = read(graph)
    assert (content.pairs, content.nodes(), content.nodes("target")) == (
        [("1", "film")],
        ["1", "2"],
        ["film"],
    )
    assert read(graph, kind="unipartite").source.kind == "unipartite"
    assert read(nx.DiGraph([(1, 2)]), kind="bipartite").pairs == [("1", "2")]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.eye(2), {}, "is square: .*`kind='directed'`"),
        (DENSE, {"kind": "unipartite"}, "not square"),
        (np.zeros(3), {}, "shape"),
        (nx.Graph([(1, "1")]), {}, "several nodes have the id '1'"),
        (nx.Graph([(1, 2)]), {"kind": "bipartite"}, "leave out `kind`"),
        ([("a", "b"), ("c",)], {}, "item 2"),
        ([("a", "x", 1), ("b", "y", 0)], {}, "column3 = 1"),
        (pa.table({"a": [[1]], "b": [2]}), {}, "explode"),
        (42, {}, "cannot read"),
    ],
)
def test_faults_are_named(data, options, message):
    with pytest.raises(InputError, match=message):
        read(data, **options)
