"""Random networks, as libraries write them: each reads back equal, at once or after the refusal's advice."""

import random
from datetime import date, timedelta

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io
import scipy.sparse

from tests.readers.reading import both_ways, links_of, read_as_advised

pytestmark = pytest.mark.filterwarnings("ignore::dlinkpred.DataWarning")

END_NAMES = [("source", "target"), ("user_id", "item_id"), ("gene1", "gene2"), ("wer", "was"), (0, 1)]
EXTRAS = {
    ("rating", "note"): lambda rng, row: rng.randint(1, 5),
    ("weight", "w"): lambda rng, row: round(rng.uniform(0.1, 9), 3),
    ("count", "anzahl"): lambda rng, row: rng.randint(1, 900),
    ("id", "nr"): lambda rng, row: row + 1,
    ("date", "wann"): lambda rng, row: str(date(2020, 1, 1) + timedelta(rng.randrange(900))),
    ("timestamp", "t"): lambda rng, row: 1_500_000_000 + rng.randrange(10**8),
    ("type", "art"): lambda rng, row: rng.choice(["binds", "blocks", "cures"]),
    ("comment", "text"): lambda rng, row: f"{word(rng)}, {word(rng)}",
}


def word(rng):
    return "".join(rng.choice("bdfgklmnrst") + rng.choice("aeiou") for _ in range(4)).title()


def random_network(rng):
    """Its kind, and its links in any order."""
    kind, size = rng.choice(["bipartite", "unipartite"]), rng.choice([12, 25, 80])
    style = rng.choice(["from 0", "from 1000", "code", "word"])

    def nodes(prefix):
        by_style = {"from 0": lambda n: n, "from 1000": lambda n: 1000 + n, "code": f"{prefix}{{}}".format}
        return [by_style.get(style, lambda _: word(rng))(n) for n in range(size)]

    sources = nodes("u")
    targets = nodes("i") if kind == "bipartite" else sources
    places = sorted({tuple(sorted(rng.sample(range(size), 2))) for _ in range(3 * size)})
    if rng.random() < 0.5:
        rng.shuffle(places)
    return kind, [(sources[first], targets[second]) for first, second in places]


def assert_equal(network, kind, pairs):
    expected = {tuple(map(str, pair)) for pair in (both_ways(pairs) if kind == "unipartite" else pairs)}
    assert {tuple(map(str, link)) for link in links_of(network)} == expected


def random_table(rng, pairs):
    """The table, and the places of its two ends."""
    names = rng.choice(END_NAMES)
    columns = [(name, list(end)) for name, end in zip(names, zip(*pairs))]
    ends = list(columns)
    for choices in rng.sample(list(EXTRAS), rng.choice([0, 1, 1, 2, 3])):
        column = rng.choice(choices), [EXTRAS[choices](rng, row) for row in range(len(pairs))]
        columns.insert(rng.randint(0, len(columns)), column)
    table = pd.DataFrame(dict(columns))
    if names == (0, 1):
        table.columns = range(len(columns))
    return table, [columns.index(end) + 1 for end in ends]


@pytest.mark.parametrize("seed", [*range(200), 261, 440, 686, 3053])
def test_tables_of_pandas_and_polars(tmp_path, seed):
    rng = random.Random(seed)
    kind, pairs = random_network(rng)
    table, places = random_table(rng, pairs)
    named = table.rename(columns=lambda name: name if isinstance(name, str) else f"column_{name}")
    header, index, delimiter = rng.random() < 0.7, False, rng.choice(",,\t;")
    way = rng.choice(["to_csv"] * 4 + ["write_csv", "parquet", "jsonl", "pandas", "reset", "polars"])
    data = tmp_path / f"links.{way if way in ('parquet', 'jsonl') else 'csv'}"
    match way:
        case "to_csv":
            index = rng.random() < 0.5
            table.to_csv(data, sep=delimiter, index=index, header=header, quoting=rng.choice([0, 0, 1, 2]))
        case "write_csv":
            pl.from_pandas(named).write_csv(data, separator=delimiter, include_header=header)
        case "parquet":
            named.sample(frac=1, random_state=seed).to_parquet(data)
        case "jsonl":
            named.to_json(data, orient="records", lines=True)
        case "reset":
            data, index = table.reset_index(), True
        case _:
            data = table if way == "pandas" else pl.from_pandas(named)
    truth = {"source": places[0] + index, "target": places[1] + index, "header": header}
    assert_equal(read_as_advised(data, truth, kind=kind), kind, pairs)


GRAPH_WRITERS = {
    "default.edgelist": nx.write_edgelist,
    "commas.edgelist": lambda graph, path: nx.write_edgelist(graph, path, delimiter=","),
    "bare.txt": lambda graph, path: nx.write_edgelist(graph, path, data=False),
    "bare.csv": lambda graph, path: nx.write_edgelist(graph, path, data=False, delimiter=","),
    "weighted.txt": nx.write_weighted_edgelist,
    "graph.adjlist": nx.write_adjlist,
    "adjacency.txt": nx.write_adjlist,
    "graph.gml": nx.write_gml,
    "graph.graphml": nx.write_graphml,
    "graph.gexf": nx.write_gexf,
    "graph.net": nx.write_pajek,
    "table.csv": lambda graph, path: nx.to_pandas_edgelist(graph).to_csv(path),
    "matrix.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
}


@pytest.mark.filterwarnings("ignore:Edge attribute")
@pytest.mark.parametrize("name", GRAPH_WRITERS)
@pytest.mark.parametrize("seed", range(5))
def test_graphs_of_networkx(tmp_path, name, seed):
    rng = random.Random(f"{name} {seed}")
    graph = nx.Graph(random_network(rng)[1])
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    for key in rng.choice([[], ["weight"], ["weight", "year"]]):
        values = {link: rng.randint(2, 9) / 2 if seed % 2 else rng.randint(2, 9) for link in graph.edges}
        nx.set_edge_attributes(graph, values, key)
    GRAPH_WRITERS[name](graph, tmp_path / name)
    truth = {"format": "adjacency"} if "adjacency" in name else {"source": 1, "target": 2, "header": False}
    assert_equal(read_as_advised(tmp_path / name, truth, kind="unipartite"), "unipartite", graph.edges)


MATRIX_WRITERS = {
    "a.npz": (0, lambda path, matrix: scipy.sparse.save_npz(path, scipy.sparse.csr_array(matrix))),
    "coo.mtx": (1, lambda path, matrix: scipy.io.mmwrite(path, scipy.sparse.coo_array(matrix))),
    "dense.mtx": (1, scipy.io.mmwrite),
    "floats.txt": (1, np.savetxt),
    "whole.csv": (1, lambda path, matrix: np.savetxt(path, matrix, "%d", ",")),
    "frame.csv": (0, lambda path, matrix: pd.DataFrame(matrix).to_csv(path)),
}


@pytest.mark.parametrize("name", MATRIX_WRITERS)
@pytest.mark.parametrize("seed", range(4))
def test_matrices_of_scipy_and_numpy(tmp_path, name, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(5, 15, 2)
    matrix = (rng.random(shape) < 0.3) * rng.integers(1, rng.choice([2, 6]), shape)
    first, write = MATRIX_WRITERS[name]
    write(tmp_path / name, matrix)
    network = read_as_advised(tmp_path / name, {"format": "matrix"}, kind="bipartite")
    assert_equal(network, "bipartite", (np.argwhere(matrix) + first).tolist())
