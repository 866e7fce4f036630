"""One pair's score, its parts, and the evidence under the user's own ids."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dlinkpred.analysis.evidence import largest_bicliques, strongest_paths
from dlinkpred.engine.execution import compute
from dlinkpred.engine.lazy import task
from dlinkpred.errors import InputError
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.ids import Ids
from dlinkpred.io.readers import read_ids
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.text import format_table, printable

_PATHS, _BICLIQUES, _NAMES_SHOWN, _PARTS_SHOWN = 5, 3, 6, 10


@dataclass(frozen=True)
class Explanation:
    source: str
    target: str
    method: str
    score: float
    known: bool
    rank: int | None
    """Among the source's new links; None for a known link or a pair without evidence."""
    contributions: dict[str, float]
    """Parts that add up to the score or, for `auto`, to its log-odds; the largest first."""
    path_counts: dict[int, int]
    """By length."""
    paths: list[tuple[list[str], float]]
    """The ids along each of the strongest paths, and its weight."""
    bicliques: list[tuple[list[str], list[str]]]
    """Other sources and other targets, all linked to each other, that the link would extend."""
    source_labels: dict[str, str]
    target_labels: dict[str, str]

    def _name(self, node: str, is_source: bool) -> str:
        label = (self.source_labels if is_source else self.target_labels).get(node)
        return printable(f"{node} ({label})" if label else node)

    def _names(self, nodes: list[str], are_sources: bool) -> str:
        more = f" and {len(nodes) - _NAMES_SHOWN} more" if len(nodes) > _NAMES_SHOWN else ""
        return ", ".join(self._name(node, are_sources) for node in nodes[:_NAMES_SHOWN]) + more

    def __str__(self) -> str:
        place = (
            f"rank {self.rank} for this source"
            if self.rank
            else "a known link"
            if self.known
            else "no evidence"
        )
        parts = list(self.contributions.items())
        if rest := parts[_PARTS_SHOWN:]:
            parts[_PARTS_SHOWN:] = [(f"{len(rest)} others", sum(value for _, value in rest))]
        counts = ", ".join(f"{count:,} of length {length}" for length, count in self.path_counts.items())
        lines = [
            f"{self._name(self.source, True)} — {self._name(self.target, False)}",
            f"score {self.score:.6g} by {self.method}; {place}",
            "",
            format_table(["what contributed", ""], [(f"  {name}", f"{value:+.4g}") for name, value in parts]),
            "",
            f"strongest paths ({counts})",
        ]
        for nodes, weight in self.paths:
            names = [self._name(node, step % 2 == 0) for step, node in enumerate(nodes)]
            lines.append(f"  {weight:.4f}  {' — '.join(names)}")
        lines += ["", "largest bicliques that the link would extend" + ("" if self.bicliques else ": none")]
        for sources, targets in self.bicliques:
            lines.append(f"  {len(sources)} × {len(targets)}")
            lines += [
                f"    {self._names(sources, True)}",
                f"    are all linked to {self._names(targets, False)}",
            ]
        return "\n".join(lines)


def _node(side: Ids, name: str, role: str) -> int:
    numbers = side.numbers(read_ids([name]))
    if len(numbers) != 1 or numbers[0] < 0:
        raise InputError(f"{name!r} is not a {role} of this model's network")
    return int(numbers[0])


def _score_pair(
    scorer: Scorer, links: Block, source: int, target: int, bipartite: bool
) -> tuple[float, bool, int | None, dict[str, float]]:
    scores, known = scorer.tile(np.array([source], np.int32))[0], links.neighbours(source)
    score, is_known = scores[target], target in known
    is_ahead = (scores > score) | ((scores == score) & (np.arange(len(scores)) < target))
    is_ahead[known if bipartite else np.append(known, source)] = False
    rank = None if is_known or not score else 1 + int((is_ahead & (scores != 0)).sum())
    return float(str(score)), is_known, rank, scorer.contributions(source, target)


def _texts(side: Ids, nodes: np.ndarray | list[int], labels: dict[str, str]) -> list[str]:
    """The nodes' ids; their labels are added to `labels`."""
    some = side.take(np.array(nodes, np.int64))
    texts = list(some.texts.to_pylist())
    if some.labels is not None:
        labels.update((text, label) for text, label in zip(texts, some.labels.to_pylist()) if label)
    return texts


def explain_pair(model: Model, source: str, target: str) -> Explanation:
    network, roles = model.network, ("source", "target") if model.network.bipartite else ("node", "node")
    row, column = _node(network.sources, str(source), roles[0]), _node(network.targets, str(target), roles[1])
    if row == column and not network.bipartite:
        raise InputError("a pair needs two different nodes")
    ((scorer, rows),) = model.scores.batches(np.array([row]), network.shape[1])
    scored = task(_score_pair, scorer, network.links.covering(rows), row, column, network.bipartite)
    walked = task(strongest_paths, network.graph, row, column, _PATHS)
    extended = task(largest_bicliques, network.in_one_piece, row, column, _BICLIQUES)
    found: list[Any] = compute([scored, walked, extended])
    (score, known, rank, parts), groups, bicliques = found
    sides = network.sources, network.targets
    labels: list[dict[str, str]] = [{}, {}] if network.bipartite else [{}] * 2

    def along(nodes: list[int]) -> list[str]:
        return [_texts(sides[step % 2], [node], labels[step % 2])[0] for step, node in enumerate(nodes)]

    ends = along([row, column])
    return Explanation(
        ends[0],
        ends[1],
        model.method,
        score,
        known,
        rank,
        dict(sorted(parts.items(), key=lambda part: -abs(part[1]))),
        {length: count for length, (count, _) in enumerate(groups, 4 - len(groups))},
        [(along([row, *inner, column]), weight) for _, paths in groups for weight, inner in paths],
        [
            (_texts(sides[0], sources, labels[0]), _texts(sides[1], targets, labels[1]))
            for sources, targets in bicliques
        ],
        labels[0],
        labels[1],
    )
