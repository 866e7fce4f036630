"""The features of one network, and its candidate pairs, as tasks."""

from collections.abc import Sequence

import numpy as np

from dlinkpred.engine.execution import compute_one
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.seeds import derive_seed
from dlinkpred.graph.blocks import Block, Graph, distinct, mirrored, running_sum, to_keys
from dlinkpred.graph.network import Network
from dlinkpred.kernels import neighbours
from dlinkpred.predictors.auto.recipe import Recipe
from dlinkpred.predictors.base import Method
from dlinkpred.scoring.blend import Features, SimilarNodes
from dlinkpred.scoring.paths import CommonNeighbours
from dlinkpred.scoring.ranking import rank_rows
from dlinkpred.scoring.scorer import Scorer

_SIMILAR_NODES = 100
_ALL_PAIRS = 20_000
"""Up to here every pair is a candidate."""


def _fit_ingredient(method: Method, network: Network) -> Scorer:
    return compute_one(method.fit(network).scores.joined())


def _common_neighbours(links: Block, scaling: int) -> CommonNeighbours:
    return CommonNeighbours(Graph.of(links, False), np.ones(links.height), neighbours.WEIGHT, scaling)


def _find_similar_nodes(network: Network, of_sources: bool, scaling: int) -> SimilarNodes:
    """By their common neighbours. In a unipartite network a node is its own neighbour too."""
    graph = compute_one(network.graph)
    links = graph.adjacency if graph.bipartite else graph.adjacency.with_diagonal()
    first, count = (0, graph.shape[0]) if of_sources else (graph.first_target, graph.shape[1])
    nodes = np.arange(first, first + count, dtype=np.int32)
    itself = Block(first, links.width, np.arange(count + 1), nodes.copy())
    best = rank_rows(_common_neighbours(links, scaling), itself, nodes, _SIMILAR_NODES, 0)
    lists = Block(
        0, count, running_sum(np.bincount(best.rows - first, minlength=count)), best.columns - np.int32(first)
    )
    totals = np.bincount(best.rows - first, best.scores**3, count) + 1e-3
    return SimilarNodes(graph, of_sources, lists, best.scores, totals.astype(np.float32))


def _means(links: Block, values: np.ndarray, ends: np.ndarray | None = None) -> np.ndarray:
    """Each row's mean of a value of its links. `ends` gives their rows, if they come in another order."""
    sums = np.bincount(links.rows() if ends is None else ends, values, links.height)
    return np.asarray(sums / links.degrees().clip(1))


def _degree_facts(links: Block, other_degrees: np.ndarray) -> list[np.ndarray]:
    return [links.degrees(), _means(links, np.log1p(other_degrees)[links.indices])]


def _gather_features(
    network: Network, recipe: Recipe, fitted: list[Scorer], similar: list[SimilarNodes]
) -> Features:
    graph, scorers = compute_one(network.graph), dict(zip(recipe.methods, fitted))
    rows, columns = graph.by_source.rows(), graph.by_source.indices
    sources = targets = _degree_facts(graph.by_source, network.target_degrees)
    if graph.bipartite:
        targets = _degree_facts(graph.by_target, network.source_degrees)
        for name in recipe.self_tests:
            fits = scorers[name].pairs(rows, columns)
            sources.append(_means(graph.by_source, fits))
            targets.append(_means(graph.by_target, fits, columns))
        for kind in similar:
            (sources if kind.of_sources else targets).append(kind.totals)
    else:
        closed = _common_neighbours(graph.by_source, neighbours.PLAIN).pairs(rows, columns)
        sources.append(_means(graph.by_source, closed) / (network.source_degrees - 1).clip(1))
    facts = np.array(sources, np.float32), np.array(targets, np.float32)
    return Features(scorers, recipe.everywhere, similar, *facts, not graph.bipartite)


def fit_features(network: Lazy[Network], recipe: Recipe, seed: int) -> Lazy[Features]:
    """Each method is a task of its own."""
    scorers = [
        task(
            _fit_ingredient, method.changed(seed=derive_seed(seed, name)), network, name=f"fit-{method.name}"
        )
        for name, method in recipe.methods.items()
    ]
    similar = [task(_find_similar_nodes, network, *kind) for kind in recipe.similarities]
    return task(_gather_features, network, recipe, scorers, similar)


def propose(features: Features, links: Block, rows: np.ndarray, recipe: Recipe) -> np.ndarray:
    """The keys of these rows' candidates, between nodes with links; (lower, higher) if unipartite."""
    rows = rows[features.row_facts[0, rows] > 0]
    skipped = Block.stack([links], int(rows[0]), int(rows[-1]) + 1) if len(rows) else links
    skipped = skipped.with_diagonal() if features.symmetric else skipped
    if links.height * links.width <= _ALL_PAIRS:
        keys = to_keys(np.repeat(rows, links.width), np.tile(np.arange(links.width), len(rows)))
        found = [keys[~skipped.holds(keys)]]
    else:
        found = []
        depths = recipe.depths(features.row_facts[0])
        # Rows of like depth share a heap size.
        classes = np.ceil(np.log(depths[rows] / recipe.depth + 1e-6) / np.log(3)).clip(1)
        for some in (rows[classes == size] for size in np.unique(classes)):
            for name in recipe.proposers:
                best = rank_rows(features.scorers[name], skipped, some, int(depths[some].max()), -np.inf)
                found.append(to_keys(best.rows, best.columns)[best.ranks <= depths[best.rows]])
    keys = distinct(found)
    keys = keys[features.column_facts[0, keys.astype(np.int32)] > 0]
    return distinct([np.minimum(keys, mirrored(keys))]) if features.symmetric else keys


def cut_candidates(parts: Sequence[np.ndarray], first: int, stop: int) -> np.ndarray:
    """The candidates of some rows. In a unipartite network any part may have proposed them."""
    return distinct([part[slice(*np.searchsorted(part, [first << 32, stop << 32]))] for part in parts])
