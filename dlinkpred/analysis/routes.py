"""The strongest paths of a few pairs, with ids, labels and link types."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dlinkpred.engine.execution import compute_one
from dlinkpred.engine.lazy import task
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.web import Web
from dlinkpred.scoring import reasons
from dlinkpred.scoring.model import Model


def with_label(node: Any, label: str | None) -> str:
    return f"{node} ({label})" if label else str(node)


@dataclass(frozen=True)
class Route:
    """A path from a pair's source to its target."""

    ids: list[Any]
    labels: list[str | None]
    tables: list[str]
    """The node table of each id."""
    arrows: list[str]
    """Each link's direction and type: "—", "→", "←binds—"."""
    weight: float
    """In a bare network, 1 over the geometric mean of the inner nodes' degrees."""

    def __str__(self) -> str:
        first, *names = map(with_label, self.ids, self.labels, strict=True)
        return first + "".join(f" {arrow} {name}" for arrow, name in zip(self.arrows, names))


type Found = tuple[list[Route], dict[int, int]]
"""The routes of one pair, the strongest first, and how many paths of each length were seen."""


def _route(web: Web, tables: dict[str, Ids], nodes: list[int], moves: list[int], weight: float) -> Route:
    places = list(map(web.locate, nodes))
    named = [tables[table].take(np.array([number])).to_table().to_pylist()[0] for table, number in places]
    # All of a pair's paths share its two ends, so those are taken out, and the rest is a mean for one node.
    ends = np.prod(
        [web.weights[web.indptr[end] : web.indptr[end + 1]].sum() for end in (nodes[0], nodes[-1])]
    )
    mean = (weight * np.sqrt(float(ends))) ** (1 / max(1, len(moves) - 1))
    return Route(
        [node["id"] for node in named],
        [node.get("label") for node in named],
        [table for table, _ in places],
        [reasons.arrows(web)[move] for move in moves],
        float(f"{mean:.6g}"),
    )


def _find_routes(
    web: Web, tables: list[Ids], rows: np.ndarray, columns: np.ndarray, count: int, budget: int
) -> list[Found]:
    paths, found = reasons.search(web, rows, columns, count, budget, True), []
    by_name, shortest = dict(zip(web.firsts, tables)), 2 if reasons.has_short_paths(web) else 3
    for row, column, weights, ways, counts in zip(rows, columns, *paths):
        routes = []
        for place in sorted(zip(*np.nonzero(weights)), key=lambda place: -weights[place]):
            way = ways[place][ways[place] >= 0].tolist()
            nodes = [int(row) + web.first_of(0), *way[1::2], int(column) + web.first_of(1)]
            routes.append(_route(web, by_name, nodes, way[::2], weights[place]))
        seen = {length: int(n) for length, n in enumerate(counts, 1) if n or length >= shortest}
        found.append((routes, seen))
    return found


def find_routes(model: Model, rows: np.ndarray, columns: np.ndarray, count: int, budget: int) -> list[Found]:
    """Up to `count` routes of each length for each pair."""
    tables = list(model.network.lazy_nodes.values())
    return compute_one(task(_find_routes, model.details.web, tables, rows, columns, count, budget))
