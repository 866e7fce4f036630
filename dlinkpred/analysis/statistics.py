"""A network's statistics: those of Wang et al.'s Table 1, and their bipartite counterparts."""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
lazy import pyarrow as pa

from dlinkpred.engine.execution import compute, compute_one
from dlinkpred.engine.lazy import task
from dlinkpred.engine.seeds import derive_seed
from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.graph.links import weighted_bounds
from dlinkpred.graph.network import Network
from dlinkpred.io.times import show_time
from dlinkpred.kernels import structure
from dlinkpred.metrics.measure import interval
from dlinkpred.options.commands import MAX_STEPS
from dlinkpred.tabular import Tabular
from dlinkpred.text import format_table

TABLE_1 = (
    *("nodes", "links", "density", "mean_degree", "mean_distance"),
    *("closeness", "clustering", "assortativity", "lcp_correlation"),
)
_FEWEST_ORIGINS = 100
_STEPS_A_TASK, _LINKS_A_TASK, _MOST_TASKS = 200_000_000, 50_000, 512


@dataclass(frozen=True)
class Statistics(Tabular):
    """What `stats` found. As text, it is a table.

    Attributes
    ----------
    values : dict
        Each statistic by name; None if it is not defined for the network.
    sampled_nodes : int
        How many nodes the distances were sampled from; zero when they are exact.
    intervals : dict
        Half the width of each sampled statistic's 95% interval.

    Examples
    --------
    >>> import dlinkpred
    >>> dlinkpred.stats([("a", "b"), ("b", "c"), ("c", "a")], kind="unipartite").values["clustering"]
    1.0
    """

    values: dict[str, Any]
    sampled_nodes: int = 0
    intervals: dict[str, float] = field(default_factory=dict)

    def to_row(self) -> dict[str, Any]:
        """The values, with the intervals of those that were sampled."""
        widths = {f"{name}_interval": width for name, width in self.intervals.items()}
        return self.values | ({"sampled_nodes": self.sampled_nodes} | widths if widths else {})

    def to_table(self) -> pa.Table:
        """`to_row` as a table of one row."""
        return pa.Table.from_pylist([self.to_row()])

    def __str__(self) -> str:
        def cell(name: str, value: Any) -> Any:
            if name not in self.intervals:
                return "undefined" if value is None else value
            sample = f"SAMPLED from {self.sampled_nodes:,} nodes; 95% interval"
            return f"{value:.6g} ± {self.intervals[name]:.2g}  ({sample})"

        return format_table(["statistic", "value"], [[item[0], cell(*item)] for item in self.values.items()])


def sizes(network: Network) -> dict[str, Any]:
    """What the degrees alone tell, which costs nothing."""
    sides = {} if network.same_nodes else {"source": network.source_degrees, "target": network.target_degrees}
    degrees = np.concatenate(list(sides.values()) or [network.undirected.source_degrees])
    return {
        "kind": network.kind,
        "nodes": network.n_nodes,
        **{f"{side}s": len(values) for side, values in sides.items()},
        "links": network.n_links,
        "density": network.n_links / network.n_pairs,
        "mean_degree": float(degrees.mean()),
        **{f"mean_{side}_degree": float(values.mean()) for side, values in sides.items()},
        "max_degree": int(degrees.max()),
        "isolated_nodes": int((degrees == 0).sum()),
    }


def _direction_and_evidence(network: Network) -> dict[str, Any]:
    """Only what the network has."""
    values: dict[str, Any] = {}
    if network.kind == "directed":
        values["reciprocity"] = 2 * (1 - network.undirected.n_links / network.n_links)
    if network.links.link_columns:
        rows = network.history or network.links
        first, last, weights, counts = zip(*compute([task(Block.summary, block) for block in rows.blocks]))
        if network.timed:
            values["rows"] = sum(counts) // (1 + network.symmetric)
            values["first_time"], values["last_time"] = (
                show_time(t, network) for t in (min(first), max(last))
            )
        if network.weighted:
            values["mean_weight"] = sum(weights) / network.n_entries
    if network.absent:
        values["absent_links"] = network.absent.count() // (1 + network.symmetric)
    for relation in network.side:
        values[f"links of {relation.name}"] = relation.links.count() // (1 + relation.symmetric)
    return values


def correlation(count: float, x: float, y: float, xx: float, yy: float, xy: float) -> float | None:
    """Pearson's, from sums; None if either variable is constant."""
    spread_x, spread_y = count * xx - x * x, count * yy - y * y
    if spread_x <= 1e-12 * count * xx or spread_y <= 1e-12 * count * yy:
        return None
    return float((count * xy - x * y) / math.sqrt(spread_x * spread_y))


def moments(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, y = x.astype(float), y.astype(float)
    return np.array([len(x), x.sum(), y.sum(), x @ x, y @ y, x @ y])


def _degree_moments(graph: Graph) -> np.ndarray:
    links = graph.by_source
    return moments(links.degrees()[links.rows()], graph.by_target.degrees()[links.indices])


def _find_components(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    return graph.components, graph.adjacency.degrees()


def _sum_distances(graph: Graph, origins: np.ndarray) -> np.ndarray:
    return np.asarray(structure.distance_sums(graph.adjacency.arrays, origins))


def _count_triangles(graph: Graph, first: int, stop: int) -> Any:
    return structure.local_communities(graph.by_source.arrays, first, stop)


def _count_squares(graph: Graph, by_source: bool, first: int, stop: int) -> float:
    sides = graph if by_source else graph.transposed()
    return float(structure.count_squares(sides.by_source.arrays, sides.by_target.arrays, first, stop))


def _spans(work: np.ndarray, a_task: int) -> list[tuple[int, int]]:
    return list(itertools.pairwise(weighted_bounds(work, min(_MOST_TASKS, 1 + int(work.sum() // a_task)))))


def _distances(network: Network, seed: int, max_steps: int) -> Statistics:
    components, degrees = compute_one(task(_find_components, network.graph))
    members, steps = np.bincount(components).astype(float), np.bincount(components, degrees)
    # The few nodes of small components weigh most in the closeness, so they are never left to chance.
    order = np.argsort(members * steps, kind="stable")
    is_exact = np.isin(components, order[np.cumsum((members * steps)[order]) <= max_steps])
    exact, rest = np.flatnonzero(is_exact), np.flatnonzero(~is_exact)
    sample = np.random.default_rng(seed).permutation(rest)[
        : max(_FEWEST_ORIGINS, int(max_steps / steps.max()))
    ]
    origins = np.concatenate([exact, sample])
    spans = _spans(steps[components[origins]], _STEPS_A_TASK)
    sums = np.concatenate(
        compute(
            [task(_sum_distances, network.graph, origins[first:stop]) for first, stop in spans], "distances"
        )
    )
    shares = {
        "mean_distance": sums / (members @ (members - 1)),
        "closeness": np.divide(1 / len(components), sums, out=np.zeros(len(sums)), where=sums > 0),
    }
    values: dict[str, Any] = {"components": len(members), "largest_component": int(members.max())}
    intervals, unseen = {}, 1 - len(sample) / len(rest) if len(rest) else 0
    for name, share in shares.items():
        drawn = len(rest) * share[len(exact) :]
        values[name] = float(share[: len(exact)].sum() + (drawn.mean() if len(drawn) else 0))
        if unseen:
            intervals[name] = interval(drawn) * math.sqrt(unseen)
    return Statistics(values, len(sample) if unseen else 0, intervals)


def _triangle_statistics(network: Network) -> tuple[float, float | None]:
    degrees = network.source_degrees
    tasks = [task(_count_triangles, network.graph, *span) for span in _spans(degrees, _LINKS_A_TASK)]
    triangles, sums = zip(*compute(tasks, "triangles"))
    clustering = np.concatenate(triangles) / np.maximum(1, degrees * (degrees - 1) / 2)
    return float(clustering.mean()), correlation(*np.sum(sums, axis=0))


def _square_clustering(network: Network, sums: np.ndarray) -> float:
    """Robins and Alexander's: the share of the paths of length three that a link closes."""
    links, sources, targets, _, _, products = sums
    by_source = bool(targets <= sources)  # the side with fewer paths of length two to walk
    degrees = network.source_degrees if by_source else network.target_degrees
    tasks = [task(_count_squares, network.graph, by_source, *span) for span in _spans(degrees, _LINKS_A_TASK)]
    return float(4 * sum(compute(tasks, "squares")) / max(1, products - sources - targets + links))


def describe(network: Network, seed: int = 0, max_steps: int = MAX_STEPS) -> Statistics:
    """Distances, clustering and correlations take no heed of direction."""
    undirected = network.undirected
    distances = _distances(undirected, derive_seed(seed, "origins"), max_steps)
    values = sizes(network) | distances.values
    sums = compute_one(task(_degree_moments, undirected.graph))
    values["assortativity"] = correlation(*sums)
    if network.same_nodes:
        values["clustering"], values["lcp_correlation"] = _triangle_statistics(undirected)
    else:
        values["clustering"] = _square_clustering(network, sums)
    return Statistics(values | _direction_and_evidence(network), distances.sampled_nodes, distances.intervals)
