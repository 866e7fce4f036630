"""The examples of docs/extending.md, as a user runs them."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dlinkpred
from dlinkpred.extend import CommonNeighbours, Walks
from tests.networks import all_scores, connected_matrix, graph_of, names, write_pairs

PAGE = Path(__file__).parents[2] / "docs" / "extending.md"


def test_models_of_the_examples_load_without_their_classes(tmp_path):
    matrix = connected_matrix("bipartite")
    write_pairs(tmp_path / "links.csv", names("bipartite", *np.nonzero(matrix)))
    program = "\n".join(re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE))
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)

    damped = dlinkpred.load(tmp_path / "damped")
    assert (damped.method, damped.parameters) == ("damped-pa", {"power": 0.3})
    np.testing.assert_allclose(all_scores(damped), np.outer(matrix.sum(1), matrix.sum(0)) ** 0.3, rtol=1e-6)

    filtered = (matrix & (matrix.sum(0) <= 10)).astype(int)
    assert 0 < filtered.sum() < matrix.sum()
    assert (all_scores(dlinkpred.load(tmp_path / "without-hubs")) == filtered @ filtered.T @ filtered).all()


def test_scorers_refuse_arrays_that_do_not_fit_the_graph():
    graph, ones = graph_of(connected_matrix("bipartite"), "bipartite"), np.ones(30 + 41, np.float32)
    with pytest.raises(ValueError, match="unipartite"):
        CommonNeighbours(graph, ones)
    with pytest.raises(ValueError, match="71 nodes"):
        Walks(graph, np.array([0, 0, 1], np.float32), ones[:30], ones)
    with pytest.raises(ValueError, match="even length"):
        Walks(graph, np.array([0, 1], np.float32), ones, ones)
