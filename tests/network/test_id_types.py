"""Ids come back in the type that they came in."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import dlinkpred

pytestmark = pytest.mark.filterwarnings("ignore::dlinkpred.DataWarning")

TABLE = pd.DataFrame({"user": [2, 2, 10, 10, 2**60 + 1], "item": ["a", "b", "b", "c", "a"]})


def predict(data, **options):
    return dlinkpred.predict(data, method="pa", top_pairs=4, **options).to_pandas()


def test_predictions_join_the_table_that_they_came_from(tmp_path):
    TABLE.to_parquet(tmp_path / "a.parquet")
    dlinkpred.ingest(TABLE, tmp_path / "store")
    for data in TABLE, tmp_path / "a.parquet", tmp_path / "store":
        found = predict(data)
        assert found.source.dtype == np.int64 and set(found.source) == set(TABLE.user)


def test_ids_of_a_text_file_stay_text(tmp_path):
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    assert set(predict(tmp_path / "a.csv").source) == set(map(str, TABLE.user))


def test_predictions_add_no_node_to_their_graph():
    graph = nx.karate_club_graph()
    graph.add_edges_from(predict(graph)[["source", "target"]].itertuples(index=False))
    assert (len(graph), len(graph.edges)) == (34, 82)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_a_matrix_keeps_its_order(form):
    matrix = np.random.default_rng(0).random((25, 13)) < 0.2
    assert (dlinkpred.read(form(matrix)).to_dask().compute().todense() == matrix).all()
