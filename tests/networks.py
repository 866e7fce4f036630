"""Made-up networks whose nodes are numbered as the rows and columns of a matrix, and ways to look at them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from dlinkpred.engine.execution import compute, compute_one
from dlinkpred.engine.lazy import literal
from dlinkpred.graph import links
from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.keys import LinkList, to_keys
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.graph.relations import Relation
from dlinkpred.io.readers import limits
from dlinkpred.scoring import ranking, scorer, scores

KINDS = ["bipartite", "unipartite"]
ALL_KINDS = [*KINDS, "directed"]


def random_matrix(kind, height=30, width=41, density=0.2, seed=0):
    """Degrees vary widely, and a unipartite or directed matrix is `height` square."""
    random = np.random.default_rng(seed)
    if kind == "bipartite":
        return random.random((height, width)) < 2 * density * random.random(width)
    square = random.random((height, height)) < 2 * density * random.random(height)
    if kind == "directed":
        return square & ~np.eye(height, dtype=bool)
    upper = np.triu(square, 1)
    return upper | upper.T


def connected_matrix(kind, *arguments, **options):
    """Without isolated nodes, which a file of links cannot hold."""
    matrix = random_matrix(kind, *arguments, **options)
    steps = np.arange(max(matrix.shape))
    for shift in (1, 0 if kind == "bipartite" else -1):
        matrix[steps % matrix.shape[0], (steps + shift) % matrix.shape[1]] = True
    return matrix


def names(kind, rows, columns):
    first, second = "st" if kind == "bipartite" else "nn"
    return [(f"{first}{row:05d}", f"{second}{column:05d}") for row, column in zip(rows, columns)]


def block_of(matrix, **columns):
    """`time` and `weight` are matrices too."""
    places = np.nonzero(matrix)
    links = LinkList(to_keys(*places), **{name: values[places] for name, values in columns.items()})
    return Block.of_keys([links], 0, *matrix.shape)


def graph_of(matrix, kind):
    return Graph.of(block_of(matrix), kind == "bipartite", kind == "directed")


def network_of(matrix, kind, **columns):
    nodes = range(max(matrix.shape))
    sides = zip(*names(kind, nodes, nodes))
    sources, targets = (Ids(pa.array(side[:size])) for side, size in zip(sides, matrix.shape))
    return Network.of(kind, sources, targets, Links.of_block(block_of(matrix, **columns)))


def links_of_rows(rows, shape):
    """From tuples of a source, a target, and perhaps a time and a weight. Repeats are kept."""
    parts = []
    for some in np.array_split(np.array(rows), 3):
        sources, targets, *columns = some.T
        keys = to_keys(sources.astype(int), targets.astype(int))
        parts.append(literal(LinkList(keys, **dict(zip(("time", "weight"), columns)))))
    return Links.of_keys(parts, links.even_bounds(shape[0], 4), shape[1], repeats=True)


def rows_of(links):
    block = links if isinstance(links, Block) else compute_one(links.whole())
    columns = block.rows(), block.indices, *block.link_columns().values()
    return list(zip(*(values.tolist() for values in columns)))


def rich_network(kind):
    """A network with times, weights, repeats and every sort of evidence; and the rows of its target."""
    matrix, random = random_matrix(kind), np.random.default_rng(1)

    def draw_rows(chosen):
        pairs = np.argwhere(np.triu(chosen) if kind == "unipartite" else chosen)
        pairs = random.permutation(np.repeat(pairs, random.integers(1, 4, len(pairs)), axis=0))
        rows = np.c_[pairs, random.integers(0, 60, len(pairs)), random.integers(1, 6, len(pairs))]
        if kind == "unipartite":
            rows = np.r_[rows, rows[:, [1, 0, 2, 3]]]
        return list(map(tuple, rows.tolist()))

    plain, rows = network_of(matrix, kind), draw_rows(matrix)
    absent = links_of_rows(draw_rows(random_matrix(kind, seed=2) & ~matrix), matrix.shape)
    network = Network.of_rows(kind, plain.sources, plain.targets, links_of_rows(rows, matrix.shape))
    copy = Relation("copy", plain.target.tables, plain.symmetric, plain.links)
    words = Links.of_block(block_of(random.random((len(matrix), 2)) < 0.5))
    return network.with_evidence(
        replace(copy, name="absent", role="absent", links=absent),
        copy,
        replace(copy.transposed(), name="reverse"),
        Relation("words", (copy.tables[0], "word"), False, words),
        nodes={"word": Ids(pa.array(["green", "red"]))},
    ), rows


def write_pairs(path, pairs):
    path.write_text("source,target\n" + "".join(f"{source},{target}\n" for source, target in pairs))
    return path


def dense(links):
    block = links if isinstance(links, Block) else compute_one(links.whole())
    matrix = np.zeros((block.height, block.width), bool)
    matrix[block.rows(), block.indices] = True
    return matrix


def candidates(matrix, kind):
    """The pairs that a ranking may hold."""
    return ~matrix if kind == "bipartite" else ~matrix & ~np.eye(len(matrix), dtype=bool)


def tiles_of(model_scores, width):
    batches = model_scores.row_batches(np.arange(model_scores.bounds[-1], dtype=np.int32), width)
    return np.vstack(compute([model_scores.on_rows(_tile, rows) for rows in batches]))


def _tile(scorer, rows):
    return scorer.tile(rows)


def all_scores(model):
    return tiles_of(model.scores, model.network.shape[1])


def numbered(table):
    """The rows of predictions as (source, target, score, rank), with nodes as numbers."""
    rows = zip(*(table[name].to_pylist() for name in ("source", "target", "score", "rank")))
    return [(int(source[1:]), int(target[1:]), score, rank) for source, target, score, rank in rows]


def cut_small(patch):
    """Makes a network of thirty nodes take the paths of one with millions."""
    for module, name, value in [
        (links, "BLOCK_SIZE", 70),
        (limits, "PIECE_BYTES", 900),
        (limits, "PIECE_ROWS", 70),
        (scorer, "TILE_SCORES", 40),
        (scores, "_PAIRS_A_TASK", 250),
        (ranking, "TILE_SCORES", 40),
        (ranking, "_PAIRS_A_PART", 16),
    ]:
        patch.setattr(module, name, value)
