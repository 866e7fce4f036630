"""One pair's score, its parts, and the evidence under the user's own ids."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from dlinkpred.analysis.extended_bicliques import largest_bicliques
from dlinkpred.analysis.routes import Route, find_routes, with_label
from dlinkpred.engine.execution import compute
from dlinkpred.engine.lazy import literal, task
from dlinkpred.errors import InputError, option
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.keys import to_keys
from dlinkpred.graph.links import ask_each
from dlinkpred.scoring.lift import Baseline, is_popularity
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.names import find_node
from dlinkpred.scoring.ranking import never_ranked
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.tabular import Tabular
from dlinkpred.text import format_table, printable

_PATHS, _BICLIQUES, _NAMES_SHOWN, _PARTS_SHOWN = 5, 3, 6, 10
_BUDGET = 1 << 26


@dataclass(frozen=True)
class Explanation(Tabular):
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
    lift : float
        The score over what the two nodes' degrees predict.
    popularity_only : bool
        Whether the lift is under 1.5, so that the degrees account for most of the score.
    known_as : list of str
        The other link types that the pair has, and "absent" if it is known to have no link.
    routes : list of Route
        The `paths` with each node's `labels` and each link's type and direction in `arrows`.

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
    lift: float
    popularity_only: bool
    known_as: list[str]
    routes: list[Route]

    def to_table(self) -> pa.Table:
        """A row for each of the strongest paths: `path` in words, `length` and `weight`."""
        rows = [
            {"path": str(each), "length": len(each.arrows), "weight": each.weight} for each in self.routes
        ]
        return pa.Table.from_pylist(
            rows, pa.schema({"path": "string", "length": "int64", "weight": "double"})
        )

    def _standing(self) -> str:
        if self.rank:
            return f"rank {self.rank} for this source"
        if self.known_as and not self.known:
            return f"not ranked, as it is known as {printable(', '.join(self.known_as))}"
        return "a known link" if self.known else "no evidence"

    def _popularity(self) -> list[str]:
        verdict = ", so it rests on popularity alone" * self.popularity_only
        return [f"lift {self.lift:.3g} over pairs of nodes with as many links{verdict}"] * (self.score > 0)

    def _name(self, node: Any, is_source: bool) -> str:
        label = (self.source_labels if is_source else self.target_labels).get(node)
        return printable(with_label(node, label))

    def _names(self, nodes: list[Any], are_sources: bool) -> str:
        more = f" and {len(nodes) - _NAMES_SHOWN} more" if len(nodes) > _NAMES_SHOWN else ""
        return ", ".join(self._name(node, are_sources) for node in nodes[:_NAMES_SHOWN]) + more

    def __str__(self) -> str:
        parts = list(self.contributions.items())
        if rest := parts[_PARTS_SHOWN:]:
            parts[_PARTS_SHOWN:] = [(f"{len(rest)} others", sum(value for _, value in rest))]
        counts = ", ".join(f"{count:,} of length {length}" for length, count in self.path_counts.items())
        lines = [
            f"{self._name(self.source, True)} — {self._name(self.target, False)}",
            f"score {self.score:.6g} by {self.method}; {self._standing()}",
            *self._popularity(),
            "",
            format_table(["what contributed", ""], [(f"  {name}", f"{value:+.4g}") for name, value in parts]),
            "",
            f"strongest paths ({counts})",
        ]
        lines += [f"  {route.weight:.4f}  {printable(route)}" for route in self.routes]
        lines += ["", "largest bicliques that the link would extend" + ("" if self.bicliques else ": none")]
        for sources, targets in self.bicliques:
            lines.append(f"  {len(sources)} × {len(targets)}")
            lines += [
                f"    {self._names(sources, True)}",
                f"    are all linked to {self._names(targets, False)}",
            ]
        return "\n".join(lines)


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


def _known_as(model: Model, row: int, column: int) -> list[str]:
    keys = literal(to_keys(np.array([row]), np.array([column])))
    held = model.details.types_of(keys)
    if absent := model.network.absent:
        held["absent"] = ask_each(Block.holds, absent.blocks, absent.bounds, keys)
    return [name for name, (is_held,) in zip(held, compute(list(held.values()))) if is_held]


def explain_pair(model: Model, source: Any, target: Any) -> Explanation:
    network, roles = model.network, ("node", "node") if model.network.same_nodes else ("source", "target")
    row, column = find_node(network.sources, source, roles[0]), find_node(network.targets, target, roles[1])
    if row == column and network.same_nodes:
        raise InputError("a pair needs two different nodes")
    if model.new_sources is not None and row not in model.new_sources:
        raise InputError(f"{source!r} has no link in {option('new')}; leave that out")
    rows, columns = np.array([row], np.int32), np.array([column], np.int32)
    scored = model.scores.on_rows(
        _score_pair, rows, column, network.links.covering(rows), never_ranked(network).covering(rows)
    )
    extended = task(largest_bicliques, network.in_one_piece, row, column, _BICLIQUES)
    found: list[Any] = compute([scored, extended])
    (score, known, rank, parts), bicliques = found
    (lift,) = compute(
        [task(Baseline.lift, model.details.baseline, np.array([score], np.float32), rows, columns)]
    )[0]
    ((routes, path_counts),) = find_routes(model, rows, columns, _PATHS, _BUDGET)
    routes.sort(key=lambda route: len(route.arrows))
    labels: list[dict[Any, str]] = [{}] * 2 if network.same_nodes else [{}, {}]
    for table, known_labels in zip(network.target.tables, labels):
        for route in routes:
            along = zip(route.tables, route.ids, route.labels)
            known_labels.update(
                (node, label) for its_table, node, label in along if label and its_table == table
            )
    return Explanation(
        source=_ids(network.sources, rows, labels[0])[0],
        target=_ids(network.targets, columns, labels[1])[0],
        method=model.method,
        score=score,
        known=known,
        rank=rank,
        contributions=dict(sorted(parts.items(), key=lambda part: -abs(part[1]))),
        path_counts=path_counts,
        paths=[(route.ids, route.weight) for route in routes],
        bicliques=[
            (_ids(network.sources, sources, labels[0]), _ids(network.targets, targets, labels[1]))
            for sources, targets in bicliques
        ],
        source_labels=labels[0],
        target_labels=labels[1],
        lift=float(str(lift)),
        popularity_only=bool(is_popularity(lift)),
        known_as=_known_as(model, row, column),
        routes=routes,
    )
