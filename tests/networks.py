"""Made-up networks whose nodes are numbered as the rows and columns of a matrix, and ways to look at them."""

import numpy as np
import pyarrow as pa

from dlinkpred.engine.execution import compute_one
from dlinkpred.graph import links
from dlinkpred.graph.blocks import Block, Graph, to_keys
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.io import ingest
from dlinkpred.io.readers import limits
from dlinkpred.scoring import ranking, scorer, scores

KINDS = ["bipartite", "unipartite"]


def random_matrix(kind, height=30, width=41, density=0.2, seed=0):
    """Degrees vary widely, and a unipartite matrix is `height` square."""
    random = np.random.default_rng(seed)
    if kind == "bipartite":
        return random.random((height, width)) < 2 * density * random.random(width)
    upper = np.triu(random.random((height, height)) < 2 * density * random.random(height), 1)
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


def block_of(matrix):
    return Block.of_keys([to_keys(*np.nonzero(matrix))], 0, *matrix.shape)


def graph_of(matrix, kind):
    return Graph.of(block_of(matrix), kind == "bipartite")


def network_of(matrix, kind):
    nodes = range(max(matrix.shape))
    sides = zip(*names(kind, nodes, nodes))
    sources, targets = (Ids(pa.array(side[:size])) for side, size in zip(sides, matrix.shape))
    return Network.of(kind, sources, targets, Links.of_block(block_of(matrix)))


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


def all_scores(model):
    return compute_one(model.scores.joined()).tile(np.arange(model.network.shape[0], dtype=np.int32))


def numbered(table):
    """The rows of predictions as (source, target, score, rank), with nodes as numbers."""
    rows = zip(*(table[name].to_pylist() for name in ("source", "target", "score", "rank")))
    return [(int(source[1:]), int(target[1:]), score, rank) for source, target, score, rank in rows]


def cut_small(patch):
    """Makes a network of thirty nodes take the paths of one with millions."""
    for module, name, value in [
        (links, "BLOCK_SIZE", 70),
        (ingest, "BLOCK_SIZE", 50),
        (limits, "PIECE_BYTES", 900),
        (limits, "PIECE_ROWS", 70),
        (scorer, "TILE_SCORES", 40),
        (scores, "_PAIRS_A_TASK", 250),
        (ranking, "TILE_SCORES", 40),
        (ranking, "_PAIRS_A_PART", 16),
    ]:
        patch.setattr(module, name, value)
