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
from dlinkpred.scoring.ranking import prepare
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.text import format_table, printable

_PATHS, _BICLIQUES, _NAMES_SHOWN, _PARTS_SHOWN = 5, 3, 6, 10


@dataclass(frozen=True)
class Explanation:
    """What `explain` found. As text, it is what the command prints. Ids are in the input's own type.

    Attributes
    ----------
    source, target
        The pair's ids.
    method : str
        The model's method.
    score : float
        The pair's score.
    known : bool
        Whether it is a link already.
    rank : int or None
        Among the source's new links; None for a known link or a pair without evidence.
    contributions : dict of str to float
        Parts that add up to the score or, for `auto`, to its log-odds; the largest first.
    path_counts : dict of int to int
        How many paths of each length join the pair.
    paths : list of (list, float)
        The ids along each of the strongest paths, and its weight.
    bicliques : list of (list, list)
        Other sources and other targets, all linked to each other, that the link would extend.
    source_labels, target_labels : dict
        The labels of the ids above, where the input has any.

    Examples
    --------
    >>> import dlinkpred
    >>> model = dlinkpred.PA().fit([("ann", "tea"), ("ann", "jam"), ("bob", "tea")])
    >>> explanation = dlinkpred.explain(model, "bob", "jam")
    >>> explanation.rank, explanation.bicliques
    (1, [(['ann'], ['tea'])])
    """

    source: Any
    target: Any
    method: str
    score: float
    known: bool
    rank: int | None
    contributions: dict[str, float]
    path_counts: dict[int, int]
    paths: list[tuple[list[Any], float]]
    bicliques: list[tuple[list[Any], list[Any]]]
    source_labels: dict[Any, str]
    target_labels: dict[Any, str]

    def _name(self, node: Any, is_source: bool) -> str:
        label = (self.source_labels if is_source else self.target_labels).get(node)
        return printable(f"{node} ({label})" if label else str(node))

    def _names(self, nodes: list[Any], are_sources: bool) -> str:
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


def _node(side: Ids, name: Any, role: str) -> int:
    numbers = side.numbers(read_ids([name]))
    if len(numbers) != 1 or numbers[0] < 0:
        raise InputError(f"{name!r} is not a {role} of this model's network")
    return int(numbers[0])


def _score_pair(
    scorer: Scorer, rows: np.ndarray, target: int, links: Block, skipped: Block
) -> tuple[float, bool, int | None, dict[str, float]]:
    source = int(rows[0])
    scores = scorer.tile(rows)[0]
    score, is_known = scorer.pairs(rows, np.array([target], np.int32))[0], target in links.neighbours(source)
    is_ahead = (scores > score) | ((scores == score) & (np.arange(len(scores)) < target))
    is_ahead[skipped.neighbours(source)] = False
    is_ranked = score and target not in skipped.neighbours(source)
    rank = 1 + int((is_ahead & (scores != 0)).sum()) if is_ranked else None
    return float(str(score)), is_known, rank, scorer.contributions(source, target)


def _ids(side: Ids, nodes: np.ndarray | list[int], labels: dict[Any, str]) -> list[Any]:
    """The nodes' ids; their labels are added to `labels`."""
    some = side.take(np.array(nodes, np.int64))
    ids = list(some.values.to_pylist())
    if some.labels is not None:
        labels.update((node, label) for node, label in zip(ids, some.labels.to_pylist()) if label)
    return ids


def explain_pair(model: Model, source: Any, target: Any) -> Explanation:
    network, roles = model.network, ("node", "node") if model.network.same_nodes else ("source", "target")
    row, column = _node(network.sources, source, roles[0]), _node(network.targets, target, roles[1])
    if row == column and network.same_nodes:
        raise InputError("a pair needs two different nodes")
    rows = np.array([row], np.int32)
    _, skipped = prepare(network, model.scores, None, per_target=False)
    scored = model.scores.on_rows(
        _score_pair, rows, column, network.links.covering(rows), skipped.covering(rows)
    )
    walked = task(strongest_paths, network.graph, row, column, _PATHS)
    extended = task(largest_bicliques, network.in_one_piece, row, column, _BICLIQUES)
    found: list[Any] = compute([scored, walked, extended])
    (score, known, rank, parts), groups, bicliques = found
    sides = network.sources, network.targets
    labels: list[dict[Any, str]] = [{}] * 2 if network.same_nodes else [{}, {}]

    def along(nodes: list[int]) -> list[Any]:
        return [_ids(sides[step % 2], [node], labels[step % 2])[0] for step, node in enumerate(nodes)]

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
            (_ids(sides[0], sources, labels[0]), _ids(sides[1], targets, labels[1]))
            for sources, targets in bicliques
        ],
        labels[0],
        labels[1],
    )
